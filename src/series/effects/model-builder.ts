import { median, min, quantileSorted } from 'd3-array';
import type { Coroutine } from '../../core/coroutine.ts';
import { indexNodes } from '../../core/graph.ts';
import { clamp, range } from '../numeric/matrix.ts';
import type { Inference } from '../posterior/inference.ts';
import { assignInterventions } from '../preprocessing/interventions.ts';
import type { PreparedSample } from '../preprocessing/prepare.ts';
import { preprocessSeries } from '../preprocessing/preprocess.ts';
import { getColumn, sampleColumn } from '../preprocessing/recorded-columns.ts';
import { assignRegimes } from '../preprocessing/regimes.ts';
import { createSearchContext, type SearchContext } from '../search/search-context.ts';
import type { FilledSettings, Series } from '../types.ts';
import { drawLagSystems, type EdgeProbability } from './lag-draws.ts';
import { drawMechanisticSystems } from './mechanistic-draws.ts';
import { countBasisFunctions, MODEL_FORMAT, MODEL_VERSION } from './model-schema.ts';
import { ReferenceAutoregression } from './reference-autoregression.ts';
import { StandardizedRecording } from './standardized-recording.ts';
import { roundValue } from './statistics.ts';
import type { DrawGroup, Ensemble, SavedModel, SavedVariable, SystemDraw } from './types.ts';

/** As many draws as hold about `pairs` pairs of variables. */
const DRAWS = { min: 60, max: 200, pairs: 200_000 };
/** A gain of 0.1 in the BIC per value is 5% of the error. It is measured in at most `maxRows` rows of each recording. */
const LONGER_LAGS = { minGain: 0.1, maxRows: 20_000 };
const QUANTILE_COUNT = 201;

function describeVariables(series: Series[], { sample, transforms }: PreparedSample): SavedVariable[] {
  const { nodes, inputs, scales } = sample.panel;
  return nodes.map((name, node) => {
    const { scale, isDifferenced } = transforms[name];
    const columns = series.map((recording) => getColumn(recording, name) as number[]);
    const listValues = (): number[] => columns.flatMap((column) => Array.from(column).filter(Number.isFinite));
    const sorted = scale === 'rank' ? [...Float64Array.from(listValues()).sort()] : undefined;
    return {
      name,
      ...(inputs.includes(node) && { isInput: true }),
      ...(scale && scale !== 'none' && { scale }),
      ...(sorted && {
        quantiles: range(QUANTILE_COUNT).map((index) => quantileSorted(sorted, index / (QUANTILE_COUNT - 1)) as number),
      }),
      ...(isDifferenced && { isDifferenced }),
      ...(min(columns, (column) => min(column)) === 0 && { isNonnegative: true }),
      deviation: scales[node],
      median: median(sampleColumn(series, name)) as number,
      persistence: roundValue(sample.persistence[node]),
    };
  });
}

/** Rounds the coefficients, and omits the fields that are empty. */
function compactGroup({ draws, predictiveDraws, ...shape }: DrawGroup): DrawGroup {
  const compactDraw = (draw: SystemDraw): unknown =>
    Object.fromEntries(
      Object.entries(draw)
        .filter(([name, entries]) => entries.length > 0 || name === 'terms' || name === 'noise')
        .map(([name, entries]) => [
          name,
          entries.map((entry: number | number[]) =>
            Array.isArray(entry) ? entry.with(-1, roundValue(entry[entry.length - 1])) : roundValue(entry),
          ),
        ]),
    );
  return {
    ...Object.fromEntries(Object.entries(shape).filter(([, value]) => value)),
    draws: draws.map(compactDraw),
    ...(predictiveDraws && { predictiveDraws: predictiveDraws.map(compactDraw) }),
  } as DrawGroup;
}

function buildEnsemble(series: Series[], prepared: PreparedSample, groups: DrawGroup[]): Ensemble {
  const { panel, transitionCount } = prepared.sample;
  const cycles = prepared.cycles.filter(({ harmonics }) => harmonics.length > 0);
  const ensemble: Ensemble = {
    variables: describeVariables(series, prepared),
    isDetrended: panel.isDetrended,
    cycles: cycles.map(({ rows, harmonics }) => ({ rows, harmonics })),
    ...(panel.regimes && groups.some(({ draws }) => draws[0].intercepts?.length) && { hasRegimes: true }),
    transitionCount,
    ...(panel.clock && { clock: { step: panel.clock.step, ...(panel.clock.unit && { unit: panel.clock.unit }) } }),
    groups: groups.map(compactGroup),
  };
  if (series.length > 1) return ensemble;
  const { times, coefficients } = new StandardizedRecording(ensemble, series[0]);
  const dates = series[0].dates ?? series[0].stamps;
  const span = times[times.length - 1] + 1;
  if (coefficients.some(({ length }) => length !== 1 + countBasisFunctions(ensemble))) return ensemble;
  const ends: [number, number] = [dates?.[0] ?? Number.NaN, dates?.[dates.length - 1] ?? Number.NaN];
  return { ...ensemble, baseline: { span, coefficients, ...(ends[0] < ends[1] && { dates: ends }) } };
}

const getDrawCount = ({ sample: { n } }: SearchContext): number =>
  2 * Math.round(clamp(DRAWS.pairs / n ** 2, DRAWS.min, DRAWS.max) / 2);

function createProbabilityGetter({ first, posterior: { edges } }: Inference): EdgeProbability {
  const { nodes } = first.context.sample.panel;
  const indices = indexNodes(nodes);
  return (source, target) =>
    edges[(indices.get(source) as number) * nodes.length + (indices.get(target) as number)] ?? 0;
}

/** Draws from each kind of model in proportion to its weight. */
function* drawSystems(inference: Inference): Coroutine<DrawGroup[]> {
  const {
    first: { context, selection },
    weight,
  } = inference;
  const [count, random] = [getDrawCount(context), context.createRandom('draws')];
  const mechanisticCount = selection ? Math.round(weight * count) : 0;
  return [
    ...(selection ? yield* drawMechanisticSystems(selection, mechanisticCount, random) : []),
    ...(mechanisticCount < count
      ? [yield* drawLagSystems(context, createProbabilityGetter(inference), count - mechanisticCount, random)]
      : []),
  ];
}

/** The lag count of a plain VAR, if that predicts materially better than one with the lag count of `context`. */
function findLongerLagCount({ sample, lagCount }: SearchContext): number | undefined {
  const { n, imputedRows, panel } = sample;
  const recordings = panel.recordings.map(({ start, end }) => {
    const trainingCount = Math.min(end - start, LONGER_LAGS.maxRows);
    const columns = range(n).map((node) =>
      new Float64Array(trainingCount).map((_, row) => imputedRows[(start + row) * n + node]),
    );
    return { columns, trainingCount };
  });
  const { scores, lagCount: bestCount } = new ReferenceAutoregression(recordings);
  return bestCount > lagCount && scores[lagCount - 1] - scores[bestCount - 1] > LONGER_LAGS.minGain
    ? bestCount
    : undefined;
}

/** The distributed-lag model under `settings`. */
async function buildForecaster(
  series: Series[],
  settings: FilledSettings,
  inference: Inference,
): Promise<Ensemble | undefined> {
  const { run, knowledge } = inference.first.context;
  const prepared = await run.runToCompletion(preprocessSeries(series, settings));
  if (!prepared || run.stopReason) return undefined;
  await run.runToCompletion(assignRegimes(prepared, series, settings));
  assignInterventions(prepared.sample.panel, series);
  const context = await createSearchContext(prepared.sample, settings, knowledge, run);
  const group = await run.runToCompletion(
    drawLagSystems(context, createProbabilityGetter(inference), getDrawCount(context), context.createRandom('draws')),
  );
  return group && buildEnsemble(series, prepared, [group]);
}

/** The posterior draws of `inference` with their preprocessing; `undefined` if the run is stopped first. */
export async function buildSavedModel(
  series: Series[],
  job: PreparedSample & { settings: FilledSettings },
  inference: Inference,
): Promise<SavedModel | undefined> {
  const [{ settings, findings, sample }, { context }] = [job, inference.first];
  const groups = await context.run.runToCompletion(drawSystems(inference));
  if (!groups) return undefined;
  const isFilled = findings.some(({ code }) => code === 'filled');
  const isLagCountOpen = settings.lags === undefined && inference.weight < 1 && sample.spacings.join() === '1';
  const lags = isLagCountOpen ? findLongerLagCount(context) : undefined;
  // Filled-in values follow dynamics of their own; a mechanistic model has one regime; `smoothed` has no memory.
  const needsForecaster =
    isFilled ||
    (sample.panel.regimes && inference.weight > 0) ||
    lags !== undefined ||
    groups.some(({ label }) => label === 'smoothed');
  const forecasterSettings = { ...settings, lags: lags ?? settings.lags, screen: settings.screen && !isFilled };
  const forecaster = needsForecaster ? await buildForecaster(series, forecasterSettings, inference) : undefined;
  if (context.run.stopReason) return undefined;
  return {
    format: MODEL_FORMAT,
    version: MODEL_VERSION,
    nodes: sample.panel.names,
    system: buildEnsemble(series, job, groups),
    ...(forecaster && { forecaster }),
  };
}
