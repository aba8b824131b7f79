// Arbitraries for knowledge, and its reference semantics on plain arrays.
import * as fc from 'fast-check';

export const enumeratePairs = (nodes) => nodes.flatMap((from) => nodes.map((to) => [from, to]));

export const hasEdge = (edges = [], [a, b]) => edges.some(([from, to]) => from === a && to === b);

function hasPath({ nodes, directed }, from, to, maxLength = nodes.length) {
  return (
    maxLength > 0 &&
    directed.some(([a, b]) => a === from && (b === to || hasPath({ nodes, directed }, b, to, maxLength - 1)))
  );
}

const getComponentsKey = (graph) =>
  enumeratePairs(graph.nodes)
    .map(([a, b]) => a === b || (hasPath(graph, a, b) && hasPath(graph, b, a)))
    .join();

export function evaluateRuleSpec(rule, graph) {
  if (Array.isArray(rule)) return hasEdge(graph.directed, rule);
  const countSatisfied = (rules) => rules.filter((subrule) => evaluateRuleSpec(subrule, graph)).length;
  if (rule.path) return hasPath(graph, rule.path.from, rule.path.to, rule.path.within);
  if (rule.not) return !evaluateRuleSpec(rule.not, graph);
  if (rule.all) return countSatisfied(rule.all) === rule.all.length;
  if (rule.any) return countSatisfied(rule.any) > 0;
  if (rule.if) return !evaluateRuleSpec(rule.if, graph) || evaluateRuleSpec(rule.then, graph);
  return (
    countSatisfied(rule.of) >= (rule.atLeast ?? rule.exactly ?? 0) &&
    countSatisfied(rule.of) <= (rule.atMost ?? rule.exactly ?? Infinity)
  );
}

const createDegreeCheck = (endpointIndex, compareDegree) => (bound, graph) =>
  graph.nodes.every((node) => {
    const limit = typeof bound === 'number' ? bound : bound[node];
    return (
      limit === undefined || compareDegree(graph.directed.filter((edge) => edge[endpointIndex] === node).length, limit)
    );
  });

const PREDICATES = {
  require: (edges, graph) => edges.every((edge) => hasEdge(graph.directed, edge)),
  forbid: (edges, graph) => !edges.some((edge) => hasEdge(graph.directed, edge)),
  requirePath: (paths, graph) => paths.every((path) => evaluateRuleSpec({ path }, graph)),
  forbidPath: (paths, graph) => !paths.some((path) => evaluateRuleSpec({ path }, graph)),
  selfLoops: (mode, graph) => graph.nodes.every((node) => hasEdge(graph.directed, [node, node]) === (mode === 'all')),
  maxParents: createDegreeCheck(1, (degree, limit) => degree <= limit),
  minParents: createDegreeCheck(1, (degree, limit) => degree >= limit),
  maxChildren: createDegreeCheck(0, (degree, limit) => degree <= limit),
  minChildren: createDegreeCheck(0, (degree, limit) => degree >= limit),
  edges: ({ min, max }, { directed }) => directed.length >= min && directed.length <= max,
  tiers: ([earlyTier, lateTier], graph) =>
    !graph.directed.some(([from, to]) => lateTier.includes(from) && earlyTier.includes(to)),
  stronglyConnected: (_, graph) => !getComponentsKey(graph).includes('false'),
  keepComponents: (_, graph, measured) =>
    measured.every(
      ({ directed, unknown, intervened }) =>
        intervened?.length > 0 ||
        getComponentsKey(graph) ===
          getComponentsKey({
            nodes: graph.nodes,
            directed: directed.filter((edge) => !hasEdge(unknown?.directed, edge)),
          }),
    ),
  rules: (rules, graph) => rules.every((rule) => evaluateRuleSpec(rule, graph)),
  clauses: (clauses, graph) => clauses.every((clause) => evaluateRuleSpec({ any: clause }, graph)),
  prefer: () => true,
};

/** `measured` is a list of graphs. */
export const satisfiesKnowledge = (graph, knowledge, measured) =>
  Object.entries(knowledge).every(([key, value]) => PREDICATES[key](value, graph, measured));

export const weightArbitrary = fc.constantFrom(0, 0.25, 1, 1, 2, 2.5, 0.1, 0.2, 0.300001, 7);

/** An arbitrary for each key of knowledge. */
export function createKnowledgeArbitraries(nodes) {
  const node = fc.constantFrom(...nodes);
  const edge = fc.constantFrom(...enumeratePairs(nodes));
  const path = fc.record(
    { from: node, to: node, within: fc.integer({ min: 1, max: 4 }) },
    { requiredKeys: ['from', 'to'] },
  );
  const createShortArray = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const smallInteger = fc.nat(3);
  const { rule } = fc.letrec((tie) => ({
    rule: fc.oneof(
      { maxDepth: 2 },
      edge,
      fc.record({ path }),
      fc.record({ not: tie('rule') }),
      fc.record({ all: createShortArray(tie('rule')) }),
      fc.record({ any: createShortArray(tie('rule')) }),
      fc
        .tuple(tie('rule'), tie('rule'))
        .map((operands) => Object.fromEntries(['if', 'then'].map((key, index) => [key, operands[index]]))),
      ...['atMost', 'atLeast', 'exactly'].map((key) =>
        fc.record({
          [key]: fc.nat(2),
          of: fc.uniqueArray(tie('rule'), { minLength: 1, maxLength: 3, selector: JSON.stringify }),
        }),
      ),
    ),
  }));
  const degree = fc.oneof(smallInteger, fc.dictionary(node, smallInteger, { noNullPrototype: true }));

  return {
    require: createShortArray(edge),
    forbid: createShortArray(edge),
    requirePath: createShortArray(path),
    forbidPath: fc.tuple(path),
    selfLoops: fc.constantFrom('all', 'none'),
    maxParents: degree,
    minParents: degree,
    maxChildren: degree,
    minChildren: degree,
    edges: fc.record({ min: fc.nat(6), max: fc.integer({ min: 3, max: nodes.length ** 2 }) }),
    tiers: fc.tuple(fc.shuffledSubarray(nodes, { minLength: 2 })).map(([[first, ...rest]]) => [[first], rest]),
    stronglyConnected: fc.constant(true),
    keepComponents: fc.constant(true),
    rules: createShortArray(rule),
    clauses: createShortArray(createShortArray(fc.oneof(edge, fc.record({ not: edge })))),
    prefer: createShortArray(fc.record({ rule, weight: weightArbitrary })),
  };
}

/** An arbitrary for knowledge with up to three keys of `arbitraries`. */
export const createMixedKnowledgeArbitrary = (arbitraries) =>
  fc
    .subarray(Object.keys(arbitraries), { maxLength: 3 })
    .chain((keys) => fc.record(Object.fromEntries(keys.map((key) => [key, arbitraries[key]]))));
