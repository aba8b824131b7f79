import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generate, learn, simulate } from '../../src/index.ts';
import { getDiagnosticCodes, listFalseSureEdges, removeSelfLoops, simulateLinear } from './support.ts';

const generateRing = (density, seed) => generate({ nodes: 8, density, seed });
const sortCrossEdges = (edges) => removeSelfLoops(edges).map(String).sort();

test.each([
  ['rate 4, whose square fits well at rate 2', 0.2, 4701, { rate: 4 }],
  ['means over 3 steps, for which continuous time initially fits best', 0.15, 4608, { rate: 3, averaged: true }],
  ['rate 3 with a latent confounder, which three confounders imitate at rate 1', 0.15, 4516, { rate: 3, hidden: 1 }],
])('a ring is found at %s', async (_, density, seed, design) => {
  const truth = generateRing(density, seed);
  const { rate, best } = await learn(simulate(truth, { ...design, seed: seed + 1e6 }));
  expect([rate, sortCrossEdges(best.directed)]).toEqual([design.rate, sortCrossEdges(truth.directed)]);
});

test('a dense graph is sure if it fits, and a wrong rate is reported as a misfit', async () => {
  const truth = generateRing(0.35, 3);
  const series = simulate(truth, { rate: 2, seed: 3 });
  expect(sortCrossEdges(truth.directed).length).toBeGreaterThan(16);
  expect(sortCrossEdges((await learn(series)).sure)).toEqual(sortCrossEdges(truth.directed));
  expect(getDiagnosticCodes(await learn(series, { rate: 1, model: 'plain' }))).toContain('misfit');
});

test('a latent confounder at rate 2 gives no false sure edge', async () => {
  const weights = { AA: 0.5, AB: 0.6, BB: 0.5, BC: 0.6, CC: 0.5, DD: 0.5, EE: 0.5, HA: 1, HD: 1, HE: 1 };
  const { nodes, columns } = simulateLinear(weights, { rate: 2, rows: 4000 });
  const result = await learn({ nodes: nodes.slice(0, 5), columns: columns.slice(0, 5) });
  expect(listFalseSureEdges(result, weights)).toEqual([]);
});

test('a ring of 8 at rate 4 gives the true graph, or no sure edge', async () => {
  const truth = JSON.parse(readFileSync('test/fixtures/fits/ring8.json', 'utf8'));
  const { best, sure } = await learn(simulate(truth, { rate: 4, seed: 3 }));
  if (sure.length > 0) expect(best.directed.toSorted()).toEqual(truth.directed.toSorted());
});

test.each([4, 5])('a ring of %i without self-loops has no sure edge at rate 3', async (size) => {
  // The cube of the ring is another ring, which fits as well at rate 1.
  const nodes = 'ABCDE'.slice(0, size);
  const weights = Object.fromEntries([...nodes].map((from, index) => [from + nodes[(index + 1) % size], 0.8]));
  expect((await learn(simulateLinear(weights, { rate: 3 }))).sure).toEqual([]);
});
