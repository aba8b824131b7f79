import * as v from 'valibot';
import { MAX_RATE } from '../../core/limits.ts';
import {
  booleanSchema,
  createEnumSchema,
  createIntegerSchema,
  createRangeSchema,
  type ParsedOptions,
  seedSchema,
} from '../../core/options.ts';
import { CURVE_KINDS } from './types.ts';

const MAX_SUBJECTS = 100_000;

const optionalFlagSchema = v.nullish(booleanSchema, false);
const fractionSchema = v.nullish(createRangeSchema(0, 0.9, 'a fraction from 0 to 0.9'), 0);
const confounderCountSchema = v.nullish(createIntegerSchema(0, 20), 0);
const namesSchema = v.nullish(v.array(v.string('a list of names'), 'a list of names'), []);

export const simulateSchema = v.strictObject({
  samples: v.nullish(createIntegerSchema(1), 1000),
  rate: v.nullish(createIntegerSchema(1, MAX_RATE), 2),
  noise: v.nullish(createRangeSchema(0, 1e12, 'a standard deviation, of 0 or more'), 0),
  continuous: optionalFlagSchema,
  averaged: optionalFlagSchema,
  products: optionalFlagSchema,
  smoothed: optionalFlagSchema,
  shocks: optionalFlagSchema,
  colored: optionalFlagSchema,
  instant: optionalFlagSchema,
  delay: v.nullish(createIntegerSchema(1, 10), 1),
  hidden: confounderCountSchema,
  momentary: confounderCountSchema,
  common: confounderCountSchema,
  season: v.nullish(createRangeSchema(2, 1e6, 'a number of rows, of 2 or more')),
  trend: optionalFlagSchema,
  wander: optionalFlagSchema,
  missing: fractionSchema,
  outliers: fractionSchema,
  uneven: fractionSchema,
  quarterly: v.nullish(createIntegerSchema(0), 0),
  break: v.nullish(createIntegerSchema(2)),
  curve: v.nullish(createEnumSchema(CURVE_KINDS)),
  step: namesSchema,
  observe: namesSchema,
  seed: v.nullish(seedSchema, 1),
});

export const recordingsSchema = v.strictObject({
  ...simulateSchema.entries,
  subjects: v.nullish(createIntegerSchema(1, MAX_SUBJECTS)),
  spread: v.nullish(createRangeSchema(0, 1, 'a standard deviation from 0 to 1')),
  knockouts: namesSchema,
});

export type SimulationSettings = ParsedOptions<typeof recordingsSchema>;
