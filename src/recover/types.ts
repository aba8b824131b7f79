import type { Optimisations } from '../../solvers/backtrack/optimisations.ts';
import type { CubeResult } from '../../solvers/propagation/cubes.ts';
import type { RunOptions, StopReason } from '../core/coroutine.ts';
import type { ProblemOptions } from '../core/create-problem.ts';
import type { Edge, EdgeSets } from '../core/graph.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import type { CubeTask } from './cube-tasks.ts';

export const SAT_SOLVERS = ['minisat', 'cadical', 'logic-solver'] as const;
export const SOLVERS = ['auto', ...SAT_SOLVERS, 'backtrack'] as const;
export type SolverChoice = (typeof SOLVERS)[number];
/** `lookahead` is the built-in solver, which under `auto` can complete a short list without a formula. */
export type SolverName = Exclude<SolverChoice, 'auto'> | 'lookahead';

export const DEFAULT_LIMIT = 1000;

/** `limit` means that more graphs exist than were listed. With `first`, it is unknown whether other graphs exist. */
export type Status = 'complete' | 'limit' | 'first' | StopReason;

export interface ClassOptions extends ProblemOptions, RunOptions {
  /** Default `auto`: MiniSat where it is built, else CaDiCaL. */
  solver?: SolverChoice;
  /**
   * `false` passes the full formula to the solver, without constraint propagation. The class is the same. Default
   * `true`.
   */
  narrow?: boolean;
  /** For the solver `backtrack`: set an entry to `false` to disable that optimization. */
  optimisations?: Partial<Optimisations>;
  /** Take the graphs whose undersampling differs least from the measured graph. */
  nearest?: boolean;
  /** Also take the graphs that cost up to this much more than the best. Implies `nearest`. */
  within?: number;
  /** Seeds the factorization search and the local search of `nearest`. Default 1. */
  seed?: number;
  /**
   * The work budget: 1 is a few seconds' worth of steps, the same on every machine. When it is spent, the status is
   * `budget`. Default: 1 with `nearest` and no `timeout`, else `'unlimited'`.
   */
  effort?: number | 'unlimited';
  /** `false` leaves an empty class unexplained. Default `true`. */
  explain?: boolean;
  /** For `solve` and `count`: restrict the class to one of `of` disjoint shards. `index` starts at 1. */
  shard?: { index: number; of: number };
  /** Parallelizes a long search: runs `searchCubes(task)` for each task on other threads, until the signal aborts. */
  spread?: (
    tasks: CubeTask[],
    options: { onResult: (result: CubeResult) => void; signal: AbortSignal },
  ) => Promise<void>;
}

export interface SolveOptions extends ClassOptions {
  /** List at most this many graphs; 0 lists all. Default 1000. */
  limit?: number;
  /** Stop at the first verified graph, with the status `first`. */
  first?: boolean;
  /** List only the graphs from which no edges can be dropped. */
  minimal?: boolean;
  /** `true` cross-checks to the end, and `false` not at all. Default: under a small work budget. */
  check?: boolean;
  /** With `nearest`: graphs to start the local search from. */
  guesses?: { directed: Edge[] }[];
}

type Defaulted = 'ignoreBidirected' | 'hiddenCauses' | 'nearest' | 'solver' | 'narrow' | 'seed' | 'explain' | 'effort';

/**
 * The options with their defaults filled in. They are JSON-serializable, and passing them as options repeats the run.
 */
export interface ClassSettings
  extends Required<Pick<ClassOptions, Defaulted>>,
    Pick<
      SolveOptions & EdgesOptions,
      'within' | 'optimisations' | 'timeout' | 'limit' | 'first' | 'minimal' | 'check' | 'guesses' | 'shares'
    >,
    Pick<ClassOptions, 'shard'> {
  /** A rate such as `3` or a range such as `'2..5'`, or one of those for each measured graph. */
  rate: PerInput<number | string>;
  knowledge: Knowledge[];
}

/** A value for one measured graph, or a list of them in input order for several. */
export type PerInput<Value> = Value | Value[];

/** A measured pair that a graph contradicts. */
export interface Overruled {
  kind: keyof EdgeSets;
  edge: Edge;
  /** What the measured graph says; the system graph implies the opposite. */
  measured: 'present' | 'absent';
  cost: number;
  /** Which measured graph, from 0, when there are several. */
  input?: number;
}

export interface SystemGraph {
  directed: Edge[];
  /** The rates at which it matches, or with `nearest` fits best. */
  rates: PerInput<number[]>;
  /** With `nearest` or preferences. */
  cost?: number;
  /** With `nearest`: at the lowest of its rates. */
  overruled?: Overruled[];
  /** With `hiddenCauses`: the measured bidirected edges that it does not imply at the lowest of its rates. */
  confounded?: Edge[];
}

/** One item of an unsatisfiable set. */
export interface ConflictItem {
  /** `graph` denotes an entire measured graph, when the budget did not allow refining it to single pairs. */
  kind: keyof EdgeSets | 'knowledge' | 'graph';
  text: string;
  edge?: Edge;
  measured?: 'present' | 'absent';
  input?: number;
  file?: string;
  line?: number;
}

/** The fields common to the results of `solve`, `count` and `edges`. */
export interface Answer {
  status: Status;
  nodes: string[];
  solver: SolverName;
  /** Absent only from results that version 0.1 stored, and from a `merge` of those. */
  settings?: ClassSettings;
  /** If any measured graph has intervened nodes: one list of them for each measured graph, in input order. */
  intervened?: string[][];
  /** With a range of rates: those proven to admit no graph. */
  impossibleRates?: PerInput<number[]>;
  /** With `nearest`: the minimum cost found, a proven lower bound, and whether they are equal. */
  cost?: number;
  lowerBound?: number;
  optimal?: boolean;
  /** For an empty class. */
  conflict?: ConflictItem[];
  /** Whether it is proven that no item of `conflict` can be dropped. */
  conflictMinimal?: boolean;
  /** For an empty class under knowledge, if it was decided within the work budget. */
  solvableWithoutKnowledge?: boolean;
}

/** Solver statistics. A counter is absent if the solver does not track it. */
export interface Statistics {
  /** Of the formula. */
  variables?: number;
  clauses?: number;
  conflicts?: number;
  /** Of narrowing or of backtracking. */
  searchNodes?: number;
}

export interface SolveSummary extends Answer {
  /** How many graphs are listed. It is the size of the class only if the status is `complete`. */
  count: number;
  crossCheck: 'agreed' | 'skipped';
  statistics: Statistics;
}

export interface SolveResult extends SolveSummary {
  graphs: SystemGraph[];
}

export interface CountResult extends Answer {
  /** In decimal. A lower bound unless `exact`. */
  count: string;
  exact: boolean;
}

export interface EdgesOptions extends Omit<ClassOptions, 'shard'> {
  /** `false` skips counting, and with it `count`, `shares` and `experiments`. Default `true`. */
  shares?: boolean;
}

export interface EdgeShare {
  edge: Edge;
  /** The fraction of the class that has the edge, from 0 to 1. */
  share: number;
}

export interface EdgesResult extends Answer {
  always: Edge[];
  sometimes: Edge[];
  /** Not decided when the run was stopped. Pairs in none of the three lists never occur. */
  undecided: Edge[];
  /** These three are present where the class could be counted. */
  count?: string;
  shares?: EdgeShare[];
  /** The edges of `sometimes` that split the class most evenly, best first. */
  experiments?: EdgeShare[];
}

export type CnfOptions = ProblemOptions & RunOptions & Pick<ClassOptions, 'narrow'>;

export type CnfResult =
  | {
      status: 'complete';
      variables: number;
      clauses: number;
      edges: { edge: Edge; variable: number }[];
      dimacs: string;
    }
  | { status: StopReason };
