import type { Graph } from '../core/graph.ts';
import type { Region } from '../formats/study/index.ts';
import type { EdgesResult, SolveOptions } from '../recover/types.ts';

/** Nodes and arrows, or a matrix. */
export type View = 'network' | 'matrix';

export interface FigureOptions {
  /** Default: arrows while they stay readable, else the matrix. */
  view?: View;
  /** The result of `readRegions`. Makes the matrix the default view, ordered by network and with the regions' labels. */
  regions?: Region[];
}

export interface ClassFigureOptions extends FigureOptions {
  /** Draw this graph of the list, from 1. Default: the whole equivalence class where it is known, else the first graph. */
  graph?: number;
}

export interface ReportContext {
  /** The unquoted command-line arguments that produced the result: `process.argv.slice(2)`. */
  command?: string[];
  /** The messages that `onNote` received while the files were read. */
  notes?: string[];
}

/** The inputs of a call to `solve` or `edges`. */
export interface ClassContext extends ReportContext {
  measured: Graph | Graph[];
  /** The options passed to `solve` or `edges`. They determine which claims the report makes. */
  options: SolveOptions;
  /** For a truncated list: the result of `edges`. Without it, no edge is reported as certain. */
  edges?: EdgesResult;
}

/** The inputs of a call to `compare`, whose assumptions the report states. */
export interface CompareContext extends ReportContext, Partial<Pick<ClassContext, 'measured' | 'options'>> {}

export interface LearnContext extends ReportContext, Omit<FigureOptions, 'view'> {}
