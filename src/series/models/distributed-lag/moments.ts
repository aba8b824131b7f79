import { InputError } from '../../../core/errors.ts';
import {
  addScaled,
  createZeroMatrix,
  dot,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
  solvePositiveDefinite,
  sumValues,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { type DesignShape, getColumnCount } from './shape.ts';

const MAX_DEFAULT_LAGS = 5;
const ROWS_PER_LAG = 60;
/** The default window is at most this share of a typical run of consecutive rows, and holds at most so many values. */
const MAX_WINDOW_SHARE = 0.4;
const MAX_WINDOW_SIZE = 400;
const MAX_REQUESTED_WINDOW_SIZE = 1200;
const MIN_WINDOWS_PER_LAG = 4;
/** A floor on the innovation variance of a standardized variable. */
export const MIN_VARIANCE = 1e-8;

/** The mean products of some vectors of a `Design`, in all of which the same variables were set from outside. */
export interface MomentBlock {
  moments: Matrix;
  weight: number;
  targets: number[];
}

/** The mean products over a share of all rows. Variable `i` has the columns of the shape, from `i * getColumnCount(shape)`. */
interface Pool {
  matrix: Matrix;
  share: number;
}

/** The mean products of the variables' columns, every column in units of that variable's innovation. */
export interface LaggedMoments {
  n: number;
  shape: DesignShape;
  /** For each variable, the rows that obey its equation: those in which it was not set from outside. */
  pools: Pool[];
  /** The rows of each set of variables that were set from outside, other than the empty one. */
  experiments: (Pool & { targets: number[] })[];
  /** The standard deviation of each innovation. */
  scales: number[];
}

/** The requested lag count, checked; or by default, as many lags as the rows support. */
export function chooseLagCount({ n, panel, transitionCount }: Sample, requested?: number): number {
  if (requested !== undefined) {
    const [valueCount, windowCount] = [(requested + 1) * n, findWindowEnds(panel.gaps, requested).length];
    if (valueCount > MAX_REQUESTED_WINDOW_SIZE)
      throw new InputError(
        `${requested} lags of ${n} variables make ${valueCount} terms; the limit is ${MAX_REQUESTED_WINDOW_SIZE}. Lower --lags.`,
      );
    if (windowCount < MIN_WINDOWS_PER_LAG * requested)
      throw new InputError(
        `${requested} lags need ${MIN_WINDOWS_PER_LAG * requested} rows with ${requested} consecutive rows before them; found ${windowCount}. Lower --lags.`,
      );
    return requested;
  }
  const runLength = panel.gaps.length / (panel.gaps.length - transitionCount);
  const limits = [
    MAX_DEFAULT_LAGS,
    panel.gaps.length / ROWS_PER_LAG,
    MAX_WINDOW_SHARE * runLength,
    MAX_WINDOW_SIZE / n - 1,
  ];
  return Math.max(1, Math.floor(Math.min(...limits)));
}

/**
 * The matrix that maps a window to the innovations, with a column for each variable: the residual of its own
 * autoregression, less a ridge regression of that on the past of all variables.
 */
export function fitInnovationMap(n: number, size: number, moments: Matrix, rowCount: number): Matrix {
  const pastSize = size - n;
  const map = new Float64Array(size * n);
  const past = getSubmatrix(size, moments, range(pastSize));
  for (let node = 0; node < n; node++) {
    const lags = range(pastSize / n).map((row) => row * n + node);
    const cross = getSubmatrix(size, moments, lags, [pastSize + node]);
    const [gram, slopes] = [getSubmatrix(size, moments, lags), cross.slice()];
    for (let k = 0; k < lags.length; k++) gram[k * (lags.length + 1)] += MIN_VARIANCE;
    solvePositiveDefinite(lags.length, gram, slopes);
    const variance = Math.max(MIN_VARIANCE, moments[(pastSize + node) * (size + 1)] - dot(slopes, cross));
    map[(pastSize + node) * n + node] = 1;
    for (const [k, index] of lags.entries()) {
      map[index * n + node] = -slopes[k];
      past[index * (pastSize + 1)] += (variance * pastSize) / rowCount;
    }
  }
  const slopes = multiplyMatrices([pastSize, size, n], moments, map);
  solvePositiveDefinite(pastSize, past, slopes);
  addScaled(map, -1, slopes);
  return map;
}

/** A single block keeps its matrix. */
const mergeBlocks = (blocks: MomentBlock[]): MomentBlock => ({
  moments:
    blocks.length === 1
      ? blocks[0].moments
      : averageMatrices(
          blocks.map(({ moments }) => moments),
          blocks.map(({ weight }) => weight),
        ),
  weight: sumValues(blocks.map(({ weight }) => weight)),
  targets: blocks[0].targets,
});

/** The products of the columns of `shape`. A variable that was set from outside has no innovation. */
function arrangeColumns(
  n: number,
  shape: DesignShape,
  { moments, targets }: MomentBlock,
  innovationMap: Matrix,
): Matrix {
  const [size, windowSize] = [Math.sqrt(moments.length), (shape.lagCount + 1) * n];
  const map = innovationMap.map((value, index) => (targets.includes(index % n) ? 0 : value));
  const cross = multiplyMatrices(
    [size, windowSize, n],
    getSubmatrix(size, moments, range(size), range(windowSize)),
    map,
  );
  const covariance = multiplyMatrices([n, windowSize, n], map, cross.subarray(0, windowSize * n), 'left');
  const featureCount = (size - windowSize) / n;
  // For each column, its index in the design's vector; the innovations follow that vector.
  const sources = range(n).flatMap((node) => [
    ...range(shape.lagCount + 1).map((lag) => (shape.lagCount - lag) * n + node),
    size + node,
    ...range(featureCount, windowSize + node * featureCount),
  ]);
  const width = sources.length;
  const matrix = createZeroMatrix(width);
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++) {
      const a = Math.min(sources[i], sources[j]);
      const b = Math.max(sources[i], sources[j]);
      matrix[i * width + j] = matrix[j * width + i] =
        b < size ? moments[a * size + b] : a < size ? cross[a * n + b - size] : covariance[(a - size) * n + b - size];
    }
  }
  return matrix;
}

/** From blocks that together hold `rowCount` vectors of a `Design`. */
export function standardizeMoments(
  n: number,
  shape: DesignShape,
  blocks: MomentBlock[],
  rowCount: number,
): LaggedMoments {
  const [width, windowSize] = [getColumnCount(shape), (shape.lagCount + 1) * n];
  const merged = [...Map.groupBy(blocks, ({ targets }) => targets.join()).values()].map(mergeBlocks);
  const total = mergeBlocks(merged);
  const window = getSubmatrix((width - 1) * n, total.moments, range(windowSize));
  const map = fitInnovationMap(n, windowSize, window, rowCount);
  const arranged = merged.map((block) => ({ ...block, moments: arrangeColumns(n, shape, block, map) }));
  const poolsByKey = new Map<string, Pool>();
  const pools = range(n).map((target) => {
    // A resample may hold no row in which the variable was free.
    const isFree = arranged.some(({ targets }) => !targets.includes(target));
    const isUsed = arranged.map(({ targets }) => !isFree || !targets.includes(target));
    return poolsByKey.getOrInsertComputed(isUsed.join(), () => {
      const { moments, weight } = mergeBlocks(arranged.filter((_, index) => isUsed[index]));
      return { matrix: moments, share: weight / total.weight };
    });
  });
  const size = n * width;
  const scales = pools.map(({ matrix }, node) =>
    Math.sqrt(Math.max(MIN_VARIANCE, matrix[(node * width + shape.lagCount + 1) * (size + 1)])),
  );
  const factors = Float64Array.from(range(size), (column) => 1 / scales[Math.floor(column / width)]);
  const experiments = arranged
    .filter(({ targets }) => targets.length > 0)
    .map(({ moments, weight, targets }) => ({ matrix: moments, share: weight / total.weight, targets }));
  for (const matrix of new Set([...pools, ...experiments].map((pool) => pool.matrix)))
    for (let i = 0; i < size; i++) for (let j = 0; j < size; j++) matrix[i * size + j] *= factors[i] * factors[j];
  return { n, shape, pools, experiments, scales };
}

/** The last row of each window of `lagCount + 1` consecutive rows. */
export function findWindowEnds(gaps: Float64Array, lagCount: number): Int32Array {
  let runLength = 0;
  return Int32Array.from(gaps.keys()).filter((row) => {
    runLength = gaps[row] > 0 ? runLength + 1 : 0;
    return runLength >= lagCount;
  });
}

export function averageMatrices(matrices: Matrix[], weights = matrices.map(() => 1)): Matrix {
  const [mean, totalWeight] = [new Float64Array(matrices[0].length), sumValues(weights)];
  for (const [index, matrix] of matrices.entries()) addScaled(mean, weights[index] / totalWeight, matrix);
  return mean;
}
