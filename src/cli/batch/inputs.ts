import { existsSync, realpathSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { hashFile, type ShardMetadata } from './partial-result.ts';

/** Returns the candidate working directories of the command that produced `resultPath`, most likely first. */
function listWorkingDirectories({ ranIn, storedIn }: ShardMetadata, resultPath: string): string[] {
  const resultDirectory = realpathSync(dirname(resultPath));
  // In a moved or copied project, the inputs keep their paths relative to the result.
  if (ranIn !== undefined && storedIn !== undefined)
    return [resolve(resultDirectory, relative(storedIn, ranIn)), ranIn];
  // Shell redirection leaves `storedIn` unset, and version 0.1 recorded neither directory.
  const fallbackDirectories = [resultDirectory, dirname(resultDirectory), '.', dirname(dirname(resultDirectory))];
  return ranIn === undefined ? fallbackDirectories : [ranIn, ...fallbackDirectories];
}

/** Compares the input hashes recorded in results with the current file contents. */
export class InputChangeDetector {
  /** Inputs that were not found, for example when only the results were copied from a cluster. */
  readonly missingInputs = new Set<string>();
  private readonly hashes = new Map<string, Promise<string>>();

  /** Returns the first input that has changed since the result at `resultPath` was stored. */
  async findChangedInput(metadata: ShardMetadata, resultPath: string): Promise<string | undefined> {
    const directories = listWorkingDirectories(metadata, resultPath);
    for (const [name, hash] of metadata.inputs) {
      const path = directories.map((directory) => resolve(directory, name)).find(existsSync);
      if (path === undefined) {
        this.missingInputs.add(name);
        continue;
      }
      if ((await this.hashes.getOrInsertComputed(path, hashFile)) !== hash) return relative('.', path);
    }
    return undefined;
  }
}
