import { countBits, findLowestBit } from '../../src/core/bit-matrix.ts';
import { IN, OUT, type PartialAssignment } from './partial-assignment.ts';

/**
 * At rate 2 a node's parents and children form a star: the children are a clique of bidirected edges, and each parent
 * has a measured edge to each child. This keeps the parents and children that lie in a star that is large enough.
 */
export class StarFilter {
  private readonly assignment: PartialAssignment;
  private readonly minWidths: Int32Array;
  /** For each depth: the candidate children, then the remaining parents. */
  private readonly levels: Int32Array;
  /** The children, then the parents, of the stars found. */
  private readonly supported: Int32Array;
  private readonly chosenChildren: Int32Array;
  private remainingSteps = 0;

  constructor(assignment: PartialAssignment, minWidths: Int32Array) {
    this.assignment = assignment;
    this.minWidths = minWidths;
    this.levels = new Int32Array(2 * assignment.wordsPerRow * (assignment.size + 2));
    this.supported = new Int32Array(2 * assignment.wordsPerRow);
    this.chosenChildren = new Int32Array(assignment.wordsPerRow);
  }

  /** Returns false if `node` has no star. A search that exceeds `maxSteps` prunes nothing. */
  filterNode(node: number, maxSteps: number): boolean {
    const { assignment, levels, supported } = this;
    const { bits, wordsPerRow, size, certainOffset } = assignment;
    const childrenLine = assignment.getLineOffset(1, OUT, node);
    const parentsLine = assignment.getLineOffset(1, IN, node);
    const missingChildCount = this.minWidths[node] - assignment.countLineBits(certainOffset + childrenLine);
    if (missingChildCount <= 0) return true;
    for (let word = 0; word < wordsPerRow; word++) {
      levels[word] = bits[childrenLine + word] & ~bits[certainOffset + childrenLine + word];
      levels[wordsPerRow + word] = bits[parentsLine + word];
      supported[word] = bits[certainOffset + childrenLine + word];
      supported[wordsPerRow + word] = 0;
      this.chosenChildren[word] = 0;
    }
    this.remainingSteps = maxSteps;
    this.extendStar(0, missingChildCount, this.minWidths[size + node]);
    assignment.effort += 4 * (maxSteps - this.remainingSteps) * wordsPerRow;
    if (this.remainingSteps < 0) return true;
    // If there is no star, too few children remain, which the next revision detects.
    for (let word = 0; word < 2 * wordsPerRow; word++) {
      const index = word < wordsPerRow ? childrenLine + word : parentsLine + word - wordsPerRow;
      const removedBits = bits[index] & ~supported[word];
      if (removedBits & bits[certainOffset + index]) return false;
      if (removedBits === 0) continue;
      assignment.writeWord(index, bits[index] ^ removedBits);
      assignment.markChanged(word < wordsPerRow ? node : size + node);
    }
    return true;
  }

  private extendStar(level: number, missingChildCount: number, minParentCount: number): void {
    const { assignment, levels, supported, chosenChildren } = this;
    const { bits, wordsPerRow, siblingsOffset } = assignment;
    const nextLevel = level + 2 * wordsPerRow;
    const measuredParents = assignment.getLineOffset(2, IN, 0);
    let candidateCount = 0;
    for (let word = 0; word < wordsPerRow; word++) candidateCount += countBits(levels[level + word]);
    for (let word = 0; word < wordsPerRow; word++) {
      for (; levels[level + word] !== 0 && candidateCount >= missingChildCount; candidateCount--) {
        if (--this.remainingSteps < 0) return;
        const bit = levels[level + word] & -levels[level + word];
        const childOffset = ((word << 5) | findLowestBit(bit)) * wordsPerRow;
        levels[level + word] ^= bit;
        let parentCount = 0;
        for (let index = 0; index < wordsPerRow; index++) {
          levels[nextLevel + wordsPerRow + index] =
            levels[level + wordsPerRow + index] & bits[measuredParents + childOffset + index];
          parentCount += countBits(levels[nextLevel + wordsPerRow + index]);
        }
        if (parentCount < minParentCount) continue;
        chosenChildren[word] |= bit;
        let unsupportedBits = 0;
        for (let index = 0; index < wordsPerRow; index++) {
          levels[nextLevel + index] = levels[level + index] & bits[siblingsOffset + childOffset + index];
          unsupportedBits |=
            ((levels[nextLevel + index] | chosenChildren[index]) & ~supported[index]) |
            (levels[nextLevel + wordsPerRow + index] & ~supported[wordsPerRow + index]);
        }
        if (missingChildCount > 1 && unsupportedBits) this.extendStar(nextLevel, missingChildCount - 1, minParentCount);
        for (let index = 0; index < wordsPerRow && missingChildCount === 1; index++) {
          supported[index] |= chosenChildren[index];
          supported[wordsPerRow + index] |= levels[nextLevel + wordsPerRow + index];
        }
        chosenChildren[word] ^= bit;
      }
    }
  }
}
