import { addScaled, clamp } from '../numeric/matrix.ts';
import type { SystemDraw, SystemShape } from './types.ts';

/** The factors of a product are clamped to this many standard deviations, since a polynomial diverges outside the data. */
const MAX_FACTOR = 6;
/** Contemporaneous terms are solved by Jacobi iteration, which is exact for an acyclic graph after its depth. */
const JACOBI = { maxIterations: 200, tolerance: 1e-9 };

/** For each held variable, its value at the end of the row in each column. */
export type HeldValues = Map<number, Float64Array>;

/** The longest lag of `draws`, in system steps. */
export function getMaxLag(draws: SystemDraw[]): number {
  let maxLag = 1;
  for (const { terms, products = [] } of draws) {
    for (const term of terms) maxLag = Math.max(maxLag, term[2]);
    for (const product of products) maxLag = Math.max(maxLag, product[3]);
  }
  return maxLag;
}

export const countShocks = (loadings: SystemDraw['noise'] = []): number =>
  loadings.reduce((count, [, shock]) => Math.max(count, shock + 1), 0);

/** out += loadings · shocks, for matrices of `width` columns. */
export function addShocks(out: Float64Array, loadings: SystemDraw['noise'], shocks: Float64Array, width: number): void {
  for (const [target, shock, loading] of loadings)
    for (let column = 0; column < width; column++)
      out[target * width + column] += loading * shocks[shock * width + column];
}

/** Writes each shock's loadings to a column of its own, from `firstColumn`. */
export function writeLoadings(out: Float64Array, loadings: SystemDraw['noise'], width: number, firstColumn = 0): void {
  for (const [target, shock, loading] of loadings) out[target * width + firstColumn + shock] += loading;
}

/** The draw without its intercepts and products: its linearization at the mean. */
export const linearizeDraw = ({ terms, noise, measurementNoise }: SystemDraw): SystemDraw => ({
  terms,
  noise,
  measurementNoise,
});

/** Advances `width` copies of one system together. Every matrix has a row for each state and a column for each copy. */
export class Simulator {
  /** The states now, one step ago, and so on up to the longest lag. */
  readonly history: Float64Array;
  readonly current: Float64Array;
  /** What the noise adds in the next step. A step clears it. */
  readonly forcing: Float64Array;
  private readonly shape: SystemShape;
  private readonly draw: SystemDraw;
  private readonly width: number;
  private readonly contemporaneous: SystemDraw['terms'];
  private readonly lagged: SystemDraw['terms'];
  private readonly buffers: Float64Array[];

  constructor(shape: SystemShape, draw: SystemDraw, width: number, maxLag = getMaxLag([draw])) {
    const length = shape.stateCount * width;
    this.shape = shape;
    this.draw = draw;
    this.width = width;
    this.contemporaneous = draw.terms.filter((term) => term[2] === 0);
    this.lagged = draw.terms.filter((term) => term[2] > 0);
    this.history = new Float64Array((maxLag + 1) * length);
    this.current = this.history.subarray(0, length);
    this.forcing = new Float64Array(length);
    this.buffers = [new Float64Array(length), new Float64Array(length)];
  }

  /** Makes `forcing` the current state, with its contemporaneous effects. */
  applyImpulse(): void {
    this.current.set(this.forcing);
    this.forcing.fill(0);
    this.solveContemporaneous();
  }

  /** One system step. A held variable moves `fraction` of the way to its value. */
  advanceStep(held?: HeldValues, fraction = 1): void {
    const { history, current, forcing, width } = this;
    const { isContinuous, stepsPerRow } = this.shape;
    history.copyWithin(current.length, 0, history.length - current.length);
    const previous = history.subarray(current.length, 2 * current.length);
    const moveHeld = (states: Float64Array, start: Float64Array, share: number): void => {
      for (const [node, values] of held ?? [])
        for (let column = 0, index = node * width; column < width; column++, index++)
          states[index] = start[index] + share * (values[column] - start[index]);
    };
    if (isContinuous) {
      // The midpoint rule: `previous` holds the midpoint while the slope is evaluated there.
      const [[start], noiseScale] = [this.buffers, Math.sqrt(1 / stepsPerRow)];
      start.set(current);
      for (const share of [0.5, 1]) {
        current.set(start);
        addScaled(current, share * noiseScale, forcing);
        this.addLaggedTerms(share / stepsPerRow);
        moveHeld(current, start, share * fraction);
        previous.set(share < 1 ? current : start);
      }
    } else {
      current.set(forcing);
      this.addLaggedTerms(1);
      moveHeld(current, previous, fraction);
      this.solveContemporaneous(held);
    }
    forcing.fill(0);
  }

  /** Takes `stepCount` steps, each after `setForcing`, and returns the first `n` states as they are measured. */
  advanceRow(n: number, stepCount: number, setForcing?: (step: number) => void, held?: HeldValues): Float64Array {
    const measured = new Float64Array(n * this.width);
    const averagedCount = this.shape.isAveraged ? Math.min(stepCount, this.shape.stepsPerRow) : 1;
    for (let step = 0; step < stepCount; step++) {
      setForcing?.(step);
      this.advanceStep(held, 1 / (stepCount - step));
      if (step >= stepCount - averagedCount)
        addScaled(measured, 1 / averagedCount, this.current.subarray(0, measured.length));
    }
    return measured;
  }

  private addTerms(out: Float64Array, terms: SystemDraw['terms'], factor: number): void {
    const { history, width } = this;
    const { stateCount } = this.shape;
    for (let index = 0; index < terms.length; index++) {
      const term = terms[index];
      const to = term[0] * width;
      const from = (term[2] * stateCount + term[1]) * width;
      const coefficient = factor * term[3];
      for (let column = 0; column < width; column++) out[to + column] += coefficient * history[from + column];
    }
  }

  private addLaggedTerms(factor: number): void {
    const { history, current, width } = this;
    const { products = [], intercepts = [] } = this.draw;
    this.addTerms(current, this.lagged, factor);
    for (const [target, first, second, lag, coefficient] of products) {
      const offset = lag * current.length;
      for (let column = 0; column < width; column++)
        current[target * width + column] +=
          factor *
          coefficient *
          clamp(history[offset + first * width + column], -MAX_FACTOR, MAX_FACTOR) *
          clamp(history[offset + second * width + column], -MAX_FACTOR, MAX_FACTOR);
    }
    for (const [target, intercept] of intercepts.entries())
      for (let column = 0; column < width; column++) current[target * width + column] += factor * intercept;
  }

  private solveContemporaneous(held?: HeldValues): void {
    const terms = held ? this.contemporaneous.filter(([target]) => !held.has(target)) : this.contemporaneous;
    if (terms.length === 0) return;
    const { current } = this;
    const [base, next] = this.buffers;
    base.set(current);
    for (let iteration = 0, isConverged = false; !isConverged && iteration < JACOBI.maxIterations; iteration++) {
      next.set(base);
      this.addTerms(next, terms, 1);
      isConverged = true;
      for (let index = 0; isConverged && index < next.length; index++)
        isConverged = !(Math.abs(next[index] - current[index]) > JACOBI.tolerance);
      current.set(next);
    }
  }
}
