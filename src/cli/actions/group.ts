import { InputError } from '../../core/errors.ts';
import { formatCoefficientsCsv, resolveParticipants } from '../../formats/study/design.ts';
import { learnGroup } from '../../series/groups/learn-group.ts';
import { writeOutput } from '../files.ts';
import { formatGroupResult } from '../group-text.ts';
import { runInterruptibleJob } from '../terminal.ts';
import { type LearnFlags, loadLearnInputs, outputResult } from './learn.ts';
import { createSeriesFile } from './series-input.ts';

interface GroupFlags extends Omit<LearnFlags, 'output'> {
  participants?: string;
  by?: string;
  compare?: string[];
  fdr?: number;
  output?: string[];
}

export async function runGroup(paths: string[], { output = [], ...flags }: GroupFlags): Promise<void> {
  const { participants: participantsPath, by, fdr } = flags;
  const invalidPath = output.find((path) => !/\.(?:csv|svg)$/i.test(path));
  if (invalidPath !== undefined)
    throw new InputError(`The output ${invalidPath} must end in .csv for the coefficients, or in .svg for the figure.`);
  const inputs = await loadLearnInputs(paths, flags);
  const { series, options } = inputs;
  const participants = await resolveParticipants(
    series,
    participantsPath === undefined ? undefined : createSeriesFile(participantsPath),
    by,
  );
  const compare = flags.compare?.flatMap((names) => names.split(',').map((name) => name.trim()));
  const result = await runInterruptibleJob((runOptions) =>
    learnGroup(series, { ...options, participants, compare, fdr, ...runOptions }),
  );
  await outputResult(result, formatGroupResult, inputs, { ...flags, output }, async (path) =>
    writeOutput(path, await formatCoefficientsCsv(result)),
  );
}
