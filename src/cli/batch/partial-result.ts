import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { isRecord } from '../../core/check-graph.ts';
import { InputError } from '../../core/errors.ts';
import type { Edge } from '../../core/graph.ts';
import { isFinished } from '../../recover/merge.ts';
import type { CountResult, SolveResult } from '../../recover/types.ts';
import type { LearnResult } from '../../series/types.ts';
import type { ClassFlags } from '../actions/problem.ts';
import { readInput, writeOutput } from '../files.ts';
import { getInputPaths } from '../options.ts';

/** Version of the stored result format, which docs/clusters.md describes. */
const FORMAT_VERSION = 1;
/** Version of the partition of a search into shards. Shards of different partitions must not be merged. */
const PARTITION_VERSION = 2;
const MAX_BYTES = 500 * 2 ** 20;

export type BatchCommand = 'solve' | 'count' | 'learn';
export type BatchFlags = ClassFlags & { each?: boolean };

/** The result for one file of a batch, with the edges for the frequency table. */
export type SubjectResult = (SolveResult | LearnResult) & { always: Edge[]; sometimes: Edge[] };

export interface ShardMetadata {
  format: number;
  command: BatchCommand;
  /** Hash of the package version and the options that determine the result. */
  job: string;
  /** The files that were read, each with a hash of its content. */
  inputs: [string, string][];
  /** The working directory that `inputs` are relative to, and the directory that the result was written to. */
  ranIn?: string;
  storedIn?: string;
  /** 1-based index of the shard in a search, or of the file in a batch. */
  index: number;
  of: number;
  /** With `--each`, all files of the batch. */
  files?: string[];
  limit?: number;
}

/** A result with the metadata that identifies its job and its index in that job. */
export type PartialResult = (SolveResult | CountResult | SubjectResult) & { shard: ShardMetadata };

export function hashContent(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}

export async function hashFile(path: string): Promise<string> {
  if (path === '-')
    throw new InputError('--each and --shard require files, not standard input: a rerun must be able to read them.');
  return hashContent(await readInput(path, MAX_BYTES));
}

/** Returns the flags passed to every partial run, without those that control partitioning and output. */
export function getTaskFlags({
  each: _each,
  shard: _shard,
  jobs: _jobs,
  output: _output,
  json: _json,
  report,
  ...taskFlags
}: BatchFlags): BatchFlags {
  if (report !== undefined)
    throw new InputError('--report requires a single complete result. Omit --report, or omit --each and --shard.');
  return taskFlags;
}

export async function createShardMetadata(
  command: BatchCommand,
  paths: string[],
  flags: BatchFlags,
  partition: Pick<ShardMetadata, 'index' | 'of' | 'files'>,
): Promise<ShardMetadata> {
  // Not hashed: `timeout`, which a rerun may raise, and the `knowledge` paths, whose contents are hashed in `inputs`.
  const { timeout: _timeout, knowledge: _knowledge, ...hashedFlags } = getTaskFlags(flags);
  const version = partition.files ? manifest.version : [manifest.version, PARTITION_VERSION];
  const job = hashContent(JSON.stringify([version, command, Object.entries(hashedFlags).sort()]));
  const inputs: ShardMetadata['inputs'] = [];
  for (const path of [...paths, ...getInputPaths(flags)]) inputs.push([path, await hashFile(path)]);
  return { format: FORMAT_VERSION, command, job, inputs, ranIn: process.cwd(), ...partition, limit: flags.limit };
}

/** True if `a` and `b` have the same options and input hashes, ignoring the first `skippedInputCount` inputs. */
export function hasSameJobAndInputs(a: ShardMetadata, b: ShardMetadata, skippedInputCount = 0): boolean {
  const computeKey = ({ job, inputs }: ShardMetadata): string =>
    String([job, ...inputs.slice(skippedInputCount).map(([, hash]) => hash)]);
  return computeKey(a) === computeKey(b);
}

function isPartialResult(value: unknown): value is PartialResult {
  if (!isRecord(value) || !isRecord(value.shard) || !Array.isArray(value.nodes)) return false;
  const { format, inputs, index, of, files, command } = value.shard as Partial<ShardMetadata>;
  const hasPayload = files
    ? Array.isArray(value.always) && Array.isArray(value.sometimes)
    : command === 'count'
      ? /^\d+$/.test(String(value.count))
      : Array.isArray(value.graphs);
  return (
    format === FORMAT_VERSION && hasPayload && Array.isArray(inputs) && Number.isInteger(index) && Number.isInteger(of)
  );
}

/** Returns the partial results stored at `path`, or an error message. */
export async function readPartialResults(path: string): Promise<PartialResult[] | string> {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(await readInput(path, MAX_BYTES)));
  } catch (error) {
    if (error instanceof SyntaxError) return `${path} is truncated or is not JSON`;
    if (error instanceof InputError) return error.message;
    throw error;
  }
  const partialResults = isRecord(value) && Array.isArray(value.results) ? value.results : [value];
  return partialResults.every(isPartialResult)
    ? partialResults
    : `${path} is not a result of --shard or --each in format ${FORMAT_VERSION}`;
}

/** Returns the partial result at `path` if it is finished and its options and inputs match `metadata`. */
export async function loadFinishedResult(
  path: string | undefined,
  metadata: ShardMetadata,
): Promise<PartialResult | undefined> {
  if (path === undefined || path === '-' || !existsSync(path)) return undefined;
  const [partialResult] = await readPartialResults(path);
  return typeof partialResult === 'object' &&
    isFinished(partialResult) &&
    hasSameJobAndInputs(partialResult.shard, metadata)
    ? partialResult
    : undefined;
}

/** Returns true if the write succeeded. */
export function storePartialResult(path: string, partialResult: PartialResult): Promise<boolean> {
  const directory = dirname(path);
  const storedIn = path !== '-' && existsSync(directory) ? realpathSync(directory) : undefined;
  return writeOutput(path, `${JSON.stringify({ ...partialResult, shard: { ...partialResult.shard, storedIn } })}\n`);
}
