import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { indexNodes, toBitMatrix } from '../../core/graph.ts';
import { isFinished, merge } from '../../recover/merge.ts';
import type { CountResult, SolveResult } from '../../recover/types.ts';
import { formatCountResult, formatSolveSummary } from '../class-text.ts';
import { statIfExists } from '../files.ts';
import { GraphPrinter } from '../graph-printer.ts';
import { print, printJson, setExitCode, warn } from '../terminal.ts';
import { InputChangeDetector } from './inputs.ts';
import { hasSameJobAndInputs, type PartialResult, readPartialResults, type ShardMetadata } from './partial-result.ts';
import { printBatch } from './table.ts';

const JOB_MISMATCH_MESSAGE =
  'it was run on other input, or with other options or another version, than the newest result';

/** Lists result files by descending modification time. The newest defines the job that the others must match. */
function listResultFiles(paths: string[]): string[] {
  const listJsonFiles = (directory: string): string[] =>
    readdirSync(directory)
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(directory, name));
  const files = paths.flatMap((path) => (statIfExists(path)?.isDirectory() ? listJsonFiles(path) : [path]));
  return files.sort((a, b) => (statIfExists(b)?.mtimeMs ?? 0) - (statIfExists(a)?.mtimeMs ?? 0));
}

function isSameJob(metadata: ShardMetadata, newestMetadata: ShardMetadata): boolean {
  const isSamePartition = metadata.of === newestMetadata.of && String(metadata.files) === String(newestMetadata.files);
  return isSamePartition && hasSameJobAndInputs(metadata, newestMetadata, metadata.files ? 1 : 0);
}

async function collectPartialResults(
  paths: string[],
): Promise<{ metadata: ShardMetadata; partialResults: PartialResult[]; warnings: string[] }> {
  const resultsByIndex = new Map<number, PartialResult>();
  const warnings: string[] = [];
  const changeDetector = new InputChangeDetector();
  let newestMetadata: ShardMetadata | undefined;
  for (const path of listResultFiles(paths)) {
    const partialResults = await readPartialResults(path);
    if (typeof partialResults === 'string') warnings.push(partialResults);
    for (const partialResult of typeof partialResults === 'string' ? [] : partialResults) {
      const changedPath = await changeDetector.findChangedInput(partialResult.shard, path);
      if (changedPath) {
        warnings.push(`${path} is stale: ${changedPath} has changed since`);
        continue;
      }
      newestMetadata ??= partialResult.shard;
      const existingResult = resultsByIndex.get(partialResult.shard.index);
      if (!isSameJob(partialResult.shard, newestMetadata)) warnings.push(`${path} is stale: ${JOB_MISMATCH_MESSAGE}`);
      else if (!existingResult || !isFinished(existingResult))
        resultsByIndex.set(partialResult.shard.index, partialResult);
    }
  }
  if (!newestMetadata || resultsByIndex.size === 0)
    throw new InputError(['There is nothing to merge', ...warnings].join('; '));
  for (let index = 1; index <= newestMetadata.of; index++) {
    if (!resultsByIndex.has(index))
      warnings.push(
        newestMetadata.files
          ? `the result for ${newestMetadata.files[index - 1]} is missing`
          : `shard ${index}/${newestMetadata.of} is missing`,
      );
  }
  const [firstMissingInput, ...otherMissingInputs] = changeDetector.missingInputs;
  if (firstMissingInput)
    warn(
      `Not found, and so not checked for changes: ${firstMissingInput}${otherMissingInputs.length > 0 ? ` and ${otherMissingInputs.length} more` : ''}.`,
    );
  // If every part is present, a stale file is reported but does not make the merge incomplete.
  if (resultsByIndex.size === newestMetadata.of) for (const warning of warnings.splice(0)) warn(`Skipped: ${warning}`);
  return { metadata: newestMetadata, partialResults: [...resultsByIndex.values()], warnings };
}

function formatMergedResult(result: SolveResult | CountResult): string {
  const options = { rate: [] };
  if (!('graphs' in result)) return formatCountResult(result, options, []);
  const index = indexNodes(result.nodes);
  const printer = new GraphPrinter(result.nodes, false, true);
  for (const { directed, ...details } of result.graphs) printer.add({ graph: toBitMatrix(directed, index), details });
  return printer.drain().toString() + formatSolveSummary(result, options, []);
}

export async function runMerge(paths: string[], { json }: { json?: boolean }): Promise<void> {
  const { metadata, partialResults, warnings } = await collectPartialResults(paths);
  if (metadata.files) return printBatch(partialResults, warnings, json);
  for (const { shard } of partialResults.filter((partialResult) => !isFinished(partialResult)))
    warnings.push(`shard ${shard.index}/${shard.of} was stopped before it finished`);
  const options = { of: metadata.of, limit: metadata.limit };
  const result =
    metadata.command === 'count'
      ? merge(partialResults as CountResult[], options)
      : merge(partialResults as SolveResult[], options);
  setExitCode(result.status);
  for (const warning of warnings) warn(warning);
  await (json ? printJson({ ...result, problems: warnings }) : print(formatMergedResult(result)));
}
