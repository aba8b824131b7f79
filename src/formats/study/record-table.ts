import { InputError, quote } from '../../core/errors.ts';
import { decodeInput } from '../input.ts';
import { normalizeName } from '../series/roles/name-patterns.ts';
import { formatTruncatedList } from '../series/sheet.ts';
import { isComment } from '../series/text/header.ts';
import { checkSize, failAtLine } from '../source.ts';
import { type Row, readTable } from '../table.ts';

const MAX_RECORDS_BYTES = 16 * 2 ** 20;
const MAX_CELLS = 2_000_000;

/** Returns a key that is equal for spellings that differ only in case, Unicode form, spacing or a final period. */
export const foldSpelling = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/(?<=\p{L})\.$/u, '');

/** A small text table with one header row, as used by BIDS. */
export class RecordTable {
  readonly names: string[];
  readonly rows: Row[];
  readonly delimiter: string;

  private constructor(names: string[], rows: Row[], delimiter: string) {
    this.names = names;
    this.rows = rows;
    this.delimiter = delimiter;
  }

  /** The header is the first row with a name that matches `headerPattern`, so title rows are skipped. */
  static async parse(input: Uint8Array | string, headerPattern: RegExp, expectedColumns: string): Promise<RecordTable> {
    checkSize(input.length, MAX_RECORDS_BYTES);
    const { rows, delimiter } = readTable(await decodeInput(input), MAX_CELLS);
    const headerIndex = rows.findIndex(({ cells }) =>
      cells.some((name) => headerPattern.test(normalizeName({ name }))),
    );
    if (headerIndex < 0) throw new InputError(`There is no header with ${expectedColumns}.`);
    const names = rows[headerIndex].cells;
    const body = rows.slice(headerIndex + 1).filter((row) => !isComment(row));
    const oversizedRow = body.find(({ cells }) => cells.slice(names.length).some(Boolean));
    if (oversizedRow)
      failAtLine(
        oversizedRow.line,
        `This row has ${oversizedRow.cells.length} cells, but the header has ${names.length}.`,
      );
    return new RecordTable(names, body, delimiter);
  }

  /** Returns the index of the column that matches the earliest of `patterns`, or -1. */
  findColumn(...patterns: RegExp[]): number {
    const indices = patterns.map((pattern) => this.names.findIndex((name) => pattern.test(normalizeName({ name }))));
    return indices.find((index) => index >= 0) ?? -1;
  }

  /** Returns a function that maps variant spellings, such as `Control` and `control`, to the first in the column. */
  createCaseNormalizer(index: number): (cell: string) => string {
    const cells = this.rows.map((row) => row.cells[index] ?? '').reverse();
    const spellings = new Map(cells.map((cell) => [foldSpelling(cell), cell]));
    return (cell) => spellings.get(foldSpelling(cell)) ?? cell;
  }

  requireColumn(name: string): number {
    const index = this.names.includes(name)
      ? this.names.indexOf(name)
      : this.names.map(foldSpelling).indexOf(foldSpelling(name));
    if (index >= 0) return index;
    throw new InputError(`There is no column ${quote(name)}, only ${formatTruncatedList(this.names.map(quote))}.`);
  }
}
