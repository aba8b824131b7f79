import { InputError } from '../../core/errors.ts';
import { count, edges } from '../../recover/summarize.ts';
import { formatCountResult, formatEdgesResult } from '../class-text.ts';
import { isFigurePath, writeOutput } from '../files.ts';
import { print, printJson, runInterruptibleJob, setExitCode } from '../terminal.ts';
import { writeFigureAndReport } from './figures.ts';
import { type ClassFlags, loadProblem } from './problem.ts';

export async function runCount(paths: string[], flags: ClassFlags): Promise<void> {
  const { measured, options } = await loadProblem(paths, flags);
  const result = await runInterruptibleJob((runOptions) => count(measured, { ...options, ...runOptions }));
  setExitCode(result.status);
  if (flags.output !== undefined) await writeOutput(flags.output, `${JSON.stringify(result)}\n`);
  if (flags.output !== '-') await (flags.json ? printJson(result) : print(formatCountResult(result, options, paths)));
}

export async function runEdges(paths: string[], flags: ClassFlags): Promise<void> {
  if (flags.output !== undefined && !isFigurePath(flags.output))
    throw new InputError('--output of edges requires an .svg file. For data, use --json.');
  const problem = await loadProblem(paths, flags);
  const result = await runInterruptibleJob((runOptions) =>
    edges(problem.measured, { ...problem.options, ...runOptions }),
  );
  setExitCode(result.status);
  await writeFigureAndReport(result, problem, flags);
  if (flags.report !== '-')
    await (flags.json ? printJson(result) : print(formatEdgesResult(result, problem.options, paths)));
}
