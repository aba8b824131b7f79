import { tuning } from '../tuning.ts';

/** The kernels reserve memory for this rate. */
const MAX_RATE = 8;

/** Rate 1 needs no search. */
export function supportsLookahead(size: number, rate: number): boolean {
  return size <= tuning.maxLookaheadNodes && rate >= 2 && rate <= MAX_RATE;
}
