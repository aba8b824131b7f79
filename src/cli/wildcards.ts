import { existsSync, globSync } from 'node:fs';

/** Splits a pattern into the literal directory before the first `*`, and the remainder. */
const PREFIX_AND_PATTERN = process.platform === 'win32' ? /^([^*]*[/\\:]|)(.*)$/s : /^([^*]*\/|)(.*)$/s;

/** Orders paths segment by segment, so that `a/x` precedes `a-b/x`. */
function comparePaths(a: string, b: string): number {
  return a.replace(/[/\\]/g, '\0') < b.replace(/[/\\]/g, '\0') ? -1 : 1;
}

/**
 * Expands `*` in `path` as a Unix shell does, since Windows shells do not. A `path` that exists or has no matches is
 * returned unchanged.
 */
export function expandGlob(path: string): string[] {
  if (!path.includes('*') || existsSync(path)) return [path];
  // `globSync` would normalize a prefix such as `./`, but the names of stored batch results hash the path as written.
  const [, prefix, pattern] = PREFIX_AND_PATTERN.exec(path) as RegExpExecArray;
  // `**` is not recursive, and `?`, `[` and `(` are literal.
  const escapedPattern = pattern.replace(/\*+/g, '*').replace(/[?[(]/g, '[$&]');
  const matches = globSync(escapedPattern, { cwd: prefix || '.', followSymlinks: true });
  return matches.length > 0 ? matches.sort(comparePaths).map((match) => prefix + match) : [path];
}
