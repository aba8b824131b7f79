import { RunController } from '../../../core/coroutine.ts';
import { InputError } from '../../../core/errors.ts';
import type { Edge } from '../../../core/graph.ts';
import { createSeededRandom } from '../../../core/random.ts';
import { parseRates } from '../../../core/rates.ts';
import { formatStopReason } from '../../../present/format.ts';
import { learn } from '../../learn.ts';
import { checkRecordings } from '../../preprocessing/panel.ts';
import { checkLearnOptions } from '../../settings.ts';
import type { LearnOptions, LearnResult, Series } from '../../types.ts';
import { roundValue } from '../statistics.ts';
import type { EdgeSurvival, SavedModel, SkippedCheck, ValidateOptions, ValidationResult } from '../types.ts';
import { FOLDS, type Fold, scoreHeldOut } from './held-out.ts';
import { labelBreaks, shiftColumns, sliceSeries, thinSeries } from './resampling.ts';

const THINNING_FACTORS = [2, 4];
const SURROGATE_COUNT = 1;
/** Thinned and shifted series seldom fit a model well, so their searches would use the whole budget. They get this share. */
const ALTERED_EFFORT = 0.25;

const selectCrossEdges = (edges: Edge[]): Edge[] => edges.filter(([source, target]) => source !== target);

const hasEdge = ({ best }: LearnResult, [source, target]: Edge): boolean =>
  best.directed.some((edge) => edge[0] === source && edge[1] === target);

const getProbability = ({ nodes, probabilities }: LearnResult, [source, target]: Edge): number =>
  probabilities[nodes.indexOf(source)]?.[nodes.indexOf(target)] ?? 0;

function traceEdges(whole: LearnResult, versions: LearnResult[]): EdgeSurvival[] {
  return selectCrossEdges(whole.best.directed).map((edge) => ({
    source: edge[0],
    target: edge[1],
    probability: getProbability(whole, edge),
    probabilities: versions.map((version) => getProbability(version, edge)),
    isFound: versions.map((version) => hasEdge(version, edge)),
  }));
}

const computeShare = (edges: EdgeSurvival[], predicate: (edge: EdgeSurvival) => boolean): number | null =>
  edges.length > 0 ? roundValue(edges.filter(predicate).length / edges.length) : null;

/** The options whose unit is the row, for a series that is thinned by `factor`. */
function thinOptions({ rate, lags, season }: LearnOptions, factor: number): LearnOptions {
  const rates = rate === undefined ? [] : parseRates(rate).map((value) => value * factor);
  return {
    rate: rate === undefined ? rate : `${rates[0]}..${rates[rates.length - 1]}`,
    lags: lags && Math.ceil(lags / factor),
    season: typeof season !== 'number' ? season : season >= 2 * factor ? season / factor : 'none',
  };
}

/** Learns from `series` and from altered copies of it, to test the predictions and the graph on the user's own data. */
export async function validateModel(
  rawSeries: Series | Series[],
  rawOptions: ValidateOptions = {},
): Promise<ValidationResult> {
  const options = checkLearnOptions(rawOptions);
  const [recordings, run] = [checkRecordings(rawSeries), new RunController(options)];
  const breaks = options.break?.filter((breakpoint) => breakpoint !== 'none') ?? [];
  const series = breaks.length > 0 ? labelBreaks(recordings, breaks) : recordings;
  const learnVersion = async (stage: string, version: Series[], overrides: LearnOptions = {}): Promise<LearnResult> => {
    const result = await learn(version, {
      ...options,
      limit: 1,
      ...(breaks.length > 0 && { break: undefined }),
      timeout: options.timeout && Math.max(1e-3, (run.deadline - performance.now()) / 1000),
      onProgress: (progress) => options.onProgress?.({ ...progress, stage: `${stage}: ${progress.stage}` }),
      ...overrides,
    });
    if (result.status === 'timeout' || result.status === 'interrupted') run.stopReason ??= result.status;
    return result;
  };
  const runCheck = async <Check>(check: () => Promise<Check | undefined>): Promise<Check | SkippedCheck> => {
    try {
      const result = run.stopReason ? undefined : await check();
      return run.stopReason ? { skipped: `${formatStopReason(run.stopReason)}.` } : (result as Check);
    } catch (error) {
      if (error instanceof InputError) return { skipped: error.message };
      throw error;
    }
  };
  // The held-out check and the replication share the first half.
  const slices = new Map<string, Promise<LearnResult>>();
  const learnSlice = (from: number, to: number): Promise<LearnResult> =>
    slices.getOrInsertComputed(`rows from ${100 * from}% to ${100 * to}%`, (stage) =>
      learnVersion(
        stage,
        series.map((recording) => sliceSeries(recording, from, to)),
        { saveModel: from === 0 },
      ),
    );

  const effort = ALTERED_EFFORT * options.effort;
  const whole = await learnVersion('all rows', series);
  const heldOut = await runCheck(async () => {
    const folds: Fold[] = [];
    for (const { from, to } of FOLDS) folds.push({ from, to, model: (await learnSlice(0, from)).model as SavedModel });
    return run.runToCompletion(scoreHeldOut(series, whole.nodes, folds));
  });
  const replication = await runCheck(async () => {
    const edges = traceEdges(whole, [await learnSlice(0, 0.5), await learnSlice(0.5, 1)]);
    return { share: computeShare(edges, ({ isFound }) => isFound.every(Boolean)), edges };
  });
  const thinning = await runCheck(async () => {
    const versions: LearnResult[] = [];
    for (const factor of THINNING_FACTORS) {
      const thinned = series.map((recording) => thinSeries(recording, factor));
      versions.push(await learnVersion(`thinned by ${factor}`, thinned, { ...thinOptions(options, factor), effort }));
    }
    const edges = traceEdges(whole, versions);
    const factors = versions.map(({ fit, rate, best }, index) => ({
      factor: THINNING_FACTORS[index],
      label: fit.label,
      rate,
      share: computeShare(edges, ({ isFound }) => isFound[index]),
      addedCount: selectCrossEdges(best.directed).filter((edge) => !hasEdge(whole, edge)).length,
    }));
    return { factors, edges };
  });
  const surrogates = await runCheck(async () => {
    const [random, versions] = [createSeededRandom(options.seed), [whole]];
    while (versions.length <= SURROGATE_COUNT) {
      const shifted = series.map((recording) => shiftColumns(recording, random));
      versions.push(await learnVersion(`surrogate ${versions.length}`, shifted, { knowledge: undefined, effort }));
    }
    const [edgeCount, ...edgeCounts] = versions.map(({ best }) => selectCrossEdges(best.directed).length);
    const [sureCount, ...sureCounts] = versions.map(({ sure }) => selectCrossEdges(sure).length);
    return { edgeCount, sureCount, edgeCounts, sureCounts };
  });
  return {
    status: run.stopReason ?? 'complete',
    nodes: whole.nodes,
    label: whole.fit.label,
    heldOut,
    replication,
    thinning,
    surrogates,
  };
}
