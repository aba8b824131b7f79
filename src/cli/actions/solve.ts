import type { RunOptions } from '../../core/coroutine.ts';
import { ClassEnumerator } from '../../recover/class-enumerator.ts';
import { SolveContext } from '../../recover/solve-context.ts';
import { DEFAULT_LIMIT, type SolveSummary, type SystemGraph } from '../../recover/types.ts';
import { formatSolveSummary } from '../class-text.ts';
import { isFigurePath } from '../files.ts';
import { GraphList } from '../graph-list.ts';
import { stopSignal } from '../signals.ts';
import { print, printError, runInterruptibleJob, setExitCode } from '../terminal.ts';
import { writeFigureAndReport } from './figures.ts';
import { type ClassFlags, type LoadedProblem, loadProblem } from './problem.ts';

/** Graphs are buffered for sorting up to this size, about two million of eight nodes. A longer list is streamed. */
const MAX_BUFFERED_BYTES = 64 * 2 ** 20;
/** Default timeout for computing the edges of the entire equivalence class, for a figure of a truncated list. */
const EDGES_TIMEOUT_SECONDS = 10;

const hasFigureOrReport = ({ report, output }: ClassFlags): boolean => report !== undefined || isFigurePath(output);

async function listGraphs(
  problem: LoadedProblem,
  flags: ClassFlags,
  runOptions: RunOptions,
): Promise<{ summary: SolveSummary; figureGraphs: SystemGraph[] }> {
  const { json = false, output, report } = flags;
  const abortController = new AbortController();
  const signal = AbortSignal.any([stopSignal, abortController.signal]);
  const solveContext = SolveContext.create(problem.measured, { ...problem.options, ...runOptions, signal });
  const listing = new ClassEnumerator(solveContext, MAX_BUFFERED_BYTES, !json && output === undefined);
  const outputPath = isFigurePath(output) || (json && output === '-') ? undefined : output;
  const graphs = new GraphList(listing, {
    json,
    isPrinted: json || (outputPath === undefined && report !== '-'),
    maxFigureGraphs: hasFigureOrReport(flags) ? DEFAULT_LIMIT : 0,
    abortSearch: () => abortController.abort(),
  });
  if (outputPath !== undefined) await graphs.save(outputPath);
  return { summary: await graphs.finish(), figureGraphs: graphs.figureGraphs };
}

export async function runSolve(paths: string[], flags: ClassFlags): Promise<void> {
  const problem = await loadProblem(paths, flags);
  const { summary, figureGraphs: graphs } = await runInterruptibleJob((runOptions) =>
    listGraphs(problem, flags, runOptions),
  );
  setExitCode(summary.status);
  if (flags.json) await print(`],${JSON.stringify(summary).slice(1)}\n`);
  else
    await ([flags.output, flags.report].includes('-') ? printError : print)(
      formatSolveSummary(summary, problem.options, paths),
    );
  if (!hasFigureOrReport(flags)) return;
  const status = summary.status === 'complete' && graphs.length < summary.count ? 'limit' : summary.status;
  const { edges } = await import('../../recover/summarize.ts');
  const options = { ...problem.options, timeout: problem.options.timeout ?? EDGES_TIMEOUT_SECONDS, shares: false };
  const classEdges =
    status === 'limit'
      ? await runInterruptibleJob((runOptions) => edges(problem.measured, { ...options, ...runOptions }))
      : undefined;
  await writeFigureAndReport({ ...summary, status, count: graphs.length, graphs }, problem, flags, classEdges);
}
