import { isRecord } from './check-graph.ts';
import { InputError, quote } from './errors.ts';
import { checkInteger, MAX_RATE } from './limits.ts';

/** One rate, or a range: `3`, `'2..5'` or `{ min: 2, max: 5 }`. */
export type RateSpec = number | string | { min: number; max: number };

function parseRangeBounds(spec: RateSpec): unknown[] {
  if (isRecord(spec)) return [spec.min, spec.max];
  if (typeof spec !== 'string') return [spec, spec];
  const match = /^\s*(\d+)\s*(?:\.\.\s*(\d+)\s*)?$/.exec(spec);
  if (!match) throw new InputError(`The rate must be a positive integer or a range such as 2..5, not ${quote(spec)}.`);
  return [Number(match[1]), Number(match[2] ?? match[1])];
}

/** The rates that `spec` denotes, in ascending order. */
export function parseRates(spec: RateSpec): number[] {
  const [min, max] = parseRangeBounds(spec).map((bound) => checkInteger(bound, 'The rate', 1, MAX_RATE));
  if (min > max) throw new InputError(`The range of rates ${min}..${max} is empty. Write ${max}..${min}.`);
  return Array.from({ length: max - min + 1 }, (_, offset) => min + offset);
}
