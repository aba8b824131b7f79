// Effects that change over time or with the level, and variables that were set from outside.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { learn, readSeries } from '../../src/index.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import {
  createNormalSampler,
  findCoefficient,
  findDiagnostic,
  formatCsv,
  formatEdges,
  getProbability,
  removeSelfLoops,
  simulateLinear,
} from './support.ts';

const model = 'distributed-lag';
const formatCrossEdges = (edges) => formatEdges(removeSelfLoops(edges));

/** Each of `equations` gives a node's value, less unit noise, from the previous row, the present one so far, and its index. */
function simulateEquations(equations, { rows = 600, seed = 1, held = {} } = {}) {
  const [nodes, drawNormal] = [Object.keys(equations), createNormalSampler(seed)];
  const states = [Object.fromEntries(nodes.map((name) => [name, 0]))];
  for (let row = 0; row < rows; row++) {
    const state = {};
    for (const name of nodes) state[name] = held[name] ?? equations[name](states[row], state, row) + drawNormal();
    states.push(state);
  }
  return { nodes, columns: nodes.map((name) => states.slice(1).map((state) => state[name])) };
}

/** A -> B has the coefficient `getCoefficient(row)`, and B -> C is constant. */
const simulateChange = (getCoefficient) =>
  simulateEquations({
    A: (past) => 0.5 * past.A,
    B: (past, _, row) => 0.5 * past.B + getCoefficient(row) * past.A,
    C: (past) => 0.5 * past.C + 0.4 * past.B,
  });

function expectRegimeValues(best, expectedValues) {
  const { regimes } = findCoefficient(best, 'AB');
  expect(regimes.map(({ regime }) => regime)).toEqual(Object.keys(expectedValues));
  for (const { regime, value, error } of regimes)
    expect(Math.abs(value - expectedValues[regime])).toBeLessThan(3 * error);
}

describe('regimes', () => {
  const signChange = simulateChange((row) => (row < 250 ? 0.5 : -0.5));

  test('a change of sign is located by default, and each regime has its true coefficient', async () => {
    const { changePoints, best, sure, fit } = await learn(signChange);
    expect(changePoints).toMatchObject([{ time: null, edges: [['A', 'B']] }]);
    expect(Math.abs(changePoints[0].row - 251)).toBeLessThanOrEqual(15);
    expect(formatCrossEdges(sure)).toBe('AB BC');
    expectRegimeValues(best, { 'period 1': 0.5, 'period 2': -0.5 });
    expect(fit.checks.find(({ name }) => name === 'stationarity').passed).toBe(false);
  });

  test('an edge that acts only between two change points is in the graph', async () => {
    const { changePoints, best } = await learn(
      simulateChange((row) => (row >= 200 && row < 400 ? 0.9 : 0)),
      { model },
    );
    expect(changePoints.map(({ row }) => Math.round(row / 50) * 50)).toEqual([200, 400]);
    expectRegimeValues(best, { 'period 1': 0, 'period 2': 0.9, 'period 3': 0 });
  });

  test.each([1, 2, 3])('a change of volatility alone is no change point: seed %i', async (seed) => {
    const { nodes, columns } = simulateLinear({ AA: 0.6, AB: 0.4, BB: 0.5 }, { rows: 500, seed });
    const scaled = columns.map((column) => column.map((value, row) => value * (row < 300 ? 1 : 3)));
    expect((await learn({ nodes, columns: scaled }, { model })).changePoints).toEqual([]);
  });

  test('a model with constant coefficients reports the change, with the remedy', async () => {
    const result = await learn(signChange, { model: 'plain', rate: 1 });
    expect(findDiagnostic(result, 'regimes')).toMatchObject({ isModeled: false, cure: { options: { model } } });
  });

  const addColumn = (name, getCell) => ({
    nodes: [name, ...signChange.nodes],
    columns: [signChange.columns[0].map((_, row) => getCell(row)), ...signChange.columns],
  });
  const getDate = (row) => new Date(Date.UTC(2020, 0, 1 + row)).toJSON().slice(0, 10);

  test.each([
    ['date', getDate, getDate(250), getDate(250)],
    ['date', getDate, '251', getDate(250)],
    ['year', (row) => 1400 + row, '1650', 1650],
    ['time', (row) => row / 2, 'row 251', 125],
  ])('--break is a time or a row number: case %#', async (name, getCell, breakpoint, time) => {
    const series = await readSeries(formatCsv(addColumn(name, getCell)));
    const { changePoints } = await learn(series, { model, lags: 1, break: [breakpoint] });
    expect(changePoints).toMatchObject([{ row: 251, time, edges: [['A', 'B']] }]);
  });

  test('--break none turns the detection off, and a break outside the series is rejected', async () => {
    expect((await learn(signChange, { model, lags: 1, break: ['none'] })).changePoints).toEqual([]);
    await expect(learn(signChange, { break: ['2020-01-01'] })).rejects.toThrow('a row number from 2 to 600');
    await expect(learn(signChange, { break: [3] })).rejects.toThrow('"period 1" has 1 transition(s)');
  });

  test('--regime reads labels that recur', () => {
    const isWinter = (row) => row % 100 < 40;
    const { nodes, columns } = simulateChange((row) => (isWinter(row) ? -0.5 : 0.5));
    const labels = columns[0].map((_, row) => (isWinter(row) ? 'winter' : row < 500 ? 'summer' : 'Summer'));
    const input = formatCsv({ nodes: ['season', ...nodes], columns: [labels, ...columns] });
    const flags = ['learn', '-', '--regime', 'season', '--model', model, '--json'];
    const { best, changePoints } = JSON.parse(runMsl(flags, { input }).stdout);
    expectRegimeValues(best, { winter: -0.5, summer: 0.5 });
    expect(changePoints.slice(0, 2)).toMatchObject([
      { row: 41, regime: 'summer' },
      { row: 101, regime: 'winter' },
    ]);
    expect(runMsl(flags, { input: input.replace('\nsummer,', '\n,') }).stderr).toMatch(/42.*a label in every row/);
  });
});

describe('curves', () => {
  test('a threshold gives no indirect edge', async () => {
    const applyThreshold = (value) => (value > 1 ? 2 : 0);
    const { best } = await learn(
      simulateEquations({
        A: (past) => 0.5 * past.A,
        B: (past) => 0.5 * past.B + applyThreshold(past.A),
        C: (past) => 0.5 * past.C + applyThreshold(past.B),
      }),
    );
    expect(formatCrossEdges(best.directed)).toBe('AB BC');
  });

  test('a U-shape is in the units of the data, and acts on the level although a season is removed', async () => {
    const computeDemand = (temperature) => 0.8 * Math.abs(temperature - 20);
    const { nodes, columns } = simulateEquations({
      A: (_, __, row) => 20 + 4 * Math.sin((2 * Math.PI * row) / 50),
      B: (past, _, row) => (row > 0 ? computeDemand(past.A) : 0),
    });
    const { curve } = findCoefficient((await learn({ nodes, columns }, { model, season: 50 })).best, 'AB');
    const [low, , , , high] = curve.slice(0, 5).with(0, curve[1]);
    for (const { level, value } of [low, high]) {
      const [corner, expectedRise] = [curve[2], computeDemand(level) - computeDemand(curve[2].level)];
      expect(Math.abs(value - corner.value - expectedRise)).toBeLessThan(0.8);
      expect(expectedRise).toBeGreaterThan(1.2);
    }
  });
});

describe('interventions', () => {
  const chain = { A: () => 0, B: (_, present) => 0.8 * present.A, C: (_, present) => 0.8 * present.B };
  const names = ['control', 'A', 'B', 'C'];
  const recordings = names.map((name, seed) =>
    simulateEquations(chain, { rows: 500, seed: seed + 1, held: { [name]: 0 } }),
  );

  test('knock-outs orient a chain that settles within the row, which observation leaves open', async () => {
    const directory = createTempDirectory({
      ...Object.fromEntries(recordings.map((series, index) => [`${names[index]}.csv`, formatCsv(series)])),
      'targets.txt': 'recording,target\nA,A\nB,B\nC,C\n',
    });
    const [paths, table] = [names.map((name) => join(directory, `${name}.csv`)), join(directory, 'targets.txt')];
    const runLearn = () => runMsl(['learn', ...paths, '--interventions', table, '--json']);
    const { sure, best } = JSON.parse(runLearn().stdout);
    expect([formatCrossEdges(sure), formatCrossEdges(best.directed)]).toEqual(['AB BC', 'AB BC']);
    expect(findCoefficient(best, 'AB').value).toBeCloseTo(0.8, 1);
    expect(getProbability(await learn(recordings[0], { model }), 'AB')).toBeLessThan(0.9);
    writeFileSync(table, 'recording,target\nA,A\nB,D\n');
    expect(runLearn().stderr).toMatch(/3.*no variable "D"/);
  });

  test('a confounded pair that knock-outs leave unchanged has no sure edge', async () => {
    const confounded = { H: () => 0, A: (_, present) => present.H, B: (_, present) => present.H };
    const series = ['control', 'A', 'B'].map((name, seed) => {
      const { nodes, columns } = simulateEquations(confounded, { rows: 300, seed: seed + 1, held: { [name]: 5 } });
      return { nodes: nodes.slice(1), columns: columns.slice(1), targets: seed > 0 ? [name] : [] };
    });
    expect(formatCrossEdges((await learn(series)).sure)).toBe('');
  });

  test('a mechanistic model, or an unknown target, is rejected', async () => {
    const setTargets = (target) =>
      recordings.map((series, index) => ({ ...series, targets: index === 1 ? [target] : [] }));
    await expect(learn(setTargets('A'), { rate: 2 })).rejects.toThrow('require the distributed-lag model');
    await expect(learn(setTargets('a'))).rejects.toThrow('no such variable');
  });
});
