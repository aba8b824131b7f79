/**
 * npx and `timeout` forward a signal that the process has already received. A repeat within this interval is ignored.
 */
const DEBOUNCE_MS = 500;

/** 128 plus the signal's number. */
const EXIT_CODES: Partial<Record<NodeJS.Signals, number>> = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

const stopController = new AbortController();
let handledSignals: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];
let isListening = false;
let isGraceful = false;
let stopTimeMs = Infinity;

/** Aborted by Ctrl-C, by SIGTERM, which a scheduler sends at its time limit, or by SIGHUP from a closed terminal. */
export const stopSignal = stopController.signal;

/** Returns the milliseconds since the first stop signal, or -Infinity if there was none. */
export function getMsSinceStop(): number {
  return performance.now() - stopTimeMs;
}

function handleSignal(name: NodeJS.Signals): void {
  // A closed terminal may send SIGHUP more than once, so a repeat is no request to discard the result.
  if (!isGraceful || (getMsSinceStop() > DEBOUNCE_MS && name !== 'SIGHUP')) process.exit(EXIT_CODES[name]);
  stopTimeMs = Math.min(stopTimeMs, performance.now());
  stopController.abort();
}

/** Installs handlers that call `process.exit` on a signal, so that `exit` listeners can clean up. */
export function exitOnSignals(): void {
  if (!isListening) for (const name of handledSignals) process.on(name, handleSignal);
  isListening = true;
}

/** Makes the first signal only abort `stopSignal`, so that the partial result can still be written. */
export function stopOnSignals(): void {
  isGraceful = true;
  exitOnSignals();
}

/** Keeps the default action of SIGTERM and SIGHUP (terminate), for work that blocks the event loop and so any handler. */
export function keepDefaultSigterm(): void {
  handledSignals = ['SIGINT'];
}
