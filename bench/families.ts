import { type Edge, type Graph, generate, undersample } from 'mesochronal';
import { createSeededRandom, drawIndex, type Random } from '../src/core/random.ts';

export function generateRing(nodeCount: number, densityPercent: number, seed: number): Graph {
  return generate({ nodes: nodeCount, density: densityPercent / 100, seed });
}

function pickRandomItem<Item>(items: Item[], random: Random): Item {
  return items[drawIndex(random, items.length)];
}

/** A ring with a self-loop on every node, as autocorrelated variables have. */
export function generateSelfLoopRing(nodeCount: number, densityPercent: number, seed: number): Graph {
  const { nodes, directed } = generateRing(nodeCount, densityPercent, seed);
  return {
    nodes,
    directed: [...directed.filter(([from, to]) => from !== to), ...nodes.map((node): Edge => [node, node])],
  };
}

/** Watts and Strogatz: each node points to its next three, and a fifth of those edges get a random target. */
export function generateSmallWorld(nodeCount: number, seed: number): Graph {
  const random = createSeededRandom(seed);
  const { nodes } = generate({ nodes: nodeCount });
  const directed = nodes.flatMap((source, index) => {
    const targets = [1, 2, 3].map((step) =>
      random() < 0.2 ? pickRandomItem(nodes, random) : nodes[(index + step) % nodeCount],
    );
    return [...new Set(targets)].map((target): Edge => [source, target]);
  });
  return { nodes, directed };
}

/** A gene-like network: each node has a self-loop and two regulators, drawn by preferential attachment. */
export function generateHubGraph(nodeCount: number, seed: number): Graph {
  const random = createSeededRandom(seed);
  const { nodes } = generate({ nodes: nodeCount });
  const directed: Edge[] = nodes.map((node) => [node, node]);
  const regulators = nodes.slice(0, Math.ceil(nodeCount / 5));
  for (const target of nodes) {
    for (const source of new Set([pickRandomItem(regulators, random), pickRandomItem(regulators, random)])) {
      if (source !== target) directed.push([source, target]);
      regulators.push(source);
    }
  }
  return { nodes, directed };
}

/** Rings joined acyclically. Each has a self-loop and extra edges, so it stays strongly connected when undersampled. */
export function generateModularGraph(moduleCount: number, moduleSize: number, seed: number): Graph {
  const random = createSeededRandom(seed);
  const graph: Graph = { nodes: [], directed: [] };
  for (let moduleIndex = 0; moduleIndex < moduleCount; moduleIndex++) {
    const moduleGraph = generate({ nodes: moduleSize, density: 1.4 / moduleSize, seed: 1000 * seed + moduleIndex });
    const prefixName = (name: string): string => `M${moduleIndex}${name}`;
    const nodes = moduleGraph.nodes.map(prefixName);
    graph.directed.push(...moduleGraph.directed.map(([from, to]): Edge => [prefixName(from), prefixName(to)]), [
      nodes[0],
      nodes[0],
    ]);
    for (let linkIndex = 0; linkIndex < 2 && moduleIndex > 0; linkIndex++)
      graph.directed.push([pickRandomItem(graph.nodes, random), pickRandomItem(nodes, random)]);
    graph.nodes.push(...nodes);
  }
  return graph;
}

/** The measured graph at rate 2 with `errorCount` pairs flipped. Weights are 1 to 10 if flipped, else 5 to 20. */
export function createNoisyGraph(system: Graph, errorCount: number, seed: number, isWeighted: boolean): Graph {
  const random = createSeededRandom(seed);
  const measured = undersample(system);
  const { nodes } = measured;
  const createZeroMatrix = (): number[][] => nodes.map(() => nodes.map(() => 0));
  const weights = { directed: createZeroMatrix(), bidirected: createZeroMatrix() };
  const pairs = nodes.flatMap((_, i) =>
    nodes.flatMap((_, j) =>
      (i < j ? (['directed', 'bidirected'] as const) : (['directed'] as const)).map((kind) => ({
        kind,
        i,
        j,
        key: random(),
      })),
    ),
  );
  for (const [rank, { kind, i, j }] of pairs.sort((a, b) => a.key - b.key).entries()) {
    weights[kind][i][j] = rank < errorCount ? 1 + drawIndex(random, 10) : 5 + drawIndex(random, 16);
    if (kind === 'bidirected') weights[kind][j][i] = weights[kind][i][j];
    if (rank >= errorCount) continue;
    const edgeIndex = measured[kind].findIndex(([from, to]) => from === nodes[i] && to === nodes[j]);
    if (edgeIndex < 0) measured[kind].push([nodes[i], nodes[j]]);
    else measured[kind].splice(edgeIndex, 1);
  }
  return isWeighted ? { ...measured, weights } : measured;
}
