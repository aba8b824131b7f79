import { type Coroutine, StoppedError } from '../../core/coroutine.ts';

/** The result of `step`, or `undefined` if the run is stopped before it starts or finishes. */
export function* runOptionalStep<Result>(step: Coroutine<Result>): Coroutine<Result | undefined> {
  try {
    yield;
    return yield* step;
  } catch (error) {
    if (error instanceof StoppedError) return undefined;
    throw error;
  }
}
