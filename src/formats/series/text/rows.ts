import { InputError } from '../../../core/errors.ts';
import type { NoteHandler } from '../../source.ts';
import { type Row, readTable } from '../../table.ts';
import { decodeText } from '../../text.ts';
import { formatTruncatedList } from '../sheet.ts';

/** A table's rows in batches, so that a long file is never decoded at once. A delimiter-only line has no cells. */
export interface RowSource {
  batches: Iterable<Row[]>;
  /** An upper bound on the row count. */
  capacity: number;
  /** Valid after the first batch is read. */
  delimiter: string;
  /** True if `line` is a column number of the file. */
  isTransposed?: boolean;
  /** Set by the consumer, to parse the leading data rows of each later batch directly from its text. */
  parseFastPath?(text: string, firstLine: number): { offset: number; lineCount: number };
}

const BATCH_BYTES = 2 ** 17;
/** The first batch ends after this many lines, which suffice to detect the delimiter and the header. */
const FIRST_BATCH_LINES = 250;
const MAX_LINE_BYTES = 2 ** 25;
const MAX_TRANSPOSED_CELLS = 4_000_000;
const [LF, CR, QUOTE, HASH] = [10, 13, 34, 35];

/**
 * Counts `byte`. Unless `includeLineStarts`, skips one that follows a line terminator, so LF counts non-empty lines.
 */
function countByte(bytes: Uint8Array, byte: number, includeLineStarts = false): number {
  let count = 0;
  for (let offset = bytes.indexOf(byte); offset >= 0; offset = bytes.indexOf(byte, offset + 1)) {
    if (includeLineStarts || (bytes[offset - 1] !== LF && bytes[offset - 1] !== CR)) count++;
  }
  return count;
}

/** Finds the first unquoted line end BATCH_BYTES after `start`. An unmatched quote delays it by at most one batch. */
function findBatchEnd(bytes: Uint8Array, start: number): number {
  let offset = start;
  if (start > 0) offset = Math.min(bytes.length, start + BATCH_BYTES);
  for (let lineCount = 0; start === 0 && lineCount < FIRST_BATCH_LINES && offset < BATCH_BYTES;) {
    if (bytes[offset] !== HASH && bytes[offset] >= 32) lineCount++;
    offset = Math.min(bytes.indexOf(LF, offset) + 1 || bytes.length + BATCH_BYTES, BATCH_BYTES);
  }
  for (
    let isQuoted = countByte(bytes.subarray(start, offset), QUOTE, true) % 2 === 1;
    offset < bytes.length;
    offset++
  ) {
    if (bytes[offset] === QUOTE) isQuoted = !isQuoted;
    const isLineEnd = bytes[offset] === LF || (bytes[offset] === CR && bytes[offset + 1] !== LF);
    if (isLineEnd && (!isQuoted || offset - start > 2 * BATCH_BYTES)) return offset + 1;
    if (offset - start > MAX_LINE_BYTES)
      throw new InputError(`A line is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB.`);
  }
  return bytes.length;
}

/** Calls `read`, and adds `lineOffset` to the line number in any InputError that it throws. */
function offsetErrorLines<Result>(lineOffset: number, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError)
      error.message = error.message.replace(/(?<=^line )\d+/, (line) => `${+line + lineOffset}`);
    throw error;
  }
}

function* iterateBatches(bytes: Uint8Array, source: RowSource): Generator<Row[]> {
  for (let start = 0, end = 0, precedingLineCount = 0; start < bytes.length; start = end) {
    end = findBatchEnd(bytes, start);
    const text = offsetErrorLines(precedingLineCount, () => decodeText(bytes.subarray(start, end)));
    const consumed = source.parseFastPath?.(text, precedingLineCount + 1) ?? { offset: 0, lineCount: 0 };
    precedingLineCount += consumed.lineCount;
    if (consumed.offset >= text.length) continue;
    // A `sep=` line passes the delimiter of the first batch to later batches.
    const separatorLine = start > 0 ? `sep=${source.delimiter}\n` : '';
    const lineOffset = separatorLine ? precedingLineCount - 1 : precedingLineCount;
    const lines = (separatorLine + text.slice(consumed.offset)).split(/\r\n?|\n/);
    const { delimiter, rows } = offsetErrorLines(lineOffset, () => readTable(lines.join('\n'), MAX_TRANSPOSED_CELLS));
    source.delimiter = delimiter;
    for (const [index, line] of lines.entries()) {
      if (delimiter !== ' ' && line.includes(delimiter) && /^[\s,;|"]*$/.test(line))
        rows.push({ line: index + 1, cells: [] });
    }
    for (const row of rows) row.line += lineOffset;
    precedingLineCount = lineOffset + lines.length - 1;
    yield rows.sort((a, b) => a.line - b.line);
  }
}

export function createRowSource(input: Uint8Array): RowSource {
  // Line ends can be found without decoding only in UTF-8. Both UTF-16 BOMs start with a byte that is invalid in UTF-8.
  const bytes = input[0] >= 0xfe ? new TextEncoder().encode(decodeText(input)) : input;
  const capacity = 1 + countByte(bytes, LF) + countByte(bytes, CR);
  const source: RowSource = { batches: [], capacity, delimiter: ',' };
  source.batches = iterateBatches(bytes, source);
  return source;
}

/** Transposes `source`. Rows much shorter than the longest are dropped, as titles or dimension lines. */
export function transposeRows(source: RowSource, addNote: NoteHandler): RowSource {
  const allRows: Row[] = [];
  let [cellCount, width] = [0, 0];
  for (const batch of source.batches) {
    for (const row of batch) {
      allRows.push(row);
      cellCount += row.cells.length;
      width = Math.max(width, row.cells.length);
    }
    if (cellCount > MAX_TRANSPOSED_CELLS) {
      throw new InputError(
        `--transpose takes up to ${MAX_TRANSPOSED_CELLS} cells of text. Save the variables as columns, or as .npy.`,
      );
    }
  }
  const { data: dataRows = [], short: shortRows = [] } = Object.groupBy(allRows, ({ cells }) =>
    cells.filter(Boolean).length > Math.min(2, width / 2) && 2 * cells.length > width ? 'data' : 'short',
  );
  const skippedLines = shortRows.filter(({ cells }) => cells.length > 0).map(({ line }) => String(line));
  if (skippedLines.length > 0)
    addNote(`Skipped as too short for a variable: line ${formatTruncatedList(skippedLines)}.`);
  const rows = Array.from({ length: width }, (_, index) => ({
    line: index + 1,
    cells: dataRows.map((row) => row.cells[index] ?? ''),
  }));
  return { batches: [rows], capacity: width, delimiter: source.delimiter, isTransposed: true };
}
