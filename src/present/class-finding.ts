import { isStopReason } from '../core/coroutine.ts';
import { formatEdge } from '../core/graph.ts';
import type { Answer, CountResult, EdgesResult, SolveOptions, SolveSummary, SystemGraph } from '../recover/types.ts';
import { describeKnowledge, describeProblem, getAssumedEdges } from './assumptions.ts';
import { formatConfounders } from './class-details.ts';
import { type ClassStatistics, isClassEmpty, isUnproven, rankOpenEdges } from './class-statistics.ts';
import type { Finding, Sentence } from './finding.ts';
import {
  formatCount,
  formatMatchedRates,
  formatNumber,
  formatPercent,
  formatRequestedRates,
  formatStopReason,
  getEdgeKey,
  getRatesByInput,
  suggestTimeout,
} from './format.ts';

/** A count with more digits is shown in scientific notation, except in the result of `count`. */
const MAX_DIGITS = 18;

export type ClassAnswer = (SolveSummary & { graphs?: SystemGraph[] }) | CountResult | EdgesResult;

/** The inputs of a query, and any statistics of its equivalence class. */
export interface QueryContext {
  /** An empty `rate` array means that the rates are unknown. */
  options: SolveOptions;
  /** The names of the measured graphs. */
  inputs: string[];
  statistics?: ClassStatistics;
  /** The result of `edges` that supplied `facts` for a truncated list. */
  edges?: EdgesResult;
}

function formatSubject({ options: { rate }, inputs }: QueryContext): string {
  const graphPhrase = inputs.length > 1 ? `the ${inputs.length} measured graphs` : 'the measured graph';
  return Array.isArray(rate) && rate.length === 0 ? graphPhrase : `${graphPhrase} at ${formatRequestedRates(rate)}`;
}

/** Such as "give the measured graph at rate 2." */
function formatPredicate(answer: Answer, context: QueryContext, size: number | string): string {
  const verbSuffix = String(size) === '1' ? 's' : '';
  const { within } = context.options;
  if (answer.optimal === undefined) return `give${verbSuffix} ${formatSubject(context)}.`;
  return within
    ? `lie${verbSuffix} within ${formatNumber(within)} of the least cost, for ${formatSubject(context)}.`
    : `best fit${verbSuffix} ${formatSubject(context)}.`;
}

function formatGraphCount(size: number | string, isExact: boolean, noun = 'system graph'): string {
  const digits = String(size);
  if (isExact || digits.length <= MAX_DIGITS) return formatCount(size, noun);
  return `About ${digits[0]}.${digits.slice(1, 3)} × 10^${digits.length - 1} ${noun}s`;
}

function formatHeadline(answer: ClassAnswer, context: QueryContext): string {
  const { statistics, options } = context;
  const { status } = answer;
  if (isUnproven(answer)) return `A fit to ${formatSubject(context)} was found, but it is not proven to be the best.`;
  const formatCountHeadline = (prefix: string, size: number | string, noun?: string): string =>
    `${prefix}${formatGraphCount(size, 'exact' in answer, noun)} ${formatPredicate(answer, context, size)}`;
  if (statistics?.count !== undefined) return formatCountHeadline('', statistics.count);
  if ('always' in answer) {
    if (answer.sometimes.length > 0) return `Several system graphs ${formatPredicate(answer, context, 2)}`;
    return status === 'complete'
      ? formatCountHeadline('', 1)
      : `${formatStopReason(status)} before the equivalence class was known.`;
  }
  const noun = options.minimal ? 'minimal system graph' : undefined;
  if (status === 'complete') return formatCountHeadline('', answer.count, noun);
  if (status === 'first') return `This system graph ${formatPredicate(answer, context, 1)} Others were not sought.`;
  if (status === 'limit') return formatCountHeadline('More than ', answer.count, noun);
  if (String(answer.count) === '0') return `${formatStopReason(status)} before any graph was found.`;
  return formatCountHeadline('At least ', answer.count, noun);
}

/** A required edge is in every graph too, but is counted separately from the certain edges. */
function describeEdges({ nodes }: Answer, statistics: ClassStatistics, { knowledge }: SolveOptions): string[] {
  const { always, sometimes, undecided } = statistics;
  if (sometimes.length + undecided.length === 0) return [`It has ${formatCount(always.length, 'edge')}.`];
  const requiredKeys = new Set(getAssumedEdges(knowledge, nodes).require.map(getEdgeKey));
  const certainCount = always.filter((edge) => !requiredKeys.has(getEdgeKey(edge))).length;
  const parts = [`${formatNumber(certainCount)} certain`, `${formatNumber(sometimes.length)} open`];
  if (requiredKeys.size > 0) parts.push(`${formatNumber(requiredKeys.size)} required by you`);
  if (undecided.length > 0) parts.push(`${formatNumber(undecided.length)} undecided`);
  return [`Edges: ${parts.join(', ')}. No other occurs in any graph.`];
}

function describeCost({ cost, optimal, lowerBound }: Answer): string[] {
  if (cost === undefined) return [];
  if (optimal) return [`The least cost is ${formatNumber(cost)}, and that is proven.`];
  const boundSentence = lowerBound === undefined ? '' : ` No graph costs less than ${formatNumber(lowerBound)}.`;
  return [`The best cost found is ${formatNumber(cost)}.${boundSentence}`];
}

/** For a range of rates, states which rates the listed graphs match and which are impossible. */
function describeRates(answer: ClassAnswer, { options, inputs }: QueryContext): string[] {
  const impossibleRateSentences = getRatesByInput(answer.impossibleRates ?? []).flatMap((rates, index) =>
    rates.length > 0 ? `Impossible rates${inputs.length > 1 ? ` for ${inputs[index]}` : ''}: ${rates.join(', ')}.` : [],
  );
  const graphs = ('graphs' in answer && answer.graphs) || [];
  if (graphs.length === 0 || !formatRequestedRates(options.rate).includes(' to ')) return impossibleRateSentences;
  const usedRates = getRatesByInput(graphs[0].rates).map((_, index) =>
    [...new Set(graphs.flatMap(({ rates }) => getRatesByInput(rates)[index]))].sort((a, b) => a - b),
  );
  const sentenceStart = graphs.length === 1 ? 'The listed graph does' : 'The listed graphs do';
  return [`${sentenceStart} so at ${formatMatchedRates(usedRates)}.`, ...impossibleRateSentences];
}

/** Applies to a single graph; with several, each graph's description names its latent confounders. */
function describeConfounders(answer: ClassAnswer): string[] {
  const confounded = ('graphs' in answer && answer.graphs?.length === 1 && answer.graphs[0].confounded) || [];
  return confounded.length > 0 ? [`It needs ${formatConfounders(confounded)}.`] : [];
}

function collectCautions(answer: ClassAnswer, { options, statistics, edges }: QueryContext): Sentence[] {
  const stopStatus = [answer.status, edges?.status].find(isStopReason);
  const cautions: Sentence[] = [];
  if (stopStatus) cautions.push(`${formatStopReason(stopStatus)}, so this answer is incomplete.`);
  if (isUnproven(answer)) cautions.push('A graph that fits better may exist, so no edge is called certain.');
  else if ('crossCheck' in answer && answer.count > 0 && !statistics) {
    if (answer.status === 'first') cautions.push('Other graphs may fit as well, so no edge is called certain.');
    else if (answer.status !== 'complete') cautions.push('The list is cut off, so no edge is called certain.');
    else if (options.minimal)
      cautions.push('Only graphs from which no edge can be dropped are listed, so no edge is called certain.');
  }
  return cautions;
}

function collectAdvice(answer: ClassAnswer, { options, statistics, edges }: QueryContext): Sentence[] {
  const timeoutRemedy = { options: { timeout: suggestTimeout(options.timeout) } };
  const [mostInformativeEdge] = statistics ? rankOpenEdges(statistics) : [];
  if (answer.status === 'timeout' || edges?.status === 'timeout')
    return [['To search for longer, use ', timeoutRemedy, '.']];
  if (answer.status === 'budget' || edges?.status === 'budget') {
    const effort = 10 * Number(answer.settings?.effort ?? 1);
    return [['To search for longer, use ', { options: { effort } }, '.']];
  }
  if (mostInformativeEdge?.share !== undefined)
    return [
      `Settling ${formatEdge(mostInformativeEdge.edge)} would tell most: ${formatPercent(mostInformativeEdge.share)} of the graphs have it.`,
    ];
  if (mostInformativeEdge && !isStopReason(answer.status))
    return [
      [
        'The equivalence class was not counted, so there are no shares. To give the count longer, use ',
        timeoutRemedy,
        '.',
      ],
    ];
  if (answer.status !== 'limit' || statistics) return [];
  return [[{ command: '`msl edges` and `msl count` describe the whole equivalence class, and --limit 0 lists it.' }]];
}

function createEmptyClassFinding(answer: Answer, context: QueryContext, assumptions: string[]): Finding {
  const { conflict = [], solvableWithoutKnowledge } = answer;
  const { knowledge, ignoreBidirected, hiddenCauses } = context.options;
  const finding = { sentences: [], cautions: [], assumptions };
  if (answer.optimal !== undefined || (conflict.length > 0 && conflict.every(({ kind }) => kind === 'knowledge'))) {
    const contradictionHeadline = 'The knowledge contradicts itself, so the equivalence class is empty.';
    return { ...finding, headline: contradictionHeadline, advice: ['Drop or change one of its items.'] };
  }
  const remedies = [
    { options: { nearest: true } },
    ' if edges may be wrong, ',
    ...(ignoreBidirected ? ['or '] : []),
    { options: { rate: '1..5' } },
    ...(ignoreBidirected
      ? [' if the rate may be.']
      : [' if the rate may be, or ', { options: { ignoreBidirected: true } }, '.']),
  ];
  // A latent confounder can explain only a bidirected edge that was measured as present.
  const isConfoundingPossible = conflict.some(
    ({ kind, measured }) => kind === 'graph' || (kind === 'bidirected' && measured === 'present'),
  );
  const confounderAdvice: Sentence[] =
    isConfoundingPossible && !hiddenCauses && !ignoreBidirected
      ? [['If a latent confounder may drive several variables, try ', { options: { hiddenCauses: true } }, '.']]
      : [];
  const emptyClassSentence = `No system graph gives ${formatSubject(context)}: the equivalence class is empty.`;
  if (solvableWithoutKnowledge) {
    return {
      ...finding,
      headline: 'The knowledge rules out every graph that fits the measurement.',
      sentences: [emptyClassSentence],
      advice: [
        ['Without the knowledge there is a solution. Drop one of its items above, or try ', ...remedies],
        ...confounderAdvice,
      ],
    };
  }
  const isKnowledgeEffectUnknown = solvableWithoutKnowledge === undefined && describeKnowledge(knowledge).length > 0;
  return {
    ...finding,
    headline: isKnowledgeEffectUnknown
      ? `No system graph obeys the knowledge and gives ${formatSubject(context)}.`
      : emptyClassSentence,
    sentences: solvableWithoutKnowledge === false ? ['There is no solution without the knowledge either.'] : [],
    advice: [['You can try ', ...remedies], ...confounderAdvice],
  };
}

/** Summarizes a result of `solve`, `count` or `edges`. */
export function createClassFinding(answer: ClassAnswer, context: QueryContext): Finding {
  const { statistics, options } = context;
  const assumptions = describeProblem(options, answer.intervened, context.inputs);
  if (isClassEmpty(answer)) return createEmptyClassFinding(answer, context, assumptions);
  return {
    headline: formatHeadline(answer, context),
    sentences: [
      ...describeRates(answer, context),
      ...(statistics ? describeEdges(answer, statistics, options) : []),
      ...describeCost(answer),
      ...describeConfounders(answer),
    ],
    cautions: collectCautions(answer, context),
    assumptions,
    advice: collectAdvice(answer, context),
  };
}
