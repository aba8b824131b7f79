import type { Edge, Graph, Series } from 'mesochronal';
import { computeCriticalValue } from '../../src/series/numeric/distributions.ts';
import { multiplyMatrices, range, sweepPivot } from '../../src/series/numeric/matrix.ts';

const SIGNIFICANCE_LEVEL = 0.01;

/** Returns one value per time step: linear interpolation across gaps, and constant extrapolation at the ends. */
function interpolateColumn(column: ArrayLike<number>, times: number[]): Float64Array {
  const observedRows = range(column.length).filter((row) => !Number.isNaN(column[row]));
  const interpolatedValues = new Float64Array(times[times.length - 1] + 1).fill(column[observedRows[0]]);
  for (const [index, row] of observedRows.entries()) {
    const nextRow = observedRows[index + 1];
    const slope = nextRow === undefined ? 0 : (column[nextRow] - column[row]) / (times[nextRow] - times[row]);
    for (let time = times[row]; time < (times[nextRow] ?? interpolatedValues.length); time++)
      interpolatedValues[time] = column[row] + slope * (time - times[row]);
  }
  return interpolatedValues;
}

/** Conditional Granger causality: a Wald test of each coefficient in the lag-1 regression. */
export function estimateGrangerGraph({ nodes, columns, times }: Series): Graph {
  const steps = range(columns[0].length).map((row) => (times ? times[row] - times[0] : row));
  const interpolatedValues = columns.map((column) => interpolateColumn(column, steps));
  const [n, sampleCount] = [nodes.length, interpolatedValues[0].length - 1];
  // Columns: the lagged values, an intercept, and the current values.
  const size = 2 * n + 1;
  const data = new Float64Array(size * sampleCount).fill(1);
  for (const [node, column] of interpolatedValues.entries()) {
    data.set(column.subarray(0, sampleCount), node * sampleCount);
    data.set(column.subarray(1), (n + 1 + node) * sampleCount);
  }
  const moments = multiplyMatrices([size, sampleCount, size], data, data, 'right');
  for (const regressor of range(n + 1)) sweepPivot(size, moments, regressor);
  const computeWaldStatistic = (cause: number, effect: number): number =>
    (moments[cause * size + effect] ** 2 * (sampleCount - n - 1)) /
    (-moments[cause * (size + 1)] * moments[effect * (size + 1)]);
  const directed = range(n).flatMap((from) =>
    range(n)
      .filter((to) => computeWaldStatistic(from, n + 1 + to) > computeCriticalValue(SIGNIFICANCE_LEVEL))
      .map((to): Edge => [nodes[from], nodes[to]]),
  );
  return { nodes, directed };
}
