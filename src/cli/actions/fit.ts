import { InputError } from '../../core/errors.ts';
import { readHypothesis } from '../../formats/study/design.ts';
import { fitGraph } from '../../series/fit-graph.ts';
import { isFigurePath } from '../files.ts';
import { formatFitResult } from '../learn-text.ts';
import { runInterruptibleJob } from '../terminal.ts';
import { type LearnFlags, loadLearnInputs, outputResult } from './learn.ts';
import { createNoteCollector, createSeriesFile } from './series-input.ts';

export async function runFit(path: string, paths: string[], flags: LearnFlags): Promise<void> {
  const { output } = flags;
  if (output !== undefined && !isFigurePath(output))
    throw new InputError(`The output ${output} must end in .svg, for the figure. For the numbers, use --json.`);
  const notes: string[] = [];
  const graph = await readHypothesis(createSeriesFile(path), createNoteCollector(notes));
  const inputs = await loadLearnInputs(paths, flags, notes);
  const result = await runInterruptibleJob((runOptions) =>
    fitGraph(graph, inputs.series, { ...inputs.options, ...runOptions }),
  );
  await outputResult(result, formatFitResult, inputs, flags);
}
