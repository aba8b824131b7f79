import type { Coroutine } from '../../../core/coroutine.ts';
import { runSynchronously } from '../../../core/coroutine.ts';
import { log } from '../../numeric/kernels.ts';
import {
  addScaled,
  clamp,
  createIdentityMatrix,
  createZeroMatrix,
  invertPositiveDefinite,
  multiplySquare,
  multiplyTransposedLeft,
} from '../../numeric/matrix.ts';
import type { Sample } from '../../preprocessing/sample.ts';
import type { Cells } from '../constraints.ts';
import type { CustomSearch, CustomSearchInput, CustomSearchResult, Estimate } from '../custom-search.ts';
import { type ParameterBlock, ParameterLayout, type Parameters } from '../layout.ts';
import type { Objective } from '../objective.ts';
import { computeParameterPenalty } from '../penalties.ts';
import { alignPhases } from './alignment.ts';
import { AsymmetryEstimator, MIN_GROUP_RECORDINGS } from './asymmetry.ts';
import { fitPooledAutoregression } from './autocorrelation.ts';
import { truncatePanel } from './fmri-evidence.ts';
import { FourierSeries } from './fourier-series.ts';
import { GibbsSampler } from './gibbs.ts';
import { type Correlations, MatchedFilter } from './matched-filter.ts';
import { EdgeOrienter } from './orientation.ts';
import { fitRegressions } from './regressions.ts';

/** Upper bound on the effective sample size, since the model is approximate (Miller and Dunson 2019). */
const MAX_EFFECTIVE_ROWS = 4000;
/** The prior expected number of links per variable. */
const PRIOR_DEGREE = 3;
/**
 * The BIC penalty assumes effects of any size. These have a standard deviation of about 0.17, which reduces it by −2
 * log 0.17. Groups get no reduction: weak subject-specific links that a few subjects share would not replicate.
 */
const PENALTY_REDUCTION = 3.5;
/** The chain count is clamped to [min, max] and chosen so that one sweep of all chains visits about `pairs` pairs. */
const CHAINS = { min: 4, max: 40, pairs: 40_000 };
/** Further chains never improve on the first by this much. */
const EARLY_STOP_SCORE_GAP = 1000;

const coarsenRowCount = (rowCount: number): number => 1 / (1 / rowCount + 1 / MAX_EFFECTIVE_ROWS);

/** The edge parameters common to all fits of this model. Inputs have no incoming edges. */
export function createEffectBlock({ n, panel }: Sample, penalty: number, error: number): ParameterBlock {
  const edge = { start: 0, scale: error, priorDeviation: 2, startDeviation: 0.4 / Math.sqrt(n) };
  return {
    name: 'settled effects',
    rows: n,
    columns: n,
    describeParameter: (from, to) =>
      from === to || to < panel.inputs.length
        ? { ...edge, role: 'fixed', penalty: 0 }
        : { ...edge, role: 'optional', penalty, cells: [from * n + to] },
  };
}

/**
 * The smoothed model as one regression per region on the aligned and filtered series. It scales to any variable count.
 */
export class RegionalRegression implements CustomSearch {
  private readonly sample: Sample;
  readonly filter: MatchedFilter;
  readonly objective: Objective;
  orienter?: EdgeOrienter;
  /** The effective sample size, without and with the variance between recordings. */
  private readonly effectiveRows: number;
  private groupEffectiveRows: number;
  /** The deviance if each variable is predicted from its own lags alone. */
  private readonly nullDeviance: number;
  private cachedCorrelations?: Correlations;

  constructor(sample: Sample, penalty: number) {
    this.sample = sample;
    const { n, panel, transitionCount: count } = sample;
    const { partialAutocorrelations, residualVariance } = fitPooledAutoregression(panel);
    const endogenousCount = n - panel.inputs.length;
    this.filter = new MatchedFilter(new FourierSeries(panel));
    this.effectiveRows = Math.max(2, this.filter.efficiency * count);
    this.groupEffectiveRows = this.effectiveRows;
    this.nullDeviance = count * endogenousCount * (log(residualVariance) + 1);
    const linkProbability = Math.min(0.5, PRIOR_DEGREE / (n - 1));
    const penaltyReduction = panel.recordings.length >= MIN_GROUP_RECORDINGS ? 0 : PENALTY_REDUCTION;
    const edgePenalty =
      Math.max(1, log(coarsenRowCount(this.effectiveRows)) - penaltyReduction) +
      2 * log((2 * (1 - linkProbability)) / linkProbability);
    this.objective = {
      layout: new ParameterLayout(n, [createEffectBlock(sample, edgePenalty, 1 / Math.sqrt(this.effectiveRows))]),
      rowCount: this.effectiveRows,
      penalty: penalty + (endogenousCount + partialAutocorrelations.length) * computeParameterPenalty(sample),
      cost: 4 * n ** 3,
      computeDeviance: (parameters, gradient) => this.deviance(parameters, gradient),
    };
  }

  /** The factor that discounts the evidence for the variance between recordings and for model misspecification. */
  get dispersion(): number {
    return this.effectiveRows / coarsenRowCount(this.groupEffectiveRows);
  }

  /** Estimated from the first rows until `search` computes them from all rows. */
  get correlations(): Correlations {
    this.cachedCorrelations ??= runSynchronously(
      new MatchedFilter(new FourierSeries(truncatePanel(this.sample.panel))).computeCorrelations(),
    );
    return this.cachedCorrelations;
  }

  /** The deviance of x = x·A + inputs, with each input's variance profiled out. */
  private deviance(parameters: Parameters, gradient: Float64Array): number {
    const { effectiveRows, correlations } = this;
    const { n } = this.sample;
    const [feedback, inverse] = [createIdentityMatrix(n), createZeroMatrix(n)];
    addScaled(feedback, -1, parameters);
    let deviance = -invertPositiveDefinite(n, multiplyTransposedLeft(n, feedback, feedback), inverse);
    const [logDeterminantGradient, crossCovariance] = [
      multiplySquare(n, feedback, inverse),
      multiplySquare(n, correlations.values, feedback),
    ];
    for (let to = 0; to < n; to++) {
      let variance = 0;
      for (let cell = to; cell < n * n; cell += n) variance += feedback[cell] * crossCovariance[cell];
      deviance += log(Math.max(1e-4, variance));
      for (let cell = to; cell < n * n; cell += n)
        gradient[cell] = 2 * effectiveRows * (logDeterminantGradient[cell] - crossCovariance[cell] / variance);
    }
    return this.nullDeviance + effectiveRows * deviance;
  }

  estimate(cells: Cells): Estimate {
    const { n } = this.sample;
    const [parameters, standardErrors] = [createZeroMatrix(n), new Map<number, number>()];
    const regressions = fitRegressions(this.correlations, cells);
    for (const regression of regressions) {
      for (const [index, { value, variance }] of regression.computeCoefficients().entries()) {
        const cell = regression.parents[index] * n + regression.target;
        parameters[cell] = value;
        standardErrors.set(cell, Math.sqrt(variance / this.groupEffectiveRows));
      }
    }
    const orientationDeviance = this.orienter ? runSynchronously(this.orienter.computeDeviance(cells)) : 0;
    return {
      parameters,
      errors: standardErrors,
      deviance: this.deviance(parameters, createZeroMatrix(n)) + orientationDeviance,
    };
  }

  *search({
    fitter: fits,
    start,
    random,
    effort,
    bestOtherScore: scoreToBeat = Infinity,
  }: CustomSearchInput): Coroutine<CustomSearchResult> {
    const { filter, sample } = this;
    yield* alignPhases(filter);
    const correlations = yield* filter.computeCorrelations();
    this.cachedCorrelations = correlations;
    if (sample.panel.recordings.length >= MIN_GROUP_RECORDINGS)
      this.groupEffectiveRows = Math.min(this.effectiveRows, yield* filter.estimateEffectiveRows());
    const orienter = new EdgeOrienter(
      sample.n,
      yield* new AsymmetryEstimator(filter, correlations.values).filterSeries(),
    );
    const sampler = new GibbsSampler(fits, correlations, coarsenRowCount(this.groupEffectiveRows), start, random);
    const chainCount = effort * clamp((2 * CHAINS.pairs) / sample.n ** 2, CHAINS.min, CHAINS.max);
    const isFarFromBest = (): boolean =>
      this.estimate(sampler.lastGraph).deviance / fits.dispersion > scoreToBeat + EARLY_STOP_SCORE_GAP;
    yield* sampler.runChain();
    if (scoreToBeat === Infinity || !isFarFromBest())
      for (let chain = 1; chain < chainCount; chain++) yield* sampler.runChain();
    const posterior = yield* orienter.orientLinks(
      sampler.getProbabilities(),
      sampler.totalPenalties,
      fits.constraints.required,
    );
    this.orienter = orienter;
    return { posterior, feasibleGraph: sampler.lastGraph };
  }
}
