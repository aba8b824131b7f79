import { exp, log } from '../../numeric/kernels.ts';
import { dot } from '../../numeric/matrix.ts';
import { memoizePerSample } from '../../preprocessing/sample.ts';
import { computeParameterPenalty } from '../penalties.ts';
import { appendStates, type StateSpaceComponent, setComponentCount } from './system.ts';

/** The autocorrelation of a baseline from one row to the next. Within a window it is a random walk. */
const PERSISTENCE = 0.99;
/** The state doubles, and the cost grows with its cube. */
const MAX_VARIABLES = 24;
const SEED_RATES = [1, 2];
/** The component is proposed if the variables' mean autocorrelation at this lag is at least this high. */
const LONG_MEMORY = { lag: 25, autocorrelation: 0.1 };

const hasLongMemory = memoizePerSample(({ n, imputedRows }): boolean => {
  const sum = dot(imputedRows.subarray(LONG_MEMORY.lag * n), imputedRows);
  return sum > LONG_MEMORY.autocorrelation * imputedRows.length;
});

/** Each measurement has a baseline of its own that wanders slowly, as a sensor's does, and that the system never feels. */
export const wanderingComponent: StateSpaceComponent = {
  name: 'wandering',
  example: { wander: true },
  hasLatentState: true,
  proposeModels: ({ sample }, best) =>
    hasLongMemory(sample) ? [setComponentCount(best, 'wandering', best.components.wandering ? 0 : 1)] : [],
  proposeSeeds: (sample) =>
    (hasLongMemory(sample) ? SEED_RATES : []).map((rate) => ({ name: 'plain', rate, components: { wandering: 1 } })),
  // Those two components would read the measurement in place of the state.
  isApplicable: ({ sample, specification: { components } }) =>
    sample.n <= MAX_VARIABLES && !components.delayed && !components.shocks,
  // A baseline is told from the system by the older rows.
  getMaxLag: () => 5,
  formatLabel: () => 'wandering baselines',
  computePenalty: () => 4,
  createBlocks: ({ sample }) => [
    {
      name: 'baseline variances',
      rows: 1,
      columns: sample.n,
      describeParameter(_, node) {
        const isInput = sample.panel.inputs.includes(node);
        const start = log(isInput ? 1e-6 : 0.3);
        const [scale, penalty] = [10 / Math.sqrt(sample.transitionCount), computeParameterPenalty(sample) / 2];
        return { role: isInput ? 'fixed' : 'free', start, priorMean: start, priorDeviation: 2, scale, penalty };
      },
    },
  ],
  // The first states become y = x + b, so y moves as A·(y − b) plus the new baseline.
  extendSystem(tape, system, [logVariances], { sample: { n }, discretization: { stepsPerRow, isContinuous } }) {
    const size = system.transition.rows;
    const { transition, noise } = appendStates(tape, system, n);
    const pole = isContinuous ? log(PERSISTENCE) : exp(log(PERSISTENCE) / stepsPerRow);
    const variances = tape.mapEntries(logVariances, exp, (_, value) => value);
    tape.add(transition.getBlock(0, size, n), system.transition.getBlock(0, 0, n), -1);
    for (const row of [0, size]) {
      tape.add(transition.getBlock(row, size, n), tape.getIdentity(n), pole);
      for (const column of [0, size])
        tape.add(noise.getBlock(row, column, n).diagonal, variances, isContinuous ? -2 * pole : 1 - pole * pole);
    }
    return { transition, noise };
  },
};
