import { describe, expect, test } from 'vitest';
import { fitGraph, generate, learn, learnReport, simulate } from '../../src/index.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import {
  computeFraction,
  createGraph,
  findCoefficient,
  formatCsv,
  formatEdges,
  formatTrueEdges,
  getDiagnosticCodes,
  getProbability,
  removeSelfLoops,
  simulateLinear,
  sumValues,
} from './support.ts';

const CHAIN = { AA: 0.7, AB: 0.6, BB: 0.5, BC: -0.6, CC: 0.6 };
const series = simulateLinear(CHAIN, { rate: 2 });
const shortSeries = simulateLinear(CHAIN, { rate: 2, rows: 60 });
const listPairs = ({ nodes }) => nodes.flatMap((from) => nodes.map((to) => [from, to]));
const hasEdge = (edges, edge) => edges.some((candidate) => candidate.join() === edge.join());

describe('probabilities', () => {
  const cases = [3, 4, 6].flatMap((seed) => ['auto', 'plain'].map((model) => ({ seed, model })));
  test.each(cases)('agree with the edge categories, on short series: %j', async ({ seed, model }) => {
    const data = simulate(generate({ nodes: 4, density: 0.4, seed }), { samples: 70, seed });
    const result = await learn(data, { model });
    const { best, sure, undirected, possible, rates, fit } = result;
    for (const edge of listPairs(result)) {
      const [probability, reverse] = [getProbability(result, edge), edge.toReversed()];
      expect(probability >= 0 && probability <= 1).toBe(true);
      expect(hasEdge(sure, edge)).toBe(probability >= 0.9);
      const isClassified = hasEdge(sure, edge) || hasEdge(undirected, edge) || hasEdge(undirected, reverse);
      expect(hasEdge(possible, edge)).toBe(!isClassified && (probability >= 0.2 || hasEdge(best.directed, edge)));
      if (hasEdge(undirected, edge)) {
        expect([hasEdge(best.directed, edge), hasEdge(best.directed, reverse)]).toEqual([true, false]);
        expect(probability).toBeGreaterThanOrEqual(getProbability(result, reverse));
      } else if (!hasEdge(undirected, reverse) && model === 'plain') {
        // This holds for a requested model only: by default the probabilities are calibrated, and `best` is not.
        expect(hasEdge(best.directed, edge)).toBe(probability > 0.5);
      }
    }
    const probabilities = possible.map((edge) => getProbability(result, edge));
    expect(probabilities).toEqual(probabilities.toSorted((a, b) => b - a));
    for (const list of [rates, fit.evidence])
      expect(sumValues(list.map(({ probability }) => probability))).toBeCloseTo(1, 3);
    expect(fit.evidence[0]).toMatchObject({ behind: 0, rate: result.rate, model: fit.model });
  });

  test('are 1 for what is required, and 0 for what is forbidden', async () => {
    const result = await learn(shortSeries, { knowledge: { require: ['C -> A'], forbid: ['A -> B', 'C -> C'] } });
    expect(['CA', 'AB', 'CC'].map((edge) => getProbability(result, edge))).toEqual([1, 0, 0]);
    expect(result.sure).toContainEqual(['C', 'A']);
  });
});

test('an unorientable link is undirected, and an experiment is recommended', async () => {
  // After thirty steps the lagged effect has decayed, so the link appears only as a correlation.
  const data = simulateLinear({ AA: 0.8, AB: 0.5, BB: 0.8 }, { rate: 30, rows: 300 });
  // By default a latent confounder explains the correlation as well.
  const { sure, possible } = await learn(data);
  expect([sure, formatEdges(removeSelfLoops(possible))]).toEqual([[], 'AB BA']);
  const result = await learn(data, { model: 'plain' });
  expect([result.undirected.map((edge) => edge.toSorted()), removeSelfLoops(result.sure)]).toEqual([[['A', 'B']], []]);
  expect(getDiagnosticCodes(result)).toContain('undecided');
  expect(result.nextSteps.filter(({ code }) => code !== 'more-rows')).toMatchObject([
    { code: 'faster-sampling', edges: result.undirected },
    { code: 'experiment', edges: result.undirected },
  ]);
});

test('the recommended row count confirms most weak true edges', async () => {
  const [weights, options] = [
    { AA: 0.5, AB: 0.15, BB: 0.5 },
    { rate: 1, model: 'plain' },
  ];
  const probabilities = [];
  for (let seed = 1; seed <= 40; seed++) {
    const { nextSteps } = await learn(simulateLinear(weights, { rows: 200, seed }), options);
    const step = nextSteps.find(({ code, edges }) => code === 'more-rows' && hasEdge(edges, ['A', 'B']));
    if (step)
      probabilities.push(
        getProbability(await learn(simulateLinear(weights, { rows: step.rows, seed }), options), 'AB'),
      );
  }
  expect(probabilities.length).toBeGreaterThan(8);
  expect(computeFraction(probabilities, (probability) => probability >= 0.9)).toBeGreaterThan(0.5);
  expect((await learn(series)).nextSteps).toEqual([]);
});

test.each([
  ['lasting', 0.9],
  ['momentary', 0],
])('a %s latent confounder is reported with its targets, and adds no edge among them', async (kind, ZZ) => {
  const observedWeights = { AA: 0.4, BB: 0.5, CC: 0.3, CD: 0.6, DD: 0.5 };
  const { nodes, columns } = simulateLinear({ ...observedWeights, ZZ, ZA: 0.8, ZB: -0.8, ZC: 0.8 }, { rows: 2000 });
  const { hidden, best } = await learn({ nodes: nodes.slice(0, 4), columns: columns.slice(0, 4) });
  expect(hidden).toEqual([{ kind, affects: ['A', 'B', 'C'] }]);
  expect(formatEdges(best.directed)).toBe(formatTrueEdges(observedWeights));
});

test.each([1, 2])(
  'impulse responses at rate %i match the powers of the true matrix, within their bands',
  async (rate) => {
    const coverage = [];
    for (let seed = 1; seed <= 20; seed++) {
      const data = simulateLinear(CHAIN, { rate, seed });
      const { rows, curves } = (await learn(data, { rate, model: 'plain' })).responses;
      const computeNorm = (name) =>
        Math.sqrt(sumValues(data.columns[data.nodes.indexOf(name)].map((value) => value ** 2)));
      const getPowerEntry = (from, to, stepCount) =>
        stepCount === 0
          ? Number(from === to)
          : sumValues(
              data.nodes.map((via) =>
                CHAIN[via + to] ? CHAIN[via + to] * getPowerEntry(from, via, stepCount - 1) : 0,
              ),
            );
      expect(rows.slice(0, 3)).toEqual([0, 1 / rate, 2 / rate]);
      for (const pair of ['AA', 'AB', 'AC', 'BB', 'BC', 'CC']) {
        const { from, to, values, low, high } = curves.find(({ from, to }) => from + to === pair);
        for (const stepCount of [2, 4, 6]) {
          const truth = (getPowerEntry(from, to, stepCount) * computeNorm(from)) / computeNorm(to);
          expect(Math.abs(values[stepCount] - truth)).toBeLessThan(0.15);
          coverage.push(low[stepCount] <= truth && truth <= high[stepCount]);
        }
      }
    }
    expect(Math.abs(computeFraction(coverage, Boolean) - 0.9)).toBeLessThan(0.08);
  },
);

describe('a run', () => {
  test('is reproduced from its settings after a JSON round trip', async () => {
    const knowledge = { forbid: ['C -> A'], positive: ['A -> B'] };
    const result = await learn(shortSeries, { rate: '1..3', seed: 5, season: 6, bootstrap: 2, knowledge });
    expect(await learn(shortSeries, JSON.parse(JSON.stringify(result.settings)))).toEqual(result);
  });

  test('does not depend on the order of the columns', async () => {
    const original = await learn(shortSeries);
    const reversed = await learn({ nodes: shortSeries.nodes.toReversed(), columns: shortSeries.columns.toReversed() });
    for (const edge of listPairs(original)) expect(getProbability(reversed, edge)).toBe(getProbability(original, edge));
    expect([formatEdges(reversed.best.directed), reversed.fit.evidence]).toEqual([
      formatEdges(original.best.directed),
      original.fit.evidence,
    ]);
  });

  test.each([
    [{ rates: 3 }, /"rates".*"rate"/s],
    [{ model: 'plane' }, /plain/],
    [{ season: 1 }, /season/],
    [{ inputs: ['Q'] }, /"Q"/],
    [{ log: ['Q'] }, /"Q"/],
    [{ knowledge: { positive: ['A -> Q'] } }, /"Q"/],
  ])('rejects %j', async (options, message) => {
    await expect(learn(shortSeries, options)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(message),
    });
  });

  test('reports no goodness-of-fit test if it was aborted', async () => {
    const { status, fit, diagnostics } = await learn(series, { signal: AbortSignal.abort() });
    expect([fit.adequate, diagnostics]).toEqual([null, []]);
    const completeChecks = (await learn(series)).fit.checks;
    expect(status).toBe('interrupted');
    expect(completeChecks.map(({ name }) => name)).toContain('goodness of fit');
    // The test of stationarity is a part of the preprocessing, which the abort skips too.
    const listOutcomes = (checks) => checks.map(({ name, passed, pValue }) => [name, passed, pValue]);
    expect(listOutcomes(fit.checks)).toEqual(
      listOutcomes(completeChecks.filter(({ name }) => ['sample size', 'first order'].includes(name))),
    );
  });

  test.each(['auto', 'distributed-lag'])('accepts a single variable under the model %s', async (model) => {
    const { best } = await learn(simulateLinear({ AA: 0.6 }), { model });
    expect([formatEdges(best.directed), findCoefficient(best, 'AA').value]).toEqual(['AA', expect.closeTo(0.6, 1)]);
    expect((await learn(simulateLinear({ AA: 0 }), { model })).best.directed).toEqual([]);
  });

  test.each([
    [{ AA: 0.6, AB: 0.6, BB: 0.5 }, 'AA AB BB'],
    [{ AA: 0.6, BB: 0.5 }, 'AA BB'],
  ])('accepts two variables: %j', async (weights, expectedEdges) => {
    const { best, sure } = await learn(simulateLinear(weights));
    expect([formatEdges(best.directed), formatEdges(sure)]).toEqual([expectedEdges, expectedEdges]);
  });
});

describe("a user's graph", () => {
  test.each([formatTrueEdges(CHAIN), 'AB BC'])('%s is supported', async (edges) => {
    const result = await fitGraph(createGraph('ABC', edges), series);
    expect(result).toMatchObject({ verdict: 'supported', rate: 2, missing: [], unsupported: [] });
    expect([formatEdges(result.graph.directed), result.fit.adequate]).toEqual([formatTrueEdges(CHAIN), true]);
    expect(result.behind).toBeCloseTo(0, 1);
  });

  test('reversed is rejected, with the edges that differ', async () => {
    const { verdict, missing, unsupported, graph } = await fitGraph(createGraph('ABC', 'BA CB'), series);
    expect([verdict, ...[missing, unsupported, removeSelfLoops(graph.directed)].map(formatEdges)]).toEqual([
      'rejected',
      'AB BC',
      'BA CB',
      'BA CB',
    ]);
  });

  test('has no verdict if the search was aborted', async () => {
    const result = await fitGraph(createGraph('ABC', 'BA CB'), series, { signal: AbortSignal.abort() });
    const emptyVerdict = { verdict: null, behind: null, missing: null, unsupported: null };
    expect(result).toMatchObject({ status: 'interrupted', ...emptyVerdict });
    const report = await learnReport(result);
    expect(report).toContain('before your graph could be judged');
    expect(report).not.toContain('not in the best graph');
  });

  test('with an unknown node is rejected', async () => {
    await expect(fitGraph(createGraph('ABQ', 'AQ'), series)).rejects.toThrow(/"Q", but the series do not/);
  });

  test('is tested by the command', () => {
    const cwd = createTempDirectory({
      'true.txt': 'A -> B\nB -> C\n',
      'reversed.txt': 'B -> A\nC -> B\n',
      'series.csv': formatCsv(series),
    });
    const supported = runMsl(['fit', 'true.txt', 'series.csv', '--json'], { cwd });
    expect([supported.status, JSON.parse(supported.stdout).verdict]).toEqual([0, 'supported']);
    const { stdout } = runMsl(['fit', 'reversed.txt', 'series.csv', '--rate', '2', '--model', 'plain'], { cwd });
    expect(stdout).toMatch(/^The data reject your graph.*structure in the residuals.*Compare it with the best graph/s);
  });
});
