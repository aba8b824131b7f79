import type { Literal } from '../src/core/circuit.ts';
import { readMinisat } from './minisat-binary.ts';
import {
  createOutOfMemoryError,
  REDUCE_PROBLEM_REMEDY,
  type SatSolver,
  type SolveOutcome,
  type SolverFactory,
} from './solver.ts';

/** The exports of minisat/shim.cc. */
interface Shim {
  memory: WebAssembly.Memory;
  _initialize(): void;
  create(): void;
  reserve(count: number): number;
  addClauses(count: number, variableCount: number): void;
  solve(count: number, conflictLimit: number): number;
  value(variable: number): number;
  core(): number;
  setPhase(literal: Literal): void;
  conflicts(): number;
}

const OUTCOMES: SolveOutcome[] = ['sat', 'unsat', 'unknown'];

/** The C library links a few WASI calls for printing, which MiniSat does only when it is verbose. */
const IMPORTS = { wasi_snapshot_preview1: new Proxy({}, { get: () => () => 0 }) };

function runGuarded<Result>(operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    // The shim traps where MiniSat would throw its out-of-memory exception.
    const isTrap = error instanceof WebAssembly.RuntimeError && error.message.includes('unreachable');
    throw isTrap ? createOutOfMemoryError('MiniSat', REDUCE_PROBLEM_REMEDY, error) : error;
  }
}

/** Instantiation takes longer than a small problem, so one instance is pooled. Its memory cannot shrink. */
let pooledInstance: Shim | undefined;
const MAX_POOLED_BYTES = 2 ** 24;

function instantiateShim(module: WebAssembly.Module): Shim {
  const shim = new WebAssembly.Instance(module, IMPORTS).exports as unknown as Shim;
  shim._initialize();
  return shim;
}

function createSolver(module: WebAssembly.Module): SatSolver {
  const shim = pooledInstance ?? instantiateShim(module);
  pooledInstance = undefined;
  shim.create();
  const reserveBuffer = (count: number): Int32Array => {
    // Reserving may grow the memory, which replaces its buffer.
    const address = shim.reserve(count) >>> 0;
    return new Int32Array(shim.memory.buffer, address, count);
  };
  return {
    addClauses: (literals, variableCount) =>
      runGuarded(() => {
        reserveBuffer(literals.length).set(literals);
        shim.addClauses(literals.length, variableCount);
      }),
    solve: (assumptions, conflictLimit) =>
      runGuarded(() => {
        reserveBuffer(assumptions.length).set(assumptions);
        return OUTCOMES[shim.solve(assumptions.length, conflictLimit)];
      }),
    getValue: (variable) => shim.value(variable) !== 0,
    getUnsatCore: () => Array.from(reserveBuffer(shim.core())),
    setPhase: shim.setPhase,
    getConflictCount: shim.conflicts,
    dispose: () => {
      if (shim.memory.buffer.byteLength <= MAX_POOLED_BYTES) pooledInstance = shim;
    },
  };
}

/** Undefined where `npm run build:minisat` has not been run. */
export async function loadMinisat(): Promise<SolverFactory | undefined> {
  const binary = await readMinisat();
  if (!binary) return undefined;
  const module = await WebAssembly.compile(binary);
  return () => createSolver(module);
}
