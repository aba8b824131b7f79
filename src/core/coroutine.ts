import type { BitMatrix } from './bit-matrix.ts';
import { InputError, quote } from './errors.ts';

/**
 * A long computation. It pauses with a bare `yield` after about a millisecond, measured in steps and never in
 * wall-clock time, so a budget of pauses gives the same result on every machine.
 */
export type Coroutine<Result = void> = Generator<undefined, Result, undefined>;

/** A coroutine that yields graphs between its pauses. A graph is valid until the search resumes. */
export type GraphSearch = Generator<BitMatrix | undefined, void, undefined>;

/** The timeout expired, the work budget was exhausted, or the signal aborted. */
export type StopReason = 'timeout' | 'budget' | 'interrupted';

export function isStopReason(status?: string): status is StopReason {
  return status === 'timeout' || status === 'budget' || status === 'interrupted';
}

/** The work budget of `effort: 1`, in pauses: a few seconds. */
export const PAUSES_PER_EFFORT = 3000;

export interface Progress {
  stage: string;
  /** From 0 to 1, where the stage can estimate it. */
  fraction?: number;
  /** Graphs found so far. */
  found?: number;
}

export interface RunOptions {
  /** Aborting returns the partial result, with status `interrupted`. */
  signal?: AbortSignal;
  /** Seconds, after which the partial result is returned with status `timeout`. Default: none. */
  timeout?: number;
  onProgress?: (progress: Progress) => void;
}

/** Thrown into a coroutine at a pause when the run must end. The coroutine may catch it to keep a partial result. */
export class StoppedError extends Error {}

/** Thrown by a coroutine that has exhausted its budget. The run ends with the status `budget`. */
export class BudgetExhaustedError extends StoppedError {}

/** Runs `coroutine` for at most `maxPauses` pauses. Returns `undefined` if it has not finished by then. */
export function* runWithBudget<Result>(coroutine: Coroutine<Result>, maxPauses: number): Coroutine<Result | undefined> {
  using iterator = coroutine;
  for (let pauseCount = 0; ; pauseCount++) {
    const step = iterator.next();
    if (step.done) return step.value;
    if (pauseCount >= maxPauses) return undefined;
    yield;
  }
}

/** Runs a short `coroutine` to completion synchronously. */
export function runSynchronously<Result>(coroutine: Coroutine<Result>): Result {
  for (let step = coroutine.next(); ; step = coroutine.next()) if (step.done) return step.value;
}

const YIELD_INTERVAL_MS = 25;

function waitForMacrotask(): Promise<void> {
  // Browsers delay nested timers, but not messages.
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/** Runs coroutines, yields to the event loop at intervals, and stops on a timeout, an abort or an exhausted budget. */
export class RunController {
  /** Set once the run has been stopped early. */
  stopReason?: StopReason;
  /** Updated by the coroutine, and reported to `onProgress` at each yield to the event loop. */
  progress: Progress = { stage: 'starting' };
  /** In the time base of `performance.now()`. */
  readonly deadline: number;
  /** The number of pauses remaining before the run stops with the status `budget`. */
  remainingPauses = Infinity;
  private readonly options: RunOptions;
  private pendingPromise?: Promise<void>;
  private nextYieldTime = performance.now() + YIELD_INTERVAL_MS;

  constructor(options: RunOptions) {
    const { timeout = Infinity } = options;
    if (!(timeout > 0))
      throw new InputError(`The timeout must be a positive number of seconds, not ${quote(timeout)}.`);
    this.options = options;
    this.deadline = performance.now() + timeout * 1000;
  }

  /** Forwards the items that `coroutine` yields. If the run is stopped, it ends early and sets `stopReason`. */
  async *stream<Item, Result>(
    coroutine: Generator<Item | undefined, Result, undefined>,
  ): AsyncGenerator<Item, Result | undefined> {
    try {
      for (;;) {
        if (this.pendingPromise || performance.now() >= this.nextYieldTime) await this.yieldToEventLoop();
        if (this.options.signal?.aborted) this.stopReason ??= 'interrupted';
        if (performance.now() >= this.deadline) this.stopReason ??= 'timeout';
        if (this.remainingPauses-- <= 0) this.stopReason ??= 'budget';
        const step = this.stopReason ? coroutine.throw(new StoppedError()) : coroutine.next();
        if (step.done) return step.value;
        if (step.value !== undefined) yield step.value;
      }
    } catch (error) {
      if (!(error instanceof StoppedError)) throw error;
      if (error instanceof BudgetExhaustedError) this.stopReason ??= 'budget';
      // A solver that cannot pause is interrupted by the deadline or by Ctrl-C.
      this.stopReason ??= performance.now() >= this.deadline ? 'timeout' : 'interrupted';
      return undefined;
    } finally {
      coroutine.return(undefined as Result);
    }
  }

  /** The result of `coroutine`, or `undefined` if the run was stopped first. */
  async runToCompletion<Result>(coroutine: Coroutine<Result>): Promise<Result | undefined> {
    return (await this.stream<never, Result>(coroutine).next()).value;
  }

  /** Suspends a coroutine until `promise`, which other threads fulfill, settles. The run can be stopped meanwhile. */
  *waitFor<Result>(promise: Promise<Result>): Coroutine<Result> {
    let getResult: (() => Result) | undefined;
    const settledPromise = promise.then(
      (result) => {
        getResult = () => result;
      },
      (error) => {
        getResult = () => {
          throw error;
        };
      },
    );
    while (!getResult) {
      this.pendingPromise = Promise.race([
        settledPromise,
        new Promise<void>((resolve) => setTimeout(resolve, YIELD_INTERVAL_MS)),
      ]);
      yield;
    }
    return getResult();
  }

  /** Awaits a dynamic import. It always counts as one pause, so that budgets are the same on every machine. */
  *loadModule<Module>(module: Promise<Module>): Coroutine<Module> {
    let loadedModule: Module | undefined;
    this.pendingPromise = module.then((value) => {
      loadedModule = value;
    });
    yield;
    return loadedModule as Module;
  }

  private async yieldToEventLoop(): Promise<void> {
    this.options.onProgress?.({ ...this.progress });
    await (this.pendingPromise ?? waitForMacrotask());
    this.pendingPromise = undefined;
    this.nextYieldTime = performance.now() + YIELD_INTERVAL_MS;
  }
}
