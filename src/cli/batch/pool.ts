import { setTimeout } from 'node:timers/promises';
import type Tinypool from 'tinypool';
import type { RunOptions } from '../../core/coroutine.ts';
import { CheckError } from '../../core/errors.ts';
import { checkInteger } from '../../core/limits.ts';
import { searchCubes } from '../../recover/cube-tasks.ts';
import type { ClassOptions } from '../../recover/types.ts';
import type { TaskMapper } from '../../series/posterior/tasks.ts';
import type { LearnOptions } from '../../series/types.ts';
import { learnReplicates, learnResample } from './series-tasks.ts';

const MAX_JOBS = 256;
/** Delay before the thread pool starts. For shorter jobs its startup cost exceeds the gain. */
const POOL_DELAY_MS = 100;

export interface TaskRunOptions<Result> {
  jobs: number;
  signal?: AbortSignal;
  onResult: (result: Result, index: number) => void | Promise<void>;
}

export function checkJobs(threadCount = 1): number {
  return checkInteger(threadCount, 'The number of jobs', 1, MAX_JOBS);
}

/**
 * Runs `tasks` on this thread and, after `POOL_DELAY_MS`, also on a thread pool. `exportName` is the name under which
 * worker.ts exports `runInThread`. An abort discards the unfinished tasks.
 */
export async function runTasks<Task, Result>(
  exportName: string,
  runInThread: (task: Task, options: RunOptions) => Promise<Result>,
  tasks: Task[],
  { jobs: threadCount, signal, onResult }: TaskRunOptions<Result>,
): Promise<void> {
  const concurrency = Math.min(threadCount, tasks.length);
  const abortController = new AbortController();
  const combinedSignal = signal ? AbortSignal.any([signal, abortController.signal]) : abortController.signal;
  let pool: Tinypool | undefined;
  let nextIndex = 0;
  const consumeTasks = async (): Promise<void> => {
    while (nextIndex < tasks.length && !combinedSignal.aborted) {
      const index = nextIndex++;
      const result = await (pool
        ? pool.run(tasks[index], { name: exportName, signal: AbortSignal.any([combinedSignal]) })
        : runInThread(tasks[index], { signal: combinedSignal }));
      await onResult(result, index);
      // Short tasks never yield to the event loop, which would block the pool's startup and SIGINT handling.
      if (!pool) await setTimeout(0);
    }
  };
  const firstConsumer = consumeTasks();
  const startPool = async (): Promise<unknown> => {
    await Promise.race([firstConsumer, setTimeout(POOL_DELAY_MS, undefined, { ref: false })]);
    if (nextIndex === tasks.length || combinedSignal.aborted) return;
    const { Tinypool: Pool } = await import('tinypool');
    if (combinedSignal.aborted) return;
    pool = new Pool({
      filename: new URL('./worker.js', import.meta.url).href,
      minThreads: concurrency,
      maxThreads: concurrency,
    });
    return Promise.all(Array.from({ length: concurrency - 1 }, consumeTasks));
  };
  try {
    await Promise.all([firstConsumer, concurrency > 1 && startPool()]);
  } catch (error) {
    // An error cloned from a worker thread loses its prototype.
    if (!combinedSignal.aborted)
      throw (error as Error).name === 'CheckError' ? new CheckError((error as Error).message) : error;
  } finally {
    abortController.abort();
    await pool?.destroy();
  }
}

export function createParallelCubeSearch(threadCount: number): ClassOptions['spread'] {
  return checkJobs(threadCount) > 1
    ? (tasks, options) => runTasks('searchCubes', searchCubes, tasks, { jobs: threadCount, ...options })
    : undefined;
}

/** `runTask` is exported under `name` by worker.ts. */
function createParallelMapper<Task, Result>(
  threadCount: number,
  stage: string,
  name: string,
  runTask: (task: Task, options: RunOptions) => Promise<Result | undefined>,
): TaskMapper<Task, Result> {
  return async (tasks, { signal, timeout, onProgress }) => {
    const results: (Result | undefined)[] = tasks.map(() => undefined);
    const abortSignals = [
      signal,
      timeout !== undefined && timeout < 1e6 && AbortSignal.timeout(Math.max(0, Math.ceil(1000 * timeout))),
    ];
    let completedCount = 0;
    const onResult = (result: Result | undefined, index: number): void => {
      results[index] = result;
      onProgress?.({ stage, fraction: ++completedCount / tasks.length });
    };
    await runTasks(name, runTask, tasks, {
      jobs: threadCount,
      onResult,
      signal: AbortSignal.any(abortSignals.filter((abortSignal) => abortSignal instanceof AbortSignal)),
    });
    return results;
  };
}

export function createParallelMappers(threadCount: number): Pick<LearnOptions, 'map' | 'mapReplicates'> {
  if (checkJobs(threadCount) === 1) return {};
  return {
    map: createParallelMapper(threadCount, 'bootstrap', 'learnResample', learnResample),
    mapReplicates: createParallelMapper(threadCount, 'sampling replicates', 'learnReplicates', learnReplicates),
  };
}
