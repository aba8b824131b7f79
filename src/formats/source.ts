import { InputError, quote } from '../core/errors.ts';

/** Receives non-fatal messages for the user, such as how a matrix was interpreted. */
export type NoteHandler = (message: string) => void;

export interface Line {
  /** 1-based line number. */
  line: number;
  text: string;
}

export const MAX_NESTING = 100;
export const NESTING_LIMIT_MESSAGE = `The nesting exceeds the limit of ${MAX_NESTING} levels.`;

export function failAtLine(line: number, message: string): never {
  throw new InputError(`line ${line}: ${message}`);
}

/** Calls `read`, and prefixes the message of any `InputError` that it throws with `file`. */
export async function runWithFileContext<Result>(
  file: string | undefined,
  read: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (file !== undefined && error instanceof InputError) {
      error.message = `${file}${/^line \d/.test(error.message) ? ',' : ':'} ${error.message}`;
    }
    throw error;
  }
}

/** Yields the non-blank lines of `text`, trimmed. */
export function* iterateLines(text: string): Generator<Line> {
  const lineBreakPattern = /\r\n?|\n/g;
  for (let line = 1, start = 0; start < text.length; line++) {
    const lineBreak = lineBreakPattern.exec(text);
    const trimmed = text.slice(start, lineBreak?.index).trim();
    if (trimmed) yield { line, text: trimmed };
    start = lineBreak ? lineBreakPattern.lastIndex : text.length;
  }
}

function getLineAndColumn(text: string, offset: number): { line: number; column: number } {
  let line = 1;
  let start = 0;
  for (let index = 0; index < offset; index++) {
    if (text[index] === '\n' || (text[index] === '\r' && text[index + 1] !== '\n')) {
      line++;
      start = index + 1;
    }
  }
  return { line, column: offset - start + 1 };
}

/** Quotes up to `length` characters at `offset`, for an error message. */
export function quoteTextAt(text: string, offset: number, length = 20): string {
  return offset < text.length ? quote(text.slice(offset, offset + length)) : 'the end of the file';
}

export function failAtOffset(text: string, offset: number, message: string): never {
  const { line, column } = getLineAndColumn(text, offset);
  throw new InputError(`line ${line}, column ${column}: ${message}`);
}

/** Rejects text with NUL or replacement characters, since a lossy decoding would silently change names. */
export function checkText(text: string): string {
  if (text.includes('\0')) throw new InputError('This is not a text file. Export it as text in UTF-8.');
  const replacementIndex = text.indexOf('\uFFFD');
  if (replacementIndex >= 0)
    failAtOffset(text, replacementIndex, 'This character is not in UTF-8. Save the file as UTF-8 ("CSV UTF-8").');
  return text;
}

/**
 * Throws if `text` has more than `maxCount` matches of the global `pattern`, before a parser allocates memory for each.
 */
export function checkCount(text: string, pattern: RegExp, maxCount: number, unitName: string): void {
  pattern.lastIndex = 0;
  for (let count = 1; pattern.test(text); count++) {
    if (count > maxCount) throw new InputError(`The file exceeds the limit of ${maxCount} ${unitName}.`);
  }
}

export function checkSize(size: number, maxBytes: number): void {
  if (size > maxBytes) throw new InputError(`The file is larger than the limit of ${maxBytes / 2 ** 20} MB.`);
}
