import { type Coroutine, RunController, type RunOptions } from '../../core/coroutine.ts';
import { createSeededRandom, drawIndex, type Random } from '../../core/random.ts';
import { SearchConstraints } from '../models/constraints.ts';
import { computeRobustBlocks } from '../models/distributed-lag/blocks.ts';
import { CURVE_LAGS, screenCurves } from '../models/distributed-lag/curves.ts';
import { Design, type DesignRows } from '../models/distributed-lag/design.ts';
import {
  averageMatrices,
  findWindowEnds,
  type LaggedMoments,
  standardizeMoments,
} from '../models/distributed-lag/moments.ts';
import { type LagPosterior, LagSampler } from '../models/distributed-lag/sampler.ts';
import { log } from '../numeric/kernels.ts';
import { clamp } from '../numeric/matrix.ts';
import type { SearchContext } from '../search/search-context.ts';
import type { ReplicateBatch } from '../types.ts';

/** No model is true of real data, so an experiment's rows beyond about this many add little certainty (Miller and Dunson 2019). */
const MAX_EFFECTIVE_ROWS = 1000;
const SWEEP_COUNT = 10;
/** For each variant, as many replicates as visit about `pairs` pairs in one sweep. */
const REPLICATES = { min: 4, max: 48, pairs: 2500 };
/** Rows are averaged in groups of at most this many, and only so far that the series and a typical run keep so many rows. */
const AGGREGATION = { maxFactor: 8, minRows: 500, minRunLength: 50 };

export function averagePosteriors(posteriors: LagPosterior[]): LagPosterior {
  const averageField = (field: keyof LagPosterior): Float64Array =>
    averageMatrices(posteriors.map((posterior) => posterior[field]));
  return { edges: averageField('edges'), links: averageField('links'), strengths: averageField('strengths') };
}

/** The means of each `factor` consecutive rows. Each has the regime and the intervention of its last row. */
function aggregateRows({ rows, gaps, baselines, regimes, interventions }: DesignRows, factor: number): DesignRows {
  const [n, rowCount] = [rows.length / gaps.length, Math.floor(gaps.length / factor)];
  const averageRows = (values: ArrayLike<number>): Float64Array => {
    const means = new Float64Array(rowCount * n);
    for (let row = 0; row < rowCount * factor; row++)
      for (let node = 0; node < n; node++)
        means[Math.floor(row / factor) * n + node] += values[row * n + node] / factor;
    return means;
  };
  const selectLast = (indices: Int32Array): Int32Array => indices.filter((_, row) => (row + 1) % factor === 0);
  const blockGaps = new Float64Array(rowCount).fill(1);
  for (let row = 0; row < rowCount * factor; row++)
    if (gaps[row] === 0) blockGaps.fill(0, Math.floor(row / factor), Math.ceil(row / factor) + 1);
  return {
    rows: averageRows(rows),
    gaps: blockGaps,
    baselines: baselines && Float32Array.from(averageRows(baselines)),
    regimes: regimes && { ...regimes, indices: selectLast(regimes.indices) },
    interventions: interventions && { ...interventions, indices: selectLast(interventions.indices) },
  };
}

/**
 * The tasks that sample the distributed-lag posterior of one variant. With `isMultiscale`, half of those of a long
 * series see means of several rows, in which slow effects show that the first lags do not.
 */
export function* createBatches(context: SearchContext, isMultiscale: boolean): Coroutine<ReplicateBatch[]> {
  const { sample, lagCount, measured, knowledge, satQueries, feasibleGraph, effort } = context;
  const { n, panel, transitionCount } = sample;
  function* measureBlocks(data: DesignRows): Coroutine<Pick<ReplicateBatch, 'shape' | 'blocks' | 'rowCount'>> {
    const design = new Design(data, lagCount, screenCurves(sample), CURVE_LAGS.choice);
    const ends = findWindowEnds(data.gaps, lagCount);
    return {
      shape: design.shape,
      blocks: yield* computeRobustBlocks(design, ends),
      rowCount: ends.length * (1 - sample.missingShare),
    };
  }
  const runLength = panel.gaps.length / (panel.gaps.length - transitionCount);
  const factor = Math.floor(
    Math.min(AGGREGATION.maxFactor, transitionCount / AGGREGATION.minRows, runLength / AGGREGATION.minRunLength),
  );
  const data = { ...panel, rows: sample.imputedRows };
  const fine = yield* measureBlocks(data);
  const coarse = isMultiscale && factor > 1 ? yield* measureBlocks(aggregateRows(data, factor)) : fine;
  const replicateCount = effort * clamp(REPLICATES.pairs / n ** 2, REPLICATES.min, REPLICATES.max);
  const random = context.createRandom('replicates');
  return [fine, coarse].map((moments, _, { length }) => ({
    ...moments,
    inputCount: panel.inputs.length,
    measured: { nodes: measured.nodes, directed: measured.directed, bidirected: measured.bidirected },
    knowledge,
    structuralPenalties: satQueries.rules.structuralPenalties,
    start: feasibleGraph,
    replicateCount: Math.ceil(replicateCount / length),
    seed: drawIndex(random, 2 ** 32),
  }));
}

/** The moments of the blocks of `batch` under exponential weights. */
export function drawMoments({ measured, shape, blocks, rowCount }: ReplicateBatch, random: Random): LaggedMoments {
  const reweighted = blocks.map((block) => ({ ...block, weight: -block.weight * log(1 - random()) }));
  return standardizeMoments(measured.nodes.length, shape, reweighted, rowCount);
}

/** The number of independent rows for which a batch stands in the choice of graphs. */
export function countEffectiveRows({ blocks, rowCount }: ReplicateBatch): number {
  const experimentCount = new Set(blocks.map(({ targets }) => targets.join())).size;
  return rowCount / (1 + rowCount / (experimentCount * MAX_EFFECTIVE_ROWS));
}

/** BayesBag (Huggins and Miller): each replicate is an independent chain on reweighted blocks of rows. */
function* sampleBatch(batch: ReplicateBatch): Coroutine<LagPosterior> {
  const { inputCount, measured, start } = batch;
  const constraints = new SearchConstraints(measured, batch.knowledge, batch.structuralPenalties);
  const random = createSeededRandom(batch.seed);
  const effectiveRows = countEffectiveRows(batch);
  const posteriors: LagPosterior[] = [];
  for (let replicate = 0; replicate < batch.replicateCount; replicate++) {
    const moments = drawMoments(batch, random);
    const sampler = new LagSampler({ moments, rowCount: effectiveRows, inputCount, constraints, start }, random);
    posteriors.push(yield* sampler.samplePosterior(SWEEP_COUNT));
  }
  return averagePosteriors(posteriors);
}

/** The mean posterior of one batch, as a function of the task alone. Returns `undefined` if the run was stopped. */
export function learnReplicates(batch: ReplicateBatch, options: RunOptions = {}): Promise<LagPosterior | undefined> {
  return new RunController(options).runToCompletion(sampleBatch(batch));
}
