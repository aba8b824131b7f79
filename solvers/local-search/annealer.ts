import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import { COST_SCALE } from '../../src/core/limits.ts';
import { type EdgeBounds, type Problem, RELATION_KINDS } from '../../src/core/problem.ts';
import type { Random } from '../../src/core/random.ts';
import { MismatchTracker } from './mismatch.ts';
import { Penalty } from './penalty.ts';

/** The local search needs O(n²) memory. */
export const MAX_SEARCHED_NODES = 1000;

const EFFORT_PER_PAUSE = 300_000;
/** In units of the median weight. */
const INITIAL_TEMPERATURE = 1.0;
const FINAL_TEMPERATURE = 0.25;
const HARD_CONSTRAINT_WEIGHT = 4;
const STAGE_COUNT = 20;
/** Moves per unassigned edge in the first run. Each run multiplies it by `SWEEP_GROWTH_FACTOR`. */
const INITIAL_SWEEPS = 100;
const SWEEP_GROWTH_FACTOR = 1.3;
/** Refinement starts at this stage, on the edges whose flip costs at most `MAX_FLIP_COST` median weights. */
const REFINING_STAGE = 15;
const REFINING_SWEEPS = 60;
const MAX_FLIP_COST = 1;
/** Refinement continues while a round reduces the cost by more than this fraction. */
const MIN_RELATIVE_IMPROVEMENT = 0.02;
/** Maximum number of times that refinement doubles `penalty.hardWeight`. */
const MAX_WEIGHT_DOUBLINGS = 10;

interface ScoredGraph {
  graph: BitMatrix;
  cost: number;
}

export function computeMedianWeight({ measurements }: Problem): number {
  const weights = measurements.flatMap((measurement) =>
    RELATION_KINDS.flatMap((kind) => [...(measurement[kind].costs ?? [COST_SCALE])].filter((cost) => cost > 0)),
  );
  return Float64Array.from(weights).sort()[weights.length >>> 1] ?? COST_SCALE;
}

/** Simulated annealing over the edges. It passes candidates to `onCandidate`; the caller verifies them. */
export class Annealer {
  /** The minimum cost so far, a graph with that cost, and the number of independent runs that reached it. */
  bestCost = Infinity;
  bestGraph: BitMatrix;
  confirmationCount = 0;
  private readonly mismatch: MismatchTracker;
  private readonly random: Random;
  private readonly onCandidate: (graph: BitMatrix) => void;
  /** The edges that the bounds leave unassigned, as `from * n + to`. */
  private readonly unassignedEdges: number[] = [];
  private readonly certain: BitMatrix;
  private readonly penalty: Penalty;
  private readonly medianWeight: number;
  private sweepCount = INITIAL_SWEEPS;

  constructor(problem: Problem, bounds: EdgeBounds, random: Random, onCandidate: (graph: BitMatrix) => void) {
    const { certain, possible } = bounds;
    this.mismatch = new MismatchTracker(problem.nodes.length, problem.measurements);
    this.random = random;
    this.onCandidate = onCandidate;
    this.certain = certain;
    this.bestGraph = certain;
    this.medianWeight = computeMedianWeight(problem);
    possible
      .clone()
      .subtract(certain)
      .forEach((from, to) => {
        this.unassignedEdges.push(from * certain.size + to);
      });
    this.penalty = new Penalty(
      problem,
      bounds,
      this.mismatch.graph,
      HARD_CONSTRAINT_WEIGHT * this.medianWeight,
      this.mismatch,
    );
  }

  /** One run through the full temperature schedule. */
  *runAnnealing(): Coroutine {
    const previousBestCost = this.bestCost;
    const { cost } = yield* this.annealGraph(this.certain, 0);
    this.updateConfirmationCount(cost, previousBestCost);
    this.sweepCount *= SWEEP_GROWTH_FACTOR;
  }

  /** Repeats low-temperature runs from `initialGraph` while the cost decreases. */
  *polishGraph(initialGraph: BitMatrix): Coroutine {
    for (let previous = { graph: initialGraph, cost: Infinity }; ;) {
      const next = yield* this.annealGraph(previous.graph, STAGE_COUNT - 3);
      if (next.cost >= previous.cost) return;
      previous = next;
    }
  }

  /** Like `polishGraph`, for a near-optimal `initialGraph`: anneals only the edges with a low flip cost. */
  *refineGraph(initialGraph: BitMatrix, isIndependent: boolean): Coroutine {
    const { penalty, bestCost: previousBestCost } = this;
    const originalWeight = penalty.hardWeight;
    let refined = yield* this.annealUntilConverged(initialGraph);
    // Raise `hardWeight` gradually while hard constraints are violated, so the lowest-cost edges change first.
    for (
      let doublingCount = 0;
      doublingCount < MAX_WEIGHT_DOUBLINGS && penalty.violatesHardConstraint;
      doublingCount++
    ) {
      penalty.hardWeight *= 2;
      refined = yield* this.annealUntilConverged(refined.graph);
    }
    penalty.hardWeight = originalWeight;
    if (isIndependent || refined.cost < previousBestCost) this.updateConfirmationCount(refined.cost, previousBestCost);
  }

  /** On return, the annealer's state is the returned graph. */
  private *annealUntilConverged(initialGraph: BitMatrix): Coroutine<ScoredGraph> {
    for (let previous = { graph: initialGraph, cost: Infinity }; ;) {
      const next = yield* this.annealGraph(
        previous.graph,
        REFINING_STAGE,
        yield* this.findLowCostFlips(previous.graph),
        REFINING_SWEEPS,
      );
      if (next.cost >= (1 - MIN_RELATIVE_IMPROVEMENT) * previous.cost)
        return { graph: next.graph, cost: this.moveTo(next.graph) };
      previous = next;
    }
  }

  /** Sets the state to `graph` and returns its cost. */
  moveTo(graph: BitMatrix): number {
    this.mismatch.moveTo(graph);
    this.penalty.reset();
    return this.mismatch.getCost() + this.penalty.total;
  }

  private updateConfirmationCount(cost: number, previousBestCost: number): void {
    this.confirmationCount = cost < previousBestCost ? 1 : this.confirmationCount + Number(cost === previousBestCost);
  }

  /** The unassigned edges that `graph` contains, or whose addition has a low cost. */
  private *findLowCostFlips(graph: BitMatrix): Coroutine<number[]> {
    const { mismatch, penalty } = this;
    const { size } = graph;
    const maxCost = this.moveTo(graph) + MAX_FLIP_COST * this.medianWeight;
    const lowCostEdges: number[] = [];
    for (const edgeIndex of this.unassignedEdges) {
      const [from, to] = [(edgeIndex / size) | 0, edgeIndex % size];
      mismatch.flipEdge(from, to);
      const mismatchCost = mismatch.getCost();
      if (
        graph.has(from, to) ||
        (mismatchCost <= maxCost && mismatchCost + penalty.evaluateFlip(from, to) <= maxCost + penalty.hardWeight)
      )
        lowCostEdges.push(edgeIndex);
      mismatch.flipEdge(from, to);
      if (this.shouldPause()) yield;
    }
    return lowCostEdges;
  }

  private *annealGraph(
    initialGraph: BitMatrix,
    firstStage: number,
    movableEdges = this.unassignedEdges,
    sweepCount = this.sweepCount,
  ): Coroutine<ScoredGraph> {
    const { mismatch, penalty, random } = this;
    const { graph } = mismatch;
    const { size } = graph;
    let cost = this.moveTo(initialGraph);
    let minCost = cost;
    const minCostGraph = graph.clone();
    for (let stage = firstStage; stage <= STAGE_COUNT; stage++) {
      const temperature =
        stage === STAGE_COUNT
          ? 0
          : this.medianWeight *
            INITIAL_TEMPERATURE *
            (FINAL_TEMPERATURE / INITIAL_TEMPERATURE) ** (stage / (STAGE_COUNT - 1));
      for (
        let remainingMoves = Math.ceil((sweepCount * movableEdges.length) / STAGE_COUNT);
        remainingMoves > 0;
        remainingMoves--
      ) {
        const edgeIndex = movableEdges[(random() * movableEdges.length) | 0];
        const maxCost = cost - temperature * Math.log(1 - random());
        const from = (edgeIndex / size) | 0;
        const to = edgeIndex % size;
        mismatch.flipEdge(from, to);
        const mismatchCost = mismatch.getCost();
        // The penalty is slow to evaluate, and the mismatch cost alone rejects most moves.
        const penaltyCost = mismatchCost <= maxCost ? penalty.evaluateFlip(from, to) : 0;
        if (mismatchCost + penaltyCost > maxCost) mismatch.flipEdge(from, to);
        else {
          penalty.acceptFlip(from, penaltyCost);
          cost = mismatchCost + penaltyCost;
        }
        if (cost < minCost) {
          minCost = cost;
          minCostGraph.data.set(graph.data);
        }
        if (!this.shouldPause()) continue;
        if (minCost < this.bestCost) this.onCandidate(minCostGraph);
        yield;
      }
    }
    this.onCandidate(minCostGraph);
    if (minCost <= this.bestCost) [this.bestCost, this.bestGraph] = [minCost, minCostGraph];
    return { graph: minCostGraph, cost: minCost };
  }

  /** Call once for each move. */
  private shouldPause(): boolean {
    const { mismatch } = this;
    mismatch.effort += 12;
    if (mismatch.effort < EFFORT_PER_PAUSE) return false;
    mismatch.effort = 0;
    return true;
  }
}
