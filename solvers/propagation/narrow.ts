import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds, Problem } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import { type Bounds, computeKnowledgeBounds, tightenBounds, widenBounds } from './bounds.ts';
import { type Cube, type CubeResult, partitionIntoCubes, solveCubes } from './cubes.ts';
import { liftBounds, projectBounds, projectCubes } from './intervention.ts';
import { probeEdges } from './probe.ts';
import { type PropagationProblem, Propagator } from './propagator.ts';
import { RootPortfolio } from './root-portfolio.ts';
import { type SplitReport, Splitter } from './split.ts';

export interface NarrowedBounds extends Bounds {
  /** For each measurement, the rates that are not ruled out. */
  rates: number[][];
}

/** Bounds on the intervened graphs that match one measurement at `rate`. Undefined `bounds` mean that there are none. */
export interface ProvenBounds {
  measurementIndex: number;
  rate: number;
  bounds: EdgeBounds | undefined;
}

export interface NarrowOptions {
  /** Pause limit on splitting at each rate. */
  pauses: number;
  report: SplitReport;
  provenBounds?: ProvenBounds[];
  /** Restricts the search to these cubes. */
  cubes?: Cube[];
  /** Equivalent of `solveCubes` on worker threads. */
  conquer?: (propagationProblem: PropagationProblem, cubes: Cube[], maxPauses: number) => Coroutine<CubeResult>;
}

/** Cubes under a poor root cost far more than threads gain, so the search is sequential until a root is reliable. */
function createParallelizationCheck({ budget }: Splitter, portfolio: RootPortfolio): () => boolean {
  return () => budget.pauseCount >= tuning.minParallelPauses && portfolio.shouldParallelize;
}

function* narrowAtRate(
  propagationProblem: PropagationProblem,
  { pauses: maxPauses, report, cubes, conquer: conquerCubes }: NarrowOptions,
): Coroutine<EdgeBounds | undefined> {
  const propagator = yield* Propagator.create(propagationProblem);
  if (!propagator) return undefined;
  const portfolio = new RootPortfolio(propagator);
  const splitter = new Splitter(propagator, report, portfolio);
  const { budget } = splitter;
  const pauseLimit = Math.min(maxPauses, budget.maxPauses);
  const mergeLeafBounds = (bounds?: EdgeBounds): EdgeBounds | undefined =>
    bounds ? widenBounds(splitter.bounds, bounds) : splitter.bounds;
  const searchCubes = (partition: Cube[], cubePauseLimit: number, rootBounds: EdgeBounds): Coroutine<CubeResult> =>
    conquerCubes
      ? conquerCubes(
          {
            ...propagationProblem,
            bounds: { ...propagationProblem.bounds, ...rootBounds },
            knownSolution: report.knownSolution,
          },
          partition,
          cubePauseLimit,
        )
      : solveCubes(propagator, partition, cubePauseLimit, report);

  if (cubes) {
    if (!propagator.propagate()) return undefined;
    const { ended: isComplete, bounds } = yield* searchCubes(cubes, pauseLimit, propagator.assignment.getEdgeBounds());
    if (isComplete) return bounds;
  } else {
    for (let isParallel = conquerCubes !== undefined; ;) {
      const shouldStop = isParallel ? createParallelizationCheck(splitter, portfolio) : undefined;
      const isDone = yield* splitter.search(pauseLimit - budget.pauseCount, 0, shouldStop);
      if (isDone || !propagator.propagate()) return splitter.bounds;
      if (!isParallel || budget.isExhausted || budget.pauseCount >= pauseLimit) break;
      const rootBounds = propagator.assignment.getEdgeBounds();
      const partition = yield* partitionIntoCubes(propagator, portfolio.getBestNeighborhood(), tuning.cubeCount);
      const cubePauseLimit =
        (tuning.maxOverrunFactor * portfolio.estimateRemainingNodes() * budget.pauseCount) / splitter.stepCount;
      const result = yield* searchCubes(partition, cubePauseLimit, rootBounds);
      if (result.ended) return mergeLeafBounds(result.bounds);
      // A cube that stopped below its pause limit would stop again.
      isParallel = result.pauses >= cubePauseLimit && result.pauses > 0;
      portfolio.penalizeBestRoot(tuning.maxOverrunFactor);
    }
  }
  return mergeLeafBounds((yield* probeEdges(propagator)) ? propagator.assignment.getEdgeBounds() : undefined);
}

/** Partitions the search space into cubes of similar estimated cost. The result is the same on every machine. */
export function* computeShardCubes(propagationProblem: PropagationProblem): Coroutine<Cube[]> {
  const propagator = yield* Propagator.create(propagationProblem);
  if (!propagator) return [[]];
  const portfolio = new RootPortfolio(propagator);
  const splitter = new Splitter(propagator, {}, portfolio);
  yield* splitter.search(tuning.shardRootPauses, 0, createParallelizationCheck(splitter, portfolio));
  return yield* partitionIntoCubes(
    (yield* Propagator.create(propagationProblem)) as Propagator,
    portfolio.getBestNeighborhood(),
    tuning.cubeCount,
  );
}

/** Bounds on the edges of every graph in the equivalence class, or `undefined` if the class is proven empty. */
export function* narrowBounds(
  { nodes, measurements, constraints }: Problem,
  options: NarrowOptions,
): Coroutine<NarrowedBounds | undefined> {
  let bounds = computeKnowledgeBounds(nodes.length, constraints, measurements);
  if (!bounds.certain.isSubsetOf(bounds.possible)) return undefined;
  const rates: number[][] = measurements.map(() => []);
  // A sparse measurement says the most, and its bounds speed up the others.
  const measurementsBySparsity = [...measurements.entries()].sort(
    ([, a], [, b]) => a.directed.allowed.count() - b.directed.allowed.count(),
  );
  for (const [index, measurement] of measurementsBySparsity) {
    const { removedEdges } = measurement;
    const intervenedBounds = projectBounds(bounds, removedEdges);
    const cubes = options.cubes && projectCubes(options.cubes, removedEdges);
    let union: EdgeBounds | undefined;
    for (const rate of measurement.rates) {
      const proof = options.provenBounds?.findLast(
        (proven) => proven.measurementIndex === index && proven.rate === rate,
      );
      if (proof && !proof.bounds) continue;
      const rateBounds = proof?.bounds ? tightenBounds(intervenedBounds, proof.bounds) : intervenedBounds;
      const narrowedBounds = yield* narrowAtRate({ bounds: rateBounds, measurement, rate }, { ...options, cubes });
      if (!narrowedBounds) continue;
      rates[index].push(rate);
      union = widenBounds(union, narrowedBounds);
    }
    if (!union) return undefined;
    bounds = { ...bounds, ...liftBounds(union, bounds, removedEdges) };
  }
  return { ...bounds, rates };
}
