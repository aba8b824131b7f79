import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findGraph } from '../../solvers/factorization/find.ts';
import { computeKnowledgeBounds } from '../../solvers/propagation/bounds.ts';
import { RunController, runWithBudget } from '../../src/core/coroutine.ts';
import { createProblem } from '../../src/core/create-problem.ts';
import { toEdgeList } from '../../src/core/graph.ts';
import { generate, undersample } from '../../src/index.ts';
import { getGraphKey, getMeasuredKey, getSortedKeys } from '../support/brute-force.ts';
import { createMeasuredRing } from '../support/examples.ts';
import { createProblemArbitrary, mixedKnowledgeArbitrary, solveByBruteForce } from '../support/random-problems.ts';

async function runFindGraph(measured, options, maxPauses, { seed = 1, tuning } = {}) {
  const problem = createProblem(measured, options);
  const { nodes, constraints } = problem;
  const bounds = computeKnowledgeBounds(nodes.length, constraints, []);
  const graph = await new RunController({}).runToCompletion(
    runWithBudget(findGraph(problem, { seed, bounds, tuning }), maxPauses),
  );
  return graph && { nodes, directed: toEdgeList(graph, nodes) };
}

test('under any tuning, findGraph returns only brute-force solutions, and usually finds one', async () => {
  const stepCounts = fc.integer({ min: 1, max: 30 });
  const tunings = fc.record({
    shortSteps: stepCounts,
    longSteps: stepCounts,
    refitSteps: stepCounts,
    selfLoopSteps: stepCounts,
    rebuildSteps: stepCounts,
    softassignRounds: fc.nat(5),
    labelingCount: fc.integer({ min: 1, max: 4 }),
    maxFullFloorNodes: fc.constantFrom(1, 100),
  });
  const outcomeCounts = { found: 0, missed: 0, empty: 0 };
  await fc.assert(
    fc.property(
      fc.oneof(
        ...[0, 1].map((errorCount) =>
          createProblemArbitrary({
            errors: errorCount,
            recordings: 2,
            ranges: true,
            weighted: true,
            knowledge: mixedKnowledgeArbitrary,
          }),
        ),
      ),
      tunings,
      async ({ measured, options }, tuning) => {
        const expectedGraphs = solveByBruteForce({ measured, options });
        const graph = await runFindGraph(measured, options, 12, { tuning });
        if (graph) expect(getSortedKeys(expectedGraphs)).toContain(getGraphKey(graph));
        outcomeCounts[graph ? 'found' : expectedGraphs.length > 0 ? 'missed' : 'empty']++;
      },
    ),
    { numRuns: 60 },
  );
  expect(Math.min(outcomeCounts.found, outcomeCounts.empty)).toBeGreaterThan(10);
  expect(outcomeCounts.missed).toBeLessThan(outcomeCounts.found / 4);
});

test.for([
  [100, 0.1, 2],
  [30, 0.2, 2],
  [60, 0.04, 3],
  [40, 0.04, 4],
])('finds a graph of %i nodes at density %f and rate %i', async ([nodes, density, rate]) => {
  const measured = createMeasuredRing(nodes, density, 1, rate);
  const graph = await runFindGraph(measured, { rate }, 2000);
  expect(getMeasuredKey(undersample(graph, { rate }))).toBe(getMeasuredKey(measured));
});

test('recovers the system from two measurements of unknown rate', async () => {
  const system = generate({ nodes: 40, density: 0.06, seed: 2 });
  const recordings = [3, 2].map((rate) => undersample(system, { rate }));
  expect(getGraphKey(await runFindGraph(recordings, { rate: { min: 1, max: 3 } }, 2000))).toBe(getGraphKey(system));
});

test('the seed determines which graph of a large class is returned', async () => {
  const measured = createMeasuredRing(12, 0.45, 1);
  const keys = await Promise.all(
    [1, 1, 2].map(async (seed) => getGraphKey(await runFindGraph(measured, {}, 500, { seed }))),
  );
  expect([keys[1] === keys[0], keys[2] === keys[0]]).toEqual([true, false]);
});
