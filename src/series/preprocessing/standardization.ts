import { createZeroMatrix, dot, solvePositiveDefinite } from '../numeric/matrix.ts';
import type { Panel, Recording } from './panel.ts';
import { RedundancyError } from './redundancy.ts';

/** A standard deviation below this fraction of a column's magnitude is rounding error. */
const MIN_RELATIVE_DEVIATION = 1e-13;

/** Basis functions of time, each of order 1. */
export type Basis = ((time: number) => number)[];

type RowRange = Pick<Recording, 'start' | 'end'>;

/** A linear function of time from −1 to 1 over the recording. */
export function createLinearTerm({ times }: Pick<Panel, 'times'>, { start, end }: RowRange): (time: number) => number {
  const halfDuration = (times[end - 1] - times[start]) / 2 || 1;
  return (time) => (time - times[start]) / halfDuration - 1;
}

/**
 * Subtracts from each column of a recording its mean, and its least-squares fit to the basis. Returns each column's
 * intercept and coefficients, for `evaluateFit`; the intercept of a column without values is NaN.
 */
export function subtractFit(
  { nodes, rows, times }: Pick<Panel, 'nodes' | 'rows' | 'times'>,
  { start, end }: RowRange,
  basis: Basis = [],
): number[][] {
  const n = nodes.length;
  const size = basis.length + 1;
  const terms = new Float64Array((end - start) * size).fill(1);
  for (const [k, term] of basis.entries())
    for (let row = start; row < end; row++) terms[(row - start) * size + k + 1] = term(times[row]);
  const addOuterProduct = (sumOfSquares: Float64Array, offset: number, sign: number): void => {
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++) sumOfSquares[i * size + j] += sign * terms[offset + i] * terms[offset + j];
  };
  const gramMatrix = createZeroMatrix(size);
  for (let offset = 0; offset < terms.length; offset += size) addOuterProduct(gramMatrix, offset, 1);
  // Ridge term: a column observed only at some phases of a cycle leaves the fit underdetermined.
  for (let k = 0; k < size; k++) gramMatrix[k * size + k] += k === 0 ? 1e-12 : 1e-6 * (end - start);
  return nodes.map((_, node) => {
    const [sumOfSquares, coefficients] = [gramMatrix.slice(), new Float64Array(size)];
    let firstValue = Number.NaN;
    for (let offset = 0, cell = start * n + node; offset < terms.length; offset += size, cell += n) {
      // Subtracting the first value preserves precision under a large offset.
      if (Number.isNaN(firstValue)) firstValue = rows[cell];
      rows[cell] -= firstValue;
      if (Number.isNaN(rows[cell])) addOuterProduct(sumOfSquares, offset, -1);
      else for (let k = 0; k < size; k++) coefficients[k] += terms[offset + k] * rows[cell];
    }
    if (Number.isNaN(firstValue + solvePositiveDefinite(size, sumOfSquares, coefficients))) return [firstValue];
    for (let offset = 0, cell = start * n + node; offset < terms.length; offset += size, cell += n)
      rows[cell] -= size === 1 ? coefficients[0] : dot(coefficients, terms.subarray(offset, offset + size));
    return [firstValue + coefficients[0], ...coefficients.subarray(1)];
  });
}

/** What `subtractFit` removed from a column where the basis has the values `terms`. Adding it is the inverse. */
export const evaluateFit = (coefficients: number[], terms: number[]): number =>
  terms.reduce((sum, term, index) => sum + term * coefficients[index + 1], coefficients[0]);

export function computeMeans({ nodes: { length: n }, rows }: Panel): number[] {
  const [means, counts] = [new Float64Array(n), new Float64Array(n)];
  for (let cell = 0; cell < rows.length; cell++)
    if (!Number.isNaN(rows[cell])) means[cell % n] += (rows[cell] - means[cell % n]) / ++counts[cell % n];
  return [...means];
}

/** For each column, the maximum absolute value. */
export function computeMagnitudes({ nodes, rows }: Panel): number[] {
  return nodes.map((_, node) => {
    let magnitude = 0;
    for (let index = node; index < rows.length; index += nodes.length)
      if (Math.abs(rows[index]) > magnitude) magnitude = Math.abs(rows[index]);
    return magnitude;
  });
}

/** Divides each centered column by its standard deviation. `magnitudes` are those of the data before centering. */
export function standardizePanel(
  panel: Panel,
  magnitudes: number[],
  messagePrefix: string,
  messageSuffix: string,
): void {
  const { nodes, rows, scales } = panel;
  const constantNodes = nodes.filter((_, node) => {
    const unit = magnitudes[node] / scales[node];
    let count = 0;
    let sumOfSquares = 0;
    for (let index = node; index < rows.length; index += nodes.length) {
      if (Number.isNaN(rows[index])) continue;
      count++;
      sumOfSquares += (rows[index] / unit) * (rows[index] / unit);
    }
    const standardDeviation = Math.sqrt(sumOfSquares / count);
    if (!(standardDeviation > MIN_RELATIVE_DEVIATION)) return true;
    for (let index = node; index < rows.length; index += nodes.length) rows[index] /= standardDeviation * unit;
    scales[node] *= standardDeviation * unit;
    return false;
  });
  if (constantNodes.length === 0) return;
  const reason = `is constant${messageSuffix}`;
  const columns = panel.names.filter((name) => constantNodes.includes(name)).map((node) => ({ node, reason }));
  throw new RedundancyError(columns, messagePrefix);
}
