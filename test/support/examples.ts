import { generate, undersample } from '../../src/index.ts';

export const createMeasuredRing = (nodeCount, density, seed, rate = 2) =>
  undersample(generate({ nodes: nodeCount, density, seed }), { rate });
export const createSuperClique = (nodeCount) => createMeasuredRing(nodeCount, 1, 1);

/** Parses edges between single-letter nodes from text such as `AB BC`. */
export const parseEdges = (text) => text.split(' ').map((pair) => [...pair]);

/** The cycle A -> B -> C -> A, undersampled at rate 2. */
export const CYCLE = { nodes: ['A', 'B', 'C'], directed: parseEdges('AC CB BA') };
