import { InputError, quote } from '../../core/errors.ts';
import type { Recording } from '../series/options.ts';
import { isSubjectName } from '../series/roles/name-patterns.ts';
import { formatTruncatedList } from '../series/sheet.ts';

/** The BIDS filename entities that identify a scan. */
const ENTITY_PATTERN = /(?<![a-z])(sub|ses|task|acq|dir|run)-([a-z\d]+)/gi;

export const getBaseName = (path: string): string => path.replace(/^.*[\\/]/, '');

/** `run-01` equals `run-1`. A directory such as `sub-01/` counts, unless the filename overrides it. */
export function parseEntities(path: string): Map<string, string> {
  return new Map(
    [...path.matchAll(ENTITY_PATTERN)].map(([, key, value]) => [key.toLowerCase(), value.replace(/^0+(?=\d+$)/, '')]),
  );
}

/** Returns the value of the subject column among `keys`, if any. */
export function findSubjectId(keys: Record<string, string>): string | undefined {
  return Object.entries(keys).find(([name]) => isSubjectName({ name }))?.[1];
}

/** Throws if recordings whose subjects are spelled differently, such as `007` and `7`, have the same id. */
export function checkDistinctSubjects(
  recordings: Pick<Recording, 'name' | 'keys'>[],
  participants: { id: string }[],
): void {
  const labelsById = new Map<string, string>();
  for (const [index, { name = '', keys = {} }] of recordings.entries()) {
    const label =
      findSubjectId(keys) ?? [...name.matchAll(ENTITY_PATTERN)].findLast(([, key]) => /^sub$/i.test(key))?.[2];
    if (label === undefined) continue;
    const firstLabel = labelsById.getOrInsert(participants[index].id, label);
    if (firstLabel.toLowerCase() !== label.toLowerCase())
      throw new InputError(
        `The subjects ${quote(firstLabel)} and ${quote(label)} both match the id ${quote(participants[index].id)}. Rename one, or spell both alike.`,
      );
  }
}

/**
 * Matches each scan to one of `files`: by BIDS entities if possible, and otherwise by order. If `isShared`, one file
 * may match several scans, as the events of a common design do.
 */
export function matchCompanionFiles<File extends { name: string }>(
  scans: { name: string }[],
  files: File[],
  option: string,
  isShared: boolean,
): File[] {
  const fileEntities = files.map(({ name }) => [...parseEntities(name)]);
  const assignedFiles = new Set<File>();
  return scans.map(({ name }, index) => {
    const scanEntities = parseEntities(name);
    const sharedEntities = fileEntities.map((pairs) => pairs.filter(([key]) => scanEntities.has(key)));
    const scores = sharedEntities.map((pairs) =>
      pairs.every(([key, value]) => scanEntities.get(key) === value) ? pairs.length : -1,
    );
    const maxScore = Math.max(0, ...scores);
    const bestMatches = files.filter((_, fileIndex) => scores[fileIndex] === maxScore);
    const file =
      bestMatches.length === 1
        ? bestMatches[0]
        : bestMatches.length === scans.length && files.length === scans.length
          ? files[index]
          : undefined;
    if (file && (isShared || !assignedFiles.has(file))) {
      assignedFiles.add(file);
      return file;
    }
    const reason =
      bestMatches.length > 1
        ? `${formatTruncatedList(bestMatches.map((match) => quote(getBaseName(match.name))))} all match`
        : 'none matches this scan';
    throw new InputError(
      `${name}: Of the files of ${option}, ${reason}. Give one for each scan, with the same sub-, ses-, task- and run- in its name, or in the same order.`,
    );
  });
}
