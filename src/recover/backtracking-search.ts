import { enumerateByBacktracking } from '../../solvers/backtrack/backtrack.ts';
import { enumerateNearestByNeighbors } from '../../solvers/backtrack/neighbors.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { GraphSearch } from '../core/coroutine.ts';
import type { SolveContext } from './solve-context.ts';
import type { Statistics } from './types.ts';

/**
 * The graphs that contain no other graph of `search` as a subgraph. No graph is yielded until `search` has finished.
 */
function* filterMinimal(search: GraphSearch): GraphSearch {
  let minimalGraphs: BitMatrix[] = [];
  for (const graph of search) {
    if (!graph) yield;
    else if (!minimalGraphs.some((subgraph) => subgraph.isSubsetOf(graph))) {
      minimalGraphs = [...minimalGraphs.filter((supergraph) => !graph.isSubsetOf(supergraph)), graph.clone()];
      if (minimalGraphs.length % 100 === 0) yield;
    }
  }
  yield* minimalGraphs;
}

function* trackPartialResult(
  { problem, verifier, partialResult, isNearest }: SolveContext,
  search: GraphSearch,
): GraphSearch {
  const unmatchedRates = problem.measurements.map(({ rates }) => new Set(rates.length > 1 ? rates : []));
  let isEmpty = true;
  for (const graph of search) {
    if (graph && isNearest)
      partialResult.bestCost = Math.min(partialResult.bestCost ?? Infinity, verifier.computeCost(graph));
    else if (graph) {
      for (const [index, rates] of unmatchedRates.entries()) {
        if (rates.size > 0)
          for (const rate of verifier.findMatchingRates(graph, problem.measurements[index])) rates.delete(rate);
      }
    }
    isEmpty &&= !graph;
    yield graph;
  }
  partialResult.lowerBound = partialResult.bestCost ?? 0;
  partialResult.impossibleRates = unmatchedRates.map((rates, index) =>
    isEmpty ? problem.measurements[index].rates : [...rates],
  );
}

/** Enumerates the graphs that `context` requests, by the paper's backtracking. */
export function searchByBacktracking(context: SolveContext, statistics: Statistics): GraphSearch {
  const { problem, options, isNearest, costMargin } = context;
  const settings = { optimisations: options.optimisations, statistics };
  const search = trackPartialResult(
    context,
    isNearest ? enumerateNearestByNeighbors(problem, costMargin, settings) : enumerateByBacktracking(problem, settings),
  );
  return options.minimal ? filterMinimal(search) : search;
}
