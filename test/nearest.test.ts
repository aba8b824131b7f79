import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { count, solve } from '../src/index.ts';
import { getGraphKey, getSortedKeys } from './support/brute-force.ts';
import { parseEdges } from './support/examples.ts';
import {
  createProblemArbitrary,
  mixedKnowledgeArbitrary,
  NODES,
  solveByBruteForce,
} from './support/random-problems.ts';

async function expectBruteForceAgreement(measured, options) {
  const expectedGraphs = solveByBruteForce({ measured, options });
  const result = await solve(measured, { ...options, limit: 0, explain: false });
  expect([result.status, getSortedKeys(result.graphs)]).toEqual(['complete', getSortedKeys(expectedGraphs)]);
  const costs = new Map(expectedGraphs.map((graph) => [getGraphKey(graph), graph.cost]));
  expect(result.graphs.map(({ cost }) => cost)).toEqual(result.graphs.map((graph) => costs.get(getGraphKey(graph))));
  return result;
}

test('three identical recordings outweigh one that differs', async () => {
  const oneLoop = { nodes: ['A', 'B'], directed: [['A', 'A']] };
  const twoLoops = { ...oneLoop, directed: [...oneLoop.directed, ['B', 'B']] };
  const result = await solve([oneLoop, twoLoops, oneLoop, oneLoop], { nearest: true });
  expect(result).toMatchObject({ status: 'complete', cost: 1, optimal: true });
  expect(result.graphs).toMatchObject([
    { directed: [['A', 'A']], overruled: [{ edge: ['B', 'B'], measured: 'present', cost: 1, input: 1 }] },
  ]);
});

test('each copy of a recording adds to the cost and has its own overruled pairs', () =>
  fc.assert(
    fc.asyncProperty(
      createProblemArbitrary({
        errors: 2,
        weighted: true,
        ranges: true,
        recordings: 2,
        knowledge: mixedKnowledgeArbitrary,
      }),
      fc.array(fc.nat(1), { minLength: 3, maxLength: 5 }),
      async ({ measured, options }, recordingIndices) => {
        const selectCopies = (items) => recordingIndices.map((recordingIndex) => items[recordingIndex % items.length]);
        const settings = { ...options, rate: selectCopies(options.rate), nearest: true, within: 1, check: false };
        const { graphs } = await expectBruteForceAgreement(selectCopies(measured), settings);
        for (const { overruled, cost } of options.knowledge.prefer ? [] : graphs) {
          expect(overruled.reduce((sum, item) => sum + item.cost, 0)).toBeCloseTo(cost, 9);
          const byInput = recordingIndices.map((_, index) =>
            overruled.filter(({ input }) => input === index).map(({ edge }) => edge),
          );
          expect(byInput).toEqual(
            recordingIndices.map((recordingIndex) => byInput[recordingIndices.indexOf(recordingIndex)]),
          );
        }
      },
    ),
    { numRuns: 40 },
  ));

const createMatrix = (getCell) => NODES.map((_, i) => NODES.map((_, j) => getCell(i, j)));

test('weights may span twelve orders of magnitude', () => {
  const weight = fc.noBias(fc.constantFrom(0, 1e-6, 1e-6, 1e-6, 1e-6, 3e-6, 1, 999999.999999, 1e6));
  return fc.assert(
    fc.asyncProperty(
      createProblemArbitrary({ errors: 3, ranges: true, knowledge: mixedKnowledgeArbitrary }),
      fc.array(weight, { minLength: 18, maxLength: 18 }),
      fc.constantFrom(0, 2e-6, 0.3, 1e6),
      async ({ measured: [measured], options }, pairWeights, within) => {
        const weights = {
          directed: createMatrix((i, j) => pairWeights[3 * i + j]),
          bidirected: createMatrix((i, j) => pairWeights[9 + 3 * Math.min(i, j) + Math.max(i, j)]),
        };
        await expectBruteForceAgreement([{ ...measured, weights }], { ...options, nearest: true, within });
      },
    ),
    { numRuns: 60 },
  );
});

test('a margin of 300,000 typical weights is counted', async () => {
  const measured = {
    nodes: ['A', 'B', 'C'],
    directed: parseEdges('AA AC BB BC CA'),
    bidirected: parseEdges('AB AC BC'),
    unknown: { directed: parseEdges('AB CB CC') },
    weights: {
      directed: [
        [1e-6, 1e6, 1e-6],
        [1e-6, 1e-6, 1e-6],
        [999999.999999, 1e-6, 999999.999999],
      ],
      bidirected: createMatrix((i, j) => [0, 1e-6, 1][Math.abs(i - j)]),
    },
  };
  expect(await count(measured, { rate: 3, within: 0.3 })).toMatchObject({ status: 'complete', count: '253' });
});
