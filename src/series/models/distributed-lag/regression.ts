import { computeChiSquareTail } from '../../numeric/distributions.ts';
import { HEAP_BASE, log, scratch } from '../../numeric/kernels.ts';
import { dot, getSubmatrix, type Matrix, multiplyMatrices, sumValues } from '../../numeric/matrix.ts';
import type { LaggedMoments } from './moments.ts';
import { getColumnCount } from './shape.ts';
import type { Term } from './terms.ts';

/** A floor on the share of a residual variance that one term may leave, against rounding error. */
const MIN_RESIDUAL_SHARE = 1e-12;

/**
 * The regression of one variable on fixed columns, with coefficients β ~ N(0, σ²/precision) and p(σ²) ∝ 1/σ². With
 * mean products G, N rows and P = diag(precision)/N, its log marginal likelihood is, up to a constant,
 *
 *     ½·log det P − ½·log det(G + P) − (N/2)·log(variance)
 */
export class Regression {
  /** The upper Cholesky factor of G + P, bordered by the target. Its lower triangle is undefined. */
  readonly factor: Matrix;
  /** The mean square of the residuals, plus the prior's penalty on the coefficients. */
  readonly variance: number;
  /** Of the bordered matrix: that of G + P, plus the log of `variance`. */
  private readonly logDeterminant: number;
  readonly columns: number[];
  readonly precisions: number[];
  readonly targetColumn: number;
  /** The moments and the number of the rows that obey the target's equation. */
  readonly matrix: Matrix;
  readonly rowCount: number;

  /** `terms` holds the term of each source. */
  constructor({ n, shape, pools }: LaggedMoments, totalRowCount: number, target: number, terms: (Term | undefined)[]) {
    const width = getColumnCount(shape);
    const [size, matrix, rowCount] = [n * width, pools[target].matrix, pools[target].share * totalRowCount];
    const [columns, precisions]: number[][] = [[], []];
    for (let source = 0; source < n; source++) {
      const term = terms[source];
      for (let k = 0; term && k < term.columns.length; k++) {
        columns.push(source * width + term.columns[k]);
        precisions.push(term.precisions[k] / rowCount);
      }
    }
    const { length } = columns;
    const [targetColumn, order] = [target * width, length + 1];
    const ridgeOffset = HEAP_BASE + order * order;
    const heap = scratch.reserve(ridgeOffset + order);
    for (let a = 0; a < length; a++) {
      const [row, offset] = [columns[a] * size, HEAP_BASE + a * order];
      for (let b = a; b < length; b++) heap[offset + b] = matrix[row + columns[b]];
      heap[offset + length] = matrix[row + targetColumn];
      heap[ridgeOffset + a] = precisions[a];
    }
    heap[ridgeOffset - 1] = matrix[targetColumn * (size + 1)];
    heap[ridgeOffset + length] = MIN_RESIDUAL_SHARE;
    this.logDeterminant = scratch.exports.cholesky(order, 8 * HEAP_BASE, 8 * ridgeOffset);
    this.matrix = matrix;
    this.rowCount = rowCount;
    this.columns = columns;
    this.precisions = precisions;
    this.targetColumn = targetColumn;
    this.factor = heap.slice(HEAP_BASE, ridgeOffset);
    this.variance = heap[ridgeOffset - 1] * heap[ridgeOffset - 1];
  }

  get logMarginalLikelihood(): number {
    const { precisions, logDeterminant, rowCount, variance } = this;
    return (sumValues(precisions.map(log)) - logDeterminant - (rowCount - 1) * log(variance)) / 2;
  }

  /** The mean square of the residuals in rows with the mean products `matrix`. */
  computeMeanSquare(matrix: Matrix): number {
    const { factor, columns, targetColumn } = this;
    const { length } = columns;
    const weights = new Float64Array(length + 1).fill(-1, length);
    for (let a = length - 1; a >= 0; a--) {
      for (let b = a + 1; b <= length; b++) weights[a] -= factor[a * (length + 1) + b] * weights[b];
      weights[a] /= factor[a * (length + 2)];
    }
    const products = getSubmatrix(Math.sqrt(matrix.length), matrix, [...columns, targetColumn]);
    return dot(weights, multiplyMatrices([length + 1, length + 1, 1], products, weights));
  }
}

/** Scores each term of one further source against a regression, by the Schur complement of the source's columns. */
export class TermScorer {
  private readonly n: number;
  private readonly moments: LaggedMoments;
  /** The source's products with itself and with the target, given the regression's columns. */
  private readonly gram: Matrix;
  private readonly cross: Float64Array;
  private readonly factor: Matrix;
  private readonly projection: Float64Array;

  constructor(moments: LaggedMoments) {
    const { n, shape } = moments;
    this.moments = moments;
    const width = getColumnCount(shape);
    this.n = n;
    [this.gram, this.factor] = [new Float64Array(width * width), new Float64Array(width * width)];
    [this.cross, this.projection] = [new Float64Array(width), new Float64Array(width)];
  }

  /**
   * Writes from `offset` each term's log Bayes factor against the source's absence, and its strength: the log of the
   * factor by which it divides the residual variance. A nonzero `sign` restricts the prior of the sum over the lags.
   */
  scoreTerms(
    regression: Regression,
    source: number,
    terms: Term[],
    sign: number,
    { logFactors, strengths }: { logFactors: Float64Array; strengths: Float64Array },
    offset: number,
  ): void {
    const { gram, cross, factor, projection } = this;
    const { rowCount } = regression;
    const [width, logRowCount] = [cross.length, log(rowCount)];
    this.conditionSource(regression, source);
    const confounderLogFactor = this.computeConfounderLogFactor(regression, source);
    for (let index = 1; index < terms.length; index++) {
      const { columns, precisions, lagCount, hasInnovation } = terms[index];
      let determinant = 1;
      let variance = regression.variance;
      for (let a = 0; a < columns.length; a++) {
        let diagonal = gram[columns[a] * (width + 1)];
        let sum = cross[columns[a]];
        for (let b = 0; b < a; b++) {
          let entry = gram[columns[a] * width + columns[b]];
          for (let c = 0; c < b; c++) entry -= factor[a * width + c] * factor[b * width + c];
          entry /= factor[b * (width + 1)];
          factor[a * width + b] = entry;
          diagonal -= entry * entry;
          sum -= entry * projection[b];
        }
        diagonal = Math.max(0, diagonal) + precisions[a] / rowCount;
        // Scaled by the prior, so that the product stays in range for any number of lags.
        determinant *= diagonal / precisions[a];
        factor[a * (width + 1)] = Math.sqrt(diagonal);
        projection[a] = sum / factor[a * (width + 1)];
        variance -= projection[a] * projection[a];
      }
      const strength = -log(Math.max(MIN_RESIDUAL_SHARE, variance / regression.variance));
      strengths[offset + index] = strength;
      logFactors[offset + index] = (rowCount * strength - log(determinant) - columns.length * logRowCount) / 2;
      if (hasInnovation) logFactors[offset + index] += confounderLogFactor;
      if (sign !== 0 && lagCount > 0)
        logFactors[offset + index] += this.computeLogSignFactor(terms[index], sign, variance / rowCount);
    }
  }

  /**
   * Holding a source constant takes variance from its children, but none from a variable with which it only shares a
   * confounder. This is the log-likelihood ratio of equal residual variances against a lower one in those rows.
   */
  private computeConfounderLogFactor(regression: Regression, source: number): number {
    const { experiments, pools, shape } = this.moments;
    if (experiments.length === 0) return 0;
    const target = regression.targetColumn / getColumnCount(shape);
    const held = experiments.filter(({ targets }) => targets.includes(source) && !targets.includes(target));
    const heldShare = sumValues(held.map(({ share }) => share));
    const fraction = heldShare / pools[target].share;
    const ratio =
      sumValues(held.map(({ matrix, share }) => share * regression.computeMeanSquare(matrix))) /
      (heldShare * regression.computeMeanSquare(regression.matrix));
    if (!(ratio > 0 && ratio < 1 && fraction < 1)) return 0;
    const otherRatio = (1 - fraction * ratio) / (1 - fraction);
    return (regression.rowCount / 2) * (fraction * log(ratio) + (1 - fraction) * log(otherRatio));
  }

  private conditionSource({ columns, factor, targetColumn, matrix }: Regression, source: number): void {
    const { gram, cross, n } = this;
    const { addProduct, solveTriangular } = scratch.exports;
    const [width, length] = [cross.length, columns.length];
    // Rows of the source's products: with the regression's columns, with its own, and with the target.
    const [solvedOffset, rowCount] = [HEAP_BASE + factor.length, length + width + 1];
    const heap = scratch.reserve(solvedOffset + rowCount * width);
    heap.set(factor, HEAP_BASE);
    for (let b = 0, offset = solvedOffset; b < rowCount; b++) {
      const column = b < length ? columns[b] : b < length + width ? source * width + b - length : targetColumn;
      for (let a = 0, start = (column * n + source) * width; a < width; a++) heap[offset++] = matrix[start + a];
    }
    const gramOffset = solvedOffset + length * width;
    const crossOffset = gramOffset + gram.length;
    const [solved, stride, factorStride] = [8 * solvedOffset, 8 * width, 8 * (length + 1)];
    solveTriangular(length, 8 * HEAP_BASE, 8, factorStride, width, solved, stride);
    addProduct(width, length, width, solved, 8, stride, solved, stride, 8 * gramOffset, stride, -1);
    addProduct(
      1,
      length,
      width,
      8 * (HEAP_BASE + length),
      0,
      factorStride,
      solved,
      stride,
      8 * crossOffset,
      stride,
      -1,
    );
    for (let cell = 0; cell < gram.length; cell++) gram[cell] = heap[gramOffset + cell];
    for (let a = 0; a < width; a++) cross[a] = heap[crossOffset + a];
  }

  /** The log of twice the posterior probability that the lags of the term just factorized sum to a value of this sign. */
  private computeLogSignFactor({ columns, lagCount }: Term, sign: number, variancePerRow: number): number {
    const { factor, projection } = this;
    const direction: number[] = [];
    let [mean, squaredNorm] = [0, 0];
    for (let a = 0; a < columns.length; a++) {
      const row = a * projection.length;
      direction.push(
        direction.reduce((sum, value, c) => sum - factor[row + c] * value, Number(a < lagCount)) / factor[row + a],
      );
      mean += direction[a] * projection[a];
      squaredNorm += direction[a] * direction[a];
    }
    const statistic = (mean * mean) / (squaredNorm * variancePerRow);
    const tail = computeChiSquareTail(statistic, 1);
    if (mean * sign > 0) return log(2 - tail);
    return tail > 0 ? log(tail) : -statistic / 2;
  }
}
