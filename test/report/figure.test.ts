import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { generate, graphFigure, InputError, undersample } from '../../src/index.ts';
import { computeLayout, NODE_RADIUS } from '../../src/report/layout.ts';
import { getDrawnEdges, getElements, getTexts, SPECIAL_CHARACTER_NAMES, toEdgeKeys } from './svg.ts';

test.each(['network', 'matrix'])('the %s shows exactly the edges of the graph, deterministically', async (view) => {
  const graph = undersample(generate({ nodes: 15, seed: 4 }));
  const svg = await graphFigure(graph, { view });
  expect(getDrawnEdges(svg, graph.nodes, 'directed')).toEqual(toEdgeKeys(graph.directed));
  expect(getDrawnEdges(svg, graph.nodes, 'bidirected')).toEqual(toEdgeKeys(graph.bidirected));
  expect(await graphFigure(graph, { view })).toBe(svg);
});

test('a matrix has the source in the row', async () => {
  const svg = await graphFigure({ nodes: ['A', 'B', 'C'], directed: [['A', 'C']] }, { view: 'matrix' });
  expect(svg).toMatch(/<\/title><path d="M25 5m/);
});

test('an arrow has its head at the target', async () => {
  const svg = await graphFigure({ nodes: ['A', 'B'], directed: [['B', 'A']] });
  const [a, b] = getElements(svg, 'text').map(({ attributes }) => Number(attributes.x));
  const tipX = Number(/^M([\d.]+)/.exec(getElements(svg, 'path')[1].attributes.d)[1]);
  expect(Math.abs(tipX - a)).toBeLessThan(Math.abs(tipX - b) / 3);
});

test('arbitrary node names are escaped, and give well-formed SVG', async () => {
  const nameArbitrary = fc.oneof(
    fc.constantFrom(...SPECIAL_CHARACTER_NAMES),
    fc.string({ unit: 'binary', minLength: 1 }),
  );
  const viewArbitrary = fc.constantFrom('network', 'matrix');
  await fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(nameArbitrary, { minLength: 1, maxLength: 15 }),
      viewArbitrary,
      async (nodes, view) => {
        const svg = await graphFigure({ nodes, directed: nodes.map((node) => [nodes[0], node]) }, { view });
        const tags = new Set(getElements(svg).map((element) => element.name));
        expect([...tags].sort()).toEqual(['g', 'path', 'rect', 'svg', 'text', 'title']);
        expect(svg).not.toMatch(/\bd="[^"]*(NaN|Infinity)/);
      },
    ),
  );
  const nodes = ["it's & <b>", '__proto__', '海馬'];
  expect(getTexts(await graphFigure({ nodes, directed: [] }))).toEqual(nodes);
});

const createStarEdges = (nodeCount) => Array.from({ length: nodeCount - 1 }, (_, index) => [0, index + 1]);
const createRingEdges = (nodeCount) =>
  Array.from({ length: nodeCount }, (_, index) => [index, (index + 1) % nodeCount]);

test.each([
  ['a small ring', 12, createRingEdges(12)],
  ['a ring', 40, createRingEdges(40)],
  ['a hub', 60, createStarEdges(60)],
  ['no edges', 30, []],
])('nodes do not overlap in %s, with short or long names', (_, nodeCount, pairs) => {
  for (const prefix of ['', 'Left_Hippocampus_']) {
    const nodes = Array.from({ length: nodeCount }, (_, index) => prefix + index);
    const { positions } = computeLayout(
      nodes,
      pairs.map((pair) => pair.map((index) => nodes[index])),
    );
    const isOverlapping = (a, b) =>
      Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < 2 * NODE_RADIUS;
    expect(positions.filter((a) => positions.some((b) => a !== b && isOverlapping(a, b)))).toEqual([]);
  }
});

test('a graph of 2000 nodes gives a figure of bounded size, and rejects the network view', async () => {
  const graph = generate({ nodes: 2000, density: 0.02 });
  const svg = await graphFigure(graph);
  expect(svg.length).toBeLessThan(1e6);
  expect(getTexts(svg)).toContain('from (14 nodes a line)');
  await expect(graphFigure(graph, { view: 'network' })).rejects.toThrow(InputError);
});

test('long names that differ only in their middle stay distinct', async () => {
  const nodes = ['Motor', 'Visual', 'Visual2'].flatMap((part) =>
    ['LH', 'RH'].map((side) => `Schaefer2018_7Networks_${side}_${part}_cortex_mean_signal`),
  );
  const labels = getTexts(await graphFigure({ nodes, directed: [] }));
  expect(new Set(labels).size).toBe(nodes.length);
  expect(labels[0]).toContain('LH_Motor');
});

test('regions order and label the matrix, and 400 nodes keep one row each', async () => {
  const nodes = ['X1', 'X2', 'X3'];
  const regions = ['V1 visual', 'PCC default', 'V2 visual'].map((text, index) => {
    const [label, network] = text.split(' ');
    return { node: nodes[index], label, network };
  });
  const svg = await graphFigure({ nodes, directed: [['X2', 'X3']] }, { regions });
  expect([...new Set(getTexts(svg))]).toEqual(['visual', 'default', 'V1', 'V2', 'PCC', 'to', 'from']);
  expect(svg).toMatch(/<\/title><path d="M15 25m/);
  const largeGraph = generate({ nodes: 400 });
  expect(getDrawnEdges(await graphFigure(largeGraph), largeGraph.nodes, 'directed')).toEqual(
    toEdgeKeys(largeGraph.directed),
  );
});
