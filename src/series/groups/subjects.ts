import { InputError, quote } from '../../core/errors.ts';
import type { GroupOptions, GroupResult, Subject } from './types.ts';

export const MIN_GROUP_SIZE = 3;
const MAX_LISTED_GROUPS = 8;

/** The subjects, in the order of their first recordings. */
export function collectSubjects(participants: NonNullable<GroupOptions['participants']>): Subject[] {
  const byId = new Map<string, Subject>();
  for (const { id, value } of participants) {
    const subject = byId.getOrInsert(id, { id, group: value, recordings: 0 });
    if (subject.group !== value) throw new InputError(`The recordings of ${quote(id)} are in different groups.`);
    subject.recordings++;
  }
  if (byId.size < 2)
    throw new InputError(
      `A group analysis requires recordings of at least 2 subjects; received ${byId.size}. For one subject, use learn.`,
    );
  return [...byId.values()];
}

export function resolveComparison(
  subjects: Subject[],
  compare: string[] | undefined,
  fdr: number,
): GroupResult['comparison'] {
  const groupNames = [...new Set(subjects.flatMap(({ group }) => group ?? []))].sort();
  if (groupNames.length === 0 && !compare) return undefined;
  const groups = compare ?? groupNames;
  const groupList =
    groupNames.slice(0, MAX_LISTED_GROUPS).map(quote).join(', ') +
    (groupNames.length > MAX_LISTED_GROUPS ? ' and more' : '');
  if (groups.length !== 2 || groups[0] === groups[1]) {
    const remedy = groupNames.length < 2 ? 'Choose another column with --by.' : 'Name two with --compare.';
    throw new InputError(
      `A comparison requires two distinct groups; the subjects' groups are ${groupList || 'not given'}. ${remedy}`,
    );
  }
  const [first, second] = groups.map((name) => {
    const size = subjects.filter(({ group }) => group === name).length;
    if (size >= MIN_GROUP_SIZE) return size;
    throw new InputError(
      `The group ${quote(name)} has ${size} subject(s); a comparison requires at least ${MIN_GROUP_SIZE}. The groups are ${groupList || 'not given'}.`,
    );
  });
  return { groups: [groups[0], groups[1]], sizes: [first, second], fdr };
}
