import type { Literal } from '../src/core/circuit.ts';
import { CapacityError } from '../src/core/errors.ts';

export type SolveOutcome = 'sat' | 'unsat' | 'unknown';

/** An incremental SAT solver. Any call may throw a `CapacityError`, after which only `dispose` is allowed. */
export interface SatSolver {
  /** Adds 0-terminated clauses over the variables from 1 to `variableCount`. */
  addClauses(literals: Int32Array, variableCount: number): void;
  /** Returns `unknown` after about `conflictLimit` conflicts. The next call resumes the search. */
  solve(assumptions: readonly Literal[], conflictLimit: number): SolveOutcome;
  /** Valid directly after `solve` returns `sat`. */
  getValue(variable: number): boolean;
  /** After `unsat`: an unsatisfiable subset of the assumptions. */
  getUnsatCore(): Literal[];
  /** Sets a variable's initial phase. It never changes an outcome. */
  setPhase(literal: Literal): void;
  /** Undefined if the solver exposes no conflict count. */
  getConflictCount(): number | undefined;
  dispose(): void;
}

/** `deadline`, on the clock of `performance.now()`, is for a solver that cannot pause by itself. */
export type SolverFactory = (deadline?: number) => SatSolver;

export function createOutOfMemoryError(solverName: string, remedy: string, cause: unknown): CapacityError {
  return new CapacityError(`${solverName} ran out of memory, so there is no result. ${remedy}`, { cause });
}

export const REDUCE_PROBLEM_REMEDY = 'Keep narrowing on, add knowledge, or solve fewer nodes or rates.';

/** Calls `visitClause` with each 0-terminated clause in `literals`. */
export function forEachClause(literals: Int32Array, visitClause: (clause: Literal[]) => void): void {
  let clause: Literal[] = [];
  for (const literal of literals) {
    if (literal !== 0) clause.push(literal);
    else {
      visitClause(clause);
      clause = [];
    }
  }
}
