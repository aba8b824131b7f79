import { InputError, quote } from '../../core/errors.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import type { Series, Symptom } from '../types.ts';
import type { Panel } from './panel.ts';

/** The variables that were set from outside in some recordings, and in all. The latter are inputs. */
export function listTargets(allSeries: Series[], names: string[]): { targets: string[]; inputs: string[] } {
  const targets = [...new Set(allSeries.flatMap((series) => series.targets ?? []))];
  const unknownName = targets.find((name) => !names.includes(name));
  if (unknownName !== undefined)
    throw new InputError(
      `"targets" names ${quote(unknownName)}, but there is no such variable.${formatSuggestion(String(unknownName), names)}`,
    );
  return { targets, inputs: targets.filter((name) => allSeries.every((series) => series.targets?.includes(name))) };
}

/** Sets the interventions of `panel` from the `targets` of `allSeries`, and reports them. */
export function assignInterventions(panel: Panel, allSeries: Series[]): Symptom[] {
  const { nodes, names, inputs, recordings, gaps } = panel;
  const targetsByKey = new Map<string, number[]>();
  const indices = new Int32Array(gaps.length);
  for (const { start, end, index } of recordings) {
    const targets = [...nodes.keys()].filter(
      (node) => node >= inputs.length && allSeries[index].targets?.includes(nodes[node]),
    );
    targetsByKey.getOrInsert(targets.join(), targets);
    indices.fill([...targetsByKey.keys()].indexOf(targets.join()), start, end);
  }
  const targets = [...targetsByKey.values()];
  if (targets.flat().length > 0) panel.interventions = { targets, indices };
  const targetNames = names.filter((name) => allSeries.some((series) => series.targets?.includes(name)));
  return targetNames.length > 0 ? [{ code: 'interventions', nodes: targetNames }] : [];
}
