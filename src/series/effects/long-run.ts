import { createZeroMatrix, getSubmatrix, type Matrix, range, sweepPivot } from '../numeric/matrix.ts';
import type { SystemDraw, SystemShape } from './types.ts';

/** Added to each state's decay, so that an exact unit root gives a huge multiplier and not a division by zero. */
const LEAK = 1e-9;

/** Each matrix is n × n, with the row as the source. */
export interface SteadyState {
  total: Matrix;
  direct: Matrix;
  /** 1 where the target, or a variable between it and the source, does not settle while the source is held. */
  isDivergent: Uint8Array;
  /** 1 where the target does not settle while all other variables are held. */
  isDirectDivergent: Uint8Array;
}

/**
 * The steady state solves K·x = forcing, with K = I − Σ lag matrices, or −M in continuous time. With G = K⁻¹, holding
 * source s moves target t by G[t, s] / G[s, s]. A variable whose own multiplier exceeds `maxMemory` rows, or is below
 * −1, counts as a unit root.
 */
export function solveSteadyState(n: number, shape: SystemShape, { terms }: SystemDraw, maxMemory: number): SteadyState {
  const { stateCount: size, isContinuous, stepsPerRow } = shape;
  const matrix = createZeroMatrix(size);
  for (let state = 0; state < size; state++) matrix[state * (size + 1)] = LEAK + (isContinuous ? 0 : 1);
  for (const [target, source, , value] of terms) matrix[target * size + source] -= value;
  for (let state = n; state < size; state++) sweepPivot(size, matrix, state);
  const decay = getSubmatrix(size, matrix, range(n));
  const swept = decay.slice();
  for (let node = 0; node < n; node++) sweepPivot(n, swept, node);
  const gains = swept.map((value) => -value);
  const rowsPerStep = isContinuous ? 1 : 1 / stepsPerRow;
  const isSettling = (gain: number): boolean => rowsPerStep * gain >= -1 && rowsPerStep * gain <= maxMemory;
  const [total, direct] = [createZeroMatrix(n), createZeroMatrix(n)];
  const [isDivergent, isDirectDivergent] = [new Uint8Array(n * n), new Uint8Array(n * n)];
  for (let source = 0; source < n; source++) {
    const offset = source * n;
    for (let target = 0; target < n; target++) {
      total[offset + target] = gains[target * n + source] / gains[source * (n + 1)];
      direct[offset + target] = -decay[target * n + source] / decay[target * (n + 1)];
      isDirectDivergent[offset + target] = Number(
        direct[offset + target] !== 0 && !isSettling(1 / decay[target * (n + 1)]),
      );
    }
    const getHeldGain = (target: number, node: number): number =>
      gains[target * n + node] - total[offset + target] * gains[offset + node];
    for (let node = 0; node < n; node++) {
      if (node === source || total[offset + node] === 0) continue;
      const ownGain = getHeldGain(node, node);
      if (isSettling(ownGain)) continue;
      for (let target = 0; target < n; target++)
        if (!(Math.abs(getHeldGain(target, node)) < 1e-6 * Math.abs(ownGain))) isDivergent[offset + target] = 1;
    }
  }
  return { total, direct, isDivergent, isDirectDivergent };
}
