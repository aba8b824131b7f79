import type { Formula } from '../../encodings/formula.ts';
import type { FlipSearch } from '../../solvers/backbone.ts';
import { MismatchTracker, removeWeights } from '../../solvers/local-search/mismatch.ts';
import { decodeGraph } from './session.ts';
import type { SolveContext } from './solve-context.ts';

const FLIPS_PER_PAUSE = 2000;

/** In a large exact class, most undecided edges can be flipped in some member to give another member. */
export function createFlipSearch(
  { problem, verifier, isNearest }: SolveContext,
  formula: Formula,
): FlipSearch | undefined {
  const { sources, targets, inputs } = formula;
  const size = problem.nodes.length;
  // Initialization takes a step for each pair of nodes, which costs more than a few solver calls.
  if (isNearest || inputs.length < 50 + size ** 2 / 200) return undefined;
  const mismatch = new MismatchTracker(size, removeWeights(problem.measurements));
  return function* (model, candidates, onFound) {
    mismatch.moveTo(decodeGraph(formula, model));
    for (const [candidateIndex, inputIndex] of candidates.entries()) {
      mismatch.flipEdge(sources[inputIndex], targets[inputIndex]);
      if (mismatch.getCost() === 0 && verifier.satisfiesConstraints(mismatch.graph)) onFound(inputIndex);
      mismatch.flipEdge(sources[inputIndex], targets[inputIndex]);
      if (candidateIndex % FLIPS_PER_PAUSE === FLIPS_PER_PAUSE - 1) yield;
    }
  };
}
