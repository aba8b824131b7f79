import { flatGroup, flatRollup, group, quantileSorted, sum } from 'd3-array';
import {
  type ChartOptions,
  drawCensoredMark,
  drawChart,
  type Facet,
  getSeriesColor,
  getSeriesName,
  type Point,
} from './chart-frame.ts';
import { type Content, type Markup, markup } from './markup.ts';

export type { ChartOptions, Point };

const DASH_PATTERNS = ['none', '6 3', '2 3', '8 3 2 3'];

const drawSwatch = (seriesIndex: number): Markup =>
  markup`<rect x="10" y="-6" width="14" height="12" fill="${getSeriesColor(seriesIndex)}"/>`;

const getYValues = (points: Point[]): number[] => points.map(({ y }) => y);

/** Calls `draw` for each series of each category, with adjacent horizontal offsets. */
function drawGrouped(
  facet: Facet,
  draw: (seriesPoints: Point[], centerX: number, width: number, color: string) => Content,
) {
  return [...group(facet.points, ({ x }) => x)].map(([x, members]) => {
    const groups = group(members, getSeriesName);
    const presentSeries = facet.series.filter((name) => groups.has(name));
    const step = Math.min(44, (facet.bandWidth * 0.8) / presentSeries.length);
    return presentSeries.map((name, index) => {
      const centerX = facet.x(x) + (index - (presentSeries.length - 1) / 2) * step;
      return draw(groups.get(name) as Point[], centerX, step * 0.8, getSeriesColor(facet.series.indexOf(name)));
    });
  });
}

function drawBox({ y }: Facet, seriesPoints: Point[], centerX: number, width: number, color: string): Markup {
  // Quartiles and whiskers use screen coordinates, so that a log axis does not turn most points into outliers.
  const coordinates = seriesPoints.map((point) => y(point.y)).sort((a, b) => a - b);
  const [top, median, bottom] = [0.25, 0.5, 0.75].map((quantile) => quantileSorted(coordinates, quantile) as number);
  const isWithinWhiskers = (coordinate: number): boolean =>
    Math.max(top - coordinate, coordinate - bottom) <= 1.5 * (bottom - top);
  const inliers = coordinates.filter(isWithinWhiskers);
  const outliers = new Set(
    seriesPoints.filter((point) => !point.censored && !isWithinWhiskers(y(point.y))).map((point) => y(point.y)),
  );
  const censored = seriesPoints.filter((point) => point.censored).map((point) => y(point.y));
  const topCensoredY = censored.reduce((a, b) => Math.min(a, b), Infinity);
  return markup`<g stroke="${color}"><path d="M${centerX} ${Math.min(inliers[0], top)}V${top}M${centerX} ${bottom}V${Math.max(inliers[inliers.length - 1], bottom)}"/>
<rect x="${centerX - width / 2}" y="${top}" width="${width}" height="${bottom - top}" fill="${color}" fill-opacity="0.3"/>
<path d="M${centerX - width / 2} ${median}h${width}" stroke-width="2.5"/>
${[...outliers].map((coordinate) => markup`<circle cx="${centerX}" cy="${coordinate}" r="1.8" fill="none"/>`)}</g>
${[...new Set(censored.map(Math.round))].map((coordinate) => drawCensoredMark(centerX, coordinate, color))}
${censored.length > 1 && markup`<text x="${centerX}" y="${topCensoredY - 7}" font-size="9" text-anchor="middle">${censored.length}</text>`}`;
}

/** A box for each category and series, from the raw observations. Censored ones count, at their bound. */
export function drawBoxPlot(points: Point[], options: ChartOptions): string {
  return drawChart(points, options, {
    yValues: getYValues(points),
    drawLegendSymbol: drawSwatch,
    draw: (facet) => drawGrouped(facet, (...boxArguments) => drawBox(facet, ...boxArguments)),
  });
}

function drawBar({ y }: Facet, centerX: number, width: number, from: number, to: number, color: string): Markup {
  return markup`<rect x="${centerX - width / 2}" y="${Math.min(y(from), y(to))}" width="${width}" height="${Math.abs(y(from) - y(to))}" fill="${color}" stroke="#fff" stroke-width="0.5"/>`;
}

/** Bars side by side, or stacked. Points of one category and series are summed, so `y: 1` counts them. */
export function drawBarChart(points: Point[], options: ChartOptions & { stacked?: boolean }): string {
  const sumYValues = (seriesPoints: Point[]): number => sum(getYValues(seriesPoints));
  const getBarKey = (point: Point): string => JSON.stringify([point.facet, point.x, options.stacked || point.series]);
  const drawStackedBars = (facet: Facet): Content =>
    flatGroup(facet.points, ({ x }) => x).map(([x, members]) => {
      let height = 0;
      return facet.series.map((name, index) => {
        const from = height;
        height += sumYValues(members.filter((point) => getSeriesName(point) === name));
        return (
          height !== from &&
          drawBar(facet, facet.x(x), Math.min(56, facet.bandWidth * 0.7), from, height, getSeriesColor(index))
        );
      });
    });
  const drawGroupedBars = (facet: Facet): Content =>
    drawGrouped(facet, (seriesPoints, centerX, width, color) => [
      drawBar(facet, centerX, width, 0, sumYValues(seriesPoints), color),
      seriesPoints.some(({ censored }) => censored) &&
        drawCensoredMark(centerX, facet.y(sumYValues(seriesPoints)) - 5, color),
    ]);
  return drawChart(points, options, {
    yValues: flatRollup(points, sumYValues, getBarKey).map(([, height]) => height),
    drawLegendSymbol: drawSwatch,
    draw: options.stacked ? drawStackedBars : drawGroupedBars,
  });
}

function drawLine(path: Content, seriesIndex: number): Markup {
  return markup`<path d="${path}" fill="none" stroke="${getSeriesColor(seriesIndex)}" stroke-width="2" stroke-dasharray="${DASH_PATTERNS[seriesIndex % DASH_PATTERNS.length]}"/>`;
}

/** A line through the points of each series, sorted by x. Expects one point per x and series. */
export function drawLineChart(points: Point[], options: ChartOptions): string {
  const draw = (facet: Facet): Content =>
    flatGroup(facet.points, getSeriesName).map(([name, seriesPoints]) => {
      const seriesIndex = facet.series.indexOf(name);
      const scaledPoints = seriesPoints.map((point) => ({ ...point, x: facet.x(point.x), y: facet.y(point.y) }));
      scaledPoints.sort((a, b) => a.x - b.x);
      const path = scaledPoints.map(({ x, y }, index) => markup`${index === 0 ? 'M' : 'L'}${x} ${y}`);
      const markers = scaledPoints.map(({ x, y, censored }) =>
        censored
          ? drawCensoredMark(x, y, getSeriesColor(seriesIndex))
          : markup`<circle cx="${x}" cy="${y}" r="3" fill="${getSeriesColor(seriesIndex)}"/>`,
      );
      return [drawLine(path, seriesIndex), markers];
    });
  return drawChart(points, options, {
    isContinuous: true,
    yValues: getYValues(points),
    drawLegendSymbol: (seriesIndex) => drawLine('M0 0H24', seriesIndex),
    draw,
  });
}
