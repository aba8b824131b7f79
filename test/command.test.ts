import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cnf, generate, solve } from '../src/index.ts';
import { getGraphKey, getSortedKeys } from './support/brute-force.ts';
import { createTempDirectory, MSL_PATH, runMsl, runMslWithSignal } from './support/command.ts';
import { CYCLE, createMeasuredRing, createSuperClique } from './support/examples.ts';
import { SAT_SOLVERS } from './support/solvers.ts';

const runOnStdin = (graph, ...args) =>
  runMsl([args[0], '-', ...args.slice(1)], { input: typeof graph === 'string' ? graph : JSON.stringify(graph) });

test('solve prints the equivalence class as text and as JSON', () => {
  expect(runOnStdin(CYCLE, 'solve')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/A -> B\n {2}B -> C\n {2}C -> A\n\n1 system graph gives/),
  });
  expect(JSON.parse(runOnStdin(CYCLE, 'solve', '--json', '--rate', '1..5').stdout)).toMatchObject({
    status: 'complete',
    nodes: CYCLE.nodes,
    count: 2,
    graphs: [
      {
        directed: [
          ['A', 'B'],
          ['B', 'C'],
          ['C', 'A'],
        ],
        rates: [2, 5],
      },
      { rates: [1, 4] },
    ],
    impossibleRates: [3],
    crossCheck: 'agreed',
  });
});

test('several graphs take one rate each, in order', () => {
  const cwd = createTempDirectory({
    'a.json': createMeasuredRing(7, 0.22, 1, 3),
    'b.json': createMeasuredRing(7, 0.22, 1, 2),
  });
  const { graphs } = JSON.parse(runMsl(['solve', 'a.json', 'b.json', '--rate', '2..3,2', '--json'], { cwd }).stdout);
  expect(graphs).toEqual([{ directed: generate({ nodes: 7, density: 0.22 }).directed, rates: [[3], [2]] }]);
});

test('an empty equivalence class reports the conflict, its line number and a remedy', () => {
  const cwd = createTempDirectory({ 'h.json': CYCLE, 'k.yaml': 'require:\n  - B -> C\nforbid:\n  - A -> B\n' });
  const { status, stdout } = runMsl(['solve', 'h.json', '-k', 'k.yaml'], { cwd });
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /the equivalence class is empty.*\(k\.yaml, line 4\).*Without the knowledge there is a solution.*--nearest/s,
  );
});

test('nearest shows the cost, the proof and the overruled edges', () => {
  const { stdout } = runOnStdin({ ...CYCLE, bidirected: [['A', 'B']] }, 'solve', '--nearest');
  expect(stdout).toMatch(/overrules A <-> B, measured as present.*The least cost is 1, and that is proven/s);
});

test('a nearest search that exhausts its budget is not reported as optimal, and is deterministic', async () => {
  const measured = { ...createMeasuredRing(14, 0.2, 1), bidirected: createMeasuredRing(14, 0.2, 2).bidirected };
  const result = await solve(measured, { nearest: true, effort: 0.05 });
  expect(result).toMatchObject({ status: 'budget', optimal: false, cost: result.graphs[0].overruled.length });
  expect(result.lowerBound).toBeLessThan(result.cost);
  expect(await solve(measured, { nearest: true, effort: 0.05 })).toEqual(result);
});

test.each([
  ['{"nodes": ["A"],\n "directed": [}', [], /line 2/],
  [{ ...CYCLE, directed: [['A', 'b']] }, [], /directed\[0\].*"b".*Did you mean "B"/],
  [{ ...CYCLE, nodes: ['A', 'B', 'C', 'A'] }, [], /nodes\[3\] repeats "A"/],
  [{ ...CYCLE, bidirected: [['A', 'A']] }, [], /bidirected\[0\] joins "A" to itself/],
  [{ ...CYCLE, bidirectd: [] }, [], /Did you mean "bidirected"/],
  [{ nodes: Array.from({ length: 5001 }, (_, index) => `n${index}`), directed: [] }, [], /limit is 5000/],
  [{ ...CYCLE, weights: { directed: [[1]] } }, [], /3 × 3/],
  [
    {
      ...CYCLE,
      weights: {
        directed: [
          [1, 1, 1],
          [1, 1, -1],
          [1, 1, 1],
        ],
      },
    },
    [],
    /weights.directed\[1\]\[2\]/,
  ],
  ...['0', '1.5', 'two', '33', '4..2', '2,3'].map((rate) => [CYCLE, ['--rate', rate], /rate/]),
  [CYCLE, ['--limit', '-1'], /limit/],
  [CYCLE, ['--timeout', '0'], /"timeout" must be a positive/],
  [CYCLE, ['--within', '-1'], /within/],
  [CYCLE, ['--jobs', '0'], /jobs/],
  [CYCLE, ['--shard', '3/2'], /I\/N/],
  [CYCLE, ['--solver', 'z3'], /minisat/],
  [CYCLE, ['--require', 'A->D'], /"D"/],
])('invalid input %# exits with 2 and reports its location', (graph, args, message) => {
  const { status, stdout, stderr } = runOnStdin(graph, 'solve', '--json', ...args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('measured graphs on different nodes are rejected', async () => {
  await expect(solve([CYCLE, { nodes: ['A', 'B'], directed: [] }])).rejects.toThrow(
    /graph 1 has the node "C", but graph 2/,
  );
});

test.each(SAT_SOLVERS)('a timeout and SIGINT stop %s', (solver) => {
  const cwd = createTempDirectory({ 'h.json': createMeasuredRing(28, 0.22, 1) });
  const args = ['solve', 'h.json', '--json', '--no-narrow', '--solver', solver];
  const timeoutRun = runMsl([...args, '--timeout', '1'], { cwd });
  expect([timeoutRun.status, JSON.parse(timeoutRun.stdout).status]).toEqual([3, 'timeout']);
  const interruptedRun = runMslWithSignal('SIGINT', args, { cwd });
  expect([interruptedRun.status, JSON.parse(interruptedRun.stdout).status]).toEqual([3, 'interrupted']);
});

test('an unbounded list is streamed, and a closed pipe ends it without an error', async () => {
  const child = spawn(process.execPath, [MSL_PATH, 'solve', '-', '--limit', '0']);
  const errors = child.stderr.toArray();
  child.stdin.end(JSON.stringify(createSuperClique(10)));
  expect(String(await once(child.stdout, 'data'))).toMatch(/^Graph 1:/);
  child.stdout.destroy();
  expect([await once(child, 'close'), await errors]).toEqual([[0, null], []]);
});

test('solve writes its list, a figure and a report, but never overwrites its input', () => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(3) });
  const readOutput = (name) => readFileSync(join(cwd, name), 'utf8');
  expect(runMsl(['solve', 'h.json', '-o', 'all.dot'], { cwd }).stdout).toMatch(/^67 system graphs/);
  expect(readOutput('all.dot').match(/digraph/g)).toHaveLength(67);
  expect(runMsl(['solve', 'h.json', '--limit', '3', '-o', 'a.svg', '--report', 'a.html'], { cwd }).status).toBe(0);
  expect([readOutput('a.svg'), readOutput('a.html')]).toEqual([
    expect.stringContaining('<svg'),
    expect.stringContaining('--limit 3'),
  ]);
  expect(runMsl(['solve', 'h.json', '-o', 'h.json'], { cwd }).status).toBe(2);
});

const HAS_NATIVE_MINISAT = process.env.REQUIRE_TOOLS === '1' || !spawnSync('minisat', ['--help']).error;

test.runIf(HAS_NATIVE_MINISAT).for([
  [createMeasuredRing(4, 0, 1), true],
  [createMeasuredRing(4, 0, 1), false],
  [createMeasuredRing(6, 0.3, 2), true],
  [{ ...CYCLE, bidirected: [['A', 'B']] }, true],
])('the native MiniSat finds the equivalence class in the DIMACS %#', async ([measured, narrow]) => {
  const cwd = createTempDirectory();
  const { edges } = await cnf(measured, { narrow });
  let dimacs = runOnStdin(measured, 'cnf', ...(narrow ? [] : ['--no-narrow'])).stdout;
  const foundKeys = [];
  for (;;) {
    writeFileSync(join(cwd, 'f.cnf'), dimacs);
    const { status, stderr } = spawnSync('minisat', ['f.cnf', 'model'], { cwd, encoding: 'utf8' });
    expect(stderr).toBe('');
    if (status === 20) break;
    const model = readFileSync(join(cwd, 'model'), 'utf8').split(/\s+/).map(Number);
    foundKeys.push(
      getGraphKey({ directed: edges.filter(({ variable }) => model.includes(variable)).map(({ edge }) => edge) }),
    );
    const blockingClause = edges.map(({ variable }) => (model.includes(variable) ? -variable : variable));
    dimacs = `${dimacs.replace(/^(p cnf \d+) (\d+)/m, (_, headerPrefix, clauseCount) => `${headerPrefix} ${Number(clauseCount) + 1}`)}${blockingClause.join(' ')} 0\n`;
  }
  expect(foundKeys.sort()).toEqual(getSortedKeys((await solve(measured)).graphs));
});
