import type { Circuit, Literal } from '../src/core/circuit.ts';
import { BudgetExhaustedError, type Coroutine } from '../src/core/coroutine.ts';
import { Cnf } from './cnf.ts';
import type { SatSolver } from './solver.ts';

/** Approximate length of one solver call, in pauses. Each call restarts the search, so it must not be short. */
const PAUSES_PER_CALL = 20;

/** Answers satisfiability queries on a growing circuit, in solver calls short enough to be interruptible. */
export class Oracle {
  readonly circuit: Circuit;
  readonly cnf: Cnf;
  /** The values of the inputs in the last model, in the order of `inputs`. */
  readonly model: Uint8Array;
  /** The inputs that models report. */
  readonly inputs: readonly Literal[];
  private readonly solver: SatSolver;
  private readonly modelVariables: number[];
  private readonly budget: { pauses: number };
  private lastAssumptions: readonly Literal[] = [];
  private preferredPhases: Literal[] = [];
  private pendingPauses = 0;

  /** Solver calls decrement `budget.pauses`. At 0, `isSatisfiable` throws. */
  constructor(circuit: Circuit, inputs: readonly Literal[], solver: SatSolver, budget = { pauses: Infinity }) {
    this.circuit = circuit;
    this.cnf = new Cnf(circuit);
    this.inputs = inputs;
    this.solver = solver;
    this.budget = budget;
    this.modelVariables = inputs.map((input) => this.cnf.translateLiteral(input));
    this.model = new Uint8Array(inputs.length);
  }

  /** Whether the circuit's requirements and `assumptions` are satisfiable. If so, `model` is updated. */
  *isSatisfiable(assumptions: readonly Literal[] = []): Coroutine<boolean> {
    const { cnf, solver, model } = this;
    const cnfAssumptions = assumptions.map((literal) => cnf.translateLiteral(literal));
    yield* this.flushClauses();
    this.lastAssumptions = assumptions;
    // A conflict costs more in a large formula.
    const conflictLimit = Math.ceil(1500 / (1 + Math.sqrt(cnf.clauseCount / 20_000)));
    for (;;) {
      if (this.budget.pauses <= 0) throw new BudgetExhaustedError();
      for (const literal of this.preferredPhases) solver.setPhase(cnf.translateLiteral(literal));
      this.preferredPhases = [];
      const initialConflictCount = solver.getConflictCount() ?? 0;
      const outcome = solver.solve(cnfAssumptions, conflictLimit);
      if (outcome === 'sat')
        for (let index = 0; index < model.length; index++)
          model[index] = Number(solver.getValue(this.modelVariables[index]));
      const usedFraction =
        outcome === 'unknown' ? 1 : ((solver.getConflictCount() ?? 0) - initialConflictCount) / conflictLimit;
      this.budget.pauses -= usedFraction * PAUSES_PER_CALL;
      for (
        this.pendingPauses += usedFraction * PAUSES_PER_CALL + 0.02 + cnf.variableCount / 20_000;
        this.pendingPauses >= 1;
        this.pendingPauses--
      )
        yield;
      if (outcome !== 'unknown') return outcome === 'sat';
    }
  }

  /** After an unsatisfiable call: an unsatisfiable subset of its assumptions. */
  getUnsatCore(): Literal[] {
    const failedAssumptions = new Set(this.solver.getUnsatCore());
    return this.lastAssumptions.filter((literal) => failedAssumptions.has(this.cnf.translateLiteral(literal)));
  }

  /** Sets the initial phases of inputs for the next solver call. */
  setPreferredPhases(literals: Literal[]): void {
    this.preferredPhases = literals;
  }

  /** The last model, as literals. */
  getModelLiterals(): Literal[] {
    return this.inputs.map((input, index) => (this.model[index] ? input : -input));
  }

  private *flushClauses(): Coroutine {
    for (let clauses = this.cnf.takeClauses(); clauses.length > 0; clauses = this.cnf.takeClauses()) {
      this.solver.addClauses(clauses, this.cnf.variableCount);
      for (this.pendingPauses += clauses.length / 30_000; this.pendingPauses >= 1; this.pendingPauses--) yield;
    }
  }
}
