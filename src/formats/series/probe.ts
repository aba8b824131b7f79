// A large file is checked against `maxVariables` by its first rows, before the rest is decompressed or decoded.

import type { ReadSeriesOptions } from './options.ts';
import type { Sheet } from './sheet.ts';

/** Text of at least MIN_PROBED_BYTES is probed by its first PREFIX_BYTES. */
export const PREFIX_BYTES = 2 ** 19;
export const MIN_PROBED_BYTES = 4 * PREFIX_BYTES;
/** A binary table of at least MIN_PROBED_ROWS is probed by its first PREFIX_ROWS. */
export const PREFIX_ROWS = 200;
const MIN_PROBED_ROWS = 4 * PREFIX_ROWS;

/** Each method throws if the first rows already have too many variables. Other errors await the full read. */
export interface Probe {
  checkText(prefix: Uint8Array): Promise<void>;
  checkSheet(prefix: Sheet): void;
}

export interface OpenOptions extends ReadSeriesOptions {
  probe?: Probe;
}

/** The probe for a binary table of this size, if it needs one. */
export const selectProbe = (
  { probe, maxVariables = Infinity }: OpenOptions,
  rowCount: number,
  columnCount: number,
): Probe | undefined => (rowCount >= MIN_PROBED_ROWS && columnCount > maxVariables ? probe : undefined);
