import { type Netlist, UNASSIGNED } from './netlist.ts';

/** Unjustified gates connected by unassigned nodes, with those nodes. They fully determine the residual formula. */
export interface Component {
  /** Ascending, so the inputs come first. */
  nodes: Int32Array;
  inputCount: number;
  /** The input to branch on. */
  branchInput: number;
}

/** Decomposes the residual netlist into components that can be counted independently. */
export class ComponentFinder {
  private readonly netlist: Netlist;
  /** By node: an unjustified gate that depends on it, or -1. Over the unjustified gates it is a union-find forest. */
  private readonly representatives: Int32Array;
  private readonly weights: Float64Array;
  private readonly sizes: Int32Array;

  constructor(netlist: Netlist) {
    this.netlist = netlist;
    this.representatives = new Int32Array(netlist.nodeCount);
    this.weights = new Float64Array(netlist.nodeCount);
    this.sizes = new Int32Array(netlist.nodeCount);
  }

  /** Returns the components within `nodes`. Appends to `freeInputs` the unassigned inputs in no component. */
  findComponents(nodes: Int32Array, freeInputs: number[]): Component[] {
    const { netlist, representatives, weights, sizes } = this;
    const { starts, operands, values, inputCount } = netlist;
    for (let index = 0; index < nodes.length; index++) {
      representatives[nodes[index]] = -1;
      weights[nodes[index]] = 0;
    }
    const roots: number[] = [];
    // Gates follow their operands, so one backward pass covers the fan-in of every unjustified gate.
    for (let index = nodes.length - 1; index >= 0 && nodes[index] >= inputCount; index--) {
      const gate = nodes[index];
      if (netlist.isUnjustified(gate)) {
        representatives[gate] = gate;
        weights[gate] = 1;
        sizes[gate] = 0;
        roots.push(gate);
      } else if (representatives[gate] < 0) continue;
      let root = this.findRoot(gate);
      for (let operand = starts[gate]; operand < starts[gate + 1]; operand++) {
        if (values[operands[operand]] !== UNASSIGNED) continue;
        const node = operands[operand] >>> 1;
        weights[node] += 1;
        if (representatives[node] < 0) representatives[node] = root;
        else root = representatives[root] = this.findRoot(node);
      }
    }
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      if (representatives[node] >= 0) {
        representatives[node] = this.findRoot(node);
        sizes[representatives[node]]++;
      } else if (node < inputCount && values[2 * node] === UNASSIGNED) freeInputs.push(node);
    }
    const components: Component[] = [];
    const fillCounts: number[] = [];
    for (const root of roots) {
      if (representatives[root] !== root) continue;
      components.push({ nodes: new Int32Array(sizes[root]), inputCount: 0, branchInput: -1 });
      sizes[root] = fillCounts.push(0) - 1;
    }
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      if (representatives[node] < 0) continue;
      const componentIndex = sizes[representatives[node]];
      const component = components[componentIndex];
      component.nodes[fillCounts[componentIndex]++] = node;
      if (node >= inputCount) continue;
      component.inputCount++;
      if (component.branchInput < 0 || weights[node] > weights[component.branchInput]) component.branchInput = node;
    }
    netlist.effort += 6 * nodes.length + 100;
    return components;
  }

  private findRoot(node: number): number {
    const { representatives } = this;
    let root = representatives[node];
    while (representatives[root] !== root) {
      representatives[root] = representatives[representatives[root]];
      root = representatives[root];
    }
    return root;
  }
}
