import { loadSolver } from '../../solvers/load.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import { PAUSES_PER_EFFORT, RunController } from '../core/coroutine.ts';
import { createProblem, isNearestRequested } from '../core/create-problem.ts';
import type { Graph } from '../core/graph.ts';
import { GraphVerifier } from '../core/graph-verifier.ts';
import { getIntervenedNodes } from '../core/intervention.ts';
import { COST_SCALE, toCostUnits } from '../core/limits.ts';
import { parseOptions } from '../core/options.ts';
import type { Problem } from '../core/problem.ts';
import { classSchema, getEffectiveEffort, toClassSettings, type ValidatedOptions } from './options.ts';
import { SolverSession } from './session.ts';
import { restrictToShard } from './shard.ts';
import type { Answer, ClassSettings, PerInput, SolveOptions, Status } from './types.ts';

/** Intermediate results about a class. Updated incrementally, since a run can stop at any pause. */
export interface PartialResult {
  /** For each measurement, the rates proven to admit no graph. */
  impossibleRates: number[][];
  /** A member of the class that was found before the exhaustive search finished. */
  member?: BitMatrix;
  /** With `nearest`, in cost units. */
  bestCost?: number;
  lowerBound: number;
}

/** The state of one call of `solve`, `count` or `edges`: its validated input, run controller and partial result. */
export class SolveContext {
  readonly problem: Problem;
  readonly options: ValidatedOptions;
  readonly run: RunController;
  readonly verifier: GraphVerifier;
  readonly isNearest: boolean;
  /** In cost units. */
  readonly costMargin: number;
  readonly partialResult: PartialResult;

  constructor(problem: Problem, options: ValidatedOptions, run: RunController) {
    this.problem = problem;
    this.options = options;
    this.run = run;
    this.verifier = new GraphVerifier(problem);
    this.isNearest = isNearestRequested(options);
    this.costMargin = toCostUnits(options.within ?? 0);
    this.partialResult = { impossibleRates: problem.measurements.map(() => []), lowerBound: 0 };
  }

  static create(measured: Graph | Graph[], rawOptions: SolveOptions): SolveContext {
    const options = parseOptions(classSchema, rawOptions);
    const run = new RunController(options);
    const context = new SolveContext(createProblem(measured, options), options, run);
    // The SAT search for the nearest graphs manages its own budget.
    if (!context.isNearest || context.usesBacktracking) run.remainingPauses = context.maxPauses;
    return context;
  }

  /** The work budget, in pauses. */
  get maxPauses(): number {
    return getEffectiveEffort(this.options) * PAUSES_PER_EFFORT;
  }

  get usesBacktracking(): boolean {
    return this.options.solver === 'backtrack';
  }

  /**
   * Starts a session on the chosen SAT solver, or on the default one with `backtrack`. Restricts the problem to
   * `options.shard`, if set.
   */
  async startSession(): Promise<SolverSession> {
    const { problem, options, run } = this;
    const cubes = options.shard && (await run.runToCompletion(restrictToShard(problem, options, run)));
    const { solver, narrow } = options;
    // Work on other threads is not counted in pauses.
    const spread = run.remainingPauses < Infinity ? undefined : options.spread;
    return new SolverSession(run, await loadSolver(solver === 'backtrack' ? 'auto' : solver), {
      narrow,
      spread,
      cubes,
    });
  }

  /** Maps per-measurement `values` to input order; for a single input, returns its value unwrapped. */
  mapToInputs<Value>(values: Value[]): PerInput<Value> {
    const { inputs } = this.problem;
    return inputs.length === 1 ? values[0] : inputs.map((index) => values[index]);
  }

  /** `extraSettings` holds the settings specific to the calling function. */
  createAnswer(
    { solverName }: SolverSession,
    extraSettings: Partial<ClassSettings>,
    status: Status = this.run.stopReason ?? 'complete',
  ): Answer {
    const { impossibleRates, bestCost, lowerBound } = this.partialResult;
    const { nodes, measurements, inputs } = this.problem;
    const answer: Answer = {
      status,
      nodes,
      solver: this.usesBacktracking ? 'backtrack' : solverName,
      settings: { ...toClassSettings(this.options), ...extraSettings },
    };
    if (measurements.some(({ removedEdges }) => removedEdges))
      answer.intervened = inputs.map((index) => getIntervenedNodes(measurements[index].removedEdges, nodes));
    if (!this.isNearest && measurements.some(({ rates }) => rates.length > 1)) {
      answer.impossibleRates = this.mapToInputs(impossibleRates.map((rates) => rates.toSorted((a, b) => a - b)));
    }
    if (!this.isNearest) return answer;
    if (bestCost !== undefined) answer.cost = bestCost / COST_SCALE;
    return { ...answer, lowerBound: lowerBound / COST_SCALE, optimal: bestCost === lowerBound };
  }
}
