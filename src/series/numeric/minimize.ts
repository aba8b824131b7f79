import type { Coroutine } from '../../core/coroutine.ts';
import { addScaled, dot, type Matrix } from './matrix.ts';

const HISTORY_LENGTH = 6;
/** The first fraction by which an infeasible start is moved toward `feasiblePoint`. */
const INITIAL_BACKOFF = 0.02;
const MIN_PROGRESS = 0.01;

/** A function to minimise. */
export interface DifferentiableFunction {
  /** Returns Infinity outside the domain. Writes the gradient to `gradient`. */
  evaluate(parameters: Float64Array): number;
  gradient: Float64Array;
  /** The scale of each parameter, in whose units the curvature is about 2. */
  scales: Float64Array;
  /** True if the caller should yield to the event loop. */
  shouldYield(): boolean;
}

export interface MinimizeOptions {
  /** The L1 penalty weight of each of `freeIndices`, which sets weak parameters to zero. */
  lasso?: Float64Array;
  /** The sign constraint of each parameter, or 0 for none. */
  signs?: Int8Array;
  /** An approximate inverse Hessian over `freeIndices`, in units of `scales`. */
  inverseHessian?: Matrix;
  /** A point within the domain, toward which an infeasible start is moved. */
  feasiblePoint: Float64Array;
  /** Stop once three consecutive steps together reduce the value by less than this. */
  tolerance?: number;
  /** Also stop once they close less than MIN_PROGRESS of the gap between the value, without the L1 penalty, and this. */
  target?: number;
  maxSteps?: number;
}

interface CorrectionPair {
  step: Float64Array;
  gradientChange: Float64Array;
  curvature: number;
  alpha: number;
}

/** The two-loop recursion of L-BFGS: turns a gradient into a step, in place. */
function applyInverseHessian(
  direction: Float64Array,
  history: CorrectionPair[],
  inverseHessian: Matrix | undefined,
  temporary: Float64Array,
): void {
  const { length } = direction;
  for (let index = history.length - 1; index >= 0; index--) {
    const pair = history[index];
    pair.alpha = dot(pair.step, direction) / pair.curvature;
    addScaled(direction, -pair.alpha, pair.gradientChange);
  }
  if (inverseHessian) {
    for (let i = 0; i < length; i++) {
      let sum = 0;
      for (let j = 0; j < length; j++) sum += inverseHessian[i * length + j] * direction[j];
      temporary[i] = sum;
    }
    direction.set(temporary);
  } else {
    const last = history[history.length - 1];
    const scale = last ? last.curvature / dot(last.gradientChange, last.gradientChange) : 0.2;
    for (let index = 0; index < length; index++) direction[index] *= scale;
  }
  for (const pair of history)
    addScaled(direction, pair.alpha - dot(pair.gradientChange, direction) / pair.curvature, pair.step);
}

/**
 * One run of L-BFGS; with an L1 penalty, the orthant-wise variant of Andrew and Gao, in which no step changes a
 * parameter's sign.
 */
class LbfgsOptimizer {
  private readonly objective: DifferentiableFunction;
  private readonly parameters: Float64Array;
  private readonly freeIndices: number[];
  private readonly options: MinimizeOptions;
  value = Infinity;
  point: Float64Array;
  private gradient: Float64Array;
  private trial: Float64Array;
  private trialGradient: Float64Array;
  private readonly steepest: Float64Array;
  private readonly direction: Float64Array;
  private readonly lasso: Float64Array;
  private readonly signs: Int8Array;
  /** For each parameter, 1 if the objective is not differentiable at zero. */
  private readonly isNonsmooth: Uint8Array;
  private readonly history: CorrectionPair[] = [];

  constructor(
    objective: DifferentiableFunction,
    parameters: Float64Array,
    freeIndices: number[],
    options: MinimizeOptions,
  ) {
    this.objective = objective;
    this.parameters = parameters;
    this.freeIndices = freeIndices;
    this.options = options;
    const createVector = (): Float64Array => new Float64Array(freeIndices.length);
    [this.point, this.gradient, this.trial, this.trialGradient] = [
      createVector(),
      createVector(),
      createVector(),
      createVector(),
    ];
    [this.steepest, this.direction, this.lasso] = [createVector(), createVector(), options.lasso ?? createVector()];
    [this.signs, this.isNonsmooth] = [new Int8Array(freeIndices.length), new Uint8Array(freeIndices.length)];
    for (let i = 0; i < freeIndices.length; i++) {
      this.signs[i] = options.signs?.[freeIndices[i]] ?? 0;
      this.isNonsmooth[i] = Number(this.lasso[i] > 0 || this.signs[i] !== 0);
      const value = parameters[freeIndices[i]] / objective.scales[freeIndices[i]];
      this.point[i] = this.signs[i] === 0 ? value : this.signs[i] * Math.abs(value);
    }
  }

  initialize(): void {
    const { point, freeIndices, objective, options } = this;
    this.value = this.evaluate(point, this.gradient);
    for (let fraction = INITIAL_BACKOFF; this.value === Infinity && fraction < 2; fraction *= 1.6) {
      for (let i = 0; i < freeIndices.length; i++) {
        const feasibleValue = options.feasiblePoint[freeIndices[i]] / objective.scales[freeIndices[i]];
        point[i] += ((feasibleValue * this.signs[i] < 0 ? 0 : feasibleValue) - point[i]) * Math.min(1, fraction);
      }
      this.value = this.evaluate(point, this.gradient);
    }
  }

  /** The value without the L1 penalty. */
  get smoothValue(): number {
    const { point, lasso } = this;
    let { value } = this;
    for (let i = 0; i < point.length; i++) value -= lasso[i] * Math.abs(point[i]);
    return value;
  }

  storeParameters(point = this.point): void {
    const { parameters, freeIndices } = this;
    const { scales } = this.objective;
    for (let i = 0; i < freeIndices.length; i++) parameters[freeIndices[i]] = point[i] * scales[freeIndices[i]];
  }

  /** Returns true if the step reduced the value. */
  takeStep(tolerance: number): boolean {
    const { point, trial, steepest, direction, isNonsmooth, history } = this;
    const size = point.length;
    this.computePseudoGradient();
    direction.set(steepest);
    applyInverseHessian(direction, history, this.options.inverseHessian, trial);
    for (let i = 0; i < size; i++)
      if (isNonsmooth[i] && point[i] === 0 && direction[i] * steepest[i] <= 0) direction[i] = 0;
    const expectedDecrease = dot(direction, steepest);
    let trialValue = Infinity;
    for (let length = 1; length * expectedDecrease > tolerance / 100 && length > 1e-10; length *= 0.3) {
      for (let i = 0; i < size; i++) {
        const trialCoordinate = point[i] + length * direction[i];
        trial[i] = isNonsmooth[i] && trialCoordinate * point[i] < 0 ? 0 : trialCoordinate;
      }
      trialValue = this.evaluate(trial, this.trialGradient);
      if (trialValue <= this.value - 1e-4 * length * expectedDecrease) break;
    }
    if (!(trialValue < this.value)) return false;
    this.updateHistory();
    [this.point, this.trial, this.gradient, this.trialGradient] = [trial, point, this.trialGradient, this.gradient];
    this.value = trialValue;
    return true;
  }

  private updateHistory(): void {
    const { point, trial, gradient, trialGradient, isNonsmooth, history } = this;
    const size = point.length;
    const pair = (history.length >= HISTORY_LENGTH && history.shift()) || {
      step: new Float64Array(size),
      gradientChange: new Float64Array(size),
      curvature: 0,
      alpha: 0,
    };
    for (let i = 0; i < size; i++) {
      pair.step[i] = trial[i] - point[i];
      // A parameter that stays at zero is excluded from the curvature estimate.
      pair.gradientChange[i] = isNonsmooth[i] && pair.step[i] === 0 ? 0 : trialGradient[i] - gradient[i];
    }
    pair.curvature = dot(pair.step, pair.gradientChange);
    if (pair.curvature > 0) history.push(pair);
  }

  private computePseudoGradient(): void {
    const { point, gradient, lasso, signs, steepest } = this;
    for (let i = 0; i < point.length; i++) {
      if (point[i] !== 0) steepest[i] = -gradient[i] - (point[i] > 0 ? lasso[i] : -lasso[i]);
      else if (gradient[i] * signs[i] > 0 || Math.abs(gradient[i]) <= lasso[i]) steepest[i] = 0;
      else steepest[i] = -gradient[i] + (gradient[i] > 0 ? lasso[i] : -lasso[i]);
    }
  }

  private evaluate(point: Float64Array, scaledGradient: Float64Array): number {
    const { objective, freeIndices, lasso } = this;
    const { gradient, scales } = objective;
    this.storeParameters(point);
    let value = objective.evaluate(this.parameters);
    for (let i = 0; i < freeIndices.length; i++) {
      scaledGradient[i] = gradient[freeIndices[i]] * scales[freeIndices[i]];
      value += lasso[i] * Math.abs(point[i]);
    }
    return value;
  }
}

/** Minimises over the parameters at `freeIndices`, in place, and returns the final value. */
export function* minimize(
  objective: DifferentiableFunction,
  parameters: Float64Array,
  freeIndices: number[],
  options: MinimizeOptions,
): Coroutine<number> {
  const { tolerance = 2e-3, target = Infinity, maxSteps = 300 } = options;
  const optimizer = new LbfgsOptimizer(objective, parameters, freeIndices, options);
  optimizer.initialize();
  const values = [optimizer.value];
  while (optimizer.value < Infinity && values.length <= maxSteps && optimizer.takeStep(tolerance)) {
    const minGain = Math.max(tolerance, MIN_PROGRESS * (optimizer.smoothValue - target));
    if (values.length >= 3 && values[values.length - 3] - optimizer.value < minGain) break;
    values.push(optimizer.value);
    if (objective.shouldYield()) yield;
  }
  optimizer.storeParameters();
  return optimizer.value;
}
