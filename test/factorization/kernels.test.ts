import { describe, expect, test } from 'vitest';
import { Workspace } from '../../solvers/factorization/workspace.ts';
import { createSeededRandom } from '../../src/core/random.ts';

const sumValues = (values) => values.reduce((total, value) => total + value, 0);
const transposeRows = (rows) => rows.map((_, i) => rows.map((row) => row[i]));
const mapCells = (rows, transform) => rows.map((row, i) => row.map((value, j) => transform(value, i, j)));
const multiplyMatrices = (a, b) => mapCells(a, (_, i, j) => sumValues(a[i].map((value, k) => value * b[k][j])));
const mapRowsThenColumns = (rows, transform) => transposeRows(transposeRows(rows.map(transform)).map(transform));

// Sizes with and without padding, with narrow and wide panels, and with rows of more than one 64-bit mask.
describe.for([1, 8, 21, 70])('on %i nodes', (size) => {
  const random = createSeededRandom(size);
  const workspace = new Workspace(size, random);
  const { kernels, paddedSize } = workspace;

  function createRandomMatrix(generateCell = () => 2 * random() - 1) {
    const rows = Array.from({ length: size }, () => Array.from({ length: size }, () => Math.fround(generateCell())));
    return [rows, workspace.fill(workspace.allocateMatrix(), (i, j) => rows[i][j])];
  }

  /** The padding must stay 0. */
  function expectCells(matrix, rows, tolerance = 1e-4) {
    const errors = workspace
      .getCells(matrix)
      .map((value, index) => Math.abs(value - (rows[Math.floor(index / paddedSize)]?.[index % paddedSize] ?? 0)));
    expect(Math.max(...errors)).toBeLessThan(tolerance);
  }

  test.for([0.1, 1])('products accumulate into the output at density %f', (density) => {
    const [[a, addressA], [b, addressB], [c, addressC]] = [
      createRandomMatrix(() => (random() < density ? random() - 0.5 : 0)),
      createRandomMatrix(),
      createRandomMatrix(),
    ];
    expectCells(
      workspace.addProduct(addressC, addressA, addressB),
      mapCells(multiplyMatrices(a, b), (value, i, j) => value + c[i][j]),
    );
    expectCells(
      workspace.addCrossProduct(workspace.allocateMatrix(), addressA, addressB),
      multiplyMatrices(transposeRows(a), b),
    );
  });

  test('dot product, blending, centering and the Sinkhorn step match reference implementations', () => {
    const [[a, addressA], [b, addressB], [c, addressC]] = [
      createRandomMatrix(),
      createRandomMatrix(),
      createRandomMatrix(random),
    ];
    expect(kernels.computeDotProduct(addressA, addressB)).toBeCloseTo(
      sumValues(mapCells(a, (value, i, j) => value * b[i][j]).flat()),
      3,
    );
    kernels.blendMatrices(addressA, 0.5, addressB, -2);
    expectCells(
      addressA,
      mapCells(a, (value, i, j) => 0.5 * value - 2 * b[i][j]),
    );
    expectCells(
      workspace.centerMatrix(addressB),
      mapRowsThenColumns(b, (row) => row.map((value) => value - sumValues(row) / size)),
    );
    kernels.applySinkhornStep(addressC);
    expectCells(
      addressC,
      mapRowsThenColumns(c, (row) => row.map((value) => value / sumValues(row))),
      1e-6,
    );
  });

  test('row exponentiation approximates exp(score - row maximum)', () => {
    const [a, addressA] = createRandomMatrix(() => 40 * random());
    kernels.exponentiateRows(addressA, workspace.ones);
    expectCells(
      addressA,
      mapCells(a, (value, i) => Math.exp(value - Math.max(...a[i]))),
      0.01,
    );
  });

  test('derivatives match finite differences of the log-likelihood', () => {
    const [[counts, countsAddress], [evidence, evidenceAddress]] = [createRandomMatrix(random), createRandomMatrix()];
    const [gain, falseNegativeRate, falsePositiveRate] = [2, 0.2, 0.1];
    const computeLogLikelihood = (count, weight) => {
      const impliedProbability = 1 - Math.exp(-gain * count);
      const measuredProbability =
        impliedProbability * (1 - falseNegativeRate) + (1 - impliedProbability) * falsePositiveRate;
      return Math.abs(weight) * Math.log(weight > 0 ? measuredProbability : 1 - measuredProbability);
    };
    const computeDerivative = (count, i, j) =>
      (computeLogLikelihood(count + 1e-6, evidence[i][j]) - computeLogLikelihood(count, evidence[i][j])) / 1e-6;
    kernels.computeDerivatives(countsAddress, evidenceAddress, gain, falseNegativeRate, falsePositiveRate);
    expectCells(
      countsAddress,
      mapCells(counts, (...cell) => computeDerivative(...cell) / gain),
      0.02,
    );
  });

  test('a gradient step respects the bounds and resets the gradient', () => {
    const [[values, valuesAddress], [gradient, gradientAddress], [lowerBounds, lowerBoundsAddress]] = [
      createRandomMatrix(random),
      createRandomMatrix(),
      createRandomMatrix(() => random() / 2),
    ];
    kernels.applyGradientStep(
      valuesAddress,
      gradientAddress,
      lowerBoundsAddress,
      workspace.ones,
      0.7,
      0,
      0.01,
      0.9,
      0.02,
    );
    const computeUpdatedValue = (value, i, j) => 0.9 * value - 0.02 + Math.sqrt(value + 0.01) * 0.7 * gradient[i][j];
    expectCells(
      valuesAddress,
      mapCells(values, (value, i, j) => Math.min(1, Math.max(lowerBounds[i][j], computeUpdatedValue(value, i, j)))),
    );
    expectCells(gradientAddress, []);
  });
});

test('the noise has mean 0 and the requested standard deviation', () => {
  const workspace = new Workspace(96, createSeededRandom(1));
  const values = workspace.fill(workspace.allocateMatrix(), () => 0.25);
  workspace.kernels.applyGradientStep(
    values,
    workspace.allocateMatrix(),
    workspace.zeros,
    workspace.ones,
    0,
    0.2,
    0,
    1,
    0,
  );
  const samples = [...workspace.getCells(values)].map((value) => (value - 0.25) / 0.1);
  expect(sumValues(samples) / samples.length).toBeCloseTo(0, 1);
  expect(sumValues(samples.map((sample) => sample * sample)) / samples.length).toBeCloseTo(1, 1);
});
