import * as v from 'valibot';
import { InputError } from '../core/errors.ts';
import {
  booleanSchema,
  createCallbackSchema,
  createEnumSchema,
  createIntegerSchema,
  createPositiveSchema,
  knowledgeSchema,
  type ParsedOptions,
  parseOptions,
  rateSchema,
  runEntries,
  seedSchema,
  toKnowledgeSetting,
  toRateSetting,
} from '../core/options.ts';
import { solverSchema } from '../recover/options.ts';
import { DEFAULT_LIMIT } from '../recover/types.ts';
import { MAX_LAGS, MAX_RESAMPLES } from './limits.ts';
import { LAG_MODEL_NAMES, MODELS } from './models/registry.ts';
import { structureSchema } from './models/structural-prior.ts';
import { ESTIMATORS, type FilledSettings, LEARN_METHODS, type LearnOptions } from './types.ts';

const nameListSchema = v.nullish(v.array(v.string('a list of names'), 'a list of names'), []);
const alphaSchema = v.message(v.pipe(v.number(), v.gtValue(0), v.ltValue(1)), 'between 0 and 1, such as 0.01');
const seasonSchema = v.custom<number | 'none' | 'auto'>(
  (value) => value === 'none' || value === 'auto' || (typeof value === 'number' && value >= 2 && value < Infinity),
  'a number of rows, of 2 or more, or "none" or "auto"',
);

const transformEntries = {
  difference: v.nullish(booleanSchema, false),
  detrend: v.nullish(booleanSchema),
  log: nameListSchema,
  transform: v.nullish(v.array(v.string('a list of NAMES=KIND'), 'a list of NAMES=KIND')),
  inputs: nameListSchema,
  season: v.nullish(seasonSchema, 'auto'),
  screen: v.nullish(booleanSchema, true),
  alpha: v.nullish(alphaSchema),
};

export const estimateSchema = v.strictObject({
  ...transformEntries,
  method: v.nullish(createEnumSchema(ESTIMATORS), 'svar'),
});

const learnSchema = v.strictObject({
  ...transformEntries,
  ...runEntries,
  rate: v.nullish(rateSchema),
  method: v.nullish(createEnumSchema(LEARN_METHODS), 'likelihood'),
  model: v.nullish(createEnumSchema(['auto', ...MODELS]), 'auto'),
  lags: v.nullish(createIntegerSchema(1, MAX_LAGS)),
  break: v.nullish(
    v.array(v.union([v.string(), v.number()], 'a list of times or row numbers'), 'a list of times or row numbers'),
  ),
  estimator: v.nullish(createEnumSchema(ESTIMATORS), 'svar'),
  knowledge: v.nullish(knowledgeSchema),
  structure: v.nullish(structureSchema),
  solver: v.nullish(solverSchema, 'auto'),
  limit: v.nullish(createIntegerSchema(0), DEFAULT_LIMIT),
  bootstrap: v.nullish(createIntegerSchema(0, MAX_RESAMPLES), 0),
  effort: v.nullish(createPositiveSchema(), 1),
  seed: v.nullish(seedSchema, 1),
  saveModel: v.nullish(booleanSchema),
  pictures: v.nullish(booleanSchema),
  map: v.nullish(createCallbackSchema<NonNullable<LearnOptions['map']>>()),
  mapReplicates: v.nullish(createCallbackSchema<NonNullable<LearnOptions['mapReplicates']>>()),
});

export type CheckedOptions = ParsedOptions<typeof learnSchema>;

export function checkLearnOptions(rawOptions: LearnOptions): CheckedOptions {
  const options = parseOptions(learnSchema, rawOptions);
  if (options.method === 'paper' && options.model !== 'auto' && options.model !== 'plain')
    throw new InputError(
      `The method "paper" requires model "plain"; received "${options.model}". Remove --method or --model.`,
    );
  return options;
}

/** The mechanistic models have one likelihood for all recordings, which an intervention breaks. */
export function checkInterventionalOptions({ model, rate, method }: CheckedOptions): void {
  if (rate !== undefined || method === 'paper' || !['auto', ...LAG_MODEL_NAMES].includes(model))
    throw new InputError(
      'Series with interventions require the distributed-lag model. Remove --rate, --model and --method.',
    );
}

export function fillSettings({
  signal: _,
  onProgress: __,
  map: ___,
  mapReplicates: ____,
  saveModel: _____,
  pictures: ______,
  rate,
  knowledge,
  ...otherOptions
}: CheckedOptions): FilledSettings {
  return {
    ...otherOptions,
    ...(rate !== undefined && { rate: toRateSetting(rate) }),
    knowledge: toKnowledgeSetting(knowledge),
  };
}
