import { extent, group, max } from 'd3-array';
import { scaleBand, scaleLinear, scaleLog } from 'd3-scale';
import { type Content, type Markup, markup } from './markup.ts';
import {
  drawLegend,
  estimateTextWidth,
  GRID_COLOR,
  type LegendEntry,
  MUTED_COLOR,
  PALETTE,
  renderSvgDocument,
  translateContent,
} from './svg.ts';

/** One observation. Categories, series and facets appear in the order in which they first occur. */
export interface Point {
  x: string | number;
  y: number;
  /** Determines the color and the legend entry. */
  series?: string;
  /** Each distinct value gets a panel. All panels share the y axis. */
  facet?: string;
  /** The true value is at least `y`, as when a run hit its limit. Box plots and lines mark it. */
  censored?: boolean;
}

export interface Axis {
  label: string;
  /** On a log axis, values ≤ 0 are clamped to the minimum. */
  log?: boolean;
  format?: (value: number) => string;
  /** Default: round numbers around the data, from zero on a linear y axis. */
  domain?: [number, number];
}

export interface ChartOptions {
  title?: string;
  x: Axis;
  y: Axis;
  /** The order of the series, which also fixes their colours across charts. */
  series?: string[];
  /** The legend label of censored points. Default: "hit the limit". */
  censoredLabel?: string;
  /** The size of one panel. Default: 560 × 260, or 320 × 220 with facets. */
  width?: number;
  height?: number;
  /** Panels in a row. Default 3. */
  columns?: number;
}

export interface Facet {
  points: Point[];
  /** Maps a category to its center coordinate, or a number to its coordinate. */
  x: (value: Point['x']) => number;
  y: (value: number) => number;
  /** The width of one category. */
  bandWidth: number;
  series: string[];
}

export interface Marks {
  /** True if numeric x values use a continuous scale instead of a band scale. */
  isContinuous?: boolean;
  /** The values that the y axis must cover. */
  yValues: number[];
  draw: (facet: Facet) => Content;
  drawLegendSymbol: (seriesIndex: number) => Markup;
}

interface Scale<Value> {
  toCoordinate: (value: Value) => number;
  ticks: { position: number; label: string }[];
}

export const getSeriesName = (point: Point): string => point.series ?? '';
export const getSeriesColor = (seriesIndex: number): string => PALETTE[seriesIndex % PALETTE.length];

export function drawCensoredMark(x: number, y: number, color: string): Markup {
  return markup`<path d="M${x} ${y - 5}l4.5 8h-9z" fill="#fff" stroke="${color}" stroke-width="1.3"/>`;
}

export function formatTick(value: number): string {
  const magnitude = Math.abs(value);
  if (magnitude === 0 || (magnitude >= 1e-4 && magnitude < 1e6))
    return value.toLocaleString('en', { maximumSignificantDigits: 6 });
  const [digits, exponent] = value.toExponential(2).split('e');
  const superscript = [...String(Number(exponent))].map((character) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(character)] ?? '⁻').join('');
  return `${Number(digits) === 1 ? '' : `${Number(digits)}×`}10${superscript}`;
}

function createNumericScale(values: number[], axis: Axis, range: [number, number]): Scale<number> {
  const [minimum = 1, maximum = 1] = axis.domain ?? extent(axis.log ? values.filter((value) => value > 0) : values);
  const domain = minimum < maximum ? [minimum, maximum] : [minimum, axis.log ? minimum * 10 : minimum + 1];
  const scale = (axis.log ? scaleLog() : scaleLinear()).domain(domain).range(range).clamp(true);
  if (!axis.domain) scale.nice(6);
  // A log axis has ticks only at powers of ten, if there are at least two.
  const powers = scale.ticks(7).filter((tick) => Math.abs(Math.log10(tick) - Math.round(Math.log10(tick))) < 1e-9);
  const ticks = axis.log && powers.length > 1 ? powers : scale.ticks(6);
  return {
    toCoordinate: (value) => scale(value),
    ticks: ticks.map((tick) => ({ position: scale(tick), label: (axis.format ?? formatTick)(tick) })),
  };
}

function createXScale(
  points: Point[],
  axis: Axis,
  width: number,
  isContinuous = false,
): Scale<Point['x']> & { bandWidth: number } {
  const values = [...new Set(points.map(({ x }) => x))];
  const bandScale = scaleBand<Point['x']>(values, [0, width]);
  let toCoordinate = (value: Point['x']): number => (bandScale(value) as number) + bandScale.bandwidth() / 2;
  if (isContinuous && values.every((value) => typeof value === 'number')) {
    const domain = axis.domain ?? (extent(values) as [number, number]);
    const scale = createNumericScale(values, { ...axis, domain }, [16, width - 16]);
    toCoordinate = (value) => scale.toCoordinate(value as number);
    if (values.length > 10) return { toCoordinate, ticks: scale.ticks, bandWidth: 0 };
  }
  const formatLabel = (value: Point['x']): string =>
    typeof value === 'number' ? (axis.format ?? formatTick)(value) : value;
  return {
    toCoordinate,
    ticks: values.map((value) => ({ position: toCoordinate(value), label: formatLabel(value) })),
    bandWidth: bandScale.bandwidth(),
  };
}

const getMaxLabelWidth = ({ ticks }: Pick<Scale<never>, 'ticks'>): number =>
  max(ticks, ({ label }) => estimateTextWidth(label, 11)) ?? 0;

/** Draws the title, legend, panels and axes around the marks. */
export function drawChart(points: Point[], options: ChartOptions, marks: Marks): string {
  const facets = [...group(points, ({ facet }) => facet ?? '')];
  const { width = facets.length > 1 ? 320 : 560, height = facets.length > 1 ? 220 : 260 } = options;
  const columnCount = Math.max(1, Math.min(facets.length, options.columns ?? 3));
  const series = [...new Set([...(options.series ?? []), ...points.map(getSeriesName)])];
  const y = createNumericScale(options.y.log ? marks.yValues : [0, ...marks.yValues], options.y, [height, 0]);
  const xScales = facets.map(([, facetPoints]) => createXScale(facetPoints, options.x, width, marks.isContinuous));
  const hasRotatedLabels = xScales.some((x) => (getMaxLabelWidth(x) + 4) * x.ticks.length > width);
  const maxLabelWidth = max(xScales, getMaxLabelWidth) ?? 0;
  const leftMargin = Math.max(
    getMaxLabelWidth(y) + 38,
    hasRotatedLabels ? maxLabelWidth * 0.82 - xScales[0].bandWidth / 2 : 0,
  );
  const topMargin = facets.some(([name]) => name) ? 36 : 18;
  const bottomMargin = 46 + (hasRotatedLabels ? maxLabelWidth * 0.58 : 0);
  const [cellWidth, cellHeight] = [leftMargin + width + 14, topMargin + height + bottomMargin];
  const fullWidth = Math.max(columnCount * cellWidth, estimateTextWidth(options.title ?? '', 15) + 24);

  const entries = series.flatMap((label, index): LegendEntry[] =>
    label ? [{ label, symbol: marks.drawLegendSymbol(index) }] : [],
  );
  if (points.some(({ censored }) => censored)) {
    entries.push({ label: options.censoredLabel ?? 'hit the limit', symbol: drawCensoredMark(14, 1, MUTED_COLOR) });
  }
  const legendDrawing = drawLegend(entries, fullWidth - 24);
  const titleHeight = options.title ? 32 : 4;

  const panels = facets.map(([name, facetPoints], index) => {
    const x = xScales[index];
    const xLabel = hasRotatedLabels
      ? markup`text-anchor="end" transform="rotate(-35)"`
      : markup`text-anchor="middle" y="3"`;
    const content = markup`${name && markup`<text y="-19" font-weight="bold">${name}</text>`}
<g font-size="11" fill="${MUTED_COLOR}">${y.ticks.map(({ position, label }) => markup`<path d="M0 ${position}H${width}" stroke="${GRID_COLOR}"/><text x="-7" y="${position + 4}" text-anchor="end">${label}</text>`)}
${x.ticks.map(({ position, label }) => translateContent(position, height + 14, markup`<text ${xLabel}>${label}</text>`))}</g>
<path d="M0 ${height}H${width}" stroke="${MUTED_COLOR}"/>
<text x="${width / 2}" y="${height + bottomMargin - 10}" text-anchor="middle">${options.x.label}</text>
${index % columnCount === 0 && markup`<text transform="rotate(-90)" x="${-height / 2}" y="${-getMaxLabelWidth(y) - 18}" text-anchor="middle">${options.y.label}</text>`}
${marks.draw({ points: facetPoints, x: x.toCoordinate, y: y.toCoordinate, bandWidth: x.bandWidth, series })}`;
    const top = titleHeight + legendDrawing.height + Math.floor(index / columnCount) * cellHeight + topMargin;
    return translateContent((index % columnCount) * cellWidth + leftMargin, top, content);
  });
  const title = options.title && markup`<text x="12" y="22" font-size="14" font-weight="bold">${options.title}</text>`;
  const fullHeight = titleHeight + legendDrawing.height + Math.ceil(facets.length / columnCount) * cellHeight;
  const label = options.title ?? `${options.y.label} by ${options.x.label}`;
  const content = [title, translateContent(12, titleHeight, legendDrawing.content), panels];
  return `${renderSvgDocument({ width: fullWidth, height: fullHeight, content }, label).text}\n`;
}
