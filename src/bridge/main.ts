// The program that the Python and R packages run: `node bridge.js DIRECTORY`. It reads DIRECTORY/request.json, runs the
// command in this process, and writes DIRECTORY/response.json. Meanwhile it prints each progress event as a line of
// JSON. Any byte on standard input, or its end, interrupts the run, so the run also stops if the caller is killed.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { terminalHooks } from '../cli/terminal.ts';
import type { Progress } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import { buildCommandLine, type Value } from './command-line.ts';
import { RESULT_SCHEMAS } from './results.ts';
import { describeCommand } from './schema.ts';
import { buildTable, type TableColumn } from './tables.ts';

interface Request {
  command: string;
  /** The arguments and options by name, and `figure`. */
  values: Record<string, Value>;
}

type Response = { notes: string[] } & (
  | { error: { isInputError: boolean; message: string } }
  | { json: string; summary: string; tables: Record<string, TableColumn[]>; figure?: string; model?: string }
);

const PROGRESS_INTERVAL_MS = 100;
const PARTIAL_STATUSES = ['limit', 'first', 'timeout', 'budget', 'interrupted'];

const [callerDirectory, exchangeDirectory] = [process.cwd(), process.argv[2]];
const figurePath = join(exchangeDirectory, 'figure.svg');
const outputChunks: Buffer[] = [];
const messages: string[] = [];
let nextProgressMs = 0;

function printProgress({ stage, fraction, found }: Progress): void {
  const elapsedMs = performance.now();
  if (elapsedMs < nextProgressMs) return;
  nextProgressMs = elapsedMs + PROGRESS_INTERVAL_MS;
  const text = [stage, fraction && `${Math.floor(100 * fraction)}%`, found && `${found} found`]
    .filter(Boolean)
    .join(', ');
  const event = { stage, fraction: fraction ?? null, found: found ?? null, seconds: elapsedMs / 1000, text };
  // Unlike the stream, `console` ignores a closed pipe.
  console.log(JSON.stringify(event));
}

const readOptionalFile = (path?: string): string | undefined =>
  path !== undefined && existsSync(path) ? readFileSync(path, 'utf8') : undefined;

function createResponse(command: string, paths: string[], modelPath?: string): Response {
  const { exitCode } = process;
  // The command reports a failure in its last message.
  if (exitCode === 1 || exitCode === 2)
    return { notes: messages.slice(0, -1), error: { isInputError: exitCode === 2, message: messages.at(-1) ?? '' } };
  const json = Buffer.concat(outputChunks).toString();
  const result = JSON.parse(json);
  const { formatSummary, tables } = RESULT_SCHEMAS[command];
  const isPartial = PARTIAL_STATUSES.includes(result.status) && (exitCode === 3 || command === 'solve');
  return {
    notes: isPartial ? [...messages, `The result is partial. Its status is "${result.status}".`] : messages,
    json,
    summary: formatSummary(result, paths).trim(),
    tables: Object.fromEntries(Object.entries(tables).map(([name, table]) => [name, buildTable(table, result)])),
    figure: readOptionalFile(figurePath),
    model: exitCode === 3 ? undefined : readOptionalFile(modelPath),
  };
}

const writeResponse = (response: Response): void =>
  writeFileSync(join(exchangeDirectory, 'response.json'), JSON.stringify(response));

/** A time in an option is `{ $time }`, in ISO 8601. It is converted to UTC, unless a frame has local times. */
function parseRequest(text: string): Request {
  let hasLocalTimes = false;
  JSON.parse(text, (key, value) => {
    hasLocalTimes ||= key === 'kind' && value === 'time';
  });
  const resolveTime = (time: string): string => {
    const localTime = time.replace(/(?<=:.*)[+-]\d\d:?\d\d$/, '');
    return hasLocalTimes || localTime === time ? localTime : Temporal.Instant.from(time).toString().slice(0, -1);
  };
  return JSON.parse(text, (_, value) => (value?.$time ? resolveTime(value.$time) : value));
}

async function runRequest({ command, values }: Request): Promise<void> {
  if (command === 'learn') values.save_model ??= join(exchangeDirectory, 'model.json');
  const { flags, paths } = await buildCommandLine(describeCommand(command), values, callerDirectory);
  const modelPath = flags.find((flag) => flag.startsWith('--save-model='))?.replace(/^.*?=/, '');
  if (values.figure) flags.push(`--output=${figurePath}`);
  process.argv.splice(2, Infinity, command, '--json', ...flags, '--', ...paths);
  terminalHooks.onOutput = (bytes) => outputChunks.push(bytes);
  terminalHooks.onMessage = (text) =>
    messages.push(
      text
        .replace(/^(?:msl|error): /, '')
        .replaceAll(exchangeDirectory + sep, '')
        .trim(),
    );
  terminalHooks.onProgress = printProgress;
  process.once('beforeExit', () => writeResponse(createResponse(command, paths, modelPath)));
  await import('../cli/program.ts');
}

/** Emits SIGHUP, which also works on Windows. Before the command handles signals, it has no result to return. */
function interruptCommand(): void {
  if (!process.emit('SIGHUP', 'SIGHUP')) process.exit(130);
}

process.stdin.on('data', interruptCommand).on('end', interruptCommand).unref();
mkdirSync(join(exchangeDirectory, 'inputs'));
process.chdir(join(exchangeDirectory, 'inputs'));
try {
  await runRequest(parseRequest(readFileSync(join(exchangeDirectory, 'request.json'), 'utf8')));
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  writeResponse({ notes: [], error: { isInputError: true, message: error.message } });
}
