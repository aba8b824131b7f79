import { deviation } from 'd3-array';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { computeEffects, forecastSeries } from '../../src/index.ts';
import { ReferenceAutoregression } from '../../src/series/effects/reference-autoregression.ts';
import { range } from '../../src/series/numeric/matrix.ts';
import answers from '../fixtures/effects/statsmodels.json' with { type: 'json' };
import { createModel, createUnitNoise, expectClose, findPair } from './support.ts';

const NODES = ['a', 'b', 'c'];
const PAIR = NODES.slice(0, 2);

describe('a VAR that statsmodels fitted', () => {
  const columns = NODES.map((_, node) => answers.rows.map((row) => row[node]));
  const scales = columns.map((column) => deviation(column));
  const cells = range(9).map((cell) => [Math.floor(cell / 3), cell % 3]);
  const terms = answers.lags.flatMap((matrix, lag) =>
    cells.map(([to, from]) => [to, from, lag + 1, (matrix[to][from] * scales[from]) / scales[to]]),
  );
  const noise = cells.map(([to, shock]) => [to, shock, answers.noiseFactor[to][shock] / scales[to]]);
  const variables = Object.fromEntries(NODES.map((name, node) => [name, { deviation: scales[node] }]));
  const model = createModel(NODES, { terms, noise }, { variables, means: answers.means });

  test('has the same responses, cumulative and long-run effects, and decomposition', async () => {
    const effects = await computeEffects(model, { horizon: 8 });
    for (const [to, from] of cells) {
      const getEstimate = (entries) => findPair(entries, NODES[from], NODES[to]).estimate;
      expectClose(
        getEstimate(effects.impulseResponses),
        answers.responses.map((matrix) => matrix[to][from]),
      );
      expectClose(
        getEstimate(effects.cumulativeEffects),
        answers.cumulative.map((matrix) => matrix[to][from]),
      );
      expectClose(getEstimate(effects.varianceDecomposition), answers.decomposition[to][from]);
      if (to !== from)
        expectClose(getEstimate(effects.longRunEffects), answers.longRun[to][from] / answers.longRun[from][from]);
    }
  });

  test('has the same forecasts, with intervals within Monte Carlo error', async () => {
    const forecast = await forecastSeries(model, { nodes: NODES, columns }, { horizon: 8 });
    expectClose(forecast.mean, answers.mean);
    for (const bound of ['lower', 'upper']) {
      const ratios = forecast[bound].map((row, step) =>
        row.map(
          (value, node) => (value - answers.mean[step][node]) / (answers[bound][step][node] - answers.mean[step][node]),
        ),
      );
      expectClose(ratios, range(24).fill(1), 0.07);
    }
  });

  test('is the reference of validate', () => {
    const reference = new ReferenceAutoregression([{ columns, trainingCount: 150 }]);
    expect(reference.lagCount).toBe(answers.lags.length);
    expectClose([...reference.predictHeldOutRows()[0]], answers.heldOut);
  });
});

test('a long-run effect splits into its direct and mediated parts, and --set converges to it', async () => {
  const terms = [
    [0, 0, 1, 0.5],
    [1, 0, 0, 0.4],
    [1, 1, 1, 0.5],
    [2, 1, 2, 0.25],
    [2, 0, 1, -0.6],
    [0, 2, 1, 0.3],
  ];
  const model = createModel(NODES, { terms, noise: createUnitNoise(3) });
  const { longRunEffects, directEffects, mediatedEffects } = await computeEffects(model);
  expectClose(
    [longRunEffects, directEffects, mediatedEffects].map((effects) => findPair(effects, 'a', 'c').estimate),
    [-0.4, -0.6, 0.2],
  );
  const series = { nodes: NODES, columns: NODES.map(() => [0, 0]) };
  const { mean, lower } = await forecastSeries(model, series, { horizon: 30, set: { a: 2 } });
  expectClose([mean[0], mean[29], lower[29][0]], [[2, 0.8, 0], [2, 1.6, -0.8], 2]);
});

test('future values hold a variable row by row, and a missing one is forecast', async () => {
  const model = createModel(PAIR, {
    terms: [
      [0, 0, 1, 0.5],
      [1, 0, 1, 2],
    ],
    noise: createUnitNoise(2),
  });
  const future = { nodes: ['a'], columns: [[3, Number.NaN, -1]] };
  const { mean } = await forecastSeries(model, { nodes: PAIR, columns: [[1], [0]] }, { horizon: 3, future });
  expectClose(mean, [
    [3, 2],
    [1.5, 6],
    [-1, 3],
  ]);
});

test('in continuous time the response at any interval is the matrix exponential', async () => {
  const draw = {
    terms: [
      [0, 0, 1, -1],
      [1, 1, 1, -0.5],
      [1, 0, 1, 0.8],
    ],
    noise: createUnitNoise(2),
  };
  const model = createModel(PAIR, draw, { shape: { stepsPerRow: 16, isContinuous: true } });
  model.system.clock = { step: 6, unit: 'hour' };
  const { impulseResponses, longRunEffects, times, timeUnit } = await computeEffects(model, {
    horizon: 3,
    interval: 0.3,
  });
  expect([times[1], times[10], timeUnit]).toEqual([1.8, 18, 'hour']);
  expectClose(
    findPair(impulseResponses, 'a', 'b').estimate,
    times.map((time) => 1.6 * (Math.exp(-time / 12) - Math.exp(-time / 6))),
    2e-3,
  );
  expectClose(findPair(longRunEffects, 'a', 'b').estimate, 1.6);
});

test('a unit root is named only where it lies between the source and the target', async () => {
  const terms = [
    [1, 0, 1, 0.5],
    [1, 1, 1, 1],
    [2, 1, 1, 0.5],
  ];
  const { longRunEffects } = await computeEffects(createModel(NODES, { terms, noise: createUnitNoise(3) }));
  for (const target of ['b', 'c'])
    expect(findPair(longRunEffects, 'a', target)).toMatchObject({ estimate: null, lower: null, caveat: 'unit-root' });
  expect(findPair(longRunEffects, 'b', 'c')).toEqual({
    source: 'b',
    target: 'c',
    estimate: 0.5,
    lower: 0.5,
    upper: 0.5,
  });
  expect(findPair(longRunEffects, 'c', 'b').estimate).toBe(0);
});

test('differences and logarithms are put back', async () => {
  const variables = {
    a: { scale: 'log', isDifferenced: true, deviation: 0.1, median: 50 },
    b: { isDifferenced: true },
  };
  const model = createModel(
    PAIR,
    { terms: [[1, 0, 1, 0.5]], noise: createUnitNoise(2) },
    { variables, means: [0.02, 1] },
  );
  const series = {
    nodes: PAIR,
    columns: [
      [100 / Math.exp(0.12), 100],
      [6, 7],
    ],
  };
  const { mean, upper } = await forecastSeries(model, series, { horizon: 4 });
  expectClose(
    mean.map(([, b]) => b),
    [8.5, 9.5, 10.5, 11.5],
  );
  expectClose([mean[3][0] / Math.exp(0.08 + 0.04 / 2), upper[3][0] / Math.exp(0.08 + 1.645 * 0.2)], [100, 100], 2);
  const { impulseResponses, linearized } = await computeEffects(model, { horizon: 2 });
  expect(linearized).toEqual(['a']);
  expectClose(findPair(impulseResponses, 'a', 'b').estimate, [0, 0.1, 0.1]);
});

test('noisy means over two steps, with gaps, are forecast by their conditional distribution', async () => {
  const [pole, noiseVariance, times] = [0.8, 0.5, [0, 1, 2, 4, 5, 8, 9, 10, 11, 12, 14, 15]];
  const values = times.map((time) => (time === 11 ? Number.NaN : Math.sin(time)));
  const draw = {
    terms: [[0, 0, 1, pole]],
    noise: createUnitNoise(1),
    measurementNoise: [[0, 0, Math.sqrt(noiseVariance)]],
  };
  const model = createModel(['a'], draw, { shape: { stepsPerRow: 2, isAveraged: true } });
  const { mean, upper } = await forecastSeries(model, { nodes: ['a'], columns: [values], times }, { horizon: 1 });
  const getCovariance = (s, t) =>
    [-1, 0, 0, 1].reduce(
      (sum, shift) => sum + pole ** Math.abs(2 * (s - t) + shift) / (4 * (1 - pole ** 2)),
      s === t ? noiseVariance : 0,
    );
  const observed = times.filter((time) => time !== 11);
  const cross = Matrix.columnVector(observed.map((time) => getCovariance(time, 16)));
  const weights = solve(new Matrix(observed.map((s) => observed.map((t) => getCovariance(s, t)))), cross);
  expectClose(mean[0][0], weights.dot(Matrix.columnVector(observed.map(Math.sin))));
  expectClose(upper[0][0] - mean[0][0], 1.645 * Math.sqrt(getCovariance(16, 16) - weights.dot(cross)), 0.15);
});
