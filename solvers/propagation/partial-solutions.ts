import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { GraphSearch } from '../../src/core/coroutine.ts';
import { type PropagationProblem, Propagator } from './propagator.ts';
import { type RootSelector, Splitter } from './split.ts';

const ROOT_COUNT = 6;
const PAUSES_PER_ROOT = 30;

/**
 * Yields partial graphs as initial states for local search. If few measured pairs are wrong, incorrect branches still
 * fail early and the correct one fails only at a wrong pair, so the failed branch with the most edges is probably
 * correct.
 */
export function* generatePartialSolutions(propagationProblem: PropagationProblem): GraphSearch {
  // Degree bounds would propagate one measurement error to all nodes.
  const propagator = yield* Propagator.create(propagationProblem, false);
  if (!propagator?.propagate()) return;
  const { assignment } = propagator;
  const rootMark = assignment.getTrailMark();
  for (const neighborhood of propagator.rankNeighborhoods().slice(0, ROOT_COUNT)) {
    let largestGraph: BitMatrix | undefined;
    let maxEdgeCount = 0;
    const onConflict = (): void => {
      if (assignment.getCertainEdgeCount() <= maxEdgeCount) return;
      largestGraph = assignment.getEdgeBounds().certain;
      maxEdgeCount = assignment.getCertainEdgeCount();
    };
    const rootSelector: RootSelector = {
      nodeLimit: Infinity,
      selectBranch: () => propagator.selectBranch(neighborhood),
      recordBranch() {},
    };
    yield* new Splitter(propagator, { onConflict }, rootSelector).search(PAUSES_PER_ROOT);
    assignment.undo(rootMark);
    yield largestGraph;
  }
}
