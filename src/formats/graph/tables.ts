import { InputError, quote } from '../../core/errors.ts';
import type { Graph } from '../../core/graph.ts';
import { failAtLine } from '../source.ts';
import { type Row, readTable } from '../table.ts';
import { findEndpointColumns, findMissingEndpoint } from './edge-columns.ts';
import { readEdgeListWithHeader, readHeaderlessEdgeList } from './edge-list.ts';
import type { GraphReader, ReadContext } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';
import { detectMatrixLayout, isName, type MatrixLayout, readMatrix } from './matrix.ts';
import { isCpdagFile } from './matrix-codes.ts';

const MAX_CELLS = 5_000_000;
const MAX_HEADER_SEARCH_ROWS = 20;

type TableKind = 'matrix' | 'edge list';

const getTrimmedLength = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;
/** A spreadsheet's `#N/A` or `#DIV/0!` is a cell. */
const isComment = ({ cells }: Row): boolean => /^#(?!N\/A$|[A-Z/0]+[!?]$)/.test(cells[0] ?? '');
/** True for the separator row under the header of a Markdown table. */
const isMarkdownSeparator = ({ cells }: Row): boolean => cells.every((cell) => /^(:?-+:?)?$/.test(cell));

/** Returns the most frequent row length; ties go to the longest. */
function computeModalWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0][0];
}

function noteSkippedRows(rows: Row[], builder: GraphBuilder): void {
  for (const { cells } of rows)
    builder.addNote('Titles and comments are skipped', quote(cells.filter(Boolean).join(' ')));
}

/** NumPy writes the names of the columns as a comment. */
function applyCommentHeader(layout: MatrixLayout, comments: Row[]): MatrixLayout {
  const comment = comments.findLast(({ line }) => line < layout.rows[0].line);
  const header = comment?.cells.map((cell, index) => (index === 0 ? cell.slice(1).trim() : cell)).filter(Boolean);
  return !layout.header && !layout.hasRowLabels && header?.length === layout.rows.length
    ? { ...layout, header }
    : layout;
}

/** True if the first two columns contain non-integer numbers, which suggests a time series. */
function containsFractions(rows: Row[]): boolean {
  return rows.some(({ cells }) => cells.slice(0, 2).some((cell) => /^[-+]?\d*[.,]\d+(e[-+]?\d+)?$/i.test(cell)));
}

/** True for more than three rows of three 0/1 cells, which suggests a matrix with a missing column. */
function isBinaryThreeColumnTable(rows: Row[]): boolean {
  return rows.length > 3 && rows.every(({ cells }) => cells.length === 3 && cells.every((cell) => /^[01]$/.test(cell)));
}

function dropEmptyColumns(rows: Row[]): void {
  const isColumnUsed: boolean[] = [];
  for (const { cells } of rows) for (const [index, cell] of cells.entries()) isColumnUsed[index] ||= cell !== '';
  if (isColumnUsed.includes(false))
    for (const row of rows) row.cells = row.cells.filter((_, index) => isColumnUsed[index]);
}

/** Finds the header of an edge list. It may be a comment, as NumPy and SNAP write it. */
function findHeader(rows: Row[]): Row | undefined {
  const candidates = rows.slice(0, MAX_HEADER_SEARCH_ROWS).filter((row) => findEndpointColumns(row.cells));
  return candidates.find((row) => !isComment(row)) ?? candidates.at(-1);
}

/** A matrix may have nodes named "source" and "target", but then they also label its rows. */
function isLabeledMatrix(layout?: MatrixLayout): boolean {
  return layout?.rows.every(({ cells }, index) => cells[0] === layout.header?.[index]) ?? false;
}

/** Throws an error that identifies the row or column that makes the table non-square, if there is one. */
function failInvalidTable(rows: Row[], width: number): never {
  const [firstRow, ...otherRows] = rows;
  const labels = new Set(otherRows.map(({ cells }) => cells[0]));
  const columns = new Set(firstRow.cells.filter(isName));
  if ([...columns].some((name) => labels.has(name))) {
    const unmatchedRow = otherRows.find(({ cells }) => !columns.has(cells[0]));
    if (unmatchedRow) {
      const row = unmatchedRow.cells[0] ? `The row ${quote(unmatchedRow.cells[0])}` : 'This row has no name, and';
      failAtLine(unmatchedRow.line, `${row} has no column in the matrix. Delete the row, or add its column.`);
    }
    const unmatchedColumn = firstRow.cells.slice(1).find((name) => !labels.has(name));
    if (unmatchedColumn)
      failAtLine(
        firstRow.line,
        `The column ${quote(unmatchedColumn)} has no row in the matrix. Delete it, or add its row.`,
      );
  }
  const raggedRow = rows.find(({ cells }) => cells.length !== width && cells !== firstRow.cells);
  if (raggedRow)
    failAtLine(
      raggedRow.line,
      `This row has ${raggedRow.cells.length} cells, and most have ${width}. Complete it or delete it.`,
    );
  return failAtLine(
    firstRow.line,
    `This table of ${rows.length} × ${width} cells is not a graph. A matrix is square, an edge list has the header source,target, and typed edges look like A -> B. For a time series, use msl learn.`,
  );
}

function readRows(allRows: Row[], context: ReadContext, kind?: TableKind, isCpdag = false): Graph {
  const builder: GraphBuilder = new GraphBuilder(context.onNote);
  const comments = allRows.filter(isComment);
  const body = allRows.filter((row) => !isComment(row));
  if (body.length === 0) builder.fail('The file contains no graph.');
  const width = computeModalWidth(body);
  const isDataRow = (row: Row): boolean => row.cells[0] === '' || getTrimmedLength(row) >= Math.max(2, width - 1);
  const titles = body.slice(0, Math.max(0, body.findIndex(isDataRow)));
  const rows = body.slice(titles.length);
  const layout = kind === 'edge list' ? undefined : detectMatrixLayout(rows, width);
  const header = kind === 'matrix' || isLabeledMatrix(layout) ? undefined : findHeader(allRows);
  if (header) {
    noteSkippedRows(
      [...comments.filter((row) => row !== header), ...body.filter(({ line }) => line < header.line)],
      builder,
    );
    return readEdgeListWithHeader(
      header,
      body.filter(({ line }) => line > header.line),
      builder,
      context,
    );
  }
  noteSkippedRows([...comments, ...titles], builder);
  const missingEndpoint = layout ? undefined : findMissingEndpoint(rows[0].cells);
  if (missingEndpoint)
    failAtLine(
      rows[0].line,
      `The header has no column for the ${missingEndpoint}. Add one, headed ${missingEndpoint}.`,
    );
  if (layout) return readMatrix(applyCommentHeader(layout, comments), builder, context, isCpdag);
  if (
    kind !== 'matrix' &&
    (width === 2 || width === 3) &&
    !containsFractions(rows) &&
    (kind || !isBinaryThreeColumnTable(rows))
  ) {
    return readHeaderlessEdgeList(rows, builder, context);
  }
  return failInvalidTable(rows, width);
}

export function createTableReader(kind?: TableKind): GraphReader {
  return (text, context) => {
    const rows = readTable(text, MAX_CELLS).rows.filter((row) => !isMarkdownSeparator(row));
    dropEmptyColumns(rows);
    return readRows(rows, context, kind, isCpdagFile(text, context.file));
  };
}

/** Reads a JSON matrix. Error messages report the row number as the line. */
export function readJsonRows(data: unknown[][], context: ReadContext): Graph {
  if (
    !data.every(
      (row) => row.length === data.length && row.every((value) => ['number', 'boolean'].includes(typeof value)),
    )
  ) {
    throw new InputError(
      'A list of lists must be a square matrix of numbers. Give edges as {"nodes": [...], "directed": [...]}.',
    );
  }
  return readRows(
    data.map((row, index) => ({ line: index + 1, cells: row.map(String) })),
    context,
    'matrix',
  );
}
