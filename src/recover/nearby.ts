import { MismatchTracker, removeWeights } from '../../solvers/local-search/mismatch.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { SolveContext } from './solve-context.ts';

/** The run has already been stopped, so this search must finish within about 0.1 s. */
const MAX_EFFORT = 20_000_000;
const MAX_GRAPHS = 1000;

/** `member`, followed by the class members reachable from it by single edge flips, in breadth-first order. */
export function findNearbyMembers({ problem, verifier }: SolveContext, member: BitMatrix): BitMatrix[] {
  const { size } = member;
  const mismatch = new MismatchTracker(size, removeWeights(problem.measurements));
  const members = new Map([[member.data.join(), member]]);
  for (const graph of members.values()) {
    mismatch.moveTo(graph);
    for (let edgeCode = 0; edgeCode < size * size; edgeCode++) {
      if (mismatch.effort > MAX_EFFORT || members.size >= MAX_GRAPHS) return [...members.values()];
      const [from, to] = [Math.floor(edgeCode / size), edgeCode % size];
      mismatch.flipEdge(from, to);
      if (mismatch.getCost() === 0 && verifier.satisfiesConstraints(mismatch.graph))
        members.set(mismatch.graph.data.join(), mismatch.graph.clone());
      mismatch.flipEdge(from, to);
    }
  }
  return [...members.values()];
}
