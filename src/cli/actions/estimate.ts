import { formatForTerminal } from '../../present/finding.ts';
import { formatDiagnostic } from '../../present/learn-finding.ts';
import { estimateWithDiagnostics } from '../../series/estimate.ts';
import type { EstimateOptions } from '../../series/types.ts';
import { saveGraph } from '../files.ts';
import { formatMeasuredGraph } from '../series-text.ts';
import { print, printJson, warn } from '../terminal.ts';
import { loadSeries, type ReadFlags } from './series-input.ts';

/** Extracts the preprocessing options that `estimate` and `learn` share from `flags`. */
export function getPreprocessingOptions(flags: Omit<EstimateOptions, 'method'>): Omit<EstimateOptions, 'method'> {
  const { difference, detrend, season, log, transform, inputs, screen, alpha } = flags;
  return { difference, detrend, season, log, transform, inputs, screen, alpha };
}

export async function runEstimate(
  paths: string[],
  flags: ReadFlags & EstimateOptions & { output?: string; json?: boolean },
): Promise<void> {
  const { output = '-', json } = flags;
  const { graph: measured, diagnostics } = estimateWithDiagnostics(await loadSeries(paths, flags), {
    ...getPreprocessingOptions(flags),
    method: flags.method,
  });
  for (const diagnostic of diagnostics) warn(formatForTerminal(formatDiagnostic(diagnostic)));
  if (output !== '-') await saveGraph(output, measured);
  if (json) await printJson(measured);
  else if (output === '-') await print(formatMeasuredGraph(measured));
}
