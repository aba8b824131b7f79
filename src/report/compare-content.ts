import { createCompareFinding, formatDuration } from '../present/compare-finding.ts';
import { formatNumber } from '../present/format.ts';
import { ENGINES_ENTRY } from '../present/primer.ts';
import type { CompareResult, CompareRun } from '../recover/compare-types.ts';
import { drawComparePlot } from './compare-plot.ts';
import { renderPrimer, renderSection, renderTable } from './components.ts';
import type { ReportContent } from './document.ts';
import { type Content, Markup, markup } from './markup.ts';
import type { CompareContext } from './types.ts';

const STATUS_LABELS = {
  complete: 'finished',
  timeout: 'ran out of time',
  interrupted: 'interrupted',
  unavailable: 'not available',
  'out-of-memory': 'ran out of memory',
};

export function renderRunTable({ runs }: CompareResult): Markup {
  const hasMultipleCases = runs.some((run) => run.case !== runs[0].case);
  const formatOptionalNumber = (value?: number): Content => value !== undefined && formatNumber(value);
  const renderCells = (run: CompareRun): Content[] => [
    run.engine,
    [STATUS_LABELS[run.status], run.note && markup`<br><small>${run.note}</small>`],
    run.seconds !== undefined && formatDuration(run.seconds),
    [formatOptionalNumber(run.count), run.count !== undefined && run.status !== 'complete' && ' so far'],
    ...[run.searchNodes, run.conflicts, run.variables, run.clauses].map(formatOptionalNumber),
    run.agrees !== undefined && (run.agrees ? 'yes' : markup`<b>no</b>`),
  ];
  const headings = [
    'Engine',
    'Outcome',
    'Time',
    'Graphs',
    'Search nodes',
    'Conflicts',
    'Variables',
    'Clauses',
    'Agrees',
  ];
  // Disagreements are sorted first, so that truncating a long table cannot hide one.
  const sortedRuns = runs.toSorted((a, b) => Number(b.agrees === false) - Number(a.agrees === false));
  return renderTable(hasMultipleCases ? ['Case', ...headings] : headings, sortedRuns, (run) => [
    ...(hasMultipleCases ? [run.case] : []),
    ...renderCells(run),
  ]);
}

export function renderCompareContent(result: CompareResult, context: CompareContext): ReportContent {
  const medianTable = renderTable(['Setting', 'Engine', 'Finished', 'Median time'], result.summary, (entry) => [
    entry.group,
    entry.engine,
    `${entry.complete} of ${entry.runs}`,
    entry.medianSeconds === undefined ? 'too few finished' : formatDuration(entry.medianSeconds),
  ]);
  const body = [
    renderSection('Time to list the equivalence class', new Markup(drawComparePlot(result))),
    result.summary.some(({ runs }) => runs > 1) && renderSection('By setting', medianTable),
    renderSection('Every run', renderRunTable(result)),
    renderPrimer([ENGINES_ENTRY]),
  ];
  return { finding: createCompareFinding(result, context), body };
}
