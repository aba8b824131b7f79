import { InputError, quote } from '../../core/errors.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import type { Recording } from '../series/options.ts';
import { formatTruncatedList } from '../series/sheet.ts';
import { isMissing } from '../series/text/cells.ts';
import { failAtLine, runWithFileContext } from '../source.ts';
import { getBaseName } from './companions.ts';
import { RecordTable } from './record-table.ts';

/** A measured graph or a time series that a table of interventions can refer to. */
export interface InterventionRecording extends Pick<Recording, 'name' | 'keys'> {
  /** The valid targets. If absent, the targets of this recording are not validated. */
  variables?: readonly string[];
}

/** Returns the indices of the recordings that `label` denotes. `line` is for error messages. */
type RecordingResolver = (label: string, line: number) => number[];

const normalizeLabel = (label: string): string => label.normalize('NFC').replaceAll('\\', '/').replace(/^\.\//, '');

/** The ways to refer to a recording, in descending order of precedence. */
const LABEL_GETTERS: ((recording: InterventionRecording) => string[])[] = [
  ({ name = '' }) => [name],
  // With several key columns, one value does not identify a recording.
  ({ keys = {} }) => (Object.keys(keys).length === 1 ? Object.values(keys) : []),
  ({ name = '' }) => [getBaseName(name)],
  ({ name = '' }) => [name, getBaseName(name)].map((path) => path.replace(/\.[^./\\]+(\.gz)?$/i, '')),
];

function createRecordingResolver(recordings: InterventionRecording[]): RecordingResolver {
  const indicesByLabel = new Map<string, number[]>();
  for (const getLabels of LABEL_GETTERS.toReversed()) {
    const matches = new Map<string, number[]>();
    for (const [index, recording] of recordings.entries())
      for (const label of new Set(getLabels(recording))) matches.getOrInsert(normalizeLabel(label), []).push(index);
    for (const [label, indices] of matches) if (label) indicesByLabel.set(label, indices);
  }
  return (label, line) => {
    const normalizedLabel = normalizeLabel(label);
    const indices =
      indicesByLabel.get(normalizedLabel) ??
      failAtLine(line, `There is no recording ${quote(label)}.${formatSuggestion(label, [...indicesByLabel.keys()])}`);
    const fileNames = new Set(indices.map((index) => normalizeLabel(recordings[index].name ?? '')));
    if (fileNames.size > 1) {
      const fileList = formatTruncatedList([...fileNames].map(quote));
      failAtLine(line, `The recording ${quote(label)} is ambiguous: it matches ${fileList}. Give its path.`);
    }
    return indices;
  };
}

/** The variable that `cell` names, or `undefined` if the cell is a missing value, as for a control recording. */
function resolveTarget(cell: string, line: number, { variables }: InterventionRecording): string | undefined {
  const variable = variables?.find((name) => name.normalize('NFC') === cell.normalize('NFC'));
  if (variable !== undefined || isMissing(cell)) return variable;
  if (!variables) return cell;
  return failAtLine(line, `There is no variable ${quote(cell)}.${formatSuggestion(cell, variables)}`);
}

/**
 * Reads a table with the columns `recording` and `target`, and returns the variables that were set from outside in
 * each of `recordings`. A recording is identified by its path, by the value of its only key column, or by its filename
 * with or without the extension.
 */
export function readInterventions(
  input: Uint8Array | string,
  name: string | undefined,
  recordings: InterventionRecording[],
): Promise<string[][]> {
  return runWithFileContext(name, async () => {
    const table = await RecordTable.parse(input, /^recording$/, '"recording" and "target"');
    const columns = ['recording', 'target'].map((columnName) => table.requireColumn(columnName));
    if (table.rows.length === 0) throw new InputError('The table has no rows. Add one for each recording and target.');
    const resolveRecording = createRecordingResolver(recordings);
    const targets = recordings.map(() => new Set<string>());
    for (const { line, cells } of table.rows) {
      const [label, cell] = columns.map((column) => cells[column] ?? '');
      if (!label) failAtLine(line, 'The cell in the column "recording" is empty.');
      for (const index of resolveRecording(label, line)) {
        const target = resolveTarget(cell, line, recordings[index]);
        if (target !== undefined) targets[index].add(target);
      }
    }
    return targets.map((recordingTargets) => [...recordingTargets]);
  });
}
