import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { certifyBounds } from '../solvers/certificate/certify.ts';
import { getStarCells, StarSeparator } from '../solvers/certificate/star-separator.ts';
import { RunController } from '../src/core/coroutine.ts';
import { createProblem } from '../src/core/create-problem.ts';
import { indexNodes, toBitMatrix } from '../src/core/graph.ts';
import { count, edges, generate, InputError, solve, streamClass, undersample } from '../src/index.ts';
import { enumerateClasses, getGraphKey, getSortedKeys } from './support/brute-force.ts';
import { hasEdge } from './support/knowledge.ts';

const runToCompletion = (coroutine) => new RunController({}).runToCompletion(coroutine);

/** Returns whether `knownSolution` yields bounds, and if so asserts that they contain all `graphs`. */
async function checkCertifiedBounds(measured, options, knownSolution, graphs) {
  const toMatrix = ({ directed }) => toBitMatrix(directed, indexNodes(measured.nodes));
  const bounds = await runToCompletion(
    certifyBounds(toMatrix(knownSolution), createProblem(measured, options).measurements[0]),
  );
  const isWithinBounds = (graph) => bounds.certain.isSubsetOf(graph) && graph.isSubsetOf(bounds.possible);
  if (bounds) expect(graphs.map(toMatrix).every(isWithinBounds)).toBe(true);
  return bounds !== undefined;
}

test('star separation matches exhaustive enumeration of child sets', () =>
  fc.assert(
    fc.property(
      fc.nat(),
      fc.array(fc.nat(9), { minLength: 98, maxLength: 98 }),
      fc.integer({ min: 1, max: 90 }),
      async (seed, cellWeights, threshold) => {
        const measured = undersample(generate({ nodes: 7, density: 0.35, seed }));
        const { nodes, directed, bidirected } = measured;
        const separator = new StarSeparator(createProblem(measured).measurements[0]);
        const nodeIndices = [...nodes.keys()];
        separator.weights.set(cellWeights);
        for (const a of nodeIndices)
          for (const b of nodeIndices.slice(a)) separator.weights[(7 + b) * 7 + a] = cellWeights[(7 + a) * 7 + b];
        const expected = new Map();
        for (let childMask = 1; childMask < 128; childMask++) {
          const children = nodeIndices.filter((node) => (childMask >> node) & 1);
          if (children.some((a) => children.some((b) => a < b && !hasEdge(bidirected, [nodes[a], nodes[b]])))) continue;
          const parents = nodeIndices.filter((parent) =>
            children.every((child) => hasEdge(directed, [nodes[parent], nodes[child]])),
          );
          const weight = getStarCells({ parents, children }, 7).reduce((sum, cell) => sum + cellWeights[cell], 0);
          if (weight >= threshold) expected.set(String(children), weight);
        }
        const actual = new Map();
        for (const firstIndex of nodeIndices)
          await runToCompletion(
            separator.searchStars(
              firstIndex,
              threshold,
              ({ children }, weight) => actual.set(String(children.sort()), weight).size > 0,
            ),
          );
        expect(actual).toEqual(expected);
      },
    ),
  ));

test('on four nodes, certified bounds contain the brute-force class', async () => {
  let certifiedCount = 0;
  for (const { measured, graphs } of [...enumerateClasses(4, 2).values()].filter((_, index) => index % 3 === 0))
    certifiedCount += Number(await checkCertifiedBounds(measured, {}, graphs[graphs.length >> 1], graphs));
  expect(certifiedCount).toBeGreaterThan(100);
});

test('certified bounds contain the class on larger graphs, with unknown pairs and latent confounders', async () => {
  let certifiedCount = 0;
  const graphOptions = fc.record({ nodes: fc.integer({ min: 6, max: 18 }), seed: fc.nat() });
  await fc.assert(
    fc.property(
      graphOptions,
      fc.constantFrom(1.5, 2.2, 2.8),
      fc.nat(4),
      fc.nat(3),
      async ({ nodes, seed }, degree, unknownCount, variant) => {
        const system = generate({ nodes, density: degree / nodes, seed });
        const unmeasured = generate({ nodes, seed: seed ^ 1 }).directed.slice(0, unknownCount);
        const measured = { ...undersample(system), unknown: { directed: unmeasured } };
        const options = { hiddenCauses: variant === 3 };
        const { graphs } = await solve(measured, { ...options, check: false, effort: 0.02 });
        certifiedCount += Number(await checkCertifiedBounds(measured, options, system, graphs));
      },
    ),
    { numRuns: 150 },
  );
  expect(certifiedCount).toBeGreaterThan(25);
});

// Splitting alone takes more than 60 s on this ring.
const system = generate({ nodes: 80, density: 0.1, seed: 103 });
const hardMeasurement = undersample(system);

test('a hard ring is solved completely, and progress reports a graph during narrowing', async () => {
  const stages = [];
  const stream = streamClass(hardMeasurement, { onProgress: (progress) => stages.push(progress) });
  const graphs = [];
  for await (const graph of stream) graphs.push(graph);
  expect(stream.summary).toMatchObject({ status: 'complete', count: graphs.length });
  expect(new Set(getSortedKeys(graphs)).size).toBe(graphs.length);
  expect(getSortedKeys(graphs)).toContain(getGraphKey(system));
  expect(stages).toContainEqual(expect.objectContaining({ stage: 'narrowing', found: 1 }));
});

test('knowledge that the true graph violates is proven unsatisfiable on the hard ring', async () => {
  const knowledge = { forbid: system.directed.slice(0, 5) };
  expect(await solve(hardMeasurement, { knowledge, explain: false })).toMatchObject({ status: 'complete', count: 0 });
});

test('the first option returns one verified graph, or proves that there is none', async () => {
  for (const [measured, solver] of [
    [hardMeasurement],
    [undersample(generate({ nodes: 4, density: 1 })), 'backtrack'],
  ]) {
    const { status, count: graphCount, graphs } = await solve(measured, { first: true, solver });
    expect([status, graphCount]).toEqual(['first', 1]);
    expect(undersample({ nodes: measured.nodes, directed: graphs[0].directed })).toEqual(measured);
  }
  const unsatisfiableGraph = { nodes: ['A', 'B'], directed: [['A', 'B']] };
  expect(await solve(unsatisfiableGraph, { first: true })).toMatchObject({ status: 'complete', count: 0 });
  await expect(solve(hardMeasurement, { first: true, nearest: true })).rejects.toThrow(InputError);
});

test('an interrupted run returns the found graph and its neighbors as a partial result', async () => {
  const createAbortOnFirstGraph = () => {
    const controller = new AbortController();
    return { signal: controller.signal, onProgress: ({ found }) => found && controller.abort() };
  };
  const status = 'interrupted';
  expect(await solve(hardMeasurement, createAbortOnFirstGraph())).toMatchObject({
    status,
    count: 2,
    crossCheck: 'skipped',
  });
  expect(await count(hardMeasurement, createAbortOnFirstGraph())).toMatchObject({ status, count: '2', exact: false });
  expect(await edges(hardMeasurement, createAbortOnFirstGraph())).toMatchObject({
    status,
    always: [],
    sometimes: [expect.anything()],
  });
});
