import { findLowestBit } from '../../src/core/bit-matrix.ts';
import { COST_SCALE } from '../../src/core/limits.ts';
import type { EdgeBounds, Measurement } from '../../src/core/problem.ts';

/** Each line is one word. */
export const MAX_BRANCH_AND_BOUND_NODES = 32;

/** The groups of lines in a state. `FREE`, `UNSATISFIED` and `FORBIDDEN` each span three groups, one per kind of pair. */
export const CHILDREN = 0;
export const PARENTS = 1;
export const POSSIBLE = 2;
/** Pairs with zero marginal cost: measured, unknown or already charged. */
export const FREE = 3;
/** Measured pairs that have no witness yet. */
export const UNSATISFIED = 6;
/** Measured pairs that were charged as absent, and so must not be implied. */
const FORBIDDEN = 9;
const GROUP_COUNT = 12;

/** Directed pairs by source and by target, and bidirected ones. */
export const FORWARD = 0;
export const BACKWARD = 1;
export const FORK = 2;

/** A partial graph at rate 2, with the mismatched pairs already charged. A state is small enough to copy. */
export class BranchState {
  readonly size: number;
  /** The line of a node is at `group * size + node`. */
  readonly lines: Int32Array;
  /** By `(kind * size + node) * size + other`. */
  readonly pairCosts: Float64Array;
  private readonly freePairs: Int32Array;

  constructor({ possible }: EdgeBounds, { directed, bidirected }: Measurement) {
    const { size } = possible;
    this.size = size;
    this.lines = new Int32Array(GROUP_COUNT * size);
    this.freePairs = this.lines.subarray(FREE * size, UNSATISFIED * size);
    this.lines.set(possible.data, POSSIBLE * size);
    for (const [group, matrixKey] of [
      [FREE, 'allowed'],
      [UNSATISFIED, 'required'],
    ] as const) {
      for (const [kind, { data }] of [
        directed[matrixKey],
        directed[matrixKey].transpose(),
        bidirected[matrixKey],
      ].entries())
        this.lines.set(data, (group + kind) * size);
    }
    for (let node = 0; node < size; node++) this.lines[(FREE + FORK) * size + node] |= 1 << node;
    this.pairCosts = new Float64Array(3 * size * size).map((_, index) => {
      const [kind, node, otherNode] = [Math.floor(index / size ** 2), Math.floor(index / size) % size, index % size];
      return (
        (kind === FORK ? bidirected : directed).costs?.[
          kind === BACKWARD ? otherNode * size + node : node * size + otherNode
        ] ?? COST_SCALE
      );
    });
  }

  hasBit(group: number, node: number, otherNode: number): boolean {
    return (this.lines[group * this.size + node] & (1 << otherNode)) !== 0;
  }

  /** The cost that `addEdge` would return, less that of the pairs in `freePairs`, which is laid out like `FREE`. */
  computeEdgeCost(from: number, to: number, freePairs = this.freePairs): number {
    const { lines, size } = this;
    if (this.hasBit(CHILDREN, from, to)) return 0;
    if (!this.hasBit(POSSIBLE, from, to)) return Infinity;
    const successors = lines[CHILDREN * size + to] | (from === to ? 1 << to : 0);
    // With self-loops at both ends, the pair of those ends is implied both ways.
    const predecessors = lines[PARENTS * size + from] & ~(successors & (1 << to) ? 1 << from : 0);
    return (
      this.sumPairCosts(FORWARD, from, successors, freePairs) +
      this.sumPairCosts(BACKWARD, to, predecessors, freePairs) +
      this.sumPairCosts(FORK, to, lines[CHILDREN * size + from], freePairs)
    );
  }

  /** Makes an edge certain, and returns the cost of the pairs that it implies. */
  addEdge(from: number, to: number): number {
    const { lines, size } = this;
    const cost = this.computeEdgeCost(from, to);
    lines[CHILDREN * size + from] |= 1 << to;
    lines[PARENTS * size + to] |= 1 << from;
    this.markImplied(FORWARD, from, lines[CHILDREN * size + to]);
    this.markImplied(BACKWARD, to, lines[PARENTS * size + from]);
    this.markImplied(FORK, to, lines[CHILDREN * size + from]);
    return cost;
  }

  /** Marks a measured pair as absent. */
  forbidPair(kind: number, node: number, otherNode: number): void {
    this.movePairToGroup(FORBIDDEN, kind, node, otherNode);
  }

  private sumPairCosts(kind: number, node: number, otherNodes: number, freePairs: Int32Array): number {
    const { lines, size, pairCosts } = this;
    if (otherNodes & lines[(FORBIDDEN + kind) * size + node]) return Infinity;
    let cost = 0;
    for (
      let remainingBits = otherNodes & ~freePairs[kind * size + node];
      remainingBits;
      remainingBits &= remainingBits - 1
    )
      cost += pairCosts[(kind * size + node) * size + findLowestBit(remainingBits)];
    return cost;
  }

  private markImplied(kind: number, node: number, otherNodes: number): void {
    for (let remainingBits = otherNodes; remainingBits; remainingBits &= remainingBits - 1)
      this.movePairToGroup(FREE, kind, node, findLowestBit(remainingBits));
  }

  /** Moves a pair from `UNSATISFIED` to `group`, in the lines of both endpoints. */
  private movePairToGroup(group: number, kind: number, node: number, otherNode: number): void {
    const { lines, size } = this;
    const reverseKind = kind === FORK ? FORK : 1 - kind;
    lines[(group + kind) * size + node] |= 1 << otherNode;
    lines[(group + reverseKind) * size + otherNode] |= 1 << node;
    lines[(UNSATISFIED + kind) * size + node] &= ~(1 << otherNode);
    lines[(UNSATISFIED + reverseKind) * size + otherNode] &= ~(1 << node);
  }
}
