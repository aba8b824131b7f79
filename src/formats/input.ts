import { checkText } from './source.ts';

/** Normalizes line endings to LF, and blanks the code fence around text copied from Markdown. */
export function normalizeLines(text: string): string {
  const normalizedText = text.replace(/\r\n?/g, '\n');
  return normalizedText.trimStart().startsWith('```') ? normalizedText.replace(/^```\w*$/gm, '') : normalizedText;
}

/** Decodes `input` to a string without a byte-order mark. */
export async function decodeInput(input: string | Uint8Array): Promise<string> {
  if (typeof input === 'string') return input.replace(/^\uFEFF/, '');
  // JSON is UTF-8 by definition, and loading the general decoder takes longer than solving a small problem.
  if (input[0] === '{'.charCodeAt(0)) return checkText(new TextDecoder().decode(input));
  return (await import('./text.ts')).decodeText(input);
}
