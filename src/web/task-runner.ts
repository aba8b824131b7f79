import type { Progress } from '../core/coroutine.ts';
import type { Reply, Request, TaskInput, TaskName, TaskOutput } from './protocol.ts';

/**
 * How long an aborted task may run before its worker is terminated. On a large formula a solver polls the abort signal
 * about once a second. A cancelled task gets time to return its partial result; a superseded task's result is discarded.
 */
const ABORT_TIMEOUT_MS = { cancelled: 3000, superseded: 500 };

export interface TaskListener {
  onProgress(progress: Progress): void;
  onInterim(html: string): void;
}

// A worker made from a blob inherits the page's Content-Security-Policy. One made from a URL has it only if the host sends it.
const WORKER_SOURCE = `import ${JSON.stringify(new URL('worker.js', import.meta.url))};`;
const WORKER_URL = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));

/** Runs one task at a time in a Web Worker. */
export class TaskRunner {
  private worker?: Worker;
  private activeTask?: { completion: Promise<unknown>; terminate(): void };
  private latestTaskId = 0;

  /** Resolves to `undefined` if a later task superseded this one, or if it was cancelled without a result. */
  async run<Name extends TaskName>(
    task: Name,
    input: TaskInput<Name>,
    listener?: TaskListener,
  ): Promise<TaskOutput<Name> | undefined> {
    const taskId = ++this.latestTaskId;
    await this.cancel('superseded');
    if (taskId !== this.latestTaskId) return undefined;
    this.worker ??= new Worker(WORKER_URL, { type: 'module' });
    const { worker } = this;
    const { promise: completion, resolve } = Promise.withResolvers<Reply | undefined>();
    const terminate = (): void => {
      worker.terminate();
      this.worker = undefined;
      resolve(undefined);
    };
    worker.onerror = () => {
      resolve({ failure: 'The solver could not be loaded. Reload the page.' });
      terminate();
    };
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ('output' in data || 'failure' in data) resolve(data);
      else if (taskId !== this.latestTaskId) return;
      else if ('progress' in data) listener?.onProgress(data.progress);
      else listener?.onInterim(data.interim);
    };
    this.activeTask = { completion, terminate };
    worker.postMessage({ task, input } satisfies Request);
    const reply = await completion;
    this.activeTask = undefined;
    if (!reply || taskId !== this.latestTaskId) return undefined;
    if ('failure' in reply) throw new Error(reply.failure);
    return (reply as { output: TaskOutput<Name> }).output;
  }

  async cancel(reason: keyof typeof ABORT_TIMEOUT_MS = 'cancelled'): Promise<void> {
    if (!this.activeTask) return;
    const { completion, terminate } = this.activeTask;
    this.worker?.postMessage('abort' satisfies Request);
    const timer = setTimeout(terminate, ABORT_TIMEOUT_MS[reason]);
    await completion;
    clearTimeout(timer);
  }
}
