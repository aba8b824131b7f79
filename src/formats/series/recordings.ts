import { InputError, quote } from '../../core/errors.ts';
import type { Clock } from '../../series/types.ts';
import type { NoteHandler } from '../source.ts';
import type { Recording } from './options.ts';
import { splitSegments } from './partition.ts';
import { gatherValues } from './roles/column-statistics.ts';
import { getDateComponent } from './roles/name-patterns.ts';
import type { RoleAssignment } from './roles/role-assignment.ts';
import { type Column, formatCell, formatColumnNames, type Sheet } from './sheet.ts';
import { isMissing } from './text/cells.ts';
import { createClock, inferTimeGrid, type TimeGrid } from './time-grid.ts';

/** Sentinel row index for a gap of unknown length. */
const GAP = -1;
const BOOLEAN_VALUES = new Map([
  ...['false', 'no', 'off'].map((word) => [word, 0] as const),
  ...['true', 'yes', 'on'].map((word) => [word, 1] as const),
]);

function createCellError({ name, invalidCell }: Column, reason: string): InputError {
  return new InputError(
    `${invalidCell ? `${invalidCell.location}, column` : 'Column'} ${quote(name)}: ${invalidCell ? quote(invalidCell.cell) : 'A time'} ${reason}`,
  );
}

/** Converts `column` to numbers, or throws an InputError that names its first non-numeric cell. */
function toNumericColumn(column: Column, assignment: RoleAssignment): Column {
  const { kind, invalidCell, labels, values } = column;
  if (kind === 'number' && !invalidCell) return column;
  const booleanValues = labels?.map((label) => BOOLEAN_VALUES.get(label.toLowerCase()) ?? Number.NaN);
  if (booleanValues && labels?.every((label, index) => booleanValues[index] >= 0 || isMissing(label)))
    return { name: column.name, kind: 'number', values: values.map((value) => booleanValues[value]) };
  const name = quote(column.name);
  throw createCellError(
    column,
    kind === 'number'
      ? `is not a number. Correct it; if it means "missing", use --missing ${quote(invalidCell?.cell)}; or exclude the column with --exclude ${name}.`
      : `is not a number. Exclude the column with --exclude ${name} or, if it identifies recordings, use ${assignment.formatSubjectOption(column)}.`,
  );
}

/** Validates the variables and inputs, and returns them as numeric columns. */
export function validateColumns(sheet: Sheet, assignment: RoleAssignment): Column[] {
  const { variableColumns, ambiguity, timeline } = assignment;
  if (ambiguity) throw new InputError(ambiguity);
  if (variableColumns.length === 0)
    throw new InputError('No column has the role "variable". See --columns, --exclude and --time.');
  const names = new Set<string>();
  for (const { name } of variableColumns) {
    if (names.has(name)) {
      const location = sheet.headerLocation ? `${sheet.headerLocation}: ` : '';
      throw new InputError(
        `${location}Two columns are named ${quote(name)}. Rename one, or exclude both with --exclude ${quote(name)}.`,
      );
    }
    names.add(name);
  }
  const columns = variableColumns.map((column) => toNumericColumn(column, assignment));
  const invalidColumn = timeline?.columns.find(({ invalidCell }) => invalidCell);
  if (invalidColumn)
    throw createCellError(invalidColumn, 'is not a time. Correct it, or use the row order with --time none.');
  const invalidKey = assignment
    .getColumnsByRole('recording')
    .find(({ kind, invalidCell }) => kind !== 'label' && invalidCell);
  if (invalidKey)
    throw createCellError(
      invalidKey,
      'differs in type from the other identifiers of recordings. Write all as numbers, or all as text.',
    );
  return columns;
}

/** Returns the row indices of one recording with GAP between its segments, and their times unless all steps are 1. */
function concatenateSegments(
  segments: Uint32Array[],
  timestamps: Float64Array,
  grid: TimeGrid,
): { order: Int32Array; times?: Float64Array } {
  const length = segments.reduce((sum, rows) => sum + rows.length + 1, -1);
  const order = new Int32Array(length).fill(GAP);
  let end = 0;
  for (const rows of segments) {
    order.set(rows, end);
    end += rows.length + 1;
  }
  const times = new Float64Array(length);
  let isUniform = true;
  for (let index = 1; index < length; index++) {
    const steps =
      order[index] === GAP || order[index - 1] === GAP
        ? 1
        : grid.countSteps(timestamps[order[index]] - timestamps[order[index - 1]]);
    times[index] = times[index - 1] + steps;
    isUniform &&= steps === 1;
  }
  return isUniform ? { order } : { order, times };
}

/** Returns the columns of each recording. They are permuted in place where they fit, to limit memory on long files. */
function reorderColumns(variables: Column[], orders: Int32Array[]): Float64Array[][] {
  const allRows = new Int32Array(orders.reduce((sum, { length }) => sum + length, 0));
  const starts = [0];
  for (const [index, order] of orders.entries()) {
    allRows.set(order, starts[index]);
    starts.push(starts[index] + order.length);
  }
  const scratch = allRows.every((row, index) => row === index) ? undefined : new Float64Array(allRows.length);
  const columns = variables.map(({ values }) => {
    if (!scratch) return values;
    for (let index = 0; index < allRows.length; index++)
      scratch[index] = allRows[index] === GAP ? Number.NaN : values[allRows[index]];
    if (scratch.length > values.length) return scratch.slice();
    values.set(scratch);
    return values;
  });
  return orders.map((_, index) => columns.map((column) => column.subarray(starts[index], starts[index + 1])));
}

/** Labels that differ only in case or Unicode form take the first spelling. */
function readRegimeLabels(sheet: Sheet, columns: Column[], order: Int32Array): string[] {
  const spellings = new Map<string, string>();
  const readLabel = (column: Column, row: number): string => {
    const label = formatCell(column, row);
    if (label) return spellings.getOrInsert(label.normalize('NFKC').toLowerCase(), label);
    throw new InputError(
      `${sheet.locateRow(row)}, column ${quote(column.name)}: --regime requires a label in every row.`,
    );
  };
  return Array.from(order, (row) => (row === GAP ? '' : columns.map((column) => readLabel(column, row)).join(', ')));
}

function formatStep({ step, unit }: Clock): string {
  return unit ? `${step} ${unit}${step === 1 ? '' : 's'}` : String(step);
}

/** Builds one series for each recording, from the rows in which one of `liveVariables` has a value. */
export function buildRecordings(
  sheet: Sheet,
  assignment: RoleAssignment,
  variables: Column[],
  liveVariables: Column[],
  addNote: NoteHandler,
): Recording[] {
  const { groups, recordings: timedRows, timeline, duplicateCount, regimeColumns } = assignment;
  const hasValue = (row: number): boolean => liveVariables.some(({ values }) => !Number.isNaN(values[row]));

  const nonEmptyRecordings = timedRows.filter((rows) => rows.some(hasValue));
  const validRows = nonEmptyRecordings.map((rows) => (rows.every(hasValue) ? rows : rows.filter(hasValue)));
  const trimCounts = nonEmptyRecordings.map((rows): [number, number] => [
    rows.findIndex(hasValue),
    rows.length - 1 - rows.findLastIndex(hasValue),
  ]);
  if (validRows.length === 0) throw new InputError('No row has both a time and a value. See --time and --columns.');

  const rowIndices = new Float64Array(timeline ? 0 : sheet.length);
  if (!timeline)
    for (const rows of groups) for (let index = 0; index < rows.length; index++) rowIndices[rows[index]] = index;
  const times = timeline?.values ?? rowIndices;
  let emptyRowCount = 0;
  const { rowsAfterEmpty } = sheet;
  const segmentIds = timeline
    ? timeline.segmentIds
    : rowsAfterEmpty?.size
      ? rowIndices.map((_, row) => (rowsAfterEmpty.has(row) ? ++emptyRowCount : emptyRowCount))
      : undefined;
  const segments = validRows.map((rows) =>
    segmentIds ? splitSegments(rows, (_, index) => segmentIds[rows[index - 1]] !== segmentIds[rows[index]]) : [rows],
  );
  const grid = inferTimeGrid(
    segments.flat().map((rows) => gatherValues(times, rows)),
    Boolean(timeline?.isDate),
  );
  const clock = timeline && createClock(grid.step, timeline.unitMs);
  const layouts = segments.map((recordingSegments) => concatenateSegments(recordingSegments, times, grid));

  const keys = assignment.getColumnsByRole('recording');
  const gapCount = segments.reduce((sum, { length }) => sum + length - 1, 0);
  const untimedCount = sheet.length - duplicateCount - timedRows.reduce((sum, { length }) => sum + length, 0);
  const isIrregular = layouts.some((layout) => layout.times);
  if (timeline && clock) {
    const wasSorted = !sheet.isUnordered && validRows.some((rows) => rows.some((row, index) => row < rows[index - 1]));
    const stepDescription = `in steps of ${formatStep(clock)}${isIrregular ? ', some longer or shorter' : ''}${wasSorted ? '; the rows were sorted' : ''}`;
    addNote(`Time is ${formatColumnNames(timeline.columns)}, ${stepDescription}.`);
  }
  if (untimedCount > 0) addNote(`${untimedCount} row(s) without a time are excluded.`);
  if (gapCount > 0)
    addNote(`No transition spans the ${gapCount} ${timeline ? 'break(s), such as nights' : 'empty row(s)'}.`);
  if (validRows.length > 1) {
    const resetDescription = timedRows.length > groups.length ? 'by resets of the time' : '';
    const criteria = [keys.length > 0 ? `by ${formatColumnNames(keys)}` : '', resetDescription]
      .filter(Boolean)
      .join(' and ');
    addNote(
      `There are ${validRows.length} recordings, ${criteria ? `identified ${criteria}` : 'stored consecutively'}.`,
    );
  }

  const getKeyValues = (rows: Uint32Array): Record<string, string> =>
    Object.fromEntries(
      keys.map((key) => [key.name, formatCell(key, rows.find((row) => !Number.isNaN(key.values[row])) ?? rows[0])]),
    );
  // Dates assembled from components may have a placeholder year.
  const hasDates =
    timeline?.isDate &&
    timeline.columns.some((column) => column.kind === 'date' || getDateComponent(column) === 'year');
  const hasStamps = timeline?.columns.length === 1 && timeline.columns[0].kind === 'number';
  const nodes = variables.map(({ name }) => name);
  const inputs = assignment.getColumnsByRole('input').map(({ name }) => name);
  return reorderColumns(
    variables,
    layouts.map(({ order }) => order),
  ).map((columns, index) => ({
    nodes: [...nodes],
    columns,
    ...(layouts[index].times && { times: layouts[index].times }),
    ...(clock && { clock }),
    ...(hasDates && { dates: gatherValues(times, layouts[index].order) }),
    ...(hasStamps && { stamps: gatherValues(timeline.columns[0].values, layouts[index].order) }),
    ...(regimeColumns.length > 0 && { regimes: readRegimeLabels(sheet, regimeColumns, layouts[index].order) }),
    ...(inputs.length > 0 && { inputs }),
    ...(trimCounts[index].some(Boolean) && { trimmed: trimCounts[index] }),
    ...(keys.length > 0 && { keys: getKeyValues(validRows[index]) }),
  }));
}
