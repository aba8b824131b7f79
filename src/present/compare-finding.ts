import type { ProblemOptions } from '../core/create-problem.ts';
import type { Graph } from '../core/graph.ts';
import type { CompareResult, CompareRun, CompareSummary } from '../recover/compare-types.ts';
import { describeProblem } from './assumptions.ts';
import type { Finding } from './finding.ts';
import { formatCount, formatList, formatNumber, formatStopReason } from './format.ts';

export function formatDuration(seconds: number): string {
  const [value, unit] = seconds < 1 ? [seconds * 1000, 'ms'] : [seconds, 's'];
  return `${formatNumber(Number(value.toPrecision(3)))} ${unit}`;
}

const isBacktrackingRun = ({ engine }: CompareRun): boolean => engine.startsWith('backtrack');

/** Engines of one family share most of their code, so only SAT against backtracking is an independent check. */
function describeAgreement({ agreement, runs }: CompareResult): [headline: string, ...sentences: string[]] {
  if (agreement === 'disagreed') return ['The engines disagree, so one of them has a fault.'];
  if (agreement === 'unchecked') return ['Too few runs finished to check the engines against each other.'];
  const agreeingRuns = runs.filter(({ agrees }) => agrees);
  const getCaseNames = (selectedRuns: CompareRun[]): Set<string> => new Set(selectedRuns.map((run) => run.case));
  const satCases = getCaseNames(agreeingRuns.filter((run) => !isBacktrackingRun(run)));
  const crossCheckedCount = [...getCaseNames(agreeingRuns.filter(isBacktrackingRun))].filter((name) =>
    satCases.has(name),
  ).length;
  const caseCount = getCaseNames(runs).size;
  const comparedSentence = `Compared: the graphs listed by ${formatList([...new Set(agreeingRuns.map(({ engine }) => engine))])}.`;
  if (crossCheckedCount === caseCount) return ['The engines agree.', comparedSentence];
  if (crossCheckedCount > 0)
    return [
      `SAT and backtracking both finished ${formatNumber(crossCheckedCount)} of ${caseCount} graphs, and agree on those.`,
      comparedSentence,
    ];
  const completeRuns = runs.filter(({ status }) => status === 'complete');
  if (!completeRuns.some(isBacktrackingRun))
    return ['No backtracking run finished, so the SAT engines were checked only against each other.', comparedSentence];
  if (completeRuns.every(isBacktrackingRun))
    return ['No SAT run finished, so the backtracking engines were checked only against each other.', comparedSentence];
  return [
    'SAT and backtracking finished no graph in common, so they were not checked against each other.',
    comparedSentence,
  ];
}

/** Times are tied unless they differ by this factor and by this many seconds: repeated runs vary about as much. */
const MIN_TIME_RATIO = 2;
const MIN_TIME_DIFFERENCE_SECONDS = 0.02;

/** The engines that no other clearly beats on one group, fastest first. Empty if none has a median time. */
function findLeadingEngines(entries: CompareSummary[]): { engine: string; seconds: number }[] {
  const timings = entries
    .flatMap(({ engine, medianSeconds: seconds }) => (seconds === undefined ? [] : { engine, seconds }))
    .sort((a, b) => a.seconds - b.seconds);
  if (timings.length === 0) return [];
  const bestSeconds = timings[0].seconds;
  return timings.filter(
    ({ seconds }) => seconds < Math.max(MIN_TIME_RATIO * bestSeconds, bestSeconds + MIN_TIME_DIFFERENCE_SECONDS),
  );
}

function describeFastestEngines(summary: CompareSummary[]): string[] {
  const winners: string[] = [];
  const ties: string[] = [];
  for (const [group, entries] of Map.groupBy(summary, (entry) => entry.group)) {
    const leaders = findLeadingEngines(entries);
    const [names, durations] = [
      leaders.map(({ engine }) => engine),
      leaders.map(({ seconds }) => formatDuration(seconds)),
    ];
    if (leaders.length === 1) winners.push(`${names[0]} on ${group} (${durations[0]})`);
    else if (leaders.length > 1) ties.push(`${names.join(', ')} on ${group} (${durations[0]} to ${durations.at(-1)})`);
  }
  return [
    ...(winners.length > 0 ? [`Fastest: ${formatList(winners)}.`] : []),
    ...(ties.length > 0 ? [`Too close to rank, in the lead: ${formatList(ties, '; ')}.`] : []),
  ];
}

/** Summarizes a result of `compare`. */
export function createCompareFinding(
  result: CompareResult,
  { options = {}, measured = [] }: { options?: ProblemOptions; measured?: Graph | Graph[] } = {},
): Finding {
  const { status, timeout, runs, summary } = result;
  const [headline, ...sentences] = describeAgreement(result);
  const timeoutCount = runs.filter((run) => run.status === 'timeout').length;
  sentences.push(...describeFastestEngines(summary));
  if (timeoutCount > 0)
    sentences.push(
      `${formatNumber(timeoutCount)} of ${formatCount(runs.length, 'run')} reached the limit of ${formatDuration(timeout)}.`,
    );
  if (summary.length > 0 && summary.every((entry) => entry.runs === 1)) sentences.push('Each time is from one run.');
  const intervened = [measured].flat().map((graph) => graph.intervened ?? []);
  const cautions = status === 'complete' ? [] : [`${formatStopReason(status)}, so some runs are missing.`];
  return { headline, sentences, cautions, assumptions: describeProblem(options, intervened), advice: [] };
}
