import type { Coroutine } from '../../core/coroutine.ts';
import { type Support, sortAscending } from '../models/layout.ts';
import type { GraphFit, GraphFitter } from './graph-fitter.ts';
import type { Proposal } from './quadratic.ts';
import { getCandidateCount, QuadraticNeighborhood } from './quadratic.ts';
import { TUNING } from './tuning.ts';

/** `bic` ignores the constraints, so that a search can pass through infeasible graphs. */
export type Criterion = 'bic' | 'score';

/** Dropping a parameter, adding one, or both, with the predicted change in the criterion. */
export interface Move {
  dropped?: number;
  added?: number;
  change: number;
}

const getToggles = ({ dropped, added }: Move): number[] => [added, dropped].filter((index) => index !== undefined);

function applyMove(support: Iterable<number>, { dropped, added }: Omit<Move, 'change'>): Support {
  return sortAscending(new Set([...support, ...(added === undefined ? [] : [added])])).filter(
    (index) => index !== dropped,
  );
}

/** The moves that are predicted to change `criterion` by less than `margin`, best first. */
export function listMoves(
  fits: GraphFitter,
  neighborhood: QuadraticNeighborhood,
  criterion: Criterion,
  margin: number,
  includesSwaps = true,
): Move[] {
  const { constraints, layout } = fits;
  const support = [...neighborhood.included];
  const selfLoopCount = fits.countSelfLoops(support);
  const needsConstraintCheck = criterion === 'score' && fits.needsConstraintCheck;
  const currentPenalty = needsConstraintCheck ? constraints.computePenalty(fits.getCells(support)) : 0;
  const excluded = [...neighborhood.fit.support, ...neighborhood.candidates].filter(
    (index) => !neighborhood.included.has(index),
  );
  const moves: Move[] = [];
  for (const dropped of [undefined, ...support.filter((index) => !fits.required.has(index))]) {
    const otherSelfLoopCount = selfLoopCount - (layout.isSelf[dropped as number] ?? 0);
    const removedPenalty = dropped === undefined ? 0 : fits.getPenalty(dropped, otherSelfLoopCount);
    for (const added of dropped === undefined ? excluded : includesSwaps ? [undefined, ...excluded] : [undefined]) {
      let change =
        neighborhood.predictChange(dropped, added) -
        removedPenalty +
        (added === undefined ? 0 : fits.getPenalty(added, otherSelfLoopCount));
      if (!(change - currentPenalty < margin)) continue;
      if (needsConstraintCheck) {
        change += constraints.computePenalty(fits.getCells(applyMove(support, { dropped, added }))) - currentPenalty;
        fits.evaluator.totalCost += 500 * support.length;
      }
      if (change < margin) moves.push({ dropped, added, change });
    }
  }
  fits.evaluator.totalCost +=
    150 * (includesSwaps ? support.length * excluded.length : support.length + excluded.length);
  return moves.sort((a, b) => a.change - b.change);
}

/**
 * Applies the best predicted moves while they improve `criterion`. Removals come first, as their predictions are more
 * reliable.
 */
function* applyGreedyMoves(
  fits: GraphFitter,
  neighborhood: QuadraticNeighborhood,
  criterion: Criterion,
): Coroutine<number[]> {
  const toggles: number[] = [];
  for (let additions = 0; additions < 2 + fits.layout.n / 2;) {
    const singleMoves = listMoves(fits, neighborhood, criterion, -0.01, false);
    const move = singleMoves.find(({ added }) => added === undefined) ?? singleMoves[0];
    if (!move || toggles.filter((index) => index === (move.added ?? move.dropped)).length > 1) break;
    if (move.added !== undefined) additions++;
    for (const index of getToggles(move)) neighborhood.toggleParameter(index);
    toggles.push(...getToggles(move));
    if (fits.evaluator.shouldYield()) yield;
  }
  return toggles;
}

/** Fits from the Newton step or from the current parameters, whichever has the lower objective value. */
function* fitProposal(
  fits: GraphFitter,
  from: GraphFit,
  { support, start, inverseHessian }: Proposal,
): Coroutine<GraphFit> {
  const { evaluator, layout } = fits;
  if (!inverseHessian) return yield* fits.fitSupport(support, start);
  const [newtonStart, currentStart] = [start, from.parameters].map((parameters) => {
    const masked = parameters.slice();
    for (const index of layout.optional) masked[index] = 0;
    for (const index of support) masked[index] = parameters[index];
    return { kept: masked, value: evaluator.evaluate(masked) };
  });
  return yield* fits.trySupport(
    support,
    newtonStart.value < currentStart.value ? newtonStart.kept : currentStart.kept,
    60,
    inverseHessian,
  );
}

/**
 * The fit with one edge reversed, a move too large for the quadratic approximation. `undefined` if the reversal is not
 * allowed.
 */
function* fitReversed(fits: GraphFitter, fit: GraphFit, cell: number): Coroutine<GraphFit | undefined> {
  const { layout, required, allowed } = fits;
  const dropped = fit.support.filter((index) => layout.cells[index] === cell);
  const added = dropped.map((index) => layout.getReverseParameter(index));
  if (dropped.some((index) => required.has(index)) || !added.every((index) => allowed.includes(index)))
    return undefined;
  if (added.every((index) => fit.support.includes(index))) return undefined;
  const start = fit.parameters.slice();
  for (const [k, index] of added.entries())
    start[index] ||= start[dropped[k]] * Math.min(2, layout.scales[index] / layout.scales[dropped[k]]);
  const support = sortAscending(new Set([...fit.support.filter((index) => !dropped.includes(index)), ...added]));
  return yield* fits.trySupport(support, start, 60);
}

/** The multiplications needed to compute the quadratic approximation at a fit. */
export function estimateHessianCost(fits: GraphFitter, { support }: Pick<GraphFit, 'support'>): number {
  const candidates = Math.min(getCandidateCount(fits), fits.allowed.length - support.length);
  const size = fits.layout.free.length + support.length + candidates;
  return (fits.smooth?.information?.estimateCost(size) ?? fits.evaluator.cost * size) + TUNING.sweepCost * size ** 3;
}

const neighborhoodCache = new WeakMap<GraphFit, QuadraticNeighborhood>();

/** Cached per fit, since both the last step of a search and the posterior probabilities need it. */
export function* getNeighborhood(fits: GraphFitter, fit: GraphFit): Coroutine<QuadraticNeighborhood> {
  const neighborhood = neighborhoodCache.get(fit) ?? (yield* new QuadraticNeighborhood(fits, fit).computeHessian());
  neighborhoodCache.set(fit, neighborhood);
  return neighborhood;
}

function* improveFit(fits: GraphFitter, fit: GraphFit, criterion: Criterion): Coroutine<GraphFit | undefined> {
  const neighborhood = yield* getNeighborhood(fits, fit);
  neighborhoodCache.delete(fit);
  /** Fits the graph after `toggles`, which are already applied, and undoes them unless the criterion improves. */
  function* tryToggles(toggles: number[]): Coroutine<GraphFit | undefined> {
    const next = yield* fitProposal(fits, fit, neighborhood.createProposal());
    if (!(next[criterion] < fit[criterion] - 0.01)) {
      for (const index of toggles.reverse()) neighborhood.toggleParameter(index);
      return undefined;
    }
    if (estimateHessianCost(fits, next) > TUNING.hessianReuseCost) {
      neighborhood.reuseForFit(next);
      neighborhoodCache.set(next, neighborhood);
    }
    return next;
  }
  const greedyToggles = yield* applyGreedyMoves(fits, neighborhood, criterion);
  let next = greedyToggles.length > 0 ? yield* tryToggles(greedyToggles) : undefined;
  for (const move of next ? [] : listMoves(fits, neighborhood, criterion, 1).slice(0, TUNING.maxRefittedMoves)) {
    for (const index of getToggles(move)) neighborhood.toggleParameter(index);
    next = yield* tryToggles(getToggles(move));
    if (next) break;
  }
  if (!next) neighborhoodCache.set(fit, neighborhood);
  return next;
}

/**
 * Adds, drops and swaps parameters while `criterion` improves, until `budget` more multiplications are spent or the gain
 * that can still be expected falls short of `target`.
 */
export function* searchStepwise(
  fits: GraphFitter,
  start: GraphFit,
  criterion: Criterion,
  budget: number,
  target = Infinity,
): Coroutine<GraphFit> {
  const costLimit = fits.evaluator.totalCost + budget;
  let fit = start;
  const rowFactor = Math.max(1, fits.objective.rowCount / TUNING.referenceRowCount);
  let maxGain = TUNING.maxStepwiseGainPerNode * fits.layout.n * rowFactor;
  while (fit[criterion] - maxGain < target && fits.evaluator.totalCost < costLimit) {
    const next = yield* improveFit(fits, fit, criterion);
    if (!next) break;
    maxGain = TUNING.maxRemainingGainRatio * (fit[criterion] - next[criterion]);
    fit = next;
  }
  return fit;
}

/**
 * Tries reversing each edge whose direction is ambiguous, the most ambiguous first, and keeps the reversals that
 * improve the score.
 */
export function* reverseEdges(fits: GraphFitter, start: GraphFit, budget: number): Coroutine<GraphFit> {
  const { layout } = fits;
  const neighborhood = yield* getNeighborhood(fits, start);
  const costLimit = fits.evaluator.totalCost + budget;
  const estimateReversalCost = (index: number): number =>
    neighborhood.isCovered(layout.getReverseParameter(index))
      ? neighborhood.predictChange(index, layout.getReverseParameter(index))
      : (start.parameters[index] / layout.scales[index]) ** 2;
  const edges = start.support
    .filter((index) => layout.getReverseParameter(index) >= 0)
    .map((index) => [layout.cells[index], estimateReversalCost(index)]);
  let fit = start;
  for (const cell of new Set(edges.sort((a, b) => a[1] - b[1]).map(([edgeCell]) => edgeCell))) {
    if (fits.evaluator.totalCost >= costLimit) break;
    const reversedFit = yield* fitReversed(fits, fit, cell);
    if (reversedFit && reversedFit.score < fit.score - 0.01) fit = reversedFit;
  }
  return fit;
}
