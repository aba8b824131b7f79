import { tuning } from '../tuning.ts';
import type { Propagator } from './propagator.ts';
import type { RootSelector } from './split.ts';
import type { BranchChoice } from './witnesses.ts';

interface RootCandidate {
  neighborhood: number;
  searchNodeCount: number;
  closedBranchCount: number;
  witnessCount: number;
}

/** The estimated cost of closing all of a root's branches. */
function estimateRootCost({ searchNodeCount, closedBranchCount, witnessCount }: RootCandidate): number {
  return ((searchNodeCount + tuning.initialNodeLimit) / (closedBranchCount + 1)) * witnessCount;
}

/**
 * Selects the root: the neighborhood that is split first. The choice changes the run time by a factor of 10 and no
 * heuristic predicts it, so several roots are interleaved, and the one with the lowest estimated cost gets the most
 * search nodes. Closed branches are never reopened.
 */
export class RootPortfolio implements RootSelector {
  /** Search node limit of the current branch, after which it is suspended. */
  nodeLimit = Infinity;
  private readonly propagator: Propagator;
  private candidates: RootCandidate[] = [];
  private currentRoot?: RootCandidate;

  constructor(propagator: Propagator) {
    this.propagator = propagator;
  }

  /** Root-level equivalent of `Propagator.selectBranch`. */
  selectBranch(): BranchChoice | 'satisfied' | 'conflict' {
    const { propagator } = this;
    const defaultChoice = propagator.selectBranch();
    this.currentRoot = undefined;
    this.nodeLimit = Infinity;
    if (typeof defaultChoice !== 'object') return defaultChoice;

    if (this.candidates.length === 0)
      this.candidates = propagator
        .rankNeighborhoods()
        .slice(0, tuning.rootCount)
        .map(
          (neighborhood): RootCandidate => ({
            neighborhood,
            searchNodeCount: 0,
            closedBranchCount: 0,
            witnessCount: defaultChoice.witnessCount,
          }),
        );
    const [bestRoot, secondBestRoot] = this.candidates.sort((a, b) => estimateRootCost(a) - estimateRootCost(b));
    // Once a root has closed, enough is assigned for the default heuristic to do better.
    if (!secondBestRoot || bestRoot.witnessCount <= 1 || defaultChoice.witnessCount < bestRoot.witnessCount / 2)
      return defaultChoice;
    const choice = propagator.selectBranch(bestRoot.neighborhood);
    if (typeof choice !== 'object') return choice;
    bestRoot.witnessCount = choice.witnessCount;
    this.currentRoot = bestRoot;
    this.nodeLimit = Math.max(
      tuning.initialNodeLimit,
      (tuning.maxRootCostRatio * estimateRootCost(secondBestRoot) * (bestRoot.closedBranchCount + 1)) /
        bestRoot.witnessCount -
        bestRoot.searchNodeCount,
    );
    return choice;
  }

  private get bestRoot(): RootCandidate | undefined {
    return this.candidates.toSorted((a, b) => estimateRootCost(a) - estimateRootCost(b))[0];
  }

  /** The neighborhood of the root with the lowest estimated cost, or -1. */
  getBestNeighborhood(): number {
    return this.bestRoot?.neighborhood ?? -1;
  }

  /** Whether the best root has reached both `tuning.minClosedBranches` and `tuning.minParallelNodes`. */
  get shouldParallelize(): boolean {
    const bestRoot = this.bestRoot;
    return (
      bestRoot !== undefined &&
      bestRoot.closedBranchCount >= tuning.minClosedBranches &&
      this.estimateRemainingNodes() >= tuning.minParallelNodes
    );
  }

  /** The estimated number of search nodes that the best root still needs. */
  estimateRemainingNodes(): number {
    return Math.min(...this.candidates.map(estimateRootCost));
  }

  /** Records that the best root exceeded its estimate by `factor` without completing. */
  penalizeBestRoot(factor: number): void {
    const bestRoot = this.bestRoot;
    if (bestRoot) bestRoot.searchNodeCount = factor * (bestRoot.searchNodeCount + tuning.initialNodeLimit);
  }

  /** Records the search node count of the current branch, and whether it closed. */
  recordBranch(searchNodeCount: number, isClosed: boolean): void {
    if (!this.currentRoot) return;
    this.currentRoot.searchNodeCount += searchNodeCount;
    this.currentRoot.closedBranchCount += Number(isClosed);
  }
}
