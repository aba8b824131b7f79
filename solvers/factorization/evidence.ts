import { type Measurement, RELATION_KINDS, type RelationKind } from '../../src/core/problem.ts';
import { computePairCosts } from '../local-search/mismatch.ts';
import type { Matrix, Workspace } from './workspace.ts';

/** Measurements assumed to have the same rate. */
export interface MeasurementGroup {
  rate: number;
  measurements: Measurement[];
}

/** A group's evidence by pair: up to 2 for an edge, down to −2 for a non-edge, and 0 if unknown or tied. */
export type Evidence = Record<RelationKind, Matrix> & { rate: number };

/**
 * The assignments of rates to measurements, which each strategy tries in order. The first group of each hypothesis is
 * factorized. The other groups are the measurements of known rate.
 */
export function listRateHypotheses(measurements: Measurement[]): MeasurementGroup[][] {
  const fixedRateMeasurements = measurements.filter(({ rates }) => rates.length === 1);
  const rateRangeMeasurements = measurements.filter(({ rates }) => rates.length > 1);
  const groupByRate = (primaryMeasurements: Measurement[]): MeasurementGroup[] =>
    [...new Set(primaryMeasurements.flatMap(({ rates }) => rates))].map((rate) => ({
      rate,
      measurements: [...new Set([...fixedRateMeasurements, ...primaryMeasurements])].filter(({ rates }) =>
        rates.includes(rate),
      ),
    }));
  const fixedRateGroups = groupByRate(fixedRateMeasurements);
  // Measurements of unknown rate are first grouped under a common rate, and then tried individually.
  const hypothesizedGroups = [
    rateRangeMeasurements,
    ...(rateRangeMeasurements.length > 1 ? rateRangeMeasurements.map((measurement) => [measurement]) : []),
  ].flatMap(groupByRate);
  return [...fixedRateGroups, ...hypothesizedGroups].map((primaryGroup) => [
    primaryGroup,
    ...fixedRateGroups.filter(({ rate }) => rate !== primaryGroup.rate),
  ]);
}

/** A pair of cost `medianWeight` has evidence ±1. Higher costs saturate, so that they cannot dominate the gradient. */
export function computeEvidence(
  workspace: Workspace,
  { rate, measurements }: MeasurementGroup,
  medianWeight: number,
): Evidence {
  const [directed, bidirected] = RELATION_KINDS.map((kind) => {
    const gains = new Float64Array(workspace.size ** 2);
    for (const measurement of measurements) {
      const pairCosts = computePairCosts(measurement[kind]);
      for (let pairIndex = 0; pairIndex < gains.length; pairIndex++)
        gains[pairIndex] -= pairCosts[pairIndex] / measurements.length;
      // A bidirected edge that a latent confounder could explain has cost 0, but most have an observed common cause.
      if (kind === 'bidirected')
        measurement.confoundable?.forEach((from, to) => {
          gains[from * workspace.size + to] += medianWeight / 2 / measurements.length;
        });
    }
    return workspace.fill(workspace.allocateMatrix(), (from, to) => {
      const gain = gains[from * workspace.size + to];
      return kind === 'bidirected' && from === to ? 0 : (2 * gain) / (Math.abs(gain) + medianWeight);
    });
  });
  return { rate, directed, bidirected };
}

/** The ratio of absent to present directed pairs in `measurements`. */
export function computeNonEdgeRatio(measurements: Measurement[]): number {
  let [nonEdgeCount, edgeCount] = [0, 1];
  for (const { directed } of measurements) {
    nonEdgeCount += directed.allowed.size ** 2 - directed.allowed.count();
    edgeCount += directed.required.count();
  }
  return nonEdgeCount / edgeCount;
}
