import type { CostBoundEncoder } from '../../encodings/formula.ts';
import { computeMedianWeight, MAX_SEARCHED_NODES } from '../../solvers/local-search/annealer.ts';
import { computeKnowledgeBounds } from '../../solvers/propagation/bounds.ts';
import { narrowWithinCost } from '../../solvers/propagation/branch-and-bound.ts';
import { MAX_BRANCH_AND_BOUND_NODES } from '../../solvers/propagation/branch-state.ts';
import { liftBounds, projectBounds } from '../../solvers/propagation/intervention.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import { checkGraph } from '../core/check-graph.ts';
import { TRUE } from '../core/circuit.ts';
import { BudgetExhaustedError, type Coroutine, PAUSES_PER_EFFORT, runWithBudget } from '../core/coroutine.ts';
import { InputError } from '../core/errors.ts';
import { indexNodes, toBitMatrix } from '../core/graph.ts';
import { COST_SCALE } from '../core/limits.ts';
import { computeCostStep, computeMaxMismatchCount, toExactProblem } from './costs.ts';
import type { Incumbents } from './incumbents.ts';
import { NearestSearch } from './nearest-search.ts';
import { decodeGraph, type LoadedClass, type SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';

/** Above this gate count, building the formula takes longer than a proof justifies. An exact formula may have more. */
const MAX_GATES = 1_000_000;
/**
 * Each mismatched pair multiplies the proof length. Above this count, a large formula only takes time from the local
 * search.
 */
const MAX_TRACTABLE_MISMATCHES = 12;
const MAX_GATES_IF_INTRACTABLE = 50_000;

type CostBoundedClass = LoadedClass & { encodeBound: CostBoundEncoder; maxCost: number };

/** Finds the least cost by local search, and proves it by SAT. */
class CostOptimizer {
  private readonly context: SolveContext;
  private readonly session: SolverSession;
  private readonly incumbents: Incumbents;
  private readonly costIncrement: number;
  private readonly typicalCost: number;

  private loadedClass?: CostBoundedClass | 'empty' | 'too large';

  constructor(context: SolveContext, session: SolverSession, incumbents: Incumbents) {
    this.context = context;
    this.session = session;
    this.incumbents = incumbents;
    this.costIncrement = computeCostStep(context.problem);
    this.typicalCost = computeMedianWeight(context.problem);
  }

  private get bestCost(): number {
    return this.context.partialResult.bestCost ?? Infinity;
  }

  private get isProvenOptimal(): boolean {
    return this.context.partialResult.lowerBound >= this.bestCost;
  }

  /**
   * The class of graphs within `costMargin` of the minimum cost, or `undefined` if no graph satisfies the knowledge.
   */
  *run(): Coroutine<CostBoundedClass | undefined> {
    const { context, session } = this;
    const { problem, options, costMargin } = context;
    const bounds = computeKnowledgeBounds(problem.nodes.length, problem.constraints, []);
    const nodeIndices = indexNodes(problem.nodes);
    for (const { directed } of options.guesses ?? [])
      this.offerGraph(toBitMatrix(checkGraph({ nodes: problem.nodes, directed }).directed, nodeIndices));
    const [initialGraph] = this.incumbents.getGraphs();
    this.offerGraph(bounds.certain);
    // The exact search is far faster than local search on a large graph that has no error.
    if (!this.isProvenOptimal)
      yield* runWithBudget(this.testBound(0, 0), Math.min(session.budget.pauses, PAUSES_PER_EFFORT) / 4);
    if (this.bestCost === Infinity) {
      const searchSpace = yield* session.narrow({ ...problem, measurements: [] });
      const loadedClass = searchSpace && session.open(yield* session.encode(problem, searchSpace));
      this.loadedClass = undefined;
      if (!loadedClass || !(yield* loadedClass.oracle.isSatisfiable())) return undefined;
      this.offerGraph(decodeGraph(loadedClass.formula, loadedClass.oracle.model));
    }
    if (!this.isProvenOptimal) {
      if (problem.nodes.length > MAX_SEARCHED_NODES) {
        throw new InputError(
          `No graph fits exactly, and the search for the nearest graph supports at most ${MAX_SEARCHED_NODES} nodes. Solve a subset of the nodes.`,
        );
      }
      const search = new NearestSearch(context, this.incumbents, bounds);
      yield* search.start(session.budget, initialGraph);
      yield* this.interleaveSearchAndProof(search);
    }
    const maxCost = this.bestCost + costMargin;
    const loadedClass = yield* this.loadUpToCost(maxCost);
    if (typeof loadedClass !== 'object') throw new BudgetExhaustedError();
    return { ...loadedClass, assumptions: maxCost === 0 ? [] : [loadedClass.encodeBound(maxCost)] };
  }

  private get usesBranchAndBound(): boolean {
    const { problem, options } = this.context;
    const [{ rates }, ...otherMeasurements] = problem.measurements;
    return (
      options.narrow !== false &&
      problem.nodes.length <= MAX_BRANCH_AND_BOUND_NODES &&
      otherMeasurements.length === 0 &&
      String(rates) === '2'
    );
  }

  private *runOnSessionBudget<Result>(coroutine: Coroutine<Result>): Coroutine<Result> {
    for (let step = coroutine.next(); ; step = coroutine.next()) {
      if (step.done) return step.value;
      if (--this.session.budget.pauses <= 0) throw new BudgetExhaustedError();
      yield;
    }
  }

  private offerGraph(graph: BitMatrix): void {
    this.incumbents.offer(graph, this.context);
  }

  /**
   * Alternates local search and proof. The proof starts once the search has run as long without improvement as it took
   * to find the last one, since a proof from a poor upper bound is wasted.
   */
  private *interleaveSearchAndProof(search: NearestSearch): Coroutine {
    const { run, partialResult, problem } = this.context;
    const { budget } = this.session;
    let proof = this.proveOptimality();
    let lastImprovement = 0;
    for (let iteration = 1; !this.isProvenOptimal; iteration++) {
      const previousCost = this.bestCost;
      const isSearching = !search.isConfirmed || this.loadedClass === 'too large';
      if (isSearching) search.step();
      if (isSearching && --budget.pauses <= 0) throw new BudgetExhaustedError();
      if (this.bestCost < previousCost) {
        proof.return();
        proof = this.proveOptimality();
        lastImprovement = iteration;
      }
      const isProving = (!isSearching || iteration > 2 * lastImprovement + problem.nodes.length) && !proof.next().done;
      if (!isSearching && !isProving && !this.isProvenOptimal) throw new BudgetExhaustedError();
      run.progress = {
        stage: `cost from ${partialResult.lowerBound / COST_SCALE} to ${this.bestCost / COST_SCALE}`,
        fraction: partialResult.lowerBound / this.bestCost,
      };
      yield;
    }
    proof.return();
  }

  private *proveOptimality(): Coroutine {
    const { costIncrement } = this;
    const { partialResult, costMargin } = this.context;
    while (!this.isProvenOptimal) {
      const { bestCost } = this;
      // Each higher bound costs several times as much to refute as the previous one, so the low bounds are nearly free.
      const bound =
        bestCost - partialResult.lowerBound <= bestCost / 3
          ? bestCost - costIncrement
          : partialResult.lowerBound + costIncrement * Math.floor(bestCost / costIncrement / 8);
      // One formula can be reused for all bounds, but branch and bound is faster with a lower bound value.
      yield* this.testBound(bound, this.usesBranchAndBound ? bound : bestCost + costMargin);
      if (this.loadedClass === 'too large') return;
    }
  }

  /** Raises the lower bound above `bound`, or finds a graph of cost ≤ `bound`. */
  private *testBound(bound: number, maxCost: number): Coroutine {
    const loadedClass = yield* this.loadUpToCost(maxCost);
    if (loadedClass === 'too large') return;
    if (loadedClass !== 'empty' && (yield* loadedClass.oracle.isSatisfiable([loadedClass.encodeBound(bound)])))
      this.offerGraph(decodeGraph(loadedClass.formula, loadedClass.oracle.model));
    else this.context.partialResult.lowerBound = bound + this.costIncrement;
  }

  /** Loads the graphs of cost ≤ `ceiling` into a solver. */
  private *loadUpToCost(maxCost: number): Coroutine<CostBoundedClass | 'empty' | 'too large'> {
    if (typeof this.loadedClass === 'object' && this.loadedClass.maxCost === maxCost) return this.loadedClass;
    this.loadedClass = undefined;
    this.loadedClass = yield* this.encodeUpToCost(maxCost);
    return this.loadedClass;
  }

  private *encodeUpToCost(maxCost: number): Coroutine<CostBoundedClass | 'empty' | 'too large'> {
    const { session } = this;
    const { problem } = this.context;
    const exactProblem = toExactProblem(problem, maxCost);
    let searchSpace = yield* session.narrow(exactProblem);
    if (searchSpace && maxCost > 0 && this.usesBranchAndBound) {
      const [measurement] = problem.measurements;
      const { removedEdges } = measurement;
      const bounds = yield* this.runOnSessionBudget(
        narrowWithinCost(projectBounds(searchSpace, removedEdges), measurement, maxCost, this.typicalCost),
      );
      searchSpace = bounds && { ...searchSpace, ...liftBounds(bounds, searchSpace, removedEdges) };
    }
    if (!searchSpace) return 'empty';
    const { size } = searchSpace.possible;
    const rate = Math.max(...searchSpace.rates.flat());
    const witnessCount = (rate * searchSpace.possible.count()) ** 2 / (2 * size);
    // The sum has a term for each pair that can mismatch, and counts up to about the number of mismatches that
    // `ceiling` allows.
    const mismatchCount = Math.min(maxCost / this.typicalCost, computeMaxMismatchCount(problem, maxCost));
    const isIntractable =
      rate > 1 && Math.min(mismatchCount, this.bestCost / this.typicalCost) > MAX_TRACTABLE_MISMATCHES;
    const maxGates = maxCost === 0 ? 5 * MAX_GATES : isIntractable ? MAX_GATES_IF_INTRACTABLE : MAX_GATES;
    if (witnessCount + Math.min(witnessCount, 3 * size * size) * mismatchCount > maxGates) return 'too large';
    const formula = yield* session.encode(exactProblem, searchSpace);
    // At cost 0 the measurements are hard constraints, whose formula is smaller and faster to count.
    if (maxCost === 0) yield* formula.requireMeasurements(searchSpace.rates);
    const encodeBound =
      maxCost === 0 ? () => TRUE : yield* formula.encodeCostBound(problem, maxCost, searchSpace.rates);
    return { ...session.open(formula), encodeBound, maxCost };
  }
}

export function loadNearestClass(
  context: SolveContext,
  session: SolverSession,
  incumbents: Incumbents,
): Coroutine<CostBoundedClass | undefined> {
  session.budget.pauses = context.maxPauses;
  return new CostOptimizer(context, session, incumbents).run();
}
