import { exp, log } from '../numeric/kernels.ts';
import {
  addScaled,
  createZeroMatrix,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  solvePositiveDefinite,
  transposeMatrix,
} from '../numeric/matrix.ts';
import { mapWindows, splitWindowIndices, type WindowGroup } from './windows.ts';

/** The linear prediction of a window's last row from its earlier rows. */
export interface Prediction {
  /** n rows, with one column for each lagged value. */
  predictor: Matrix;
  /** The residual covariance. */
  covariance: Matrix;
}

/** Least-squares fit. All entries are NaN if the moments of the lagged values are singular. */
export function fitAutoregression(n: number, size: number, moments: Matrix): Prediction {
  const [past, current] = splitWindowIndices(n, size);
  const crossMoments = getSubmatrix(size, moments, past, current);
  const slopes = crossMoments.slice();
  if (Number.isNaN(solvePositiveDefinite(size - n, getSubmatrix(size, moments, past), slopes))) slopes.fill(Number.NaN);
  const covariance = getSubmatrix(size, moments, current);
  addScaled(covariance, -1, multiplyMatrices([n, size - n, n], crossMoments, slopes, 'left'));
  return { predictor: transposeMatrix(size - n, n, slopes), covariance };
}

/** The window moments of independent unit-variance AR(1) processes with coefficients `persistence`. */
export function computeIndependentMoments({ gaps, size }: WindowGroup, persistence: number[]): Matrix {
  const n = persistence.length;
  const moments = createZeroMatrix(size);
  for (let a = 0; a <= gaps.length; a++) {
    for (let b = a, elapsed = 0; b <= gaps.length; elapsed += gaps[b++]) {
      for (const [i, autocorrelation] of persistence.entries()) {
        const correlation = elapsed === 0 ? 1 : exp(elapsed * log(Math.max(0, autocorrelation)));
        moments[(a * n + i) * size + b * n + i] = moments[(b * n + i) * size + a * n + i] = correlation;
      }
    }
  }
  return moments;
}

/** Least squares shrunk toward `computeIndependentMoments`, more strongly for fewer rows. Defined for any row count. */
export function fitShrunkAutoregression(group: WindowGroup, moments: Matrix, persistence: number[]): Prediction {
  const { size, ends } = group;
  const pseudoCount = (size * size) / (2 * (ends.length + size));
  const shrinkage = pseudoCount / (pseudoCount + ends.length);
  const shrunkMoments = moments.map((value) => (1 - shrinkage) * value);
  addScaled(shrunkMoments, shrinkage, computeIndependentMoments(group, persistence));
  return fitAutoregression(persistence.length, size, shrunkMoments);
}

/** The linear map from a window to its prediction residual. */
export function buildResidualMap(n: number, predictor: Matrix): Matrix {
  const pastSize = predictor.length / n;
  const map = new Float64Array(n * (pastSize + n));
  for (let i = 0; i < n; i++) {
    for (let k = 0; k < pastSize; k++) map[i * (pastSize + n) + k] = -predictor[i * pastSize + k];
    map[i * (pastSize + n) + pastSize + i] = 1;
  }
  return map;
}

/**
 * The matrix H such that a window z has deviance zᵀ·H·z plus a constant. The first `inputCount` variables are not
 * predicted.
 */
export function computeWindowPrecision(n: number, { predictor, covariance }: Prediction, inputCount = 0): Matrix {
  const map = buildResidualMap(n, predictor);
  const size = map.length / n;
  const weighted = map.slice();
  solvePositiveDefinite(n, covariance, weighted);
  if (inputCount > 0) {
    const inputMap = map.slice(0, inputCount * size);
    solvePositiveDefinite(inputCount, getSubmatrix(n, covariance, splitWindowIndices(0, inputCount)[0]), inputMap);
    addScaled(weighted, -1, inputMap);
  }
  return multiplyMatrices([size, n, size], map, weighted, 'left');
}

/** The prediction residuals in row-major order; zero for a row in no group. `rows` must have no missing cell. */
export function computeResiduals(
  rows: Float64Array,
  n: number,
  groups: WindowGroup[],
  predictions: Prediction[],
): Float64Array {
  const residuals = new Float64Array(rows.length);
  for (const [group, { ends, size }] of groups.entries()) {
    const map = transposeMatrix(n, size, buildResidualMap(n, predictions[group].predictor));
    for (const [row, values] of mapWindows(rows, n, ends, size, map)) residuals.set(values, row * n);
  }
  return residuals;
}
