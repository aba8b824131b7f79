// The `pandas` key of a Parquet file's metadata, after "Storing pandas DataFrame objects in Apache Parquet format".

import { isRecord } from '../../../core/check-graph.ts';
import type { Inventory } from '../inventory.ts';
import type { Column } from '../sheet.ts';
import { parseTimeType, type TimeType } from './numpy-times.ts';

interface PandasMetadata {
  /** The name of a stored column, or a RangeIndex, which has no column. */
  index_columns?: (string | { kind: 'range'; name: unknown; start: number; stop: number; step: number })[];
  columns?: { field_name?: string; numpy_type?: string }[];
}

const UNNAMED_INDEX_PATTERN = /^__index_level_\d+__$/;

/** Python writes a float among the frame's `attrs` as NaN or Infinity, which is not JSON. */
export const parsePandasMetadata = (text = '{}'): PandasMetadata =>
  JSON.parse(text.replace(/(?<=[:,[] ?)(?:NaN|-?Infinity)(?=[,\]}])/g, 'null'));

/** Returns the type of a period or timedelta column, which Parquet stores as plain integers. */
export function findTimeType({ columns = [] }: PandasMetadata, name: string): TimeType | undefined {
  const numpyType = columns.find(({ field_name }) => field_name === name)?.numpy_type ?? '';
  const [, type = '', unit = ''] = /^(period|timedelta64)\[(.+)\]$/.exec(numpyType) ?? [];
  return parseTimeType(type, unit);
}

/** Returns `columns` with the levels of the index first, as `to_csv` writes them. */
export function restoreIndex(
  { index_columns: levels = [] }: PandasMetadata,
  columns: Column[],
  rowCount: number,
  inventory: Inventory,
): Column[] {
  const indexColumns = levels.flatMap((level): Column[] => {
    if (!isRecord(level)) {
      return columns
        .filter(({ name }) => name === level)
        .map((column) => ({ ...column, name: column.name.replace(UNNAMED_INDEX_PATTERN, '') }));
    }
    const { start, stop, step } = level;
    const name = String(level.name ?? '');
    // The default index only numbers the rows.
    if (name === '' && step > 0) return [];
    if (Math.ceil((stop - start) / step) === rowCount)
      return [{ name, kind: 'number', values: new Float64Array(rowCount).map((_, row) => start + row * step) }];
    inventory.exclude('an index whose length differs from the row count', [{ name }]);
    return [];
  });
  return [
    ...indexColumns.map((column) => ({ ...column, isIndex: true })),
    ...columns.filter(({ name }) => !levels.includes(name)),
  ];
}
