import type { Coroutine } from '../../../core/coroutine.ts';
import { addScaled, clamp, createZeroMatrix, type Matrix, range, sumValues } from '../../numeric/matrix.ts';
import type { FourierBlock, FourierSeries, Gain } from './fourier-series.ts';

const MAX_BANDS = 10;
/** The minimum number of values from which a band's power is estimated. */
const MIN_VALUES_PER_BAND = 40;
/** The fraction of the weakest band's power that is attributed to noise. */
const NOISE_SHARE = 0.9;
/** Bands with a lower signal share are used to estimate the noise. */
const NOISE_BAND_SIGNAL_SHARE = 0.2;
/** If the noise bands retain more than this fraction of the peak band's signal, the noise is unidentifiable. */
const MAX_RESIDUAL_SIGNAL = 0.5;

/** As a weight, the cube keeps a correlation's sign and suppresses spurious correlations. */
export const computeCube = (value: number): number => value * value * value;

export interface Correlations {
  n: number;
  values: Matrix;
  /** For each variable: the noise fraction of its variance, and its relative standard deviation. */
  noiseShares: number[];
  standardDeviations: number[];
}

/** Weights each frequency band by its signal share. The noise is white, so the weakest band gives its level. */
export class MatchedFilter {
  readonly fourier: FourierSeries;
  /** For each band, from the lowest: its power, and the signal fraction of that power. */
  readonly powers: number[];
  readonly signalShares: number[];
  /** For each band, its weight in the correlations. */
  private readonly weights: number[];
  /** The effective sample size per row after the filter of `computeCorrelations`. */
  readonly efficiency: number;

  constructor(fourier: FourierSeries) {
    this.fourier = fourier;
    const { n, count, passband } = fourier;
    this.powers = fourier.computePowers(clamp(Math.floor((n * count * passband) / MIN_VALUES_PER_BAND), 1, MAX_BANDS));
    const minPower = Math.min(...this.powers.filter((power) => power > 0));
    this.signalShares = this.powers.map((power) => Math.max(0, 1 - (NOISE_SHARE * minPower) / power));
    // If most bands are noise, small signal shares reflect colored noise, such as respiration, and are shrunk by
    // squaring.
    const medianShare = this.signalShares.toSorted((a, b) => a - b)[this.signalShares.length >> 1];
    const shrinkage = clamp(2 - 4 * medianShare, 0, 1);
    this.weights = this.signalShares.map((share) => share * (1 - shrinkage + shrinkage * share));
    this.efficiency =
      (passband * sumValues(this.weights) ** 2) /
      sumValues(this.weights.map((weight) => weight * weight)) /
      this.weights.length;
  }

  createGain(getBandGain: (share: number, power: number) => number): Gain {
    const gains = this.signalShares.map((share, band) => (share > 0 ? getBandGain(share, this.powers[band]) : 0));
    return (frequency) => gains[Math.floor((frequency / this.fourier.passband) * gains.length)] ?? 0;
  }

  /**
   * Correlations after the filter that best detects weak ones: it whitens the signal and attenuates bands dominated by
   * noise.
   */
  *computeCorrelations(blocks?: FourierBlock[]): Coroutine<Correlations> {
    const { fourier, signalShares, weights, powers } = this;
    const { n } = fourier;
    const sums = createZeroMatrix(n);
    const isNoiseBand = (share: number): boolean => share > 0 && share < NOISE_BAND_SIGNAL_SHARE;
    const [peakBand, noiseCovariance] = [signalShares.indexOf(Math.max(...signalShares)), createZeroMatrix(n)];
    let [peakCovariance, totalGain] = [sums, 0];
    for (const [band, share] of signalShares.entries()) {
      if (share === 0) continue;
      const covariance = yield* fourier.computeCovariance(band, signalShares.length, false, blocks);
      addScaled(sums, weights[band] / powers[band], covariance);
      totalGain += weights[band] / powers[band];
      if (band === peakBand) peakCovariance = covariance;
      if (isNoiseBand(share)) addScaled(noiseCovariance, 1 / signalShares.filter(isNoiseBand).length, covariance);
    }
    const standardDeviations = range(n).map((node) => Math.sqrt(sums[node * (n + 1)]));
    const values = sums.map((sum, cell) =>
      cell % (n + 1) === 0
        ? 1
        : clamp(sum / standardDeviations[Math.floor(cell / n)] / standardDeviations[cell % n] || 0, -0.9999, 0.9999),
    );
    // Noise is independent across variables, so the covariance in the noise bands measures their residual signal.
    let [noiseBandSignal, peakBandSignal] = [0, 0];
    for (let cell = fourier.inputCount * n; cell < n * n; cell++) {
      if (cell % n < fourier.inputCount || cell % (n + 1) === 0) continue;
      const weight = computeCube(values[cell]);
      noiseBandSignal += weight * noiseCovariance[cell];
      peakBandSignal += weight * peakCovariance[cell];
    }
    const residualSignal = clamp(noiseBandSignal / peakBandSignal || 0, 0, 1);
    const noiseShares = standardDeviations.map((standardDeviation, node) => {
      const noiseLevel =
        (noiseCovariance[node * (n + 1)] - residualSignal * peakCovariance[node * (n + 1)]) / (1 - residualSignal);
      return node < fourier.inputCount || residualSignal > MAX_RESIDUAL_SIGNAL
        ? 0
        : clamp((noiseLevel * totalGain) / standardDeviation ** 2 || 0, 0, 1);
    });
    return {
      n,
      values,
      noiseShares,
      standardDeviations: standardDeviations.map((standardDeviation) => standardDeviation / Math.sqrt(totalGain)),
    };
  }

  /** The effective sample size of all recordings, estimated from the variance of their correlations. */
  *estimateEffectiveRows(): Coroutine<number> {
    const { n, blocks, scales, inputCount } = this.fourier;
    const [counts, sums, squares] = [createZeroMatrix(n), createZeroMatrix(n), createZeroMatrix(n)];
    for (const [recording, scale] of scales.entries()) {
      const { values } = yield* this.computeCorrelations(blocks.filter((block) => block.recording === recording));
      for (let cell = 0; cell < n * n; cell++) {
        if (!(scale[cell % n] && scale[Math.floor(cell / n)])) continue;
        counts[cell]++;
        sums[cell] += values[cell];
        squares[cell] += values[cell] * values[cell];
      }
    }
    let [varianceSum, pairCount] = [0, 0];
    for (let cell = inputCount * n; cell < n * n; cell++) {
      const [count, mean] = [counts[cell], sums[cell] / counts[cell]];
      if (cell % n <= Math.floor(cell / n) || count < 2) continue;
      varianceSum += (squares[cell] / count - mean * mean) / (count - 1) / (1 - mean * mean) ** 2;
      pairCount++;
    }
    return varianceSum > 0 ? pairCount / varianceSum : Infinity;
  }
}
