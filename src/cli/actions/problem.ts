import type { Optimisations } from '../../../solvers/backtrack/optimisations.ts';
import type { Graph } from '../../core/graph.ts';
import type { EdgesOptions, SolveOptions } from '../../recover/types.ts';
import { loadKnowledge, loadMeasuredGraphs, type MeasuredGraphFlags } from '../files.ts';
import type { KnowledgeFlags } from '../options.ts';

type ForwardedOptions = Pick<
  SolveOptions & EdgesOptions,
  | 'ignoreBidirected'
  | 'hiddenCauses'
  | 'narrow'
  | 'timeout'
  | 'nearest'
  | 'within'
  | 'solver'
  | 'seed'
  | 'effort'
  | 'limit'
  | 'first'
  | 'minimal'
  | 'check'
  | 'shares'
  | 'shard'
>;

export interface ClassFlags extends KnowledgeFlags, MeasuredGraphFlags, ForwardedOptions {
  rate?: string[];
  without?: (keyof Optimisations)[];
  jobs?: number;
  json?: boolean;
  output?: string;
  report?: string;
}

export interface LoadedProblem {
  measured: Graph[];
  options: SolveOptions & EdgesOptions;
}

/**
 * Loads the measured graphs at `paths` and converts `flags` to library options. With `--each`, `batchPaths` lists all
 * files.
 */
export async function loadProblem(paths: string[], flags: ClassFlags, batchPaths?: string[]): Promise<LoadedProblem> {
  const {
    rate,
    jobs,
    without,
    transpose: _transpose,
    interventions: _interventions,
    output: _output,
    report: _report,
    json: _json,
    require: _require,
    forbid: _forbid,
    ...forwardedOptions
  } = flags;
  const measured = await loadMeasuredGraphs(paths, flags, batchPaths);
  const options = {
    ...forwardedOptions,
    rate: rate?.flatMap((rateList) => rateList.split(',')),
    knowledge: await loadKnowledge(flags, measured[0].nodes),
    spread: jobs === undefined ? undefined : (await import('../batch/pool.ts')).createParallelCubeSearch(jobs),
    optimisations: Object.fromEntries((without ?? []).map((name) => [name, false])),
  };
  return { measured, options };
}
