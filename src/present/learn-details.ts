import { isStopReason } from '../core/coroutine.ts';
import { type Edge, indexNodes } from '../core/graph.ts';
import type { GroupResult } from '../series/groups/types.ts';
import type { Evidence, FitCheck, HypothesisResult, LearnResult, Rival, Variant } from '../series/types.ts';
import { formatCount, formatEdgeList, formatNumber } from './format.ts';
import { type Column, formatEdgeProbability, formatProbability, type LearnedEdge } from './learned-edges.ts';
import { UNSUPPORTED_SETTINGS } from './settings.ts';

export type SeriesResult = LearnResult | HypothesisResult | GroupResult;

export const getLearnResult = (result: SeriesResult): LearnResult => ('learned' in result ? result.learned : result);

export function getUnsupportedSettings(result: SeriesResult): string[] {
  if ('verdict' in result) return UNSUPPORTED_SETTINGS.fit;
  return 'subjects' in result ? UNSUPPORTED_SETTINGS.group : [];
}

export const SCORE_SCALE_NOTE =
  'Scores are on the scale of BIC, with a penalty for each edge: 2 behind is slight, and 10 strong.';

/** Scores are shown to one decimal. */
export const isTied = (scoreGap: number): boolean => scoreGap < 0.05;

const formatScoreGap = (scoreGap: number): string => (isTied(scoreGap) ? 'as good' : `${scoreGap.toFixed(1)} behind`);

/** True if `fit` or an entry of its evidence is the distributed-lag model. */
export const isLagModel = ({ model }: { model: string }): boolean => model === 'distributed-lag';

const MODEL_WEIGHT_NOTE =
  'A mechanistic model gets weight only as far as it predicts clearly better than the distributed-lag model, in every variant of the preprocessing.';

/** The title, note and columns of the table of `evidence`, whose first element is the selected model. */
export function describeEvidence(evidence: Evidence[]): { title: string; note: string; columns: Column<Evidence>[] } {
  const [selectedModel] = evidence;
  const columns: Column<Evidence>[] = [
    { heading: 'Model', formatCell: ({ label }) => label },
    { heading: 'Posterior probability', formatCell: ({ probability }) => formatProbability(probability) },
    { heading: 'Edges', formatCell: ({ edges }) => formatNumber(edges) },
  ];
  // Scores do not determine the weight of the distributed-lag model, so they would contradict the probabilities.
  if (isLagModel(selectedModel)) return { title: 'Evidence for the model', note: MODEL_WEIGHT_NOTE, columns };
  columns.push({
    heading: 'Score',
    formatCell: (candidate) => (candidate === selectedModel ? 'chosen' : formatScoreGap(candidate.behind)),
  });
  const hasLagWeight = evidence.some((entry) => isLagModel(entry) && entry.probability > 0);
  return {
    title: 'Evidence for the rate and the model',
    note: hasLagWeight
      ? `${SCORE_SCALE_NOTE} ${MODEL_WEIGHT_NOTE} That model's edge probabilities are calibrated.`
      : SCORE_SCALE_NOTE,
    columns,
  };
}

const VARIANT_HEADINGS: Record<Variant, string> = {
  given: 'As given',
  ranks: 'Ranks',
  'flexible-baseline': 'Flexible baseline',
};

/** A column of edge probabilities for each variant; none if there is only one. Stored results may lack `robustness`. */
export function createVariantColumns({ nodes, robustness = [] }: LearnResult): Column<LearnedEdge>[] {
  if (robustness.length < 2) return [];
  const nodeIndexes = indexNodes(nodes);
  return robustness.map(({ variant, probabilities }) => ({
    heading: VARIANT_HEADINGS[variant],
    formatCell({ edge, category }) {
      const [from, to] = edge.map((name) => nodeIndexes.get(name) as number);
      const reverseProbability = category === 'undirected' ? probabilities[to][from] : undefined;
      return formatEdgeProbability({ category, probability: probabilities[from][to], reverseProbability });
    },
  }));
}

export function formatEdgeChanges({ added, removed }: Pick<Rival, 'added' | 'removed'>): string {
  const formatChange = (verb: string, edges: Edge[]): string[] =>
    edges.length > 0 ? [`${verb} ${formatEdgeList(edges)}`] : [];
  return [...formatChange('adds', added), ...formatChange('drops', removed)].join('; ');
}

export const RIVAL_COLUMNS: Column<Rival>[] = [
  { heading: 'Score', formatCell: ({ behind }) => formatScoreGap(behind) },
  { heading: 'Against the graph shown', formatCell: formatEdgeChanges },
];

export function createCheckColumns({ diagnostics }: LearnResult): Column<FitCheck>[] {
  const warningTexts = new Set(diagnostics.map(({ text }) => text));
  return [
    { heading: 'Check', formatCell: ({ name }) => name },
    { heading: 'Verdict', formatCell: ({ passed }) => (passed ? 'passed' : 'FAILED') },
    { heading: 'What was found', formatCell: ({ text }) => (warningTexts.has(text) ? 'See the warning above.' : text) },
  ];
}

/** Returns undefined if there is no equivalence class, or if the run stopped before enumerating it. */
export function describeEquivalenceClass({ graphs, rate, status, settings }: LearnResult): string | undefined {
  if (rate === null || isStopReason(status)) return undefined;
  const size = `${status === 'complete' ? '' : 'at least '}${formatCount(graphs.length, 'graph')}`;
  if (settings.method === 'paper') return `Nearest to the measured graph: ${size}, of which this is the first.`;
  // At rate 1 a graph is its own measured graph.
  if (rate === 1) return undefined;
  if (size === '1 graph')
    return `Equivalence class: no other system graph gives the same measured graph at rate ${rate}.`;
  return `Equivalence class: ${size} with the same measured graph at rate ${rate}; only the coefficients tell them apart.`;
}
