import { createHash } from 'node:crypto';
import { count, edges, type SolveOptions, type SolveResult, solve } from 'mesochronal';
import { type ClingoRun, timeClingo } from './clingo.ts';
import {
  formatSeconds,
  MSL,
  measureMedianRun,
  printHeader,
  printRow,
  timeCall,
  timeProcess,
  writeTempFile,
} from './process.ts';
import type { Family, Task } from './tasks.ts';

/** `solve` stores graphs as objects, so longer lists are timed only through the command. */
const MAX_LIBRARY_LIST_LENGTH = 100_000;

export interface ComparisonOptions {
  clingo: string;
  limit: number;
  verbose: boolean;
}

interface TaskTiming {
  /** Seconds of the library call: without the cross-check, with it, and on CaDiCaL. */
  librarySeconds?: number;
  crossCheckedSeconds?: number;
  cadicalSeconds?: number;
  commandSeconds: number;
  hasTimedOut: boolean;
  megabytes: number;
  clingoRun: ClingoRun;
}

function computeDigest({ nodes, graphs }: SolveResult): string {
  const nodeIndices = new Map(nodes.map((name, index) => [name, index]));
  const encodeEdge = (edge: string[]): number =>
    (nodeIndices.get(edge[0]) ?? 0) * nodes.length + (nodeIndices.get(edge[1]) ?? 0);
  const lines = graphs.map(({ directed }) =>
    directed
      .map(encodeEdge)
      .sort((a, b) => a - b)
      .join(),
  );
  return createHash('sha256').update(lines.sort().join('\n')).digest('hex').slice(0, 16);
}

/** Times the library, and checks its result against the expected result and clingo's. */
async function timeLibrary(task: Task, overrides: SolveOptions, clingoRun: ClingoRun): Promise<number | undefined> {
  const { job, measured, rate, maxParents } = task;
  if (job === 'list' && (task.isCommandOnly || (task.count ?? 0) > MAX_LIBRARY_LIST_LENGTH)) return undefined;
  const options: SolveOptions = {
    ...overrides,
    rate: `${rate[0]}..${rate.at(-1)}`,
    knowledge: maxParents ? { maxParents } : {},
    ...(task.omitsShares && { shares: false }),
    ...(job === 'list' && { limit: 0 }),
    ...(job === 'nearest' && { nearest: true }),
  };
  const { seconds, value } = await timeCall<{ status: string; count?: number | string; cost?: number }>(() =>
    (job === 'count' ? count : job === 'edges' ? edges : solve)(measured, options),
  );
  if (value.status === 'timeout') return seconds;
  const isMismatch =
    (task.count !== undefined && String(value.count) !== String(task.count)) ||
    (task.digest !== undefined && 'graphs' in value && computeDigest(value as SolveResult) !== task.digest) ||
    (clingoRun.answer !== undefined && String(job === 'nearest' ? value.cost : value.count) !== clingoRun.answer);
  if (isMismatch)
    throw new Error(
      `The result for ${task.name} with ${JSON.stringify(overrides)} differs from the expected result or from clingo's.`,
    );
  return seconds;
}

function buildCommandLine({ job, measured, rate, maxParents, omitsShares }: Task): string[] {
  const subcommandArgs = {
    list: ['solve', '--limit', '0'],
    nearest: ['solve', '--nearest'],
  }[job as string] ?? [job];
  const knowledgeArgs = maxParents ? ['-k', writeTempFile('knowledge.json', JSON.stringify({ maxParents }))] : [];
  return [
    ...MSL,
    ...subcommandArgs,
    writeTempFile('measured.json', JSON.stringify(measured)),
    '--rate',
    `${rate[0]}..${rate.at(-1)}`,
    ...knowledgeArgs,
    ...(omitsShares ? ['--no-shares'] : []),
  ];
}

/** Both programs get the same timeout, and a run that reaches it counts as that long. */
async function timeTask(
  task: Task,
  { clingo, limit }: ComparisonOptions,
  columns: readonly Column[],
): Promise<TaskTiming> {
  const timeout = task.job === 'nearest' || task.job === 'list' ? 2 * limit : limit;
  const clingoRun = await timeClingo(clingo, task, timeout);
  const command = [...buildCommandLine(task), '--timeout', String(timeout)];
  const { seconds, megabytes, status } = await measureMedianRun(() => timeProcess(command, 2 * timeout));
  const hasTimedOut = seconds >= timeout;
  if (status !== 0 && !hasTimedOut) throw new Error(`msl exited with status ${status} on ${task.name}; expected 0.`);
  const timeColumn = async (column: Column, overrides: SolveOptions): Promise<number | undefined> =>
    columns.includes(column) ? timeLibrary(task, { ...overrides, timeout }, clingoRun) : undefined;
  return {
    crossCheckedSeconds: await timeColumn('With the cross-check', {}),
    librarySeconds: await timeColumn('In-process', { check: false }),
    cadicalSeconds:
      task.job === 'nearest' ? undefined : await timeColumn('On CaDiCaL', { solver: 'cadical', check: false }),
    commandSeconds: seconds,
    hasTimedOut,
    megabytes,
    clingoRun,
  };
}

function computeGeometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

const COLUMN_TITLES = [
  'clingo',
  'Library',
  'In-process',
  'With the cross-check',
  'On CaDiCaL',
  'Command',
  'As a whole process',
  'Peak MB, ours / clingo',
] as const;
export type Column = (typeof COLUMN_TITLES)[number];

function summarizeTimings(timings: TaskTiming[]): Record<Column, string> {
  const timeoutCount = timings.filter(({ clingoRun }) => clingoRun.hasTimedOut).length;
  const mslTimeoutCount = timings.filter(({ hasTimedOut }) => hasTimedOut).length;
  const formatTimeouts = (cutCount: number): string => (cutCount > 0 ? ` (${cutCount}/${timings.length} cut)` : '');
  const boundPrefix = mslTimeoutCount > 0 ? '≈ ' : timeoutCount > 0 ? '≥ ' : '';
  const computeMean = (getValue: (timing: TaskTiming) => number | undefined): number =>
    computeGeometricMean(timings.map((timing) => getValue(timing) ?? Number.NaN));
  const formatSpeedup = (clingoSeconds: number, mslSeconds: number): string =>
    Number.isNaN(mslSeconds) ? '' : `${boundPrefix}${Number((clingoSeconds / mslSeconds).toPrecision(2))}×`;
  const librarySeconds = computeMean((timing) => timing.librarySeconds);
  const commandSeconds = computeMean((timing) => timing.commandSeconds);
  const solverSeconds = computeMean(({ clingoRun }) => clingoRun.solverSeconds);
  const computeMax = (getValue: (timing: TaskTiming) => number): number =>
    Math.round(Math.max(...timings.map(getValue)));
  return {
    clingo: `${formatSeconds(solverSeconds)}${formatTimeouts(timeoutCount)}`,
    Library: Number.isNaN(librarySeconds) ? '' : formatSeconds(librarySeconds),
    'In-process': formatSpeedup(solverSeconds, librarySeconds),
    'With the cross-check': formatSpeedup(
      solverSeconds,
      computeMean((timing) => timing.crossCheckedSeconds),
    ),
    'On CaDiCaL': formatSpeedup(
      solverSeconds,
      computeMean((timing) => timing.cadicalSeconds),
    ),
    Command: `${formatSeconds(commandSeconds)}${formatTimeouts(mslTimeoutCount)}`,
    'As a whole process': formatSpeedup(
      computeMean(({ clingoRun }) => clingoRun.seconds),
      commandSeconds,
    ),
    'Peak MB, ours / clingo': `${computeMax((timing) => timing.megabytes)} / ${computeMax(({ clingoRun }) => clingoRun.megabytes)}`,
  };
}

export async function benchmarkAgainstClingo(
  families: Family[],
  options: ComparisonOptions,
  columns: readonly Column[] = COLUMN_TITLES,
): Promise<void> {
  const printSummary = (name: string, timings: TaskTiming[]): void =>
    printRow(name, ...columns.map((column) => summarizeTimings(timings)[column]));
  printHeader('Task', ...columns);
  for (const { name, createTasks } of families) {
    const timings: TaskTiming[] = [];
    for (const task of createTasks()) {
      timings.push(await timeTask(task, options, columns));
      if (options.verbose) printSummary(`  ${task.name}`, timings.slice(-1));
    }
    printSummary(name, timings);
  }
}
