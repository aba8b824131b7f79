import { Cadical, createModule } from 'cadical-wasm';
import {
  createOutOfMemoryError,
  forEachClause,
  REDUCE_PROBLEM_REMEDY,
  type SatSolver,
  type SolverFactory,
} from './solver.ts';

type CadicalModule = Awaited<ReturnType<typeof createModule>>;

/** Inprocessing is disabled: it does not speed up many short incremental calls. */
const OPTIONS = {
  quiet: true,
  lucky: false,
  ilb: 2,
  inprocessing: false,
  phase: false,
  rephase: 0,
  walk: false,
  stabilize: false,
} as const;

const OUTCOMES = { satisfiable: 'sat', unsatisfiable: 'unsat', unknown: 'unknown' } as const;

let sharedModule: Promise<CadicalModule> | undefined;

function createSolver(module: CadicalModule): SatSolver {
  const cadical = new Cadical(module, OPTIONS);
  let isAborted = false;
  let declaredVariableCount = 0;
  let learnedClauseCount = 0;
  // The library exposes no conflict counter, but each conflict produces one learned clause.
  cadical.setLearn(2 ** 30, () => learnedClauseCount++);
  const runGuarded = <Result>(operation: () => Result): Result => {
    try {
      return operation();
    } catch (error) {
      // An abort leaves the heap unusable, so later runs get a new module.
      isAborted = true;
      sharedModule = undefined;
      throw error instanceof WebAssembly.RuntimeError
        ? createOutOfMemoryError('CaDiCaL', REDUCE_PROBLEM_REMEDY, error)
        : error;
    }
  };
  return {
    addClauses: (literals, variableCount) =>
      runGuarded(() => {
        if (variableCount > declaredVariableCount) cadical.ensureVars(variableCount);
        declaredVariableCount = variableCount;
        forEachClause(literals, (clause) => cadical.addClause(clause));
      }),
    solve: (assumptions, conflictLimit) =>
      runGuarded(() => OUTCOMES[cadical.solve({ assumptions, conflicts: conflictLimit })]),
    getValue: (variable) => cadical.value(variable),
    getUnsatCore: () => cadical.failedAssumptions(),
    // CaDiCaL forces a set phase for the whole search, which slows down unsatisfiability proofs.
    setPhase: () => {},
    getConflictCount: () => learnedClauseCount,
    dispose: () => (isAborted ? undefined : cadical.dispose()),
  };
}

export async function loadCadical(): Promise<SolverFactory> {
  sharedModule ??= createModule({ print: () => {}, printErr: () => {} });
  const module = await sharedModule;
  return () => createSolver(module);
}
