import type { Series } from '../types.ts';
import { listSpreadBlocks } from './subsampling.ts';

const MAX_SAMPLED_ROWS = 4096;
const BLOCK_COUNT = 8;

export interface InspectedSeries extends Series {
  /** If rows were dropped: for each remaining row, its index in the user's series. */
  sourceRows?: Int32Array;
}

/** The column `name` of `series`; empty if it has none. */
export const getColumn = ({ nodes, columns }: Series, name: string): ArrayLike<number> =>
  columns[nodes.indexOf(name)] ?? [];

/** About MAX_SAMPLED_ROWS values of column `name`, in evenly spread blocks. NaN ends each block and each recording. */
export function sampleColumn(allSeries: Series[], name: string): Float64Array {
  const columns = allSeries.map((series) => getColumn(series, name));
  const rowCount = columns.reduce((sum, { length }) => sum + length, 0);
  const blocks = listSpreadBlocks(rowCount, MAX_SAMPLED_ROWS, rowCount > MAX_SAMPLED_ROWS ? BLOCK_COUNT : 1);
  const values: number[] = [];
  let offset = 0;
  for (const column of columns) {
    for (const { start, end } of blocks) {
      const [firstRow, endRow] = [Math.max(0, start - offset), Math.min(column.length, end - offset)];
      for (let row = firstRow; row < endRow; row++)
        values.push(Number.isFinite(column[row]) ? column[row] : Number.NaN);
      if (firstRow < endRow) values.push(Number.NaN);
    }
    offset += column.length;
  }
  return Float64Array.from(values);
}
