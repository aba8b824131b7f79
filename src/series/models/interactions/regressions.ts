import {
  addScaled,
  createZeroMatrix,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
} from '../../numeric/matrix.ts';
import { fitAutoregression } from '../../preprocessing/autoregression.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { computeMeanProducts } from '../../preprocessing/windows.ts';
import { getCandidateTerms, getLaggedRow, hasSharedTerms, type RegressionTerm } from './terms.ts';

const RIDGE = 1e-9;

/** One variable's regression on its candidate terms. */
export interface InteractionRegression {
  terms: RegressionTerm[];
  /** The covariance matrix of the terms, with the target last. */
  moments: Matrix;
  size: number;
  /** The residual variance with all terms included; `undefined` if there are too few rows. */
  minResidualVariance?: number;
}

/**
 * The covariance matrix of `terms` followed by `targets`. If `isContinuous`, a target is an increment, and a term is
 * its mean over the two endpoints of the step.
 */
function computeCovariances(sample: Sample, terms: RegressionTerm[], targets: number[], isContinuous: boolean): Matrix {
  const { n, imputedRows: rows, panel } = sample;
  const { groups, centeringLosses: losses } = sample.getMoments(1);
  const size = terms.length + targets.length;
  const getTermValue = (factors: number[], offset: number): number =>
    factors.length > 1 ? rows[offset + factors[0]] * rows[offset + factors[1]] : rows[offset + factors[0]];
  const raw = computeMeanProducts(size + 1, sample.transitionCount, (index, buffer, offset) => {
    const end = groups[0].ends[index];
    for (const { factors, lag } of terms) {
      const laggedValue = getTermValue(factors, getLaggedRow(panel.gaps, end, lag) * n);
      buffer[offset++] = isContinuous ? (laggedValue + getTermValue(factors, end * n)) / 2 : laggedValue;
    }
    for (const target of targets)
      buffer[offset++] = rows[end * n + target] - (isContinuous ? rows[(end - 1) * n + target] : 0);
    buffer[offset] = 1;
  });
  const getMean = (index: number): number => raw[size * (size + 1) + index];
  const moments = createZeroMatrix(size).map((_, index) => {
    const [i, k] = [Math.floor(index / size), index % size];
    return raw[i * (size + 1) + k] - getMean(i) * getMean(k);
  });
  if (losses) {
    // The other models restore the variance lost by centring short recordings; without the same correction this one
    // would appear to fit better.
    const projection = new Float64Array(size * 2 * n);
    const setWeights = (row: number, node: number, [previousWeight, currentWeight]: number[]): void => {
      [projection[row * 2 * n + node], projection[row * 2 * n + n + node]] = [previousWeight, currentWeight];
    };
    for (let node = 0; node < n; node++) setWeights(node, node, isContinuous ? [0.5, 0.5] : [1, 0]);
    for (const [index, target] of targets.entries())
      setWeights(terms.length + index, target, [isContinuous ? -1 : 0, 1]);
    addScaled(
      moments,
      1,
      multiplyMatrices(
        [size, 2 * n, size],
        multiplyMatrices([size, 2 * n, 2 * n], projection, losses[0]),
        projection,
        'right',
      ),
    );
  }
  return moments;
}

export function createInteractionRegressions(sample: Sample, isContinuous: boolean): InteractionRegression[] {
  const nodes = range(sample.n);
  return (hasSharedTerms(sample) ? [nodes] : nodes.map((node) => [node])).flatMap((targets) => {
    const terms = getCandidateTerms(sample, targets[0], !isContinuous);
    const { length } = terms;
    const covariances = computeCovariances(sample, terms, targets, isContinuous);
    const width = length + targets.length;
    // A binary variable is collinear with its square.
    for (let index = 0; index < length; index++)
      covariances[index * (width + 1)] = (1 + RIDGE) * covariances[index * (width + 1)] + RIDGE;
    const residualCovariance =
      2 * length < sample.transitionCount
        ? fitAutoregression(targets.length, width, covariances).covariance
        : undefined;
    return targets.map(
      (_, index): InteractionRegression => ({
        terms,
        moments: getSubmatrix(width, covariances, [...range(length), length + index]),
        size: length + 1,
        minResidualVariance: residualCovariance?.[index * (targets.length + 1)],
      }),
    );
  });
}

/** The mean squared residual at the coefficients `values`. Writes half of its gradient to `gradient`. */
export function computeMeanSquare(
  { moments, size }: InteractionRegression,
  values: Float64Array,
  gradient: Float64Array,
): number {
  const last = (size - 1) * size;
  let meanSquare = moments[last + size - 1];
  for (let k = 0; k < size - 1; k++) gradient[k] = -moments[last + k];
  for (let term = 0; term < size - 1; term++) {
    const value = values[term];
    for (let k = 0; value !== 0 && k < size - 1; k++) gradient[k] += value * moments[term * size + k];
  }
  for (let k = 0; k < size - 1; k++) meanSquare += values[k] * (gradient[k] - moments[last + k]);
  return meanSquare;
}
