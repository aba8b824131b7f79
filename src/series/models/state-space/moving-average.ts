import { appendStates, type StateSpaceComponent, setComponentCount } from './system.ts';

/**
 * A moving average: an edge transmits the source's latest innovation and not its level, so the effect propagates no
 * further, as when news of one firm moves another's price. The innovations are additional states.
 */
export const movingAverageComponent: StateSpaceComponent = {
  name: 'shocks',
  example: { rate: 1, shocks: true },
  hasLatentState: true,
  hasIndirectEffects: true,
  evadesDiagnostics: true,
  proposeModels: (_, best) =>
    best.rate === 1 ? [setComponentCount(best, 'shocks', best.components.shocks ? 0 : 1)] : [],
  isApplicable: ({ discretization, specification }) =>
    discretization.stepsPerRow === 1 && !specification.components.colored,
  formatLabel: () => 'effects of shocks',
  computePenalty: () => 8,
  extendSystem(tape, system, _, { sample: { n } }) {
    const size = system.transition.rows;
    const { transition, noise } = appendStates(tape, system, n);
    const offDiagonal = tape.copy(system.transition.getBlock(0, 0, n));
    tape.add(offDiagonal.diagonal, system.transition.getBlock(0, 0, n).diagonal, -1);
    tape.add(transition.getBlock(0, 0, n), offDiagonal, -1);
    tape.add(transition.getBlock(0, size, n), offDiagonal);
    for (const [top, left] of [
      [0, size],
      [size, 0],
      [size, size],
    ])
      tape.add(noise.getBlock(top, left, n), system.noise.getBlock(0, 0, n));
    return { transition, noise };
  },
};
