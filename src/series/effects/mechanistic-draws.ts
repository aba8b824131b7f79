import type { Coroutine } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import { reverseCell } from '../models/constraints.ts';
import type { Parameters } from '../models/layout.ts';
import { sampleNormal } from '../numeric/distributions.ts';
import { createZeroMatrix, dot, factorizeCholesky, range, sumValues } from '../numeric/matrix.ts';
import { computeOdds } from '../posterior/edge-posterior.ts';
import { listAveragedModels } from '../posterior/model-average.ts';
import { SELECTION } from '../search/budgets.ts';
import type { Candidate } from '../search/candidate.ts';
import { CustomSearchCandidate } from '../search/custom-search-candidate.ts';
import type { ModelSelection } from '../search/finalize.ts';
import type { GraphFit, GraphFitter } from '../search/graph-fitter.ts';
import type { Proposal, QuadraticNeighborhood } from '../search/quadratic.ts';
import { getNeighborhood, listMoves, type Move } from '../search/stepwise.ts';
import { drawSigns, listSignFlips } from './sign-flips.ts';
import type { DrawGroup, SystemDraw } from './types.ts';

/** The number of distinct fits of one model that get draws: each costs a Hessian. */
const MAX_MODES = { small: 6, large: 1 };
/** The search refitted the moves that were predicted to gain, so none gains more than this; an addition costs more. */
const MIN_MOVE_CHANGE = { removal: 0.5, addition: 2.5 };
/** A draw whose deviance exceeds the quadratic's prediction by this factor and margin is moved toward the mean. */
const DEVIANCE_LIMIT = { factor: 1.5, margin: 15, shrinkage: 0.7, attempts: 8 };
/** The number of graphs of a model with a custom search that are fitted. */
const MAX_CUSTOM_GRAPHS = 16;

interface Mode {
  candidate: Candidate;
  fit: GraphFit;
  odds: number;
}

/** The fits of `candidate` that no single move connects, with its odds shared among them. */
function listModes(candidate: Candidate, odds: number): Mode[] {
  const { fits, best, context } = candidate;
  const distinct = [best];
  const countMissing = (fit: GraphFit, other: GraphFit): number =>
    fit.support.filter((index) => !other.support.includes(index)).length;
  for (const fit of fits.getFitsWithin(SELECTION.maxAveragedScoreGap))
    if (distinct.every((mode) => countMissing(fit, mode) > 1 || countMissing(mode, fit) > 1)) distinct.push(fit);
  const modes = distinct.slice(0, context.isSmallProblem ? MAX_MODES.small : MAX_MODES.large);
  const weights = modes.map(({ score }) => computeOdds(score - best.score));
  return modes.map((fit, index) => ({ candidate, fit, odds: (odds * weights[index]) / sumValues(weights) }));
}

/** Draws a graph near the fit, each move by its own odds, and returns the quadratic's optimum for it. */
function drawProposal(fits: GraphFitter, neighborhood: QuadraticNeighborhood, moves: Move[], random: Random): Proposal {
  const toggles: number[] = [];
  for (const { dropped, added, change } of moves) {
    const odds = computeOdds(Math.max(change, MIN_MOVE_CHANGE[dropped === undefined ? 'addition' : 'removal']));
    const indices = [added, dropped].filter((index) => index !== undefined);
    if (random() * (1 + odds) < odds && !indices.some((index) => toggles.includes(index))) toggles.push(...indices);
  }
  const support = new Set(toggles).symmetricDifference(neighborhood.included);
  if (fits.constraints.computePenalty(fits.getCells([...support])) === Infinity) toggles.length = 0;
  for (const index of toggles) neighborhood.toggleParameter(index);
  const proposal = neighborhood.createProposal();
  for (const index of toggles.toReversed()) neighborhood.toggleParameter(index);
  for (const index of toggles) if (!support.has(index)) proposal.start[index] = 0;
  return proposal;
}

/** Two opposite draws from the Laplace approximation at `proposal`. */
function drawParameterPair(fits: GraphFitter, fit: GraphFit, proposal: Proposal, random: Random): Parameters[] {
  const { layout, dispersion, evaluator, signs } = fits;
  const { support, start, inverseHessian = createZeroMatrix(0) } = proposal;
  const active = [...layout.free, ...support];
  const factor = createZeroMatrix(active.length);
  if (Number.isNaN(factorizeCholesky(active.length, inverseHessian, factor))) factor.fill(0);
  const normals = Float64Array.from(active, () => sampleNormal(random));
  const shifts = active.map(
    (index, k) => Math.sqrt(2 * dispersion) * layout.scales[index] * dot(normals, factor.subarray(k * active.length)),
  );
  const allowance = dispersion * (DEVIANCE_LIMIT.factor * dot(normals, normals) + DEVIANCE_LIMIT.margin);
  const limit = Math.min(evaluator.evaluate(start), evaluator.evaluate(fit.parameters) + allowance) + allowance;
  return [1, -1].map((sign) => {
    for (let attempt = 0; attempt < DEVIANCE_LIMIT.attempts; attempt++) {
      const parameters = start.slice();
      for (const [k, index] of active.entries()) {
        parameters[index] += sign * DEVIANCE_LIMIT.shrinkage ** attempt * shifts[k];
        if (parameters[index] * signs[index] < 0) parameters[index] = 0;
      }
      if (evaluator.evaluate(parameters) < limit) return parameters;
    }
    return fit.parameters;
  });
}

/** A system that settles between rows, whose coefficients are all contemporaneous. */
function exportEquilibrium({ fits: { layout }, context }: Candidate, parameters: Parameters): SystemDraw {
  const { n } = layout;
  const terms = layout.optional
    .filter((index) => parameters[index] !== 0 && layout.cells[index] >= 0)
    .map((index): SystemDraw['terms'][number] => [
      layout.cells[index] % n,
      Math.floor(layout.cells[index] / n),
      0,
      parameters[index],
    ]);
  const [{ size }, [products]] = [context.sample.getMoments(1).groups[0], context.sample.getMoments(1).products];
  const noise = range(n).map((node): SystemDraw['noise'][number] => {
    const parents = terms.filter(([target]) => target === node);
    const weights = [[node, 1], ...parents.map(([, source, , value]) => [source, -value])];
    const variance = sumValues(weights.flatMap(([i, a]) => weights.map(([j, b]) => a * b * products[i * size + j])));
    return [node, node, Math.sqrt(Math.max(0, variance))];
  });
  return { terms, noise };
}

/** Draws graphs from the marginals of a custom search, and coefficients by their standard errors. */
function* drawCustomParameters(
  candidate: CustomSearchCandidate,
  count: number,
  random: Random,
): Coroutine<Parameters[]> {
  const { n } = candidate.fits.layout;
  const { edges, links } = candidate.posterior;
  const fitRandomGraph = () => {
    const cells = range(n * n)
      .filter((cell) => cell < reverseCell(n, cell))
      .flatMap((cell) => {
        const [uniform, reverse] = [random(), reverseCell(n, cell)];
        const hasReverse = uniform < links[cell] && uniform >= links[cell] - edges[reverse];
        return [...(uniform < edges[cell] ? [cell] : []), ...(hasReverse ? [reverse] : [])];
      });
    return candidate.fitReportedGraph(cells.sort((a, b) => a - b));
  };
  const fitted: ReturnType<typeof fitRandomGraph>[] = [];
  while (fitted.length < Math.min(count, MAX_CUSTOM_GRAPHS)) {
    fitted.push(fitRandomGraph());
    yield;
  }
  return range(count).map((draw) => {
    const { parameters, standardErrors } = fitted[draw % fitted.length];
    return parameters.map((value, index) => value && value + (standardErrors.get(index) ?? 0) * sampleNormal(random));
  });
}

function* drawParameters({ candidate, fit }: Mode, count: number, random: Random): Coroutine<Parameters[]> {
  if (candidate instanceof CustomSearchCandidate) return yield* drawCustomParameters(candidate, count, random);
  const { fits } = candidate;
  const neighborhood = yield* getNeighborhood(fits, fit);
  const moves = listMoves(fits, neighborhood, 'score', SELECTION.maxAveragedScoreGap);
  const draws: Parameters[] = [];
  while (draws.length < count) {
    draws.push(...drawParameterPair(fits, fit, drawProposal(fits, neighborhood, moves, random), random));
    yield;
  }
  return draws.slice(0, count);
}

function* drawGroup(mode: Mode, count: number, random: Random): Coroutine<DrawGroup> {
  const { candidate, fit } = mode;
  const { model, fits } = candidate;
  const { n } = fits.layout;
  const flips = listSignFlips(candidate, fit);
  const group: DrawGroup = { label: model.label, stateCount: n, stepsPerRow: 1, draws: [] };
  let openCount = 0;
  for (const parameters of yield* drawParameters(mode, count, random)) {
    const { shape, draw } = model.exportSystem?.(parameters) ?? { draw: exportEquilibrium(candidate, parameters) };
    openCount += Number(drawSigns(n, draw, flips, random));
    Object.assign(group, shape).draws.push(draw);
    yield;
  }
  return { ...group, hasOpenSigns: 2 * openCount > count };
}

/** `count` draws from the mechanistic models, shared among models and fits by their posterior odds. */
export function* drawMechanisticSystems(
  { ranking, chosen }: ModelSelection,
  count: number,
  random: Random,
): Coroutine<DrawGroup[]> {
  const modes = listAveragedModels(ranking).flatMap((candidate, index) =>
    listModes(index === 0 ? chosen : candidate, computeOdds(candidate.score - ranking[0].score)),
  );
  const totalOdds = sumValues(modes.map(({ odds }) => odds));
  const groups: DrawGroup[] = [];
  let [cumulativeOdds, drawnCount] = [0, 0];
  for (const mode of modes) {
    cumulativeOdds += mode.odds;
    const share = Math.round((count * cumulativeOdds) / totalOdds) - drawnCount;
    if (share > 0) groups.push(yield* drawGroup(mode, share, random));
    drawnCount += share;
  }
  return groups;
}
