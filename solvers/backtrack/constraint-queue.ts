import type { Coroutine } from '../../src/core/coroutine.ts';
import type { CandidateGraph } from './candidate.ts';
import { type EdgeConstraint, isCountable, isSatisfied } from './edge-constraints.ts';
import { countByEndpoints, countByEnumeration, countByLemma } from './identifications.ts';

const INITIAL_COUNT_LIMIT = 6;
/** `countByEndpoints` rarely overestimates by more than this factor. */
const OVERESTIMATE_FACTOR = 2;
/** Among edges with this many identifications, the choice matters little. */
const FINAL_COUNT_LIMIT = 48;

/** The measured edges, of which the first `satisfiedCount` are known to be implied by the candidate. */
export class ConstraintQueue {
  satisfiedCount = 0;
  private readonly constraints: EdgeConstraint[];
  private readonly candidate: CandidateGraph;

  constructor(candidate: CandidateGraph, constraints: EdgeConstraint[]) {
    this.candidate = candidate;
    this.constraints = constraints.slice();
  }

  /** The first unsatisfied constraint, if any. */
  *selectFirstUnsatisfied(): Coroutine<EdgeConstraint | undefined> {
    const { candidate, constraints } = this;
    for (
      ;
      this.satisfiedCount < constraints.length && isSatisfied(candidate, constraints[this.satisfiedCount]);
      this.satisfiedCount++
    ) {
      if (candidate.stepCounter.shouldPause(4)) yield;
    }
    return constraints[this.satisfiedCount];
  }

  /** The unsatisfied constraint with the fewest remaining identifications. */
  *selectMostConstrained(): Coroutine<EdgeConstraint | undefined> {
    // In a large graph most constraints are far from the assigned edges, so try a low `countLimit` first.
    return (
      (yield* this.selectMostConstrainedBelow(INITIAL_COUNT_LIMIT)) ??
      (yield* this.selectMostConstrainedBelow(FINAL_COUNT_LIMIT)) ??
      this.constraints[this.satisfiedCount]
    );
  }

  private *selectMostConstrainedBelow(countLimit: number): Coroutine<EdgeConstraint | undefined> {
    const { candidate, constraints } = this;
    let bestConstraint: EdgeConstraint | undefined;
    let minCount = countLimit;
    for (let index = this.satisfiedCount; index < constraints.length && minCount > 1; index++) {
      const constraint = constraints[index];
      if (candidate.stepCounter.shouldPause(6)) yield;
      // Skip constraints whose cheap estimate is well above `minCount`, which most are.
      if (
        countLimit === INITIAL_COUNT_LIMIT &&
        this.canCountByLemma(constraint) &&
        countByEndpoints(candidate, constraint) > OVERESTIMATE_FACTOR * minCount
      )
        continue;
      if (isSatisfied(candidate, constraint)) {
        this.swapConstraints(index, this.satisfiedCount++);
      } else if (isCountable(constraint)) {
        const count = this.canCountByLemma(constraint)
          ? countByLemma(candidate, constraint, minCount)
          : yield* countByEnumeration(candidate, constraint, minCount);
        if (count >= minCount) continue;
        bestConstraint = constraint;
        minCount = count;
        // Last-conflict heuristic: a constraint that fails in one branch is likely to fail in the next.
        if (count === 0) this.swapConstraints(index, this.satisfiedCount);
      }
    }
    return bestConstraint;
  }

  /** Whether each constraint is satisfied or has a remaining identification. */
  *isViable(): Coroutine<boolean> {
    const { candidate, constraints } = this;
    for (let index = 0; index < constraints.length; index++) {
      const constraint = constraints[index];
      if (candidate.stepCounter.shouldPause(6)) yield;
      if (!isCountable(constraint) || constraint.assignedNode >= 0) continue;
      if (
        this.canCountByLemma(constraint)
          ? countByLemma(candidate, constraint, 1)
          : yield* countByEnumeration(candidate, constraint, 1)
      )
        continue;
      this.swapConstraints(index, index >>> 3);
      return false;
    }
    return true;
  }

  private canCountByLemma({ target }: EdgeConstraint): boolean {
    return this.candidate.usesLemmas && target.rate === 2 && target.removedEdges === undefined;
  }

  private swapConstraints(i: number, j: number): void {
    const { constraints } = this;
    const constraint = constraints[i];
    constraints[i] = constraints[j];
    constraints[j] = constraint;
  }
}
