import type { Coroutine } from '../../src/core/coroutine.ts';
import type { Measurement } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';

/** A node's parents and children. At rate 2 each parent points to each child, and the children are joined by ↔. */
export interface Star {
  parents: number[];
  children: number[];
}

/**
 * The cell of a measured pair in a table of 2n² numbers: `child * n + parent` for a directed pair, and `(n + a) * n +
 * b` for a bidirected one, which `getStarCells` returns with a < b.
 */
export function getStarCells({ parents, children }: Star, size: number): number[] {
  const cells: number[] = [];
  for (const child of children) {
    for (const parent of parents) cells.push(child * size + parent);
    for (const otherNode of children) if (child < otherNode) cells.push((size + child) * size + otherNode);
  }
  return cells;
}

/** The search state at one depth, which is the number of chosen children. */
interface SearchLevel {
  /** The common parents of the chosen children, and the weight of each one's pairs with them. */
  parents: Int32Array;
  parentWeights: Int32Array;
  parentCount: number;
  /** The candidates for the next child, the weight of their ↔ pairs so far, and an upper bound on each one's gain. */
  candidates: Int32Array;
  siblingWeights: Int32Array;
  gains: Int32Array;
  candidateCount: number;
  nextIndex: number;
  /** The weight of the ↔ pairs among the chosen children, and an upper bound on star weight from `nextIndex` on. */
  cliqueWeight: number;
  bound: number;
}

/** Separation oracle: branch and bound over the cliques of ↔, for the stars whose weight reaches a threshold. */
export class StarSeparator {
  /** By cell, symmetric for bidirected pairs. Integers, so that sums are exact. */
  readonly weights: Int32Array;
  private readonly size: number;
  /** By cell: whether a graph may imply the pair. */
  private readonly allowed: Uint8Array;
  private readonly order: number[];
  private readonly levels: SearchLevel[];
  private readonly chosenChildren: number[] = [];
  private depth = 0;
  private effort = 0;

  constructor({ directed, bidirected }: Measurement) {
    const { size } = directed.allowed;
    this.size = size;
    this.weights = new Int32Array(2 * size * size);
    this.allowed = new Uint8Array(2 * size * size);
    directed.allowed.forEach((parent, child) => {
      this.allowed[child * size + parent] = 1;
    });
    bidirected.allowed.forEach((a, b) => {
      this.allowed[(size + a) * size + b] = 1;
    });
    const degrees = Array.from({ length: size }, (_, node) => bidirected.allowed.countRow(node));
    // Low-degree nodes have high-weight pairs and few candidates, so ordering them first tightens the bound fastest.
    this.order = [...degrees.keys()].sort((a, b) => degrees[a] - degrees[b]);
    const allocateNodeArray = (): Int32Array => new Int32Array(size);
    this.levels = Array.from(
      { length: size + 1 },
      (): SearchLevel => ({
        parents: allocateNodeArray(),
        parentWeights: allocateNodeArray(),
        parentCount: size,
        candidates: allocateNodeArray(),
        siblingWeights: allocateNodeArray(),
        gains: allocateNodeArray(),
        candidateCount: size,
        nextIndex: 0,
        cliqueWeight: 0,
        bound: 0,
      }),
    );
    this.levels[0].parents.set(this.order);
    this.levels[0].candidates.set(this.order);
  }

  /**
   * Visits each set of children that starts at `order[firstIndex]` and, with all its common parents, has weight ≥
   * `threshold`. Stops early if `visitStar` returns false.
   */
  *searchStars(firstIndex: number, threshold: number, visitStar: (star: Star, weight: number) => boolean): Coroutine {
    this.depth = 0;
    this.levels[0].nextIndex = firstIndex;
    for (let weight = this.addNextChild(); ; weight = this.findNextStar(threshold)) {
      if (weight >= threshold && !visitStar(this.getCurrentStar(), weight)) return;
      if (this.depth === 0) return;
      if (weight >= threshold) this.effort += 2000;
      for (; this.effort > tuning.effortPerPause; this.effort -= tuning.effortPerPause) yield;
    }
  }

  private getCurrentStar(): Star {
    const { parents, parentCount } = this.levels[this.depth];
    return {
      parents: Array.from(parents.subarray(0, parentCount)),
      children: this.chosenChildren.slice(0, this.depth),
    };
  }

  /** Returns the weight of the next star with weight ≥ `threshold`, or -1 at a pause or at the end. */
  private findNextStar(threshold: number): number {
    const { effortPerPause } = tuning;
    while (this.depth > 0 && this.effort <= effortPerPause) {
      const level = this.levels[this.depth];
      if (level.nextIndex === level.candidateCount || level.bound < threshold) this.depth--;
      else {
        const weight = this.addNextChild();
        if (weight >= threshold) return weight;
      }
    }
    return -1;
  }

  /** Adds the next candidate as a child, and returns the weight of the star. */
  private addNextChild(): number {
    const { size, weights, allowed } = this;
    const previousLevel = this.levels[this.depth];
    const index = previousLevel.nextIndex++;
    const child = previousLevel.candidates[index];
    previousLevel.bound -= previousLevel.gains[index];
    this.chosenChildren[this.depth] = child;
    const level = this.levels[++this.depth];
    const { parents, parentWeights, candidates, siblingWeights, gains } = level;
    level.cliqueWeight = previousLevel.cliqueWeight + previousLevel.siblingWeights[index];

    let weight = level.cliqueWeight;
    let parentCount = 0;
    for (let i = 0, row = child * size; i < previousLevel.parentCount; i++) {
      const parent = previousLevel.parents[i];
      const sum = previousLevel.parentWeights[i] + weights[row + parent];
      // Written without a branch, which would be mispredicted half the time.
      parents[parentCount] = parent;
      parentWeights[parentCount] = sum;
      weight += sum & -allowed[row + parent];
      parentCount += allowed[row + parent];
    }
    let candidateCount = 0;
    for (let i = index + 1, row = (size + child) * size; i < previousLevel.candidateCount; i++) {
      const otherNode = previousLevel.candidates[i];
      candidates[candidateCount] = otherNode;
      siblingWeights[candidateCount] = previousLevel.siblingWeights[i] + weights[row + otherNode];
      candidateCount += allowed[row + otherNode];
    }
    let bound = weight;
    for (let i = 0; i < candidateCount; i++) {
      const row = candidates[i] * size;
      let gain = siblingWeights[i];
      for (let parent = 0; parent < parentCount; parent++) gain += weights[row + parents[parent]];
      for (let j = i + 1; j < candidateCount; j++) gain += weights[size * size + row + candidates[j]];
      gains[i] = gain;
      bound += gain;
    }
    level.parentCount = parentCount;
    level.candidateCount = candidateCount;
    level.nextIndex = 0;
    level.bound = bound;
    this.effort +=
      30 +
      previousLevel.parentCount +
      previousLevel.candidateCount -
      index +
      candidateCount * (parentCount + (candidateCount >>> 1));
    return weight;
  }
}
