import { listVariables, readAnatomy } from '../../formats/study/design.ts';
import type { Region } from '../../formats/study/index.ts';
import { formatForTerminal } from '../../present/finding.ts';
import { getLearnResult, getUnsupportedSettings, type SeriesResult } from '../../present/learn-details.ts';
import { formatDiagnostic } from '../../present/learn-finding.ts';
import { learn } from '../../series/learn.ts';
import { MAX_LEARNED_VARIABLES } from '../../series/limits.ts';
import type { LearnOptions, Series } from '../../series/types.ts';
import { isFigurePath, loadKnowledge, saveGraph, writeOutput } from '../files.ts';
import { formatLearnResult } from '../learn-text.ts';
import type { KnowledgeFlags } from '../options.ts';
import { print, printJson, runInterruptibleJob, setExitCode, warn } from '../terminal.ts';
import { getPreprocessingOptions } from './estimate.ts';
import { createSeriesFile, loadSeries, type ReadFlags } from './series-input.ts';

export interface LearnFlags
  extends ReadFlags,
    KnowledgeFlags,
    Omit<LearnOptions, 'knowledge' | 'structure' | 'saveModel'> {
  saveModel?: string;
  structure?: string;
  output?: string;
  report?: string;
  labels?: string;
  json?: boolean;
  jobs?: number;
}

interface LearnInputs {
  series: Series[];
  options: LearnOptions;
  regions?: Region[];
  /** Notes on how the files were parsed. */
  notes: string[];
}

export async function loadLearnInputs(paths: string[], flags: LearnFlags, notes: string[] = []): Promise<LearnInputs> {
  const series = await loadSeries(paths, flags, notes, MAX_LEARNED_VARIABLES);
  const { rate, method, model, lags, estimator, solver, limit, bootstrap, effort, seed, timeout } = flags;
  const knowledge = await loadKnowledge(flags, listVariables(series));
  const [labels, structureFile] = [flags.labels, flags.structure].map((path) =>
    path === undefined ? path : createSeriesFile(path),
  );
  const { regions, structure } = await readAnatomy(series, { labels, structure: structureFile });
  const searchOptions = { rate, method, model, lags, estimator, solver, limit, bootstrap, effort, seed, timeout };
  const options = { ...getPreprocessingOptions(flags), ...searchOptions, break: flags.break, knowledge, structure };
  return { series, options, regions, notes };
}

/** Prints `result` and writes its figures and report. `save` writes each output path that is not a figure. */
export async function outputResult<Result extends SeriesResult>(
  result: Result,
  formatResult: (result: Result) => string,
  { regions, notes }: LearnInputs,
  { json, output = [], report }: { json?: boolean; output?: string | string[]; report?: string },
  saveOutput?: (path: string) => Promise<unknown>,
): Promise<void> {
  setExitCode(result.status);
  const isStdoutTarget = output === '-' || report === '-';
  const { diagnostics, settings } = getLearnResult(result);
  if (json || isStdoutTarget)
    for (const diagnostic of diagnostics)
      warn(formatForTerminal(formatDiagnostic(diagnostic, settings, getUnsupportedSettings(result))));
  if (json) await printJson({ ...result, pictures: undefined });
  else if (!isStdoutTarget) await print(formatResult(result));
  for (const path of [output].flat()) {
    if (isFigurePath(path))
      await writeOutput(path, await (await import('../../report/figure.ts')).learnFigure(result, { regions }));
    else if (!(json && path === '-')) await saveOutput?.(path);
  }
  if (report === undefined) return;
  const { learnReport } = await import('../../report/report.ts');
  await writeOutput(report, await learnReport(result, { regions, notes, command: process.argv.slice(2) }));
}

export async function runLearn(paths: string[], flags: LearnFlags): Promise<void> {
  const inputs = await loadLearnInputs(paths, flags);
  const mappers = flags.jobs === undefined ? {} : (await import('../batch/pool.ts')).createParallelMappers(flags.jobs);
  const { model, ...result } = await runInterruptibleJob((runOptions) =>
    learn(inputs.series, {
      ...inputs.options,
      ...runOptions,
      ...mappers,
      saveModel: flags.saveModel !== undefined,
      pictures: flags.report !== undefined,
    }),
  );
  if (flags.saveModel !== undefined) {
    if (model) await writeOutput(flags.saveModel, `${JSON.stringify(model)}\n`);
    else warn(`The run was stopped, so ${flags.saveModel} was not written.`);
  }
  const { nodes, best } = result;
  await outputResult(result, formatLearnResult, inputs, flags, (path) =>
    saveGraph(path, { nodes, directed: best.directed }),
  );
}
