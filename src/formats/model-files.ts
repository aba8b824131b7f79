import Papa from 'papaparse';
import { checkModel } from '../series/effects/model-schema.ts';
import type { EffectsResult, ForecastResult, SavedModel, ValidationResult } from '../series/effects/types.ts';
import { decodeInput } from './input.ts';
import { parseJson } from './json.ts';
import { runWithFileContext } from './source.ts';

/** Reads the JSON that `msl learn --save-model` wrote. `file` names it in messages. */
export function readModel(input: string | Uint8Array, file?: string): Promise<SavedModel> {
  return runWithFileContext(file, async () => checkModel(await parseJson(await decodeInput(input))));
}

/** Names that a spreadsheet would take for formulas are escaped. */
export const formatCsv = (fields: string[], data: unknown[][]): string =>
  `${Papa.unparse({ fields, data }, { newline: '\n', escapeFormulae: true }).trimEnd()}\n`;

/** One row for each effect, and for each point of a curve. */
export function formatEffectsCsv(result: EffectsResult): string {
  const {
    longRunEffects,
    directEffects,
    mediatedEffects,
    varianceDecomposition,
    impulseResponses,
    cumulativeEffects,
    times,
  } = result;
  const scalars = {
    'long-run': longRunEffects,
    direct: directEffects,
    mediated: mediatedEffects,
    'variance-share': varianceDecomposition,
  };
  return formatCsv(
    ['kind', 'source', 'target', 'time', 'estimate', 'lower', 'upper', 'caveat'],
    [
      ...Object.entries(scalars).flatMap(([kind, effects]) =>
        effects.map(({ source, target, estimate, lower, upper, caveat }) => [
          kind,
          source,
          target,
          null,
          estimate,
          lower,
          upper,
          caveat,
        ]),
      ),
      ...Object.entries({ 'impulse-response': impulseResponses, cumulative: cumulativeEffects }).flatMap(
        ([kind, curves]) =>
          curves.flatMap(({ source, target, estimate, lower, upper }) =>
            times.map((time, point) => [kind, source, target, time, estimate[point], lower[point], upper[point], null]),
          ),
      ),
    ],
  );
}

export const formatForecastCsv = ({ nodes, mean, lower, upper, times }: ForecastResult): string =>
  formatCsv(
    ['variable', 'step', 'time', 'mean', 'lower', 'upper'],
    nodes.flatMap((node, column) =>
      times.map((time, step) => [node, step + 1, time, mean[step][column], lower[step][column], upper[step][column]]),
    ),
  );

/** One row for each number of each check that ran. */
export function formatValidationCsv({ heldOut, replication, thinning, surrogates }: ValidationResult): string {
  const listEdges = (check: string, result: typeof replication | typeof thinning, versions: string[]): unknown[][] =>
    'edges' in result
      ? result.edges.flatMap(({ source, target, probabilities, isFound }) =>
          versions.map((version, index) => [check, version, source, target, probabilities[index], isFound[index]]),
        )
      : [];
  return formatCsv(
    ['check', 'version', 'source', 'target', 'value', 'found'],
    [
      ...('variables' in heldOut ? heldOut.variables : []).flatMap(({ node, ...errors }) =>
        Object.entries(errors).map(([method, error]) => ['held-out', method, null, node, error, null]),
      ),
      ...listEdges('replication', replication, ['first half', 'second half']),
      ...listEdges(
        'thinning',
        thinning,
        'factors' in thinning ? thinning.factors.map(({ factor }) => String(factor)) : [],
      ),
      ...('edgeCounts' in surrogates ? surrogates.edgeCounts : []).map((count, index) => [
        'surrogates',
        index + 1,
        null,
        null,
        count,
        null,
      ]),
    ],
  );
}
