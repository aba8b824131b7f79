// Regression with independent normal random slopes and a residual variance for each subject. Each iteration solves for
// the means by generalized least squares, and then updates each spread from the subjects' likelihoods of that slope,
// in which the other slopes are integrated out.

import type { Coroutine } from '../../core/coroutine.ts';
import {
  addScaled,
  createZeroMatrix,
  dot,
  invertPositiveDefinite,
  type Matrix,
  multiplyMatrices,
  multiplySquare,
  range,
  sumValues,
} from '../numeric/matrix.ts';
import { type Estimate, type PooledEstimate, poolEstimates } from './pooling.ts';

/** One subject's XᵀX, Xᵀy and yᵀy. */
export interface SubjectMoments {
  gram: Matrix;
  cross: Float64Array;
  sumOfSquares: number;
  /** The row count, less the number of means that were removed. */
  degreesOfFreedom: number;
  /** The number of those means, in proportion to the rows that are used. */
  meanCount: number;
  /** By how much centering reduces Xᵀ(y − Xβ) in expectation, per unit of residual variance, at the mean slopes. */
  centeringLoss: Float64Array;
}

export interface Slope {
  pooled: PooledEstimate;
  /** For each subject, the posterior; undefined if it has no rows. */
  shrunken: (Estimate | undefined)[];
  /** For each subject, the least-squares estimate; undefined if it has too few rows or collinear regressors. */
  unpooled: (number | undefined)[];
}

export interface MixedFit {
  slopes: Slope[];
  /** For each subject, the posterior mean of all slopes. */
  coefficients: Float64Array[];
}

/** The log-likelihood of a subject's slopes β is βᵀ·linearTerm − βᵀ·information·β / 2. */
interface Likelihood {
  information: Matrix;
  linearTerm: Float64Array;
}

interface Iteration {
  means: Float64Array;
  /** For each slope, every subject's likelihood of it, and their distribution. */
  marginals: { estimates: Estimate[]; pooled: PooledEstimate }[];
  /** For each subject, the posterior mean and covariance of its slopes, given the means. */
  coefficients: Float64Array[];
  covariances: Matrix[];
}

const VARIANCE_ITERATIONS = 3;
const SPREAD_ITERATIONS = 3;
const INITIAL_SPREAD = 0.1;
/** The weight, in rows, of the pooled residual variance in that of each subject. */
const VARIANCE_PRIOR_ROWS = 4;
const MIN_RESIDUAL_VARIANCE = 1e-8;
/** An unpooled estimate requires this many residual degrees of freedom. */
const MIN_RESIDUAL_DEGREES = 3;
/** A slope whose precision is lower, in standardized units, is not identified. */
const MIN_PRECISION = 1e-6;

/** The curvature of the centering loss removes at most this share of a subject's information, in any direction. */
const MAX_INFORMATION_LOSS = 0.5;
/** The standard error of the centering correction of a mean, as a share of that correction. Set by simulation. */
const CORRECTION_ERROR = 0.25;

const multiplyVector = (matrix: Matrix, vector: Float64Array): Float64Array =>
  multiplyMatrices([vector.length, vector.length, 1], matrix, vector);

const correctCross = ({ cross, centeringLoss }: SubjectMoments, variance: number): Float64Array =>
  cross.map((value, index) => value + variance * centeringLoss[index]);

/** Returns (matrix + diag(diagonal))⁻¹, or undefined unless that is positive definite. */
function invertRegularized(matrix: Matrix, diagonal: number[]): Matrix | undefined {
  const size = diagonal.length;
  const [sum, inverse] = [matrix.slice(), createZeroMatrix(size)];
  for (const [index, value] of diagonal.entries()) sum[index * (size + 1)] += value;
  return Number.isNaN(invertPositiveDefinite(size, sum, inverse)) ? undefined : inverse;
}

function fitUnpooled(subject: SubjectMoments, variance: number): Float64Array | undefined {
  const size = subject.cross.length;
  if (subject.degreesOfFreedom < size + MIN_RESIDUAL_DEGREES) return undefined;
  const inverse = invertRegularized(subject.gram, new Array(size).fill(0));
  const isIdentified = inverse && range(size).every((index) => inverse[index * (size + 1)] < 1 / MIN_PRECISION);
  return isIdentified ? multiplyVector(inverse, correctCross(subject, variance)) : undefined;
}

const buildLikelihood = ({ gram, cross }: SubjectMoments, variance: number): Likelihood => ({
  information: gram.map((value) => value / variance),
  linearTerm: cross.map((value) => value / variance),
});

/**
 * Adds back the centering loss. That loss ℓ grows with the subject's own slopes, with the Jacobian
 * ℓ·ℓᵀ / meanCount around `meanSlopes`. Without that term the spread of self-loops is underestimated in short recordings.
 */
function buildCorrectedLikelihood(subject: SubjectMoments, variance: number, meanSlopes?: Float64Array): Likelihood {
  const { gram, cross, centeringLoss, meanCount } = subject;
  const size = cross.length;
  const inverse = centeringLoss.some(Boolean) && invertRegularized(gram, new Array(size).fill(MIN_PRECISION));
  const lostShare = inverse ? (variance * dot(centeringLoss, multiplyVector(inverse, centeringLoss))) / meanCount : 0;
  // The pooled loss is dominated by the most persistent subjects, and would overcorrect the others.
  const lossScale = Math.min(1, Math.sqrt(MAX_INFORMATION_LOSS / lostShare));
  const loss = centeringLoss.map((value) => lossScale * value);
  const weight = meanSlopes ? 1 / meanCount : 0;
  const offset = meanSlopes ? weight * dot(loss, meanSlopes) : 0;
  return {
    information: gram.map(
      (value, cell) => value / variance - weight * loss[Math.floor(cell / size)] * loss[cell % size],
    ),
    linearTerm: cross.map((value, index) => value / variance + (1 - offset) * loss[index]),
  };
}

/** A subject's likelihood of the means, with its slopes integrated out; and their posterior covariance, given the means. */
function integrateSlopes(
  { information, linearTerm }: Likelihood,
  priorPrecisions: number[],
): { precision: Matrix; score: Float64Array; covariance: Matrix } {
  const size = priorPrecisions.length;
  const covariance = invertRegularized(information, priorPrecisions) as Matrix;
  const precision = multiplySquare(size, covariance, information);
  for (let cell = 0; cell < precision.length; cell++) precision[cell] *= priorPrecisions[Math.floor(cell / size)];
  const score = multiplyVector(covariance, linearTerm).map((value, index) => priorPrecisions[index] * value);
  return { precision, score, covariance };
}

/** The posterior expectation of the residual sum of squares. */
const computeResidualSquares = (subject: SubjectMoments, coefficients: Float64Array, covariance: Matrix): number =>
  subject.sumOfSquares -
  2 * dot(coefficients, subject.cross) +
  dot(coefficients, multiplyVector(subject.gram, coefficients)) +
  dot(covariance, subject.gram);

function shrinkVariances(subjects: SubjectMoments[], residualSquares: number[]): number[] {
  const pooledVariance =
    sumValues(residualSquares) / sumValues(subjects.map(({ degreesOfFreedom }) => degreesOfFreedom));
  const priorSquares = VARIANCE_PRIOR_ROWS * Math.max(MIN_RESIDUAL_VARIANCE, pooledVariance);
  return subjects.map(
    ({ degreesOfFreedom }, index) =>
      (Math.max(0, residualSquares[index]) + priorSquares) / (degreesOfFreedom + VARIANCE_PRIOR_ROWS),
  );
}

/** One iteration, given the subjects' likelihoods, the squared spreads, and the means without the centering correction. */
function updateSlopes(likelihoods: Likelihood[], squaredSpreads: number[], uncorrectedMeans?: Float64Array): Iteration {
  const size = squaredSpreads.length;
  const priorPrecisions = squaredSpreads.map((value) => 1 / value);
  const integrals = likelihoods.map((likelihood) => integrateSlopes(likelihood, priorPrecisions));
  const [totalPrecision, totalScore] = [createZeroMatrix(size), new Float64Array(size)];
  for (const { precision, score } of integrals) {
    addScaled(totalPrecision, 1, precision);
    addScaled(totalScore, 1, score);
  }
  const meanCovariance = invertRegularized(totalPrecision, new Array(size).fill(MIN_PRECISION)) as Matrix;
  const means = multiplyVector(meanCovariance, totalScore);
  const gradients = integrals.map(({ precision, score }) =>
    multiplyVector(precision, means).map((value, index) => score[index] - value),
  );
  const marginals = range(size).map((slope) => {
    const cell = slope * (size + 1);
    const estimates = integrals.map(({ precision }, index) => {
      const weight = Math.max(MIN_PRECISION, precision[cell]);
      const variance = Math.max(MIN_RESIDUAL_VARIANCE, 1 / weight - squaredSpreads[slope]);
      return { value: means[slope] + gradients[index][slope] / weight, variance };
    });
    const correctionError = uncorrectedMeans ? CORRECTION_ERROR * (means[slope] - uncorrectedMeans[slope]) : 0;
    const extraMeanVariance = Math.max(0, meanCovariance[cell] - 1 / (totalPrecision[cell] + MIN_PRECISION));
    return { estimates, pooled: poolEstimates(estimates, extraMeanVariance + correctionError * correctionError) };
  });
  return {
    means,
    marginals,
    coefficients: gradients.map((gradient) =>
      means.map((mean, index) => mean + squaredSpreads[index] * gradient[index]),
    ),
    covariances: integrals.map(({ covariance }) => covariance),
  };
}

export function* fitMixedRegression(subjects: SubjectMoments[]): Coroutine<MixedFit> {
  let squaredSpreads = Array.from(subjects[0].cross, () => INITIAL_SPREAD ** 2);
  function* runIteration(likelihoods: Likelihood[], uncorrectedMeans?: Float64Array): Coroutine<Iteration> {
    const iteration = updateSlopes(likelihoods, squaredSpreads, uncorrectedMeans);
    squaredSpreads = iteration.marginals.map(({ pooled }) => pooled.spreadSquared);
    yield;
    return iteration;
  }
  // The variances are fitted without the centering loss. It is proportional to them, so a joint update can diverge.
  let variances = shrinkVariances(
    subjects,
    subjects.map(({ sumOfSquares }) => sumOfSquares),
  );
  let uncorrectedMeans: Float64Array | undefined;
  for (let count = 0; count < VARIANCE_ITERATIONS; count++) {
    const { means, coefficients, covariances } = yield* runIteration(
      subjects.map((subject, index) => buildLikelihood(subject, variances[index])),
    );
    uncorrectedMeans = means;
    variances = shrinkVariances(
      subjects,
      subjects.map((subject, index) => computeResidualSquares(subject, coefficients[index], covariances[index])),
    );
  }
  const buildLikelihoods = (meanSlopes?: Float64Array): Likelihood[] =>
    subjects.map((subject, index) => buildCorrectedLikelihood(subject, variances[index], meanSlopes));
  const firstFit = yield* runIteration(buildLikelihoods());
  const likelihoods = buildLikelihoods(firstFit.means);
  for (let count = 1; count < SPREAD_ITERATIONS; count++) yield* runIteration(likelihoods);
  const { marginals, coefficients } = yield* runIteration(likelihoods, uncorrectedMeans);
  const unpooledFits = subjects.map((subject, index) => fitUnpooled(subject, variances[index]));
  const slopes = marginals.map(({ estimates, pooled }, slope) => ({
    pooled,
    shrunken: estimates.map((estimate) => pooled.shrinkEstimate(estimate)),
    unpooled: unpooledFits.map((fit) => fit?.[slope]),
  }));
  return { slopes, coefficients };
}
