import type { ModelSpecification } from '../model.ts';
import { computeEdgePenalty } from '../penalties.ts';
import { appendStates, type StateSpaceComponent } from './system.ts';

/** The state dimension grows with the lag, and the cost with its cube. */
const MAX_STATE_COUNT = 100;

/** Effects with a lag of several rows, in a system that is not undersampled. `count` is the maximum lag minus one. */
export const lagComponent: StateSpaceComponent = {
  name: 'delayed',
  example: { rate: 1, delay: 3 },
  hasLatentState: true,
  hasIndirectEffects: true,
  proposeModels({ maxOmittedLag, sample }, { components }) {
    const extraLagCount = Math.max(maxOmittedLag - 1, components.delayed ?? 0);
    const extendedComponents = { ...components, averaged: 0, delayed: extraLagCount };
    // Lagged moving-average effects gain little from either component alone.
    const variants = [extendedComponents, { ...extendedComponents, shocks: 1 }, { delayed: extraLagCount }];
    return extraLagCount > 0 && sample.n * (extraLagCount + 1) <= MAX_STATE_COUNT
      ? variants.map((variant): ModelSpecification => ({ name: 'plain', rate: 1, components: variant }))
      : [];
  },
  isApplicable: ({ discretization }) => discretization.stepsPerRow === 1,
  getMaxLag: (count) => count + 1,
  formatLabel: (count) => `lags of up to ${count + 1} rows`,
  computePenalty: (count) => 2 + count,
  createBlocks: ({ sample, residualVariances }, count) => [
    {
      name: 'delayed effects',
      rows: count * sample.n,
      columns: sample.n,
      describeParameter(row, to) {
        const { n, panel } = sample;
        const scale = Math.sqrt(residualVariances[to] / sample.transitionCount);
        const role = panel.inputs.includes(to) ? 'fixed' : 'optional';
        // Half as likely as an effect on the next row.
        const penalty = computeEdgePenalty(sample, 2 * n * (count + 1));
        return {
          role,
          start: 0,
          scale,
          priorDeviation: 1.5,
          penalty,
          cells: [(row % n) * n + to],
          lag: 2 + Math.floor(row / n),
        };
      },
    },
  ],
  extendSystem(tape, system, [effect], { sample: { n }, specification }) {
    const size = system.transition.rows;
    // With the `shocks` component, the innovations are the last n states so far, and are the lagged quantity.
    const source = specification.components.shocks ? size - n : 0;
    const { transition, noise } = appendStates(tape, system, effect.rows);
    tape.add(transition.getBlock(0, size, n, effect.rows), effect.transposed);
    for (let offset = 0; offset < effect.rows; offset += n)
      tape.add(transition.getBlock(size + offset, offset ? size + offset - n : source, n), tape.getIdentity(n));
    return { transition, noise };
  },
};
