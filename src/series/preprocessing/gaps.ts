/** The time resolution is 1 / TICKS_PER_STEP steps. */
export const TICKS_PER_STEP = 16;
/** Rows further apart than this are treated as independent. */
const MAX_GAP_STEPS = 256;
/** A gap length with a lower relative frequency is not worth the cost of modeling it. */
const MIN_GAP_FREQUENCY = 0.003;

/**
 * Rounds `elapsed` to a few significant bits, so that irregular gaps form few classes. Integers up to 16 stay exact.
 */
function quantizeGap(elapsed: number): number {
  if (elapsed === 0 || elapsed === 1) return elapsed;
  if (elapsed > MAX_GAP_STEPS) return 0;
  const isInteger = elapsed > 0.5 && Math.abs(elapsed - Math.round(elapsed)) < 0.02;
  const ticks = Math.max(1, isInteger ? TICKS_PER_STEP * Math.round(elapsed) : TICKS_PER_STEP * elapsed);
  const unit = 2 ** Math.max(0, 32 - Math.clz32(ticks) - (isInteger ? 4 : 3));
  return (Math.round(ticks / unit) * unit) / TICKS_PER_STEP;
}

/** Computes the gaps that the models use from the time `elapsed` before each row. */
export function computeGaps(elapsed: Float64Array): Float64Array {
  const gaps = elapsed.map(quantizeGap);
  const counts = new Map<number, number>();
  for (const gap of gaps) if (gap !== 1) counts.set(gap, (counts.get(gap) ?? 0) + 1);
  return gaps.map((gap) => (gap === 1 || (counts.get(gap) as number) >= MIN_GAP_FREQUENCY * gaps.length ? gap : 0));
}
