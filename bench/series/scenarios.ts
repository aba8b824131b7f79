import { type Graph, type LearnResult, type SimulateOptions, score, simulate } from 'mesochronal';
import { range } from '../../src/series/numeric/matrix.ts';
import { printHeader, printRow } from '../process.ts';
import type { CalibrationPoint } from './calibration.ts';
import { estimateGrangerGraph } from './granger.ts';
import { generateRingWithSelfLoops } from './systems.ts';
import {
  formatMean,
  getWeightSeed,
  type RunSettings,
  runTrial,
  SUMMARY_HEADERS,
  summarizeTrials,
  type TrialResult,
} from './trial.ts';

/** Each scenario has 1,000 rows. The default rate is 2. */
const SCENARIOS: SimulateOptions[] = [
  { rate: 1 },
  { rate: 2 },
  { continuous: true },
  { averaged: true },
  { noise: 1 },
  { hidden: 2 },
  { momentary: 2 },
  { common: 2 },
  { season: 12 },
  { trend: true },
  { wander: true },
  { missing: 0.1 },
  { quarterly: 2 },
  { uneven: 0.3 },
  { outliers: 0.01 },
  { rate: 1, delay: 3 },
  { rate: 1, instant: true },
  { rate: 1, shocks: true },
  { rate: 1, products: true },
  { continuous: true, products: true },
];

const formatFlags = (scenario: SimulateOptions): string =>
  Object.entries(scenario)
    .map(([name, value]) => (value === true ? `--${name}` : `--${name} ${value}`))
    .join(' ');

function getCalibrationPoints({ nodes, probabilities }: LearnResult, truth: Graph): CalibrationPoint[] {
  const edges = new Set(truth.directed.map(String));
  return nodes.flatMap((from, row) =>
    nodes.flatMap((to, column): CalibrationPoint[] =>
      from === to ? [] : [[probabilities[row][column], edges.has(`${from},${to}`)]],
    ),
  );
}

/** Prints the accuracy per scenario, and returns a calibration point for every ordered pair of distinct variables. */
export async function benchmarkScenarios({
  runs: runCount = 10,
  seed: firstSeed,
}: RunSettings): Promise<CalibrationPoint[]> {
  printHeader('`msl simulate` with', ...SUMMARY_HEADERS, 'Granger F1');
  const allTrials: (TrialResult & { baseline: number; pairs: CalibrationPoint[] })[] = [];
  const printSummary = (label: string, trials: typeof allTrials): void => {
    const baselines = trials.map(({ baseline }) => baseline);
    printRow(label, ...summarizeTrials(trials), formatMean(baselines, 3));
  };
  for (const scenario of SCENARIOS) {
    for (const seed of range(runCount, firstSeed)) {
      const truth = generateRingWithSelfLoops(8, seed);
      const series = simulate(truth, { ...scenario, seed: getWeightSeed(seed) });
      const trial = await runTrial([series], truth, {}, true);
      const baseline = score(estimateGrangerGraph(series), truth, { ignoreSelfLoops: true }).f1;
      allTrials.push({ ...trial, baseline, pairs: getCalibrationPoints(trial.result, truth) });
    }
    printSummary(`\`${formatFlags(scenario)}\``, allTrials.slice(-runCount));
  }
  printSummary('All', allTrials);
  return allTrials.flatMap(({ pairs }) => pairs);
}
