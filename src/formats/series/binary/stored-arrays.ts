import { InputError, quote } from '../../../core/errors.ts';
import { type OpenOptions, PREFIX_ROWS, selectProbe } from '../probe.ts';
import { type Column, checkTableSize, formatRowLocation, type Sheet } from '../sheet.ts';
import { createColumn } from '../text/column-reader.ts';

/** An array in a file. Its values are read only if it is used. */
export interface StoredArray {
  /** The path in the file. The elements of a MATLAB cell array or struct array share one. */
  name: string;
  shape: number[];
  isColumnMajor: boolean;
  isText?: boolean;
  /** What the format specifies about the values. */
  properties?: Partial<Pick<Column, 'kind' | 'role' | 'unitMs' | 'isUtc' | 'isIndex'>>;
  /** The name of each dimension, in NetCDF. */
  dimensions?: string[];
  /** True if the array labels a dimension or the other arrays, and so is not a variable. */
  isCoordinate?: boolean;
  readValues(): ArrayLike<unknown>;
}

/** The complete contents of a NumPy, MATLAB or HDF5 file. */
export interface ArrayStore {
  arrays: StoredArray[];
  /** Items of a type that is not read. `type` is a plural noun phrase. */
  unsupportedItems: { name: string; type: string; shape?: number[] }[];
  /** The recording axis of a 3-D array, by the convention of the program that wrote the file. */
  recordingAxis: 'first' | 'last';
  /** How to save an unsupported item so that it is read. */
  remedy: string;
}

/** The elements of `array` that form one column of one recording. */
export interface Slice {
  array: StoredArray;
  offset: number;
  stride: number;
}

export interface ColumnPlan {
  name: string;
  getSlice(recordingIndex: number): Slice;
}

/** A selection of arrays, as a table. */
export interface TablePlan {
  columns: ColumnPlan[];
  recordings: { label: string; length: number }[];
  /** The name of the column that identifies the recordings. Default `recording`. */
  keyName?: string;
  /** The arrays that supply values or names. */
  usedArrays: StoredArray[];
  isHeaderless?: boolean;
}

export const AXES = ['recording', 'time', 'variable'] as const;
export type Axis = (typeof AXES)[number];

const MAX_ARRAYS = 20_000;
export const countElements = (shape: number[]): number => shape.reduce((product, length) => product * length, 1);
export const getRank = ({ shape }: StoredArray): number => shape.filter((length) => length > 1).length;
export const getLeafName = ({ name }: { name: string }): string => name.replace(/^.*[./](?=\D)/, '');
export const describeArray = ({ name, shape }: StoredArray): string =>
  `${name ? `${quote(name)} ` : ''}(${shape.join(' × ')})`;
export const getStride = ({ shape, isColumnMajor }: StoredArray, dimension: number): number =>
  countElements(isColumnMajor ? shape.slice(0, dimension) : shape.slice(dimension + 1));

export function checkArrayCount(count: number, maxCount = MAX_ARRAYS, itemName = 'arrays'): void {
  if (count > maxCount)
    throw new InputError(`The file exceeds the limit of ${maxCount} ${itemName}. Save the series in a separate file.`);
}

/** Parses `--axes`, which must name `rank` axes, exactly one of them time. */
export function parseAxes(text: string, array: StoredArray, rank: number, allowsRepeats = false): Axis[] {
  const axes = text.split(',').map(
    (token) =>
      token
        .trim()
        .replace(/s$/, '')
        .replace(/^subject$/, 'recording') as Axis,
  );
  const isValid =
    axes.length === rank &&
    axes.every((axis) => AXES.includes(axis)) &&
    axes.filter((axis) => axis === 'time').length === 1 &&
    (allowsRepeats || new Set(axes).size === rank);
  if (isValid) return axes;
  throw new InputError(
    `--axes must name the ${rank} axes of the array ${describeArray(array)}, as in ${AXES.slice(-rank).join(',')}.`,
  );
}

function copyNumbers(source: ArrayLike<unknown>, offset: number, stride: number, target: Float64Array): void {
  if (stride === 1 && source instanceof Float64Array) target.set(source.subarray(offset, offset + target.length));
  else for (let row = 0; row < target.length; row++) target[row] = Number(source[offset + row * stride]);
}

/** Copies the slices of `plan` into a sheet. */
export function buildPlannedSheet(
  plan: TablePlan,
  options: OpenOptions,
  valuesByArray = new Map<StoredArray, ArrayLike<unknown>>(),
): Sheet {
  const { columns, recordings, keyName, isHeaderless } = plan;
  const starts = [0];
  for (const [index, { length }] of recordings.entries()) starts.push(starts[index] + length);
  const length = starts[recordings.length];
  checkTableSize(length, columns.length);
  const prefix = [{ ...recordings[0], length: Math.min(PREFIX_ROWS, recordings[0].length) }];
  selectProbe(options, length, columns.length)?.checkSheet(
    buildPlannedSheet({ ...plan, recordings: prefix }, options, valuesByArray),
  );
  const readArray = (array: StoredArray): ArrayLike<unknown> =>
    valuesByArray.getOrInsertComputed(array, () => array.readValues());
  const sheetColumns = columns.map(({ name, getSlice }): Column => {
    const firstArray = getSlice(0).array;
    // Strings need parsing, and 64-bit integers may be identifiers that a double cannot represent.
    const isNumeric = !firstArray.isText && typeof readArray(firstArray)[0] !== 'bigint';
    const cells: unknown[] | Float64Array = isNumeric ? new Float64Array(length) : new Array(length);
    for (const [index, { length: rowCount }] of recordings.entries()) {
      const { array, offset, stride } = getSlice(index);
      const [values, start] = [readArray(array), starts[index]];
      if (cells instanceof Float64Array) copyNumbers(values, offset, stride, cells.subarray(start, start + rowCount));
      else for (let row = 0; row < rowCount; row++) cells[start + row] = values[offset + row * stride];
    }
    const column: Column =
      cells instanceof Float64Array ? { name, kind: 'number', values: cells } : createColumn(name, cells, options);
    return { ...column, ...firstArray.properties };
  });
  if (recordings.length === 1) return { columns: sheetColumns, length, locateRow: formatRowLocation, isHeaderless };
  const values = new Float64Array(length);
  for (const index of recordings.keys()) values.fill(index, starts[index], starts[index + 1]);
  const labels = recordings.map(({ label }) => label);
  return {
    columns: [...sheetColumns, { name: keyName || 'recording', kind: 'label', labels, values, role: 'recording' }],
    length,
    locateRow: (row) => `recording ${labels[values[row]]}, row ${row - starts[values[row]] + 1}`,
    isHeaderless,
  };
}
