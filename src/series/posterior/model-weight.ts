import { computeEdgePenalty, computeParameterPenalty } from '../models/penalties.ts';
import { exp } from '../numeric/kernels.ts';
import type { Candidate } from '../search/candidate.ts';

/**
 * The lead at which the two kinds of model have equal weight is `base + rows / N`. A mechanistic model is seldom true of
 * real data, and few rows cannot show that it is not.
 */
const REQUIRED_LEAD = { base: 6, rows: 1200 };
/** A true first-order system only ties with the regression on one lag, so it may trail that by this much. */
const ALLOWED_DEFICIT = 20;
/** A weight within this of 0 or 1 is rounded to it, so that the other side's posterior need not be computed. */
const NEGLIGIBLE_WEIGHT = 0.005;

/**
 * The lead of a mechanistic model over the distributed-lag model, on the scale of BIC: the mean of its leads in the loss
 * that is expected on new rows, and in the score. By the first alone, a true model only ties with a flexible one that
 * nests it. By the second alone, a model with few parameters wins although it predicts much worse.
 * If `isFiltered`, the score alone counts: a filter gives any system a longer memory, which only the flexible model has.
 */
export function computePredictiveLead(mechanistic: Candidate, flexible: Candidate, isFiltered = false): number {
  const scoreLead = flexible.score - mechanistic.score;
  const lead = isFiltered ? scoreLead : (flexible.predictiveLoss - mechanistic.predictiveLoss + scoreLead) / 2;
  // A model with longer lags can lead by those alone, so the unrestricted autoregression on its window competes too.
  const { ratio, degreesOfFreedom } = mechanistic.fits.testGoodnessOfFit(mechanistic.best);
  const unrestrictedLead = ((2 + computeParameterPenalty(mechanistic.context.sample)) / 2 - ratio) * degreesOfFreedom;
  return unrestrictedLead < 0 ? Math.min(lead, unrestrictedLead) : lead;
}

/**
 * The lead of a mechanistic model over the distributed-lag model of one lag, under equal penalties. Latent confounders
 * and indirect edges can mimic contemporaneous effects, which that model has directly. It counts the parameters or the
 * edges, whichever favors the mechanistic model, since the two kinds spend different parameters on one confounder.
 */
function computeParsimonyLead(mechanistic: Candidate, firstOrder: Candidate): number {
  const savedCount = Math.max(
    firstOrder.parameterCount - mechanistic.parameterCount,
    firstOrder.best.cells.length - mechanistic.best.cells.length,
  );
  const extraPenalty = computeEdgePenalty(mechanistic.context.sample) - 2;
  return firstOrder.predictiveLoss - mechanistic.predictiveLoss + extraPenalty * savedCount;
}

function convertLeadToWeight(lead: number): number {
  const weight = 1 / (1 + exp(-lead / 2));
  return Math.min(weight, 1 - weight) < NEGLIGIBLE_WEIGHT ? Math.round(weight) : weight;
}

/** The weight that a mechanistic model earns against the distributed-lag model, from 0 to 1. */
export function computeMechanisticWeight(mechanistic: Candidate, flexible: Candidate, isFiltered = false): number {
  const requiredLead = REQUIRED_LEAD.base + REQUIRED_LEAD.rows / flexible.context.sample.transitionCount;
  return convertLeadToWeight(computePredictiveLead(mechanistic, flexible, isFiltered) - requiredLead);
}

/** The most weight that a mechanistic model keeps against the distributed-lag model of one lag. */
export const computeParsimonyWeight = (mechanistic: Candidate, firstOrder: Candidate): number =>
  convertLeadToWeight(computeParsimonyLead(mechanistic, firstOrder) + ALLOWED_DEFICIT);
