// The lookahead half of cube-and-conquer: Heule, Kullmann, Wieringa and Biere, "Cube and conquer: guiding CDCL SAT
// solvers by lookaheads", 2011.
import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import { widenBounds } from '../propagation/bounds.ts';
import type { Cube, CubeResult } from '../propagation/cubes.ts';
import type { PropagationProblem } from '../propagation/propagator.ts';
import { tuning } from '../tuning.ts';
import { CONFLICT, LookaheadState, SATISFIED, toCubeLiteral } from './state.ts';

/** The cost of one search node outside the kernels, in word operations. */
const EFFORT_PER_NODE = 500;

/**
 * Depth-first search on edges. It bounds the equivalence class by the union of its leaves, and can also list the
 * graphs in them.
 */
export class LookaheadSearch {
  /** Bounds on the graphs in the branches searched so far. Undefined while there is no leaf. */
  bounds?: EdgeBounds;
  /** Whether graphs are yielded. It may be cleared during a search, but not set. */
  isListing = false;
  nodeCount = 0;
  leafCount = 0;
  pauseCount = 0;
  private readonly state: LookaheadState;
  /** The number of edges probed at each search node. */
  private readonly candidateCount: number;
  private effort = 0;
  private conflictsSinceLeaf = Infinity;

  private constructor(state: LookaheadState, rate: number) {
    this.state = state;
    this.candidateCount = Math.min(tuning.maxLookaheadCandidates, Math.max(60, state.size * (3 * rate - 4)));
  }

  /** Undefined if propagation refutes `problem`. */
  static *create(problem: PropagationProblem): Coroutine<LookaheadSearch | undefined> {
    const state = yield* LookaheadState.create(problem);
    return state && new LookaheadSearch(state, problem.rate);
  }

  /** True if the search spends its time on the leaves of a large class, which the SAT solver bounds faster. */
  get isStalled(): boolean {
    return !this.isListing && this.leafCount > tuning.mergeLeafThreshold + this.nodeCount / 10;
  }

  /** Searches all of `cube`. Each edge is first given its value in `guide`, or true if there is no such graph. */
  *searchCube(cube: Cube, guide?: BitMatrix): GraphSearch {
    const { state } = this;
    const { kernels } = state;
    const getFirstValue = (edge: number): boolean => guide?.has(edge >> 6, edge & 63) ?? true;
    /** The decisions whose second branch is open. The state before decision i is snapshot i + 1. */
    const path: number[] = [];
    let isConsistent = state.assumeCube(cube);
    for (;;) {
      if (this.isPauseDue()) yield* this.pause();
      let edge = isConsistent ? this.expandNode() : CONFLICT;
      if (edge === CONFLICT) this.conflictsSinceLeaf++;
      if (edge === SATISFIED && this.isListing) {
        edge = kernels.findUnassignedEdge();
        if (edge < 0) yield state.readEdgeBounds().certain;
      }
      if (edge >= 0) {
        kernels.saveState(path.push(edge));
        isConsistent = kernels.assignEdge(edge, getFirstValue(edge)) === 1;
        continue;
      }
      if (path.length === 0) return;
      kernels.restoreState(path.length);
      edge = path.pop() as number;
      isConsistent = kernels.assignEdge(edge, !getFirstValue(edge)) === 1;
    }
  }

  /** Bounds the graphs in `cubes`. Stops early if the search stalls. */
  *solveCubes(cubes: Cube[]): Coroutine<CubeResult> {
    for (const cube of cubes) {
      for (const _ of this.searchCube(cube)) {
        if (this.isStalled && this.leafCount > tuning.maxLeaves) return { ended: false, pauses: this.pauseCount };
        yield;
      }
    }
    return { ended: true, bounds: this.bounds, pauses: this.pauseCount };
  }

  /** Partitions all graphs into cubes, each with an estimated fraction of at most `1 / cubeCount` of the search. */
  *partitionIntoCubes(cubeCount: number): Coroutine<Cube[]> {
    const { state } = this;
    const trueFraction = Math.min(0.5, 2 / state.size);
    const cubes: Cube[] = [];
    const openCubes = [{ cube: [] as Cube, fraction: 1 }];
    for (let open = openCubes.pop(); open; open = openCubes.pop()) {
      const { cube, fraction } = open;
      if (this.isPauseDue()) yield* this.pause();
      const isDivisible = fraction * cubeCount > 1 && state.assumeCube(cube);
      const edge = isDivisible ? state.kernels.selectEdge(this.candidateCount) : CONFLICT;
      if (edge < 0) cubes.push(cube);
      else
        openCubes.push(
          { cube: [...cube, toCubeLiteral(edge, true)], fraction: fraction * trueFraction },
          { cube: [...cube, toCubeLiteral(edge, false)], fraction: fraction * (1 - trueFraction) },
        );
    }
    return cubes;
  }

  private isPauseDue(): boolean {
    this.effort += this.state.kernels.takeEffort() + EFFORT_PER_NODE;
    return this.effort > tuning.effortPerPause;
  }

  private *pause(): Coroutine {
    this.effort = 0;
    this.pauseCount++;
    yield;
  }

  /** Returns the edge to branch on, `CONFLICT`, or `SATISFIED` for a leaf, which it adds to `bounds`. */
  private expandNode(): number {
    const { state, bounds, isListing } = this;
    this.nodeCount++;
    // A small branch next to a leaf probably has graphs too, so probing would prune little.
    const isNearLeaf =
      this.conflictsSinceLeaf < tuning.maxConflictsNearLeaf &&
      state.kernels.countUnassignedEdges() <= tuning.nearLeafEdgesPerNode * state.size;
    const edge = isNearLeaf && !isListing ? SATISFIED : state.kernels.selectEdge(isNearLeaf ? 1 : this.candidateCount);
    if (edge !== SATISFIED) return edge;
    const leaf = state.readEdgeBounds();
    this.bounds = bounds
      ? widenBounds(bounds, leaf)
      : { certain: leaf.certain.clone(), possible: leaf.possible.clone() };
    this.leafCount++;
    this.conflictsSinceLeaf = 0;
    return SATISFIED;
  }
}
