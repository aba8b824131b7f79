import type { Edge } from '../../core/graph.ts';
import type { Series } from '../types.ts';

export const CURVE_KINDS = ['u-shape', 'threshold', 'saturation'] as const;
export type CurveKind = (typeof CURVE_KINDS)[number];

export const OBSERVATION_KINDS = ['count', 'binary', 'ordinal', 'censored', 'carried', 'interpolated'] as const;
export type ObservationKind = (typeof OBSERVATION_KINDS)[number];

export interface SimulateOptions {
  /** The row count. Default 1000. */
  samples?: number;
  /** System steps for each row. Default 2. */
  rate?: number;
  /** The standard deviation of the measurement noise; that of the process noise is 1. Default 0. */
  noise?: number;
  /** The system runs in continuous time, and `rate` is not used. */
  continuous?: boolean;
  /** Each row is the mean of the steps since the one before. */
  averaged?: boolean;
  /** A node with several parents is driven by the product of its first two. */
  products?: boolean;
  /** Every second edge between different nodes has a lag of this many rows. Default 1. */
  delay?: number;
  /** Every second edge between different nodes is contemporaneous, if it points to a later node. */
  instant?: boolean;
  /** An edge between different nodes transmits its source's last innovation instead of its value. */
  shocks?: boolean;
  /** The noise of each variable is autocorrelated from step to step. */
  colored?: boolean;
  /** The numbers of latent confounders that are autocorrelated, white, and confined to the measurements. */
  hidden?: number;
  momentary?: number;
  common?: number;
  /** Add a cycle of this many rows to every variable. */
  season?: number;
  /** Add a linear trend to every variable. */
  trend?: boolean;
  /** Add a random-walk baseline to every variable. */
  wander?: boolean;
  /** The fractions of cells that are missing and that are outliers. */
  missing?: number;
  outliers?: number;
  /** The fraction of rows dropped, which makes the sampling irregular. */
  uneven?: number;
  /** The first `quarterly` variables are observed only in every third row. */
  quarterly?: number;
  /** Smooth each variable over time, as in fMRI, in a system that reaches equilibrium between rows. */
  smoothed?: boolean;
  /** From this row, counted from 1, every second edge between different nodes has the opposite sign. */
  break?: number;
  /** Every second edge between different nodes acts through this function of its source. */
  curve?: CurveKind;
  /** These nodes, which must have no parent, are inputs that step from 0 to 1 at evenly spaced rows. */
  step?: string[];
  /**
   * Items `NAMES=KIND`, such as `a,b*=count`. KIND is `count` (Poisson), `binary`, `ordinal` (1 to 5), `censored` (below
   * −0.5), or `carried` or `interpolated` (measured in every third row, and filled in between).
   */
  observe?: string[];
  /** Default 1. */
  seed?: number;
}

export interface SimulateRecordingsOptions extends SimulateOptions {
  /** The number of subjects. Each has `samples` rows, its own coefficients and its own means. */
  subjects?: number;
  /** The between-subject standard deviation of each coefficient. Default 0.1. */
  spread?: number;
  /** Each of these nodes is set from outside in one recording, to noise around −2. `*` is a wildcard. */
  knockouts?: string[];
}

export interface Simulation extends Series {
  columns: Float64Array[];
  times?: number[];
  /** The sampled edge coefficients. */
  coefficients: { edge: Edge; value: number; valueAfterBreak?: number; curve?: CurveKind }[];
  /** With `knockouts`: the nodes that were set from outside in this recording. */
  targets?: string[];
  /** In these columns, a cell equal to `limit` stands for a value below it. */
  censoring?: { nodes: string[]; limit: number };
}
