import type { Random } from '../../../core/random.ts';
import { range } from '../../numeric/matrix.ts';
import { findBreakRows } from '../../preprocessing/row-times.ts';
import type { Series } from '../../types.ts';

export const getRowCount = ({ columns }: Series): number => columns[0].length;

function selectRows({ columns, times, dates, stamps, regimes, ...series }: Series, rows: number[]): Series {
  const select = (values: ArrayLike<number>): Float64Array =>
    Float64Array.from(rows, (row) => values[row] ?? Number.NaN);
  return {
    ...series,
    columns: columns.map(select),
    ...(times && { times: select(times) }),
    ...(dates && { dates: select(dates) }),
    ...(stamps && { stamps: select(stamps) }),
    ...(regimes && { regimes: rows.map((row) => regimes[row]) }),
  };
}

/** Turns known change points into labels of the rows, which stay right when rows are dropped. */
export function labelBreaks(allSeries: Series[], breaks: (string | number)[]): Series[] {
  const breakRows = breaks.map((breakpoint) => findBreakRows(allSeries, breakpoint));
  return allSeries.map((series, index) => {
    const countBreaks = (row: number): number => breakRows.filter((rows) => row >= rows[index]).length;
    return {
      ...series,
      regimes: range(getRowCount(series)).map((row) => `${series.regimes?.[row] ?? 'period'} ${1 + countBreaks(row)}`),
    };
  });
}

/** The rows of `series` between two fractions of its length. */
export function sliceSeries(series: Series, from: number, to: number): Series {
  const [start, end] = [from, to].map((fraction) => Math.round(fraction * getRowCount(series)));
  return selectRows(series, range(end - start, start));
}

/** The rows at every `factor`-th step, as a recording whose step is `factor` times as long. */
export function thinSeries(series: Series, factor: number): Series {
  const { times, clock } = series;
  // With uneven times, every `factor`-th row is kept.
  const isOnGrid =
    times !== undefined && Array.prototype.every.call(times, (time) => Number.isInteger(time - times[0]));
  const rows = range(getRowCount(series)).filter((row) => (isOnGrid ? times[row] - times[0] : row) % factor === 0);
  const thinned = selectRows(series, rows);
  const cycles = clock?.cycles?.map(({ name, steps }) => ({ name, steps: steps / factor }));
  return {
    ...thinned,
    ...(times && { times: Float64Array.from(thinned.times ?? [], (time) => (time - times[0]) / factor) }),
    ...(clock && { clock: { ...clock, step: clock.step * factor, cycles } }),
  };
}

/**
 * Rotates each column by a different number of rows. That keeps its own dynamics, and moves its dependence on the
 * others to lags that no model has. The shifts are evenly spread, in a random order.
 */
export function shiftColumns(series: Series, random: Random): Series {
  const [rowCount, n] = [getRowCount(series), series.columns.length];
  const keys = range(n).map(() => random());
  const order = range(n).sort((a, b) => keys[a] - keys[b]);
  const columns = series.columns.map((column, node) => {
    const shift = Math.floor(((order[node] + keys[node] / 2) * rowCount) / n);
    return new Float64Array(rowCount).map((_, row) => column[(row + shift) % rowCount] ?? Number.NaN);
  });
  return { ...series, columns };
}
