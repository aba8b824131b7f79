import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { enumerateNearestByNeighbors } from '../../solvers/backtrack/neighbors.ts';
import { enumerateSubsetsByCost } from '../../solvers/backtrack/subsets.ts';
import { createProblem } from '../../src/core/create-problem.ts';
import { toCostUnits } from '../../src/core/limits.ts';
import { getSortedKeys } from '../support/brute-force.ts';
import {
  createKnowledgeArbitrary,
  createProblemArbitrary,
  mixedKnowledgeArbitrary,
  NODES,
  solveByBruteForce,
} from '../support/random-problems.ts';
import { collectGraphKeys } from './support.ts';

test('each subset is yielded once, in ascending order of cost', () => {
  const costs = [...enumerateSubsetsByCost([1, 2, 4, 8, 16, 32])].map(({ cost }) => cost);
  expect(costs).toEqual(Array.from({ length: 64 }, (_, cost) => cost));
});

test('the neighbor search matches brute force within the cost margin', async () => {
  const caseOptions = { errors: 1, ranges: true, weighted: true };
  // Hard knowledge can make the optimum distant, and two measurements have too many distant neighbors.
  const testCases = fc.oneof(
    createProblemArbitrary({ ...caseOptions, knowledge: mixedKnowledgeArbitrary }),
    createProblemArbitrary({ ...caseOptions, recordings: 2, knowledge: createKnowledgeArbitrary(['prefer']) }),
  );
  await fc.assert(
    fc.property(testCases, fc.constantFrom(0, 0.5, 1), ({ measured, options }, costMargin) => {
      const nearestOptions = { ...options, nearest: true, within: costMargin };
      const search = enumerateNearestByNeighbors(createProblem(measured, nearestOptions), toCostUnits(costMargin));
      expect(collectGraphKeys(search, NODES)).toEqual(
        getSortedKeys(solveByBruteForce({ measured, options: nearestOptions })),
      );
    }),
    { numRuns: 10 },
  );
});
