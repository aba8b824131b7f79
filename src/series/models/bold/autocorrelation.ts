import { clamp, range } from '../../numeric/matrix.ts';
import type { Panel } from '../../preprocessing/panel.ts';

const AUTOREGRESSION_ORDER = 4;

/** A univariate autoregression pooled over the endogenous variables. */
export interface PooledAutoregression {
  /** The partial autocorrelations, from lag 1. */
  partialAutocorrelations: number[];
  /** The residual variance as a fraction of the total. */
  residualVariance: number;
}

/** The mean autocorrelation of the endogenous variables at lags 1 to `lags`. */
export function computeAutocorrelations({ nodes, inputs, rows, times, recordings }: Panel, lags: number): number[] {
  const n = nodes.length;
  return range(lags, 1).map((lag) => {
    let [crossSum, sumOfSquares] = [0, 0];
    for (const { start, end } of recordings) {
      for (let row = start + lag; row < end; row++) {
        if (Math.abs(times[row] - times[row - lag] - lag) > 0.01) continue;
        for (let index = row * n + inputs.length; index < (row + 1) * n; index++) {
          const [current, lagged] = [rows[index], rows[index - lag * n]];
          if (Number.isNaN(current + lagged)) continue;
          crossSum += 2 * current * lagged;
          sumOfSquares += current * current + lagged * lagged;
        }
      }
    }
    return crossSum / sumOfSquares || 0;
  });
}

/** Uses Levinson's recursion. */
export function fitPooledAutoregression(panel: Panel): PooledAutoregression {
  const correlations = computeAutocorrelations(panel, AUTOREGRESSION_ORDER);
  let [weights, residualVariance]: [number[], number] = [[], 1];
  const partialAutocorrelations = correlations.map((correlation, lag) => {
    const unexplainedCorrelation = weights.reduce(
      (sum, weight, index) => sum - weight * correlations[lag - 1 - index],
      correlation,
    );
    const partialAutocorrelation = clamp(unexplainedCorrelation / residualVariance, -0.999, 0.999);
    weights = [
      ...weights.map((weight, index) => weight - partialAutocorrelation * weights[lag - 1 - index]),
      partialAutocorrelation,
    ];
    residualVariance *= 1 - partialAutocorrelation * partialAutocorrelation;
    return partialAutocorrelation;
  });
  return { partialAutocorrelations, residualVariance };
}
