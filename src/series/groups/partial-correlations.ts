// The contemporaneous and the between-subject network. Each link is a partial correlation, analyzed as Fisher's z.

import type { Coroutine } from '../../core/coroutine.ts';
import {
  addScaled,
  createZeroMatrix,
  invertPositiveDefinite,
  type Matrix,
  multiplyMatrices,
  multiplySquare,
  range,
  sumValues,
} from '../numeric/matrix.ts';
import type { Slope } from './mixed-regression.ts';
import { type Estimate, poolEstimates } from './pooling.ts';
import { computeMoments } from './statistics.ts';

type Pair = [number, number];

/** Fisher's z has the variance 1/(rows − 3). */
const FISHER_DEGREES = 3;
const MAX_CORRELATION = 1 - 1e-9;
/** The between-subject network requires this many more subjects than variables. */
const MIN_EXTRA_SUBJECTS = 4;

export const listPairs = (n: number): Pair[] =>
  range(n).flatMap((i) => range(n - i - 1, i + 1).map((j): Pair => [i, j]));

function invertCovariance(n: number, covariance: Matrix): Matrix | undefined {
  const precision = createZeroMatrix(n);
  return Number.isNaN(invertPositiveDefinite(n, covariance, precision)) ? undefined : precision;
}

/** Σ v·vᵀ over `vectors`, each of length `n`. */
export function sumOuterProducts(n: number, vectors: number[][]): Matrix {
  const values = Float64Array.from(vectors.flat());
  return multiplyMatrices([n, vectors.length, n], values, values, 'left');
}

/**
 * For each of `listPairs(n)`, the pooled z of the subjects' residual vectors. The other variables are partialled out
 * with the coefficients of the whole study, so that a subject may have fewer rows than variables.
 */
export function* poolResidualCorrelations(
  n: number,
  residualsBySubject: number[][][],
): Coroutine<(Slope | undefined)[]> {
  const scatters = residualsBySubject.map((residuals) => sumOuterProducts(n, residuals));
  const totalScatter = createZeroMatrix(n);
  for (const scatter of scatters) addScaled(totalScatter, 1, scatter);
  const precision = invertCovariance(n, totalScatter);
  if (!precision) return [];
  const products = scatters.map((scatter) => multiplySquare(n, multiplySquare(n, precision, scatter), precision));
  const links = [];
  for (const [i, j] of listPairs(n)) {
    // With K the precision, the pair's residuals given the rest are K[pair, pair]⁻¹ · (K · e)[pair]. The adjugate suffices.
    const [first, second] = [
      [precision[j * n + j], -precision[i * n + j]],
      [-precision[i * n + j], precision[i * n + i]],
    ];
    const estimates = products.map((product, subject): Estimate | undefined => {
      const computeCovariance = ([a, b]: number[], [c, d]: number[]): number =>
        a * c * product[i * n + i] + (a * d + b * c) * product[i * n + j] + b * d * product[j * n + j];
      const correlation =
        computeCovariance(first, second) /
        Math.sqrt(computeCovariance(first, first) * computeCovariance(second, second));
      const degreesOfFreedom = residualsBySubject[subject].length - FISHER_DEGREES;
      return degreesOfFreedom > 0 && Math.abs(correlation) < MAX_CORRELATION
        ? { value: Math.atanh(correlation), variance: 1 / degreesOfFreedom }
        : undefined;
    });
    const available = estimates.filter((estimate) => estimate !== undefined);
    const pooled = available.length < 2 ? undefined : poolEstimates(available);
    links.push(
      pooled && {
        pooled,
        shrunken: estimates.map((estimate) => estimate && pooled.shrinkEstimate(estimate)),
        unpooled: estimates.map((estimate) => estimate?.value),
      },
    );
    yield;
  }
  return links;
}

/**
 * For each of `listPairs(n)`, the z of the subjects' true means, with its jackknife variance. An observed mean has the
 * sampling covariance `longRunCovariance / rowCount`, which is subtracted. Undefined if the remainder is not positive
 * definite, as when the subjects do not differ in some variable.
 */
export function estimateBetweenCorrelations(
  n: number,
  subjects: { means: number[]; rowCount: number }[],
  longRunCovariance: Matrix,
): Estimate[] | undefined {
  const count = subjects.length;
  if (count < n + MIN_EXTRA_SUBJECTS) return undefined;
  const grandMeans = range(n).map((node) => sumValues(subjects.map(({ means }) => means[node])) / count);
  const deviations = subjects.map(({ means }) => means.map((mean, node) => mean - grandMeans[node]));
  const scatter = sumOuterProducts(n, deviations);
  const inverseLengthSum = sumValues(subjects.map(({ rowCount }) => 1 / rowCount));
  const pairs = listPairs(n);
  const computeScores = (excludedIndex?: number): number[] | undefined => {
    const covariance = scatter.slice();
    let [size, samplingWeight] = [count, inverseLengthSum];
    if (excludedIndex !== undefined) {
      addScaled(covariance, -count / (count - 1), sumOuterProducts(n, [deviations[excludedIndex]]));
      [size, samplingWeight] = [count - 1, inverseLengthSum - 1 / subjects[excludedIndex].rowCount];
    }
    addScaled(covariance, (-samplingWeight * (size - 1)) / size, longRunCovariance);
    const precision = invertCovariance(n, covariance);
    return (
      precision &&
      pairs.map(([i, j]) => Math.atanh(-precision[i * n + j] / Math.sqrt(precision[i * n + i] * precision[j * n + j])))
    );
  };
  const scores = computeScores();
  const replicates = range(count)
    .map(computeScores)
    .filter((replicate) => replicate !== undefined);
  if (replicates.length < count) return undefined;
  return scores?.map((value, pair) => ({
    value,
    variance: (computeMoments(replicates.map((replicate) => replicate[pair])).variance * (count - 1) ** 2) / count,
  }));
}
