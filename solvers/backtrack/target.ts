import { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { Measurement } from '../../src/core/problem.ts';
import type { StepCounter } from './step-counter.ts';

/** A measurement at one rate. Its matrices hold what the undersampled candidate may contain. */
export interface Target {
  measurement: Measurement;
  /** Under an intervention: the candidate's edges that the walks of this target cannot use. */
  removedEdges: BitMatrix | undefined;
  rate: number;
  children: BitMatrix;
  parents: BitMatrix;
  /** The bidirected neighbors of each node, and the node itself. */
  siblings: BitMatrix;
}

export function* createTarget(measurement: Measurement, rate: number, stepCounter: StepCounter): Coroutine<Target> {
  const children = measurement.directed.allowed;
  if (stepCounter.shouldPause(children.data.length)) yield;
  const parents = new BitMatrix(children.size);
  const siblings = measurement.bidirected.allowed.clone();
  for (let node = 0; node < children.size; node++) {
    siblings.add(node, node);
    const row = children.getRowColumns(node);
    for (const child of row) parents.add(child, node);
    if (stepCounter.shouldPause(children.wordsPerRow + 4 * row.length)) yield;
  }
  return { measurement, removedEdges: measurement.removedEdges, rate, children, parents, siblings };
}
