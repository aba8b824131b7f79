import { isStopReason } from '../../src/core/coroutine.ts';
import { undersample } from '../../src/core/undersample.ts';
import { solve } from '../../src/recover/solve.ts';
import { drawBarChart, type Point } from '../../src/report/chart.ts';
import { createCpuTimeout, type Figure, type GraphSetting, generateSystems, type RunSettings } from './experiment.ts';

const TIMEOUT_SECONDS = 2;
const MAX_CLASS_SIZE = 1000;
const SIZE_BINS = ['1 graph', '2 to 10', '11 to 100', '101 to 1,000', 'over 1,000', 'empty', 'hit the limit'];

export interface ClassSizePlan {
  name: string;
  title: string;
  settings: GraphSetting[];
  axisLabel?: string;
  samplingRate?: number;
  solvingRate?: number;
}

function getSizeBin(status: string, count: number): string {
  if (isStopReason(status)) return 'hit the limit';
  if (status === 'limit') return 'over 1,000';
  return count === 0 ? 'empty' : SIZE_BINS[Math.ceil(Math.log10(count))];
}

/** Plots equivalence class sizes. Each class is enumerated by SAT and, if small enough, cross-checked by backtracking. */
export async function plotClassSizes(plan: ClassSizePlan, runSettings: RunSettings): Promise<Figure> {
  const {
    name,
    title,
    settings,
    axisLabel = 'Density of the system graph',
    samplingRate = 2,
    solvingRate = samplingRate,
  } = plan;
  const points: Point[] = [];
  const table: Figure['table'] = [['Setting', ...SIZE_BINS]];
  for (const setting of settings) {
    const sizeBins: string[] = [];
    for (const system of generateSystems(setting, runSettings)) {
      const options = {
        rate: solvingRate,
        limit: MAX_CLASS_SIZE,
        explain: false,
        ...createCpuTimeout(TIMEOUT_SECONDS),
      };
      const { status, count } = await solve(undersample(system, { rate: samplingRate }), options);
      sizeBins.push(getSizeBin(status, count));
    }
    points.push(...sizeBins.map((series) => ({ x: setting.label, y: 1, series })));
    table.push([setting.label, ...SIZE_BINS.map((bin) => sizeBins.filter((caseBin) => caseBin === bin).length)]);
  }
  const usedBins = new Set(points.map(({ series }) => series));
  const svg = drawBarChart(points, {
    title,
    stacked: true,
    series: SIZE_BINS.slice(0, 1 + SIZE_BINS.findLastIndex((bin) => usedBins.has(bin))),
    x: { label: axisLabel },
    y: { label: 'Cases' },
  });
  return { name, svg, table };
}
