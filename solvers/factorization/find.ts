import { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import { GraphVerifier } from '../../src/core/graph-verifier.ts';
import { getInterventionKey } from '../../src/core/intervention.ts';
import type { EdgeBounds, Measurement, Problem } from '../../src/core/problem.ts';
import { createSeededRandom } from '../../src/core/random.ts';
import { Annealer, MAX_SEARCHED_NODES } from '../local-search/annealer.ts';
import { removeWeights } from '../local-search/mismatch.ts';
import { runRestartSchedule } from './schedule.ts';
import { DEFAULT_TUNING, type FactorizationTuning } from './tuning.ts';

/** Counts of longer walks carry little information on single edges, and could overflow. */
const MAX_FACTORIZATION_RATE = 8;

export interface FactorizationOptions {
  seed: number;
  bounds?: EdgeBounds;
  tuning?: Partial<FactorizationTuning>;
}

export function canFactorize({ nodes, measurements }: Problem): boolean {
  return nodes.length <= MAX_SEARCHED_NODES && measurements.some(({ rates }) => rates[0] <= MAX_FACTORIZATION_RATE);
}

/**
 * One factorization fits one graph, so it takes the measurements of a single intervention: the one that removes the
 * fewest edges. The annealer, whose cost includes all measurements, supplies the removed edges.
 */
function selectLeastIntervened(measurements: Measurement[]): Measurement[] {
  const countRemovedEdges = ([{ removedEdges }]: Measurement[]): number => removedEdges?.count() ?? 0;
  const groups = [...Map.groupBy(measurements, getInterventionKey).values()];
  return groups.sort((a, b) => countRemovedEdges(a) - countRemovedEdges(b))[0];
}

/** Passes the graphs of the factorization search to `annealer`. Never returns. */
export function* supplyCandidates(
  annealer: Annealer,
  problem: Problem,
  { seed, bounds, tuning }: FactorizationOptions & { bounds: EdgeBounds },
): Coroutine {
  const measurements = problem.measurements
    .map((measurement) => ({
      ...measurement,
      rates: measurement.rates.filter((rate) => rate <= MAX_FACTORIZATION_RATE),
    }))
    .filter(({ rates }) => rates.length > 0);
  yield* runRestartSchedule(
    annealer,
    { ...problem, measurements: selectLeastIntervened(measurements) },
    bounds,
    createSeededRandom(seed),
    {
      ...DEFAULT_TUNING,
      ...tuning,
    },
  );
}

/** Returns one graph of the equivalence class. Does not terminate if it finds none. */
export function* findGraph(problem: Problem, options: FactorizationOptions): Coroutine<BitMatrix> {
  const size = problem.nodes.length;
  const { bounds = { certain: new BitMatrix(size), possible: BitMatrix.createFull(size) } } = options;
  const unweightedProblem = { ...problem, measurements: removeWeights(problem.measurements), preferences: [] };
  const verifier = new GraphVerifier(problem);
  let solution: BitMatrix | undefined;
  const annealer = new Annealer(unweightedProblem, bounds, createSeededRandom(options.seed), (graph) => {
    if (!solution && verifier.isClassMember(graph)) solution = graph.clone();
  });
  const search = supplyCandidates(annealer, unweightedProblem, { ...options, bounds });
  for (search.next(); !solution; search.next()) yield;
  return solution;
}
