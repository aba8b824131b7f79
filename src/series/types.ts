import type { RunOptions } from '../core/coroutine.ts';
import type { Edge, Graph } from '../core/graph.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import type { RateSpec } from '../core/rates.ts';
import type { SolverChoice } from '../recover/types.ts';
import type { MomentBlock } from './models/distributed-lag/moments.ts';
import type { LagPosterior } from './models/distributed-lag/sampler.ts';
import type { DesignShape } from './models/distributed-lag/shape.ts';
import type { ModelSpecification } from './models/model.ts';
import type { Panel } from './preprocessing/panel.ts';

export type * from './diagnostic-types.ts';
export type * from './result-types.ts';
export type * from './simulation/types.ts';

/** The time base of a recording. */
export interface Clock {
  /** The length of one step, in `unit`. */
  step: number;
  /** Singular, such as `second`, `day` or `month`. Absent if the file specifies none. */
  unit?: string;
  /** Calendar periods in steps: a year is 12 monthly rows or 365.25 daily rows. */
  cycles?: { name: 'day' | 'week' | 'year'; steps: number }[];
}

/** One recording, oldest first. */
export interface Series {
  nodes: string[];
  /** One column for each node. `NaN` is a missing value; an all-`NaN` row is a time gap of unknown length. */
  columns: ArrayLike<number>[];
  /** The time of each row, ascending, in steps. Default: one step from each row to the next. */
  times?: ArrayLike<number>;
  clock?: Clock;
  /** The exogenous nodes. The option `inputs` adds to them. */
  inputs?: string[];
  /** The recording's name in messages. */
  name?: string;
  /** The date of each row, in milliseconds since 1970, for messages. */
  dates?: ArrayLike<number>;
  /** Without dates: the time of each row as the file gives it, such as a year, for messages and for `break`. */
  stamps?: ArrayLike<number>;
  /** The label of each row's regime. The coefficients may differ between regimes. */
  regimes?: ArrayLike<string | number>;
  /** The nodes that were set from outside throughout this recording, as by a knock-out. */
  targets?: string[];
}

export const TRANSFORM_KINDS = ['log', 'log1p', 'sqrt', 'rank', 'difference', 'none'] as const;
export type TransformKind = (typeof TRANSFORM_KINDS)[number];

export interface TransformOptions {
  /** Use first differences. */
  difference?: boolean;
  /**
   * Remove a linear trend from each column of each recording. Default: if one is detected. `false` also omits the
   * variant `flexible-baseline`.
   */
  detrend?: boolean;
  /**
   * Log-transform these columns. `*` is a wildcard and `none` selects none. Default: where that reduces
   * heteroscedasticity.
   */
  log?: string[];
  /**
   * Items `NAMES=KIND`, such as `a,b*=log1p`. KIND is `log`, `log1p`, `sqrt`, `rank`, `difference` or `none`. They
   * override `log`, `difference` and earlier items.
   */
  transform?: string[];
  /** Exogenous columns. `*` is a wildcard. A 0/1 step or pulse is one too, unless the list contains `none`. */
  inputs?: string[];
  /**
   * Remove a seasonal cycle with this period in rows, or none. Default `auto`: detected from the dates and the data.
   */
  season?: number | 'none' | 'auto';
  /** `false` keeps outliers and filled-in values. Default: they are excluded and reported. */
  screen?: boolean;
}

export const ESTIMATORS = ['svar', 'pc'] as const;
export type Estimator = (typeof ESTIMATORS)[number];

export interface EstimateOptions extends TransformOptions {
  /** A structural VAR, or the PC algorithm restricted by time. Default `svar`. */
  method?: Estimator;
  /** The significance level of each pair's test. Default: the level equivalent to BIC. */
  alpha?: number;
}

export const LEARN_METHODS = ['likelihood', 'paper'] as const;

/** How strongly each pair is connected, as by tractography. */
export interface Structure {
  /** Default: the variables of the series in order, with or without the inputs. */
  nodes?: string[];
  weights: number[][];
}

/** The options of `learn` that are plain data. */
export interface LearnSettings extends TransformOptions {
  /** Default: compare rates from 1 upward; with the method `paper`, 2. */
  rate?: RateSpec;
  /** `paper` takes the first graph nearest to the measured one, and refines nothing. Default `likelihood`. */
  method?: (typeof LEARN_METHODS)[number];
  /** Default `auto`: chosen by the evidence. See docs/methods.md. */
  model?: string;
  /** The longest lag, in rows. Default for the distributed-lag model: from 1 to 5, by the number of rows. */
  lags?: number;
  /**
   * Known change points: each an ISO date, a value of `stamps`, or a row number from 1, which may be written `row 301`.
   * Default: detected in a single recording, unless the list is `['none']` or the series have `regimes`.
   */
  break?: (string | number)[];
  /** How the measured graph is estimated. Default `svar`. */
  estimator?: Estimator;
  alpha?: number;
  knowledge?: Knowledge | Knowledge[];
  /** A prior on which pairs are linked. */
  structure?: Structure;
  solver?: SolverChoice;
  /** List at most this many graphs of the equivalence class; 0 lists all. Default 1000. */
  limit?: number;
  /** The number of bootstrap resamples for `stability`. Default 0. */
  bootstrap?: number;
  /** The search's work budget, as a multiple of the default. It counts operations, not wall time. Default 1. */
  effort?: number;
  /** Default 1. */
  seed?: number;
}

/** The options with defaults applied. Serializable; passing it as options reproduces the run. */
export interface FilledSettings
  extends Required<
    Omit<LearnSettings, 'rate' | 'lags' | 'break' | 'alpha' | 'detrend' | 'transform' | 'knowledge' | 'structure'>
  > {
  structure?: Structure;
  rate?: number | string;
  lags?: number;
  break?: (string | number)[];
  alpha?: number;
  detrend?: boolean;
  transform?: string[];
  timeout?: number;
  knowledge: Knowledge[];
}

/** One resample's task. Serializable, so it can be sent to a worker. */
export interface Resample {
  panel: Panel;
  settings: FilledSettings;
  /** The model to fit, and the dispersion that discounts its evidence. */
  form: ModelSpecification;
  dispersion: number;
  index: number;
}

/** Replicates of the distributed-lag model on one variant of the data. Serializable, so it can be sent to a worker. */
export interface ReplicateBatch {
  shape: DesignShape;
  /** The moments of each block of rows, and the number of rows in all. */
  blocks: MomentBlock[];
  rowCount: number;
  inputCount: number;
  /** The knowledge, the measured graph to which it may refer, and a graph that satisfies it. */
  knowledge: Knowledge[];
  measured: Graph;
  start: number[];
  structuralPenalties?: Float64Array;
  replicateCount: number;
  seed: number;
}

export interface LearnOptions extends LearnSettings, RunOptions {
  /** Adds `model` to the result of `learn`, for `computeEffects` and `forecastSeries`. Default false. */
  saveModel?: boolean;
  /** Adds `pictures`, from which `learnReport` draws the series, residuals, effects and a forecast. Default false. */
  pictures?: boolean;
  /**
   * Returns `learnResample(task, options)` for each task, or `undefined` for tasks unfinished when the run stopped.
   * Default: sequential execution. The result does not depend on it.
   */
  map?: (tasks: Resample[], options: RunOptions) => Promise<(Edge[] | undefined)[]>;
  /** Likewise for `learnReplicates(batch, options)`. */
  mapReplicates?: (batches: ReplicateBatch[], options: RunOptions) => Promise<(LagPosterior | undefined)[]>;
}

export interface ScoreOptions {
  /** Exclude self-loops from both graphs. */
  ignoreSelfLoops?: boolean;
}

export interface EdgeScore {
  /** The false negative rate: the fraction of true edges that were not found. */
  omission: number;
  /** The false positive rate: the fraction of absent edges that were reported. */
  commission: number;
  precision: number;
  recall: number;
  f1: number;
  missing: Edge[];
  extra: Edge[];
}

/** The score of the directed edges, and of the bidirected edges if either graph has any. */
export interface ScoreResult extends EdgeScore {
  bidirected?: EdgeScore;
}
