import { decodeWeekCodes, resolveDateCenturies } from '../calendars.ts';
import { computeDayStart, parseTimestamp, parseWeekCode } from '../dates.ts';

/** `1960`, the World Bank's `1960 [YR1960]`, R's `X1960` and the FAO's `Y1960`. */
const YEAR_PATTERN = /^(?:x|y|yr|f)?((?:1[789]|2[01])\d\d)(?: \[yr\d{4}\])?$/i;
const MIN_PERIODS = 4;

export interface Periods {
  /** The indices of the period columns. */
  columnIndices: number[];
  times: Float64Array;
}

function parsePeriod(name: string, isMonthFirst: boolean): number {
  const year = YEAR_PATTERN.exec(name)?.[1];
  if (year) return computeDayStart(+year, 1, 1);
  return /^[\d.]*$/.test(name) && !/^\d{8}$|\..*\./.test(name)
    ? Number.NaN
    : parseTimestamp(name.replace(/^x(?=\d{4}\.)/i, ''), isMonthFirst);
}

/** Parses the years or dates in a header, if they are monotonic and are over a quarter, but not all, of `names`. */
export function parsePeriodHeader(names: string[]): Periods | undefined {
  const candidateCount = names.filter((name) => /\d\d/.test(name)).length;
  if (candidateCount < MIN_PERIODS) return;
  const interpretations = [false, true].map((isMonthFirst): Periods => {
    const parsedTimes = names.map((name) => parsePeriod(name, isMonthFirst));
    const columnIndices = [...parsedTimes.keys()].filter((index) => !Number.isNaN(parsedTimes[index]));
    const weekCodes = Float64Array.from(columnIndices, (index) => parseWeekCode(names[index]));
    if (weekCodes.every(Number.isFinite)) return { columnIndices, times: decodeWeekCodes(weekCodes) };
    const times = Float64Array.from(columnIndices, (index) => parsedTimes[index]);
    const hasFullYears = columnIndices.some((index) => /\d{4}/.test(names[index]));
    return { columnIndices, times: hasFullYears ? times : resolveDateCenturies(times) };
  });
  const countDistinctIntervals = ({ times }: Periods): number =>
    new Set(times.map((time, index) => Math.round((time - times[index - 1]) / 4e8))).size;
  return interpretations
    .filter(({ columnIndices, times }) => {
      const sign = Math.sign(times[1] - times[0]);
      const isMonotonic = times.every((time, index) => index === 0 || sign * (time - times[index - 1]) > 0);
      return (
        columnIndices.length >= MIN_PERIODS &&
        columnIndices.length < names.length &&
        4 * columnIndices.length > names.length &&
        isMonotonic
      );
    })
    .sort(
      (a, b) =>
        b.columnIndices.length - a.columnIndices.length || countDistinctIntervals(a) - countDistinctIntervals(b),
    )[0];
}
