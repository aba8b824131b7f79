import type { ReadAllOptions, Recording, SeriesFile } from '../../formats/series/options.ts';
import { readAllSeries } from '../../formats/series/read.ts';
import type { NoteHandler } from '../../formats/source.ts';
import { MAX_SERIES_BYTES, MAX_VARIABLES } from '../../series/limits.ts';
import { getDisplayName, readInput } from '../files.ts';
import { warn } from '../terminal.ts';

export interface ReadFlags extends Omit<ReadAllOptions, 'onNote' | 'roles' | 'events' | 'confounds' | 'interventions'> {
  role?: ReadAllOptions['roles'];
  events?: string[];
  confounds?: string[];
  interventions?: string;
}

export const createSeriesFile = (path: string): SeriesFile => ({
  name: getDisplayName(path),
  bytes: () => readInput(path, MAX_SERIES_BYTES),
});

/** Returns a callback that prints each parsing note to stderr and appends it to `notes`. */
export function createNoteCollector(notes: string[]): NoteHandler {
  return (note) => {
    notes.push(note);
    warn(note);
  };
}

export function loadSeries(
  paths: string[],
  { role, events, confounds, interventions, ...flags }: ReadFlags,
  notes: string[] = [],
  maxVariables = MAX_VARIABLES,
): Promise<Recording[]> {
  return readAllSeries(paths.map(createSeriesFile), {
    ...flags,
    roles: role,
    maxVariables,
    events: events?.map(createSeriesFile),
    confounds: confounds?.map(createSeriesFile),
    interventions: interventions === undefined ? undefined : createSeriesFile(interventions),
    onNote: createNoteCollector(notes),
  });
}
