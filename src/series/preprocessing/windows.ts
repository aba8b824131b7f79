import { HEAP_BASE, scratch } from '../numeric/kernels.ts';
import { createZeroMatrix, type Matrix, range, sumValues } from '../numeric/matrix.ts';
import type { Panel } from './panel.ts';

/** A multi-row gap pattern with a lower relative frequency gets no group: its rows use fewer lags. */
const MIN_SPACING_FREQUENCY = 0.03;
/** The number of values buffered for one matrix product. */
const CHUNK_SIZE = 2 ** 12;
const MIN_CHUNK_ROWS = 64;

/** The rows preceded by the same gap pattern. Each is predicted from the earlier rows of its window. */
export interface WindowGroup {
  /** Oldest first. */
  gaps: number[];
  /** The last row of each window. */
  ends: Int32Array;
  /** The value count of a window. Variable `i` of its row `k`, oldest first, has index `k * n + i`. */
  size: number;
}

/** Partitions the rows that have a predecessor into groups, so that likelihoods for different `lags` are comparable. */
export interface Windows {
  n: number;
  /** In descending window count. */
  groups: WindowGroup[];
  count: number;
}

/** Rows in [`start`, `end`) whose windows have the same gaps. */
interface RowRun {
  start: number;
  end: number;
}

/** Splits `runs` by the `length` gaps before each row. The key is empty for rows with fewer predecessors. */
function groupByGaps(gaps: Float64Array, runs: RowRun[], length: number): Map<string, RowRun[]> {
  const runsByGaps = new Map<string, RowRun[]>();
  for (const run of runs) {
    for (let start = run.start, end = start; start < run.end; start = end) {
      const pattern = gaps.subarray(Math.max(0, start - length + 1), ++end);
      const isConstant = pattern.every((gap) => gap === pattern[0]);
      while (isConstant && end < run.end && gaps[end] === gaps[start]) end++;
      runsByGaps.getOrInsertComputed(pattern.includes(0) ? '' : pattern.join(), () => []).push({ start, end });
    }
  }
  return runsByGaps;
}

const countRows = (runs: RowRun[]): number => sumValues(runs.map(({ start, end }) => end - start));

export function buildWindows({ nodes: { length: n }, gaps }: Pick<Panel, 'nodes' | 'gaps'>, lags: number): Windows {
  let count = 0;
  for (let row = 0; row < gaps.length; row++) if (gaps[row] > 0) count++;
  const groups: WindowGroup[] = [];
  let pendingRuns = [{ start: 0, end: gaps.length }];
  for (let length = lags; length > 0; length--) {
    const remainingRuns: RowRun[][] = [];
    for (const [key, runs] of groupByGaps(gaps, pendingRuns, length)) {
      if (key === '' || (length > 1 && countRows(runs) < MIN_SPACING_FREQUENCY * count)) {
        remainingRuns.push(runs);
        continue;
      }
      const ends = new Int32Array(countRows(runs));
      let index = 0;
      for (const { start, end } of runs) for (let row = start; row < end; row++) ends[index++] = row;
      groups.push({ gaps: [...gaps.subarray(ends[0] - length + 1, ends[0] + 1)], ends, size: (length + 1) * n });
    }
    pendingRuns = remainingRuns.flat().sort((a, b) => a.start - b.start);
  }
  return { n, count, groups: groups.sort((a, b) => b.ends.length - a.ends.length) };
}

/**
 * The mean of x·xᵀ over `count` vectors, each of which `writeVector` writes to `buffer` at `offset`. The buffer is the
 * scratch heap, so `writeVector` must call no matrix function.
 */
export function computeMeanProducts(
  size: number,
  count: number,
  writeVector: (index: number, buffer: Float64Array, offset: number) => void,
): Matrix {
  const vectorsPerChunk = Math.min(count, Math.max(MIN_CHUNK_ROWS, Math.floor(CHUNK_SIZE / size)));
  const chunkOffset = HEAP_BASE + size * size;
  const end = chunkOffset + vectorsPerChunk * size;
  const heap = scratch.reserve(end).fill(0, HEAP_BASE, end);
  for (let chunkStart = 0; chunkStart < count; chunkStart += vectorsPerChunk) {
    const length = Math.min(vectorsPerChunk, count - chunkStart);
    for (let index = 0; index < length; index++) writeVector(chunkStart + index, heap, chunkOffset + index * size);
    // The upper triangle, four rows at a time.
    for (let i = 0, stride = 8 * size; i < size; i += 4) {
      const [vectors, sums] = [8 * (chunkOffset + i), 8 * (HEAP_BASE + i * size + i)];
      scratch.exports.addProduct(
        Math.min(4, size - i),
        length,
        size - i,
        vectors,
        8,
        stride,
        vectors,
        stride,
        sums,
        stride,
        1 / count,
      );
    }
  }
  const means = heap.slice(HEAP_BASE, chunkOffset);
  for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) means[i * size + j] = means[j * size + i];
  return means;
}

/**
 * The mean products of a group's windows. `rows` must have no missing cell. Only those of a window's last row are summed
 * over all windows: each other block equals that of one row later, except for the ends of each run of consecutive windows.
 */
export function computeWindowMoments(rows: Float64Array, n: number, { ends, size }: WindowGroup): Matrix {
  const pastSize = size - n;
  const [firstEnds, lastEnds]: number[][] = [[], []];
  for (let index = 0; index < ends.length; index++) {
    if (index === 0 || ends[index - 1] !== ends[index] - 1) firstEnds.push(ends[index]);
    if (index === ends.length - 1 || ends[index + 1] !== ends[index] + 1) lastEnds.push(ends[index]);
  }
  const rowsPerChunk = Math.max(MIN_CHUNK_ROWS, Math.floor(CHUNK_SIZE / n));
  const chunkOffset = HEAP_BASE + n * size;
  const heap = scratch.reserve(chunkOffset + rowsPerChunk * n + pastSize).fill(0, HEAP_BASE, chunkOffset);
  for (const [run, lastEnd] of lastEnds.entries()) {
    for (let end = firstEnds[run]; end <= lastEnd; end += rowsPerChunk) {
      const length = Math.min(rowsPerChunk, lastEnd + 1 - end);
      heap.set(rows.subarray(end * n - pastSize, (end + length) * n), chunkOffset);
      // Consecutive windows overlap: they are the rows of a matrix whose row stride is n.
      const [lastRows, windows] = [8 * (chunkOffset + pastSize), 8 * chunkOffset];
      scratch.exports.addProduct(
        n,
        length,
        size,
        lastRows,
        8,
        8 * n,
        windows,
        8 * n,
        8 * HEAP_BASE,
        8 * size,
        1 / ends.length,
      );
    }
  }
  const moments = createZeroMatrix(size);
  moments.set(heap.subarray(HEAP_BASE, chunkOffset), pastSize * size);
  const [entering, leaving] = [firstEnds, lastEnds].map((runEnds, shift) =>
    computeMeanProducts(pastSize, runEnds.length, (run, buffer, offset) => {
      const end = (runEnds[run] + shift) * n;
      buffer.set(rows.subarray(end - pastSize, end), offset);
    }),
  );
  const runShare = firstEnds.length / ends.length;
  for (let i = size - 1; i >= 0; i--) {
    for (let j = 0; j <= i; j++) {
      if (i < pastSize)
        moments[i * size + j] =
          moments[(i + n) * size + j + n] + runShare * (entering[i * pastSize + j] - leaving[i * pastSize + j]);
      moments[j * size + i] = moments[i * size + j];
    }
  }
  return moments;
}

/**
 * Multiplies the windows of `size` values that end at `ends` by `map`, which has `size` rows. Yields the products of a few
 * consecutive windows at a time, after the last row of the first of them. They are a view of the scratch heap, so
 * the caller must call no matrix function before the iteration ends.
 */
export function* mapWindows(
  rows: Float64Array,
  n: number,
  ends: Int32Array,
  size: number,
  map: Matrix,
): Generator<[number, Matrix]> {
  const width = map.length / size;
  const rowsPerChunk = Math.max(MIN_CHUNK_ROWS, Math.floor(CHUNK_SIZE / n));
  const productOffset = HEAP_BASE + map.length;
  const chunkOffset = productOffset + rowsPerChunk * width;
  const heap = scratch.reserve(chunkOffset + rowsPerChunk * n + size);
  heap.set(map, HEAP_BASE);
  for (let index = 0, length = 1; index < ends.length; index += length, length = 1) {
    const end = ends[index];
    while (length < rowsPerChunk && ends[index + length] === end + length) length++;
    heap.set(rows.subarray((end + 1) * n - size, (end + length) * n), chunkOffset);
    const products = heap.subarray(productOffset, productOffset + length * width).fill(0);
    scratch.exports.addProduct(
      length,
      size,
      width,
      8 * chunkOffset,
      8 * n,
      8,
      8 * HEAP_BASE,
      8 * width,
      8 * productOffset,
      8 * width,
      1,
    );
    yield [end, products];
  }
}

/** Concatenates the given `rows` of `values`, which has n columns. */
export function selectRows(values: Float64Array, n: number, rows: ArrayLike<number>): Float64Array {
  const selected = new Float64Array(rows.length * n);
  for (let index = 0; index < rows.length; index++)
    selected.set(values.subarray(rows[index] * n, (rows[index] + 1) * n), index * n);
  return selected;
}

/** The indices of a window's lagged values and of its last row. */
export const splitWindowIndices = (n: number, size: number): [number[], number[]] => [
  range(size - n),
  range(n, size - n),
];
