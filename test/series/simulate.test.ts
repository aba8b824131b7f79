import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readInterventions } from '../../src/formats/study/interventions.ts';
import { readSeries, simulate, simulateRecordings } from '../../src/index.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';

const PAIR = { nodes: ['A', 'B'], directed: [['A', 'B']] };
const OPTIONS = { rate: 1, samples: 4000 };

const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The least-squares slope of B on the previous A, over the rows in [start, end) whose source passes `isIncluded`. */
function computeSlope({ columns: [a, b] }, start = 1, end = a.length, isIncluded = (_value) => true) {
  const rows = [...a.keys()].slice(start, end).filter((row) => isIncluded(a[row - 1]));
  const mean = computeMean(rows.map((row) => a[row - 1]));
  return (
    computeMean(rows.map((row) => (a[row - 1] - mean) * b[row])) /
    computeMean(rows.map((row) => (a[row - 1] - mean) ** 2))
  );
}

test('a coefficient changes sign at the break', () => {
  const series = simulate(PAIR, { ...OPTIONS, break: 2001 });
  const [{ value, valueAfterBreak }] = series.coefficients;
  expect(valueAfterBreak).toBe(-value);
  expect(computeSlope(series, 1, 2000)).toBeCloseTo(value, 1);
  expect(computeSlope(series, 2000)).toBeCloseTo(-value, 1);
});

test.each([
  ['u-shape', [-1, 1]],
  ['threshold', [0, 1]],
  ['saturation', [1, 1]],
])('the curve %s has the slope signs %j below and above zero', (curve, expectedSigns) => {
  const series = simulate(PAIR, { ...OPTIONS, curve });
  const slopes = [-1, 1].map((side) => computeSlope(series, 1, undefined, (value) => side * value > 0));
  const signs = slopes.map((slope) => (Math.abs(slope) < 0.15 ? 0 : Math.sign(slope * series.coefficients[0].value)));
  expect(signs).toEqual(expectedSigns);
});

test('each observation kind is a function of the same latent column', () => {
  const observe = (kind) => [...simulate(PAIR, { samples: 400, observe: [`A=${kind}`] }).columns[0]];
  const latent = [...simulate(PAIR, { samples: 400 }).columns[0]];
  expect(observe('binary')).toEqual(latent.map((value) => Number(value > 0)));
  expect(observe('censored')).toEqual(latent.map((value) => Math.max(value, -0.5)));
  expect(new Set(observe('ordinal'))).toEqual(new Set([1, 2, 3, 4, 5]));
  expect(observe('carried').slice(3, 7)).toEqual([latent[3], latent[3], latent[3], latent[6]]);
  expect(observe('interpolated')[4]).toBeCloseTo((2 * latent[3] + latent[6]) / 3);
  expect(observe('count')).toContain(0);
  expect(computeMean(observe('count'))).toBeCloseTo(computeMean(latent.map((value) => Math.exp(value / 2))), 0.5);
});

test('a step input shifts its child by the coefficient', () => {
  const series = simulate(PAIR, { ...OPTIONS, step: ['A'] });
  expect([...series.columns[0].slice(1999, 2001)]).toEqual([0, 1]);
  expect(computeSlope(series)).toBeCloseTo(series.coefficients[0].value, 1);
});

test('a knockout cuts the edges into its target only', () => {
  const recordings = simulateRecordings(PAIR, { ...OPTIONS, knockouts: ['*'] });
  const [{ value }] = recordings[0].coefficients;
  expect(recordings.map(({ targets }) => targets)).toEqual([[], ['A'], ['B']]);
  for (const [index, expected] of [value, value, 0].entries())
    expect(computeSlope(recordings[index])).toBeCloseTo(expected, 1);
});

test('each subject follows its own coefficient', () => {
  const recordings = simulateRecordings(PAIR, { ...OPTIONS, subjects: 4, spread: 0.3 });
  expect(new Set(recordings.map(({ coefficients }) => coefficients[0].value)).size).toBe(4);
  for (const recording of recordings) expect(computeSlope(recording)).toBeCloseTo(recording.coefficients[0].value, 1);
});

test.each([
  [{ step: ['B'] }, /must have no parent/],
  [{ observe: ['A=counts'] }, /no kind "counts"/],
  [{ break: 2000 }, /--break/],
  [{ spread: 0.2 }, /requires --subjects/],
  [{ subjects: 2, knockouts: ['A'] }, /mutually exclusive/],
])('%j is rejected', (options, expectedMessage) => {
  expect(() => simulateRecordings(PAIR, options)).toThrow(expectedMessage);
});

test('the files of an experiment with censored cells are read back', async () => {
  const cwd = createTempDirectory({ 'pair.json': PAIR });
  const args = 'simulate pair.json --samples 50 --knockouts A,B --observe B=censored --save-interventions targets.csv';
  const { stdout } = runMsl(args.split(' '), { cwd });
  expect(stdout).toContain(',<-0.5\n');
  const recordings = await readSeries(stdout, 'series.csv');
  expect(recordings.map(({ nodes }) => nodes)).toEqual(new Array(3).fill(PAIR.nodes));
  const table = readFileSync(`${cwd}/targets.csv`);
  expect(await readInterventions(table, 'targets.csv', recordings)).toEqual([[], ['A'], ['B']]);
});
