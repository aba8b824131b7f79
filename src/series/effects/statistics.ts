import { clamp, type Matrix } from '../numeric/matrix.ts';
import type { SystemDraw } from './types.ts';

/** The probability on each side of an interval. */
export const TAIL_PROBABILITY = 0.05;
/** A pivot below this share of its diagonal entry is rounding error. */
const MIN_PIVOT_SHARE = 1e-9;

/** Rounds to 6 significant digits, and −0 to 0. */
export const roundValue = (value: number): number => (value === 0 ? 0 : Number(value.toPrecision(6)));

/** The quantile at rank p·(count + 1), below which a further draw lies with probability p. */
function getQuantile(sorted: Float64Array, probability: number): number {
  const position = clamp(probability * (sorted.length + 1) - 1, 0, sorted.length - 1);
  const [low, high] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return low === high ? low : low + (position % 1) * (high - low);
}

/** The median and the 90% interval of `values`, which it sorts. */
export function summarizeDraws(values: Float64Array): { estimate: number; lower: number; upper: number } {
  values.sort();
  return {
    estimate: getQuantile(values, 0.5),
    lower: getQuantile(values, TAIL_PROBABILITY),
    upper: getQuantile(values, 1 - TAIL_PROBABILITY),
  };
}

/** At most `count` evenly spaced entries of `items`. */
export function selectEvenly<Item>(items: Item[], count: number): Item[] {
  const length = Math.min(items.length, Math.ceil(count));
  return Array.from({ length }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / length)]);
}

/** Loadings L with L·Lᵀ = `covariance`, which may be singular, by Cholesky's method. Shocks count from `firstShock`. */
export function factorizeCovariance(size: number, covariance: Matrix, firstShock = 0): SystemDraw['noise'] {
  const remainder = covariance.slice();
  const loadings: SystemDraw['noise'] = [];
  for (let pivot = 0, shock = firstShock; pivot < size; pivot++) {
    const variance = remainder[pivot * (size + 1)];
    if (!(variance > Math.max(0, MIN_PIVOT_SHARE * covariance[pivot * (size + 1)]))) continue;
    const column: SystemDraw['noise'] = [];
    for (let row = pivot; row < size; row++) {
      const entry = remainder[row * size + pivot];
      if (Math.abs(entry) > MIN_PIVOT_SHARE * variance) column.push([row, shock, entry / Math.sqrt(variance)]);
    }
    for (const first of column)
      for (const second of column) remainder[first[0] * size + second[0]] -= first[2] * second[2];
    loadings.push(...column);
    shock++;
  }
  return loadings;
}
