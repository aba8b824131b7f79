import { type Edge, indexNodes } from '../../core/graph.ts';
import type { Panel } from './panel.ts';

/** Maps node indices in the panel's canonical order to names in the user's order. */
export class NodeLabeler {
  private readonly nodes: string[];
  /** For each node in the user's order, its panel index; and the inverse permutation. */
  private readonly panelIndices: number[];
  private readonly userIndices: number[];

  constructor({ nodes, names }: Pick<Panel, 'nodes' | 'names'>) {
    const [panelIndexByName, userIndexByName] = [indexNodes(nodes), indexNodes(names)];
    this.nodes = nodes;
    this.panelIndices = names.map((name) => panelIndexByName.get(name) as number);
    this.userIndices = nodes.map((name) => userIndexByName.get(name) as number);
  }

  toEdge(cell: number): Edge {
    const { nodes } = this;
    return [nodes[Math.floor(cell / nodes.length)], nodes[cell % nodes.length]];
  }

  /** Sorts `cells` in the user's row-major order. */
  sortCells(cells: readonly number[]): number[] {
    const { userIndices } = this;
    const getUserIndex = (cell: number): number =>
      userIndices[Math.floor(cell / userIndices.length)] * userIndices.length + userIndices[cell % userIndices.length];
    return cells.toSorted((a, b) => getUserIndex(a) - getUserIndex(b));
  }

  toEdges(cells: readonly number[]): Edge[] {
    return this.sortCells(cells).map((cell) => this.toEdge(cell));
  }

  toNames(nodes: number[]): string[] {
    return nodes.toSorted((a, b) => this.userIndices[a] - this.userIndices[b]).map((node) => this.nodes[node]);
  }

  buildMatrix(getEntry: (cell: number) => number): number[][] {
    const { panelIndices } = this;
    return panelIndices.map((from) => panelIndices.map((to) => getEntry(from * panelIndices.length + to)));
  }
}
