import { mean } from 'd3-array';
import { runSynchronously } from '../../core/coroutine.ts';
import { InputError } from '../../core/errors.ts';
import { range } from '../numeric/matrix.ts';
import type { PreparedSample } from '../preprocessing/prepare.ts';
import { getColumn } from '../preprocessing/recorded-columns.ts';
import type { Series } from '../types.ts';
import { computeEffects } from './compute-effects.ts';
import { selectForecaster } from './ensemble.ts';
import { forecastSeries } from './forecast.ts';
import { createPredictor } from './one-step.ts';
import { getRecordingLabel, StandardizedRecording } from './standardized-recording.ts';
import { roundValue, selectEvenly } from './statistics.ts';
import type { EffectsResult, Pictures, SavedModel, VariablePictures } from './types.ts';

const MAX_VARIABLES = 12;
const MAX_POINTS = 400;
/** The residuals are those of as many last rows as take about `cost` multiplications. */
const RESIDUAL_ROWS = { min: 100, max: 2000, cost: 3e6 };
const MAX_AUTOCORRELATION_LAG = 20;
const RECENT_ROW_COUNT = 30;

const toNullable = (value: number): number | null => (Number.isFinite(value) ? roundValue(value) : null);

function computeAutocorrelations(values: number[]): number[] {
  const level = mean(values) ?? 0;
  const computeProduct = (lag: number): number =>
    values.reduce((sum, value, row) => sum + ((value - level) * (values[row - lag] - level) || 0), 0);
  const lags = range(Math.min(MAX_AUTOCORRELATION_LAG, Math.floor(values.length / 4)), 1);
  return lags.map((lag) => roundValue(computeProduct(lag) / computeProduct(0) || 0));
}

/** The rows of the last recording in which `name` has a value that the learning did not use. */
function findExcludedRows(
  series: Series[],
  { sample: { panel }, findings }: PreparedSample,
  name: string,
  isDifferenced?: boolean,
): number[] {
  const recording = panel.recordings[panel.recordings.length - 1];
  // The panel's rows then no longer map to the file's values one to one.
  if (isDifferenced || findings.some((finding) => finding.code === 'filled' && finding.copiedRows > 0))
    return (findings.find((finding) => finding.code === 'outliers')?.cells ?? [])
      .filter((cell) => cell.node === name && (cell.recording ?? recording.name) === recording.name)
      .map(({ row }) => row - 1);
  const [column, node] = [getColumn(series[recording.index], name), panel.nodes.indexOf(name)];
  const used = new Set(
    range(recording.end - recording.start, recording.start)
      .filter((row) => !Number.isNaN(panel.rows[row * panel.nodes.length + node]))
      .map((row) => panel.sourceRows[row]),
  );
  return range(column.length).filter((row) => Number.isFinite(column[row]) && !used.has(row));
}

/** Omits the pairs that no draw links. */
function omitUnlinkedPairs(effects: EffectsResult): EffectsResult {
  const indices = range(effects.longRunEffects.length).filter((index) => {
    const { lower, upper } = effects.longRunEffects[index];
    return lower !== 0 || upper !== 0;
  });
  const [longRunEffects, directEffects, mediatedEffects] = [
    effects.longRunEffects,
    effects.directEffects,
    effects.mediatedEffects,
  ].map((list) => indices.map((index) => list[index]));
  const varianceDecomposition = effects.varianceDecomposition.filter(({ upper }) => upper !== 0);
  return { ...effects, longRunEffects, directEffects, mediatedEffects, varianceDecomposition };
}

/** What the report draws of `model` and of the last recording of `series`. */
export async function createPictures(
  model: SavedModel,
  allSeries: Series[],
  prepared: PreparedSample,
): Promise<Pictures> {
  const ensemble = selectForecaster(model);
  const n = ensemble.variables.length;
  const series = allSeries[(prepared.sample.panel.recordings.at(-1) as { index: number }).index];
  const recording = new StandardizedRecording(ensemble, series);
  const rowCount = recording.times.length;
  const residualCount = Math.min(
    rowCount - 1,
    RESIDUAL_ROWS.max,
    Math.max(RESIDUAL_ROWS.min, Math.floor(RESIDUAL_ROWS.cost / n ** 3)),
  );
  const { residuals } = runSynchronously(createPredictor(ensemble)(recording, rowCount - residualCount, rowCount));
  const rows = selectEvenly(range(rowCount), MAX_POINTS);
  const baselines = rows.map((row) => recording.computeBaselines(recording.times[row]));
  const variables = model.nodes
    .map((node) => ensemble.variables.findIndex(({ name }) => name === node))
    .filter((node) => node >= 0)
    .slice(0, MAX_VARIABLES)
    .map((node): VariablePictures => {
      const { name, isDifferenced } = ensemble.variables[node];
      const column = getColumn(series, name);
      const ownResiduals = range(residualCount).map((row) => residuals[row * n + node]);
      const excludedRows = selectEvenly(findExcludedRows(allSeries, prepared, name, isDifferenced), MAX_POINTS);
      return {
        node: name,
        values: rows.map((row) => toNullable(column[row])),
        baseline: isDifferenced
          ? []
          : baselines.map((values) => toNullable(recording.scaleMaps[node].toUnits(values[node]))),
        excluded: excludedRows.map((row) => ({ row: row + 1, value: column[row] })),
        residuals: ownResiduals.map(toNullable),
        autocorrelations: computeAutocorrelations(ownResiduals),
        recent: range(RECENT_ROW_COUNT, rowCount - RECENT_ROW_COUNT).map((row) => toNullable(column[row])),
      };
    });
  // A recording that lacks a column has no forecast, which must not fail the report.
  const forecast = await forecastSeries(model, series).catch((error) => {
    if (error instanceof InputError) return undefined;
    throw error;
  });
  return {
    recording: allSeries.length > 1 ? getRecordingLabel(series, allSeries.indexOf(series)) : undefined,
    rowCount,
    rows: rows.map((row) => row + 1),
    variables,
    effects: omitUnlinkedPairs(await computeEffects(model)),
    forecast,
  };
}
