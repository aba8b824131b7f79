import type { Coroutine } from '../../core/coroutine.ts';
import type { Knowledge } from '../../core/knowledge/types.ts';
import { getLogPatterns } from '../../core/log-patterns.ts';
import { isSelfLoop, SearchConstraints } from '../models/constraints.ts';
import type { Series, Symptom, TransformOptions } from '../types.ts';
import { listKinds, resolveTransforms } from './column-transforms.ts';
import { isCountColumn } from './counts.ts';
import { removeFills } from './fill-removal.ts';
import { findIndicators } from './indicators.ts';
import { listTargets } from './interventions.ts';
import { runOptionalStep } from './optional-step.ts';
import { checkRecordings, listColumns } from './panel.ts';

export interface InspectionOptions extends TransformOptions {
  knowledge?: Knowledge | Knowledge[];
  /** Columns that have a parent in the graph under test. */
  responses?: string[];
}

/** The steps and pulses that become inputs: those to which neither the knowledge nor `responses` gives a parent. */
function detectInputs(series: Series[], options: InspectionOptions): string[] {
  const { inputs: patterns = [], knowledge = [], responses = [] } = options;
  const { names, inputs } = listColumns(series, options);
  if (getLogPatterns(patterns, names).length < patterns.length) return [];
  const endogenousNames = names.filter((name) => !inputs.has(name));
  const indicators = findIndicators(series, endogenousNames);
  if (indicators.length === 0) return [];
  const { required } = new SearchConstraints({ nodes: names, directed: [], bidirected: [] }, [knowledge].flat());
  const n = names.length;
  const targets = [...required].filter((cell) => !isSelfLoop(n, cell)).map((cell) => names[cell % n]);
  return indicators.filter((name) => !targets.includes(name) && !responses.includes(name));
}

/**
 * Runs the detectors that need the values as recorded, and returns the recordings with their findings applied. A step
 * of the result is `spacing` steps of `rawSeries`, and `transform` replaces that option. A stop skips the detection of fills.
 */
export function* inspectColumns(
  rawSeries: Series | Series[],
  options: InspectionOptions,
): Coroutine<{ series: Series[]; findings: Symptom[]; spacing: number; transform: string[] }> {
  let series = checkRecordings(rawSeries);
  const findings: Symptom[] = [];
  const interventions = listTargets(series, listColumns(series, options).names);
  const indicators = detectInputs(series, options);
  if (indicators.length > 0) findings.push({ code: 'indicators', nodes: indicators });
  const addedInputs = [...indicators, ...interventions.inputs];
  series = series.map((recording) => ({ ...recording, inputs: [...(recording.inputs ?? []), ...addedInputs] }));
  const { names, inputs } = listColumns(series, options);
  // A value that was held from outside repeats without being filled in.
  const endogenousNames = names.filter((name) => !inputs.has(name) && !interventions.targets.includes(name));
  const transforms = resolveTransforms(options, names);
  const transformedColumns = names
    .map((node) => ({ node, kinds: listKinds(transforms[node]) }))
    .filter(({ kinds }) => kinds.length > 0);
  if (options.transform?.length && transformedColumns.length > 0)
    findings.push({ code: 'transformed', columns: transformedColumns });
  const removal =
    options.screen === false
      ? undefined
      : yield* runOptionalStep(removeFills(series, names, endogenousNames, (name) => transforms[name].isDifferenced));
  if (removal) {
    findings.push(removal.finding);
    series = removal.series;
  }
  const counts = endogenousNames.filter(
    (name) => !options.log?.length && !transforms[name].scale && isCountColumn(series, name),
  );
  if (counts.length > 0) findings.push({ code: 'counts', nodes: counts });
  const transform = [...counts.map((name) => `${name}=sqrt`), ...(options.transform ?? [])];
  return { series, findings, spacing: removal?.finding.spacing ?? 1, transform };
}
