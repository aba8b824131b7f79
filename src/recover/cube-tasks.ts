import { widenBounds } from '../../solvers/propagation/bounds.ts';
import { type Cube, type CubeResult, solveCubes } from '../../solvers/propagation/cubes.ts';
import type { NarrowOptions } from '../../solvers/propagation/narrow.ts';
import { type PropagationProblem, Propagator } from '../../solvers/propagation/propagator.ts';
import { BitMatrix } from '../core/bit-matrix.ts';
import { type Coroutine, RunController, type RunOptions } from '../core/coroutine.ts';
import type { ClassOptions } from './types.ts';

const CUBES_PER_TASK = 4;

/** A subset of the cubes of a cube-and-conquer search. It can be posted to a worker. */
export interface CubeTask {
  /** Equal for tasks with the same `puzzle` (propagation problem). */
  key: string;
  puzzle: PropagationProblem;
  method: 'lookahead' | 'splitting';
  cubes: Cube[];
  pauses: number;
}

/** Structured cloning preserves the data of a `BitMatrix`, but not its prototype. */
function restorePrototypes<Value extends object>(value: Value): Value {
  if ('size' in value && 'data' in value) return Object.setPrototypeOf(value, BitMatrix.prototype);
  for (const property of Object.values(value))
    if (typeof property === 'object' && !ArrayBuffer.isView(property)) restorePrototypes(property);
  return value;
}

/**
 * Consecutive tasks of a thread usually share their problem, and creating its propagator takes longer than searching
 * many cubes.
 */
let cachedPropagator: { key: string; propagator?: Propagator } | undefined;

function* solveBySplitting({ key, puzzle: problem, cubes, pauses }: CubeTask): Coroutine<CubeResult> {
  const propagator =
    cachedPropagator?.key === key ? cachedPropagator.propagator : yield* Propagator.create(restorePrototypes(problem));
  cachedPropagator = undefined;
  const result = propagator ? yield* solveCubes(propagator, cubes, pauses, {}) : { ended: true, pauses: 0 };
  cachedPropagator = { key, propagator };
  return result;
}

function* solveByLookahead({ puzzle: problem, cubes }: CubeTask, run: RunController): Coroutine<CubeResult> {
  const { LookaheadSearch } = yield* run.loadModule(import('../../solvers/lookahead/search.ts'));
  const search = yield* LookaheadSearch.create(restorePrototypes(problem));
  return search ? yield* search.solveCubes(cubes) : { ended: true, pauses: 0 };
}

/** Runs one of the tasks passed to the option `spread`. */
export async function searchCubes(task: CubeTask, options: RunOptions = {}): Promise<CubeResult> {
  const run = new RunController(options);
  const search = task.method === 'lookahead' ? solveByLookahead(task, run) : solveBySplitting(task);
  return (await run.runToCompletion(search)) ?? { ended: false, pauses: 0 };
}

export function createParallelConquer(
  spread: NonNullable<ClassOptions['spread']>,
  run: RunController,
  method: CubeTask['method'],
): NarrowOptions['conquer'] {
  return function* (problem, cubes, maxPauses) {
    const key = crypto.randomUUID();
    const taskCount = Math.ceil(cubes.length / CUBES_PER_TASK);
    // Adjacent cubes have similar cost, so they are assigned to tasks round-robin.
    const tasks = Array.from({ length: taskCount }, (_, task) => ({
      key,
      method,
      puzzle: problem,
      pauses: maxPauses,
      cubes: cubes.filter((_, index) => index % taskCount === task),
    }));
    const total: CubeResult = { ended: true, pauses: 0 };
    const abortController = new AbortController();
    let completedCount = 0;
    const accumulateResult = ({ ended: hasEnded, bounds, pauses: usedPauses }: CubeResult): void => {
      if (bounds) total.bounds = widenBounds(total.bounds, restorePrototypes(bounds));
      total.pauses += usedPauses;
      total.ended &&= hasEnded && total.pauses <= maxPauses;
      run.progress.fraction = ++completedCount / taskCount;
      if (!total.ended) abortController.abort();
    };
    try {
      yield* run.waitFor(spread(tasks, { onResult: accumulateResult, signal: abortController.signal }));
    } finally {
      abortController.abort();
    }
    return { ...total, ended: total.ended && completedCount === taskCount };
  };
}
