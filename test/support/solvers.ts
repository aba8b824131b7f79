import { existsSync } from 'node:fs';

/** CI sets REQUIRE_TOOLS, so that there a missing MiniSat fails instead of going untested. */
export const HAS_MINISAT =
  process.env.REQUIRE_TOOLS === '1' || existsSync(new URL('../../wasm/minisat.wasm', import.meta.url));
export const FAST_SOLVERS = [...(HAS_MINISAT ? ['minisat'] : []), 'cadical'];
export const SAT_SOLVERS = [...FAST_SOLVERS, 'logic-solver'];
