import { expect, test } from 'vitest';
import { learn, simulate } from '../../src/index.ts';
import {
  createGraph,
  findDiagnostic,
  formatEdges,
  formatTrueEdges,
  getProbability,
  listFalseSureEdges,
  mapCells,
  removeSelfLoops,
  simulateLinear,
} from './support.ts';

const CHAIN = { AA: 0.6, AB: 0.5, BB: 0.5, BC: -0.5, CC: 0.5, DD: 0.4, DE: 0.4, EE: 0.5 };
const getVariantProbability = ({ nodes, robustness }, name, edge) =>
  getProbability({ nodes, ...robustness.find(({ variant }) => variant === name) }, edge);

function expectTrueEdgesOnly(result) {
  expect(listFalseSureEdges(result, CHAIN)).toEqual([]);
  for (const edge of ['AB', 'BC', 'DE']) expect(getProbability(result, edge), edge).toBeGreaterThan(0.5);
}

test('level shifts give no false sure edge, and hide no true edge', async () => {
  const series = mapCells(
    simulateLinear(CHAIN, { rate: 2, rows: 2000 }),
    (value, row, node) => value + 8 * Number(node % 3 === 0 && row > 210 + 130 * node && row < 840),
  );
  expectTrueEdgesOnly(await learn(series));
});

test.each([1, 2])('random-walk baselines give no false sure edge, and hide no true edge: seed %i', async (seed) => {
  const graph = createGraph('ABCDE', formatTrueEdges(CHAIN));
  expectTrueEdgesOnly(await learn(simulate(graph, { rate: 1, wander: true, seed })));
});

test('the effect of a highly persistent variable is not removed with the baseline', async () => {
  const { best } = await learn(simulateLinear({ AA: 0.995, AB: 0.2, BB: 0.4, BC: 0.4, CC: 0.4 }));
  expect(formatEdges(removeSelfLoops(best.directed))).toBe('AB BC');
});

test('robustness shows the variant in which an edge from a shared baseline disappears', async () => {
  const series = mapCells(
    simulateLinear({ AA: 0.3, BB: 0.3, CC: 0.5, CD: 0.6, DD: 0.3 }),
    (value, row, node) => value + [4, 1.5, 0, 0][node] * Math.sin((row / 200) ** 2 / 2 + row / 100),
  );
  const result = await learn(series, { model: 'distributed-lag', season: 'none' });
  expect(result.robustness.map(({ variant }) => variant)).toEqual(['given', 'ranks', 'flexible-baseline']);
  expect(getVariantProbability(result, 'given', 'AB')).toBeGreaterThan(0.75);
  expect(getVariantProbability(result, 'flexible-baseline', 'AB')).toBeLessThan(0.25);
  for (const { variant } of result.robustness)
    expect(getVariantProbability(result, variant, 'CD')).toBeGreaterThan(0.9);
  expect(findDiagnostic(result, 'fragile')).toMatchObject({
    edges: expect.arrayContaining([['A', 'B']]),
    variants: ['flexible-baseline'],
  });
  expect(formatEdges(removeSelfLoops(result.sure))).toBe('CD');
});

test('the variant "ranks" is invariant under a monotonic transformation', async () => {
  const series = simulateLinear({ AA: 0.5, AB: 0.15, BB: 0.5 }, { rows: 300 });
  const options = { model: 'distributed-lag', screen: false, log: ['none'], season: 'none', detrend: false };
  const [original, cubed] = [
    await learn(series, options),
    await learn(
      mapCells(series, (value) => value ** 3),
      options,
    ),
  ];
  const computeChange = (variant) =>
    Math.abs(getVariantProbability(cubed, variant, 'AB') - getVariantProbability(original, variant, 'AB'));
  expect(computeChange('ranks')).toBeLessThan(0.001);
  expect(computeChange('given')).toBeGreaterThan(0.01);
});

test.each([{ detrend: false }, { inputs: ['A'] }])('baselines are kept with %j', async (options) => {
  const { robustness } = await learn(simulateLinear(CHAIN, { rows: 200 }), { rate: 1, model: 'plain', ...options });
  expect(robustness.map(({ variant }) => variant)).toEqual(['given', 'ranks']);
});
