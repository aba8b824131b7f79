import { quote } from './errors.ts';

/** Only a prefix of this length is compared, which bounds the running time. */
const MAX_COMPARED_LENGTH = 40;

function computeEditDistance(a: string, b: string): number {
  let previousRow = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++)
      row.push(Math.min(previousRow[j] + Number(a[i] !== b[j]), previousRow[j + 1] + 1, row[j] + 1));
    previousRow = row;
  }
  return previousRow[b.length];
}

/**
 * A "Did you mean" sentence, with a leading space, for the entry of `validNames` with the least edit distance to
 * `name`.
 */
export function formatSuggestion(name: string, validNames: readonly string[]): string {
  if (validNames.length === 0) return '';
  const normalizeName = (text: string): string => text.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const distances = validNames.map((candidate) => computeEditDistance(normalizeName(name), normalizeName(candidate)));
  return ` Did you mean ${quote(validNames[distances.indexOf(Math.min(...distances))])}?`;
}
