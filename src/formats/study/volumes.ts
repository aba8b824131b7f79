import { InputError } from '../../core/errors.ts';
import type { Recording } from '../series/options.ts';

/** Returns the zero-based volume index of each row, and the scan's volume count. */
export function computeVolumeIndices({ columns, times, trimmed: [leadingCount, trailingCount] = [0, 0] }: Recording): {
  volumes: number[];
  volumeCount: number;
} {
  if (Array.from(columns[0]).some((_, row) => columns.every((column) => Number.isNaN(column[row])))) {
    throw new InputError(
      'The number of missing volumes cannot be determined from empty rows. Write n/a in their cells.',
    );
  }
  const volumes = Array.from(columns[0], (_, row) => leadingCount + (times ? times[row] - times[0] : row));
  if (!volumes.every(Number.isInteger))
    throw new InputError('The rows are not an integer number of volumes apart. Use the row order with --time none.');
  return { volumes, volumeCount: volumes[volumes.length - 1] + 1 + trailingCount };
}
