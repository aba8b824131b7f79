import { quote } from '../../core/errors.ts';
import { computeChiSquareTail } from '../../series/numeric/distributions.ts';
import { exp, log } from '../../series/numeric/kernels.ts';
import type { NoteHandler } from '../source.ts';
import { type Bound, type Column, formatTruncatedList } from './sheet.ts';

const EM_ITERATIONS = 200;
/** The normal tail underflows near 38 standard deviations. */
const MAX_Z_SCORE = 30;

/** The probability that a standard normal variable exceeds `z`. */
function computeNormalTail(z: number): number {
  const tail = computeChiSquareTail(z * z, 1) / 2;
  return z > 0 ? tail : 1 - tail;
}

/** The maximum likelihood normal distribution of `measured` and of `count` values beyond each bound (a Tobit fit, by EM). */
function fitCensoredNormal(
  measured: Float64Array,
  bounds: (Bound & { count: number })[],
): { mean: number; deviation: number } {
  const totalCount = bounds.reduce((sum, { count }) => sum + count, measured.length);
  const center = measured.reduce((sum, value) => sum + value, 0) / measured.length;
  const measuredSquares = measured.reduce((sum, value) => sum + (value - center) * (value - center), 0);
  // The mean is relative to `center`. The start takes each censored value at its limit.
  let mean = 0;
  let deviation = Math.sqrt(
    bounds.reduce((sum, { limit, count }) => sum + count * (limit - center) * (limit - center), measuredSquares) /
      totalCount,
  );
  for (let iteration = 0; iteration < EM_ITERATIONS && deviation > 0; iteration++) {
    let [sum, sumOfSquares] = [0, measuredSquares];
    for (const { limit, side, count } of bounds) {
      const z = Math.min(MAX_Z_SCORE, (side * (limit - center - mean)) / deviation);
      const hazard = computeHazard(z);
      const expectation = mean + side * deviation * hazard;
      sum += count * expectation;
      sumOfSquares += count * (expectation * expectation + deviation * deviation * (1 + z * hazard - hazard * hazard));
    }
    mean = sum / totalCount;
    deviation = Math.sqrt(sumOfSquares / totalCount - mean * mean);
  }
  return { mean: center + mean, deviation };
}

/** The mean of a standard normal variable, given that it exceeds `z`. */
function computeHazard(z: number): number {
  return z >= MAX_Z_SCORE ? z : exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / computeNormalTail(z);
}

/**
 * For each placeholder in `counts`, the expected value beyond its bound. It is taken on the log scale if the column is
 * positive, and is at least 0 unless the column has a negative value.
 */
function estimateCensoredValues(
  values: Float64Array,
  bounds: Map<number, Bound>,
  counts: Map<number, number>,
): Map<number, number> {
  const measured = values.filter((value) => !Number.isNaN(value) && !bounds.has(value));
  const isPositive = !values.some((value) => value <= Number.MIN_VALUE);
  const minValue = values.some((value) => value < 0) ? -Infinity : 0;
  const [toScale, fromScale] = isPositive ? [log, exp] : [Number, Number];
  const groups = [...counts].map(([placeholder, count]) => {
    const { limit, side } = bounds.get(placeholder) as Bound;
    return { placeholder, count, side, limit: toScale(limit) };
  });
  const { mean, deviation } = fitCensoredNormal(
    measured.map((value) => toScale(value)),
    groups,
  );
  return new Map(
    groups.map(({ placeholder, limit, side }) => {
      // Without a spread of measured values there is nothing to extrapolate from.
      const value =
        deviation > 0 ? mean + side * deviation * computeHazard((side * (limit - mean)) / deviation) : limit;
      return [placeholder, Math.max(minValue, fromScale(value))];
    }),
  );
}

/** Replaces the censored cells of `columns` in place by their expected values, and reports them. */
export function replaceCensoredValues(columns: Column[], addNote: NoteHandler): void {
  const descriptions: string[] = [];
  for (const { name, values, bounds } of columns) {
    if (!bounds) continue;
    const counts = new Map<number, number>();
    for (const value of values) if (bounds.has(value)) counts.set(value, (counts.get(value) ?? 0) + 1);
    if (counts.size === 0) continue;
    const estimates = estimateCensoredValues(values, bounds, counts);
    for (let row = 0; row < values.length; row++) values[row] = estimates.get(values[row]) ?? values[row];
    for (const [placeholder, estimate] of estimates) {
      const { limit, side } = bounds.get(placeholder) as Bound;
      descriptions.push(
        `${counts.get(placeholder)} of ${quote(name)} ${side < 0 ? 'left' : 'right'}-censored at ${limit} (as ${Number(estimate.toPrecision(3))})`,
      );
    }
  }
  if (descriptions.length > 0)
    addNote(`Censored cells are read as their expected value beyond the limit: ${formatTruncatedList(descriptions)}.`);
}
