import { group } from 'd3-array';

const MAX_LABEL_LENGTH = 24;

/** Elides the middle, since long names tend to differ at their ends. */
function elideMiddle(characters: string[]): string {
  return characters.length > MAX_LABEL_LENGTH
    ? `${characters.slice(0, 13).join('')}…${characters.slice(-10).join('')}`
    : characters.join('');
}

/** Keeps the substring around the first difference from the most similar of `otherNames`. */
function elideAroundDifference(characters: string[], otherNames: string[][]): string {
  const commonPrefixLength = Math.max(
    ...otherNames.map((otherName) => characters.findIndex((character, index) => character !== otherName[index])),
  );
  const start = Math.max(6, Math.min(commonPrefixLength - 5, characters.length - 16));
  const suffix = start + 16 < characters.length ? '…' : '';
  return `${characters.slice(0, 6).join('')}…${characters.slice(start, start + 16).join('')}${suffix}`;
}

function findDuplicateGroups(labels: string[]): number[][] {
  return [...group(labels.keys(), (index) => labels[index]).values()].filter(({ length }) => length > 1);
}

/** Unique abbreviated labels for `nodes`. */
export function abbreviateNames(nodes: string[]): string[] {
  const characterArrays = nodes.map((name) => [...name]);
  const labels = characterArrays.map(elideMiddle);
  for (const duplicateIndexes of findDuplicateGroups(labels)) {
    for (const index of duplicateIndexes.filter(
      (candidateIndex) => characterArrays[candidateIndex].length > MAX_LABEL_LENGTH,
    )) {
      // Compares only within 200 indexes, to avoid quadratic time. Names with a long common prefix are adjacent in files.
      const otherNames = duplicateIndexes
        .filter((otherIndex) => otherIndex !== index && Math.abs(otherIndex - index) < 200)
        .map((otherIndex) => characterArrays[otherIndex]);
      labels[index] = elideAroundDifference(characterArrays[index], otherNames);
    }
  }
  for (const index of findDuplicateGroups(labels).flat()) labels[index] = `${labels[index]} #${index + 1}`;
  return labels;
}
