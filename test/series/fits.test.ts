import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { learn, readSeries } from '../../src/index.ts';
import {
  findCoefficient,
  findDiagnostic,
  formatEdges,
  getDiagnosticCodes,
  removeSelfLoops,
  simulateLinear,
} from './support.ts';

const readFixture = (name) => readSeries(readFileSync(`test/fixtures/fits/${name}.csv`, 'utf8'));
const resultsByFixture = new Map();
const learnFixture = (name) => resultsByFixture.getOrInsertComputed(name, async () => learn(await readFixture(name)));

test.each(['random-walk', 'internal-error'])('%s gets a stable fit and a drift diagnostic', async (name) => {
  const result = await learnFixture(name);
  expect([result.status, result.fit.adequate]).toEqual(['complete', false]);
  expect(result.diagnostics[0]).toMatchObject({ code: 'drift', nodes: ['A', 'B', 'C', 'D'] });
  if (name === 'random-walk') expect(removeSelfLoops(result.sure)).toEqual([]);
  for (const { standardized } of result.best.coefficients) expect(Math.abs(standardized)).toBeLessThan(1.1);
  // A diverged fit would trail by orders of magnitude more.
  for (const { behind } of result.fit.evidence) expect(behind).toBeLessThan(2000);
});

// Known defect: A -> D is sure, from 60 rows that drift together.
test.fails('internal-error has no sure edge between variables', async () => {
  expect(removeSelfLoops((await learnFixture('internal-error')).sure)).toEqual([]);
});

test('200 short recordings of white noise give no edge and no warning', async () => {
  const recordings = Array.from({ length: 200 }, (_, seed) => simulateLinear({}, { nodes: 'ABCDE', rows: 25, seed }));
  const { best, warnings } = await learn(recordings);
  expect([best.directed, warnings]).toEqual([[], []]);
});

test('a shared season is reported, and only self-loops are sure', async () => {
  const result = await learnFixture('season');
  expect(formatEdges(result.sure)).toBe('AA BB CC');
  expect(findDiagnostic(result, 'season').cycles).toEqual([{ rows: 12, name: 'year' }]);
});

// Known defect: in 96 rows the distributed-lag model has all the weight, and reports two false edges.
test.fails('a shared season leaves only self-loops in the best graph', async () => {
  expect(formatEdges((await learnFixture('season')).best.directed)).toBe('AA BB CC');
});

test('rows that are means give no false reverse edge', async () => {
  const { best, fit } = await learnFixture('averaged');
  const mechanism = fit.evidence.find(({ model }) => model !== 'distributed-lag');
  expect([formatEdges(removeSelfLoops(best.directed)), mechanism.model]).toEqual(['AB BC', 'averaged']);
});

test('a quarterly column among monthly ones removes no row', async () => {
  const result = await learnFixture('mixed-frequency');
  expect([formatEdges(result.best.directed), result.fit.samples]).toEqual(['AA AB BB BC CC', 59]);
  expect(findDiagnostic(result, 'gaps').cells).toBe(40);
});

test('each uneven step is modelled with its own length', async () => {
  const series = await readFixture('irregular');
  const { best, fit } = await learn(series);
  const [{ times, ...evenlySpaced }] = [series].flat();
  expect(fit.samples).toBe(times.length - 1);
  expect(formatEdges(best.directed)).toMatch(/AB .*BC/);
  expect(fit.logLikelihood).toBeGreaterThan((await learn(evenlySpaced)).fit.logLikelihood + 3);
});

test('an effect at lag 3 is reported', async () => {
  const result = await learnFixture('lag-three');
  expect([formatEdges(result.best.directed), findCoefficient(result.best, 'xy').delay]).toEqual(['xy', 3]);
  expect(findDiagnostic(result, 'delay').delays).toEqual([{ edge: ['x', 'y'], rows: 3 }]);
});

test('the checks of a model with an effect at lag 3 do not state that one lag is enough', async () => {
  const result = await learnFixture('lag-three');
  expect(result.fit.checks.map(({ text }) => text).join()).not.toContain('One lag is enough');
});

test('the cost of wrong knowledge is measured against the unconstrained fit', async () => {
  const result = await learn(await readFixture('wrong-knowledge'), { knowledge: { forbid: ['A -> B'] } });
  expect(getDiagnosticCodes(result)[0]).toBe('knowledge-cost');
  expect(result.diagnostics[0].behind).toBeGreaterThan(20);
  expect(result.diagnostics[0].missing).toContainEqual(['A', 'B']);
});

test.each([
  [/K is a weighted sum of "A", "B"/, ([a, b], row) => Number((0.37 * a[row] + 0.29 * b[row]).toFixed(3))],
  [/K copies "A" from 1 row before/, ([a], row) => a[row - 1] ?? 0],
])('a derived column is reported: %s', async (message, deriveValue) => {
  const { nodes, columns } = simulateLinear({ AA: 0.6, AB: 0.7, BC: 0.5 }, { rate: 2 });
  const derived = columns[0].map((_, row) => deriveValue(columns, row));
  const result = await learn({ nodes: [...nodes, 'K'], columns: [...columns, derived] });
  expect(findDiagnostic(result, 'redundant').text).toMatch(message);
});
