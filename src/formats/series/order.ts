import type { NoteHandler } from '../source.ts';
import { splitSegments } from './partition.ts';
import {
  computeDifferenceStatistics,
  computeRange,
  computeUniformFraction,
  gatherValues,
  isAscending,
  isMostlyMonotonic,
} from './roles/column-statistics.ts';
import { formatTruncatedList, type Sheet } from './sheet.ts';
import type { Timeline } from './timeline.ts';

/** More repeated times than this indicate unidentified recordings or a coarse clock. */
const MAX_DUPLICATE_FRACTION = 0.05;

/** Splits `rows` wherever the time resets to near its initial value. */
function splitAtResets(rows: Uint32Array, times: Float64Array): Uint32Array[] {
  return splitSegments(rows, (start, index) => {
    const [first, last, next] = [times[rows[start]], times[rows[index - 1]], times[rows[index]]];
    return index - start > 2 && Math.sign(last - first) * (next - first) < Math.abs(last - first) / 2;
  });
}

function hasOverlap(segments: Uint32Array[], times: Float64Array): boolean {
  const ranges = segments.map((rows) => computeRange(gatherValues(times, rows))).sort((a, b) => a[0] - b[0]);
  return ranges.some(([low], index) => index > 0 && low < ranges[index - 1][1]);
}

/**
 * Sorts the rows that have a time. Each reset of the time starts a new recording. Of rows with equal times the first is
 * kept, and each other is appended to `duplicates`, paired with the row before it.
 */
export function sortRowsByTime(
  sheet: Sheet,
  rows: Uint32Array,
  { values, segmentIds }: Timeline,
  duplicates: [row: number, previousRow: number][],
): Uint32Array[] {
  if (!segmentIds && isAscending(values, rows)) return [rows];
  const compareRows = (a: number, b: number): number =>
    (segmentIds ? segmentIds[a] - segmentIds[b] : 0) || values[a] - values[b];
  const findOrderViolation = (segment: Uint32Array): number =>
    segment.findIndex((row, index) => index > 0 && compareRows(segment[index - 1], row) >= 0);
  const sortRows = (segment: Uint32Array): Uint32Array =>
    findOrderViolation(segment) < 0 ? segment : segment.toSorted((a, b) => compareRows(a, b) || a - b);
  const timedRows = rows.filter((row) => !Number.isNaN(values[row] + (segmentIds?.[row] ?? 0)));
  const sortedRows = sortRows(timedRows);
  if (sortedRows === timedRows) return [sortedRows];

  const coarseTimes = segmentIds ?? values;
  const isSequential = !sheet.isUnordered && isMostlyMonotonic(computeDifferenceStatistics(coarseTimes, [timedRows]));
  const segments = isSequential ? splitAtResets(timedRows, coarseTimes) : [sortedRows];
  // Sorting would interleave recordings whose irregular times happen never to coincide.
  const isSingleRecording =
    !hasOverlap(segments, coarseTimes) ||
    (!segmentIds && computeUniformFraction(gatherValues(values, sortedRows)) > 0.7);
  if (findOrderViolation(sortedRows) < 0 && isSingleRecording) return [sortedRows];
  return segments.map(sortRows).map((segment) =>
    segment.filter((row, index) => {
      const isDuplicate = index > 0 && compareRows(segment[index - 1], row) === 0;
      if (isDuplicate) duplicates.push([row, segment[index - 1]]);
      return !isDuplicate;
    }),
  );
}

/** Returns the error message if `duplicates` are too many to be accidental. Otherwise reports them to `addNote`. */
export function reportDuplicateRows(
  { length, locateRow }: Sheet,
  duplicates: [row: number, previousRow: number][],
  addNote: NoteHandler,
): string | undefined {
  if (duplicates.length > MAX_DUPLICATE_FRACTION * length) {
    const [row, previousRow] = duplicates[0].map(locateRow);
    return `${row}: This row has the same time as ${previousRow}. Remove one, specify the column that identifies recordings with --subject, or use the row order with --time none.`;
  }
  if (duplicates.length > 0)
    addNote(
      `Of rows with the same time the first is kept, which excludes ${formatTruncatedList(duplicates.map(([row]) => locateRow(row)))}.`,
    );
}
