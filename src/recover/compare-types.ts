import type { RunOptions } from '../core/coroutine.ts';
import type { ProblemOptions } from '../core/create-problem.ts';
import type { Graph } from '../core/graph.ts';
import type { Statistics } from './types.ts';

/** `-plain` is without narrowing. `backtrack-paper` has the paper's optimisations only, and `backtrack-naive` none. */
export const ENGINES = [
  'minisat',
  'minisat-plain',
  'cadical',
  'cadical-plain',
  'logic-solver',
  'logic-solver-plain',
  'backtrack',
  'backtrack-paper',
  'backtrack-naive',
] as const;
export type Engine = (typeof ENGINES)[number];

export interface CompareCase {
  name: string;
  measured: Graph | Graph[];
}

/** The paper's random graphs, undersampled: `trials` of them for each number of nodes and each density. */
export interface Family {
  nodes: number | number[];
  /** Fractions of the n² possible edges. Default: 1.5 edges per node. */
  density?: number | number[];
  /** Default 5. */
  trials?: number;
  /** Default 1. */
  seed?: number;
}

export interface CompareOptions extends ProblemOptions, RunOptions {
  /** Default: all. */
  engines?: Engine[];
  /** Seconds for each run, not for the whole comparison. Default 5. */
  timeout?: number;
}

/** One engine on one case. */
export interface CompareRun extends Statistics {
  case: string;
  /** Shared by the trials of one setting of a family; else the name of the case. */
  group: string;
  engine: Engine;
  status: 'complete' | 'timeout' | 'interrupted' | 'unavailable' | 'out-of-memory';
  /** Wall-clock time, without loading the solver. Absent if the engine is unavailable. */
  seconds?: number;
  /** Graphs found: the size of the class if the run is complete. */
  count?: number;
  /** Whether it found the class that most runs did. For an incomplete run, only disagreement can be established. */
  agrees?: boolean;
  /** Why the engine is unavailable or out of memory, or how it disagrees. */
  note?: string;
}

/** One engine on one group of cases. */
export interface CompareSummary {
  group: string;
  engine: Engine;
  runs: number;
  complete: number;
  /** Absent unless more than half of the runs are complete; the others count as slower than all of those. */
  medianSeconds?: number;
}

export interface CompareResult {
  /** Runs that reach their time limit leave the comparison `complete`. */
  status: 'complete' | 'interrupted';
  /** `unchecked` if no case had two complete runs. */
  agreement: 'agreed' | 'disagreed' | 'unchecked';
  /** The limit of each run, in seconds. */
  timeout: number;
  runs: CompareRun[];
  summary: CompareSummary[];
}
