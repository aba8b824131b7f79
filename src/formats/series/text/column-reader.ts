import { decodeWeekCodes, resolveDateCenturies, resolveDateOrder } from '../calendars.ts';
import {
  hasTimeZone,
  isDate,
  isTimeOfDay,
  parseMonth,
  parseQuarter,
  parseTimestamp,
  parseWeekCode,
  parseYearFirst,
} from '../dates.ts';
import { getMissingTokens } from '../missing.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { internKey } from '../partition.ts';
import { getDateComponent, hasRecordingName, hasTimeLikeName, isSubjectName } from '../roles/name-patterns.ts';
import { type Column, formatRowLocation } from '../sheet.ts';
import {
  type DecimalMark,
  isCensored,
  isMajority,
  isMissing,
  isNumber,
  isText,
  parseBound,
  parseNumber,
} from './cells.ts';

/** Further labels share one index. A column with this many contains row names, not recording keys. */
const MAX_LABELS = 100_000;
const SAMPLE_ROWS = 200;
/** A double may not distinguish integers of 16 digits or more. */
export const MIN_LONG_INTEGER = 1e15;

/** `March`, or the `M03` of labour statistics. */
const parseMonthLabel = (cell: string): number => parseMonth(cell) || Number(/^m(\d\d?)$/i.exec(cell)?.[1]);

/** Parses the cells of one column. `sample` determines whether they are numbers, times or labels. */
export class ColumnReader {
  private readonly decimalMark: DecimalMark;
  private readonly locateRow: (row: number) => string;
  readonly kind: Column['kind'];
  readonly values: Float64Array;
  private readonly column: Column;
  private readonly labels = new Map<string, number>();
  /** Parses month or quarter names. */
  private readonly parsePeriodName?: (cell: string) => number;
  private parseTime = (cell: string): number => parseTimestamp(cell, false);
  /** Completes the times whose meaning depends on the other rows. */
  private resolveTimes = (values: Float64Array): Float64Array => values;
  /** Ambiguous dates such as 01/02/24, parsed month first and year first. */
  private readonly alternatives: { parseTime(cell: string): number; values: Float64Array }[] = [];
  private readonly isSubject: boolean;
  private readonly isTime: boolean;
  /** By row, the cells of a numeric column that may be identifiers which no double represents. */
  private readonly identifiers: string[] = [];

  constructor(
    name: string,
    sample: string[],
    capacity: number,
    decimalMark: DecimalMark,
    locateRow: (row: number) => string,
  ) {
    this.decimalMark = decimalMark;
    this.locateRow = locateRow;
    const nonMissingCells = sample.filter((cell) => !isMissing(cell));
    const component = getDateComponent({ name });
    this.parsePeriodName = component === 'month' ? parseMonthLabel : component === 'quarter' ? parseQuarter : undefined;
    let kind: Column['kind'] = 'label';
    // Bounds without any measured value, such as `<65` and `>=65`, are labels.
    const uncensoredCells = nonMissingCells.filter((cell) => !isCensored(cell));
    if (!isMajority(uncensoredCells, isText) && (uncensoredCells.length > 0 || nonMissingCells.length === 0))
      kind = 'number';
    else if (isMajority(nonMissingCells, isTimeOfDay)) kind = 'clock';
    else if (isMajority(nonMissingCells, isDate)) kind = 'date';
    else if (isMajority(nonMissingCells, (cell) => (this.parsePeriodName?.(cell) ?? 0) > 0)) kind = 'number';
    // The operating system does not commit pages that are never written.
    this.values = new Float64Array(capacity);
    this.kind = kind;
    this.column = { name, kind, values: this.values };
    this.isSubject = isSubjectName({ name });
    this.isTime = hasTimeLikeName({ name });
    if (kind === 'date') this.selectDateParsers(nonMissingCells, capacity);
  }

  private selectDateParsers(sample: string[], capacity: number): void {
    if (sample.some(hasTimeZone)) this.column.isUtc = true;
    if (isMajority(sample, (cell) => parseWeekCode(cell) > 0)) {
      [this.parseTime, this.resolveTimes] = [parseWeekCode, decodeWeekCodes];
      return;
    }
    if (isMajority(sample, (cell) => !/^[^:]*\d{4}|\s\d{4}$/.test(cell))) this.resolveTimes = resolveDateCenturies;
    const parseMonthFirst = (cell: string): number => parseTimestamp(cell, true);
    if (sample.some((cell) => /^\d\d?\D/.test(cell)))
      this.alternatives.push({ parseTime: parseMonthFirst, values: new Float64Array(capacity) });
    if (isMajority(sample, (cell) => !Number.isNaN(parseYearFirst(cell))))
      this.alternatives.push({ parseTime: parseYearFirst, values: new Float64Array(capacity) });
  }

  storeCell(row: number, cell: string): void {
    const { column, kind } = this;
    let value = Number.NaN;
    if (kind === 'number') {
      value = parseNumber(cell, this.decimalMark);
      if (Number.isNaN(value) && this.parsePeriodName) value = this.parsePeriodName(cell);
      if (Number.isNaN(value) && !this.isTime && !this.isSubject) value = this.internBound(cell);
      const isLongInteger = Math.abs(value) >= MIN_LONG_INTEGER && !this.isTime && /^-?\d+$/.test(cell);
      if (isLongInteger || (this.isSubject && !isNumber(cell) && !isMissing(cell))) this.identifiers[row] = cell;
    } else value = kind === 'label' ? this.internLabel(cell) : this.parseTime(cell);
    column.values[row] = value;
    let isUnparsed = Number.isNaN(value);
    for (const { parseTime, values } of this.alternatives) {
      values[row] = parseTime(cell);
      isUnparsed &&= Number.isNaN(values[row]);
    }
    if (column.invalidCell) return;
    if ((isUnparsed || (kind === 'label' && !isNumber(cell))) && !isMissing(cell))
      column.invalidCell = { location: this.locateRow(row), cell };
  }

  buildColumn(length: number): Column {
    const { column, identifiers } = this;
    const [values, monthFirstValues, yearFirstValues] = [column, ...this.alternatives].map((source) =>
      this.resolveTimes(source.values.subarray(0, length)),
    );
    if (monthFirstValues) return { ...column, values: resolveDateOrder(values, monthFirstValues, yearFirstValues) };
    if (column.kind === 'label') return { ...column, values, labels: [...this.labels.keys()] };
    // A measured variable of that magnitude does not repeat its values.
    const hasIdentifiers =
      identifiers.length > 0 &&
      (hasRecordingName(column) || (0 in identifiers && 2 * new Set(identifiers).size <= length));
    if (!hasIdentifiers) return { ...column, values };
    const indices = values.map((value, row) =>
      this.internLabel(identifiers[row] ?? (Number.isNaN(value) ? '' : `${value}`)),
    );
    const firstRow = identifiers.findIndex(Boolean);
    const invalidCell = { location: this.locateRow(firstRow), cell: identifiers[firstRow] };
    return { ...column, kind: 'label', values: indices, labels: [...this.labels.keys()], invalidCell };
  }

  /** Returns the placeholder of a censored `cell`, or NaN for any other. */
  private internBound(cell: string): number {
    const bound = parseBound(cell, this.decimalMark);
    if (!bound) return Number.NaN;
    const placeholder = bound.limit + bound.side * (Math.abs(bound.limit) * Number.EPSILON || Number.MIN_VALUE);
    this.column.bounds ??= new Map();
    this.column.bounds.set(placeholder, bound);
    return placeholder;
  }

  /** The composed and decomposed spellings of an accented letter are one label. */
  private internLabel(cell: string): number {
    const { labels } = this;
    if (cell === '') return Number.NaN;
    return labels.get(cell) ?? (labels.size < MAX_LABELS ? internKey(labels, cell.normalize()) : MAX_LABELS);
  }
}

/** Converts the values of a typed format. Strings are parsed like CSV cells, which detects dates and numbers. */
export function createColumn(name: string, cells: ArrayLike<unknown>, options: ReadSeriesOptions): Column {
  const missingTokens = new Set(getMissingTokens(options));
  const formatValue = (value: unknown): string => {
    const text = String(typeof value === 'boolean' ? Number(value) : (value ?? '')).trim();
    return missingTokens.has(text) ? '' : text;
  };
  const sample: string[] = [];
  for (let row = 0; row < cells.length && sample.length < SAMPLE_ROWS; row++)
    if (!isMissing(formatValue(cells[row]))) sample.push(formatValue(cells[row]));
  const reader = new ColumnReader(
    name,
    sample,
    cells.length,
    options.decimal === 'comma' ? ',' : '.',
    formatRowLocation,
  );
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    const isExact = typeof cell === 'number' || (typeof cell === 'bigint' && Math.abs(Number(cell)) < MIN_LONG_INTEGER);
    if (isExact && reader.kind === 'number') reader.values[row] = Number(cell);
    else if (reader.kind === 'label' && row > 0 && cell === cells[row - 1]) reader.values[row] = reader.values[row - 1];
    else reader.storeCell(row, formatValue(cell));
  }
  return reader.buildColumn(cells.length);
}
