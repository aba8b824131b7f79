import { type BitMatrix, findLowestBit } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { Measurement } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import type { Bounds } from './bounds.ts';
import { computeMinWidths } from './degrees.ts';
import { IN, OUT, PartialAssignment } from './partial-assignment.ts';
import { StarFilter } from './stars.ts';
import { type BranchChoice, WitnessSelector } from './witnesses.ts';

/** The score of a neighborhood that has no unsatisfied constraint. */
const NO_CONSTRAINT = 0x7fffffff;
const SCORE_SCALE = 2 ** 16;
/** Decay per conflict of the neighborhoods' conflict activities. */
const ACTIVITY_DECAY = 0.99;

export interface PropagationProblem {
  bounds: Bounds;
  measurement: Measurement;
  rate: number;
  /** A graph of the equivalence class, if one has been found. */
  knownSolution?: BitMatrix;
}

/** Propagates the partial assignment to a fixpoint, and selects the next branching literal. */
export class Propagator {
  readonly assignment: PartialAssignment;
  private readonly minWidths: Int32Array;
  private readonly witnessSelector: WitnessSelector;
  private readonly starFilter?: StarFilter;
  /**
   * Offsets into `assignment.bits` of two arrays by neighborhood: its score at its last revision (lowest is selected
   * first), and the constraint with that score.
   */
  private readonly scoresOffset: number;
  private readonly constraintsOffset: number;
  private readonly starsToCheck: number[] = [];
  private readonly activities: Float64Array;
  private activityIncrement = 1;
  private isDeepStarSearch = false;
  private isHard = false;
  private knownSolution?: BitMatrix;

  private constructor(assignment: PartialAssignment, minWidths: Int32Array) {
    this.assignment = assignment;
    this.minWidths = minWidths;
    this.witnessSelector = new WitnessSelector(assignment);
    if (assignment.rate === 2) this.starFilter = new StarFilter(assignment, minWidths);
    this.scoresOffset = assignment.reservedOffset;
    this.constraintsOffset = assignment.reservedOffset + 2 * assignment.size;
    this.activities = new Float64Array(2 * assignment.size);
  }

  /** Undefined if `bounds` directly contradicts `measurement`. */
  static *create(
    { bounds, measurement, rate, knownSolution }: PropagationProblem,
    shouldBoundDegrees = true,
  ): Coroutine<Propagator | undefined> {
    const { size } = bounds.possible;
    const assignment = new PartialAssignment(bounds, rate, 4 * size);
    if (!assignment.initialize(bounds, measurement)) return undefined;
    const minWidths = shouldBoundDegrees
      ? yield* computeMinWidths(bounds, measurement, rate)
      : new Int32Array(2 * size * rate);
    const propagator = new Propagator(assignment, minWidths);
    propagator.setKnownSolution(knownSolution);
    return propagator;
  }

  /** Orders the branches by a known graph of the equivalence class. */
  setKnownSolution(knownSolution?: BitMatrix): void {
    if (!knownSolution || knownSolution === this.knownSolution) return;
    this.knownSolution = knownSolution;
    this.witnessSelector.deprioritizeWitnesses(knownSolution);
  }

  /** Enables the deep star search near the root. The search must be at the root. */
  enableHardMode(): void {
    const { assignment } = this;
    if (this.isHard || assignment.size > tuning.maxFilteredWidth) return;
    this.isHard = true;
    this.setDepth(0);
    for (let neighborhood = 0; neighborhood < 2 * assignment.size; neighborhood++) assignment.markChanged(neighborhood);
  }

  /** `depth` is the number of decisions on the current branch. */
  setDepth(depth: number): void {
    this.isDeepStarSearch = this.isHard && depth <= tuning.maxDeepStarDepth;
  }

  /** Returns false on a conflict. */
  propagate(): boolean {
    const { assignment, starsToCheck } = this;
    const { changedNeighborhoods } = assignment;
    const starSteps = this.isDeepStarSearch ? tuning.deepStarSteps : tuning.shallowStarSteps;
    starsToCheck.length = 0;
    while (assignment.propagateToFixpoint()) {
      if (changedNeighborhoods.length > 0) {
        if (!this.reviseNeighborhood(changedNeighborhoods.data[--changedNeighborhoods.length])) return false;
      } else if (starsToCheck.length === 0) return true;
      else if (!this.starFilter?.filterNode(starsToCheck.pop() as number, starSteps)) return false;
    }
    return false;
  }

  /** Propagates, and selects a witness of the lowest-scoring constraint, in `preferredNeighborhood` if that has one. */
  selectBranch(preferredNeighborhood = -1): BranchChoice | 'satisfied' | 'conflict' {
    const { assignment } = this;
    const { bits, size } = assignment;
    while (this.propagate()) {
      const neighborhood =
        preferredNeighborhood >= 0 && bits[this.scoresOffset + preferredNeighborhood] !== NO_CONSTRAINT
          ? preferredNeighborhood
          : this.selectNeighborhood();
      if (neighborhood < 0) return 'satisfied';
      const choice = this.witnessSelector.selectBranch(
        neighborhood < size ? OUT : IN,
        neighborhood % size,
        bits[this.constraintsOffset + neighborhood],
      );
      if (choice !== 'satisfied') return choice;
      assignment.markChanged(neighborhood);
    }
    return 'conflict';
  }

  /** The neighborhoods that have unsatisfied constraints, in ascending order of score. */
  rankNeighborhoods(): number[] {
    const scores = this.assignment.bits.subarray(this.scoresOffset, this.constraintsOffset);
    return [...scores.keys()]
      .filter((neighborhood) => scores[neighborhood] !== NO_CONSTRAINT)
      .sort((a, b) => scores[a] - scores[b]);
  }

  private selectNeighborhood(): number {
    const { activities, scoresOffset } = this;
    const { bits, size } = this.assignment;
    const scale = (tuning.conflictActivityWeight * (1 - ACTIVITY_DECAY)) / this.activityIncrement;
    let bestNeighborhood = -1;
    let minScore = Infinity;
    for (let neighborhood = 0; neighborhood < 2 * size; neighborhood++) {
      const score = bits[scoresOffset + neighborhood];
      if (score === NO_CONSTRAINT || score >= minScore * (1 + scale * activities[neighborhood])) continue;
      minScore = score / (1 + scale * activities[neighborhood]);
      bestNeighborhood = neighborhood;
    }
    this.assignment.effort += 2 * size;
    return bestNeighborhood;
  }

  private reviseNeighborhood(neighborhood: number): boolean {
    const { assignment, witnessSelector } = this;
    const { size } = assignment;
    const side = neighborhood < size ? OUT : IN;
    const node = neighborhood - side * size;
    assignment.changedFlags[neighborhood] = 0;
    let isConsistent = true;
    for (let length = 1; length < assignment.rate && isConsistent; length++)
      isConsistent = this.filterLine(length, side, node);
    if (isConsistent && !assignment.changedFlags[neighborhood])
      isConsistent = witnessSelector.reviseConstraints(side, node);
    if (!isConsistent) return this.recordConflict(neighborhood);
    // A literal was assigned, so the neighborhood is queued for another revision.
    if (assignment.changedFlags[neighborhood]) return true;
    const { minWitnessScore, density, constraint } = witnessSelector;
    assignment.writeWord(
      this.scoresOffset + neighborhood,
      minWitnessScore === Infinity
        ? NO_CONSTRAINT
        : Math.min(NO_CONSTRAINT - 1, SCORE_SCALE * minWitnessScore * density[neighborhood]),
    );
    assignment.writeWord(this.constraintsOffset + neighborhood, constraint);
    if (
      this.starFilter &&
      this.starsToCheck.at(-1) !== node &&
      (size > tuning.maxFilteredWidth || !this.starsToCheck.includes(node))
    ) {
      if (
        this.isDeepStarSearch ||
        100 *
          assignment.countLineBits(assignment.getLineOffset(1, OUT, node)) *
          assignment.countLineBits(assignment.getLineOffset(1, IN, node)) <=
          tuning.shallowStarPercent * size * size
      )
        this.starsToCheck.push(node);
    }
    return true;
  }

  private recordConflict(neighborhood: number): false {
    this.activities[neighborhood] += this.activityIncrement;
    this.activityIncrement /= ACTIVITY_DECAY;
    if (this.activityIncrement > 1e100) {
      for (let index = 0; index < this.activities.length; index++) this.activities[index] /= this.activityIncrement;
      this.activityIncrement = 1;
    }
    return false;
  }

  /** Synchronizes a line with the transposed lines, and enforces its minimum width. */
  private filterLine(length: number, side: number, node: number): boolean {
    const { assignment } = this;
    const { bits, wordsPerRow, size } = assignment;
    const line = assignment.getLineOffset(length, side, node);
    const minWidth = this.minWidths[(2 * length - 2 + side) * size + node];
    if (size > tuning.maxFilteredWidth && assignment.countLineBits(line) > Math.max(tuning.maxFilteredWidth, minWidth))
      return true;
    const transposedLines = assignment.getLineOffset(length, 1 - side, 0);
    let width = 0;
    for (let word = 0; word < wordsPerRow; word++) {
      let supportedBits = bits[line + word];
      for (let remainingBits = supportedBits; remainingBits; remainingBits &= remainingBits - 1) {
        const otherNode = (word << 5) | findLowestBit(remainingBits);
        if (
          assignment.hasBit(transposedLines + otherNode * wordsPerRow, node) &&
          (!this.starFilter || this.preservesMinWidth(side, node, otherNode))
        )
          width++;
        else supportedBits ^= remainingBits & -remainingBits;
      }
      if (bits[assignment.certainOffset + line + word] & ~supportedBits) return false;
      if (supportedBits !== bits[line + word]) assignment.writeWord(line + word, supportedBits);
    }
    assignment.effort += wordsPerRow + (3 + wordsPerRow) * width;
    if (width !== minWidth || assignment.countLineBits(assignment.certainOffset + line) === width)
      return width >= minWidth;
    assignment.markChanged(side * size + node);
    for (let word = 0; word < wordsPerRow; word++) {
      for (let remainingBits = bits[line + word]; remainingBits; remainingBits &= remainingBits - 1)
        if (!assignment.assignTrue(length, side, node, (word << 5) | findLowestBit(remainingBits))) return false;
    }
    return true;
  }

  /** At rate 2: whether the line of `otherNode` that this edge would restrict retains its minimum width. */
  private preservesMinWidth(side: number, node: number, otherNode: number): boolean {
    const { assignment } = this;
    return (
      assignment.countIntersection(
        assignment.getLineOffset(1, side, otherNode),
        assignment.getLineOffset(2, side, node),
      ) >= this.minWidths[side * assignment.size + otherNode]
    );
  }
}
