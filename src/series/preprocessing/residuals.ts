import { computeChiSquareTail } from '../numeric/distributions.ts';
import { factorizeCholesky, getSubmatrix, multiplyMatrices, range } from '../numeric/matrix.ts';
import { fitAutoregression } from './autoregression.ts';
import { memoizePerSample, Sample } from './sample.ts';
import { computePartialResiduals } from './sandwich.ts';
import { fitSaturated } from './saturated.ts';
import { selectRows } from './windows.ts';

/** Strict, so that a warning is rare on data that meet the assumptions. */
export const SIGNIFICANCE_LEVEL = 0.001;
const MAX_LAG = 8;

interface LaggedEffect {
  from: number;
  to: number;
  rows: number;
  /** The χ² statistic. */
  statistic: number;
}

/** The results of the tests on a model's residuals. */
export interface ResidualDiagnostics {
  /** For the null hypothesis of no serial dependence in the residuals. */
  pValue: number;
  /** The cross-variable effects at a lag of two rows or more, in descending `statistic`. */
  laggedEffects: LaggedEffect[];
}

/** `residuals` has one row for each row of the sample. */
export function diagnoseResiduals({ n, panel, testedRows }: Sample, residuals: Float64Array): ResidualDiagnostics {
  const { length } = testedRows;
  const inputCount = panel.inputs.length;
  const partialResiduals = computePartialResiduals(n, length, selectRows(residuals, n, testedRows));
  const squares = partialResiduals.map((value) => value * value);
  const maxLag = Math.max(1, Math.min(MAX_LAG, Math.floor(length / panel.recordings.length / 8)));
  const testCount = maxLag * n * (n - inputCount);
  const laggedEffects: LaggedEffect[] = [];
  let [maxStatistic, autocorrelationStatistic] = [0, 0];
  for (let lag = 1; lag <= maxLag; lag++) {
    const [leadResiduals, leadSquares] = [partialResiduals.slice(lag * n), squares.slice(lag * n)];
    for (let index = lag; index < length; index++) {
      const [row, laggedRow] = [testedRows[index], testedRows[index - lag]];
      if (panel.gaps[row] > 0 && Math.abs(panel.times[row] - panel.times[laggedRow] - lag) < 0.5) continue;
      for (const values of [leadResiduals, leadSquares]) values.fill(0, (index - lag) * n, (index - lag + 1) * n);
    }
    const sums = multiplyMatrices([n, length - lag, n], partialResiduals, leadResiduals, 'left');
    const variances = multiplyMatrices([n, length - lag, n], squares, leadSquares, 'left');
    for (let cell = 0; cell < n * n; cell++) {
      const [from, to] = [Math.floor(cell / n), cell % n];
      const statistic = to < inputCount ? 0 : (sums[cell] * sums[cell]) / variances[cell] || 0;
      maxStatistic = Math.max(maxStatistic, statistic);
      if (from === to && lag <= 2) autocorrelationStatistic += statistic;
      if (
        from !== to &&
        lag > 1 &&
        statistic > 10 &&
        testCount * computeChiSquareTail(statistic, 1) < 5 * SIGNIFICANCE_LEVEL
      )
        laggedEffects.push({ from, to, rows: lag, statistic });
    }
  }
  const minPValue = Math.min(
    testCount * computeChiSquareTail(maxStatistic, 1),
    computeChiSquareTail(autocorrelationStatistic, Math.min(2, maxLag) * (n - inputCount)),
  );
  return {
    pValue: Math.min(1, 2 * minPValue),
    laggedEffects: laggedEffects.sort((a, b) => b.statistic - a.statistic),
  };
}

/**
 * The p-value of the likelihood-ratio test of lag 2 given lag 1, with Bartlett's correction. `undefined` if there are
 * too few consecutive rows.
 */
export const computeLag2PValue = memoizePerSample((sample): number | undefined => {
  const { n, panel, transitionCount, missingShare } = sample;
  if (transitionCount < 4 * n + 10) return undefined;
  const { groups, products } = (
    missingShare > 0 ? new Sample({ ...panel, rows: sample.imputedRows }) : sample
  ).getMoments(2);
  const groupIndex = groups.findIndex(({ size }) => size === 3 * n);
  const inputCount = panel.inputs.length;
  const lag2Fit = groupIndex >= 0 && fitSaturated(n, groups[groupIndex], products[groupIndex], inputCount);
  if (!lag2Fit) return undefined;
  const { covariance } = fitAutoregression(n, 2 * n, getSubmatrix(3 * n, products[groupIndex], range(2 * n, n)));
  const { length } = groups[groupIndex].ends;
  const lag1Deviance =
    length *
    (factorizeCholesky(n, covariance) -
      factorizeCholesky(inputCount, getSubmatrix(n, covariance, range(inputCount))) +
      n -
      inputCount);
  const devianceDrop = lag1Deviance - lag2Fit.deviance;
  return Number.isNaN(devianceDrop)
    ? undefined
    : computeChiSquareTail((devianceDrop * (length - 2 * n - 1.5)) / length, n * (n - inputCount));
});
