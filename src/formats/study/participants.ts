import { InputError, quote } from '../../core/errors.ts';
import type { Recording } from '../series/options.ts';
import { formatTruncatedList } from '../series/sheet.ts';
import { isMissing } from '../series/text/cells.ts';
import { failAtLine, runWithFileContext } from '../source.ts';
import { checkDistinctSubjects, findSubjectId, getBaseName, parseEntities } from './companions.ts';
import { foldSpelling, RecordTable } from './record-table.ts';

const ID_PATTERN = /^(?:(?:participant|subject|subj|sub|patient)(?:id)?|id|fileid)$/;

/** `sub-01`, `sub01`, `01` and `1` match the same participant. */
const normalizeId = (id: string): string =>
  foldSpelling(id)
    .replace(/^sub(?:j|ject)?[-_]?(?=.)/, '')
    .replace(/^0+(?=\d+$)/, '');

export interface Participant {
  /** As spelled in the table. */
  id: string;
  /** The value in the requested column. Undefined if it is missing. */
  value?: string;
}

/**
 * Looks up each recording in a table such as BIDS's participants.tsv, and returns its value in `column`. A recording is
 * identified by its subject column, by the `sub-` entity of its filename, or by the filename without its extension.
 */
export function readParticipants(
  input: Uint8Array | string,
  name: string | undefined,
  recordings: Pick<Recording, 'name' | 'keys'>[],
  column?: string,
): Promise<Participant[]> {
  return runWithFileContext(name, async () => {
    const table = await RecordTable.parse(input, ID_PATTERN, '"participant_id"');
    const idColumn = table.findColumn(/^participantid$/, ID_PATTERN);
    if (column === undefined) {
      const suggestions = table.names.toSpliced(idColumn, 1).map((columnName) => `--by ${quote(columnName)}`);
      throw new InputError(
        suggestions.length > 0
          ? `Name its column of groups: ${formatTruncatedList(suggestions)}.`
          : 'There is no column of groups.',
      );
    }
    const valueColumn = table.requireColumn(column);
    const participantsById = new Map<string, Participant>();
    const normalizeCase = table.createCaseNormalizer(valueColumn);
    for (const { line, cells } of table.rows) {
      const [id, cell] = [cells[idColumn] ?? '', cells[valueColumn] ?? ''];
      const value = isMissing(cell) && !/^none$/i.test(cell) ? undefined : normalizeCase(cell);
      const previous = participantsById.get(normalizeId(id));
      if (previous && foldSpelling(previous.id) !== foldSpelling(id))
        failAtLine(
          line,
          `The ids ${quote(previous.id)} and ${quote(id)} are ambiguous: they differ only in a prefix or in leading zeros. Rename one, or spell both alike.`,
        );
      if (previous && previous.value !== value)
        failAtLine(line, `${quote(id)} is listed twice, with different values.`);
      if (id) participantsById.set(normalizeId(id), { id, value });
    }
    const participants = recordings.map(({ name: fileName = '', keys = {} }) => {
      const subjectId = findSubjectId(keys);
      const stem = getBaseName(fileName).replace(/\..*/, '');
      const candidateIds =
        subjectId !== undefined
          ? [subjectId]
          : [parseEntities(fileName).get('sub') ?? stem, stem.split('_')[0], ...Object.values(keys)];
      const participant = candidateIds
        .map((candidateId) => participantsById.get(normalizeId(candidateId)))
        .find(Boolean);
      if (!participant)
        throw new InputError(`There is no participant ${quote(candidateIds[0])}, for ${fileName || 'a recording'}.`);
      return participant;
    });
    checkDistinctSubjects(recordings, participants);
    return participants;
  });
}
