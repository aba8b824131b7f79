import { mean } from 'd3-array';
import * as v from 'valibot';
import { isRecord } from '../../core/check-graph.ts';
import { InputError, quote } from '../../core/errors.ts';
import { parseOptions, seedSchema } from '../../core/options.ts';
import { createSeededRandom } from '../../core/random.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import { formatList } from '../../present/format.ts';
import { range } from '../numeric/matrix.ts';
import { checkRecordings } from '../preprocessing/panel.ts';
import { getColumn } from '../preprocessing/recorded-columns.ts';
import type { Series } from '../types.ts';
import { convertTimes, DEFAULT_HORIZON, horizonSchema, selectForecaster } from './ensemble.ts';
import { checkModel } from './model-schema.ts';
import { SamplePaths } from './sample-paths.ts';
import { checkValue, clipValue, getRecordingLabel, StandardizedRecording } from './standardized-recording.ts';
import { summarizeDraws } from './statistics.ts';
import type { Ensemble, ForecastOptions, ForecastResult, SavedModel } from './types.ts';

/** A held value this many standard deviations from the baseline is an extrapolation. */
const MAX_HELD_DEVIATIONS = 5;

const optionsSchema = v.strictObject({
  horizon: v.nullish(horizonSchema, DEFAULT_HORIZON),
  set: v.nullish(
    v.custom<Record<string, number>>(
      (value) => isRecord(value) && Object.values(value).every(Number.isFinite),
      'an object of finite numbers, such as { rate: 2.5 }',
    ),
    {},
  ),
  future: v.nullish(v.custom<NonNullable<ForecastOptions['future']>>(isRecord, 'an object with "nodes" and "columns"')),
  recording: v.nullish(v.string('the name of a recording')),
  seed: v.nullish(seedSchema, 1),
});

/** Throws unless `series` has the ensemble's columns and its sampling interval. */
export function checkColumns({ variables, clock }: Ensemble, series: Series): void {
  const label = series.name ?? 'The series';
  const missing = variables.filter(({ name }) => !Array.prototype.some.call(getColumn(series, name), Number.isFinite));
  if (missing.length > 0)
    throw new InputError(
      `${label} has no values of the model's ${formatList(missing.map(({ name }) => quote(name)))}. Its columns are ${formatList(series.nodes.map(quote))}.`,
    );
  if (clock?.unit && series.clock?.unit && (clock.unit !== series.clock.unit || series.clock.step < 0.95 * clock.step))
    throw new InputError(
      `${label} has a row every ${series.clock.step} ${series.clock.unit}(s), and the model every ${clock.step} ${clock.unit}(s). Resample the series, or learn from it.`,
    );
}

/** The recording whose label or file is `name`; the last if there is no name, or if several have it. */
function selectRecording(recordings: Series[], name?: string): Series {
  const labels = recordings.map(getRecordingLabel);
  const selected = recordings.findLast((recording, index) => [undefined, labels[index], recording.name].includes(name));
  if (!selected) throw new InputError(`There is no recording ${quote(name)}, only ${formatList(labels.map(quote))}.`);
  return selected;
}

/** For each variable that `set` or `future` gives, its value at each step; NaN where it is to be forecast. */
function listHeldValues(
  { variables }: Ensemble,
  horizon: number,
  set: Record<string, number>,
  future?: ForecastOptions['future'],
): Map<number, number[]> {
  const names = variables.map(({ name }) => name);
  const held = new Map<number, number[]>();
  const addColumn = (option: string, name: string, getValue: (step: number) => number): void => {
    const node = names.indexOf(name);
    if (node < 0)
      throw new InputError(
        `The option "${option}" names ${quote(name)}, which is no variable of the model.${formatSuggestion(name, names)}`,
      );
    if (held.has(node)) throw new InputError(`The options "set" and "future" both give ${quote(name)}. Remove one.`);
    held.set(node, range(horizon).map(getValue));
    for (const value of held.get(node) ?? []) checkValue(variables[node], value, `The option "${option}"`);
  };
  for (const [name, value] of Object.entries(set)) addColumn('set', name, () => value);
  if (!future) return held;
  const [{ nodes, columns }] = checkRecordings({
    nodes: future.nodes,
    columns: future.columns,
    name: 'The option "future"',
  });
  if (columns[0]?.length < horizon)
    throw new InputError(
      `The future values cover ${columns[0].length} row(s), and the horizon is ${horizon}. Add rows, or lower the horizon.`,
    );
  for (const [index, name] of nodes.entries()) addColumn('future', name, (step) => columns[index][step] ?? Number.NaN);
  return held;
}

/** Forecasts the rows after the last of `series`, with a model that `learn` saved. */
export async function forecastSeries(
  model: SavedModel,
  series: Series | Series[],
  options: ForecastOptions = {},
): Promise<ForecastResult> {
  const { horizon, set, future, recording: recordingName, seed } = parseOptions(optionsSchema, options);
  const ensemble = selectForecaster(checkModel(model), Object.keys(set).length > 0);
  const recordings = checkRecordings(series);
  const source = selectRecording(recordings, recordingName);
  checkColumns(ensemble, source);
  const held = listHeldValues(ensemble, horizon, set, future);
  const recording = new StandardizedRecording(ensemble, source);
  const paths = new SamplePaths(ensemble, recording, createSeededRandom(seed));
  const names = ensemble.variables.map(({ name }) => name);
  const nodes = [...new Set([...model.nodes, ...names])].filter((name) => names.includes(name));
  const steps = range(horizon).map((step) => {
    const given = new Map(
      [...held].map(([node, values]) => [node, values[step]] as const).filter(([, value]) => !Number.isNaN(value)),
    );
    const columns = paths.advanceRow(given);
    return nodes.map((name) => {
      const node = names.indexOf(name);
      const value = given.get(node);
      if (value !== undefined) return { mean: value, lower: value, upper: value };
      const { lower, upper } = summarizeDraws(columns[node]);
      const clip = (entry: number): number => clipValue(ensemble.variables[node], entry);
      return { mean: clip(mean(columns[node]) as number), lower: clip(lower), upper: clip(upper) };
    });
  });
  const divergedStep = steps.findIndex((step) =>
    step.some(({ mean, lower, upper }) => !Number.isFinite(mean + lower + upper)),
  );
  if (divergedStep >= 0)
    throw new InputError(
      `The forecast overflows at step ${divergedStep + 1}, since some draws are explosive. Lower the horizon.`,
    );
  const getField = (field: 'mean' | 'lower' | 'upper'): number[][] =>
    steps.map((step) => step.map((entry) => Number(entry[field].toPrecision(12))));
  const selectNames = (predicate: (node: number) => unknown): string[] =>
    nodes.filter((name) => predicate(names.indexOf(name)));
  const warnings = [
    [
      selectNames((node) => ensemble.variables[node].isInput && !held.has(node)),
      'No future values were given, so these inputs are forecast from their own past',
    ],
    [
      selectNames((node) => paths.maxHeldDeviations[node] > MAX_HELD_DEVIATIONS),
      `These are held over ${MAX_HELD_DEVIATIONS} standard deviations from their baselines, where the data say little`,
    ],
    [source.nodes.filter((name) => !names.includes(name)), 'These columns are not in the model, and are ignored'],
  ] as const;
  return {
    nodes,
    mean: getField('mean'),
    lower: getField('lower'),
    upper: getField('upper'),
    ...convertTimes(ensemble, range(horizon, 1)),
    held: selectNames((node) => held.has(node)),
    warnings: [
      ...(recordings.length > 1 && recordingName === undefined
        ? [
            `The forecast continues the last of ${recordings.length} recordings, ${quote(getRecordingLabel(source, recordings.length - 1))}.`,
          ]
        : []),
      ...warnings.filter(([list]) => list.length > 0).map(([list, text]) => `${text}: ${formatList(list)}.`),
    ],
  };
}
