import type { Edge, Graph } from '../core/graph.ts';
import type { EdgeShare, Status } from '../recover/types.ts';
import type { Diagnostic } from './diagnostic-types.ts';
import type { Pictures, SavedModel } from './effects/types.ts';
import type { FilledSettings } from './types.ts';

/** A weight is the log odds in favor of the pair's presence or absence in the graph. */
export interface MeasuredGraph extends Graph {
  bidirected: Edge[];
  weights: { directed: number[][]; bidirected: number[][] };
  /** The number of transitions used. */
  samples: number;
  warnings: string[];
}

/** The effect of one lag, in the units of the coefficient that it belongs to. Lag 0 is contemporaneous. */
export interface LagCoefficient {
  lag: number;
  value: number;
  error?: number;
}

/** The data as preprocessed; less a piecewise linear baseline and varying seasons; or as normal scores of the ranks. */
export type Variant = 'given' | 'flexible-baseline' | 'ranks';

export interface Coefficient {
  edge: Edge;
  /**
   * The change in the target for a unit of the source, in the data's units, for each `fit.per`. With `lags`, the sum
   * over them.
   */
  value: number;
  /** The same, with both variables in standard deviations. */
  standardized: number;
  /**
   * The standard error of `standardized`, conditional on the graph. Absent if the value is unidentified or the run
   * timed out.
   */
  error?: number;
  /** The standard error of `value`. */
  valueError?: number;
  /**
   * Absent if the sign is identified. Otherwise the signs of a group, numbered from 1, are identified only up to a
   * joint flip.
   */
  signGroup?: number;
  /** The other factor of the interaction term to which the coefficient belongs. */
  times?: string;
  /** The lag in rows, if it is not one system step; of several, that of the largest coefficient. 0 is contemporaneous. */
  delay?: number;
  /** If the edge acts at several lags: the effect of each, in the data's units. `value` is their sum. */
  lags?: LagCoefficient[];
  /**
   * If the effect is nonlinear: the corners of a piecewise linear curve. `value` is the effect on the target, summed
   * over lags, of the source at `level` instead of at its mean. The coefficient itself is the average slope.
   */
  curve?: { level: number; value: number; error: number }[];
  /** If the effect differs between regimes: its value in each. The coefficient itself is their average. */
  regimes?: { regime: string; value: number; error: number }[];
}

/** The first row of a new regime. */
export interface ChangePoint {
  /** From 1, within the recording. */
  row: number;
  /** An ISO date or the number in the time column; null if there is neither. */
  time: string | number | null;
  /** The recording's name, if there are several. */
  recording?: string;
  /** The name of the regime that starts here. */
  regime: string;
  /** The edges whose coefficients change here. */
  edges: Edge[];
}

export interface FittedGraph {
  directed: Edge[];
  /** In the order of `directed`. */
  coefficients: Coefficient[];
}

/** A graph that fits about as well as the best, under the same model and rate. */
export interface Rival {
  directed: Edge[];
  /** How it differs from the best graph. */
  added: Edge[];
  removed: Edge[];
  /** Its score minus the best score. */
  behind: number;
}

export interface HiddenCause {
  affects: string[];
  /** `lasting`: autocorrelated. `momentary`: white noise. `measurement`: affects only the measurements. */
  kind: 'lasting' | 'momentary' | 'measurement';
}

/** The best graph found under one model at one rate. */
export interface Evidence {
  /** The model's short name, such as `plain`, `noisy` or `distributed-lag`. */
  model: string;
  rate: number | null;
  /** A short description, such as `rate 2, averaged, 1 lasting latent confounder`. */
  label: string;
  edges: number;
  /**
   * Its score minus the chosen model's, on the BIC scale: 2 is weak evidence and 10 is strong. Between the
   * distributed-lag model and a mechanistic one it is the predictive lead on the data as given, or 0 if that is
   * negative, and does not determine `probability`.
   */
  behind: number;
  /** The model's weight in the edge probabilities. */
  probability: number;
}

export interface FitCheck {
  name: 'goodness of fit' | 'first order' | 'stationarity' | 'sample size';
  passed: boolean;
  /** The outcome, as a sentence. */
  text: string;
  /** Present if the check is a hypothesis test. */
  pValue?: number;
}

export interface Fit {
  model: string;
  /** As in `evidence`. */
  label: string;
  /** The model and the rate, as a sentence. */
  description: string;
  /** The time unit of the coefficients, such as `system step`, `row` or `month`. Absent for an equilibrium model. */
  per?: string;
  /** The number of transitions used. */
  samples: number;
  recordings: number;
  /** The log-likelihood of the standardized series. */
  logLikelihood: number;
  /** The factor, 1 or more, by which the evidence was discounted for misfit and for dependent samples. */
  dispersion: number;
  /**
   * Whether every check passed. If not, `diagnostics` gives the cause and the remedy. `null` if a stop skipped some
   * checks.
   */
  adequate: boolean | null;
  /** The checks that were run. */
  checks: FitCheck[];
  /** The reported model first. */
  evidence: Evidence[];
}

export interface Stability {
  /** The number of completed resamples. */
  samples: number;
  /** Every edge of the best graph or of a resample's, the most stable first. */
  edges: EdgeShare[];
}

/**
 * The impulse response of `to` to one standard deviation in `from`, in standard deviations of `to`, with a 90% band.
 */
export interface Response {
  from: string;
  to: string;
  values: number[];
  low: number[];
  high: number[];
}

export interface Responses {
  /** The time of each value since the impulse, in rows. */
  rows: number[];
  /** One curve for each pair connected by a path. For a large graph, only its strongest edges. */
  curves: Response[];
}

/** A data collection step that would resolve uncertain edges. */
export type NextStep = { text: string } & (
  | { code: 'more-rows'; edges: Edge[] /** The approximate total row count required. */; rows: number }
  | { code: 'faster-sampling'; edges: Edge[] }
  | { code: 'experiment'; edges: Edge[] }
);

export interface LearnResult {
  /** `limit` means that the equivalence class is listed only in part. */
  status: Status;
  nodes: string[];
  /** System steps per sample. `null` if the model has no finite rate, as in continuous time or `distributed-lag`. */
  rate: number | null;
  /** The posterior over rates, marginalized over models, in descending probability. */
  rates: { rate: number | null; probability: number }[];
  /**
   * The links that the models find more likely than not, before calibration; so an edge's entry in `probabilities`
   * may be below 0.5. An unoriented link appears once, in its more probable direction.
   */
  best: FittedGraph;
  /**
   * The posterior probability of each edge, averaged over graphs, rates, models and variants. The row is the source.
   * The distributed-lag model's part is calibrated, unless `model` requests it. A stop draws it toward the prior.
   */
  probabilities: number[][];
  /** The same under each variant of the preprocessing alone. Results stored by 0.2 and earlier lack it. */
  robustness: { variant: Variant; probabilities: number[][] }[];
  /** The edges of `best` with a probability of 0.9 or more. */
  sure: Edge[];
  /** The edges of `best` whose direction is undetermined. */
  undirected: Edge[];
  /** The other edges of `best`, and all others with a probability of 0.2 or more, in descending probability. */
  possible: Edge[];
  hidden: HiddenCause[];
  /** The given change points, or else the detected ones. Results stored by 0.2 and earlier lack it. */
  changePoints: ChangePoint[];
  /** Best first. Empty for the distributed-lag model. */
  rivals: Rival[];
  /** The result of `estimate`. */
  measured: MeasuredGraph;
  /**
   * The equivalence class of the best graph: all graphs that satisfy the knowledge and have the same undersampled graph
   * at this rate. With the method `paper`, the graphs nearest to `measured`. If `rate` is null, only the best graph.
   */
  graphs: { directed: Edge[] }[];
  fit: Fit;
  /** Impulse responses. Absent if the model has no transition matrix. */
  responses?: Responses;
  stability?: Stability;
  /** Present with the option `saveModel`, unless the run was stopped. */
  model?: SavedModel;
  /** Likewise with the option `pictures`. */
  pictures?: Pictures;
  /** Violated assumptions and preprocessing steps, in descending severity. */
  diagnostics: Diagnostic[];
  /** The `text` of each diagnostic. */
  warnings: string[];
  nextSteps: NextStep[];
  settings: FilledSettings;
}

/**
 * A user's graph, tested against the data and against the best graph found. Scores of stopped searches are not
 * comparable, so `verdict`, `behind`, `missing` and `unsupported` are then null.
 */
export interface HypothesisResult {
  status: Status;
  nodes: string[];
  /** `supported` if `behind` ≤ 6, `doubtful` if `behind` ≤ 20, otherwise `rejected`. */
  verdict: 'supported' | 'doubtful' | 'rejected' | null;
  /** Its score minus that of the best graph found, on the BIC scale. */
  behind: number | null;
  /** The graph, fitted under its best-scoring model. */
  graph: FittedGraph;
  rate: number | null;
  fit: Fit;
  /** The edges that the best graph has and this one lacks, and the reverse. Self-loops count only if the graph lists any. */
  missing: Edge[] | null;
  unsupported: Edge[] | null;
  /** The result of `learn`. */
  learned: LearnResult;
  settings: FilledSettings;
}
