import { cos, sin } from '../numeric/kernels.ts';
import type { Basis } from './standardization.ts';

export interface Cycle {
  rows: number;
  name?: string;
  /** The multiples of its frequency that are removed. None for a spectral line whose amplitude or phase is not fixed. */
  harmonics: number[];
}

export function createSinusoids(frequency: number): Basis {
  const angularFrequency = 2 * Math.PI * frequency;
  const sinusoids: Basis = [(time) => cos(angularFrequency * time), (time) => sin(angularFrequency * time)];
  // At the Nyquist frequency the sine is identically zero.
  return Math.abs(frequency - 0.5) < 1e-6 ? sinusoids.slice(0, 1) : sinusoids;
}

export function buildSeasonalBasis(cycles: Cycle[]): Basis {
  return cycles.flatMap(({ rows, harmonics }) => harmonics.flatMap((multiple) => createSinusoids(multiple / rows)));
}

/** A cycle is removed only from a recording that spans this many periods. */
const MIN_REMOVED_PERIODS = 1.5;

/** The cycles that can be fitted to a recording of `span` rows. */
export const selectRemovableCycles = (cycles: Cycle[], span: number): Cycle[] =>
  cycles.filter(({ rows }) => span >= MIN_REMOVED_PERIODS * rows);
