import type { Edge, Graph } from '../src/core/graph.ts';
import { createSeededRandom } from '../src/core/random.ts';

/** Drops each measured edge with probability `omissionRate`, and adds each absent one with `commissionRate`. */
export function addEdgeErrors(
  exactGraph: Graph,
  omissionRate: number,
  commissionRate: number,
  seed: number,
): { measured: Graph; errorCount: number } {
  // Offset, because `seed` itself generated the system graph.
  const random = createSeededRandom(seed + 1_000_000);
  const { nodes } = exactGraph;
  let errorCount = 0;
  const flipEdges = (edges: Edge[], isSymmetric: boolean): Edge[] => {
    const presentEdges = new Set(edges.map(String));
    const pairs = nodes.flatMap((from, index) =>
      nodes.slice(isSymmetric ? index + 1 : 0).map((to): Edge => [from, to]),
    );
    return pairs.filter((pair) => {
      const isPresent = presentEdges.has(String(pair));
      const isFlipped = random() < (isPresent ? omissionRate : commissionRate);
      errorCount += Number(isFlipped);
      return isPresent !== isFlipped;
    });
  };
  const measured = {
    nodes,
    directed: flipEdges(exactGraph.directed, false),
    bidirected: flipEdges(exactGraph.bidirected ?? [], true),
  };
  return { measured, errorCount };
}
