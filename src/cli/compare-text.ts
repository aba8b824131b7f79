import { createCompareFinding } from '../present/compare-finding.ts';
import { formatForTerminal } from '../present/finding.ts';
import { formatNumber } from '../present/format.ts';
import type { CompareResult, CompareRun } from '../recover/compare-types.ts';
import type { CompareContext } from '../report/types.ts';
import { alignColumns, joinLines } from './columns.ts';

const COUNTERS = ['searchNodes', 'conflicts', 'variables', 'clauses'] as const;
const COUNTER_HEADINGS = ['search nodes', 'conflicts', 'variables', 'clauses'];

const formatCount = (value?: number): string => (value === undefined ? '-' : formatNumber(value));
const formatMilliseconds = (seconds?: number): string => (seconds === undefined ? '-' : (1000 * seconds).toFixed(1));

function formatAgreement(runs: CompareRun[]): string {
  if (runs.some(({ agrees }) => agrees === false)) return 'NO';
  return runs.some(({ agrees }) => agrees) ? 'yes' : '-';
}

function formatRunTable(runs: CompareRun[]): string {
  const rows = runs.map((run) => [
    run.engine,
    run.status,
    formatMilliseconds(run.seconds),
    (run.status === 'complete' || run.count === undefined ? '' : 'at least ') + formatCount(run.count),
    ...COUNTERS.map((counter) => formatCount(run[counter])),
    formatAgreement([run]),
  ]);
  return joinLines(...alignColumns([['engine', 'outcome', 'ms', 'graphs', ...COUNTER_HEADINGS, 'agrees'], ...rows], 2));
}

/** For an even number of values, uses the upper median, so that the result is an observed value. */
function formatMedian(runs: CompareRun[], key: 'count' | (typeof COUNTERS)[number]): string {
  const values = runs.flatMap((run) => (run.status === 'complete' ? (run[key] ?? []) : []));
  return formatCount(values.sort((a, b) => a - b)[runs.length >>> 1]);
}

function formatMedianTable(runs: CompareRun[], { summary }: CompareResult): string {
  const rows = summary
    .filter(({ group }) => group === runs[0].group)
    .map(({ engine, complete, medianSeconds }) => {
      const engineRuns = runs.filter((run) => run.engine === engine);
      return [
        engine,
        engineRuns[0].status === 'unavailable' ? 'unavailable' : `${complete} of ${engineRuns.length}`,
        formatMilliseconds(medianSeconds),
        ...(['count', ...COUNTERS] as const).map((key) => formatMedian(engineRuns, key)),
        formatAgreement(engineRuns),
      ];
    });
  return joinLines(
    ...alignColumns([['engine', 'finished', 'ms', 'graphs', ...COUNTER_HEADINGS, 'agrees'], ...rows], 2),
  );
}

/** Formats one table per file, or one table of medians per parameter setting of a generated family. */
export function formatComparison(result: CompareResult, context: CompareContext): string {
  const tables = [...Map.groupBy(result.runs, ({ group }) => group)].map(([group, runs]) => {
    const trialCount = new Set(runs.map((run) => run.case)).size;
    if (trialCount === 1) return `${runs[0].case}\n${formatRunTable(runs)}\n`;
    return `${group}: medians of ${trialCount} graphs\n${formatMedianTable(runs, result)}\n`;
  });
  const notes = new Set(result.runs.flatMap(({ engine, note }) => (note ? `${engine}: ${note}` : [])));
  const { headline, sentences, assumptions, cautions } = createCompareFinding(result, context);
  return `${tables.join('')}${[...notes, headline, ...sentences, ...assumptions, ...cautions].map(formatForTerminal).join('\n')}\n`;
}

export async function formatComparisonCsv({ runs }: CompareResult): Promise<string> {
  const { unparse } = (await import('papaparse')).default;
  const columns = ['case', 'group', 'engine', 'status', 'seconds', 'count', ...COUNTERS, 'agrees', 'note'];
  return `${unparse(runs, { columns, newline: '\n', escapeFormulae: true })}\n`;
}
