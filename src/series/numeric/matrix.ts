import { exp, HEAP_BASE, log, scratch } from './kernels.ts';

/** Row-major. Functions that accept `out` allocate only if it is omitted. */
export type Matrix = Float64Array;

export const createZeroMatrix = (n: number): Matrix => new Float64Array(n * n);

export function createIdentityMatrix(n: number): Matrix {
  const matrix = createZeroMatrix(n);
  for (let i = 0; i < n; i++) matrix[i * n + i] = 1;
  return matrix;
}

export function range(length: number, start = 0): number[] {
  const values: number[] = [];
  for (let index = 0; index + 1 <= length; index++) values.push(start + index);
  return values;
}

export const sumValues = (values: Iterable<number>): number => {
  let sum = 0;
  for (const value of values) sum += value;
  return sum;
};
export const clamp = (value: number, min: number, max: number): number => Math.min(max, Math.max(min, value));

/**
 * a · b for `a` of `rows × depth` and `b` of `depth × columns`. The factor named by `transposedFactor` is stored as its
 * transpose.
 */
export function multiplyMatrices(
  [rows, depth, columns]: [number, number, number],
  a: Matrix,
  b: Matrix,
  transposedFactor?: 'left' | 'right',
  out: Matrix = new Float64Array(rows * columns),
): Matrix {
  const { addMatrix, addProduct } = scratch.exports;
  const rightOffset = HEAP_BASE + rows * depth;
  const resultOffset = rightOffset + depth * columns;
  const transposeOffset = resultOffset + rows * columns;
  const end = transposeOffset + (transposedFactor === 'right' ? depth * columns : 0);
  const heap = scratch.reserve(end);
  heap.set(a.subarray(0, rows * depth), HEAP_BASE);
  heap.set(b.subarray(0, depth * columns), rightOffset);
  heap.fill(0, resultOffset, end);
  if (transposedFactor === 'right')
    addMatrix(depth, columns, 8 * rightOffset, 8, 8 * depth, 8 * transposeOffset, 8 * columns, 8, 1);
  const [aRow, aColumn] = transposedFactor === 'left' ? [8, 8 * rows] : [8 * depth, 8];
  const rightAddress = 8 * (transposedFactor === 'right' ? transposeOffset : rightOffset);
  addProduct(
    rows,
    depth,
    columns,
    8 * HEAP_BASE,
    aRow,
    aColumn,
    rightAddress,
    8 * columns,
    8 * resultOffset,
    8 * columns,
    1,
  );
  out.set(heap.subarray(resultOffset, transposeOffset));
  return out;
}

/** a · b */
export const multiplySquare = (n: number, a: Matrix, b: Matrix, out?: Matrix): Matrix =>
  multiplyMatrices([n, n, n], a, b, undefined, out);
/** aᵀ · b */
export const multiplyTransposedLeft = (n: number, a: Matrix, b: Matrix, out?: Matrix): Matrix =>
  multiplyMatrices([n, n, n], a, b, 'left', out);
/** a · bᵀ */
export const multiplyTransposedRight = (n: number, a: Matrix, b: Matrix, out?: Matrix): Matrix =>
  multiplyMatrices([n, n, n], a, b, 'right', out);

export function transposeMatrix(rows: number, columns: number, matrix: Matrix): Matrix {
  const out = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) out[j * rows + i] = matrix[i * columns + j];
  return out;
}

/** target += factor · source, over the length of `source`. */
export function addScaled(target: Float64Array, factor: number, source: Float64Array): void {
  for (let index = 0; index < source.length; index++) target[index] += factor * source[index];
}

/** Over the length of `a`. */
export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}

export function getSubmatrix(n: number, matrix: Matrix, rows: readonly number[], columns = rows): Matrix {
  const selected = new Float64Array(rows.length * columns.length);
  for (let i = 0, index = 0; i < rows.length; i++)
    for (let j = 0, offset = rows[i] * n; j < columns.length; j++) selected[index++] = matrix[offset + columns[j]];
  return selected;
}

/**
 * Returns the log-determinant, NaN unless `matrix` is positive definite, and writes the lower Cholesky factor to
 * `factor`.
 */
export function factorizeCholesky(n: number, matrix: Matrix, factor?: Matrix): number {
  const heap = scratch.reserve(HEAP_BASE + n * n);
  heap.set(matrix.subarray(0, n * n), HEAP_BASE);
  const logDeterminant = scratch.exports.cholesky(n, 8 * HEAP_BASE, 0);
  for (let i = 0; factor && i < n; i++) for (let j = 0; j <= i; j++) factor[i * n + j] = heap[HEAP_BASE + j * n + i];
  return logDeterminant;
}

/** Replaces `right` by matrix⁻¹ · right. Returns the log-determinant, NaN unless `matrix` is positive definite. */
export function solvePositiveDefinite(n: number, matrix: Matrix, right: Matrix): number {
  const offset = HEAP_BASE + n * n;
  const heap = scratch.reserve(offset + right.length);
  const logDeterminant = factorizeCholesky(n, matrix);
  heap.set(right, offset);
  if (n > 0) scratch.exports.solve(n, 8 * HEAP_BASE, right.length / n, 8 * offset);
  right.set(heap.subarray(offset, offset + right.length));
  return logDeterminant;
}

/** Writes the inverse of `matrix` to `out`. Returns the log-determinant, NaN unless `matrix` is positive definite. */
export function invertPositiveDefinite(n: number, matrix: Matrix, out: Matrix): number {
  out.fill(0);
  for (let i = 0; i < n; i++) out[i * n + i] = 1;
  return solvePositiveDefinite(n, matrix, out);
}

/**
 * The sweep operator: regresses every other variable on `pivot`, in place. After sweeping a set, its block holds minus
 * its inverse, its rows hold the coefficients, and the rest is the residual covariance. `isReverse` undoes a sweep.
 */
export function sweepPivot(size: number, matrix: Matrix, pivot: number, isReverse = false): void {
  const row = pivot * size;
  const variance = matrix[row + pivot];
  const sign = isReverse ? -1 : 1;
  for (let i = 0; i < size; i++) {
    if (i === pivot) continue;
    const slope = matrix[i * size + pivot] / variance;
    for (let j = 0, offset = i * size; j < size; j++) matrix[offset + j] -= slope * matrix[row + j];
    matrix[i * size + pivot] = sign * slope;
  }
  for (let j = 0; j < size; j++) matrix[row + j] /= sign * variance;
  matrix[row + pivot] = -1 / variance;
}

/** By Gelfand's formula, which converges from above: the norm of a high power, computed by repeated squaring. */
export function computeSpectralRadius(n: number, matrix: Matrix, squarings = 30): number {
  const power = matrix.slice(0, n * n);
  let logRadius = 0;
  for (let step = 0; step <= squarings; step++) {
    const norm = Math.sqrt(dot(power, power));
    if (norm === 0) return 0;
    logRadius += log(norm) / 2 ** step;
    for (let index = 0; index < power.length; index++) power[index] /= norm;
    multiplySquare(n, power, power, power);
  }
  return exp(logRadius);
}

/** Scales `covariance` to correlations. The rows and columns of the `ignored` variables are zero. */
export function computeCorrelations(n: number, covariance: Matrix, ignored: number[] = []): Matrix {
  const scales = range(n).map((node) => (ignored.includes(node) ? Infinity : Math.sqrt(covariance[node * (n + 1)])));
  return covariance.map((value, cell) => value / scales[Math.floor(cell / n)] / scales[cell % n]);
}

export const squareEntries = (values: Matrix): Matrix => values.map((value) => value * value);
