import { accessSync, constants, fstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { statIfExists, wrapSystemError } from './files.ts';

/** True if writing to `a` and `b` would overwrite the same file. Their parent directories must exist. */
export function isSameFile(a: string, b: string): boolean {
  if (a === '-' || b === '-') return a === b;
  const [firstPath, secondPath] = [a, b].map((path) => {
    const realPath = statIfExists(path) ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path));
    // Windows and macOS ignore case.
    return process.platform === 'linux' ? realPath : realPath.toLowerCase();
  });
  return firstPath === secondPath && statIfExists(a)?.isFile() !== false;
}

function checkNotInput(path: string, inputs: string[]): void {
  // Inode numbers on Windows exceed the precision of a double.
  const statOptions = { bigint: true, throwIfNoEntry: false } as const;
  const outputStats = statSync(path, statOptions);
  for (const input of outputStats?.isFile() ? inputs : []) {
    const inputStats = input === '-' ? fstatSync(0, statOptions) : statSync(input, statOptions);
    if (inputStats?.ino === outputStats?.ino && inputStats?.dev === outputStats?.dev) {
      throw new InputError(`${path} is also an input, and would be overwritten. Choose another output path.`);
    }
  }
}

/** Throws if `path` is not writable or refers to the same file as one of `inputs`, including through links. */
export function checkOutput(path: string, inputs: string[]): void {
  if (path === '-') return;
  if (path === '') throw new InputError('The output path is empty.');
  try {
    const outputStats = statIfExists(path);
    if (outputStats?.isDirectory() || /[/\\]$/.test(path))
      throw new InputError(`Cannot write ${path}: it is a directory. Specify a file in it.`);
    if (outputStats) accessSync(path, constants.W_OK);
    if (outputStats && !outputStats.isFile()) return;
    accessSync(join(dirname(path), '/'), constants.W_OK);
    checkNotInput(path, inputs);
  } catch (error) {
    throw wrapSystemError(error, `Cannot write ${path}`);
  }
}
