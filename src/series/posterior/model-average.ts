import { runSynchronously, runWithBudget } from '../../core/coroutine.ts';
import { fitReportedGraph, type ReportedFit, toReportedFit } from '../effects/coefficients.ts';
import type { Cells } from '../models/constraints.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import { SELECTION } from '../search/budgets.ts';
import { type Candidate, filterWithinMargin } from '../search/candidate.ts';
import { CustomSearchCandidate } from '../search/custom-search-candidate.ts';
import type { ModelSelection } from '../search/finalize.ts';
import type { QuadraticNeighborhood } from '../search/quadratic.ts';
import { getNeighborhood } from '../search/stepwise.ts';
import { computeEdgePosterior, computeOdds, mixPosteriors } from './edge-posterior.ts';

/** Limits the work on standard errors after a stop, since they take seconds for a large graph. */
const MAX_PAUSES_AFTER_STOP = 30;

async function buildNeighborhood({ context, fits, best }: Candidate): Promise<QuadraticNeighborhood | undefined> {
  return (
    (await context.run.runToCompletion(getNeighborhood(fits, best))) ??
    runSynchronously(runWithBudget(getNeighborhood(fits, best), MAX_PAUSES_AFTER_STOP))
  );
}

/** The candidates whose odds against the first are not negligible. */
export const listAveragedModels = (ranking: Candidate[]): Candidate[] =>
  filterWithinMargin(ranking, SELECTION.maxAveragedScoreGap).slice(0, SELECTION.maxAveragedModels);

/** Averages the edge posterior over the leading mechanistic models of one variant. */
export async function averageModels({ ranking, chosen }: ModelSelection): Promise<EdgePosterior> {
  const averaged = listAveragedModels(ranking).slice(0, chosen.context.run.stopReason ? 1 : undefined);
  const posteriors: EdgePosterior[] = [];
  for (const candidate of [chosen, ...averaged.slice(1)])
    posteriors.push(
      candidate instanceof CustomSearchCandidate
        ? candidate.posterior
        : runSynchronously(computeEdgePosterior(candidate.fits, await buildNeighborhood(candidate))),
    );
  return mixPosteriors(
    posteriors,
    averaged.map(({ score }) => computeOdds(score - ranking[0].score)),
  );
}

/** Fits `cells` under the model of `candidate`, or its best graph if `cells` together violate the knowledge. */
export async function fitGraphForReport(candidate: Candidate, cells: Cells): Promise<ReportedFit> {
  if (candidate instanceof CustomSearchCandidate) return candidate.fitReportedGraph(cells);
  const { fits, best } = candidate;
  const neighborhood = await buildNeighborhood(candidate);
  if (!neighborhood) return toReportedFit(best);
  const reported = runSynchronously(fitReportedGraph(fits, neighborhood, cells));
  return fits.constraints.computePenalty(reported.cells) < Infinity
    ? reported
    : runSynchronously(fitReportedGraph(fits, neighborhood, best.cells));
}
