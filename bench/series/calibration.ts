import { writeFileSync } from 'node:fs';
import { groups, mean } from 'd3-array';
import { drawLineChart } from '../../src/report/chart.ts';
import { printHeader, printRow } from '../process.ts';

export type CalibrationPoint = [probability: number, isTrue: boolean | 0 | 1];

const FIGURE_URL = new URL('../../docs/figures/calibration.svg', import.meta.url);

/** Bins `pairs` by probability in steps of 0.1. Returns the non-empty bins in ascending order. */
function binByProbability(pairs: CalibrationPoint[]) {
  return groups(pairs, ([probability]) => Math.min(9, Math.floor(10 * probability)))
    .sort(([a], [b]) => a - b)
    .map(([binIndex, binPairs]) => ({
      label: `${binIndex / 10}–${(binIndex + 1) / 10}`,
      count: binPairs.length.toLocaleString('en'),
      meanProbability: mean(binPairs, ([probability]) => probability) as number,
      trueFraction: mean(binPairs, ([, isTrue]) => Number(isTrue)) as number,
    }));
}

function plotCalibration(pairs: CalibrationPoint[]): string {
  const points = binByProbability(pairs).flatMap(({ label, count, meanProbability, trueFraction }) => [
    { x: `${label} (${count})`, y: trueFraction, series: 'Share of true edges' },
    { x: `${label} (${count})`, y: meanProbability, series: 'Mean probability' },
  ]);
  return drawLineChart(points, {
    title: 'How often an edge is true, by the probability given to it',
    x: { label: 'Probability (number of pairs)' },
    y: { label: 'Share', domain: [0, 1] },
  });
}

export function reportCalibration(pairs: CalibrationPoint[]): void {
  printHeader('Probability', 'Pairs', 'Mean probability', 'Share of true edges');
  for (const { label, count, meanProbability, trueFraction } of binByProbability(pairs))
    printRow(label, count, meanProbability.toFixed(3), trueFraction.toFixed(3));
  writeFileSync(FIGURE_URL, plotCalibration(pairs));
}
