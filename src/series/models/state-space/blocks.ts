import { exp, log } from '../../numeric/kernels.ts';
import { clamp, range } from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { ParameterBlock, ParameterSpecification } from '../layout.ts';
import { computeEdgePenalty, computeParameterPenalty } from '../penalties.ts';
import type { ComponentContext } from './system.ts';

/** The range to which the start value of a persistence is clamped. */
const START_PERSISTENCE_RANGE: [number, number] = [0.3, 0.98];

/** For each variable, the variance of the one-step prediction residual. */
export function computeResidualVariances(sample: Sample): number[] {
  const { groups, reference } = sample.getMoments(1);
  return sample.persistence.map((persistence, node) => {
    const getUnexplainedFraction = (steps: number): number => 1 - exp(2 * steps * log(clamp(persistence, 0.1, 0.999)));
    return Math.max(
      1e-6,
      (reference[0].covariance[node * (sample.n + 1)] * getUnexplainedFraction(1)) /
        getUnexplainedFraction(groups[0].gaps[0]),
    );
  });
}

/** The coefficients, with the row as the source, and the log variances of the noise. */
export function createBaseBlocks(
  { sample, discretization, residualVariances }: ComponentContext,
  informationFraction: number,
  noiseFractions?: number[],
): ParameterBlock[] {
  const { n, transitionCount: count, panel } = sample;
  const parameterPenalty = computeParameterPenalty(sample);
  const targets = range(n).map((node) => {
    const persistence = clamp(sample.persistence[node], ...START_PERSISTENCE_RANGE);
    const gain = discretization.getEffectGain(Math.max(0, sample.persistence[node]));
    return {
      isInput: panel.inputs.includes(node),
      selfEffect: discretization.getSelfEffect(persistence),
      scale: Math.sqrt(residualVariances[node] / count) / gain,
      priorDeviation: 1.5 / Math.min(1, gain),
      logVariance: log(
        ((noiseFractions?.[node] ?? 1) * residualVariances[node]) / discretization.getNoiseGain(persistence),
      ),
    };
  });
  // The lower a source's persistence, the more an unobserved step appears only in the residual correlations.
  const getSandwichRatio = (from: number, to: number): number => {
    const { lagged, contemporaneous: joint } = sample.sandwich;
    const laggedWeight = discretization.stepsPerRow === 1 ? 1 : Math.abs(sample.persistence[from]);
    return laggedWeight * lagged[from * n + to] + (1 - laggedWeight) * joint[from * n + to];
  };
  // A random start in continuous time keeps the decay terms, or it would be unstable.
  const describeCoefficient = (from: number, to: number): ParameterSpecification => {
    const { isInput, selfEffect, scale, priorDeviation } = targets[to];
    const startDeviation =
      0.7 * Math.sqrt(residualVariances[to] / residualVariances[from] / n) * (discretization.isContinuous ? 2 : 1);
    const shared: Omit<ParameterSpecification, 'role' | 'start' | 'penalty'> = {
      scale,
      priorDeviation,
      startDeviation: Math.min(startDeviation, 1),
      cells: [from * n + to],
    };
    if (from !== to)
      return {
        ...shared,
        role: isInput ? 'fixed' : 'optional',
        start: 0,
        penalty: isInput ? 0 : computeEdgePenalty(sample, n, getSandwichRatio(from, to), informationFraction),
      };
    const role = isInput ? 'fixed' : 'self';
    return {
      ...shared,
      role,
      start: selfEffect,
      priorMean: discretization.isContinuous ? selfEffect : 0.1,
      startDeviation: discretization.isContinuous ? 0 : startDeviation,
      penalty: isInput ? 0 : parameterPenalty,
    };
  };
  return [
    { name: `coefficients, ${discretization.label}`, rows: n, columns: n, describeParameter: describeCoefficient },
    {
      name: `noise, ${discretization.label}`,
      rows: 1,
      columns: n,
      describeParameter(_, node) {
        const { isInput, logVariance } = targets[node];
        return {
          role: isInput ? 'fixed' : 'free',
          start: logVariance,
          priorMean: logVariance,
          priorDeviation: 2.5,
          scale: Math.sqrt(2 / count),
          penalty: parameterPenalty,
        };
      },
    },
  ];
}
