import { Formula } from '../../encodings/formula.ts';
import type { LoadedSolver } from '../../solvers/load.ts';
import { Oracle } from '../../solvers/oracle.ts';
import { countUnassignedEdges, createTrivialBounds } from '../../solvers/propagation/bounds.ts';
import type { Cube } from '../../solvers/propagation/cubes.ts';
import {
  type NarrowedBounds,
  type NarrowOptions,
  narrowBounds,
  type ProvenBounds,
} from '../../solvers/propagation/narrow.ts';
import type { SplitReport } from '../../solvers/propagation/split.ts';
import type { SatSolver } from '../../solvers/solver.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { Literal } from '../core/circuit.ts';
import type { Coroutine, GraphSearch, Progress, RunController } from '../core/coroutine.ts';
import type { EdgeBounds, Problem } from '../core/problem.ts';
import { type CubeTask, createParallelConquer } from './cube-tasks.ts';
import type { ClassOptions, SolverName, Statistics } from './types.ts';

/** A formula in a solver. Its models under the assumptions are the graphs of a class. */
export interface LoadedClass {
  formula: Formula;
  oracle: Oracle;
  assumptions: Literal[];
}

export type SessionSettings = Pick<ClassOptions, 'narrow' | 'spread'> & { cubes?: Cube[] };

/** The solver resources of one SAT run. */
export class SolverSession {
  readonly run: RunController;
  readonly solver: LoadedSolver;
  /** The solver that was used last. */
  solverName: SolverName;
  /** The remaining budget of the solvers, in pauses. */
  readonly budget = { pauses: Infinity };
  /** The result of the last completed call of `narrow`. */
  narrowedBounds?: NarrowedBounds;
  /** If lookahead runs beside propagation, the worker threads are left to it. */
  hasLookahead = false;
  lookaheadNodeCount = 0;
  private readonly provenBounds: ProvenBounds[] = [];
  private isRestartRequested = false;
  private readonly settings: SessionSettings;
  private active?: { solver: SatSolver; oracle: Oracle; formula: Formula };
  private report: SplitReport = {};
  private suggestedGraph?: BitMatrix;
  private readonly statistics: Statistics = {};

  constructor(run: RunController, solver: LoadedSolver, settings: SessionSettings) {
    this.run = run;
    this.solver = solver;
    this.solverName = solver.name;
    this.settings = settings;
  }

  /** The edge bounds and rates of the graphs that match `problem`, or `undefined` if there are none. */
  *narrow(problem: Problem): Coroutine<NarrowedBounds | undefined> {
    if (this.settings.narrow === false)
      return { ...createTrivialBounds(problem.nodes.length), rates: problem.measurements.map(({ rates }) => rates) };
    const progress: Progress = { stage: 'narrowing' };
    const report: SplitReport = {
      searchNodes: this.statistics.searchNodes,
      progress,
      knownSolution: this.suggestedGraph,
    };
    this.run.progress = progress;
    this.report = report;
    try {
      this.narrowedBounds = yield* narrowBounds(problem, {
        pauses: this.budget.pauses,
        report,
        cubes: this.shardCubes,
        provenBounds: this.provenBounds,
        conquer: this.hasLookahead ? undefined : this.createConquer('splitting'),
      });
      return this.narrowedBounds;
    } finally {
      this.statistics.searchNodes = report.searchNodes;
    }
  }

  get shardCubes(): Cube[] | undefined {
    return this.settings.cubes;
  }

  /** A function that searches cubes by `method` on worker threads, if there are any. */
  createConquer(method: CubeTask['method']): NarrowOptions['conquer'] {
    const { spread } = this.settings;
    return spread && createParallelConquer(spread, this.run, method);
  }

  /** Records bounds for later calls of `narrow`. Undefined `bounds` mean that no graph matches at `rate`. */
  addProvenBounds(measurementIndex: number, rate: number, bounds: EdgeBounds | undefined): void {
    const { narrowedBounds } = this;
    this.provenBounds.push({ measurementIndex, rate, bounds });
    this.isRestartRequested ||=
      !bounds || !narrowedBounds || 2 * countUnassignedEdges(bounds) < countUnassignedEdges(narrowedBounds);
  }

  /** Whether the bounds added since the last call are tight enough to be worth narrowing and encoding again. */
  takeRestartRequest(): boolean {
    const { isRestartRequested } = this;
    this.isRestartRequested = false;
    return isRestartRequested;
  }

  /** Names lookahead as the solver that was used last. */
  creditLookahead(): void {
    this.solverName = 'lookahead';
  }

  /** Returns and clears the last graph that propagation found for one of the measurements. */
  takeLeaf(): BitMatrix | undefined {
    const { leaf } = this.report;
    this.report.leaf = undefined;
    return leaf;
  }

  /**
   * Uses the class member `graph` to order propagation's branches, and as the preferred assignment of current and later
   * solvers.
   */
  suggestGraph(graph: BitMatrix): void {
    if (graph === this.suggestedGraph) return;
    this.suggestedGraph = graph;
    this.report.knownSolution = graph;
    this.applySuggestedPhases();
  }

  private applySuggestedPhases(): void {
    const graph = this.suggestedGraph;
    if (!graph || !this.active) return;
    const { inputs, sources, targets } = this.active.formula;
    this.active.oracle.setPreferredPhases(
      inputs.map((input, index) => (graph.has(sources[index], targets[index]) ? input : -input)),
    );
  }

  /** Creates a formula over `bounds` that encodes the knowledge, but not yet the measurements. */
  *encode(problem: Problem, bounds: EdgeBounds): Coroutine<Formula> {
    this.run.progress = { stage: 'encoding' };
    const formula = new Formula(problem, bounds);
    yield* formula.requireKnowledge();
    return formula;
  }

  /** Loads `formula` into a new solver. A session holds one solver at a time, so this closes the previous one. */
  open(formula: Formula): LoadedClass {
    this.close();
    this.solverName = this.solver.name;
    const solver = this.solver.create(this.run.deadline);
    const oracle = new Oracle(formula.circuit, formula.inputs, solver, this.budget);
    this.active = { solver, oracle, formula };
    this.applySuggestedPhases();
    return { formula, oracle, assumptions: [] };
  }

  /** Frees the solver, and returns the accumulated statistics. */
  close(): Statistics {
    const { statistics } = this;
    if (this.active) {
      const { solver, oracle } = this.active;
      this.active = undefined;
      const conflictCount = solver.getConflictCount();
      if (conflictCount !== undefined) statistics.conflicts = (statistics.conflicts ?? 0) + conflictCount;
      statistics.variables = oracle.cnf.variableCount;
      statistics.clauses = oracle.cnf.clauseCount;
      solver.dispose();
    }
    const { lookaheadNodeCount } = this;
    return {
      ...statistics,
      ...(lookaheadNodeCount > 0 && { searchNodes: (statistics.searchNodes ?? 0) + lookaheadNodeCount }),
    };
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** The graph with these `values` on the formula's undecided edges. */
export function decodeGraph(formula: Formula, values: Uint8Array): BitMatrix {
  const [graph] = decodeGraphs(formula, [values]);
  return graph as BitMatrix;
}

export function* decodeGraphs(
  { sources, targets, bounds }: Formula,
  models: Iterable<Uint8Array | undefined>,
): GraphSearch {
  const graph = bounds.certain.clone();
  const previousValues = new Uint8Array(sources.length);
  for (const values of models) {
    // Consecutive models differ in few edges.
    for (let index = 0; values && index < previousValues.length; index++) {
      if (values[index] === previousValues[index]) continue;
      previousValues[index] = values[index];
      graph.set(sources[index], targets[index], values[index] === 1);
    }
    yield values && graph;
  }
}
