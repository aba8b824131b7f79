import { exp, log } from '../../numeric/kernels.ts';
import { computeParameterPenalty } from '../penalties.ts';
import { seedInContinuousTime } from './continuous.ts';
import { type StateSpaceComponent, setComponentCount } from './system.ts';

/** White measurement noise, which does not enter the dynamics. */
export const measurementNoiseComponent: StateSpaceComponent = {
  name: 'noisy',
  example: { noise: 1, samples: 4000 },
  hasLatentState: true,
  proposeSeeds: (_, baseRate) => seedInContinuousTime('noisy', 1, baseRate),
  proposeModels: (_, best) => [setComponentCount(best, 'noisy', best.components.noisy ? 0 : 1)],
  formatLabel: () => 'measurement noise',
  informationFraction: 0.25,
  // Offsets its lower edge penalties, which alone must not rank it first.
  computePenalty: (_, variableCount) => 2 + 2 * variableCount,
  createBlocks: ({ sample, residualVariances }) => [
    {
      name: 'measurement noise',
      rows: 1,
      columns: sample.n,
      describeParameter(_, node) {
        const isInput = sample.panel.inputs.includes(node);
        const start = log(residualVariances[node] * (isInput ? 1e-6 : 0.25));
        // The data determine a log variance far less precisely than a coefficient, so its penalty is halved.
        const penalty = computeParameterPenalty(sample) / 2;
        return {
          role: isInput ? 'fixed' : 'free',
          start,
          priorMean: start,
          priorDeviation: 2,
          scale: 5 / Math.sqrt(sample.transitionCount),
          penalty,
        };
      },
    },
  ],
  addMeasurementNoise(tape, variance, [logVariances]) {
    tape.add(
      variance.diagonal,
      tape.mapEntries(logVariances, exp, (_, value) => value),
    );
  },
};
