import { max } from 'd3-array';
import type { Coroutine, RunController } from '../../core/coroutine.ts';
import type { Series, TransformOptions } from '../types.ts';
import { type InspectionOptions, inspectColumns } from './column-inspection.ts';
import { hasPredictiveInteraction, screenInteractions } from './interaction-screen.ts';
import { findFilteredColumns } from './low-pass.ts';
import { runOptionalStep } from './optional-step.ts';
import { type PreparedSample, runPreparation } from './prepare.ts';
import type { Sample } from './sample.ts';

/**
 * The log transform is kept if the largest sandwich ratio falls below MAX_SANDWICH_RATIO and by MIN_RATIO_REDUCTION.
 */
const MAX_SANDWICH_RATIO = 2;
const MIN_RATIO_REDUCTION = 1.5;

/** The largest sandwich ratio: how much the evidence for any edge depends on a few large values. */
const computeMaxSandwichRatio = ({ n, sandwich: { lagged, contemporaneous } }: Sample): number =>
  max([...lagged, ...contemporaneous.filter((_, cell) => cell % (n + 1) > 0)]) ?? 1;

/**
 * Log-transforms skewed columns if that reduces heteroscedasticity. Additive series (river flows) and series with
 * interaction terms do not benefit and stay untransformed.
 */
function* tryLogTransform(
  series: Series | Series[],
  options: TransformOptions,
  untransformed: PreparedSample,
): Coroutine<PreparedSample> {
  const { multiplicative, findings, redundantColumns } = untransformed;
  if (options.log?.length || multiplicative.length === 0 || !findings.some(({ code }) => code === 'skewed'))
    return untransformed;
  const originalRatio = computeMaxSandwichRatio(untransformed.sample);
  if (originalRatio < MIN_RATIO_REDUCTION) return untransformed;
  yield;
  const transformed = yield* runPreparation(series, { ...options, log: multiplicative }, redundantColumns);
  // After a stop `transformed` is unscreened, and this pause discards it.
  yield;
  const { sample } = transformed;
  if (computeMaxSandwichRatio(sample) < Math.min(MAX_SANDWICH_RATIO, originalRatio / MIN_RATIO_REDUCTION)) {
    yield* screenInteractions(sample);
    const nodes = multiplicative.filter((name) => sample.panel.names.includes(name));
    if (!hasPredictiveInteraction(sample, false))
      return { ...transformed, findings: [{ code: 'logarithms', nodes }, ...transformed.findings] };
  }
  return {
    ...untransformed,
    findings: findings.map((finding) => (finding.code === 'skewed' ? { ...finding, logsTried: true } : finding)),
  };
}

/**
 * `inspectColumns` and `runPreparation`, with a log transform where it helps. Once started it always returns a sample.
 */
export function* preprocessSeries(
  rawSeries: Series | Series[],
  rawOptions: InspectionOptions,
): Coroutine<PreparedSample> {
  const { series, findings, spacing, transform } = yield* inspectColumns(rawSeries, rawOptions);
  const { season } = rawOptions;
  const options = { ...rawOptions, transform, season: typeof season === 'number' ? season / spacing : season };
  const untransformed = yield* runPreparation(series, options);
  const prepared = (yield* runOptionalStep(tryLogTransform(series, options, untransformed))) ?? untransformed;
  const { names, nodes, inputs } = prepared.sample.panel;
  const endogenousNames = names.filter((name) => nodes.indexOf(name) >= inputs.length);
  const filteredNames = yield* runOptionalStep(findFilteredColumns(series, endogenousNames));
  if (filteredNames?.length) findings.push({ code: 'low-pass', nodes: filteredNames });
  return { ...prepared, findings: [...findings, ...prepared.findings] };
}

/** Runs `preprocessSeries` under the timeout and the abort signal of `run`. */
export async function preprocessUntilStopped(
  series: Series | Series[],
  options: InspectionOptions,
  run: RunController,
): Promise<PreparedSample> {
  const coroutine = preprocessSeries(series, options);
  // Advance to the first pause, since a generator that has not started cannot catch `StoppedError`.
  coroutine.next();
  return (await run.runToCompletion(coroutine)) as PreparedSample;
}
