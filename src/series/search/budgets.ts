import type { Sample } from '../preprocessing/sample.ts';

/** The multiplication budget of one search at effort 1. A search whose leader fits uses far less. */
export function computeTotalBudget({ n, spacings }: Sample): number {
  // Each distinct gap between rows has a separate likelihood.
  return Math.min(3, spacings.length) * Math.max(1.5e9 * Math.min(8, n), Math.min(1e11, 1.5e8 * n * n), 6e6 * n * n);
}

/** Fractions of the total budget. */
export const BUDGET_SHARES = {
  /** The first descents of all models; those since the leader last gained; and all restarts. */
  descents: 2,
  stall: 0.3,
  restarts: 0.6,
  /** The restarts of a new model while no fit is adequate, and one bracket of successive halving. */
  entry: 0.012,
  bracket: 0.15,
  /** Refining one start, one refit, and reversing edges. */
  refinement: 0.02,
  refit: 0.15,
  reversal: 0.03,
  /** A family is pruned if it trails by `SELECTION.pruningScoreGap` and its first descents have used this much. */
  pruning: 0.25,
  /** What is left of the shares while the distributed-lag model leads. */
  outpredicted: 0.25,
};

export const SELECTION = {
  /** Up to this many variables, richer models are fitted at p < 0.05, or if tests have low power. */
  maxSmallVariables: 16,
  expansionAlpha: 0.05,
  minTestableRows: 200,
  /** Above this many variables a richer model requires p < strictExpansionAlpha, since small misspecifications accumulate. */
  maxMediumVariables: 40,
  strictExpansionAlpha: 1e-9,
  /** A smaller χ² per degree of freedom is detectable in many rows, but changes no edge once the evidence is discounted. */
  harmfulMisfit: 2,
  pruningScoreGap: 150,
  /** A substantial gain in score: this much, and this share of any deficit against the distributed-lag model. */
  minGain: 10,
  minDeficitShare: 0.25,
  /** The deficit against the distributed-lag model, per cell of the data, at which the budgets are halved again. */
  halvingDeficit: 0.1,
  /** The expected score gain of a model change that has not been tried. */
  defaultExpectedGain: 150,
  /** The models in the first round of a bracket. */
  bracketSize: 6,
  /** If three quarters of the variables have a larger lag-1 autocorrelation, one bracket of restarts is enough. */
  minAutocorrelation: 0.25,
  /** Below this many variables, the budget for restarts falls with the square of their number. */
  fullRestartVariables: 8,
  /** Multiplications for restarts once the leader is adequate: if most of its variables persist, and if not. */
  persistentRestartBudget: 3e8,
  adequateRestartBudget: 2.5e9,
  /** Models and graphs this far behind the best have odds below 1 in 3,000, and are left out of the average. */
  maxAveragedScoreGap: 16,
  maxAveragedModels: 6,
  /** At most maxRefittedModels within refitScoreGap of the best are refitted to the observed cells or under a dispersion. */
  refitScoreGap: 80,
  maxRefittedModels: 4,
  /** The maximum number of models for which reversed edges are fitted. */
  maxRefinedModels: 3,
  /** Below this missing fraction, single imputation is as accurate as the exact likelihood. */
  negligibleMissingShare: 0.01,
  /** During the search, a model within maxAlignmentScoreGap is ranked by alignmentSteps steps on the observed-data likelihood. */
  alignmentSteps: 8,
  maxAlignmentScoreGap: 500,
  /** A smaller increase of the dispersion is attributed to sampling error. */
  minDispersion: 1.15,
  dispersionIterations: 3,
  /** Minimum effective sample size after dispersion: each removed edge increases the misfit, which could remove every edge. */
  minEffectiveRows: 120,
  maxRepairs: 3,
};
