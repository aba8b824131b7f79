import Papa from 'papaparse';
import { failAtLine } from './source.ts';

export interface Row {
  /** 1-based line number at which the row starts. */
  line: number;
  /** Trimmed and unquoted. */
  cells: string[];
}

export interface Table {
  /** A space represents any run of spaces and tabs. */
  delimiter: string;
  /** Rows may differ in length: title and `#` comment rows are included. */
  rows: Row[];
}

/** In order of priority for ties: a comma may be a decimal mark, and a space may be part of a name. */
const DELIMITERS = ['\t', ';', ',', '|', ' '];
const QUOTED_CELL = /(?<=^|[\s;,|])"[^"]*(?:""[^"]*)*"(?=$|[\s;,|])/g;
const SAMPLE_ROWS = 50;
const SAMPLE_LENGTH = 2 ** 19;

function trimCell(cell: string): string {
  // Papa recognizes a quote only directly after the delimiter, but hand-written files contain `a, "b"`.
  return cell.startsWith(' "') ? cell.trim().replace(/^"(.*)"$/, '$1') : cell.trim();
}

/** Calls `visit` for each non-empty row, until it returns false. */
function forEachRow(text: string, delimiter: string, visit: (row: Row, hasValidQuotes: boolean) => boolean): void {
  const isSpaceDelimited = delimiter === ' ';
  let line = 1;
  Papa.parse<string[]>(isSpaceDelimited ? text.replaceAll('\t', ' ') : text, {
    delimiter,
    newline: '\n',
    // The fast mode splits the whole text into lines before the first step.
    fastMode: false,
    step({ data, errors }, parser) {
      const cells = (isSpaceDelimited ? data.filter(Boolean) : data).map(trimCell);
      if (cells.some(Boolean) && !visit({ line, cells }, errors.length === 0)) parser.abort();
      line++;
      for (const cell of data) if (cell.includes('\n')) line += cell.split('\n').length - 1;
    },
  });
}

/** The largest number of sampled rows that `delimiter` splits into the same number of cells. */
function scoreDelimiter(sample: string, delimiter: string): number {
  const rowsByWidth = new Map<number, number>();
  let rowCount = 0;
  forEachRow(sample, delimiter, ({ cells }, hasValidQuotes) => {
    if (cells[0].startsWith('#')) return true;
    if (hasValidQuotes && cells.length > 1) rowsByWidth.set(cells.length, (rowsByWidth.get(cells.length) ?? 0) + 1);
    return ++rowCount < SAMPLE_ROWS;
  });
  return Math.max(0, ...rowsByWidth.values());
}

function findDelimiter(text: string): string {
  // Delimiters inside quoted cells do not count.
  const sample = text.slice(0, SAMPLE_LENGTH).replace(QUOTED_CELL, 'x');
  const scores = DELIMITERS.map((delimiter) => scoreDelimiter(sample, delimiter));
  // A title row, or a header without a corner cell, must not make a lower-priority delimiter win.
  const bestScore = Math.max(...scores);
  return DELIMITERS[scores.findIndex((score) => score === bestScore || (score > 1 && score >= 0.6 * bestScore))];
}

/**
 * Splits delimited text into rows, detecting the delimiter. Empty rows and trailing empty columns are omitted. Throws
 * as soon as the cell count exceeds `maxCells`, to bound memory.
 */
export function readTable(input: string, maxCells = Infinity): Table {
  const normalizedText = input.replace(/\r\n?/g, '\n');
  // Excel's delimiter declaration.
  const declaration = /^"?sep=([^"\n])"?(?=\n)/i.exec(normalizedText);
  const text = normalizedText.slice(declaration?.[0].length);
  const delimiter = declaration?.[1] ?? findDelimiter(text);
  const rows: Row[] = [];
  let width = 0;
  let cellCount = 0;
  forEachRow(text, delimiter, (row, hasValidQuotes) => {
    if (!hasValidQuotes)
      failAtLine(row.line, 'A quote is not closed where its cell ends. Inside quotes, write a quote as "".');
    cellCount += row.cells.length;
    if (cellCount > maxCells) failAtLine(row.line, `The table exceeds the limit of ${maxCells} cells.`);
    width = Math.max(width, row.cells.findLastIndex(Boolean) + 1);
    rows.push(row);
    return true;
  });
  for (const { cells } of rows) if (cells.length > width) cells.length = width;
  return { delimiter, rows };
}
