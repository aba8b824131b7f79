import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { enumerateByBacktracking } from '../../solvers/backtrack/backtrack.ts';
import { OPTIMISATIONS } from '../../solvers/backtrack/optimisations.ts';
import { createProblem } from '../../src/core/create-problem.ts';
import { generate } from '../../src/core/generate.ts';
import { undersample } from '../../src/core/undersample.ts';
import {
  createGraphFromBits,
  enumerateClasses,
  findClassByBruteForce,
  getGraphKey,
  getSortedKeys,
} from '../support/brute-force.ts';
import {
  createProblemArbitrary,
  getPairs,
  mixedKnowledgeArbitrary,
  solveByBruteForce,
} from '../support/random-problems.ts';
import { collectGraphKeys } from './support.ts';

const enableOnly = (enabledNames) =>
  Object.fromEntries(OPTIMISATIONS.map((name) => [name, enabledNames.includes(name)]));
const optimizationFlags = fc.subarray([...OPTIMISATIONS]).map(enableOnly);
const PAPER_OPTIMIZATIONS = { dynamic: false };

function solveClassKeys(measured, options, optimizations = {}) {
  const problem = createProblem(measured, options);
  return collectGraphKeys(enumerateByBacktracking(problem, { optimisations: optimizations }), problem.nodes);
}

test.each([1, 2, 3, 4])('enumerates every equivalence class of 3 nodes at rate %i, naive or optimized', (rate) => {
  for (const { measured, graphs } of enumerateClasses(3, rate).values()) {
    for (const optimizations of [{}, PAPER_OPTIMIZATIONS, enableOnly([])])
      expect(solveClassKeys(measured, { rate }, optimizations)).toEqual(getSortedKeys(graphs));
  }
});

test('matches brute force on 4 nodes under any optimization flags', async () => {
  const classes = [...enumerateClasses(4, 2).values()];
  await fc.assert(
    fc.property(fc.nat(classes.length - 1), optimizationFlags, (index, optimizations) => {
      expect(solveClassKeys(classes[index].measured, { rate: 2 }, optimizations)).toEqual(
        getSortedKeys(classes[index].graphs),
      );
    }),
    { numRuns: 1500 },
  );
});

test('matches brute force on arbitrary measured graphs, including unsatisfiable ones', async () => {
  const bidirected = fc.subarray(getPairs('bidirected'));
  await fc.assert(
    fc.property(
      fc.nat(511),
      bidirected,
      fc.integer({ min: 1, max: 4 }),
      optimizationFlags,
      (bits, pairs, rate, optimizations) => {
        const measured = { ...createGraphFromBits(3, bits), bidirected: pairs };
        expect(solveClassKeys(measured, { rate }, optimizations)).toEqual(
          getSortedKeys(findClassByBruteForce(measured, rate)),
        );
      },
    ),
    { numRuns: 500 },
  );
});

test('handles ranges of rates, several measurements, unknown pairs and knowledge', async () => {
  await fc.assert(
    fc.property(
      createProblemArbitrary({ recordings: 2, ranges: true, knowledge: mixedKnowledgeArbitrary }),
      optimizationFlags,
      (testCase, optimizations) => {
        expect(solveClassKeys(testCase.measured, testCase.options, optimizations)).toEqual(
          getSortedKeys(solveByBruteForce(testCase)),
        );
      },
    ),
    { numRuns: 200 },
  );
});

test.each([
  [7, 0.3, 2],
  [5, 0.3, 3],
])('no single optimization changes the result for %i nodes at density %d and rate %i', (nodeCount, density, rate) => {
  for (let seed = 1; seed <= 8; seed++) {
    const system = generate({ nodes: nodeCount, density, seed });
    const measured = undersample(system, { rate });
    const naiveKeys = solveClassKeys(measured, { rate }, enableOnly([]));
    expect(naiveKeys).toContain(getGraphKey(system));
    for (const name of OPTIMISATIONS) {
      for (const optimizations of [enableOnly([name]), { [name]: false }, { ...PAPER_OPTIMIZATIONS, [name]: false }]) {
        expect(solveClassKeys(measured, { rate }, optimizations)).toEqual(naiveKeys);
      }
    }
  }
});

test('interleaved precomputation does not change the result of a long search', () => {
  const system = generate({ nodes: 70, density: 0.07, seed: 1 });
  const actualKeys = solveClassKeys(undersample(system), {});
  expect(actualKeys).toContain(getGraphKey(system));
  expect(actualKeys).toEqual(solveClassKeys(undersample(system), {}, { precompute: false }));
});

test('the search tree of a 3,001-node ring does not overflow the call stack', () => {
  const system = generate({ nodes: 3001, density: 0 });
  const knowledge = { require: [system.directed[0]] };
  expect(solveClassKeys(undersample(system), { knowledge })).toEqual([getGraphKey(system)]);
});

test('yields during the initialization of a large problem', () => {
  const statistics = {};
  const search = enumerateByBacktracking(createProblem(undersample(generate({ nodes: 2000 }))), { statistics });
  for (let pause = 0; pause < 5; pause++) expect(search.next()).toEqual({ done: false, value: undefined });
  expect(statistics.searchNodes).toBe(0);
});
