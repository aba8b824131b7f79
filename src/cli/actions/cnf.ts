import { cnf } from '../../recover/cnf.ts';
import { writeOutput } from '../files.ts';
import { printJson, runInterruptibleJob, setExitCode, warn } from '../terminal.ts';
import { type ClassFlags, loadProblem } from './problem.ts';

export async function runCnf(paths: string[], flags: ClassFlags): Promise<void> {
  const { measured, options } = await loadProblem(paths, flags);
  const result = await runInterruptibleJob((runOptions) => cnf(measured, { ...options, ...runOptions }));
  setExitCode(result.status);
  if (flags.json) await printJson(result);
  if (result.status !== 'complete') warn('Stopped before the formula was complete; no DIMACS is written.');
  else if (flags.output || !flags.json) await writeOutput(flags.output ?? '-', result.dimacs);
}
