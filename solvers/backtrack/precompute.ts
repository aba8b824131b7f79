import type { Coroutine } from '../../src/core/coroutine.ts';
import type { CandidateGraph } from './candidate.ts';
import { ConstraintQueue } from './constraint-queue.ts';
import { type EdgeConstraint, isCountable } from './edge-constraints.ts';
import { IdentificationIterator } from './identifications.ts';

/** Section 3.4: drops each identification that conflicts with all of some other edge's, until none does. */
export function* pruneDomains(candidate: CandidateGraph, constraints: EdgeConstraint[]): Coroutine {
  const constraintQueue = new ConstraintQueue(candidate, constraints);
  for (
    let index = 0, unchangedCount = 0;
    unchangedCount < constraints.length;
    index = (index + 1) % constraints.length
  ) {
    const constraint = constraints[index];
    unchangedCount++;
    if (!isCountable(constraint)) continue;
    const domain = new Int32Array(candidate.wordsPerRow);
    const identifications = new IdentificationIterator(candidate, constraint);
    while (yield* identifications.next()) {
      if (!(yield* constraintQueue.isViable())) continue;
      domain[constraint.assignedNode >>> 5] |= 1 << constraint.assignedNode;
      identifications.skipFirstNode();
    }
    if (domain.some((word, position) => word !== constraint.domain?.[position])) unchangedCount = 0;
    constraint.domain ??= domain;
    constraint.domain.set(domain);
    if (domain.every((word) => word === 0)) return;
  }
}

/** Section 3.4: records the identifications of `constraint` that are compatible with each one of `previous`. */
export function* linkConstraints(
  previous: EdgeConstraint,
  constraint: EdgeConstraint,
  candidate: CandidateGraph,
  constraintQueue: ConstraintQueue,
): Coroutine {
  if (!isCountable(previous) || !isCountable(constraint)) return;
  const choices = new Set<number>();
  const previousIdentifications = new IdentificationIterator(candidate, previous);
  while (yield* previousIdentifications.next()) {
    const identifications = new IdentificationIterator(candidate, constraint);
    while (yield* identifications.next()) {
      const choice = previous.assignedNode * candidate.size + constraint.assignedNode;
      if (!choices.has(choice) && !(yield* constraintQueue.isViable())) continue;
      choices.add(choice);
      identifications.skipFirstNode();
    }
  }
  constraint.link = { previous, choices };
}
