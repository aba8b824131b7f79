import type { Coroutine } from '../../core/coroutine.ts';
import { computeNormalQuantile } from '../numeric/distributions.ts';
import { listDraws } from './ensemble.ts';
import { KalmanFilter } from './kalman-filter.ts';
import { clipValue, type StandardizedRecording } from './standardized-recording.ts';
import { selectEvenly, TAIL_PROBABILITY } from './statistics.ts';
import type { Ensemble } from './types.ts';

/** The filter starts this many rows before the first that it predicts. */
const WARM_UP_ROWS = 100;
/** Products are evaluated draw by draw, so fewer are used. */
const MAX_NONLINEAR_DRAWS = 20;
const ROWS_PER_PAUSE = 16;

/** Row-major predictions of the rows from a first one on, in the data's units. */
export interface Predictions {
  mean: Float64Array;
  lower: Float64Array;
  upper: Float64Array;
  /** The prediction errors on the model's scale, over their predicted standard deviations. */
  residuals: Float64Array;
}

/** Returns a function that predicts each row of a recording from `start` on, from the rows before it. */
export function createPredictor(
  ensemble: Ensemble,
): (recording: StandardizedRecording, start: number, end: number) => Coroutine<Predictions> {
  const n = ensemble.variables.length;
  const drawCount = listDraws(ensemble).length;
  const filters = ensemble.groups.map((group) => {
    const draws = group.draws.some(({ products }) => products)
      ? selectEvenly(group.draws, MAX_NONLINEAR_DRAWS)
      : group.draws;
    return { filter: new KalmanFilter(n, { ...group, draws }), weight: group.draws.length / drawCount };
  });
  const halfWidth = computeNormalQuantile(1 - TAIL_PROBABILITY);
  return function* (recording, start, end) {
    const [means, squares] = [new Float64Array((end - start) * n), new Float64Array((end - start) * n)];
    const firstRow = Math.max(0, start - WARM_UP_ROWS);
    for (const { filter, weight } of filters) {
      for (let row = firstRow; row < end; row++) {
        const prediction = filter.addRow(recording.getRow(row), row > firstRow ? recording.getGap(row) : Infinity);
        for (let node = 0, cell = (row - start) * n; row >= start && node < n; node++, cell++) {
          means[cell] += weight * prediction.means[node];
          squares[cell] += weight * (prediction.means[node] ** 2 + prediction.variances[node]);
        }
        if (row % ROWS_PER_PAUSE === 0) yield;
      }
    }
    const [mean, lower, upper, residuals] = [means.slice(), means.slice(), means.slice(), means.slice()];
    for (let row = start; row < end; row++) {
      const baselines = recording.computeBaselines(recording.times[row]);
      for (let node = 0, cell = (row - start) * n; node < n; node++, cell++) {
        const deviation = Math.sqrt(Math.max(0, squares[cell] - means[cell] ** 2));
        const previous = recording.levels[node][row - 1] ?? Number.NaN;
        const getValue = (score: number): number =>
          recording.scaleMaps[node].toUnits(
            recording.restoreLevel(node, means[cell] + score * deviation, baselines[node], previous),
          );
        // Three-point Gauss–Hermite quadrature.
        mean[cell] = clipValue(
          ensemble.variables[node],
          (getValue(-Math.sqrt(3)) + 4 * getValue(0) + getValue(Math.sqrt(3))) / 6,
        );
        [lower[cell], upper[cell]] = [getValue(-halfWidth), getValue(halfWidth)];
        residuals[cell] = (recording.rows[row * n + node] - means[cell]) / deviation;
      }
    }
    return { mean, lower, upper, residuals };
  };
}
