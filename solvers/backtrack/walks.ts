import { BitMatrix, findLowestBit } from '../../src/core/bit-matrix.ts';
import type { StepCounter } from './step-counter.ts';
import type { Target } from './target.ts';

/** Traces walks through a graph. A set of nodes is one bit row of `sets`, identified by its offset. */
export class WalkTracer {
  readonly graph: BitMatrix;
  readonly reversed: BitMatrix;
  readonly sets: Int32Array;
  private readonly wordsPerRow: number;
  private readonly maxLength: number;
  private readonly stepCounter: StepCounter;

  constructor(size: number, maxLength: number, stepCounter: StepCounter) {
    this.graph = new BitMatrix(size);
    this.reversed = new BitMatrix(size);
    this.wordsPerRow = this.graph.wordsPerRow;
    this.maxLength = maxLength;
    this.stepCounter = stepCounter;
    this.sets = new Int32Array(3 * (maxLength + 1) * this.wordsPerRow);
  }

  addEdge(from: number, to: number): void {
    this.graph.add(from, to);
    this.reversed.add(to, from);
  }

  deleteEdge(from: number, to: number): void {
    this.graph.delete(from, to);
    this.reversed.delete(to, from);
  }

  /** After `traceEdge`: the nodes that reach the edge's source in exactly `stepCount` steps. */
  getPredecessorOffset(stepCount: number): number {
    return 3 * stepCount * this.wordsPerRow;
  }

  /** After `traceEdge`: the nodes that the edge's target reaches in exactly `stepCount` steps. */
  getSuccessorOffset(stepCount: number): number {
    return (3 * stepCount + 1) * this.wordsPerRow;
  }

  /** Finds the walks that lead to and from an edge, as far as the highest rate needs them. */
  traceEdge(from: number, to: number): void {
    this.initializeSet(this.getPredecessorOffset(0), from);
    this.initializeSet(this.getSuccessorOffset(0), to);
    for (let stepCount = 1; stepCount < this.maxLength; stepCount++) {
      this.expandSet(this.reversed, this.getPredecessorOffset(stepCount - 1), this.getPredecessorOffset(stepCount));
      this.expandSet(this.graph, this.getSuccessorOffset(stepCount - 1), this.getSuccessorOffset(stepCount));
    }
  }

  /** The conflict check: whether walks through the traced edge give an edge that the target lacks. */
  hasConflict({ rate, children, siblings }: Target): boolean {
    for (let prefixLength = 0; prefixLength < rate; prefixLength++) {
      if (
        !this.areAllAdjacent(
          this.getPredecessorOffset(prefixLength),
          this.getSuccessorOffset(rate - 1 - prefixLength),
          children,
        )
      )
        return true;
    }
    // A common cause is `prefixLength` steps before the edge. One walk uses the edge; the other has equal length.
    for (let prefixLength = 0; prefixLength < rate - 1; prefixLength++) {
      let reachedSet = this.getPredecessorOffset(prefixLength);
      for (let length = 1; length < rate; length++) {
        if (!this.expandSet(this.graph, reachedSet, this.getScratchOffset(length))) break;
        reachedSet = this.getScratchOffset(length);
        if (
          length > prefixLength &&
          !this.areAllAdjacent(this.getSuccessorOffset(length - 1 - prefixLength), reachedSet, siblings)
        )
          return true;
      }
    }
    return false;
  }

  hasWalk(from: number, to: number, length: number): boolean {
    this.initializeSet(this.getScratchOffset(0), from);
    for (let stepCount = 1; stepCount <= length; stepCount++) {
      if (!this.expandSet(this.graph, this.getScratchOffset(stepCount - 1), this.getScratchOffset(stepCount)))
        return false;
    }
    return (this.sets[this.getScratchOffset(length) + (to >>> 5)] & (1 << to)) !== 0;
  }

  /** Whether some node reaches both by walks of one length below `rate`. */
  haveCommonCause(firstNode: number, secondNode: number, rate: number): boolean {
    this.initializeSet(this.getPredecessorOffset(0), firstNode);
    this.initializeSet(this.getSuccessorOffset(0), secondNode);
    for (let stepCount = 1; stepCount < rate; stepCount++) {
      const firstSet = this.getPredecessorOffset(stepCount);
      const secondSet = this.getSuccessorOffset(stepCount);
      this.expandSet(this.reversed, this.getPredecessorOffset(stepCount - 1), firstSet);
      this.expandSet(this.reversed, this.getSuccessorOffset(stepCount - 1), secondSet);
      for (let word = 0; word < this.wordsPerRow; word++)
        if (this.sets[firstSet + word] & this.sets[secondSet + word]) return true;
    }
    return false;
  }

  private getScratchOffset(stepCount: number): number {
    return (3 * stepCount + 2) * this.wordsPerRow;
  }

  private initializeSet(set: number, node: number): void {
    for (let word = 0; word < this.wordsPerRow; word++) this.sets[set + word] = 0;
    this.sets[set + (node >>> 5)] = 1 << node;
    this.stepCounter.stepCount += this.wordsPerRow + 2;
  }

  /** Writes the neighbors of the set `source` to `result`, and returns whether there are any. */
  private expandSet({ data }: BitMatrix, source: number, result: number): boolean {
    const { sets, wordsPerRow, stepCounter } = this;
    let unionBits = 0;
    for (let word = 0; word < wordsPerRow; word++) sets[result + word] = 0;
    for (let word = 0; word < wordsPerRow; word++) {
      for (let bits = sets[source + word]; bits; bits &= bits - 1) {
        const row = ((word << 5) | findLowestBit(bits)) * wordsPerRow;
        for (let index = 0; index < wordsPerRow; index++) unionBits |= sets[result + index] |= data[row + index];
        stepCounter.stepCount += wordsPerRow + 1;
      }
    }
    stepCounter.stepCount += wordsPerRow + 2;
    return unionBits !== 0;
  }

  private areAllAdjacent(sources: number, targets: number, { data }: BitMatrix): boolean {
    const { sets, wordsPerRow, stepCounter } = this;
    stepCounter.stepCount += wordsPerRow + 2;
    for (let word = 0; word < wordsPerRow; word++) {
      for (let bits = sets[sources + word]; bits; bits &= bits - 1) {
        const row = ((word << 5) | findLowestBit(bits)) * wordsPerRow;
        stepCounter.stepCount += wordsPerRow + 1;
        for (let index = 0; index < wordsPerRow; index++) if (sets[targets + index] & ~data[row + index]) return false;
      }
    }
    return true;
  }
}
