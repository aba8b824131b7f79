import { type Coroutine, runSynchronously } from '../../core/coroutine.ts';
import { computeCriticalValue } from '../numeric/distributions.ts';
import { log } from '../numeric/kernels.ts';
import { type Matrix, multiplyMatrices, range, squareEntries, transposeMatrix } from '../numeric/matrix.ts';
import type { Sample } from './sample.ts';
import { subsampleRows } from './subsampling.ts';
import { selectRows } from './windows.ts';

/** Up to this many variables, every interaction term is a candidate. */
const MAX_UNSCREENED_VARIABLES = 12;
/** The screen uses `rows` rows, or as many as give `products` products of two variables if that is more. */
const SCREEN_BUDGET = { rows: 2000, products: 1e6 };
/** The model is fitted if the best interaction's χ² exceeds its expected maximum under the null by this margin. */
const SCREENING_MARGIN = 6;
/** Above MAX_UNSCREENED_VARIABLES, about this many terms per target pass the screen by chance. */
const EXPECTED_NULL_TERMS = 100;

/** One variable, or the product of two, at a lag in rows. */
export interface RegressionTerm {
  factors: number[];
  lag: number;
}

interface ScreenedTerm extends RegressionTerm {
  strength: number;
}

/** True if all targets have the same candidate terms. */
export const hasSharedTerms = ({ n }: Sample): boolean => n <= MAX_UNSCREENED_VARIABLES;

/** The centering correction for short recordings covers lag 1 only, so longer lags would show spurious effects. */
export const getMaxLag = (sample: Sample): number => (sample.getMoments(1).centeringLosses ? 1 : sample.maxLagCount);

/** The index of the row `lag` before `row`, clamped to the first row of its run. */
export function getLaggedRow(gaps: Float64Array, row: number, lag: number): number {
  let index = row;
  while (index > row - lag && gaps[index] > 0) index--;
  return index;
}

const screenCache = new WeakMap<Sample, ScreenedTerm[][]>();

/**
 * For each target, a robust χ² of the association between the linear model's residuals and each product at lag 1 and
 * each square at a longer lag. Sorted by descending strength.
 */
export function* screenInteractions(sample: Sample): Coroutine<ScreenedTerm[][]> {
  const cachedTerms = screenCache.get(sample);
  if (cachedTerms) return cachedTerms;
  const { n, imputedRows: rows, residuals, panel } = sample;
  const { groups } = sample.getMoments(1);
  const maxRowCount = Math.max(SCREEN_BUDGET.rows, SCREEN_BUDGET.products / (n * n));
  const ends = subsampleRows(sample.filterTestedRows(groups[0].ends), maxRowCount);
  const gatherRows = (values: Float64Array, lag: number): Float64Array =>
    selectRows(
      values,
      n,
      ends.map((end) => getLaggedRow(panel.gaps, end, lag)),
    );
  const gatherColumns = (lag: number): Matrix => transposeMatrix(ends.length, n, gatherRows(rows, lag));
  const termsByTarget = range(n).map((): ScreenedTerm[] => []);
  const minStrength = hasSharedTerms(sample)
    ? -1
    : computeCriticalValue(Math.min(0.3, (2 * EXPECTED_NULL_TERMS) / (n * n)));
  /** Screens the products of the first `count` of `columns` with `weights`, which has a column for each target. */
  const addTerms = (
    count: number,
    columns: Matrix[],
    weights: Matrix[],
    describeTerm: (k: number) => RegressionTerm,
  ): void => {
    const [sums, variances] = [0, 1].map((power) =>
      multiplyMatrices([count, ends.length, n], columns[power], weights[power]),
    );
    for (let cell = 0; cell < sums.length; cell++) {
      const strength = (sums[cell] * sums[cell]) / variances[cell] || 0;
      if (strength > minStrength) termsByTarget[cell % n].push({ ...describeTerm(Math.floor(cell / n)), strength });
    }
  };
  const withSquares = (values: Matrix): Matrix[] => [values, squareEntries(values)];
  const currentResiduals = gatherRows(residuals, 0);
  for (const lag of range(getMaxLag(sample) - 1, 2))
    addTerms(n, withSquares(squareEntries(gatherColumns(lag))), withSquares(currentResiduals), (i) => ({
      factors: [i, i],
      lag,
    }));
  const [previousColumns, weights] = [withSquares(gatherColumns(1)), withSquares(currentResiduals.slice())];
  const [weighted, weightedSquares] = weights;
  for (let i = 0; i < n; i++) {
    yield;
    for (let row = 0, cell = 0; row < ends.length; row++) {
      const factor = previousColumns[0][i * ends.length + row];
      for (const end = cell + n; cell < end; cell++) {
        weighted[cell] = factor * currentResiduals[cell];
        weightedSquares[cell] = weighted[cell] * weighted[cell];
      }
    }
    addTerms(i + 1, previousColumns, weights, (k) => ({ factors: [i, k], lag: 1 }));
  }
  for (const terms of termsByTarget) terms.sort((a, b) => b.strength - a.strength);
  return screenCache.getOrInsert(sample, termsByTarget);
}

/** True if some interaction term is predictive. Lags above 1 count only if `includesLongerLags` is set. */
export function hasPredictiveInteraction(sample: Sample, includesLongerLags: boolean): boolean {
  const { n, panel } = sample;
  return runSynchronously(screenInteractions(sample))
    .slice(panel.inputs.length)
    .some((screenedTerms) =>
      screenedTerms.some(
        ({ lag, strength }) => (includesLongerLags || lag === 1) && strength > 2 * log(n ** 3 / 2) + SCREENING_MARGIN,
      ),
    );
}
