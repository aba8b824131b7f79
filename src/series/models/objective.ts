import type { ParameterLayout, Parameters } from './layout.ts';

/** A likelihood-ratio statistic against the unrestricted model, and that model's number of parameters. */
export interface Misfit {
  statistic: number;
  parameterCount: number;
}

interface BaseObjective {
  layout: ParameterLayout;
  /** The model's penalty, excluding those of its parameters: minus twice its log prior. */
  penalty: number;
  /** The number of rows in the likelihood. */
  rowCount: number;
  /** Approximate multiplications in one call of `computeDeviance`: the unit of search budgets. */
  cost: number;
  /** Absent if no goodness-of-fit test applies. */
  computeMisfit?(parameters: Parameters): Misfit;
}

/** A likelihood with a gradient. */
export interface SmoothObjective extends BaseObjective {
  /** Whether the deviance has a single optimum, so that one start is enough. */
  isConvex?: boolean;
  /**
   * Minus twice the log-likelihood of the rows that follow another, without its 2π terms, and its gradient. It is not
   * finite outside the model's domain.
   */
  computeDeviance(parameters: Parameters, gradient: Float64Array): number;
  /** A deviance term that has no gradient or is too slow for the search, and is added to converged fits. */
  computeExtraDeviance?(parameters: Parameters): number;
  /**
   * Replaces the observed moments by their expectation at `parameters`; without an argument, restores them. The Hessian
   * is then the Fisher information, which is positive definite however poor the fit.
   */
  useExpectedMoments?(parameters?: Parameters): void;
  /** That Hessian in closed form, over the parameters at `indices`, and its cost in multiplications. */
  information?: {
    computeHessian(parameters: Parameters, indices: number[]): Float64Array;
    estimateCost(parameterCount: number): number;
  };
  /**
   * If the dynamics at `parameters` are unstable, restricts the domain to stable dynamics from now on and returns true.
   */
  enforceStability?(parameters: Parameters): boolean;
}

/** The interface between a model and the search. A model with a search of its own needs no gradient. */
export type Objective = SmoothObjective | BaseObjective;
