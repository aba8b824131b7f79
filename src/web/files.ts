import { InputError } from '../core/errors.ts';
import type { SeriesFile } from '../formats/series/options.ts';
import { checkSize, runWithFileContext } from '../formats/source.ts';
import { MAX_SERIES_BYTES } from '../series/limits.ts';
import { type FileRole, filterByRole, type ProjectFile } from './file-roles.ts';
import type { NamedFile } from './query.ts';

export function readFileBytes({ file, path }: NamedFile, maxBytes = MAX_SERIES_BYTES): Promise<Uint8Array> {
  return runWithFileContext(path, async () => {
    checkSize(file.size, maxBytes);
    // A browser refuses to read a file again once it has changed on the disk.
    const buffer = await file.arrayBuffer().catch(() => {
      throw new InputError('The file has changed or moved since it was selected. Select it again.');
    });
    return new Uint8Array(buffer);
  });
}

/** The files of `role`, as the library's readers take them. */
export function getSeriesFiles(files: ProjectFile[], role: FileRole): SeriesFile[] {
  return filterByRole(files, role).map((file) => ({ name: file.path, bytes: () => readFileBytes(file) }));
}
