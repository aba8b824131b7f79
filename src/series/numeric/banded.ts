import type { Random } from '../../core/random.ts';
import { sampleNormal } from './distributions.ts';
import { log } from './kernels.ts';

/**
 * A banded positive definite matrix, stored as its upper triangle. Row `i` is zero beyond column `lastColumns[i]`,
 * which is nondecreasing.
 */
export class BandedMatrix {
  readonly values: Float64Array;
  /** Entry (i, j), for i ≤ j ≤ `lastColumns[i]`, has index `rowOffsets[i] + j`. */
  readonly rowOffsets: Int32Array;
  /** Approximate number of multiplications in `solve`. */
  readonly cost: number = 0;
  private readonly lastColumns: Int32Array;
  private readonly column: Float64Array;

  constructor(lastColumns: Int32Array) {
    this.lastColumns = lastColumns;
    this.rowOffsets = new Int32Array(lastColumns.length);
    let [length, maxWidth] = [0, 0];
    for (let i = 0; i < lastColumns.length; i++) {
      const width = lastColumns[i] - i + 1;
      this.rowOffsets[i] = length - i;
      length += width;
      maxWidth = Math.max(maxWidth, width);
      this.cost += 1.5 * width * width;
    }
    this.values = new Float64Array(length);
    this.column = new Float64Array(maxWidth);
  }

  /**
   * Replaces `right` by the solution, and the matrix by the entries of its inverse within the band, by Takahashi's
   * recurrence. Returns the log-determinant. With `random`, `right` is instead a Gaussian draw whose mean is the
   * solution and whose covariance is the inverse.
   */
  solve(right: Float64Array, random?: Random): number {
    const { values, rowOffsets, lastColumns, column } = this;
    let [logDeterminant, pivotProduct] = [0, 1];
    for (let i = 0; i < lastColumns.length; i++) {
      const row = rowOffsets[i];
      const end = lastColumns[i];
      const pivot = values[row + i];
      pivotProduct *= pivot;
      if (!(pivotProduct < 1e100 && pivotProduct > 1e-100)) {
        logDeterminant += log(pivotProduct);
        pivotProduct = 1;
      }
      for (let j = i + 1; j <= end; j++) {
        const multiplier = values[row + j] / pivot;
        for (let k = j, otherRow = rowOffsets[j]; k <= end; k++) values[otherRow + k] -= multiplier * values[row + k];
        right[j] -= multiplier * right[i];
      }
    }
    for (let i = lastColumns.length - 1; i >= 0; i--) {
      const row = rowOffsets[i];
      const end = lastColumns[i];
      const reciprocal = 1 / values[row + i];
      let solution = random ? right[i] + sampleNormal(random) / Math.sqrt(reciprocal) : right[i];
      for (let j = i + 1; j <= end; j++) column[j - i] = 0;
      for (let j = i + 1; j <= end; j++) {
        const entry = values[row + j];
        const otherRow = rowOffsets[j];
        let sum = entry * values[otherRow + j];
        for (let k = j + 1; k <= end; k++) {
          sum += values[row + k] * values[otherRow + k];
          column[k - i] += entry * values[otherRow + k];
        }
        column[j - i] += sum;
        solution -= entry * right[j];
      }
      let diagonalSum = 1;
      for (let j = i + 1; j <= end; j++) {
        diagonalSum += values[row + j] * column[j - i] * reciprocal;
        values[row + j] = -column[j - i] * reciprocal;
      }
      values[row + i] = diagonalSum * reciprocal;
      right[i] = solution * reciprocal;
    }
    return logDeterminant + log(pivotProduct);
  }
}
