import { log } from '../../numeric/kernels.ts';
import { multiplyMatrices, range, squareEntries } from '../../numeric/matrix.ts';
import { memoizePerSample, type Sample } from '../../preprocessing/sample.ts';
import { selectRows } from '../../preprocessing/windows.ts';

const KNOT_QUANTILES = [0.1, 0.35, 0.65, 0.9];
export const KNOT_COUNT = KNOT_QUANTILES.length;
/**
 * The lags at which an effect may be curved: in the fit of a graph, and in the choice of graphs. A contemporaneous curve
 * would orient an edge by its shape alone, which real data do not bear out.
 */
export const CURVE_LAGS = { fit: [0, 1], choice: [1] };
const MAX_VARIABLES = 50;
/** Curves are fitted if some hinge's χ² exceeds the expected maximum under linearity by this margin. */
const SCREENING_MARGIN = 8;

/** A piecewise linear function of a variable's level, which is its value in `rows` plus its baseline. */
export interface CurveBasis {
  /** The least level, the knots, and the greatest level. */
  breakpoints: number[];
  /** The regression of each hinge on the value. It is subtracted, so that the linear terms keep the average effect. */
  slopes: number[];
}

/** The change in hinge `index` from the baseline to the level, less its linear part. Its slope rises by 1 at the knot. */
export function evaluateHinge({ breakpoints, slopes }: CurveBasis, index: number, value: number, baseline = 0): number {
  const offset = baseline - breakpoints[index + 1];
  return (Math.abs(offset + value) - Math.abs(offset)) / 2 - slopes[index] * value;
}

function createCurveBasis({ n, imputedRows, testedRows, panel: { baselines } }: Sample, node: number): CurveBasis {
  const cells = testedRows.map((row) => row * n + node);
  const levels = Float64Array.from(cells, (cell) => imputedRows[cell] + (baselines?.[cell] ?? 0)).sort();
  const breakpoints = [0, ...KNOT_QUANTILES, 1].map((share) => levels[Math.round(share * (levels.length - 1))]);
  const basis = { breakpoints, slopes: KNOT_QUANTILES.map(() => 0) };
  const slopes = basis.slopes.map((_, index) => {
    let [cross, sumOfSquares] = [0, 0];
    for (const cell of cells) {
      cross += imputedRows[cell] * evaluateHinge(basis, index, imputedRows[cell], baselines?.[cell]);
      sumOfSquares += imputedRows[cell] * imputedRows[cell];
    }
    return cross / sumOfSquares || 0;
  });
  return { breakpoints, slopes };
}

/** The largest robust χ² of the association between a hinge and the residuals of the linear autoregression. */
function computeMaxStatistic(sample: Sample, bases: CurveBasis[]): number {
  const { n, imputedRows, residuals, panel } = sample;
  const ends = sample.testedRows.filter((row) => panel.gaps[row] > 0);
  const current = selectRows(residuals, n, ends);
  const hinges = new Float64Array(ends.length * n);
  let maxStatistic = 0;
  for (const lag of CURVE_LAGS.fit) {
    for (let index = 0; index < KNOT_COUNT; index++) {
      for (const [node, basis] of bases.entries()) {
        let mean = 0;
        for (let k = 0; k < ends.length; k++) {
          const cell = (ends[k] - lag) * n + node;
          hinges[k * n + node] = evaluateHinge(basis, index, imputedRows[cell], panel.baselines?.[cell]);
          mean += hinges[k * n + node] / ends.length;
        }
        for (let k = 0; k < ends.length; k++) hinges[k * n + node] -= mean;
      }
      const sums = multiplyMatrices([n, ends.length, n], hinges, current, 'left');
      const variances = multiplyMatrices([n, ends.length, n], squareEntries(hinges), squareEntries(current), 'left');
      for (const [cell, sum] of sums.entries())
        if (cell % n >= panel.inputs.length && cell % (n + 1) > 0)
          maxStatistic = Math.max(maxStatistic, (sum * sum) / variances[cell] || 0);
    }
  }
  return maxStatistic;
}

/** A basis for each variable if a score test rejects that the effects between variables are linear, and otherwise none. */
export const screenCurves = memoizePerSample((sample: Sample): CurveBasis[] => {
  const { n } = sample;
  if (n > MAX_VARIABLES) return [];
  const bases = range(n).map((node) => createCurveBasis(sample, node));
  const threshold = 2 * log(n * n * KNOT_COUNT * CURVE_LAGS.fit.length) + SCREENING_MARGIN;
  return computeMaxStatistic(sample, bases) > threshold ? bases : [];
});
