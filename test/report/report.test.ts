import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { classFigure, compareReport, edgesReport, generate, solveReport, undersample } from '../../src/index.ts';
import { quoteShellArguments } from '../../src/present/settings.ts';
import { enumerateClasses } from '../support/brute-force.ts';
import { getDrawnEdges, getHeadline, getTexts, SPECIAL_CHARACTER_NAMES, toEdgeKeys } from './svg.ts';

const classes = [...enumerateClasses(3, 2).values()];
const { measured, graphs } = classes.find(
  (equivalenceClass) => equivalenceClass.graphs.length >= 4 && equivalenceClass.graphs.length < 10,
);
const { nodes } = measured;
const context = { measured, options: {} };

function createSolveResult(members, overrides = {}) {
  const systemGraphs = members.map(({ directed }) => ({ directed, rates: [2] }));
  return {
    status: 'complete',
    nodes,
    count: systemGraphs.length,
    graphs: systemGraphs,
    crossCheck: 'skipped',
    ...overrides,
  };
}

test('certain and open edges are those of the brute-force class, for every class on three nodes', async () => {
  for (const equivalenceClass of classes) {
    const html = await solveReport(createSolveResult(equivalenceClass.graphs), {
      measured: equivalenceClass.measured,
      options: {},
    });
    const edgeSets = equivalenceClass.graphs.map(({ directed }) => toEdgeKeys(directed));
    const union = [...new Set(edgeSets.flat())].sort();
    const isInEveryGraph = (edge) => edgeSets.every((edgeSet) => edgeSet.includes(edge));
    expect(getDrawnEdges(html, nodes, 'certain')).toEqual(union.filter(isInEveryGraph));
    expect(getDrawnEdges(html, nodes, 'open')).toEqual(union.filter((edge) => !isInEveryGraph(edge)));
    expect(getHeadline(html)).toMatch(new RegExp(`^${edgeSets.length} system graph`));
  }
});

test.each([
  [{ status: 'limit' }, {}, /^More than 2 system graphs/],
  [{ status: 'timeout' }, {}, /^At least 2 system graphs/],
  [{ status: 'interrupted' }, {}, /^At least 2 system graphs/],
  [{}, { minimal: true }, /^2 minimal system graphs/],
  [{ cost: 3, lowerBound: 1, optimal: false }, { nearest: true }, /not proven to be the best/],
])('with %o and %o, no edge is certain, and the first graph is shown', async (overrides, options, expectedHeadline) => {
  const result = createSolveResult(graphs.slice(0, 2), overrides);
  const [html, svg] = [
    await solveReport(result, { measured, options }),
    await classFigure(result, { measured, options }),
  ];
  expect(getHeadline(html)).toMatch(expectedHeadline);
  expect(getTexts(svg)).toContainEqual(expect.stringMatching(expectedHeadline));
  for (const text of [html, svg]) {
    expect(text).not.toMatch(/data-kind="(certain|open)"/);
    expect(getDrawnEdges(text, nodes, 'member')).toEqual(toEdgeKeys(graphs[0].directed));
  }
});

test('a truncated list takes its certain edges and its count from the result of edges', async () => {
  const edges = { status: 'complete', nodes, always: [['N0', 'N0']], sometimes: [['N1', 'N2']], undecided: [] };
  const count = '123456789012345678901234';
  const html = await solveReport(createSolveResult(graphs.slice(0, 2), { status: 'limit' }), {
    ...context,
    edges: { ...edges, count },
  });
  expect(getHeadline(html)).toMatch(/^About 1.23 × 10\^23 system graphs/);
  expect(getDrawnEdges(html, nodes, 'certain')).toEqual(['N0>N0']);
  expect(html).toContain('Graph 2 of the first 2 listed');
});

test('a stopped run of edges reports no count, and shows the undecided edges', async () => {
  const result = { status: 'timeout', nodes, always: [], sometimes: [], undecided: [['N0', 'N1']] };
  const html = await edgesReport(result, context);
  expect(getHeadline(html)).toBe('The time ran out before the equivalence class was known.');
  expect(getDrawnEdges(html, nodes, 'undecided')).toEqual(['N0>N1']);
});

test('a stopped run that found nothing is not reported as an empty equivalence class', async () => {
  expect(getHeadline(await solveReport(createSolveResult([], { status: 'timeout' }), context))).toMatch(
    /before any graph was found/,
  );
});

test('an empty equivalence class shows its conflict, in a table and on the measured graph', async () => {
  const conflict = [
    { kind: 'directed', edge: ['N0', 'N1'], measured: 'absent', text: 'N0 does not reach N1' },
    { kind: 'knowledge', text: 'require N0 to N2', file: 'lab.yaml', line: 7 },
  ];
  const html = await solveReport(createSolveResult([], { conflict, solvableWithoutKnowledge: true }), context);
  expect(getHeadline(html)).toBe('The knowledge rules out every graph that fits the measurement.');
  expect(html).toContain('<td>require N0 to N2</td><td>lab.yaml, line 7</td>');
  expect(getDrawnEdges(html, nodes, 'lacking')).toEqual(['N0>N1']);
});

test('overruled pairs are marked by their measured state', async () => {
  const result = createSolveResult(graphs.slice(0, 1), { cost: 1.5, optimal: true });
  result.graphs[0].overruled = [
    { kind: 'directed', edge: ['N0', 'N1'], measured: 'present', cost: 1 },
    { kind: 'bidirected', edge: ['N1', 'N2'], measured: 'absent', cost: 0.5 },
  ];
  const html = await solveReport(result, { measured, options: { nearest: true } });
  expect(html).toContain('The least cost is 1.5, and that is proven.');
  expect(getDrawnEdges(html, nodes, 'overruled')).toEqual(['N0>N1']);
  expect(getDrawnEdges(html, nodes, 'implied')).toEqual(['N1>N2']);
});

test('the size of a report is bounded, for many graphs and for large ones', async () => {
  const html = await solveReport(createSolveResult(Array(20_000).fill(graphs).flat()), context);
  expect(html.length).toBeLessThan(300_000);
  const system = generate({ nodes: 1000, density: 0.01 });
  const result = createSolveResult([system, { directed: system.directed.slice(1) }], { nodes: system.nodes });
  expect((await solveReport(result, { measured: undersample(system), options: {} })).length).toBeLessThan(3e6);
});

test('a disagreement is the headline of a comparison, and a timed-out run is not ranked as fastest', async () => {
  const run = { case: 'h', group: 'h', status: 'complete', count: 3, agrees: true };
  const runs = [
    { ...run, engine: 'minisat', seconds: 0.5 },
    { ...run, engine: 'backtrack', seconds: 0.1, status: 'timeout', agrees: false },
  ];
  const summary = [
    { group: 'h', engine: 'minisat', runs: 1, complete: 1, medianSeconds: 0.5 },
    { group: 'h', engine: 'backtrack', runs: 1, complete: 0 },
  ];
  const html = await compareReport({ status: 'complete', agreement: 'disagreed', timeout: 0.1, runs, summary });
  expect(getHeadline(html)).toMatch(/disagree/);
  expect(html).toContain('Fastest: minisat on h (500 ms). 1 of 2 runs reached the limit of 100 ms.');
  expect(html).toContain('3 so far');
});

test.skipIf(process.platform === 'win32')('quoted arguments round-trip through a POSIX shell', async () => {
  const args = [
    ...SPECIAL_CHARACTER_NAMES,
    '',
    'A->B',
    '*',
    '~',
    '#',
    'a\nb',
    ...(await fc.sample(fc.string(), { numRuns: 200 })),
  ];
  const stdout = execFileSync('sh', ['-c', `msl() { printf '%s\\0' "$@"; }; msl ${quoteShellArguments(args)}`], {
    encoding: 'utf8',
  });
  expect(stdout.split('\0').slice(0, -1)).toEqual(args);
});

test('a figure with merged marks has no slider, and rejects a graph number above 1', async () => {
  const system = generate({ nodes: 500 });
  const result = createSolveResult([system, { directed: system.directed.slice(1) }], {
    nodes: system.nodes,
    status: 'limit',
  });
  const largeContext = { measured: undersample(system), options: {} };
  expect(await solveReport(result, largeContext)).not.toContain('Graph 2 of');
  await expect(classFigure(result, { ...largeContext, graph: 2 })).rejects.toThrow(/graph to draw/);
});
