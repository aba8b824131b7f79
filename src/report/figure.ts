import { checkGraph } from '../core/check-graph.ts';
import type { Graph } from '../core/graph.ts';
import type { CompareResult } from '../recover/compare-types.ts';
import type { EdgesResult, SolveResult } from '../recover/types.ts';
import type { GroupResult } from '../series/groups/types.ts';
import type { HypothesisResult, LearnResult } from '../series/types.ts';
import type { ClassContext, ClassFigureOptions, FigureOptions } from './types.ts';

// The drawing modules are imported lazily to keep the library's import time low.

/** One graph, as the text of an SVG file. */
export async function graphFigure(graph: Graph, options: FigureOptions & { title?: string } = {}): Promise<string> {
  const [{ createGraphLinks }, { drawSceneFigure }] = await Promise.all([
    import('./scene.ts'),
    import('./scene-figure.ts'),
  ]);
  const panel = { title: options.title ?? '', links: createGraphLinks(checkGraph(graph)) };
  return drawSceneFigure({ nodes: graph.nodes, panels: [panel], regions: options.regions }, options.view);
}

/** The measured graph beside the result of `solve` or `edges`, as the text of an SVG file. */
export async function classFigure(
  result: SolveResult | EdgesResult,
  context: ClassContext & ClassFigureOptions,
): Promise<string> {
  return (await import('./class-content.ts')).drawClass(result, context);
}

/** The result of `learn`, `fitGraph` or `learnGroup`, as the text of an SVG file. */
export async function learnFigure(
  result: LearnResult | HypothesisResult | GroupResult,
  options: FigureOptions = {},
): Promise<string> {
  return (await import('./series-content.ts')).drawSeries(result, options);
}

/** The times of `compare`, as the text of an SVG file. */
export async function compareFigure(result: CompareResult): Promise<string> {
  return (await import('./compare-plot.ts')).drawComparePlot(result);
}
