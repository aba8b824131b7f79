import type { LoadedSolver } from '../../solvers/load.ts';
import { BitMatrix } from '../core/bit-matrix.ts';
import { type GraphSearch, RunController, runSynchronously } from '../core/coroutine.ts';
import { CheckError, InputError } from '../core/errors.ts';
import { searchByBacktracking } from './backtracking-search.ts';
import { computeSortCost, crossCheck, getDefaultCheckPauses } from './cross-check.ts';
import { explainEmptyClass } from './explain.ts';
import { getKnownMembers } from './factorization-task.ts';
import { GraphStore } from './graph-store.ts';
import { Incumbents } from './incumbents.ts';
import { MAX_TRACKED_GRAPHS, runPortfolio } from './portfolio.ts';
import { searchBySat } from './sat-search.ts';
import { SolverSession } from './session.ts';
import { SolveContext } from './solve-context.ts';
import type { SolveSummary, Statistics } from './types.ts';
import { formatGraph, type GraphDetails, verifyGraph } from './verify-graph.ts';

const WORDS_PER_PAUSE = 20_000;
/** An abort must end the run within a second, so it keeps only the first graphs of a long list. */
const MAX_GRAPHS_AFTER_ABORT = 5000;

/** A verified graph. The matrix is valid until the next one is taken. */
export interface ClassMember {
  graph: BitMatrix;
  details: GraphDetails;
}

function rejectOptionsConflictingWithFirst({ options, isNearest }: SolveContext): void {
  const conflictingOption = isNearest ? 'nearest' : options.check ? 'check' : options.shard && 'shard';
  if (conflictingOption)
    throw new InputError(
      `"first" stops at one graph, but "${conflictingOption}" requires the whole class. Remove one of the two options.`,
    );
}

/** Enumerates an equivalence class with either engine, and yields it in sorted batches. */
export class ClassEnumerator {
  /** Set just before the last batch is yielded. */
  summary?: SolveSummary;
  readonly context: SolveContext;
  private readonly limit: number;
  private readonly store: GraphStore;
  private readonly maxBatchBytes: number;
  private readonly isEager: boolean;
  /** Whether graphs are ordered by a cost. */
  private readonly isRanked: boolean;
  private foundCount = 0;
  private emittedCount = 0;
  private isExhausted = false;
  /** The graph found by factorization, from when it is stored until the main search also yields it. */
  private earlyMember?: BitMatrix;

  /**
   * A list that exceeds `maxBatchBytes` is split into batches, each sorted separately. With `isEager`, a graph that is
   * found long before the rest is yielded immediately, as a separate batch.
   */
  constructor(context: SolveContext, maxBatchBytes: number, isEager = false) {
    const { options, problem, isNearest, costMargin } = context;
    if (options.first) rejectOptionsConflictingWithFirst(context);
    this.context = context;
    this.limit = options.first ? 1 : options.limit || Infinity;
    this.store = new GraphStore(problem.nodes.length);
    this.maxBatchBytes = maxBatchBytes;
    this.isEager = isEager;
    this.isRanked = !options.first && (isNearest ? costMargin > 0 : problem.preferences.length > 0);
  }

  /** Each batch must be consumed before the next is requested. */
  async *generateBatches(): AsyncGenerator<Iterable<ClassMember>, void> {
    const { context, store, limit, isRanked } = this;
    const { run, options, usesBacktracking } = context;
    const session = await context.startSession();
    const incumbents = new Incumbents();
    const statistics: Statistics = {};
    const isOrderedByCost = isRanked && !usesBacktracking && !options.minimal && !options.check && limit < Infinity;
    // In these cases the lowest-cost graphs, or the result of the cross-check, are known only after full enumeration.
    const needsFullEnumeration =
      options.check === true || (isRanked && !isOrderedByCost) || (context.isNearest && usesBacktracking);
    const search = usesBacktracking
      ? searchByBacktracking(context, statistics)
      : runPortfolio(context, session, {
          start: () => searchBySat(context, session, isOrderedByCost, incumbents),
          acceptsGraphs: limit <= MAX_TRACKED_GRAPHS && !needsFullEnumeration && !isRanked && !options.minimal,
        });
    try {
      for await (const _ of run.stream(this.collectGraphs(search, needsFullEnumeration))) {
        yield this.readMembers(await this.sortGraphs());
        store.clear();
      }
    } finally {
      Object.assign(statistics, session.close());
    }
    if (run.stopReason) await this.storePartialResults(incumbents);
    const order = await this.sortGraphs();
    this.summary = { ...(await this.createSummary(order, session)), statistics };
    yield this.readMembers(order);
  }

  private async createSummary(order: Int32Array, session: SolverSession): Promise<Omit<SolveSummary, 'statistics'>> {
    const { context, limit } = this;
    const { solver } = session;
    const { run, options } = context;
    const { first, minimal, check, guesses } = options;
    const hasAgreed =
      this.isExhausted && this.emittedCount === 0 && check !== false && (await this.runCrossCheck(order, solver));
    // A stop during the default cross-check skips only the cross-check.
    const stopReason = this.isExhausted && !check ? undefined : run.stopReason;
    const status =
      first && this.foundCount > 0 ? 'first' : (stopReason ?? (this.foundCount > limit ? 'limit' : 'complete'));
    const explanation = status === 'complete' && this.foundCount === 0 && (await explainEmptyClass(context, solver));
    const extraSettings = {
      limit: options.limit,
      first,
      minimal,
      ...(check !== undefined && { check }),
      ...(guesses && { guesses }),
    };
    return {
      ...context.createAnswer(session, extraSettings, status),
      count: Math.min(this.foundCount, limit),
      crossCheck: hasAgreed ? 'agreed' : 'skipped',
      ...explanation,
    };
  }

  /** Stores graphs until `limit` + 1 are found, and yields `true` whenever a batch is ready. */
  private *collectGraphs(
    search: GraphSearch,
    needsFullEnumeration: boolean,
  ): Generator<true | undefined, void, undefined> {
    const { run, options, partialResult, problem } = this.context;
    const acceptsAnyMember = !this.isRanked && !options.minimal;
    let wordCount = 0;
    for (const graph of search) {
      if (!graph) {
        if (partialResult.member && this.foundCount === 0 && acceptsAnyMember) {
          this.earlyMember = partialResult.member;
          this.storeGraph(this.earlyMember);
          if (options.first) return;
          if (this.isEager && !needsFullEnumeration) yield true;
        }
        yield;
        continue;
      }
      if (this.earlyMember?.equals(graph)) {
        this.earlyMember = undefined;
        continue;
      }
      if (this.foundCount === this.limit && !needsFullEnumeration) {
        this.foundCount++;
        return;
      }
      this.storeGraph(graph);
      if (options.first) return;
      run.progress = {
        stage: 'listing',
        found: this.foundCount,
        fraction: needsFullEnumeration ? undefined : this.foundCount / this.limit,
      };
      wordCount += graph.data.length + 10;
      if (!needsFullEnumeration && this.store.usedBytes > this.maxBatchBytes) yield true;
      else if (wordCount > WORDS_PER_PAUSE) {
        wordCount = 0;
        yield;
      }
    }
    if (this.earlyMember)
      throw new CheckError(
        `The search missed ${formatGraph(this.earlyMember, problem.nodes)}. This is a bug; please report it.`,
      );
    this.isExhausted = true;
  }

  /**
   * After a stop, if the main search yielded no graph: stores the incumbents, or the factorization's graph and its
   * neighbors.
   */
  private async storePartialResults(incumbents: Incumbents): Promise<void> {
    const { context, foundCount, earlyMember } = this;
    if (foundCount === 0) for (const graph of incumbents.getGraphs()) this.storeGraph(graph);
    if (foundCount > (earlyMember ? 1 : 0) || context.options.minimal) return;
    for (const graph of (await getKnownMembers(context)).slice(foundCount)) this.storeGraph(graph);
  }

  private async sortGraphs(): Promise<Int32Array> {
    const { store, context } = this;
    const sortCoroutine = store.sortIndices(() =>
      context.options.signal?.aborted ? MAX_GRAPHS_AFTER_ABORT : Infinity,
    );
    if (store.length <= MAX_GRAPHS_AFTER_ABORT) return runSynchronously(sortCoroutine);
    // The context's run may have been stopped, but its graphs must still be sorted, so a new controller is used.
    const order = (await new RunController({}).runToCompletion(sortCoroutine)) as Int32Array;
    if (order.length < store.length) {
      this.foundCount -= store.length - order.length;
      this.isExhausted = false;
      context.run.stopReason = 'interrupted';
    }
    return order;
  }

  private storeGraph(graph: BitMatrix): void {
    this.store.add(graph, computeSortCost(this.context, graph));
    this.foundCount++;
  }

  private *readMembers(order: Int32Array): Generator<ClassMember> {
    const graph = new BitMatrix(this.context.problem.nodes.length);
    for (let index = 0; index < order.length && this.emittedCount < this.limit; index++, this.emittedCount++) {
      yield { graph: this.store.read(order[index], graph), details: verifyGraph(graph, this.context) };
    }
  }

  private async runCrossCheck(order: Int32Array, solver: LoadedSolver): Promise<boolean | undefined> {
    const { problem, options, run, usesBacktracking } = this.context;
    // The other engine gets a separate partial result.
    const checkContext = new SolveContext(
      problem,
      { ...options, effort: options.check ? 'unlimited' : options.effort },
      run,
    );
    if (options.check) run.remainingPauses = Infinity;
    using session = new SolverSession(run, solver, {});
    const otherSearch = usesBacktracking
      ? searchBySat(checkContext, session, false)
      : searchByBacktracking(checkContext, {});
    run.progress = { stage: 'cross-checking' };
    const maxPauses = options.check ? Infinity : getDefaultCheckPauses(problem, this.context.isNearest);
    return await run.runToCompletion(crossCheck(this.context, this.store, order, otherSearch, maxPauses));
  }
}
