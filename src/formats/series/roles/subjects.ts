import {
  createTrivialPartition,
  forwardFill,
  groupRows,
  type Partition,
  refineByColumns,
  refinePartition,
} from '../partition.ts';
import type { Column, Sheet } from '../sheet.ts';
import { computeDifferenceStatistics, computeRunLengths, hasOnlyIntegers, isAscending } from './column-statistics.ts';
import {
  hasRecordingName,
  isLocationName,
  isPossibleTimeName,
  isRemarkName,
  isSubjectName,
  isVariableName,
} from './name-patterns.ts';
import { findNamedTimeColumns } from './time-columns.ts';

/** Minimum mean row count per key value for a column to identify recordings. */
const MIN_ROWS = 3;

export const isKey = ({ kind, values }: Column): boolean =>
  kind === 'label' || (kind === 'number' && hasOnlyIntegers(values));

/** Partitions the rows by `keys`. A repeated header also starts a recording. */
export function partitionByRecording({ length, rowsAfterHeader }: Sheet, keys: Column[]): Partition {
  let partition = createTrivialPartition(length);
  if (rowsAfterHeader?.size) {
    let headerCount = 0;
    partition = refinePartition(
      partition,
      partition.classes.map((_, row) => (rowsAfterHeader.has(row) ? ++headerCount : headerCount)),
    );
  }
  return keys.reduce((current, { values }) => refinePartition(current, forwardFill(values)), partition);
}

export interface RecordingKeys {
  keys: Column[];
  /** A column that distinguishes rows with equal times, but is not known to identify recordings. */
  ambiguous?: Column;
}

/** Finds the columns that identify recordings, in addition to `explicitKeys`. */
export function findRecordingKeys(sheet: Sheet, columns: Column[], explicitKeys: Column[]): RecordingKeys {
  const keys = [...explicitKeys];
  let partition = partitionByRecording(sheet, keys);
  let groups = groupRows(partition);
  const tryRefine = (column: Column): Partition | undefined => {
    const refined = refinePartition(partition, forwardFill(column.values));
    return refined.count > partition.count && 2 * refined.count <= sheet.length ? refined : undefined;
  };
  const addKey = (column: Column, refined = tryRefine(column)): void => {
    if (!refined) return;
    keys.push(column);
    partition = refined;
    groups = groupRows(refined);
  };
  const isContiguous = ({ values }: Column): boolean => {
    const runLengths = computeRunLengths(values, groups);
    return runLengths !== undefined && MIN_ROWS * runLengths.length <= sheet.length;
  };
  for (const column of columns) if (isSubjectName(column) && (isKey(column) || isContiguous(column))) addKey(column);
  for (const column of columns) if (hasRecordingName(column) && isKey(column) && isContiguous(column)) addKey(column);

  // If times repeat, the columns that distinguish those rows identify the recordings.
  const unassignedColumns = columns.filter((column) => !keys.includes(column));
  const namedColumns = findNamedTimeColumns(unassignedColumns);
  const timeColumns =
    namedColumns.length > 0
      ? namedColumns
      : unassignedColumns.filter((column) => column.kind === 'number' && isPossibleTimeName(column)).slice(0, 1);
  if (timeColumns.length === 0 || timeColumns.some(({ values }) => groups.every((rows) => isAscending(values, rows))))
    return { keys };
  let timePoints = refineByColumns(partition, timeColumns);
  const candidates = unassignedColumns.filter(
    (column) => !timeColumns.includes(column) && !isRemarkName(column) && isKey(column),
  );
  for (const column of candidates.toSorted((a, b) => Number(hasRecordingName(b)) - Number(hasRecordingName(a)))) {
    if (timePoints.count > 0.8 * sheet.length) break;
    const refined = tryRefine(column);
    if (!refined) continue;
    const refinedTimePoints = refinePartition(timePoints, forwardFill(column.values));
    const hasContiguousRows = isContiguous(column);
    if (refinedTimePoints.count < (hasContiguousRows ? 1.2 * timePoints.count : 0.98 * sheet.length)) continue;
    if (!hasContiguousRows) {
      // An incrementing column may be a beep number, which is handled with the time columns.
      if (
        column.kind === 'number' &&
        !isLocationName(column) &&
        computeDifferenceStatistics(column.values, groups).medianStep === 1
      )
        continue;
      if (!hasRecordingName(column)) return { keys, ambiguous: column };
    }
    if (isVariableName(column)) return { keys, ambiguous: column };
    addKey(column, refined);
    timePoints = refinedTimePoints;
  }
  return { keys };
}
