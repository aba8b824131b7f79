// Random problems on three nodes, with brute-force solutions on plain arrays.
import * as fc from 'fast-check';
import { createGraphFromBits, createNodeNames, enumerateGraphs, measureByDefinition } from './brute-force.ts';
import {
  createKnowledgeArbitraries,
  createMixedKnowledgeArbitrary,
  enumeratePairs,
  evaluateRuleSpec,
  hasEdge,
  satisfiesKnowledge,
  weightArbitrary,
} from './knowledge.ts';

export const NODES = createNodeNames(3);
const GRAPHS = enumerateGraphs(3);
export const PAIRS = enumeratePairs(NODES);
export const getPairs = (kind) => PAIRS.filter(([a, b]) => kind === 'directed' || a < b);
const KINDS = ['directed', 'bidirected'];
const uint16Arbitrary = fc.noBias(fc.nat(2 ** 16 - 1));
/** Systems on four nodes, with edges masked out so that most have small classes. */
export const fourNodeGraphArbitrary = fc
  .tuple(uint16Arbitrary, uint16Arbitrary)
  .map(([edgeBits, mask]) => createGraphFromBits(4, edgeBits & (mask | (mask >> 3))));

const undersampleCache = new Map();
export function undersampleCached(graph, rate, intervened = []) {
  return undersampleCache
    .getOrInsertComputed(graph, () => new Map())
    .getOrInsertComputed(`${rate} ${intervened}`, () => measureByDefinition(graph, rate, intervened));
}

export const KNOWLEDGE_ARBITRARIES = createKnowledgeArbitraries(NODES);
export const createKnowledgeArbitrary = (keys) =>
  fc.record(Object.fromEntries(keys.map((key) => [key, KNOWLEDGE_ARBITRARIES[key]])));
export const mixedKnowledgeArbitrary = createMixedKnowledgeArbitrary(KNOWLEDGE_ARBITRARIES);

const matrixArbitrary = fc.array(weightArbitrary, { minLength: 9, maxLength: 9 });
const weights = fc.tuple(matrixArbitrary, matrixArbitrary).map(([directed, bidirected]) => ({
  directed: NODES.map((_, i) => NODES.map((_, j) => directed[3 * i + j])),
  bidirected: NODES.map((_, i) => NODES.map((_, j) => bidirected[3 * Math.min(i, j) + Math.max(i, j)])),
}));

const createPairsArbitrary = (maxLength) =>
  fc.record(Object.fromEntries(KINDS.map((kind) => [kind, fc.subarray(getPairs(kind), { maxLength })])));

/**
 * An arbitrary for one system, measured in up to `recordings` graphs with up to `errors` flipped pairs of each kind.
 */
export function createProblemArbitrary({
  recordings = 1,
  errors = 0,
  ranges = false,
  weighted = false,
  interventions = false,
  knowledge = fc.constant({}),
}) {
  const recordingArbitrary = fc.record({
    rate: fc.integer({ min: 1, max: 4 }),
    lowerMargin: fc.nat(ranges ? 3 : 0),
    upperMargin: fc.nat(ranges ? 2 : 0),
    flippedPairs: createPairsArbitrary(errors),
    unknown: fc.option(createPairsArbitrary(3), { nil: undefined, freq: 2 }),
    weights: weighted ? fc.option(weights, { nil: undefined }) : fc.constant(undefined),
    intervened: interventions ? fc.noBias(fc.subarray(NODES, { maxLength: 2 })) : fc.constant(undefined),
  });
  return fc
    .tuple(
      fc.noBias(fc.nat(511)),
      fc.array(recordingArbitrary, { minLength: 1, maxLength: recordings }),
      knowledge,
      fc.nat(5),
    )
    .map(([bits, recordingSpecs, drawnKnowledge, variant]) => ({
      measured: recordingSpecs.map(({ rate, flippedPairs, unknown, weights, intervened }) => {
        const exact = measureByDefinition(createGraphFromBits(3, bits), rate, intervened);
        const [directed, bidirected] = KINDS.map((kind) =>
          getPairs(kind).filter((pair) => hasEdge(exact[kind], pair) !== hasEdge(flippedPairs[kind], pair)),
        );
        return { nodes: NODES, directed, bidirected, unknown, weights, intervened };
      }),
      options: {
        rate: recordingSpecs.map(({ rate, lowerMargin, upperMargin }) => ({
          min: Math.max(1, rate - lowerMargin),
          max: Math.min(4, rate + upperMargin),
        })),
        knowledge: drawnKnowledge,
        ignoreBidirected: variant === 4,
        hiddenCauses: variant === 5,
      },
    }))
    .filter(
      ({ measured, options }) =>
        !options.knowledge.keepComponents || measured.some(({ intervened }) => !intervened?.length),
    );
}

const toMillionths = (value) => Math.round(value * 1e6);

/** The costs of the pairs on which `graph` contradicts `measured`. */
function computeMismatchCosts(graph, measured, rate, { ignoreBidirected, hiddenCauses }) {
  return KINDS.slice(0, ignoreBidirected ? 1 : 2).flatMap((kind) =>
    getPairs(kind)
      .filter(
        (pair) =>
          !hasEdge(measured.unknown?.[kind], pair) &&
          hasEdge(measured[kind], pair) !== hasEdge(undersampleCached(graph, rate, measured.intervened)[kind], pair),
      )
      .filter((pair) => !(hiddenCauses && kind === 'bidirected' && hasEdge(measured[kind], pair)))
      .map(([a, b]) => toMillionths(measured.weights?.[kind][NODES.indexOf(a)][NODES.indexOf(b)] ?? 1)),
  );
}

const computeSum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The class, each graph with its `cost` and, for each measured graph, its `rates`. */
export function solveByBruteForce({ measured, options }) {
  const { rate, knowledge, nearest, within = 0 } = options;
  const evaluatedGraphs = GRAPHS.filter((graph) => satisfiesKnowledge(graph, knowledge, measured)).map((graph) => {
    const fits = measured.map((measuredGraph, index) => {
      const rates = [1, 2, 3, 4].filter(
        (candidateRate) => candidateRate >= rate[index].min && candidateRate <= rate[index].max,
      );
      const mismatchCosts = rates.map((candidateRate) =>
        computeMismatchCosts(graph, measuredGraph, candidateRate, options),
      );
      const minCost = Math.min(...mismatchCosts.map(computeSum));
      return {
        minCost,
        rates: rates.filter((_, rateIndex) =>
          nearest ? computeSum(mismatchCosts[rateIndex]) === minCost : mismatchCosts[rateIndex].length === 0,
        ),
      };
    });
    const violatedPreferences = (knowledge.prefer ?? []).filter(({ rule }) => !evaluateRuleSpec(rule, graph));
    const cost =
      computeSum(violatedPreferences.map(({ weight }) => toMillionths(weight))) +
      computeSum(fits.map(({ minCost }) => (nearest ? minCost : 0)));
    const isConfounded = (pair) =>
      measured.some(
        ({ bidirected, unknown, intervened }, index) =>
          hasEdge(bidirected, pair) &&
          !hasEdge(unknown?.bidirected, pair) &&
          !hasEdge(undersampleCached(graph, fits[index].rates[0] ?? 1, intervened).bidirected, pair),
      );
    const confounded = options.hiddenCauses
      ? getPairs('bidirected').filter((pair) => !options.ignoreBidirected && isConfounded(pair))
      : undefined;
    return { ...graph, cost, confounded, rates: fits.map(({ rates }) => rates) };
  });
  const bestCost = Math.min(...evaluatedGraphs.map(({ cost }) => cost));
  return evaluatedGraphs
    .filter(({ cost, rates }) =>
      nearest ? cost <= bestCost + toMillionths(within) : rates.every(({ length }) => length > 0),
    )
    .map((graph) => ({ ...graph, cost: graph.cost / 1e6 }));
}
