import { type Coroutine, runSynchronously } from '../../core/coroutine.ts';
import { exp, log } from '../numeric/kernels.ts';
import { addScaled, clamp, type Matrix, range } from '../numeric/matrix.ts';
import {
  computeIndependentMoments,
  computeResiduals,
  fitShrunkAutoregression,
  type Prediction,
} from './autoregression.ts';
import { CenteringCorrection } from './centering.ts';
import { MissingValueImputer } from './imputation.ts';
import { runOptionalStep } from './optional-step.ts';
import { findMissingCells, type Panel } from './panel.ts';
import { computeSandwichRatios, type SandwichRatios } from './sandwich.ts';
import { listSpreadIndices } from './subsampling.ts';
import { buildWindows, type WindowGroup, type Windows } from './windows.ts';

/** Imputation runs for MIN_IMPUTATION_ITERATIONS + ITERATIONS_PER_MISSING_SHARE × missingShare iterations. */
const MIN_IMPUTATION_ITERATIONS = 2;
const ITERATIONS_PER_MISSING_SHARE = 60;
/** The residual tests use this many values, and at least MIN_TESTED_ROWS rows. */
const MAX_TESTED_VALUES = 200_000;
const MIN_TESTED_ROWS = 2000;

/** The windows of one length and their sufficient statistics. */
export interface Moments extends Windows {
  /** For each group, the mean products, with missing cells imputed by `reference` and the centering bias corrected. */
  products: Matrix[];
  /** For each group, an unrestricted autoregression. */
  reference: Prediction[];
  /** The rows, with missing cells imputed by `reference`. */
  rows: Float64Array;
  imputer: MissingValueImputer;
  /** For each group, the centering loss, if the correction is required. */
  centeringLosses?: Matrix[];
}

/** Each variable's autocorrelation with its previous observed value, rescaled to a lag of one step. */
function computePersistence({ nodes, rows, gaps, times }: Panel): number[] {
  const n = nodes.length;
  const [previousValues, previousTimes, crossSums, sumsOfSquares, counts, elapsed] = range(6).map(
    () => new Float64Array(n),
  );
  for (let row = 0; row < gaps.length; row++) {
    if (gaps[row] === 0) previousValues.fill(Number.NaN);
    for (let node = 0; node < n; node++) {
      const value = rows[row * n + node];
      const previousValue = previousValues[node];
      if (Number.isNaN(value)) continue;
      if (!Number.isNaN(previousValue)) {
        crossSums[node] += 2 * previousValue * value;
        sumsOfSquares[node] += previousValue * previousValue + value * value;
        elapsed[node] += times[row] - previousTimes[node];
        counts[node]++;
      }
      previousValues[node] = value;
      previousTimes[node] = times[row];
    }
  }
  return range(n).map((node) => {
    const correlation = clamp(crossSums[node] / sumsOfSquares[node] || 0, -0.9999, 0.9999);
    return correlation > 0 ? exp((log(correlation) * counts[node]) / elapsed[node]) : correlation;
  });
}

/** A standardized panel with lazily computed moments. */
export class Sample {
  readonly panel: Panel;
  readonly n: number;
  readonly persistence: number[];
  /** The number of rows that have a predecessor. */
  readonly transitionCount: number;
  readonly missingShare: number;
  /** The rows that the residual tests use. */
  readonly testedRows: number[];
  private readonly missingCells: Int32Array;
  private readonly momentsByLagCount = new Map<number, Moments>();
  private autocovariances?: Matrix[];
  private cachedImputedRows?: Float64Array;
  private cachedResiduals?: Float64Array;
  private cachedSandwich?: SandwichRatios;

  constructor(panel: Panel) {
    this.panel = panel;
    this.n = panel.nodes.length;
    this.persistence = computePersistence(panel);
    this.transitionCount = panel.gaps.reduce((count, gap) => count + Number(gap > 0), 0);
    this.missingCells = Int32Array.from(findMissingCells(panel));
    this.missingShare = this.missingCells.length / panel.rows.length;
    this.testedRows = listSpreadIndices(panel.gaps.length, Math.max(MIN_TESTED_ROWS, MAX_TESTED_VALUES / this.n));
  }

  /** The lag count for models with latent state. More lags add little information at cubic cost. */
  get maxLagCount(): number {
    return this.n <= 12 ? 3 : 2;
  }

  /** The distinct gaps between rows. */
  get spacings(): number[] {
    return this.getMoments(1).groups.map(({ gaps }) => gaps[0]);
  }

  /** The entries of `rows` that are in `testedRows`. */
  filterTestedRows(rows: Int32Array): Int32Array {
    const isTested = new Uint8Array(this.panel.gaps.length);
    for (const row of this.testedRows) isTested[row] = 1;
    return rows.filter((row) => isTested[row]);
  }

  /** Like `computeResiduals`, but zero outside `testedRows`. */
  computeTestedResiduals(rows: Float64Array, groups: WindowGroup[], predictions: Prediction[]): Float64Array {
    const testedGroups = groups.map((group) => ({ ...group, ends: this.filterTestedRows(group.ends) }));
    return computeResiduals(rows, this.n, testedGroups, predictions);
  }

  /** The rows, with the missing cells sampled from the lag-1 autoregression. */
  get imputedRows(): Float64Array {
    const { imputer, reference } = this.getMoments(1);
    this.cachedImputedRows ??= imputer.sampleRows(reference);
    return this.cachedImputedRows;
  }

  /** The residuals of the lag-1 autoregression on `imputedRows`; zero outside `testedRows`. */
  get residuals(): Float64Array {
    const { groups, reference } = this.getMoments(1);
    this.cachedResiduals ??= this.computeTestedResiduals(this.imputedRows, groups, reference);
    return this.cachedResiduals;
  }

  get sandwich(): SandwichRatios {
    this.cachedSandwich ??= computeSandwichRatios(
      this.n,
      this.imputedRows,
      this.residuals,
      this.testedRows.filter((row) => this.panel.gaps[row] > 0),
    );
    return this.cachedSandwich;
  }

  getMoments(lags: number): Moments {
    return this.momentsByLagCount.get(lags) ?? runSynchronously(this.loadMoments(lags));
  }

  /** `getMoments` as a coroutine. A stop skips the remaining imputation iterations. */
  *loadMoments(lags: number): Coroutine<Moments> {
    const moments = this.momentsByLagCount.get(lags) ?? (yield* this.computeMoments(lags));
    this.momentsByLagCount.set(lags, moments);
    return moments;
  }

  private *computeMoments(lags: number): Coroutine<Moments> {
    const { panel, persistence, n } = this;
    const windows = buildWindows(panel, lags);
    const { groups } = windows;
    const imputer = new MissingValueImputer(panel, windows, this.missingCells);
    const fitRegressions = (products: Matrix[]): Prediction[] =>
      groups.map((group, index) => fitShrunkAutoregression(group, products[index], persistence));
    const iterationCount =
      this.missingShare > 0 ? MIN_IMPUTATION_ITERATIONS + ITERATIONS_PER_MISSING_SHARE * this.missingShare : 0;
    function* refineImputation(): Coroutine {
      for (let iteration = 1; iteration < iterationCount; iteration++) {
        imputer.imputeMoments(fitRegressions(imputer.moments));
        yield;
      }
    }
    if (iterationCount > 0) {
      imputer.imputeMoments(fitRegressions(groups.map((group) => computeIndependentMoments(group, persistence))));
      yield* runOptionalStep(refineImputation());
    }
    const products = imputer.moments.map((moments) => moments.slice());
    let centeringLosses: Matrix[] | undefined;
    if (CenteringCorrection.isRequired(panel)) {
      const correction = new CenteringCorrection(panel, windows);
      // All window lengths share one autocovariance estimate, so that their likelihoods are comparable.
      const referenceLagCount = this.transitionCount > 20 * n * this.maxLagCount ? this.maxLagCount : 1;
      if (lags === referenceLagCount)
        this.autocovariances = correction.estimateAutocovariances(products[0], persistence);
      else yield* this.loadMoments(referenceLagCount);
      centeringLosses = groups.map((_, index) => correction.computeLoss(index, this.autocovariances as Matrix[]));
      for (const [index, loss] of centeringLosses.entries()) addScaled(products[index], 1, loss);
    }
    const rows = iterationCount > 0 ? imputer.rows.slice() : imputer.rows;
    return {
      ...windows,
      products,
      reference: fitRegressions(products),
      rows,
      imputer,
      centeringLosses,
    };
  }
}

/** Memoizes `compute` by sample and key. */
export function memoizePerSample<Result, Key = void>(
  compute: (sample: Sample, key: Key) => Result,
): (sample: Sample, key: Key) => Result {
  const cache = new WeakMap<Sample, Map<Key, Result>>();
  return (sample, key) =>
    cache.getOrInsertComputed(sample, () => new Map()).getOrInsertComputed(key, () => compute(sample, key));
}
