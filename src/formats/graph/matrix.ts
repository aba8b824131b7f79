import { quote } from '../../core/errors.ts';
import { formatEdge, type Graph, indexNodes } from '../../core/graph.ts';
import type { Row } from '../table.ts';
import { decodeNameCell, MISSING_VALUE_NOTE, NONZERO_VALUE_NOTE, parseCellValue } from './cells.ts';
import type { ReadContext } from './format.ts';
import { type GraphBuilder, normalizeName } from './graph-builder.ts';
import { type Convention, CPDAG, detectConvention, matchesConvention, PLAIN_MATRIX_HINT } from './matrix-codes.ts';
import { type AddEdge, declareSlices } from './time-slices.ts';

/** A table split into header and data rows. */
export interface MatrixLayout {
  /** The names of the columns. */
  header?: string[];
  /** Line number of the header, or else of the first row. */
  line: number;
  rows: Row[];
  /** Whether each row starts with its name. */
  hasRowLabels: boolean;
}

export const isName = (cell: string): boolean => cell !== '' && parseCellValue(cell) === undefined;

/** True for generated names: 0, 1, 2… or 1, 2, 3…, or V1, V2, V3… */
function areSequentialNames(names: string[]): boolean {
  return [0, 1].some((firstNumber) =>
    names.every((name, position) => name.replace(/^[VX]/, '') === `${position + firstNumber}`),
  );
}

/** Returns the layout of `allRows` if they form a square matrix. */
export function detectMatrixLayout(allRows: Row[], width: number): MatrixLayout | undefined {
  const [{ cells: firstRowCells, line }, ...otherRows] = allRows;
  // A numeric corner cell, common in MATLAB exports, is detectable only by equal row and column labels.
  const hasNumericLabels =
    width > 3 &&
    new Set(firstRowCells).size >= width - 1 &&
    otherRows.every(({ cells }, position) => cells[0] === firstRowCells[position + 1]);
  // Values repeat and names do not, so an empty or invalid first cell alone does not imply a header.
  const headings = firstRowCells.slice(1);
  const hasHeader = headings.some(isName) || (!headings.includes('') && new Set(headings).size === headings.length);
  const hasCornerCell =
    width > 1 &&
    firstRowCells.length === width &&
    hasHeader &&
    (firstRowCells[0] === '' || isName(firstRowCells[0]) || hasNumericLabels);
  const candidates: (Omit<MatrixLayout, 'line'> | false)[] = [
    allRows.length === width && hasCornerCell && { header: headings, rows: otherRows, hasRowLabels: true },
    firstRowCells.length === width - 1 &&
      allRows.length === width && { header: firstRowCells, rows: otherRows, hasRowLabels: true },
    allRows.length === width + 1 &&
      firstRowCells[0] !== '' &&
      (firstRowCells.some(isName) || areSequentialNames(firstRowCells)) && {
        header: firstRowCells,
        rows: otherRows,
        hasRowLabels: false,
      },
    allRows.length === width - 1 &&
      allRows.every(({ cells }) => isName(cells[0])) && { rows: allRows, hasRowLabels: true },
    allRows.length === width && { rows: allRows, hasRowLabels: false },
  ];
  // An edge list can be square too, but its targets are names. A larger table with a non-numeric cell is an invalid
  // matrix.
  const matchedLayout = candidates.find(
    (layout) =>
      layout && (width > 3 || !layout.rows.some(({ cells }) => cells.slice(Number(layout.hasRowLabels)).some(isName))),
  );
  return matchedLayout ? { ...matchedLayout, line } : undefined;
}

/** Returns the node names, and the rows sorted to match them. */
function alignRowsToColumns(
  { header, rows, hasRowLabels }: MatrixLayout,
  builder: GraphBuilder,
): { names: string[]; rows: Row[] } {
  const columns = header?.map(decodeNameCell);
  const labels = hasRowLabels ? rows.map(({ cells }) => decodeNameCell(cells[0])) : undefined;
  if (!columns || !labels) return { names: columns ?? labels ?? rows.map((_, position) => `X${position + 1}`), rows };
  const indexByLabel = indexNodes([...labels.map(normalizeName), ...labels]);
  const order = columns.map(
    (name) => (indexByLabel.get(name) ?? indexByLabel.get(normalizeName(name)) ?? Number.NaN) % rows.length,
  );
  const unmatchedColumn = columns.find(
    (_, position) => Number.isNaN(order[position]) || order.indexOf(order[position]) < position,
  );
  if (unmatchedColumn === undefined)
    return { names: order.map((position) => labels[position]), rows: order.map((position) => rows[position]) };
  if (areSequentialNames(labels)) return { names: columns, rows };
  if (areSequentialNames(columns)) return { names: labels, rows };
  const unmatchedRowIndex = labels.findIndex((_, position) => !order.includes(position));
  return builder.fail(
    `The column ${quote(unmatchedColumn)} has no matching row, and the row ${quote(labels[unmatchedRowIndex])} on line ${rows[unmatchedRowIndex].line} has no column. Give both the same names, in the first row and the first column.`,
  );
}

function parseMatrixValues(rows: Row[], hasRowLabels: boolean, builder: GraphBuilder): Float64Array[] {
  return rows.map(({ line, cells }) => {
    builder.location = line;
    const valueCells = hasRowLabels ? cells.slice(1) : cells;
    if (valueCells.length !== rows.length)
      builder.fail(`This row of the matrix has ${valueCells.length} values, not ${rows.length}.`);
    return Float64Array.from(valueCells, (cell) =>
      cell === ''
        ? 0
        : (parseCellValue(cell) ??
          builder.fail(`${quote(cell)} is not a number. Write 1 for an edge, 0 for none, or NA.`)),
    );
  });
}

/** A matrix with its node names, transposed if requested. */
interface MatrixView {
  names: string[];
  getValue(i: number, j: number): number;
  getLine(i: number, j: number): number;
}

function addMarks(
  { names, getValue, getLine }: MatrixView,
  { marks }: Convention,
  addEdge: AddEdge,
  builder: GraphBuilder,
): void {
  for (const [i, from] of names.entries()) {
    if (getValue(i, i) !== 0) addEdge(from, '-->', from);
    for (let j = i + 1; j < names.length; j++) {
      if (getValue(i, j) === 0 && getValue(j, i) === 0) continue;
      builder.location = getLine(i, j);
      for (const mark of marks.get(`${getValue(i, j)} ${getValue(j, i)}`) ?? []) addEdge(from, mark, names[j]);
    }
  }
}

/**
 * Adds an edge per nonzero cell. Returns an `example` that transposition would change, and whether any edge is off the
 * diagonal.
 */
function addCells(
  { names, getValue, getLine }: MatrixView,
  addEdge: AddEdge,
  builder: GraphBuilder,
): { example?: string; hasOffDiagonalEdge: boolean } {
  let example: string | undefined;
  let hasOffDiagonalEdge = false;
  for (const [i, from] of names.entries()) {
    for (const [j, to] of names.entries()) {
      const value = getValue(i, j);
      if (value === 0) continue;
      builder.location = getLine(i, j);
      if (Number.isNaN(value)) {
        builder.addNote(MISSING_VALUE_NOTE, `${quote(from)} to ${quote(to)}`);
        addEdge(from, 'unknown directed', to);
        continue;
      }
      if (value !== 1) builder.addNote(NONZERO_VALUE_NOTE, String(value));
      addEdge(from, '-->', to);
      hasOffDiagonalEdge ||= i !== j;
      if (!getValue(j, i)) example ??= formatEdge([from, to]);
    }
  }
  return { example, hasOffDiagonalEdge };
}

function formatDirectionNote(
  { example, hasOffDiagonalEdge }: ReturnType<typeof addCells>,
  isTransposed: boolean,
): string {
  if (hasOffDiagonalEdge && !example)
    return 'The matrix is symmetric: each pair is read as two directed edges, one each way.';
  const message = `Read as a matrix with the ${isTransposed ? 'column' : 'row'} as the source${example ? `, as in ${example}` : ''}.`;
  return isTransposed
    ? message
    : `${message} LiNGAM, GIMME, pcalg's CPDAGs and the coefficients of a VAR have the column as the source: for those, add --transpose.`;
}

export function readMatrix(
  layout: MatrixLayout,
  builder: GraphBuilder,
  context: ReadContext,
  isCpdagFile: boolean,
): Graph {
  builder.location = layout.line;
  const { names, rows } = alignRowsToColumns(layout, builder);
  const addEdge = declareSlices(builder, names);
  const values = parseMatrixValues(rows, layout.hasRowLabels, builder);
  builder.location = layout.line;
  const isCpdag = isCpdagFile && !context.isFormatExplicit && matchesConvention(CPDAG, values);
  const convention = isCpdag
    ? CPDAG
    : context.isFormatExplicit
      ? undefined
      : detectConvention(values, layout.hasRowLabels, builder);
  // --transpose makes the column the source, which the CPDAG convention already does.
  const isTransposed = context.shouldTranspose() && !isCpdag;
  const cells: MatrixView = {
    names,
    getValue: (i, j) => (isTransposed ? values[j][i] : values[i][j]),
    getLine: (i, j) => rows[isTransposed ? j : i].line,
  };
  if (convention) {
    addMarks(cells, convention, addEdge, builder);
    const kind = isCpdag ? "and Tetrad's amat.cpdag, in which the row is the target" : 'matrix of marks';
    context.onNote(`Read as ${convention.tool}'s ${kind}${isTransposed ? ', transposed' : ''}. ${PLAIN_MATRIX_HINT}`);
  } else context.onNote(formatDirectionNote(addCells(cells, addEdge, builder), isTransposed));
  return builder.build();
}
