import { InputError, quote } from './errors.ts';

export const MAX_NODES = 5000;
export const MAX_RATE = 32;
export const MAX_MEASUREMENTS = 100;
export const MAX_WEIGHT = 1e6;

/** Costs are stored as integers in units of 10⁻⁶, so that sums and ties are exact. */
export const COST_SCALE = 1e6;

export function checkInteger(value: unknown, label: string, min: number, max = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  throw new InputError(`${label} must be an integer ${range}, not ${quote(value)}.`);
}

export function checkWeight(value: unknown, label: string): number {
  if (typeof value === 'number' && value >= 0 && value <= MAX_WEIGHT) return value;
  throw new InputError(`${label} must be a number from 0 to ${MAX_WEIGHT}, not ${quote(value)}.`);
}

export function toCostUnits(weight: number): number {
  return Math.round(weight * COST_SCALE);
}
