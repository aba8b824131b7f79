import { expect, test } from 'vitest';
import { generate, learn, score, simulate } from '../../src/index.ts';
import {
  createNormalSampler,
  findDiagnostic,
  formatEdges,
  formatTrueEdges,
  getDiagnosticCodes,
  mapCells,
  simulateLinear,
} from './support.ts';

const CHAIN = { AA: 0.7, AB: 0.6, BB: 0.5, BC: -0.6, CC: 0.6 };

function cumulateSeries(series) {
  const totals = series.nodes.map(() => 0);
  return mapCells(series, (value, _, node) => (totals[node] += value));
}

function addNoise(series) {
  const drawNormal = createNormalSampler(9);
  return mapCells(series, (value) => value + 1.5 * drawNormal());
}

const delayLastColumn = (series) =>
  mapCells(series, (value, row, node) => (node < 2 ? value : (series.columns[2][row - 3] ?? 0)));

test.each([
  ['drift', cumulateSeries(simulateLinear(CHAIN, { rows: 400 })), {}],
  ['skewed', mapCells(simulateLinear(CHAIN), (value) => Math.exp(value / 2)), { log: ['none'] }],
  ['memory', addNoise(simulateLinear(CHAIN, { rows: 4000 })), { model: 'plain' }],
  ['delay', delayLastColumn(simulateLinear(CHAIN)), { model: 'plain', rate: 1 }],
  ['misfit', simulateLinear(CHAIN, { rate: 3 }), { model: 'plain', rate: 1 }],
  ['knowledge-cost', simulateLinear(CHAIN), { knowledge: { forbid: ['A -> B'] } }],
])('the remedy for %s removes the diagnostic and recovers the true graph', async (code, series, options) => {
  const initialResult = await learn(series, options);
  expect(getDiagnosticCodes(initialResult)).toContain(code);
  const remediedResult = await learn(series, { ...options, ...findDiagnostic(initialResult, code).cure.options });
  expect(remediedResult.diagnostics.filter((diagnostic) => diagnostic.code === code && diagnostic.harm > 0)).toEqual(
    [],
  );
  expect(formatEdges(remediedResult.best.directed)).toBe(formatTrueEdges(CHAIN));
});

/** The first system for which a search with effort 0.03 ends while still improving. */
async function findUnconvergedSearch() {
  for (let seed = 1; seed <= 60; seed++) {
    const system = generate({ nodes: 10, density: 0.25, seed });
    const series = simulate(system, { rate: 3, samples: 3000, seed });
    const initialResult = await learn(series, { rate: 3, model: 'plain', effort: 0.03, limit: 1 });
    if (getDiagnosticCodes(initialResult).includes('restarts-disagree')) return { system, series, initialResult };
  }
  throw new Error('No seed from 1 to 60 produced the diagnostic "restarts-disagree".');
}

test('a longer search resolves restarts-disagree and finds a better graph', async () => {
  const { system, series, initialResult } = await findUnconvergedSearch();
  const computeF1 = ({ nodes, best }) => score({ nodes, directed: best.directed }, system).f1;
  const remediedResult = await learn(series, {
    ...initialResult.settings,
    ...findDiagnostic(initialResult, 'restarts-disagree').cure.options,
  });
  expect(getDiagnosticCodes(remediedResult)).not.toContain('restarts-disagree');
  expect(computeF1(remediedResult)).toBeGreaterThan(computeF1(initialResult));
});

test('if no model fits, the remedy is the bootstrap, and no false edge is stable', async () => {
  const drawNormal = createNormalSampler(2);
  let level = 0;
  const volatility = Array.from({ length: 600 }, () => {
    level = 0.95 * level + 0.3 * drawNormal();
    return Math.exp(level);
  });
  const series = mapCells(simulateLinear(CHAIN, { rate: 1, rows: 600 }), (value, row) => value * volatility[row]);
  const { diagnostics } = await learn(series);
  const { options } = diagnostics.find(({ code }) => code === 'memory' || code === 'misfit').cure;
  const { stability, best } = await learn(series, options);
  const stableEdges = stability.edges.filter(({ share }) => share > 0.5).map(({ edge }) => edge.join(''));
  expect([stability.samples, formatEdges(best.directed)]).toEqual([20, formatTrueEdges(CHAIN)]);
  expect([stableEdges.includes('AB'), stableEdges.filter((edge) => !(edge in CHAIN))]).toEqual([true, []]);
});
