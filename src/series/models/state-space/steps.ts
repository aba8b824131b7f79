import type { AutodiffTape } from '../../numeric/autodiff.ts';
import type { TapeMatrix } from '../../numeric/tape.ts';
import type { WindowGroup } from '../../preprocessing/windows.ts';
import type { LinearStep, Measurement } from './system.ts';

/** The conditional distribution of the last row of a window given its past, on a tape. */
export interface Forecast {
  predictor: TapeMatrix;
  covariance: TapeMatrix;
}

/** Returns a memoised function that composes any number of steps into one, by repeated squaring. */
export function createStepPowers(tape: AutodiffTape, step: LinearStep): (steps: number) => LinearStep {
  const cache = new Map([[1, step]]);
  const composeSteps = (first: LinearStep, { transition, noise }: LinearStep): LinearStep => ({
    transition: tape.multiplyMatrices(transition, first.transition),
    noise: tape.addProduct(tape.copy(noise), transition, tape.multiplyMatrices(transition, first.noise).transposed),
  });
  const getPower = (steps: number): LinearStep =>
    cache.getOrInsertComputed(steps, () => {
      const cachedSteps = [...cache.keys()].find((splitSteps) => cache.has(steps - splitSteps));
      const splitSteps = cachedSteps ?? (steps % 2 ? 1 : steps / 2);
      return composeSteps(getPower(steps - splitSteps), getPower(splitSteps));
    });
  return getPower;
}

/**
 * For a partially observed state: the Gaussian distribution of a row given the others in its window, from the
 * autocovariances. Equivalent to a Kalman filter initialised with the stationary distribution at the window's first
 * row.
 */
export function createForecaster(
  tape: AutodiffTape,
  getPower: (steps: number) => LinearStep,
  stepsPerRow: number,
  { variance, crossCovariance, lagSteps }: Measurement,
): (group: WindowGroup) => Forecast {
  const n = variance.rows;
  const cache = new Map([[lagSteps, crossCovariance]]);
  const getAutocovariance = (steps: number): TapeMatrix => {
    if (steps === 0) return variance;
    const covariance: TapeMatrix = cache.getOrInsertComputed(steps, () => {
      const cachedLag = Math.max(...cache.keys().filter((lag) => lag < steps));
      return tape.multiplyMatrices(getPower(steps - cachedLag).transition, cache.get(cachedLag) as TapeMatrix);
    });
    return covariance.getBlock(0, 0, n);
  };
  return ({ gaps, size }) => {
    const pastSize = size - n;
    const times = [0];
    for (const gap of gaps) times.push(times[times.length - 1] + Math.round(gap * stepsPerRow));
    const [pastCovariance, cross] = [tape.createVariable(pastSize), tape.createVariable(pastSize, n)];
    for (let a = gaps.length - 1; a >= 0; a--) {
      for (let b = a; b < gaps.length; b++) {
        tape.add(pastCovariance.getBlock(b * n, a * n, n), getAutocovariance(times[b] - times[a]));
        if (b > a)
          tape.add(pastCovariance.getBlock(a * n, b * n, n), getAutocovariance(times[b] - times[a]).transposed);
      }
      tape.add(cross.getBlock(a * n, 0, n), getAutocovariance(times[gaps.length] - times[a]).transposed);
    }
    const predictor = tape.solve(pastCovariance, cross).transposed;
    return { predictor, covariance: tape.addProduct(tape.copy(variance), predictor, cross, -1) };
  };
}
