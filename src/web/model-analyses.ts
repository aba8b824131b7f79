import type { RunOptions } from '../core/coroutine.ts';
import { InputError, quote } from '../core/errors.ts';
import type { Recording } from '../formats/series/options.ts';
import { readAllSeries } from '../formats/series/read.ts';
import { renderFindingText } from '../report/finding-html.ts';
import { markup } from '../report/markup.ts';
import { renderAnswerContent } from '../report/model-sections.ts';
import { computeEffects } from '../series/effects/compute-effects.ts';
import { forecastSeries } from '../series/effects/forecast.ts';
import type {
  EffectsOptions,
  EffectsResult,
  ForecastOptions,
  ForecastResult,
  ValidationResult,
} from '../series/effects/types.ts';
import { validateModel } from '../series/effects/validation/validate.ts';
import type { AnalysisRequest } from './analyses.ts';
import { getSeriesFiles } from './files.ts';
import { requireModel } from './query.ts';
import { loadLearnOptions } from './series-commands.ts';

function parseAssignment(text: string): [name: string, value: number] {
  const [, name, value] = /^(.*\S)\s*=\s*(\S+)$/s.exec(text) ?? [];
  if (!Number.isFinite(Number(value)))
    throw new InputError(`Expected NAME=VALUE in --set, such as rate=2.5; received ${quote(text)}.`);
  return [name, Number(value)];
}

async function computeAnswer(
  recordings: Recording[],
  { name, query, outcome, files, settings: { source, target, set = [], ...settings } }: AnalysisRequest,
  runOptions: RunOptions,
): Promise<EffectsResult | ForecastResult | ValidationResult> {
  if (name === 'validation') {
    const { method: _, bootstrap: __, ...options } = (await loadLearnOptions(recordings, query)).options;
    return validateModel(recordings, { ...options, ...runOptions });
  }
  const model = requireModel(outcome);
  if (name === 'effects')
    return computeEffects(model, { ...settings, sources: source, targets: target } as EffectsOptions);
  // In a few rows, a variable may look constant or like a time column.
  const roles = Object.fromEntries(model.nodes.map((node) => [node, 'variable' as const]));
  const futureFiles = getSeriesFiles(files, 'future');
  const [future] = futureFiles.length > 0 ? await readAllSeries(futureFiles, { roles }) : [];
  const assignments = Object.fromEntries((set as string[]).map(parseAssignment));
  return forecastSeries(model, recordings, { ...settings, future, set: assignments } as ForecastOptions);
}

/** Runs `effects`, `forecast` or `validate`, and returns the HTML of its sections. */
export async function runModelAnalysis(
  recordings: Recording[],
  request: AnalysisRequest,
  runOptions: RunOptions,
): Promise<string> {
  const { finding, body } = renderAnswerContent(await computeAnswer(recordings, request, runOptions));
  return markup`<div class="answer"><h2>${finding.headline}</h2>${renderFindingText(finding)}</div>${body}`.text;
}
