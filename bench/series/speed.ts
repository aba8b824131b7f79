import { appendFileSync } from 'node:fs';
import { type Graph, generate, type Series, type SimulateOptions, simulate } from 'mesochronal';
import { range } from '../../src/series/numeric/matrix.ts';
import { MSL, type ProcessTiming, printHeader, printRow, timeProcess, writeTempFile } from '../process.ts';
import { generateRingWithSelfLoops, simulatePersistent } from './systems.ts';
import { computeF1, formatMean, getWeightSeed, type RunSettings } from './trial.ts';

const TIMEOUT_SECONDS = 600;
const ROWS_PER_WRITE = 10_000;

interface Case {
  label: string;
  nodeCount: number;
  /** The multiplier of the run count. */
  runFraction: number;
  simulate(truth: Graph, seed: number): Series;
}

const createPersistentCase = (nodeCount: number, rowCount: number, runFraction: number): Case => ({
  label: `${nodeCount} × ${rowCount.toLocaleString('en')}`,
  nodeCount,
  runFraction,
  simulate: (truth, seed) => simulatePersistent(truth, rowCount, seed),
});

const createSimulatedCase = (
  label: string,
  nodeCount: number,
  options: SimulateOptions,
  runFraction: number,
): Case => ({
  label: `${nodeCount} × 1,000, ${label}`,
  nodeCount,
  runFraction,
  simulate: (truth, seed) => simulate(truth, { ...options, seed }),
});

const [SMALL_CASE, LARGE_CASE] = [createPersistentCase(8, 1000, 1), createPersistentCase(100, 1000, 0.2)];
const CASES = [
  SMALL_CASE,
  createPersistentCase(8, 10_000, 1),
  // Model selection stops early if a plain model fits. In these two cases none does.
  createSimulatedCase('averaged, with noise and a latent confounder', 8, { averaged: true, noise: 0.5, hidden: 1 }, 1),
  createSimulatedCase('2 latent confounders and 5% gaps', 30, { hidden: 2, missing: 0.05 }, 0.2),
  LARGE_CASE,
  createPersistentCase(300, 1000, 0.2),
];

function* generateInputs(
  { nodeCount, runFraction, simulate }: Case,
  { runs: runCount = 5, seed: firstSeed }: RunSettings,
): Generator<[Graph, Series]> {
  for (const seed of range(Math.ceil(runCount * runFraction), firstSeed)) {
    const truth = generateRingWithSelfLoops(nodeCount, seed);
    yield [truth, simulate(truth, getWeightSeed(seed))];
  }
}

/** Writes a CSV file at full precision, and returns its path. */
function writeSeries({ nodes, columns }: Series): string {
  const path = writeTempFile('series.csv', `time,${nodes}\n`);
  const rowCount = columns[0].length;
  const formatLine = (row: number): string =>
    `${row},${columns.map(({ [row]: value }) => (Number.isNaN(value) ? '' : value))}\n`;
  for (let start = 0; start < rowCount; start += ROWS_PER_WRITE)
    appendFileSync(
      path,
      range(Math.min(ROWS_PER_WRITE, rowCount - start), start)
        .map(formatLine)
        .join(''),
    );
  return path;
}

function timeCommand(...args: string[]): ProcessTiming {
  const timing = timeProcess([...MSL, ...args], TIMEOUT_SECONDS);
  if (timing.status !== 0)
    throw new Error(`msl ${args[0]} ${timing.hasTimedOut ? `took over ${TIMEOUT_SECONDS} s` : 'failed'}.`);
  return timing;
}

export function benchmarkSpeed(runSettings: RunSettings): void {
  printHeader('`msl learn` on variables × rows', 'Runs', 'Mean F1', 'Mean s', 'Peak MB');
  for (const benchmarkCase of CASES) {
    const [scores, times, peakMegabytes]: number[][] = [[], [], []];
    for (const [truth, series] of generateInputs(benchmarkCase, runSettings)) {
      const { seconds, megabytes, readOutput } = timeCommand('learn', writeSeries(series), '--json');
      scores.push(computeF1(JSON.parse(readOutput()), truth, true));
      times.push(seconds);
      peakMegabytes.push(megabytes);
    }
    printRow(
      benchmarkCase.label,
      scores.length,
      formatMean(scores, 3),
      formatMean(times, 1),
      Math.round(Math.max(...peakMegabytes)),
    );
  }
}

export function benchmarkLongSeries({ seed }: RunSettings): void {
  const path = writeSeries(simulate(generate({ nodes: 10, seed }), { samples: 1e6, seed }));
  printHeader('A million rows of 10 variables', 's', 'Peak MB');
  for (const command of ['estimate', 'learn']) {
    const { seconds, megabytes } = timeCommand(command, path);
    printRow(`\`msl ${command}\``, seconds.toFixed(1), Math.round(megabytes));
  }
}
