import type { Random } from '../../core/random.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { exp, sin } from '../numeric/kernels.ts';
import { clamp, range } from '../numeric/matrix.ts';
import type { SimulationSettings } from './options.ts';
import { drawEffects } from './system.ts';
import type { ObservationKind } from './types.ts';

const OUTLIER_DEVIATION = 25;
const BASELINE_STEP = 0.2;
/** The haemodynamic impulse response, by row. */
const HEMODYNAMIC_RESPONSE = [0.15, 0.35, 0.3, 0.15, 0.05];
const SCANNER_NOISE = 0.15;
/** The detection limit of a censored column. */
export const DETECTION_LIMIT = -0.5;
/** A filled-in column is measured in every FILL_PERIOD-th row. */
const FILL_PERIOD = 3;
/** exp(−MAX_POISSON_MEAN) does not underflow. */
const MAX_POISSON_MEAN = 500;

/** Counts the uniform factors whose product stays above exp(−mean). */
function samplePoisson(mean: number, random: Random): number {
  const threshold = exp(-Math.min(mean, MAX_POISSON_MEAN));
  let count = 0;
  for (let product = random(); product > threshold; product *= random()) count++;
  return count;
}

/** Each maps a column of latent values to the recorded ones. */
const OBSERVERS: Record<ObservationKind, (column: Float64Array, random: Random) => Float64Array> = {
  count: (column, random) => column.map((value) => samplePoisson(exp(value / 2), random)),
  binary: (column) => column.map((value) => Number(value > 0)),
  ordinal: (column) => column.map((value) => clamp(Math.round(3 + 0.8 * value), 1, 5)),
  censored: (column) => column.map((value) => Math.max(value, DETECTION_LIMIT)),
  carried: (column) => column.map((_, row) => column[row - (row % FILL_PERIOD)]),
  interpolated: (column) =>
    column.map((_, row) => {
      const offset = row % FILL_PERIOD;
      const previous = column[row - offset];
      return previous + (((column[row - offset + FILL_PERIOD] ?? previous) - previous) * offset) / FILL_PERIOD;
    }),
};

/**
 * Applies the measurement model to `columns` in place: smoothing, noise, seasons, trends, the observation kind of each
 * column in `kinds`, outliers and missing values.
 */
export function applyMeasurementModel(
  columns: Float64Array[],
  options: SimulationSettings,
  kinds: (ObservationKind | undefined)[],
  random: Random,
): void {
  const { samples, season, trend, outliers, missing, quarterly, smoothed } = options;
  const noise = options.noise || (smoothed ? SCANNER_NOISE : 0);
  const updateCells = (transform: (value: number, row: number, node: number) => number): void => {
    for (const [node, column] of columns.entries()) column.set(column.map((value, row) => transform(value, row, node)));
  };
  if (smoothed)
    updateCells((_, row, node) =>
      HEMODYNAMIC_RESPONSE.reduce((sum, weight, lag) => sum + weight * (columns[node][row - lag] ?? 0), 0),
    );
  if (noise > 0) updateCells((value) => value + noise * sampleNormal(random));
  for (let confounder = 0; confounder < options.common; confounder++) {
    const values = range(samples).map(() => sampleNormal(random));
    for (const { to, weight } of drawEffects(columns.length, random))
      for (const row of values.keys()) columns[to][row] += weight * values[row];
  }
  const [amplitudes, phases] = range(2).map(() => columns.map(() => random()));
  if (season)
    updateCells(
      (value, row, node) => value + (1 + 2 * amplitudes[node]) * sin(2 * Math.PI * (row / season + phases[node])),
    );
  if (trend) updateCells((value, row, node) => value + ((4 + 8 * phases[node]) * row) / samples);
  for (const column of options.wander ? columns : []) {
    let baseline = 0;
    for (const row of column.keys()) {
      baseline += BASELINE_STEP * sampleNormal(random);
      column[row] += baseline;
    }
  }
  for (const [node, kind] of kinds.entries()) if (kind) columns[node].set(OBSERVERS[kind](columns[node], random));
  if (outliers > 0)
    updateCells((value) => (random() < outliers ? value + OUTLIER_DEVIATION * sampleNormal(random) : value));
  if (missing > 0) updateCells((value) => (random() < missing ? Number.NaN : value));
  if (quarterly > 0) updateCells((value, row, node) => (node < quarterly && row % 3 !== 0 ? Number.NaN : value));
}
