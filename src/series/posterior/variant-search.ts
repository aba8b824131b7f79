import { isClearlyFmri } from '../models/bold/smoothed.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import { CURVE_LAGS } from '../models/distributed-lag/curves.ts';
import { buildLagModel } from '../models/distributed-lag/model.ts';
import { LAG_MODEL_NAMES } from '../models/registry.ts';
import { SELECTION } from '../search/budgets.ts';
import type { Candidate } from '../search/candidate.ts';
import { CustomSearchCandidate } from '../search/custom-search-candidate.ts';
import { finalizeSelection, type ModelSelection } from '../search/finalize.ts';
import { createUnfittableError, Scheduler } from '../search/scheduler.ts';
import type { SearchContext } from '../search/search-context.ts';
import type { FilledSettings } from '../types.ts';
import { averageModels, listAveragedModels } from './model-average.ts';
import { computeMechanisticWeight, computeParsimonyWeight, computePredictiveLead } from './model-weight.ts';

/** The outcome of the search on one variant of the data. */
export interface VariantSearch {
  context: SearchContext;
  /** The distributed-lag model, unless the settings rule it out. */
  flexible?: CustomSearchCandidate;
  /** The mechanistic models, unless the settings rule them out; their weight; and their posterior, if they have weight. */
  selection?: ModelSelection;
  weight: number;
  posterior?: EdgePosterior;
  /** 1, or how far the search had come when the run was stopped. */
  completion: number;
  /** The dispersion, if it was given. */
  dispersion?: number;
}

export async function searchLagModel(
  context: SearchContext,
  curveLags = CURVE_LAGS.fit,
): Promise<CustomSearchCandidate> {
  const { sample, lagCount, inflation, satQueries } = context;
  const model = buildLagModel(sample, {
    lagCount,
    curveLags,
    dispersion: inflation.observed,
    signs: satQueries.rules.signs,
  });
  const candidate = new CustomSearchCandidate(context, model, inflation.observed);
  context.run.progress = { stage: `fitting: ${model.label}` };
  await candidate.runInitialSearch();
  if (!candidate.fits.best) candidate.fitInitialGraph();
  if (sample.missingShare > SELECTION.negligibleMissingShare) {
    // An upper bound on the deviance of the observed cells, as in the EM algorithm.
    const { imputer, reference } = sample.getMoments(lagCount);
    candidate.scoreOffset = imputer.imputeMoments(reference) / inflation.observed;
  }
  return candidate;
}

export interface VariantOptions {
  /** The outcome on the data as given. Its leading models are refitted, and no others are tried. */
  source?: VariantSearch;
  /** Gives the dispersion that replaces the one which the leader's misfit implies. */
  getDispersion?(leader: Candidate): Promise<number | undefined>;
  /** Leaves the distributed-lag model out. */
  isMechanistic?: boolean;
  /** True if the slow part of the data was removed. */
  isFiltered?: boolean;
}

export async function searchVariant(
  context: SearchContext,
  settings: FilledSettings,
  { source, getDispersion, isMechanistic, isFiltered }: VariantOptions = {},
): Promise<VariantSearch> {
  const { run } = context;
  if (LAG_MODEL_NAMES.includes(settings.model) || context.sample.panel.interventions)
    return { context, flexible: await searchLagModel(context), weight: 0, completion: 1 };
  const isOpen =
    !isMechanistic &&
    settings.model === 'auto' &&
    settings.rate === undefined &&
    !isClearlyFmri((source?.context ?? context).sample);
  // A transform bends the effects of a true model, so curves compete only on the data as given.
  const flexible = isOpen ? await searchLagModel(context, source && []) : undefined;
  const scheduler = new Scheduler(
    context,
    settings,
    flexible && ((candidate) => computePredictiveLead(candidate, flexible)),
  );
  await (source?.selection
    ? scheduler.inheritModels(listAveragedModels(source.selection.ranking))
    : scheduler.searchModels());
  const { ranking } = scheduler;
  if (ranking.length === 0) throw createUnfittableError(settings);
  const completion = run.stopReason ? scheduler.progress : 1;
  let weight = flexible ? computeMechanisticWeight(ranking[0], flexible, isFiltered) : 1;
  if (flexible && weight > 0 && !source && !run.stopReason)
    weight = Math.min(
      weight,
      computeParsimonyWeight(ranking[0], await searchLagModel({ ...context, lagCount: 1 }, [])),
    );
  if (weight === 0) return { context, flexible, selection: { ranking, chosen: ranking[0] }, weight: 0, completion };
  const dispersion = await getDispersion?.(ranking[0]);
  const selection = await finalizeSelection(context, ranking, { dispersion, isInherited: source !== undefined });
  const posterior = await averageModels(selection);
  return {
    context,
    flexible,
    selection,
    weight,
    posterior,
    completion,
    dispersion,
  };
}
