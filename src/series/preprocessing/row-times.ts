import { InputError, quote } from '../../core/errors.ts';
import type { Series } from '../types.ts';

const ISO_DATE_PATTERN = /^\d{4}(?:-\d\d(?:-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?)?)?$/;

/** The time of row `index` as the file gives it: an ISO date, a number, or null if there is no time column. */
export function getRowTime({ dates, stamps }: Series, index: number): string | number | null {
  if (!dates) return stamps?.[index] ?? null;
  return new Date(dates[index]).toJSON()?.replace(/(T00:00:00|:00)?\.000Z$|Z$/, '') ?? null;
}

/** A test of whether a row of `series` is at or after `text`, if that is a time of the kind that `series` has. */
function parseTime({ dates, stamps }: Series, text: string): ((index: number) => boolean) | undefined {
  const date = ISO_DATE_PATTERN.test(text) ? Date.parse(text.replace(/[T ]([^Z]*)Z?/, 'T$1Z')) : Number.NaN;
  const [times, time] = dates ? [dates, date] : [stamps, Number(text)];
  return times && !Number.isNaN(time) ? (index) => times[index] >= time : undefined;
}

/**
 * For each of `allSeries`, the index of its first row at or after `breakpoint`, or its length. A number is a time if
 * the times span it, and otherwise a row number from 1; `row N` is always a row number.
 */
export function findBreakRows(allSeries: Series[], breakpoint: string | number): number[] {
  const text = String(breakpoint).trim();
  const findRows = (createTest: (series: Series) => ((index: number) => boolean) | undefined): number[] =>
    allSeries.map((series) => {
      const [isAfter, { length }] = [createTest(series), series.columns[0]];
      let index = 0;
      while (index < length && !isAfter?.(index)) index++;
      return index;
    });
  const rowNumber = Number(/^(?:row\s*)?(\d+)$/i.exec(text)?.[1]);
  const rows = [findRows((series) => parseTime(series, text)), findRows(() => (index) => index + 1 >= rowNumber)].find(
    (indices) => indices.some((index, k) => index > 0 && index < allSeries[k].columns[0].length),
  );
  if (rows) return rows;
  const [{ length }, start] = [allSeries[0].columns[0], getRowTime(allSeries[0], 0)];
  const timeRange =
    start === null ? '' : `, or a time after ${start} and up to ${getRowTime(allSeries[0], length - 1)}`;
  throw new InputError(`--break must be a row number from 2 to ${length}${timeRange}; received ${quote(breakpoint)}.`);
}
