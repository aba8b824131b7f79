import { InputError } from '../../core/errors.ts';
import { getExtension } from '../../formats/graph/catalog.ts';
import { formatEffectsCsv, formatForecastCsv, formatValidationCsv, readModel } from '../../formats/model-files.ts';
import { formatNumber } from '../../present/format.ts';
import {
  type Summary,
  summarizeEffects,
  summarizeForecast,
  summarizeValidation,
} from '../../present/model-summaries.ts';
import { computeEffects } from '../../series/effects/compute-effects.ts';
import { forecastSeries } from '../../series/effects/forecast.ts';
import { MAX_MODEL_BYTES } from '../../series/effects/model-schema.ts';
import type {
  EffectsOptions,
  EffectsResult,
  ForecastOptions,
  ForecastResult,
  SavedModel,
  ValidationResult,
} from '../../series/effects/types.ts';
import { alignColumns, joinParagraphs } from '../columns.ts';
import { getDisplayName, readInput, writeOutput } from '../files.ts';
import { print, printJson, runInterruptibleJob, setExitCode, warn } from '../terminal.ts';
import type { LearnFlags } from './learn.ts';
import { loadSeries, type ReadFlags } from './series-input.ts';

const MAX_PRINTED_ROWS = 200;

interface OutputFlags {
  output?: string;
  report?: string;
  json?: boolean;
}

function formatSummary({ headline, cautions, sections }: Summary): string {
  const blocks = sections.map(({ title, note, table: [headings, ...rows] = [] }) => [
    title,
    ...(rows.length > 0 ? alignColumns([headings, ...rows.slice(0, MAX_PRINTED_ROWS)]) : []),
    ...(rows.length > MAX_PRINTED_ROWS
      ? [`  and ${formatNumber(rows.length - MAX_PRINTED_ROWS)} more; --output writes them all`]
      : []),
    ...(note ? [note] : []),
  ]);
  return joinParagraphs([[headline], cautions, ...blocks]);
}

function checkOutputPath({ output, json }: OutputFlags): void {
  if (json && output === '-') throw new InputError('--json and --output - both write to standard output. Remove one.');
  if (output !== undefined && !['', '.csv'].includes(getExtension(output)))
    throw new InputError(`The output ${output} must end in .csv. For JSON, use --json.`);
}

async function outputAnswer<Result extends EffectsResult | ForecastResult | ValidationResult>(
  result: Result,
  summarizeResult: (result: Result) => Summary,
  formatTable: (result: Result) => string,
  { output, report, json }: OutputFlags,
): Promise<void> {
  const summary = summarizeResult(result);
  const isStdoutTarget = output === '-' || report === '-';
  if (json || isStdoutTarget) for (const caution of summary.cautions) warn(caution);
  if (json) await printJson(result);
  else if (!isStdoutTarget) await print(formatSummary(summary));
  if (output !== undefined) await writeOutput(output, formatTable(result));
  if (report === undefined) return;
  const { modelReport } = await import('../../report/report.ts');
  await writeOutput(report, await modelReport(result, { command: process.argv.slice(2) }));
}

const loadModel = async (path: string): Promise<SavedModel> =>
  readModel(await readInput(path, MAX_MODEL_BYTES), getDisplayName(path));

export async function runEffects(
  path: string,
  flags: OutputFlags & EffectsOptions & { source?: string[]; target?: string[] },
): Promise<void> {
  checkOutputPath(flags);
  const { horizon, interval, source: sources, target: targets } = flags;
  const result = await computeEffects(await loadModel(path), { horizon, interval, sources, targets });
  await outputAnswer(result, summarizeEffects, formatEffectsCsv, flags);
}

export async function runForecast(
  path: string,
  paths: string[],
  flags: OutputFlags & ReadFlags & Omit<ForecastOptions, 'future'> & { future?: string },
): Promise<void> {
  checkOutputPath(flags);
  const { horizon, set, recording, seed } = flags;
  const model = await loadModel(path);
  // In a few rows, a variable may look constant or like a time column.
  const role = Object.fromEntries(model.nodes.map((name) => [name, 'variable' as const]));
  const series = await loadSeries(paths, { ...flags, role: { ...role, ...flags.role } });
  const [future] = flags.future === undefined ? [] : await loadSeries([flags.future], { role });
  const result = await forecastSeries(model, series, { horizon, set, future, recording, seed });
  await outputAnswer(result, summarizeForecast, formatForecastCsv, flags);
}

export async function runValidate(paths: string[], flags: LearnFlags): Promise<void> {
  checkOutputPath(flags);
  const [{ loadLearnInputs }, { validateModel }] = await Promise.all([
    import('./learn.ts'),
    import('../../series/effects/validation/validate.ts'),
  ]);
  const { series, options } = await loadLearnInputs(paths, flags);
  const result = await runInterruptibleJob((runOptions) => validateModel(series, { ...options, ...runOptions }));
  setExitCode(result.status);
  await outputAnswer(result, summarizeValidation, formatValidationCsv, flags);
}
