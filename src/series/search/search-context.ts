import type { RunController } from '../../core/coroutine.ts';
import type { Knowledge } from '../../core/knowledge/types.ts';
import { createSeededRandom, type Random } from '../../core/random.ts';
import { estimateMeasuredGraph } from '../measured/measured-graph.ts';
import { type Cells, SearchConstraints } from '../models/constraints.ts';
import { chooseLagCount } from '../models/distributed-lag/moments.ts';
import { computeStructuralPenalties } from '../models/structural-prior.ts';
import { CenteringCorrection } from '../preprocessing/centering.ts';
import type { Sample } from '../preprocessing/sample.ts';
import type { FilledSettings, MeasuredGraph } from '../types.ts';
import { computeTotalBudget, SELECTION } from './budgets.ts';
import { SatQueries } from './sat-queries.ts';

/** The state shared by all searches on one sample. */
export interface SearchContext {
  sample: Sample;
  /** With its nodes in the sample's order. */
  measured: MeasuredGraph;
  knowledge: Knowledge[];
  satQueries: SatQueries;
  run: RunController;
  /** Creates an independent random stream for each `label`, so that one search does not affect another. */
  createRandom(label: string): Random;
  effort: number;
  /** The longest lag of the distributed-lag model. */
  lagCount: number;
  /** In multiplications. */
  budget: number;
  /** True if n ≤ 16; richer models are then fitted at p < 0.05. */
  isSmallProblem: boolean;
  /** The minimum dispersion. `observed` covers dependent samples and centering; `imputed` also covers imputed cells. */
  inflation: { observed: number; imputed: number };
  /** A graph that satisfies the knowledge. */
  feasibleGraph: Cells;
}

function estimateInflation({ panel, missingShare, sandwich }: Sample): SearchContext['inflation'] {
  const centering = CenteringCorrection.isRequired(panel) ? 1 + (3 * panel.recordings.length) / panel.gaps.length : 1;
  const observed = sandwich.medianRatio * centering;
  // Scores are aligned to the observed cells only above that share. Below it, all models must divide by one dispersion.
  const share = missingShare > SELECTION.negligibleMissingShare ? Math.min(0.5, missingShare) : 0;
  return { observed, imputed: observed / (1 - share) ** 2 };
}

/** The context of another variant of the same data. */
export function deriveSearchContext(context: SearchContext, sample: Sample): SearchContext {
  return { ...context, sample, inflation: estimateInflation(sample) };
}

export async function createSearchContext(
  sample: Sample,
  settings: FilledSettings,
  knowledge: Knowledge[],
  run: RunController,
  signal?: AbortSignal,
): Promise<SearchContext> {
  const { estimator, alpha, effort, seed } = settings;
  const measured = estimateMeasuredGraph(sample, estimator, alpha);
  const structuralPenalties = settings.structure && computeStructuralPenalties(settings.structure, sample.panel);
  const constraints = new SearchConstraints(measured, knowledge, structuralPenalties);
  const satQueries = new SatQueries(measured, knowledge, constraints, settings, run, signal);
  return {
    sample,
    measured,
    knowledge,
    satQueries,
    run,
    createRandom: (label) =>
      createSeededRandom([...label].reduce((hash, character) => (31 * hash + character.charCodeAt(0)) % 2 ** 32, seed)),
    effort,
    lagCount: chooseLagCount(sample, settings.lags),
    budget: effort * computeTotalBudget(sample),
    isSmallProblem: sample.n <= SELECTION.maxSmallVariables,
    inflation: estimateInflation(sample),
    feasibleGraph: await satQueries.findFeasibleGraph(),
  };
}
