import { InputError } from '../../core/errors.ts';
import { formatCount } from '../../present/format.ts';
import { isFinished } from '../../recover/merge.ts';
import { solve } from '../../recover/solve.ts';
import { count } from '../../recover/summarize.ts';
import type { SolveResult } from '../../recover/types.ts';
import { loadProblem } from '../actions/problem.ts';
import { print, printJson, runInterruptibleJob, setExitCode, warn } from '../terminal.ts';
import {
  type BatchCommand,
  type BatchFlags,
  createShardMetadata,
  loadFinishedResult,
  type PartialResult,
  storePartialResult,
} from './partial-result.ts';

/** Runs one shard of the search for one problem. The output is JSON, since it is only meaningful to `merge`. */
export async function runShard(command: BatchCommand, paths: string[], flags: BatchFlags): Promise<void> {
  const { shard, output, json } = flags;
  if (!shard || command === 'learn')
    throw new InputError('With learn, --shard partitions the input files and requires --each. Add --each.');
  const metadata = await createShardMetadata(command, paths, flags, shard);
  const { measured, options } = await loadProblem(paths, flags);
  let isStored = output !== undefined;
  let partialResult = await loadFinishedResult(output, metadata);
  if (partialResult?.shard.index === shard.index && partialResult.shard.of === shard.of)
    warn(`${output} is finished already.`);
  else {
    const result = await runInterruptibleJob<Omit<PartialResult, 'shard'>>((runOptions) =>
      (command === 'count' ? count : solve)(measured, { ...options, ...runOptions }),
    );
    partialResult = { ...result, shard: metadata } as PartialResult;
    if (output !== undefined) isStored = await storePartialResult(output, partialResult);
  }
  setExitCode(partialResult.status);
  if (output === '-') return;
  if (json || !isStored) return printJson(partialResult);
  const graphCountText = formatCount((partialResult as SolveResult).count, 'graph');
  await print(
    `Shard ${shard.index} of ${shard.of} ${isFinished(partialResult) ? 'is finished' : 'was stopped'}, with ${graphCountText}. \`msl merge\` merges the shards.\n`,
  );
}
