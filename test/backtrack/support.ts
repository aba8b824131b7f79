import { toEdgeList } from '../../src/core/graph.ts';
import { getGraphKey } from '../support/brute-force.ts';

/** The sorted keys of the graphs that `search` yields, including duplicates. */
export function collectGraphKeys(search, nodes) {
  const keys = [];
  for (const graph of search) if (graph) keys.push(getGraphKey({ directed: toEdgeList(graph, nodes) }));
  return keys.sort();
}
