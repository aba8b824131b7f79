import type { RunController, RunOptions } from '../../core/coroutine.ts';

/** Gives the result of each task, or `undefined` for those that a stop left unfinished. */
export type TaskMapper<Task, Result> = (tasks: Task[], options: RunOptions) => Promise<(Result | undefined)[]>;

export function createSequentialMapper<Task, Result>(
  stage: string,
  runTask: (task: Task, options: RunOptions) => Promise<Result | undefined>,
): TaskMapper<Task, Result> {
  return async (tasks, { signal, timeout = Infinity, onProgress }) => {
    const deadline = performance.now() + 1000 * timeout;
    const results: (Result | undefined)[] = [];
    for (const task of tasks) {
      const remainingSeconds = (deadline - performance.now()) / 1000;
      onProgress?.({ stage, fraction: results.length / tasks.length });
      results.push(
        remainingSeconds > 0 && !signal?.aborted
          ? await runTask(task, { signal, timeout: remainingSeconds })
          : undefined,
      );
    }
    return results;
  };
}

/** Runs `tasks` in the time that `run` has left, and records in it any stop that left one unfinished. */
export async function mapTasks<Task, Result>(
  tasks: Task[],
  map: TaskMapper<Task, Result>,
  run: RunController,
  { signal, onProgress }: RunOptions,
): Promise<(Result | undefined)[]> {
  const remainingSeconds = (run.deadline - performance.now()) / 1000;
  const timeout = remainingSeconds < Infinity ? remainingSeconds : undefined;
  const results =
    run.stopReason || remainingSeconds <= 0
      ? tasks.map(() => undefined)
      : await map(tasks, { signal, timeout, onProgress });
  if (results.includes(undefined) && signal?.aborted) run.stopReason ??= 'interrupted';
  // A timer may fire just before the deadline.
  if (results.includes(undefined) && performance.now() + 2 >= run.deadline) run.stopReason ??= 'timeout';
  return results;
}
