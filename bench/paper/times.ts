import { Backtracker } from '../../solvers/backtrack/backtrack.ts';
import { RunController } from '../../src/core/coroutine.ts';
import { createProblem } from '../../src/core/create-problem.ts';
import type { Graph } from '../../src/core/graph.ts';
import { undersample } from '../../src/core/undersample.ts';
import { getEngineOptions } from '../../src/recover/compare.ts';
import type { Engine } from '../../src/recover/compare-types.ts';
import { streamClass } from '../../src/recover/solve.ts';
import type { SolveOptions } from '../../src/recover/types.ts';
import { drawBoxPlot, type Point } from '../../src/report/chart.ts';
import {
  computeMedian,
  createCpuTimeout,
  type Figure,
  type GraphSetting,
  generateSystems,
  getCpuSeconds,
  type RunSettings,
} from './experiment.ts';

const TIMEOUT_SECONDS = 0.4;
const ENGINE_LABELS = {
  'backtrack-naive': 'naive MSL',
  'backtrack-paper': "the paper's MSL",
  backtrack: 'MSL, dynamic order',
  minisat: 'SAT',
} satisfies Partial<Record<Engine, string>>;

type TimedEngine = keyof typeof ENGINE_LABELS;

async function timeEnumeration(measured: Graph, options: SolveOptions): Promise<{ ms: number; count?: number }> {
  const start = getCpuSeconds();
  const stream = streamClass(measured, { ...options, ...createCpuTimeout(TIMEOUT_SECONDS) });
  let count = 0;
  for await (const _ of stream) count++;
  return { ms: 1000 * (getCpuSeconds() - start), count: stream.summary?.status === 'complete' ? count : undefined };
}

export interface TimePlan {
  name: string;
  title: string;
  settings: GraphSetting[];
  axisLabel?: string;
  /** Default: all. */
  engines?: TimedEngine[];
}

/** Plots each engine's CPU time to enumerate an equivalence class. */
export async function plotEnumerationTimes(plan: TimePlan, runSettings: RunSettings): Promise<Figure> {
  const { name, title, settings, axisLabel = 'Density of the system graph' } = plan;
  const { engines = (Object.keys(ENGINE_LABELS) as TimedEngine[]).reverse() } = plan;
  const points: Point[] = [];
  const table: Figure['table'] = [['Setting', ...engines.map((engine) => ENGINE_LABELS[engine])]];
  for (const setting of settings) {
    const cases = generateSystems(setting, runSettings).map((system) => undersample(system));
    const counts: (number | undefined)[] = [];
    const row = [setting.label];
    for (const engine of engines) {
      const options = { ...getEngineOptions(engine), ...(engine === 'minisat' && { solver: 'auto' as const }) };
      // Warm-up run, which loads and compiles the engine.
      await timeEnumeration(cases[0], options);
      const enginePoints: Point[] = [];
      for (const [caseIndex, measured] of cases.entries()) {
        const { ms, count } = await timeEnumeration(measured, options);
        counts[caseIndex] ??= count;
        if (count !== undefined && count !== counts[caseIndex])
          throw new Error(`${engine} counted ${count} graphs at ${setting.label}; expected ${counts[caseIndex]}.`);
        enginePoints.push({ x: setting.label, y: ms, series: ENGINE_LABELS[engine], censored: count === undefined });
      }
      const timeoutCount = enginePoints.filter(({ censored }) => censored).length;
      const durations = enginePoints.map(({ y }) => y);
      const medianText =
        2 * timeoutCount >= enginePoints.length ? 'over the limit' : computeMedian(durations).toFixed(1);
      row.push(
        `${medianText} (${timeoutCount > 0 ? `${timeoutCount} hit the limit` : `at most ${Math.max(...durations).toFixed(0)}`})`,
      );
      points.push(...enginePoints);
    }
    table.push(row);
  }
  const svg = drawBoxPlot(points, {
    title,
    series: Object.values(ENGINE_LABELS).reverse().slice(0, engines.length),
    x: { label: axisLabel },
    y: { label: 'CPU milliseconds', log: true },
    censoredLabel: `hit the limit of ${TIMEOUT_SECONDS} s`,
  });
  return { name, svg, table };
}

const STAGES = {
  'edge pairs': { precompute: false, lemmas: false },
  'edge pairs and precomputation': {},
};

/** The left of Figure 4: the search space, as orders of magnitude below the naive n^e. */
export async function plotSearchSpace(
  name: string,
  settings: GraphSetting[],
  runSettings: RunSettings,
): Promise<Figure> {
  const points: Point[] = [];
  const table: Figure['table'] = [['Setting', 'naive: log10 of n^e', ...Object.keys(STAGES)]];
  for (const setting of settings) {
    const cases = generateSystems(setting, runSettings).map((system) => undersample(system));
    const naiveLogSizes = cases.map(({ directed }) => directed.length * Math.log10(setting.nodeCount));
    const row = [`${setting.nodeCount} nodes, ${setting.label}`, computeMedian(naiveLogSizes).toFixed(1)];
    for (const [series, optimizations] of Object.entries(STAGES)) {
      const logReductions: number[] = [];
      for (const [caseIndex, measured] of cases.entries()) {
        const logSize = await new RunController({}).runToCompletion(
          new Backtracker(createProblem(measured), { optimisations: optimizations }).computeLogSearchSpace(),
        );
        logReductions.push(naiveLogSizes[caseIndex] - (logSize as number));
      }
      points.push(...logReductions.map((y) => ({ x: setting.label, y, series, facet: `${setting.nodeCount} nodes` })));
      row.push(computeMedian(logReductions).toFixed(1));
    }
    table.push(row);
  }
  const svg = drawBoxPlot(points, {
    title: 'How much smaller the search space is than the naive one',
    x: { label: 'Density of the system graph' },
    y: { label: 'Orders of magnitude saved' },
  });
  return { name, svg, table };
}
