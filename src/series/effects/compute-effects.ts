import * as v from 'valibot';
import { InputError } from '../../core/errors.ts';
import { createPositiveSchema, parseOptions } from '../../core/options.ts';
import { clamp, type Matrix, range } from '../numeric/matrix.ts';
import { matchNames } from '../preprocessing/match-names.ts';
import {
  convertTimes,
  DEFAULT_HORIZON,
  estimateRowCost,
  getLeadingGroup,
  horizonSchema,
  listDraws,
  listModelWeights,
} from './ensemble.ts';
import { type SteadyState, solveSteadyState } from './long-run.ts';
import { checkModel } from './model-schema.ts';
import { accumulateRows, computeResponses, decomposeVariance } from './responses.ts';
import { createScaleMaps } from './standardized-recording.ts';
import { roundValue, selectEvenly, summarizeDraws } from './statistics.ts';
import type {
  Effect,
  EffectCurve,
  EffectsOptions,
  EffectsResult,
  Ensemble,
  SavedModel,
  SavedVariable,
} from './types.ts';

const MAX_CURVES = 144;
const MAX_POINTS = 4001;
const CONTINUOUS_INTERVAL = 0.25;
/** A pair has a curve if a path links it in this share of the draws. */
const MIN_LINKED_SHARE = 0.2;
/** A smaller remainder of a long-run effect is rounding error. */
const MIN_MEDIATED_SHARE = 1e-6;
/** An open sign needs a path in this share of the draws, and a unit root needs one that does not settle. */
const MIN_CAVEAT_SHARE = 0.5;
/** Curves and decompositions use as many draws as take `cost` multiplications, and at least the 19 that bound 90%. */
const PROPAGATION = { cost: 6e7, minDraws: 19 };
/**
 * A memory of over N / 14 rows cannot be told from a unit root in N rows: −14 is the 5% critical value of Dickey and
 * Fuller's N(ρ − 1). Shorter memories than `min` rows are always accepted.
 */
const UNIT_ROOT_MEMORY = { rowsPerMemory: 14, min: 8 };

const namesSchema = v.nullish(v.array(v.string('a list of names'), 'a list of names'), ['*']);
const optionsSchema = v.strictObject({
  horizon: v.nullish(horizonSchema, DEFAULT_HORIZON),
  interval: v.nullish(createPositiveSchema('a positive number of rows')),
  sources: namesSchema,
  targets: namesSchema,
});

/** One standard deviation of a variable in the data's units, at its median. */
function computeUnit(variable: SavedVariable): number {
  if (!variable.scale) return variable.deviation;
  const { toScale, toUnits } = createScaleMaps(variable);
  // Ranks are a step function, so their slope is taken over a wide interval.
  const [center, step] = [toScale(variable.median), variable.deviation * (variable.scale === 'rank' ? 1 : 1e-4)];
  return (variable.deviation * (toUnits(center + step) - toUnits(center - step))) / (2 * step);
}

/** Summarizes the draws of an ensemble for pairs `[source, target]` of its variables. */
class EffectSummarizer {
  private readonly variables: SavedVariable[];
  private readonly units: number[];
  private readonly hasOpenSigns: boolean;
  private readonly buffers = new Map<number, Float64Array>();

  constructor({ variables, groups }: Ensemble) {
    this.variables = variables;
    this.units = variables.map(computeUnit);
    this.hasOpenSigns = groups.some(({ hasOpenSigns }) => hasOpenSigns);
  }

  getNames([source, target]: number[]): { source: string; target: string } {
    return { source: this.variables[source].name, target: this.variables[target].name };
  }

  getFactor([source, target]: number[]): number {
    return this.units[target] / this.units[source];
  }

  getNonzeroShare([source, target]: number[], matrices: ArrayLike<number>[]): number {
    const cell = source * this.variables.length + target;
    let count = 0;
    for (let draw = 0; draw < matrices.length; draw++) if (matrices[draw][cell] !== 0) count++;
    return count / matrices.length;
  }

  summarizePair(pair: number[], matrices: Matrix[], factor: number): Effect {
    const cell = pair[0] * this.variables.length + pair[1];
    const values = this.buffers.getOrInsertComputed(matrices.length, (length) => new Float64Array(length));
    for (let draw = 0; draw < values.length; draw++) values[draw] = matrices[draw][cell];
    const { estimate, lower, upper } = summarizeDraws(values);
    const { source, target } = this.getNames(pair);
    return {
      source,
      target,
      estimate: roundValue(factor * estimate),
      lower: roundValue(factor * lower),
      upper: roundValue(factor * upper),
    };
  }

  /** A steady-state effect. A differenced source that is held has no lasting change, unless the target sums it too. */
  summarizeSteadyState(pair: number[], matrices: Matrix[], divergences: ArrayLike<number>[]): Effect {
    const [isSourceDifferenced, isTargetDifferenced] = pair.map((node) => this.variables[node].isDifferenced);
    const effect = this.summarizePair(
      pair,
      matrices,
      isSourceDifferenced && !isTargetDifferenced ? 0 : this.getFactor(pair),
    );
    if (effect.lower === 0 && effect.upper === 0) return effect;
    if (
      this.getNonzeroShare(pair, divergences) >= MIN_CAVEAT_SHARE ||
      (isTargetDifferenced && !isSourceDifferenced) ||
      !Number.isFinite(Number(effect.upper) - Number(effect.lower))
    )
      return { ...effect, estimate: null, lower: null, upper: null, caveat: 'unit-root' };
    const isOpen =
      this.hasOpenSigns &&
      Number(effect.lower) * Number(effect.upper) < 0 &&
      this.getNonzeroShare(pair, matrices) >= MIN_CAVEAT_SHARE;
    return isOpen ? { ...effect, estimate: null, caveat: 'open-sign' } : effect;
  }

  /** `curves` has the pair's value at each system step of each draw, and `rows` the times to report. */
  summarizeCurve(pair: number[], curves: Float64Array[], stepsPerRow: number[], rows: number[]): EffectCurve {
    const points = rows.map((row) =>
      summarizeDraws(
        new Float64Array(curves.length).map((_, draw) => {
          const step = Math.min(row * stepsPerRow[draw], curves[draw].length - 1);
          const [low, high] = [curves[draw][Math.floor(step)], curves[draw][Math.ceil(step)]];
          return low + (step % 1) * (high - low);
        }),
      ),
    );
    const getField = (field: keyof (typeof points)[number]): number[] =>
      points.map((point) => roundValue(this.getFactor(pair) * point[field]));
    return {
      ...this.getNames(pair),
      estimate: getField('estimate'),
      lower: getField('lower'),
      upper: getField('upper'),
    };
  }
}

function listCurveTimes(ensemble: Ensemble, horizon: number, requestedInterval?: number): number[] {
  const { isContinuous, stepsPerRow } = getLeadingGroup(ensemble);
  const defaultInterval = Math.max(isContinuous ? CONTINUOUS_INTERVAL : 1 / stepsPerRow, horizon / (MAX_POINTS - 1));
  const interval = requestedInterval ?? defaultInterval;
  const pointCount = Math.floor(horizon / interval + 1e-9) + 1;
  if (pointCount < 2 || pointCount > MAX_POINTS)
    throw new InputError(
      `An interval of ${interval} rows over a horizon of ${horizon} gives ${pointCount} point(s) in a curve; expected 2 to ${MAX_POINTS}.`,
    );
  return range(pointCount).map((point) => point * interval);
}

/** Computes long-run effects, impulse responses and the variance decomposition of a model that `learn` saved. */
export async function computeEffects(model: SavedModel, options: EffectsOptions = {}): Promise<EffectsResult> {
  const { horizon, interval, ...filters } = parseOptions(optionsSchema, options);
  const { nodes, system } = checkModel(model);
  const { variables } = system;
  const rows = listCurveTimes(system, horizon, interval);
  const [sources, targets] = (['sources', 'targets'] as const).map((option) => {
    const matches = matchNames(filters[option], nodes, option);
    return nodes.filter((name) => matches.has(name)).map((node) => variables.findIndex(({ name }) => name === node));
  });
  const pairs = sources.flatMap((source) =>
    targets.filter((target) => !variables[target].isInput).map((target) => [source, target]),
  );
  const crossPairs = pairs.filter(([source, target]) => source !== target);

  const [draws, summarizer] = [listDraws(system), new EffectSummarizer(system)];
  const maxMemory = Math.max(UNIT_ROOT_MEMORY.min, system.transitionCount / UNIT_ROOT_MEMORY.rowsPerMemory);
  const states = draws.map(({ group, draw }) => solveSteadyState(variables.length, group, draw, maxMemory));
  const summarizeStates = (
    getEffects: (state: SteadyState) => Matrix,
    getDivergences: (state: SteadyState) => ArrayLike<number>,
  ): Effect[] => {
    const [effects, divergences] = [states.map(getEffects), states.map(getDivergences)];
    return crossPairs.map((pair) => summarizer.summarizeSteadyState(pair, effects, divergences));
  };
  const longRunEffects = summarizeStates(
    ({ total }) => total,
    ({ isDivergent }) => isDivergent,
  );
  const directEffects = summarizeStates(
    ({ direct }) => direct,
    ({ isDirectDivergent }) => isDirectDivergent,
  );
  const mediatedEffects = summarizeStates(
    ({ total, direct }) =>
      total.map((value, cell) =>
        Math.abs(value - direct[cell]) > MIN_MEDIATED_SHARE * Math.abs(value) ? value - direct[cell] : 0,
      ),
    ({ isDivergent, isDirectDivergent }) => isDivergent.map((flag, cell) => flag | isDirectDivergent[cell]),
  );

  const cost = estimateRowCost(system) * variables.length * horizon;
  const propagated = selectEvenly(draws, clamp(PROPAGATION.cost / cost, PROPAGATION.minDraws, draws.length));
  const shares = propagated.map(({ group, draw }) => decomposeVariance(variables, group, draw, horizon));
  const varianceDecomposition = pairs.map((pair) => summarizer.summarizePair(pair, shares, 1));
  const curvePairs = pairs
    .map((pair, index) => ({ pair, index, strength: varianceDecomposition[index].estimate as number }))
    .filter(({ pair }) => summarizer.getNonzeroShare(pair, shares) >= MIN_LINKED_SHARE)
    .map((entry) => (entry.pair[0] === entry.pair[1] ? { ...entry, strength: 0 } : entry))
    .sort((a, b) => b.strength - a.strength)
    .slice(0, MAX_CURVES)
    .sort((a, b) => a.index - b.index)
    .map(({ pair }) => pair);
  const responses = propagated.map(({ group, draw }) => computeResponses(variables, group, draw, curvePairs, horizon));
  const stepsPerRow = propagated.map(({ group }) => group.stepsPerRow);
  const [impulseResponses, cumulativeEffects] = [(curve: Float64Array) => curve, accumulateRows].map((mapCurve) =>
    curvePairs.map((pair, index) => {
      const curves = responses.map((response, draw) => mapCurve(response[index], stepsPerRow[draw]));
      return summarizer.summarizeCurve(pair, curves, stepsPerRow, rows);
    }),
  );
  return {
    nodes,
    models: listModelWeights(system),
    linearized: nodes.filter((node) => variables.some(({ name, scale }) => name === node && scale)),
    longRunEffects,
    directEffects,
    mediatedEffects,
    horizon,
    ...convertTimes(system, rows),
    impulseResponses,
    cumulativeEffects,
    varianceDecomposition,
  };
}
