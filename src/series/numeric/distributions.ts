import erfcinv from '@stdlib/math-base-special-erfcinv';
import gammainc from '@stdlib/math-base-special-gammainc';
import type { Random } from '../../core/random.ts';
import { cos, log } from './kernels.ts';

/** The probability that a χ² variable exceeds `statistic`. */
export function computeChiSquareTail(statistic: number, degreesOfFreedom: number): number {
  if (statistic === Infinity) return 0;
  return statistic > 0 && degreesOfFreedom > 0 ? gammainc(statistic / 2, degreesOfFreedom / 2, true, true) : 1;
}

/** The upper `alpha` quantile of χ²(1). */
export function computeCriticalValue(alpha: number): number {
  return 2 * erfcinv(alpha) ** 2;
}

/** A standard normal number, by the Box–Muller transform. */
export function sampleNormal(random: Random): number {
  return Math.sqrt(-2 * log(1 - random())) * cos(2 * Math.PI * random());
}

/** The value below which a standard normal variable lies with `probability`. */
export function computeNormalQuantile(probability: number): number {
  return -Math.SQRT2 * erfcinv(2 * probability);
}
