import { expect, test } from 'vitest';
import { simulate } from '../../src/index.ts';
import { buildModel } from '../../src/series/models/registry.ts';
import { computeNormalQuantile } from '../../src/series/numeric/distributions.ts';
import { range } from '../../src/series/numeric/matrix.ts';
import { computeResiduals } from '../../src/series/preprocessing/autoregression.ts';
import { takeNormalScores } from '../../src/series/preprocessing/normal-scores.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';
import { buildWindows, computeWindowMoments } from '../../src/series/preprocessing/windows.ts';
import { createGraph, createNormalSampler, sumValues } from './support.ts';

test.each([1, 2, 4])('windows of %i lags have the gaps, moments and residuals of their definitions', (lagCount) => {
  const [n, rowCount, drawNormal] = [3, 4000, createNormalSampler(lagCount)];
  const gaps = new Float64Array(rowCount).map((_, row) => {
    const value = row > 2000 ? 0 : drawNormal();
    return row === 0 || value < -1.8 ? 0 : value > 1 ? 2 : 1;
  });
  const rows = new Float64Array(rowCount * n).map(drawNormal);
  const { groups } = buildWindows({ nodes: [...'ABC'], gaps }, lagCount);
  expect(groups.flatMap(({ ends }) => [...ends]).sort((a, b) => a - b)).toEqual(
    range(rowCount).filter((row) => gaps[row] > 0),
  );
  const predictions = groups.map(({ size }) => ({ predictor: new Float64Array(n * (size - n)).map(drawNormal) }));
  const residuals = computeResiduals(rows, n, groups, predictions);
  for (const [index, group] of groups.entries()) {
    const { ends, size } = group;
    const patterns = Array.from(ends, (end) => gaps.subarray(end + 2 - size / n, end + 1).join());
    expect(new Set(patterns)).toEqual(new Set([group.gaps.join()]));
    const windows = Array.from(ends, (end) => rows.subarray((end + 1) * n - size, (end + 1) * n));
    const errors = computeWindowMoments(rows, n, group).map(
      (value, cell) =>
        value - sumValues(windows.map((window) => window[cell % size] * window[Math.floor(cell / size)])) / ends.length,
    );
    const residualErrors = windows.map(
      (window, k) =>
        window[size - n] -
        residuals[ends[k] * n] -
        sumValues(range(size - n).map((j) => predictions[index].predictor[j] * window[j])),
    );
    expect(Math.max(...[...errors, ...residualErrors].map(Math.abs))).toBeLessThan(1e-10);
  }
});

test.each([
  [1, []],
  [2, ['A']],
  [4, []],
])('the information at rate %i, with inputs %j, is the Hessian of the expected deviance', (rate, inputs) => {
  const series = simulate(createGraph('ABCD', 'AA BB AB BC CD DB'), { samples: 200 });
  const { objective } = buildModel({ name: 'plain', rate, components: {} }, prepareSample(series, { inputs }).sample);
  const indices = [...objective.layout.free, ...objective.layout.optional];
  const drawNormal = createNormalSampler(1);
  const parameters = objective.layout.starts.map((start, index) =>
    indices.includes(index) ? 0.5 * start + 0.2 * drawNormal() : start,
  );
  const hessian = objective.information.computeHessian(parameters, indices);
  objective.useExpectedMoments(parameters);
  for (const [i, index] of indices.entries()) {
    const [above, below] = [1e-5, -1e-5].map((step) => {
      const gradient = parameters.slice();
      objective.computeDeviance(parameters.with(index, parameters[index] + step), gradient);
      return gradient;
    });
    for (const [j, other] of indices.entries())
      expect(hessian[i * indices.length + j]).toBeCloseTo((above[other] - below[other]) / 2e-5, 2);
  }
});

test('normal scores are the quantiles of the mid-ranks, with ties, signed zeros and missing cells', () => {
  const values = [2.5, -1e-3, Number.NaN, 0, -7, -0, 2.5, 1e9];
  const rows = Float64Array.from(values);
  takeNormalScores({ nodes: ['A'], rows });
  const computeMidRank = (value) => sumValues(values.map((other) => (other < value ? 1 : other === value ? 0.5 : 0)));
  expect([...rows]).toEqual(
    values.map((value) => (Number.isNaN(value) ? value : computeNormalQuantile(computeMidRank(value) / 7))),
  );
});
