export type { Progress, RunOptions } from './core/coroutine.ts';
export { CapacityError, CheckError, InputError } from './core/errors.ts';
export { type GenerateOptions, generate } from './core/generate.ts';
export type { Edge, EdgeSets, Graph } from './core/graph.ts';
export type * from './core/knowledge/types.ts';
export type { RateSpec } from './core/rates.ts';
export { undersample } from './core/undersample.ts';
export { GRAPH_FORMATS, type GraphFormat } from './formats/graph/catalog.ts';
export { type ReadKnowledgeOptions, readKnowledge, writeKnowledge } from './formats/knowledge.ts';
export { type ReadGraphOptions, readGraph } from './formats/read-graph.ts';
export type {
  Layout,
  ReadAllOptions,
  ReadSeriesOptions,
  Recording,
  Role,
  SeriesFile,
  SeriesPreview,
} from './formats/series/options.ts';
export { previewSeries, readAllSeries, readSeries } from './formats/series/read.ts';
export * from './formats/study/index.ts';
export {
  type ConvertOptions,
  convert,
  type WriteGraphOptions,
  writeGraph,
  writeGraphs,
} from './formats/write-graph.ts';
export { cnf } from './recover/cnf.ts';
export { compare } from './recover/compare.ts';
export type * from './recover/compare-types.ts';
export { type CubeTask, searchCubes } from './recover/cube-tasks.ts';
export { type EdgeFrequency, edgeFrequencies, type MergeOptions, merge } from './recover/merge.ts';
export { type ClassStream, solve, streamClass } from './recover/solve.ts';
export { count, edges } from './recover/summarize.ts';
export type * from './recover/types.ts';
export { classFigure, compareFigure, graphFigure, learnFigure } from './report/figure.ts';
export { compareReport, edgesReport, learnReport, modelReport, solveReport } from './report/report.ts';
export type * from './report/types.ts';
export { computeEffects } from './series/effects/compute-effects.ts';
export { forecastSeries } from './series/effects/forecast.ts';
export type * from './series/effects/types.ts';
export { validateModel } from './series/effects/validation/validate.ts';
export { estimate } from './series/estimate.ts';
export { fitGraph } from './series/fit-graph.ts';
export { learnGroup } from './series/groups/learn-group.ts';
export type * from './series/groups/types.ts';
export { learn } from './series/learn.ts';
export { learnResample } from './series/posterior/bootstrap.ts';
export { learnReplicates } from './series/posterior/replicates.ts';
export { score } from './series/score.ts';
export { simulate, simulateRecordings } from './series/simulate.ts';
export type * from './series/types.ts';
