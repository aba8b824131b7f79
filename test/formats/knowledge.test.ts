import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createProblem } from '../../src/core/create-problem.ts';
import { formatEdge, indexNodes, toBitMatrix } from '../../src/core/graph.ts';
import { compileSigns } from '../../src/core/knowledge/compile.ts';
import { evaluateRule } from '../../src/core/knowledge/evaluate.ts';
import { InputError, readKnowledge, writeKnowledge } from '../../src/index.ts';
import { createGraphFromBits } from '../support/brute-force.ts';
import { getInputErrorMessage } from '../support/input-error.ts';
import { createMutationArbitrary, edgeCaseNamesArbitrary } from './support.ts';

const NODES = ['A', 'B1', 'B2'];
const MEASURED = {
  nodes: NODES,
  directed: [
    ['A', 'B1'],
    ['B1', 'A'],
  ],
};
const GRAPHS = Array.from({ length: 512 }, (_, bits) =>
  createGraphFromBits(3, bits).directed.map((edge) => edge.map((name) => NODES[name[1]])),
);

async function compileKnowledge(text, measured = MEASURED) {
  return createProblem(measured, { knowledge: await readKnowledge(text, { file: 'k', nodes: measured.nodes }) });
}

/** Reference implementations of graph queries on a plain edge list. */
function createGraphQueries(edges) {
  const hasEdge = (from, to) => edges.some((edge) => edge[0] === from && edge[1] === to);
  const hasPath = (from, to, maxLength = 3) =>
    hasEdge(from, to) ||
    (maxLength > 1 && NODES.some((next) => hasEdge(from, next) && hasPath(next, to, maxLength - 1)));
  const countParents = (node) => NODES.filter((source) => hasEdge(source, node)).length;
  const countChildren = (node) => NODES.filter((target) => hasEdge(node, target)).length;
  const areStronglyConnected = (a, b) => hasPath(a, b) && hasPath(b, a);
  return { hasEdge, hasPath, countParents, countChildren, edgeCount: edges.length, areStronglyConnected };
}

describe('on every graph of three nodes, knowledge has the documented semantics', () => {
  test.each([
    ['require: [A -> B1, [B2, A]]', (graph) => graph.hasEdge('A', 'B1') && graph.hasEdge('B2', 'A')],
    [
      '{ selfLoops: None, maxParents: "1", stronglyConnected: no }',
      (graph) => NODES.every((node) => !graph.hasEdge(node, node) && graph.countParents(node) < 2),
    ],
    ['exogenous: A', (graph) => !graph.hasEdge('B1', 'A') && !graph.hasEdge('B2', 'A')],
    [
      'exogenous: [B*]',
      (graph) => ['B1', 'B2'].every((node) => graph.countParents(node) === Number(graph.hasEdge(node, node))),
    ],
    ['{ positive: [A -> B1], negative: ["B* -> A"], require: [A -> A] }', (graph) => graph.hasEdge('A', 'A')],
    ['require: A -> B*', (graph) => graph.hasEdge('A', 'B1') && graph.hasEdge('A', 'B2')],
    ['forbid: ["* -> A", B1 <- B2]', (graph) => graph.countParents('A') === 0 && !graph.hasEdge('B2', 'B1')],
    ['requirePath: [A -> B*]', (graph) => graph.hasPath('A', 'B1') && graph.hasPath('A', 'B2')],
    ['requirePath: [{ from: A, to: A, within: 2 }]', (graph) => graph.hasPath('A', 'A', 2)],
    ['forbidPath: [B* -> A]', (graph) => !graph.hasPath('B1', 'A') && !graph.hasPath('B2', 'A')],
    ['forbidPath: [A -> *]', (graph) => NODES.every((node) => !graph.hasPath('A', node))],
    ['forbidPath: [{ from: A, to: B2, within: 1 }]', (graph) => !graph.hasEdge('A', 'B2')],
    ['selfLoops: all', (graph) => NODES.every((node) => graph.hasEdge(node, node))],
    ['selfLoops: none', (graph) => NODES.every((node) => !graph.hasEdge(node, node))],
    ['maxParents: 1', (graph) => NODES.every((node) => graph.countParents(node) <= 1)],
    ['minParents: { B1: 2 }', (graph) => graph.countParents('B1') >= 2],
    [
      'maxChildren: { "*": 1, A: 2 }',
      (graph) => graph.countChildren('A') <= 2 && graph.countChildren('B1') <= 1 && graph.countChildren('B2') <= 1,
    ],
    ['minChildren: 2', (graph) => NODES.every((node) => graph.countChildren(node) >= 2)],
    ['edges: { min: 2, max: 4 }', (graph) => graph.edgeCount >= 2 && graph.edgeCount <= 4],
    [
      'tiers: [[B2], [], [A], [B1]]',
      (graph) => !graph.hasEdge('A', 'B2') && !graph.hasEdge('B1', 'B2') && !graph.hasEdge('B1', 'A'),
    ],
    ['tiers: [["*"], [A]]', (graph) => !graph.hasEdge('A', 'B1') && !graph.hasEdge('A', 'B2')],
    [
      'stronglyConnected: true',
      (graph) => graph.areStronglyConnected('A', 'B1') && graph.areStronglyConnected('A', 'B2'),
    ],
    ['stronglyConnected: false\nrequire:', () => true],
    [
      'keepComponents: true',
      (graph) => graph.areStronglyConnected('A', 'B1') && !graph.areStronglyConnected('A', 'B2'),
    ],
    ['rules: ["* -> A"]', (graph) => graph.countParents('A') > 0],
    ['rules: [{ not: "* -> A" }]', (graph) => graph.countParents('A') === 0],
    [
      'rules: [{ if: A -> B1, then: { not: { path: B1 -> B2 } } }]',
      (graph) => !graph.hasEdge('A', 'B1') || !graph.hasPath('B1', 'B2'),
    ],
    [
      'rules: [{ any: [A -> A, { all: [A -> B1, B* -> B2] }] }]',
      (graph) =>
        graph.hasEdge('A', 'A') ||
        (graph.hasEdge('A', 'B1') && (graph.hasEdge('B1', 'B2') || graph.hasEdge('B2', 'B2'))),
    ],
    ['rules: [{ exactly: 2, of: ["* -> A"] }]', (graph) => graph.countParents('A') === 2],
    [
      'rules: [{ atMost: 2, of: ["* -> A", A -> *] }]',
      (graph) => graph.countParents('A') + graph.countChildren('A') - graph.hasEdge('A', 'A') <= 2,
    ],
    [
      'rules: [{ atLeast: 2, of: [A -> B*, { not: A -> A }] }]',
      (graph) => graph.hasEdge('A', 'B1') + graph.hasEdge('A', 'B2') + !graph.hasEdge('A', 'A') >= 2,
    ],
    [
      'rules: [{ not: { atLeast: 1, of: [A -> B*] } }]',
      (graph) => !graph.hasEdge('A', 'B1') && !graph.hasEdge('A', 'B2'),
    ],
    [
      '{"clauses": [["A -> B1", {"not": ["B1", "B2"]}]]}',
      (graph) => graph.hasEdge('A', 'B1') || !graph.hasEdge('B1', 'B2'),
    ],
    ['require: &x [A -> B1]\nrequirePath: *x', (graph) => graph.hasEdge('A', 'B1')],
    ['edges: { min: 5, max: 3 }', () => false],
    ['minParents: 4', () => false],
    ['require: [A -> B1]\nforbid: [A -> B1]', () => false],
    [
      '/knowledge\naddtemporal\n\n2* B*\n1 A \n3\n\nforbiddirect\n\nrequiredirect',
      (graph) =>
        !graph.hasEdge('B1', 'A') &&
        !graph.hasEdge('B2', 'A') &&
        !graph.hasEdge('B1', 'B2') &&
        !graph.hasEdge('B2', 'B1'),
    ],
    [
      '/knowledge\naddtemporal\n1- A\n2 B1\n3 B2',
      (graph) =>
        !graph.hasEdge('A', 'B2') &&
        !graph.hasEdge('B1', 'A') &&
        !graph.hasEdge('B2', 'A') &&
        !graph.hasEdge('B2', 'B1'),
    ],
    [
      '/knowledge\r\nforbiddirect\r\nB* B*\r\nrequiredirect\r\nA:1 A',
      (graph) => !graph.hasEdge('B1', 'B2') && !graph.hasEdge('B2', 'B1') && graph.hasEdge('A', 'A'),
    ],
    [
      'forbiddengroup\nA B1\nA\nrequiredgroup\nA\nB1 B2',
      (graph) => !graph.hasEdge('B1', 'A') && graph.hasEdge('A', 'B1') && graph.hasEdge('A', 'B2'),
    ],
  ])('%j', async (text, isExpected) => {
    const { constraints } = await compileKnowledge(text);
    const accepted = GRAPHS.map((edges) =>
      constraints.every(({ rule }) => evaluateRule(rule, toBitMatrix(edges, indexNodes(NODES)))),
    );
    expect(accepted).toEqual(GRAPHS.map((edges) => isExpected(createGraphQueries(edges))));
  });
});

const EXAMPLE = `require:
  - A -> B1
  - B1 -> B2
maxParents: { A: 1 }
tiers:
  - [A]
  - [B1, B2]
rules:
  - { if: A -> B1, then: { atMost: 1, of: ["* -> A"] } }
prefer:
  - { rule: { path: { from: B2, to: A, within: 2 } }, weight: 2.5 }
`;

test('each item has its text, file and line', async () => {
  const { constraints, preferences } = await compileKnowledge(EXAMPLE);
  expect(constraints.map(({ file, line, text }) => `${file}:${line} ${text}`)).toEqual([
    'k:2 require A -> B1',
    'k:3 require B1 -> B2',
    'k:4 maxParents 1 for A',
    'k:7 no edge from tier 2 (B1, B2) to an earlier tier',
    'k:9 if A -> B1 then at most 1 of (* -> A)',
  ]);
  expect(preferences).toMatchObject([{ line: 11, text: 'prefer path B2 -> A within 2', cost: 2_500_000 }]);
});

test('any name can be used, as a pair or as printed, and round-trips through a file', async () => {
  const property = fc.asyncProperty(edgeCaseNamesArbitrary, async (nodes) => {
    const [from, to] = [0, nodes.length - 1];
    const edge = [nodes[from], nodes[to]];
    const knowledge = { require: [edge, formatEdge(edge)], maxParents: Object.fromEntries([[nodes[to], 1]]) };
    const { constraints } = await compileKnowledge(await writeKnowledge(knowledge), { nodes, directed: [] });
    expect(constraints.map(({ rule }) => rule)).toMatchObject([
      { from: [from], to: [to] },
      { from: [from], to: [to] },
      { to: [to] },
    ]);
  });
  await fc.assert(property, { numRuns: 300 });
});

test('a node named * is not a wildcard, and numeric names keep their source text', async () => {
  const { constraints } = await compileKnowledge('forbid: ["* -> 01", [1.10, 1]]', {
    nodes: ['1', '01', '1.10', '*'],
    directed: [],
  });
  expect(constraints.map(({ rule }) => rule)).toMatchObject([
    { from: [3], to: [1] },
    { from: [2], to: [0] },
  ]);
});

const aliasBomb = `rules:\n- &r0 A -> A\n${Array.from({ length: 30 }, (_, k) => `- &r${k + 1} { all: [*r${k}, *r${k}] }\n`).join('')}`;

test.each([
  ['require:\n - A -> B1\n - A -> b2', 'k, line 3: Unknown node "b2". Did you mean "B2"?'],
  ['\nforbidPaths: [A -> B1]', 'k, line 2: Unknown key "forbidPaths". Did you mean "forbidPath"?'],
  ['{\n"rules": [{"if": "A -> A",\n"than": "A -> A"}]}', 'k, line 3: Unknown key "than". Did you mean "then"?'],
  ['maxParents:\n  A: 1\n  B3: 1', 'line 3: Unknown node "B3"'],
  ['prefer: [{ rule: A -> A, wieght: 1 }]', 'Did you mean "weight"?'],
  ['prefer: [{ rule: A -> A, weight: -1 }]', '"weight" must be a number from 0'],
  ['__proto__: { require: [A -> A] }', 'Unknown key "__proto__"'],
  ['source: my notes', 'Unknown key "source"'],
  ['forbid: [C* -> A]', 'No node matches "C*"'],
  ['forbid: [* -> A]', 'needs quotes'],
  ['forbid: [A <-> B1]', 'is bidirected'],
  ['require: [A, B1]', 'Expected one edge such as A -> B, but found "A"'],
  ['require: [A -> A]\nrequire: [A -> B1]', 'line 2: The key "require" is repeated'],
  ['require: [A -> A', 'not valid YAML'],
  ['selfLoops: true', 'all or none'],
  ['stronglyConnected: maybe', 'true or false'],
  ['maxParents: 1.5', 'must be an integer'],
  ['edges: 5', 'Expected keys such as min, max'],
  ['tiers: [[A], [A]]', 'A is in the tiers 1 and 2'],
  ['rules: [{ if: A -> A }]', 'needs a value for "then"'],
  ['rules: [{ not: A -> A, any: [] }]', 'cannot be combined with'],
  ['A -> B1', 'set of keys'],
  ['/knowledge\naddtemporal\n1 A\n2 B3', 'k, line 4: Unknown node "B3"'],
  [
    '/knowledge\naddtemporal\nforbidirect\nA B1',
    'line 3: Expected a tier, such as "1 A B" or "2* C D", but found "forbidirect". Did you mean "forbiddirect"?',
  ],
  ['/knowledge\nforbiddengroup\nC\nC', 'Unknown node "C"'],
  ['/knowledge\nrequiredgroup\nA B1', 'a line of targets'],
  ['/knowledge\nforbiddirect\nA:2 B1', 'not an edge of lag 1'],
  ['rules: &r [{ all: *r }]', 'limit of 100 levels'],
  [`rules: ${'['.repeat(200)}`, 'limit of 100 levels'],
  [aliasBomb, 'limit of 200000 values'],
])('rejects %j', async (text, message) => {
  expect(await getInputErrorMessage(() => compileKnowledge(text))).toContain(message);
});

test('signs are given by cell, and a named edge overrides a wildcard in any order and file', async () => {
  const file = await readKnowledge('positive: ["A -> *", [B2, B1]]');
  expect([...compileSigns([file, { negative: ['A -> B1'] }], NODES)]).toEqual([1, -1, 1, 0, 0, 0, 0, 1, 0]);
  expect(await writeKnowledge(file)).toBe('positive:\n  - A -> *\n  - [B2, B1]\n');
});

test.each([
  ['A -> B1', 'B1 <- A'],
  ['A -> B*', '"* -> B1"'],
])('%s and %s with opposite signs name both lines', async (positive, negative) => {
  await expect(compileKnowledge(`positive:\n  - ${positive}\nnegative:\n  - ${negative}`)).rejects.toThrow(
    'k, line 4: A -> B1 is negative here, but positive at k, line 2.',
  );
});

test('errors in knowledge objects report their path, and circular or oversized objects are rejected', () => {
  expect(() => createProblem(MEASURED, { knowledge: { rules: [{ not: 'A -> C' }] } })).toThrow(
    'Knowledge, rules[0].not: Unknown node',
  );
  const circular = {};
  circular.not = circular;
  expect(() => createProblem(MEASURED, { knowledge: { rules: [circular] } })).toThrow('limit of 100 levels');
  const nodes = Array.from({ length: 1000 }, (_, index) => `N${index}`);
  expect(() => createProblem({ nodes, directed: [] }, { knowledge: { requirePath: ['* -> *'] } })).toThrow(
    'limit of 500000 parts',
  );
});

test.each([EXAMPLE, '/knowledge\naddtemporal\n1* A\n2 B*\nforbiddirect\nA B1\nrequiredgroup\nA\nB2\n'])(
  'a mutated file compiles or gets an InputError',
  async (text) => {
    const property = fc.asyncProperty(createMutationArbitrary(text), async (mutated) => {
      await compileKnowledge(mutated).catch((error) => {
        if (!(error instanceof InputError)) throw error;
        expect(error.message).toMatch(/^k[,:] /);
      });
    });
    await fc.assert(property, { numRuns: 2 * Number(process.env.TEST_RUNS ?? 300) });
  },
);
