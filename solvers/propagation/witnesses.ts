import { type BitMatrix, countBits, findLowestBit } from '../../src/core/bit-matrix.ts';
import { tuning } from '../tuning.ts';
import { IN, OUT, type PartialAssignment, type WalkLiteral } from './partial-assignment.ts';

/** A branching literal: one half of a witness of a constraint that has `witnessCount` witnesses. */
export interface BranchChoice extends WalkLiteral {
  witnessCount: number;
}

/**
 * A constraint is a certain walk or a bidirected edge that has no certain witness yet. Its witnesses are the AND of two
 * lines: none is a conflict, and a unique one is assigned. It is packed as `otherNode << 12 | firstLength << 6 |
 * secondLength`, where both lengths are 0 for a bidirected edge.
 */
export class WitnessSelector {
  /**
   * Set by `reviseConstraints`: the neighborhood's lowest-scoring constraint, and its score, which approximates its
   * witness count. The score is `Infinity` if there is no constraint.
   */
  constraint = 0;
  minWitnessScore = 0;
  /** By neighborhood: its measured degree as a fraction of n. Sparse neighborhoods propagate the most. */
  readonly density: Float64Array;
  private readonly assignment: PartialAssignment;
  private readonly nonzeroWords: Int32Array;
  /** The walks of a known solution, in the line layout of `assignment.bits`. */
  private solutionWalks?: Int32Array;
  private witness = 0;
  private witnessLength = 0;

  constructor(assignment: PartialAssignment) {
    this.assignment = assignment;
    this.nonzeroWords = new Int32Array(assignment.wordsPerRow);
    const measuredLines = assignment.getLineOffset(assignment.rate, 0, 0);
    this.density = new Float64Array(2 * assignment.size).map(
      (_, neighborhood) =>
        (assignment.countLineBits(measuredLines + neighborhood * assignment.wordsPerRow) + 1) / assignment.size,
    );
  }

  /**
   * Orders the witnesses that `graph` uses last. A branch that contains a solution must be searched exhaustively, which
   * is faster once the alternative witnesses are assigned false.
   */
  deprioritizeWitnesses(graph: BitMatrix): void {
    const { assignment } = this;
    this.solutionWalks = new Int32Array(assignment.certainOffset);
    for (let length = 1, walks = graph; length < assignment.rate; length++, walks = walks.multiply(graph)) {
      this.solutionWalks.set(walks.data, assignment.getLineOffset(length, OUT, 0));
      this.solutionWalks.set(walks.transpose().data, assignment.getLineOffset(length, IN, 0));
    }
  }

  /** Checks a neighborhood's constraints, and stops at the first with a unique witness. Returns false on a conflict. */
  reviseConstraints(side: number, node: number): boolean {
    const { assignment, nonzeroWords, density } = this;
    const { bits, wordsPerRow, size, rate } = assignment;
    let minWitnessScore = Infinity;
    for (let firstLength = 1; firstLength < rate; firstLength++) {
      const nearLine = assignment.getLineOffset(firstLength, side, node);
      let nonzeroWordCount = 0;
      for (let word = 0; word < wordsPerRow; word++) if (bits[nearLine + word]) nonzeroWords[nonzeroWordCount++] = word;
      for (let secondLength = 1; firstLength + secondLength <= rate; secondLength++) {
        const unsatisfiedLine =
          assignment.unsatisfiedOffset + assignment.getLineOffset(firstLength + secondLength, side, node);
        const farLines = assignment.getLineOffset(secondLength, 1 - side, 0);
        assignment.effort += wordsPerRow;
        for (let word = 0; word < wordsPerRow; word++) {
          for (let remainingBits = bits[unsatisfiedLine + word]; remainingBits; remainingBits &= remainingBits - 1) {
            const otherNode = (word << 5) | findLowestBit(remainingBits);
            const farLine = farLines + otherNode * wordsPerRow;
            let witnessCount = 0;
            for (let index = 0; index < nonzeroWordCount; index++)
              witnessCount += countBits(bits[nearLine + nonzeroWords[index]] & bits[farLine + nonzeroWords[index]]);
            assignment.effort += nonzeroWordCount + 2;
            if (witnessCount <= tuning.exactWitnessThreshold)
              witnessCount = this.countWitnesses(firstLength, side, node, secondLength, 1 - side, otherNode);
            if (witnessCount <= 1)
              return (
                witnessCount === 1 && this.forceWitness(firstLength, side, node, secondLength, 1 - side, otherNode)
              );
            const score = witnessCount + tuning.farEndDensityWeight * density[(1 - side) * size + otherNode];
            if (score >= minWitnessScore) continue;
            minWitnessScore = score;
            this.constraint = (otherNode << 12) | (firstLength << 6) | secondLength;
          }
        }
      }
    }
    this.minWitnessScore = minWitnessScore;
    return side !== IN || this.reviseForks(node);
  }

  /**
   * The branching literal for `constraint`, or `satisfied` if it now has a witness, or `conflict` if it can have none.
   */
  selectBranch(side: number, node: number, constraint: number): BranchChoice | 'satisfied' | 'conflict' {
    const { assignment } = this;
    const otherNode = constraint >>> 12;
    const firstLength = (constraint >>> 6) & 63;
    const secondLength = constraint & 63;
    const isFork = firstLength === 0;
    if (
      !assignment.hasBit(
        isFork
          ? assignment.unsatisfiedForksOffset + node * assignment.wordsPerRow
          : assignment.unsatisfiedOffset + assignment.getLineOffset(firstLength + secondLength, side, node),
        otherNode,
      )
    )
      return 'satisfied';
    const witnessCount = isFork
      ? this.countForkWitnesses(node, otherNode)
      : this.countWitnesses(firstLength, side, node, secondLength, 1 - side, otherNode);
    if (witnessCount === 0) return 'conflict';
    const { witness, witnessLength } = this;
    // The near half is the one that constrains the selected neighborhood.
    if (!assignment.hasBit(assignment.certainOffset + assignment.getLineOffset(witnessLength, side, node), witness))
      return { length: witnessLength, side, node, otherNode: witness, witnessCount };
    return {
      length: isFork ? witnessLength : secondLength,
      side: isFork ? IN : 1 - side,
      node: otherNode,
      otherNode: witness,
      witnessCount,
    };
  }

  private reviseForks(node: number): boolean {
    const { assignment } = this;
    const { bits, wordsPerRow, size, rate } = assignment;
    for (let word = 0; word < wordsPerRow; word++) {
      for (
        let remainingBits = bits[assignment.unsatisfiedForksOffset + node * wordsPerRow + word];
        remainingBits;
        remainingBits &= remainingBits - 1
      ) {
        const otherNode = (word << 5) | findLowestBit(remainingBits);
        let witnessCount = 0;
        for (let length = 1; length < rate && witnessCount < this.minWitnessScore; length++) {
          witnessCount += assignment.countIntersection(
            assignment.getLineOffset(length, IN, node),
            assignment.getLineOffset(length, IN, otherNode),
          );
          assignment.effort += wordsPerRow + 2;
        }
        if (witnessCount <= tuning.exactWitnessThreshold) witnessCount = this.countForkWitnesses(node, otherNode);
        if (witnessCount <= 1)
          return (
            witnessCount === 1 && this.forceWitness(this.witnessLength, IN, node, this.witnessLength, IN, otherNode)
          );
        const score = witnessCount + tuning.farEndDensityWeight * this.density[size + otherNode];
        if (score >= this.minWitnessScore) continue;
        this.minWitnessScore = score;
        this.constraint = otherNode << 12;
      }
    }
    return true;
  }

  private forceWitness(
    firstLength: number,
    side: number,
    node: number,
    secondLength: number,
    farSide: number,
    otherNode: number,
  ): boolean {
    const { assignment, witness } = this;
    assignment.markChanged(side * assignment.size + node);
    return (
      assignment.assignTrue(firstLength, side, node, witness) &&
      assignment.assignTrue(secondLength, farSide, otherNode, witness)
    );
  }

  /** Counts the witnesses that all four lines allow. Stores the last in `witness`, avoiding those of `solutionWalks`. */
  private countWitnesses(
    firstLength: number,
    side: number,
    node: number,
    secondLength: number,
    farSide: number,
    otherNode: number,
  ): number {
    const { assignment, solutionWalks } = this;
    const { bits, wordsPerRow } = assignment;
    const nearLine = assignment.getLineOffset(firstLength, side, node);
    const farLine = assignment.getLineOffset(secondLength, farSide, otherNode);
    const nearTransposedLines = assignment.getLineOffset(firstLength, 1 - side, 0);
    const farTransposedLines = assignment.getLineOffset(secondLength, 1 - farSide, 0);
    let witnessCount = 0;
    for (let word = 0; word < wordsPerRow; word++) {
      for (
        let remainingBits = bits[nearLine + word] & bits[farLine + word];
        remainingBits;
        remainingBits &= remainingBits - 1
      ) {
        const middle = (word << 5) | findLowestBit(remainingBits);
        if (
          !assignment.hasBit(nearTransposedLines + middle * wordsPerRow, node) ||
          !assignment.hasBit(farTransposedLines + middle * wordsPerRow, otherNode)
        )
          continue;
        if (
          ++witnessCount > 1 &&
          solutionWalks &&
          solutionWalks[nearLine + word] & solutionWalks[farLine + word] & (1 << middle)
        )
          continue;
        this.witness = middle;
        this.witnessLength = firstLength;
      }
    }
    assignment.effort += wordsPerRow + 4 * witnessCount;
    return witnessCount;
  }

  private countForkWitnesses(node: number, otherNode: number): number {
    let witnessCount = 0;
    for (let length = 1; length < this.assignment.rate; length++)
      witnessCount += this.countWitnesses(length, IN, node, length, IN, otherNode);
    return witnessCount;
  }
}
