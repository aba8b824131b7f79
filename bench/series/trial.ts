import { mean } from 'd3-array';
import { type Graph, type LearnOptions, type LearnResult, learn, type Series, score } from 'mesochronal';

export interface RunSettings {
  /** The run count. Each section has a default. */
  runs?: number;
  seed: number;
}

export interface TrialResult {
  result: LearnResult;
  f1: number;
  seconds: number;
}

/** Offsets `seed`, so that the weights and the graph use independent random streams. */
export const getWeightSeed = (seed: number): number => seed + 1e6;

/** Measures CPU time, which is insensitive to machine load. */
export async function measureCpuTime<Value>(call: () => Promise<Value>): Promise<[value: Value, seconds: number]> {
  const startUsage = process.cpuUsage();
  const value = await call();
  const { user, system } = process.cpuUsage(startUsage);
  return [value, (user + system) / 1e6];
}

/** The F1 score of `best`. A link of undetermined direction counts only in its more probable direction. */
export const computeF1 = ({ nodes, best }: LearnResult, truth: Graph, ignoreSelfLoops: boolean): number =>
  score({ nodes, directed: best.directed }, truth, { ignoreSelfLoops }).f1;

export async function runTrial(
  series: Series[],
  truth: Graph,
  options: LearnOptions,
  ignoreSelfLoops: boolean,
): Promise<TrialResult> {
  const [result, seconds] = await measureCpuTime(() => learn(series, options));
  return { result, f1: computeF1(result, truth, ignoreSelfLoops), seconds };
}

export const formatMean = (values: number[], digitCount: number): string =>
  (mean(values) as number).toFixed(digitCount);

export const SUMMARY_HEADERS = ['Runs', 'Mean F1', 'Mean s', 'Longest s'];

export function summarizeTrials(trials: TrialResult[]): string[] {
  const seconds = trials.map((trial) => trial.seconds);
  const scores = trials.map(({ f1 }) => f1);
  return [String(trials.length), formatMean(scores, 3), formatMean(seconds, 2), Math.max(...seconds).toFixed(2)];
}
