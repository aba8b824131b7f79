import { quote } from '../../core/errors.ts';
import { formatEdge, type Graph } from '../../core/graph.ts';
import { failAtLine } from '../source.ts';
import type { Row } from '../table.ts';
import { addAttributedEdge } from './attributes.ts';
import { decodeNameCell, MISSING_VALUE_NOTE, NONZERO_VALUE_NOTE, parseCellValue } from './cells.ts';
import { findEndpointColumns, normalizeHeading } from './edge-columns.ts';
import type { ReadContext } from './format.ts';
import type { GraphBuilder } from './graph-builder.ts';
import { isEdgeType } from './marks.ts';

const VALUE_HEADING = /^(weight|value|sign|strength|present|exists|edge|label|coef|coefficient|score|freq)$/;
const HEADING_ALIASES = new Map([
  ['timelagofi', 'lag'],
  ['linktypeij', 'type'],
]);

/** Returns whether the value in `cell` marks the edge as present, or undefined if the value is missing. */
function parsePresence(cell: string, builder: GraphBuilder): boolean | undefined {
  const value = parseCellValue(cell) ?? 1;
  if (Number.isNaN(value)) return undefined;
  if (value !== 0 && !/^(1([.,]0*)?|true|yes)$/i.test(cell)) {
    builder.addNote(NONZERO_VALUE_NOTE, quote(cell));
  }
  return value !== 0;
}

function selectGraphRows(rows: Row[], column: number, { selectGraph }: ReadContext): Row[] {
  if (column < 0) return rows;
  const selectedGraph = selectGraph([...new Set(rows.map(({ cells }) => cells[column]))]);
  return rows.filter(({ cells }) => cells[column] === selectedGraph);
}

/** Reads `rows` under `header`. `endpointColumns` holds the source and target column indices. */
function readEdgeList(
  header: string[],
  endpointColumns: number[],
  rows: Row[],
  builder: GraphBuilder,
  context: ReadContext,
): Graph {
  const keys = header.map(normalizeHeading);
  const [graphColumn, valueColumn] = [keys.indexOf('graph'), keys.findIndex((key) => VALUE_HEADING.test(key))];
  const attributeColumns = keys.flatMap((key, index) =>
    key === '' || index === graphColumn || endpointColumns.includes(index) ? [] : [index],
  );
  // R's write.table omits the heading of the row name column.
  const columnOffset = Number(
    rows.length > 0 &&
      rows.every(({ cells }, index) => cells.length === header.length + 1 && cells[0] === `${index + 1}`),
  );
  for (const row of selectGraphRows(rows, graphColumn < 0 ? -1 : graphColumn + columnOffset, context)) {
    builder.location = row.line;
    const cells = columnOffset ? row.cells.slice(1) : row.cells;
    if (cells.slice(header.length).some(Boolean)) {
      builder.fail(
        `This row has more cells than the ${header.length} headings. Put quotes around a name with a separator.`,
      );
    }
    if (cells.length === header.length && cells.every((cell, index) => cell === header[index])) {
      builder.addNote('A repeated header is skipped', `line ${row.line}`);
      continue;
    }
    const [from, to] = endpointColumns.map((index) => decodeNameCell(cells[index]));
    const isIsolatedNode = cells.includes('node') || cells.filter(Boolean).length === 1;
    if (from === '' || (to === '' && !isIsolatedNode))
      builder.fail(`This row has no ${from ? 'target' : 'source'}. Complete it or delete it.`);
    builder.addNode(from);
    if (to === '') {
      if (!cells.includes('node')) builder.addNote('A row without a target is read as an isolated node', quote(from));
      continue;
    }
    builder.addNode(to);
    const attributes = new Map<string, string>();
    let isPresent: boolean | undefined = true;
    for (const index of attributeColumns) {
      const cell = cells[index] ?? '';
      if (index === valueColumn && (parseCellValue(cell) !== undefined || /^[-+]$/.test(cell)))
        isPresent = parsePresence(cell, builder);
      else attributes.set(HEADING_ALIASES.get(keys[index]) ?? header[index], cell);
    }
    if (isPresent === false) {
      builder.addNote('A value of 0 is read as no edge', formatEdge([from, to]));
      continue;
    }
    if (isPresent === undefined) builder.addNote(MISSING_VALUE_NOTE, `line ${row.line}`);
    addAttributedEdge(builder, { from, to, isUnknown: !isPresent }, attributes);
  }
  return builder.build();
}

function failAmbiguousHeader({ line, cells }: Row, builder: GraphBuilder): never {
  builder.location = line;
  return builder.fail(`Is ${quote(cells.join(' '))} a header or an edge? Make the first line source,target.`);
}

export function readEdgeListWithHeader(header: Row, rows: Row[], builder: GraphBuilder, context: ReadContext): Graph {
  const cells = header.cells[0] === '#' ? header.cells.slice(1) : header.cells;
  const endpointColumns = findEndpointColumns(cells) as number[];
  if (rows.length === 0) failAtLine(header.line, 'No edges follow this header.');
  // `gene1,gene2` followed by `gene2,gene7` may be an edge instead of a header.
  const stem = /^(node|var|variable|gene)[1a]$/.exec(normalizeHeading(cells[endpointColumns[0]]))?.[1];
  if (stem && normalizeHeading(rows[0]?.cells[endpointColumns[0]] ?? '').startsWith(stem))
    failAmbiguousHeader(header, builder);
  return readEdgeList(cells, endpointColumns, rows, builder, context);
}

/**
 * True if the first row may be an unrecognized header: its names occur in no other row, while other rows share names.
 */
function isPossibleHeader([firstRow, ...otherRows]: Row[], endpointColumns: number[]): boolean {
  const names = new Set(otherRows.flatMap(({ cells }) => endpointColumns.map((index) => cells[index])));
  return names.size < 2 * otherRows.length && !endpointColumns.some((index) => names.has(firstRow.cells[index]));
}

/** In `1 2 3` beside `2 3`, the third cell may be a second target. */
function rejectAdjacencyList(rows: Row[]): void {
  if (rows.every(({ cells }) => cells[2])) return;
  const names = new Set(rows.flatMap(({ cells }) => cells.slice(0, 2)));
  const ambiguousRow = rows.find(({ cells }) => names.has(cells[2]));
  if (ambiguousRow) {
    failAtLine(
      ambiguousRow.line,
      `Is ${quote(ambiguousRow.cells[2])} a value or a second target? Give each edge its own row, under the header source,target or source,target,weight.`,
    );
  }
}

/** Reads rows such as `A,B`, `A,B,1`, `A,B,bidirected` or `A,->,B` that have no recognized header. */
export function readHeaderlessEdgeList(rows: Row[], builder: GraphBuilder, context: ReadContext): Graph {
  const hasTypeInMiddle = rows.every(({ cells }) => isEdgeType(cells[1] ?? ''));
  const endpointColumns = hasTypeInMiddle ? [0, 2] : [0, 1];
  if (isPossibleHeader(rows, endpointColumns)) failAmbiguousHeader(rows[0], builder);
  // Without a header, an isolated node is indistinguishable from a stray line.
  const singleCellRow = rows.find(({ cells }) => cells.length === 1);
  if (singleCellRow)
    failAtLine(singleCellRow.line, `Expected a source and a target, but found ${quote(singleCellRow.cells[0])}.`);
  if (hasTypeInMiddle) return readEdgeList(['source', 'type', 'target'], endpointColumns, rows, builder, context);
  const invalidRow = rows.find(
    ({ cells: [, , thirdCell] }) =>
      thirdCell && !isEdgeType(thirdCell) && parseCellValue(thirdCell) === undefined && !/^[-+]$/.test(thirdCell),
  );
  if (invalidRow) {
    failAtLine(
      invalidRow.line,
      `The third cell, ${quote(invalidRow.cells[2])}, is neither a number nor a type of edge. Add a header, such as source,target,note; for a time series, use msl learn.`,
    );
  }
  rejectAdjacencyList(rows);
  context.onNote('There is no header: the first column is read as the source, the second as the target.');
  return readEdgeList(['source', 'target', 'edge'], endpointColumns, rows, builder, context);
}
