import { BitMatrix, countBits, findLowestBit } from '../../src/core/bit-matrix.ts';
import { IntList } from '../../src/core/int-list.ts';
import type { EdgeBounds, Measurement } from '../../src/core/problem.ts';
import type { Bounds } from './bounds.ts';

/**
 * A line is a bit set: the targets of the walks of one length from a node, or the sources of those to it. A node's
 * lines on one side are its neighborhood, which has the index `side * size + node`.
 */
export const OUT = 0;
export const IN = 1;

/** A walk of `length` steps from `node` to `otherNode` if `side` is `OUT`, or the reverse if it is `IN`. */
export interface WalkLiteral {
  length: number;
  side: number;
  node: number;
  otherNode: number;
}

/**
 * A partial assignment of the walks of each length up to `rate`, with the conflict, chain and fork rules, and undo.
 *
 * Each literal "a walk of k steps from i to j" has a bit in two lines, (k, OUT, i) and (k, IN, j). It is possible if
 * both bits are set. The rules narrow one line and leave the other stale, so that they cost a few word operations.
 */
export class PartialAssignment {
  readonly size: number;
  readonly wordsPerRow: number;
  readonly rate: number;
  /** All state, so that one trail undoes it. The possible lines come first; the fields below are offsets. */
  readonly bits: Int32Array;
  readonly certainOffset: number;
  /** Certain walks that are not yet made of shorter certain walks. */
  readonly unsatisfiedOffset: number;
  /** Bidirected edges that have no certain common cause yet; one row a node. */
  readonly unsatisfiedForksOffset: number;
  /** Start of the `reservedWordCount` words in which callers store state that `undo` restores. */
  readonly reservedOffset: number;
  /** The neighborhoods whose lines changed since their last revision. */
  readonly changedNeighborhoods = new IntList();
  readonly changedFlags: Uint8Array;
  /** Approximate count of word operations. */
  effort = 0;
  /** By node: itself and its bidirected neighbors, which are the nodes that may share a cause with it. */
  readonly siblingsOffset: number;
  private readonly edgeCountOffset: number;
  private readonly maxDegrees: Int32Array;
  private readonly trail = new IntList();
  private readonly literalQueue = new IntList();
  private readonly lineQueue = new IntList();

  /** Call `initialize` next. */
  constructor(bounds: Bounds, rate: number, reservedWordCount: number) {
    const { size, wordsPerRow } = bounds.possible;
    const blockSize = 2 * rate * size * wordsPerRow;
    this.size = size;
    this.wordsPerRow = wordsPerRow;
    this.rate = rate;
    this.certainOffset = blockSize;
    this.unsatisfiedOffset = 2 * blockSize;
    this.unsatisfiedForksOffset = 3 * blockSize;
    this.siblingsOffset = this.unsatisfiedForksOffset + size * wordsPerRow;
    this.edgeCountOffset = this.siblingsOffset + size * wordsPerRow;
    this.reservedOffset = this.edgeCountOffset + 1;
    this.bits = new Int32Array(this.reservedOffset + reservedWordCount);
    this.changedFlags = new Uint8Array(2 * size);
    this.maxDegrees = bounds.maxDegrees;
  }

  /** False if the bounds contradict the measurement. */
  initialize({ possible, certain }: Bounds, { directed, bidirected }: Measurement): boolean {
    const { bits, rate } = this;
    const writeMatrix = (matrix: BitMatrix, ...blocks: [number, number][]): void => {
      for (const [side, { data }] of [matrix, matrix.transpose()].entries()) {
        for (const [blockOffset, length] of blocks) bits.set(data, blockOffset + this.getLineOffset(length, side, 0));
      }
    };
    for (let length = 2; length < rate; length++) writeMatrix(BitMatrix.createFull(this.size), [0, length]);
    writeMatrix(directed.allowed, [0, rate]);
    writeMatrix(rate === 1 ? possible.clone().intersectWith(directed.allowed) : possible, [0, 1]);
    if (rate > 1) writeMatrix(directed.required, [this.certainOffset, rate], [this.unsatisfiedOffset, rate]);
    bits.set(bidirected.required.data, this.unsatisfiedForksOffset);
    bits.set(bidirected.allowed.data, this.siblingsOffset);
    for (let node = 0; node < this.size; node++)
      bits[this.siblingsOffset + node * this.wordsPerRow + (node >>> 5)] |= 1 << node;
    let isConsistent = true;
    (rate === 1 ? certain.clone().unionWith(directed.required) : certain).forEach((from, to) => {
      isConsistent &&= this.assignTrue(1, OUT, from, to);
    });
    for (let neighborhood = 0; neighborhood < 2 * this.size; neighborhood++) this.markChanged(neighborhood);
    return isConsistent;
  }

  getLineOffset(length: number, side: number, node: number): number {
    return ((2 * length - 2 + side) * this.size + node) * this.wordsPerRow;
  }

  hasBit(line: number, node: number): boolean {
    return (this.bits[line + (node >>> 5)] & (1 << node)) !== 0;
  }

  countLineBits(line: number): number {
    let total = 0;
    for (let word = 0; word < this.wordsPerRow; word++) total += countBits(this.bits[line + word]);
    return total;
  }

  countIntersection(firstLine: number, secondLine: number): number {
    let total = 0;
    for (let word = 0; word < this.wordsPerRow; word++)
      total += countBits(this.bits[firstLine + word] & this.bits[secondLine + word]);
    return total;
  }

  getCertainEdgeCount(): number {
    return this.bits[this.edgeCountOffset];
  }

  getEdgeBounds(): EdgeBounds {
    const readMatrix = (start: number): BitMatrix => {
      const copy = new BitMatrix(this.size);
      copy.data.set(this.bits.subarray(start, start + copy.data.length));
      return copy;
    };
    this.effort += 40 * this.size * this.wordsPerRow;
    return {
      certain: readMatrix(this.certainOffset),
      possible: readMatrix(0).intersectWith(readMatrix(this.getLineOffset(1, IN, 0)).transpose()),
    };
  }

  writeWord(index: number, value: number): void {
    this.trail.push(index);
    this.trail.push(this.bits[index]);
    this.bits[index] = value;
  }

  clearBit(line: number, node: number): void {
    const index = line + (node >>> 5);
    if (this.bits[index] & (1 << node)) this.writeWord(index, this.bits[index] & ~(1 << node));
  }

  getTrailMark(): number {
    return this.trail.length;
  }

  undo(mark: number): void {
    const { bits, trail, changedNeighborhoods } = this;
    const entries = trail.data;
    for (let index = trail.length - 2; index >= mark; index -= 2) bits[entries[index]] = entries[index + 1];
    trail.length = mark;
    this.literalQueue.length = 0;
    this.lineQueue.length = 0;
    while (changedNeighborhoods.length > 0)
      this.changedFlags[changedNeighborhoods.data[--changedNeighborhoods.length]] = 0;
  }

  markChanged(neighborhood: number): void {
    if (this.changedFlags[neighborhood]) return;
    this.changedFlags[neighborhood] = 1;
    this.changedNeighborhoods.push(neighborhood);
  }

  /**
   * Assigns true to a walk. `isSatisfied` means that it consists of shorter certain walks. Returns false on a conflict.
   */
  assignTrue(length: number, side: number, node: number, otherNode: number, isSatisfied = length === 1): boolean {
    const nearLine = this.getLineOffset(length, side, node);
    const farLine = this.getLineOffset(length, 1 - side, otherNode);
    if (this.hasBit(this.certainOffset + nearLine, otherNode)) {
      if (isSatisfied) {
        this.clearBit(this.unsatisfiedOffset + nearLine, otherNode);
        this.clearBit(this.unsatisfiedOffset + farLine, node);
      }
      return true;
    }
    if (!this.hasBit(nearLine, otherNode) || !this.hasBit(farLine, node)) return false;
    this.setBit(this.certainOffset + nearLine, otherNode);
    this.setBit(this.certainOffset + farLine, node);
    if (length === 1) this.writeWord(this.edgeCountOffset, this.bits[this.edgeCountOffset] + 1);
    if (!isSatisfied) {
      this.setBit(this.unsatisfiedOffset + nearLine, otherNode);
      this.setBit(this.unsatisfiedOffset + farLine, node);
      this.markChanged(side * this.size + node);
      this.markChanged((1 - side) * this.size + otherNode);
    }
    this.literalQueue.push(length);
    this.literalQueue.push(side === OUT ? node : otherNode);
    this.literalQueue.push(side === OUT ? otherNode : node);
    return true;
  }

  /** Assigns false to a walk, which must not be certain. */
  assignFalse({ length, side, node, otherNode }: WalkLiteral): void {
    this.clearBit(this.getLineOffset(length, side, node), otherNode);
    this.clearBit(this.getLineOffset(length, 1 - side, otherNode), node);
    this.enqueueNarrowedLine(length, side, node);
    this.enqueueNarrowedLine(length, 1 - side, otherNode);
  }

  /** Applies the rules to the queued literals and lines. Returns false on a conflict. */
  propagateToFixpoint(): boolean {
    const { literalQueue, lineQueue } = this;
    for (;;) {
      if (literalQueue.length > 0) {
        const index = literalQueue.length - 3;
        const length = literalQueue.data[index];
        const from = literalQueue.data[index + 1];
        const to = literalQueue.data[index + 2];
        literalQueue.length = index;
        if (
          !(
            this.applyForkRule(length, from, to) &&
            this.applyChainRule(length, OUT, from, to) &&
            this.applyChainRule(length, IN, to, from)
          )
        )
          return false;
      } else if (lineQueue.length > 0) {
        const index = lineQueue.length - 3;
        lineQueue.length = index;
        if (!this.propagateToShorterWalks(lineQueue.data[index], lineQueue.data[index + 1], lineQueue.data[index + 2]))
          return false;
      } else return true;
    }
  }

  private setBit(line: number, node: number): void {
    const index = line + (node >>> 5);
    this.writeWord(index, this.bits[index] | (1 << node));
  }

  private enqueueNarrowedLine(length: number, side: number, node: number): void {
    this.markChanged(side * this.size + node);
    if (length === 1) return;
    this.lineQueue.push(length);
    this.lineQueue.push(side);
    this.lineQueue.push(node);
  }

  /** Intersects a line with the line at offset `mask`. Returns false on a conflict. */
  private restrictLine(length: number, side: number, node: number, mask: number): boolean {
    const { bits, wordsPerRow } = this;
    const line = this.getLineOffset(length, side, node);
    let isNarrowed = false;
    this.effort += wordsPerRow + 8;
    for (let word = 0; word < wordsPerRow; word++) {
      const removedBits = bits[line + word] & ~bits[mask + word];
      if (removedBits === 0) continue;
      if (removedBits & bits[this.certainOffset + line + word]) return false;
      this.writeWord(line + word, bits[line + word] ^ removedBits);
      isNarrowed = true;
    }
    if (isNarrowed) this.enqueueNarrowedLine(length, side, node);
    return true;
  }

  /** Two walks of one length out of a node make their ends siblings. */
  private applyForkRule(length: number, from: number, to: number): boolean {
    const { bits, wordsPerRow } = this;
    if (length === this.rate) return true;
    const endsLine = this.certainOffset + this.getLineOffset(length, OUT, from);
    const forksLine = this.unsatisfiedForksOffset + to * wordsPerRow;
    for (let word = 0; word < wordsPerRow; word++) {
      let satisfiedBits = bits[forksLine + word] & bits[endsLine + word];
      if (satisfiedBits) this.writeWord(forksLine + word, bits[forksLine + word] ^ satisfiedBits);
      for (; satisfiedBits; satisfiedBits &= satisfiedBits - 1)
        this.clearBit(this.unsatisfiedForksOffset + ((word << 5) | findLowestBit(satisfiedBits)) * wordsPerRow, to);
    }
    return this.restrictLine(length, OUT, from, this.siblingsOffset + to * wordsPerRow);
  }

  /** Concatenates the walk from `node` to `otherNode` with each walk from `otherNode`. */
  private applyChainRule(length: number, side: number, node: number, otherNode: number): boolean {
    const { bits, wordsPerRow } = this;
    if (length === 1 && this.maxDegrees[side * this.size + node] < this.size) {
      const certainLine = this.certainOffset + this.getLineOffset(1, side, node);
      const slack = this.maxDegrees[side * this.size + node] - this.countLineBits(certainLine);
      if (slack < 0 || (slack === 0 && !this.restrictLine(1, side, node, certainLine))) return false;
    }
    for (let extensionLength = 1; length + extensionLength <= this.rate; extensionLength++) {
      if (
        !this.restrictLine(extensionLength, side, otherNode, this.getLineOffset(length + extensionLength, side, node))
      )
        return false;
      const endsLine = this.certainOffset + this.getLineOffset(extensionLength, side, otherNode);
      for (let word = 0; word < wordsPerRow; word++) {
        for (let remainingBits = bits[endsLine + word]; remainingBits; remainingBits &= remainingBits - 1) {
          this.effort += 8;
          if (!this.assignTrue(length + extensionLength, side, node, (word << 5) | findLowestBit(remainingBits), true))
            return false;
        }
      }
    }
    return true;
  }

  /** A narrowed line restricts the lines of the certain intermediate nodes of its walks. */
  private propagateToShorterWalks(length: number, side: number, node: number): boolean {
    const line = this.getLineOffset(length, side, node);
    for (let firstLength = 1; firstLength < length; firstLength++) {
      const middlesLine = this.certainOffset + this.getLineOffset(firstLength, side, node);
      for (let word = 0; word < this.wordsPerRow; word++) {
        for (let remainingBits = this.bits[middlesLine + word]; remainingBits; remainingBits &= remainingBits - 1) {
          if (!this.restrictLine(length - firstLength, side, (word << 5) | findLowestBit(remainingBits), line))
            return false;
        }
      }
    }
    return true;
  }
}
