import { findClosingQuote } from '../core/edge-text.ts';
import { InputError, quote } from '../core/errors.ts';
import { failAtOffset, MAX_NESTING, NESTING_LIMIT_MESSAGE, quoteTextAt } from './source.ts';

const MAX_KEYS = 10_000;
const MAX_CONTAINERS = 2_000_000;

/** Rejects what `JSON.parse` accepts: unbounded nesting, and duplicate keys, of which it keeps the last. */
function checkStructure(text: string): void {
  const keysByDepth: (Set<string> | undefined)[] = [];
  let depth = 0;
  let containerCount = 0;
  let stringStart = 0;
  let stringEnd = -1;
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '"') {
      stringStart = offset;
      stringEnd = offset = findClosingQuote(text, offset);
    } else if (character === '[' || character === '{') {
      if (++depth > MAX_NESTING) failAtOffset(text, offset, NESTING_LIMIT_MESSAGE);
      if (++containerCount > MAX_CONTAINERS)
        throw new InputError(`The file exceeds the limit of ${MAX_CONTAINERS} lists and objects.`);
      keysByDepth[depth] = undefined;
    } else if (character === ']' || character === '}') {
      if (--depth <= 0) return;
    } else if (character === ':' && stringEnd >= 0) {
      const key = text.slice(stringStart + 1, stringEnd);
      const keys = keysByDepth[depth] ?? new Set();
      if (keys.size === MAX_KEYS) failAtOffset(text, stringStart, `An object exceeds the limit of ${MAX_KEYS} keys.`);
      if (keys.has(key)) failAtOffset(text, stringStart, `The key ${quote(key)} is repeated. Keep one.`);
      keysByDepth[depth] = keys.add(key);
      stringEnd = -1;
    }
  }
}

/** `JSON.parse` reports no position for most syntax errors, so a second parser is loaded to locate them. */
async function throwSyntaxError(text: string): Promise<never> {
  const { printParseErrorCode, visit } = await import('jsonc-parser');
  const onError = (code: Parameters<typeof printParseErrorCode>[0], offset: number, length: number): never => {
    const reason = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
    failAtOffset(
      text,
      offset,
      `This is not valid JSON: ${reason.toLowerCase()}, at ${quoteTextAt(text, offset, length)}.`,
    );
  };
  visit(text, { onError }, { disallowComments: true });
  throw new InputError('This is not valid JSON.');
}

export async function parseJson(text: string): Promise<unknown> {
  checkStructure(text);
  try {
    return JSON.parse(text);
  } catch {
    return throwSyntaxError(text);
  }
}
