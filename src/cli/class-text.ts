import { type Edge, formatEdge } from '../core/graph.ts';
import {
  formatConflictHeading,
  formatConflictSource,
  formatConfounders,
  formatOverruledPair,
  formatSolverSummary,
} from '../present/class-details.ts';
import { type ClassAnswer, createClassFinding } from '../present/class-finding.ts';
import { type ClassStatistics, isClassEmpty, isUnproven } from '../present/class-statistics.ts';
import { formatForTerminal } from '../present/finding.ts';
import { formatPercent } from '../present/format.ts';
import type { Answer, CountResult, EdgesResult, SolveOptions, SolveSummary } from '../recover/types.ts';
import type { GraphDetails } from '../recover/verify-graph.ts';
import { joinLines } from './columns.ts';

const MAX_CONFLICT_LINES = 40;
const MAX_UNDECIDED_LINES = 200;

/** Formats the measurements that a graph overrules, and the pairs for which it requires a latent confounder. */
export function formatOverruled({ overruled = [], confounded = [] }: GraphDetails): string {
  const confounderLine = confounded.length > 0 ? `  needs ${formatConfounders(confounded)}\n` : '';
  return overruled.map((item) => `  overrules ${formatOverruledPair(item)}\n`).join('') + confounderLine;
}

function formatConflictLines(result: Answer, paths: string[]): string[] {
  const { conflict = [] } = result;
  const heading = formatConflictHeading(result);
  if (!heading) return [];
  const itemLines = conflict.slice(0, MAX_CONFLICT_LINES).map((item) => {
    const origin = formatConflictSource(item, paths);
    return `  ${item.text}${origin ? `  (${origin})` : ''}`;
  });
  const omittedCount = conflict.length - itemLines.length;
  return [heading, ...itemLines, ...(omittedCount > 0 ? [`  and ${omittedCount} more, which --json lists`] : [])];
}

function formatFinding(
  result: ClassAnswer,
  options: SolveOptions,
  paths: string[],
  classSummary?: ClassStatistics,
): string {
  const { headline, sentences, cautions, assumptions, advice } = createClassFinding(result, {
    options,
    inputs: paths,
    statistics: classSummary,
  });
  return joinLines(
    ...[headline, ...sentences, ...cautions, ...formatConflictLines(result, paths), ...advice, ...assumptions].map(
      formatForTerminal,
    ),
  );
}

export function formatSolveSummary(summary: SolveSummary, options: SolveOptions, paths: string[]): string {
  return formatFinding(summary, options, paths) + joinLines(formatSolverSummary(summary));
}

export function formatCountResult(result: CountResult, options: SolveOptions, paths: string[]): string {
  return formatFinding(result, options, paths);
}

function formatEdgeSection(title: string, edges: Edge[], shares?: number[]): string {
  const rows = edges.map(
    (edge, index) => `  ${shares ? `${formatPercent(shares[index]).padStart(4)}  ` : ''}${formatEdge(edge)}\n`,
  );
  return edges.length > 0 ? `${title}\n${rows.join('')}\n` : '';
}

export function formatEdgesResult(result: EdgesResult, options: SolveOptions, paths: string[]): string {
  if (isClassEmpty(result) || isUnproven(result)) return formatFinding(result, options, paths);
  const { always, sometimes, undecided, shares, experiments = [] } = result;
  return (
    formatEdgeSection(`In every graph (${always.length}):`, always) +
    formatEdgeSection(
      `In some graphs (${sometimes.length}):`,
      sometimes,
      shares?.map(({ share }) => share),
    ) +
    formatEdgeSection(`Undecided (${undecided.length}):`, undecided.length > MAX_UNDECIDED_LINES ? [] : undecided) +
    formatEdgeSection(
      'Worth testing next, since they split the equivalence class most evenly:',
      experiments.map(({ edge }) => edge),
      experiments.map(({ share }) => share),
    ) +
    formatFinding(result, options, paths, result)
  );
}
