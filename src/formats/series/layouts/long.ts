import { InputError, quote } from '../../../core/errors.ts';
import { removeClockChanges } from '../calendars.ts';
import { formatDate } from '../dates.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import {
  createTrivialPartition,
  findFirstRows,
  forwardFill,
  groupRows,
  isConstantPerClass,
  type Partition,
  refineByColumns,
  refinePartition,
} from '../partition.ts';
import { gatherValues } from '../roles/column-statistics.ts';
import {
  hasRecordingName,
  isIndexName,
  isLocationName,
  isPossibleTimeName,
  isRemarkName,
  isValueName,
  isVariableName,
} from '../roles/name-patterns.ts';
import { isKey } from '../roles/subjects.ts';
import { findNamedTimeColumns } from '../roles/time-columns.ts';
import {
  type Column,
  checkTableSize,
  formatCell,
  formatColumnNames,
  formatRowLocation,
  formatTruncatedList,
  type Sheet,
  selectByName,
  selectOptionalColumns,
} from '../sheet.ts';

export const UNUSED_BY_LAYOUT = 'columns that the layout does not use';

/** A sheet that may be in long format, with one value per row. */
export interface LongTable {
  sheet: Sheet;
  /** Set if the sheet was melted from another layout. */
  valueColumn?: Column;
  isWide?: boolean;
}

/** The role of each column of a long table. */
interface PivotPlan {
  valueColumn: Column;
  nameColumns: Column[];
  subjectColumns: Column[];
  timeColumns: Column[];
}

/** Returns the `candidates` that refine `start`, in order, until every class is a single row. */
function selectRefiningColumns(start: Partition, candidates: Column[]): Column[] {
  let partition = start;
  return candidates.filter((column) => {
    const previousCount = partition.count;
    if (previousCount < column.values.length) partition = refinePartition(partition, forwardFill(column.values));
    return partition.count > previousCount;
  });
}

const isMeasure = (column: Column): boolean =>
  column.kind === 'number' && !isIndexName(column) && !isRemarkName(column);

function findValueColumn(remainingColumns: Column[], isRequested: boolean): Column | undefined {
  const numericColumns = remainingColumns.filter(isMeasure);
  const measurements =
    numericColumns.find(isValueName) ?? (numericColumns.length === 1 ? numericColumns[0] : undefined);
  if (measurements || !isRequested || numericColumns.length === 0) return measurements;
  throw new InputError(
    `The values may be in ${formatColumnNames(numericColumns)}. Name one column, as with --values ${quote(numericColumns[0].name)}.`,
  );
}

function findTimeColumns(columns: Column[], { time }: ReadSeriesOptions): Column[] {
  const explicitColumns = time === 'none' ? undefined : selectOptionalColumns(columns, time, '--time');
  const namedTimeColumns = explicitColumns ?? findNamedTimeColumns(columns);
  return namedTimeColumns.length > 0
    ? namedTimeColumns
    : columns.filter((column) => column.kind === 'number' && isPossibleTimeName(column)).slice(-1);
}

const hasRepeatedValues = ({ values }: Column): boolean =>
  2 * refinePartition(createTrivialPartition(values.length), values).count <= values.length;
const getKeyPriority = (key: Column): number => (isVariableName(key) ? 0 : hasRecordingName(key) ? 1 : 2);

/** Returns the `keys` that name variables. The others identify recordings. */
function selectNameKeys(keys: Column[], simultaneousKeys: Column[], isWide: boolean): Column[] {
  const nameColumns = keys.filter((key) => getKeyPriority(key) !== 1);
  // One variable measured at several locations simultaneously becomes one variable per location.
  if (nameColumns.length === 0) return simultaneousKeys.filter((key) => isWide || isLocationName(key));
  // Recordings share their variables. If each would have only one, the rows are separate series.
  const recordings = refineByColumns(
    createTrivialPartition(keys[0].values.length),
    keys.filter((key) => !nameColumns.includes(key)),
  );
  return recordings.count > 1 && refineByColumns(recordings, nameColumns).count === recordings.count
    ? keys
    : nameColumns;
}

function planPivot(
  { sheet, valueColumn: knownValueColumn, isWide = false }: LongTable,
  options: ReadSeriesOptions,
): PivotPlan | undefined {
  const { columns } = sheet;
  const trivialPartition = createTrivialPartition(sheet.length);
  const requestedNames = options.names === undefined ? undefined : selectByName(columns, [options.names], '--names');
  const isRequested = Boolean(requestedNames ?? options.values) || options.layout === 'long';
  const explicitSubjects =
    selectOptionalColumns(columns, options.subject, '--subject') ??
    columns.filter(({ name }) => options.roles?.[name] === 'recording');
  const explicitKeys = [...explicitSubjects, ...(requestedNames ?? [])];
  const unassignedColumns = columns.filter((column) => !explicitKeys.includes(column) && column !== knownValueColumn);
  const isKeyCandidate = (column: Column): boolean =>
    column.kind === 'label' ? !isRemarkName(column) : getKeyPriority(column) < 2 && isKey(column);
  if (!requestedNames && !unassignedColumns.some(isKeyCandidate)) return;
  const timeColumns = findTimeColumns(unassignedColumns, options);
  const keys = unassignedColumns
    .filter((column) => isKeyCandidate(column) && !timeColumns.includes(column))
    .sort((a, b) => getKeyPriority(a) - getKeyPriority(b));
  const remainingColumns = unassignedColumns.filter(
    (column) => !timeColumns.includes(column) && !keys.includes(column),
  );
  const measurements =
    knownValueColumn ??
    (options.values
      ? selectByName(columns, [options.values], '--values')[0]
      : findValueColumn(remainingColumns, isRequested));
  if (!measurements) return;
  const numericColumns = remainingColumns.filter((column) => column !== measurements && isMeasure(column));
  if (timeColumns.length === 0) {
    if (!requestedNames && !(keys.some(isVariableName) && isValueName(measurements))) return;
    timeColumns.push(
      ...numericColumns
        .filter((column) => hasRepeatedValues(column) && !isConstantPerClass(trivialPartition, column.values))
        .slice(0, 1),
    );
  }

  // A key with a recognized name counts even if all times are distinct, as when sensors report alternately.
  const usableKeys = keys.filter((key) => key !== measurements && (isWide || hasRepeatedValues(key)));
  const hasRecognizedName = (key: Column): boolean => getKeyPriority(key) < 2;
  const recognizedKeys = selectRefiningColumns(
    refineByColumns(trivialPartition, explicitKeys),
    usableKeys.filter(hasRecognizedName),
  );
  const timePoints = refineByColumns(trivialPartition, [...timeColumns, ...explicitKeys]);
  const unrecognizedKeys =
    timeColumns.length > 0
      ? selectRefiningColumns(
          refineByColumns(timePoints, recognizedKeys),
          usableKeys.filter((key) => !hasRecognizedName(key)),
        )
      : [];
  const requiredKeys = [...recognizedKeys, ...unrecognizedKeys];
  let nameColumns =
    requestedNames ?? selectNameKeys(requiredKeys, selectRefiningColumns(timePoints, requiredKeys), isWide);
  if (nameColumns.length === 0 && isWide) nameColumns = keys.slice(0, 1);
  if (nameColumns.length === 0) return;
  // Among other variables, a column named `value` may be an ordinary variable.
  const variables = refineByColumns(trivialPartition, nameColumns);
  const hasOtherVariables = numericColumns.some(
    (column) => !timeColumns.includes(column) && !isConstantPerClass(variables, column.values),
  );
  if (hasOtherVariables && !isRequested && !nameColumns.some(isVariableName)) return;
  return {
    valueColumn: measurements,
    nameColumns,
    timeColumns,
    subjectColumns: [...explicitSubjects, ...requiredKeys.filter((key) => !nameColumns.includes(key))],
  };
}

/** Returns each row's index within its class. Without times, equal indices are treated as simultaneous. */
function computeIndicesWithinClass({ classes, count }: Partition): Uint32Array {
  const classCounts = new Uint32Array(count);
  return classes.map((classIndex) => classCounts[classIndex]++);
}

/**
 * Returns the time column without daylight saving shifts, if a series repeats a local hour. Each of `series` must cross
 * the same clock changes, or their times would not line up.
 */
function resolveRepeatedHour(timeColumns: Column[], series: Partition, inventory: Inventory): Column | undefined {
  const [column] = timeColumns;
  if (timeColumns.length !== 1 || column.kind !== 'date' || column.isUtc) return;
  if (refinePartition(series, column.values).count === column.values.length) return;
  const { values, changeRows } = removeClockChanges(column.values, groupRows(series));
  const rowsByDay = Map.groupBy(changeRows, (row) => formatDate(column.values[row]).slice(0, 10));
  if (rowsByDay.size === 0 || rowsByDay.values().some(({ length }) => length !== series.count)) return;
  inventory.addNote(
    `The times are read as local, with a daylight saving change on ${formatTruncatedList([...rowsByDay.keys()])}.`,
  );
  return { ...column, values, isUtc: true };
}

/** Pivots a long table to one column per variable. Returns undefined if `table` is not long. */
export function pivotLongTable(table: LongTable, options: ReadSeriesOptions, inventory: Inventory): Sheet | undefined {
  const plan = planPivot(table, options);
  if (!plan) return;
  const { sheet } = table;
  const { valueColumn: measurements, nameColumns, subjectColumns } = plan;
  const forwardFillKeys = (keys: Column[]): Column[] =>
    keys.map((key) => ({ ...key, values: forwardFill(key.values) }));
  const variables = refineByColumns(createTrivialPartition(sheet.length), forwardFillKeys(nameColumns));
  const recordings = refineByColumns(createTrivialPartition(sheet.length), forwardFillKeys(subjectColumns));
  const series = refinePartition(recordings, variables.classes);
  const correctedColumn = resolveRepeatedHour(plan.timeColumns, series, inventory);
  const timeColumns = correctedColumn ? [correctedColumn] : plan.timeColumns;
  const timePoints =
    timeColumns.length > 0
      ? refineByColumns(recordings, timeColumns)
      : refinePartition(recordings, computeIndicesWithinClass(series));
  checkTableSize(timePoints.count, variables.count);

  const columns = Array.from(
    findFirstRows(variables),
    (row): Column => ({
      name: nameColumns.map((key) => formatCell(key, row)).join('_'),
      kind: 'number',
      values: new Float64Array(timePoints.count).fill(Number.NaN),
      invalidCell: measurements.invalidCell,
      bounds: measurements.bounds,
      role: 'variable',
    }),
  );
  for (let row = 0; row < sheet.length; row++) {
    if (Number.isNaN(measurements.values[row])) continue;
    const [variableIndex, timePoint] = [variables.classes[row], timePoints.classes[row]];
    if (!Number.isNaN(columns[variableIndex].values[timePoint])) {
      const duplicateRow = variables.classes.findIndex(
        (classIndex, index) => classIndex === variableIndex && timePoints.classes[index] === timePoint,
      );
      throw new InputError(
        `${sheet.locateRow(row)}: ${quote(columns[variableIndex].name)} already has a value for this time, at ${sheet.locateRow(duplicateRow)}. Remove one, or specify the column that identifies recordings with --subject.`,
      );
    }
    columns[variableIndex].values[timePoint] = measurements.values[row];
  }

  const rows = findFirstRows(timePoints);
  const otherColumns = sheet.columns.filter(
    (column) => column !== measurements && ![...nameColumns, ...subjectColumns, ...plan.timeColumns].includes(column),
  );
  const retainedColumns = otherColumns.filter(
    (column) =>
      column.kind === 'number' && isConstantPerClass(timePoints, column.values) && timePoints.count < sheet.length,
  );
  inventory.exclude(
    UNUSED_BY_LAYOUT,
    otherColumns.filter((column) => column.name && !retainedColumns.includes(column)),
  );
  const gatherColumn = (column: Column, role = column.role): Column => ({
    ...column,
    role,
    values: gatherValues(column.values, rows),
  });
  const description = table.isWide
    ? 'Each row is a series'
    : `The values of ${quote(measurements.name)} are ${columns.length} variables`;
  inventory.addNote(`${description}, named by ${formatColumnNames(nameColumns)}.`);
  return {
    columns: [
      ...forwardFillKeys(subjectColumns).map((key) => gatherColumn(key, 'recording')),
      ...timeColumns.map((timeColumn) => gatherColumn(timeColumn, 'time')),
      ...columns,
      ...retainedColumns.map((column) => gatherColumn(column)),
    ],
    length: timePoints.count,
    locateRow: (row) =>
      timeColumns.length > 0
        ? timeColumns.map((timeColumn) => formatCell(timeColumn, rows[row])).join(' ')
        : formatRowLocation(row),
    isUnordered: timeColumns.length > 0,
  };
}
