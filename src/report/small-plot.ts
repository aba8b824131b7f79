import { extent, max } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { formatTick } from './chart-frame.ts';
import { type Content, type Markup, markup } from './markup.ts';
import { estimateTextWidth, GRID_COLOR, MUTED_COLOR, PALETTE, renderSvgDocument, translateContent } from './svg.ts';

const HEIGHT = 84;
const WIDTHS = { narrow: 170, wide: 380 };
const FONT_SIZE = 10;

/** Marks at `x`. A `null` in `y` is skipped. */
export type Layer = { x: number[]; y: (number | null)[]; color?: string } & (
  | { kind: 'line' | 'thin line' | 'dots' | 'bars' }
  | { kind: 'band'; upper: number[] }
);

export interface SmallPlot {
  caption: string;
  /** The text for a screen reader. */
  label: string;
  layers: Layer[];
  /** Further values that the y axis covers. */
  coveredValues?: number[];
}

function drawLayer(layer: Layer, x: (value: number) => number, y: (value: number) => number): Content {
  const { color = PALETTE[0] } = layer;
  const listPoints = (values: Layer['y']): string[] =>
    values.flatMap((value, index) => (value === null ? [] : `${x(layer.x[index]).toFixed(1)},${y(value).toFixed(1)}`));
  const points = listPoints(layer.y);
  if (layer.kind === 'band')
    return markup`<polygon points="${[...points, ...listPoints(layer.upper).reverse()].join(' ')}" fill="${color}" fill-opacity="0.22"/>`;
  if (layer.kind === 'dots' || layer.kind === 'bars') {
    const path = points.map((point) => `M${point}${layer.kind === 'dots' ? 'h0' : `V${y(0).toFixed(1)}`}`).join('');
    return (
      points.length > 0 &&
      markup`<path d="${path}" stroke="${color}" stroke-width="4" stroke-linecap="${layer.kind === 'dots' ? 'round' : 'butt'}"/>`
    );
  }
  return markup`<polyline points="${points.join(' ')}" fill="none" stroke="${color}" stroke-width="${layer.kind === 'line' ? 1.8 : 0.7}"/>`;
}

function drawSmallPlot({ caption, label, layers, coveredValues = [] }: SmallPlot, fullWidth: number): Markup {
  const values = layers.flatMap((layer) => (layer.kind === 'band' ? [...layer.y, ...layer.upper] : layer.y));
  const [low = 0, high = 1] = extent([...values, ...coveredValues], (value) => value);
  const y = scaleLinear([low, high], [HEIGHT, 0]);
  const yTicks = y.ticks(3);
  const leftMargin = 8 + Math.max(24, max(yTicks, (tick) => estimateTextWidth(formatTick(tick), FONT_SIZE)) ?? 0);
  const width = fullWidth - leftMargin - 14;
  const [first = 0, last = 1] = extent(layers.flatMap((layer) => layer.x));
  const x = scaleLinear([first, last], [0, width]);
  const content = markup`<g font-size="${FONT_SIZE}" fill="${MUTED_COLOR}">
${yTicks.map((tick) => markup`<path d="M0 ${y(tick)}H${width}" stroke="${tick === 0 ? MUTED_COLOR : GRID_COLOR}"/><text x="-4" y="${y(tick) + 3}" text-anchor="end">${formatTick(tick)}</text>`)}
${x.ticks(fullWidth > WIDTHS.narrow ? 5 : 3).map((tick) => markup`<text x="${x(tick)}" y="${HEIGHT + 13}" text-anchor="middle">${formatTick(tick)}</text>`)}</g>
${layers.map((layer) => drawLayer(layer, x, y))}`;
  const drawing = { width: fullWidth, height: HEIGHT + 24, content: translateContent(leftMargin, 6, content) };
  return markup`<figure><figcaption>${caption}</figcaption>${renderSvgDocument(drawing, label)}</figure>`;
}

/** A grid of small plots, each with axes of its own. Two narrow plots take the width of a wide one. */
export const renderPlots = (plots: SmallPlot[], size: keyof typeof WIDTHS): Markup =>
  markup`<div class="plots${size === 'wide' && ' long'}">${plots.map((plot) => drawSmallPlot(plot, WIDTHS[size]))}</div>`;
