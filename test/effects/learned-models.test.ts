import { deviation, mean } from 'd3-array';
import { expect, test } from 'vitest';
import { runSynchronously } from '../../src/core/coroutine.ts';
import { computeEffects, forecastSeries, learn, learnReport, simulate, validateModel } from '../../src/index.ts';
import { createFitColumns } from '../../src/present/fit-finding.ts';
import { createPredictor } from '../../src/series/effects/one-step.ts';
import { StandardizedRecording } from '../../src/series/effects/standardized-recording.ts';
import { sliceSeries, thinSeries } from '../../src/series/effects/validation/resampling.ts';
import { range } from '../../src/series/numeric/matrix.ts';
import { parseEdges } from '../support/examples.ts';
import { expectClose, findPair } from './support.ts';

const nodes = ['A', 'B', 'C'];
const CHAIN = { nodes, directed: parseEdges('AA BB CC AB BC') };
const QUICK = { effort: 0.05, saveModel: true };
const LAG_MODEL = { ...QUICK, model: 'distributed-lag' };

test.for([
  [
    { rate: 2, noise: 0.7 },
    { model: 'noisy', rate: 2 },
  ],
  [{ continuous: true }, { model: 'continuous' }],
  [
    { rate: 1, products: true },
    { model: 'products', rate: 1 },
  ],
  [{ rate: 1, instant: true, missing: 0.05 }, { model: 'distributed-lag' }],
])('the saved draws leave white residuals of the predicted size: %j', async ([scenario, options]) => {
  const series = simulate({ nodes, directed: parseEdges('AA BB CC AB AC BC') }, { ...scenario, samples: 600, seed: 3 });
  const { system } = JSON.parse(JSON.stringify((await learn(series, { ...options, ...QUICK })).model));
  const { residuals } = runSynchronously(createPredictor(system)(new StandardizedRecording(system, series), 10, 600));
  expectClose(deviation(residuals), 1, 0.06);
  expectClose(
    mean(residuals, (value, cell) => value * residuals[cell - 3]),
    0,
    0.08,
  );
});

test('a long-run interval holds the truth, and is the same in any units', async () => {
  const series = simulate(CHAIN, { rate: 1, seed: 2 });
  const getValue = (edge) => series.coefficients.find((entry) => entry.edge.join('') === edge).value;
  const truth = (getValue('AB') / (1 - getValue('BB'))) * (getValue('BC') / (1 - getValue('CC')));
  series.columns[2] = series.columns[2].map((value) => 1e6 + 1000 * value);
  const { longRunEffects } = await computeEffects((await learn(series, { ...QUICK, model: 'plain', rate: 1 })).model);
  const { lower, upper } = findPair(longRunEffects, 'A', 'C');
  expect([lower < 1000 * truth, 1000 * truth < upper, upper - lower < 500 * Math.abs(truth)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(findPair(longRunEffects, 'C', 'A').estimate).toBe(0);
});

test('no edge is in more draws than its reported probability allows', async () => {
  const { model, probabilities } = await learn(simulate(CHAIN, { rate: 1, instant: true, samples: 60 }), QUICK);
  const { variables, groups } = model.system;
  const { draws, predictiveDraws } = groups.find(({ label }) => label === 'distributed-lag');
  const getExcess = (systems) =>
    Math.max(
      ...range(9).map((cell) => {
        const [source, target] = [Math.floor(cell / 3), cell % 3];
        const share = mean(systems, ({ terms }) =>
          Number(terms.some((term) => term[0] === target && term[1] === source)),
        );
        return source === target
          ? 0
          : share - probabilities[nodes.indexOf(variables[source].name)][nodes.indexOf(variables[target].name)];
      }),
    );
  expect(getExcess(draws)).toBeLessThan(0.1);
  expect(getExcess(predictiveDraws)).toBeGreaterThan(getExcess(draws));
});

test('after a change point the forecast rests on the last regime', async () => {
  const [source, noise] = simulate({ nodes: ['A', 'B'], directed: [] }, { rate: 1, samples: 300 }).columns;
  const target = noise.map(
    (value, row) => 0.3 * value + (row < 180 ? -1 : 1) * (source[row - 1] ?? 0) + (row < 180 ? 0 : 4),
  );
  const series = { nodes: ['A', 'B'], columns: [source, target] };
  const { model } = await learn(series, { ...LAG_MODEL, break: [181], detrend: false });
  const future = { nodes: ['A'], columns: [[2, 2]] };
  for (const from of [0, 0.9])
    expectClose((await forecastSeries(model, sliceSeries(series, from, 1), { horizon: 2, future })).mean[1][1], 6, 0.5);
});

test('a sign that an even rate leaves open is said, and knowledge settles it', async () => {
  const series = simulate({ nodes, directed: parseEdges('AA AB BC CA') }, { seed: 2 });
  const getEffect = async (knowledge) => {
    const { model } = await learn(series, { ...QUICK, model: 'plain', rate: 2, knowledge });
    return findPair((await computeEffects(model)).longRunEffects, 'B', 'C');
  };
  expect(await getEffect({})).toMatchObject({ estimate: null, caveat: 'open-sign' });
  const { value } = series.coefficients.find(({ edge }) => edge.join('') === 'BC');
  expectClose((await getEffect({ [value > 0 ? 'positive' : 'negative']: ['B -> C'] })).estimate, value, 0.1);
});

test('fit gives the size of a coefficient whose sign is open, and no sign', () => {
  const createCoefficient = (edge, signGroup) => ({
    edge: [...edge],
    value: -323,
    standardized: -0.5,
    error: 0.05,
    valueError: 33,
    signGroup,
  });
  const formatFirst = (coefficients) =>
    createFitColumns({ graph: { coefficients }, learned: {} })
      .find(({ heading }) => heading === 'In units')
      .formatCell({ coefficient: coefficients[0] });
  const selfLoops = ['AA', 'BB', 'CC'].map((edge) => ({ ...createCoefficient(edge, 1), value: 0.5 }));
  expect(formatFirst([createCoefficient('AB', 1)])).toBe('sign open, size 323 ± 33');
  expect(formatFirst([createCoefficient('AB')])).toBe('-323 ± 33');
  expect(formatFirst([createCoefficient('AB', 1), ...selfLoops])).toBe('-323 ± 33');
});

test('the season and the trend are continued, also from a short recording with dates', async () => {
  const getBaseline = (row) => 100 + 0.5 * row + 40 * Math.sin((2 * Math.PI * row) / 12);
  const columns = simulate(CHAIN, { rate: 1, samples: 240 }).columns.map((column) =>
    column.map((value, row) => getBaseline(row) + 0.3 * value),
  );
  const series = { nodes, columns, dates: range(240).map((row) => Date.UTC(2000, row)) };
  const { model } = await learn(series, { ...LAG_MODEL, season: 12 });
  for (const [from, to] of [
    [0, 240],
    [200, 207],
  ]) {
    const forecast = await forecastSeries(model, sliceSeries(series, from / 240, to / 240), { horizon: 12 });
    expectClose(
      forecast.mean,
      range(12, to).map((row) => nodes.map(() => getBaseline(row))),
      2,
    );
  }
  await expect(forecastSeries(model, sliceSeries({ nodes, columns }, 0, 0.03))).rejects.toThrow(
    /too few to find the phase/,
  );
});

test('a recording at another level is forecast at its own', async () => {
  const series = simulate(CHAIN, { rate: 1, samples: 300 });
  const { model } = await learn(series, LAG_MODEL);
  const shifted = { nodes, columns: series.columns.map((column) => column.slice(0, 60).map((value) => value + 500)) };
  expectClose((await forecastSeries(model, shifted, { horizon: 50 })).mean[49], [500, 500, 500], 3);
});

test('the report draws the pictures, with names as text and tables as CSV', async () => {
  const series = { ...simulate(CHAIN, { rate: 1, samples: 200 }), nodes: ['<b>', '=B', 'C'] };
  series.columns[2][99] = 80;
  const result = await learn(series, { model: 'distributed-lag', effort: 0.05, pictures: true });
  expect(result.pictures.variables.map(({ excluded }) => excluded)).toEqual([[], [], [{ row: 100, value: 80 }]]);
  const html = await learnReport(result);
  for (const label of [
    'The series of C, with its baseline and 1 value',
    'The residuals of C',
    'The forecast of C',
    'The impulse response of C to =B',
  ])
    expect(html).toContain(`aria-label="${label}`);
  expect(html).not.toContain('<b>');
  const [, encoded] = /download="forecast.csv" href="[^"]*base64,([^"]*)"/.exec(html);
  expect(atob(encoded)).toContain(`\n"'=B",1,1,${result.pictures.forecast.mean[0][1]},`);
});

test('validate finds that true edges predict, replicate and vanish in surrogates', async () => {
  const { heldOut, replication, thinning, surrogates } = await validateModel(
    simulate(CHAIN, { rate: 1, samples: 500, seed: 2 }),
    { model: 'plain', rate: 1, effort: 0.05 },
  );
  expect(heldOut.rowCount).toBe(250);
  expect(heldOut.errors.model).toBeLessThan(0.95 * heldOut.errors.autoregression);
  expectClose([heldOut.errors.model / heldOut.errors.vectorAutoregression, heldOut.coverage], [1, 0.9], 0.04);
  expect(replication.share).toBe(1);
  expect(thinning.factors.map(({ rate }) => rate)).toEqual([2, 4]);
  expect(surrogates).toMatchObject({ edgeCount: 2, sureCounts: [0] });
});

test('a check that has too few rows is skipped with the reason', async () => {
  const { replication, thinning } = await validateModel(simulate(CHAIN, { samples: 26 }), {
    model: 'distributed-lag',
    effort: 0.05,
  });
  expect([replication.skipped, thinning.skipped]).toEqual([undefined, expect.stringContaining('Too few rows')]);
});

test('thinning keeps the rows on a coarser grid of times', () => {
  const series = {
    nodes: ['A'],
    columns: [[0, 1, 2, 4, 5, 8]],
    times: [3, 4, 5, 7, 8, 11],
    clock: { step: 1, unit: 'day' },
  };
  const { columns, times, clock } = thinSeries(series, 2);
  expect([[...columns[0]], [...times], clock.step]).toEqual([[0, 2, 4, 8], [0, 1, 2, 4], 2]);
});
