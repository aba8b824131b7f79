import { InputError, quote } from '../../core/errors.ts';
import type { ReadAllOptions, Recording, SeriesFile } from '../series/options.ts';
import { formatTruncatedList } from '../series/sheet.ts';
import { runWithFileContext } from '../source.ts';
import { matchCompanionFiles } from './companions.ts';
import { readConfounds, withoutConfounds } from './confounds.ts';
import { listEventTypes, readEvents, type TaskEvent, withEvents } from './events.ts';

/** The recordings of one file. */
export interface Scan {
  name: string;
  recordings: Recording[];
}

/** Adds each scan's events as inputs, then regresses out its confounds. */
export async function prepareScans(
  scans: Scan[],
  { events, confounds, tr, regressors }: ReadAllOptions,
  addNote: (file: string, message: string) => void,
): Promise<Recording[]> {
  if (regressors && !confounds?.length) throw new InputError('--regressors requires --confounds.');
  if (tr !== undefined && !events?.length) throw new InputError('--tr requires --events.');
  const matchFiles = (files: SeriesFile[] | undefined, option: string, isShared: boolean): SeriesFile[] =>
    files?.length ? matchCompanionFiles(scans, files, option, isShared) : [];
  const [eventFiles, confoundFiles] = [
    matchFiles(events, '--events', true),
    matchFiles(confounds, '--confounds', false),
  ];
  const designs = new Map<SeriesFile, TaskEvent[]>();
  for (const file of new Set(eventFiles))
    designs.set(file, await readEvents(await file.bytes(), file.name, (note) => addNote(file.name, note)));
  const types = listEventTypes([...designs.values()].flat());

  let preparedRecordings: Recording[] = [];
  const outlierFractions: number[] = [];
  for (const [index, { name, recordings }] of scans.entries()) {
    const design = designs.get(eventFiles[index]);
    const file: SeriesFile | undefined = confoundFiles[index];
    const scanConfounds = file && (await readConfounds(await file.bytes(), file.name, { regressors }));
    const scanRecordings = await runWithFileContext(name, () => {
      if (scanConfounds && recordings.length > 1)
        throw new InputError('Confounds belong to one scan. Save each scan in a separate file.');
      return recordings
        .map((recording) => (design ? withEvents(recording, design, { tr, types }) : recording))
        .map((recording) => (scanConfounds ? withoutConfounds(recording, scanConfounds) : recording));
    });
    preparedRecordings = preparedRecordings.concat(scanRecordings);
    if (design) addNote(name, `The events give the input(s) ${formatTruncatedList(types.map(quote))}.`);
    if (!scanConfounds) continue;
    outlierFractions.push(scanConfounds.censored.filter(Boolean).length / scanConfounds.censored.length);
    addNote(
      name,
      `${scanConfounds.names.length} confounds are regressed out, and the volumes that are marked as outliers are excluded.`,
    );
  }
  const worstScanIndex = outlierFractions.indexOf(Math.max(...outlierFractions));
  if (outlierFractions[worstScanIndex] > 0)
    addNote(
      scans[worstScanIndex].name,
      `${Math.round(100 * outlierFractions[worstScanIndex])}% of the volumes are outliers${scans.length > 1 ? ', the most of any scan' : ''}.`,
    );
  return preparedRecordings;
}
