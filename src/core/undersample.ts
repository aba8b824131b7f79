import * as v from 'valibot';
import { BitMatrix, findLowestBit } from './bit-matrix.ts';
import { checkIntervened, checkSystemGraph } from './check-graph.ts';
import { type EdgeSets, type Graph, indexNodes, toBitMatrix, toEdgeList } from './graph.ts';
import { applyIntervention, computeRemovedEdges, getIntervenedNodes } from './intervention.ts';
import { MAX_RATE } from './limits.ts';
import { createIntegerSchema, parseOptions } from './options.ts';

/** Undersamples a graph at rate 1, 2, 3… in turn, without allocating. */
export class Undersampler {
  rate = 1;
  directed: BitMatrix;
  /** Symmetric, with a zero diagonal. */
  readonly bidirected: BitMatrix;
  private scratch: BitMatrix;

  constructor(size: number) {
    this.directed = new BitMatrix(size);
    this.bidirected = new BitMatrix(size);
    this.scratch = new BitMatrix(size);
  }

  reset(graph: BitMatrix): this {
    this.rate = 1;
    for (let index = 0; index < graph.data.length; index++) {
      this.directed.data[index] = graph.data[index];
      this.bidirected.data[index] = 0;
    }
    return this;
  }

  /** Advances to `rate`, which must be at least `this.rate`. `graph` must be the one passed to `reset`. */
  advance(graph: BitMatrix, rate: number): this {
    for (; this.rate < rate; this.rate++) {
      const nextPower = this.scratch;
      if (graph.wordsPerRow === 1) this.advanceSingleWord(graph, nextPower);
      else {
        this.addCommonCauses();
        graph.multiply(this.directed, nextPower);
      }
      this.scratch = this.directed;
      this.directed = nextPower;
    }
    return this;
  }

  /**
   * Updates the directed and bidirected matrices in one pass, for up to 32 nodes. A long enumeration verifies millions
   * of such graphs.
   */
  private advanceSingleWord({ size, data: children }: BitMatrix, { data: nextPower }: BitMatrix): void {
    const walks = this.directed.data;
    const siblings = this.bidirected.data;
    for (let node = 0; node < size; node++) {
      const walkTargets = walks[node];
      let nextTargets = 0;
      for (let remainingBits = walkTargets; remainingBits; remainingBits &= remainingBits - 1) {
        const walkTarget = findLowestBit(remainingBits);
        nextTargets |= children[walkTarget];
        siblings[walkTarget] |= walkTargets ^ (1 << walkTarget);
      }
      nextPower[node] = nextTargets;
    }
  }

  /** Nodes reachable from one node by walks of length `this.rate` have a common cause at every higher rate. */
  private addCommonCauses(): void {
    const { size, wordsPerRow, data } = this.directed;
    const output = this.bidirected.data;
    for (let cause = 0; cause < size * wordsPerRow; cause += wordsPerRow) {
      for (let word = 0; word < wordsPerRow; word++) {
        for (let bits = data[cause + word]; bits; bits &= bits - 1) {
          const sibling = ((word << 5) | findLowestBit(bits)) * wordsPerRow;
          for (let target = 0; target < wordsPerRow; target++) output[sibling + target] |= data[cause + target];
        }
      }
    }
    for (let node = 0; node < size; node++) this.bidirected.delete(node, node);
  }
}

/** The edges that `system` implies at `rate`, once an intervention has removed `removedEdges` from it. */
export function computeImpliedEdges(
  system: BitMatrix,
  rate: number,
  removedEdges: BitMatrix | undefined,
): Record<keyof EdgeSets, BitMatrix> {
  const graph = applyIntervention(system, removedEdges);
  return new Undersampler(graph.size).reset(graph).advance(graph, rate);
}

const undersampleSchema = v.strictObject({
  rate: v.nullish(createIntegerSchema(1, MAX_RATE), 2),
  intervened: v.nullish(v.array(v.string('a list of node names'), 'a list of node names'), []),
});

/**
 * The measured graph that a system graph gives when it is sampled at `rate` (default 2), while the nodes `intervened`
 * (default none) are set from outside.
 */
export function undersample(system: Graph, options: { rate?: number; intervened?: string[] } = {}): Graph & EdgeSets {
  const { rate, intervened } = parseOptions(undersampleSchema, options);
  const { nodes, directed } = checkSystemGraph(system);
  checkIntervened(intervened, new Set(nodes));
  const nodeIndices = indexNodes(nodes);
  const removedEdges = computeRemovedEdges(intervened, nodeIndices);
  const measured = computeImpliedEdges(toBitMatrix(directed, nodeIndices), rate, removedEdges);
  return {
    nodes,
    directed: toEdgeList(measured.directed, nodes),
    bidirected: toEdgeList(measured.bidirected, nodes, true),
    ...(removedEdges && { intervened: getIntervenedNodes(removedEdges, nodes) }),
  };
}
