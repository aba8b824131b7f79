import { fstatSync, writeSync } from 'node:fs';
import type { SingleBar } from 'cli-progress';
import { isStopReason, type Progress, type RunOptions } from '../core/coroutine.ts';
import type { Status } from '../recover/types.ts';
import { stopOnSignals, stopSignal } from './signals.ts';

const PROGRESS_DELAY_MS = 400;
/** After a stop signal, a write to stdout that is blocked for this long is abandoned. */
const WRITE_TIMEOUT_MS = 400;
/** Control characters, which a terminal would interpret. Their JSON escapes are equivalent in JSON and quoted names. */
const CONTROL_CHARACTERS = /[^\t\n -~\u00a0-\uffff](?<!\r(?=\n))/g;
/** Bidirectional overrides and isolates: they reorder text on a terminal, but are plain data in a pipe. */
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** The state of standard output. */
export const stdoutState = {
  isUsed: false,
  /** No further write can succeed: the pipe is closed or the disk is full. */
  isClosed: false,
  /** The command also writes files, so it continues after standard output closes. */
  hasFiles: false,
};

/** Callbacks that replace the terminal, where the command runs inside another program: see src/bridge. */
export const terminalHooks: {
  onOutput?: (bytes: Buffer) => void;
  /** Receives each note or error as one call. */
  onMessage?: (text: string) => void;
  onProgress?: RunOptions['onProgress'];
} = {};

let progressBar: Promise<SingleBar> | undefined;
let hasWriteFailed = false;
let isTerminalCached: boolean | undefined;
/** Any pipe buffers this many bytes without blocking. Windows consoles require the stream, for their encoding. */
let remainingSyncBytes = process.platform === 'win32' ? 0 : 4096;

async function startProgressBar(): Promise<SingleBar> {
  const { SingleBar } = (await import('cli-progress')).default;
  const newBar = new SingleBar({
    format: '{bar} {label} {duration_formatted}',
    stream: suppressErrorEvents(process.stderr),
    barsize: 24,
    clearOnComplete: true,
    linewrap: true,
  });
  newBar.start(1, 0, { label: '' });
  return newBar;
}

function showProgress({ stage, fraction = 0, found: foundCount }: Progress): void {
  if (performance.now() < PROGRESS_DELAY_MS || !process.stderr.isTTY) return;
  progressBar ??= startProgressBar();
  void progressBar.then((activeBar) =>
    activeBar.update(fraction, { label: foundCount ? `${stage}, ${foundCount} found,` : `${stage},` }),
  );
}

async function clearProgress(): Promise<void> {
  const activeBar = progressBar;
  progressBar = undefined;
  (await activeBar)?.stop();
}

/** Runs a job with a signal that Ctrl-C and SIGTERM abort, and with a progress bar if standard error is a terminal. */
export async function runInterruptibleJob<Result>(job: (options: RunOptions) => Promise<Result>): Promise<Result> {
  stopOnSignals();
  try {
    return await job({ signal: stopSignal, onProgress: terminalHooks.onProgress ?? showProgress });
  } finally {
    await clearProgress();
  }
}

function escapeControls(text: string, isTerminal: boolean): string {
  const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const escapedText = text.replace(CONTROL_CHARACTERS, escapeCharacter);
  return isTerminal ? escapedText.replace(BIDI_CONTROLS, escapeCharacter) : escapedText;
}

function isStdoutTerminal(): boolean {
  isTerminalCached ??= fstatSync(1).isCharacterDevice();
  return isTerminalCached;
}

/** Escapes and encodes `text` as `print` does. */
export function encodeForOutput(text: string): Buffer {
  return Buffer.from(escapeControls(text, isStdoutTerminal()));
}

/** Each write callback receives its own error; without a listener the stream would also throw it. */
function suppressErrorEvents(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.listenerCount('error') > 0 ? stream : stream.on('error', () => {});
}

/**
 * Writes the first bytes with `writeSync`, since loading Node's streams takes a tenth of a small job's time. Returns
 * the unwritten bytes.
 */
function writeInitialBytes(bytes: Buffer): Buffer {
  remainingSyncBytes -= bytes.length;
  if (remainingSyncBytes < 0) return bytes;
  try {
    return bytes.subarray(writeSync(1, bytes));
  } catch {
    // Fall back to the stream, which reports the same error or waits on EAGAIN.
    return bytes;
  }
}

/** Resolves when the write has completed, which applies backpressure from a slow reader. */
function writeStdout(bytes: Buffer): Promise<NodeJS.ErrnoException | null | undefined | 'stalled'> | undefined {
  const remainingBytes = writeInitialBytes(bytes);
  if (remainingBytes.length === 0) return undefined;
  remainingSyncBytes = 0;
  return new Promise((resolve) => {
    const startWriteTimeout = (): unknown => setTimeout(resolve, WRITE_TIMEOUT_MS, 'stalled').unref();
    if (stopSignal.aborted) startWriteTimeout();
    else stopSignal.addEventListener('abort', startWriteTimeout);
    suppressErrorEvents(process.stdout).write(remainingBytes, (error) => {
      stopSignal.removeEventListener('abort', startWriteTimeout);
      // A write to a file is synchronous, and signal handlers run only between event loop iterations.
      setImmediate(resolve, error);
    });
  });
}

/**
 * Writes to standard output. All text passes through this function or `printError`, which escape control characters. A
 * `Buffer` is written unchanged, so it must come from `encodeForOutput`.
 */
export async function print(text: string | Buffer): Promise<void> {
  if (stdoutState.isClosed || text.length === 0) return;
  if (terminalHooks.onOutput) {
    terminalHooks.onOutput(Buffer.from(text));
    // Like a write, this must yield to the event loop, or a long list could not be interrupted.
    return new Promise((resolve) => setImmediate(resolve));
  }
  if (isStdoutTerminal()) await clearProgress();
  stdoutState.isUsed = true;
  const writeError = await writeStdout(typeof text === 'string' ? encodeForOutput(text) : text);
  if (!writeError) return;
  stdoutState.isClosed = true;
  if (writeError === 'stalled') process.exitCode = 3;
  // EPIPE is not an error: the reader closed the pipe deliberately.
  else if (writeError.code !== 'EPIPE') reportWriteFailure(`Cannot write the output: ${writeError.message}`);
  if (!stdoutState.hasFiles) finalizeExitCode();
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value)}\n`);
}

export function printError(text: string): void {
  const escapedText = escapeControls(text, true);
  if (terminalHooks.onMessage) terminalHooks.onMessage(escapedText);
  else suppressErrorEvents(process.stderr).write(escapedText);
}

export function warn(message: string): void {
  printError(`msl: ${message}\n`);
}

/** Reports a failed write. The remaining outputs are still written, and the exit code is then 2. */
export function reportWriteFailure(message: string): void {
  warn(message);
  hasWriteFailed = true;
}

export function setExitCode(status: Status): void {
  if (isStopReason(status)) process.exitCode = 3;
}

/**
 * Sets the final exit code. If standard output is closed, exits the process, which a stalled write would keep alive.
 */
export function finalizeExitCode(): void {
  if (hasWriteFailed && process.exitCode !== 1) process.exitCode = 2;
  if (stdoutState.isClosed) process.exit();
}
