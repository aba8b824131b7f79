import { findLowestBit } from '../../src/core/bit-matrix.ts';
import { BACKWARD, type BranchState, CHILDREN, FORK, FORWARD, FREE, PARENTS, UNSATISFIED } from './branch-state.ts';

/**
 * A lower bound on the cost of completing a partial graph, from disjoint cores. A core is a measured pair that has no
 * witness yet, with one absent pair implied by each of its possible witnesses. Every completion mismatches one of them.
 */
export class CoreBound {
  /** By `kind * size + node`: the pairs that are free, or that are absent and in a core. */
  readonly claimed: Int32Array;
  /** By `kind * size + node`: the measured pairs that have a core. */
  readonly corePairs: Int32Array;
  private readonly state: BranchState;
  /** The absent pairs of the current core, as indices of `pairCosts` with 32 columns. */
  private readonly pairs: Int32Array;

  constructor(state: BranchState) {
    this.state = state;
    this.claimed = new Int32Array(3 * state.size);
    this.corePairs = new Int32Array(3 * state.size);
    this.pairs = new Int32Array(state.size);
  }

  /**
   * `possibleEdges` and `freeEdges` hold the children of each node, then its parents. Returns early once the bound
   * exceeds `budget`.
   */
  computeBound(possibleEdges: Int32Array, freeEdges: Int32Array, budget: number): number {
    const { lines, size } = this.state;
    for (let index = 0; index < 3 * size; index++) {
      this.claimed[index] = lines[FREE * size + index];
      this.corePairs[index] = 0;
    }
    let bound = 0;
    for (let kind = FORWARD; kind <= FORK; kind += FORK) {
      for (let node = 0; node < size; node++) {
        const nearLine = kind === FORK ? size + node : node;
        const otherNodes = lines[(UNSATISFIED + kind) * size + node] & (kind === FORK ? -1 << node : -1);
        for (let remainingBits = otherNodes; remainingBits; remainingBits &= remainingBits - 1) {
          const otherNode = findLowestBit(remainingBits);
          if (freeEdges[nearLine] & freeEdges[size + otherNode]) continue;
          bound += this.claimCore(kind, node, otherNode, possibleEdges[nearLine] & possibleEdges[size + otherNode]);
          if (bound > budget) return bound;
        }
      }
    }
    return bound;
  }

  /** The least cost in the core of a measured pair, or 0 if one of its witnesses implies no unclaimed pair. */
  private claimCore(kind: number, node: number, otherNode: number, middles: number): number {
    const { claimed, pairs } = this;
    const { size, pairCosts } = this.state;
    let pairCount = 0;
    for (let remainingBits = middles; remainingBits; remainingBits &= remainingBits - 1) {
      const middle = findLowestBit(remainingBits);
      let pair = kind === FORK ? this.findUnclaimedPair(middle, node) : this.findUnclaimedPair(node, middle);
      if (pair < 0) pair = this.findUnclaimedPair(middle, otherNode);
      if (pair < 0) return 0;
      pairs[pairCount++] = pair;
    }
    let minCost = pairCosts[(kind * size + node) * size + otherNode];
    this.corePairs[kind * size + node] |= 1 << otherNode;
    for (let index = 0; index < pairCount; index++) {
      const line = pairs[index] >> 5;
      const column = pairs[index] & 31;
      const pairKind = (line / size) | 0;
      minCost = Math.min(minCost, pairCosts[line * size + column]);
      claimed[line] |= 1 << column;
      claimed[(pairKind === FORK ? FORK : 1 - pairKind) * size + column] |= 1 << (line - pairKind * size);
    }
    return minCost;
  }

  /** An absent pair that the edge implies together with a certain edge, or -1. */
  private findUnclaimedPair(from: number, to: number): number {
    const { claimed } = this;
    const { lines, size } = this.state;
    const siblings = lines[CHILDREN * size + from] & ~claimed[FORK * size + to];
    if (siblings) return ((FORK * size + to) << 5) | findLowestBit(siblings);
    const predecessors = lines[PARENTS * size + from] & ~claimed[BACKWARD * size + to];
    if (predecessors) return ((BACKWARD * size + to) << 5) | findLowestBit(predecessors);
    const successors = lines[CHILDREN * size + to] & ~claimed[FORWARD * size + from];
    return successors ? ((FORWARD * size + from) << 5) | findLowestBit(successors) : -1;
  }
}
