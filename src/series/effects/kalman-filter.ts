import {
  addScaled,
  createIdentityMatrix,
  createZeroMatrix,
  dot,
  getSubmatrix,
  type Matrix,
  multiplyMatrices,
  range,
  solvePositiveDefinite,
} from '../numeric/matrix.ts';
import { countShocks, getMaxLag, linearizeDraw, Simulator, writeLoadings } from './simulator.ts';
import { selectEvenly } from './statistics.ts';
import type { DrawGroup } from './types.ts';

/** The variance of each standardized state before any row, and after a gap of over MAX_GAP_ROWS. */
const INITIAL_VARIANCE = 4;
const MAX_GAP_ROWS = 256;
/** The noise covariance sets only the gain, so a few draws suffice for it. */
const NOISE_DRAW_COUNT = 4;
/** Shares of a variance: added to that of an observation; left of a known state's; and its change in the steady state. */
const TOLERANCES = { jitter: 1e-10, known: 1e-7, steady: 1e-6 };

/** The covariance of the states at `indices`. All others are known exactly. */
interface Uncertainty {
  indices: number[];
  covariance: Matrix;
}

/** state ← transition · state + offset + noise of this covariance. */
interface Operator {
  transition: Matrix;
  offset: Float64Array;
  noise: Matrix;
}

/** The part of an update that does not depend on the observed values. */
interface Gain {
  key: string;
  /** The transpose of the Kalman gain. */
  matrix: Matrix;
  variances: Float64Array;
  isSteady: boolean;
}

/**
 * A Kalman filter for the mean of a group's draws. Its state is the n measurements, followed by the simulator's history
 * without the oldest step. Products enter the mean, but not the covariance.
 */
export class KalmanFilter {
  readonly size: number;
  readonly maxLag: number;
  mean: Float64Array;
  uncertainty: Uncertainty;
  private readonly n: number;
  private readonly group: DrawGroup;
  private readonly operators = new Map<number, Operator>();
  private readonly nonlinearSimulators: Simulator[];
  private gain?: Gain;

  constructor(n: number, group: DrawGroup, maxLag = getMaxLag(group.draws)) {
    const isNonlinear = group.draws.some(({ products }) => products);
    this.n = n;
    this.group = group;
    this.maxLag = maxLag;
    this.size = n + maxLag * group.stateCount;
    this.mean = new Float64Array(this.size);
    this.uncertainty = this.createInitialUncertainty();
    this.nonlinearSimulators = isNonlinear ? group.draws.map((draw) => new Simulator(group, draw, 1, maxLag)) : [];
  }

  /** Advances by `gap` rows and conditions on `row`, in which NaN is missing. Returns the prediction of `row`. */
  addRow(row: Float64Array, gap: number): { means: Float64Array; variances: Float64Array } {
    const { n, size } = this;
    const { stepsPerRow } = this.group;
    if (gap > MAX_GAP_ROWS) [this.mean, this.uncertainty] = [new Float64Array(size), this.createInitialUncertainty()];
    const stepCount = gap > MAX_GAP_ROWS ? stepsPerRow : Math.max(1, Math.round(gap * stepsPerRow));
    const strides = [stepCount % stepsPerRow, ...range(Math.floor(stepCount / stepsPerRow)).fill(stepsPerRow)].filter(
      (stride) => stride > 0,
    );
    for (const stride of strides) this.mean = this.predictMean(stride);
    const observed = range(n).filter((node) => !Number.isNaN(row[node]));
    const key = `${gap} ${observed}`;
    if (!(this.gain?.isSteady && this.gain.key === key)) this.gain = this.updateUncertainty(strides, observed, key);
    const [means, { matrix, variances }] = [this.mean.slice(0, n), this.gain];
    for (const [index, node] of observed.entries())
      addScaled(this.mean, row[node] - means[node], matrix.subarray(index * size, (index + 1) * size));
    return { means, variances };
  }

  private createInitialUncertainty(): Uncertainty {
    const covariance = createIdentityMatrix(this.size - this.n).map((value) => INITIAL_VARIANCE * value);
    return { indices: range(this.size - this.n, this.n), covariance };
  }

  /** The filter's state after `stride` steps of `simulator`, with `width` columns. */
  private readState(simulator: Simulator, width: number, stride: number, setForcing?: (step: number) => void): Matrix {
    const state = new Float64Array(this.size * width);
    state.set(simulator.advanceRow(this.n, stride, setForcing));
    state.set(simulator.history.subarray(0, state.length - this.n * width), this.n * width);
    return state;
  }

  private getOperator(stride: number): Operator {
    return this.operators.getOrInsertComputed(stride, () => {
      const { n, size, group, maxLag } = this;
      const [transition, offset, noise] = [createZeroMatrix(size), new Float64Array(size), createZeroMatrix(size)];
      for (const draw of group.draws) {
        const simulator = new Simulator(group, linearizeDraw(draw), size, maxLag);
        for (let state = n; state < size; state++) simulator.history[(state - n) * size + state] = 1;
        addScaled(transition, 1 / group.draws.length, this.readState(simulator, size, stride));
        addScaled(offset, 1 / group.draws.length, this.readState(new Simulator(group, draw, 1, maxLag), 1, stride));
      }
      const noiseDraws = selectEvenly(group.draws, NOISE_DRAW_COUNT);
      for (const draw of noiseDraws) {
        const shockCount = countShocks(draw.noise);
        const width = stride * shockCount + countShocks(draw.measurementNoise);
        const simulator = new Simulator(group, linearizeDraw(draw), width, maxLag);
        const loadings = this.readState(simulator, width, stride, (step) =>
          writeLoadings(simulator.forcing, draw.noise, width, step * shockCount),
        );
        writeLoadings(loadings, draw.measurementNoise ?? [], width, stride * shockCount);
        addScaled(noise, 1 / noiseDraws.length, multiplyMatrices([size, width, size], loadings, loadings, 'right'));
      }
      return { transition, offset, noise };
    });
  }

  private predictMean(stride: number): Float64Array {
    const { n, size, mean, nonlinearSimulators } = this;
    const { transition, offset } = this.getOperator(stride);
    if (nonlinearSimulators.length === 0)
      return offset.map((value, state) => value + dot(mean, transition.subarray(state * size)));
    const predicted = new Float64Array(size);
    for (const simulator of nonlinearSimulators) {
      simulator.history.set(mean.subarray(n));
      addScaled(predicted, 1 / nonlinearSimulators.length, this.readState(simulator, 1, stride));
    }
    return predicted;
  }

  private updateUncertainty(strides: number[], observed: number[], key: string): Gain {
    const { n, size, uncertainty: before } = this;
    const states = range(size);
    let { indices, covariance } = before;
    for (const stride of strides) {
      const { transition, noise } = this.getOperator(stride);
      const [columns, { length }] = [getSubmatrix(size, transition, states, indices), indices];
      const product = multiplyMatrices([size, length, length], columns, covariance);
      [indices, covariance] = [states, multiplyMatrices([size, length, size], product, columns, 'right')];
      addScaled(covariance, 1, noise);
    }
    const variances = Float64Array.from(states, (state) => covariance[state * (size + 1)]);
    const [cross, block] = [getSubmatrix(size, covariance, observed, states), getSubmatrix(size, covariance, observed)];
    for (const [index, node] of observed.entries())
      block[index * (observed.length + 1)] += TOLERANCES.jitter * (variances[node] || 1);
    const matrix = cross.slice();
    solvePositiveDefinite(observed.length, block, matrix);
    addScaled(covariance, -1, multiplyMatrices([size, observed.length, size], cross, matrix, 'left'));
    indices = states.slice(n).filter((state) => covariance[state * (size + 1)] > TOLERANCES.known * variances[state]);
    const upper = getSubmatrix(size, covariance, indices);
    const { length } = indices;
    // Rounding errors that break the symmetry would grow from row to row.
    covariance = upper.map((value, cell) => (value + upper[(cell % length) * length + Math.floor(cell / length)]) / 2);
    this.uncertainty = { indices, covariance };
    const isSteady =
      indices.join() === before.indices.join() &&
      indices.every((state, index) => {
        const cell = index * (length + 1);
        return Math.abs(covariance[cell] - before.covariance[cell]) <= TOLERANCES.steady * variances[state];
      });
    return { key, matrix, variances: variances.slice(0, n), isSteady };
  }
}
