import type { BitMatrix } from './bit-matrix.ts';

/** The nodes reachable from `source` by a walk of 1 to `maxLength` steps. */
export function findReachableNodes(graph: BitMatrix, source: number, maxLength = Infinity): Set<number> {
  const reached = new Set<number>();
  let frontier = [source];
  for (let step = 0; step < maxLength && frontier.length > 0; step++) {
    const nextFrontier: number[] = [];
    for (const node of frontier) {
      for (const child of graph.getRowColumns(node)) {
        if (!reached.has(child)) nextFrontier.push(child);
        reached.add(child);
      }
    }
    frontier = nextFrontier;
  }
  return reached;
}

/** The strongly connected components, by Kosaraju's two passes. */
export function findStrongComponents(graph: BitMatrix): number[][] {
  const nodes = Array.from({ length: graph.size }, (_, node) => node);
  const finishOrder = buildDepthFirstForest(graph, nodes).flat();
  return buildDepthFirstForest(graph.transpose(), finishOrder.reverse());
}

/** Each tree lists its nodes in depth-first postorder. */
function buildDepthFirstForest(graph: BitMatrix, roots: number[]): number[][] {
  const visited = new Uint8Array(graph.size);
  const trees: number[][] = [];
  for (const root of roots) {
    if (visited[root]) continue;
    visited[root] = 1;
    const tree: number[] = [];
    const stack = [{ node: root, children: graph.getRowColumns(root) }];
    while (stack.length > 0) {
      const { node, children } = stack[stack.length - 1];
      const child = children.pop();
      if (child === undefined) {
        tree.push(node);
        stack.pop();
      } else if (!visited[child]) {
        visited[child] = 1;
        stack.push({ node: child, children: graph.getRowColumns(child) });
      }
    }
    trees.push(tree);
  }
  return trees;
}
