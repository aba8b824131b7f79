import { countBits, findLowestBit } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { CandidateGraph } from './candidate.ts';
import type { EdgeConstraint } from './edge-constraints.ts';
import { isPairConsistent } from './pairs.ts';

/**
 * Iterates over the conflict-free identifications of a measured edge's virtual nodes. Each is a path between its
 * endpoints: `backwardStepCount` steps against the edges, up to a common cause, and the rest along them.
 */
export class IdentificationIterator {
  readonly constraint: EdgeConstraint;
  private readonly candidate: CandidateGraph;
  private backwardStepCount: number;
  private path: number[] = [];
  /** The mark before each position's edge was added. */
  private readonly marks: number[] = [];
  private position = 1;
  private hasCurrent = false;

  constructor(candidate: CandidateGraph, constraint: EdgeConstraint) {
    this.candidate = candidate;
    this.constraint = constraint;
    this.backwardStepCount = Number(constraint.isBidirected);
    this.marks[1] = candidate.getTrailMark();
    this.initializePath();
    candidate.stepCounter.stepCount += 80;
  }

  /** Replaces the candidate's current identification with the next. After the last, removes it and returns false. */
  *next(): Coroutine<boolean> {
    const { candidate, marks } = this;
    if (this.hasCurrent) this.skipNode(this.path.length - 2);
    this.hasCurrent = false;
    while (this.backwardStepCount < this.constraint.target.rate) {
      if (candidate.stepCounter.shouldPause(30)) yield;
      const { position, path } = this;
      const node = this.findNextNode();
      if (node >= 0) {
        this.setPathNode(position, node);
        marks[position] = candidate.getTrailMark();
        const isLast = position === path.length - 2;
        if (!this.addStep(position) || (isLast && !this.addStep(position + 1))) this.skipNode(position);
        else if (!isLast) this.position++;
        else {
          this.hasCurrent = true;
          this.constraint.assignedNode = path[1];
          return true;
        }
      } else if (position > 1) this.skipNode(position - 1);
      else if (!this.constraint.isBidirected) break;
      else {
        this.backwardStepCount++;
        this.initializePath();
      }
    }
    this.constraint.assignedNode = -1;
    return false;
  }

  /** Undoes the current identification, and skips the others that share its first node. */
  skipFirstNode(): void {
    this.hasCurrent = false;
    this.skipNode(1);
  }

  /**
   * Undoes the current identification, and adds it as a nogood, so that no graph is found twice. If `wasBranchEmpty`,
   * the nogood only saves work, so those of more than 2 edges are omitted to save memory.
   */
  excludeCurrent(wasBranchEmpty: boolean): void {
    const { candidate, path, backwardStepCount } = this;
    candidate.undo(this.marks[1]);
    const edges: number[] = [];
    for (let position = 1; position < path.length; position++) {
      const from = path[position <= backwardStepCount ? position : position - 1];
      const to = path[position <= backwardStepCount ? position - 1 : position];
      const edge = from * candidate.size + to;
      if (!candidate.graph.has(from, to) && !edges.includes(edge)) edges.push(edge);
    }
    if (!wasBranchEmpty || edges.length <= 2) candidate.addNogood(edges);
    path[path.length - 2]++;
    this.position = 1;
    this.hasCurrent = false;
  }

  /** Undoes the current identification, and ends the iteration. */
  abortIteration(): void {
    this.candidate.undo(this.marks[1]);
    this.constraint.assignedNode = -1;
  }

  private initializePath(): void {
    const { from, to, isBidirected, target } = this.constraint;
    this.path = [from];
    for (
      let remainingLength = isBidirected ? 2 * this.backwardStepCount : target.rate;
      remainingLength > 1;
      remainingLength--
    )
      this.path.push(0);
    this.path.push(to);
  }

  private skipNode(position: number): void {
    this.candidate.undo(this.marks[position]);
    this.position = position;
    this.setPathNode(position, this.path[position] + 1);
  }

  private setPathNode(position: number, node: number): void {
    const { path } = this;
    if (path[position] === node) return;
    path[position] = node;
    for (let laterPosition = position + 1; laterPosition < path.length - 1; laterPosition++) path[laterPosition] = 0;
  }

  private addStep(position: number): boolean {
    const { candidate, path } = this;
    const isBackward = position <= this.backwardStepCount;
    const from = path[isBackward ? position : position - 1];
    const to = path[isBackward ? position - 1 : position];
    return !this.constraint.target.removedEdges?.has(from, to) && candidate.addEdge(from, to);
  }

  /** The first node ≥ `path[position]` that passes the pre-checks, or -1. */
  private findNextNode(): number {
    const { position, path, candidate } = this;
    const { allowedBits, wordsPerRow, parentsOffset, stepCounter } = candidate;
    const { domain, to } = this.constraint;
    const minNode = path[position];
    const row = path[position - 1] * wordsPerRow + (position <= this.backwardStepCount ? parentsOffset : 0);
    const isLast = position === path.length - 2;
    for (let word = minNode >>> 5; word < wordsPerRow; word++) {
      let bits = allowedBits[row + word];
      if (word === minNode >>> 5) bits &= -1 << minNode;
      if (isLast) bits &= allowedBits[parentsOffset + to * wordsPerRow + word];
      if (domain && position === 1) bits &= domain[word];
      stepCounter.stepCount += 2;
      for (; bits; bits &= bits - 1) {
        const node = (word << 5) | findLowestBit(bits);
        stepCounter.stepCount += 4;
        if ((!isLast || candidate.isAllowed(node, to)) && (position > 1 || this.isCompatibleWithAssigned(node)))
          return node;
      }
    }
    return -1;
  }

  private isCompatibleWithAssigned(node: number): boolean {
    const { constraint, candidate } = this;
    const { pairedConstraint, link } = constraint;
    if (link && link.previous.assignedNode >= 0)
      return link.choices.has(link.previous.assignedNode * candidate.size + node);
    return (
      !pairedConstraint ||
      pairedConstraint.assignedNode < 0 ||
      isPairConsistent(constraint, node, pairedConstraint, pairedConstraint.assignedNode, candidate.usesLemmas)
    );
  }
}

/** At rate 2, Lemma 3.4 bounds the number of identifications without adding an edge. Counts up to `countLimit`. */
export function countByLemma(
  candidate: CandidateGraph,
  { from, to, isBidirected, domain }: EdgeConstraint,
  countLimit: number,
): number {
  const { allowedBits, wordsPerRow, parentsOffset, stepCounter } = candidate;
  const nearRow = from * wordsPerRow + (isBidirected ? parentsOffset : 0);
  const farRow = parentsOffset + to * wordsPerRow;
  const fromWord = (from >>> 5) + (isBidirected ? 0 : parentsOffset);
  const toWord = to >>> 5;
  let count = 0;
  stepCounter.stepCount += wordsPerRow;
  for (let word = 0; word < wordsPerRow; word++) {
    let bits = allowedBits[nearRow + word] & allowedBits[farRow + word];
    if (domain) bits &= domain[word];
    for (; bits; bits &= bits - 1) {
      const row = ((word << 5) | findLowestBit(bits)) * wordsPerRow;
      stepCounter.stepCount += 2;
      if (allowedBits[row + fromWord] & (1 << from) && allowedBits[row + toWord] & (1 << to) && ++count >= countLimit)
        return count;
    }
  }
  return count;
}

/** A looser bound than `countByLemma`, from the rows of the two endpoints only. */
export function countByEndpoints(
  { allowedBits, wordsPerRow, parentsOffset, stepCounter }: CandidateGraph,
  { from, to, isBidirected }: EdgeConstraint,
): number {
  const nearRow = from * wordsPerRow + (isBidirected ? parentsOffset : 0);
  let count = 0;
  for (let word = 0; word < wordsPerRow; word++)
    count += countBits(allowedBits[nearRow + word] & allowedBits[parentsOffset + to * wordsPerRow + word]);
  stepCounter.stepCount += wordsPerRow;
  return count;
}

/** Counts the identifications up to `countLimit` by enumerating them. */
export function* countByEnumeration(
  candidate: CandidateGraph,
  constraint: EdgeConstraint,
  countLimit: number,
): Coroutine<number> {
  const identifications = new IdentificationIterator(candidate, constraint);
  let count = 0;
  while (yield* identifications.next()) {
    if (++count < countLimit) continue;
    identifications.abortIteration();
    break;
  }
  return count;
}
