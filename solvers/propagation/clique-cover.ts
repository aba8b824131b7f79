import { findLowestBit } from '../../src/core/bit-matrix.ts';
import { tuning } from '../tuning.ts';

/** This many vertices fit two words. Any subset of a larger set gives a valid bound. */
export const MAX_VERTICES = 64;

/** Lower bound on the clique cover number of a small graph, by DSATUR coloring of its complement. */
export class CliqueCover {
  /** Approximate count of word operations. */
  effort = 0;
  /** A vertex set is two words, low then high. */
  private readonly neighbors = new Int32Array(2 * MAX_VERTICES);
  /** For each clique, the vertices adjacent to all of its vertices. */
  private readonly compatibleVertices = new Int32Array(2 * MAX_VERTICES);
  private remainingSteps = 0;

  /** `isAdjacent(a, b)` is called with a > b. Fastest with the vertices in ascending order of degree. */
  computeLowerBound(vertexCount: number, isAdjacent: (a: number, b: number) => boolean): number {
    const { neighbors } = this;
    neighbors.fill(0, 0, 2 * vertexCount);
    for (let a = 0; a < vertexCount; a++) {
      for (let b = 0; b < a; b++) {
        if (!isAdjacent(a, b)) continue;
        neighbors[2 * a + (b >>> 5)] |= 1 << b;
        neighbors[2 * b + (a >>> 5)] |= 1 << a;
      }
    }
    const low = vertexCount >= 32 ? -1 : ~(-1 << vertexCount);
    const high = vertexCount <= 32 ? 0 : -1 >>> (MAX_VERTICES - vertexCount);
    let cliqueCount = 0;
    for (this.remainingSteps = tuning.maxCoverSteps; !this.mayCover(low, high | 0, 0, cliqueCount);) cliqueCount++;
    this.effort += 2 * vertexCount * vertexCount + 40 * (tuning.maxCoverSteps - this.remainingSteps);
    return cliqueCount;
  }

  /** False only if the uncovered vertices provably need more than `maxCliques` cliques, including the used ones. */
  private mayCover(uncoveredLow: number, uncoveredHigh: number, usedCliqueCount: number, maxCliques: number): boolean {
    if ((uncoveredLow | uncoveredHigh) === 0 || --this.remainingSteps < 0) return true;
    const { compatibleVertices, neighbors } = this;
    const vertex = this.selectMostSaturated(uncoveredLow, uncoveredHigh, usedCliqueCount);
    const low = vertex < 32 ? uncoveredLow ^ (1 << vertex) : uncoveredLow;
    const high = vertex < 32 ? uncoveredHigh : uncoveredHigh ^ (1 << vertex);
    for (let clique = 0; clique < 2 * usedCliqueCount; clique += 2) {
      if (!(compatibleVertices[clique + (vertex >>> 5)] & (1 << vertex))) continue;
      const savedLow = compatibleVertices[clique];
      const savedHigh = compatibleVertices[clique + 1];
      compatibleVertices[clique] &= neighbors[2 * vertex];
      compatibleVertices[clique + 1] &= neighbors[2 * vertex + 1];
      if (this.mayCover(low, high, usedCliqueCount, maxCliques)) return true;
      compatibleVertices[clique] = savedLow;
      compatibleVertices[clique + 1] = savedHigh;
    }
    if (usedCliqueCount === maxCliques) return false;
    compatibleVertices[2 * usedCliqueCount] = neighbors[2 * vertex];
    compatibleVertices[2 * usedCliqueCount + 1] = neighbors[2 * vertex + 1];
    return this.mayCover(low, high, usedCliqueCount + 1, maxCliques);
  }

  private selectMostSaturated(uncoveredLow: number, uncoveredHigh: number, usedCliqueCount: number): number {
    let bestVertex = 0;
    let minOptionCount = Infinity;
    for (let wordIndex = 0; wordIndex < 2; wordIndex++) {
      const uncovered = wordIndex === 0 ? uncoveredLow : uncoveredHigh;
      if (uncovered === 0) continue;
      // The vertices compatible with at least one, two and three cliques.
      let inOneClique = 0;
      let inTwoCliques = 0;
      let inThreeCliques = 0;
      for (let clique = wordIndex; clique < 2 * usedCliqueCount; clique += 2) {
        inThreeCliques |= inTwoCliques & this.compatibleVertices[clique];
        inTwoCliques |= inOneClique & this.compatibleVertices[clique];
        inOneClique |= this.compatibleVertices[clique];
      }
      const optionCount =
        uncovered & ~inOneClique ? 0 : uncovered & ~inTwoCliques ? 1 : uncovered & ~inThreeCliques ? 2 : 3;
      if (optionCount >= minOptionCount) continue;
      minOptionCount = optionCount;
      bestVertex =
        32 * wordIndex +
        findLowestBit(
          uncovered & ~inOneClique || uncovered & ~inTwoCliques || uncovered & ~inThreeCliques || uncovered,
        );
    }
    return bestVertex;
  }
}
