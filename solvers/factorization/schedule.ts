import type { Coroutine, GraphSearch } from '../../src/core/coroutine.ts';
import type { EdgeBounds, Problem } from '../../src/core/problem.ts';
import type { Random } from '../../src/core/random.ts';
import { type Annealer, computeMedianWeight } from '../local-search/annealer.ts';
import {
  computeEvidence,
  computeNonEdgeRatio,
  type Evidence,
  listRateHypotheses,
  type MeasurementGroup,
} from './evidence.ts';
import { RestartStrategies } from './restart-strategies.ts';
import type { FactorizationTuning } from './tuning.ts';
import { Workspace } from './workspace.ts';

type RestartStrategy = (evidence: Evidence[]) => GraphSearch;

/** Runs the restart strategies indefinitely, and passes the lowest-cost graphs to `annealer.refineGraph`. */
export function* runRestartSchedule(
  annealer: Annealer,
  problem: Problem,
  bounds: EdgeBounds,
  random: Random,
  tuning: FactorizationTuning,
): Coroutine {
  const workspace = new Workspace(problem.nodes.length, random);
  const strategies = new RestartStrategies(workspace, tuning, random, bounds);
  const medianWeight = computeMedianWeight(problem);
  const rateHypotheses = listRateHypotheses(problem.measurements);
  // Rebuilt graphs are ranked separately, or they would outrank every graph from a new start.
  const costHistory: Record<'fresh' | 'rebuilt', number[]> = { fresh: [], rebuilt: [] };

  function* runHypothesis(
    strategy: RestartStrategy,
    groups: MeasurementGroup[],
    kind: keyof typeof costHistory,
  ): Coroutine {
    for (const graph of strategy(groups.map((group) => computeEvidence(workspace, group, medianWeight)))) {
      if (graph) {
        const costs = costHistory[kind];
        const cost = annealer.moveTo(graph);
        costs.push(cost);
        if (costs.filter((previousCost) => previousCost < cost).length <= tuning.refineFraction * costs.length)
          yield* annealer.refineGraph(graph, kind === 'fresh');
      }
      yield;
    }
  }

  function* runStrategy(strategy: RestartStrategy, kind: keyof typeof costHistory = 'fresh'): Coroutine {
    for (const groups of rateHypotheses) yield* workspace.runInScope(runHypothesis(strategy, groups, kind));
  }

  // Sparse graphs need many short runs, and dense graphs few long runs.
  const shortRunRatio = Math.min(tuning.maxShortRunRatio, computeNonEdgeRatio(problem.measurements));
  for (
    let stepCount = tuning.longSteps, pendingShortRuns = 1;
    ;
    stepCount = Math.ceil(stepCount * tuning.stepGrowthFactor)
  ) {
    for (; pendingShortRuns >= 1; pendingShortRuns--) {
      yield* runStrategy((evidence) => strategies.searchFromStars(evidence, tuning.shortDescent, tuning.shortSteps));
      yield* runStrategy((evidence) => strategies.searchFromSelfLoops(evidence));
      for (let rebuild = 0; rebuild < tuning.rebuildCount; rebuild++)
        yield* runStrategy((evidence) => strategies.searchByRebuilding(evidence, annealer.bestGraph), 'rebuilt');
    }
    yield* runStrategy((evidence) => strategies.searchFromStars(evidence, tuning.longDescent, stepCount));
    pendingShortRuns += (shortRunRatio * stepCount) / (tuning.shortSteps + tuning.selfLoopSteps);
  }
}
