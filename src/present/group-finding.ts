import { isStopReason } from '../core/coroutine.ts';
import type { Edge } from '../core/graph.ts';
import type { Difference, GroupEdge, GroupResult } from '../series/groups/types.ts';
import { MAX_NETWORK_VARIABLES } from '../series/groups/types.ts';
import type { Finding } from './finding.ts';
import { formatCount, formatList, formatPercent, getEdgeKey } from './format.ts';
import { formatFixed, MEAN_COLUMNS, RANGE_COLUMN, SPREAD_COLUMN } from './group-networks.ts';
import { createLearnFinding } from './learn-finding.ts';
import { type Column, formatLearnedEdge, type LearnedEdge } from './learned-edges.ts';
import { UNSUPPORTED_SETTINGS } from './settings.ts';

export type TestedEdge = Difference & { edge: Edge };

/** The edges that were compared between the groups, sorted by p-value, ascending. */
export function getTestedEdges({ edges }: GroupResult): TestedEdge[] {
  return edges
    .flatMap(({ edge, difference }) => (difference ? [{ edge, ...difference }] : []))
    .sort((a, b) => a.pValue - b.pValue);
}

export const getDifferingEdges = (result: GroupResult): TestedEdge[] =>
  getTestedEdges(result).filter(({ found }) => found);

/** Returns a formatter that writes undirected links as `A -- B`. */
export function createEdgeFormatter({ learned }: GroupResult): (row: { edge: Edge }) => string {
  const undirectedKeys = new Set(learned.undirected.map(getEdgeKey));
  return ({ edge }) =>
    formatLearnedEdge({ edge, category: undirectedKeys.has(getEdgeKey(edge)) ? 'undirected' : 'sure' });
}

/** True if the subjects were fitted by the multilevel autoregression, and not by the fMRI model. */
export const isMultilevel = ({ edges }: GroupResult): boolean => edges.some(({ lag }) => lag !== undefined);

export function formatSubjectsTitle(result: GroupResult): string {
  const method = isMultilevel(result) ? 'in a multilevel regression from row to row' : 'each fitted alone';
  return `The coefficients of ${formatCount(result.subjects.length, 'subject')}, ${method}`;
}

export function createSubjectColumns(result: GroupResult): Column<GroupEdge>[] {
  const countColumn: Column<GroupEdge> = {
    heading: 'Subjects',
    formatCell: ({ values, shrunken = values }) => String(shrunken.filter((value) => value !== null).length),
  };
  const lagColumn: Column<GroupEdge> = { heading: 'Lag', formatCell: ({ lag }) => String(lag) };
  return isMultilevel(result)
    ? [lagColumn, ...MEAN_COLUMNS, SPREAD_COLUMN, RANGE_COLUMN, countColumn]
    : [...MEAN_COLUMNS, SPREAD_COLUMN, countColumn];
}

/** One column of means per group, and the q-value. */
export function createDifferenceColumns(groups: string[]): Column<TestedEdge>[] {
  return [
    ...groups.map((heading, index) => ({ heading, formatCell: ({ means }: TestedEdge) => formatFixed(means[index]) })),
    { heading: 'q', formatCell: ({ qValue }) => qValue.toPrecision(2) },
  ];
}

/** Returns undefined without groups, or if the run stopped before the comparison. */
export function describeComparison(result: GroupResult): string | undefined {
  if (!result.comparison || result.edges.length === 0) return undefined;
  const { groups, sizes, fdr } = result.comparison;
  const differingCount = getDifferingEdges(result).length;
  const groupList = groups.map((group, index) => `${group} (${sizes[index]})`).join(' and ');
  return `Between ${groupList}, ${differingCount || 'none'} of ${formatCount(getTestedEdges(result).length, 'edge')} ${differingCount > 1 ? 'differ' : 'differs'}, at a false discovery rate of ${formatPercent(fdr)}.`;
}

/** Summarizes the graph common to all subjects. The run may have stopped after learning it. */
export function createCommonGraphFinding(
  { learned, status, edges: fittedEdges, networks }: GroupResult,
  edges: LearnedEdge[],
): Finding {
  const finding = createLearnFinding({ ...learned, status }, edges, UNSUPPORTED_SETTINGS.group);
  if (isStopReason(status) && fittedEdges.length === 0 && !networks)
    finding.cautions.push('No subject was fitted alone, and no groups were compared.');
  else if (!networks && learned.fit.model !== 'smoothed')
    finding.cautions.push(
      `The three networks were not estimated. They require at most ${MAX_NETWORK_VARIABLES} variables, and two subjects with consecutive complete rows.`,
    );
  return finding;
}

/** Summarizes a result of `group`. The group comparison, if any, is the headline. */
export function createGroupFinding(result: GroupResult, edges: LearnedEdge[]): Finding {
  const commonGraphFinding = createCommonGraphFinding(result, edges);
  const headline = describeComparison(result);
  if (!headline) return commonGraphFinding;
  const differingList = formatList(getDifferingEdges(result).map(createEdgeFormatter(result)));
  const differenceSentence = differingList
    ? `Differing: ${differingList}.`
    : 'That does not show that the groups are alike.';
  const graphSentence = `The graph is common to all ${formatCount(result.subjects.length, 'subject')}.`;
  return {
    ...commonGraphFinding,
    headline,
    sentences: [differenceSentence, graphSentence, commonGraphFinding.headline, ...commonGraphFinding.sentences],
  };
}
