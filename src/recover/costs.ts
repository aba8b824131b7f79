import { computeGcd, countWithinCapacity } from '../../encodings/cost.ts';
import { BitMatrix } from '../core/bit-matrix.ts';
import { InputError } from '../core/errors.ts';
import { COST_SCALE } from '../core/limits.ts';
import { type Problem, RELATION_KINDS, type Relation } from '../core/problem.ts';

/**
 * The exact problem that every graph of cost ≤ `bound` solves: pairs of cost ≤ `bound` become unknown, and preferences
 * of higher cost become constraints.
 */
export function toExactProblem(problem: Problem, bound: number): Problem {
  const size = problem.nodes.length;
  const relaxRelation = ({ required, allowed, costs }: Relation, isSymmetric: boolean): Relation => {
    const softPairs = bound >= COST_SCALE && !costs ? BitMatrix.createFull(size) : new BitMatrix(size);
    for (let edgeCode = 0; costs && edgeCode < costs.length; edgeCode++)
      if (costs[edgeCode] <= bound) softPairs.add(Math.floor(edgeCode / size), edgeCode % size);
    if (isSymmetric) for (let node = 0; node < size; node++) softPairs.delete(node, node);
    return { required: required.clone().subtract(softPairs), allowed: softPairs.unionWith(allowed) };
  };
  return {
    ...problem,
    measurements: problem.measurements.map(({ directed, bidirected, removedEdges, rates }) => ({
      directed: relaxRelation(directed, false),
      bidirected: relaxRelation(bidirected, true),
      removedEdges,
      rates,
    })),
    constraints: [...problem.constraints, ...problem.preferences.filter(({ cost }) => cost > bound)],
  };
}

/** The greatest common divisor of all costs. */
export function computeCostStep({ measurements, preferences }: Problem): number {
  let step = preferences.reduce((divisor, { cost }) => computeGcd(cost, divisor), 0);
  let total = preferences.reduce((sum, { cost }) => sum + cost, 0);
  for (const measurement of measurements) {
    for (const kind of RELATION_KINDS) {
      for (const cost of measurement[kind].costs ?? [COST_SCALE]) {
        step = computeGcd(cost, step);
        total += cost;
      }
    }
  }
  if (total > Number.MAX_SAFE_INTEGER)
    throw new InputError('The weights sum to more than 9e9, above which costs are not exact. Scale them down.');
  return step || COST_SCALE;
}

/** The maximum number of measured pairs of positive cost that a graph of cost ≤ `bound` can contradict. */
export function computeMaxMismatchCount({ nodes, measurements }: Problem, bound: number): number {
  const size = nodes.length;
  const pairCosts: number[] = [];
  let unweightedPairCount = 0;
  for (const measurement of measurements) {
    for (const kind of RELATION_KINDS) {
      const { costs } = measurement[kind];
      if (!costs) unweightedPairCount += kind === 'directed' ? size * size : (size * (size - 1)) / 2;
      for (const [edgeCode, cost] of costs?.entries() ?? [])
        if (cost > 0 && cost <= bound && (kind === 'directed' || edgeCode % size > edgeCode / size))
          pairCosts.push(cost);
    }
  }
  return countWithinCapacity(pairCosts, bound) + Math.min(unweightedPairCount, Math.floor(bound / COST_SCALE));
}
