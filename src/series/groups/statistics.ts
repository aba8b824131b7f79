import betainc from '@stdlib/math-base-special-betainc';
import { range, sumValues } from '../numeric/matrix.ts';
import type { Estimate } from './pooling.ts';
import type { Difference, Interval } from './types.ts';

/** The 95th percentile of the standard normal distribution. */
const INTERVAL_Z = 1.6448536269514722;

/** The two-sided p-value of Student's t test of `value` against zero. */
const computePValue = ({ value, variance }: Estimate, degreesOfFreedom: number): number =>
  variance > 0 && degreesOfFreedom > 0
    ? betainc(degreesOfFreedom / (degreesOfFreedom + (value * value) / variance), degreesOfFreedom / 2, 0.5)
    : 1;

/** `isFisherZ` converts the estimate to a correlation, and its error by the delta method. */
export function summarizeMean(
  estimate: Estimate,
  degreesOfFreedom: number,
  isFisherZ = false,
): { mean: number; error: number; pValue: number } {
  const mean = isFisherZ ? Math.tanh(estimate.value) : estimate.value;
  const error = Math.sqrt(estimate.variance) * (isFisherZ ? 1 - mean * mean : 1);
  return { mean, error, pValue: computePValue(estimate, degreesOfFreedom) };
}

/** The 90% normal interval, mapped by the increasing function `convert`. */
export function toInterval({ value, variance }: Estimate, convert: (value: number) => number = Number): Interval {
  const halfWidth = INTERVAL_Z * Math.sqrt(variance);
  return { value: convert(value), lower: convert(value - halfWidth), upper: convert(value + halfWidth) };
}

export function computeMoments(values: number[]): { mean: number; variance: number } {
  const mean = sumValues(values) / values.length;
  return { mean, variance: sumValues(values.map((value) => (value - mean) ** 2)) / (values.length - 1) };
}

/** The mean of a group of `count` subjects, with its sampling variance. */
export type GroupMean = Estimate & { count: number };

export function computeGroupMean(values: number[]): GroupMean {
  const { mean, variance } = computeMoments(values);
  return { value: mean, variance: variance / values.length, count: values.length };
}

/** Tests whether two groups differ in their means, allowing unequal variances (Welch 1947). */
export function runWelchTest(first: GroupMean, second: GroupMean): Omit<Difference, 'qValue' | 'found'> {
  const [value, variance] = [second.value - first.value, first.variance + second.variance];
  const degreesOfFreedom =
    variance ** 2 / (first.variance ** 2 / (first.count - 1) + second.variance ** 2 / (second.count - 1));
  const pValue = computePValue({ value, variance }, degreesOfFreedom);
  return { means: [first.value, second.value], value, error: Math.sqrt(variance), pValue };
}

/** For each test, the minimum false discovery rate at which it is significant (Benjamini and Hochberg 1995). */
export function computeQValues(pValues: number[]): number[] {
  const order = range(pValues.length).sort((a, b) => pValues[b] - pValues[a]);
  const qValues = pValues.slice();
  let runningMin = 1;
  for (const [largerCount, index] of order.entries()) {
    runningMin = Math.min(runningMin, (pValues[index] * order.length) / (order.length - largerCount));
    qValues[index] = runningMin;
  }
  return qValues;
}
