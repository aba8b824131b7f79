import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { simulateBold } from '../../bench/series/bold.ts';
import { generate, learn, learnResample, score, simulate } from '../../src/index.ts';
import {
  createNodeNames,
  findClassByBruteForce,
  getGraphKey,
  getSortedKeys,
  undersampleByDefinition,
} from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';

const system = generate({ nodes: 5, density: 0.35, seed: 4 });
const series = simulate(system, { seed: 7 });
const computeF1 = ({ nodes, best }, truth) => score({ nodes, directed: best.directed }, truth).f1;
const hasEdge = ({ directed }, edge) => directed.some((candidate) => candidate.join() === edge.join());

describe('learn', () => {
  test.each([1, 2, 3])('finds rate %i, the graph and its coefficients', async (rate) => {
    const data = simulate(system, { rate, seed: 7, samples: 2000 });
    const { best, fit, warnings, status, ...result } = await learn(data);
    expect([result.rate, fit.model, status, warnings]).toEqual([rate, 'plain', 'complete', []]);
    expect(best.directed).toEqual(system.directed);
    for (const [index, { value, standardized, error, signGroup }] of best.coefficients.entries()) {
      const truth = data.coefficients[index].value;
      const estimationError = signGroup ? Math.abs(value) - Math.abs(truth) : value - truth;
      expect(Math.abs(estimationError)).toBeLessThan((4 * error * value) / standardized);
      expect(error).toBeLessThan(0.05);
    }
  });

  test('lists the equivalence class of the best graph', async () => {
    const dense = generate({ nodes: 3, density: 0.7, seed: 1 });
    const { nodes, best, graphs } = await learn({ ...simulate(dense), nodes: createNodeNames(3) }, { rate: 2 });
    expect(graphs.length).toBeGreaterThan(1);
    expect(getSortedKeys(graphs)).toEqual(
      getSortedKeys(findClassByBruteForce(undersampleByDefinition({ nodes, ...best }, 2), 2)),
    );
    expect((await learn(simulate(dense), { rate: 2, limit: 1 })).status).toBe('limit');
  });

  test('a short series has rivals, each within 6 of the best score', async () => {
    const { rivals, best } = await learn(simulate(system, { samples: 60 }), { rate: 2 });
    expect(rivals.length).toBeGreaterThan(0);
    for (const { directed, added, removed, behind } of rivals) {
      expect(behind >= 0 && behind <= 6).toBe(true);
      expect(getGraphKey({ directed: [...directed, ...removed] })).toBe(
        getGraphKey({ directed: [...best.directed, ...added] }),
      );
    }
  });

  test("the paper's method shows the first nearest graph", async () => {
    const result = await learn(series, { method: 'paper' });
    expect(result.best.directed).toEqual(result.graphs[0].directed);
    expect(computeF1(result, system)).toBeGreaterThan(0.8);
  });

  test('reports a requested rate that does not fit', async () => {
    const { fit, diagnostics } = await learn(series, { rate: 1, model: 'plain' });
    expect(fit.adequate).toBe(false);
    expect(diagnostics.find(({ code }) => code === 'misfit').cure.options).toEqual({ rate: null, model: null });
    const [first] = (await learn(series, { rate: 1 })).diagnostics;
    expect([first.code, first.cure.options]).toEqual(['knowledge-cost', { rate: null }]);
  });

  test('models measurement noise where the data show it', async () => {
    const result = await learn(simulate(system, { seed: 7, samples: 20_000, noise: 1 }), { rate: 2 });
    expect([result.fit.model, result.fit.adequate, computeF1(result, system)]).toEqual(['noisy', true, 1]);
  });

  test('selects the smoothed model for fMRI-like data, and orients its edges', async () => {
    const { series: subjects, truth } = simulateBold(5);
    const result = await learn(subjects);
    expect([result.fit.model, result.rate]).toEqual(['smoothed', null]);
    expect(computeF1(result, truth)).toBeGreaterThan(0.9);
  });

  test('warns that smoothed Gaussian series cannot be oriented', async () => {
    const [a, b] = simulate({ nodes: ['A', 'B'], directed: [] }).columns;
    const columns = [a, b.map((value, row) => value + a[row])].map((column) =>
      column.map((value, row) => value + (column[row - 1] ?? 0)),
    );
    const { warnings } = await learn({ nodes: ['A', 'B'], columns }, { model: 'smoothed' });
    expect(warnings.join()).toContain('little better than a guess');
  });
});

describe('knowledge', () => {
  const [present] = system.directed;
  const absent = system.nodes.map((to) => [present[0], to]).find((edge) => !hasEdge(system, edge));

  test.each([
    [{ forbid: [present], require: [absent] }, (graph) => !hasEdge(graph, present) && hasEdge(graph, absent)],
    [{ maxParents: 1 }, ({ directed }) => new Set(directed.map(([, to]) => to)).size === directed.length],
    [{ edges: { min: 12 } }, ({ directed }) => directed.length >= 12],
    [
      { rules: [{ not: { all: system.directed.slice(0, 2) } }] },
      (graph) => !system.directed.slice(0, 2).every((edge) => hasEdge(graph, edge)),
    ],
  ])('holds for the best graph, its rivals and its equivalence class: %j', async (knowledge, isFeasible) => {
    const { best, rivals, graphs } = await learn(series, { rate: 2, model: 'plain', knowledge });
    expect(isFeasible(system)).toBe(false);
    expect([best, ...rivals, ...graphs].every(isFeasible)).toBe(true);
    expect(getSortedKeys(graphs)).toContain(getGraphKey(best));
    expect(score({ nodes: system.nodes, directed: best.directed }, system).f1).toBeGreaterThan(0.4);
  });

  test('a preference wins only if it outweighs the data', async () => {
    const learnWithWeight = async (weight) =>
      (await learn(series, { rate: 2, knowledge: { prefer: [{ rule: absent, weight }] } })).best;
    expect(hasEdge(await learnWithWeight(0.1), absent)).toBe(false);
    expect(hasEdge(await learnWithWeight(20), absent)).toBe(true);
  });

  test('a contradiction is reported', async () => {
    await expect(learn(series, { knowledge: { require: [present], forbid: [present] } })).rejects.toThrow(
      /No graph satisfies.*require/s,
    );
  });

  test('holds even when the run is aborted immediately', async () => {
    const { status, best } = await learn(series, { signal: AbortSignal.abort(), knowledge: { minParents: 2 } });
    expect(status).toBe('interrupted');
    expect(best.directed.length).toBeGreaterThanOrEqual(10);
  });
});

test('resamples give the same stability in any order, from copied tasks', async () => {
  const options = { rate: 2, bootstrap: 6 };
  const { stability } = await learn(series, options);
  const map = async (tasks) =>
    (await Promise.all(tasks.toReversed().map((task) => learnResample(structuredClone(task))))).reverse();
  expect((await learn(series, { ...options, map })).stability).toEqual(stability);
  expect(stability.samples).toBe(6);
  expect(getGraphKey({ directed: stability.edges.filter(({ share }) => share > 0.6).map(({ edge }) => edge) })).toBe(
    getGraphKey(system),
  );
});

describe('the commands', () => {
  test('the example gives its true graph, with a report and a figure', () => {
    const directory = createTempDirectory();
    const [report, figure] = [join(directory, 'report.html'), join(directory, 'best.svg')];
    const { status, stdout } = runMsl([
      'learn',
      'examples/series.csv',
      '--json',
      '--report',
      report,
      '--output',
      figure,
    ]);
    expect([status, JSON.parse(stdout).rate]).toEqual([0, 2]);
    expect(JSON.parse(runMsl(['score', '-', 'examples/system.json', '--json'], { input: stdout }).stdout).f1).toBe(1);
    expect(readFileSync(report, 'utf8')).toContain('undersampled at rate 2');
    expect(readFileSync(figure, 'utf8')).toContain('<svg');
  });

  test('the example is what simulate writes', () => {
    expect(runMsl(['simulate', 'examples/system.json']).stdout).toBe(readFileSync('examples/series.csv', 'utf8'));
  });

  test.each([[[]], [['--json']]])('estimate %j feeds solve', (flags) => {
    const input = runMsl(['estimate', 'examples/series.csv', ...flags]).stdout;
    const { graphs } = JSON.parse(runMsl(['solve', '-', '--nearest', '--json'], { input }).stdout);
    expect(getSortedKeys(graphs)).toEqual([getGraphKey(JSON.parse(readFileSync('examples/system.json', 'utf8')))]);
  });

  test('a timeout prints the partial result, and exits with 3', () => {
    const { status, stdout } = runMsl(['learn', 'examples/series.csv', '--bootstrap', '10000', '--timeout', '0.3']);
    expect(status).toBe(3);
    expect(stdout).toMatch(/^The time ran out. The best graph so far/);
  });

  test('invalid input exits with 2 and reports the line and column', () => {
    const { status, stdout, stderr } = runMsl(['learn', '-'], { input: 'a,b\n1.5,2\n2.5,oops\n3.1,4\n0.2,1\n' });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/standard input, line 3, column "b": "oops" is not a number/);
  });
});
