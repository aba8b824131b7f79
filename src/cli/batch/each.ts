import { accessSync, constants, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { checkInteger } from '../../core/limits.ts';
import { wrapSystemError } from '../files.ts';
import { runInterruptibleJob, warn } from '../terminal.ts';
import {
  type BatchCommand,
  type BatchFlags,
  createShardMetadata,
  getTaskFlags,
  hashContent,
  hashFile,
  loadFinishedResult,
  type PartialResult,
  type ShardMetadata,
  storePartialResult,
} from './partial-result.ts';
import { checkJobs, runTasks } from './pool.ts';
import { createFailure, type Failure, runSubject } from './subject.ts';
import { printBatch } from './table.ts';

const MAX_FILES = 10_000;

/** The path hash distinguishes files with the same base name in different directories. */
function getResultPath(directory: string, path: string): string {
  return join(directory, `${basename(path).slice(0, 100)}.${hashContent(path).slice(0, 6)}.json`);
}

function createOutputDirectory(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true });
    accessSync(directory, constants.W_OK);
  } catch (error) {
    throw wrapSystemError(error, `Cannot write to the directory ${directory}`);
  }
}

/**
 * Processes each file of `paths`, or a shard of them, independently. With an output directory, each result is stored on
 * completion and reused by later runs.
 */
export async function runEach(command: BatchCommand, paths: string[], flags: BatchFlags): Promise<void> {
  const files = [...new Set(paths)];
  checkInteger(files.length, 'The number of files', 1, MAX_FILES);
  const threadCount = checkJobs(flags.jobs);
  const { shard = { index: 1, of: 1 }, output: outputDirectory } = flags;
  if (outputDirectory === '-')
    throw new InputError('With --each, --output names a directory. For standard output, use --json.');
  if (flags.first)
    throw new InputError(
      '--first cannot be combined with --each: one graph does not determine which edges are certain. Omit one of them.',
    );
  // Errors in the options or knowledge files fail the entire batch, not a single file.
  const sharedMetadata = await createShardMetadata(command, [], flags, { index: 0, of: files.length, files });
  if (outputDirectory !== undefined) createOutputDirectory(outputDirectory);
  const partialResults: PartialResult[] = [];
  const recordResult = async (partialResult: PartialResult): Promise<void> => {
    partialResults.push(partialResult);
    if (outputDirectory !== undefined)
      await storePartialResult(getResultPath(outputDirectory, partialResult.shard.inputs[0][0]), partialResult);
  };
  const shardIndices = [...files.keys()].filter((index) => index % shard.of === shard.index - 1);
  const pendingMetadata: ShardMetadata[] = [];
  const failures = new Map<number, Failure>();
  for (const index of shardIndices) {
    const hash = await hashFile(files[index]).catch(createFailure);
    if (typeof hash !== 'string') {
      failures.set(index, hash);
      continue;
    }
    const metadata: ShardMetadata = {
      ...sharedMetadata,
      inputs: [[files[index], hash], ...sharedMetadata.inputs],
      index: index + 1,
    };
    const storedResult = await loadFinishedResult(
      outputDirectory && getResultPath(outputDirectory, files[index]),
      metadata,
    );
    // The file list may have changed since the result was stored, so its metadata is replaced.
    if (storedResult) await recordResult({ ...storedResult, shard: metadata });
    else pendingMetadata.push(metadata);
  }
  if (partialResults.length > 0) warn(`${partialResults.length} of ${shardIndices.length} files are finished already.`);

  const batchPaths = flags.interventions === undefined ? undefined : files;
  const tasks = pendingMetadata.map(({ inputs }) => ({
    command,
    path: inputs[0][0],
    flags: getTaskFlags(flags),
    batchPaths,
  }));
  await runInterruptibleJob(({ signal, onProgress }) =>
    runTasks('runSubject', runSubject, tasks, {
      jobs: threadCount,
      signal,
      async onResult(result, index) {
        if ('error' in result) failures.set(pendingMetadata[index].index - 1, result);
        else await recordResult({ ...result, shard: pendingMetadata[index] });
        onProgress?.({
          stage: `${partialResults.length} of ${shardIndices.length} files`,
          fraction: partialResults.length / shardIndices.length,
        });
      },
    }),
  );
  const completedIndices = new Set(partialResults.map((partialResult) => partialResult.shard.index - 1));
  const warnings = shardIndices
    .filter((index) => !completedIndices.has(index))
    .map((index) =>
      failures.has(index)
        ? `${files[index]} failed: ${failures.get(index)?.error}`
        : `${files[index]} was not finished`,
    );
  await printBatch(partialResults, warnings, flags.json, flags.shard);
  if (failures.size > 0) process.exitCode = [...failures.values()].some(({ isInternal }) => isInternal) ? 1 : 2;
}
