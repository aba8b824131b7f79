import { runSynchronously } from '../core/coroutine.ts';
import { parseOptions } from '../core/options.ts';
import { createDiagnostics } from '../present/diagnostics.ts';
import { collectFindings, testSeries } from './diagnostics/checks.ts';
import { estimateMeasuredGraph, reorderNodes } from './measured/measured-graph.ts';
import { preprocessSeries } from './preprocessing/preprocess.ts';
import { estimateSchema } from './settings.ts';
import type { Diagnostic, EstimateOptions, MeasuredGraph, Series } from './types.ts';

/** Returns the result of `estimate` and the diagnostics from which its warnings derive. */
export function estimateWithDiagnostics(
  series: Series | Series[],
  rawOptions: EstimateOptions,
): { graph: MeasuredGraph; diagnostics: Diagnostic[] } {
  const options = parseOptions(estimateSchema, rawOptions);
  const { sample, findings } = runSynchronously(preprocessSeries(series, options));
  const diagnostics = createDiagnostics(collectFindings(findings, testSeries(sample, findings, 'measured')), sample.n);
  const graph = reorderNodes(estimateMeasuredGraph(sample, options.method, options.alpha), sample.panel.names);
  return { graph: { ...graph, warnings: diagnostics.map(({ text }) => text) }, diagnostics };
}

/** Estimates the measured graph of one or more recordings, with each pair weighted by its evidence. */
export function estimate(series: Series | Series[], options: EstimateOptions = {}): MeasuredGraph {
  return estimateWithDiagnostics(series, options).graph;
}
