import type { Progress } from '../core/coroutine.ts';
import type { Tasks } from './tasks.ts';

export type TaskName = keyof Tasks;
export type TaskInput<Name extends TaskName> = Parameters<Tasks[Name]>[0];
export type TaskOutput<Name extends TaskName> = Awaited<ReturnType<Tasks[Name]>>;

export type Request = { task: TaskName; input: unknown } | 'abort';

/** `interim` is partial HTML to display while the task runs. `output` and `failure` end the task. */
export type Reply = { progress: Progress } | { interim: string } | { output: unknown } | { failure: string };
