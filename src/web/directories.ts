import type { NamedFile } from './query.ts';

/** A study directory also contains images, notes and sidecar files. */
const TABLE_PATTERN = /\.(csv|tsv|txt|1d|dat|xlsx|npy|npz|mat|parquet|nc|h5|hdf5|jsonl)(\.gz)?$/i;
const IGNORED_PATH_PATTERN = /(^|\/)(\.|~\$|readme)/i;

/** The files of a directory that may hold a series or a table about it, sorted by path. */
export function findTables(files: NamedFile[]): NamedFile[] {
  return files
    .filter(({ path }) => TABLE_PATTERN.test(path) && !IGNORED_PATH_PATTERN.test(path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function listFilesRecursively(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedFile[] = [];
  // readEntries returns one batch per call, and an empty batch at the end.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files;
    for (const child of batch) files.push(...(await listFilesRecursively(child)));
  }
}

/** All files of a drop that includes a directory. Returns undefined for plain files, which the file input handles. */
export function readDroppedDirectories({ dataTransfer }: DragEvent): Promise<NamedFile[]> | undefined {
  const entries = [...(dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return undefined;
  return Promise.all(entries.map(listFilesRecursively)).then((files) => files.flat());
}
