import { bisectLeft, bisectRight } from 'd3-array';
import { getLogPatterns } from '../../core/log-patterns.ts';
import { computeNormalQuantile } from '../numeric/distributions.ts';
import { exp, log } from '../numeric/kernels.ts';
import { clamp } from '../numeric/matrix.ts';
import { type Series, TRANSFORM_KINDS, type TransformKind, type TransformOptions } from '../types.ts';
import { parseAssignments } from './assignments.ts';
import { matchNames } from './match-names.ts';

/** Changes one recording's `column` in place. */
export type ColumnMapper = (column: Float64Array, times: Series['times']) => void;

interface Transformer {
  /** `readValues` returns the column's values in all recordings. */
  createMapper(readValues: () => Float64Array): ColumnMapper;
  /** The inverse for one value. `previous` is the value of the row before, already inverted. */
  createInverse(readValues: () => Float64Array): (value: number, previous: number) => number;
  /** Returns why `value` is outside the domain, and the kind that accepts it; undefined if it is inside. */
  checkValue?(value: number): { reason: string; alternative: TransformKind } | undefined;
}

const mapValues =
  (transform: (value: number) => number): ColumnMapper =>
  (column) => {
    for (let row = 0; row < column.length; row++) if (!Number.isNaN(column[row])) column[row] = transform(column[row]);
  };

function takeDifferences(column: Float64Array, times: Series['times']): void {
  for (let row = column.length - 1; row >= 0; row--) {
    const isConsecutive = row > 0 && (!times || Math.abs(times[row] - times[row - 1] - 1) < 0.5);
    column[row] = isConsecutive ? column[row] - column[row - 1] : Number.NaN;
  }
}

const sortValues = (values: Float64Array): Float64Array => values.filter((value) => !Number.isNaN(value)).sort();

/** The normal quantile of the mid-rank of `value`. A value outside `sorted` has that of the nearest end. */
function computeNormalScore(sorted: Float64Array, value: number): number {
  const doubledRank = bisectLeft(sorted, value) + bisectRight(sorted, value);
  return computeNormalQuantile(clamp(doubledRank, 1, 2 * sorted.length - 1) / (2 * sorted.length));
}

export const TRANSFORMERS: Record<Exclude<TransformKind, 'none'>, Transformer> = {
  log: {
    createMapper: () => mapValues(log),
    createInverse: () => exp,
    checkValue: (value) =>
      value <= 0
        ? { reason: 'is not positive, so its logarithm is undefined', alternative: value === 0 ? 'log1p' : 'rank' }
        : undefined,
  },
  log1p: {
    // The kernel gives the same bits in every engine. The factor cancels the rounding error of 1 + value.
    createMapper: () => mapValues((value) => (1 + value === 1 ? value : log(1 + value) * (value / (1 + value - 1)))),
    createInverse: () => (value) => exp(value) - 1,
    checkValue: (value) =>
      value <= -1 ? { reason: 'is not above -1, so log1p is undefined', alternative: 'rank' } : undefined,
  },
  sqrt: {
    createMapper: () => mapValues(Math.sqrt),
    createInverse: () => (value) => Math.max(0, value) ** 2,
    checkValue: (value) =>
      value < 0 ? { reason: 'is negative, so its square root is undefined', alternative: 'rank' } : undefined,
  },
  rank: {
    createMapper(readValues) {
      const sorted = sortValues(readValues());
      return mapValues((value) => computeNormalScore(sorted, value));
    },
    createInverse(readValues) {
      const sorted = sortValues(readValues());
      const scores = sorted.map((value) => computeNormalScore(sorted, value));
      return (score) => {
        const index = clamp(bisectLeft(scores, score), 1, scores.length - 1);
        const fraction = clamp((score - scores[index - 1]) / (scores[index] - scores[index - 1]) || 0, 0, 1);
        return sorted[index - 1] + fraction * (sorted[index] - sorted[index - 1]);
      };
    },
  },
  difference: { createMapper: () => takeDifferences, createInverse: () => (value, previous) => previous + value },
};

/** What is applied to one column: `scale` first, and then the difference. */
export interface ColumnTransform {
  /** Undefined unless the user chose one. */
  scale?: Exclude<TransformKind, 'difference'>;
  isDifferenced: boolean;
}

/** The transform of each of `names`. `log` and `difference` are read first, and a later item overrides an earlier one. */
export function resolveTransforms(options: TransformOptions, names: string[]): Record<string, ColumnTransform> {
  const logNames = matchNames(getLogPatterns(options.log ?? [], names), names, 'log');
  const transforms = Object.fromEntries(
    names.map((name): [string, ColumnTransform] => [
      name,
      { scale: logNames.has(name) ? 'log' : undefined, isDifferenced: options.difference === true },
    ]),
  );
  for (const { patterns, kind } of parseAssignments(options.transform ?? [], TRANSFORM_KINDS, 'transform')) {
    for (const name of matchNames(patterns, names, 'transform')) {
      const transform = transforms[name];
      if (kind !== 'difference') transform.scale = kind;
      if (kind === 'difference' || kind === 'none') transform.isDifferenced = kind === 'difference';
    }
  }
  return transforms;
}

export const listKinds = ({ scale = 'none', isDifferenced }: ColumnTransform): (keyof typeof TRANSFORMERS)[] => [
  ...(scale === 'none' ? [] : [scale]),
  ...(isDifferenced ? (['difference'] as const) : []),
];
