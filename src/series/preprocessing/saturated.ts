import { log } from '../numeric/kernels.ts';
import { factorizeCholesky, getSubmatrix, type Matrix, range } from '../numeric/matrix.ts';
import { fitAutoregression } from './autoregression.ts';
import { memoizePerSample, type Sample } from './sample.ts';
import type { WindowGroup } from './windows.ts';

/** An unrestricted fit of a group needs this many more rows than its windows have values. */
const MIN_EXTRA_ROWS = 10;
/** The fraction of all rows above which one group's deviance is extrapolated to the sample. */
const MIN_DOMINANT_FRACTION = 0.98;

/** The unrestricted autoregression, against which a model is tested. */
export interface SaturatedFit {
  deviance: number;
  parameterCount: number;
  /** Bartlett's correction, which gives the likelihood ratio the mean of its χ² distribution at any sample size. */
  correction: number;
}

/** Fits one group, whose first `inputCount` variables are not predicted. `undefined` if it has too few rows. */
export function fitSaturated(
  n: number,
  { size, ends }: WindowGroup,
  moments: Matrix,
  inputCount: number,
): SaturatedFit | undefined {
  const count = ends.length;
  if (count < size + MIN_EXTRA_ROWS) return undefined;
  // Inputs may be exactly collinear with their lags; a ridge of 1e-9 keeps the regression defined.
  const { covariance } = fitAutoregression(
    n,
    size,
    moments.map((value, index) => (index % (size + 1) === 0 ? value + 1e-9 : value)),
  );
  const predictedCount = n - inputCount;
  const logDeterminant =
    factorizeCholesky(n, covariance) - factorizeCholesky(inputCount, getSubmatrix(n, covariance, range(inputCount)));
  const parameterCount = predictedCount * (size - predictedCount) + (predictedCount * (predictedCount + 1)) / 2;
  const expected = range(predictedCount, size - predictedCount).reduce(
    (sum, regressorCount) => sum - count * log(1 - (regressorCount + 1) / count),
    0,
  );
  if (!Number.isFinite(logDeterminant)) return undefined;
  return {
    deviance: count * (logDeterminant + predictedCount),
    parameterCount,
    correction: parameterCount / expected,
  };
}

/** The deviance of the unrestricted autoregression: a lower bound for every model with at most `lags` lags. */
export const getMinDeviance = memoizePerSample((sample: Sample, lags: number): number => {
  const { groups, products } = sample.getMoments(lags);
  const saturated = fitSaturated(sample.n, groups[0], products[0], sample.panel.inputs.length);
  const rowFraction = groups[0].ends.length / sample.transitionCount;
  return saturated && rowFraction > MIN_DOMINANT_FRACTION ? saturated.deviance / rowFraction : -Infinity;
});
