import { computeKnowledgeBounds } from '../../solvers/propagation/bounds.ts';
import type { BitMatrix } from '../core/bit-matrix.ts';
import type { Coroutine } from '../core/coroutine.ts';
import { applyIntervention } from '../core/intervention.ts';
import type { Problem } from '../core/problem.ts';
import type { SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';

/** Runs `coroutines` round-robin, and returns the result of the first to finish. */
function* raceCoroutines<Result>(coroutines: Coroutine<Result>[]): Coroutine<Result> {
  for (;;) {
    for (const coroutine of coroutines) {
      const step = coroutine.next();
      if (step.done) return step.value;
    }
    yield;
  }
}

/** Waits for a class member from propagation, which may find one before factorization does. */
function* waitForMember({ partialResult }: SolveContext): Coroutine<BitMatrix> {
  while (!partialResult.member) yield;
  return partialResult.member;
}

/**
 * The problem reduced to its sparsest measurement that allows rate 2, without knowledge. Any solution of it can yield a
 * certificate.
 */
function createRelaxedProblem(problem: Problem): Problem | undefined {
  if (problem.constraints.length === 0 && problem.measurements.length === 1) return undefined;
  const [sparsestMeasurement] = problem.measurements
    .filter(({ rates }) => rates.includes(2))
    .sort((a, b) => a.directed.allowed.count() - b.directed.allowed.count());
  return sparsestMeasurement && { ...problem, measurements: [{ ...sparsestMeasurement, rates: [2] }], constraints: [] };
}

/** Tries to certify bounds for each measurement that `graph` matches at rate 2. Returns true if it obtained any. */
function* certifyMeasurements(
  { problem, verifier, run }: SolveContext,
  session: SolverSession,
  graph: BitMatrix,
): Coroutine<boolean> {
  let isCertified = false;
  for (const [index, measurement] of problem.measurements.entries()) {
    if (!verifier.findMatchingRates(graph, measurement).includes(2)) continue;
    const { certifyBounds } = yield* run.loadModule(import('../../solvers/certificate/certify.ts'));
    const bounds = yield* certifyBounds(applyIntervention(graph, measurement.removedEdges), measurement);
    if (bounds) session.addProvenBounds(index, 2, bounds);
    isCertified ||= bounds !== undefined;
  }
  return isCertified;
}

/** Finds a class member, stores it in `partialResult.member`, and tries to derive certified edge bounds from it. */
export function* findAndCertify(context: SolveContext, session: SolverSession): Coroutine {
  const { problem, options, verifier, partialResult, run } = context;
  const { canFactorize, findGraph } = yield* run.loadModule(import('../../solvers/factorization/find.ts'));
  if (!canFactorize(problem)) return;
  const { seed } = options;
  const bounds = computeKnowledgeBounds(problem.nodes.length, problem.constraints, problem.measurements);
  if (!bounds.certain.isSubsetOf(bounds.possible)) return;
  const memberSearches = [waitForMember(context), findGraph(problem, { seed, bounds })];
  const relaxedProblem = createRelaxedProblem(problem);
  const graph = yield* raceCoroutines(
    relaxedProblem ? [...memberSearches, findGraph(relaxedProblem, { seed })] : memberSearches,
  );
  if (verifier.isClassMember(graph)) {
    partialResult.member ??= graph;
    // Pauses so that the caller can report the member.
    yield;
  }
  if (!(yield* certifyMeasurements(context, session, graph))) partialResult.member ??= yield* memberSearches[1];
}

/** For a stopped run: the member found by factorization, if any, followed by the class members near it. */
export async function getKnownMembers(context: SolveContext): Promise<BitMatrix[]> {
  const { member } = context.partialResult;
  return member ? (await import('./nearby.ts')).findNearbyMembers(context, member) : [];
}
