import type { Series } from '../types.ts';
import { getColumn, sampleColumn } from './recorded-columns.ts';

const MIN_VALUE_COUNT = 20;
/** The upper tail of a count is at least this many times as long as the lower, between the 2% and 98% quantiles. */
const MIN_TAIL_RATIO = 2;
/** A maximum that more than this share of the values reach is the top of a scale, as in an ordinal item. */
const MAX_TOP_SHARE = 0.005;

/** True if the column `name` holds right-skewed counts with zeros, whose variance grows with their mean. */
export function isCountColumn(allSeries: Series[], name: string): boolean {
  const values = sampleColumn(allSeries, name)
    .filter((value) => !Number.isNaN(value))
    .sort();
  const [low, median, high, top] = [0.02, 0.5, 0.98, 1].map((share) => values[Math.floor(share * (values.length - 1))]);
  const isCount = (value: number): boolean => !(value < 0 || value % 1 > 0);
  return (
    values.length >= MIN_VALUE_COUNT &&
    values[0] === 0 &&
    high - median > MIN_TAIL_RATIO * (median - low) &&
    values.length - values.indexOf(top) <= Math.max(2, MAX_TOP_SHARE * values.length) &&
    allSeries.every((series) => Array.prototype.every.call(getColumn(series, name), isCount))
  );
}
