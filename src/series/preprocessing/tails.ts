import { log } from '../numeric/kernels.ts';
import type { Panel } from './panel.ts';
import { listSpreadIndices } from './subsampling.ts';

/**
 * A column is skewed if one tail is SKEW_RATIO times as wide as the other. That tail extends to TAIL_RATIO times its
 * width.
 */
const SKEW_RATIO = 3;
const TAIL_RATIO = 6;
/** Below this ratio of the 98% quantile to the median, the logarithm is nearly linear. */
const MIN_LOG_RANGE_RATIO = 1.5;
const MAX_QUANTILE_ROWS = 5000;

/** A column's 2%, 50% and 98% quantiles, and the number of values used. */
export function computeQuantiles(
  { nodes, rows }: Panel,
  node: number,
): { low: number; median: number; high: number; count: number } {
  const n = nodes.length;
  const column = Float64Array.from(
    listSpreadIndices(rows.length / n, MAX_QUANTILE_ROWS),
    (row) => rows[row * n + node],
  );
  const values = column.filter((value) => !Number.isNaN(value)).sort();
  const [low, median, high] = [0.02, 0.5, 0.98].map(
    (probability) => values[Math.floor(probability * (values.length - 1))],
  );
  return { low, median, high, count: values.length };
}

/**
 * Finds the positive columns that a log transform makes more symmetric, and the strongly right-skewed ones among them.
 */
export function findLongTailedColumns(panel: Panel): { multiplicative: string[]; skewed: string[] } {
  const { nodes, names, rows, inputs } = panel;
  const matches = names.flatMap((name) => {
    const node = nodes.indexOf(name);
    const { low, median, high, count } = computeQuantiles(panel, node);
    let isPositive = node >= inputs.length && count >= 20;
    for (let index = node; isPositive && index < rows.length; index += nodes.length) isPositive = !(rows[index] <= 0);
    const tailRatio = (high - median) / (median - low);
    const isSkewed = tailRatio > SKEW_RATIO && high > 2 * median;
    const isLogSymmetric = high > MIN_LOG_RANGE_RATIO * median && tailRatio * log(high / median) > log(median / low);
    return isPositive && (isSkewed || isLogSymmetric) ? [{ name, skewed: isSkewed }] : [];
  });
  return {
    multiplicative: matches.map(({ name }) => name),
    skewed: matches.filter(({ skewed }) => skewed).map(({ name }) => name),
  };
}

/** True if `value` lies within the column's natural long tail, as in daily rainfall. */
export function isOnTail({ low, median, high }: ReturnType<typeof computeQuantiles>, value: number): boolean {
  const [oppositeWidth, tailWidth] = value > median ? [median - low, high - median] : [high - median, median - low];
  return tailWidth > SKEW_RATIO * oppositeWidth && Math.abs(value - median) < TAIL_RATIO * tailWidth;
}

/** The share of a column's values that repeat the previous one. */
export function computeRepeatShare({ nodes: { length: n }, rows }: Panel, node: number): number {
  let repeatCount = 0;
  for (let cell = n + node; cell < rows.length; cell += n)
    if (Math.abs(rows[cell] - rows[cell - n]) < 1e-12) repeatCount++;
  return (repeatCount * n) / rows.length;
}
