import * as v from 'valibot';
import { isRecord } from '../../core/check-graph.ts';
import { InputError, quote } from '../../core/errors.ts';
import { MAX_LAGS, MAX_VARIABLES } from '../limits.ts';
import { buildSeasonalBasis } from '../preprocessing/seasons.ts';
import { countShocks, getMaxLag } from './simulator.ts';
import type { DrawGroup, Ensemble, SavedModel } from './types.ts';

export const MODEL_FORMAT = 'mesochronal-model';
export const MODEL_VERSION = 1;
export const MAX_MODEL_BYTES = 200 * 2 ** 20;
/** Of the state count times the longest lag. `learn` stays below it. */
const MAX_HISTORY_SIZE = 1600;
const MAX_STEPS_PER_ROW = 1000;

const finite = v.pipe(v.number(), v.finite());
const positive = v.pipe(finite, v.gtValue(0));
const flag = v.optional(v.boolean());
const createCount = (min: number, max: number) => v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
const createList = <Item extends v.GenericSchema>(item: Item) => v.pipe(v.array(item), v.nonEmpty());

/** A list of tuples of `indexCount` indices and a finite number. One check for the whole list is many times faster. */
const createEntries = <Entry>(indexCount: number) =>
  v.custom<Entry[]>(
    (entries) =>
      Array.isArray(entries) &&
      entries.every(
        (entry) =>
          Array.isArray(entry) &&
          entry.length === indexCount + 1 &&
          entry.every((value, index) =>
            index < indexCount ? Number.isInteger(value) && value >= 0 : Number.isFinite(value),
          ),
      ),
    `Expected lists of ${indexCount} indices and a finite number`,
  );

/** True if every index of the draws refers to an existing state, lag or shock. */
function hasValidIndices(n: number, group: DrawGroup): boolean {
  const { stateCount, innovationOffset = 0, isContinuous, predictiveDraws = [] } = group;
  const draws = [...group.draws, ...predictiveDraws];
  const maxLag = getMaxLag(draws);
  return (
    stateCount >= n + innovationOffset &&
    maxLag <= (isContinuous ? 1 : MAX_LAGS) &&
    stateCount * maxLag <= MAX_HISTORY_SIZE &&
    draws.every(
      ({ terms, products = [], intercepts = [], noise, measurementNoise = [] }) =>
        terms.every((term) => term[0] < stateCount && term[1] < stateCount) &&
        products.every(([target, first, second, lag]) => Math.max(target, first, second) < stateCount && lag > 0) &&
        intercepts.length <= stateCount &&
        noise.every(([target]) => target < stateCount) &&
        measurementNoise.every(([target]) => target < n) &&
        Math.max(countShocks(noise), countShocks(measurementNoise)) <= n + stateCount,
    )
  );
}

export const countBasisFunctions = ({ isDetrended, cycles }: Pick<Ensemble, 'isDetrended' | 'cycles'>): number =>
  Number(isDetrended) + buildSeasonalBasis(cycles).length;

const drawsSchema = createList(
  v.strictObject({
    terms: createEntries<[number, number, number, number]>(3),
    products: v.optional(createEntries<[number, number, number, number, number]>(4)),
    intercepts: v.optional(v.array(finite)),
    noise: createEntries<[number, number, number]>(2),
    measurementNoise: v.optional(createEntries<[number, number, number]>(2)),
  }),
);

const ensembleSchema = v.pipe(
  v.strictObject({
    variables: v.pipe(
      createList(
        v.strictObject({
          name: v.string(),
          isInput: flag,
          scale: v.optional(v.picklist(['log', 'log1p', 'sqrt', 'rank'])),
          quantiles: v.optional(v.array(finite)),
          isDifferenced: flag,
          isNonnegative: flag,
          deviation: positive,
          median: finite,
          persistence: v.pipe(finite, v.gtValue(-1), v.ltValue(1)),
        }),
      ),
      v.maxLength(MAX_VARIABLES),
      v.check(
        (variables) => new Set(variables.map(({ name }) => name)).size === variables.length,
        'A name is repeated',
      ),
      v.everyItem(
        ({ scale, quantiles = [] }) => scale !== 'rank' || quantiles.length > 1,
        'The scale "rank" needs quantiles',
      ),
    ),
    isDetrended: v.boolean(),
    cycles: v.pipe(
      v.array(v.strictObject({ rows: positive, harmonics: v.pipe(v.array(positive), v.maxLength(MAX_LAGS)) })),
      v.maxLength(MAX_LAGS),
    ),
    baseline: v.optional(
      v.strictObject({
        span: positive,
        dates: v.optional(
          v.pipe(
            v.strictTuple([finite, finite]),
            v.check(([first, last]) => first < last, 'The dates must ascend'),
          ),
        ),
        coefficients: v.array(v.array(finite)),
      }),
    ),
    hasRegimes: flag,
    transitionCount: positive,
    clock: v.optional(v.strictObject({ step: positive, unit: v.optional(v.string()) })),
    groups: createList(
      v.strictObject({
        label: v.string(),
        stateCount: createCount(1, MAX_HISTORY_SIZE),
        stepsPerRow: createCount(1, MAX_STEPS_PER_ROW),
        isContinuous: flag,
        isAveraged: flag,
        innovationOffset: v.optional(createCount(1, MAX_HISTORY_SIZE)),
        hasOpenSigns: flag,
        draws: drawsSchema,
        predictiveDraws: v.optional(drawsSchema),
      }),
    ),
  }),
  v.check(
    ({ variables, groups }) => groups.every((group) => hasValidIndices(variables.length, group)),
    'A draw has an index that is out of range',
  ),
  v.check(
    ({ baseline, variables, ...ensemble }) =>
      !baseline ||
      (baseline.coefficients.length === variables.length &&
        baseline.coefficients.every(({ length }) => length === 1 + countBasisFunctions(ensemble))),
    'The baseline has the wrong number of coefficients',
  ),
);

const modelSchema = v.pipe(
  v.strictObject({
    format: v.literal(MODEL_FORMAT),
    version: v.literal(MODEL_VERSION),
    nodes: v.array(v.string()),
    system: ensembleSchema,
    forecaster: v.optional(ensembleSchema),
  }),
  v.check(
    ({ nodes, system: { variables } }) =>
      nodes.length === variables.length && variables.every(({ name }) => nodes.includes(name)),
    '"nodes" and "system.variables" have different names',
  ),
);

/** Returns `value` if it is a model that this release can read, and otherwise throws an `InputError`. */
export function checkModel(value: unknown): SavedModel {
  if (!isRecord(value) || value.format !== MODEL_FORMAT)
    throw new InputError(
      'This is not a saved model. Write one with "msl learn --save-model", or the option saveModel.',
    );
  if (typeof value.version === 'number' && value.version > MODEL_VERSION)
    throw new InputError(
      `The model has format version ${quote(value.version)}; this release reads up to ${MODEL_VERSION}. Upgrade mesochronal.`,
    );
  const { issues, output } = v.safeParse(modelSchema, value, { abortEarly: true });
  if (!issues) return output;
  const path = v.getDotPath(issues[0]);
  throw new InputError(
    `The model is damaged${path ? ` at ${path}` : ''}. ${issues[0].message.slice(0, 200)}. Save it again.`,
  );
}
