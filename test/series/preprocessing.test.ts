import { describe, expect, test } from 'vitest';
import { StoppedError } from '../../src/core/coroutine.ts';
import { estimate } from '../../src/series/estimate.ts';
import { fitGraph } from '../../src/series/fit-graph.ts';
import { learnGroup } from '../../src/series/groups/learn-group.ts';
import { learn, startJob } from '../../src/series/learn.ts';
import { truncatePanel } from '../../src/series/models/bold/fmri-evidence.ts';
import { hasPredictiveInteraction } from '../../src/series/preprocessing/interaction-screen.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';
import { preprocessSeries } from '../../src/series/preprocessing/preprocess.ts';
import { diagnoseResiduals } from '../../src/series/preprocessing/residuals.ts';
import { createGraph, createNormalSampler, findDiagnostic, mapCells, simulateLinear } from './support.ts';

const WEIGHTS = { AA: 0.5, AB: 0.6, BC: 0.5 };
const series = simulateLinear(WEIGHTS, { rows: 300 });
const [a, b] = series.columns;
const appendColumns = (added, base = series) => ({
  nodes: [...base.nodes, ...Object.keys(added)],
  columns: [...base.columns, ...Object.values(added)],
});
const getFindingCodes = ({ findings }) => findings.map(({ code }) => code);

describe('redundant columns', () => {
  const withDuplicate = { nodes: ['A', 'Z', 'B', 'C'], columns: series.columns.toSpliced(1, 0, a) };

  test('are left out with one note, and the result is that of the other columns', () => {
    const { warnings, ...graph } = estimate(
      appendColumns({
        K: a.map(() => 0.1),
        D: b.map((value) => 3 * value + 1),
        S: a.map((value, row) => value - b[row]),
        L: a.map((_, row) => a[row - 2] ?? 0),
        W: a.map((_, row) => Math.sin(row)),
      }),
    );
    expect(warnings).toEqual([
      '5 columns left out as redundant: K is constant; D duplicates "B", up to its units; S is a weighted sum of "A", "B"; L copies "A" from 2 rows before; W is a deterministic function of its earlier rows.',
    ]);
    expect({ ...graph, warnings: [] }).toEqual(estimate(series));
  });

  test('the later column in the given order is left out', () => {
    expect(estimate(withDuplicate).nodes).toEqual(['A', 'B', 'C']);
    expect(estimate({ ...withDuplicate, nodes: ['Z', 'A', 'B', 'C'] }).nodes).toEqual(['Z', 'B', 'C']);
  });

  test.each([{ detrend: true }, { difference: true }])('a linear column is left out with %o', (options) => {
    expect(estimate(appendColumns({ T: a.map((_, row) => row) }), options).nodes).toEqual(series.nodes);
  });

  test('a column that is constant within each recording is left out of a group', async () => {
    const recordings = [1, 2].map((seed) =>
      appendColumns({ K: a.map(() => seed) }, simulateLinear(WEIGHTS, { rows: 300, seed })),
    );
    const { learned } = await learnGroup(recordings);
    expect(findDiagnostic(learned, 'redundant').columns).toEqual([
      { node: 'K', reason: 'is constant within each recording' },
    ]);
  });

  test('a column that only a left-out column determines is kept', () => {
    const copies = { K: a.map((_, row) => a[row - 2] ?? 0), L: a.map((_, row) => a[row - 4] ?? 0) };
    expect(estimate(appendColumns(copies)).nodes).toEqual([...series.nodes, 'L']);
  });

  test('a shared extreme outlier does not make columns duplicates', () => {
    expect(estimate(mapCells(series, (value, row) => (row === 50 ? -1e9 : value))).nodes).toEqual(series.nodes);
  });

  test('the series is rejected if no endogenous column is left', () => {
    expect(() => estimate({ nodes: ['A', 'Z'], columns: [a, a] }, { inputs: ['A'] })).toThrow(
      /No endogenous column is left: "Z" duplicates "A"/,
    );
  });

  test('log, inputs and a structural matrix may include one', async () => {
    const withConstant = appendColumns({ K: a.map(() => 2) });
    expect(estimate(withConstant, { log: ['K'], inputs: ['K'] }).nodes).toEqual(series.nodes);
    const weights = [
      [0, 0, 3, 1],
      [0, 0, 0, 0],
      [3, 0, 0, 2],
      [1, 0, 2, 0],
    ];
    const result = await learn(withDuplicate, { structure: { weights }, rate: 1, model: 'plain' });
    expect(result.nodes).toEqual(series.nodes);
    expect(result.settings.structure.nodes).toEqual(withDuplicate.nodes);
  });

  test('knowledge or a tested edge that refers to one is rejected with the reason', async () => {
    const message = /left out: "Z" duplicates "A"/;
    await expect(learn(withDuplicate, { knowledge: { require: ['Z -> B'] } })).rejects.toThrow(message);
    await expect(learn(withDuplicate, { knowledge: { require: ['Q -> B'] } })).rejects.toThrow(/Unknown node "Q"/);
    await expect(fitGraph(createGraph('AZBC', 'ZB BC'), withDuplicate)).rejects.toThrow(message);
    const { nodes } = await fitGraph(createGraph('AZBC', 'AB BC'), withDuplicate, { rate: 1, model: 'plain' });
    expect(nodes).toEqual(series.nodes);
  });
});

describe('screens on a long series', () => {
  const ROW_COUNT = 100_000;
  const drawNormal = createNormalSampler(1);
  const noise = { nodes: [...'ABCDE'], columns: [...'ABCDE'].map(() => Array.from({ length: ROW_COUNT }, drawNormal)) };
  const [first, second] = noise.columns;
  const replaceLastColumn = (getValue) => ({
    ...noise,
    columns: noise.columns.with(4, noise.columns[4].map(getValue)),
  });
  const UNSCREENED = { screen: false, season: 'none' };
  const prepareWithSecondHalf = (getValue) =>
    prepareSample(
      replaceLastColumn((value, row) => (row < ROW_COUNT / 2 ? value : getValue(value, row))),
      UNSCREENED,
    ).sample;

  test('a column that differs from another only between the tested blocks is kept', () => {
    const partialCopy = replaceLastColumn((value, row) => (row > 6000 && row < 7000 ? value : first[row]));
    expect(prepareSample(partialCopy, UNSCREENED).redundantColumns).toEqual([]);
  });

  test('an outlier is excluded from a column that is constant only at the start', () => {
    const lateStart = replaceLastColumn((value, row) => (row < 3000 ? 0 : row === 50_000 ? 30 : value));
    expect(getFindingCodes(prepareSample(lateStart, { season: 'none' }))).toEqual(['outliers']);
  });

  test('skewness, interactions, heteroscedasticity and lags in the second half are detected', () => {
    const skewed = replaceLastColumn((value, row) => (row < ROW_COUNT / 2 ? 10 + value : 10 * Math.exp(value)));
    expect(getFindingCodes(prepareSample(skewed, UNSCREENED))).toContain('skewed');
    const sample = prepareWithSecondHalf((value, row) => value + first[row - 3] + 3 * first[row - 1] * second[row - 1]);
    expect(hasPredictiveInteraction(sample, false)).toBe(true);
    expect(Math.max(...sample.sandwich.lagged)).toBeGreaterThan(1.5);
    expect(diagnoseResiduals(sample, sample.residuals).laggedEffects).toMatchObject([{ rows: 3 }]);
  });

  test.each([0, ROW_COUNT / 2])('a season that starts at row %i stays in phase to the end', (start) => {
    const period = 37.3;
    const seasonal = replaceLastColumn(
      (value, row) => value + (row < start ? 0 : Math.sin((2 * Math.PI * row) / period)),
    );
    const { cycles } = prepareSample(seasonal, { screen: false });
    expect(cycles).toHaveLength(1);
    expect(Math.abs(ROW_COUNT / cycles[0].rows - ROW_COUNT / period)).toBeLessThan(0.03);
  });

  test('the fMRI evidence uses rows up to the end', () => {
    const { panel } = prepareSample(noise, UNSCREENED).sample;
    const { rows, times, recordings } = truncatePanel(panel);
    expect([times.length, recordings.at(-1).end, times.at(-1)]).toEqual([5000, 5000, ROW_COUNT - 1]);
    expect(rows.slice(-5)).toEqual(panel.rows.slice(-5));
  });
});

describe('a stop during preprocessing', () => {
  const contaminated = mapCells(series, (value, row, node) => {
    if (row % 17 === node) return Number.NaN;
    return row === 100 && node === 0 ? 40 : value + row / 50 + 2 * Math.sin((2 * Math.PI * row) / 12);
  });

  test('gives a sample at every pause, with the findings of the finished steps', () => {
    const outcomes = new Set();
    for (let pauseCount = 0, isStopped = true; isStopped; pauseCount++) {
      const coroutine = preprocessSeries(contaminated, {});
      let step = coroutine.next();
      for (let pause = 0; pause < pauseCount && !step.done; pause++) step = coroutine.next();
      isStopped = !step.done;
      while (!step.done) step = coroutine.throw(new StoppedError());
      expect(step.value.sample.getMoments(1).products[0].every(Number.isFinite)).toBe(true);
      outcomes.add(`${getFindingCodes(step.value)} ${step.value.isScreened}`);
    }
    expect([...outcomes]).toEqual([
      'gaps false',
      'gaps,outliers false',
      'gaps,outliers,season false',
      'gaps,outliers,season,trend false',
      'gaps,outliers,season,trend true',
    ]);
  });

  test('an aborted signal skips the screens, but not a requested season', async () => {
    const signal = AbortSignal.abort();
    expect(getFindingCodes(await startJob(contaminated, { signal, season: 12 }))).toEqual(['gaps', 'season']);
    expect((await learn(contaminated, { signal })).status).toBe('interrupted');
  });
});
