import type { RunOptions } from '../../core/coroutine.ts';
import type { Status } from '../../recover/types.ts';
import type { LearnSettings, Series, TransformKind } from '../types.ts';

/**
 * One posterior draw of a system, in standard deviations. The first states are the measured variables. In discrete time
 * the terms sum to a state's next value, and in continuous time to its change per row.
 */
export interface SystemDraw {
  /** `[target, source, lag in system steps, coefficient]`. Lag 0 is contemporaneous. */
  terms: [number, number, number, number][];
  /** `[target, first factor, second factor, lag, coefficient]`. */
  products?: [number, number, number, number, number][];
  /** One for each state. */
  intercepts?: number[];
  /** `[target, shock, loading]`, for independent standard normal shocks. Shock `i` < n is variable `i`'s own. */
  noise: [number, number, number][];
  /** Likewise, for shocks that enter only the measurements. */
  measurementNoise?: [number, number, number][];
}

/** What the draws of one model share. */
export interface SystemShape {
  stateCount: number;
  stepsPerRow: number;
  isContinuous?: boolean;
  /** True if a row is the mean of its steps. */
  isAveraged?: boolean;
  /** The index of the first of n further states to which an impulse is also applied. */
  innovationOffset?: number;
}

/** Draws around one fit of one model. */
export interface DrawGroup extends SystemShape {
  label: string;
  /** True if the draws differ by sign flips that no data can resolve. */
  hasOpenSigns?: boolean;
  draws: SystemDraw[];
  /** For forecasts without `set`: draws that keep every edge that predicts, even if it is unlikely to be causal. */
  predictiveDraws?: SystemDraw[];
}

/** How one column maps to a standardized variable: `scale`, the difference, less the baseline, over `deviation`. */
export interface SavedVariable {
  name: string;
  isInput?: boolean;
  scale?: Exclude<TransformKind, 'difference' | 'none'>;
  /** For `rank`: evenly spaced quantiles of the column. */
  quantiles?: number[];
  isDifferenced?: boolean;
  /** True if the column's least value is 0, below which no forecast then goes. */
  isNonnegative?: boolean;
  deviation: number;
  /** The median in the data's units, at which effects on a nonlinear scale are given. */
  median: number;
  /** The autocorrelation at a lag of one row. */
  persistence: number;
}

/** The posterior draws, all of equal weight, and the preprocessing that they assume. */
export interface Ensemble {
  variables: SavedVariable[];
  /** The baseline is a constant, a line if `isDetrended`, and sinusoids of these periods in rows. */
  isDetrended: boolean;
  cycles: { rows: number; harmonics: number[] }[];
  /** If one recording was learned from: its span in rows, its first and last date or time, and each variable's coefficients. */
  baseline?: { span: number; dates?: [number, number]; coefficients: number[][] };
  /** True if the draws are those of the last of several regimes. Their intercepts hold its distance from the baseline. */
  hasRegimes?: boolean;
  transitionCount: number;
  /** The time from one row to the next. */
  clock?: { step: number; unit?: string };
  groups: DrawGroup[];
}

/** What `learn` returns with `saveModel`. It is plain data, and later releases read it. */
export interface SavedModel {
  format: 'mesochronal-model';
  version: 1;
  nodes: string[];
  system: Ensemble;
  /** Present if `system` does not predict the rows as they were recorded. */
  forecaster?: Ensemble;
}

/** A posterior median with its 90% interval. */
export interface Effect {
  source: string;
  target: string;
  /** `null` if there is a `caveat`. */
  estimate: number | null;
  /** `null` for a unit root. */
  lower: number | null;
  upper: number | null;
  /** `open-sign`: the data cannot tell the sign. `unit-root`: the target reaches no steady state. */
  caveat?: 'open-sign' | 'unit-root';
}

/** Posterior medians with 90% intervals, one for each of `times`. */
export interface EffectCurve {
  source: string;
  target: string;
  estimate: number[];
  lower: number[];
  upper: number[];
}

export interface EffectsOptions {
  /** The length of the curves and the horizon of the variance decomposition, in rows. Default 10. */
  horizon?: number;
  /** The time between the points of a curve, in rows. Default: one system step, or 0.25 in continuous time. */
  interval?: number;
  /** Keep only the effects of, or on, these variables. `*` is a wildcard. */
  sources?: string[];
  targets?: string[];
}

/** Effects are in units of the target for one unit of the source. */
export interface EffectsResult {
  nodes: string[];
  /** The share of the draws that each model has. */
  models: { label: string; weight: number }[];
  /** The variables with a nonlinear scale. Their effects hold for small changes around their medians. */
  linearized: string[];
  /** The change in the target's steady state if the source is held one unit higher. */
  longRunEffects: Effect[];
  /** The same if all other variables are held too; and the remainder. */
  directEffects: Effect[];
  mediatedEffects: Effect[];
  horizon: number;
  /** The time of each point of a curve, in `timeUnit`. */
  times: number[];
  timeUnit: string;
  /** The response to an impulse of one unit, for the linked pairs; at most 144, the strongest. */
  impulseResponses: EffectCurve[];
  /** The same, summed over rows. */
  cumulativeEffects: EffectCurve[];
  /** The share of the target's forecast error variance at `horizon` that the source's shocks cause. */
  varianceDecomposition: Effect[];
}

export interface ForecastOptions {
  /** The number of rows to forecast. Default 10. */
  horizon?: number;
  /** Variables to hold at a value from the first step on. */
  set?: Record<string, number>;
  /** The values of some variables, usually the inputs, in the coming rows. `NaN` leaves a value to be forecast. */
  future?: Pick<Series, 'nodes' | 'columns'>;
  /** The recording to continue, by its file or by its value in the column that identifies it. Default: the last. */
  recording?: string;
  /** Default 1. */
  seed?: number;
}

export interface ForecastResult {
  nodes: string[];
  /** Each is [step][variable], in the data's units. `lower` and `upper` bound a 90% interval. */
  mean: number[][];
  lower: number[][];
  upper: number[][];
  /** The time of each step since the last row, in `timeUnit`. */
  times: number[];
  timeUnit: string;
  /** The variables that `set` or `future` gave. */
  held: string[];
  warnings: string[];
}

export interface ValidateOptions extends Omit<LearnSettings, 'bootstrap' | 'limit'>, RunOptions {}

/** The reason why a check was not run. The check has no other field then. */
export interface SkippedCheck {
  skipped: string;
}

/** Root mean squared errors of the learned model, of autoregressions and of a VAR, both with lags chosen by BIC. */
export interface HeldOutErrors {
  model: number;
  autoregression: number;
  vectorAutoregression: number;
}

/** Predictions of one row ahead in the last half of each recording, by models learned from earlier rows only. */
export interface HeldOutCheck {
  rowCount: number;
  /** Over all variables, each in its standard deviations. */
  errors: HeldOutErrors;
  /** The share of the held-out values inside the model's 90% interval. */
  coverage: number;
  /** In the data's units. */
  variables: ({ node: string } & HeldOutErrors)[];
}

/** The edges of the best graph, without self-loops, as they come out in other versions of the data. */
export interface EdgeSurvival {
  source: string;
  target: string;
  probability: number;
  /** For each version: the edge's probability, and whether it is in the best graph. */
  probabilities: number[];
  isFound: boolean[];
}

export interface ReplicationCheck {
  /** The share of the edges that both halves have; `null` if there is no edge. */
  share: number | null;
  edges: EdgeSurvival[];
}

export interface ThinningCheck {
  /** For each factor: the model that was chosen, the share of the edges that it has, and its number of other edges. */
  factors: { factor: number; label: string; rate: number | null; share: number | null; addedCount: number }[];
  edges: EdgeSurvival[];
}

/** The counts of edges, without self-loops, in the data and in copies whose columns are shifted against each other. */
export interface SurrogateCheck {
  edgeCount: number;
  sureCount: number;
  edgeCounts: number[];
  sureCounts: number[];
}

export interface ValidationResult {
  status: Status;
  nodes: string[];
  /** The model that was chosen on all rows. */
  label: string;
  heldOut: HeldOutCheck | SkippedCheck;
  replication: ReplicationCheck | SkippedCheck;
  thinning: ThinningCheck | SkippedCheck;
  surrogates: SurrogateCheck | SkippedCheck;
}

/** `null` is a missing value. */
export interface VariablePictures {
  node: string;
  /** At `Pictures.rows`: the values, and the level, trend and seasons that were removed. A differenced column has no baseline. */
  values: (number | null)[];
  baseline: (number | null)[];
  /** The outliers and filled-in values that were set aside. Rows count from 1. */
  excluded: { row: number; value: number }[];
  /** The standardized errors of one row ahead in the last rows, and their autocorrelations from lag 1. */
  residuals: (number | null)[];
  autocorrelations: number[];
  /** The last values, which the forecast continues. */
  recent: (number | null)[];
}

/** The data of the report's pictures, for the last recording and at most 12 variables. */
export interface Pictures {
  /** The recording's name, if there are several. */
  recording?: string;
  rowCount: number;
  /** At most 400 evenly spread rows, counted from 1. */
  rows: number[];
  variables: VariablePictures[];
  /** Without the pairs that have no effect. */
  effects: EffectsResult;
  forecast?: ForecastResult;
}
