// The exact methods compete under one scheduler. The main search, propagation and then SAT, is complete by itself. The
// others supply graphs early, or proven bounds within which the main search restarts.
import { tuning } from '../../solvers/tuning.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import { type GraphSearch, StoppedError } from '../core/coroutine.ts';
import { Scheduler, type Task } from '../core/scheduler.ts';
import { findAndCertify } from './factorization-task.ts';
import { LookaheadTask } from './lookahead-task.ts';
import type { SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';

/** Lookahead and the main search divide a share of 1. The one that is less likely to finish gets this much. */
const MINOR_SHARE = 1 / 32;
/** The share of factorization and the certificate during their allowance. After it they get the inverse, or less beside lookahead. */
const FACTORIZATION_SHARE = 4;
/** Below this node count, lookahead nearly always ends before a certificate, so factorization starts later. */
const MIN_CERTIFIED_NODES = 40;
/** A pause that waits for worker threads is long, so it is charged as this many, and the other tasks still advance. */
const PAUSES_PER_WAIT = 10;
/** The graphs of a longer list are not tracked, so the main search continues alone. */
export const MAX_TRACKED_GRAPHS = 5000;

export interface MainSearch {
  start(): GraphSearch;
  /** Whether graphs from other tasks may be yielded, in any order. */
  acceptsGraphs?: boolean;
  /** For a search that yields no graphs: whether it has found one, and whether tighter bounds are of no more use. */
  hasFoundGraph?(): boolean;
  hasFinalBounds?(): boolean;
}

/** Passes each graph once, although several tasks, and each restart of the main search, may yield it. */
class DuplicateFilter {
  /** The graphs that the current main search has yielded, and those that it has yet to yield again. */
  readonly mainKeys = new Set<string>();
  private readonly pendingKeys = new Set<string>();

  acceptMainGraph(graph: BitMatrix, isTracking: boolean): boolean {
    if (!isTracking && this.pendingKeys.size === 0) return true;
    const key = graph.data.join();
    if (isTracking) this.mainKeys.add(key);
    return !this.pendingKeys.delete(key);
  }

  acceptOtherGraph(graph: BitMatrix): boolean {
    const key = graph.data.join();
    if (this.mainKeys.has(key) || this.pendingKeys.has(key)) return false;
    this.pendingKeys.add(key);
    return true;
  }

  recordRestart(): void {
    for (const key of this.mainKeys) this.pendingKeys.add(key);
    this.mainKeys.clear();
  }
}

class Portfolio {
  private readonly context: SolveContext;
  private readonly session: SolverSession;
  private readonly mainSearch: MainSearch;
  private readonly lookahead: LookaheadTask;
  private readonly scheduler = new Scheduler<BitMatrix>();
  private readonly filter = new DuplicateFilter();
  private readonly mainTask: Task<BitMatrix>;
  private readonly lookaheadTask: Task<BitMatrix>;
  private readonly factorizationTask: Task<BitMatrix>;
  private guidedTask?: Task<BitMatrix>;
  private hasYieldedGraph = false;

  constructor(context: SolveContext, session: SolverSession, mainSearch: MainSearch) {
    this.context = context;
    this.session = session;
    this.mainSearch = mainSearch;
    this.lookahead = new LookaheadTask(context, session, mainSearch.acceptsGraphs ?? false);
    this.mainTask = { coroutine: mainSearch.start(), getShare: () => 1 - this.getLookaheadShare() };
    this.lookaheadTask = {
      coroutine: this.lookahead.run(),
      getShare: () => this.getLookaheadShare() / (this.lookahead.isWaiting ? PAUSES_PER_WAIT : 1),
    };
    this.factorizationTask = {
      coroutine: findAndCertify(context, session),
      getShare: (usedPauses) => this.getFactorizationShare(usedPauses),
    };
    if (this.lookahead.rates.length > 0) this.scheduler.add(this.lookaheadTask);
    this.scheduler.add(this.factorizationTask);
    this.scheduler.add(this.mainTask);
    session.hasLookahead = this.scheduler.has(this.lookaheadTask);
  }

  *run(): GraphSearch {
    const { session, mainTask, lookaheadTask, lookahead } = this;
    using scheduler = this.scheduler;
    try {
      for (;;) {
        const task = scheduler.selectTask();
        let step = task.coroutine.next();
        for (; !step.done && step.value; step = task.coroutine.next())
          if (this.acceptGraph(task, step.value)) yield step.value;
        if (step.done) {
          if (task === mainTask) return;
          scheduler.cancel(task);
          if (task === lookaheadTask && lookahead.isListing) return session.creditLookahead();
          if (session.takeRestartRequest()) this.restartMainSearch(task);
        }
        this.updateTasks();
        yield;
      }
    } catch (error) {
      // The main search may catch the stop to finalize its partial result.
      if (!(error instanceof StoppedError)) throw error;
      mainTask.coroutine.throw(error);
    }
  }

  private getLookaheadShare(): number {
    const { scheduler, lookahead, session } = this;
    if (!scheduler.has(this.lookaheadTask)) return 0;
    // Propagation ends most sparse problems within the delay. A short list then costs less than its formula.
    const delayPauses = tuning.lookaheadAfterPauses * (1 + Math.floor((this.context.problem.nodes.length / 20) ** 3));
    const isDue = session.narrowedBounds
      ? lookahead.isListing || scheduler.pauseCount >= 4 * delayPauses
      : scheduler.pauseCount >= delayPauses;
    return isDue ? (lookahead.isStalled ? MINOR_SHARE : 1 - MINOR_SHARE) : 0;
  }

  /** A delay proportional to the cost of factorization keeps it from slowing a search that is about to finish. */
  private get isFactorizationDue(): boolean {
    const { problem, options } = this.context;
    const scale = options.first
      ? 1 / 5
      : this.session.hasLookahead && problem.nodes.length < MIN_CERTIFIED_NODES
        ? 4
        : 1;
    return (
      this.scheduler.pauseCount >= scale * tuning.factorizationAfterPauses * (1 + problem.nodes.length ** 2 / 40_000)
    );
  }

  private getFactorizationShare(usedPauses: number): number {
    const { problem, options, partialResult } = this.context;
    const size = problem.nodes.length;
    if (!this.isFactorizationDue) return 0;
    // Branching is competitive with a certificate at 40 nodes, but not at 100.
    const allowance = 50 + (partialResult.member ? (size / 11.5) ** 5 : size ** 2 / 10);
    return options.first || usedPauses < allowance
      ? FACTORIZATION_SHARE
      : this.scheduler.has(this.lookaheadTask)
        ? 2 * MINOR_SHARE
        : 1 / FACTORIZATION_SHARE;
  }

  private acceptGraph(task: Task<BitMatrix>, graph: BitMatrix): boolean {
    const { scheduler, filter } = this;
    this.hasYieldedGraph = true;
    if (task !== this.mainTask) {
      this.session.creditLookahead();
      this.context.partialResult.member ??= graph.clone();
      return filter.acceptOtherGraph(graph);
    }
    if (scheduler.has(this.factorizationTask)) scheduler.cancel(this.factorizationTask);
    const isTracking = filter.mainKeys.size <= MAX_TRACKED_GRAPHS && scheduler.has(this.lookaheadTask);
    return filter.acceptMainGraph(graph, isTracking);
  }

  private restartMainSearch(provingTask: Task<BitMatrix>): void {
    // The main search is quick within a certificate's bounds.
    if (provingTask === this.factorizationTask) this.cancelLookahead();
    this.scheduler.cancel(this.factorizationTask);
    this.mainTask.coroutine.return(undefined);
    this.mainTask.coroutine = this.mainSearch.start();
    this.filter.recordRestart();
  }

  private cancelLookahead(): void {
    this.scheduler.cancel(this.lookaheadTask);
  }

  /** Cancels the tasks that can no longer help, and shares a class member that one of them has found. */
  private updateTasks(): void {
    const { context, session, scheduler, mainSearch } = this;
    const { partialResult, verifier } = context;
    if (mainSearch.hasFoundGraph?.()) scheduler.cancel(this.factorizationTask);
    if (mainSearch.hasFinalBounds?.() || this.filter.mainKeys.size > MAX_TRACKED_GRAPHS) this.cancelLookahead();
    if (this.guidedTask && !scheduler.has(this.lookaheadTask)) scheduler.cancel(this.guidedTask);
    if (this.hasYieldedGraph || !this.isFactorizationDue) return;
    const leaf = session.takeLeaf();
    if (leaf && verifier.isClassMember(leaf)) partialResult.member ??= leaf;
    const { member } = partialResult;
    if (!member) return;
    context.run.progress.found ??= 1;
    session.suggestGraph(member);
    if (this.guidedTask || !this.lookahead.isListing || !scheduler.has(this.lookaheadTask)) return;
    this.guidedTask = {
      coroutine: this.lookahead.listNear(member),
      getShare: () => (scheduler.has(this.factorizationTask) ? MINOR_SHARE : 1),
    };
    scheduler.add(this.guidedTask);
  }
}

/** Runs `mainSearch` with lookahead, factorization and the certificate, and yields each graph of the class once. */
export function runPortfolio(context: SolveContext, session: SolverSession, mainSearch: MainSearch): GraphSearch {
  return context.isNearest || !context.options.narrow
    ? mainSearch.start()
    : new Portfolio(context, session, mainSearch).run();
}
