// The tuning parameters are randomized, so that graphs with known classes exercise the code paths of hard instances.

import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { certifyBounds } from '../solvers/certificate/certify.ts';
import { findGraph } from '../solvers/factorization/find.ts';
import { probeEdges } from '../solvers/propagation/probe.ts';
import { StarFilter } from '../solvers/propagation/stars.ts';
import { WitnessSelector } from '../solvers/propagation/witnesses.ts';
import { TUNABLES, tuning } from '../solvers/tuning.ts';
import { count, edges, generate, merge, searchCubes, solve, undersample } from '../src/index.ts';
import {
  createNodeNames,
  findClassByBruteForce,
  getSortedKeys,
  measureByDefinition,
  undersampleByDefinition,
} from './support/brute-force.ts';
import {
  createKnowledgeArbitraries,
  createMixedKnowledgeArbitrary,
  enumeratePairs,
  hasEdge,
  satisfiesKnowledge,
} from './support/knowledge.ts';
import { fourNodeGraphArbitrary } from './support/random-problems.ts';

vi.mock('../solvers/certificate/certify.ts', { spy: true });
vi.mock('../solvers/factorization/find.ts', { spy: true });
vi.mock('../solvers/propagation/probe.ts', { spy: true });

const DEFAULTS = { ...tuning };
afterEach(() => Object.assign(tuning, DEFAULTS));

const randomTuningArbitrary = fc.record(
  Object.fromEntries(
    Object.entries(TUNABLES).map(([name, [, min, max]]) => [
      name,
      fc.oneof(fc.constantFrom(min, max), fc.integer({ min, max })),
    ]),
  ),
);
/** Few random tunings meet all preconditions of a code path, so each path also has a set of overrides. */
const overridesArbitrary = fc.constantFrom(
  {},
  { effortPerPause: 20, maxLookaheadNodes: 64, lookaheadAfterPauses: 0, minParallelPauses: 0 },
  { effortPerPause: 20, hardModeAfterPauses: 1, basePauses: 1e5, maxStalledPauses: 1e5, factorizationAfterPauses: 100 },
  {
    effortPerPause: 20,
    basePauses: 1e5,
    maxStalledPauses: 1e5,
    factorizationAfterPauses: 100,
    maxLookaheadNodes: 0,
    rootCount: 8,
    minParallelPauses: 0,
    minClosedBranches: 0,
    minParallelNodes: 0,
  },
  { effortPerPause: 20, factorizationAfterPauses: 0, maxCertificateRounds: 60 },
);
const tuningArbitrary = fc
  .tuple(randomTuningArbitrary, overridesArbitrary)
  .map(([drawnTuning, overrides]) => ({ ...drawnTuning, ...overrides }));

const spreadMethods = new Set();
async function spreadTasks(tasks, { onResult }) {
  spreadMethods.add(tasks[0].method);
  for (const task of tasks) onResult(await searchCubes(structuredClone(task)));
}

const baseOptions = { limit: 0, check: false, explain: false };

test('on four nodes, any tuning and any knowledge give the class of brute force', async () => {
  let nonEmptyCount = 0;
  const knowledgeArbitrary = fc.oneof(
    fc.constant({}),
    createMixedKnowledgeArbitrary(createKnowledgeArbitraries(createNodeNames(4))),
  );
  await fc.assert(
    fc.asyncProperty(
      fourNodeGraphArbitrary,
      fc.constantFrom(2, 2, 3),
      knowledgeArbitrary,
      tuningArbitrary,
      async (system, rate, knowledge, drawnTuning) => {
        Object.assign(tuning, drawnTuning);
        const measured = undersampleByDefinition(system, rate);
        const expectedGraphs = findClassByBruteForce(measured, rate).filter((graph) =>
          satisfiesKnowledge(graph, knowledge, [measured]),
        );
        nonEmptyCount += Number(expectedGraphs.length > 0 && Object.keys(knowledge).length > 0);
        const options = { ...baseOptions, rate, knowledge, spread: spreadTasks };
        expect(getSortedKeys((await solve(measured, options)).graphs)).toEqual(getSortedKeys(expectedGraphs));
        const limitedResult = await solve(measured, { ...options, limit: 5000 });
        if (expectedGraphs.length <= 5000)
          expect(getSortedKeys(limitedResult.graphs)).toEqual(getSortedKeys(expectedGraphs));
        expect((await count(measured, options)).count).toBe(String(expectedGraphs.length));
        const isInEveryGraph = (edge) =>
          expectedGraphs.length > 0 && expectedGraphs.every(({ directed }) => hasEdge(directed, edge));
        expect((await edges(measured, { ...options, shares: false })).always).toEqual(
          enumeratePairs(system.nodes).filter(isInEveryGraph),
        );
      },
    ),
    { numRuns: 50 },
  );
  expect(nonEmptyCount).toBeGreaterThan(3);
});

test('on larger graphs, any tuning gives the same class as the full formula, on every code path', async () => {
  vi.clearAllMocks();
  spreadMethods.clear();
  const confineSpy = vi.spyOn(StarFilter.prototype, 'filterNode');
  const postponeSpy = vi.spyOn(WitnessSelector.prototype, 'deprioritizeWitnesses');
  const ringArbitrary = fc.tuple(fc.integer({ min: 7, max: 12 }), fc.constantFrom(2, 2, 3), fc.nat());
  await fc.assert(
    fc.asyncProperty(ringArbitrary, tuningArbitrary, fc.nat(3), async ([nodes, rate, seed], drawnTuning, variant) => {
      const measured = undersample(generate({ nodes, density: (rate === 2 ? 2.4 : 1.5) / nodes, seed }), { rate });
      const options = { ...baseOptions, rate: variant === 3 ? '2..3' : rate };
      const { graphs, status } = await solve(measured, { ...options, narrow: false, limit: 500 });
      fc.pre(status === 'complete');
      Object.assign(tuning, drawnTuning);
      const solveShard = (index) => solve(measured, { ...options, shard: { index, of: 2 } });
      const result =
        variant === 2
          ? merge([await solveShard(1), await solveShard(2)], { of: 2 })
          : await solve(measured, { ...options, spread: spreadTasks });
      expect([result.status, result.graphs]).toEqual(['complete', graphs]);
    }),
    { numRuns: 70 },
  );
  const callCounts = [confineSpy, postponeSpy, probeEdges, findGraph, certifyBounds].map(
    ({ mock }) => mock.calls.length,
  );
  expect(spreadMethods).toEqual(new Set(['lookahead', 'splitting']));
  expect(Math.min(...callCounts)).toBeGreaterThan(0);
});

test('under interventions, any tuning gives the same class as the full formula, also in shards and threads', async () => {
  vi.clearAllMocks();
  spreadMethods.clear();
  const ringArbitrary = fc.tuple(fc.integer({ min: 7, max: 10 }), fc.constantFrom(2, 2, 3), fc.nat());
  // Indices of the intervened nodes of each recording. Each node is observed in at least one recording.
  const designArbitrary = fc.constantFrom([[0], []], [[], [1, 4]], [[0], [3]], [[2, 5], [0], [6]]);
  await fc.assert(
    fc.asyncProperty(
      ringArbitrary,
      designArbitrary,
      tuningArbitrary,
      fc.boolean(),
      async ([nodes, rate, seed], design, drawnTuning, isSharded) => {
        const system = generate({ nodes, density: (rate === 2 ? 2.4 : 1.6) / nodes, seed });
        const measured = design.map((indices) =>
          measureByDefinition(
            system,
            rate,
            indices.map((index) => system.nodes[index]),
          ),
        );
        const options = { ...baseOptions, rate };
        const { graphs, status } = await solve(measured, { ...options, narrow: false, limit: 500 });
        fc.pre(status === 'complete');
        expect(getSortedKeys(graphs)).toContain(getSortedKeys([system])[0]);
        Object.assign(tuning, drawnTuning);
        const solveShard = (index) => solve(measured, { ...options, shard: { index, of: 2 } });
        const result = isSharded
          ? merge([await solveShard(1), await solveShard(2)], { of: 2 })
          : await solve(measured, { ...options, spread: spreadTasks });
        expect(result).toMatchObject({
          status: 'complete',
          graphs,
          intervened: measured.map(({ intervened }) => intervened),
        });
      },
    ),
    { numRuns: 50 },
  );
  expect(Math.min(spreadMethods.size, findGraph.mock.calls.length, certifyBounds.mock.calls.length)).toBeGreaterThan(0);
});
