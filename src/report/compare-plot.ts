import type { CompareResult } from '../recover/compare-types.ts';
import { drawBarChart, drawBoxPlot, type Point } from './chart.ts';

/** Times on a log axis: boxes where a setting has several trials, else bars. */
export function drawComparePlot({ runs, summary }: CompareResult): string {
  const hasFacets = new Set(runs.map(({ group }) => group)).size > 1;
  const points = runs.flatMap(({ engine, group, seconds, status }): Point[] =>
    seconds === undefined
      ? []
      : [{ x: engine, y: seconds, facet: hasFacets ? group : '', censored: status !== 'complete' }],
  );
  const draw = summary.some((entry) => entry.runs > 1) ? drawBoxPlot : drawBarChart;
  return draw(points, { x: { label: 'Engine' }, y: { label: 'Seconds', log: true }, censoredLabel: 'did not finish' });
}
