import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { count, edges, solve } from '../src/index.ts';
import { enumerateGraphs, getGraphKey, getSortedKeys } from './support/brute-force.ts';
import { createMeasuredRing } from './support/examples.ts';
import { evaluateRuleSpec, hasEdge } from './support/knowledge.ts';
import {
  createKnowledgeArbitrary,
  createProblemArbitrary,
  KNOWLEDGE_ARBITRARIES,
  mixedKnowledgeArbitrary,
  NODES,
  PAIRS,
  solveByBruteForce,
  undersampleCached,
} from './support/random-problems.ts';
import { FAST_SOLVERS } from './support/solvers.ts';

const engineArbitrary = fc.record({ solver: fc.constantFrom(...FAST_SOLVERS, 'backtrack'), narrow: fc.boolean() });
const assertProperty = (problemArbitrary, numRuns, check, extraOptions = fc.constant({})) =>
  fc.assert(
    fc.asyncProperty(
      problemArbitrary,
      engineArbitrary,
      extraOptions,
      ({ measured, options }, engineOptions, overrides) =>
        check(measured, { ...options, ...engineOptions, ...overrides }),
    ),
    { numRuns },
  );

async function expectBruteForceAgreement(measured, options) {
  const expectedGraphs = solveByBruteForce({ measured, options });
  const mapToInputs = (values) => (measured.length === 1 ? values[0] : values);
  const solveResult = await solve(measured, { check: true, ...options, limit: 0, explain: false });
  expect(solveResult).toMatchObject({
    status: 'complete',
    crossCheck: options.check === false ? 'skipped' : 'agreed',
    count: expectedGraphs.length,
  });
  expect(getSortedKeys(solveResult.graphs)).toEqual(getSortedKeys(expectedGraphs));
  for (const graph of solveResult.graphs) {
    const { rates, cost, confounded } = expectedGraphs.find((other) => getGraphKey(other) === getGraphKey(graph));
    expect([graph.rates, graph.cost ?? 0, graph.confounded]).toEqual([mapToInputs(rates), cost, confounded]);
  }
  if (options.nearest && expectedGraphs.length > 0) {
    const cost = Math.min(...expectedGraphs.map((graph) => graph.cost));
    expect(solveResult).toMatchObject({ cost, lowerBound: cost, optimal: true });
  }
  if (!options.nearest && options.rate.some(({ min, max }) => min < max)) {
    const impossibleRates = options.rate.map(({ min, max }, index) =>
      [1, 2, 3, 4].filter(
        (rate) => rate >= min && rate <= max && !expectedGraphs.some(({ rates }) => rates[index].includes(rate)),
      ),
    );
    expect(solveResult.impossibleRates).toEqual(mapToInputs(impossibleRates));
  }
  expect(await count(measured, { ...options, explain: false })).toMatchObject({
    status: 'complete',
    exact: true,
    count: String(expectedGraphs.length),
  });
  const computeShare = (edge) =>
    expectedGraphs.filter(({ directed }) => hasEdge(directed, edge)).length / expectedGraphs.length;
  const summary = await edges(measured, { ...options, explain: false });
  expect(summary).toMatchObject({ always: PAIRS.filter((edge) => computeShare(edge) === 1), undecided: [] });
  expect(summary.sometimes).toEqual(PAIRS.filter((edge) => computeShare(edge) > 0 && computeShare(edge) < 1));
  expect(summary.shares).toEqual(
    summary.sometimes.map((edge) => ({ edge, share: expect.closeTo(computeShare(edge), 9) })),
  );
}

test.each(Object.keys(KNOWLEDGE_ARBITRARIES))('solve, count and edges equal brute force under %s', (kind) =>
  assertProperty(createProblemArbitrary({ knowledge: createKnowledgeArbitrary([kind]) }), 8, expectBruteForceAgreement),
);

test('solve, count and edges equal brute force under mixed knowledge, ranges of rates and several recordings', () =>
  assertProperty(
    createProblemArbitrary({ recordings: 2, ranges: true, knowledge: mixedKnowledgeArbitrary }),
    40,
    expectBruteForceAgreement,
  ));

test('solve, count and edges equal brute force with latent confounders', () =>
  assertProperty(
    createProblemArbitrary({ errors: 1, recordings: 2, ranges: true }),
    15,
    expectBruteForceAgreement,
    fc.constant({ hiddenCauses: true }),
  ));

test.for([
  ['one recording', {}],
  ['several recordings and ranges of rates', { recordings: 3, ranges: true }],
  ['errors', { recordings: 2, errors: 1 }],
  ['mixed knowledge', { recordings: 2, ranges: true, knowledge: mixedKnowledgeArbitrary }],
  ['minimum degrees', { knowledge: createKnowledgeArbitrary(['minParents', 'minChildren']) }],
  ['strong connectivity', { recordings: 2, knowledge: createKnowledgeArbitrary(['stronglyConnected']) }],
  ['keepComponents', { recordings: 3, knowledge: createKnowledgeArbitrary(['keepComponents']) }],
])('solve, count and edges equal brute force under interventions, with %s', ([, parameters]) =>
  assertProperty(createProblemArbitrary({ interventions: true, ...parameters }), 12, expectBruteForceAgreement),
);

const nearestArbitrary = fc.record({
  nearest: fc.constant(true),
  within: fc.constantFrom(undefined, undefined, 0.3, 1),
});

test.for([
  ['equal weights', {}],
  ['weights', { weighted: true }],
  ['weights and knowledge', { weighted: true, knowledge: mixedKnowledgeArbitrary }],
  ['interventions', { interventions: true, weighted: true, knowledge: mixedKnowledgeArbitrary }],
  ['preferences', { knowledge: createKnowledgeArbitrary(['prefer']) }],
  ['ranges of rates', { weighted: true, ranges: true, knowledge: mixedKnowledgeArbitrary }],
])('nearest equals brute force with %s', ([, parameters]) =>
  assertProperty(createProblemArbitrary({ errors: 2, ...parameters }), 8, expectBruteForceAgreement, nearestArbitrary),
);

// With two recordings the neighborhood is too large for backtracking.
test.for([false, true])('nearest equals brute force with several recordings (interventions: %s)', (interventions) =>
  assertProperty(
    createProblemArbitrary({
      errors: 2,
      weighted: true,
      ranges: true,
      recordings: 2,
      interventions,
      knowledge: mixedKnowledgeArbitrary,
    }),
    8,
    expectBruteForceAgreement,
    nearestArbitrary.map((options) => ({ ...options, solver: 'auto', check: false })),
  ),
);

test('the overruled pairs are those on which a graph differs, and sum to its cost', () =>
  assertProperty(
    createProblemArbitrary({ errors: 2, weighted: true, interventions: true }),
    15,
    async ([measured], options) => {
      for (const { directed, rates, overruled, cost } of (
        await solve(measured, { ...options, nearest: true, limit: 5 })
      ).graphs) {
        const implied = undersampleCached({ nodes: NODES, directed }, rates[0], measured.intervened);
        for (const item of overruled) {
          expect([hasEdge(measured[item.kind], item.edge), hasEdge(implied[item.kind], item.edge)]).toEqual(
            item.measured === 'present' ? [true, false] : [false, true],
          );
        }
        expect(overruled.reduce((sum, item) => sum + item.cost, 0)).toBeCloseTo(cost, 9);
      }
    },
  ));

test.for([
  ['preferences', {}],
  ['near-optimal graphs', { nearest: true, within: 2 }],
])('a truncated list with %s contains the lowest-cost graphs', ([, extraOptions]) =>
  assertProperty(
    createProblemArbitrary({ knowledge: createKnowledgeArbitrary(['prefer']) }),
    12,
    async (measured, options) => {
      const costs = solveByBruteForce({ measured, options })
        .map(({ cost }) => cost)
        .sort((a, b) => a - b);
      const { graphs, status } = await solve(measured, { ...options, limit: 4 });
      expect([graphs.map(({ cost }) => cost), status]).toEqual([
        costs.slice(0, 4),
        costs.length > 4 ? 'limit' : 'complete',
      ]);
    },
    fc.constant(extraOptions),
  ),
);

test('minimal lists the graphs that contain no other as a subgraph', () =>
  assertProperty(
    createProblemArbitrary({ ranges: true, knowledge: mixedKnowledgeArbitrary }),
    20,
    async (measured, options) => {
      const expectedGraphs = solveByBruteForce({ measured, options });
      const minimal = expectedGraphs.filter(
        (graph) =>
          !expectedGraphs.some(
            (other) => other !== graph && other.directed.every((edge) => hasEdge(graph.directed, edge)),
          ),
      );
      const result = await solve(measured, { ...options, minimal: true, check: true, explain: false });
      expect([getSortedKeys(result.graphs), result.crossCheck]).toEqual([getSortedKeys(minimal), 'agreed']);
    },
  ));

test.for([false, true])(
  'a conflict is unsatisfiable, and satisfiable without any one of its items (interventions: %s)',
  async (interventions) => {
    const graphs = enumerateGraphs(3);
    let conflictCount = 0;
    const problemArbitrary = createProblemArbitrary({
      errors: 1,
      recordings: 2,
      ranges: true,
      interventions,
      knowledge: fc.option(KNOWLEDGE_ARBITRARIES.rules, { nil: [] }).map((rules) => ({ rules })),
    });
    await assertProperty(problemArbitrary, 25, async (measured, options) => {
      const { rules } = options.knowledge;
      const source = {
        file: 'k.yaml',
        lines: Object.fromEntries(rules.map((_, index) => [`rules.${index}`, index + 1])),
      };
      const result = await solve(measured, { ...options, knowledge: { rules, source } });
      if (result.count > 0) return;
      conflictCount++;
      const satisfiesItems = (graph, items) =>
        items.every(({ kind, line }) => kind !== 'knowledge' || evaluateRuleSpec(rules[line - 1], graph)) &&
        options.rate.every(({ min, max }, index) =>
          [1, 2, 3, 4]
            .slice(min - 1, max)
            .some((rate) =>
              items.every(
                ({ kind, edge, measured: state, input = 0 }) =>
                  !edge ||
                  input !== index ||
                  hasEdge(undersampleCached(graph, rate, measured[index].intervened)[kind], edge) ===
                    (state === 'present'),
              ),
            ),
        );
      const isSatisfiable = (items) => graphs.some((graph) => satisfiesItems(graph, items));
      expect([isSatisfiable(result.conflict), result.conflictMinimal]).toEqual([false, true]);
      for (const item of result.conflict)
        expect(isSatisfiable(result.conflict.filter((other) => other !== item))).toBe(true);
      const isSolvableWithoutKnowledge =
        solveByBruteForce({ measured, options: { ...options, knowledge: {} } }).length > 0;
      expect(result.solvableWithoutKnowledge).toBe(rules.length > 0 ? isSolvableWithoutKnowledge : undefined);
    });
    expect(conflictCount).toBeGreaterThan(4);
  },
);

test('the same graph given twice, with its nodes in another order, doubles the cost of the same graphs', () =>
  assertProperty(createProblemArbitrary({ errors: 1 }), 5, async ([measured], options) => {
    const settings = { ...options, rate: options.rate[0], nearest: true };
    const singleResult = await solve(measured, settings);
    const duplicateResult = await solve([measured, { ...measured, nodes: NODES.toReversed() }], settings);
    expect([duplicateResult.cost, getSortedKeys(duplicateResult.graphs)]).toEqual([
      2 * singleResult.cost,
      getSortedKeys(singleResult.graphs),
    ]);
  }));

test('on larger graphs, branch and bound preserves the nearest graphs', async () => {
  const flips = fc.uniqueArray(fc.noBias(fc.nat(35)), { minLength: 1, maxLength: 3 });
  const weights = fc.option(fc.array(fc.noBias(fc.integer({ min: 1, max: 9 })), { minLength: 36, maxLength: 36 }));
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.constantFrom(0.25, 0.35),
      flips,
      weights,
      fc.nat(1),
      async (seed, density, flippedIndices, pairWeights, within) => {
        const exact = createMeasuredRing(6, density, seed);
        const { nodes } = exact;
        const directed = nodes
          .flatMap((a) => nodes.map((b) => [a, b]))
          .filter((pair, index) => hasEdge(exact.directed, pair) !== flippedIndices.includes(index));
        const measured = {
          ...exact,
          directed,
          weights: pairWeights
            ? { directed: nodes.map((_, row) => pairWeights.slice(6 * row, 6 * row + 6)) }
            : undefined,
        };
        const options = { within, limit: 0, check: false, timeout: 600 };
        expect((await solve(measured, options)).graphs).toEqual(
          (await solve(measured, { ...options, narrow: false })).graphs,
        );
      },
    ),
    { numRuns: 20 },
  );
});
