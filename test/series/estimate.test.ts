import { EigenvalueDecomposition, solve as leastSquares, Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { checkGraph } from '../../src/core/check-graph.ts';
import { estimate, generate, InputError, score, simulate } from '../../src/index.ts';
import { getMeasuredKey, undersampleByDefinition } from '../support/brute-force.ts';

const system = generate({ nodes: 4, density: 0.4, seed: 3 });
const series = simulate(system, { samples: 200, seed: 2 });
const { nodes, columns } = series;
const createSeries = (newColumns) => ({ nodes, columns: newColumns });
const appendColumn = (column) => ({ nodes: [...nodes, 'Z'], columns: [...columns, column], name: 'data.csv' });

describe('estimate', () => {
  test('weights are those of separate least-squares fits', () => {
    const data = new Matrix(columns.map((column) => [...column])).transpose().center('column');
    const [past, next] = [data.subMatrix(0, 198, 0, 3), data.subMatrix(1, 199, 0, 3)];
    const computeResidual = (regressors, target) => {
      const [x, y] = [past.subMatrixColumn(regressors), next.getColumnVector(target)];
      return y.sub(x.mmul(leastSquares(x, y)));
    };
    const allNodes = [0, 1, 2, 3];
    const { weights, directed, samples } = estimate(series);
    expect(samples).toBe(199);
    for (const from of allNodes) {
      for (const to of allNodes) {
        const [full, reduced] = [computeResidual(allNodes, to), computeResidual(allNodes.toSpliced(from, 1), to)];
        const logOdds = ((199 - 4.5) * Math.log(reduced.dot(reduced) / full.dot(full)) - Math.log(199)) / 2;
        expect(weights.directed[from][to]).toBeCloseTo(Math.abs(logOdds), 2);
        expect(directed.some(([a, b]) => a === nodes[from] && b === nodes[to])).toBe(logOdds > 0);
        if (from === to) continue;
        const sourceResidual = computeResidual(allNodes, from);
        const squaredCorrelation = full.dot(sourceResidual) ** 2 / full.dot(full) / sourceResidual.dot(sourceResidual);
        expect(weights.bidirected[from][to]).toBeCloseTo(
          Math.abs(-(199 - 5.5) * Math.log(1 - squaredCorrelation) - Math.log(199)) / 2,
          2,
        );
      }
    }
  });

  test.each(['svar', 'pc'])('%s finds the measured graph of a long series', (method) => {
    const measured = estimate(simulate(system, { samples: 50_000 }), { method });
    expect(getMeasuredKey(checkGraph(measured))).toBe(getMeasuredKey(undersampleByDefinition(system, 2)));
    expect(measured.warnings).toEqual([]);
  });

  test('alpha is the false positive rate on white noise', () => {
    const noise = simulate({ nodes: generate({ nodes: 30 }).nodes, directed: [] }, { samples: 300 });
    const { directed, bidirected } = estimate(noise, { alpha: 0.2 });
    expect(directed.length / 900).toBeCloseTo(0.2, 1);
    expect(bidirected.length / 435).toBeCloseTo(0.2, 1);
  });

  test('is invariant to units and to per-recording offsets', () => {
    const second = simulate(system, { samples: 100, seed: 2 });
    const convertUnits = (recording, offset) =>
      createSeries(
        recording.columns.map((column, index) => column.map((value) => (value + offset) * 1e-9 ** (index - 1))),
      );
    expect(estimate([convertUnits(series, 1e4), convertUnits(second, -50)])).toEqual(estimate([series, second]));
  });

  test('no transition spans two recordings or an empty row, and a missing value removes none', () => {
    expect(estimate([series, series]).samples).toBe(2 * 199);
    expect(estimate(createSeries(columns.with(1, columns[1].with(50, Number.NaN)))).samples).toBe(199);
    expect(estimate(createSeries(columns.map((column) => column.with(50, Number.NaN)))).samples).toBe(197);
  });

  test('a unit root causes a warning, which differencing removes', () => {
    const walks = createSeries(
      columns.map((column) => column.map((_, row) => column.subarray(0, row + 1).reduce((sum, value) => sum + value))),
    );
    expect(estimate(walks).warnings[0]).toMatch(/drifts.*changes from row to row/);
    expect(estimate(walks, { difference: true }).warnings).toEqual([]);
  });

  test('a trend is removed automatically, and reported', () => {
    const trending = createSeries(columns.map((column) => column.map((value, row) => value + row / 20)));
    const { warnings, ...graph } = estimate(trending);
    expect(warnings).toEqual([expect.stringContaining('A trend was found in X1, X2, X3, X4')]);
    expect(estimate(series, { detrend: true })).toEqual({ ...graph, warnings: [] });
    expect(estimate(trending, { detrend: false }).warnings[0]).toContain('drifts');
  });

  test.each([
    [appendColumn(columns[1].map((value, row) => (row < 2 ? value : Number.NaN))), /a value in "Z".*--exclude/],
    [appendColumn(columns[1].with(4, Infinity)), /row 5, column "Z"/],
    [
      createSeries(columns.map((column) => column.subarray(0, 8))),
      /4 variable\(s\) need 8 transitions.*8 rows contain 7/,
    ],
    [[series, { nodes: ['X1', 'Y', 'Z'], columns: columns.slice(1) }], /differ in the column "X2"/],
    [createSeries(columns.slice(1)), /one entry of "columns" for each node/],
  ])('rejects invalid data %#', (data, message) => {
    expect(() => estimate(data)).toThrow(message);
    expect(() => estimate(data)).toThrow(InputError);
  });
});

describe('simulate', () => {
  test('scales a dense system to a spectral radius of 0.95', () => {
    const dense = generate({ nodes: 6, density: 1 });
    const values = simulate(dense, { samples: 1 }).coefficients.map(({ value }) => value);
    const { realEigenvalues, imaginaryEigenvalues } = new EigenvalueDecomposition(Matrix.from1DArray(6, 6, values));
    expect(
      Math.max(...realEigenvalues.map((real, index) => Math.hypot(real, imaginaryEigenvalues[index]))),
    ).toBeCloseTo(0.95, 6);
  });

  test('a self-loop gives the theoretical variance and autocorrelation', () => {
    const { columns, coefficients } = simulate(
      { nodes: ['A'], directed: [['A', 'A']] },
      { samples: 1e5, rate: 3, noise: 2 },
    );
    const [[column], [{ value }]] = [columns, coefficients];
    const computeAutocovariance = (lag) => column.reduce((sum, x, row) => sum + x * (column[row + lag] ?? 0), 0) / 1e5;
    expect(computeAutocovariance(0) / (4 + 1 / (1 - value ** 2))).toBeCloseTo(1, 1);
    expect(computeAutocovariance(1)).toBeCloseTo(value ** 3 / (1 - value ** 2), 1);
  });
});

test('score counts as the paper does', () => {
  const createGraph = (...edges) => ({ nodes: ['A', 'B', 'C'], directed: edges.map((edge) => [...edge]) });
  const [found, truth] = [createGraph('AB', 'CB', 'AA'), createGraph('AB', 'BC', 'CA', 'CC')];
  expect(score(found, truth)).toMatchObject({ omission: 3 / 4, commission: 2 / 5, f1: expect.closeTo(2 / 7, 9) });
  expect(score(found, truth, { ignoreSelfLoops: true })).toMatchObject({
    omission: 2 / 3,
    commission: 1 / 3,
    extra: [['C', 'B']],
  });
  expect(score(createGraph(), createGraph()).f1).toBe(1);
  expect(
    score(
      { ...found, bidirected: [['B', 'A']] },
      {
        ...truth,
        bidirected: [
          ['A', 'B'],
          ['A', 'C'],
        ],
      },
    ).bidirected,
  ).toMatchObject({ omission: 0.5, commission: 0 });
  expect(() => score({ nodes: ['a'], directed: [] }, truth)).toThrow(/Did you mean "A"/);
});

test('the long tail of a skewed column is kept, and a value far beyond it is an outlier', () => {
  const { nodes, columns } = simulate({ nodes: ['rain', 'B'], directed: [] }, { samples: 1500 });
  const rain = columns[0].map((value) => Math.max(0, value) ** 3);
  const getOutlierWarnings = (column) =>
    estimate({ nodes, columns: [column, columns[1]] }).warnings.filter((text) => text.includes('set aside as missing'));
  expect(Math.max(...rain)).toBeGreaterThan(20);
  expect(getOutlierWarnings(rain)).toEqual([]);
  expect(getOutlierWarnings(rain.with(700, 900))).toEqual([expect.stringContaining('rain in row 701 (900).')]);
});
