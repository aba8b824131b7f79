import type { Edge } from '../../core/graph.ts';
import type { Status } from '../../recover/types.ts';
import type { LearnOptions, LearnResult } from '../types.ts';

/** Above this, an equation has only the target's own lag and its parents in the graph, and there are no networks. */
export const MAX_NETWORK_VARIABLES = 30;

export interface GroupOptions extends Omit<LearnOptions, 'method'> {
  /**
   * For each recording, its subject and the subject's group, as `readParticipants` returns. Default: one ungrouped
   * subject per recording.
   */
  participants?: { id: string; value?: string }[];
  /** The two groups to compare, the reference first. Default: the only two groups, in alphabetical order. */
  compare?: string[];
  /** The false discovery rate of the reported differences. Default 0.05. */
  fdr?: number;
}

export interface Subject {
  id: string;
  group?: string;
  recordings: number;
}

/** Welch's test of one edge's coefficients in two groups. */
export interface Difference {
  means: [number, number];
  /** The second mean minus the first, and its standard error. */
  value: number;
  error: number;
  pValue: number;
  /** The minimum false discovery rate at which the difference is significant. */
  qValue: number;
  found: boolean;
}

/** An estimate with its 90% interval. */
export interface Interval {
  value: number;
  lower: number;
  upper: number;
}

/** A quantity in the population of subjects. The numbers are absent if fewer than two subjects have a value. */
export interface GroupLink {
  edge: Edge;
  mean?: number;
  /** The standard error of the mean. */
  error?: number;
  /** Of the two-sided t test that the mean is zero. */
  pValue?: number;
}

/** Coefficients are standardised over the whole study, so that subjects are comparable. */
export interface GroupEdge extends GroupLink {
  /**
   * Each subject fitted alone, in the order of `subjects`. `null` for one that has too few rows, or lacks the target or
   * a regressor.
   */
  values: (number | null)[];
  /** Each subject's posterior under a normal distribution of the subjects. Results stored by 0.2 and earlier lack it. */
  shrunken?: (Interval | null)[];
  /** The between-subject standard deviation, corrected for the sampling variance of each subject's value. */
  spread?: number;
  /** The coefficient's lag in rows; 0 is contemporaneous. Absent for fMRI and for a correlation. */
  lag?: number;
  /** Multiplies a coefficient into the data's units. Present with `lag`. */
  scale?: number;
  /** Absent without groups, or if either has fewer than three values. */
  difference?: Difference;
}

/** The networks of a multilevel vector autoregression of order 1. Each lists every pair, whatever its p-value. */
export interface GroupNetworks {
  /** The coefficient of each variable in the previous row, self-loops included. */
  temporal: GroupEdge[];
  /** The partial correlation of the residuals of each unordered pair. */
  contemporaneous: GroupEdge[];
  /** The partial correlation of the subjects' means. Absent if the subjects are too few, or their means too alike. */
  between?: GroupLink[];
}

export interface GroupResult {
  status: Status;
  /** The graph shared by all subjects, as `learn` returns it. */
  learned: LearnResult;
  subjects: Subject[];
  /** In the order of `learned.best.directed`. Empty if the run was stopped. */
  edges: GroupEdge[];
  /** Absent for fMRI, above 30 variables, and if the run was stopped. */
  networks?: GroupNetworks;
  comparison?: { groups: [string, string]; sizes: [number, number]; fdr: number };
}
