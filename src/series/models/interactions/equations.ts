import { log } from '../../numeric/kernels.ts';
import { range } from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import { type ParameterBlock, ParameterLayout, type ParameterSpecification, type Parameters } from '../layout.ts';
import type { SmoothObjective } from '../objective.ts';
import { computeEdgePenalty, computeParameterPenalty } from '../penalties.ts';
import { computeMeanSquare, createInteractionRegressions, type InteractionRegression } from './regressions.ts';

const MODEL_PENALTY = 10;

function createEquationBlock(
  sample: Sample,
  target: number,
  { terms, moments, size }: InteractionRegression,
  noise: number,
): ParameterBlock {
  const { n, transitionCount: count, panel, maxLagCount: memory } = sample;
  return {
    name: `${terms.length} terms of ${target}`,
    rows: 1,
    columns: terms.length,
    describeParameter(_, term) {
      const { factors, lag } = terms[term];
      const coefficientScale = Math.sqrt(moments[size * size - 1] / moments[term * (size + 1)]);
      const shared: Omit<ParameterSpecification, 'role' | 'penalty'> = {
        start: 0,
        scale: Math.sqrt(noise / moments[term * (size + 1)] / count),
        priorDeviation: 2 * coefficientScale,
      };
      if (panel.inputs.includes(target)) return { ...shared, role: 'fixed', penalty: 0 };
      const cells = [...new Set(factors)].map((source) => source * n + target);
      if (term === target) return { ...shared, role: 'self', penalty: computeParameterPenalty(sample), cells };
      const candidateCount = factors.length > 1 ? (n * n) / 2 : lag > 1 ? memory * n : n;
      return {
        ...shared,
        role: 'optional',
        penalty: computeEdgePenalty(sample, candidateCount),
        cells,
        factors,
        lag: lag > 1 ? lag : undefined,
      };
    },
  };
}

/** One regression per variable, with independent residuals. */
export class InteractionEquations {
  private readonly getVarianceFloor: (variance: number, target: number) => number;
  readonly regressions: InteractionRegression[];
  readonly endogenousNodes: number[];
  readonly objectiveFields: Pick<SmoothObjective, 'layout' | 'rowCount' | 'penalty' | 'cost' | 'isConvex'>;
  private readonly offsets: number[];

  /** `getVarianceFloor` returns a soft lower bound on a residual variance, given the variance of the target. */
  constructor(sample: Sample, isContinuous: boolean, getVarianceFloor: (variance: number, target: number) => number) {
    this.getVarianceFloor = getVarianceFloor;
    const { n, transitionCount: count, panel } = sample;
    this.regressions = createInteractionRegressions(sample, isContinuous);
    this.endogenousNodes = range(n - panel.inputs.length, panel.inputs.length);
    const blocks = this.regressions.map((regression, target) => {
      const { moments, size, minResidualVariance = moments[size * size - 1] / 4 } = regression;
      const meanSquare = Math.max(minResidualVariance, 1e-12);
      // Near the floor, the deviance is flatter than the residuals alone would make it.
      return createEquationBlock(
        sample,
        target,
        regression,
        Math.min(moments[size * size - 1], this.getFlooredSquare(target, meanSquare) / meanSquare),
      );
    });
    const layout = new ParameterLayout(n, blocks);
    this.offsets = blocks.map(({ name }) => layout.getOffset(name));
    const penalty = MODEL_PENALTY + 2 * this.endogenousNodes.length * computeParameterPenalty(sample);
    this.objectiveFields = { layout, rowCount: count, penalty, cost: 60 * layout.size, isConvex: true };
  }

  /** The slice of the parameters, or of their gradient, that belongs to `target`. */
  getTargetSlice(values: Parameters, target: number): Float64Array {
    return values.subarray(this.offsets[target], this.offsets[target] + this.regressions[target].terms.length);
  }

  /** The squared residual variance of an equation, including its soft floor. */
  private getFlooredSquare(target: number, meanSquare: number): number {
    const { moments, size } = this.regressions[target];
    return meanSquare * meanSquare + this.getVarianceFloor(moments[size * size - 1], target) ** 2;
  }

  computeTargetDeviance(target: number, meanSquare: number): number {
    return this.objectiveFields.rowCount * (log(this.getFlooredSquare(target, meanSquare)) / 2 + 1);
  }

  computeDeviance(parameters: Parameters, gradient: Float64Array): number {
    const { rowCount: count } = this.objectiveFields;
    let deviance = 0;
    gradient.fill(0);
    for (const target of this.endogenousNodes) {
      const targetGradient = this.getTargetSlice(gradient, target);
      const meanSquare = computeMeanSquare(
        this.regressions[target],
        this.getTargetSlice(parameters, target),
        targetGradient,
      );
      const flooredSquare = this.getFlooredSquare(target, meanSquare);
      deviance += this.computeTargetDeviance(target, meanSquare);
      for (let k = 0; k < targetGradient.length; k++) targetGradient[k] *= (2 * count * meanSquare) / flooredSquare;
    }
    return deviance;
  }
}
