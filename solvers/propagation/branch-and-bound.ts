import { BitMatrix, findLowestBit } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds, Measurement } from '../../src/core/problem.ts';
import { widenBounds } from './bounds.ts';
import { BranchState, CHILDREN, FORK, FORWARD, FREE, PARENTS, POSSIBLE, UNSATISFIED } from './branch-state.ts';
import { CoreBound } from './core-bound.ts';

const EFFORT_PER_PAUSE = 400_000;
/** More leaves indicate a large equivalence class, which the SAT solver handles better. */
const MAX_LEAVES = 2000;
/** Estimated subtree size by remaining budget in quarters of the median weight: a factor of 10 per median weight. */
const BRANCH_SIZES = Float64Array.from({ length: 400 }, (_, quarterWeights) => 10 ** (quarterWeights / 4));

/** A measured pair, with the middle nodes of the witnesses that may be within budget. */
interface BranchConstraint {
  kind: number;
  node: number;
  otherNode: number;
  middleMask: number;
}

/** Branch and bound: each measured pair gets a witness or is forbidden at its cost, within the cost budget. */
class BranchAndBound {
  bounds?: EdgeBounds;
  leafCount = 0;
  readonly state: BranchState;
  private readonly quarterWeightsPerCostUnit: number;
  /** By `from * n + to`: the cost of adding a possible edge to the current state, outside the cores. */
  private readonly edgeCosts: Float64Array;
  /** The children of each node, then its parents: those within budget, and those of zero cost. */
  private readonly possibleEdges: Int32Array;
  private readonly freeEdges: Int32Array;
  private readonly coreBound: CoreBound;
  private readonly snapshots: Int32Array[] = [];
  private effort = 0;

  constructor(state: BranchState, medianWeight: number) {
    this.state = state;
    this.quarterWeightsPerCostUnit = 4 / medianWeight;
    this.edgeCosts = new Float64Array(state.size ** 2);
    this.possibleEdges = new Int32Array(2 * state.size);
    this.freeEdges = new Int32Array(2 * state.size);
    this.coreBound = new CoreBound(state);
  }

  *searchSubtree(budget: number, depth: number): Coroutine {
    const { state } = this;
    const { lines, size, pairCosts } = state;
    this.snapshots[depth] ??= new Int32Array(lines.length);
    const snapshot = this.snapshots[depth];
    for (let remainingBudget = budget; remainingBudget >= 0 && this.leafCount < MAX_LEAVES;) {
      if (this.effort > EFFORT_PER_PAUSE) {
        this.effort = 0;
        yield;
      }
      const constraint = this.selectConstraint(remainingBudget);
      if (constraint === 'satisfied') this.addLeaf();
      if (typeof constraint !== 'object') return;
      const { kind, node, otherNode } = constraint;
      for (let remainingBits = constraint.middleMask; remainingBits; remainingBits &= remainingBits - 1) {
        const middle = findLowestBit(remainingBits);
        const from = kind === FORK ? middle : node;
        const to = kind === FORK ? node : middle;
        snapshot.set(lines);
        const cost = state.addEdge(from, to) + state.addEdge(middle, otherNode);
        if (cost <= remainingBudget) yield* this.searchSubtree(remainingBudget - cost, depth + 1);
        lines.set(snapshot);
        // Later branches exclude this witness. If one of its edges is certain, the other becomes impossible.
        if (state.hasBit(CHILDREN, from, to)) lines[POSSIBLE * size + middle] &= ~(1 << otherNode);
        else if (state.hasBit(CHILDREN, middle, otherNode)) lines[POSSIBLE * size + from] &= ~(1 << to);
      }
      state.forbidPair(kind, node, otherNode);
      remainingBudget -= pairCosts[(kind * size + node) * size + otherNode];
    }
  }

  /** Computes the edge costs outside `freePairs`, and removes the edges that cost more than `budget`. */
  private filterEdges(budget: number, freePairs?: Int32Array): void {
    const { state, edgeCosts, possibleEdges, freeEdges } = this;
    const { lines, size } = state;
    possibleEdges.fill(0);
    freeEdges.fill(0);
    for (let from = 0; from < size; from++) {
      const targets = lines[POSSIBLE * size + from] | lines[CHILDREN * size + from];
      for (let remainingBits = targets; remainingBits; remainingBits &= remainingBits - 1) {
        const to = findLowestBit(remainingBits);
        const cost = state.computeEdgeCost(from, to, freePairs);
        if (cost > budget) continue;
        edgeCosts[from * size + to] = cost;
        possibleEdges[from] |= 1 << to;
        possibleEdges[size + to] |= 1 << from;
        if (cost > 0) continue;
        freeEdges[from] |= 1 << to;
        freeEdges[size + to] |= 1 << from;
      }
      lines[POSSIBLE * size + from] = possibleEdges[from];
    }
    this.effort += 6 * size * size;
  }

  /** The constraint with the smallest estimated subtree. */
  private selectConstraint(budget: number): BranchConstraint | 'satisfied' | 'over-budget' {
    const { state, edgeCosts, possibleEdges, coreBound } = this;
    const { lines, size, pairCosts } = state;
    this.filterEdges(budget);
    // The budget for the pairs outside the cores.
    const remainingBudget = budget - coreBound.computeBound(possibleEdges, this.freeEdges, budget);
    if (remainingBudget < 0) return 'over-budget';
    if (remainingBudget < budget) this.filterEdges(remainingBudget, coreBound.claimed);
    let bestConstraint: BranchConstraint | undefined;
    let minSubtreeSize = Infinity;

    for (let kind = FORWARD; kind <= FORK; kind += FORK) {
      for (let node = 0; node < size; node++) {
        for (
          let remainingBits = lines[(UNSATISFIED + kind) * size + node] & (kind === FORK ? -1 << node : -1);
          remainingBits;
          remainingBits &= remainingBits - 1
        ) {
          const otherNode = findLowestBit(remainingBits);
          const cost = pairCosts[(kind * size + node) * size + otherNode];
          const hasCore = (coreBound.corePairs[kind * size + node] & (1 << otherNode)) !== 0;
          const budgetIfAbsent = hasCore ? Math.min(budget - cost, remainingBudget) : remainingBudget - cost;
          let subtreeSize = budgetIfAbsent >= 0 ? this.estimateBranchSize(budgetIfAbsent) : 0;
          let middleMask = 0;
          let middles = possibleEdges[kind === FORK ? size + node : node] & possibleEdges[size + otherNode];
          for (; middles && subtreeSize < minSubtreeSize; middles &= middles - 1) {
            const middle = findLowestBit(middles);
            const firstCost = edgeCosts[kind === FORK ? middle * size + node : node * size + middle];
            const secondCost = edgeCosts[middle * size + otherNode];
            if (firstCost + secondCost > remainingBudget && !this.mayOverlap(kind, node, middle, otherNode)) continue;
            subtreeSize += this.estimateBranchSize(Math.max(0, remainingBudget - firstCost - secondCost));
            middleMask |= 1 << middle;
          }
          this.effort += 2 * size;
          if (subtreeSize >= minSubtreeSize) continue;
          if (subtreeSize === 0) return 'over-budget';
          minSubtreeSize = subtreeSize;
          bestConstraint = { kind, node, otherNode, middleMask };
        }
      }
    }
    return bestConstraint ?? 'satisfied';
  }

  private estimateBranchSize(remainingBudget: number): number {
    return BRANCH_SIZES[Math.min(BRANCH_SIZES.length - 1, remainingBudget * this.quarterWeightsPerCostUnit) | 0];
  }

  /** Whether both edges of a witness may imply the same pair, so that the sum of their costs is an overestimate. */
  private mayOverlap(kind: number, node: number, middle: number, otherNode: number): boolean {
    const { state } = this;
    const { lines, size } = state;
    if (middle === node || middle === otherNode || state.hasBit(CHILDREN, middle, middle)) return true;
    if (kind === FORWARD) return state.hasBit(PARENTS, node, middle) && state.hasBit(CHILDREN, otherNode, middle);
    return (lines[CHILDREN * size + node] & lines[CHILDREN * size + otherNode] & ~lines[FREE * size + middle]) !== 0;
  }

  private addLeaf(): void {
    const { lines, size } = this.state;
    const leaf = { certain: new BitMatrix(size), possible: new BitMatrix(size) };
    leaf.certain.data.set(lines.subarray(CHILDREN * size, (CHILDREN + 1) * size));
    leaf.possible.data.set(this.possibleEdges.subarray(0, size));
    this.bounds = widenBounds(this.bounds, leaf);
    this.leafCount++;
  }
}

/** Bounds on the graphs whose mismatch cost at rate 2 is at most `budget`, or `undefined` if there are none. */
export function* narrowWithinCost(
  bounds: EdgeBounds,
  measurement: Measurement,
  budget: number,
  medianWeight: number,
): Coroutine<EdgeBounds | undefined> {
  const solver = new BranchAndBound(new BranchState(bounds, measurement), medianWeight);
  let remainingBudget = budget;
  bounds.certain.forEach((from, to) => {
    remainingBudget -= solver.state.addEdge(from, to);
  });
  yield* solver.searchSubtree(remainingBudget, 0);
  return solver.leafCount < MAX_LEAVES ? solver.bounds : bounds;
}
