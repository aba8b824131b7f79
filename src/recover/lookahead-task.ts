import { supportsLookahead } from '../../solvers/lookahead/limits.ts';
import type { LookaheadSearch } from '../../solvers/lookahead/search.ts';
import { computeKnowledgeBounds } from '../../solvers/propagation/bounds.ts';
import { projectBounds, projectCubes } from '../../solvers/propagation/intervention.ts';
import type { PropagationProblem } from '../../solvers/propagation/propagator.ts';
import { tuning } from '../../solvers/tuning.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../core/coroutine.ts';
import type { EdgeBounds, Measurement } from '../core/problem.ts';
import type { SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';

type SearchClass = typeof LookaheadSearch;

/** Searches the sparsest measurement by lookahead, at each of its rates. */
export class LookaheadTask {
  /** True while the task yields the graphs of the class. If it ends so, it has yielded all of them. */
  isListing: boolean;
  /** True while worker threads do the search. */
  isWaiting = false;
  private readonly context: SolveContext;
  private readonly session: SolverSession;
  private readonly measurement: Measurement;
  private search?: LookaheadSearch;
  private rejectedCount = 0;

  /** `acceptsGraphs` means that the caller wants a short list in any order. */
  constructor(context: SolveContext, session: SolverSession, acceptsGraphs: boolean) {
    const { measurements } = context.problem;
    this.context = context;
    this.session = session;
    [this.measurement] = measurements.toSorted((a, b) => a.directed.allowed.count() - b.directed.allowed.count());
    this.isListing =
      acceptsGraphs &&
      context.options.solver === 'auto' &&
      !this.measurement.removedEdges &&
      measurements.every(({ rates }) => rates.length === 1);
  }

  /** The rates that the kernels support. */
  get rates(): number[] {
    return this.measurement.rates.filter((rate) => supportsLookahead(this.context.problem.nodes.length, rate));
  }

  get isStalled(): boolean {
    return this.search?.isStalled ?? false;
  }

  /** Gives the session the bounds at each rate. */
  *run(): GraphSearch {
    const { LookaheadSearch: searchClass } = yield* this.loadSolver();
    for (const rate of this.rates) {
      const bounds = yield* this.searchRate(searchClass, this.createProblem(rate));
      this.session.addProvenBounds(this.context.problem.measurements.indexOf(this.measurement), rate, bounds);
    }
  }

  /** Lists the graphs nearest to the class member `guide` in the search tree, which may fill a list without a proof. */
  *listNear(guide: BitMatrix): GraphSearch {
    const { LookaheadSearch: searchClass } = yield* this.loadSolver();
    const search = yield* searchClass.create(this.createProblem(this.rates[0]));
    if (!search) return;
    search.isListing = true;
    for (const graph of search.searchCube([], guide)) {
      if (search.pauseCount > tuning.maxGuidedPauses || !this.isListing) return;
      if (!graph || this.acceptGraph(graph)) yield graph;
    }
  }

  private loadSolver(): Coroutine<{ LookaheadSearch: SearchClass }> {
    return this.context.run.loadModule(import('../../solvers/lookahead/search.ts'));
  }

  private createProblem(rate: number): PropagationProblem {
    const { measurement } = this;
    const { nodes, constraints, measurements } = this.context.problem;
    const bounds = this.session.narrowedBounds ?? computeKnowledgeBounds(nodes.length, constraints, measurements);
    return { bounds: projectBounds(bounds, measurement.removedEdges), measurement, rate };
  }

  /** Filters by the knowledge and the other measurements. If they reject too many graphs, listing is left to SAT. */
  private acceptGraph(graph: BitMatrix): boolean {
    const { problem, verifier } = this.context;
    if ((problem.constraints.length === 0 && problem.measurements.length === 1) || verifier.isClassMember(graph))
      return true;
    if (++this.rejectedCount > tuning.maxRejectedGraphs) this.isListing = false;
    return false;
  }

  private *searchRate(
    searchClass: SearchClass,
    problem: PropagationProblem,
  ): Generator<BitMatrix | undefined, EdgeBounds | undefined, undefined> {
    const { session } = this;
    const search = yield* searchClass.create(problem);
    this.search = search;
    if (!search) return undefined;
    search.isListing = this.isListing;
    const shardCubes = session.shardCubes && projectCubes(session.shardCubes, this.measurement.removedEdges);
    let conquer = session.createConquer('lookahead');
    try {
      for (const cube of shardCubes ?? [[]]) {
        for (const graph of search.searchCube(cube)) {
          if (!graph || this.acceptGraph(graph)) yield graph;
          search.isListing = this.isListing;
          if (!conquer || search.pauseCount < tuning.minParallelPauses || search.isStalled) continue;
          // The threads start from the root. If they stall, this search resumes.
          const partitioner = (yield* searchClass.create(problem)) as LookaheadSearch;
          const cubes = shardCubes ?? (yield* partitioner.partitionIntoCubes(tuning.cubeCount));
          this.isWaiting = true;
          const { ended: isComplete, bounds } = yield* conquer(problem, cubes, Number.MAX_SAFE_INTEGER);
          this.isWaiting = false;
          conquer = undefined;
          if (!isComplete) continue;
          this.isListing = false;
          return bounds;
        }
      }
      return search.bounds;
    } finally {
      session.lookaheadNodeCount += search.nodeCount;
    }
  }
}
