import { computeChiSquareTail } from '../../numeric/distributions.ts';
import {
  addScaled,
  createZeroMatrix,
  dot,
  factorizeCholesky,
  invertPositiveDefinite,
  type Matrix,
  multiplySquare,
  range,
} from '../../numeric/matrix.ts';
import type { Spectra } from './spectra.ts';

/** The moments' sampling variance is estimated from at least MIN_BATCHES batches of at most MAX_BATCH_ROWS rows. */
const MIN_BATCHES = 10;
const MAX_BATCH_ROWS = 100;
const SYMMETRY_ALPHA = 0.001;

/** The third moments of the series, after the bands that hold only noise are filtered out and the rest is whitened. */
export interface ThirdMoments {
  n: number;
  /** n × n × n, and symmetric. */
  tensor: Float64Array;
  /** The number of distinct entries of `tensor`. */
  degreesOfFreedom: number;
  /** Converts a squared distance from `tensor` to a χ². */
  weight: number;
  /** Row `i` is the filtered and whitened image of a unit of variable `i`'s signal in the lowest band. */
  whitening: Matrix;
  /** Row `i` is the covariance of the whitened series with variable `i`'s signal, per root of its standard deviation. */
  signal: Matrix;
}

/** Writes the sums of the whitened rows' triple products. */
function sumTripleProducts(n: number, rows: Float64Array, whitening: Matrix, tensor: Float64Array): void {
  const whitened = new Float64Array(n);
  tensor.fill(0);
  for (let row = 0; row < rows.length; row += n) {
    whitened.fill(0);
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) whitened[j] += rows[row + i] * whitening[i * n + j];
    for (let i = 0; i < n; i++) {
      for (let j = 0; j <= i; j++) {
        const pair = whitened[i] * whitened[j];
        for (let k = 0, offset = (i * n + j) * n; k <= j; k++) tensor[offset + k] += pair * whitened[k];
      }
    }
  }
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      for (let k = 0; k < n; k++) {
        const [high, low] = [Math.max(i, j, k), Math.min(i, j, k)];
        tensor[(i * n + j) * n + k] = tensor[(high * n + (i + j + k - high - low)) * n + low];
      }
    }
  }
}

/** Returns `undefined` if symmetry cannot be rejected, since the third moments are then uninformative. */
export function computeThirdMoments(spectra: Spectra): ThirdMoments | undefined {
  const { n, bands, count, passband } = spectra;
  const powers = spectra.computePowers();
  const noiseFloor = Math.min(...powers);
  // Wiener filter, with the weakest band treated as pure noise.
  const gains = powers.map((power) => 1 - noiseFloor / power);
  const sumFilteredPower = (getPower: (band: number) => number): number =>
    gains.reduce((sum, gain, index) => sum + gain ** 2 * getPower(index), 0) * (passband / bands.length);
  const covariance = createZeroMatrix(n).map((_, cell) => sumFilteredPower((band) => bands[band][cell]));
  const [factor, inverse] = [createZeroMatrix(n), createZeroMatrix(n)];
  if (Number.isNaN(factorizeCholesky(n, covariance, factor) + invertPositiveDefinite(n, covariance, inverse)))
    return undefined;
  const whitening = multiplySquare(n, inverse, factor);

  const [tensor, batchTensor] = [new Float64Array(n ** 3), new Float64Array(n ** 3)];
  const batchSize = n * Math.min(MAX_BATCH_ROWS, Math.ceil(count / MIN_BATCHES));
  let [sumOfSquares, batchCount] = [0, 0];
  for (const rows of spectra.filterBlocks(gains)) {
    for (let start = 0; start < rows.length; start += batchSize, batchCount++) {
      const batch = rows.subarray(start, start + batchSize);
      sumTripleProducts(n, batch, whitening, batchTensor);
      addScaled(tensor, 1 / count, batchTensor);
      sumOfSquares += dot(batchTensor, batchTensor) / (batch.length / n);
    }
  }
  const degreesOfFreedom = (n * (n + 1) * (n + 2)) / 6;
  const weight = (degreesOfFreedom * count * (batchCount - 1)) / (sumOfSquares - count * dot(tensor, tensor));
  const unit = Math.sqrt(sumFilteredPower((band) => powers[band] - noiseFloor) / (powers[0] - noiseFloor));
  if (!(computeChiSquareTail(weight * dot(tensor, tensor), degreesOfFreedom) < SYMMETRY_ALPHA && unit < Infinity))
    return undefined;

  const noiseBand = bands[powers.indexOf(noiseFloor)];
  // Bound the signal variance from below, since it is used as a divisor.
  const signalVariances = range(n).map((i) =>
    Math.max(covariance[i * n + i] / 10, covariance[i * n + i] - sumFilteredPower(() => noiseBand[i * n + i])),
  );
  for (const [i, variance] of signalVariances.entries()) covariance[i * n + i] = variance;
  const scaled = covariance.map(
    (value, cell) => value / Math.sqrt(unit * Math.sqrt(signalVariances[Math.floor(cell / n)])),
  );
  return {
    n,
    tensor,
    degreesOfFreedom,
    weight,
    whitening: whitening.map((value) => value * unit),
    signal: multiplySquare(n, scaled, whitening),
  };
}
