import { log } from '../numeric/kernels.ts';
import type { Sample } from '../preprocessing/sample.ts';

/** The BIC penalty of one parameter. */
export const computeParameterPenalty = ({ transitionCount: count }: Sample): number => log(count);

/**
 * Real effects are seldom tiny, so small samples, which could not detect a tiny one, get a lower penalty than BIC's.
 */
const computeEffectPenalty = (rows: number): number => Math.min(log(rows), 1.5 * log(rows) - 3.6);

/** The minimum penalty of an edge: approximately the χ²(1) critical value at p = 0.01. */
const MIN_EDGE_PENALTY = 6.3;

/**
 * The penalty of an edge, including the prior odds that a node has about two parents among `candidateCount`. It grows
 * with an atypical sandwich ratio. `informationFraction` is the fraction of the rows' information that determines the
 * coefficients.
 */
export function computeEdgePenalty(
  sample: Sample,
  candidateCount = sample.n,
  ratio = 1,
  informationFraction = 1,
): number {
  const priorPenalty = 2 * log(Math.max(1, candidateCount / 2));
  const basePenalty = Math.max(
    MIN_EDGE_PENALTY - priorPenalty,
    computeEffectPenalty(informationFraction * sample.transitionCount),
  );
  return Math.max(1, ratio / sample.sandwich.medianRatio) * basePenalty + priorPenalty;
}

/**
 * The penalty of a latent confounder's effect on `node`. It is higher if a few rows dominate the node's correlation
 * with another.
 */
export function computeConfounderPenalty(sample: Sample, node: number): number {
  const { n, sandwich } = sample;
  const ratios = sandwich.contemporaneous
    .subarray(node * n, (node + 1) * n)
    .filter((_, otherNode) => otherNode !== node);
  return (Math.max(sandwich.medianRatio, ...ratios) / sandwich.medianRatio) * computeParameterPenalty(sample);
}

/** The fraction of a variable's variance attributed to measurement noise, and the most of its linear residual variance. */
const VARIANCE_FLOOR = { share: 0.01, maxResidualShare: 0.1 };

/**
 * A soft floor on the residual variance of a nonlinear equation. Without it, spurious terms would filter the measurement
 * noise of a nearly deterministic system.
 */
export function computeVarianceFloor(sample: Sample, target: number, variance = 1): number {
  const [{ covariance }] = sample.getMoments(1).reference;
  return Math.min(
    VARIANCE_FLOOR.share * variance,
    VARIANCE_FLOOR.maxResidualShare * covariance[target * (sample.n + 1)],
  );
}
