import { type Edge, type Graph, generate, type Series } from 'mesochronal';
import { indexNodes } from '../../src/core/graph.ts';
import { createSeededRandom } from '../../src/core/random.ts';
import { sampleNormal } from '../../src/series/numeric/distributions.ts';
import { computeSpectralRadius, createZeroMatrix, range } from '../../src/series/numeric/matrix.ts';

const MAX_SPECTRAL_RADIUS = 0.95;
const BURN_IN_STEPS = 500;

/** A ring with about 1.5 edges a node, and every self-loop. */
export function generateRingWithSelfLoops(nodeCount: number, seed: number): Graph {
  const { nodes, directed } = generate({ nodes: nodeCount, seed });
  return { nodes, directed: [...nodes.map((node): Edge => [node, node]), ...directed.filter(([a, b]) => a !== b)] };
}

/**
 * A series at rate 2 with positive autocorrelation, as in most real data: self-loops from 0.4 to 0.8, and couplings from
 * ±0.2 to 0.5, shrunk until the system is stable. `simulate` draws self-loops of either sign.
 */
export function simulatePersistent({ nodes, directed }: Graph, sampleCount: number, seed: number): Series {
  const [n, random, nodeIndices] = [nodes.length, createSeededRandom(seed), indexNodes(nodes)];
  const links = directed.map((edge) => {
    const [from, to] = edge.map((name) => nodeIndices.get(name) as number);
    return {
      from,
      to,
      weight: from === to ? 0.4 + 0.4 * random() : (0.2 + 0.3 * random()) * Math.sign(random() - 0.5),
    };
  });
  const computeRadius = (): number => {
    const matrix = createZeroMatrix(n);
    for (const { from, to, weight } of links) matrix[from * n + to] = weight;
    return computeSpectralRadius(n, matrix);
  };
  while (computeRadius() > MAX_SPECTRAL_RADIUS) for (const link of links) if (link.from !== link.to) link.weight *= 0.9;
  const columns = nodes.map(() => new Float64Array(sampleCount));
  let state = new Float64Array(n);
  for (const step of range(BURN_IN_STEPS + 2 * sampleCount, -BURN_IN_STEPS)) {
    const nextState = state.map(() => sampleNormal(random));
    for (const { from, to, weight } of links) nextState[to] += weight * state[from];
    state = nextState;
    if (step >= 0 && step % 2 === 0) for (const [node, column] of columns.entries()) column[step / 2] = state[node];
  }
  return { nodes, columns };
}
