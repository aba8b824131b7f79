import { computeParameterPenalty } from '../penalties.ts';
import { appendStates, type StateSpaceComponent, setComponentCount } from './system.ts';

/** The start value of each filter's pole. They differ, since equal poles are a saddle point. */
const START_POLES = [0.4, 0.05];
/** The state grows by n for each filter, and the cost with its cube. */
const MAX_STATE_COUNT = 48;
const SEED_RATES = [2, 3];
const MIMICKED_COMPONENTS = ['averaged', 'noisy'];

/** Each variable's own dynamics: its noise passes through `count` first-order filters before it enters the system. */
export const coloredNoiseComponent: StateSpaceComponent = {
  name: 'colored',
  example: { rate: 2, colored: true, samples: 4000 },
  hasLatentState: true,
  proposeModels({ sample }, best) {
    const count = best.components.colored ?? 0;
    const counts = [count - 1, count + 1].filter(
      (next) => next >= 0 && next <= START_POLES.length && (next + 1) * sample.n <= MAX_STATE_COUNT,
    );
    const replacements =
      count > 0
        ? MIMICKED_COMPONENTS.map((name) => setComponentCount(setComponentCount(best, 'colored', 0), name, 1))
        : [];
    return [...counts.map((next) => setComponentCount(best, 'colored', next)), ...replacements];
  },
  // Without it, self-loops and spurious edges take its place, and hide the rate.
  proposeSeeds: ({ n }) =>
    (2 * n <= MAX_STATE_COUNT ? SEED_RATES : []).map((rate) => ({ name: 'plain', rate, components: { colored: 1 } })),
  isApplicable: ({ discretization }) => !discretization.isContinuous,
  formatLabel: (count) => `autocorrelated noise${count > 1 ? ` of order ${count}` : ''}`,
  computePenalty: (count) => 4 * count,
  createBlocks: ({ sample }, count) => [
    {
      name: 'noise poles',
      rows: count,
      columns: sample.n,
      describeParameter: (filter, node) => ({
        role: sample.panel.inputs.includes(node) ? 'fixed' : 'free',
        start: sample.panel.inputs.includes(node) ? 0 : START_POLES[filter],
        priorMean: 0.3,
        priorDeviation: 0.4,
        startDeviation: 0.15,
        scale: 1.5 / Math.sqrt(sample.transitionCount),
        penalty: computeParameterPenalty(sample) - 2,
      }),
    },
  ],
  extendSystem(tape, system, [poles], { sample: { n } }) {
    const size = system.transition.rows;
    const { transition, noise } = appendStates(tape, system, poles.rows * n);
    // The noise moves from the variables to the last filter, and each filter feeds the one before it.
    const [ownNoise, last] = [system.noise.getBlock(0, 0, n), size + (poles.rows - 1) * n];
    tape.add(noise.getBlock(0, 0, n), ownNoise, -1);
    tape.add(noise.getBlock(last, last, n), ownNoise);
    for (let filter = 0, offset = size; filter < poles.rows; filter++, offset += n) {
      tape.add(transition.getBlock(filter > 0 ? offset - n : 0, offset, n), tape.getIdentity(n));
      tape.add(transition.getBlock(offset, offset, n).diagonal, poles.getBlock(filter, 0, 1, n));
    }
    return { transition, noise };
  },
};
