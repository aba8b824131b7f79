import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import { GraphVerifier } from '../../src/core/graph-verifier.ts';
import type { Problem } from '../../src/core/problem.ts';
import { CandidateGraph } from './candidate.ts';
import { collectEdgeConstraints, type EdgeConstraint } from './edge-constraints.ts';
import { PartitionedKnowledge } from './knowledge.ts';
import { OPTIMISATIONS, type Optimisations } from './optimisations.ts';
import { groupIntoLevels } from './pairs.ts';
import { computeBranchingFactor, planLevels } from './plan.ts';
import { pruneDomains } from './precompute.ts';
import { type SearchStatistics, TreeSearch } from './search.ts';
import { StepCounter } from './step-counter.ts';
import { createTarget, type Target } from './target.ts';

export interface BacktrackOptions {
  optimisations?: Partial<Optimisations>;
  /** Updated in place during the search. */
  statistics?: SearchStatistics;
}

/** Under the dynamic order most searches end within this many pauses, sooner than a precomputation would. */
const PRECOMPUTE_AFTER_PAUSES = 40;

/** The paper's MSL algorithm for one problem. Consecutive searches can share a `stepCounter`. */
export class Backtracker {
  private readonly problem: Problem;
  private readonly optimizations: Optimisations;
  private readonly statistics: SearchStatistics;
  private readonly stepCounter: StepCounter;
  private readonly knowledge: PartitionedKnowledge;

  constructor(
    problem: Problem,
    { optimisations: overrides = {}, statistics = {} }: BacktrackOptions,
    stepCounter = new StepCounter(),
  ) {
    this.problem = problem;
    this.optimizations = Object.fromEntries(
      OPTIMISATIONS.map((name) => [name, overrides[name] ?? true]),
    ) as Optimisations;
    this.statistics = statistics;
    this.stepCounter = stepCounter;
    this.knowledge = new PartitionedKnowledge(problem.nodes.length);
    statistics.searchNodes ??= 0;
  }

  /** Tries each choice of one rate for each measurement. A graph is listed under the lowest rates that it matches. */
  *enumerateGraphs(): GraphSearch {
    const { stepCounter, knowledge } = this;
    const { nodes, measurements, constraints } = this.problem;
    for (const { rule } of constraints) {
      knowledge.addRule(rule);
      if (stepCounter.shouldPause(50)) yield;
    }
    const rateIndices = measurements.map(() => 0);
    let verifier: GraphVerifier | undefined;
    do {
      const rates = measurements.map((measurement, index) => measurement.rates[rateIndices[index]]);
      const lowerRateMeasurements = measurements
        .map((measurement, index) => ({ ...measurement, rates: measurement.rates.slice(0, rateIndices[index]) }))
        .filter((measurement) => measurement.rates.length > 0);
      const verificationSteps =
        lowerRateMeasurements.reduce((sum, measurement) => sum + 8 * Math.max(...measurement.rates), 1) *
        measurements[0].directed.allowed.data.length;
      for (const graph of this.enumerateAtRates(rates)) {
        if (!graph) {
          yield;
          continue;
        }
        if (stepCounter.shouldPause(nodes.length + knowledge.leafRules.stepCount + verificationSteps)) yield;
        if (!knowledge.leafRules.isSatisfiedBy(graph)) continue;
        const isDuplicate = lowerRateMeasurements.some((measurement) => {
          verifier ??= new GraphVerifier(this.problem);
          return verifier.findMatchingRates(graph, measurement).length > 0;
        });
        if (!isDuplicate) yield graph;
      }
    } while (advanceRateIndices(rateIndices, this.problem));
  }

  /** Figure 4's measure: log10 of the product of the directed levels' branching factors, at the first rates. */
  *computeLogSearchSpace(): Coroutine<number> {
    const targets = yield* this.createTargets(this.problem.measurements.map(({ rates }) => rates[0]));
    const candidate = yield* this.createRootCandidate(targets);
    if (!candidate) return -Infinity;
    let logSize = 0;
    for (const level of yield* planLevels(candidate, yield* this.collectConstraints(targets), this.optimizations)) {
      if (!level[0].isBidirected) logSize += Math.log10(yield* computeBranchingFactor(level, candidate));
    }
    return logSize;
  }

  private *enumerateAtRates(rates: number[]): GraphSearch {
    const { optimizations } = this;
    const targets = yield* this.createTargets(rates);
    const candidate = yield* this.createRootCandidate(targets);
    if (!candidate) return;
    const constraints = yield* this.collectConstraints(targets);
    const search = new TreeSearch(candidate, this.knowledge.pruningRules, this.statistics);
    if (!optimizations.dynamic) {
      yield* search.enumerateGraphs((yield* planLevels(candidate, constraints, optimizations)).flat(), false);
      return;
    }
    yield* groupIntoLevels(constraints, optimizations, this.stepCounter);
    const graphs = search.enumerateGraphs(constraints, true);
    yield* optimizations.precompute
      ? interleaveCoroutine(graphs, this.precomputeDomains(targets, constraints), PRECOMPUTE_AFTER_PAUSES)
      : graphs;
  }

  /** Prunes the domains of a running search, using a separate candidate and copies of `constraints`. */
  private *precomputeDomains(targets: Target[], constraints: EdgeConstraint[]): Coroutine {
    const candidate = (yield* this.createRootCandidate(targets)) as CandidateGraph;
    const constraintCopies = yield* this.collectConstraints(targets);
    for (const [index, constraintCopy] of constraintCopies.entries()) {
      // A domain is narrowed in place, so the search sees each step.
      constraintCopy.domain = constraints[index].domain = new Int32Array(candidate.wordsPerRow).fill(-1);
      if (this.stepCounter.shouldPause(20 + candidate.wordsPerRow)) yield;
    }
    yield* pruneDomains(candidate, constraintCopies);
  }

  private *createTargets(rates: number[]): Coroutine<Target[]> {
    const targets: Target[] = [];
    for (const [index, measurement] of this.problem.measurements.entries())
      targets.push(yield* createTarget(measurement, rates[index], this.stepCounter));
    return targets;
  }

  private collectConstraints(targets: Target[]): Coroutine<EdgeConstraint[]> {
    return collectEdgeConstraints(
      targets.filter(({ rate }) => rate > 1),
      this.stepCounter,
    );
  }

  /** A candidate with the edges required by knowledge or measured at rate 1. Undefined if they conflict. */
  private *createRootCandidate(targets: Target[]): Coroutine<CandidateGraph | undefined> {
    const { stepCounter } = this;
    if (stepCounter.shouldPause(500 + targets[0].children.data.length)) yield;
    const candidate = new CandidateGraph(this.problem.nodes.length, targets, this.optimizations.lemmas, stepCounter);
    if (stepCounter.shouldPause(targets[0].children.data.length)) yield;
    const rate1Targets = targets.filter(({ rate }) => rate === 1);
    for (const target of rate1Targets) {
      const children = target.removedEdges?.clone().unionWith(target.children) ?? target.children;
      for (let node = 0; node < children.size; node++) {
        candidate.restrictChildren(node, children.data, node * children.wordsPerRow);
        if (stepCounter.shouldPause(0)) yield;
      }
    }
    // Forbid edges before adding any, since `forbidEdge` does not remove an added edge.
    if (!(yield* this.knowledge.applyToCandidate(candidate))) return undefined;
    for (const { from, to, isBidirected, target } of yield* collectEdgeConstraints(rate1Targets, stepCounter)) {
      if (isBidirected || target.removedEdges?.has(from, to) || !candidate.addEdge(from, to)) return undefined;
      if (stepCounter.shouldPause(0)) yield;
    }
    return candidate;
  }
}

/** Runs `search`. After `delayPauses` pauses, advances `backgroundWork` once per pause until it completes. */
function* interleaveCoroutine(search: GraphSearch, backgroundCoroutine: Coroutine, delayPauses: number): GraphSearch {
  let pauseCount = 0;
  for (const graph of search) {
    yield graph;
    if (!graph && ++pauseCount > delayPauses && !backgroundCoroutine.next().done) yield;
  }
}

/** Increments `rateIndices` as a mixed-radix counter. Returns false after the last combination. */
function advanceRateIndices(rateIndices: number[], { measurements }: Problem): boolean {
  for (const [index, { rates }] of measurements.entries()) {
    if (++rateIndices[index] < rates.length) return true;
    rateIndices[index] = 0;
  }
  return false;
}

/** Yields each graph of the equivalence class once, by the paper's MSL algorithm. See docs/internals.md. */
export function enumerateByBacktracking(problem: Problem, options: BacktrackOptions = {}): GraphSearch {
  return new Backtracker(problem, options).enumerateGraphs();
}
