import { quote } from '../../../core/errors.ts';
import { MAX_VALUES } from '../../../series/limits.ts';
import { failAtLine, type NoteHandler } from '../../source.ts';
import type { Row } from '../../table.ts';
import { isDate } from '../dates.ts';
import { getMissingTokens } from '../missing.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { checkTableSize, formatTruncatedList, MAX_COLUMNS, type Sheet } from '../sheet.ts';
import { detectDecimalMark, isText } from './cells.ts';
import { ColumnReader } from './column-reader.ts';
import { FastRowParser } from './fast-row-parser.ts';
import { findHeader, findWideHeader, type Header, isComment } from './header.ts';
import { type RowSource, transposeRows } from './rows.ts';

const SAMPLE_ROWS = 200;
const SAMPLE_CELLS = 50_000;
/** Allowance for comment lines when the line count is used to reject an oversized file early. */
const MAX_NON_DATA_LINES = 10_000;
const SUMMARY_PATTERN = /^(?:grand )?(?:totals?|sum|mean|average)\b/i;
/** Eurostat's status flags, as in `0.51 p` and `: c`. */
const FLAG_PATTERN = /(?<=[\d:]) +[a-z@]{1,5}$|(?<=[\d:]) *\([a-z]{1,5}\)$/;

/** Returns the first rows, and a source that still yields all rows. */
function peekRows(source: RowSource): { sample: Row[]; source: RowSource } {
  const batches = source.batches[Symbol.iterator]();
  let leadingRows: Row[] = [];
  for (let result = batches.next(); !result.done; result = batches.next()) {
    leadingRows = leadingRows.concat(result.value);
    if (
      leadingRows.length >= SAMPLE_ROWS ||
      leadingRows.reduce((sum, { cells }) => sum + cells.length, 0) > SAMPLE_CELLS
    )
      break;
  }
  function* replayBatches(): Generator<Row[]> {
    yield leadingRows;
    for (let result = batches.next(); !result.done; result = batches.next()) yield result.value;
  }
  return {
    sample: leadingRows.filter(({ cells }) => cells.length > 0).slice(0, SAMPLE_ROWS),
    source: { ...source, batches: replayBatches() },
  };
}

/** True if `cells` are free text rather than a table row. */
function isFreeText(cells: string[], width: number): boolean {
  if (width < 2 || cells[0] === '' || cells[0].charCodeAt(0) < 65 || !/^\p{L}/u.test(cells[0])) return false;
  const nonEmptyCells = cells.filter(Boolean);
  if (nonEmptyCells.length > 1 && cells.length === width) return false;
  if (!isText(cells[0]) || isDate(cells[0])) return false;
  return nonEmptyCells.length === 1
    ? /[\s:]/.test(cells[0]) || cells.length === 1
    : nonEmptyCells.slice(0, 2).every(isText);
}

/** True if there is no header, each numeric row starts with a unique name, and columns outnumber rows. */
function hasVariablesInRows(sample: Row[], lineCount: number): boolean {
  const width = sample.at(-1)?.cells.length ?? 0;
  const rows = sample.filter((row) => !isComment(row) && 2 * row.cells.length > width).map(({ cells }) => cells);
  const isNamed = ([name, ...valueCells]: string[]): boolean =>
    isText(name) && !isDate(name) && !valueCells.some(isText);
  return (
    width > Math.max(lineCount, 10) && rows.every(isNamed) && new Set(rows.map(([name]) => name)).size === rows.length
  );
}

/** The table structure inferred from the first rows. */
interface TableStructure extends Header {
  source: RowSource;
  /** The first rows of data. */
  dataRows: Row[];
  /** The columns of a wide table whose numbers may carry flags. */
  flaggedColumns: Set<number>;
  /** Strips flags and replaces user-defined missing-value tokens. Undefined if there are none. */
  cleanRow?: (row: Row) => Row;
}

function inferStructure(rows: RowSource, options: ReadSeriesOptions, addNote: NoteHandler): TableStructure {
  let { sample, source } = peekRows(rows);
  const wideHeaderInfo = options.layout === undefined || options.layout === 'wide' ? findWideHeader(sample) : undefined;
  const isWide =
    wideHeaderInfo !== undefined &&
    sample
      .slice(wideHeaderInfo.start)
      .some(({ cells }) => cells.some((cell, index) => !wideHeaderInfo.periods.has(index) && isText(cell)));
  const isByRow = !isWide && !options.transpose && !options.layout && hasVariablesInRows(sample, source.capacity);
  if (isByRow) addNote('Each row is a variable, named by its first cell; --layout plain reads columns.');
  if (isByRow || (options.transpose && !isWide)) ({ sample, source } = peekRows(transposeRows(source, addNote)));
  const oversizedRow = sample.find(({ cells }) => cells.length > MAX_COLUMNS);
  if (oversizedRow)
    failAtLine(
      oversizedRow.line,
      `There are over ${MAX_COLUMNS} columns. If the variables are in rows, use --transpose.`,
    );
  const flaggedColumns = isWide ? wideHeaderInfo.periods : new Set<number>();
  const missingTokens = new Set(getMissingTokens(options));
  const cleanCell = (cell: string, index: number): string =>
    missingTokens.has(cell) ? 'NA' : flaggedColumns.has(index) ? cell.replace(FLAG_PATTERN, '') : cell;
  const cleanRow =
    missingTokens.size > 0 || isWide
      ? ({ line, cells }: Row): Row => ({ line, cells: cells.map(cleanCell) })
      : undefined;
  if (cleanRow) sample = sample.map(cleanRow);
  const header = isWide ? wideHeaderInfo : findHeader(sample, source.delimiter, addNote);
  const skippedRows = sample.slice(0, header.start).filter((row) => !isComment(row) && !header.usedRows.includes(row));
  if (skippedRows.length > 0) {
    const descriptions = skippedRows.map(({ line, cells }) => `${line} (${quote(cells.find(Boolean))})`);
    addNote(`Skipped above the data: ${source.isTransposed ? 'column' : 'line'} ${formatTruncatedList(descriptions)}.`);
  }
  return {
    ...header,
    source,
    dataRows: sample.slice(header.start).filter((row) => !isComment(row)),
    flaggedColumns,
    cleanRow,
  };
}

/** Reads rows of text into typed columns. */
export function parseSheet(rows: RowSource, options: ReadSeriesOptions, addNote: NoteHandler): Sheet {
  const { names, row: headerRow, source, dataRows, flaggedColumns, cleanRow } = inferStructure(rows, options, addNote);
  const decimalMark = options.decimal
    ? options.decimal === 'comma'
      ? ','
      : '.'
    : detectDecimalMark(dataRows, source.delimiter);
  checkTableSize(source.capacity - MAX_NON_DATA_LINES, names.length);
  const capacity = Math.min(source.capacity, Math.floor(MAX_VALUES / names.length));
  const lineNumbers = new Uint32Array(capacity);
  const unit = source.isTransposed ? 'column' : 'line';
  const locateRow = (row: number): string => `${unit} ${lineNumbers[row]}`;
  const getColumnSample = (index: number): string[] =>
    flaggedColumns.has(index) ? [] : dataRows.map(({ cells }) => cells[index] ?? '');
  const readers = names.map(
    (name, index) => new ColumnReader(name, getColumnSample(index), capacity, decimalMark, locateRow),
  );
  const hasRowNames = readers[0].kind === 'label';
  // With whitespace delimiters, the missing cell of a short row cannot be identified. The last row may be incomplete.
  const requiredCellCount = Math.min(
    dataRows[dataRows.length >> 1]?.cells.length ?? 0,
    readers.findLastIndex(({ kind }) => kind === 'number') + 1,
  );
  const minCellCount = source.delimiter === ' ' ? requiredCellCount : 0;
  const [rowsAfterEmpty, rowsAfterHeader] = [new Set<number>(), new Set<number>()];
  const firstLine = dataRows[0]?.line ?? Infinity;
  let rowCount = 0;
  let footer: Row | undefined;
  let shortRow: Row | undefined;
  const throwWidthError = ({ line, cells }: Row, remedy: string): never =>
    failAtLine(line, `This row has ${cells.length} cells, but the table has ${names.length} columns. ${remedy}`);
  const addRow = (line: number): number => {
    if (footer)
      failAtLine(
        footer.line,
        `The text ${quote(footer.cells[0])} occurs between data rows. Remove the line, or start it with #.`,
      );
    if (shortRow) throwWidthError(shortRow, 'Write NA for a missing value.');
    if (rowCount >= capacity) checkTableSize(rowCount + 1, names.length);
    lineNumbers[rowCount] = line;
    return rowCount++;
  };
  // The fast path must not parse a repeated numeric header as data.
  if (!cleanRow && dataRows.length > 0 && !headerRow?.cells.some((cell) => /^-?[.,]?\d/.test(cell))) {
    const fastParser = new FastRowParser(readers, source.delimiter, decimalMark);
    rows.parseFastPath = (text, line) => fastParser.parseRows(text, line, addRow);
  }
  for (const batch of source.batches) {
    for (const row of batch) {
      if (row.line < firstLine) continue;
      const { cells } = cleanRow?.(row) ?? row;
      if (cells.length === 0) rowsAfterEmpty.add(rowCount);
      else if (headerRow?.cells.every((cell, index) => cell === (cells[index] ?? ''))) rowsAfterHeader.add(rowCount);
      else if (isComment(row) && (!hasRowNames || cells.length < names.length)) continue;
      else if (
        SUMMARY_PATTERN.test(cells[0])
          ? !hasRowNames || footer
          : isFreeText(cells, names.length) || (cells.length === 1 && minCellCount > 2)
      )
        footer ??= row;
      else {
        const rowIndex = addRow(row.line);
        if (cells.length < minCellCount) shortRow = row;
        if (cells.slice(names.length).some(Boolean))
          throwWidthError(row, 'Check for an extra delimiter or a decimal comma.');
        for (let index = 0; index < readers.length; index++) readers[index].storeCell(rowIndex, cells[index] ?? '');
      }
    }
  }
  if (footer) addNote(`The text from line ${footer.line} on is read as a footer.`);
  const columns = readers.map((reader) => reader.buildColumn(rowCount));
  return {
    columns,
    length: rowCount,
    locateRow,
    headerLocation: headerRow && `${unit} ${headerRow.line}`,
    isHeaderless: !headerRow,
    rowsAfterEmpty,
    rowsAfterHeader,
  };
}
