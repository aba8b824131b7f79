import { type Coroutine, runSynchronously } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import type { RedundantColumn, Series, Symptom, TransformOptions } from '../types.ts';
import { trackBaselines } from './baselines.ts';
import { checkCollinearity, estimateRoundingVariances } from './collinearity.ts';
import { type ColumnTransform, resolveTransforms } from './column-transforms.ts';
import { detectCycles } from './cycle-detection.ts';
import { findSwitchRows } from './indicators.ts';
import { runOptionalStep } from './optional-step.ts';
import { describeCells, selectOutliers } from './outlier-exclusion.ts';
import { buildPanel, checkLength, formatMessagePrefix, listColumns, type Panel } from './panel.ts';
import type { InspectedSeries } from './recorded-columns.ts';
import { formatReasons, RedundancyError } from './redundancy.ts';
import { Sample } from './sample.ts';
import { buildSeasonalBasis, type Cycle, selectRemovableCycles } from './seasons.ts';
import { computeMagnitudes, computeMeans, createLinearTerm, standardizePanel, subtractFit } from './standardization.ts';
import { findLongTailedColumns } from './tails.ts';
import { findDriftingColumns } from './trends.ts';

const MAX_SCREENING_PASSES = 10;

export interface PreparedSample {
  sample: Sample;
  /** The recordings that the panel's `sourceRows` index. */
  series: InspectedSeries[];
  /** What was applied to each column, on request or by default. */
  transforms: Record<string, ColumnTransform>;
  /** The preprocessing steps applied and the problems detected. */
  findings: Symptom[];
  /** The cycles that were found, whether or not they were removed. */
  cycles: Cycle[];
  /** The columns that are more symmetric after a log transform. */
  multiplicative: string[];
  /** The columns that were left out. */
  redundantColumns: RedundantColumn[];
  /** False if a stop skipped any of the screens for outliers, seasons and drift. */
  isScreened: boolean;
  /** The prefix of error messages about the series. */
  messagePrefix: string;
}

/** Transforms `panel` in place. Throws a `RedundancyError` at the first step that finds redundant columns. */
function* transformPanel(
  series: Series | Series[],
  panel: Panel,
  options: TransformOptions,
): Coroutine<Omit<PreparedSample, 'redundantColumns'>> {
  const { season = 'auto', screen = true, detrend } = options;
  const { names, recordings, rows } = panel;
  const transforms = resolveTransforms(options, listColumns([series].flat(), options).names);
  const isDifferenced = (name: string): boolean => transforms[name].isDifferenced;
  const isUntransformed = (name: string): boolean => !transforms[name].scale && !isDifferenced(name);
  const messagePrefix = formatMessagePrefix(series);
  checkLength(panel, messagePrefix);
  const [magnitudes, roundingVariances] = [computeMagnitudes(panel), estimateRoundingVariances(panel)];
  const longTailed = findLongTailedColumns(panel);
  const [multiplicative, skewed] = [longTailed.multiplicative, longTailed.skewed].map((nodes) =>
    nodes.filter(isUntransformed),
  );
  let cycles: Cycle[] = [];
  const normalizePanel = (): void => {
    for (const recording of recordings) {
      const span = panel.times[recording.end - 1] - panel.times[recording.start] + 1;
      const seasonalBasis = buildSeasonalBasis(selectRemovableCycles(cycles, span));
      const trendBasis = panel.isDetrended ? [createLinearTerm(panel, recording)] : [];
      subtractFit(panel, recording, [...trendBasis, ...seasonalBasis]);
    }
    const scope = recordings.length > 1 ? ' within each recording' : '';
    const condition = names.some(isDifferenced) || panel.isDetrended ? ', once its trend is removed' : '';
    standardizePanel(panel, magnitudes, messagePrefix, scope + condition);
  };
  const rebuildSample = (): Sample => {
    normalizePanel();
    return new Sample(panel);
  };
  panel.isDetrended = detrend === true;
  panel.means = computeMeans(panel);
  normalizePanel();
  checkCollinearity(panel, roundingVariances);
  let sample = new Sample(panel);
  const findings: Symptom[] = [];
  const { missingShare } = sample;
  if (missingShare > 0)
    findings.push({ code: 'gaps', cells: Math.round(missingShare * rows.length), share: missingShare });
  const absentNames = names.filter((name) => [series].flat().some((recording) => !recording.nodes.includes(name)));
  if (absentNames.length > 0) findings.push({ code: 'absent', nodes: absentNames });

  const switchRows = findSwitchRows([series].flat(), panel);
  let outliers: number[] = [];
  for (let pass = 0; screen && pass < MAX_SCREENING_PASSES; pass++) {
    const cells = yield* runOptionalStep(selectOutliers(sample, outliers, switchRows));
    if (!cells?.length) break;
    for (const cell of cells) rows[cell] = Number.NaN;
    outliers = outliers.concat(cells);
    sample = rebuildSample();
  }
  if (outliers.length > 0) {
    const cells = describeCells(series, panel, outliers, isDifferenced);
    findings.push({ code: 'outliers', count: outliers.length, cells });
  }

  if (season !== 'none') {
    const requestedCycles = season === 'auto' ? [] : [{ rows: season, harmonics: [1] }];
    cycles = (yield* runOptionalStep(detectCycles(sample, season))) ?? requestedCycles;
  }
  const seasons = cycles.filter(({ harmonics }) => harmonics.length > 0);
  if (seasons.length > 0) {
    findings.push({ code: 'season', cycles: seasons.map((cycle) => ({ rows: cycle.rows, name: cycle.name })) });
    sample = trackBaselines(panel, rebuildSample);
  }

  let drift = yield* runOptionalStep(findDriftingColumns(sample));
  if (drift?.trending.length && detrend === undefined) {
    findings.push({ code: 'trend', nodes: drift.trending });
    panel.isDetrended = true;
    sample = trackBaselines(panel, rebuildSample);
    drift = yield* runOptionalStep(findDriftingColumns(sample));
  }
  if (drift?.drifting.length)
    findings.push({ code: 'drift', nodes: drift.drifting, differenced: drift.drifting.every(isDifferenced) });
  if (skewed.length > 0) findings.push({ code: 'skewed', nodes: skewed });
  // After a stop, this caches moments with one imputation iteration; `getMoments` would run them all.
  yield* sample.loadMoments(1);
  return {
    sample,
    series: [series].flat(),
    transforms,
    findings,
    cycles,
    multiplicative,
    isScreened: drift !== undefined,
    messagePrefix,
  };
}

/**
 * Converts `series` to a standardized sample, with redundant columns, outliers, seasonality and trends removed. Once
 * started it always returns a sample: a stop skips the optional steps.
 */
export function* runPreparation(
  series: Series | Series[],
  options: TransformOptions,
  redundantColumns: RedundantColumn[] = [],
): Coroutine<PreparedSample> {
  for (let columns = redundantColumns; ;) {
    const panel = buildPanel(
      series,
      options,
      columns.map(({ node }) => node),
    );
    try {
      const prepared = yield* transformPanel(series, panel, options);
      if (columns.length > 0) prepared.findings.unshift({ code: 'redundant', columns });
      return { ...prepared, redundantColumns: columns };
    } catch (error) {
      if (!(error instanceof RedundancyError)) throw error;
      // Rebuilding the panel gives the same sample as a series without those columns.
      columns = [...columns, ...error.columns];
      if (panel.nodes.slice(panel.inputs.length).every((name) => columns.some(({ node }) => node === name)))
        throw new InputError(`${formatMessagePrefix(series)}No endogenous column is left: ${formatReasons(columns)}.`);
    }
  }
}

export const prepareSample = (series: Series | Series[], options: TransformOptions): PreparedSample =>
  runSynchronously(runPreparation(series, options));
