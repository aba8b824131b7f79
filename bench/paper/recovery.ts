import { mean } from 'd3-array';
import { isStopReason } from '../../src/core/coroutine.ts';
import type { Graph } from '../../src/core/graph.ts';
import { undersample } from '../../src/core/undersample.ts';
import { solve } from '../../src/recover/solve.ts';
import { drawBarChart, type Point } from '../../src/report/chart.ts';
import { estimate } from '../../src/series/estimate.ts';
import { learn } from '../../src/series/learn.ts';
import { score } from '../../src/series/score.ts';
import { simulate } from '../../src/series/simulate.ts';
import type { Series } from '../../src/series/types.ts';
import { createCpuTimeout, type Figure, type GraphSetting, generateSystems, type RunSettings } from './experiment.ts';

const TIMEOUT_SECONDS = 1;
const FAST_SOLVE_OPTIONS = { limit: 1000, check: false, explain: false };

/** A method's status and its top-ranked graph, if any. */
interface MethodResult {
  status: string;
  graph?: Pick<Graph, 'directed'>;
  /** True if `graph` estimates the measured graph, and is scored against it. */
  isMeasured?: boolean;
}

type Method = (series: Series) => Promise<MethodResult>;

function estimateUnweightedGraph(series: Series): Graph {
  const { nodes, directed, bidirected } = estimate(series);
  return { nodes, directed, bidirected };
}

export const EXACT_METHODS: Record<string, Method> = {
  'SVAR, against the true measured graph': async (series) => ({
    status: 'complete',
    graph: estimateUnweightedGraph(series),
    isMeasured: true,
  }),
  'exact, else directed edges only': async (series) => {
    const measured = estimateUnweightedGraph(series);
    const options = { ...FAST_SOLVE_OPTIONS, ...createCpuTimeout(TIMEOUT_SECONDS) };
    let result = await solve(measured, options);
    if (result.count === 0) result = await solve(measured, { ...options, ignoreBidirected: true });
    return { status: result.status, graph: result.graphs[0] };
  },
};

export const NEAREST_METHODS: Record<string, Method> = {
  'nearest, unit costs': async (series) => {
    const { status, graphs } = await solve(estimateUnweightedGraph(series), {
      ...FAST_SOLVE_OPTIONS,
      nearest: true,
      ...createCpuTimeout(TIMEOUT_SECONDS),
    });
    return { status, graph: graphs[0] };
  },
  'learn --rate 2': async (series) => {
    const { status, best } = await learn(series, { rate: 2, ...createCpuTimeout(2 * TIMEOUT_SECONDS) });
    return { status, graph: best };
  },
};

interface RecoveryPlan {
  name: string;
  title: string;
  settings: GraphSetting[];
  methods: Record<string, Method>;
}

/** Plots error rates from 1,000 samples at rate 2. A run that returns no graph is scored as the empty graph. */
export async function plotRecoveryErrors(
  { name, title, settings, methods }: RecoveryPlan,
  runSettings: RunSettings,
): Promise<Figure> {
  const points: Point[] = [];
  const table: Figure['table'] = [['Density', 'Method', 'Omission', 'Commission', 'F1', 'No graph', 'Hit the limit']];
  for (const setting of settings) {
    const systems = generateSystems(setting, runSettings);
    for (const [methodName, runMethod] of Object.entries(methods)) {
      const results = [];
      for (const [trial, system] of systems.entries()) {
        const methodResult = await runMethod(simulate(system, { seed: runSettings.seed * 1000 + trial }));
        const { nodes } = system;
        const { directed } = methodResult.isMeasured ? undersample(system) : system;
        results.push({
          ...methodResult,
          ...score({ nodes, directed: methodResult.graph?.directed ?? [] }, { nodes, directed }),
        });
      }
      const omission = mean(results, (result) => 100 * result.omission) as number;
      const commission = mean(results, (result) => 100 * result.commission) as number;
      points.push({ x: setting.label, y: omission, series: methodName, facet: 'Omission' });
      points.push({ x: setting.label, y: commission, series: methodName, facet: 'Commission' });
      table.push([
        setting.label,
        methodName,
        `${omission.toFixed(1)}%`,
        `${commission.toFixed(1)}%`,
        `${mean(results, ({ f1 }) => f1)?.toFixed(3)}`,
        results.filter(({ graph }) => !graph).length,
        results.filter(({ status }) => isStopReason(status)).length,
      ]);
    }
  }
  const svg = drawBarChart(points, {
    title,
    x: { label: 'Density of the system graph' },
    y: { label: 'Mean error, %' },
  });
  return { name, svg, table };
}
