import { describe, expect, test } from 'vitest';
import { generate, learn, simulate } from '../../src/index.ts';
import { finishJob, startJob } from '../../src/series/learn.ts';
import { buildModel } from '../../src/series/models/registry.ts';
import { estimateSigns } from '../../src/series/models/state-space/sign-estimation.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';
import {
  createGraph,
  createNormalSampler,
  findCoefficient,
  formatEdges,
  formatTrueEdges,
  getDiagnosticCodes,
  listFalseSureEdges,
  mapCells,
  removeSelfLoops,
  simulateLinear,
} from './support.ts';

const CHAIN = { AA: 0.7, AB: 0.5, BB: 0.6, BC: -0.5, CC: 0.6, CD: 0.5, DD: 0.7, DE: 0.4, EE: 0.5 };
const LETTERS = [...'ABCDEFGHIJKLMNOPQRST'];
const createSelfLoops = (persistence) => Object.fromEntries(LETTERS.map((name) => [name + name, persistence]));
const getFindings = (series) => prepareSample(series, {}).findings;

test('a strong latent confounder at a high rate gives no false edge', async () => {
  const selfLoops = Object.fromEntries([...'ABCDEH'].map((name) => [name + name, 0.9]));
  const weights = { ...selfLoops, AB: 0.08, BC: -0.08, DE: 0.08, HA: 0.5, HC: 0.6, HD: -0.5 };
  const { nodes, columns } = simulateLinear(weights, { rate: 10 });
  const { best, hidden } = await learn({ nodes: nodes.slice(0, 5), columns: columns.slice(0, 5) });
  expect(formatEdges(removeSelfLoops(best.directed))).toBe('AB BC DE');
  expect(hidden).toEqual([{ kind: 'lasting', affects: ['A', 'C', 'D'] }]);
});

test('columns observed only in every third row show no memory, lag or interaction', async () => {
  const series = mapCells(simulateLinear(CHAIN, { seed: 2 }), (value, row, node) =>
    node < 2 && row % 3 ? Number.NaN : value,
  );
  const result = await learn(series);
  expect([result.fit.label, formatEdges(result.best.directed), getDiagnosticCodes(result)]).toEqual([
    'rate 1',
    formatTrueEdges(CHAIN),
    ['gaps'],
  ]);
});

test('lagged moving-average effects propagate along one edge only', async () => {
  const graph = createGraph('ABCD', 'AB BC CD');
  const { best, fit } = await learn(simulate(graph, { rate: 1, shocks: true, delay: 2, samples: 4000, seed: 1 }));
  expect(fit.label).toMatch(/^rate 1, effects of shocks, lags/);
  expect(['AB', 'BC', 'CD'].map((edge) => findCoefficient(best, edge).delay)).toEqual([2, undefined, 2]);
  expect(formatEdges(removeSelfLoops(best.directed))).toBe('AB BC CD');
});

test('a contemporaneous link has the same strength in either orientation', async () => {
  for (const seed of [1, 2, 3]) {
    const { nodes, columns } = simulateLinear({}, { nodes: 'ABC', seed });
    for (const node of [1, 2]) columns[node] = columns[node].map((value, row) => value / 2 + columns[node - 1][row]);
    const { best } = await learn({ nodes, columns }, { model: 'instant' });
    expect(best.directed).toHaveLength(2);
    for (const edge of best.directed) expect(findCoefficient(best, edge.join('')).standardized).toBeGreaterThan(0.8);
  }
});

test('a lag-1 effect is sure, though several kinds of term map to its edge', async () => {
  const { probabilities } = await learn(simulateLinear({ AA: 0.5, AB: 0.6, BB: 0.5 }), { model: 'instant' });
  expect(probabilities[0][1]).toBeGreaterThan(0.99);
});

test('interaction terms score worse than the linear model on short recordings of a linear system', async () => {
  const recordings = Array.from({ length: 200 }, (_, seed) => simulateLinear(CHAIN, { rows: 15, rate: 2, seed }));
  const computeScore = async (model) => {
    const job = await startJob(recordings, { model });
    return (await finishJob(job)).inference.first.selection.ranking[0].score;
  };
  expect(await computeScore('products')).toBeGreaterThan(await computeScore('plain'));
});

test('two outliers in one row are both detected', () => {
  const outlierCells = { 300: [2, 11], 600: [5, 6] };
  const series = mapCells(simulateLinear(createSelfLoops(0.3)), (value, row, node) =>
    outlierCells[row]?.includes(node) ? 30 : value,
  );
  const [{ cells }] = getFindings(series);
  expect(cells.map(({ node, row }) => node + row).sort()).toEqual(['C301', 'F601', 'G601', 'L301']);
});

test('many short recordings drift only if they have a unit root', () => {
  const simulateRecordings = (persistence) =>
    Array.from({ length: 50 }, (_, seed) => simulateLinear(createSelfLoops(persistence), { rows: 40, seed }));
  expect(getFindings(simulateRecordings(0.85))).toEqual([]);
  expect(getFindings(simulateRecordings(1)).find(({ code }) => code === 'drift').nodes.length).toBeGreaterThan(15);
});

test.each([2, 3])('at rate %i, the estimated and the true signs give each measured effect the same sign', (rate) => {
  const { directed } = generate({ nodes: 12, seed: rate });
  const getLetter = (node) => LETTERS[Number(node.replace(/\D/g, '')) - 1];
  const weights = Object.fromEntries(
    directed.map((edge, index) => [edge.map(getLetter).join(''), index % 3 ? 0.6 : -0.6]),
  );
  const { sample } = prepareSample(simulateLinear(weights, { rate, rows: 5000 }), {});
  const edges = Object.keys(weights);
  const [from, to] = [0, 1].map((end) => edges.map((edge) => sample.panel.nodes.indexOf(edge[end])));
  const signs = estimateSigns(
    sample,
    edges.map((_, index) => from[index] * sample.n + to[index]),
    rate,
  );
  let walks = edges.map((_, index) => [index]);
  for (let step = 1; step < rate; step++)
    walks = walks.flatMap((walk) =>
      [...edges.keys()].filter((index) => from[index] === to[walk.at(-1)]).map((index) => [...walk, index]),
    );
  const ends = walks.map((walk) => `${from[walk[0]]} ${to[walk.at(-1)]}`);
  const uniqueWalks = walks.filter((_, index) => ends.indexOf(ends[index]) === ends.lastIndexOf(ends[index]));
  const getWalkSigns = (getSign) => uniqueWalks.map((walk) => walk.reduce((sign, index) => sign * getSign(index), 1));
  expect(getWalkSigns((index) => signs[index])).toEqual(getWalkSigns((index) => Math.sign(weights[edges[index]])));
  expect(new Set(getWalkSigns((index) => signs[index])).size).toBe(2);
});

test('a fit near a unit root keeps a finite likelihood after an unstable fit', () => {
  const { sample } = prepareSample(simulateLinear({ AA: 0.5, BB: 0.5 }), {});
  for (const persistence of [0.999, 0.9999, 0.99999, 0.999999]) {
    const { objective } = buildModel({ name: 'plain', rate: 2, components: {} }, sample);
    const [nearUnitRoot, unstable] = [persistence, 1.1].map((selfEffect) =>
      objective.layout.starts.with(0, selfEffect),
    );
    const isRefitted = objective.enforceStability(nearUnitRoot);
    objective.enforceStability(unstable);
    expect(isRefitted || objective.computeDeviance(nearUnitRoot, nearUnitRoot.slice()) < Infinity).toBe(true);
  }
});

// Known defect: three false edges, such as A -> C, are sure.
test.fails('an innovation outlier between two rows gives no false sure edge', async () => {
  const drawNormal = createNormalSampler(4);
  const series = simulateLinear(
    { ...CHAIN, UA: 1 },
    { rate: 3, inputs: { U: (step) => (step === 1498 ? 150 : 0.01 * drawNormal()) } },
  );
  const measured = { nodes: series.nodes.slice(0, 5), columns: series.columns.slice(0, 5) };
  const result = await learn(measured);
  expect([listFalseSureEdges(result, CHAIN), formatEdges(result.best.directed)]).toEqual([[], formatTrueEdges(CHAIN)]);
});

describe('contemporaneous links', () => {
  const { nodes, columns } = simulateLinear({ AA: 0.6, AB: 0.5, BB: 0.5, CC: 0.5, CD: 0.5, DD: 0.3 }, { rows: 2000 });
  const drawNormal = createNormalSampler(5);
  const learnWithNoise = (noise) => {
    const [A, B, C, D] = columns;
    const observed = [A, B, C, D, D.map((value, row) => value + columns[1][row] + drawNormal())];
    const noisy = observed.map((column) => column.map((value) => value + noise * drawNormal()));
    return learn({ nodes: [...nodes, 'E'], columns: noisy });
  };
  const trueEdges = { AB: true, BE: true, CD: true, DE: true };

  test('are found, and no false edge is sure', async () => {
    const result = await learnWithNoise(0);
    expect([formatEdges(removeSelfLoops(result.best.directed)), listFalseSureEdges(result, trueEdges)]).toEqual([
      'AB BE CD DE',
      [],
    ]);
  });

  // Known defect: the indirect edge A -> E is sure, since A helps to predict the noisy B.
  test.fails('give no false sure edge under measurement noise', async () => {
    expect(listFalseSureEdges(await learnWithNoise(1), trueEdges)).toEqual([]);
  });
});
