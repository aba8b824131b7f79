import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { checkText } from './source.ts';

/** Decodes UTF-8, or UTF-16 with a byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  return checkText(legacyHookDecode(bytes));
}
