import * as v from 'valibot';
import type { Progress } from './coroutine.ts';
import { InputError, quote } from './errors.ts';
import type { Knowledge } from './knowledge/types.ts';
import { MAX_WEIGHT } from './limits.ts';
import { parseRates, type RateSpec } from './rates.ts';
import { formatSuggestion } from './suggest.ts';

// A schema's message ends the sentence "The option … must be".

export function createIntegerSchema(min: number, max = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  return v.message(v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)), `an integer ${range}`);
}

export function createRangeSchema(
  min: number,
  max: number,
  description = `a number from ${min} to ${max}`,
): v.GenericSchema<number> {
  return v.message(v.pipe(v.number(), v.minValue(min), v.maxValue(max)), description);
}

export function createPositiveSchema(description = 'a positive number'): v.GenericSchema<number> {
  return v.message(v.pipe(v.number(), v.gtValue(0)), description);
}

export function createEnumSchema<const Names extends readonly string[]>(names: Names): v.GenericSchema<Names[number]> {
  return v.picklist(names, `one of ${names.join(', ')}`);
}

export function createCallbackSchema<Signature>(): v.GenericSchema<Signature> {
  return v.custom<Signature>((value) => typeof value === 'function', 'a function');
}

export const booleanSchema = v.boolean('true or false');
export const seedSchema = createIntegerSchema(0, 2 ** 32 - 1);
export const weightSchema = createRangeSchema(0, MAX_WEIGHT);

/** `parseRates` throws its own `InputError`, which gives the syntax of a range. */
export const rateSchema = v.custom<RateSpec>((spec) => parseRates(spec as RateSpec).length > 0);

/** Checks the type only. The content is validated against the nodes later, with the location of each error. */
export const knowledgeSchema = v.custom<Knowledge | Knowledge[]>(
  (value) => typeof value === 'object',
  'an object such as { forbid: ["A -> B"] }, or a list of those',
);

/** The entries of `RunOptions`. */
export const runEntries = {
  signal: v.nullish(
    v.custom<AbortSignal>((value) => typeof (value as AbortSignal).aborted === 'boolean', 'an AbortSignal'),
  ),
  timeout: v.nullish(createPositiveSchema('a positive number of seconds')),
  onProgress: v.nullish(createCallbackSchema<(progress: Progress) => void>()),
};

/** The parsed options: one that was `null` or `undefined` has its default, or is absent. */
export type ParsedOptions<Schema extends v.GenericSchema> = {
  [Name in keyof v.InferOutput<Schema>]: Exclude<v.InferOutput<Schema>[Name], null>;
};

type OptionsSchema = v.StrictObjectSchema<v.ObjectEntries, v.ErrorMessage<v.StrictObjectIssue> | undefined>;

/** The schema that a path of keys leads to, through optional values. */
function getNestedSchema(root: OptionsSchema, keys: unknown[]): { entries?: object; options?: string[] } {
  let schema: { wrapped?: object; entries?: Record<string, object> } = root;
  for (const key of keys) {
    schema = schema.entries?.[key as string] ?? {};
    schema = schema.wrapped ?? schema;
  }
  return schema;
}

function formatIssue(root: OptionsSchema, { path, type, input, message, expected }: v.BaseIssue<unknown>): string {
  if (!path) return `The options must be an object, not ${quote(input)}.`;
  const keys = path.map(({ key }) => key);
  const name = quote(keys.filter((key) => typeof key === 'string').join('.'));
  if (expected === 'never') {
    const validKeys = Object.keys(getNestedSchema(root, keys.slice(0, -1)).entries ?? {});
    return `There is no option ${name}.${formatSuggestion(String(keys.at(-1)), validKeys)}`;
  }
  if (input === undefined) return `The option ${name} is missing.`;
  const hint = type === 'picklist' ? formatSuggestion(String(input), getNestedSchema(root, keys).options ?? []) : '';
  return `The option ${name} must be ${message.startsWith('Invalid') ? expected : message}, not ${quote(input)}.${hint}`;
}

/**
 * Validates `options` and fills in the defaults. The first issue is thrown as an `InputError` that names the option.
 */
export function parseOptions<Schema extends OptionsSchema>(
  schema: Schema,
  options: unknown = {},
): ParsedOptions<Schema> {
  if (Array.isArray(options)) throw new InputError(`The options must be an object, not ${quote(options)}.`);
  const { issues, output } = v.safeParse(schema, options);
  // An unknown key is reported first, since a misspelled option is also reported as a missing one.
  if (issues)
    throw new InputError(formatIssue(schema, issues.find(({ expected }) => expected === 'never') ?? issues[0]));
  return Object.fromEntries(
    Object.entries(output as object).filter(([, value]) => value != null),
  ) as ParsedOptions<Schema>;
}

/** A rate or a range, as results record it: `3` or `'2..5'`. */
export function toRateSetting(spec: RateSpec): number | string {
  const rates = parseRates(spec);
  return rates.length === 1 ? rates[0] : `${rates[0]}..${rates.at(-1)}`;
}

/** Knowledge as results record it: a deep copy without `source`. */
export function toKnowledgeSetting(knowledge: Knowledge | Knowledge[] = []): Knowledge[] {
  const copies = [knowledge]
    .flat()
    .map((item): Knowledge => JSON.parse(JSON.stringify({ ...item, source: undefined })));
  return copies.filter((item) => Object.keys(item).length > 0);
}
