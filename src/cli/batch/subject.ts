import { inspect } from 'node:util';
import type { RunOptions } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import type { Edge } from '../../core/graph.ts';
import type { BatchFlags, SubjectResult } from './partial-result.ts';

interface SubjectTask {
  command: string;
  path: string;
  flags: BatchFlags;
  /** With `--interventions`: all files of the batch, which that table may name. */
  batchPaths?: string[];
}

async function solveSubject({ path, flags, batchPaths }: SubjectTask, runOptions: RunOptions): Promise<SubjectResult> {
  const { measured, options } = await (await import('../actions/problem.ts')).loadProblem([path], flags, batchPaths);
  const { solve } = await import('../../recover/solve.ts');
  const result = await solve(measured, { ...options, ...runOptions });
  if (result.status === 'complete') {
    const occurrences = (await import('../../recover/merge.ts')).edgeFrequencies(
      result.graphs.map(({ directed }) => ({ always: directed, sometimes: [] })),
    );
    const selectEdges = (isInAllGraphs: boolean): Edge[] =>
      occurrences.filter(({ always }) => (always === result.count) === isInAllGraphs).map(({ edge }) => edge);
    return { ...result, always: selectEdges(true), sometimes: selectEdges(false) };
  }
  if (result.status !== 'limit') return { ...result, always: [], sometimes: [] };
  // A truncated list does not determine which edges are certain.
  const { edges } = await import('../../recover/summarize.ts');
  const { status, always, sometimes } = await edges(measured, { ...options, ...runOptions, shares: false });
  return { ...result, status: status === 'complete' ? 'limit' : status, always, sometimes };
}

async function learnSubject({ path, flags }: SubjectTask, runOptions: RunOptions): Promise<SubjectResult> {
  const { series, options } = await (await import('../actions/learn.ts')).loadLearnInputs([path], flags as object);
  const result = await (await import('../../series/learn.ts')).learn(series, { ...options, ...runOptions });
  return { ...result, always: result.best.directed, sometimes: [] };
}

export interface Failure {
  error: string;
  /** True for a bug in this program, false for invalid input. */
  isInternal: boolean;
}

export function createFailure(error: unknown): Failure {
  const isInternal = !(error instanceof InputError);
  return { error: isInternal ? inspect(error) : error.message, isInternal };
}

/** Processes one file of a batch. An error is returned as a `Failure`, so that the other files still run. */
export function runSubject(task: SubjectTask, runOptions: RunOptions = {}): Promise<SubjectResult | Failure> {
  return (task.command === 'learn' ? learnSubject : solveSubject)(task, runOptions).catch(createFailure);
}
