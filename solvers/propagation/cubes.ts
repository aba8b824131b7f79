import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import { widenBounds } from './bounds.ts';
import { OUT } from './partial-assignment.ts';
import type { Propagator } from './propagator.ts';
import { type SplitReport, Splitter } from './split.ts';

/** Edge literals as `[from, to, isPresent]`. The cubes of one partition are disjoint and cover all graphs. */
export type Cube = [number, number, boolean][];

/** The edge to branch on, and the estimated fraction of the subtree in which it is present. */
function selectBranchEdge(
  propagator: Propagator,
  neighborhood: number,
): { from: number; to: number; fraction: number } | undefined {
  const { assignment } = propagator;
  const choice = propagator.selectBranch(neighborhood);
  if (typeof choice !== 'object') return undefined;
  const { side, node } = choice;
  const line = assignment.getLineOffset(1, side, node);
  const isUnassigned = (otherNode: number): boolean =>
    assignment.hasBit(line, otherNode) && !assignment.hasBit(assignment.certainOffset + line, otherNode);
  // A choice about a longer walk is replaced by an edge at the same neighborhood.
  const otherNode = choice.length === 1 ? choice.otherNode : [...Array(assignment.size).keys()].findLast(isUnassigned);
  if (otherNode === undefined) return undefined;
  return {
    from: side === OUT ? node : otherNode,
    to: side === OUT ? otherNode : node,
    fraction: 1 / choice.witnessCount,
  };
}

function assumeEdge({ assignment }: Propagator, [from, to, isPresent]: Cube[number]): boolean {
  if (isPresent) return assignment.assignTrue(1, OUT, from, to);
  if (assignment.hasBit(assignment.certainOffset + assignment.getLineOffset(1, OUT, from), to)) return false;
  assignment.assignFalse({ length: 1, side: OUT, node: from, otherNode: to });
  return true;
}

/**
 * Partitions the search tree in the splitter's branching order, starting at `neighborhood`, until each cube's estimated
 * fraction is at most `1 / cubeCount`.
 */
export function* partitionIntoCubes(
  propagator: Propagator,
  neighborhood: number,
  cubeCount: number,
): Coroutine<Cube[]> {
  const { assignment } = propagator;
  const cubes: Cube[] = [];
  function* partitionSubtree(prefix: Cube, subtreeFraction: number, preferredNeighborhood: number): Coroutine {
    const cube = [...prefix];
    let remainingFraction = subtreeFraction;
    while (remainingFraction * cubeCount > 1) {
      for (; assignment.effort > tuning.effortPerPause; assignment.effort -= tuning.effortPerPause) yield;
      propagator.setDepth(Infinity);
      const branchEdge = selectBranchEdge(propagator, preferredNeighborhood);
      if (!branchEdge) break;
      const { from, to } = branchEdge;
      // The lower bound on `branchFraction` keeps the number of cubes near `cubeCount`.
      const branchFraction = Math.max(remainingFraction * Math.min(branchEdge.fraction, 0.5), 0.25 / cubeCount);
      const mark = assignment.getTrailMark();
      yield* partitionSubtree(
        [...cube, [from, to, true]],
        assumeEdge(propagator, [from, to, true]) ? branchFraction : 0,
        -1,
      );
      assignment.undo(mark);
      cube.push([from, to, false]);
      assumeEdge(propagator, [from, to, false]);
      remainingFraction -= branchFraction;
    }
    cubes.push(cube);
  }
  if (!propagator.propagate()) return [[]];
  const rootMark = assignment.getTrailMark();
  yield* partitionSubtree([], 1, neighborhood);
  assignment.undo(rootMark);
  return cubes;
}

/** The result of splitting within some cubes. `bounds` is undefined if they contain no graph. */
export interface CubeResult {
  /** If false, `bounds` is invalid. */
  ended: boolean;
  bounds?: EdgeBounds;
  pauses: number;
}

/** Searches each cube in order, and restores the state of `propagator`. */
export function* solveCubes(
  propagator: Propagator,
  cubes: Cube[],
  maxPauses: number,
  report: SplitReport,
): Coroutine<CubeResult> {
  const result: CubeResult = { ended: true, pauses: 0 };
  propagator.enableHardMode();
  if (!propagator.propagate()) return result;
  const rootMark = propagator.assignment.getTrailMark();
  for (const cube of cubes) {
    const splitter = new Splitter(propagator, report);
    if (cube.every((edge) => assumeEdge(propagator, edge)))
      result.ended = yield* splitter.search(
        maxPauses - result.pauses,
        cube.filter(([, , isPresent]) => isPresent).length,
      );
    propagator.assignment.undo(rootMark);
    result.pauses += splitter.budget.pauseCount;
    if (splitter.bounds) result.bounds = widenBounds(result.bounds, splitter.bounds);
    if (!result.ended) break;
  }
  return result;
}
