import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare, generate, solve, undersample } from '../../src/index.ts';
import { GraphSetDigest, markAgreement } from '../../src/recover/compare-agreement.ts';
import { createGraphFromBits, findClassByBruteForce, undersampleByDefinition } from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';

const SUPER_CLIQUE = undersampleByDefinition(createGraphFromBits(3, 511), 2);
const FAST_ENGINE_ARGS = ['--engines', 'cadical,backtrack'];

test('backtracking and SAT enumerate the same class on graphs too large for brute force', async () => {
  const settings = fc.constantFrom([6, 0.4, 2], [9, 0.25, 2], [20, 0.1, 2], [7, 0.2, 3], [7, 0.18, 4]);
  await fc.assert(
    fc.property(settings, fc.nat(), async ([nodes, density, rate], seed) => {
      const measured = undersample(generate({ nodes, density, seed }), { rate });
      const options = { rate, check: false, limit: 3000 };
      const satResult = await solve(measured, options);
      fc.pre(satResult.status === 'complete');
      expect((await solve(measured, { ...options, solver: 'backtrack' })).graphs).toEqual(satResult.graphs);
    }),
    { numRuns: 60 },
  );
});

test('every available engine returns the brute-force class', async () => {
  const { agreement, runs } = await compare(SUPER_CLIQUE);
  expect(agreement).toBe('agreed');
  expect(runs).toHaveLength(9);
  for (const run of runs) {
    if (run.status === 'unavailable') expect(run.note).toMatch(/MiniSat is not built/);
    else
      expect(run).toMatchObject({
        status: 'complete',
        count: findClassByBruteForce(SUPER_CLIQUE, 2).length,
        agrees: true,
      });
  }
  expect(runs.find(({ engine }) => engine === 'cadical-plain').clauses).toBeGreaterThan(0);
  expect(runs.find(({ engine }) => engine === 'backtrack-naive').searchNodes).toBeGreaterThan(0);
});

test('a graph family reports the trial count and median time of each setting', async () => {
  const { runs, summary } = await compare(
    { nodes: [5, 6], density: 0.3, trials: 3 },
    { engines: ['backtrack'], rate: 3 },
  );
  expect(summary.map(({ group, complete }) => [group, complete])).toEqual([
    ['5 nodes, 30%', 3],
    ['6 nodes, 30%', 3],
  ]);
  const times = runs.slice(0, 3).map(({ seconds }) => seconds);
  expect(summary[0].medianSeconds).toBe(times.sort((a, b) => a - b)[1]);
});

test('timed-out runs are reported, and agreement is unchecked', async () => {
  const result = await compare(
    { nodes: 8, density: 1, trials: 1 },
    { engines: ['cadical', 'backtrack'], timeout: 0.05 },
  );
  expect(result).toMatchObject({ status: 'complete', agreement: 'unchecked' });
  expect(result.runs.map(({ status }) => status)).toEqual(['timeout', 'timeout']);
  expect(result.summary[0].medianSeconds).toBeUndefined();
});

test('an abort returns the completed runs', async () => {
  const controller = new AbortController();
  const onProgress = ({ fraction }) => fraction >= 0.5 && controller.abort();
  const result = await compare(
    { nodes: 5, trials: 4 },
    { engines: ['backtrack'], signal: controller.signal, onProgress },
  );
  expect(result.status).toBe('interrupted');
  expect(result.runs.map(({ status }) => status)).toEqual(['complete', 'complete', 'interrupted']);
});

function evaluateAgreement(...runs) {
  const outcomes = runs.map(([engine, status, targets]) => {
    const graphSet = new GraphSetDigest();
    for (const target of targets) graphSet.add([['A', target]]);
    return { run: { engine, status }, digest: graphSet };
  });
  markAgreement(outcomes);
  return outcomes.map(({ run }) => [run.agrees, run.note]);
}

test('a disagreeing engine is reported with a counterexample graph', () => {
  expect(evaluateAgreement(['one', 'complete', 'AC'], ['two', 'complete', 'AB'], ['three', 'complete', 'BA'])).toEqual([
    [false, 'one found a graph that two did not: A -> C'],
    [true, undefined],
    [true, undefined],
  ]);
  expect(evaluateAgreement(['one', 'complete', 'AB'], ['two', 'complete', 'ABB'])[1][0]).toBe(false);
  expect(evaluateAgreement(['one', 'complete', 'AB'], ['two', 'timeout', 'C'])[1][0]).toBe(false);
  expect(evaluateAgreement(['one', 'complete', 'AB'], ['two', 'timeout', 'B'])[1][0]).toBeUndefined();
});

test('the command prints a table, and writes CSV, a plot and a report', () => {
  const cwd = createTempDirectory({ '=H.json': SUPER_CLIQUE });
  const outputs = ['-o', 'runs.csv', '-o', 'times.svg', '--report', 'page.html'];
  const { status, stdout } = runMsl(['compare', '=H.json', ...FAST_ENGINE_ARGS, ...outputs], { cwd });
  expect(status).toBe(0);
  expect(stdout).toMatch(/backtrack +complete +[\d.]+ +67 .* yes\n/);
  const readOutput = (name) => readFileSync(join(cwd, name), 'utf8');
  expect(readOutput('runs.csv').split('\n')[1]).toMatch(/^"'=H.json","'=H.json",cadical,complete,[\d.e-]+,67,/);
  expect(readOutput('times.svg')).toMatch(/<svg.*backtrack/s);
  expect(readOutput('page.html')).toContain('The engines agree.');
  const family = JSON.parse(
    runMsl(['compare', '--nodes', '5', '--density', '30%', '--trials', '2', '--json', ...FAST_ENGINE_ARGS]).stdout,
  );
  expect(family).toMatchObject({ agreement: 'agreed', summary: [{ runs: 2 }, { runs: 2 }] });
});

test.each([
  [[], /--nodes/],
  [['H.json', '--nodes', '5'], /Remove these options or the file arguments/],
  [['H.json', '--engines', 'z3'], /one of minisat, .* not "z3"/],
  [['H.json', '--timeout', '0'], /positive/],
  [['H.json', '-o', 'H.json'], /also an input/],
  [['H.json', '-o', 'plot.png'], /\.csv, \.json or \.svg/],
  [['--nodes', '5', '--rate', '2..3'], /a single "rate"/],
  [['--nodes', '5', '--density', '30'], /fraction from 0 to 1/],
])('compare %j exits with code 2', (args, message) => {
  const { status, stderr } = runMsl(['compare', ...args], { cwd: createTempDirectory({ 'H.json': SUPER_CLIQUE }) });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
