import { cross, greatest } from 'd3-array';
import type { Coroutine } from '../../core/coroutine.ts';
import { exp, log } from '../numeric/kernels.ts';
import {
  addScaled,
  createZeroMatrix,
  invertPositiveDefinite,
  type Matrix,
  multiplyMatrices,
  range,
  squareEntries,
  sumValues,
} from '../numeric/matrix.ts';
import type { Sample } from './sample.ts';
import { selectRows } from './windows.ts';

const BLOCK_COUNT = 50;
/** A regime has at least this many blocks of the segment that it is split from, this many rows, and so many for each variable. */
const MIN_REGIME = { blocks: 5, rows: 40, rowsPerVariable: 4 };
/** A change is declared if some coefficient's χ² exceeds the expected maximum under stability by this margin. */
const DETECTION_MARGIN = 16;
/** Added to that margin for a change that is later undone, since more intervals than boundaries are tested. */
const INNER_INTERVAL_PENALTY = 6;
const VARIABLES_PER_STRIDE = 20;
/** The coefficients whose χ² is within this factor of the threshold locate the change. */
const LOCATING_SHARE = 0.4;
const RIDGE = 1e-6;

/**
 * The regressors of a lag-1 autoregression, each less its regression on the others, and the residuals. By the
 * Frisch–Waugh theorem, the slope of a residual on a regressor over some rows is how far that coefficient differs there.
 */
interface Partials {
  regressors: Matrix;
  residuals: Matrix;
}

interface Change {
  /** The index of the new regime's first transition among those tested. */
  index: number;
  statistic: number;
}

function centerColumns(n: number, values: Matrix): Matrix {
  const means = new Float64Array(n);
  for (let cell = 0; cell < values.length; cell++) means[cell % n] += (values[cell] * n) / values.length;
  for (let cell = 0; cell < values.length; cell++) values[cell] -= means[cell % n];
  return values;
}

function computePartials({ n, imputedRows }: Sample, ends: Int32Array): Partials {
  const { length } = ends;
  const [previous, residuals] = [1, 0].map((lag) =>
    centerColumns(
      n,
      selectRows(
        imputedRows,
        n,
        ends.map((row) => row - lag),
      ),
    ),
  );
  const [gram, precision] = [multiplyMatrices([n, length, n], previous, previous, 'left'), createZeroMatrix(n)];
  for (let node = 0; node < n; node++) gram[node * (n + 1)] += RIDGE * length;
  invertPositiveDefinite(n, gram, precision);
  const regressors = multiplyMatrices([length, n, n], previous, precision);
  const slopes = multiplyMatrices([n, length, n], regressors, residuals, 'left');
  addScaled(residuals, -1, multiplyMatrices([length, n, n], previous, slopes));
  return { regressors, residuals };
}

/**
 * For each interval of blocks, the Wald statistic of equal slopes inside and outside it; as a function of the coefficient.
 * Each variance is the larger of two sandwich estimates, by rows and by blocks, so that neither volatility nor
 * autocorrelated misfit passes for a change.
 */
function createIntervalTest(
  n: number,
  { regressors, residuals }: Partials,
  starts: number[],
): (cell: number, intervals: number[][]) => number[] {
  const blocks = range(BLOCK_COUNT).map((block) => {
    const [x, y] = [regressors, residuals].map((values) => values.subarray(starts[block] * n, starts[block + 1] * n));
    const [length, squares] = [x.length / n, squareEntries(x)];
    return {
      products: multiplyMatrices([n, length, n], x, y, 'left'),
      variances: multiplyMatrices([n, length, n], squares, squareEntries(y), 'left'),
      weights: multiplyMatrices([1, length, n], new Float64Array(length).fill(1), squares),
    };
  });
  // Cumulative over the blocks: product, weight, variance by rows, product², product · weight and weight².
  const sums = range(BLOCK_COUNT + 1).map(() => new Float64Array(6));
  const side = new Float64Array(6);
  const computeVariance = (slope: number, count: number): number => {
    const blockVariance = ((side[3] - 2 * slope * side[4] + slope * slope * side[5]) * count) / (count - 1);
    return Math.max(side[2], blockVariance) / (side[1] * side[1]);
  };
  return (cell, intervals) => {
    for (const [block, { products, variances, weights }] of blocks.entries()) {
      const [product, weight] = [products[cell], weights[Math.floor(cell / n)]];
      sums[block + 1].set([product, weight, variances[cell], product * product, product * weight, weight * weight]);
      addScaled(sums[block + 1], 1, sums[block]);
    }
    return intervals.map(([first, end]) => {
      for (let k = 0; k < side.length; k++) side[k] = sums[end][k] - sums[first][k];
      const inside = side[0] / side[1];
      const insideVariance = computeVariance(inside, end - first);
      for (let k = 0; k < side.length; k++) side[k] = sums[BLOCK_COUNT][k] - side[k];
      const outside = side[0] / side[1];
      return (inside - outside) ** 2 / (insideVariance + computeVariance(outside, BLOCK_COUNT - end + first)) || 0;
    });
  };
}

/** The posterior median of the first transition of the new regime, if the coefficients `cells` change once before `length`. */
function locateChange(
  n: number,
  { regressors, residuals }: Partials,
  cells: number[],
  [minLength, length]: number[],
): number {
  const gains = new Float64Array(length - minLength + 1);
  for (const cell of cells) {
    const [x, y] = [regressors.subarray(Math.floor(cell / n)), residuals.subarray(cell % n)];
    let [totalProduct, totalWeight, variance, product, weight] = [0, 0, 0, 0, 0];
    for (let offset = 0; offset < length * n; offset += n) {
      totalProduct += x[offset] * y[offset];
      totalWeight += x[offset] * x[offset];
      variance += (y[offset] * y[offset]) / length;
    }
    for (let index = 0; index <= length - minLength; index++) {
      const explained = product ** 2 / weight + (totalProduct - product) ** 2 / (totalWeight - weight);
      gains[index] += index < minLength ? -Infinity : explained / variance || 0;
      product += x[index * n] * y[index * n];
      weight += x[index * n] * x[index * n];
    }
  }
  const maxGain = greatest(gains) as number;
  const odds = gains.map((gain) => exp((gain - maxGain) / 2));
  let remainder = sumValues(odds) / 2;
  return odds.findIndex((value) => {
    remainder -= value;
    return remainder <= 0;
  });
}

function findChange(sample: Sample, ends: Int32Array): Change | undefined {
  const { n, panel } = sample;
  const starts = range(BLOCK_COUNT + 1).map((block) => Math.floor((block * ends.length) / BLOCK_COUNT));
  const minLength = Math.max(MIN_REGIME.rows, MIN_REGIME.rowsPerVariable * n, starts[MIN_REGIME.blocks]);
  const isLong = (first: number, end: number): boolean => starts[end] - starts[first] >= minLength;
  // An interval that ends inside the segment is tried at fewer boundaries, since there are so many.
  const stride = Math.ceil(n / VARIABLES_PER_STRIDE);
  const intervals = cross(range(BLOCK_COUNT), range(BLOCK_COUNT, 1)).filter(
    ([first, end]) =>
      isLong(0, first) &&
      isLong(first, end) &&
      (end === BLOCK_COUNT || (isLong(end, BLOCK_COUNT) && first % stride === 0 && end % stride === 0)),
  );
  if (intervals.length === 0) return undefined;
  const partials = computePartials(sample, ends);
  const testIntervals = createIntervalTest(n, partials, starts);
  const cells = range(n * n).filter((cell) => cell % n >= panel.inputs.length);
  const threshold = 2 * log(cells.length) + DETECTION_MARGIN;
  let best = { statistic: threshold, interval: [0, 0] };
  for (const cell of cells) {
    for (const [index, value] of testIntervals(cell, intervals).entries()) {
      const statistic = value - (intervals[index][1] < BLOCK_COUNT ? INNER_INTERVAL_PENALTY : 0);
      if (statistic > best.statistic) best = { statistic, interval: intervals[index] };
    }
  }
  const { statistic, interval } = best;
  if (statistic === threshold) return undefined;
  const changedCells = cells.filter((cell) => testIntervals(cell, [interval])[0] > LOCATING_SHARE * threshold);
  return { index: locateChange(n, partials, changedCells, [minLength, starts[interval[1]]]), statistic };
}

/** The rows at which the coefficients change, ascending, by circular binary segmentation. The clearest changes are taken first. */
export function* detectChangePoints(sample: Sample, maxCount: number): Coroutine<number[]> {
  const testSegment = (ends: Int32Array): { ends: Int32Array; change?: Change } => ({
    ends,
    change: findChange(sample, ends),
  });
  let segments = [testSegment(Int32Array.from(sample.testedRows).filter((row) => sample.panel.gaps[row] > 0))];
  while (segments.length <= maxCount) {
    yield;
    const segment = greatest(segments, ({ change }) => change?.statistic ?? 0);
    if (!segment?.change) break;
    const { ends, change } = segment;
    const parts = [ends.subarray(0, change.index), ends.subarray(change.index)].map(testSegment);
    segments = segments.toSpliced(segments.indexOf(segment), 1, ...parts);
  }
  return segments.slice(1).map(({ ends }) => ends[0]);
}
