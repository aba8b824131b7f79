import { greatest } from 'd3-array';
import { createIntegerSchema } from '../../core/options.ts';
import { sumValues } from '../numeric/matrix.ts';
import type { DrawGroup, Ensemble, SavedModel, SystemDraw } from './types.ts';

export const DEFAULT_HORIZON = 10;
export const MAX_HORIZON = 1000;
export const horizonSchema = createIntegerSchema(1, MAX_HORIZON);

export const listDraws = ({ groups }: Ensemble): { group: DrawGroup; draw: SystemDraw }[] =>
  groups.flatMap((group) => group.draws.map((draw) => ({ group, draw })));

/** The draws that forecast: the causal ones if `isIntervention`, and otherwise the predictive ones. */
export function selectForecaster({ system, forecaster = system }: SavedModel, isIntervention = false): Ensemble {
  const groups = forecaster.groups.map(({ predictiveDraws, draws, ...group }) => ({
    ...group,
    draws: isIntervention ? draws : (predictiveDraws ?? draws),
  }));
  return { ...forecaster, groups };
}

/** Each model's share of the draws, the largest first. */
export function listModelWeights(ensemble: Ensemble): { label: string; weight: number }[] {
  const draws = listDraws(ensemble);
  return [...Map.groupBy(draws, ({ group }) => group.label)]
    .map(([label, { length }]) => ({ label, weight: length / draws.length }))
    .sort((a, b) => b.weight - a.weight);
}

export const getLeadingGroup = ({ groups }: Ensemble): DrawGroup =>
  greatest(groups, ({ draws }) => draws.length) as DrawGroup;

/** The mean number of multiplications that advance one copy of a draw by one row. */
export function estimateRowCost(ensemble: Ensemble): number {
  const draws = listDraws(ensemble);
  const costs = draws.map(
    ({ group, draw }) => group.stepsPerRow * (group.isContinuous ? 2 : 1) * (draw.terms.length + 4 * group.stateCount),
  );
  return sumValues(costs) / draws.length;
}

/** Converts `rows` to the data's unit of time. */
export function convertTimes({ clock }: Ensemble, rows: number[]): { times: number[]; timeUnit: string } {
  return {
    times: rows.map((row) => Number((row * (clock?.step ?? 1)).toPrecision(12))),
    timeUnit: clock ? (clock.unit ?? 'unit of time') : 'row',
  };
}
