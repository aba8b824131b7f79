import { exp, log } from '../../numeric/kernels.ts';
import {
  addScaled,
  computeSpectralRadius,
  createZeroMatrix,
  dot,
  factorizeCholesky,
  invertPositiveDefinite,
  type Matrix,
  multiplySquare,
  multiplyTransposedLeft,
  multiplyTransposedRight,
  range,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { type ParameterBlock, ParameterLayout, type ParameterSpecification, type Parameters } from '../layout.ts';
import type { Objective } from '../objective.ts';
import { computeEdgePenalty, computeParameterPenalty } from '../penalties.ts';
import { GaussianDeviance } from './gaussian.ts';
import { createEffectBlock, type RegionalRegression } from './regional.ts';
import { SkewnessLikelihood } from './skewness.ts';
import { Spectra } from './spectra.ts';
import { computeThirdMoments } from './third-moments.ts';

/** Accurate enough to reject a reversed loop, which fits equally well but is unstable, with a gain above 1. */
const SQUARING_COUNT = 5;
/** The cost is quartic in the variable count. */
const MAX_JOINT_VARIABLES = 20;
const INITIAL_SKEW = 0.8;

/**
 * Whittle's likelihood of the bands, given the covariance C of the signal. Band b has g(b)·(C + h²·diag C) + diag N:
 * one smoothing g for all variables, a part h of each signal that its own response distorts, and white noise N.
 * Its parameters are log N, then h, then log g above the lowest band.
 */
class WhittleLikelihood {
  private readonly spectra: Spectra;
  private readonly gaussian: GaussianDeviance;
  private readonly covariance: Matrix;

  constructor(spectra: Spectra) {
    this.spectra = spectra;
    this.gaussian = new GaussianDeviance(spectra.n);
    this.covariance = createZeroMatrix(spectra.n);
  }

  /** Adds the gradients to `signalGradient` and `bandGradient`. */
  computeDeviance(
    signal: Matrix,
    bandParameters: Parameters,
    signalGradient: Matrix,
    bandGradient: Float64Array,
  ): number {
    const { gaussian, covariance } = this;
    const { n, bands, count, passband } = this.spectra;
    const noise = bandParameters.subarray(0, n).map((value) => exp(value));
    let deviance = 0;
    for (const [index, band] of bands.entries()) {
      const gain = index === 0 ? 1 : exp(bandParameters[n + index]);
      const distortion = gain * bandParameters[n] ** 2;
      for (let cell = 0; cell < n * n; cell++) covariance[cell] = gain * signal[cell];
      for (let i = 0; i < n; i++) covariance[i * n + i] += noise[i] + distortion * signal[i * n + i];
      deviance += gaussian.computeDeviance(covariance, band, (passband * count) / bands.length);
      addScaled(signalGradient, gain, gaussian.gradient);
      let distortionGradient = 0;
      for (let i = 0; i < n; i++) {
        const derivative = gaussian.gradient[i * n + i];
        bandGradient[i] += derivative * noise[i];
        distortionGradient += derivative * signal[i * n + i];
        signalGradient[i * n + i] += distortion * derivative;
      }
      bandGradient[n] += 2 * gain * bandParameters[n] * distortionGradient;
      if (index > 0) bandGradient[n + index] += gain * dot(gaussian.gradient, signal) + distortion * distortionGradient;
    }
    return deviance;
  }
}

/**
 * The high-rate limit: between samples the system reaches the equilibrium x = x·A + inputs, so independent inputs are
 * mixed by (I − A)⁻¹. The parameters are A, the inputs' log standard deviations, those of `WhittleLikelihood`, and
 * those of `SkewnessLikelihood`.
 */
export function createJointObjective(sample: Sample, regional: RegionalRegression): Objective | undefined {
  if (sample.n > MAX_JOINT_VARIABLES || sample.panel.inputs.length > 0) return undefined;
  const spectra = new Spectra(regional.filter.fourier);
  const { n, count, bands, passband } = spectra;
  const thirdMoments =
    bands.length > 1 && 2 * count >= spectra.fourier.count ? computeThirdMoments(spectra) : undefined;
  if (!thirdMoments) return undefined;
  const bandsOffset = n * n + n;
  const skewOffset = bandsOffset + n + bands.length;
  const powers = spectra.computePowers();
  const noiseFloor = 0.9 * Math.min(...powers);
  const skewError = Math.sqrt(count / thirdMoments.weight);
  // Saturation can mask the sign of the inputs' skewness, and the wrong sign reverses every edge.
  const skew = (regional.orienter?.positiveProbability ?? 1) > 0.5 ? INITIAL_SKEW : -INITIAL_SKEW;
  const unit = 1 / Math.sqrt(passband * count);
  const penalty = computeParameterPenalty(sample);
  const createFreeBlock = (
    name: string,
    starts: number[],
    error: number,
    overrides?: Partial<ParameterSpecification>,
  ): ParameterBlock => ({
    name,
    rows: 1,
    columns: starts.length,
    describeParameter: (_, index) => ({
      role: 'free',
      start: starts[index],
      priorMean: starts[index],
      scale: error * unit,
      priorDeviation: 10,
      penalty,
      ...overrides,
    }),
  });
  const repeatValue = (value: number): number[] => range(n).map(() => value);
  const layout = new ParameterLayout(n, [
    createEffectBlock(sample, computeEdgePenalty(sample), 1.5 * unit),
    createFreeBlock('strengths', repeatValue(log((powers[0] - noiseFloor) / 2) / 2), 2),
    createFreeBlock('scanner noise', repeatValue(log(noiseFloor)), 2),
    createFreeBlock('distortion', [0.2], 0.5),
    createFreeBlock(
      'gains',
      powers.slice(1).map((power) => log((power - noiseFloor) / (powers[0] - noiseFloor))),
      5,
    ),
    createFreeBlock('skews', repeatValue(skew), skewError, { startDeviation: 1, priorDeviation: 2 }),
    createFreeBlock('bends', repeatValue(0), skewError / 5),
  ]);
  const saturatedDeviance = bands.reduce(
    (sum, band) => sum + ((passband * count) / bands.length) * (factorizeCholesky(n, band) + n),
    0,
  );
  const whittle = new WhittleLikelihood(spectra);
  const skewness = new SkewnessLikelihood(thirdMoments);
  const [feedback, mixing, loadings, signal, signalGradient, loadingsGradient, scratch] = range(7).map(() =>
    createZeroMatrix(n),
  );
  const computeDeviance = (parameters: Parameters, gradient: Float64Array): number => {
    if (!(computeSpectralRadius(n, parameters, SQUARING_COUNT) < 1)) return Infinity;
    for (let index = 0; index < n * n; index++) feedback[index] = Number(index % (n + 1) === 0) - parameters[index];
    invertPositiveDefinite(n, multiplyTransposedLeft(n, feedback, feedback, signal), scratch);
    multiplyTransposedRight(n, scratch, feedback, mixing);
    for (let input = 0; input < n; input++) {
      const strength = exp(parameters[n * n + input]);
      for (let index = input * n; index < input * n + n; index++) loadings[index] = strength * mixing[index];
    }
    multiplyTransposedLeft(n, loadings, loadings, signal);
    gradient.fill(0);
    let deviance = whittle.computeDeviance(
      signal,
      parameters.subarray(bandsOffset),
      signalGradient.fill(0),
      gradient.subarray(bandsOffset),
    );
    addScaled(loadingsGradient.fill(0), 2, multiplySquare(n, loadings, signalGradient, scratch));
    deviance += skewness.computeDeviance(
      loadings,
      parameters.subarray(skewOffset),
      loadingsGradient,
      gradient.subarray(skewOffset),
    );
    for (let input = 0; input < n; input++) {
      for (let index = input * n; index < input * n + n; index++)
        gradient[n * n + input] += loadingsGradient[index] * loadings[index];
    }
    addScaled(
      gradient,
      1,
      multiplyTransposedRight(n, multiplyTransposedLeft(n, loadings, loadingsGradient, scratch), mixing, signal),
    );
    return deviance;
  };
  return {
    layout,
    rowCount: passband * count,
    penalty: 0,
    cost: (3 * bands.length + 20 + 3 * n) * (n ** 3 + 2500),
    computeDeviance,
    computeMisfit: (parameters) => ({
      statistic: computeDeviance(parameters, parameters.slice()) - saturatedDeviance,
      parameterCount: (bands.length * n * (n + 1)) / 2 + thirdMoments.degreesOfFreedom,
    }),
  };
}
