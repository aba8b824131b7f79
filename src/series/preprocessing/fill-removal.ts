import { mode } from 'd3-array';
import type { Coroutine } from '../../core/coroutine.ts';
import { sumValues } from '../numeric/matrix.ts';
import type { FilledColumn, Series, Symptom } from '../types.ts';
import { detectFills, MIN_FILLED_COUNT } from './fills.ts';
import { getColumn, type InspectedSeries, sampleColumn } from './recorded-columns.ts';

/** Discrete rows are copies if at least this many runs of equal rows all have one length. */
const MIN_UNIFORM_RUN_COUNT = 30;
/** Rows are copies if the other columns repeat in this share of the rows in which the carried columns all do. */
const MIN_COPIED_SHARE = 0.99;
/** If one spacing has this share of the remaining transitions, it is the true sampling interval. */
const MIN_REGULAR_SHARE = 0.9;
/** A difference needs two adjacent values, so a differenced column with a larger filled share is kept as it is. */
const MAX_DIFFERENCED_SHARE = 0.4;

/** For each row of a recording, 1 or 0. */
type Mask = Uint8Array;

const getRowCount = ({ columns }: Series): number => columns[0].length;
const countRows = (masks: Mask[]): number =>
  masks.reduce((total, mask) => total + mask.reduce((sum, flag) => sum + flag, 0), 0);

/** The rows that equal the previous row in the columns `names`, and have a value there. */
function findRepeatedRows(series: Series, names: string[]): Mask {
  const columns = names.map((name) => getColumn(series, name));
  const mask = new Uint8Array(getRowCount(series));
  for (let row = 1; row < mask.length; row++) {
    let index = 0;
    while (index < columns.length && Object.is(columns[index][row], columns[index][row - 1])) index++;
    if (index === columns.length) mask[row] = Number(columns.some((column) => Number.isFinite(column[row])));
  }
  return mask;
}

/** True if every row occurs the same number of times, apart from the first and last of a recording. */
function hasUniformRuns(repeatedRows: Mask[]): boolean {
  let [runLength, runCount] = [0, 0];
  for (const mask of repeatedRows) {
    for (let start = mask.indexOf(0, 1), end = 0; start > 0; start = end, runCount++) {
      end = mask.indexOf(0, start + 1);
      if (end < 0) break;
      runLength ||= end - start;
      if (end - start !== runLength || runLength === 1) return false;
    }
  }
  return runCount >= MIN_UNIFORM_RUN_COUNT;
}

/** The rows that are copies of the previous one, if such rows are no coincidence. */
function findCopiedRows(allSeries: Series[], names: string[], carriedNames: string[]): Mask[] | undefined {
  const repeatedRows = allSeries.map((series) => findRepeatedRows(series, names));
  const count = countRows(repeatedRows);
  if (count === 0) return undefined;
  if (hasUniformRuns(repeatedRows)) return repeatedRows;
  if (carriedNames.length === 0) return undefined;
  const carriedCount = countRows(allSeries.map((series) => findRepeatedRows(series, carriedNames)));
  return count >= MIN_COPIED_SHARE * carriedCount ? repeatedRows : undefined;
}

/** Sets the cells of `masks` to NaN. Rows that this empties are dropped, since an all-NaN row would be a time gap. */
function applyMasks(series: Series, masks: Map<string, Mask>, copiedRows?: Mask): InspectedSeries {
  const columns = series.columns.map((column, index) => {
    const mask = masks.get(series.nodes[index]);
    return mask
      ? (Array.prototype.map.call(column, (value, row) => (mask[row] ? Number.NaN : value)) as number[])
      : column;
  });
  const isEmpty = (source: ArrayLike<number>[], row: number): boolean =>
    source.every((column) => Number.isNaN(column[row] ?? Number.NaN));
  const sourceRows = new Int32Array(getRowCount(series))
    .map((_, row) => row)
    .filter((row) => !copiedRows?.[row] && (!isEmpty(columns, row) || isEmpty(series.columns, row)));
  if (sourceRows.length === getRowCount(series)) return { ...series, columns };
  const selectRows = (column: ArrayLike<number>): number[] => Array.from(sourceRows, (row) => column[row]);
  return {
    ...series,
    columns: columns.map(selectRows),
    times: series.times ? selectRows(series.times) : sourceRows,
    dates: series.dates?.length === getRowCount(series) ? selectRows(series.dates) : undefined,
    sourceRows,
  };
}

/** The number of source rows from each kept row to the next, if that is regular; otherwise 1. */
function findRowSpacing(allSeries: InspectedSeries[]): number {
  const spacings = allSeries.flatMap((series) =>
    Array.from({ length: getRowCount(series) - 1 }, (_, row) =>
      series.sourceRows ? series.sourceRows[row + 1] - series.sourceRows[row] : 1,
    ),
  );
  const spacing = mode(spacings) ?? 1;
  return spacings.filter((other) => other === spacing).length >= MIN_REGULAR_SHARE * spacings.length ? spacing : 1;
}

/** Makes `spacing` steps one step. */
function rescaleTime({ times, clock, ...series }: InspectedSeries, spacing: number): InspectedSeries {
  return {
    ...series,
    times: Float64Array.from(series.columns[0], (_, row) => (times?.[row] ?? row) / spacing),
    clock: clock && {
      ...clock,
      step: clock.step * spacing,
      cycles: clock.cycles
        ?.map(({ name, steps }) => ({ name, steps: steps / spacing }))
        .filter(({ steps }) => steps >= 2),
    },
  };
}

/**
 * Takes the filled-in values of `endogenousNames` as missing, and drops copied rows. Returns undefined if there are none.
 */
export function* removeFills(
  allSeries: Series[],
  names: string[],
  endogenousNames: string[],
  isDifferenced: (name: string) => boolean,
): Coroutine<{ series: InspectedSeries[]; finding: Symptom & { code: 'filled' } } | undefined> {
  const masks = allSeries.map(() => new Map<string, Mask>());
  const fills = [];
  for (const name of endogenousNames) {
    fills.push(...detectFills(sampleColumn(allSeries, name)).map((fill) => ({ ...fill, name })));
    yield;
  }
  const carriedNames = fills.filter(({ method }) => method === 'carried').map(({ name }) => name);
  const copiedRows = findCopiedRows(allSeries, names, carriedNames);
  const columns: FilledColumn[] = [];
  for (const { name, method, isFilled } of fills) {
    yield;
    const filledRows = allSeries.map((series, index) => {
      const [column, previousMask] = [getColumn(series, name), masks[index].get(name)];
      const mask = new Uint8Array(column.length);
      for (let row = 1; row < column.length; row++)
        mask[row] = Number(!previousMask?.[row] && !copiedRows?.[index][row] && isFilled(column, row));
      return mask;
    });
    const count = countRows(filledRows);
    // What remains beside copied rows is chance.
    if (count < MIN_FILLED_COUNT) continue;
    if (isDifferenced(name) && count > MAX_DIFFERENCED_SHARE * sumValues(allSeries.map(getRowCount))) continue;
    columns.push({ node: name, method, count });
    for (const [index, mask] of filledRows.entries())
      masks[index].set(name, masks[index].get(name)?.map((flag, row) => flag | mask[row]) ?? mask);
  }
  if (columns.length === 0 && !copiedRows) return undefined;
  yield;
  const masked = allSeries.map((series, index) => applyMasks(series, masks[index], copiedRows?.[index]));
  yield;
  const spacing = findRowSpacing(masked);
  return {
    series: spacing > 1 ? masked.map((series) => rescaleTime(series, spacing)) : masked,
    finding: { code: 'filled', columns, copiedRows: countRows(copiedRows ?? []), spacing },
  };
}
