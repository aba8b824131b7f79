import { tuning } from '../tuning.ts';
import type { PartialAssignment } from './partial-assignment.ts';

/** Decides when splitting stops and defers to the SAT solver. It counts work, never elapsed time. */
export class SplitBudget {
  isExhausted = false;
  private readonly assignment: PartialAssignment;
  /** The pauses used and their limit, which grows steeply with n, as the SAT solver's time does. */
  pauseCount = 0;
  readonly maxPauses: number;
  private stalledPauseCount = 0;

  constructor(assignment: PartialAssignment) {
    this.assignment = assignment;
    this.maxPauses = tuning.basePauses + (assignment.rate - 1) ** 2 * (assignment.size / 13) ** 7;
  }

  recordLeafCount(leafCount: number): void {
    this.isExhausted ||= leafCount >= tuning.maxLeaves;
  }

  /** Called at each pause. */
  recordPause(leafCount: number): void {
    const { assignment } = this;
    const { size, rate } = assignment;
    // On hard instances, incorrect branches fail early. Deep conflicts indicate thrashing on independent subproblems,
    // which clause learning avoids, so such a search is limited to about the time of encoding the full CNF.
    if (assignment.getCertainEdgeCount() >= size || leafCount > tuning.stallLeafThreshold) this.stalledPauseCount++;
    const isStalled =
      2 * this.stalledPauseCount > this.pauseCount &&
      this.stalledPauseCount > tuning.maxStalledPauses + (rate * rate * size ** 3) / 40_000;
    this.isExhausted ||= ++this.pauseCount > this.maxPauses || isStalled;
  }
}
