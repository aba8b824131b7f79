import { InputError, quote } from '../../../core/errors.ts';
import { failAtLine, type NoteHandler } from '../../source.ts';
import type { Row } from '../../table.ts';
import { isDate } from '../dates.ts';
import { parsePeriodHeader } from '../layouts/periods.ts';
import { isTimeName } from '../roles/name-patterns.ts';
import { isMajority, isMissing, isNumber, isText, parseNumber } from './cells.ts';

export interface Header {
  /** The name is empty if the header cell is blank. */
  names: string[];
  /** The raw header row, if any. */
  row?: Row;
  /** The rows that supply the names, or that a note has already described. */
  usedRows: Row[];
  /** The index of the first data row. */
  start: number;
}

/** Units, and the statistics that data loggers write below them. */
const UNIT_PATTERN =
  /^(?:[([].*[)\]]|[mkµunch]?(?:s|v|a|g|m|l|hz|pa|w|bar)|sec|min|max|avg|smp|tot|%|percent|pp[mbt]|ntu|psu|(?:°|deg\w*) ?[cfk]?|a\.?u\.?|\d+[sdn]|\S{1,5}\/\S{1,5}|-|)$/i;
/** Stop words and punctuation that distinguish a sentence from a list of names. */
const PROSE_PATTERN =
  /\s(?:the|of|in|all|and|for|from|with|by|is|are|per|to|at|on|each|every|was|were|this|these)\s|[,.:;!](?:\s|$)|^#\s*[A-Z][a-z]+(?: [a-z]{4,})+$/;
const MAX_TITLE_ROWS = 30;
const MAX_CODE_ROWS = 3;

/** Excludes spreadsheet errors such as #DIV/0!, which also start with #. */
export const isComment = ({ cells }: Row): boolean => /^(?:#|\/\/|%|```)/.test(cells[0] ?? '') && !isMissing(cells[0]);
const areDistinct = (names: string[]): boolean => new Set(names).size === names.length;
const isDigitString = (cell: string): boolean => /^\d+$/.test(cell);

/** Returns the median width of the rows that contain numbers, and the indices of the numeric columns. */
function profileRows(rows: Row[]): { width: number; numericColumns: number[] } {
  const numericRows = rows.filter((row) => !isComment(row) && row.cells.some(isNumber));
  const lengths = numericRows.map(({ cells }) => cells.length).sort((a, b) => a - b);
  if (lengths.length === 0)
    throw new InputError(
      'There are no rows of numbers. A series has one column for each variable, and one row for each time.',
    );
  const width = lengths[lengths.length >> 1];
  const numericColumns = Array.from({ length: width }, (_, column) => column).filter((column) => {
    const nonEmptyCells = numericRows.map(({ cells }) => cells[column] ?? '').filter((cell) => !isMissing(cell));
    return nonEmptyCells.length > 0 && !isMajority(nonEmptyCells, isText);
  });
  return { width, numericColumns };
}

/** True if the first row is 0, 1, 2 and so on, or any distinct integers above non-integer columns. */
function isNumberedHeader([firstRow, ...otherRows]: Row[], numericColumns: number[]): boolean {
  // The top-left cell may name a time column.
  const columns = numericColumns.filter((column) => column > 0 || isDigitString(firstRow.cells[0]));
  const names = columns.map((column) => firstRow.cells[column] ?? '');
  if (names.length < 2 || !areDistinct(names) || !names.every((name) => isDigitString(name) || isText(name)))
    return false;
  const isConsecutive = names.every((name, index) => +name === +names[0] + index) && +names[0] <= 1;
  const hasFractionalData = columns.every(
    (column) => !otherRows.some(({ cells }) => isDigitString(cells[column] ?? '') && cells[column] !== '0'),
  );
  return (isConsecutive && (names.length > 2 || hasFractionalData)) || (hasFractionalData && otherRows.length > 0);
}

/** Selects or joins the names of `headers`, of which the others contain titles, groups, units or statistics. */
function chooseNames(headers: string[][], numericColumns: number[]): string[] {
  const isUsable = (names: string[]): boolean => {
    const numericNames = numericColumns.map((column) => names[column] ?? '');
    return areDistinct(numericNames) && numericNames.slice(1).every(Boolean);
  };
  const isUnitRow = (names: string[]): boolean =>
    isMajority(numericColumns, (column) => UNIT_PATTERN.test(names[column] ?? ''));
  const [upper, lower = upper] = headers.slice(-2);
  const usableHeaders = headers.filter(isUsable);
  // The row that names the time also names the variables, unless the one row below it has no cell for the time.
  const timedHeader = usableHeaders.findLast((names) =>
    names.some((name, index) => isTimeName({ name }) && (headers.length > 2 || lower[index])),
  );
  const names = timedHeader ?? usableHeaders.findLast((header) => !isUnitRow(header)) ?? usableHeaders[0];
  if (upper === lower) return upper;
  if (!names) return lower.map((name, index) => [upper[index], name].filter(Boolean).join('_'));
  return names === lower && lower.includes('') ? lower.map((name, index) => name || (upper[index] ?? '')) : names;
}

/** Strips comment markers from header cells. AFNI prefixes every name with #. */
function stripCommentMarkers(cells: string[], width: number): string[] {
  if (cells.length > 1 && cells.every((cell) => /^#./.test(cell))) return cells.map((cell) => cell.slice(1));
  const hasMarkerCell = /^(?:#+|%|\/\/)$/.test(cells[0]) && cells.length !== width;
  return hasMarkerCell ? cells.slice(1) : cells.with(0, cells[0].replace(/^(?:#+\s*|%\s+)(?=.)/, ''));
}

/** Returns the title of a per-column metadata row, such as FRED-MD's `Transform:,5,5,2`. */
function findCodeRowTitle([row, ...laterRows]: Row[]): string | undefined {
  const index = row?.cells.findIndex((cell) => /^\p{L}\D*$/u.test(cell) && isText(cell)) ?? -1;
  if (index < 0 || laterRows.length === 0) return;
  const cellBelow = laterRows[laterRows.length - 1].cells[index] ?? '';
  const isTitle = isText(cellBelow) ? isDate(cellBelow) : /^(?:transform|t?codes?|factors)/i.test(row.cells[index]);
  const isCode = (cell: string): boolean => !isNumber(cell) || /^\d\d?$/.test(String(parseNumber(cell, '.')));
  return isTitle && row.cells.every(isCode) ? row.cells[index] : undefined;
}

/** Finds the header of a wide table: the first long row, if it consists mostly of years or dates. */
export function findWideHeader(rows: Row[]): (Header & { periods: Set<number> }) | undefined {
  const cellCounts = rows
    .slice(0, MAX_TITLE_ROWS)
    .map((row) => (isComment(row) ? 0 : row.cells.filter(Boolean).length));
  const index = cellCounts.findIndex((count) => 2 * count > Math.max(...cellCounts));
  const row = rows[index];
  const periods = row && parsePeriodHeader(row.cells);
  return (
    periods && { names: row.cells, row, usedRows: [row], start: index + 1, periods: new Set(periods.columnIndices) }
  );
}

/** Classifies rows as data or header by their cells in the numeric columns. */
class RowClassifier {
  readonly width: number;
  readonly numericColumns: number[];

  constructor(rows: Row[]) {
    ({ width: this.width, numericColumns: this.numericColumns } = profileRows(rows));
  }

  isHeaderRow(row: Row): boolean {
    const { width, numericColumns } = this;
    const nonEmptyCells = this.getNumericColumnCells(row).filter((cell) => cell !== '');
    const emptyCornerCount = Number(numericColumns[0] === 0 && row.cells[0] === '');
    const hasMatchingWidth =
      row.cells.length >= width - 1 && row.cells.filter(Boolean).length <= width + Number(isComment(row));
    return (
      hasMatchingWidth &&
      2 * nonEmptyCells.length > numericColumns.length - emptyCornerCount &&
      nonEmptyCells.some(isText)
    );
  }

  /** The index of the first data row. */
  findDataStart(rows: Row[]): number {
    const isNameRow = (row?: Row): boolean =>
      row !== undefined && this.isHeaderRow(row) && isMajority(this.getNumericColumnCells(row), isText);
    const isData = (row: Row, index: number): boolean => {
      if (isComment(row) || 2 * row.cells.length <= this.width) return false;
      // Below a header, one number suffices: the other cells may be missing or mistyped.
      if (isNameRow(rows[index - 1]) && this.getNumericColumnCells(row).some(isNumber)) return true;
      // A line such as `Rate, 100` above the header is a title.
      return isMajority(this.getNumericColumnCells(row), isNumber) && !isNameRow(rows[index + 1]);
    };
    let start = Math.max(0, rows.findIndex(isData));
    // The first rows may be mostly missing.
    const isSparse = ({ cells }: Row): boolean =>
      cells.length === this.width &&
      cells.every((cell, index) => !isText(cell) || (index === 0 && isText(rows[start].cells[0])));
    while (start > 0 && isSparse(rows[start - 1]) && (start > 1 || this.getNumericColumnCells(rows[0]).some(Boolean)))
      start--;
    return start;
  }

  /** Selects the header rows from those that precede the data. */
  findHeaderRows(precedingRows: Row[], delimiter: string): Row[] {
    const isProse = (row: Row): boolean =>
      isComment(row) &&
      ((delimiter === ' '
        ? PROSE_PATTERN.test(row.cells.join(' '))
        : row.cells.some((cell) => /^and | the /.test(cell))) ||
        stripCommentMarkers(row.cells, this.width).length < this.width);
    const candidates = precedingRows.filter((row) => this.isHeaderRow(row) && !isProse(row));
    const uncommentedRows = candidates.filter((row) => !isComment(row));
    const headerRows = uncommentedRows.length > 0 ? uncommentedRows : candidates.slice(-1);
    const fullWidthRows = headerRows.filter(({ cells }) => cells.length >= this.width);
    return fullWidthRows.length > 0 ? fullWidthRows : headerRows;
  }

  extractNames({ cells }: Row, firstDataRow?: Row): string[] {
    const { width } = this;
    const names = stripCommentMarkers(cells, width);
    // R omits the header cell above its row names.
    return names.length === width - 1 && firstDataRow?.cells[width - 1] !== '' ? ['', ...names] : names;
  }

  private getNumericColumnCells({ cells }: Row): string[] {
    return this.numericColumns.map((column) => cells[column] ?? '');
  }
}

/** Finds the column names and the first data row, skipping titles and comments. */
export function findHeader(rows: Row[], delimiter: string, addNote: NoteHandler): Header {
  const classifier = new RowClassifier(rows);
  const { width, numericColumns } = classifier;
  let start = classifier.findDataStart(rows);
  let headerRows = classifier.findHeaderRows(rows.slice(0, start), delimiter);
  if (headerRows.length === 0 && isNumberedHeader(rows.slice(start), numericColumns)) {
    addNote(`Line ${rows[start].line} is read as the columns' names.`);
    headerRows = [rows[start++]];
  }
  const row = headerRows.at(-1);
  if (!row) {
    const previousRow = rows[start - 1];
    if (
      previousRow &&
      width > 1 &&
      !isComment(previousRow) &&
      previousRow.cells.length > width &&
      previousRow.cells.every(isText)
    ) {
      failAtLine(
        previousRow.line,
        `The header has ${previousRow.cells.length} names for ${width} columns. Quote names that contain the delimiter.`,
      );
    }
    return { names: Array.from({ length: width }, (_, index) => `X${index + 1}`), usedRows: [], start };
  }
  const headers = headerRows.map((headerRow) => classifier.extractNames(headerRow, rows[start]));
  const names = chooseNames(headers, numericColumns);
  const usedRows = headers.includes(names) ? [headerRows[headers.indexOf(names)]] : headerRows.slice(-2);
  if (headerRows.length > 1)
    addNote(
      `There are ${headerRows.length} header rows; the columns are named ${names.slice(0, 3).map(quote).join(', ')} and so on.`,
    );
  for (const end = start + MAX_CODE_ROWS; start < end; start++) {
    const title = findCodeRowTitle(rows.slice(start, end + 1));
    if (title === undefined) break;
    usedRows.push(rows[start]);
    addNote(
      `Line ${rows[start].line}, ${quote(title)}, contains codes: it is skipped, and the values are not transformed.`,
    );
  }
  return {
    names: Array.from({ length: Math.max(width, names.length) }, (_, index) => names[index] ?? ''),
    row,
    usedRows,
    start,
  };
}
