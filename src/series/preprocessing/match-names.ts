import { InputError, quote } from '../../core/errors.ts';
import { createWildcardMatcher } from '../../core/knowledge/node-resolver.ts';
import { formatSuggestion } from '../../core/suggest.ts';

/** The entries of `names` that match `patterns`. */
export function matchNames(patterns: string[] = [], names: string[], option: string): Set<string> {
  return new Set(
    patterns.flatMap((patternList) =>
      (names.includes(patternList) ? [patternList] : patternList.split(',')).flatMap((part) => {
        const pattern = part.trim();
        const matches = names.includes(pattern) ? [pattern] : names.filter(createWildcardMatcher(pattern));
        if (matches.length > 0) return matches;
        throw new InputError(
          `The option "${option}" matches no variable: ${quote(pattern)}.${formatSuggestion(pattern, names)}`,
        );
      }),
    ),
  );
}
