import { AutodiffTape, MAX_SPECTRAL_RADIUS } from '../../numeric/autodiff.ts';
import { exp, log } from '../../numeric/kernels.ts';
import { computeSpectralRadius, range } from '../../numeric/matrix.ts';
import type { TapeMatrix } from '../../numeric/tape.ts';
import type { ParameterBlock, ParameterLayout, Parameters } from '../layout.ts';
import type { SmoothObjective } from '../objective.ts';
import { createInformation } from './information.ts';
import { createForecaster, createStepPowers, type Forecast } from './steps.ts';
import type { ComponentContext, LinearStep, StateSpaceComponent } from './system.ts';
import { WindowLikelihood } from './window-likelihood.ts';

/** Above this ratio of stationary to observed variance, a barrier penalty grows toward the unit root. */
const MAX_VARIANCE_RATIO = 30;
const BARRIER_WEIGHT = 0.5;
/** The penalty of a negative self-effect: real variables mostly have positive autocorrelation. */
const ALTERNATION_PENALTY = 4;

function recordBarrier(tape: AutodiffTape, variance: TapeMatrix): TapeMatrix {
  const n = variance.rows;
  const getLogExcess = (value: number): number => Math.max(0, log(value / MAX_VARIANCE_RATIO));
  const squaredExcesses = tape.mapEntries(
    variance.diagonal,
    (value) => getLogExcess(value) ** 2,
    (value) => (2 * getLogExcess(value)) / value,
  );
  return tape.multiplyMatrices(squaredExcesses, tape.createConstant(n, 1, new Float64Array(n).fill(BARRIER_WEIGHT)));
}

/** Records the system before its discretization, as a function of the parameters `input`. */
export function recordSystem(
  tape: AutodiffTape,
  input: TapeMatrix,
  { context, components, blocks, layout }: LinearModelPlan,
): { system: LinearStep; componentMatrices: TapeMatrix[][] } {
  const getBlockMatrices = (componentBlocks: ParameterBlock[]): TapeMatrix[] =>
    componentBlocks.map(({ name, rows, columns }) => input.reshape(layout.getOffset(name), rows, columns));
  const [[coefficients, logNoise], ...componentMatrices] = blocks.map(getBlockMatrices);
  let system = { transition: tape.copy(coefficients.transposed), noise: tape.createVariable(layout.n) };
  tape.add(
    system.noise.diagonal,
    tape.mapEntries(logNoise, exp, (_, value) => value),
  );
  for (const [index, component] of components.entries())
    system = component.extendSystem?.(tape, system, componentMatrices[index], context) ?? system;
  return { system, componentMatrices };
}

/** A linear system on a tape, with its likelihood. */
class CompiledSystem {
  readonly likelihood: WindowLikelihood;
  private readonly tape = new AutodiffTape();
  private readonly input: TapeMatrix;
  private readonly step: LinearStep;
  private readonly stepOperationCount: number;

  /** A model with one lag has a finite likelihood even if it is unstable, unless `requiresStability` is set. */
  constructor(plan: LinearModelPlan, isExact: boolean, requiresStability: boolean) {
    const { tape } = this;
    const { context, components, layout, lags, hasLatentState } = plan;
    const { sample, discretization } = context;
    const { n } = sample;
    this.input = tape.createVariable(1, layout.size);
    const { system, componentMatrices } = recordSystem(tape, this.input, plan);
    this.step = discretization.recordStep(tape, system);
    this.stepOperationCount = tape.length;
    const getPower = createStepPowers(tape, this.step);
    const stationary =
      hasLatentState || requiresStability
        ? tape.solveLyapunov(
            getPower(discretization.stepsPerRow).transition,
            getPower(discretization.stepsPerRow).noise,
          )
        : undefined;
    let createForecast = ({ gaps }: { gaps: number[] }): Forecast => {
      const { transition, noise } = getPower(Math.round(gaps[0] * discretization.stepsPerRow));
      return { predictor: transition, covariance: noise };
    };
    if (hasLatentState && stationary) {
      const measurement = components
        .find((component) => component.recordMeasurement)
        ?.recordMeasurement?.(tape, getPower, stationary, context) ?? {
        variance: tape.copy(stationary.getBlock(0, 0, n)),
        crossCovariance: stationary.getBlock(0, 0, stationary.rows, n),
        lagSteps: 0,
      };
      for (const [index, component] of components.entries())
        component.addMeasurementNoise?.(tape, measurement.variance, componentMatrices[index]);
      createForecast = createForecaster(
        tape,
        getPower,
        discretization.stepsPerRow,
        measurement,
      ) as typeof createForecast;
    }
    const moments = sample.getMoments(lags);
    const forecasts = moments.groups.map(createForecast);
    const penalty = stationary && recordBarrier(tape, stationary.getBlock(0, 0, n));
    this.likelihood = new WindowLikelihood(
      tape,
      this.input,
      moments,
      forecasts,
      sample.panel.inputs.length,
      isExact,
      penalty,
    );
  }

  computeTransition(parameters: Parameters): { size: number; matrix: Float64Array } {
    const { tape, step } = this;
    tape.beginPass(this.input, parameters);
    tape.runForward(0, this.stepOperationCount);
    return { size: step.transition.rows, matrix: tape.readMatrix(step.transition) };
  }
}

export interface LinearModelPlan {
  context: ComponentContext;
  components: StateSpaceComponent[];
  /** The base model's blocks, followed by those of each component. */
  blocks: ParameterBlock[][];
  layout: ParameterLayout;
  lags: number;
  hasLatentState: boolean;
}

/**
 * The number of self-effects that alternate in sign at each unobserved step. At an even rate all signs may be flipped,
 * so the rarer sign is counted.
 */
function countAlternatingEffects(
  { context: { specification }, layout }: LinearModelPlan,
  parameters: Parameters,
): number {
  const { rate = 1 } = specification;
  const signs = range(layout.n).map((node) => Math.sign(parameters[node * (layout.n + 1)]));
  const [negative, positive] = [-1, 1].map((sign) => signs.filter((value) => value === sign).length);
  if (rate === 1) return 0;
  return rate % 2 === 0 ? Math.min(negative, positive) : negative;
}

export function createLinearObjective(
  plan: LinearModelPlan,
  penalty: number,
  isExact: boolean,
): SmoothObjective & { getCompiledSystem(): CompiledSystem } {
  const { context, layout, hasLatentState, components } = plan;
  let requiresStability = hasLatentState;
  let compiled = new CompiledSystem(plan, isExact, false);
  return {
    layout,
    penalty,
    rowCount: context.sample.transitionCount,
    get cost() {
      return compiled.likelihood.cost;
    },
    isConvex: context.discretization.stepsPerRow === 1 && components.length === 0,
    getCompiledSystem: () => compiled,
    computeDeviance: (parameters, gradient) => compiled.likelihood.computeDeviance(parameters, gradient),
    computeExtraDeviance: (parameters) => ALTERNATION_PENALTY * countAlternatingEffects(plan, parameters),
    computeMisfit: (parameters) => compiled.likelihood.computeMisfit(parameters),
    useExpectedMoments: isExact ? undefined : (parameters) => compiled.likelihood.useExpectedMoments(parameters),
    get information() {
      const { sample, discretization } = context;
      const isBaseModel = components.length === 0 && !discretization.isContinuous;
      return isBaseModel && !isExact && !requiresStability
        ? createInformation(sample, discretization.stepsPerRow)
        : undefined;
    },
    enforceStability(parameters) {
      if (requiresStability) return false;
      const { size, matrix } = compiled.computeTransition(parameters);
      // A fit that is accepted now must stay in the domain after a later fit has enabled the stability requirement.
      const getLogRadiusPerRow = (squarings: number): number =>
        log(computeSpectralRadius(size, matrix, squarings)) * context.discretization.stepsPerRow;
      requiresStability = [6, 16].every((squarings) => !(getLogRadiusPerRow(squarings) < log(MAX_SPECTRAL_RADIUS)));
      if (requiresStability) compiled = new CompiledSystem(plan, isExact, true);
      return requiresStability;
    },
  };
}
