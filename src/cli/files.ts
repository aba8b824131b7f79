import {
  createReadStream,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../core/errors.ts';
import type { Graph } from '../core/graph.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import { type GraphFormat, getExtension, inferFormatFromPath, MAX_GRAPH_BYTES } from '../formats/graph/catalog.ts';
import { type ReadGraphOptions, readGraph } from '../formats/read-graph.ts';
import { checkSize, runWithFileContext } from '../formats/source.ts';
import type { InterventionRecording } from '../formats/study/interventions.ts';
import type { KnowledgeFlags } from './options.ts';
import { exitOnSignals } from './signals.ts';
import { print, reportWriteFailure, stdoutState, warn } from './terminal.ts';

/** Chunks are written as they are produced, so a long listing need not fit in memory. */
export type OutputContent = string | Iterable<string> | AsyncIterable<string>;

export type LoadOptions = Pick<ReadGraphOptions, 'transpose' | 'from' | 'pick'>;

export interface MeasuredGraphFlags {
  transpose?: boolean;
  interventions?: string;
}

export interface SaveOptions {
  to?: GraphFormat;
  lossy?: boolean;
}

let isStdinConsumed = false;
/** The first string content whose write failed. */
let unsavedContent: string | undefined;

/** Returns the name of `path` for use in messages. */
export function getDisplayName(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** Converts a system error to an `InputError` prefixed with `action`. Any other error is returned unchanged. */
export function wrapSystemError(error: unknown, action: string): unknown {
  const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return reason ? new InputError(`${action}: ${reason}.`) : error;
}

async function readBytes(path: string, maxBytes: number): Promise<Uint8Array> {
  if (path === '-') {
    if (isStdinConsumed) throw new InputError('This stream can be read only once. Pass the other input as a file.');
    isStdinConsumed = true;
  } else {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new InputError('Expected a file; found a directory. Specify a file in it.');
    checkSize(stats.size, maxBytes);
    if (stats.isFile()) return readFileSync(path);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
    size += chunk.length;
    checkSize(size, maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Reads the file at `path`, or standard input if `path` is `-`. */
export async function readInput(path: string, maxBytes: number): Promise<Uint8Array> {
  try {
    return await runWithFileContext(getDisplayName(path), () => readBytes(path, maxBytes));
  } catch (error) {
    throw wrapSystemError(error, `Cannot read ${getDisplayName(path)}`);
  }
}

export async function loadGraph(path: string, { transpose, from, pick }: LoadOptions = {}): Promise<Graph> {
  const file = getDisplayName(path);
  const onNote = (message: string): void => warn(`${file}: ${message}`);
  return readGraph(await readInput(path, MAX_GRAPH_BYTES), { file, transpose, from, pick, onNote });
}

/** Returns the targets of each of `recordings` in the table of interventions at `path`. */
export async function loadInterventions(path: string, recordings: InterventionRecording[]): Promise<string[][]> {
  const { readInterventions } = await import('../formats/study/interventions.ts');
  return readInterventions(await readInput(path, MAX_GRAPH_BYTES), getDisplayName(path), recordings);
}

/**
 * Loads the measured graphs at `paths`, and adds the targets of `--interventions` to their intervened nodes. That table
 * may also name the other files of `batchPaths`.
 */
export async function loadMeasuredGraphs(
  paths: string[],
  { transpose, interventions }: MeasuredGraphFlags,
  batchPaths: string[] = [],
): Promise<Graph[]> {
  const graphs: Graph[] = [];
  for (const path of paths) graphs.push(await loadGraph(path, { transpose }));
  if (interventions === undefined) return graphs;
  const targets = await loadInterventions(interventions, [
    ...paths.map((name, index) => ({ name, variables: graphs[index].nodes })),
    ...batchPaths.filter((name) => !paths.includes(name)).map((name) => ({ name })),
  ]);
  return graphs.map((graph, index) => {
    const intervened = [...new Set([...(graph.intervened ?? []), ...targets[index]])];
    return intervened.length > 0 ? { ...graph, intervened } : graph;
  });
}

/** Returns one entry per `--knowledge` file, and one for the edges passed as options. */
export async function loadKnowledge(flags: KnowledgeFlags, nodes: string[]): Promise<Knowledge[]> {
  const entries: Knowledge[] = [];
  for (const path of flags.knowledge ?? []) {
    const { MAX_KNOWLEDGE_BYTES, readKnowledge } = await import('../formats/knowledge.ts');
    const file = getDisplayName(path);
    const knowledge = await readKnowledge(await readInput(path, MAX_KNOWLEDGE_BYTES), { file, nodes });
    if (Object.keys(knowledge.source?.lines ?? {}).length === 0) warn(`${file}: The file contains no knowledge.`);
    entries.push(knowledge);
  }
  const { require, forbid, positive, negative } = flags;
  if (require || forbid || positive || negative) {
    entries.push({ require, forbid, positive, negative, source: { file: 'command line', lines: {} } });
  }
  return entries;
}

export function statIfExists(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false });
}

export function isFigurePath(path: string | undefined): path is `${string}.svg` {
  return path !== undefined && getExtension(path) === '.svg';
}

async function replaceFile(
  path: string,
  content: OutputContent,
  getTarget: () => string,
  mode?: number,
): Promise<void> {
  const temporaryPath = join(dirname(path), `.${basename(path).slice(0, 50)}.${process.pid}.tmp`);
  const { writeFile } = await import('node:fs/promises');
  const removeTemporaryFile = (): void => rmSync(temporaryPath, { force: true });
  exitOnSignals();
  process.once('exit', removeTemporaryFile);
  using cleanup = new DisposableStack();
  cleanup.defer(removeTemporaryFile);
  cleanup.defer(() => process.off('exit', removeTemporaryFile));
  // Created synchronously: a thread-pool write could otherwise create it after a signal handler had removed it.
  writeFileSync(temporaryPath, '', { flag: 'wx', mode });
  await writeFile(temporaryPath, content, { flag: 'r+' });
  renameSync(temporaryPath, getTarget());
}

/**
 * Writes `content` to `path` atomically. `-` is standard output. On a file system error it reports the error and
 * returns false, so that the remaining outputs can still be written. `chooseTarget` is called when a regular file is
 * about to be replaced, and returns the path to write: its argument, or another in the same directory.
 */
export async function writeOutput(
  path: string,
  content: OutputContent,
  chooseTarget = (existingPath: string): string => existingPath,
): Promise<boolean> {
  if (path === '-') {
    for await (const chunk of typeof content === 'string' ? [content] : content) {
      await print(chunk);
      if (stdoutState.isClosed) break;
    }
    return true;
  }
  try {
    const existingStats = statIfExists(path);
    // A rename would replace a device, pipe or symbolic link instead of writing through it.
    if (existingStats && !existingStats.isFile()) await (await import('node:fs/promises')).writeFile(path, content);
    else if (existingStats) {
      const realPath = realpathSync(path);
      await replaceFile(realPath, content, () => chooseTarget(realPath), existingStats.mode);
    } else await replaceFile(path, content, () => path);
    return true;
  } catch (error) {
    const wrappedError = wrapSystemError(error, `Cannot write ${path}`);
    if (wrappedError === error) throw error;
    reportWriteFailure((wrappedError as InputError).message);
    if (typeof content === 'string') unsavedContent ??= content;
    return false;
  }
}

/** Prints the content whose file write failed, unless standard output has already been used. */
export async function printUnsavedContent(): Promise<void> {
  if (unsavedContent === undefined || stdoutState.isUsed) return;
  warn('The result is printed instead.');
  await print(unsavedContent);
}

/** Writes `graph` in the format `to`, or else in the format of the extension of `path`; `.svg` is a figure. */
export async function saveGraph(path: string, graph: Graph, { to, lossy }: SaveOptions = {}): Promise<void> {
  const isFigure = !to && isFigurePath(path);
  if (isFigure && graph.intervened?.length)
    warn('The figure does not mark the intervened nodes; json and text keep them.');
  const text = isFigure
    ? await (await import('../report/figure.ts')).graphFigure(graph)
    : await (await import('../formats/write-graph.ts')).writeGraph(graph, to ?? inferFormatFromPath(path), {
        lossy,
        onNote: warn,
      });
  await writeOutput(path, text);
}
