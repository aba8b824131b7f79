import { InputError } from '../src/core/errors.ts';
import { loadMinisat } from './minisat.ts';
import type { SolverFactory } from './solver.ts';

export type SatSolverName = 'minisat' | 'cadical' | 'logic-solver';

export interface LoadedSolver {
  name: SatSolverName;
  create: SolverFactory;
}

let minisatPromise: Promise<SolverFactory | undefined> | undefined;

/** `auto` selects MiniSat if it is built, else CaDiCaL. */
export async function loadSolver(requestedName: SatSolverName | 'auto'): Promise<LoadedSolver> {
  if (requestedName === 'logic-solver')
    return { name: requestedName, create: (await import('./logic-solver.ts')).createLogicSolver };
  if (requestedName !== 'cadical') {
    minisatPromise ??= loadMinisat();
    const create = await minisatPromise;
    if (create) return { name: 'minisat', create };
    if (requestedName === 'minisat')
      throw new InputError('MiniSat is not built. Run `npm run build:minisat`, or use --solver cadical.');
  }
  return { name: 'cadical', create: await (await import('./cadical.ts')).loadCadical() };
}
