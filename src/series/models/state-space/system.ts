import type { AutodiffTape } from '../../numeric/autodiff.ts';
import type { TapeMatrix } from '../../numeric/tape.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { HiddenCause } from '../../types.ts';
import type { ParameterBlock } from '../layout.ts';
import type { ModelSpecification, NamedModel, SelectionState } from '../model.ts';

/** x ← transition · x + noise of this covariance. The measured variables are the first states. */
export interface LinearStep {
  transition: TapeMatrix;
  noise: TapeMatrix;
}

/** A system's dynamics at one rate. */
export interface Discretization {
  /** The number of steps per row. */
  stepsPerRow: number;
  label: string;
  /** Minus twice its log prior. */
  penalty: number;
  /** True if coefficients are rates per row, and false if they apply per step. */
  isContinuous: boolean;
  /** The self-effect that gives this autocorrelation at a lag of one row. */
  getSelfEffect(persistence: number): number;
  /** The per-row noise variance and effect size, per unit of the system's, for a variable with this persistence. */
  getNoiseGain(persistence: number): number;
  getEffectGain(persistence: number): number;
  /** One step, from the matrix of coefficients and the covariance of the noise. */
  recordStep(tape: AutodiffTape, system: LinearStep): LinearStep;
}

export interface Dynamics extends NamedModel {
  /** The rates to fit, given the best linear model so far. Dynamics without a rate return `[undefined]`. */
  proposeRates(selectionState: SelectionState, best: ModelSpecification | undefined): (number | undefined)[];
  createDiscretization(rate: number | undefined): Discretization;
}

/** The context in which a model's components are built. */
export interface ComponentContext {
  sample: Sample;
  specification: ModelSpecification;
  discretization: Discretization;
  /** For each variable, the variance of the one-step prediction residual. */
  residualVariances: number[];
}

/** The second moments of the observations of a stationary system. */
export interface Measurement {
  /** The covariance of a row. */
  variance: TapeMatrix;
  /** The cross-covariance of the state with a row, from which later autocovariances follow, and its lag in steps. */
  crossCovariance: TapeMatrix;
  lagSteps: number;
}

/**
 * An optional component of a linear model. `count` is its multiplicity, and `blockMatrices` holds its parameter blocks
 * in order.
 */
export interface StateSpaceComponent extends NamedModel {
  /** True if the measured variables are then not the whole state. */
  hasLatentState: boolean;
  /** True if it resembles undersampling, and so is always fitted at rate 1 as an alternative. */
  resemblesUndersampling?: boolean;
  /**
   * True if spurious edges can approximate it so well that no test fails. It is then always fitted where models are
   * cheap.
   */
  evadesDiagnostics?: boolean;
  /** Models with this component alone, to fit whichever model leads. `baseRate` is that of the best base model. */
  proposeSeeds?(sample: Sample, baseRate: number | undefined): ModelSpecification[];
  /** True if effects then propagate other than through the variables' previous values. */
  hasIndirectEffects?: boolean;
  /** The approximate fraction of the rows' information that then determines the coefficients. Default 1. */
  informationFraction?: number;
  /** The specifications to fit, given the best linear model so far. */
  proposeModels(selectionState: SelectionState, best: ModelSpecification): ModelSpecification[];
  isApplicable?(context: ComponentContext): boolean;
  /** The number of lags that the likelihood requires. */
  getMaxLag?(count: number): number;
  formatLabel(count: number): string;
  /** Minus twice its log prior. */
  computePenalty(count: number, variableCount: number): number;
  /** For each variable, the fraction of its residual variance that the start values assign to its own noise. */
  getNoiseFractions?(context: ComponentContext, count: number): number[];
  createBlocks?(context: ComponentContext, count: number): ParameterBlock[];
  /** Changes the coefficients or the noise, and may add states. */
  extendSystem?(
    tape: AutodiffTape,
    system: LinearStep,
    blockMatrices: TapeMatrix[],
    context: ComponentContext,
  ): LinearStep;
  /** Replaces point sampling. `getPower` composes a number of steps, and `stationary` is the state's covariance. */
  recordMeasurement?(
    tape: AutodiffTape,
    getPower: (steps: number) => LinearStep,
    stationary: TapeMatrix,
    context: ComponentContext,
  ): Measurement;
  /** Adds to the covariance of a row. */
  addMeasurementNoise?(tape: AutodiffTape, variance: TapeMatrix, blockMatrices: TapeMatrix[]): void;
  /** The kind of latent confounder, if it is one. Its first block then has one row of effects per confounder. */
  confounderKind?: HiddenCause['kind'];
}

/** A copy of `specification` with the count of component `name` replaced. */
export const setComponentCount = (
  specification: ModelSpecification,
  name: string,
  count: number,
): ModelSpecification => ({
  ...specification,
  components: { ...specification.components, [name]: count },
});

/** A copy of a system with `extraStateCount` zero states appended. */
export function appendStates(
  tape: AutodiffTape,
  { transition, noise }: LinearStep,
  extraStateCount: number,
): LinearStep {
  const size = transition.rows;
  const extended = {
    transition: tape.createVariable(size + extraStateCount),
    noise: tape.createVariable(size + extraStateCount),
  };
  tape.add(extended.transition.getBlock(0, 0, size), transition);
  tape.add(extended.noise.getBlock(0, 0, size), noise);
  return extended;
}
