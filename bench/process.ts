import { spawnSync } from 'node:child_process';
import { appendFileSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const MSL = [process.execPath, new URL('../dist/msl.js', import.meta.url).pathname];

/** Minimum total duration of the repeats of a call. Three short runs would measure JIT compilation and prior state. */
const MIN_REPEAT_SECONDS = 0.2;

const tempDirectory = mkdtempSync(join(tmpdir(), 'msl-bench-'));
process.on('exit', () => rmSync(tempDirectory, { recursive: true }));

export function writeTempFile(name: string, content = ''): string {
  writeFileSync(join(tempDirectory, name), content);
  return join(tempDirectory, name);
}

export interface ProcessTiming {
  seconds: number;
  megabytes: number;
  /** True if the process was killed at the timeout. */
  hasTimedOut: boolean;
  status: number | null;
  readOutput: () => string;
}

/** Times `command` with stdout redirected to a file. GNU time reports the peak memory. */
export function timeProcess(command: string[], timeoutSeconds: number): ProcessTiming {
  const [outputPath, memoryPath] = [writeTempFile('output'), writeTempFile('memory')];
  const descriptor = openSync(outputPath, 'w');
  const start = performance.now();
  const { status, error } = spawnSync(
    'time',
    ['-qf', '%M', '-o', memoryPath, 'timeout', '--foreground', '-sKILL', String(timeoutSeconds), ...command],
    { stdio: ['ignore', descriptor, 'ignore'] },
  );
  const seconds = (performance.now() - start) / 1000;
  closeSync(descriptor);
  if (error) throw new Error(`The benchmark needs GNU time: ${error.message}`);
  const megabytes = Number(readFileSync(memoryPath, 'utf8')) / 1024;
  return {
    seconds: Math.min(seconds, timeoutSeconds),
    megabytes,
    hasTimedOut: seconds >= timeoutSeconds,
    status,
    readOutput: () => readFileSync(outputPath, 'utf8'),
  };
}

/** Returns the median of at least three runs that total `minSeconds`, or the first run if it exceeds 1 s. */
export async function measureMedianRun<Result extends { seconds: number }>(
  measureRun: () => Result | Promise<Result>,
  minSeconds = 0,
): Promise<Result> {
  const start = performance.now();
  const runs = [await measureRun()];
  if (runs[0].seconds > 1) return runs[0];
  while (runs.length < 3 || performance.now() - start < 1000 * minSeconds) runs.push(await measureRun());
  return runs.sort((a, b) => a.seconds - b.seconds)[runs.length >>> 1];
}

export function timeCall<Value>(call: () => Value | Promise<Value>): Promise<{ seconds: number; value: Value }> {
  let value: Value;
  const timeOnce = async (): Promise<{ seconds: number }> => {
    const start = performance.now();
    value = await call();
    return { seconds: (performance.now() - start) / 1000 };
  };
  return measureMedianRun(timeOnce, MIN_REPEAT_SECONDS).then(({ seconds }) => ({ seconds, value }));
}

export function formatSeconds(seconds: number): string {
  return seconds < 1 ? `${Number((1000 * seconds).toPrecision(2))} ms` : `${Number(seconds.toPrecision(2))} s`;
}

let markdownPath: string | undefined;

/** Also writes all later headings and tables to the file at `path`. */
export function copyOutputTo(path: string): void {
  markdownPath = path;
  writeFileSync(path, '');
}

function printLine(line = ''): void {
  console.log(line);
  if (markdownPath) appendFileSync(markdownPath, `${line}\n`);
}

export function printHeading(title: string): void {
  printLine(`\n## ${title}`);
}

export function printRow(...cells: (string | number)[]): void {
  printLine(`| ${cells.join(' | ')} |`);
}

export function printHeader(...titles: string[]): void {
  printLine();
  printRow(...titles);
  printRow(...titles.map(() => '---'));
}
