// A node that is set from outside no longer depends on its parents, itself included. So a graph measured under an
// intervention is the undersampling of the intervened graph: the system graph without the edges into those nodes.
import { BitMatrix } from './bit-matrix.ts';
import type { Measurement } from './problem.ts';

/** All edges into the `intervened` nodes, or `undefined` if there are no such nodes. */
export function computeRemovedEdges(
  intervened: readonly string[] | undefined,
  nodeIndices: Map<string, number>,
): BitMatrix | undefined {
  if (!intervened?.length) return undefined;
  const removedEdges = new BitMatrix(nodeIndices.size);
  for (const name of intervened) {
    const target = nodeIndices.get(name) as number;
    for (let source = 0; source < removedEdges.size; source++) removedEdges.add(source, target);
  }
  return removedEdges;
}

/** The names of the intervened nodes, in the order of `nodes`. */
export function getIntervenedNodes(removedEdges: BitMatrix | undefined, nodes: readonly string[]): string[] {
  return removedEdges?.getRowColumns(0).map((node) => nodes[node]) ?? [];
}

/** A copy of `graph` without `removedEdges`, or `graph` itself if there is no intervention. */
export function applyIntervention(graph: BitMatrix, removedEdges: BitMatrix | undefined): BitMatrix {
  return removedEdges ? graph.clone().subtract(removedEdges) : graph;
}

/** A key that is equal for measurements with the same intervened nodes. */
export function getInterventionKey({ removedEdges }: Measurement): string {
  return removedEdges?.getRowColumns(0).join() ?? '';
}

/** The measurements without an intervention. */
export function filterObservational(measurements: Measurement[]): Measurement[] {
  return measurements.filter(({ removedEdges }) => !removedEdges);
}
