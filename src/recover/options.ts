import * as v from 'valibot';
import { OPTIMISATIONS } from '../../solvers/backtrack/optimisations.ts';
import { isNearestRequested } from '../core/create-problem.ts';
import type { Edge } from '../core/graph.ts';
import {
  booleanSchema,
  createCallbackSchema,
  createEnumSchema,
  createIntegerSchema,
  createPositiveSchema,
  knowledgeSchema,
  type ParsedOptions,
  rateSchema,
  runEntries,
  seedSchema,
  toKnowledgeSetting,
  toRateSetting,
  weightSchema,
} from '../core/options.ts';
import type { RateSpec } from '../core/rates.ts';
import { type ClassOptions, type ClassSettings, DEFAULT_LIMIT, SOLVERS, type SolveOptions } from './types.ts';

const MAX_SHARDS = 10_000;

export const solverSchema = createEnumSchema(SOLVERS);
export const shardCountSchema = createIntegerSchema(1, MAX_SHARDS);

/** The entries of `ProblemOptions`. */
export const problemEntries = {
  rate: v.nullish(
    v.custom<RateSpec | RateSpec[]>((specs) => [specs].flat().every((spec) => v.is(rateSchema, spec))),
    2,
  ),
  knowledge: v.nullish(knowledgeSchema),
  ignoreBidirected: v.nullish(booleanSchema, false),
  hiddenCauses: v.nullish(booleanSchema, false),
};

/** `solve`, `count`, `edges` and `cnf` share this schema, so that one options object is valid for all of them. */
export const classSchema = v.strictObject({
  ...problemEntries,
  ...runEntries,
  solver: v.nullish(solverSchema, 'auto'),
  narrow: v.nullish(booleanSchema, true),
  optimisations: v.nullish(
    v.strictObject(
      Object.fromEntries(OPTIMISATIONS.map((name) => [name, v.optional(booleanSchema)])),
      'an object such as { forks: false }',
    ),
  ),
  nearest: v.nullish(booleanSchema, false),
  within: v.nullish(weightSchema),
  seed: v.nullish(seedSchema, 1),
  effort: v.nullish(v.union([createPositiveSchema(), v.literal('unlimited')], 'a positive number, or "unlimited"')),
  shard: v.nullish(
    v.strictObject({ index: shardCountSchema, of: shardCountSchema }, 'an object such as { index: 1, of: 8 }'),
  ),
  spread: v.nullish(createCallbackSchema<NonNullable<ClassOptions['spread']>>()),
  limit: v.nullish(createIntegerSchema(0), DEFAULT_LIMIT),
  first: v.nullish(booleanSchema, false),
  minimal: v.nullish(booleanSchema, false),
  check: v.nullish(booleanSchema),
  explain: v.nullish(booleanSchema, true),
  guesses: v.nullish(
    v.array(v.object({ directed: v.custom<Edge[]>(Array.isArray, 'a list of edges') }, 'a graph'), 'a list of graphs'),
  ),
  shares: v.nullish(booleanSchema, true),
});

export type ValidatedOptions = ParsedOptions<typeof classSchema>;

/**
 * The effective work budget. Only `nearest` has one by default, since its proof seldom finishes; a `timeout` replaces
 * that default.
 */
export function getEffectiveEffort(options: SolveOptions): number {
  const { effort, timeout, solver } = options;
  if (effort !== undefined) return effort === 'unlimited' ? Infinity : effort;
  return isNearestRequested(options) && timeout === undefined && solver !== 'backtrack' ? 1 : Infinity;
}

/** The options that `solve`, `count` and `edges` share, as their results record them. */
export function toClassSettings(options: ValidatedOptions): ClassSettings {
  const { rate, ignoreBidirected, solver, narrow, within, seed, explain, timeout = Infinity, shard } = options;
  const rates = [rate].flat().map(toRateSetting);
  const effort = getEffectiveEffort(options);
  const optimizations = Object.fromEntries(
    OPTIMISATIONS.map((name) => [name, options.optimisations?.[name] !== false]),
  );
  return {
    rate: rates.length === 1 ? rates[0] : rates,
    knowledge: toKnowledgeSetting(options.knowledge),
    ignoreBidirected,
    hiddenCauses: options.hiddenCauses,
    nearest: isNearestRequested(options),
    ...(isNearestRequested(options) && { within: within ?? 0 }),
    solver,
    narrow,
    ...(solver === 'backtrack' && { optimisations: optimizations }),
    seed,
    explain,
    effort: effort < Infinity ? effort : 'unlimited',
    ...(timeout < Infinity && { timeout }),
    ...(shard && { shard }),
  };
}
