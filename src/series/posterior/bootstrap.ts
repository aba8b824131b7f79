import { RunController, type RunOptions } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import type { Edge } from '../../core/graph.ts';
import { createSeededRandom, drawIndex, type Random } from '../../core/random.ts';
import type { Cells } from '../models/constraints.ts';
import { LAG_SPECIFICATION } from '../models/distributed-lag/model.ts';
import type { ModelSpecification } from '../models/model.ts';
import { range } from '../numeric/matrix.ts';
import { NodeLabeler } from '../preprocessing/node-labeler.ts';
import type { Panel, Recording } from '../preprocessing/panel.ts';
import { Sample } from '../preprocessing/sample.ts';
import { selectRows } from '../preprocessing/windows.ts';
import type { Candidate } from '../search/candidate.ts';
import { finalizeSelection } from '../search/finalize.ts';
import { createUnfittableError, Scheduler } from '../search/scheduler.ts';
import { createSearchContext, type SearchContext } from '../search/search-context.ts';
import type { FilledSettings, Resample, Stability } from '../types.ts';
import { searchLagModel } from './variant-search.ts';

/** From this count, whole recordings are resampled, since the variance between them exceeds that between rows. */
const MIN_CLUSTER_RECORDINGS = 5;

/** Samples blocks with replacement. Returns their start rows and their length. */
function sampleBlocks({ start, end }: Recording, random: Random): { blockStarts: number[]; length: number } {
  const transitions = end - start - 1;
  const blockTransitions = Math.ceil(Math.min(2 * Math.sqrt(transitions), transitions / 4));
  const blockStarts = range(Math.round(transitions / blockTransitions) || 0).map(
    () => start + drawIndex(random, transitions - blockTransitions + 1),
  );
  return { blockStarts, length: blockTransitions + 1 };
}

function resamplePanel(panel: Panel, random: Random): Panel {
  const { length: n } = panel.nodes;
  const sampledRows: number[] = [];
  const [times, gaps]: number[][] = [[], []];
  const isClusterBootstrap = panel.recordings.length >= MIN_CLUSTER_RECORDINGS;
  const recordings = panel.recordings.map((recording) => {
    const source = isClusterBootstrap ? panel.recordings[drawIndex(random, panel.recordings.length)] : recording;
    const { blockStarts, length } = isClusterBootstrap
      ? { blockStarts: [source.start], length: source.end - source.start }
      : sampleBlocks(source, random);
    const start = sampledRows.length;
    for (const blockStart of blockStarts) {
      // Skip one time step between blocks, so that no spurious transition is created.
      const shift = (times.at(-1) ?? 0) + 2 - panel.times[blockStart];
      for (let row = blockStart; row < blockStart + length; row++) {
        sampledRows.push(row);
        times.push(panel.times[row] + shift);
        gaps.push(row === blockStart ? 0 : panel.gaps[row]);
      }
    }
    return { ...source, start, end: sampledRows.length };
  });
  const { baselines, regimes, interventions } = panel;
  const selectEntries = (entries: Int32Array): Int32Array => Int32Array.from(sampledRows, (row) => entries[row]);
  return {
    ...panel,
    rows: selectRows(panel.rows, n, sampledRows),
    baselines: baselines && Float32Array.from(selectRows(Float64Array.from(baselines), n, sampledRows)),
    regimes: regimes && { ...regimes, indices: selectEntries(regimes.indices) },
    interventions: interventions && { ...interventions, indices: selectEntries(interventions.indices) },
    times: Float64Array.from(times),
    gaps: Float64Array.from(gaps),
    sourceRows: selectEntries(panel.sourceRows),
    recordings: recordings.filter(({ start, end }) => end > start),
  };
}

async function refitModel(
  context: SearchContext,
  settings: FilledSettings,
  specification: ModelSpecification,
  dispersion: number,
): Promise<Candidate> {
  if (specification.name === LAG_SPECIFICATION.name) return searchLagModel(context);
  const scheduler = new Scheduler(context, settings);
  await scheduler.searchModel(specification);
  if (scheduler.ranking.length === 0) throw createUnfittableError(settings);
  return (await finalizeSelection(context, scheduler.ranking, { dispersion })).chosen;
}

/**
 * Learns the best graph of one resample, as a function of the task alone. Returns `undefined` if the run was stopped.
 */
export async function learnResample(
  { panel, settings, form: specification, dispersion, index }: Resample,
  options: RunOptions = {},
): Promise<Edge[] | undefined> {
  const seed = (drawIndex(createSeededRandom(settings.seed), 2 ** 32) + index) % 2 ** 32;
  const sample = new Sample(resamplePanel(panel, createSeededRandom(seed)));
  const run = new RunController(options);
  try {
    const context = await createSearchContext(sample, { ...settings, seed }, settings.knowledge, run, options.signal);
    const chosen = await refitModel(context, settings, specification, dispersion);
    return run.stopReason ? undefined : new NodeLabeler(panel).toEdges(chosen.best.cells);
  } catch (error) {
    // A resample may hold too few distinct rows.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function computeStability(labeler: NodeLabeler, bestGraph: Cells, graphs: Cells[]): Stability {
  const counts = new Map(bestGraph.map((cell) => [cell, 0]));
  for (const cell of graphs.flat()) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  const edges = labeler
    .sortCells([...counts.keys()])
    .map((cell) => ({ edge: labeler.toEdge(cell), share: (counts.get(cell) as number) / Math.max(1, graphs.length) }));
  return { samples: graphs.length, edges: edges.sort((a, b) => b.share - a.share) };
}
