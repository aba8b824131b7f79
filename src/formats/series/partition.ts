import type { Column } from './sheet.ts';

/** A partition of the rows into classes, numbered in order of first occurrence. */
export interface Partition {
  classes: Uint32Array;
  count: number;
}

export const createTrivialPartition = (rowCount: number): Partition => ({
  classes: new Uint32Array(rowCount),
  count: 1,
});

/** Partitions by distinct key. Small non-negative integers index an array, which is many times faster than a Map. */
function partitionByKey(keys: ArrayLike<number>): Partition {
  const classes = new Uint32Array(keys.length);
  const smallKeyClasses = new Uint32Array(2 * keys.length);
  const otherKeyClasses = new Map<number, number>();
  let count = 0;
  for (let row = 0; row < keys.length; row++) {
    const key = keys[row];
    if (row > 0 && key === keys[row - 1]) classes[row] = classes[row - 1];
    else if (key >>> 0 === key && key < smallKeyClasses.length) {
      smallKeyClasses[key] ||= ++count;
      classes[row] = smallKeyClasses[key] - 1;
    } else {
      classes[row] = otherKeyClasses.get(key) ?? count;
      if (classes[row] === count) otherKeyClasses.set(key, count++);
    }
  }
  return { classes, count };
}

/** Refines a partition by the `values` of its rows. */
export function refinePartition({ classes, count }: Partition, values: ArrayLike<number>): Partition {
  const valuePartition = partitionByKey(values);
  if (count === 1) return valuePartition;
  const pairs = new Float64Array(classes.length);
  for (let row = 0; row < pairs.length; row++) pairs[row] = valuePartition.classes[row] * count + classes[row];
  return partitionByKey(pairs);
}

export function internKey<Key>(indexByKey: Map<Key, number>, key: Key): number {
  const index = indexByKey.get(key);
  if (index !== undefined) return index;
  indexByKey.set(key, indexByKey.size);
  return indexByKey.size - 1;
}

export const refineByColumns = (initial: Partition, columns: Column[]): Partition =>
  columns.reduce((partition, { values }) => refinePartition(partition, values), initial);

/** Returns the row indices of each class, in ascending order. */
export function groupRows({ classes, count }: Partition): Uint32Array[] {
  if (count === 1) return [classes.map((_, row) => row)];
  const starts = new Uint32Array(count + 1);
  for (let row = 0; row < classes.length; row++) starts[classes[row] + 1]++;
  for (let index = 0; index < count; index++) starts[index + 1] += starts[index];
  const rows = new Uint32Array(classes.length);
  const groups = Array.from({ length: count }, (_, index) => rows.subarray(starts[index], starts[index + 1]));
  for (let row = 0; row < classes.length; row++) rows[starts[classes[row]]++] = row;
  return groups;
}

/** Rows in no group are assigned to class 0. */
export function createPartition(groups: Uint32Array[], length: number): Partition {
  const classes = new Uint32Array(length);
  for (let index = 1; index < groups.length; index++) for (const row of groups[index]) classes[row] = index;
  return { classes, count: groups.length };
}

export function findFirstRows({ classes, count }: Partition): Uint32Array {
  const firstRowByClass = new Uint32Array(count);
  for (let row = classes.length - 1; row >= 0; row--) firstRowByClass[classes[row]] = row;
  return firstRowByClass;
}

/** True if each class has at most one distinct value, ignoring NaN. */
export function isConstantPerClass({ classes, count }: Partition, values: Float64Array): boolean {
  const classValues = new Float64Array(count).fill(Number.NaN);
  for (let row = 0; row < classes.length; row++) {
    if (Number.isNaN(classValues[classes[row]])) classValues[classes[row]] = values[row];
    else if (values[row] !== classValues[classes[row]] && !Number.isNaN(values[row])) return false;
  }
  return true;
}

/** Replaces each NaN by the previous value, as needed for merged cells. Returns `values` itself if it has no NaN. */
export function forwardFill(values: Float64Array): Float64Array {
  if (!values.includes(Number.NaN)) return values;
  const filled = values.slice();
  for (let row = 1; row < filled.length; row++) if (Number.isNaN(filled[row])) filled[row] = filled[row - 1];
  return filled;
}

/** Splits `rows` into segments. `isBoundary` is true if the segment that began at `start` ends before `index`. */
export function splitSegments(rows: Uint32Array, isBoundary: (start: number, index: number) => boolean): Uint32Array[] {
  const segments: Uint32Array[] = [];
  for (let start = 0, index = 1; index <= rows.length; index++) {
    if (index < rows.length && !isBoundary(start, index)) continue;
    segments.push(rows.subarray(start, index));
    start = index;
  }
  return segments;
}
