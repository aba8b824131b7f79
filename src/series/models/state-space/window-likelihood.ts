import type { AutodiffTape } from '../../numeric/autodiff.ts';
import { addScaled, getSubmatrix, type Matrix, multiplyMatrices, sumValues } from '../../numeric/matrix.ts';
import type { TapeMatrix } from '../../numeric/tape.ts';
import type { Prediction } from '../../preprocessing/autoregression.ts';
import type { Moments } from '../../preprocessing/sample.ts';
import { fitSaturated, type SaturatedFit } from '../../preprocessing/saturated.ts';
import { splitWindowIndices } from '../../preprocessing/windows.ts';
import type { Parameters } from '../layout.ts';
import type { Misfit } from '../objective.ts';
import type { Forecast } from './steps.ts';

/** The Gaussian likelihood of each row given the others in its window. The moments are its sufficient statistics. */
export class WindowLikelihood {
  private readonly tape: AutodiffTape;
  private readonly input: TapeMatrix;
  private readonly moments: Moments;
  private readonly forecasts: Forecast[];
  private readonly inputCount: number;
  private readonly isExact: boolean;
  private readonly total: TapeMatrix;
  /** The number of leading tape operations, which compute the forecasts and read no data. */
  private readonly forecastOperationCount: number;
  private readonly momentMatrices: TapeMatrix[];
  private readonly deviances: TapeMatrix[];
  private saturated?: (SaturatedFit | undefined)[];

  /**
   * The first `inputCount` variables are inputs, and are not predicted. `penalty` is a scalar added to the deviance.
   */
  constructor(
    tape: AutodiffTape,
    input: TapeMatrix,
    moments: Moments,
    forecasts: Forecast[],
    inputCount: number,
    isExact: boolean,
    penalty?: TapeMatrix,
  ) {
    this.tape = tape;
    this.input = input;
    this.moments = moments;
    this.forecasts = forecasts;
    this.inputCount = inputCount;
    this.isExact = isExact;
    const { groups, products } = moments;
    this.forecastOperationCount = tape.length;
    this.momentMatrices = groups.map(({ size }, index) => tape.createConstant(size, size, products[index]));
    this.deviances = forecasts.map(({ predictor, covariance }, index) => {
      const observed = tape.computeResidualCovariance(predictor, this.momentMatrices[index]);
      const deviance = tape.copy(tape.computeGaussianDeviance(covariance, observed), groups[index].ends.length);
      if (inputCount === 0) return deviance;
      return tape.add(
        deviance,
        tape.computeGaussianDeviance(covariance.getBlock(0, 0, inputCount), observed.getBlock(0, 0, inputCount)),
        -groups[index].ends.length,
      );
    });
    this.total = tape.createVariable(1);
    for (const term of penalty ? [...this.deviances, penalty] : this.deviances) tape.add(this.total, term);
  }

  get cost(): number {
    return this.tape.cost + (this.isExact ? this.moments.imputer.operationCount : 0);
  }

  /** The forecasts at these parameters, or `undefined` outside the domain. */
  computePredictions(parameters: Parameters): Prediction[] | undefined {
    const { tape } = this;
    tape.beginPass(this.input, parameters);
    if (!tape.runForward(0, this.forecastOperationCount)) return undefined;
    return this.forecasts.map(({ predictor, covariance }) => ({
      predictor: tape.readMatrix(predictor),
      covariance: tape.readMatrix(covariance),
    }));
  }

  /** With missing cells, the gradient is that of the expected moments: Fisher's identity. */
  computeDeviance(parameters: Parameters, gradient?: Float64Array): number {
    const { tape, input, total } = this;
    let imputationDeviance = 0;
    if (this.isExact) {
      const predictions = this.computePredictions(parameters);
      imputationDeviance = predictions ? this.imputeMoments(predictions) : Infinity;
      if (!Number.isFinite(imputationDeviance)) return Infinity;
    } else tape.beginPass(input, parameters);
    if (!tape.runForward(this.isExact ? this.forecastOperationCount : 0)) return Infinity;
    const value = tape.heap[total.offset] + imputationDeviance;
    if (gradient) tape.differentiate(total, input, gradient);
    return value;
  }

  private imputeMoments(predictions: Prediction[]): number {
    const imputationDeviance = this.moments.imputer.imputeMoments(predictions);
    for (const [index, moments] of this.getImputedMoments().entries())
      this.tape.replaceConstant(this.momentMatrices[index], moments);
    return imputationDeviance;
  }

  private getImputedMoments(): Matrix[] {
    const { imputer: completion, centeringLosses: losses } = this.moments;
    return losses
      ? losses.map((loss, index) => loss.map((value, cell) => value + completion.moments[index][cell]))
      : completion.moments;
  }

  computeMisfit(parameters: Parameters): Misfit {
    const { tape, moments, inputCount, isExact } = this;
    const deviance = this.computeDeviance(parameters);
    const fitSaturatedGroups = (products: Matrix[]) =>
      moments.groups.map((group, index) => fitSaturated(moments.n, group, products[index], inputCount));
    if (isExact || !this.saturated)
      this.saturated = fitSaturatedGroups(isExact ? this.getImputedMoments() : moments.products);
    const getExcessDeviance = (saturated: SaturatedFit | undefined, index: number): number =>
      saturated ? tape.heap[this.deviances[index].offset] - saturated.deviance : 0;
    const statistic = sumValues(
      this.saturated.map((groupFit, index) => (groupFit?.correction ?? 0) * getExcessDeviance(groupFit, index)),
    );
    const misfit: Misfit = {
      statistic,
      parameterCount: sumValues(this.saturated.map((groupFit) => groupFit?.parameterCount ?? 0)),
    };
    if (!(deviance < Infinity)) return { ...misfit, statistic: Infinity };
    if (!isExact || statistic <= 0) return misfit;
    // Values imputed by the model bias the test in its favour, so the unrestricted model imputes its own.
    const correction = statistic / sumValues(this.saturated.map(getExcessDeviance));
    const modelPredictions = this.computePredictions(parameters) as Prediction[];
    const imputationDeviance = this.imputeMoments(
      modelPredictions.map((prediction, index) => (this.saturated?.[index] ? moments.reference[index] : prediction)),
    );
    if (!tape.runForward(this.forecastOperationCount)) return misfit;
    const minDeviance =
      tape.heap[this.total.offset] +
      imputationDeviance -
      sumValues(fitSaturatedGroups(this.getImputedMoments()).map(getExcessDeviance));
    return { ...misfit, statistic: Math.max(statistic, correction * (deviance - minDeviance) || 0) };
  }

  /** See `SmoothObjective.useExpectedMoments`. The moments of each window's past stay as observed. */
  useExpectedMoments(parameters?: Parameters): void {
    const { n, groups, products } = this.moments;
    const predictions = parameters && this.computePredictions(parameters);
    for (const [index, { size }] of groups.entries()) {
      const moments = predictions ? products[index].slice() : products[index];
      if (predictions) {
        const { predictor, covariance } = predictions[index];
        const pastSize = size - n;
        const cross = multiplyMatrices(
          [n, pastSize, pastSize],
          predictor,
          getSubmatrix(size, moments, splitWindowIndices(n, size)[0]),
        );
        addScaled(covariance, 1, multiplyMatrices([n, pastSize, n], cross, predictor, 'right'));
        for (let i = 0; i < n; i++) {
          for (let k = 0; k < pastSize; k++)
            moments[(pastSize + i) * size + k] = moments[k * size + pastSize + i] = cross[i * pastSize + k];
          moments.set(covariance.subarray(i * n, (i + 1) * n), (pastSize + i) * size + pastSize);
        }
      }
      this.tape.replaceConstant(this.momentMatrices[index], moments);
    }
  }
}
