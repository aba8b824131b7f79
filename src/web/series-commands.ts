import type { RunOptions } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import type { Recording } from '../formats/series/options.ts';
import { readAnatomy, readHypothesis, resolveParticipants } from '../formats/study/design.ts';
import type { Region } from '../formats/study/index.ts';
import type { SeriesResult } from '../present/learn-details.ts';
import type { SavedModel } from '../series/effects/types.ts';
import { fitGraph } from '../series/fit-graph.ts';
import { learnGroup } from '../series/groups/learn-group.ts';
import { learn } from '../series/learn.ts';
import type { LearnOptions } from '../series/types.ts';
import { getSeriesFiles } from './files.ts';
import type { Query } from './query.ts';

export async function loadLearnOptions(
  recordings: Recording[],
  { settings: { by: _, rate, ...settings }, files, usedStatements }: Query,
): Promise<{ options: LearnOptions; regions?: Region[] }> {
  const { regions, structure } = await readAnatomy(recordings, {
    labels: getSeriesFiles(files, 'labels')[0],
    structure: getSeriesFiles(files, 'structure')[0],
  });
  const knowledge = usedStatements.map((statement) => statement.knowledge);
  return { regions, options: { ...settings, rate: rate && String(rate), knowledge, structure } as LearnOptions };
}

/** Runs `learn`, `fit` or `group`. Appends the notes from reading the hypothesis graph to `notes`. */
export async function runSeriesCommand(
  recordings: Recording[],
  query: Query,
  runOptions: RunOptions,
  notes: string[],
): Promise<{ seriesResult: SeriesResult; regions?: Region[]; model?: SavedModel }> {
  const { command, settings, files } = query;
  const { regions, options: learnOptions } = await loadLearnOptions(recordings, query);
  const options = { ...learnOptions, ...runOptions };
  if (command === 'group') {
    const [table] = getSeriesFiles(files, 'participants');
    const participants = await resolveParticipants(recordings, table, settings.by as string | undefined);
    return { regions, seriesResult: await learnGroup(recordings, { ...options, participants }) };
  }
  if (command === 'learn') {
    const { model, ...seriesResult } = await learn(recordings, { ...options, saveModel: true, pictures: true });
    return { regions, seriesResult, model };
  }
  const [graphFile] = getSeriesFiles(files, 'graph');
  if (!graphFile) throw new InputError('Give the graph to test as “Your graph”: a file with lines such as A -> B.');
  const graph = await readHypothesis(graphFile, (note) => notes.push(note));
  return { regions, seriesResult: await fitGraph(graph, recordings, options) };
}
