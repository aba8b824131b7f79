import type { Parameters } from '../models/layout.ts';
import type { Objective, SmoothObjective } from '../models/objective.ts';
import type { DifferentiableFunction } from '../numeric/minimize.ts';
import { TUNING } from './tuning.ts';

/** Evaluates an objective with its weak prior, and counts the multiplications. */
export class Evaluator implements DifferentiableFunction {
  readonly objective: Objective;
  /** The gradient of the last evaluation. */
  readonly gradient: Float64Array;
  totalCost = 0;
  private nextYieldCost = TUNING.yieldInterval;

  constructor(objective: Objective) {
    this.objective = objective;
    this.gradient = new Float64Array(objective.layout.size);
  }

  get scales(): Float64Array {
    return this.objective.layout.scales;
  }

  /** The cost of one evaluation, in multiplications. */
  get cost(): number {
    return this.objective.cost + TUNING.callCost + TUNING.parameterCost * Math.min(this.gradient.length, 2000);
  }

  /** Requires a smooth objective. */
  evaluate(parameters: Parameters): number {
    const { gradient } = this;
    const objective = this.objective as SmoothObjective;
    const { priorMeans, precisions } = objective.layout;
    this.totalCost += this.cost;
    let value = objective.computeDeviance(parameters, gradient);
    if (!Number.isFinite(value)) return Infinity;
    for (let index = 0; index < gradient.length; index++) {
      // Relative to the prior at zero, so that an excluded parameter contributes nothing.
      value += precisions[index] * parameters[index] * (parameters[index] - 2 * priorMeans[index]);
      gradient[index] += 2 * precisions[index] * (parameters[index] - priorMeans[index]);
    }
    for (const index of objective.layout.free) value += precisions[index] * priorMeans[index] * priorMeans[index];
    return value;
  }

  /** True once per `TUNING.yieldInterval` multiplications. */
  shouldYield(): boolean {
    if (this.totalCost < this.nextYieldCost) return false;
    this.nextYieldCost = this.totalCost + TUNING.yieldInterval;
    return true;
  }
}
