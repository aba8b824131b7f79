import { InputError } from '../../core/errors.ts';
import { runWithFileContext } from '../source.ts';
import type { FileContents } from './alignment.ts';
import type { ReadAllOptions, ReadSeriesOptions, Recording, SeriesFile, SeriesPreview } from './options.ts';

/** Reads a file of series, as docs/series-files.md describes. Returns one series for each recording. */
export function readSeries(
  input: Uint8Array | string,
  name?: string,
  options: ReadSeriesOptions = {},
): Promise<Recording[]> {
  return runWithFileContext(name, async () => {
    const reader = await (await import('./series-reader.ts')).SeriesReader.open(input, name, options);
    return reader.readRecordings().map((recording) => ({ ...recording, name }));
  });
}

/** Returns each column's role and first cells, as `readSeries` infers them. Throws only if there is no table. */
export function previewSeries(
  input: Uint8Array | string,
  name?: string,
  options: ReadSeriesOptions = {},
): Promise<SeriesPreview> {
  return runWithFileContext(name, async () => {
    const notes: string[] = [];
    const onNote = (note: string): void => void notes.push(note);
    const reader = await (await import('./series-reader.ts')).SeriesReader.open(input, name, { ...options, onNote });
    const table = { ...reader.createPreview(), notes };
    try {
      return { ...table, recordings: reader.readRecordings().length };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...table, recordings: 0, problem: error.message };
    }
  });
}

/** Reads several files. A column that is dead in one may vary in another, so they are compared before any is excluded. */
async function readAlignedFiles(
  files: SeriesFile[],
  options: ReadAllOptions,
  addNote: (file: string, text: string) => void,
): Promise<{ name: string; recordings: Recording[] }[]> {
  const { SeriesReader } = await import('./series-reader.ts');
  const contents: FileContents[] = [];
  for (const file of files) {
    const { name } = file;
    const [bytes, fileOptions] = [await file.bytes(), { ...options, onNote: (text: string) => addNote(name, text) }];
    if (files.length === 1) return [{ name, recordings: await readSeries(bytes, name, fileOptions) }];
    contents.push(
      await runWithFileContext(name, async () =>
        (await SeriesReader.open(bytes, name, fileOptions)).readContents(name),
      ),
    );
  }
  const inventory = new (await import('./inventory.ts')).Inventory();
  const recordings = (await import('./alignment.ts')).alignFiles(contents, options, inventory);
  const note = inventory.formatNote();
  if (note) for (const { name } of files) addNote(name, note);
  return contents.map(({ name, recordings: { length } }) => ({ name, recordings: recordings.splice(0, length) }));
}

/** Reads all recordings of all files. A note common to several files is reported once, prefixed by the file names. */
export async function readAllSeries(files: SeriesFile[], options: ReadAllOptions = {}): Promise<Recording[]> {
  const filesByNote = new Map<string, string[]>();
  const addNote = (file: string, text: string): void => void filesByNote.getOrInsert(text, []).push(file);
  try {
    const scans = await readAlignedFiles(files, options, addNote);
    const { events, confounds, tr, regressors, interventions } = options;
    const recordings =
      (events ?? confounds ?? tr ?? regressors) === undefined
        ? scans.flatMap((scan) => scan.recordings)
        : await (await import('../study/scans.ts')).prepareScans(scans, options, addNote);
    if (!interventions) return recordings;
    const targets = await (await import('../study/interventions.ts')).readInterventions(
      await interventions.bytes(),
      interventions.name,
      recordings.map(({ name, keys, nodes }) => ({ name, keys, variables: nodes })),
    );
    return recordings.map((recording, index) => ({ ...recording, targets: targets[index] }));
  } finally {
    for (const [text, [file, ...otherFiles]] of filesByNote)
      options.onNote?.(`${file}${otherFiles.length ? ` and ${otherFiles.length} more` : ''}: ${text}`);
  }
}
