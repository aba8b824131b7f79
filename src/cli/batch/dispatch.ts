import type { BatchCommand, BatchFlags } from './partial-result.ts';

type Action<Flags> = (paths: string[], flags: Flags) => Promise<void>;

/**
 * Returns an action that dispatches to the `--each` or `--shard` handler if that flag is set, else to `defaultAction`.
 */
export function addBatchDispatch<Flags = never>(
  command: BatchCommand,
  defaultAction: Action<Flags>,
): Action<Flags & BatchFlags> {
  return async (paths, flags) => {
    if (flags.each) return (await import('./each.ts')).runEach(command, paths, flags);
    if (flags.shard) return (await import('./shard.ts')).runShard(command, paths, flags);
    return defaultAction(paths, flags);
  };
}
