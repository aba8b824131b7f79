import type { Coroutine } from '../../src/core/coroutine.ts';
import { RELATION_KINDS } from '../../src/core/problem.ts';
import type { CandidateGraph } from './candidate.ts';
import type { StepCounter } from './step-counter.ts';
import type { Target } from './target.ts';

/**
 * A measured edge that the candidate must imply. A directed one has `rate - 1` virtual nodes. The paper gives a
 * bidirected one none, and so misses graphs; here its virtual nodes lead back to a common cause.
 */
export interface EdgeConstraint {
  from: number;
  to: number;
  isBidirected: boolean;
  target: Target;
  /** The node that its first virtual node is identified with on the current branch, or -1. */
  assignedNode: number;
  /** The other edge of its fork or chain. */
  pairedConstraint: EdgeConstraint | undefined;
  /** Precomputed: a bit row of the nodes that its first virtual node can be. */
  domain: Int32Array | undefined;
  /** Precomputed: the compatible assignments, as `previous.assignedNode * size + assignedNode`. */
  link: { previous: EdgeConstraint; choices: Set<number> } | undefined;
}

/** The measured edges of the targets: the directed ones by source, then the bidirected ones. */
export function* collectEdgeConstraints(targets: Target[], stepCounter: StepCounter): Coroutine<EdgeConstraint[]> {
  const constraints: EdgeConstraint[] = [];
  for (const kind of RELATION_KINDS) {
    const isBidirected = kind === 'bidirected';
    for (const target of targets) {
      const { required } = target.measurement[kind];
      for (let from = 0; from < required.size; from++) {
        const row = required.getRowColumns(from);
        for (const to of row) {
          if (isBidirected && to < from) continue;
          constraints.push({
            from,
            to,
            isBidirected,
            target,
            assignedNode: -1,
            pairedConstraint: undefined,
            domain: undefined,
            link: undefined,
          });
        }
        if (stepCounter.shouldPause(required.wordsPerRow + 10 * row.length)) yield;
      }
    }
  }
  return constraints;
}

export function isSatisfied(candidate: CandidateGraph, { from, to, isBidirected, target }: EdgeConstraint): boolean {
  const { wordsPerRow, stepCounter } = candidate;
  const walks = candidate.getWalks(target);
  const { rate } = target;
  if (rate !== 2) return isBidirected ? walks.haveCommonCause(from, to, rate) : walks.hasWalk(from, to, rate);
  const fromRows = isBidirected ? walks.reversed.data : walks.graph.data;
  const toRows = walks.reversed.data;
  stepCounter.stepCount += wordsPerRow;
  for (let word = 0; word < wordsPerRow; word++)
    if (fromRows[from * wordsPerRow + word] & toRows[to * wordsPerRow + word]) return true;
  return false;
}

/** Above rate 2 a bidirected edge has too many identifications to count, and other edges nearly always satisfy it. */
export function isCountable({ isBidirected, target }: EdgeConstraint): boolean {
  return !isBidirected || target.rate <= 2;
}
