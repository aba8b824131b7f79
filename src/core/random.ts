import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { checkInteger } from './limits.ts';

/** Returns uniform numbers in [0, 1). */
export type Random = () => number;

export function createSeededRandom(seed: number): Random {
  const generator = xoroshiro128plus(checkInteger(seed, 'The seed', 0, 2 ** 32 - 1));
  // Without a jump, the first outputs of adjacent seeds are nearly equal.
  generator.jump();
  return () => uniformFloat64(generator);
}

export function drawIndex(random: Random, bound: number): number {
  return Math.floor(random() * bound);
}
