import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { OPTIMISATIONS } from '../solvers/backtrack/optimisations.ts';
import { MismatchTracker } from '../solvers/local-search/mismatch.ts';
import { createProblem } from '../src/core/create-problem.ts';
import {
  cnf,
  count,
  edges,
  GRAPH_FORMATS,
  generate,
  readGraph,
  readInterventions,
  solve,
  undersample,
  writeGraph,
} from '../src/index.ts';
import {
  createNodeNames,
  findClassByBruteForce,
  getGraphKey,
  getMeasuredKey,
  getSortedKeys,
  measureByDefinition,
  removeIncomingEdges,
} from './support/brute-force.ts';
import { createTempDirectory, runMsl } from './support/command.ts';
import { enumeratePairs, hasEdge } from './support/knowledge.ts';
import { fourNodeGraphArbitrary } from './support/random-problems.ts';
import { FAST_SOLVERS } from './support/solvers.ts';

const NODES = createNodeNames(4);
const PAIRS = enumeratePairs(NODES);
const recordingArbitrary = fc.record({
  rate: fc.constantFrom(1, 2, 2, 3),
  intervened: fc.noBias(fc.subarray(NODES, { maxLength: 2 })),
});
const designArbitrary = fc
  .array(recordingArbitrary, { minLength: 1, maxLength: 3 })
  .filter((design) => design.some(({ intervened }) => intervened.length > 0));
const measureDesign = (system, design) =>
  design.map(({ rate, intervened }) => measureByDefinition(system, rate, intervened));

/** The system graphs whose intervened graph is in the brute-force class of each measured graph. */
function findInterventionalClass(measured, rates) {
  const [firstClass, ...otherClasses] = measured.map((graph, index) =>
    findClassByBruteForce(graph, rates[index]).filter(({ directed }) =>
      directed.every(([, to]) => !graph.intervened.includes(to)),
    ),
  );
  let graphs = firstClass;
  for (const edge of PAIRS.filter(([, to]) => measured[0].intervened.includes(to)))
    graphs = graphs.flatMap((graph) => [graph, { ...graph, directed: [...graph.directed, edge] }]);
  for (const [index, otherClass] of otherClasses.entries()) {
    const keys = new Set(otherClass.map(getGraphKey));
    graphs = graphs.filter((graph) =>
      keys.has(getGraphKey(removeIncomingEdges(graph, measured[index + 1].intervened))),
    );
  }
  return graphs;
}

test('interventional graphs agree with brute force on four nodes', async () => {
  const engineArbitrary = fc.record({
    solver: fc.constantFrom(...FAST_SOLVERS, 'backtrack'),
    narrow: fc.boolean(),
    optimisations: fc.record(Object.fromEntries(OPTIMISATIONS.map((name) => [name, fc.boolean()]))),
  });
  await fc.assert(
    fc.asyncProperty(fourNodeGraphArbitrary, designArbitrary, engineArbitrary, async (system, design, engine) => {
      const measured = measureDesign(system, design);
      const options = { ...engine, rate: design.map(({ rate }) => rate) };
      const expectedGraphs = findInterventionalClass(measured, options.rate);
      fc.pre(expectedGraphs.length <= 3000);
      for (const overrides of [{ limit: 0, check: true }, { limit: 3000 }]) {
        const result = await solve(measured, { ...options, ...overrides });
        expect([result.status, getSortedKeys(result.graphs)]).toEqual(['complete', getSortedKeys(expectedGraphs)]);
      }
      expect((await count(measured, options)).count).toBe(String(expectedGraphs.length));
      const countOccurrences = (edge) => expectedGraphs.filter(({ directed }) => hasEdge(directed, edge)).length;
      expect(await edges(measured, options)).toMatchObject({
        always: PAIRS.filter((edge) => countOccurrences(edge) === expectedGraphs.length),
        sometimes: PAIRS.filter((edge) => countOccurrences(edge) % expectedGraphs.length > 0),
        intervened: design.map(({ intervened }) => intervened),
      });
    }),
    { numRuns: 60 },
  );
});

test('undersample removes the edges into the intervened nodes', () =>
  fc.assert(
    fc.property(fourNodeGraphArbitrary, recordingArbitrary, (system, { rate, intervened }) => {
      const measured = undersample(system, { rate, intervened });
      expect([getMeasuredKey(measured), measured.intervened ?? []]).toEqual([
        getMeasuredKey(measureByDefinition(system, rate, intervened)),
        intervened,
      ]);
    }),
  ));

test('the cost of the local search counts the mismatches of each intervened graph', () =>
  fc.assert(
    fc.property(fourNodeGraphArbitrary, designArbitrary, fc.array(fc.nat(15)), (system, design, flips) => {
      const measured = measureDesign(system, design);
      const problem = createProblem(measured, { rate: design.map(({ rate }) => rate), nearest: true });
      const tracker = new MismatchTracker(4, problem.measurements);
      for (const index of flips) tracker.flipEdge(index >> 2, index & 3);
      const directed = PAIRS.filter((_, index) => flips.filter((flip) => flip === index).length % 2 === 1);
      const mismatches = measureDesign({ nodes: NODES, directed }, design).flatMap((implied, index) =>
        ['directed', 'bidirected'].flatMap((kind) =>
          PAIRS.filter((pair) => hasEdge(implied[kind], pair) !== hasEdge(measured[index][kind], pair)),
        ),
      );
      expect(tracker.getCost()).toBe(1e6 * mismatches.length);
    }),
  ));

test('backtracking and SAT agree on graphs of more than 32 nodes', async () => {
  const system = generate({ nodes: 34, density: 0.05, seed: 2 });
  const measured = [[], [system.nodes[33]]].map((intervened) => measureByDefinition(system, 2, intervened));
  const { graphs, crossCheck } = await solve(measured, { check: true });
  expect([getSortedKeys(graphs), crossCheck]).toEqual([[getGraphKey(system)], 'agreed']);
});

const CYCLE = { nodes: ['A', 'B', 'C'], directed: ['AB', 'BC', 'CA'].map((pair) => [...pair]) };
const KNOCKOUT = { nodes: CYCLE.nodes, directed: [['A', 'C']], bidirected: [], intervened: ['A'] };

test('the formula of cnf leaves the edges into an intervened node unconstrained', async () => {
  // At rate 1, the intervened graph fixes 6 edges and leaves the 3 edges into A free.
  const { edges: variables, dimacs } = await cnf(measureByDefinition(CYCLE, 1, ['A']), { rate: 1, narrow: false });
  const clauses = dimacs.match(/^-?\d.*$/gm).map((line) => line.split(' ').slice(0, -1).map(Number));
  const expectedLiterals = variables
    .filter(({ edge }) => edge[1] !== 'A')
    .map(({ edge, variable }) => (hasEdge(CYCLE.directed, edge) ? variable : -variable));
  expect(variables).toHaveLength(9);
  expect(clauses.filter((clause) => clause.length === 1).flat()).toEqual(expect.arrayContaining(expectedLiterals));
  for (const { edge, variable } of variables)
    expect(clauses.flat().map(Math.abs).includes(variable)).toBe(edge[1] !== 'A');
});

test.for([
  [() => solve({ ...KNOCKOUT, intervened: ['a'] }), 'intervened[0] names the unknown node "a". Did you mean "A"?'],
  [() => solve({ ...KNOCKOUT, intervened: 'A' }), '"intervened" must be a list of nodes'],
  [() => solve(KNOCKOUT, { knowledge: { keepComponents: true } }), 'requires a measured graph without intervened'],
  [async () => undersample(CYCLE, { intervened: ['D'] }), 'intervened[0] names the unknown node "D"'],
  [async () => undersample(KNOCKOUT), 'A system graph has no intervened nodes'],
  [() => readGraph('A -> B\nintervened: C'), 'line 2: "C" is not among the nodes'],
])('invalid input is refused: $1', ([run, message]) => expect(run()).rejects.toThrow(message));

test.for(GRAPH_FORMATS)('the format %s keeps the intervened nodes, or refuses to omit them', async (format) => {
  const graph = { nodes: ['left V1', 'B'], directed: [['left V1', 'B']], bidirected: [], intervened: ['left V1'] };
  if (format === 'json' || format === 'text')
    return expect(await readGraph(await writeGraph(graph, format))).toEqual(graph);
  await expect(writeGraph(KNOCKOUT, format)).rejects.toThrow('intervened nodes, such as "A". Write json or text');
  const notes = [];
  await writeGraph(KNOCKOUT, format, { lossy: true, onNote: (note) => notes.push(note) });
  expect(notes[0]).toContain('intervened nodes');
});

const RECORDINGS = ['day1/wt.json', 'day1/ko.json', 'day2/ko.json', 'double.csv'].map((name) => ({
  name,
  variables: CYCLE.nodes,
}));

test('a table of interventions identifies a recording by path, filename or key', async () => {
  const table = 'Target;Recording\n;wt.json\nA;./day1/ko.json\nB;day2\\ko\nA;double\nC;double\nC;double\nB;s01\n';
  const subject = { name: 'panel.csv', keys: { subject: 's01' }, variables: CYCLE.nodes };
  expect(await readInterventions(table, 'i.csv', [...RECORDINGS, subject])).toEqual([
    [],
    ['A'],
    ['B'],
    ['A', 'C'],
    ['B'],
  ]);
});

test.for([
  ['recording,target\nwt,A\ndoubel,A', 'i.csv, line 3: There is no recording "doubel". Did you mean "double"?'],
  ['recording,target\n\nwt,b', 'i.csv, line 3: There is no variable "b". Did you mean "B"?'],
  ['recording,target\nko,A', 'i.csv, line 2: The recording "ko" is ambiguous'],
  ['recording,target\n,A', 'i.csv, line 2: The cell in the column "recording" is empty.'],
  ['recording,gene\nwt,A', 'i.csv: There is no column "target"'],
  ['recording,target\n', 'i.csv: The table has no rows.'],
  ['wt,A', 'i.csv: There is no header with "recording" and "target".'],
])('the table %j is refused', ([table, message]) =>
  expect(readInterventions(table, 'i.csv', RECORDINGS)).rejects.toThrow(message),
);

/** A directory with a cycle's measured graphs. Only `table.csv` says that A was set from outside in `ko.txt`. */
function createStudy() {
  const cwd = createTempDirectory({
    'system.json': CYCLE,
    'wt.json': undersample(CYCLE),
    'ko.txt': 'nodes: A, B, C\nA -> C\n',
    'table.csv': 'recording,target\nko,A\n',
  });
  const runCommand = (line) => runMsl(line.split(' '), { cwd });
  return { cwd, runCommand, readResult: (line) => JSON.parse(runCommand(`${line} --json`).stdout) };
}

test('the commands take the table, and state the assumption', () => {
  const { runCommand, readResult } = createStudy();
  expect(runCommand('undersample system.json --intervened A').stdout).toBe('nodes: A, B, C\nintervened: A\nA -> C\n');
  expect(runCommand('undersample system.json --intervened A -o ko.svg').stderr).toContain('intervened nodes');
  expect(readResult('count wt.json ko.txt').count).toBe('0');
  expect(readResult('count wt.json ko.txt --interventions table.csv').count).toBe('1');
  expect(runCommand('edges wt.json ko.txt --interventions table.csv').stdout).toContain('in effect: A in ko.txt.');
  // A -> B -> C is the only intervened graph, and the 3 edges into A are free.
  expect(readResult('compare ko.txt --interventions table.csv --engines backtrack').runs[0].count).toBe(8);
  expect(runCommand('solve wt.json --interventions table.csv')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('table.csv, line 2: There is no recording "ko".'),
  });
});

test('batches and shards take the table, and a change to it makes their results stale', () => {
  const { cwd, runCommand, readResult } = createStudy();
  const { results } = readResult('solve wt.json ko.txt --each --interventions table.csv');
  expect(results.map(({ count: graphCount, intervened }) => [graphCount, intervened])).toEqual([
    [1, undefined],
    [8, [['A']]],
  ]);
  for (const index of [1, 2]) runCommand(`count ko.txt --interventions table.csv --shard ${index}/2 -o ${index}.json`);
  expect(readResult('merge 1.json 2.json')).toMatchObject({ count: '8', exact: true, intervened: [['A']] });
  writeFileSync(join(cwd, 'table.csv'), 'recording,target\nko,B\n');
  expect(runCommand('merge 1.json 2.json').stderr).toContain('table.csv has changed');
});
