import MiniSat from 'logic-solver/minisat_wrapper.js';
import type { Literal } from '../src/core/circuit.ts';
import { StoppedError } from '../src/core/coroutine.ts';
import { createOutOfMemoryError, forEachClause, type SatSolver } from './solver.ts';

/** When its fixed heap is full, the library prints to the console and throws a string. */
function runGuarded<Result>(operation: () => Result): Result {
  const { log } = console;
  console.log = () => {};
  try {
    return operation();
  } catch (error) {
    if (typeof error !== 'string') throw error;
    throw createOutOfMemoryError('logic-solver, which has a fixed 64 MB,', 'Use --solver cadical or minisat.', error);
  } finally {
    console.log = log;
  }
}

const vm = globalThis.process?.getBuiltinModule('node:vm');
const sandbox = vm?.createContext();

/** The library cannot pause, so in Node `node:vm` terminates `operation` on SIGINT or at `deadline`. */
function runInterruptibly(operation: () => boolean, deadline: number): boolean {
  if (!sandbox) return operation();
  // The 2 ms margin ensures that `deadline` has passed when the timeout fires.
  const timeoutMs = Math.max(0, Math.ceil(deadline - performance.now())) + 2;
  sandbox.call = operation;
  try {
    return vm.runInContext('call()', sandbox, {
      breakOnSigint: true,
      timeout: timeoutMs < 2 ** 31 ? timeoutMs : undefined,
    });
  } catch (error) {
    throw (error as { code?: string }).code?.startsWith('ERR_SCRIPT_EXECUTION') ? new StoppedError() : error;
  }
}

/**
 * The MiniSat inside logic-solver, without its formula layer. It accepts one assumption, so each call gets a new
 * selector variable that implies all assumptions. It supports no conflict limit or phases, and its unsatisfiable core
 * is all the assumptions.
 */
export function createLogicSolver(deadline = Infinity): SatSolver {
  const minisat = new MiniSat();
  const variableMap = [0];
  let allocatedVariableCount = 0;
  let solution: boolean[] = [];
  let lastAssumptions: Literal[] = [];
  const mapLiteral = (literal: Literal): Literal => Math.sign(literal) * variableMap[Math.abs(literal)];
  return {
    addClauses: (literals, variableCount) =>
      runGuarded(() => {
        while (variableMap.length <= variableCount) variableMap.push(++allocatedVariableCount);
        minisat.ensureVar(allocatedVariableCount);
        forEachClause(literals, (clause) => minisat.addClause(clause.map(mapLiteral)));
      }),
    solve: (assumptions) =>
      runGuarded(() => {
        const selector = ++allocatedVariableCount;
        lastAssumptions = [...assumptions];
        minisat.ensureVar(selector);
        for (const literal of assumptions) minisat.addClause([-selector, mapLiteral(literal)]);
        const isSatisfiable = runInterruptibly(() => minisat.solveAssuming(selector), deadline);
        if (isSatisfiable) solution = minisat.getSolution();
        minisat.addClause([-selector]);
        return isSatisfiable ? 'sat' : 'unsat';
      }),
    getValue: (variable) => solution[variableMap[variable]],
    getUnsatCore: () => lastAssumptions,
    setPhase: () => {},
    getConflictCount: () => undefined,
    dispose: () => {},
  };
}
