import type { Coroutine } from '../../src/core/coroutine.ts';
import { tuning } from '../tuning.ts';
import { OUT } from './partial-assignment.ts';
import type { Propagator } from './propagator.ts';

/** Failed-literal probing: removes each edge whose presence propagates to a conflict. Returns false if unsatisfiable. */
export function* probeEdges(propagator: Propagator): Coroutine<boolean> {
  const { assignment } = propagator;
  const { possible, certain } = assignment.getEdgeBounds();
  possible.subtract(certain);
  propagator.setDepth(Infinity);
  for (let from = 0; from < assignment.size; from++) {
    for (const to of possible.getRowColumns(from)) {
      const mark = assignment.getTrailMark();
      const isConsistent = assignment.assignTrue(1, OUT, from, to) && propagator.propagate();
      assignment.undo(mark);
      if (!isConsistent) {
        assignment.assignFalse({ length: 1, side: OUT, node: from, otherNode: to });
        if (!propagator.propagate()) return false;
      }
      for (; assignment.effort > tuning.effortPerPause; assignment.effort -= tuning.effortPerPause) yield;
    }
  }
  return true;
}
