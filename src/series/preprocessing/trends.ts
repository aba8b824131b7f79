import type { Coroutine } from '../../core/coroutine.ts';
import { computeChiSquareTail } from '../numeric/distributions.ts';
import { getSubmatrix, range, sumValues, sweepPivot } from '../numeric/matrix.ts';
import { computePrincipalComponents } from '../numeric/principal-components.ts';
import type { Panel } from './panel.ts';
import { type Moments, Sample } from './sample.ts';
import { createLinearTerm, subtractFit } from './standardization.ts';
import { buildWindows, computeWindowMoments } from './windows.ts';

const TREND_ALPHA = 0.001;
/** The 1% critical values of the Dickey–Fuller statistic, with a constant and with a linear trend. */
const DICKEY_FULLER_CRITICAL = { level: -3.43, line: -3.96 };
/** The statistic's limit under a unit root as recordings are pooled, toward which the critical values are moved. */
const DICKEY_FULLER_LIMIT = { level: -3 / Math.sqrt(6), line: -7.5 / Math.sqrt(15) };
/**
 * A short series cannot reject a unit root, so one is reported only above this persistence (less for very few rows).
 */
const UNIT_ROOT_PERSISTENCE = 0.85;
const getMinPersistence = (rowCount: number): number =>
  Math.max(0.7, Math.min(UNIT_ROOT_PERSISTENCE, 1 - 16 / rowCount));
/** The minimum fraction of a column's variance that a linear trend must explain. */
const MIN_TREND_VARIANCE_SHARE = 0.05;
/**
 * Minimum χ² of a trend per recording. Over many recordings, a small bias in the long-run variance would be
 * significant.
 */
const MIN_TREND_CHI_SQUARE = 4;
/** In shorter recordings a linear fit removes more system variation than trend. */
const MIN_RECORDING_LENGTH = 30;

/** A longer series is decimated to about this many rows, which preserves drifts and trends. */
const MAX_TESTED_ROWS = 50_000;
const BATCH_COUNT = 12;
/** The minimum correlation with a drifting principal component at which a variable shares its drift. */
const MIN_DRIFT_LOADING = 0.6;
/** An input with a lower residual variance given the other inputs is redundant. */
const MIN_INPUT_VARIANCE = 1e-7;

interface Drift {
  /** True if a unit root cannot be rejected. */
  hasUnitRoot: boolean;
  hasTrend: boolean;
}

/** A single-column panel without the rows in which `node` is missing. */
function extractColumnPanel(panel: Panel, node: number): Panel {
  const n = panel.nodes.length;
  const stride = Math.ceil(panel.gaps.length / MAX_TESTED_ROWS);
  const [rows, times, gaps] = range(3).map(
    () => new Float64Array(Math.ceil(panel.gaps.length / stride) + panel.recordings.length),
  );
  let length = 0;
  const recordings = panel.recordings.map(({ start, end, ...metadata }) => {
    const startRow = length;
    for (let row = start, isContiguous = false; row < end; row += stride) {
      isContiguous &&= panel.gaps[row] > 0;
      if (Number.isNaN(panel.rows[row * n + node])) continue;
      rows[length] = panel.rows[row * n + node];
      times[length] = panel.times[row];
      gaps[length++] = Number(isContiguous);
      isContiguous = true;
    }
    return { ...metadata, start: startRow, end: length };
  });
  return { ...panel, nodes: [''], rows: rows.subarray(0, length), times, gaps: gaps.subarray(0, length), recordings };
}

/** The variance of the batch means. It detects a slow component that a fast one masks in a two-lag regression. */
function computeBatchVariance(values: Float64Array): number {
  const batchSize = Math.floor(values.length / BATCH_COUNT);
  return (
    sumValues(
      range(BATCH_COUNT).map(
        (index) => (sumValues(values.subarray(index * batchSize, (index + 1) * batchSize)) / batchSize) ** 2,
      ),
    ) /
    (BATCH_COUNT - 2)
  );
}

/** Tests variable `node` of a standardized panel by an augmented Dickey–Fuller regression with two lags. */
function detectDrift(panel: Panel, node: number): Drift {
  const { nodes, recordings } = panel;
  if (panel.gaps.length < MIN_RECORDING_LENGTH * recordings.length) return { hasUnitRoot: false, hasTrend: false };
  const column = extractColumnPanel(panel, node);
  const group = buildWindows(column, 2).groups.find(({ size }) => size === 3);
  if (!group) return { hasUnitRoot: false, hasTrend: false };
  const count = group.ends.length;
  const runDickeyFuller = (deterministicTerm: 'level' | 'line') => {
    const criticalValue =
      DICKEY_FULLER_LIMIT[deterministicTerm] +
      (DICKEY_FULLER_CRITICAL[deterministicTerm] - DICKEY_FULLER_LIMIT[deterministicTerm]) /
        Math.sqrt(recordings.length);
    const products = computeWindowMoments(column.rows, 1, group);
    const variance = products[8];
    sweepPivot(3, products, 0);
    sweepPivot(3, products, 1);
    // The two lags' coefficients sum to 1 at a unit root. The second lag prevents false unit roots in smooth series.
    const slope = products[2] + products[5];
    const slopeVariance = (-products[8] * (products[0] + 2 * products[1] + products[4])) / count;
    // Each recording is centered separately, so the statistic is scaled to one recording.
    const statistic = (slope - 1) / Math.sqrt(slopeVariance * recordings.length);
    // Detrending each short recording biases its persistence downward.
    const decayRate = Math.max(0, 1 - slope - ((2 + 4 * slope) * (recordings.length - 1)) / count);
    const longRunVariance = products[8] / (decayRate * decayRate);
    return {
      hasUnitRoot: slope > getMinPersistence(count / recordings.length) && !(statistic < criticalValue),
      variance,
      effectiveCount: (count * variance) / longRunVariance,
    };
  };
  const levelFit = runDickeyFuller(panel.isDetrended ? 'line' : 'level');
  if (panel.isDetrended) return { hasUnitRoot: levelFit.hasUnitRoot, hasTrend: false };
  for (const recording of column.recordings) subtractFit(column, recording, [createLinearTerm(column, recording)]);
  const trendFit = runDickeyFuller('line');
  const varianceRatio = levelFit.variance / trendFit.variance - 1;
  const effectiveCount = Math.min(
    trendFit.effectiveCount,
    (BATCH_COUNT * trendFit.variance) / computeBatchVariance(column.rows),
  );
  const statistic = varianceRatio * effectiveCount;
  const isSignificant =
    statistic > MIN_TREND_CHI_SQUARE * recordings.length &&
    computeChiSquareTail(statistic, recordings.length) < TREND_ALPHA / nodes.length;
  return {
    hasUnitRoot: levelFit.hasUnitRoot,
    hasTrend: isSignificant && trendFit.variance < (1 - MIN_TREND_VARIANCE_SHARE) * levelFit.variance,
  };
}

/** Returns the endogenous variables with the inputs regressed out, so that a slow input is not reported as drift. */
function regressOutInputs(sample: Sample): Sample {
  const { panel, n } = sample;
  const inputCount = panel.inputs.length;
  if (inputCount === 0) return sample;
  const { rows: imputedRows, groups, products } = sample.getMoments(1);
  const swept = getSubmatrix(groups[0].size, products[0], range(n));
  const independentInputs = range(inputCount).filter((input) => {
    const isIndependent = swept[input * n + input] > MIN_INPUT_VARIANCE;
    if (isIndependent) sweepPivot(n, swept, input);
    return isIndependent;
  });
  const endogenousCount = n - inputCount;
  const rows = new Float64Array(panel.gaps.length * endogenousCount).map((_, index) => {
    const [start, node] = [Math.floor(index / endogenousCount) * n, inputCount + (index % endogenousCount)];
    const fittedValue = sumValues(
      independentInputs.map((input) => swept[input * n + node] * imputedRows[start + input]),
    );
    return (panel.rows[start + node] - fittedValue) / Math.sqrt(Math.max(MIN_INPUT_VARIANCE, swept[node * n + node]));
  });
  return new Sample({ ...panel, nodes: panel.nodes.slice(inputCount), inputs: [], rows });
}

/** Finds variables with a common drift, masked by noise in each, by testing their first principal component. */
function detectSharedDrift({ panel, n }: Sample, { rows, groups, products }: Moments): number[] {
  if (n < 2) return [];
  const correlations = getSubmatrix(groups[0].size, products[0], range(n));
  const [weights] = computePrincipalComponents(n, correlations, 1);
  const loadedNodes = range(n).filter((node) => Math.abs(weights[node]) > MIN_DRIFT_LOADING);
  // For uncorrelated variables the first component is merely the slowest one, so require a pairwise correlation.
  const nodes = loadedNodes.filter((node) =>
    loadedNodes.some(
      (otherNode) =>
        otherNode !== node && Math.abs(correlations[node * n + otherNode]) > MIN_DRIFT_LOADING * MIN_DRIFT_LOADING,
    ),
  );
  if (nodes.length === 0) return [];
  const component = panel.gaps.map((_, row) =>
    weights.reduce((sum, weight, node) => sum + weight * rows[row * n + node], 0),
  );
  return detectDrift({ ...panel, nodes: [''], rows: component }, 0).hasUnitRoot ? nodes : [];
}

/** The endogenous columns with a linear trend, and those with any drift, in the user's order. */
export function* findDriftingColumns(sample: Sample): Coroutine<{ trending: string[]; drifting: string[] }> {
  yield* sample.loadMoments(1);
  yield;
  const endogenous = regressOutInputs(sample);
  const { nodes, names } = endogenous.panel;
  const drifts: Drift[] = [];
  for (const node of nodes.keys()) {
    drifts.push(detectDrift(endogenous.panel, node));
    yield;
  }
  const sharedDriftNodes = detectSharedDrift(endogenous, yield* endogenous.loadMoments(1));
  const filterNames = (predicate: (node: number) => boolean): string[] =>
    names.filter((name) => nodes.includes(name) && predicate(nodes.indexOf(name)));
  return {
    trending: filterNames((node) => drifts[node].hasTrend),
    drifting: filterNames(
      (node) => drifts[node].hasUnitRoot || drifts[node].hasTrend || sharedDriftNodes.includes(node),
    ),
  };
}
