import type { RunOptions } from '../../core/coroutine.ts';
import { isSelfLoop, reverseCell } from '../models/constraints.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import type { LagPosterior } from '../models/distributed-lag/sampler.ts';
import { createZeroMatrix, sumValues } from '../numeric/matrix.ts';
import { Sample } from '../preprocessing/sample.ts';
import type { Cycle } from '../preprocessing/seasons.ts';
import { listVariants, transformPanel } from '../preprocessing/variants.ts';
import type { Candidate } from '../search/candidate.ts';
import { deriveSearchContext, type SearchContext } from '../search/search-context.ts';
import type { FilledSettings, LearnOptions, Variant } from '../types.ts';
import { calibratePosterior, getPriorProbability, orientLinks } from './calibration.ts';
import { mixPosteriors } from './edge-posterior.ts';
import { averagePosteriors, createBatches, learnReplicates } from './replicates.ts';
import { createSequentialMapper, mapTasks } from './tasks.ts';
import { searchVariant, type VariantSearch } from './variant-search.ts';

/** The posterior over edges, averaged over variants of the data, models, rates and replicates. */
export interface Inference {
  /** The search on the data as given. */
  first: VariantSearch;
  robustness: { variant: Variant; posterior: EdgePosterior }[];
  /** The weight of the mechanistic models, and the distributed-lag posterior before calibration, if it was needed. */
  weight: number;
  lagPosterior?: LagPosterior;
  /** What the models say, from which the reported graph is taken. */
  estimate: EdgePosterior;
  /** The same, calibrated, and drawn toward the prior by the share of the work that a stop left undone. */
  posterior: EdgePosterior;
  /** The model that is reported. */
  chosen: Candidate;
}

function createPrior({ sample: { n, panel }, satQueries: { rules } }: SearchContext): EdgePosterior {
  const edges = createZeroMatrix(n).map((_, cell) => {
    if (rules.forbidden[cell] || cell % n < panel.inputs.length) return 0;
    return rules.required.has(cell) ? 1 : isSelfLoop(n, cell) ? 0.5 : getPriorProbability(n);
  });
  return { edges, links: edges.map((probability, cell) => Math.max(probability, edges[reverseCell(n, cell)])) };
}

/** The distributed-lag posterior of each search; `undefined` for those that a stop left unfinished. */
async function sampleLagPosteriors(
  searches: VariantSearch[],
  { model, lags }: FilledSettings,
  options: Pick<LearnOptions, 'mapReplicates'> & RunOptions,
): Promise<(LagPosterior | undefined)[]> {
  const { run } = searches[0].context;
  const { mapReplicates = createSequentialMapper('sampling replicates', learnReplicates) } = options;
  const batches = [];
  for (const { context } of searches)
    batches.push((await run.runToCompletion(createBatches(context, model === 'auto' && lags === undefined))) ?? []);
  const results = await mapTasks(batches.flat(), mapReplicates, run, options);
  return batches.map(({ length }) => {
    const finished = results.splice(0, length).filter((result) => result !== undefined);
    return length > 0 && finished.length === length ? averagePosteriors(finished) : undefined;
  });
}

/** Searches the further variants after `first`, which is the search on the data as given, and averages over all. */
export async function inferPosterior(
  first: VariantSearch,
  cycles: Cycle[],
  settings: FilledSettings,
  options: Pick<LearnOptions, 'mapReplicates'> & RunOptions,
): Promise<Inference> {
  const { context } = first;
  const { sample, run, satQueries } = context;
  const variants: Variant[] = settings.method === 'paper' ? ['given'] : listVariants(sample.panel, settings.detrend);
  const supported = first.selection?.chosen.model.variants ?? variants;
  const searches = new Map<Variant, VariantSearch>([['given', first]]);
  // A mechanistic model keeps only the weight that it earns in every variant.
  let { weight } = first;
  for (const variant of variants.filter((name) => name !== 'given')) {
    if (run.stopReason || (weight === 1 && !supported.includes(variant))) continue;
    const variantContext = deriveSearchContext(context, new Sample(transformPanel(sample.panel, variant, cycles)));
    const search =
      weight > 0 && supported.includes(variant)
        ? await searchVariant(variantContext, settings, {
            source: first,
            isFiltered: variant === 'flexible-baseline',
            getDispersion: async () => first.dispersion,
          })
        : { context: variantContext, weight, completion: 1 };
    // An unfinished refit says nothing against the model.
    if (run.stopReason) break;
    searches.set(variant, search);
    weight = Math.min(weight, search.weight);
  }
  const finished = [...searches.values()];
  const lagPosteriors = weight < 1 ? await sampleLagPosteriors(finished, settings, options) : [];
  const sampled = lagPosteriors.filter((posterior) => posterior !== undefined);
  const lagPosterior = sampled.length > 0 ? averagePosteriors(sampled) : undefined;
  const prior = createPrior(context);
  const mixModels = (
    mechanistic: VariantSearch[],
    replicates: LagPosterior | undefined,
    map: typeof calibratePosterior,
  ): EdgePosterior => {
    const flexible =
      replicates && settings.model === 'auto'
        ? map(replicates, satQueries.rules, sample.panel.inputs.length)
        : replicates;
    const posteriors = mechanistic.flatMap(({ posterior }) => posterior ?? []);
    if (posteriors.length === 0) posteriors.push(first.posterior ?? prior);
    return mixPosteriors(
      [flexible ?? first.flexible?.posterior ?? prior, ...posteriors],
      [1 - weight, ...posteriors.map(() => weight / posteriors.length)],
    );
  };
  const posterior = mixModels(finished, lagPosterior, calibratePosterior);
  const completion =
    sumValues(finished.map((search, index) => weight * search.completion + (lagPosteriors[index] ? 1 - weight : 0))) /
    variants.length;
  return {
    first,
    robustness: [...searches].map(([variant, search], index) => ({
      variant,
      posterior: mixModels([search], lagPosteriors[index], calibratePosterior),
    })),
    weight,
    lagPosterior,
    estimate: mixModels(finished, lagPosterior, orientLinks),
    posterior: run.stopReason ? mixPosteriors([posterior, prior], [completion, 1 - completion]) : posterior,
    chosen: (weight > 0.5 ? first.selection?.chosen : first.flexible) as Candidate,
  };
}
