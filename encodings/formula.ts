import { Circuit, createFormulaSizeError, type Literal, TRUE } from '../src/core/circuit.ts';
import type { Coroutine } from '../src/core/coroutine.ts';
import { CapacityError } from '../src/core/errors.ts';
import { getInterventionKey } from '../src/core/intervention.ts';
import type { EdgeBounds, Measurement, Problem } from '../src/core/problem.ts';
import { CostSum, type CostTerm } from './cost.ts';
import { RuleEncoder } from './knowledge.ts';
import { LiteralMatrix } from './literal-matrix.ts';
import { WalkEncoder } from './walks.ts';

const MAX_EDGES = 1_000_000;
const MAX_RATE_CHOICES = 256;

/** A literal that is true when a graph's cost is at most `bound`. */
export type CostBoundEncoder = (bound: number) => Literal;

/** A circuit with one input for each edge that `bounds` leaves undecided, and the encoders that write to it. */
export class Formula {
  readonly circuit = new Circuit();
  readonly bounds: EdgeBounds;
  /** The input literal, source and target of each undecided edge. */
  readonly inputs: Literal[] = [];
  readonly sources: number[] = [];
  readonly targets: number[] = [];
  readonly ruleEncoder: RuleEncoder;
  private readonly problem: Problem;
  private readonly edges: LiteralMatrix;
  private readonly walkEncodersByIntervention = new Map<string, WalkEncoder>();

  constructor(problem: Problem, bounds: EdgeBounds) {
    if (bounds.possible.count() > MAX_EDGES) throw createFormulaSizeError();
    this.problem = problem;
    this.bounds = bounds;
    const edges = new LiteralMatrix(problem.nodes.length);
    bounds.possible.forEach((from, to) => {
      const literal = bounds.certain.has(from, to) ? TRUE : this.circuit.addInput();
      edges.add(from, to, literal);
      if (literal === TRUE) return;
      this.inputs.push(literal);
      this.sources.push(from);
      this.targets.push(to);
    });
    this.edges = edges;
    this.ruleEncoder = new RuleEncoder(this.circuit, edges);
  }

  /** The encoder of the walks that `measurement` observes. Measurements with the same intervened nodes share one. */
  getWalkEncoder(measurement: Measurement): WalkEncoder {
    const { circuit, edges } = this;
    const { removedEdges } = measurement;
    return this.walkEncodersByIntervention.getOrInsertComputed(
      getInterventionKey(measurement),
      () => new WalkEncoder(circuit, removedEdges ? edges.omitCells(removedEdges) : edges),
    );
  }

  *requireKnowledge(): Coroutine {
    for (const [index, { rule }] of this.problem.constraints.entries()) {
      const previousVariableCount = this.circuit.variableCount;
      this.circuit.require([this.ruleEncoder.encode(rule)]);
      if (this.circuit.variableCount - previousVariableCount > 1000 || index % 100 === 99) yield;
    }
  }

  /** Requires a match with each measurement at one of its `rates`. Returns a match literal per measurement and rate. */
  *requireMeasurements(rates: number[][]): Coroutine<Literal[][]> {
    const { circuit } = this;
    const matches: Literal[][] = rates.map(() => []);
    // Lower rates reuse the matrix powers that a higher rate defines.
    const byDescendingRate = [...rates.entries()].sort(([, a], [, b]) => Math.max(...b) - Math.max(...a));
    for (const [index, candidateRates] of byDescendingRate) {
      const measurement = this.problem.measurements[index];
      const walkEncoder = this.getWalkEncoder(measurement);
      if (candidateRates.length === 1) {
        yield* walkEncoder.requireMatch(measurement, candidateRates[0]);
        matches[index].push(TRUE);
        continue;
      }
      for (const rate of candidateRates) {
        const mismatches = yield* walkEncoder.encodeMismatches(measurement, rate);
        matches[index].push(-circuit.or(mismatches.map(({ literal }) => literal)));
      }
      circuit.require(matches[index]);
    }
    return matches;
  }

  /**
   * Encodes the cost of the violated preferences of `problem` plus, if `rates` is given, the minimum mismatch cost over
   * those rates. Bounds passed to the returned function must not exceed `ceiling`.
   */
  *encodeCostBound(problem: Problem, maxCost: number, rates: number[][] = []): Coroutine<CostBoundEncoder> {
    const { circuit } = this;
    let termLists: CostTerm[][] = [
      problem.preferences.map(({ rule, cost }) => ({ literal: -this.ruleEncoder.encode(rule), cost })),
    ];
    for (const [index, candidateRates] of rates.entries()) {
      if (termLists.length * candidateRates.length > MAX_RATE_CHOICES) {
        throw new CapacityError(
          `The ranges allow over ${MAX_RATE_CHOICES} combinations of rates, each with its own cost. Give narrower ranges.`,
        );
      }
      const measurement = problem.measurements[index];
      const extendedTermLists: CostTerm[][] = [];
      for (const rate of candidateRates) {
        const mismatches = yield* this.getWalkEncoder(measurement).encodeMismatches(measurement, rate);
        for (const terms of termLists) extendedTermLists.push(terms.concat(mismatches));
      }
      termLists = extendedTermLists;
    }
    const costSums: CostSum[] = [];
    for (const terms of termLists) {
      costSums.push(new CostSum(circuit, terms, maxCost));
      yield;
    }
    return (bound) => circuit.or(costSums.map((costSum) => costSum.encodeAtMost(bound)));
  }
}
