import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import { countUnassignedEdges, widenBounds } from './bounds.ts';
import type { PartialAssignment } from './partial-assignment.ts';
import type { Propagator } from './propagator.ts';
import { SplitBudget } from './split-budget.ts';
import type { BranchChoice } from './witnesses.ts';

/** Selects the branch at the root. */
export interface RootSelector {
  nodeLimit: number;
  selectBranch(): BranchChoice | 'satisfied' | 'conflict';
  recordBranch(searchNodeCount: number, isClosed: boolean): void;
}

interface Decision {
  literal: BranchChoice;
  mark: number;
  pendingFraction: number;
  branchFraction: number;
}

/** Updated in place during the search. */
export interface SplitReport {
  searchNodes?: number;
  progress?: { fraction?: number };
  /** The most recently found graph that matches the measurement. */
  leaf?: BitMatrix;
  /** The caller sets this once it has found a graph of the equivalence class. */
  knownSolution?: BitMatrix;
  onConflict?: () => void;
}

/** The bounds of the current branch, if it has few enough unassigned edges to be left to the SAT solver. */
function getBoundsIfSmall(assignment: PartialAssignment): EdgeBounds | undefined {
  const branchBounds = assignment.getEdgeBounds();
  return countUnassignedEdges(branchBounds) <=
    tuning.smallBranchEdges + tuning.smallBranchEdgesPerNode * assignment.size
    ? branchBounds
    : undefined;
}

/**
 * Branches on one literal at a time, true and then false, until every measured edge has a certain witness. The branches
 * are disjoint, and the edges still possible at the leaves bound the equivalence class.
 */
export class Splitter {
  /** Undefined while there is no leaf. */
  bounds?: EdgeBounds;
  readonly budget: SplitBudget;
  private readonly propagator: Propagator;
  private readonly portfolio?: RootSelector;
  private readonly report: SplitReport;
  private readonly path: Decision[] = [];
  private leafCount = 0;
  /** The first `solutionDepth` decisions of `path` have led to a leaf. */
  private solutionDepth = 0;
  /** Estimated fractions of the search tree: after the current branch, and within it. */
  private pendingFraction = 0;
  private branchFraction = 1;
  private branchNodeCount = 0;
  stepCount = 0;

  constructor(propagator: Propagator, report: SplitReport, portfolio?: RootSelector) {
    this.propagator = propagator;
    this.budget = new SplitBudget(propagator.assignment);
    this.report = report;
    this.portfolio = portfolio;
  }

  /**
   * Returns true if the search completed. Otherwise it has backtracked to the root, retaining the closed branches.
   * `depth` literals are assumed at that root, and `shouldStop` is called there.
   */
  *search(maxPauses: number, depth = 0, shouldStop?: () => boolean): Coroutine<boolean> {
    const { assignment } = this.propagator;
    for (let remainingPauses = maxPauses; remainingPauses > 0 && !this.budget.isExhausted;) {
      for (; assignment.effort > tuning.effortPerPause; assignment.effort -= tuning.effortPerPause, remainingPauses--) {
        this.budget.recordPause(this.leafCount);
        if (this.portfolio && this.budget.pauseCount === tuning.hardModeAfterPauses && this.leafCount === 0) {
          this.returnToRoot();
          this.propagator.enableHardMode();
        }
        if (this.report.progress)
          this.report.progress.fraction = Math.max(0, 1 - this.pendingFraction - this.branchFraction);
        yield;
        this.propagator.setKnownSolution(this.report.knownSolution);
      }
      if (this.path.length === 0 && shouldStop?.()) break;
      this.propagator.setDepth(depth + this.path.length);
      if (!this.expandNode()) return true;
    }
    this.returnToRoot();
    return false;
  }

  /** False when no branch is left. */
  private expandNode(): boolean {
    const { propagator, path, portfolio, report } = this;
    const { assignment } = propagator;
    report.searchNodes = (report.searchNodes ?? 0) + 1;
    if (portfolio && ++this.branchNodeCount > portfolio.nodeLimit && this.solutionDepth === 0 && path.length > 0) {
      portfolio.recordBranch(this.branchNodeCount, false);
      this.returnToRoot();
    }
    if (path.length === 0) this.branchNodeCount = 0;
    const choice = (path.length === 0 && portfolio ? portfolio : propagator).selectBranch();
    // A search that this periodic check finds in a small branch is probably stalled there.
    const isCheckDue = ++this.stepCount % (tuning.smallBranchCheckInterval + assignment.size) === 0;
    const leaf =
      choice === 'satisfied'
        ? assignment.getEdgeBounds()
        : isCheckDue && choice !== 'conflict' && getBoundsIfSmall(assignment);
    if (leaf) {
      if (choice === 'satisfied') report.leaf = leaf.certain.clone();
      this.bounds = widenBounds(this.bounds, leaf);
      this.budget.recordLeafCount(++this.leafCount);
      this.solutionDepth = path.length;
    } else if (typeof choice === 'object') {
      path.push({
        literal: choice,
        mark: assignment.getTrailMark(),
        pendingFraction: this.pendingFraction,
        branchFraction: this.branchFraction,
      });
      this.pendingFraction += this.branchFraction * (1 - 1 / choice.witnessCount);
      this.branchFraction /= choice.witnessCount;
      assignment.assignTrue(choice.length, choice.side, choice.node, choice.otherNode);
      return true;
    } else report.onConflict?.();
    return this.takeNextBranch();
  }

  private takeNextBranch(): boolean {
    const { path } = this;
    const { assignment } = this.propagator;
    for (let decision = path.pop(); decision; decision = path.pop()) {
      this.restoreDecision(decision);
      const branchBounds =
        this.leafCount > tuning.mergeLeafThreshold && path.length < this.solutionDepth && getBoundsIfSmall(assignment);
      if (branchBounds) {
        this.bounds = widenBounds(this.bounds, branchBounds);
        continue;
      }
      if (path.length === 0) this.portfolio?.recordBranch(this.branchNodeCount, true);
      this.solutionDepth = Math.min(this.solutionDepth, path.length);
      this.branchFraction *= 1 - 1 / decision.literal.witnessCount;
      assignment.assignFalse(decision.literal);
      return true;
    }
    return false;
  }

  private restoreDecision({ mark, pendingFraction, branchFraction }: Decision): void {
    this.propagator.assignment.undo(mark);
    this.pendingFraction = pendingFraction;
    this.branchFraction = branchFraction;
  }

  private returnToRoot(): void {
    if (this.path.length > 0) this.restoreDecision(this.path[0]);
    this.path.length = 0;
    this.solutionDepth = 0;
  }
}
