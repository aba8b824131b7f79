import { createSeededRandom, type Random } from '../../core/random.ts';
import { BandedMatrix } from '../numeric/banded.ts';
import { createZeroMatrix, type Matrix } from '../numeric/matrix.ts';
import { computeWindowPrecision, type Prediction } from './autoregression.ts';
import type { Panel } from './panel.ts';
import { computeWindowMoments, type Windows } from './windows.ts';

/**
 * One group's windows with missing cells, as triples: the start offset, and the start and end of the range in
 * `missingCellIndices`.
 */
type IncompleteWindows = Int32Array;

/**
 * Treats the missing cells as latent variables. Given the autoregression they are jointly normal with a banded
 * precision, so the expected moments and the observed-data likelihood cost time about linear in their count.
 */
export class MissingValueImputer {
  /** For each group, the expected mean products from the last `imputeMoments` call. */
  readonly moments: Matrix[];
  /** The rows, with each missing cell at its expected value immediately after `imputeMoments`. */
  readonly rows: Float64Array;
  readonly missingCellIndices: Int32Array;
  /** The approximate multiplication count of `imputeMoments`, weighted by the cost of plain JavaScript. */
  readonly operationCount: number;
  private readonly windows: Windows;
  private readonly observedMoments: Matrix[];
  private readonly incompleteWindows: IncompleteWindows[];
  private readonly precision: BandedMatrix;
  private readonly means: Float64Array;
  /** The missing cells without a predictor, which have a standard normal prior. */
  private readonly unpredictedCells: number[];
  private readonly inputCount: number;

  constructor(panel: Panel, windows: Windows, missingCellIndices: Int32Array) {
    const { n, groups } = windows;
    this.windows = windows;
    this.missingCellIndices = missingCellIndices;
    this.inputCount = panel.inputs.length;
    this.rows = missingCellIndices.length > 0 ? panel.rows.map((value) => value || 0) : panel.rows;
    this.observedMoments = groups.map((group) => computeWindowMoments(this.rows, n, group));
    this.moments = this.observedMoments.map((moments) => (missingCellIndices.length > 0 ? moments.slice() : moments));
    this.means = new Float64Array(missingCellIndices.length);
    this.unpredictedCells = [...missingCellIndices.keys()].filter(
      (index) =>
        panel.gaps[Math.floor(missingCellIndices[index] / n)] === 0 || missingCellIndices[index] % n < this.inputCount,
    );
    const bandEnds = Int32Array.from(missingCellIndices.keys());
    let operationCount = 0;
    this.incompleteWindows = groups.map(({ ends, size }) => {
      const incompleteWindows: number[] = [];
      for (
        let index = 0, firstMissing = 0, missingEnd = 0;
        index < ends.length && missingCellIndices.length > 0;
        index++
      ) {
        const start = (ends[index] + 1) * n - size;
        while (missingCellIndices[firstMissing] < start) firstMissing++;
        while (missingCellIndices[missingEnd] < start + size) missingEnd++;
        if (missingEnd === firstMissing) continue;
        incompleteWindows.push(start, firstMissing, missingEnd);
        bandEnds[firstMissing] = Math.max(bandEnds[firstMissing], missingEnd - 1);
        operationCount += (missingEnd - firstMissing) * (2 * size + 2 * (missingEnd - firstMissing));
      }
      return Int32Array.from(incompleteWindows);
    });
    for (let index = 1; index < bandEnds.length; index++)
      bandEnds[index] = Math.max(bandEnds[index], bandEnds[index - 1]);
    this.precision = new BandedMatrix(bandEnds);
    this.operationCount = 6 * (operationCount + this.precision.cost);
  }

  /**
   * Zeroes the missing cells in `rows` and writes their values to `means`. Returns the log-determinant of their
   * precision.
   */
  private solveMeans(predictions: Prediction[], random?: Random): number {
    const { missingCellIndices, means, rows, precision, windows } = this;
    precision.values.fill(0);
    means.fill(0);
    for (let index = 0; index < missingCellIndices.length; index++) rows[missingCellIndices[index]] = 0;
    for (const index of this.unpredictedCells) precision.values[precision.rowOffsets[index] + index] = 1;
    for (const [group, incompleteWindows] of this.incompleteWindows.entries()) {
      if (incompleteWindows.length === 0) continue;
      this.accumulateNormalEquations(
        incompleteWindows,
        windows.groups[group].size,
        computeWindowPrecision(windows.n, predictions[group], this.inputCount),
      );
    }
    return precision.solve(means, random);
  }

  /**
   * Returns the rows with the missing cells sampled under a fixed seed. Expected values are smoother than data and
   * would appear as autocorrelation in any test on the rows.
   */
  sampleRows(predictions: Prediction[]): Float64Array {
    const { missingCellIndices, means } = this;
    if (missingCellIndices.length === 0) return this.rows;
    const rows = this.rows.slice();
    this.solveMeans(predictions, createSeededRandom(missingCellIndices.length));
    for (let index = 0; index < missingCellIndices.length; index++) rows[missingCellIndices[index]] = means[index];
    return rows;
  }

  /** Updates `moments` and returns the term that converts their deviance to that of the observed cells. */
  imputeMoments(predictions: Prediction[]): number {
    const { missingCellIndices, means, rows, precision } = this;
    if (missingCellIndices.length === 0) return 0;
    let devianceCorrection = this.solveMeans(predictions) - missingCellIndices.length;
    for (const index of this.unpredictedCells)
      devianceCorrection += means[index] * means[index] + precision.values[precision.rowOffsets[index] + index];
    // Each product with a missing cell is added to one side of the diagonal, so a product of two missing cells counts
    // half.
    for (let index = 0; index < missingCellIndices.length; index++) rows[missingCellIndices[index]] = means[index] / 2;
    for (const group of this.incompleteWindows.keys()) this.updateMoments(group);
    for (let index = 0; index < missingCellIndices.length; index++) rows[missingCellIndices[index]] = means[index];
    return devianceCorrection;
  }

  private accumulateNormalEquations(incompleteWindows: IncompleteWindows, size: number, weights: Matrix): void {
    const { missingCellIndices, means, rows } = this;
    const { values, rowOffsets } = this.precision;
    for (let offset = 0; offset < incompleteWindows.length; offset += 3) {
      const start = incompleteWindows[offset];
      const missingEnd = incompleteWindows[offset + 2];
      for (let a = incompleteWindows[offset + 1]; a < missingEnd; a++) {
        const row = (missingCellIndices[a] - start) * size;
        let weightedSum = 0;
        for (let k = 0; k < size; k++) weightedSum += weights[row + k] * rows[start + k];
        means[a] -= weightedSum;
        for (let b = a; b < missingEnd; b++) values[rowOffsets[a] + b] += weights[row + missingCellIndices[b] - start];
      }
    }
  }

  private updateMoments(group: number): void {
    const { missingCellIndices, means, rows } = this;
    const { values, rowOffsets } = this.precision;
    const { size, ends } = this.windows.groups[group];
    const [incompleteWindows, observedMoments, moments, halfMoments] = [
      this.incompleteWindows[group],
      this.observedMoments[group],
      this.moments[group],
      createZeroMatrix(size),
    ];
    for (let offset = 0; offset < incompleteWindows.length; offset += 3) {
      const start = incompleteWindows[offset];
      const missingEnd = incompleteWindows[offset + 2];
      for (let a = incompleteWindows[offset + 1]; a < missingEnd; a++) {
        const row = (missingCellIndices[a] - start) * size;
        const mean = means[a];
        for (let k = 0; k < size; k++) halfMoments[row + k] += mean * rows[start + k];
        halfMoments[row + missingCellIndices[a] - start] += values[rowOffsets[a] + a] / 2;
        for (let b = a + 1; b < missingEnd; b++)
          halfMoments[row + missingCellIndices[b] - start] += values[rowOffsets[a] + b];
      }
    }
    for (let i = 0; i < size; i++) {
      for (let j = 0; j < size; j++)
        moments[i * size + j] =
          observedMoments[i * size + j] + (halfMoments[i * size + j] + halfMoments[j * size + i]) / ends.length;
    }
  }
}
