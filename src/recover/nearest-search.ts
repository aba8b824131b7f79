import { Annealer } from '../../solvers/local-search/annealer.ts';
import type { Bounds } from '../../solvers/propagation/bounds.ts';
import { generatePartialSolutions } from '../../solvers/propagation/partial-solutions.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { Coroutine } from '../core/coroutine.ts';
import { filterObservational } from '../core/intervention.ts';
import { createSeededRandom } from '../core/random.ts';
import type { Incumbents } from './incumbents.ts';
import type { SolveContext } from './solve-context.ts';

/** Tests vary these, so that factorization also runs on graphs small enough for brute force. */
export const NEAREST_SEARCH_PARAMETERS = {
  /**
   * Up to this value of node count × rate, annealing without a start graph finds the optimum as quickly as
   * factorization.
   */
  maxAnnealingOnlySize: 28,
  /** Up to this node count, annealing needs no start graphs from propagation either. */
  maxNodesWithoutGuesses: 20,
  /** Below this budget, in pauses, the factorization module is not worth loading. */
  minFactorizationPauses: 200,
  /** The budget is multiplied by 1 + n² / this value, so that the first factorization attempt fits in it. */
  pairsPerBudget: 150_000,
  /** The number of factorization time slices per time slice of plain annealing. */
  factorizationSlices: 4,
  /** The best cost is confirmed once this many independent runs have ended at it. */
  requiredConfirmations: 4,
};

/**
 * Offers graphs of decreasing cost to the incumbents, from factorization and from annealing. It proves no lower bound.
 */
export class NearestSearch {
  private readonly context: SolveContext;
  private readonly incumbents: Incumbents;
  private readonly bounds: Bounds;
  private readonly annealers: Annealer[] = [];
  /** A round-robin schedule of non-terminating coroutines, each repeated once per time slice. */
  private readonly schedule: Coroutine[] = [];
  private sliceIndex = 0;

  constructor(context: SolveContext, incumbents: Incumbents, bounds: Bounds) {
    this.context = context;
    this.incumbents = incumbents;
    this.bounds = bounds;
  }

  get isConfirmed(): boolean {
    const { bestCost = Infinity } = this.context.partialResult;
    return this.annealers.some(
      (annealer) =>
        annealer.confirmationCount >= NEAREST_SEARCH_PARAMETERS.requiredConfirmations && annealer.bestCost <= bestCost,
    );
  }

  *start(budget: { pauses: number }, initialGraph?: BitMatrix): Coroutine {
    const { context, bounds } = this;
    const { problem, options, run } = context;
    const { seed = 1 } = options;
    const size = problem.nodes.length;
    const rate = Math.max(...problem.measurements.flatMap(({ rates }) => rates));
    this.scheduleAnnealer(1, (annealer) => this.anneal(annealer, initialGraph));
    if (
      rate === 1 ||
      size * rate <= NEAREST_SEARCH_PARAMETERS.maxAnnealingOnlySize ||
      context.maxPauses < NEAREST_SEARCH_PARAMETERS.minFactorizationPauses
    )
      return;
    const { canFactorize, supplyCandidates } = yield* run.loadModule(import('../../solvers/factorization/find.ts'));
    if (!canFactorize(problem)) return;
    budget.pauses += (context.maxPauses * size ** 2) / NEAREST_SEARCH_PARAMETERS.pairsPerBudget;
    this.scheduleAnnealer(NEAREST_SEARCH_PARAMETERS.factorizationSlices, (annealer) =>
      supplyCandidates(annealer, problem, { seed, bounds }),
    );
  }

  /** Runs the next scheduled coroutine until its next pause. */
  step(): void {
    this.schedule[this.sliceIndex++ % this.schedule.length].next();
  }

  private scheduleAnnealer(sliceCount: number, createCoroutine: (annealer: Annealer) => Coroutine): void {
    const { context, incumbents, bounds } = this;
    const random = createSeededRandom(context.options.seed ?? 1);
    const annealer = new Annealer(context.problem, bounds, random, (graph) => incumbents.offer(graph, context));
    this.annealers.push(annealer);
    this.schedule.push(...Array(sliceCount).fill(createCoroutine(annealer)));
  }

  private *anneal(annealer: Annealer, initialGraph?: BitMatrix): Coroutine {
    const { bounds } = this;
    if (initialGraph) yield* annealer.polishGraph(initialGraph);
    for (const measurement of bounds.possible.size > NEAREST_SEARCH_PARAMETERS.maxNodesWithoutGuesses
      ? filterObservational(this.context.problem.measurements)
      : []) {
      for (const rate of measurement.rates) {
        for (const startGraph of generatePartialSolutions({ bounds, measurement, rate }))
          yield* startGraph ? annealer.polishGraph(startGraph) : [undefined];
      }
    }
    for (;;) {
      yield* annealer.runAnnealing();
      // Runs on a tiny graph end without a pause.
      if (annealer.confirmationCount >= NEAREST_SEARCH_PARAMETERS.requiredConfirmations) yield;
    }
  }
}
