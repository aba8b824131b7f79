import { describe, expect, test } from 'vitest';
import { readSeries } from '../../src/formats/series/read.ts';
import { estimate } from '../../src/series/estimate.ts';
import { fitGraph } from '../../src/series/fit-graph.ts';
import { learn, startJob } from '../../src/series/learn.ts';
import { computeNormalQuantile } from '../../src/series/numeric/distributions.ts';
import {
  createGraph,
  createNormalSampler,
  findCoefficient,
  formatEdges,
  mapCells,
  removeSelfLoops,
  simulateLinear,
  sumValues,
} from './support.ts';

const CHAIN = { AA: 0.6, BB: 0.5, CC: 0.6, AB: 0.5, BC: -0.5 };
const QUICK_OPTIONS = { rate: 1, model: 'plain' };

async function findFinding(series, expectedCode, options = {}) {
  return (await startJob(series, options)).findings.find(({ code }) => code === expectedCode);
}

describe('steps and pulses', () => {
  const simulateInput = (getInput, weight = 1.5) =>
    simulateLinear({ ...CHAIN, UA: weight }, { rows: 300, inputs: { U: (step) => Number(getInput(step)) } });
  const stepSeries = simulateInput((step) => step >= 180);
  const getInputNames = ({ sample: { panel } }) => panel.inputs.map((node) => panel.nodes[node]);

  test('a step is an input, and its coefficient is estimated', async () => {
    const result = await learn(stepSeries, QUICK_OPTIONS);
    expect(result.diagnostics).toContainEqual(expect.objectContaining({ code: 'indicators', nodes: ['U'] }));
    expect(formatEdges(removeSelfLoops(result.sure))).toBe('AB BC UA');
    expect(Math.abs(findCoefficient(result.best, 'UA').value - 1.5)).toBeLessThan(0.4);
  });

  test('the response to a pulse of one row is not an outlier', async () => {
    const series = simulateLinear(
      { BB: 0.5, CC: 0.5, BC: 0.5, UA: 30 },
      { rows: 300, inputs: { U: (step) => Number(step === 100) } },
    );
    expect(await findFinding(series, 'outliers', { inputs: ['none'] })).toMatchObject({ cells: [{ node: 'A' }] });
    expect(await findFinding(series, 'outliers')).toBeUndefined();
  });

  test('the option, required edges and the tested graph keep it a variable', async () => {
    expect(getInputNames(await startJob(stepSeries, { inputs: ['C'] })).sort()).toEqual(['C', 'U']);
    expect(getInputNames(await startJob(stepSeries, { inputs: ['none', 'C'] }))).toEqual(['C']);
    expect(getInputNames(await startJob(stepSeries, { knowledge: { require: ['A -> U'] } }))).toEqual([]);
    const { graph } = await fitGraph(createGraph('ABCU', 'AB BC AU'), stepSeries, QUICK_OPTIONS);
    expect(formatEdges(removeSelfLoops(graph.directed))).toBe('AB AU BC');
    const [recording] = await readSeries('x,y\n1.5,2\n0.2,7\n3.1,4\n', 'a.csv', { inputs: ['none'] });
    expect(recording.inputs).toBeUndefined();
  });

  test('binary responses, and rare switches among binary signals, are variables', async () => {
    const binarize = (maxNode) =>
      mapCells(stepSeries, (value, _, node) => (node <= maxNode ? Number(value > 0.5) : value));
    expect(getInputNames(await startJob(binarize(0), {}))).toEqual(['U']);
    expect(getInputNames(await startJob(binarize(2), {}))).toEqual([]);
  });
});

describe('filled-in values', () => {
  const series = simulateLinear(CHAIN, { rows: 601 });
  const [valuesOfA] = series.columns;
  const replaceA = (transform) => mapCells(series, (value, row, node) => (node === 0 ? transform(value, row) : value));
  const selectRows = (source, rows) => ({
    ...source,
    columns: source.columns.map((column) => rows.map((row) => column[row])),
  });
  const carried = replaceA((_, row) => valuesOfA[row - (row % 3)]);
  const doubledRows = [...valuesOfA.keys()].flatMap((row) => [row, row]);

  test.each([
    ['carried', carried],
    [
      'interpolated',
      replaceA((value, row) => {
        const [start, fraction] = [row - (row % 3), (row % 3) / 3];
        const filledValue = fraction ? (1 - fraction) * valuesOfA[start] + fraction * valuesOfA[start + 3] : value;
        return Number(filledValue.toFixed(4));
      }),
    ],
  ])('%s values are named, and missing', async (method, filled) => {
    const { findings, sample } = await startJob(filled, {});
    expect(findings[0]).toMatchObject({ code: 'filled', columns: [{ node: 'A', method, count: 400 }], copiedRows: 0 });
    const missingCells = [...sample.panel.rows.keys()].filter((cell) => Number.isNaN(sample.panel.rows[cell]));
    const node = sample.panel.nodes.indexOf('A');
    expect(missingCells).toEqual([...valuesOfA.keys()].filter((row) => row % 3).map((row) => 3 * row + node));
    expect(await findFinding(filled, 'filled', { screen: false })).toBeUndefined();
  });

  test('a mostly filled column can still be differenced', async () => {
    expect((await startJob(carried, { difference: true })).sample.missingShare).toBeLessThan(0.01);
  });

  test.each([
    ['continuous', series],
    ['ordinal', mapCells(series, Math.round)],
  ])('doubled %s rows give the sample of the original rows', async (_, original) => {
    // An honest repeat of a whole ordinal row is not what this tests.
    const isDistinct = (row) => original.columns.some((column) => column[row] !== column[row - 1]);
    const rows = doubledRows.filter(isDistinct);
    const { findings, sample } = await startJob(selectRows(original, rows), {});
    expect(findings[0]).toEqual({ code: 'filled', columns: [], copiedRows: rows.length / 2, spacing: 2 });
    const { panel } = (await startJob(selectRows(original, [...new Set(rows)]), {})).sample;
    expect([sample.panel.rows, sample.panel.gaps]).toEqual([panel.rows, panel.gaps]);
  });

  test('copied weekends keep their times, and an outlier keeps its row number', async () => {
    const rows = [...valuesOfA.keys()].map((row) => row - Math.max(0, (row % 7) - 4));
    const weekdays = selectRows(
      replaceA((value, row) => (row === 72 ? 40 : value)),
      rows,
    );
    const { findings, sample } = await startJob(weekdays, {});
    expect([...sample.panel.gaps.subarray(1, 7)]).toEqual([1, 1, 1, 1, 3, 1]);
    expect(findings.find(({ code }) => code === 'outliers')).toMatchObject({ cells: [{ node: 'A', row: 73 }] });
  });

  test.each([
    ['binary', (value) => Number(value > 0)],
    ['ordinal', (value) => Math.round(value) / 1.37],
    ['count', (value) => Math.floor(Math.exp(value))],
    ['floored', (value) => Math.max(value, 0.3)],
    ['rounded', (value) => Number(value.toFixed(1))],
    ['two-digit', (value) => Number((10 + Math.exp(1.5 * value)).toPrecision(2))],
    ['slow and rounded', (value, row) => Math.round(row / 4 + value / 10)],
    ['smooth', (_, row) => Number(Math.sin(row / 50).toFixed(3))],
    ['sawtooth', (value, row) => (row % 20) * 15 + (row % 20 ? 0 : value)],
  ])('the %s column is not filled in', async (_, transform) => {
    expect(await findFinding(replaceA(transform), 'filled')).toBeUndefined();
  });

  test('a low-pass filter is named, and a cycle or a double integral is not', async () => {
    const binomialWeights = [1, 8, 28, 56, 70, 56, 28, 8, 1];
    const filtered = replaceA((_, row) =>
      sumValues(binomialWeights.map((weight, lag) => weight * (valuesOfA[row - lag] ?? 0))),
    );
    expect(await findFinding(filtered, 'low-pass')).toEqual({ code: 'low-pass', nodes: ['A'] });
    const cycle = replaceA((value, row) => 300 * Math.sin(row / 2) + value);
    let [velocity, position] = [0, 0];
    const integral = replaceA((value) => {
      velocity += value;
      position += velocity;
      return position;
    });
    for (const unfiltered of [cycle, integral]) expect(await findFinding(unfiltered, 'low-pass')).toBeUndefined();
  });
});

describe('transforms', () => {
  const series = mapCells(simulateLinear(CHAIN, { rows: 200 }), (value) => Math.exp(value));
  const getPanel = async (source, options) => (await startJob(source, { screen: false, ...options })).sample.panel;
  const [valuesOfA] = series.columns;

  test.each([
    [{ transform: ['A=log'] }, Math.log],
    [{ log: ['A'], transform: ['A=log1p'] }, Math.log1p],
    [{ transform: ['A=log', 'A=sqrt'] }, Math.sqrt],
    [{ transform: ['A=difference', 'A=log'] }, (value, row) => Math.log(value / valuesOfA[row - 1])],
    [{ difference: true, transform: ['B', 'C=none'] }, (value, row) => value - valuesOfA[row - 1]],
    [
      { transform: ['A=rank'] },
      (value) => computeNormalQuantile((valuesOfA.filter((other) => other < value).length + 0.5) / 200),
    ],
  ])('%j equals the transformed data', async (options, transform) => {
    const transformed = mapCells(series, (value, row, node) => (node === 0 ? transform(value, row) : value));
    const expected = await getPanel(transformed, { log: ['none'] });
    const actual = await getPanel(series, { log: ['none'], ...options });
    expect(actual.nodes).toEqual(expected.nodes);
    expect(actual.scales).toEqual(expected.scales.map((scale) => expect.closeTo(scale, 9)));
    expect([...actual.rows]).toEqual([...expected.rows].map((value) => (value ? expect.closeTo(value, 9) : value)));
  });

  test('the automatic logarithm leaves a named column alone', async () => {
    expect((await findFinding(series, 'logarithms')).nodes).toEqual(['A', 'B', 'C']);
    expect(await findFinding(series, 'logarithms', { transform: ['*=none'] })).toBeUndefined();
  });

  test('a zero under log is refused with a remedy that works', () => {
    const counts = mapCells(series, (value, _, node) => (node === 1 ? Math.floor(value) : value));
    expect(() => estimate(counts, { log: ['*'] })).toThrow(/column "B": 0 is not positive.*--transform "B=log1p"/);
    expect(estimate(counts, { log: ['*'], transform: ['B=log1p'] }).warnings[0]).toMatch(
      /scale for A\b.* C \(log\); B \(log1p\)/,
    );
  });

  test.each([
    ['A=lgo', /no kind "lgo"/],
    ['A', /expects NAMES=KIND/],
    ['Z=log', /"transform" matches no variable: "Z"/],
    ['A=sqrt', /is negative/],
    ['A=log1p', /is not above -1/],
  ])('%s is refused', (item, message) => {
    expect(() => estimate(simulateLinear(CHAIN, { rows: 100 }), { transform: [item] })).toThrow(message);
  });
});

describe('censored cells', () => {
  const drawNormal = createNormalSampler(3);
  const normalValues = Array.from({ length: 3000 }, drawNormal);
  const computeMean = (values) => sumValues(values) / values.length;
  async function readWithNotes(lines, options = {}) {
    const notes = [];
    const [recording] = await readSeries(lines.join('\n'), 'a.csv', { ...options, onNote: (note) => notes.push(note) });
    return { ...recording, notes: notes.join('\n') };
  }

  test.each([
    ['<0.5', (value) => value < 0.5, Math.exp, Math.log],
    ['<= 2', (value) => value <= 2, Math.exp, Math.log],
    ['>1', (value) => value > 1, Number, Number],
  ])('%s is read as the mean of the values that it hides', async (cell, isCensored, fromNormal, toNormal) => {
    // The first row is censored, and must not be taken for a header.
    const values = normalValues.slice(normalValues.findIndex((value) => isCensored(fromNormal(value)))).map(fromNormal);
    const lines = values.map((value) => `${isCensored(value) ? cell : value},${drawNormal()}`);
    const { nodes, columns, notes } = await readWithNotes(['x,y', ...lines]);
    const hiddenValues = values.filter(isCensored);
    expect(nodes).toEqual(['x', 'y']);
    expect([...columns[0]]).toEqual(values.map((value) => (isCensored(value) ? columns[0][0] : value)));
    expect(toNormal(columns[0][0])).toBeCloseTo(computeMean(hiddenValues.map(toNormal)), 1);
    expect(notes).toContain(`${hiddenValues.length} of "x" ${cell[0] === '<' ? 'left' : 'right'}-censored`);
  });

  test('a long table is estimated by variable, and a measured value at the limit is kept', async () => {
    const cells = { x: ['0.5', '<0.5', '0.9', '1.4', '0.7'], y: ['30', '2', '<0.5', '170', '9'] };
    const wide = await readWithNotes(['x,y', ...cells.x.map((cell, row) => `${cell},${cells.y[row]}`)]);
    const lines = ['x', 'y'].flatMap((name) => cells[name].map((cell, row) => `2020-01-0${row + 1},${name},${cell}`));
    expect((await readWithNotes(['date,variable,value', ...lines], { layout: 'long' })).columns).toEqual(wide.columns);
    expect(wide.columns[0][0]).toBe(0.5);
    expect(wide.columns[0][1]).toBeLessThan(0.5);
  });

  test('decimal commas are read, a code can be missing, and other text is refused', async () => {
    const lines = ['x;y', '1,5;2,5', '<0,5;1,5', '0,8;0,2', '2,5;3,1'];
    expect((await readWithNotes(lines)).notes).toContain('left-censored at 0.5');
    expect((await readWithNotes(lines, { missing: ['<0,5'] })).columns[0][1]).toBeNaN();
    await expect(readWithNotes([...lines, '<LOD;1,1'])).rejects.toThrow('"<LOD" is not a number');
  });
});
