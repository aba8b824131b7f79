import type { EdgesResult, SolveResult } from '../../recover/types.ts';
import { isFigurePath, writeOutput } from '../files.ts';
import type { ClassFlags, LoadedProblem } from './problem.ts';

/**
 * Writes the report and figure that the flags request. `edges` summarizes the entire equivalence class if the list in
 * `result` is truncated.
 */
export async function writeFigureAndReport(
  result: SolveResult | EdgesResult,
  { measured, options }: LoadedProblem,
  { report, output }: ClassFlags,
  edges?: EdgesResult,
): Promise<void> {
  const context = { measured, options, edges, command: process.argv.slice(2) };
  if (isFigurePath(output))
    await writeOutput(output, await (await import('../../report/figure.ts')).classFigure(result, context));
  if (report === undefined) return;
  const { solveReport, edgesReport } = await import('../../report/report.ts');
  await writeOutput(report, await ('graphs' in result ? solveReport(result, context) : edgesReport(result, context)));
}
