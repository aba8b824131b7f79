import { generate, type LearnOptions, simulate } from 'mesochronal';
import { range } from '../../src/series/numeric/matrix.ts';
import { printHeader, printRow } from '../process.ts';
import {
  getWeightSeed,
  type RunSettings,
  runTrial,
  SUMMARY_HEADERS,
  summarizeTrials,
  type TrialResult,
} from './trial.ts';

/** The paper's systems. `runFraction` reduces the run count of slower settings. */
const DEFAULT_SETTING = {
  nodes: 8,
  densities: [0.15, 0.2, 0.25, 0.3],
  rate: 2,
  samples: 1000,
  noise: 0,
  runFraction: 1,
};
type Setting = Partial<typeof DEFAULT_SETTING>;

const KNOWN_RATE_CASES: [string, Setting, LearnOptions?][] = [
  ['8 nodes', {}],
  ['8 nodes, `--method paper`', { runFraction: 0.4 }, { method: 'paper' }],
  ['8 nodes, 300 samples', { samples: 300 }],
  ['8 nodes, rate 3', { rate: 3 }],
  ['8 nodes, measurement noise 1', { noise: 1, runFraction: 0.2 }],
  ['the same with `--model plain`', { noise: 1, runFraction: 0.2 }, { model: 'plain' }],
  ['15 nodes at 10 and 15%', { nodes: 15, densities: [0.1, 0.15], runFraction: 0.2 }],
  ['30 nodes at 5 and 10%', { nodes: 30, densities: [0.05, 0.1], runFraction: 0.06 }],
];

async function runTrials(
  setting: Setting,
  options: LearnOptions,
  { runs: runCount = 100, seed: firstSeed }: RunSettings,
): Promise<TrialResult[]> {
  const { nodes: nodeCount, densities, runFraction, ...simulation } = { ...DEFAULT_SETTING, ...setting };
  const trials: TrialResult[] = [];
  for (const runIndex of range(Math.ceil(runCount * runFraction))) {
    const seed = firstSeed + runIndex;
    const truth = generate({ nodes: nodeCount, density: densities[runIndex % densities.length], seed });
    trials.push(await runTrial([simulate(truth, { ...simulation, seed: getWeightSeed(seed) })], truth, options, false));
  }
  return trials;
}

export async function benchmarkRings(runSettings: RunSettings): Promise<void> {
  printHeader('With the true `--rate`', ...SUMMARY_HEADERS);
  for (const [label, setting, options] of KNOWN_RATE_CASES)
    printRow(
      label,
      ...summarizeTrials(
        await runTrials(setting, { rate: setting.rate ?? DEFAULT_SETTING.rate, ...options }, runSettings),
      ),
    );
  printHeader('True rate, without `--rate`', 'Chosen rightly', ...SUMMARY_HEADERS);
  for (const rate of [1, 2, 3]) {
    const trials = await runTrials({ rate, runFraction: 0.6 }, {}, runSettings);
    printRow(rate, trials.filter(({ result }) => result.rate === rate).length, ...summarizeTrials(trials));
  }
}
