import { type BitMatrix, countBits, findLowestBit } from './bit-matrix.ts';
import { applyIntervention } from './intervention.ts';
import { evaluateRule } from './knowledge/evaluate.ts';
import { COST_SCALE } from './limits.ts';
import type { Measurement, Problem, Relation } from './problem.ts';
import { Undersampler } from './undersample.ts';

function matchesRelation(implied: BitMatrix, { required, allowed }: Relation): boolean {
  const { data } = implied;
  let mismatchBits = 0;
  for (let index = 0; index < data.length; index++)
    mismatchBits |= (data[index] & ~allowed.data[index]) | (required.data[index] & ~data[index]);
  return mismatchBits === 0;
}

/** The total cost of the cells in which `implied` contradicts the relation. */
function computeRelationCost(implied: BitMatrix, { required, allowed, costs }: Relation): number {
  const { data, wordsPerRow, size } = implied;
  let totalCost = 0;
  for (let index = 0; index < data.length; index++) {
    let mismatchBits = (data[index] & ~allowed.data[index]) | (required.data[index] & ~data[index]);
    if (!costs) totalCost += countBits(mismatchBits) * COST_SCALE;
    else
      for (; mismatchBits; mismatchBits &= mismatchBits - 1)
        totalCost +=
          costs[((index / wordsPerRow) | 0) * size + ((index % wordsPerRow) << 5) + findLowestBit(mismatchBits)];
  }
  return totalCost;
}

/**
 * Verifies graphs against a problem directly from the definitions: it undersamples them and evaluates the knowledge.
 */
export class GraphVerifier {
  private readonly problem: Problem;
  private readonly undersampler: Undersampler;

  constructor(problem: Problem) {
    this.problem = problem;
    this.undersampler = new Undersampler(problem.nodes.length);
  }

  /** True if `graph` satisfies every hard constraint. */
  satisfiesConstraints(graph: BitMatrix): boolean {
    for (const { rule } of this.problem.constraints) if (!evaluateRule(rule, graph)) return false;
    return true;
  }

  /** True if `graph` is in the equivalence class. */
  isClassMember(graph: BitMatrix): boolean {
    return (
      this.problem.measurements.every((measurement) => this.findMatchingRates(graph, measurement).length > 0) &&
      this.satisfiesConstraints(graph)
    );
  }

  findMatchingRates(system: BitMatrix, { rates, directed, bidirected, removedEdges }: Measurement): number[] {
    const graph = applyIntervention(system, removedEdges);
    const undersampler = this.undersampler.reset(graph);
    const matchingRates: number[] = [];
    for (const rate of rates) {
      if (
        matchesRelation(undersampler.advance(graph, rate).directed, directed) &&
        matchesRelation(undersampler.bidirected, bidirected)
      )
        matchingRates.push(rate);
    }
    return matchingRates;
  }

  /** The cost of the mismatched pairs at each rate of the measurement, in cost units. */
  computeMismatchCosts(system: BitMatrix, { rates, directed, bidirected, removedEdges }: Measurement): number[] {
    const graph = applyIntervention(system, removedEdges);
    const undersampler = this.undersampler.reset(graph);
    // A bidirected pair fills two cells.
    return rates.map(
      (rate) =>
        computeRelationCost(undersampler.advance(graph, rate).directed, directed) +
        computeRelationCost(undersampler.bidirected, bidirected) / 2,
    );
  }

  /** The total cost of the violated preferences, in cost units. */
  computePenalty(graph: BitMatrix): number {
    return this.problem.preferences.reduce((sum, { rule, cost }) => (evaluateRule(rule, graph) ? sum : sum + cost), 0);
  }

  /**
   * The objective of `nearest`: the sum of each measurement's minimum mismatch cost over its rates, plus the penalty.
   */
  computeCost(graph: BitMatrix): number {
    return this.problem.measurements.reduce(
      (sum, measurement) => sum + Math.min(...this.computeMismatchCosts(graph, measurement)),
      this.computePenalty(graph),
    );
  }
}
