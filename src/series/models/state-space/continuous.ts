import { log } from '../../numeric/kernels.ts';
import { TICKS_PER_STEP } from '../../preprocessing/gaps.ts';
import type { ModelSpecification } from '../model.ts';
import { CONTINUOUS_EQUIVALENT_RATE } from './discrete.ts';
import type { Dynamics } from './system.ts';

/** dx = M·x·dt + noise, with the row as the unit of time. A tick is short enough for a third-order Taylor series. */
export const continuousDynamics: Dynamics = {
  name: 'continuous',
  example: { continuous: true },
  proposeRates({ rates, isExploratory, sample }, best) {
    const hasFractionalGaps = sample.spacings.some((gap) => !Number.isInteger(gap));
    return !rates && (isExploratory || hasFractionalGaps || (best && (best.rate ?? 3) >= 3)) ? [undefined] : [];
  },
  createDiscretization: () => ({
    stepsPerRow: TICKS_PER_STEP,
    label: 'continuous time',
    penalty: 2 * log(CONTINUOUS_EQUIVALENT_RATE),
    isContinuous: true,
    getSelfEffect: log,
    getNoiseGain: (persistence) => (1 - persistence * persistence) / (-2 * log(persistence)),
    getEffectGain: (persistence) => 0.3 + 0.7 * persistence,
    recordStep(tape, { transition: rates, noise }) {
      const identity = tape.getIdentity(rates.rows);
      // The mean of exp(M·t) over a tick.
      const mean = tape.addProduct(
        tape.add(tape.copy(identity), rates, 1 / (2 * TICKS_PER_STEP)),
        rates,
        rates,
        1 / (6 * TICKS_PER_STEP * TICKS_PER_STEP),
      );
      return {
        transition: tape.addProduct(tape.copy(identity), rates, mean, 1 / TICKS_PER_STEP),
        noise: tape.multiplyMatrices(mean, tape.multiplyMatrices(noise, mean.transposed), 1 / TICKS_PER_STEP),
      };
    },
  }),
};

/** Continuous time has no spurious matrix roots, so where the rate is high a component shows its worth there. */
export function seedInContinuousTime(
  name: string,
  count: number,
  baseRate = CONTINUOUS_EQUIVALENT_RATE,
): ModelSpecification[] {
  return baseRate >= CONTINUOUS_EQUIVALENT_RATE
    ? [{ name: continuousDynamics.name, components: { [name]: count } }]
    : [];
}
