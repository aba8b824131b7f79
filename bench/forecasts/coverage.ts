import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import {
  computeEffects,
  forecastSeries,
  learn,
  type SavedModel,
  type Series,
  type SimulateOptions,
  type Simulation,
  simulate,
} from 'mesochronal';
import { Matrix, solve } from 'ml-matrix';
import { getRowCount, sliceSeries } from '../../src/series/effects/validation/resampling.ts';
import { range } from '../../src/series/numeric/matrix.ts';
import { printHeader, printRow } from '../process.ts';
import { generateRingWithSelfLoops } from '../series/systems.ts';
import { getWeightSeed } from '../series/trial.ts';
import { readRecordings } from './files.ts';

const HORIZONS = [1, 10];
/** The share of the rows, or of the recordings, that is learned from; and the number of forecasts from the rest. */
const [TRAINING_SHARE, ORIGIN_COUNT] = [0.85, 12];
const SCENARIOS: SimulateOptions[] = [
  { rate: 1 },
  { rate: 2 },
  { continuous: true },
  { noise: 1 },
  { hidden: 1 },
  { season: 12, trend: true },
  { missing: 0.1 },
  { rate: 1, delay: 3 },
];

interface Case {
  label: string;
  recordings: Series[];
  /** The true long-run effects; the row is the source. */
  effects: number[][];
}

/** For each kind of interval, whether each held the truth. */
type Outcomes = Record<string, boolean[]>;

/** Solves for the steady state of the other variables with each source held at 1. */
function computeTrueEffects({ nodes, coefficients }: Simulation, isContinuous: boolean): number[][] {
  const decay = isContinuous ? Matrix.zeros(nodes.length, nodes.length) : Matrix.eye(nodes.length);
  for (const { edge, value } of coefficients) {
    const [source, target] = edge.map((name) => nodes.indexOf(name));
    decay.set(target, source, decay.get(target, source) - value);
  }
  return nodes.map((_, source) => {
    const unit = nodes.map((__, node) => Number(node === source));
    return solve(decay.clone().setRow(source, unit), Matrix.columnVector(unit)).getColumn(0);
  });
}

export function* simulateCases(firstSeed: number, runCount: number): Generator<Case> {
  for (const scenario of SCENARIOS) {
    for (const seed of range(runCount, firstSeed)) {
      const series = simulate(generateRingWithSelfLoops(6, seed), { ...scenario, seed: getWeightSeed(seed) });
      const effects = computeTrueEffects(series, scenario.continuous === true);
      yield { label: JSON.stringify(scenario), recordings: [series], effects };
    }
  }
}

/** Each NAME.csv has the true effects beside it in NAME.effects.json. Its directory names its row of the table. */
export async function* readCases(paths: string[]): AsyncGenerator<Case> {
  for (const path of paths) {
    const effects = JSON.parse(readFileSync(path.replace(/\.csv$/, '.effects.json'), 'utf8'));
    yield { label: basename(dirname(path)), recordings: await readRecordings([path]), effects };
  }
}

async function scoreCase({ recordings, effects }: Case, outcomes: Outcomes): Promise<void> {
  const [first] = recordings;
  const trainingCount = Math.floor(TRAINING_SHARE * recordings.length);
  const training = trainingCount > 0 ? recordings.slice(0, trainingCount) : [sliceSeries(first, 0, TRAINING_SHARE)];
  const model = (await learn(training, { saveModel: true })).model as SavedModel;
  for (const { source, target, lower, upper } of (await computeEffects(model, { horizon: 1 })).longRunEffects) {
    const truth = effects[first.nodes.indexOf(source)][first.nodes.indexOf(target)];
    const isZero = Math.abs(truth) < 1e-9;
    // A unit root has no interval, and counts as a miss.
    const isCovered =
      lower !== null && upper !== null && (isZero ? lower * upper <= 0 : lower <= truth && truth <= upper);
    outcomes['All long-run effects'].push(isCovered);
    if (!isZero) outcomes['Nonzero ones'].push(isCovered);
  }
  const horizon = Math.max(...HORIZONS);
  for (const index of range(ORIGIN_COUNT)) {
    const series = recordings.at(-1 - (index % (recordings.length - trainingCount))) as Series;
    const rowCount = getRowCount(series);
    const spacing = trainingCount > 0 ? 0 : ((1 - TRAINING_SHARE) * rowCount - horizon) / ORIGIN_COUNT;
    const end = rowCount - horizon - Math.floor(index * spacing);
    const { nodes, lower, upper } = await forecastSeries(model, sliceSeries(series, 0, end / rowCount), {
      horizon,
      seed: index,
    });
    const times = Array.from(series.times ?? range(rowCount));
    for (const step of HORIZONS) {
      for (const [column, node] of nodes.entries()) {
        const value = series.columns[series.nodes.indexOf(node)][times.indexOf(times[end - 1] + step)];
        if (Number.isFinite(value))
          outcomes[`${step} ahead`].push(lower[step - 1][column] <= value && value <= upper[step - 1][column]);
      }
    }
  }
}

/** Prints the share of the 90% intervals that hold the truth, for each label and for all. */
export async function benchmarkCoverage(cases: Iterable<Case> | AsyncIterable<Case>): Promise<void> {
  const kinds = ['All long-run effects', 'Nonzero ones', ...HORIZONS.map((step) => `${step} ahead`)];
  const outcomesByLabel = new Map<string, Outcomes>();
  for await (const entry of cases)
    await scoreCase(
      entry,
      outcomesByLabel.getOrInsertComputed(entry.label, () => Object.fromEntries(kinds.map((kind) => [kind, []]))),
    );
  const printShares = (label: string, rows: Outcomes[]): void =>
    printRow(
      label,
      ...kinds.map((kind) => {
        const values = rows.flatMap((outcomes) => outcomes[kind]);
        return `${((100 * values.filter(Boolean).length) / values.length || 0).toFixed(1)}% of ${values.length}`;
      }),
    );
  printHeader('Systems', ...kinds);
  for (const [label, outcomes] of outcomesByLabel) printShares(label, [outcomes]);
  printShares('All', [...outcomesByLabel.values()]);
}
