import { beforeAll, describe, expect, test } from 'vitest';
import { fitGraph, learn, learnReplicates } from '../../src/index.ts';
import { runMsl } from '../support/command.ts';
import {
  createGraph,
  findCoefficient,
  formatCsv,
  formatEdges,
  getDiagnosticCodes,
  getProbability,
  listFalseSureEdges,
  removeSelfLoops,
  runLearnCommand,
  simulateLags,
  simulateLinear,
  sumValues,
} from './support.ts';

const model = 'distributed-lag';
const formatCrossEdges = (edges) => formatEdges(removeSelfLoops(edges));

describe('lags', () => {
  test('have the true coefficients in the units of the data, and sum to about 0 if they cancel', async () => {
    const { nodes, columns } = simulateLags({ AA: [0, 0.5], AB: [0, 0.5, -0.5], BB: [0, 0.4] }, { rows: 1000 });
    const scaled = { nodes, columns: [columns[0], columns[1].map((value) => 10 * value)] };
    const { best, sure } = await learn(scaled, { model, lags: 3 });
    const { value, valueError, lags } = findCoefficient(best, 'AB');
    expect(formatEdges(sure)).toBe('AA AB BB');
    expect(lags.map(({ lag }) => lag)).toEqual([1, 2, 3]);
    for (const entry of lags) {
      expect(Math.abs(entry.value - [0, 5, -5, 0][entry.lag])).toBeLessThan(3 * entry.error);
      expect(entry.error).toBeLessThan(0.5);
    }
    expect(value).toBeCloseTo(sumValues(lags.map((entry) => entry.value)), 3);
    expect(Math.abs(value)).toBeLessThan(Math.min(1, 3 * valueError));
  });

  test('beyond the default are found with --lags', async () => {
    const series = simulateLags({ AB: [0, 0, 0, 0, 0, 0, 0, 0, 0.7] });
    expect(formatCrossEdges((await learn(series, { model })).best.directed)).toBe('');
    const { best, settings } = runLearnCommand(series, '--lags', '8');
    expect([formatEdges(best.directed), findCoefficient(best, 'AB').delay, settings.lags]).toEqual(['AB', 8, 8]);
  });

  test.each([
    ['0', /lags.*1 to 100/],
    ['101', /lags.*1 to 100/],
    ['20', /20 lags need 80 rows.*found 40\. Lower --lags/],
  ])('--lags %s is rejected for 60 rows', (lags, message) => {
    const input = formatCsv(simulateLags({ AB: [0, 0.5] }, { rows: 60 }));
    const { status, stdout, stderr } = runMsl(['learn', '-', '--lags', lags], { input });
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringMatching(message)]);
  });

  test('are rejected if they make too many terms', async () => {
    const series = simulateLinear({}, { nodes: 'ABCDEFGHIJKL', rows: 600 });
    await expect(learn(series, { lags: 100 })).rejects.toThrow(/100 lags of 12 variables.*Lower --lags/);
  });
});

test.each([1, 2])('correlated innovations give no sure direction: seed %i', async (seed) => {
  // A is white noise and is not observed.
  const { columns } = simulateLags({ AB: [1], AC: [1], BB: [0, 0.7], CC: [0, 0.3] }, { seed });
  for (const options of [{}, { model }])
    expect(removeSelfLoops((await learn({ nodes: ['B', 'C'], columns: columns.slice(1, 3) }, options)).sure)).toEqual(
      [],
    );
});

describe('where the distributed-lag model is selected by default', () => {
  // No mechanistic model has both contemporaneous effects and lags.
  const EFFECTS = { AA: [0, 0.6], AB: [0.8, 0, 0.5], BB: [0, 0.3], BC: [0.6, 0, 0, -0.6], CC: [0, 0.5] };
  const series = simulateLags(EFFECTS);
  /** The search for a mechanism cannot succeed, so it is kept short. */
  const effort = 0.1;
  let result: Awaited<ReturnType<typeof learn>>;
  beforeAll(async () => {
    result = await learn(series, { effort });
  }, 120_000);

  test('the graph is true, has no rate, and no mechanism is claimed', () => {
    expect([result.fit.model, result.rate, formatEdges(result.best.directed)]).toEqual([model, null, 'AA AB BB BC CC']);
    expect([getDiagnosticCodes(result).includes('no-mechanism'), result.fit.adequate]).toEqual([true, false]);
    for (const edge of ['AB', 'BC']) expect(getProbability(result, edge)).toBeGreaterThan(0.5);
    expect(listFalseSureEdges(result, EFFECTS)).toEqual([]);
  });

  test('mapReplicates gives the same result in any order, from copied batches', async () => {
    let batchCount = 0;
    const mapReplicates = async (batches) => {
      batchCount += batches.length;
      return (
        await Promise.all(batches.toReversed().map((batch) => learnReplicates(structuredClone(batch))))
      ).reverse();
    };
    expect(await learn(series, { effort, mapReplicates })).toEqual(result);
    expect(batchCount).toBeGreaterThan(1);
  });

  test('--jobs 2 gives the same result as one thread', () => {
    // The effort makes the replicates outlast the delay after which the thread pool starts.
    const [parallel, sequential] = ['2', '1'].map((jobs) =>
      runLearnCommand(series, '--model', model, '--effort', '4', '--jobs', jobs),
    );
    expect(parallel).toEqual(sequential);
    expect(runLearnCommand(series, '--effort', `${effort}`, '--jobs', '2').probabilities).toEqual(result.probabilities);
  });

  test('required and forbidden edges hold, and their cost is reported', async () => {
    const constrained = await learn(series, { effort, knowledge: { require: ['C -> A'], forbid: ['A -> A'] } });
    expect([constrained.fit.model, ...['CA', 'AA'].map((edge) => getProbability(constrained, edge))]).toEqual([
      model,
      1,
      0,
    ]);
    expect(constrained.sure).toContainEqual(['C', 'A']);
    expect(constrained.best.directed).not.toContainEqual(['A', 'A']);
    expect(getDiagnosticCodes(constrained)).toContain('knowledge-cost');
  });

  test.each([
    [{ rules: [{ not: { all: ['A -> B', 'B -> C'] } }] }, (edges) => !(edges.includes('AB') && edges.includes('BC'))],
    [{ requirePath: ['C -> A'] }, (edges) => edges.includes('CA') || (edges.includes('CB') && edges.includes('BA'))],
  ])('a rule over several edges holds: %j', async (knowledge, isFeasible) => {
    const { fit, best } = await learn(series, { model, knowledge });
    expect([fit.model, isFeasible(formatEdges(best.directed))]).toEqual([model, true]);
  });

  test('the true edges are the stable ones under --bootstrap', () => {
    const { fit, stability } = runLearnCommand(series, '--effort', `${effort}`, '--bootstrap', '10');
    const stableEdges = stability.edges.filter(({ share }) => share > 0.7).map(({ edge }) => edge);
    expect([fit.model, stability.samples, formatEdges(stableEdges)]).toEqual([model, 10, 'AA AB BB BC CC']);
  });

  test.each([
    ['AB BC', 'supported', '', ''],
    ['BA CB', 'rejected', 'AB BC', 'BA CB'],
  ])('fitGraph finds that %s is %s', async (edges, ...expected) => {
    const { verdict, missing, unsupported, fit, graph } = await fitGraph(createGraph('ABC', edges), series, { effort });
    expect([verdict, formatEdges(missing), formatEdges(unsupported)]).toEqual(expected);
    expect([fit.model, formatCrossEdges(graph.directed)]).toEqual([model, edges]);
  });
});
