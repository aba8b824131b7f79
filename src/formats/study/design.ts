import { InputError } from '../../core/errors.ts';
import type { Graph } from '../../core/graph.ts';
import type { GroupResult } from '../../series/groups/types.ts';
import type { Structure } from '../../series/types.ts';
import type { Recording, SeriesFile } from '../series/options.ts';
import type { NoteHandler } from '../source.ts';
import { checkDistinctSubjects, findSubjectId, parseEntities } from './companions.ts';
import { type Participant, type Region, readParticipants, readRegions, readStructure } from './index.ts';

export const listVariables = (recordings: Pick<Recording, 'nodes'>[]): string[] => [
  ...new Set(recordings.flatMap(({ nodes }) => nodes)),
];

/** Reads the files that describe the variables: their networks, and the structural connectivity matrix. */
export async function readAnatomy(
  recordings: Recording[],
  { labels, structure }: { labels?: SeriesFile; structure?: SeriesFile },
): Promise<{ regions?: Region[]; structure?: Structure }> {
  return {
    regions: labels && (await readRegions(await labels.bytes(), labels.name, listVariables(recordings))),
    structure: structure && (await readStructure(await structure.bytes(), structure.name)),
  };
}

/** The graph that `fit` tests. */
export async function readHypothesis({ name, bytes }: SeriesFile, addNote: NoteHandler): Promise<Graph> {
  const { readGraph } = await import('../read-graph.ts');
  // In a command that also reads series, --transpose applies to the series.
  const onNote = (text: string): void =>
    addNote(`${name}: ${text.replace('add --transpose', 'transpose it first, with msl convert --transpose')}`);
  return readGraph(await bytes(), { file: name, onNote });
}

/** Without a participants table, the subject comes from a key column or the BIDS `sub-` entity of the filename. */
function inferParticipant({ name = '', keys = {} }: Recording): Participant {
  const subjectId = findSubjectId(keys);
  const entity = parseEntities(name).get('sub');
  return { id: subjectId ?? (entity === undefined ? name : `sub-${entity}`) };
}

/** Returns the subject of each recording, with its group from the `groupColumn` of `table`. */
export async function resolveParticipants(
  recordings: Recording[],
  table?: SeriesFile,
  groupColumn?: string,
): Promise<Participant[]> {
  if (table) return readParticipants(await table.bytes(), table.name, recordings, groupColumn);
  if (groupColumn !== undefined) throw new InputError('To compare groups, give their table with --participants.');
  const participants = recordings.map(inferParticipant);
  checkDistinctSubjects(recordings, participants);
  return participants;
}

/** Formats one row per subject and edge, the long format that mixed models and plots require. */
export async function formatCoefficientsCsv({ subjects, edges }: GroupResult): Promise<string> {
  const { unparse } = (await import('papaparse')).default;
  const data = subjects.flatMap(({ id, group }, index) =>
    edges.map(({ edge, values, lag, shrunken }) => {
      const { value, lower, upper } = shrunken?.[index] ?? {};
      return [id, group, ...edge, values[index], lag, value, lower, upper];
    }),
  );
  const fields = ['subject', 'group', 'from', 'to', 'coefficient', 'lag', 'shrunken', 'lower', 'upper'];
  return `${unparse({ fields, data }, { newline: '\n', escapeFormulae: true })}\n`;
}
