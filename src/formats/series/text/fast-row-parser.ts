import type { DecimalMark } from './cells.ts';
import type { ColumnReader } from './column-reader.ts';

const [TAB, LF, CR, SPACE, QUOTE, MINUS, ZERO] = [...'\t\n\r "-0'].map((char) => char.charCodeAt(0));
/** Prefixes of comments and summary rows. */
const NON_DATA_PREFIX = /^(?:[#%/`]|grand|total|sum|mean|average)/i;
/**
 * Up to this many digits, the mantissa and the power of ten are exact doubles, so their quotient is correctly rounded.
 */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/**
 * Fast path that parses data rows directly from text, several times faster than through a table of strings. It stops at
 * the first line of any other kind, which the general parser handles.
 */
export class FastRowParser {
  private readonly readers: ColumnReader[];
  private readonly delimiter: number;
  private readonly decimalMark: number;
  /** The current line's cells: in `numbers` if parsed inline, and otherwise in `texts`. */
  private readonly numbers: Float64Array;
  private readonly texts: (string | undefined)[];
  private readonly isNumeric: boolean[];

  constructor(readers: ColumnReader[], delimiter: string, decimalMark: DecimalMark) {
    this.readers = readers;
    this.delimiter = delimiter.charCodeAt(0);
    this.decimalMark = decimalMark === delimiter ? -1 : decimalMark.charCodeAt(0);
    this.numbers = new Float64Array(readers.length);
    this.texts = readers.map(() => undefined);
    this.isNumeric = readers.map(({ kind }) => kind === 'number');
  }

  /** Returns the numbers of characters and lines consumed. `addRow` allocates the row index for a line. */
  parseRows(text: string, firstLine: number, addRow: (line: number) => number): { offset: number; lineCount: number } {
    const { readers, numbers, texts } = this;
    let [offset, lineCount] = [0, 0];
    for (; offset < text.length; lineCount++) {
      const firstCode = text.charCodeAt(offset);
      const end = firstCode === LF || firstCode === CR ? offset : this.parseLine(text, offset);
      if (end < 0) break;
      if (end > offset) {
        const row = addRow(firstLine + lineCount);
        for (let index = 0; index < readers.length; index++) {
          const cell = texts[index];
          if (cell === undefined) readers[index].values[row] = numbers[index];
          else readers[index].storeCell(row, cell);
        }
      }
      offset = end + (text.charCodeAt(end) === CR && text.charCodeAt(end + 1) === LF ? 2 : 1);
    }
    return { offset, lineCount };
  }

  /**
   * Returns the line's end offset, or -1 unless it has one cell per column, a number, and no comment or summary prefix.
   */
  private parseLine(text: string, start: number): number {
    const { delimiter, decimalMark, numbers, texts, isNumeric } = this;
    const isSpaceDelimited = delimiter === SPACE;
    const alternateDelimiter = isSpaceDelimited ? TAB : delimiter;
    let offset = start;
    let code = text.charCodeAt(offset);
    let hasNumber = false;
    for (let column = 0; column < numbers.length; column++) {
      if (column > 0) {
        if (code !== delimiter && code !== alternateDelimiter) return -1;
        code = text.charCodeAt(++offset);
      }
      while (code === SPACE || (isSpaceDelimited && code === TAB)) code = text.charCodeAt(++offset);
      const cellStart = offset;
      const sign = code === MINUS ? -1 : 1;
      if (sign < 0) code = text.charCodeAt(++offset);
      let [mantissa, digitCount, integerDigitCount] = [0, 0, -1];
      for (; ; code = text.charCodeAt(++offset)) {
        if (code >= ZERO && code <= ZERO + 9) {
          mantissa = 10 * mantissa + (code - ZERO);
          digitCount++;
        } else if (code === decimalMark && integerDigitCount < 0) integerDigitCount = digitCount;
        else break;
      }
      const numberEnd = offset;
      // Beyond the end of `text`, `code` is NaN, which also terminates a cell.
      while (code >= 0 && code !== delimiter && code !== alternateDelimiter && code !== LF && code !== CR)
        code = text.charCodeAt(++offset);
      hasNumber ||= digitCount > 0 && isNumeric[column];
      if (offset === numberEnd && digitCount > 0 && digitCount <= EXACT_DIGITS && isNumeric[column]) {
        numbers[column] = (sign * mantissa) / POWERS_OF_TEN[integerDigitCount < 0 ? 0 : digitCount - integerDigitCount];
        texts[column] = undefined;
        continue;
      }
      const isQuoted =
        text.charCodeAt(cellStart) === QUOTE && text.charCodeAt(offset - 1) === QUOTE && offset - cellStart > 2;
      const cellText = isQuoted ? text.slice(cellStart + 1, offset - 1) : text.slice(cellStart, offset);
      if (cellText.includes('"') || (isSpaceDelimited && cellText === '')) return -1;
      texts[column] = cellText.trim();
    }
    while (isSpaceDelimited && (code === SPACE || code === TAB)) code = text.charCodeAt(++offset);
    const isLineEnd = code === LF || code === CR || offset >= text.length;
    return isLineEnd && hasNumber && !(texts[0] && NON_DATA_PREFIX.test(texts[0])) ? offset : -1;
  }
}
