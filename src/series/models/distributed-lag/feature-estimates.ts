import { dot, type Matrix, multiplyMatrices } from '../../numeric/matrix.ts';
import type { Panel } from '../../preprocessing/panel.ts';
import type { Coefficient } from '../../types.ts';
import { evaluateHinge } from './curves.ts';
import type { Design } from './design.ts';
import { getFeature } from './shape.ts';

/** The normal posterior of one edge's coefficients, in standard deviations. */
export interface TermPosterior {
  /** The columns of the term, in the order of `DesignShape`. */
  columns: number[];
  means: Float64Array;
  covariance: Matrix;
}

/** The weighted sum of a term's coefficients, with its standard error. The innovation has no weight. */
export function sumCoefficients(
  { shape }: Design,
  { columns, means, covariance }: TermPosterior,
  lagWeight: number,
  getFeatureWeight: (index: number) => number = () => 0,
): { value: number; error: number } {
  const weights = Float64Array.from(columns, (column) => {
    const feature = getFeature(shape, column);
    return feature ? getFeatureWeight(feature.index) : lagWeight * Number(column <= shape.lagCount);
  });
  const variance = dot(weights, multiplyMatrices([columns.length, columns.length, 1], covariance, weights));
  return { value: dot(weights, means), error: Math.sqrt(Math.max(0, variance)) };
}

/** The curve or the coefficient in each regime, in the data's units, if the term from `source` to `target` has either. */
export function summarizeFeatures(
  design: Design,
  { scales, means, regimes }: Panel,
  [source, target]: number[],
  term: TermPosterior,
): Pick<Coefficient, 'curve' | 'regimes'> {
  const { shape, curves, regimeShares } = design;
  const kind = getFeature(shape, term.columns.at(-1) as number)?.kind;
  if (kind === 'curve') {
    const curve = [...new Set(curves[source].breakpoints)].map((level) => ({
      level: (means?.[source] ?? 0) + level * scales[source],
      ...sumCoefficients(
        design,
        term,
        scales[target] * level,
        (index) => scales[target] * evaluateHinge(curves[source], index, level),
      ),
    }));
    return { curve };
  }
  if (kind !== 'regime') return {};
  const unit = scales[target] / scales[source];
  return {
    regimes: regimes?.names.map((regime, own) => ({
      regime,
      ...sumCoefficients(design, term, unit, (index) => unit * (Number(index === own) - regimeShares[index])),
    })),
  };
}
