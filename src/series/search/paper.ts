import { parseRates } from '../../core/rates.ts';
import type { SolveResult } from '../../recover/types.ts';
import { buildModel } from '../models/registry.ts';
import type { FilledSettings } from '../types.ts';
import { Candidate } from './candidate.ts';
import type { ModelSelection } from './finalize.ts';
import { createUnfittableError } from './scheduler.ts';
import type { SearchContext } from './search-context.ts';

/** The paper's pipeline: the first graph nearest to the measured one, with its coefficients fitted and nothing refined. */
export async function selectByPaperMethod(
  context: SearchContext,
  settings: FilledSettings,
): Promise<ModelSelection & { nearest: SolveResult }> {
  const { rate = 2 } = settings;
  const nearest = await context.satQueries.solveByPaperMethod(rate);
  const [firstGraph] = nearest.graphs;
  const model = buildModel(
    { name: 'plain', rate: firstGraph ? [firstGraph.rates].flat(2)[0] : parseRates(rate)[0], components: {} },
    context.sample,
  );
  if (!model) throw createUnfittableError({ ...settings, rate });
  const feasibleGraph = firstGraph ? context.satQueries.toCells(firstGraph) : context.feasibleGraph;
  const chosen = new Candidate({ ...context, feasibleGraph }, model, 1);
  chosen.fitInitialGraph();
  await chosen.fitGraph(feasibleGraph);
  return { ranking: [chosen], chosen, nearest };
}
