import { InputError, quote } from '../../core/errors.ts';
import type { Structure } from '../../series/types.ts';
import { decodeInput } from '../input.ts';
import {
  detectDecimalMark,
  isMissing,
  isNumber,
  isSpreadsheetError,
  isText,
  parseNumber,
} from '../series/text/cells.ts';
import { isComment } from '../series/text/header.ts';
import { checkSize, failAtLine, runWithFileContext } from '../source.ts';
import { type Row, readTable } from '../table.ts';
import { foldSpelling } from './record-table.ts';

/** Sufficient for an atlas of 2,000 regions. */
const MAX_BYTES = 64 * 2 ** 20;
const MAX_CELLS = 4_100_000;
const AMBIGUOUS_NUMBER_PATTERN = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** True if most cells are numbers. A row with one invalid cell stays in the matrix, so that the error can name it. */
function isNumericRow({ cells }: Row): boolean {
  const values = isText(cells[0]) ? cells.slice(1) : cells;
  return values.filter(isNumber).length > values.filter(isText).length;
}

/** True if the first row contains column numbers, as shown by an empty top-left cell or one surplus row. */
function hasNumberedHeader([{ cells: topCells }, ...otherRows]: Row[], width: number): boolean {
  const hasEmptyCorner = topCells[0] === '' && otherRows.every(({ cells }, index) => cells[0] === topCells[index + 1]);
  // A symmetric matrix with an empty diagonal also has an empty top-left cell, but its values do not increase.
  const numbers = topCells.slice(Number(hasEmptyCorner)).map(Number);
  const isIncreasing = numbers.every(
    (value, index) => Number.isInteger(value) && (index === 0 || value > numbers[index - 1]),
  );
  return isIncreasing && (hasEmptyCorner || otherRows.length === width);
}

/** Rejects ambiguous separators: among integer counts, 1.290 may mean 1290 or 1.29. */
function checkSeparators(body: Row[]): void {
  const hasSeparator = (cell: string): boolean => /[.,]/.test(cell) && isNumber(cell);
  if (body.some(({ cells }) => cells.some((cell) => hasSeparator(cell) && !AMBIGUOUS_NUMBER_PATTERN.test(cell))))
    return;
  const row = body.find(({ cells }) => cells.some(hasSeparator));
  if (row && body.some(({ cells }) => cells.some((cell) => /^\d+$/.test(cell) && Number(cell) > 1))) {
    failAtLine(
      row.line,
      `${quote(row.cells.find(hasSeparator))} may have decimals or thousands. Save the matrix without thousands separators, or with more decimals.`,
    );
  }
}

/** Returns the column or row names, which must agree if both exist. Numbers are not treated as names. */
function extractNodeNames(header: Row | undefined, body: Row[], hasRowNames: boolean): string[] | undefined {
  const [columnNames, rowNames] = [
    header?.cells.slice(-body.length),
    hasRowNames ? body.map(({ cells }) => cells[0]) : [],
  ].map((names) => (names?.length === body.length && names.every(Boolean) && names.some(isText) ? names : undefined));
  const mismatchIndex =
    columnNames && rowNames
      ? rowNames.findIndex((rowName, index) => foldSpelling(rowName) !== foldSpelling(columnNames[index]))
      : -1;
  if (mismatchIndex >= 0)
    failAtLine(
      body[mismatchIndex].line,
      `This row is ${quote(rowNames?.[mismatchIndex])}, but its column is ${quote(columnNames?.[mismatchIndex])}.`,
    );
  return rowNames ?? columnNames;
}

/**
 * Reads a square matrix of connection strengths, such as streamline counts. It may have column names, row names or
 * both; without names, its rows correspond to the series' columns in order. An empty cell is 0.
 */
export function readStructure(input: Uint8Array | string, name?: string): Promise<Structure> {
  return runWithFileContext(name, async () => {
    checkSize(input.length, MAX_BYTES);
    const { rows: allRows, delimiter } = readTable(await decodeInput(input), MAX_CELLS);
    const lines = allRows.filter((row) => !isComment(row));
    const firstNumericIndex = lines.findIndex(isNumericRow);
    const numericRows = lines.slice(firstNumericIndex);
    if (firstNumericIndex < 0 || numericRows.length < 2)
      throw new InputError('Expected a square numeric matrix; found fewer than 2 numeric rows.');
    const width = numericRows.reduce((maxWidth, { cells }) => Math.max(maxWidth, cells.length), 0);
    const header = lines.slice(0, firstNumericIndex).findLast(({ cells }) => cells.filter(isText).length >= width - 1);
    const body = numericRows.slice(Number(!header && hasNumberedHeader(numericRows, width)));
    const size = body.length;
    const hasRowNames = width === size + 1 || body.every(({ cells }) => isText(cells[0]));
    if (width - Number(hasRowNames) !== size)
      throw new InputError(`The table has ${size} rows of ${width - Number(hasRowNames)} numbers, but must be square.`);
    // A lower triangle alone is also accepted.
    const isTriangular = body.every(({ cells }, index) => cells.length === index + 1 + Number(hasRowNames));
    const shortRow = isTriangular ? undefined : body.find(({ cells }) => cells.length < width);
    if (shortRow) failAtLine(shortRow.line, `This row has ${shortRow.cells.length} cells, but others have ${width}.`);
    checkSeparators(body);
    const decimalMark = detectDecimalMark(body, delimiter);
    const weights = body.map(({ line, cells }) =>
      body.map((_, column) => {
        const cell = cells[column + Number(hasRowNames)] ?? '';
        // A spreadsheet error is a failed computation, not an absent connection.
        const value = isMissing(cell) && !isSpreadsheetError(cell) ? 0 : parseNumber(cell, decimalMark);
        return Number.isNaN(value) ? failAtLine(line, `${quote(cell)} is not a number.`) : value;
      }),
    );
    return { nodes: extractNodeNames(header, body, hasRowNames), weights };
  });
}
