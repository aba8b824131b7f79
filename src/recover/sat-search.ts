import type { CostBoundEncoder, Formula } from '../../encodings/formula.ts';
import { enumerateMinimalModels, enumerateModels } from '../../solvers/enumerate.ts';
import { countUnassignedEdges } from '../../solvers/propagation/bounds.ts';
import { tuning } from '../../solvers/tuning.ts';
import type { Literal } from '../core/circuit.ts';
import type { Coroutine, GraphSearch } from '../core/coroutine.ts';
import { Incumbents } from './incumbents.ts';
import { loadNearestClass } from './nearest.ts';
import { decodeGraph, decodeGraphs, type LoadedClass, type SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';

/**
 * Encodes the exact class. Returns the formula, and a match literal for each rate that propagation has not excluded.
 */
export function* encodeClass(
  { problem, partialResult }: SolveContext,
  session: SolverSession,
): Coroutine<{ formula: Formula; rates: number[][]; matches: Literal[][] } | undefined> {
  const searchSpace = yield* session.narrow(problem);
  partialResult.impossibleRates = problem.measurements.map(({ rates }, index) =>
    rates.filter((rate) => !searchSpace?.rates[index].includes(rate)),
  );
  if (!searchSpace) return undefined;
  // This pause lets lookahead list a small class before the formula is written.
  if (session.hasLookahead && countUnassignedEdges(searchSpace) >= tuning.minLookaheadEdges) yield;
  const formula = yield* session.encode(problem, searchSpace);
  return { formula, rates: searchSpace.rates, matches: yield* formula.requireMeasurements(searchSpace.rates) };
}

/** Loads the class into a solver. Returns `undefined` if it is already known to be empty. */
export function* loadClass(
  context: SolveContext,
  session: SolverSession,
  incumbents = new Incumbents(),
): Coroutine<(LoadedClass & { encodeBound?: CostBoundEncoder }) | undefined> {
  if (context.isNearest) {
    const nearestClass = yield* loadNearestClass(context, session, incumbents);
    // Enumerating or counting the nearest graphs can take even longer and runs partly outside the solver, so the run is
    // limited too.
    context.run.remainingPauses = Math.min(context.run.remainingPauses, context.maxPauses);
    return nearestClass;
  }
  const encoded = yield* encodeClass(context, session);
  if (!encoded) return undefined;
  const loadedClass = session.open(encoded.formula);
  context.run.progress = { stage: 'solving' };
  if (context.problem.measurements.every(({ rates }) => rates.length === 1)) return loadedClass;
  for (const [index, matches] of encoded.matches.entries()) {
    for (const [rateIndex, match] of matches.entries()) {
      if (!(yield* loadedClass.oracle.isSatisfiable([match])))
        context.partialResult.impossibleRates[index].push(encoded.rates[index][rateIndex]);
    }
  }
  return loadedClass;
}

/** Enumerates the class by ascending cost, so that a truncated list contains the lowest-cost graphs. */
function* enumerateByCost(
  context: SolveContext,
  { formula, oracle, assumptions }: LoadedClass,
  encodeBound: CostBoundEncoder,
): GraphSearch {
  const { verifier, isNearest } = context;
  const computeModelCost = (): number => {
    const graph = decodeGraph(formula, oracle.model);
    return isNearest ? verifier.computeCost(graph) : verifier.computePenalty(graph);
  };
  let minCost = isNearest ? context.partialResult.lowerBound : 0;
  while (yield* oracle.isSatisfiable(assumptions)) {
    let levelCost = computeModelCost();
    while (levelCost > minCost && (yield* oracle.isSatisfiable([...assumptions, encodeBound(levelCost - 1)])))
      levelCost = computeModelCost();
    const levelLiteral = encodeBound(levelCost);
    yield* decodeGraphs(formula, enumerateModels(oracle, [...assumptions, levelLiteral]));
    formula.circuit.require([-levelLiteral]);
    minCost = levelCost + 1;
  }
}

/**
 * Enumerates the graphs that `context` requests, by SAT. With `isOrderedByCost` they come by ascending cost.
 */
export function* searchBySat(
  context: SolveContext,
  session: SolverSession,
  isOrderedByCost: boolean,
  incumbents?: Incumbents,
): GraphSearch {
  const loadedClass = yield* loadClass(context, session, incumbents);
  if (!loadedClass) return;
  const { formula, oracle, assumptions } = loadedClass;
  const { problem } = context;
  if (context.options.minimal) yield* decodeGraphs(formula, enumerateMinimalModels(oracle, assumptions));
  else if (isOrderedByCost) {
    const maxPenalty = problem.preferences.reduce((sum, { cost }) => sum + cost, 0);
    const encodeBound = loadedClass.encodeBound ?? (yield* formula.encodeCostBound(problem, maxPenalty));
    yield* enumerateByCost(context, loadedClass, encodeBound);
  } else yield* decodeGraphs(formula, enumerateModels(oracle, assumptions));
}
