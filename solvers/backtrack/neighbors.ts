import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import { GraphVerifier } from '../../src/core/graph-verifier.ts';
import { COST_SCALE } from '../../src/core/limits.ts';
import { type Problem, RELATION_KINDS, type Relation } from '../../src/core/problem.ts';
import { Backtracker, type BacktrackOptions } from './backtrack.ts';
import { StepCounter } from './step-counter.ts';
import { enumerateSubsetsByCost, type Subset } from './subsets.ts';

/** A measured pair that is inverted in a neighbor. */
interface PairFlip {
  relation: Relation;
  from: number;
  to: number;
  isSymmetric: boolean;
  cost: number;
}

function setPair({ relation, from, to, isSymmetric }: PairFlip, isRequired: boolean, isAllowed: boolean): void {
  relation.required.set(from, to, isRequired);
  relation.allowed.set(from, to, isAllowed);
  if (!isSymmetric) return;
  relation.required.set(to, from, isRequired);
  relation.allowed.set(to, from, isAllowed);
}

/** Iterates over the measured graphs that differ from a problem's by a set of flips. */
class MeasurementNeighborhood {
  /** The problem, with its measurements changed to those of the current neighbor. */
  readonly neighbor: Problem;
  private readonly flips: PairFlip[] = [];
  private readonly options: BacktrackOptions;
  private readonly stepCounter: StepCounter;

  constructor(problem: Problem, options: BacktrackOptions, stepCounter: StepCounter) {
    const copyRelation = ({ required, allowed, costs }: Relation): Relation => ({
      required: required.clone(),
      allowed: allowed.clone(),
      costs,
    });
    const measurements = problem.measurements.map(({ directed, bidirected, removedEdges, rates }) => ({
      directed: copyRelation(directed),
      bidirected: copyRelation(bidirected),
      removedEdges,
      rates,
    }));
    this.neighbor = { ...problem, measurements };
    this.options = options;
    this.stepCounter = stepCounter;
  }

  /** Lists the pairs with a positive cost, in ascending order of cost. A pair with cost 0 is treated as unknown. */
  *findFlips(): Coroutine {
    const { nodes, measurements } = this.neighbor;
    const size = nodes.length;
    for (const measurement of measurements) {
      for (const kind of RELATION_KINDS) {
        const relation = measurement[kind];
        const isSymmetric = kind === 'bidirected';
        for (let from = 0; from < size; from++) {
          for (let to = isSymmetric ? from + 1 : 0; to < size; to++) {
            if (relation.required.has(from, to) !== relation.allowed.has(from, to)) continue;
            const flip: PairFlip = {
              relation,
              from,
              to,
              isSymmetric,
              cost: relation.costs?.[from * size + to] ?? COST_SCALE,
            };
            if (flip.cost > 0) this.flips.push(flip);
            else setPair(flip, false, true);
          }
          if (this.stepCounter.shouldPause(20 * size)) yield;
        }
      }
    }
    this.flips.sort((a, b) => a.cost - b.cost);
  }

  enumerateFlipSets(): Generator<Subset> {
    return enumerateSubsetsByCost(this.flips.map(({ cost }) => cost));
  }

  /** The equivalence class of the neighbor that has these flips. */
  *enumerateClass(subset: Subset): GraphSearch {
    if (this.stepCounter.shouldPause(4000)) yield;
    this.toggleFlips(subset);
    try {
      yield* new Backtracker(this.neighbor, this.options, this.stepCounter).enumerateGraphs();
    } finally {
      this.toggleFlips(subset);
    }
  }

  private toggleFlips(subset: Subset): void {
    for (let prefix = subset; prefix.prefix; prefix = prefix.prefix) {
      const flip = this.flips[prefix.lastIndex];
      const isPresent = !flip.relation.required.has(flip.from, flip.to);
      setPair(flip, isPresent, isPresent);
    }
  }
}

/** A graph belongs to one neighbor at each choice of rates. It is listed under the lowest of its best rates. */
function isAtBestRates(graph: BitMatrix, problem: Problem, neighbor: Problem, verifier: GraphVerifier): boolean {
  return problem.measurements.every((measurement, index) => {
    if (measurement.rates.length === 1) return true;
    const mismatchCosts = verifier.computeMismatchCosts(graph, measurement);
    const bestRate = measurement.rates[mismatchCosts.indexOf(Math.min(...mismatchCosts))];
    return verifier.findMatchingRates(graph, neighbor.measurements[index]).includes(bestRate);
  });
}

/**
 * Section 4.4, without its bound on the distance: runs MSL on each neighbor of the measured graphs, in ascending order
 * of cost. Yields once each graph that satisfies the knowledge and costs at most `costMargin` cost units more than the
 * optimum.
 */
export function* enumerateNearestByNeighbors(
  problem: Problem,
  costMargin: number,
  options: BacktrackOptions = {},
): GraphSearch {
  const stepCounter = new StepCounter();
  const wordsPerRow = problem.measurements[0].directed.allowed.data.length;
  if (stepCounter.shouldPause(4 * wordsPerRow)) yield;
  const neighborhood = new MeasurementNeighborhood(problem, options, stepCounter);
  yield* neighborhood.findFlips();
  const verifier = new GraphVerifier(problem);
  const preferenceCount = problem.preferences.length;
  const verificationSteps = problem.measurements.reduce(
    (sum, { rates }) => sum + 30 * wordsPerRow * Math.max(...rates),
    100 * preferenceCount,
  );

  // With preferences the first graph need not be the best, so one pass finds the optimum and a second lists.
  let optimum = Infinity;
  let emptyNeighborCount = 0;
  for (const subset of neighborhood.enumerateFlipSets()) {
    if (subset.cost >= optimum) break;
    for (const graph of neighborhood.enumerateClass(subset)) {
      if (graph) optimum = Math.min(optimum, verifier.computeCost(graph));
      if (!graph || stepCounter.shouldPause(verificationSteps)) yield;
      if (subset.cost >= optimum) break;
    }
    if (optimum === Infinity) emptyNeighborCount++;
  }
  if (optimum === Infinity) return;

  for (const subset of neighborhood.enumerateFlipSets()) {
    if (subset.cost > optimum + costMargin) break;
    if (stepCounter.shouldPause(50)) yield;
    if (emptyNeighborCount-- > 0) continue;
    for (const graph of neighborhood.enumerateClass(subset)) {
      if (!graph || stepCounter.shouldPause(verificationSteps)) yield;
      if (!graph || subset.cost + verifier.computePenalty(graph) > optimum + costMargin) continue;
      if (isAtBestRates(graph, problem, neighborhood.neighbor, verifier)) yield graph;
    }
  }
}
