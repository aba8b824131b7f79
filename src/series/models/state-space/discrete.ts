import { exp, log } from '../../numeric/kernels.ts';
import { clamp, range, sumValues } from '../../numeric/matrix.ts';
import { hasNoComponents } from '../model.ts';
import type { Dynamics } from './system.ts';

const MAX_PROPOSED_RATE = 8;
/** Up to this rate, sparse matrix roots are sought even where a lower rate fits. */
export const MAX_ROOT_RATE = 4;
/** The rate that represents continuous time when neighbouring rates are proposed. */
export const CONTINUOUS_EQUIVALENT_RATE = 3;

/** x(t+1) = A·x(t) + noise, observed at every `rate`-th step. */
export const discreteDynamics: Dynamics = {
  name: 'plain',
  example: { rate: 2 },
  proposeRates({ rates, isExploratory, lacksSelfLoops }, best) {
    if (rates) return rates;
    const bestRate = best ? (best.rate ?? CONTINUOUS_EQUIVALENT_RATE) : 1;
    const isBaseModel = !best || hasNoComponents(best);
    // A rate can fit worse than both its neighbours.
    const reach = bestRate + (best && isExploratory && isBaseModel ? 2 : 1);
    const maxRate = clamp(reach, lacksSelfLoops && isBaseModel ? MAX_ROOT_RATE : 1, MAX_PROPOSED_RATE);
    return range(maxRate, 1).filter((rate) => isBaseModel || rate <= 2 || rate >= bestRate - 2);
  },
  createDiscretization(rate = 1) {
    const computeRoot = (persistence: number): number => exp(log(persistence) / rate);
    return {
      stepsPerRow: rate,
      label: `rate ${rate}`,
      // Among equal fits, the lower rate is more parsimonious.
      penalty: 2 * log(rate),
      isContinuous: false,
      getSelfEffect: computeRoot,
      getNoiseGain: (persistence) => sumValues(range(rate).map((step) => exp((2 * step * log(persistence)) / rate))),
      getEffectGain: (persistence) => 1 + (rate - 1) * persistence,
      recordStep: (_, system) => system,
    };
  },
};
