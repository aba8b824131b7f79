import { InputError, quote } from '../../core/errors.ts';
import { formatSuggestion } from '../../core/suggest.ts';

/** Parses `NAMES=KIND` items. An item without `=` names columns of the next, as when `a,b=log` is split at commas. */
export function parseAssignments<Kind extends string>(
  items: string[],
  kinds: readonly Kind[],
  option: string,
): { patterns: string[]; kind: Kind }[] {
  const assignments = [];
  let patterns: string[] = [];
  for (const item of items) {
    const separatorIndex = item.lastIndexOf('=');
    patterns.push(separatorIndex < 0 ? item : item.slice(0, separatorIndex));
    if (separatorIndex < 0) continue;
    const text = item.slice(separatorIndex + 1).trim();
    const kind = kinds.find((name) => name === text);
    if (!kind)
      throw new InputError(
        `The option "${option}" has no kind ${quote(text)}, only ${kinds.join(', ')}.${formatSuggestion(text, [...kinds])}`,
      );
    assignments.push({ patterns, kind });
    patterns = [];
  }
  if (patterns.length > 0)
    throw new InputError(
      `The option "${option}" expects NAMES=KIND, such as "x=${kinds[1]}"; received ${quote(patterns.join())}.`,
    );
  return assignments;
}
