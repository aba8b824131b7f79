import { quote } from '../../core/errors.ts';
import type { NoteHandler } from '../source.ts';
import type { ReadSeriesOptions } from './options.ts';
import { computeRange } from './roles/column-statistics.ts';
import { type Column, formatTruncatedList } from './sheet.ts';

/** Common sentinels: repeated nines, survey codes such as 77 and 88, and the limits of 16-bit integers. */
const SENTINEL_PATTERN = /^(?:-?(?:9{2,}[78]?|7{2,}|8{2,})(?:\.9+)?|-9(?:\.9+)?|9\.99+|-?3276[78]|65535)$/;
/** Fill values such as 1e20 and netCDF's 9.97e36 are at least this large. */
const MIN_FILL_VALUE = 0.99e20;
/** Significant digits that a sentinel retains in single precision. */
const SIGNIFICANT_DIGITS = 7;

const roundToSinglePrecision = (value: number): number => Number(value.toPrecision(SIGNIFICANT_DIGITS));
/** The regular expression is slow, so it is applied only to a column's minimum and maximum. */
const isSentinel = (value: number): boolean =>
  Number.isFinite(value) &&
  (Math.abs(value) >= MIN_FILL_VALUE ||
    SENTINEL_PATTERN.test(String(Number.isInteger(value) ? value : roundToSinglePrecision(value))));

/** Returns the sentinels that lie far outside the range of the remaining values. */
function detectSentinels(values: Float64Array): number[] {
  const candidates: number[] = [];
  let remainingValues = values;
  let [low, high] = computeRange(remainingValues);
  // A column may contain several sentinels, as for "refused" and "not asked".
  while (candidates.length < 6 && (isSentinel(low) || isSentinel(high))) {
    const candidate = isSentinel(low) && (-low > high || !isSentinel(high)) ? low : high;
    candidates.push(candidate);
    remainingValues = remainingValues.filter((value) => value !== candidate);
    [low, high] = computeRange(remainingValues);
  }
  if (low > high) return candidates.filter((sentinel) => sentinel <= -99 || sentinel >= 999);
  return candidates.filter((sentinel) => {
    const magnitude = Math.abs(sentinel);
    if (low === high) return sentinel <= -99;
    if (magnitude >= MIN_FILL_VALUE) return magnitude > 1e6 * Math.max(-low, high);
    const gap = Math.max(low - sentinel, sentinel - high) / (high - low);
    const isOnlyNegative = sentinel < 0 && low >= 0 && remainingValues.length >= 20;
    // A sentinel with few digits is more likely to be a true extreme value, so it needs a larger gap.
    return isOnlyNegative ? magnitude >= 99 || gap > 0.5 : gap > (magnitude >= 777 ? 1 : 3);
  });
}

export const getMissingTokens = ({ missing = [] }: ReadSeriesOptions): string[] =>
  missing.filter(
    (sentinel): sentinel is string =>
      typeof sentinel === 'string' && sentinel !== 'none' && Number.isNaN(Number(sentinel)),
  );

/** Replaces missing-value sentinels by NaN in place, and reports the cells of those not listed in `options.missing`. */
export function replaceSentinels(
  columns: Column[],
  locateRow: (row: number) => string,
  options: ReadSeriesOptions,
  addNote: NoteHandler,
): void {
  const { missing = [] } = options;
  const explicitSentinels = missing
    .map((sentinel) => (sentinel === '' ? Number.NaN : Number(sentinel)))
    .filter(Number.isFinite);
  const detectedSentinels = new Set<number>();
  const cellLocations: string[] = [];
  let count = 0;
  for (const { name, values } of columns) {
    for (const sentinel of explicitSentinels) {
      const float32Code = Math.fround(sentinel);
      for (let row = 0; row < values.length; row++)
        if (values[row] === sentinel || values[row] === float32Code) values[row] = Number.NaN;
    }
    for (const sentinel of missing.includes('none') ? [] : detectSentinels(values)) {
      // A column with no other value is reported as empty.
      if (values.every((value) => value === sentinel || Number.isNaN(value))) values.fill(Number.NaN);
      else detectedSentinels.add(roundToSinglePrecision(sentinel));
      for (let row = values.indexOf(sentinel); row >= 0; row = values.indexOf(sentinel, row + 1)) {
        values[row] = Number.NaN;
        if (count++ < 10) cellLocations.push(`${locateRow(row)} of ${quote(name)}`);
      }
    }
  }
  if (count === 0) return;
  const overflowText = count > cellLocations.length ? ` and ${count - cellLocations.length} more` : '';
  addNote(
    `${formatTruncatedList([...detectedSentinels].map(String))} ${detectedSentinels.size > 1 ? 'lie far outside their columns, and are' : 'lies far outside its column, and is'} read as missing: ${cellLocations.join(', ')}${overflowText}. To keep such values, use --missing none.`,
  );
}
