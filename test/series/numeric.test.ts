import * as fc from 'fast-check';
import { covariance, determinant, EigenvalueDecomposition, inverse, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { BitMatrix } from '../../src/core/bit-matrix.ts';
import { createSeededRandom } from '../../src/core/random.ts';
import { computeSignGroups } from '../../src/series/effects/signs.ts';
import { BandedMatrix } from '../../src/series/numeric/banded.ts';
import { computeChiSquareTail, computeCriticalValue } from '../../src/series/numeric/distributions.ts';
import {
  computeSpectralRadius,
  invertPositiveDefinite,
  multiplyMatrices,
  multiplySquare,
  multiplyTransposedLeft,
  multiplyTransposedRight,
  sweepPivot,
} from '../../src/series/numeric/matrix.ts';

const createSquareMatrix = (size, values) => Matrix.from1DArray(size, size, Array.from(values).slice(0, size * size));
const createCloseMatchers = (values) => Array.from(values, (value) => expect.closeTo(value, 7));
const drawValues = (length, random, density = 1) =>
  Float64Array.from({ length }, () => (random() < density ? random() - 0.5 : 0));

function accumulateNoise(system, variances, stepCount) {
  let total = Matrix.zeros(system.rows, system.rows);
  for (let step = 0; step < stepCount; step++)
    total = system.transpose().mmul(total).mmul(system).add(Matrix.diag(variances));
  return total;
}

test('the matrix kernels agree with ml-matrix', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 9 }), fc.nat(1000), (size, seed) => {
      const random = createSeededRandom(seed);
      const [a, b] = [0, 1].map(() => Float64Array.from({ length: size * size }, () => random() - 0.5));
      const [left, right] = [createSquareMatrix(size, a), createSquareMatrix(size, b)];
      expect([...multiplySquare(size, a, b)]).toEqual(createCloseMatchers(left.mmul(right).to1DArray()));
      expect([...multiplyTransposedLeft(size, a, b)]).toEqual(
        createCloseMatchers(left.transpose().mmul(right).to1DArray()),
      );
      expect([...multiplyTransposedRight(size, a, b)]).toEqual(
        createCloseMatchers(left.mmul(right.transpose()).to1DArray()),
      );
      const positiveDefinite = left.mmul(left.transpose()).add(Matrix.eye(size));
      const out = new Float64Array(size * size);
      expect(invertPositiveDefinite(size, Float64Array.from(positiveDefinite.to1DArray()), out)).toBeCloseTo(
        Math.log(determinant(positiveDefinite)),
        8,
      );
      expect([...out]).toEqual(createCloseMatchers(inverse(positiveDefinite).to1DArray()));
      const { realEigenvalues, imaginaryEigenvalues } = new EigenvalueDecomposition(left);
      const radius = Math.max(...realEigenvalues.map((real, index) => Math.hypot(real, imaginaryEigenvalues[index])));
      expect(computeSpectralRadius(size, a)).toBeCloseTo(radius, 6);
    }),
  );
});

test('products of any shape, sparse or dense, agree with ml-matrix', async () => {
  const dimension = fc.integer({ min: 1, max: 27 });
  await fc.assert(
    fc.property(
      dimension,
      dimension,
      dimension,
      fc.constantFrom(0.1, 1),
      fc.nat(1000),
      (rowCount, depth, columnCount, density, seed) => {
        const random = createSeededRandom(seed);
        const [a, b] = [drawValues(rowCount * depth, random, density), drawValues(depth * columnCount, random)];
        const expected = Matrix.from1DArray(rowCount, depth, a).mmul(Matrix.from1DArray(depth, columnCount, b));
        expect([...multiplyMatrices([rowCount, depth, columnCount], a, b)]).toEqual(
          createCloseMatchers(expected.to1DArray()),
        );
      },
    ),
    { numRuns: 40 },
  );
});

test('a numerically singular matrix has no inverse', () => {
  expect(invertPositiveDefinite(2, Float64Array.of(1, 1, 1, 1 + 1e-14), new Float64Array(4))).toBeNaN();
});

test('a reverse sweep undoes a sweep', () => {
  const a = drawValues(25, createSeededRandom(1));
  const matrix = multiplyTransposedLeft(5, a, a);
  const swept = matrix.slice();
  for (const [pivot, isReverse] of [[1], [3], [1, true], [3, true]]) sweepPivot(5, swept, pivot, isReverse);
  expect([...swept]).toEqual(createCloseMatchers(matrix));
});

test('a banded matrix gives the solution, the determinant and the inverse of the full one', () => {
  const lastColumns = Int32Array.of(1, 3, 3, 4, 4, 5);
  const random = createSeededRandom(2);
  const [band, full] = [new BandedMatrix(lastColumns), Matrix.zeros(6, 6)];
  const cells = [...lastColumns.keys()].flatMap((i) =>
    [...lastColumns.keys()].filter((j) => j >= i && j <= lastColumns[i]).map((j) => [i, j]),
  );
  for (const [i, j] of cells) {
    band.values[band.rowOffsets[i] + j] = random() + (i === j ? 3 : 0);
    full.set(i, j, band.values[band.rowOffsets[i] + j]).set(j, i, band.values[band.rowOffsets[i] + j]);
  }
  const right = drawValues(6, random);
  const solution = inverse(full).mmul(Matrix.columnVector(right)).to1DArray();
  expect(band.solve(right)).toBeCloseTo(Math.log(determinant(full)), 9);
  expect([...right]).toEqual(createCloseMatchers(solution));
  expect(cells.map(([i, j]) => band.values[band.rowOffsets[i] + j])).toEqual(
    createCloseMatchers(cells.map(([i, j]) => inverse(full).get(i, j))),
  );
});

test('draws from a banded matrix have its solution as their mean, and its inverse as their covariance', () => {
  const full = new Matrix([
    [2, -1, 0],
    [-1, 2, -1],
    [0, -1, 4],
  ]);
  const random = createSeededRandom(3);
  const draws = new Matrix(
    Array.from({ length: 20_000 }, () => {
      const [band, right] = [new BandedMatrix(Int32Array.of(1, 2, 2)), Float64Array.of(1, 0, -2)];
      band.values.set([2, -1, 2, -1, 4]);
      band.solve(right, random);
      return [...right];
    }),
  );
  const createLooseMatchers = (values) => values.map((value) => expect.closeTo(value, 1.3));
  expect(draws.mean('column')).toEqual(
    createLooseMatchers(
      inverse(full)
        .mmul(Matrix.columnVector([1, 0, -2]))
        .to1DArray(),
    ),
  );
  expect(covariance(draws).to1DArray()).toEqual(createLooseMatchers(inverse(full).to1DArray()));
});

test('the χ² distribution is accurate in its far tail', () => {
  // With two degrees of freedom the tail is exp(−x/2).
  for (const statistic of [0.1, 5, 100, 1200])
    expect(computeChiSquareTail(statistic, 2) / Math.exp(-statistic / 2)).toBeCloseTo(1, 9);
  expect(computeCriticalValue(0.05)).toBeCloseTo(3.841459, 5);
  expect(computeChiSquareTail(computeCriticalValue(1e-40), 1) / 1e-40).toBeCloseTo(1, 6);
});

test.each([1, 2, 3])('at rate %i, sign groups match a brute-force enumeration of sign flips', (rate) => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = createSeededRandom(seed);
    const graph = new BitMatrix(4);
    for (let edge = 0; edge < 6; edge++) graph.add(Math.floor(4 * random()), Math.floor(4 * random()));
    const edges = [];
    graph.forEach((from, to) => void edges.push([from, to, 0.3 + random()]));
    const computeObservables = (flips) => {
      const system = Matrix.zeros(4, 4);
      for (const [index, [from, to, weight]] of edges.entries())
        system.set(from, to, (flips >> index) & 1 ? -weight : weight);
      return [...system.mpow(rate).to1DArray(), ...accumulateNoise(system, [1, 2, 3, 4], rate).to1DArray()];
    };
    const unflipped = computeObservables(0);
    const equivalentFlips = [...Array(2 ** edges.length).keys()].filter((flips) =>
      computeObservables(flips).every((value, index) => Math.abs(value - unflipped[index]) < 1e-9),
    );
    const patterns = edges.map((_, index) => equivalentFlips.map((flips) => (flips >> index) & 1).join(''));
    const unidentifiedPatterns = [...new Set(patterns.filter((pattern) => pattern.includes('1')))];
    expect(computeSignGroups(graph, rate)).toEqual(
      patterns.map((pattern) => unidentifiedPatterns.indexOf(pattern) + 1 || undefined),
    );
  }
});
