import * as fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import { generateHubGraph } from '../bench/families.ts';
import { LookaheadSearch } from '../solvers/lookahead/search.ts';
import { computeKnowledgeBounds } from '../solvers/propagation/bounds.ts';
import { tuning } from '../solvers/tuning.ts';
import { runSynchronously } from '../src/core/coroutine.ts';
import { createProblem } from '../src/core/create-problem.ts';
import { toEdgeList } from '../src/core/graph.ts';
import { Scheduler } from '../src/core/scheduler.ts';
import { count, generate, solve, undersample } from '../src/index.ts';
import { getSortedKeys } from './support/brute-force.ts';
import { hasEdge } from './support/knowledge.ts';
import { createKnowledgeArbitrary, createProblemArbitrary, solveByBruteForce } from './support/random-problems.ts';

const DEFAULTS = { ...tuning };
afterEach(() => Object.assign(tuning, DEFAULTS));

/** Lookahead starts before splitting, and so receives the whole problem. */
const LOOKAHEAD_FIRST = { lookaheadAfterPauses: 0 };
const BASE_OPTIONS = { check: false, explain: false, limit: 300 };
const searchTuningArbitrary = fc.record({
  maxLookaheadCandidates: fc.constantFrom(1, 2, 512),
  maxConflictsNearLeaf: fc.constantFrom(0, 8),
});

/** Lists the class cube by cube, with no other solver and no verifier. */
function listByLookahead(measured, options, cubeCount) {
  const { nodes, measurements, constraints } = createProblem(measured, options);
  const [measurement] = measurements;
  const bounds = computeKnowledgeBounds(nodes.length, constraints, measurements);
  const search = runSynchronously(LookaheadSearch.create({ bounds, measurement, rate: measurement.rates[0] }));
  if (!search) return [];
  search.isListing = true;
  return runSynchronously(search.partitionIntoCubes(cubeCount)).flatMap((cube) =>
    search
      .searchCube(cube)
      .filter(Boolean)
      .map((graph) => ({ nodes, directed: toEdgeList(graph, nodes) }))
      .toArray(),
  );
}

test('the cubes of lookahead list exactly the class of brute force, with errors, unknown pairs and degree limits', () => {
  let nonEmptyCount = 0;
  const knowledge = fc.oneof(
    fc.constant({}),
    createKnowledgeArbitrary(['maxParents']),
    createKnowledgeArbitrary(['maxChildren']),
  );
  const problemArbitrary = fc
    .oneof(createProblemArbitrary({ knowledge }), createProblemArbitrary({ errors: 1 }))
    .filter(({ options }) => options.rate[0].min > 1);
  fc.assert(
    fc.property(problemArbitrary, searchTuningArbitrary, fc.constantFrom(1, 9), (problem, drawnTuning, cubeCount) => {
      Object.assign(tuning, drawnTuning);
      const expectedKeys = getSortedKeys(solveByBruteForce(problem));
      expect(getSortedKeys(listByLookahead(problem.measured, problem.options, cubeCount))).toEqual(expectedKeys);
      nonEmptyCount += Number(expectedKeys.length > 0);
    }),
    { numRuns: 80 },
  );
  expect(nonEmptyCount).toBeGreaterThan(20);
});

test.for([
  [10, 0.27, 2],
  [10, 0.16, 3],
  [9, 0.15, 4],
  [8, 0.15, 6],
])('on rings of %i nodes at density %f and rate %i, lookahead agrees with the full formula', ([nodes, density, rate]) =>
  fc.assert(
    fc.asyncProperty(fc.nat(), searchTuningArbitrary, async (seed, drawnTuning) => {
      const measured = undersample(generate({ nodes, density, seed }), { rate });
      const expected = await solve(measured, { ...BASE_OPTIONS, rate, narrow: false });
      fc.pre(expected.status === 'complete');
      Object.assign(tuning, LOOKAHEAD_FIRST, drawnTuning);
      expect(getSortedKeys(listByLookahead(measured, { rate }, 5))).toEqual(getSortedKeys(expected.graphs));
      expect((await count(measured, { rate })).count).toBe(String(expected.count));
    }),
    { numRuns: 4 },
  ),
);

test.for([33, 64])(
  'lookahead agrees with backtracking on %i nodes, which use the upper half of a line',
  async (nodes) => {
    const measured = undersample(generate({ nodes, density: 2 / nodes }));
    const { graphs } = await solve(measured, { ...BASE_OPTIONS, solver: 'backtrack' });
    expect(getSortedKeys(listByLookahead(measured, {}, 3))).toEqual(getSortedKeys(graphs));
  },
);

test.for([0, 2000])(
  'a list has no duplicates if lookahead may reject %i graphs before SAT takes over',
  async (limit) => {
    const measured = undersample(generateHubGraph(10, 3));
    const { graphs } = await solve(measured, { ...BASE_OPTIONS, limit: 0 });
    // A disjunction, which edge bounds cannot express, and which the last graph violates.
    const clause = graphs[0].directed.filter((edge) => !hasEdge(graphs.at(-1).directed, edge)).slice(0, 2);
    const knowledge = { clauses: [clause] };
    const expectedGraphs = graphs.filter(({ directed }) => clause.some((edge) => hasEdge(directed, edge)));
    expect(expectedGraphs.length).toBeLessThan(graphs.length);
    Object.assign(tuning, LOOKAHEAD_FIRST, { maxRejectedGraphs: limit });
    const result = await solve(measured, { ...BASE_OPTIONS, limit: 5000, knowledge });
    expect([result.graphs, result.solver === 'lookahead']).toEqual([expectedGraphs, limit > 0]);
  },
);

test('lookahead fills the list of a dense ring with a large class', async () => {
  const result = await solve(undersample(generate({ nodes: 16, density: 0.3, seed: 5 })), BASE_OPTIONS);
  expect(result).toMatchObject({ status: 'limit', solver: 'lookahead' });
  expect(new Set(getSortedKeys(result.graphs)).size).toBe(BASE_OPTIONS.limit);
});

test('the scheduler divides pauses by share, and gives a resumed task no credit', () => {
  const scheduler = new Scheduler();
  const tasks = [() => 3, () => 1, () => (scheduler.pauseCount < 400 ? 0 : 4)].map((getShare) => ({ getShare }));
  for (const task of tasks) scheduler.add(task);
  const countPauses = () => {
    const selected = Array.from({ length: 400 }, () => scheduler.selectTask());
    return tasks.map((task) => Math.round(selected.filter((other) => other === task).length / 10));
  };
  expect([countPauses(), countPauses()]).toEqual([
    [30, 10, 0],
    [15, 5, 20],
  ]);
});
