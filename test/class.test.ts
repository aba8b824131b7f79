import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { count, edges, generate, solve, streamClass, undersample } from '../src/index.ts';
import {
  createGraphFromBits,
  createNodeNames,
  enumerateClasses,
  enumerateGraphs,
  findClassByBruteForce,
  getGraphKey,
  getMeasuredKey,
  getSortedKeys,
  undersampleByDefinition,
} from './support/brute-force.ts';
import { createMeasuredRing, createSuperClique } from './support/examples.ts';
import { fourNodeGraphArbitrary } from './support/random-problems.ts';
import { FAST_SOLVERS, SAT_SOLVERS } from './support/solvers.ts';

const baseOptions = { limit: 0, check: false, explain: false };

/** Flips one directed pair, which usually makes the class empty. */
function flipPair(measured, bit) {
  const [pair] = createGraphFromBits(4, 1 << bit).directed;
  const remainingEdges = measured.directed.filter((edge) => String(edge) !== String(pair));
  return {
    ...measured,
    directed: remainingEdges.length < measured.directed.length ? remainingEdges : [...remainingEdges, pair],
  };
}

describe.each([1, 2, 3, 4])('at rate %i', (rate) => {
  test('undersample follows the definition', () => {
    for (const graph of enumerateGraphs(3))
      expect(undersample(graph, { rate })).toEqual(undersampleByDefinition(graph, rate));
  });

  test.for(FAST_SOLVERS.flatMap((solver) => [true, false].map((narrow) => ({ solver, narrow }))))(
    'every class on 3 nodes equals brute force: $solver, narrow $narrow',
    async (options) => {
      for (const { measured, graphs } of enumerateClasses(3, rate).values()) {
        expect(getSortedKeys((await solve(measured, { ...baseOptions, ...options, rate })).graphs)).toEqual(
          getSortedKeys(graphs),
        );
      }
    },
  );

  test('every other measured graph on 3 nodes has an empty class', async () => {
    const pairs = [
      ['N0', 'N1'],
      ['N0', 'N2'],
      ['N1', 'N2'],
    ];
    for (const graph of enumerateGraphs(3)) {
      for (let bits = 0; bits < 8; bits++) {
        const measured = { ...graph, bidirected: pairs.filter((_, index) => (bits >> index) & 1) };
        if (enumerateClasses(3, rate).has(getMeasuredKey(measured))) continue;
        expect((await solve(measured, { ...baseOptions, rate, narrow: bits !== 5 })).count).toBe(0);
      }
    }
  });
});

test.each(SAT_SOLVERS)('%s equals brute force on 4 nodes, unsolvable inputs included', async (solver) => {
  const inputs = [
    fourNodeGraphArbitrary,
    fc.integer({ min: 2, max: 3 }),
    fc.option(fc.nat(15), { freq: 2 }),
    fc.boolean(),
  ];
  await fc.assert(
    fc.asyncProperty(...inputs, async (system, rate, flippedBit, narrow) => {
      const exact = undersampleByDefinition(system, rate);
      const measured = flippedBit === null ? exact : flipPair(exact, flippedBit);
      expect(getSortedKeys((await solve(measured, { ...baseOptions, rate, solver, narrow })).graphs)).toEqual(
        getSortedKeys(findClassByBruteForce(measured, rate)),
      );
    }),
    { numRuns: solver === 'logic-solver' ? 5 : 70 },
  );
});

test('on larger graphs of any shape, propagation preserves the class and the system is in its class', async () => {
  const system = fc.integer({ min: 5, max: 11 }).chain((size) => {
    const node = fc.noBias(fc.constantFrom(...createNodeNames(size)));
    const directed = fc.uniqueArray(fc.tuple(node, node), {
      minLength: size,
      maxLength: 2 * size + 2,
      selector: String,
    });
    return fc.record({ nodes: fc.constant(createNodeNames(size)), directed });
  });
  await fc.assert(
    fc.asyncProperty(system, fc.integer({ min: 2, max: 4 }), async (graph, rate) => {
      const measured = undersampleByDefinition(graph, rate);
      const narrowed = await solve(measured, { ...baseOptions, rate, limit: 300 });
      fc.pre(narrowed.status === 'complete');
      expect(narrowed.graphs.map(getGraphKey)).toContain(getGraphKey(graph));
      expect((await solve(measured, { ...baseOptions, rate, narrow: false })).graphs).toEqual(narrowed.graphs);
      expect((await count(measured, { rate })).count).toBe(String(narrowed.count));
    }),
    { numRuns: 80 },
  );
});

test.each([
  [15, 0.22, 2],
  [22, 0.16, 2],
  [40, 0.1, 2],
  [14, 0.13, 3],
  [16, 0.09, 4],
])(
  'propagation preserves the class of rings of %i nodes at density %f and rate %i',
  async (nodeCount, density, rate) => {
    for (const seed of [1, 2]) {
      const measured = createMeasuredRing(nodeCount, density, seed, rate);
      const { graphs } = await solve(measured, { ...baseOptions, rate });
      expect(graphs.map(getGraphKey)).toContain(getGraphKey(generate({ nodes: nodeCount, density, seed })));
      expect((await solve(measured, { ...baseOptions, rate, narrow: false })).graphs).toEqual(graphs);
    }
  },
);

test('the class of a hard or large ring contains its system graph', async () => {
  for (const [nodes, density, rate] of [
    [62, 0.1, 2],
    [64, 0.1, 2],
    [400, 0.008, 2],
    [100, 0.02, 3],
    [32, 0.044, 5],
  ]) {
    const { graphs, status } = await solve(createMeasuredRing(nodes, density, 2, rate), { rate });
    expect(status).toBe('complete');
    expect(graphs.map(getGraphKey)).toContain(getGraphKey(generate({ nodes, density, seed: 2 })));
  }
});

describe('a large equivalence class', () => {
  const getExpectedClass = () =>
    findClassByBruteForce(undersampleByDefinition(createGraphFromBits(4, 2 ** 16 - 1), 2), 2);

  test('is listed in the same order by every solver, by ascending edge count', async () => {
    const [first, ...rest] = await Promise.all(
      [...SAT_SOLVERS, 'backtrack'].map((solver) => solve(createSuperClique(3), { solver })),
    );
    const sizes = first.graphs.map(({ directed }) => directed.length);
    expect(sizes).toHaveLength(67);
    expect(sizes).toEqual(sizes.toSorted((a, b) => a - b));
    for (const { graphs } of rest) expect(graphs).toEqual(first.graphs);
  });

  test('has the status limit only if more graphs exist', async () => {
    expect(await solve(createSuperClique(3), { limit: 67 })).toMatchObject({ status: 'complete', count: 67 });
    expect(await solve(createSuperClique(3), { limit: 66 })).toMatchObject({
      status: 'limit',
      count: 66,
      crossCheck: 'skipped',
    });
    expect(await solve(createSuperClique(3), { limit: 5, check: true })).toMatchObject({
      status: 'limit',
      count: 5,
      crossCheck: 'agreed',
    });
  });

  test('has the same count and edge shares as brute force', async () => {
    const { count: size, shares } = await edges(createSuperClique(4));
    expect(size).toBe(String(getExpectedClass().length));
    const selfLoopCount = getExpectedClass().filter((graph) => getGraphKey(graph).includes('N0>N0')).length;
    expect(shares[0].share).toBeCloseTo(selfLoopCount / getExpectedClass().length, 9);
  });

  test('is counted as a product of independent components, beyond double precision', async () => {
    const component = createSuperClique(3);
    const renamers = Array.from({ length: 10 }, (_, copyIndex) => (name) => `${name}.${copyIndex}`);
    const joinEdges = (kind) => renamers.flatMap((rename) => component[kind].map((edge) => edge.map(rename)));
    const measured = {
      nodes: renamers.flatMap((rename) => component.nodes.map(rename)),
      directed: joinEdges('directed'),
      bidirected: joinEdges('bidirected'),
    };
    const forbid = renamers.flatMap((_, a) => renamers.flatMap((_, b) => (a === b ? [] : [`*.${a} -> *.${b}`])));
    expect(await count(measured, { knowledge: { forbid } })).toMatchObject({ count: String(67n ** 10n), exact: true });
  });

  test('is streamed, and iteration can end early', async () => {
    const stream = streamClass(createSuperClique(4));
    const keys = new Set();
    for await (const graph of stream) keys.add(getGraphKey(graph));
    expect([keys.size, stream.summary.status]).toEqual([getExpectedClass().length, 'complete']);
    for await (const graph of streamClass(createSuperClique(12))) {
      expect(undersample({ nodes: createSuperClique(12).nodes, directed: graph.directed })).toEqual(
        createSuperClique(12),
      );
      break;
    }
  });

  test('returns a partial result when aborted', async () => {
    const createAbortOptions = (stage) => {
      const controller = new AbortController();
      return { signal: controller.signal, onProgress: (progress) => progress.stage === stage && controller.abort() };
    };
    const solveResult = await solve(createSuperClique(9), { limit: 0, ...createAbortOptions('listing') });
    expect(solveResult).toMatchObject({ status: 'interrupted', count: solveResult.graphs.length });
    expect(solveResult.count).toBeGreaterThan(0);
    const countResult = await count(createSuperClique(9), createAbortOptions('counting'));
    expect(countResult).toMatchObject({ status: 'interrupted', exact: false });
    expect(BigInt(countResult.count)).toBeGreaterThan(1n);
    expect(BigInt(countResult.count)).toBeLessThan(2n ** 81n);
    const edgesResult = await edges(createSuperClique(3), { signal: AbortSignal.abort() });
    expect(edgesResult).toMatchObject({ status: 'interrupted', always: [], sometimes: [] });
    expect(edgesResult.undecided).toHaveLength(9);
  });
});
