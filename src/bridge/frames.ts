// Converts the data frames that Python and R send to files that the command reads.

import { readFileSync } from 'node:fs';
import { parquetWriteFile, type SchemaElement } from 'hyparquet-writer';
import { InputError, quote } from '../core/errors.ts';
import { encodeNameCell } from '../formats/graph/cells.ts';

export interface FrameColumn {
  /** `null` for a column of an array, and for an unnamed index. */
  name: string | null;
  /** Times and durations are in seconds. A `time` has no zone, and an `instant` is in UTC. */
  kind: 'number' | 'text' | 'time' | 'instant' | 'duration';
  /** For `text`, whose values are indices into this list, from 0. */
  labels?: string[];
  isIndex?: boolean;
}

export interface Frame {
  /** A file of native-endian doubles, column after column, with NaN for a missing value. */
  path: string;
  columns: FrameColumn[];
}

type LoadedColumn = FrameColumn & { values: Float64Array };

const isRowNumberIndex = ({ name, kind, isIndex, values }: LoadedColumn): boolean =>
  isIndex === true && name === null && kind === 'number' && values.every(Number.isInteger);

/**
 * Row numbers show where rows were dropped, and where concatenated frames start again. After a sort they would only
 * restore the order that the user changed.
 */
function hasGapsOrRestarts({ values }: LoadedColumn): boolean {
  const isAscending = values.every((value, row) => row === 0 || value > values[row - 1]);
  return isAscending ? values[values.length - 1] - values[0] >= values.length : new Set(values).size < values.length;
}

function loadColumns({ path, columns }: Frame): LoadedColumn[] {
  const { buffer, byteOffset, length } = readFileSync(path);
  const columnBytes = length / columns.length;
  return columns.map((column, index) => ({
    ...column,
    values: new Float64Array(buffer, byteOffset + index * columnBytes, columnBytes / Float64Array.BYTES_PER_ELEMENT),
  }));
}

/** An unnamed variable is named as in a file without a header, and an unnamed index as by pandas' `reset_index`. */
function getFieldNames(columns: FrameColumn[]): string[] {
  const indexCount = columns.filter(({ isIndex }) => isIndex).length;
  const isIndexNameFree = indexCount === 1 && !columns.some(({ name }) => name === 'index');
  const names = columns.map(({ name, isIndex }, position) => {
    if (name) return name;
    if (!isIndex) return `X${position - indexCount + 1}`;
    return isIndexNameFree ? 'index' : `index_level_${position}`;
  });
  const duplicateName = names.find((name, index) => names.indexOf(name) !== index);
  if (duplicateName !== undefined)
    throw new InputError(
      `The data frame has several columns or index levels named ${quote(duplicateName)}. Rename or drop one.`,
    );
  return names;
}

function encodeColumn({ kind, labels = [], values }: LoadedColumn): [Partial<SchemaElement>, Float64Array | unknown[]] {
  if (kind === 'number') return [{ type: 'DOUBLE', repetition_type: 'REQUIRED' }, values];
  const cells = new Array(values.length).fill(null);
  for (let row = 0; row < values.length; row++) {
    if (Number.isFinite(values[row]))
      cells[row] = kind === 'text' ? labels[values[row]] : BigInt(Math.round(values[row] * 1e6));
  }
  if (kind === 'text') return [{ type: 'BYTE_ARRAY', converted_type: 'UTF8' }, cells];
  if (kind === 'duration') return [{ type: 'INT64' }, cells];
  return [
    { type: 'INT64', logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: kind === 'instant' } },
    cells,
  ];
}

/** For series. Parquet keeps names, types and values exact, and is several times faster to write than text. */
export function writeParquet(frame: Frame, filename: string): void {
  const allColumns = loadColumns(frame);
  const [firstColumn, secondColumn] = allColumns;
  const isIndexRedundant = isRowNumberIndex(firstColumn) && !secondColumn?.isIndex && !hasGapsOrRestarts(firstColumn);
  const columns = isIndexRedundant ? allColumns.slice(1) : allColumns;
  const names = getFieldNames(columns);
  const encodedColumns = columns.map(encodeColumn);
  const pandasMetadata = {
    index_columns: names.filter((_, index) => columns[index].isIndex),
    columns: names
      .filter((_, index) => columns[index].kind === 'duration')
      .map((name) => ({ field_name: name, numpy_type: 'timedelta64[us]' })),
  };
  parquetWriteFile({
    filename,
    schema: [
      { name: 'root', num_children: names.length },
      ...encodedColumns.map(([element], index) => ({
        name: names[index],
        repetition_type: 'OPTIONAL' as const,
        ...element,
      })),
    ],
    columnData: encodedColumns.map(([, data], index) => ({
      name: names[index],
      data,
      encoding: columns[index].kind === 'text' ? undefined : 'PLAIN',
    })),
    kvMetadata: [{ key: 'pandas', value: JSON.stringify(pandasMetadata) }],
    codec: 'UNCOMPRESSED',
    statistics: false,
  });
}

function formatCell(
  { kind, labels = [], values }: LoadedColumn,
  row: number,
  formatText: (text: string) => string,
): string {
  const value = values[row];
  if (Number.isNaN(value)) return 'NA';
  if (kind === 'text') return formatText(labels[value]);
  return kind === 'time' || kind === 'instant' ? new Date(value * 1000).toISOString() : String(value);
}

/** Returns the header, if any column has a name, and the cells as text. Row numbers are omitted. */
export function readRows(
  frame: Frame,
  formatText = (text: string): string => text,
): { header?: string[]; rows: string[][] } {
  const columns = loadColumns(frame).filter((column) => !isRowNumberIndex(column));
  return {
    header: columns.some(({ name }) => name !== null) ? columns.map(({ name }) => formatText(name ?? '')) : undefined,
    rows: Array.from(columns[0]?.values ?? [], (_, row) =>
      columns.map((column) => formatCell(column, row, formatText)),
    ),
  };
}

/** For every other table, such as the participants. In a graph, a name such as `#1` is escaped as its reader expects. */
export function formatCsv(frame: Frame, isGraph: boolean): string {
  const { header, rows } = readRows(frame, isGraph ? encodeNameCell : (text) => `"${text.replaceAll('"', '""')}"`);
  return (header ? [header, ...rows] : rows).join('\n');
}
