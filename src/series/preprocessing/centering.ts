import {
  addScaled,
  computeSpectralRadius,
  createZeroMatrix,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
} from '../numeric/matrix.ts';
import { fitShrunkAutoregression } from './autoregression.ts';
import type { Panel } from './panel.ts';
import type { Windows } from './windows.ts';

/** The bias is about 1/length and the standard error 1/√rows. No correction is made below this squared ratio. */
const MIN_SQUARED_BIAS_RATIO = 0.02;
const MAX_RECORDING_LENGTH = 400;
const ITERATION_COUNT = 25;
/** Closer to a unit root, the long-run variance cannot be estimated from short recordings. */
const MAX_SPECTRAL_RADIUS = 0.97;

/** For one group and each pair of its rows: the weight of each lag, from −maxLag to maxLag, in the centering loss. */
type LagWeights = Float64Array[];

/** The orthonormal constant vector, and the linear one if `hasLinearTerm`. */
function buildOrthonormalBasis(length: number, hasLinearTerm: boolean): number[][] {
  const slope = range(length).map((row) => row - (length - 1) / 2);
  const vectors = [slope.map(() => 1), ...(hasLinearTerm && length > 2 ? [slope] : [])];
  return vectors.map((vector) => {
    const norm = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
    return vector.map((value) => value / norm);
  });
}

/** Adds the weights for recordings of one length. `ends[row]` counts the windows that end at `row`. */
function addWeights(weights: LagWeights, lags: number, ends: Float64Array, hasLinearTerm: boolean): void {
  const { length } = ends;
  const maxLag = (weights[0].length - 1) / 2;
  const basis = buildOrthonormalBasis(length, hasLinearTerm);
  for (let a = 0; a <= lags; a++) {
    for (let b = 0; b <= lags; b++) {
      const pairWeights = weights[a * (lags + 1) + b];
      for (const u of basis) {
        const crossTerms = basis.map(() => 0);
        for (let end = lags; end < length; end++) {
          const [t, s] = [end - lags + a, end - lags + b];
          for (let r = 0; ends[end] > 0 && r < length; r++) {
            pairWeights[maxLag + r - s] += ends[end] * u[t] * u[r];
            pairWeights[maxLag + t - r] += ends[end] * u[s] * u[r];
          }
          for (const [k, v] of basis.entries()) crossTerms[k] += ends[end] * u[t] * v[s];
        }
        for (const [k, v] of basis.entries())
          for (let r = 0; r < length; r++)
            for (let q = 0; q < length; q++) pairWeights[maxLag + r - q] -= crossTerms[k] * u[r] * v[q];
      }
    }
  }
}

/**
 * Centering a short recording removes part of the system's variation, which biases every autocovariance downward. The
 * loss is a known linear function of the autocovariances, so it can be added back.
 */
export class CenteringCorrection {
  private readonly windows: Windows;
  private readonly maxLag: number;
  private readonly weights: LagWeights[];

  static isRequired({ recordings, gaps, isDetrended }: Panel): boolean {
    const length = gaps.length / recordings.length;
    return (
      recordings.length > 1 &&
      length <= MAX_RECORDING_LENGTH / 2 &&
      ((isDetrended ? 4 : 1) * recordings.length) / length > MIN_SQUARED_BIAS_RATIO
    );
  }

  constructor({ recordings, gaps, isDetrended }: Panel, windows: Windows) {
    const shortRecordings = recordings.filter(({ start, end }) => end - start <= MAX_RECORDING_LENGTH);
    this.windows = windows;
    this.maxLag = shortRecordings.reduce((maxLength, { start, end }) => Math.max(maxLength, end - start), 1);
    this.weights = windows.groups.map((group) => {
      const lags = group.gaps.length;
      const weights = range((lags + 1) ** 2).map(() => new Float64Array(2 * this.maxLag + 1));
      const isEnd = new Uint8Array(gaps.length);
      for (const row of group.ends) isEnd[row] = 1;
      const endsByLength = new Map<number, Float64Array>();
      for (const { start, end } of shortRecordings) {
        const ends = endsByLength.getOrInsertComputed(end - start, (length) => new Float64Array(length));
        for (let row = start; row < end; row++) ends[row - start] += isEnd[row] / group.ends.length;
      }
      for (const ends of endsByLength.values()) addWeights(weights, lags, ends, isDetrended);
      return weights;
    });
  }

  /**
   * Finds by fixed-point iteration the autocovariances, by lag, that give the largest group `moments` after centering.
   */
  estimateAutocovariances(moments: Matrix, persistence: number[]): Matrix[] {
    const { n, groups } = this.windows;
    const { size, gaps } = groups[0];
    const pastSize = size - n;
    let autocovariances: Matrix[] = [];
    for (let iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      const correctedMoments = this.computeLoss(0, autocovariances);
      addScaled(correctedMoments, 1, moments);
      const companion = createZeroMatrix(pastSize);
      for (let index = 0; index < pastSize - n; index++) companion[index * pastSize + index + n] = 1;
      companion.set(
        fitShrunkAutoregression(groups[0], correctedMoments, persistence).predictor,
        (pastSize - n) * pastSize,
      );
      const damping = Math.min(1, MAX_SPECTRAL_RADIUS / computeSpectralRadius(pastSize, companion, 7));
      let history = getSubmatrix(size, correctedMoments, range(pastSize, n), range(n, pastSize));
      autocovariances = [];
      for (let lag = 0; lag < this.maxLag; lag++) {
        autocovariances.push(history.subarray((gaps.length - 1) * n * n));
        history = multiplyMatrices([pastSize, pastSize, n], companion, history).map((value) => damping * value);
      }
    }
    return autocovariances;
  }

  /** The amount by which centering reduces the moments of `group`, given `autocovariances`. */
  computeLoss(group: number, autocovariances: Matrix[]): Matrix {
    const { maxLag } = this;
    const { n, groups } = this.windows;
    const { size, gaps } = groups[group];
    const loss = createZeroMatrix(size);
    for (const [pair, weights] of this.weights[group].entries()) {
      const [a, b] = [Math.floor(pair / (gaps.length + 1)), pair % (gaps.length + 1)];
      // The pair (b, a) has the transpose, and so the negative lags.
      const sum = createZeroMatrix(n);
      for (const [lag, covariance] of autocovariances.entries())
        addScaled(sum, weights[maxLag + lag] / (lag ? 1 : 2), covariance);
      for (let i = 0; i < n; i++) {
        for (let j = 0; j < n; j++) {
          loss[(a * n + i) * size + b * n + j] += sum[i * n + j];
          loss[(b * n + j) * size + a * n + i] += sum[i * n + j];
        }
      }
    }
    return loss;
  }
}
