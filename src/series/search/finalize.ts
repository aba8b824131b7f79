import type { Objective } from '../models/objective.ts';
import type { ResidualDiagnostics } from '../preprocessing/residuals.ts';
import { BUDGET_SHARES, SELECTION } from './budgets.ts';
import { type Candidate, filterWithinMargin, rankCandidates } from './candidate.ts';
import type { SearchContext } from './search-context.ts';
import { TUNING } from './tuning.ts';

/** The result of model selection. */
export interface ModelSelection {
  /** In ascending score, on a common scale. */
  ranking: Candidate[];
  /** `ranking[0]`, or the same model refitted under a richer likelihood. */
  chosen: Candidate;
  residuals?: ResidualDiagnostics;
}

/** Refits the top models to the observed cells. The others keep their score gap to the best of those. */
async function refitToObservedCells({ run, inflation }: SearchContext, ranking: Candidate[]): Promise<Candidate[]> {
  const topCandidates = filterWithinMargin(ranking, SELECTION.refitScoreGap).filter(
    ({ model }) => model.createExactObjective,
  );
  const refittedByCandidate = new Map<Candidate, Candidate>();
  for (const candidate of topCandidates.slice(0, SELECTION.maxRefittedModels))
    refittedByCandidate.set(
      candidate,
      await candidate.refitBestGraph(inflation.observed, candidate.model.createExactObjective?.() as Objective),
    );
  for (const candidate of filterWithinMargin(
    rankCandidates([...refittedByCandidate.values()]),
    SELECTION.maxAveragedScoreGap,
  ))
    await candidate.resumeSearch();
  if (refittedByCandidate.size === 0 || run.stopReason) return ranking;
  const shift = (refittedByCandidate.get(topCandidates[0]) as Candidate).score - topCandidates[0].score;
  if (!Number.isFinite(shift)) return ranking;
  const shiftScore = (candidate: Candidate): Candidate => {
    const shifted = candidate.withDispersion(inflation.observed);
    shifted.scoreOffset += candidate.score + shift - shifted.score;
    return shifted;
  };
  return rankCandidates(ranking.map((candidate) => refittedByCandidate.get(candidate) ?? shiftScore(candidate)));
}

/** Rescores every model under a larger `dispersion` and resumes the search of the top models. */
async function applyDispersion(ranking: Candidate[], dispersion: number): Promise<Candidate[]> {
  const rescored = ranking.map((candidate) => candidate.withDispersion(dispersion));
  const topCandidates = filterWithinMargin(rankCandidates(rescored), SELECTION.refitScoreGap).slice(
    0,
    2 * SELECTION.maxRefittedModels,
  );
  // The previous best may rank low only through the penalties of edges that it can now drop.
  for (const candidate of new Set([rescored[0], ...topCandidates])) await candidate.resumeSearch();
  return rankCandidates(rescored);
}

/** Estimates the quasi-likelihood dispersion by which the evidence is discounted. */
function estimateDispersion({ fits, best }: Candidate): number {
  const { ratio, degreesOfFreedom } = fits.testGoodnessOfFit(best);
  const misfit = ratio - 2 * Math.sqrt(2 / Math.max(1, degreesOfFreedom));
  const { inflation, objective } = fits;
  return Math.max(inflation, Math.min(inflation * misfit, objective.rowCount / SELECTION.minEffectiveRows));
}

/** Repeats the search under a richer likelihood, and again with the dispersion of the remaining misfit. */
async function refineWinner({ run, budget }: SearchContext, winner: Candidate): Promise<Candidate> {
  const model = run.stopReason ? undefined : winner.model.createRefinedModel?.();
  if (!model) return winner;
  let refined = await winner.refitBestGraph(1, model.objective, model);
  await refined.resumeSearch();
  await refined.runRandomRestarts(BUDGET_SHARES.refinement * budget);
  if (run.stopReason || !refined.fits.best) return winner;
  refined = refined.withDispersion(
    Math.max(model.minDispersion ?? 1, refined.fits.testGoodnessOfFit(refined.best).ratio),
  );
  await refined.resumeSearch();
  await refined.runRandomRestarts(BUDGET_SHARES.refit * budget);
  await refined.fitReversedEdges();
  return refined.fits.best ? refined : winner;
}

/**
 * Applies `fixedDispersion`, or else the best model's estimated dispersion, and fits the alternatives to the best
 * graphs, unless those were inherited from another variant.
 */
export async function finalizeSelection(
  context: SearchContext,
  candidates: Candidate[],
  { dispersion: fixedDispersion, isInherited }: { dispersion?: number; isInherited?: boolean } = {},
): Promise<ModelSelection> {
  const { run, sample } = context;
  run.progress = { stage: 'weighing the evidence' };
  let ranking =
    sample.missingShare > SELECTION.negligibleMissingShare
      ? await refitToObservedCells(context, candidates)
      : candidates;
  // Spurious edges absorb misfit, so the dispersion is re-estimated after their removal. The reference model stays
  // fixed: otherwise a worse model could rank first and its larger dispersion would further discount the better one.
  const [{ model }] = ranking;
  for (let iteration = 0; iteration < SELECTION.dispersionIterations; iteration++) {
    const reference = ranking.find((candidate) => candidate.model === model) ?? ranking[0];
    const dispersion = model.createRefinedModel ? 1 : (fixedDispersion ?? estimateDispersion(reference));
    if (dispersion > SELECTION.minDispersion * reference.fits.dispersion)
      ranking = await applyDispersion(ranking, dispersion);
  }
  for (const candidate of filterWithinMargin(ranking, TUNING.rivalMargin).slice(
    0,
    isInherited ? 0 : SELECTION.maxRefinedModels,
  ))
    await candidate.fitReversedEdges();
  ranking = rankCandidates(ranking);
  // The residuals of a stopped fit are not valid for diagnostics.
  const residuals = run.stopReason ? undefined : ranking[0].residuals;
  return { ranking, chosen: await refineWinner(context, ranking[0]), residuals };
}
