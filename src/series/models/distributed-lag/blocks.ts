import type { Coroutine } from '../../../core/coroutine.ts';
import { addScaled, createZeroMatrix, getSubmatrix, type Matrix, range } from '../../numeric/matrix.ts';
import { computeResiduals } from '../../preprocessing/autoregression.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { computeMeanProducts, computeWindowMoments } from '../../preprocessing/windows.ts';
import { screenCurves } from './curves.ts';
import { Design } from './design.ts';
import { fitInnovationMap, type LaggedMoments, MIN_VARIANCE, type MomentBlock, standardizeMoments } from './moments.ts';

const BLOCK_COUNT = 20;
/** Of the multivariate Student t by which rows are weighted. */
const DEGREES_OF_FREEDOM = 4;
const REWEIGHTING_ITERATIONS = 6;

/** Splits the rows `ends` by the variables that were set from outside in them. */
function groupByTargets(
  { data: { interventions } }: Design,
  ends: Int32Array,
): { targets: number[]; ends: Int32Array }[] {
  if (!interventions) return [{ targets: [], ends }];
  return [...Map.groupBy(ends, (row) => interventions.indices[row])].map(([index, rows]) => ({
    targets: interventions.targets[index],
    ends: Int32Array.from(rows),
  }));
}

function computePooledBlocks(sample: Sample, design: Design): MomentBlock[] {
  const { n, size, windowSize, shape, data } = design;
  const { groups, products } = sample.getMoments(shape.lagCount);
  return groups.flatMap((group, index) => {
    const columns = range(windowSize).map((column) => Math.max(column - (windowSize - group.size), column % n));
    const widenWindow = (moments: Matrix): Matrix => getSubmatrix(group.size, moments, columns);
    const expected = widenWindow(products[index]);
    if (size === windowSize && !data.interventions)
      return { moments: expected, weight: group.ends.length, targets: [] };
    // What remains is the variance of the missing cells, and that which centering took from short recordings.
    addScaled(expected, -1, widenWindow(computeWindowMoments(data.rows, n, group)));
    return groupByTargets(design, group.ends).map(({ targets, ends }) => {
      const moments = computeMeanProducts(size, ends.length, (k, buffer, offset) =>
        design.writeVector(ends[k], group.gaps.length, buffer, offset),
      );
      for (let row = 0; row < windowSize; row++)
        addScaled(moments.subarray(row * size), 1, expected.subarray(row * windowSize, (row + 1) * windowSize));
      return { moments, weight: ends.length, targets };
    });
  });
}

/** The moments of every transition, as the other models see them, with curves at `curveLags` if there are any. */
export function poolMoments(
  sample: Sample,
  lagCount: number,
  curveLags: number[],
): { design: Design; moments: LaggedMoments } {
  const { n, panel, transitionCount } = sample;
  const design = new Design(
    { ...panel, rows: sample.getMoments(lagCount).rows },
    lagCount,
    curveLags.length > 0 ? screenCurves(sample) : [],
    curveLags,
  );
  return { design, moments: standardizeMoments(n, design.shape, computePooledBlocks(sample, design), transitionCount) };
}

/**
 * Sets `weights` at the rows `ends` to their EM weights under independent Student t innovations, with a mean of 1. The
 * full covariance would discount a row in which one of two correlated variables moves alone, and such rows orient edges.
 */
function updateRowWeights(n: number, innovations: Float64Array, ends: Int32Array, weights: Float64Array): void {
  for (let iteration = 0; iteration < REWEIGHTING_ITERATIONS; iteration++) {
    const variances = new Float64Array(n).fill(MIN_VARIANCE);
    for (const row of ends)
      for (let node = 0; node < n; node++)
        variances[node] += (weights[row] * innovations[row * n + node] ** 2) / ends.length;
    let mean = 0;
    for (const row of ends) {
      let distance = 0;
      for (let node = 0; node < n; node++) distance += innovations[row * n + node] ** 2 / variances[node];
      weights[row] = 1 / (DEGREES_OF_FREEDOM + distance);
      mean += weights[row] / ends.length;
    }
    for (const row of ends) weights[row] /= mean;
  }
}

/** The moments of each block of consecutive rows among `ends`. Rows with large innovations are down-weighted. */
export function* computeRobustBlocks(design: Design, ends: Int32Array): Coroutine<MomentBlock[]> {
  const { n, size, windowSize, shape, data } = design;
  const groups = groupByTargets(design, ends);
  const blockRows = groups.flatMap(({ targets, ends: rows }) => {
    const blockCount = Math.min(Math.ceil((BLOCK_COUNT * rows.length) / ends.length), rows.length);
    const getStart = (block: number): number => Math.floor((block * rows.length) / blockCount);
    return range(blockCount).map((block) => ({ targets, rows: rows.subarray(getStart(block), getStart(block + 1)) }));
  });
  const linear = computeWindowMoments(data.rows, n, { gaps: [], ends, size: windowSize });
  yield;
  const map = fitInnovationMap(n, windowSize, linear, ends.length);
  const pastSize = windowSize - n;
  const predictor = new Float64Array(n * pastSize).map(
    (_, index) => -map[(index % pastSize) * n + Math.floor(index / pastSize)],
  );
  const innovations = computeResiduals(
    data.rows,
    n,
    [{ gaps: [], ends, size: windowSize }],
    [{ predictor, covariance: createZeroMatrix(0) }],
  );
  const weights = new Float64Array(data.gaps.length).fill(1);
  // Common weights would even out the differences in variance, which are what an experiment shows.
  for (const group of groups) updateRowWeights(n, innovations, group.ends, weights);
  const blocks: MomentBlock[] = [];
  for (const { targets, rows } of blockRows) {
    yield;
    const moments = computeMeanProducts(size, rows.length, (index, buffer, offset) => {
      design.writeVector(rows[index], shape.lagCount, buffer, offset);
      const factor = Math.sqrt(weights[rows[index]]);
      for (let k = offset; k < offset + size; k++) buffer[k] *= factor;
    });
    blocks.push({ moments, weight: rows.length, targets });
  }
  return blocks;
}
