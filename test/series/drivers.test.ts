import { describe, expect, test } from 'vitest';
import { createSeededRandom } from '../../src/core/random.ts';
import { estimate, learn } from '../../src/index.ts';
import {
  createNormalSampler,
  findCoefficient,
  findDiagnostic,
  formatEdges,
  formatTrueEdges,
  getDiagnosticCodes,
  getProbability,
  mapCells,
  removeSelfLoops,
  runLearnCommand,
  simulateLinear,
} from './support.ts';

const CHAIN = { AA: 0.7, AB: 0.6, BB: 0.5, BC: -0.6, CC: 0.6 };
const series = simulateLinear(CHAIN, { rows: 500 });
/** In 500 rows the distributed-lag model keeps some weight, which leaves the rate open. */
const listDataDiagnostics = (result) => getDiagnosticCodes(result).filter((code) => code !== 'rate-open');

describe('an input', () => {
  const drawNormal = createNormalSampler(3);
  const simulateWithInput = (getInput) => simulateLinear({ ...CHAIN, UA: 0.8 }, { rows: 600, inputs: { U: getInput } });
  const getSquareWave = (step) => Math.floor((step + 100) / 10) % 2;

  test.each([
    ['noise', () => drawNormal()],
    ['a square wave', getSquareWave],
    ['a sinusoid', (step) => Math.sin((2 * Math.PI * step) / 24)],
    ['a step', (step) => 2 * Number(step > 300)],
    ['a ramp', (step) => step / 200],
    ['a rare pulse', (step) => 10 * Number(step % 97 === 50)],
  ])('that is %s has no incoming edge, and its effect is estimated', async (_, getInput) => {
    const result = await learn(simulateWithInput(getInput), { inputs: ['U'] });
    expect(formatEdges(result.sure)).toBe(`${formatTrueEdges(CHAIN)} UA`);
    expect(['AU', 'BU', 'CU'].map((edge) => getProbability(result, edge))).toEqual([0, 0, 0]);
    const { value, valueError } = findCoefficient(result.best, 'UA');
    expect(Math.abs(value - 0.8)).toBeLessThan(3 * valueError);
    expect(listDataDiagnostics(result)).toEqual([]);
  });

  test("does not hide a variable's own trend", async () => {
    const trending = mapCells(
      simulateWithInput(getSquareWave),
      (value, row, node) => value + (node === 2 ? row / 40 : 0),
    );
    const result = await learn(trending, { inputs: ['U'] });
    expect([findDiagnostic(result, 'trend').nodes, formatEdges(result.sure)]).toEqual([
      ['C'],
      `${formatTrueEdges(CHAIN)} UA`,
    ]);
  });

  test('is named by --inputs', () => {
    const { best, settings } = runLearnCommand(simulateWithInput(getSquareWave), '--inputs', 'U');
    expect([formatEdges(best.directed), settings.inputs]).toEqual([`${formatTrueEdges(CHAIN)} UA`, ['U']]);
  });
});

describe('logarithms', () => {
  test('are applied automatically to the columns that need them, and recover their coefficients', async () => {
    const result = await learn(mapCells(series, (value, _, node) => (node > 0 ? Math.exp(value) : value)));
    expect([findDiagnostic(result, 'logarithms').nodes, formatEdges(result.sure)]).toEqual([
      ['B', 'C'],
      formatTrueEdges(CHAIN),
    ]);
    const { value, valueError } = findCoefficient(result.best, 'BC');
    expect(Math.abs(value - CHAIN.BC)).toBeLessThan(3 * valueError);
  });

  test('are not applied with --log none', () => {
    const skewed = mapCells(series, (value) => Math.exp(value / 2));
    const [defaultCodes, disabledCodes] = [[], ['--log', 'none']].map((flags) =>
      listDataDiagnostics(runLearnCommand(skewed, ...flags)),
    );
    expect([defaultCodes, disabledCodes.includes('logarithms'), disabledCodes.includes('skewed')]).toEqual([
      ['logarithms'],
      false,
      true,
    ]);
  });

  test('are not applied to additive flows', async () => {
    const drawNormal = createNormalSampler(3);
    const drawInflow = () => 0.1 + drawNormal() ** 6;
    const discharges = [[1], [1]];
    for (let row = 1; row < 2000; row++) {
      const [upstream, downstream] = discharges.map((simulateFlow) => simulateFlow[row - 1]);
      discharges[0].push(0.7 * upstream + drawInflow());
      discharges[1].push(0.5 * downstream + 0.6 * upstream + 0.1 * drawInflow());
    }
    const result = await learn({ nodes: ['A', 'B'], columns: discharges });
    expect(getDiagnosticCodes(result)).toContain('skewed');
    expect(findCoefficient(result.best, 'AB').value).toBeCloseTo(0.6, 1);
  });

  test('are not recommended after they failed to remove the skew', async () => {
    const heteroscedastic = mapCells(series, (value, row) => Math.exp(value * (row % 200 < 40 ? 0.6 : 0.1)));
    const { logsTried, cure } = findDiagnostic(await learn(heteroscedastic), 'skewed');
    expect([logsTried, cure]).toEqual([true, undefined]);
  });

  test('--log undoes an exponential', async () => {
    const { best } = runLearnCommand(
      mapCells(series, (value, _, node) => (node > 0 ? Math.exp(value) : value)),
      '--log',
      'B,C',
    );
    const expectedCoefficients = (await learn(series)).best.coefficients;
    expect(best.coefficients).toMatchObject(
      expectedCoefficients.map(({ edge, value }) => ({ edge, value: expect.closeTo(value, 3) })),
    );
  });

  test('of a nonpositive value are rejected', async () => {
    await expect(learn(series, { log: ['B'] })).rejects.toThrow(/"B"/);
  });
});

describe('a season', () => {
  const independent = simulateLinear({ AA: 0.5, BB: 0.5, CC: 0.5 }, { rows: 300 });
  const seasonal = mapCells(independent, (value, row, node) => value + 3 * Math.sin((2 * Math.PI * row) / 15 + node));

  test.each([[[]], [['--season', '15']]])('is removed and reported with %j', (flags) => {
    const result = runLearnCommand(seasonal, ...flags);
    expect(formatEdges(result.best.directed)).toBe('AA BB CC');
    expect(findDiagnostic(result, 'season').cycles).toMatchObject([{ rows: expect.closeTo(15, 1) }]);
  });

  test('is kept with --season none', () => {
    const result = runLearnCommand(seasonal, '--season', 'none', '--rate', '1', '--model', 'plain');
    expect(getDiagnosticCodes(result)).not.toContain('season');
    expect(removeSelfLoops(result.best.directed)).not.toEqual([]);
  });
});

test('outliers are reported and treated as missing, unless screen is false', async () => {
  const cells = [
    { node: 'B', row: 1, value: -999 },
    { node: 'A', row: 40, value: -999 },
    { node: 'A', row: 41, value: -999 },
    { node: 'C', row: 200, value: 35 },
    { node: 'B', row: 500, value: 1e6 },
  ];
  const contaminated = mapCells(
    series,
    (value, row, node) => cells.find((cell) => cell.node === 'ABC'[node] && cell.row === row + 1)?.value ?? value,
  );
  const result = await learn(contaminated);
  expect(findDiagnostic(result, 'outliers').cells).toEqual(cells);
  expect(formatEdges(result.best.directed)).toBe(formatTrueEdges(CHAIN));
  const unscreened = await learn(contaminated, { screen: false, rate: 1, model: 'plain' });
  expect(getDiagnosticCodes(unscreened)).not.toContain('outliers');
  expect(formatEdges(unscreened.best.directed)).not.toBe(formatTrueEdges(CHAIN));
});

test('an extreme outlier is detected in any row', () => {
  for (const row of [...series.columns[0].keys()].map((index) => index + 1).filter((row) => row < 80 || row > 495)) {
    const { warnings } = estimate(
      mapCells(series, (value, index, node) => (node === 0 && index + 1 === row ? 1e6 : value)),
    );
    expect(warnings).toEqual([`1 outlier set aside as missing: A in row ${row} (1000000).`]);
  }
});

test.each([[[250, 250]], [Array(8).fill(-250)], [[100, 50, 200]], [[30, 60, 90, 20]]])(
  'all of the outlier run %j is treated as missing, and no adjacent value',
  async (values) => {
    const result = await learn(
      mapCells(simulateLinear(CHAIN), (value, row, node) => (node === 0 && values[row - 100]) || value),
    );
    expect(findDiagnostic(result, 'outliers').cells).toEqual(
      values.map((value, index) => ({ node: 'A', row: 101 + index, value })),
    );
    expect(formatEdges(result.best.directed)).toBe(formatTrueEdges(CHAIN));
  },
);

test('an innovation outlier is not classified as an additive outlier', async () => {
  const [drawNormal, levels] = [createNormalSampler(6), [0]];
  const getNextLevel = (step) =>
    levels[levels.push(0.7 * levels.at(-1) + drawNormal() + 40 * Number(step === 300)) - 1];
  const result = await learn(simulateLinear(CHAIN, { inputs: { A: getNextLevel } }));
  expect([formatEdges(result.sure), getDiagnosticCodes(result)]).toEqual([formatTrueEdges(CHAIN), []]);
});

describe('knowledge', () => {
  test('of the true signs causes no warning', async () => {
    const result = await learn(simulateLinear(CHAIN), { knowledge: { positive: ['* -> *'], negative: ['B -> C'] } });
    expect([formatEdges(result.best.directed), result.warnings]).toEqual([formatTrueEdges(CHAIN), []]);
  });

  test.each([
    ['negative', 'AB', -1],
    ['positive', 'BC', 1],
  ])('that wrongly constrains an edge to be %s is satisfied, and its cost is reported', async (key, edge, sign) => {
    const result = await learn(series, { knowledge: { [key]: [[...edge]] } });
    expect(result.best.directed).toContainEqual([...edge]);
    // The distributed-lag model holds the sum over lags at the bound.
    expect(sign * findCoefficient(result.best, edge).value).toBeGreaterThanOrEqual(0);
    expect(getDiagnosticCodes(result)).toContain('knowledge-cost');
  });

  test('of one sign determines those that an even rate leaves unidentified', async () => {
    const { best } = await learn(simulateLinear(CHAIN, { rate: 2 }), { rate: 2, knowledge: { negative: ['A -> A'] } });
    expect(best.coefficients.map(({ value, signGroup }) => [Math.sign(value), signGroup])).toEqual(
      Object.values(CHAIN).map((weight) => [-Math.sign(weight), undefined]),
    );
  });

  test('that a node is exogenous leaves it only its self-loop', async () => {
    const result = await learn(series, { rate: 1, model: 'plain', knowledge: { exogenous: ['B'] } });
    expect(['AB', 'CB', 'BB'].map((edge) => getProbability(result, edge))).toEqual([0, 0, 1]);
  });
});

describe('uneven times', () => {
  /** dA = −0.5·A dt + dW and dB = (0.8·A − 0.4·B) dt + dW′, by Euler steps, at random times about a unit apart. */
  function simulateFlow(rowCount) {
    const [drawNormal, random, timeStep] = [createNormalSampler(2), createSeededRandom(3), 0.01];
    const [times, columns] = [[], [[], []]];
    let [a, b] = [0, 0];
    for (let step = 0, next = 1000; times.length < rowCount; step++) {
      [a, b] = [a - 0.5 * a * timeStep + 0.1 * drawNormal(), b + (0.8 * a - 0.4 * b) * timeStep + 0.1 * drawNormal()];
      if (step < next) continue;
      for (const [index, list] of [times, ...columns].entries()) list.push([step * timeStep, a, b][index]);
      next += 30 + Math.floor(140 * random());
    }
    return { nodes: ['A', 'B'], columns, times };
  }
  const expectRates = ({ best, rate }, unit) => {
    expect([rate, formatEdges(best.directed)]).toEqual([null, 'AA AB BB']);
    for (const [index, { value, valueError }] of best.coefficients.entries()) {
      expect(Math.abs(value - [-0.5, 0.8, -0.4][index] / unit)).toBeLessThan(3 * valueError);
      expect(valueError).toBeLessThan(0.06 / unit);
    }
  };

  test('that are fractional give the rates of continuous time', async () => {
    expectRates(await learn(simulateFlow(1000)), 1);
  });

  test("give rates in the clock's unit", async () => {
    const result = await learn({ ...simulateFlow(1000), clock: { step: 5, unit: 'minute' } });
    expect(result.fit.per).toBe('minute');
    expectRates(result, 5);
  });

  test("give rates in the unit of a file's time column", () => {
    const { columns, times } = simulateFlow(1000);
    expectRates(
      runLearnCommand({
        nodes: ['time', 'A', 'B'],
        columns: [times.map((time) => (time * 20).toFixed(1)), ...columns],
      }),
      20,
    );
  });

  test('that are integers give the coefficients of one step', async () => {
    const random = createSeededRandom(4);
    const { nodes, columns } = simulateLinear(CHAIN, { rows: 2000 });
    const times = [...columns[0].keys()].filter(() => random() < 0.6);
    const { best, rate, warnings } = await learn({
      nodes,
      times,
      columns: columns.map((column) => times.map((row) => column[row])),
    });
    expect([rate, formatEdges(best.directed), warnings]).toEqual([1, formatTrueEdges(CHAIN), []]);
    for (const { edge, value, valueError } of best.coefficients)
      expect(Math.abs(value - CHAIN[edge.join('')])).toBeLessThan(3 * valueError);
  });
});
