import { extent } from 'd3-array';
import { quote } from '../../core/errors.ts';
import { addScaled, dot, range } from '../numeric/matrix.ts';
import type { RedundantColumn } from '../types.ts';
import type { Panel } from './panel.ts';
import { RedundancyError } from './redundancy.ts';
import { subsampleRows } from './subsampling.ts';
import { buildWindows, computeMeanProducts } from './windows.ts';

/** A variable whose relative residual variance given others is below this is a deterministic function of them. */
const EXACT_VARIANCE_TOLERANCE = 1e-9;
/**
 * The tolerance that applies if the residual variance is also below ROUNDING_VARIANCE_FACTOR times the rounding
 * variance.
 */
const ROUNDED_VARIANCE_TOLERANCE = 1e-3;
const ROUNDING_VARIANCE_FACTOR = 2;
/** In standard deviations. */
const MIN_INLIER_RANGE = 1e-3;
const MAX_TESTED_ROWS = 5000;
/** With more variables, only relations within a row are tested. */
const MAX_LAG_TESTED_VARIABLES = 150;

/** For each column, the quantization variance implied by its decimal precision, in the data's units. */
export function estimateRoundingVariances({ nodes, rows }: Panel): number[] {
  const n = nodes.length;
  return range(n).map((node) => {
    let scale = 1;
    for (let index = node; index < rows.length && scale < 1e9; index += n) {
      while (Math.abs(rows[index] * scale - Math.round(rows[index] * scale)) > 1e-4 && scale < 1e9) scale *= 10;
    }
    return scale < 1e9 ? 1 / (12 * scale * scale) : 0;
  });
}

/** `target` and `sources` are indices in a window. */
function describeRelation({ nodes, names }: Panel, target: number, sources: number[]): RedundantColumn {
  const n = nodes.length;
  const sourceNames = names.filter((name) => sources.some((source) => nodes[source % n] === name)).map(quote);
  const nameList = `${sourceNames.slice(0, 6).join(', ')}${sourceNames.length > 6 ? ' and others' : ''}`;
  const lag = Math.floor(target / n) - Math.floor(Math.min(...sources) / n);
  let reason = `is a weighted sum of ${nameList}`;
  if (sources.length === 0) reason = 'is constant in the usable rows';
  else if (lag > 0 && sources.every((source) => source % n === target % n))
    reason = 'is a deterministic function of its earlier rows';
  else if (lag > 0 && sources.length === 1) reason = `copies ${nameList} from ${lag} row${lag > 1 ? 's' : ''} before`;
  else if (lag > 0) reason = `is a deterministic function of ${nameList} and earlier rows`;
  else if (sources.length === 1) reason = `duplicates ${nameList}, up to its units`;
  return { node: nodes[target % n], reason };
}

/**
 * Regresses each of the first `size` values of the windows that start at `offsets` on the values before it, in the
 * user's column order, by an incremental Cholesky factorization. Returns the exact relations that `isReportable` accepts.
 */
function findRelations(
  panel: Panel,
  roundingVariances: number[],
  offsets: Int32Array,
  size: number,
  isReportable: (target: number, sources: number[]) => boolean,
): RedundantColumn[] {
  const { nodes, names, rows, scales } = panel;
  const [n, width] = [nodes.length, size + 1];
  const moments = computeMeanProducts(width, offsets.length, (index, buffer, offset) => {
    buffer.set(rows.subarray(offsets[index], offsets[index] + size), offset);
    buffer[offset + size] = 1;
  });
  const getCovariance = (a: number, b: number): number =>
    moments[a * width + b] - moments[a * width + size] * moments[b * width + size];
  const getRoundingVariance = (index: number): number => roundingVariances[index % n] / scales[index % n] ** 2;
  // Extreme outliers make the rest of a standardized column numerically constant until they are excluded.
  const isDominatedByOutliers = (index: number): boolean => {
    const [low = 0, high = 0] = extent(offsets, (offset) =>
      Math.abs(rows[offset + index]) < 1 ? rows[offset + index] : undefined,
    );
    return high > low && high - low < MIN_INLIER_RANGE;
  };
  const regressors: { index: number; loadings: Float64Array; deviation: number }[] = [];
  const relations: RedundantColumn[] = [];
  for (const target of range(size / n).flatMap((row) => names.map((name) => row * n + nodes.indexOf(name)))) {
    const loadings = new Float64Array(regressors.length);
    for (const [k, regressor] of regressors.entries())
      loadings[k] = (getCovariance(regressor.index, target) - dot(regressor.loadings, loadings)) / regressor.deviation;
    const residualVariance = getCovariance(target, target) - dot(loadings, loadings);
    if (residualVariance < ROUNDED_VARIANCE_TOLERANCE && !isDominatedByOutliers(target)) {
      const slopes = loadings.slice();
      const sources: number[] = [];
      let roundingVariance = getRoundingVariance(target);
      for (let k = regressors.length - 1; k >= 0; k--) {
        const slope = slopes[k] / regressors[k].deviation;
        addScaled(slopes, -slope, regressors[k].loadings);
        roundingVariance += slope * slope * getRoundingVariance(regressors[k].index);
        if (Math.abs(slope) > Math.max(1e-4, 3 * Math.sqrt(Math.abs(residualVariance))))
          sources.push(regressors[k].index);
      }
      // A smooth series is closely predicted by its own lags, which does not make it redundant.
      const isRoundingOnly =
        residualVariance < ROUNDING_VARIANCE_FACTOR * roundingVariance &&
        sources.every((index) => index % n !== target % n);
      if ((residualVariance < EXACT_VARIANCE_TOLERANCE || isRoundingOnly) && isReportable(target, sources)) {
        // A relation that involves a column already left out no longer determines `target`.
        if (!relations.some(({ node }) => sources.some((source) => nodes[source % n] === node)))
          relations.push(describeRelation(panel, target, sources));
        continue;
      }
    }
    // With too few rows, any column is a linear combination of the others.
    if (residualVariance >= EXACT_VARIANCE_TOLERANCE && 2 * regressors.length + 10 <= offsets.length)
      regressors.push({ index: target, loadings, deviation: Math.sqrt(residualVariance) });
  }
  return relations;
}

/**
 * Throws a `RedundancyError` for the columns that are linear functions of preceding columns or, if there is none, of
 * earlier rows, exactly or up to rounding. Inputs may be functions of each other and of earlier rows.
 */
export function checkCollinearity(panel: Panel, roundingVariances: number[]): void {
  const { nodes, rows, inputs } = panel;
  const n = nodes.length;
  const { ends, size } = buildWindows(panel, n <= 40 && panel.gaps.length > 12 * n ? 2 : 1).groups[0];
  const isEndogenous = (index: number): boolean => index % n >= inputs.length;
  const findColumns = (testedEnds: Int32Array): RedundantColumn[] => {
    const offsets = testedEnds
      .map((end) => (end + 1) * n - size)
      .filter((offset) => !rows.subarray(offset, offset + size).includes(Number.NaN));
    if (offsets.length < 10) return [];
    // An exact relation must hold from the first row on. Otherwise it is approximate and can be fitted.
    const columns = findRelations(panel, roundingVariances, offsets, n, (target, sources) =>
      [target, ...sources].some(isEndogenous),
    );
    if (columns.length > 0 || n > MAX_LAG_TESTED_VARIABLES) return columns;
    const isLagged = (index: number): boolean => index < size - n;
    return findRelations(
      panel,
      roundingVariances,
      offsets,
      size,
      (target, sources) => isEndogenous(target) && !isLagged(target) && sources.some(isLagged),
    );
  };
  let columns = findColumns(subsampleRows(ends, MAX_TESTED_ROWS));
  // A column is left out only if its relation also holds outside the subsample.
  if (columns.length > 0 && ends.length > MAX_TESTED_ROWS) columns = findColumns(ends);
  if (columns.length > 0) throw new RedundancyError(columns);
}
