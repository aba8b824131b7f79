import type { Coroutine } from '../../src/core/coroutine.ts';
import type { DescentParameters, FactorizationTuning } from './tuning.ts';
import type { Matrix, Workspace } from './workspace.ts';

/** A matrix with elementwise bounds, and the accumulator of its log-likelihood gradient. */
export interface BoundedParameters {
  values: Matrix;
  gradient: Matrix;
  lowerBounds: Matrix;
  upperBounds: Matrix;
}

export function createBoundedParameters(
  workspace: Workspace,
  values: Matrix,
  lowerBounds = workspace.zeros,
  upperBounds = workspace.ones,
): BoundedParameters {
  return { values, gradient: workspace.allocateMatrix(), lowerBounds, upperBounds };
}

/** Projected gradient steps with noise. A cell's step scales with √value, so the many cells near 0 change little. */
export class GradientDescent {
  readonly workspace: Workspace;
  private readonly tuning: FactorizationTuning;
  private readonly parameters: DescentParameters;
  private readonly stepCount: number;

  constructor(workspace: Workspace, tuning: FactorizationTuning, parameters: DescentParameters, stepCount: number) {
    this.workspace = workspace;
    this.tuning = tuning;
    this.parameters = parameters;
    this.stepCount = stepCount;
  }

  /** Replaces each pair's witness count with the derivative of the log-likelihood with respect to it. */
  computeDerivatives(counts: Matrix, evidence: Matrix): Matrix {
    const { gain, falseNegativeRate, falsePositiveRate } = this.parameters;
    this.workspace.kernels.computeDerivatives(counts, evidence, gain, falseNegativeRate, falsePositiveRate);
    return counts;
  }

  *runDescent(parameterBlocks: BoundedParameters[], addGradients: () => void): Coroutine {
    const { workspace, tuning, stepCount } = this;
    const { kernels, size } = workspace;
    const { stepSize, noise, decay, shrink } = this.parameters;
    const floor = this.parameters.floor * Math.min(1, tuning.maxFullFloorNodes / size);
    for (let remainingSteps = stepCount; remainingSteps > 0; remainingSteps--) {
      addGradients();
      const noiseScale = Math.min(1, remainingSteps / stepCount / tuning.cooldownFraction);
      const stepScale = Math.max(noiseScale, tuning.finalStepScale);
      for (const { values, gradient, lowerBounds, upperBounds } of parameterBlocks) {
        const learningRate =
          (stepScale * stepSize * size) / Math.sqrt(kernels.computeDotProduct(gradient, gradient) + 1e-12);
        kernels.applyGradientStep(
          values,
          gradient,
          lowerBounds,
          upperBounds,
          learningRate,
          noiseScale * noise,
          floor,
          1 - stepScale * decay,
          stepScale * shrink,
        );
      }
      yield* workspace.yieldIfDue();
    }
  }
}
