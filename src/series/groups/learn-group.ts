import * as v from 'valibot';
import type { Coroutine } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import { parseOptions } from '../../core/options.ts';
import { finishJob, type Job, startJob } from '../learn.ts';
import type { RegionalRegression } from '../models/bold/regional.ts';
import type { Inference } from '../posterior/inference.ts';
import type { ModelSelection } from '../search/finalize.ts';
import type { LearnResult, Series } from '../types.ts';
import { averageValues, compareEdges, getFittedMeans } from './comparison.ts';
import { estimateFmriEdges } from './fmri-coefficients.ts';
import { estimateGraphEdges, estimateNetworks, estimateTemporalNetwork } from './networks.ts';
import { PanelRegressions } from './panel-regressions.ts';
import { collectSubjects, resolveComparison } from './subjects.ts';
import type { GroupEdge, GroupOptions, GroupResult } from './types.ts';

const participantSchema = v.object(
  { id: v.string('a name'), value: v.optional(v.string('a name')) },
  'an object with an "id"',
);
const schema = v.strictObject({
  participants: v.nullish(v.array(participantSchema, 'a list')),
  compare: v.nullish(v.array(v.string('a list of two names'), 'a list of two names')),
  fdr: v.nullish(v.message(v.pipe(v.number(), v.gtValue(0), v.ltValue(1)), 'between 0 and 1, such as 0.05'), 0.05),
});

interface Design {
  /** The indices of the panel's recordings, by subject. */
  recordingIndices: number[][];
  /** The indices of the subjects in each of the two compared groups. Empty without a comparison. */
  groups: number[][];
  fdr: number;
}

function* estimateSubjects(
  job: Job,
  { best, fit }: LearnResult,
  inference: Inference,
  { recordingIndices, groups, fdr }: Design,
): Coroutine<Pick<GroupResult, 'edges' | 'networks'>> {
  const { nodes, recordings } = job.sample.panel;
  const compareValues = (edges: GroupEdge[]): void => {
    if (groups.length > 0)
      compareEdges(
        edges,
        groups.map((indices) => averageValues(edges, indices)),
        fdr,
      );
  };
  if (fit.model === 'smoothed') {
    const { filter } = (inference.first.selection as ModelSelection).ranking[0].model
      .customSearch as RegionalRegression;
    const edges = yield* estimateFmriEdges(filter, nodes, best.directed, recordingIndices);
    compareValues(edges);
    return { edges };
  }
  const regressions = new PanelRegressions(
    job.sample,
    recordingIndices.map((indices) => indices.map((index) => recordings[index])),
  );
  // The bias of an unpooled lagged coefficient depends on the other coefficients, so each group gets its own fit.
  const groupRegressions = groups.map((indices) => regressions.selectSubjects(indices));
  function* compareFits(
    edges: GroupEdge[],
    estimateEdges: (group: PanelRegressions) => Coroutine<GroupEdge[]>,
  ): Coroutine {
    const means = [];
    for (const group of groupRegressions) means.push(getFittedMeans(yield* estimateEdges(group)));
    if (groups.length > 0) compareEdges(edges, means, fdr);
  }
  const edges = yield* estimateGraphEdges(regressions, best.coefficients);
  yield* compareFits(edges, (group) => estimateGraphEdges(group, best.coefficients));
  const networks = yield* estimateNetworks(job, regressions);
  if (networks) {
    yield* compareFits(networks.temporal, estimateTemporalNetwork);
    compareValues(networks.contemporaneous);
  }
  return { edges, networks };
}

/**
 * One graph for the recordings of several subjects, each subject's coefficients, the networks of a multilevel
 * autoregression, and the edges that differ between two groups. The graph is learned without the group labels, so edge selection does not bias the tests.
 */
export async function learnGroup(series: Series[], options: GroupOptions = {}): Promise<GroupResult> {
  const { participants: rawParticipants, compare: rawCompare, fdr: rawFdr, ...learnOptions } = options;
  const parsedOptions = parseOptions(schema, { participants: rawParticipants, compare: rawCompare, fdr: rawFdr });
  const recordings = [series].flat();
  const {
    participants = recordings.map((recording, index) => ({
      id: `${index + 1}${recording?.name ? `: ${recording.name}` : ''}`,
    })),
  } = parsedOptions;
  if (participants.length !== recordings.length)
    throw new InputError(
      `Expected one participant per recording; received ${recordings.length} recordings, but ${participants.length} participants.`,
    );
  const subjects = collectSubjects(participants);
  const comparison = resolveComparison(subjects, parsedOptions.compare, parsedOptions.fdr);
  const job = await startJob(recordings, learnOptions);
  const { result: learned, inference } = await finishJob(job);
  const panelRecordings = job.sample.panel.recordings;
  const indicesById = Map.groupBy(panelRecordings.keys(), (index) => participants[panelRecordings[index].index].id);
  const recordingIndices = subjects.map(({ id }) => indicesById.get(id) ?? []);
  const groups = (comparison?.groups ?? []).map((name) =>
    subjects.flatMap(({ group }, index) => (group === name ? [index] : [])),
  );
  const design = { recordingIndices, groups, fdr: parsedOptions.fdr };
  const { edges = [], networks } =
    (await job.run.runToCompletion(estimateSubjects(job, learned, inference, design))) ?? {};
  return { status: job.run.stopReason ?? learned.status, learned, subjects, edges, networks, comparison };
}
