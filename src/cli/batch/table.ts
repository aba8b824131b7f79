import { formatEdge } from '../../core/graph.ts';
import { formatCount } from '../../present/format.ts';
import { edgeFrequencies, isFinished } from '../../recover/merge.ts';
import { joinLines } from '../columns.ts';
import { print, printJson, setExitCode, warn } from '../terminal.ts';
import type { PartialResult, ShardMetadata, SubjectResult } from './partial-result.ts';

function summarizeSubject(subject: SubjectResult): string {
  if (!isFinished(subject)) return `stopped (${subject.status})`;
  if ('best' in subject) {
    // Results stored by version 0.1 have neither diagnostics nor a label.
    const warningCount = (subject.diagnostics?.filter(({ harm }) => harm > 0) ?? subject.warnings).length;
    const model = subject.fit?.label ?? (subject.rate === null ? 'no rate' : `rate ${subject.rate}`);
    return `${formatCount(subject.best.directed.length, 'edge')}, ${model}${warningCount > 0 ? `, ${formatCount(warningCount, 'warning')}` : ''}`;
  }
  const cost = subject.cost === undefined ? '' : ` at cost ${subject.cost}`;
  return `${subject.status === 'limit' ? 'more than ' : ''}${formatCount(subject.count, 'graph')}${cost}`;
}

/** Prints the results of a batch and the frequency of each edge among the finished results. */
export async function printBatch(
  partialResults: PartialResult[],
  errors: string[],
  json?: boolean,
  shard?: Pick<ShardMetadata, 'index' | 'of'>,
): Promise<void> {
  const results = (partialResults as (SubjectResult & PartialResult)[])
    .toSorted((a, b) => a.shard.index - b.shard.index)
    .map((partialResult) => ({ file: partialResult.shard.inputs[0][0], ...partialResult }));
  const finishedResults = results.filter(isFinished);
  const stoppedResults = results.filter((result) => !isFinished(result));
  const warnings = [...errors, ...stoppedResults.map(({ file }) => `${file} was stopped before it finished`)];
  const status = errors.length > 0 ? 'interrupted' : (stoppedResults[0]?.status ?? 'complete');
  const edges = edgeFrequencies(finishedResults);
  setExitCode(status);
  for (const warning of warnings) warn(warning);
  if (json) return printJson({ status, files: finishedResults.length, problems: warnings, edges, results });
  const isLearnBatch = results[0]?.shard.command === 'learn';
  const shardSuffix = shard ? `, which are shard ${shard.index} of ${shard.of}` : '';
  await print(
    joinLines(
      ...results.map((result) => `${result.file}: ${summarizeSubject(result)}`),
      '',
      `Edges in ${formatCount(finishedResults.length, 'file')}${shardSuffix}${status === 'complete' ? '' : '; the batch is incomplete'}:`,
      isLearnBatch ? '    files' : '  certain   open',
      ...edges.map(
        ({ edge, always, sometimes }) =>
          `${String(always).padStart(9)}${isLearnBatch ? '' : String(sometimes).padStart(7)}  ${formatEdge(edge)}`,
      ),
    ),
  );
}
