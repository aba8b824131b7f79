import * as v from 'valibot';
import { BitMatrix } from './bit-matrix.ts';
import { InputError } from './errors.ts';
import { type Graph, toEdgeList } from './graph.ts';
import { MAX_NODES } from './limits.ts';
import { createIntegerSchema, createRangeSchema, parseOptions, seedSchema } from './options.ts';
import { createSeededRandom, drawIndex } from './random.ts';

const MAX_EDGES = 1_000_000;

export interface GenerateOptions {
  nodes: number;
  /** The fraction of the n² possible edges, from 0 to 1. The ring is always included. Default: 1.5 edges per node. */
  density?: number;
  /** Default 1. */
  seed?: number;
}

const generateSchema = v.strictObject({
  nodes: createIntegerSchema(1, MAX_NODES),
  density: v.nullish(createRangeSchema(0, 1, 'a fraction from 0 to 1, such as 0.1 for 10%')),
  seed: v.nullish(seedSchema, 1),
});

/** The paper's random system graph: a ring through all nodes, then uniformly drawn edges up to the density. */
export function generate(options: GenerateOptions): Graph {
  const { nodes: nodeCount, density = Math.min(1, 1.5 / nodeCount), seed } = parseOptions(generateSchema, options);
  const requestedEdgeCount = Math.round(density * nodeCount * nodeCount);
  if (requestedEdgeCount > MAX_EDGES)
    throw new InputError(
      `Density ${density} on ${nodeCount} nodes gives ${requestedEdgeCount} edges; the limit is ${MAX_EDGES}. Lower the density.`,
    );
  const random = createSeededRandom(seed);
  // The ring order is random too, so that no solver can exploit the order of the node names.
  const ring = Array.from({ length: nodeCount }, (_, node) => ({ node, key: random() })).sort((a, b) => a.key - b.key);
  const graph = new BitMatrix(nodeCount);
  for (const [index, { node }] of ring.entries()) graph.add(node, ring[(index + 1) % nodeCount].node);
  for (let edgeCount = nodeCount; edgeCount < requestedEdgeCount;) {
    const from = drawIndex(random, nodeCount);
    const to = drawIndex(random, nodeCount);
    if (!graph.has(from, to)) edgeCount++;
    graph.add(from, to);
  }
  const nodes = Array.from({ length: nodeCount }, (_, node) => `X${node + 1}`);
  return { nodes, directed: toEdgeList(graph, nodes) };
}
