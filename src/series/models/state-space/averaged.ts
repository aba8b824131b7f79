import type { TapeMatrix } from '../../numeric/tape.ts';
import { seedInContinuousTime } from './continuous.ts';
import { type StateSpaceComponent, setComponentCount } from './system.ts';

/** Each row is the mean of the steps since the previous row, as for GDP or daily river flow. */
export const averagingComponent: StateSpaceComponent = {
  name: 'averaged',
  example: { rate: 3, averaged: true },
  hasLatentState: true,
  proposeSeeds: (_, baseRate) => seedInContinuousTime('averaged', 1, baseRate),
  proposeModels: (_, best) => [
    setComponentCount(best.rate === 1 ? { ...best, rate: 2 } : best, 'averaged', best.components.averaged ? 0 : 1),
  ],
  isApplicable: ({ discretization, sample }) =>
    discretization.stepsPerRow > 1 && sample.spacings.every((gap) => gap >= 1),
  formatLabel: () => 'averaged',
  computePenalty: () => 3,
  recordMeasurement(tape, getPower, stationary, { discretization: { stepsPerRow: steps }, sample: { n } }) {
    const identity = tape.getIdentity(stationary.rows);
    const { transition } = getPower(1);
    // Over u steps, `sum` is Σ A^k for k < u, and `ramp` is u/2 + Σ (u − k)·A^k for 0 < k < u.
    const computeSums = (count: number): { sum: TapeMatrix; ramp: TapeMatrix } => {
      if (count === 1) return { sum: identity, ramp: tape.copy(identity, 0.5) };
      const { sum, ramp } = computeSums(count % 2 ? count - 1 : count / 2);
      const advancedSum = tape.multiplyMatrices(transition, sum);
      if (count % 2)
        return {
          sum: tape.add(tape.copy(identity), advancedSum),
          ramp: tape.add(tape.add(tape.copy(ramp), advancedSum), identity, 0.5),
        };
      return {
        sum: tape.addProduct(tape.copy(sum), getPower(count / 2).transition, sum),
        ramp: tape.addProduct(tape.copy(ramp, 2), advancedSum, sum),
      };
    };
    const { sum, ramp } = computeSums(steps);
    const measured = stationary.getBlock(0, 0, stationary.rows, n);
    const halfVariance = tape.multiplyMatrices(ramp.getBlock(0, 0, n, ramp.columns), measured, 1 / (steps * steps));
    return {
      variance: tape.add(tape.copy(halfVariance), halfVariance.transposed),
      crossCovariance: tape.multiplyMatrices(
        transition,
        tape.multiplyMatrices(sum, tape.multiplyMatrices(sum, measured, 1 / (steps * steps))),
      ),
      lagSteps: steps,
    };
  },
};
