import { InputError, quote } from '../../core/errors.ts';
import type { RedundantColumn } from '../types.ts';

export const formatReasons = (columns: RedundantColumn[]): string =>
  columns.map(({ node, reason }) => `${quote(node)} ${reason}`).join('; ');

/** Thrown by a step that finds redundant columns. `runPreparation` catches it and restarts without them. */
export class RedundancyError extends InputError {
  readonly columns: RedundantColumn[];

  constructor(columns: RedundantColumn[], messagePrefix = '') {
    super(`${messagePrefix}The column ${formatReasons(columns)}.`);
    this.columns = columns;
  }
}
