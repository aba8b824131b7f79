import { isStopReason } from '../core/coroutine.ts';
import { formatName } from '../core/graph.ts';
import { getLogPatterns } from '../core/log-patterns.ts';
import type { Diagnostic, FilledSettings, LearnResult } from '../series/types.ts';
import { describeKnowledge } from './assumptions.ts';
import type { Finding, Sentence } from './finding.ts';
import { formatCount, formatStopReason, suggestTimeout } from './format.ts';
import {
  describeConfounder,
  type EdgeCategory,
  formatProbability,
  isSelfLoop,
  type LearnedEdge,
} from './learned-edges.ts';
import type { SettingsPatch } from './settings.ts';

const formatCountWithVerb = (count: number, noun: string): string =>
  `${formatCount(count, noun)} ${count === 1 ? 'is' : 'are'}`;

/** Self-loops are counted separately, because autocorrelation is rarely the result of interest. */
function formatHeadline({ nodes, status, settings, best }: LearnResult, edges: LearnedEdge[]): string {
  const countEdges = (...categories: EdgeCategory[]): number =>
    edges.filter((edge) => !isSelfLoop(edge) && categories.includes(edge.category)).length;
  const variablePhrase = `among ${formatCount(nodes.length, 'variable')}`;
  const edgeCountText = formatCount(best.directed.length, 'edge');
  if (isStopReason(status))
    return `${formatStopReason(status)}. The best graph so far has ${edgeCountText} ${variablePhrase}.`;
  if (settings.method === 'paper') return `A graph nearest to the measured one has ${edgeCountText} ${variablePhrase}.`;
  const [sureCount, undirectedCount, possibleCount] = [
    countEdges('sure'),
    countEdges('undirected'),
    countEdges('likely', 'possible'),
  ];
  const scope = countEdges('required') > 0 ? `${variablePhrase}, beyond what you required` : variablePhrase;
  if (sureCount + undirectedCount + countEdges('likely') === 0) {
    const suffix = possibleCount > 0 ? `, though ${formatCountWithVerb(possibleCount, 'edge')} possible` : '';
    return `No edge from one variable to another was found ${scope}${suffix}.`;
  }
  const selfLoopCount = edges.filter((edge) => isSelfLoop(edge) && edge.category === 'sure').length;
  const sureText = `${sureCount === 0 ? 'no edge is' : formatCountWithVerb(sureCount, 'edge')} sure${selfLoopCount > 0 ? ` (besides ${formatCount(selfLoopCount, 'self-loop')})` : ''}`;
  const sentenceStart = `A${scope.slice(1)}, `;
  if (sureCount === 0) {
    const likelyCount = countEdges('likely');
    const leads = [
      likelyCount > 0 && `${formatCountWithVerb(likelyCount, 'edge')} more likely than not`,
      undirectedCount > 0 && `${formatCountWithVerb(undirectedCount, 'pair')} probably linked, in an open direction`,
    ];
    return `${sentenceStart}${sureText}, but ${leads.filter(Boolean).join(', and ')}.`;
  }
  const parts = [
    sureText,
    undirectedCount > 0 &&
      `${formatCount(undirectedCount, 'link')} ${undirectedCount === 1 ? 'has' : 'have'} an open direction`,
    possibleCount > 0 && `${formatCountWithVerb(possibleCount, 'edge')} only possible`,
  ].filter(Boolean);
  return `${sentenceStart}${parts.length > 2 ? `${parts[0]}, ${parts[1]}, and ${parts[2]}` : parts.join(', and ')}.`;
}

function describeModel({ fit, rates, rate, settings }: LearnResult): string[] {
  const rateProbability = rates.find((entry) => entry.rate === rate)?.probability;
  const hasMultipleRates =
    new Set(fit.evidence.map((candidate) => candidate.rate)).size > 1 && settings.method !== 'paper';
  return [
    fit.description,
    ...(hasMultipleRates && rateProbability !== undefined && rate !== null
      ? [`Rate ${rate} has a posterior probability of ${formatProbability(rateProbability)}.`]
      : []),
    `Learned from ${formatCount(fit.samples, 'transition')} in ${formatCount(fit.recordings, 'recording')}.`,
  ];
}

/** A diagnostic with its remedy as a patch of `settings`. Omits a remedy that needs one of `unsupportedKeys`. */
export function formatDiagnostic(
  { finding, cure, text }: Diagnostic,
  settings: Partial<FilledSettings> = {},
  unsupportedKeys: string[] = [],
): Sentence {
  // A setting that is unset need not be reset.
  const changes = Object.entries(cure?.options ?? {}).filter(
    ([key, value]) => value !== null || settings[key as keyof FilledSettings] !== undefined,
  );
  if (changes.some(([key]) => unsupportedKeys.includes(key))) return finding;
  return cure && changes.length > 0
    ? [`${finding} `, { text: cure.text, options: Object.fromEntries(changes) as SettingsPatch }]
    : text;
}

/** Describes the preprocessing that `settings` requested. Automatic preprocessing is in the diagnostics. */
function describePreprocessing({
  nodes,
  settings: { log, difference, detrend, inputs, structure },
}: LearnResult): string[] {
  const formatPatterns = (patterns: string[]): string =>
    patterns.includes('*')
      ? 'every variable'
      : patterns.map((name) => (name.includes('*') ? name : formatName(name))).join(', ');
  const logPatterns = getLogPatterns(log, nodes);
  const inputPatterns = getLogPatterns(inputs, nodes);
  return [
    ...(logPatterns.length > 0 ? [`Logarithms were taken of ${formatPatterns(logPatterns)}.`] : []),
    ...(difference ? ['The changes from row to row were used, not the levels.'] : []),
    ...(detrend ? ['A straight line was removed from every variable.'] : []),
    ...(structure ? ['A structural matrix was the prior on which pairs are linked.'] : []),
    ...(inputPatterns.length > 0
      ? [`Taken as inputs, which the system does not drive: ${formatPatterns(inputPatterns)}.`]
      : []),
  ];
}

function collectStopCautions({ status, settings }: Pick<LearnResult, 'status' | 'settings'>): Sentence[] {
  if (!isStopReason(status)) return [];
  const caution = `A better graph, rate or model may have been missed, so the posterior probabilities are drawn toward the prior.`;
  if (status !== 'timeout') return [caution];
  return [[`${caution} `, { text: 'Allow more time', options: { timeout: suggestTimeout(settings.timeout) } }]];
}

/** Summarizes a result of `learn`. */
export function createLearnFinding(result: LearnResult, edges: LearnedEdge[], unsupportedKeys?: string[]): Finding {
  const { diagnostics, hidden, nextSteps, settings } = result;
  // The headline already reports 'undecided'.
  const warnings = diagnostics.filter(({ harm, code }) => harm > 0 && code !== 'undecided');
  return {
    headline: formatHeadline(result, edges),
    sentences: [...hidden.map(describeConfounder), ...describeModel(result)],
    cautions: [
      ...collectStopCautions(result),
      ...warnings.map((warning) => formatDiagnostic(warning, settings, unsupportedKeys)),
    ],
    assumptions: [
      ...describePreprocessing(result),
      ...diagnostics.flatMap(({ harm, text }) => (harm === 0 ? text : [])),
      ...describeKnowledge(settings.knowledge),
    ],
    // `nextSteps` suggests more data, whereas a stopped run needs more time.
    advice: isStopReason(result.status) ? [] : nextSteps.map(({ text }) => text),
  };
}
