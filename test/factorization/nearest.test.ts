import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { addEdgeErrors } from '../../bench/edge-errors.ts';
import { supplyCandidates } from '../../solvers/factorization/find.ts';
import { generate, solve, undersample } from '../../src/index.ts';
import { NEAREST_SEARCH_PARAMETERS } from '../../src/recover/nearest-search.ts';
import { getSortedKeys } from '../support/brute-force.ts';
import { hasEdge } from '../support/knowledge.ts';
import { createProblemArbitrary, mixedKnowledgeArbitrary, solveByBruteForce } from '../support/random-problems.ts';

vi.mock('../../solvers/factorization/find.ts', { spy: true });
const DEFAULTS = { ...NEAREST_SEARCH_PARAMETERS };
afterEach(() => {
  Object.assign(NEAREST_SEARCH_PARAMETERS, DEFAULTS);
  vi.clearAllMocks();
});

function createNoisyRing(nodes, density, rate, seed = 1) {
  const system = generate({ nodes, density, seed });
  return { system, ...addEdgeErrors(undersample(system, { rate }), 0.1, 0.01, seed) };
}

const LOW_EFFORT_OPTIONS = { nearest: true, effort: 0.1, limit: 1 };
const computeRecall = ({ graphs: [{ directed }] }, system) =>
  system.directed.filter((edge) => hasEdge(directed, edge)).length / system.directed.length;

test('with factorization on three nodes, the nearest graphs match brute force', async () => {
  NEAREST_SEARCH_PARAMETERS.maxAnnealingOnlySize = 0;
  const testCases = createProblemArbitrary({
    errors: 3,
    recordings: 2,
    ranges: true,
    weighted: true,
    knowledge: mixedKnowledgeArbitrary,
  });
  await fc.assert(
    fc.property(testCases, async ({ measured, options }) => {
      const settings = { ...options, nearest: true, limit: 0, check: false, explain: false };
      const { status, graphs } = await solve(measured, settings);
      expect([status, getSortedKeys(graphs)]).toEqual([
        'complete',
        getSortedKeys(solveByBruteForce({ measured, options: settings })),
      ]);
    }),
    { numRuns: 25 },
  );
  expect(supplyCandidates.mock.calls.length).toBeGreaterThan(5);
});

test.for([
  [100, 0.03, 2],
  [40, 0.05, 3],
  [32, 0.05, 4],
])('%i noisy nodes at density %f and rate %i reach the true cost, unproven', async ([nodes, density, rate]) => {
  const { measured, errorCount } = createNoisyRing(nodes, density, rate);
  const result = await solve(measured, { ...LOW_EFFORT_OPTIONS, rate });
  expect(result).toMatchObject({ status: 'budget', optimal: false });
  expect(result.cost).toBeLessThanOrEqual(errorCount);
});

test('reaches the true cost on a system of hubs and self-loops', async () => {
  const { nodes } = generate({ nodes: 40 });
  const directed = nodes.flatMap((node, index) =>
    [...new Set([index, index % 3, 3 + (index % 5)])].map((from) => [nodes[from], node]),
  );
  const { measured, errorCount } = addEdgeErrors(undersample({ nodes, directed }), 0.1, 0.01, 1);
  expect((await solve(measured, LOW_EFFORT_OPTIONS)).cost).toBeLessThanOrEqual(errorCount);
});

test.for(['low-weight', 'unknown'])('recall exceeds 0.95 when most edges are false but %s', async (kind) => {
  const system = generate({ nodes: 50, density: 0.05, seed: 1 });
  const exactGraph = undersample(system);
  const { directed, bidirected } = addEdgeErrors(exactGraph, 0, 0.5, 1).measured;
  const measured = { ...exactGraph, directed, bidirected };
  const getFalseEdges = (key) => measured[key].filter((edge) => !hasEdge(exactGraph[key], edge));
  const createWeights = (key) => {
    const lowWeightPairs = new Set(
      getFalseEdges(key).flatMap(([a, b]) => (key === 'directed' ? `${a} ${b}` : [`${a} ${b}`, `${b} ${a}`])),
    );
    return exactGraph.nodes.map((a) => exactGraph.nodes.map((b) => (lowWeightPairs.has(`${a} ${b}`) ? 0.001 : 1)));
  };
  const mapRelationKinds = (createValue) => ({
    directed: createValue('directed'),
    bidirected: createValue('bidirected'),
  });
  const graph =
    kind === 'low-weight'
      ? { ...measured, weights: mapRelationKinds(createWeights) }
      : { ...exactGraph, unknown: mapRelationKinds(getFalseEdges) };
  // Removing one bidirected edge makes the input unsatisfiable, so the exact search cannot solve it.
  const unsatisfiableGraph = {
    ...graph,
    bidirected: graph.bidirected.filter((edge) => String(edge) !== String(exactGraph.bidirected[0])),
  };
  expect(computeRecall(await solve(unsatisfiableGraph, LOW_EFFORT_OPTIONS), system)).toBeGreaterThan(0.95);
});

test.for([{ maxParents: 3 }, { edges: { max: 85 } }, { forbidPath: [{ from: 'X1', to: 'X2' }] }])(
  'knowledge that contradicts the data removes few true edges: %j',
  async (knowledge) => {
    const { system, measured } = createNoisyRing(50, 0.04, 2);
    const result = await solve(measured, { ...LOW_EFFORT_OPTIONS, knowledge });
    expect(computeRecall(result, system)).toBeGreaterThan(0.8);
    expect(computeRecall(result, system)).toBeLessThan(1);
  },
);

test('factorization is skipped for small graphs, low effort and rate 1', async () => {
  await solve(createNoisyRing(8, 0.25, 2).measured, LOW_EFFORT_OPTIONS);
  const { measured } = createNoisyRing(40, 0.05, 2);
  await solve(measured, { ...LOW_EFFORT_OPTIONS, effort: 0.02 });
  await solve(measured, { ...LOW_EFFORT_OPTIONS, rate: 1 });
  expect(supplyCandidates).not.toHaveBeenCalled();
});
