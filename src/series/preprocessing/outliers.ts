import type { Coroutine } from '../../core/coroutine.ts';
import { log } from '../numeric/kernels.ts';
import {
  createZeroMatrix,
  dot,
  invertPositiveDefinite,
  type Matrix,
  multiplyMatrices,
  range,
} from '../numeric/matrix.ts';
import { buildResidualMap } from './autoregression.ts';
import type { Panel } from './panel.ts';
import type { Sample } from './sample.ts';
import { mapWindows } from './windows.ts';

/** A cell is an outlier if its χ² exceeds the expected null maximum over all cells by this margin. */
const THRESHOLD_MARGIN = 9;
/** A cell with this fraction of its column's squared residuals biases the regression enough to mask its own type. */
const MASKING_SHARE = 0.5;
/** A χ² below this is typical of an inlier. */
const INLIER_CHI_SQUARE = 4;
/** The maximum fraction of a row that is classified as additive outliers and not as one innovation. */
const MAX_ROW_OUTLIER_SHARE = 0.25;
/** The cells of a burst exceed BURST_Z_SCORE standard deviations and NEIGHBOR_RATIO times the adjacent cells. */
const [BURST_Z_SCORE, NEIGHBOR_RATIO] = [3, 4];
/** A single cell that exceeds NEIGHBOR_RATIO and this z-score is an outlier regardless of the regression. */
const SPIKE_Z_SCORE = 7;
const MULTIPLICATIONS_PER_PAUSE = 5e6;
const MIN_ROWS_PER_PAUSE = 64;

/**
 * Detects additive outliers: cells inconsistent with their own row and both adjacent rows, with no effect on the next
 * row. An innovation outlier, which propagates through the system, is kept.
 */
export function* detectOutliers(sample: Sample): Coroutine<number[]> {
  const { n, panel } = sample;
  const { groups, reference, rows } = yield* sample.loadMoments(1);
  yield;
  const { length } = panel.gaps;
  const groupByRow = new Int16Array(length + 1).fill(-1);
  for (const [index, { ends }] of groups.entries()) for (const row of ends) groupByRow[row] = index;
  // For each group: the deviance gradient with respect to each window value, per residual, and the curvature.
  const weights = reference.map(({ predictor, covariance }) => {
    const precision = createZeroMatrix(n);
    invertPositiveDefinite(n, covariance, precision);
    const map = buildResidualMap(n, predictor);
    const slopes = multiplyMatrices([2 * n, n, n], map, precision, 'left');
    const curvatures = range(2 * n).map((k) =>
      range(n).reduce((sum, i) => sum + slopes[k * n + i] * map[i * 2 * n + k], 0),
    );
    return { map, slopes, curvatures, variances: range(n).map((node) => covariance[node * (n + 1)]) };
  });
  // The gradient of the total deviance with respect to each cell. A row without a predecessor is standard normal.
  const cellSlopes = new Float64Array(rows.length);
  for (let row = 0; row < length; row++)
    if (groupByRow[row] < 0) cellSlopes.set(rows.subarray(row * n, (row + 1) * n), row * n);
  const rowsPerPause = Math.max(MIN_ROWS_PER_PAUSE, Math.ceil(MULTIPLICATIONS_PER_PAUSE / (4 * n * n)));
  for (const [index, { ends }] of groups.entries()) {
    const hessian = multiplyMatrices([2 * n, n, 2 * n], weights[index].slopes, weights[index].map);
    for (let start = 0; start < ends.length; start += rowsPerPause) {
      yield;
      for (const [row, values] of mapWindows(rows, n, ends.subarray(start, start + rowsPerPause), 2 * n, hessian))
        for (let offset = 0, cell = (row - 1) * n; offset < values.length; offset += 2 * n, cell += n)
          for (let k = 0; k < 2 * n; k++) cellSlopes[cell + k] += values[offset + k];
    }
  }
  const multiplyRows = (matrix: Matrix | undefined, vector: Float64Array, firstRow: number): Float64Array =>
    new Float64Array(n).map((_, i) => (matrix ? dot(vector, matrix.subarray((firstRow + i) * vector.length)) : 0));
  const threshold = 2 * log(rows.length) + THRESHOLD_MARGIN;
  const outliersByRow = new Map<number, { cell: number; statistic: number }>();
  for (let row = 0; row < length; row++) {
    if (row % rowsPerPause === 0) yield;
    const currentWeights = weights[groupByRow[row]];
    const nextWeights = weights[groupByRow[row + 1]];
    for (let node = panel.inputs.length; node < n; node++) {
      const curvature = (currentWeights?.curvatures[n + node] ?? 1) + (nextWeights?.curvatures[node] ?? 0);
      const slope = cellSlopes[row * n + node];
      const statistic = (slope * slope) / curvature;
      if (
        !(statistic > Math.max(threshold, outliersByRow.get(row)?.statistic ?? 0)) ||
        Number.isNaN(panel.rows[row * n + node])
      )
        continue;
      const residuals = multiplyRows(currentWeights?.map, rows.subarray((row - 1) * n, (row + 1) * n), 0);
      const gradients = multiplyRows(currentWeights?.slopes, residuals, n);
      // The last cell before a run of outliers is inconsistent only with the next row.
      const rowStatistic = currentWeights
        ? (gradients[node] * gradients[node]) / currentWeights.curvatures[n + node]
        : Infinity;
      if (rowStatistic < INLIER_CHI_SQUARE && Math.abs(rows[row * n + node]) < Math.sqrt(INLIER_CHI_SQUARE)) continue;
      const nullAllowance = 2 * n + (statistic > MASKING_SHARE * length ? threshold : 0);
      const innovationStatistic = dot(gradients, residuals) - nullAllowance;
      // With many variables, independent outliers coincide in a row and would be misclassified as an innovation.
      const extremeNodes = currentWeights
        ? range(n).filter(
            (otherIndex) =>
              residuals[otherIndex] ** 2 > BURST_Z_SCORE * BURST_Z_SCORE * currentWeights.variances[otherIndex],
          )
        : [];
      const isCoincidence =
        extremeNodes.includes(node) && extremeNodes.length > 1 && extremeNodes.length <= MAX_ROW_OUTLIER_SHARE * n;
      if (!currentWeights || statistic > Math.max(isCoincidence ? 0 : innovationStatistic, 0.95 * rowStatistic))
        outliersByRow.set(row, { cell: row * n + node, statistic });
    }
  }
  // An outlier inflates the statistics of adjacent rows, so keep only local maxima.
  const cells = [...outliersByRow]
    .filter(([row, { statistic }]) =>
      [row - 1, row + 1].every((neighborRow) => (outliersByRow.get(neighborRow)?.statistic ?? 0) < statistic),
    )
    .flatMap(([, { cell }]) => expandToBurst(panel, cell));
  return cells.length > 0 ? cells : detectIsolatedSpikes(panel);
}

/** The absolute value of the cell `offset` rows from `cell`; 0 if it is missing or across a time gap. */
function getMagnitude({ nodes: { length: n }, rows, gaps }: Panel, cell: number, offset: -1 | 0 | 1 = 0): number {
  const isContiguous = offset === 0 || gaps[Math.floor(cell / n) + Math.max(0, offset)] > 0;
  return (isContiguous && Math.abs(rows[cell + offset * n])) || 0;
}

/** Detects cells with such leverage that a regression on few rows or many variables fits them and masks them. */
function detectIsolatedSpikes(panel: Panel): number[] {
  const n = panel.nodes.length;
  const cells: number[] = [];
  for (let cell = 0; cell < panel.rows.length; cell++) {
    const magnitude = Math.abs(panel.rows[cell]);
    if (!(magnitude > SPIKE_Z_SCORE) || cell % n < panel.inputs.length) continue;
    const extremeCount = range(n, cell - (cell % n)).filter(
      (otherIndex) => getMagnitude(panel, otherIndex) > BURST_Z_SCORE,
    ).length;
    const neighborMagnitude = Math.max(getMagnitude(panel, cell, -1), getMagnitude(panel, cell, 1));
    if (magnitude > NEIGHBOR_RATIO * neighborMagnitude && extremeCount <= Math.max(1, MAX_ROW_OUTLIER_SHARE * n))
      cells.push(cell);
  }
  return cells;
}

/**
 * Expands `cell` to the burst that contains it, if that starts and ends abruptly. The cells of a burst mask one
 * another.
 */
function expandToBurst(panel: Panel, cell: number): number[] {
  const n = panel.nodes.length;
  const getPreviousMagnitude = (index: number): number => getMagnitude(panel, index, -1);
  const getNextMagnitude = (index: number): number => getMagnitude(panel, index, 1);
  // Cells next to a very large burst can exceed BURST_Z_SCORE without belonging to it.
  for (const threshold of [BURST_Z_SCORE, Math.max(BURST_Z_SCORE, getMagnitude(panel, cell) / NEIGHBOR_RATIO)]) {
    let [firstCell, lastCell] = [cell, cell];
    while (getPreviousMagnitude(firstCell) > threshold) firstCell -= n;
    while (getNextMagnitude(lastCell) > threshold) lastCell += n;
    const burst = range((lastCell - firstCell) / n + 1).map((step) => firstCell + step * n);
    const neighborMagnitude = Math.max(getPreviousMagnitude(firstCell), getNextMagnitude(lastCell));
    if (
      burst.every((index) => getMagnitude(panel, index) > Math.max(BURST_Z_SCORE, NEIGHBOR_RATIO * neighborMagnitude))
    )
      return burst;
  }
  return [cell];
}
