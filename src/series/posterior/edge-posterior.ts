import type { Coroutine } from '../../core/coroutine.ts';
import { type Cells, reverseCell } from '../models/constraints.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import { exp } from '../numeric/kernels.ts';
import { addScaled, sumValues } from '../numeric/matrix.ts';
import { SELECTION } from '../search/budgets.ts';
import type { GraphFit, GraphFitter } from '../search/graph-fitter.ts';
import type { QuadraticNeighborhood } from '../search/quadratic.ts';
import { listMoves, type Move } from '../search/stepwise.ts';

/** Single moves use a much larger cutoff, so that improbable edges are still ranked. */
const MAX_MOVE_SCORE_GAP = 200;

/**
 * Extra penalty on an edge whose gain is below its penalty, since true effects are rarely so small. Set by calibration.
 */
const WEAK_EDGE_PENALTY = 2;

export const computeOdds = (scoreGap: number): number => exp(-Math.max(-30, scoreGap) / 2);

const subtractIndices = (a: number[], b: number[]): number[] => {
  const excluded = new Set(b);
  return a.filter((index) => !excluded.has(index));
};

/** The single move between two fits, or `undefined` if there is none. */
function findSingleMove(from: GraphFit, to: GraphFit): Move | undefined {
  const [dropped, added] = [subtractIndices(from.support, to.support), subtractIndices(to.support, from.support)];
  return dropped.length < 2 && added.length < 2
    ? { dropped: dropped[0], added: added[0], change: to.score - from.score }
    : undefined;
}

/** The moves from the best fit, with the fitted score change where available and otherwise the predicted one. */
function collectMoves(
  fits: GraphFitter,
  neighborhood: QuadraticNeighborhood | undefined,
  otherFits: GraphFit[],
): Move[] {
  const best = fits.best as GraphFit;
  const moves = new Map<string, Move>();
  const addMove = (move: Move): void => void moves.set(`${move.dropped} ${move.added}`, move);
  if (neighborhood) {
    const { constraints: rules } = fits;
    const selfLoopCount = fits.countSelfLoops(best.support);
    // The search already refitted every move predicted to improve the score, and none did.
    for (const move of [
      ...listMoves(fits, neighborhood, 'score', SELECTION.maxAveragedScoreGap),
      ...listMoves(fits, neighborhood, 'score', MAX_MOVE_SCORE_GAP, false),
    ])
      addMove({ ...move, change: Math.max(move.change, 0.5) });
    for (const added of rules.hasComplexRules ? [] : fits.allowed) {
      if (neighborhood.isCovered(added)) continue;
      addMove({ added, change: Math.max(4, fits.getPenalty(added, selfLoopCount) - neighborhood.estimateGain(added)) });
    }
  }
  for (const fit of otherFits) {
    const move = findSingleMove(best, fit);
    if (move) addMove(move);
  }
  return [...moves.values()];
}

/**
 * The posterior near the best fit. Each included parameter forms a group of mutually exclusive alternatives with its
 * removal and its replacements; each excluded parameter may also be added independently.
 */
function computeLocalPosterior(fits: GraphFitter, moves: Move[]): EdgePosterior {
  const { layout } = fits;
  const { n } = layout;
  const best = fits.best as GraphFit;
  const [totals, additionOdds] = [new Float64Array(layout.size).fill(1), new Float64Array(layout.size)];
  for (const { dropped, added, change } of moves)
    if (dropped === undefined) additionOdds[added as number] = computeOdds(change + WEAK_EDGE_PENALTY);
  // Only the odds of a swap beyond those of its separate removal and addition are counted.
  const removalOdds = new Map(
    moves.filter(({ added }) => added === undefined).map(({ dropped, change }) => [dropped, computeOdds(change)]),
  );
  const computeExcessOdds = ({ dropped, added, change }: Move): number =>
    added === undefined
      ? computeOdds(change)
      : Math.max(0, computeOdds(change) - (removalOdds.get(dropped) ?? 0) * additionOdds[added]) /
        (1 + additionOdds[added]);
  for (const move of moves) if (move.dropped !== undefined) totals[move.dropped] += computeExcessOdds(move);
  const [absenceProbabilities, reversalProbabilities] = [new Float64Array(n * n).fill(1), new Float64Array(n * n)];
  // The terms of a group are mutually exclusive, so their edge probabilities add.
  const probabilitiesByGroup = new Map<number, Map<number, number>>();
  const addProbability = (group: number, index: number, probability: number): void => {
    const probabilities = probabilitiesByGroup.getOrInsertComputed(group, () => new Map());
    for (const cell of layout.getEdges(index)) probabilities.set(cell, (probabilities.get(cell) ?? 0) + probability);
  };
  for (const index of best.support) addProbability(index, index, 1 / totals[index]);
  for (const move of moves) {
    const { dropped, added } = move;
    if (added === undefined) continue;
    const probability =
      dropped === undefined
        ? additionOdds[added] / (1 + additionOdds[added])
        : computeExcessOdds(move) / totals[dropped];
    addProbability(dropped ?? added, added, probability);
    if (
      dropped !== undefined &&
      layout.cells[dropped] >= 0 &&
      layout.cells[added] === reverseCell(n, layout.cells[dropped])
    )
      reversalProbabilities[layout.cells[added]] = reversalProbabilities[layout.cells[dropped]] =
        probability / totals[dropped];
  }
  for (const probabilities of probabilitiesByGroup.values())
    for (const [cell, probability] of probabilities) absenceProbabilities[cell] *= Math.max(0, 1 - probability);
  const edges = absenceProbabilities.map((probability) => 1 - probability);
  for (const cell of fits.constraints.required) edges[cell] = 1;
  // An edge and its reverse are independent, except for the probability of the swap between them.
  const links = edges.map((probability, cell) => {
    const reverseProbability = edges[reverseCell(n, cell)];
    return Math.min(
      1,
      probability + reverseProbability - probability * reverseProbability + reversalProbabilities[cell],
    );
  });
  return { edges, links };
}

/** Copies the posterior, with probability 0 or 1 at the cells where `otherCells` differs from `best`. */
function shiftPosterior({ edges, links }: EdgePosterior, n: number, best: Cells, otherCells: Cells): EdgePosterior {
  const shiftedPosterior: EdgePosterior = { edges: edges.slice(), links: links.slice() };
  const changedCells = [...subtractIndices(best, otherCells), ...subtractIndices(otherCells, best)];
  for (const cell of changedCells) shiftedPosterior.edges[cell] = Number(otherCells.includes(cell));
  for (const cell of changedCells) {
    const [forward, backward] = [shiftedPosterior.edges[cell], shiftedPosterior.edges[reverseCell(n, cell)]];
    shiftedPosterior.links[cell] = shiftedPosterior.links[reverseCell(n, cell)] =
      forward + backward - forward * backward;
  }
  return shiftedPosterior;
}

/** The total odds of the swaps from `best` toward `otherFit`. They neighbor both fits and are counted with `best`. */
function sumIntermediateOdds(moves: Move[], best: GraphFit, otherFit: GraphFit): number {
  const [droppedTerms, addedTerms] = [
    subtractIndices(best.support, otherFit.support),
    subtractIndices(otherFit.support, best.support),
  ];
  const intermediateMoves = moves.filter(
    ({ dropped, added }) => droppedTerms.includes(dropped ?? -1) && addedTerms.includes(added ?? -1),
  );
  return sumValues(intermediateMoves.map(({ change }) => computeOdds(change)));
}

export function mixPosteriors(components: EdgePosterior[], weights: number[]): EdgePosterior {
  const total = sumValues(weights);
  const mixed: EdgePosterior = { edges: components[0].edges.map(() => 0), links: components[0].links.map(() => 0) };
  for (const [index, { edges, links }] of components.entries()) {
    addScaled(mixed.edges, weights[index] / total, edges);
    addScaled(mixed.links, weights[index] / total, links);
  }
  return mixed;
}

/**
 * The edge posterior under one model, over the neighbors of the best graph and the other modes that the search visited.
 * `neighborhood` is centered on the best fit.
 */
export function* computeEdgePosterior(
  fits: GraphFitter,
  neighborhood: QuadraticNeighborhood | undefined,
): Coroutine<EdgePosterior> {
  const best = fits.best as GraphFit;
  const otherFits = fits.getFitsWithin(Infinity).filter((fit) => fit.support.join() !== best.support.join());
  const moves = collectMoves(fits, neighborhood, otherFits);
  const localPosterior = computeLocalPosterior(fits, moves);
  yield;
  const modes = [best];
  for (const fit of otherFits)
    if (fit.score < best.score + SELECTION.maxAveragedScoreGap && !modes.some((mode) => findSingleMove(mode, fit)))
      modes.push(fit);
  const components = modes.map(({ cells }) => shiftPosterior(localPosterior, fits.layout.n, best.cells, cells));
  return mixPosteriors(
    components,
    modes.map((mode) => computeOdds(mode.score - best.score) / (1 + sumIntermediateOdds(moves, best, mode))),
  );
}
