import { type Command, InvalidArgumentError, Option } from 'commander';
import { SOLVERS } from '../recover/types.ts';

/** Ranges are validated by the library, so that API callers get the same messages. */
export function parseNumber(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

/** Parses a fraction written as `0.1` or `10%`. */
export function parseFraction(text: string): number {
  return text.endsWith('%') ? parseNumber(text.slice(0, -1)) / 100 : parseNumber(text);
}

/** Accumulates the values of a repeatable option. */
export function collectValues(text: string, previousValues: string[] = []): string[] {
  return [...previousValues, text];
}

export interface KnowledgeFlags {
  knowledge?: string[];
  require?: string[];
  forbid?: string[];
  positive?: string[];
  negative?: string[];
}

/** The options whose values are input file paths. */
export const FILE_FLAGS = [
  'knowledge',
  'events',
  'confounds',
  'labels',
  'structure',
  'participants',
  'interventions',
  'future',
] as const;
export type FileFlags = Partial<Record<(typeof FILE_FLAGS)[number], string | string[]>>;

export function getInputPaths(flags: FileFlags): string[] {
  return FILE_FLAGS.flatMap((name) => flags[name] ?? []);
}

export function addKnowledgeOptions(command: Command): Command {
  return command
    .option('-k, --knowledge <file>', 'expert knowledge as YAML, JSON or a Tetrad file; repeatable', collectValues)
    .option('--require <edge>', 'an edge that the system has, such as "A -> B"; repeatable', collectValues)
    .option('--forbid <edge>', 'an edge that the system lacks; * is any node; repeatable', collectValues);
}

export function addSignOptions(command: Command): Command {
  return command
    .option('--positive <edge>', 'an edge whose coefficient is positive, if it is present; repeatable', collectValues)
    .option('--negative <edge>', 'an edge whose coefficient is negative, if it is present; repeatable', collectValues);
}

export const createJsonOption = (): Option => new Option('--json', 'print one JSON document');
export const createSeedOption = (): Option =>
  new Option('--seed <n>', 'the random seed (default: 1)').argParser(parseNumber);
export const createTimeoutOption = (): Option =>
  new Option('--timeout <seconds>', 'stop after this time, and print the partial result').argParser(parseNumber);
export const createSolverOption = (): Option =>
  new Option('--solver <name>', 'the engine').choices(SOLVERS).default('auto');
export const createReportOption = (): Option =>
  new Option('--report <file.html>', 'write a self-contained HTML report');
export const createTransposeOption = (): Option =>
  new Option('--transpose', 'read a matrix with the column as the source');
export const createInterventionsOption = (): Option =>
  new Option('--interventions <file>', 'a table with the columns recording and target: what was set from outside');
export const createJobsOption = (): Option =>
  new Option('-j, --jobs <n>', 'worker threads for long jobs (default: 1)').argParser(parseNumber);
export const createEachOption = (): Option =>
  new Option(
    '--each',
    'process each file independently, and tabulate the edges; --output names a directory for the results',
  );

function parseShard(text: string): { index: number; of: number } {
  const [index, shardCount] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(index >= 1 && index <= shardCount))
    throw new InvalidArgumentError('It must be I/N with I from 1 to N, such as 2/8.');
  return { index, of: shardCount };
}

export const createShardOption = (): Option =>
  new Option('--shard <i/n>', 'run shard i of n, of the files with --each or else of the search; see merge').argParser(
    parseShard,
  );
