import { group, max, range } from 'd3-array';
import { indexNodes } from '../core/graph.ts';
import type { Region } from '../formats/study/index.ts';
import {
  drawLinkGroup,
  EDGE_STYLES,
  type EdgeStyle,
  isClickableLink,
  LINK_KINDS,
  type Link,
  SHAPES,
  sortByDrawingOrder,
} from './edge-styles.ts';
import { type Content, type Markup, markup } from './markup.ts';
import { abbreviateNames } from './names.ts';
import { type Drawing, estimateTextWidth, GRID_COLOR, MUTED_COLOR, TEXT_COLOR, translateContent } from './svg.ts';

/** Up to this node count each node has its own row and column. Covers a 400-region brain atlas. */
const MAX_UNMERGED_NODES = 450;
/** Above MAX_UNMERGED_NODES, consecutive nodes are merged into this many rows, which bounds the figure's size. */
const MERGED_ROW_COUNT = 150;
/** Above this link count, marks are merged into one path per kind, without tooltips. */
const MAX_SEPARATE_MARKS = 4000;
const CELL_SIZE = 10;
/** The smallest legible font size. With smaller cells, only some rows are labeled. */
const MIN_FONT_SIZE = 7;
const DEFAULT_NETWORK = 'other';

export interface MatrixNodes {
  nodes: string[];
  /** Determines the order and the labels of the rows and columns. */
  regions?: Region[];
}

export function hasSeparateMarks(nodes: string[], links: Link[]): boolean {
  return nodes.length <= MAX_UNMERGED_NODES && links.length <= MAX_SEPARATE_MARKS;
}

/** Returns a function that draws cells of a matrix with `rowCount` rows and these `links`. */
function createCellRenderer(rowCount: number, links: Link[]): (cells: number[], style: EdgeStyle) => Markup {
  const getCellCenter = (row: number): number => (row + 0.5) * CELL_SIZE;
  const hasOverlay = links.some(({ kind }) => kind !== 'directed');
  return (cells, { shape, tint, color }) => {
    // Cells of a few pixels are drawn as filled squares, and only the color distinguishes the kinds.
    const outline = SHAPES[rowCount > MERGED_ROW_COUNT ? 'block' : shape];
    const path = cells.map(
      (cell) => `M${getCellCenter(cell % rowCount)} ${getCellCenter(Math.floor(cell / rowCount))}${outline}`,
    );
    return markup`<path d="${path.join('')}" fill="${(hasOverlay && tint) || color}"/>`;
  };
}

const getNodesPerRow = (nodes: string[]): number =>
  nodes.length <= MAX_UNMERGED_NODES ? 1 : Math.ceil(nodes.length / MERGED_ROW_COUNT);

/** For the legend of a matrix. */
export function drawCellSymbol(style: EdgeStyle, nodes: string[], links: Link[]): Markup {
  return translateContent(
    12,
    -5,
    createCellRenderer(Math.ceil(nodes.length / getNodesPerRow(nodes)), links)([0], style),
  );
}

/** Each network with its nodes, in the order in which they first occur. Nodes without one come last. */
function groupByNetwork({ nodes, regions = [] }: MatrixNodes): [network: string, members: string[]][] {
  const networks = new Map(regions.flatMap(({ node, network }) => (network ? [[node, network]] : [])));
  if (networks.size === 0) return [['', nodes]];
  const blocks = [...group(nodes, (name) => networks.get(name) ?? DEFAULT_NETWORK)];
  return blocks.sort(([a], [b]) => Number(a === DEFAULT_NETWORK) - Number(b === DEFAULT_NETWORK));
}

/** Draws `text` at `position` on both axes, at distance `offset` from the matrix. */
function drawAxisLabels(position: number, offset: number, fontSize: number, text: string): Markup {
  const y = position + fontSize / 3;
  return markup`<text x="${-offset}" y="${y}" text-anchor="end">${text}</text><text transform="rotate(-90)" x="${offset}" y="${y}">${text}</text>`;
}

/** Shades, outlines and labels each network's diagonal block. `nodeSize` is the width of one node. */
function drawNetworkBlocks(
  blocks: [string, string[]][],
  nodeSize: number,
  sideLength: number,
  offset: number,
  fontSize: number,
): Markup {
  const names = abbreviateNames(blocks.map(([network]) => network));
  let end = 0;
  let labelPosition = -Infinity;
  const parts = blocks.map(([, members], index) => {
    const [start, length] = [end, members.length * nodeSize];
    end += length;
    // Labels of adjacent small blocks are kept `fontSize` apart, so that they do not overlap.
    labelPosition = Math.max(start + length / 2, labelPosition + fontSize);
    return markup`<rect x="${start}" y="${start}" width="${length}" height="${length}" fill="#eef2f7"/><path d="M${-offset} ${start}H${sideLength}M${start} ${-offset}V${sideLength}" stroke="${MUTED_COLOR}" stroke-width="0.6"/>${drawAxisLabels(labelPosition, offset + 2, fontSize, names[index])}`;
  });
  return markup`<g font-size="${fontSize}" font-weight="bold" fill="${TEXT_COLOR}">${parts}</g>`;
}

/** A row for each source and a column for each target. */
export function drawMatrix(matrix: MatrixNodes, links: Link[], isClickable = false): Drawing {
  const { nodes, regions = [] } = matrix;
  const blocks = groupByNetwork(matrix);
  const isGrouped = blocks[0][0] !== '';
  const orderedNodes = blocks.flatMap(([, members]) => members);
  const [nodeIndexes, orderedIndexes] = [indexNodes(nodes), indexNodes(orderedNodes)];
  const nodesPerRow = getNodesPerRow(nodes);
  const rowCount = Math.ceil(nodes.length / nodesPerRow);
  const drawCells = createCellRenderer(rowCount, links);
  const getCells = ({ edge, isBidirected, kind }: Link): number[] => {
    const [from, to] = edge.map((name) => Math.floor((orderedIndexes.get(name) as number) / nodesPerRow));
    return isBidirected || EDGE_STYLES[kind].isUndirected
      ? [from * rowCount + to, to * rowCount + from]
      : [from * rowCount + to];
  };
  const drawHitArea = (cell: number): Markup =>
    markup`<rect class="target" x="${(cell % rowCount) * CELL_SIZE}" y="${Math.floor(cell / rowCount) * CELL_SIZE}" width="${CELL_SIZE}" height="${CELL_SIZE}" fill="none" pointer-events="all"/>`;
  const drawSeparateMark = (link: Link): Markup =>
    drawLinkGroup(link, nodeIndexes, [
      drawCells(getCells(link), EDGE_STYLES[link.kind]),
      isClickable && isClickableLink(link) && getCells(link).map(drawHitArea),
    ]);
  const drawMergedMarks = (): Content => {
    const linksByKind = group(links, ({ kind }) => kind);
    return LINK_KINDS.map((kind) => {
      const cells = new Set((linksByKind.get(kind) ?? []).flatMap(getCells));
      return cells.size > 0 && drawCells([...cells], EDGE_STYLES[kind]);
    });
  };

  const cellSize = nodesPerRow > 1 ? 4 : Math.max(Math.min(30, 500 / rowCount), Math.min(9, 1000 / rowCount));
  const sideLength = rowCount * cellSize;
  const hasSparseLabels = cellSize < MIN_FONT_SIZE;
  const stride = !hasSparseLabels ? 1 : rowCount > MERGED_ROW_COUNT ? 10 : 5;
  const fontSize = Math.min(12, Math.max(MIN_FONT_SIZE, cellSize * stride * 0.85));
  const labels = new Map(regions.map(({ node, label }) => [node, label]));
  const names = abbreviateNames(orderedNodes.map((name) => labels.get(name) ?? name));
  const labeledRows = hasSparseLabels && isGrouped ? [] : range(0, rowCount, stride);
  const labelWidth = 5 + (max(labeledRows, (row) => estimateTextWidth(names[row * nodesPerRow], fontSize)) ?? 0);
  const networkFontSize = rowCount > 50 ? 15 : 12;
  const networkLabelWidth =
    max(abbreviateNames(blocks.map(([network]) => network)), (name) =>
      estimateTextWidth(name, networkFontSize * 1.1),
    ) ?? 0;
  const margin = 23 + labelWidth + networkLabelWidth;
  const gridLines = range(
    0,
    hasSparseLabels && isGrouped ? 0 : rowCount + 1,
    rowCount > 50 ? Math.max(5, stride) : 1,
  ).map((row) => markup`M0 ${row * cellSize}H${sideLength}M${row * cellSize} 0V${sideLength}`);
  const axisSuffix = nodesPerRow > 1 ? ` (${nodesPerRow} nodes a line)` : '';
  const content = markup`${isGrouped && drawNetworkBlocks(blocks, cellSize / nodesPerRow, sideLength, labelWidth, networkFontSize)}<path d="${gridLines}M0 0H${sideLength}V${sideLength}H0z" fill="none" stroke="${GRID_COLOR}"/>
<g font-size="${fontSize}">${labeledRows.map((row) => drawAxisLabels((row + 0.5) * cellSize, 5, fontSize, names[row * nodesPerRow]))}</g>
<g fill="${MUTED_COLOR}" text-anchor="middle"><text x="${sideLength / 2}" y="${14 - margin}">to${axisSuffix}</text><text transform="rotate(-90)" x="${-sideLength / 2}" y="${14 - margin}">from${axisSuffix}</text></g>
<g transform="scale(${String(cellSize / CELL_SIZE)})">${hasSeparateMarks(nodes, links) ? sortByDrawingOrder(links).map(drawSeparateMark) : drawMergedMarks()}</g>`;
  return {
    width: margin + sideLength + 10,
    height: margin + sideLength + 10,
    content: translateContent(margin, margin, content),
  };
}
