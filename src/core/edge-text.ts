import { InputError, quote } from './errors.ts';

/** Parses a name in the format of `formatName`: a JSON string, or unquoted text. */
export function parseName(text: string): string {
  if (!text.startsWith('"')) return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(
      `Cannot read the quoted name ${quote(text)}. Inside the quotes, write " as \\" and \\ as \\\\.`,
    );
  }
}

/** The offset of the quote that closes the one at `start`, or at least `text.length` if there is none. */
export function findClosingQuote(text: string, start: number): number {
  let offset = start + 1;
  while (offset < text.length && text[offset] !== '"') offset += text[offset] === '\\' ? 2 : 1;
  return offset;
}

/** Replaces quoted substrings by underscores of equal length, so that punctuation is matched only outside names. */
export function maskQuoted(text: string): string {
  let masked = '';
  for (let start = text.indexOf('"'); start >= 0; start = text.indexOf('"', masked.length)) {
    const end = findClosingQuote(text, start);
    masked += text.slice(masked.length, start) + '_'.repeat(Math.min(end + 1, text.length) - start);
  }
  return masked + text.slice(masked.length);
}

/**
 * Splits `text` at unquoted matches of the global pattern `separator`. Returns trimmed parts alternating with
 * separators.
 */
export function splitOutsideQuotes(text: string, separator: RegExp): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const match of maskQuoted(text).matchAll(separator)) {
    parts.push(text.slice(start, match.index).trim(), match[0]);
    start = match.index + match[0].length;
  }
  parts.push(text.slice(start).trim());
  return parts;
}

/** Maps each arrow spelling to its canonical form. Longer spellings come first, so that they match first. */
export const ARROWS = new Map<string, '->' | '<-' | '<->'>([
  ['<-->', '<->'],
  ['<->', '<->'],
  ['↔', '<->'],
  ['-->', '->'],
  ['->', '->'],
  ['→', '->'],
  ['<--', '<-'],
  ['<-', '<-'],
  ['←', '<-'],
]);

export const ARROW_PATTERN = new RegExp([...ARROWS.keys()].join('|'), 'g');
