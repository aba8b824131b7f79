import { type Edge, formatEdge } from '../core/graph.ts';
import type { Coefficient, HypothesisResult } from '../series/types.ts';
import type { Finding } from './finding.ts';
import { formatEdgeList, formatList, formatNumber, formatStopReason, getEdgeKey } from './format.ts';
import { isTied, SCORE_SCALE_NOTE } from './learn-details.ts';
import { createLearnFinding } from './learn-finding.ts';
import {
  type Column,
  createCoefficientColumns,
  type EdgeCategory,
  formatEdgeProbability,
  formatLearnedEdge,
  type LearnedEdge,
} from './learned-edges.ts';
import { UNSUPPORTED_SETTINGS } from './settings.ts';

const VERDICTS = {
  supported: 'The data support your graph.',
  doubtful: 'The data cast doubt on your graph.',
  rejected: 'The data reject your graph.',
};

/** With this many more positive self-loops than negative ones, the opposite signs have a prior probability under 5%. */
const MIN_PERSISTENT_SURPLUS = 3;

const reverseEdge = ([from, to]: Edge): Edge => [to, from];

/** Diffs the user's graph against the best graph. An undirected link contradicts neither direction. */
export function diffHypothesis({ graph, missing, unsupported, learned }: HypothesisResult, edges: LearnedEdge[]) {
  const createMembershipTest = (members: Edge[] | null): ((edge: Edge) => boolean) => {
    const keys = new Set(members?.map(getEdgeKey));
    return (edge) => keys.has(getEdgeKey(edge));
  };
  const [isMissing, isExtra] = [createMembershipTest(missing), createMembershipTest(unsupported)];
  const isUndirected = createMembershipTest([...learned.undirected, ...learned.undirected.map(reverseEdge)]);
  const contradictedEdges = (unsupported ?? []).filter((edge) => !isUndirected(edge));
  return {
    missingEdges: edges.filter(({ edge }) => isMissing(edge) && !isExtra(reverseEdge(edge))),
    undirectedEdges: graph.directed.filter(isUndirected),
    reversedEdges: contradictedEdges.filter((edge) => isMissing(reverseEdge(edge))),
    extraEdges: contradictedEdges.filter((edge) => !isMissing(reverseEdge(edge))),
  };
}

function describeDifferences(result: HypothesisResult, edges: LearnedEdge[]): string[] {
  const { missingEdges, undirectedEdges, reversedEdges, extraEdges } = diffHypothesis(result, edges);
  const formatMissingEdges = (requestedCategory: EdgeCategory): string =>
    formatList(missingEdges.filter(({ category }) => category === requestedCategory).map(formatLearnedEdge));
  const lists = [
    ['Not in your graph, but required', formatMissingEdges('required')],
    ['Not in your graph, but sure', formatMissingEdges('sure')],
    ['Not in your graph, but linked in a direction that is open', formatMissingEdges('undirected')],
    ['Not in your graph, but more likely than not', formatMissingEdges('likely')],
    ['Not in your graph, but possible', formatMissingEdges('possible')],
    ['In your graph, but the other way round in the best', formatEdgeList(reversedEdges)],
    ['In your graph, but the data leave the direction open', formatEdgeList(undirectedEdges)],
    ['In your graph, but not in the best', formatEdgeList(extraEdges)],
  ];
  return lists.flatMap(([prefix, list]) => (list ? `${prefix}: ${list}.` : []));
}

/** Summarizes a result of `fit`. `edges` were learned without the user's graph. */
export function createFitFinding(result: HypothesisResult, edges: LearnedEdge[]): Finding {
  const { verdict, behind, status, fit, learned } = result;
  const baseFinding = { ...createLearnFinding({ ...learned, status }, edges, UNSUPPORTED_SETTINGS.fit), advice: [] };
  if (verdict === null || behind === null)
    return {
      ...baseFinding,
      headline: `${formatStopReason(status)} before your graph could be judged.`,
      sentences: [],
    };
  const sentences = [
    isTied(behind)
      ? 'It scores at least as well as the best graph found.'
      : `It scores ${formatNumber(Number(behind.toFixed(1)))} behind the best graph found. ${SCORE_SCALE_NOTE}`,
    `The model that suits your graph best: ${fit.label}.`,
  ];
  return { ...baseFinding, headline: VERDICTS[verdict], sentences, points: describeDifferences(result, edges) };
}

/** True if neither the data nor the persistence of the variables in its sign group tells the sign of `coefficient`. */
function hasOpenSign({ signGroup }: Coefficient, coefficients: Coefficient[]): boolean {
  const selfLoops = coefficients.filter((other) => other.signGroup === signGroup && other.edge[0] === other.edge[1]);
  const surplus = selfLoops.reduce((count, { value }) => count + Math.sign(value), 0);
  return signGroup !== undefined && surplus < MIN_PERSISTENT_SURPLUS;
}

/** Columns for the coefficients of the user's graph, with each edge's posterior probability over all graphs. */
export function createFitColumns({ graph, learned }: HypothesisResult): Column<{ coefficient: Coefficient }>[] {
  const { nodes, probabilities } = learned;
  const formatPosterior = ([from, to]: Edge): string =>
    formatEdgeProbability({ probability: probabilities[nodes.indexOf(from)][nodes.indexOf(to)] });
  return [
    { heading: 'Edge', formatCell: ({ coefficient }) => formatEdge(coefficient.edge) },
    { heading: 'Posterior probability', formatCell: ({ coefficient }) => formatPosterior(coefficient.edge) },
    ...createCoefficientColumns(graph.coefficients.map((coefficient) => ({ coefficient }))).map(
      ({ heading, formatCell }) => ({
        heading,
        formatCell: (row: { coefficient: Coefficient }) =>
          hasOpenSign(row.coefficient, graph.coefficients)
            ? formatCell(row).replace(/^-?(?=\d)/, 'sign open, size ')
            : formatCell(row),
      }),
    ),
  ];
}

export const FIT_PROBABILITY_NOTE =
  'A posterior probability is that of the edge among all graphs, and does not assume yours.';
