import { InputError, quote } from '../../../core/errors.ts';
import { computeDayStart, parseMonth, parseQuarter } from '../dates.ts';
import type { Inventory } from '../inventory.ts';
import { internKey } from '../partition.ts';
import { computeRange, hasOnlyIntegers } from '../roles/column-statistics.ts';
import { getDateComponent, hasRecordingName } from '../roles/name-patterns.ts';
import { type Column, checkTableSize, type Sheet } from '../sheet.ts';
import { type LongTable, UNUSED_BY_LAYOUT } from './long.ts';
import { parsePeriodHeader } from './periods.ts';

const isKeyColumn = (column: Column): boolean => column.kind === 'label' || hasRecordingName(column);

/** Melts to one row per cell of `valueColumns`, repeating the `keys` of its source row. */
function meltColumns(
  sheet: Sheet,
  keys: Column[],
  valueColumns: Column[],
  names: [time: string, value: string],
  getTime: (row: number, index: number) => number,
): LongTable {
  const width = valueColumns.length;
  const nonEmptyRows = [...valueColumns[0].values.keys()].filter((row) =>
    valueColumns.some(({ values, invalidCell }) => invalidCell || !Number.isNaN(values[row])),
  );
  const length = nonEmptyRows.length * width;
  if (length === 0) throw new InputError('There is a header, but no rows of data.');
  checkTableSize(length, keys.length + 2);
  const stackCells = (getCell: (row: number, index: number) => number): Float64Array =>
    new Float64Array(length).map((_, outputRow) =>
      getCell(nonEmptyRows[Math.floor(outputRow / width)], outputRow % width),
    );
  const bounds = new Map(valueColumns.flatMap((column) => [...(column.bounds ?? [])]));
  const valueColumn: Column = {
    name: names[1],
    kind: 'number',
    values: stackCells((row, index) => valueColumns[index].values[row]),
    invalidCell: valueColumns.find(({ invalidCell }) => invalidCell)?.invalidCell,
    ...(bounds.size > 0 && { bounds }),
    role: 'variable',
  };
  const columns: Column[] = [
    { name: names[0], kind: 'date', values: stackCells(getTime) },
    ...keys.map((key) => ({ ...key, values: stackCells((row) => key.values[row]) })),
    valueColumn,
  ];
  const locateRow = (row: number): string => sheet.locateRow(nonEmptyRows[Math.floor(row / width)]);
  return { sheet: { columns, length, locateRow, isUnordered: true }, valueColumn };
}

/** Splits Eurostat's composite key column, which has a name such as `freq,unit,geo\TIME_PERIOD`. */
function splitCompositeKey(column: Column): Column[] {
  const { name, labels, values } = column;
  if (!labels || !name.includes('\\')) return [column];
  return name
    .split('\\')[0]
    .split(',')
    .map((part, index) => {
      const indexByLabel = new Map<string, number>();
      const labelIndices = labels.map((label) => internKey(indexByLabel, label.split(',')[index] ?? ''));
      return {
        ...column,
        name: part,
        labels: [...indexByLabel.keys()],
        values: values.map((value) => labelIndices[value]),
      };
    });
}

/** Melts a table with one series per row under a header of years or dates. */
export function meltWideTable(sheet: Sheet, inventory: Inventory): LongTable | undefined {
  const periods = parsePeriodHeader(sheet.columns.map(({ name }) => name));
  if (!periods) return;
  const periodIndices = new Set(periods.columnIndices);
  const otherColumns = sheet.columns.filter((_, index) => !periodIndices.has(index));
  const keys = otherColumns.filter(isKeyColumn).flatMap(splitCompositeKey);
  if (keys.length === 0) return;
  inventory.exclude(
    UNUSED_BY_LAYOUT,
    otherColumns.filter((column) => !isKeyColumn(column)),
  );
  const valueColumns = periods.columnIndices.map((index) => sheet.columns[index]);
  const table = meltColumns(sheet, keys, valueColumns, ['time', 'value'], (_, index) => periods.times[index]);
  return { ...table, isWide: true };
}

/** Fewer month names than this may be personal names. */
const MIN_MONTHS = 4;

/** Maps each month or quarter column to its first month. */
function findMonthColumns(columns: Column[]): Map<Column, number> | undefined {
  const parseMonthColumn = ({ name }: Column): number =>
    /^\p{L}+\.?$/u.test(name) ? parseMonth(name) : Number(/^(?:m|month ?)?(\d\d?)$/i.exec(name)?.[1]);
  const parseQuarterColumn = ({ name }: Column): number => parseQuarter(name);
  for (const [length, parsePeriodNumber] of [
    [12, parseMonthColumn],
    [4, parseQuarterColumn],
  ] as const) {
    const periodColumns = columns.filter((column) => parsePeriodNumber(column) > 0);
    // Bare numbers may denote regions, and Q1 to Q4 questions, so at most two other columns are allowed.
    const hasFewOtherColumns = periodColumns.length + 2 >= columns.length;
    const hasMonthNames = periodColumns.every(({ name }) => parseMonth(name) > 0);
    const isFullYear = periodColumns.length === length && hasFewOtherColumns;
    const monthByColumn = new Map(
      periodColumns.map((column) => [column, 1 + ((parsePeriodNumber(column) - 1) * 12) / length]),
    );
    const isValid =
      new Set(monthByColumn.values()).size === periodColumns.length &&
      periodColumns.every((column) => parsePeriodNumber(column) <= length);
    if (isValid && (isFullYear || (hasMonthNames && periodColumns.length >= MIN_MONTHS))) return monthByColumn;
  }
}

/** Melts a table with one year per row and one month per column. The variable is named after `fileName`. */
export function meltMonthTable(
  sheet: Sheet,
  fileName: string | undefined,
  isRequested: boolean,
  inventory: Inventory,
): LongTable | undefined {
  const { columns } = sheet;
  const isYearColumn = ({ kind, values }: Column): boolean => {
    const [low, high] = kind === 'number' ? computeRange(values) : [0, 0];
    return low >= 1600 && high <= 2200 && low < high && hasOnlyIntegers(values);
  };
  const year = columns.find(
    (column, index) => (index === 0 || getDateComponent(column) === 'year') && isYearColumn(column),
  );
  if (!year) return;
  let monthByColumn = findMonthColumns(columns);
  if (
    !monthByColumn &&
    !isRequested &&
    !sheet.headerLocation &&
    columns.length === 13 &&
    year.values[1] - year.values[0] === 1
  ) {
    throw new InputError(
      'After a column of years come twelve without names. If they are the months of one series, use --layout months; if they are variables, --layout plain.',
    );
  }
  const followingColumns = columns.slice(columns.indexOf(year) + 1).slice(0, 12);
  if (isRequested && !monthByColumn && followingColumns.length === 12)
    monthByColumn = new Map(followingColumns.map((column, index) => [column, index + 1]));
  if (!monthByColumn) return;
  const [monthColumns, months] = [[...monthByColumn.keys()], [...monthByColumn.values()]];
  const keys = columns.filter((column) => !monthColumns.includes(column) && column !== year && isKeyColumn(column));
  const stem = fileName?.replace(/^.*[\\/]/, '').replace(/(?<=.)\..*$/, '') || 'value';
  const droppedColumns = columns.filter(
    (column) => column !== year && !monthColumns.includes(column) && !keys.includes(column),
  );
  inventory.exclude(UNUSED_BY_LAYOUT, droppedColumns);
  inventory.addNote(
    `Each row is a year, and ${quote(monthColumns[0].name)} to ${quote(monthColumns.at(-1)?.name)} are one series; --layout plain reads them as variables.`,
  );

  return meltColumns(sheet, keys, monthColumns, [year.name || 'year', stem], (row, index) =>
    computeDayStart(year.values[row], months[index], 1),
  );
}
