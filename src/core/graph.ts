import { BitMatrix } from './bit-matrix.ts';

/** Source and target, by name. */
export type Edge = [string, string];

export interface EdgeSets {
  directed: Edge[];
  bidirected: Edge[];
}

/** A system graph (directed edges only) or a measured graph. */
export interface Graph {
  nodes: string[];
  directed: Edge[];
  bidirected?: Edge[];
  /** Pairs that were not measured. They match whether present or absent. */
  unknown?: Partial<EdgeSets>;
  /** The nodes that were set from outside during the recording, so that no edge into them had an effect. */
  intervened?: string[];
  /** The cost of a mismatch on each pair; the row is the source. Default: 1 for every pair. */
  weights?: { directed?: number[][]; bidirected?: number[][] };
}

export function indexNodes(nodes: readonly string[]): Map<string, number> {
  return new Map(nodes.map((name, index) => [name, index]));
}

/** The adjacency matrix of `edges`, which `checkGraph` must have validated. */
export function toBitMatrix(edges: readonly Edge[], nodeIndices: Map<string, number>, isSymmetric = false): BitMatrix {
  const matrix = new BitMatrix(nodeIndices.size);
  for (const edge of edges) {
    const from = nodeIndices.get(edge[0]) as number;
    const to = nodeIndices.get(edge[1]) as number;
    matrix.add(from, to);
    if (isSymmetric) matrix.add(to, from);
  }
  return matrix;
}

/** The edges of `matrix` in row order. With `isSymmetric`, each pair is listed once. */
export function toEdgeList(matrix: BitMatrix, nodes: readonly string[], isSymmetric = false): Edge[] {
  // This is a hot path when thousands of graphs are listed, so the array is preallocated.
  const edges = new Array<Edge>(matrix.count());
  let length = 0;
  matrix.forEach((from, to) => {
    if (!isSymmetric || from < to) edges[length++] = [nodes[from], nodes[to]];
  });
  if (isSymmetric) edges.length = length;
  return edges;
}

/** Formats a node name for a terminal or a message: unquoted if that is unambiguous, else as a JSON string. */
export function formatName(name: string): string {
  // The second pattern takes milliseconds to compile.
  return /^[\w.]+$/.test(name) || /^[\p{L}\p{M}\p{N}_.]+$/u.test(name) ? name : JSON.stringify(name);
}

export function formatEdge([from, to]: Edge, arrow: '->' | '<->' = '->'): string {
  return `${formatName(from)} ${arrow} ${formatName(to)}`;
}
