import { createZeroMatrix, invertPositiveDefinite, type Matrix, multiplyMatrices } from '../numeric/matrix.ts';
import { computeMeanProducts, selectRows } from './windows.ts';

/**
 * For each edge, the ratio of its sandwich variance to its variance under independent homoscedastic residuals. Heavy
 * tails raise it, since a few rows then dominate the estimate.
 */
export interface SandwichRatios {
  /** For lag-1 effects, with the row as the source, and for contemporaneous effects. */
  lagged: Matrix;
  contemporaneous: Matrix;
  /** The larger of the two off-diagonal medians. */
  medianRatio: number;
}

/**
 * Multiplies `residuals` by their precision, so that an effect is not attributed to variables with correlated noise.
 */
export function computePartialResiduals(n: number, length: number, residuals: Float64Array): Float64Array {
  const covariance = computeMeanProducts(n, length, (row, buffer, offset) =>
    buffer.set(residuals.subarray(row * n, (row + 1) * n), offset),
  );
  for (let i = 0; i < n; i++) covariance[i * n + i] = covariance[i * n + i] * (1 + (n / length) ** 2) + 1e-12;
  const precision = createZeroMatrix(n);
  invertPositiveDefinite(n, covariance, precision);
  return multiplyMatrices([length, n, n], residuals, precision);
}

/** `residuals` are those of an autoregression on `rows`. Each of `usedRows` must have a predecessor. */
export function computeSandwichRatios(
  n: number,
  rows: Float64Array,
  residuals: Float64Array,
  usedRows: number[],
): SandwichRatios {
  const { length } = usedRows;
  const gatherRows = (values: Float64Array, lag: number): Float64Array =>
    selectRows(
      values,
      n,
      usedRows.map((row) => row - lag),
    );
  const partialResiduals = computePartialResiduals(n, length, gatherRows(residuals, 0));
  const computeCrossMoments = (a: Float64Array, b: Float64Array): Matrix =>
    multiplyMatrices([n, length, n], a, b, 'left').map((sum) => sum / length);
  const computeRatios = (sources: Float64Array): Matrix => {
    const [fourthMoments, crossMoments] = [
      computeCrossMoments(
        sources.map((value) => value * value),
        partialResiduals.map((value) => value * value),
      ),
      computeCrossMoments(sources, partialResiduals),
    ];
    const [sourceVariances, targetVariances] = [sources, partialResiduals].map((values) => {
      const meanSquares = new Float64Array(n);
      for (let index = 0; index < values.length; index++)
        meanSquares[index % n] += (values[index] * values[index]) / length;
      return meanSquares;
    });
    return fourthMoments.map(
      (value, cell) =>
        value /
          (sourceVariances[Math.floor(cell / n)] * targetVariances[cell % n] +
            2 * crossMoments[cell] * crossMoments[cell]) || 1,
    );
  };
  const [lagged, contemporaneous] = [computeRatios(gatherRows(rows, 1)), computeRatios(partialResiduals)];
  const computeOffDiagonalMedian = (matrix: Matrix): number =>
    matrix.filter((_, cell) => cell % (n + 1) > 0).sort()[(n * n - n) >> 1] ?? 1;
  // Subtract three standard errors of the ratio to allow for sampling error.
  const shrinkRatio = (ratio: number): number => Math.max(1, ratio - 3 * Math.sqrt(4 / length));
  return {
    lagged: lagged.map(shrinkRatio),
    contemporaneous: contemporaneous.map(shrinkRatio),
    medianRatio: shrinkRatio(Math.max(computeOffDiagonalMedian(lagged), computeOffDiagonalMedian(contemporaneous))),
  };
}
