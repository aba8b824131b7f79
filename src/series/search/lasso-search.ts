import type { Coroutine } from '../../core/coroutine.ts';
import { drawIndex, type Random } from '../../core/random.ts';
import type { Cells } from '../models/constraints.ts';
import { type Parameters, type Support, sortAscending } from '../models/layout.ts';
import type { GraphFit, GraphFitter } from './graph-fitter.ts';
import { estimateHessianCost, searchStepwise } from './stepwise.ts';
import { TUNING } from './tuning.ts';

/**
 * A fixed graph is fitted from at least MIN_SIGN_STARTS sign patterns, and until SIGN_SEARCH_BUDGET multiplications are
 * spent.
 */
const MIN_SIGN_STARTS = 3;
const SIGN_SEARCH_BUDGET = 4e7;
const TYPICAL_EFFECT = 0.4;
const MIN_START_EVALUATIONS = 50;
/** Restarts without improvement that end a search at effort 1: once a graph of persistent variables fits, and otherwise for each cell. */
const STALE_RESTARTS = { settled: 8, perCell: 5, max: 300 };

/** A local optimum under the lasso. */
interface LocalOptimum {
  parameters: Parameters;
  value: number;
}

/** Multistart descent under a lasso. The likelihood has many local optima, since matrix roots are not unique. */
export class LassoSearch {
  private readonly fitter: GraphFitter;
  private readonly random: Random;
  /** The number of starts so far, and its value when the best graph was found. */
  startCount = 0;
  lastImprovingStart = 0;
  private readonly refinedValues: number[] = [];
  private readonly minPenalty: number;
  private bestOptimum?: LocalOptimum;

  constructor(fits: GraphFitter, random: Random) {
    this.fitter = fits;
    this.random = random;
    const { cells, penalties, isSelf } = fits.layout;
    this.minPenalty = fits.allowed.reduce(
      (min, index) => (cells[index] < 0 || isSelf[index] ? min : Math.min(min, penalties[index])),
      Infinity,
    );
  }

  /** Searches from a warm start that is expected to lie near a good graph. */
  *searchFromStart(start: Parameters, budget: number, lasso: number): Coroutine<void> {
    this.startCount++;
    const previousBic = this.fitter.bestUnconstrained?.bic ?? Infinity;
    yield* this.refineOptimum(yield* this.minimizeWithLasso(start, lasso), budget);
    if ((this.fitter.bestUnconstrained?.bic ?? Infinity) < previousBic - 1) this.lastImprovingStart = this.startCount;
  }

  /** True if further restarts are unlikely to improve the best graph. */
  isExhausted(effort: number): boolean {
    const { fitter } = this;
    const { bestUnconstrained: best, layout } = fitter;
    const isSettled = best && fitter.isAdequate(best) && fitter.isPersistent(best);
    const limit = isSettled
      ? STALE_RESTARTS.settled
      : Math.min(STALE_RESTARTS.max, STALE_RESTARTS.perCell * layout.n ** 2);
    return fitter.smooth?.isConvex === true || this.startCount - this.lastImprovingStart >= Math.max(1, effort) * limit;
  }

  /** Descends from random starts, and from the best optima with a few nodes resampled, until `budget` is spent. */
  *runRandomRestarts(budget: number, effort: number): Coroutine<void> {
    const { fitter: fits, random } = this;
    const { evaluator, layout } = fits;
    // A start that the budget cannot pay for is not begun.
    const costLimit = evaluator.totalCost + budget - (MIN_START_EVALUATIONS + 4 * layout.n) * evaluator.cost;
    while (evaluator.totalCost < costLimit && !this.isExhausted(effort)) {
      const { bestUnconstrained } = fits;
      const phase = this.startCount++ % 4;
      const incumbent = phase % 2 === 0 ? undefined : phase === 3 ? bestUnconstrained : this.bestOptimum;
      const optimum = yield* incumbent
        ? this.minimizeWithLasso(this.perturbParameters(incumbent.parameters), TUNING.restartLasso)
        : this.followLassoPath(fits.createStart(random));
      if (!this.refinedValues.every((value) => Math.abs(value - optimum.value) > 1)) continue;
      if (optimum.value < (this.bestOptimum?.value ?? Infinity)) this.bestOptimum = optimum;
      // An optimum this much worse than the best would need several edges fewer to have the lower BIC.
      if (!(optimum.value < (this.bestOptimum?.value ?? -Infinity) + (8 + layout.n) * fits.dispersion)) continue;
      this.refinedValues.push(optimum.value);
      yield* this.refineOptimum(optimum, budget);
      if ((fits.bestUnconstrained?.bic ?? Infinity) < (bestUnconstrained?.bic ?? Infinity) - 1)
        this.lastImprovingStart = this.startCount;
    }
  }

  /**
   * The lasso weight grows with the penalty, so that of two interchangeable edges the one with the lower penalty is
   * kept.
   */
  private getPenaltyRatio(index: number): number {
    return Math.max(1, Math.sqrt(this.fitter.layout.penalties[index] / this.minPenalty));
  }

  private createLassoWeights(support: Support, getWeight: (index: number) => number): Float64Array {
    const { layout, required, dispersion } = this.fitter;
    const lasso = new Float64Array(layout.free.length + support.length);
    for (const [i, index] of support.entries())
      lasso[layout.free.length + i] = required.has(index) ? 0 : Math.sqrt(dispersion) * getWeight(index);
    return lasso;
  }

  /**
   * Increases the lasso along `TUNING.lassoPath`. At full strength from the start, a large graph converges to the
   * nearest sparse local optimum.
   */
  private *followLassoPath(start: Parameters): Coroutine<LocalOptimum> {
    let parameters = start;
    for (const fraction of TUNING.lassoPath)
      ({ parameters } = yield* this.minimizeWithLasso(
        parameters,
        fraction * TUNING.restartLasso,
        20 + 2 * this.fitter.layout.n,
      ));
    return yield* this.minimizeWithLasso(parameters, TUNING.restartLasso);
  }

  private minimizeWithLasso(start: Parameters, lasso: number, maxSteps = 200): Coroutine<LocalOptimum> {
    const { allowed, layout, objective } = this.fitter;
    // The barriers between optima grow with the row count, so the lasso is scaled with it.
    const strength = lasso * Math.max(1, Math.sqrt(objective.rowCount / TUNING.referenceRowCount));
    // A latent confounder with zero effects is a saddle point, which a full lasso would turn into a local minimum.
    const weights = this.createLassoWeights(allowed, (index) =>
      layout.cells[index] < 0 ? strength / 8 : strength * this.getPenaltyRatio(index),
    );
    return this.fitter.minimizeObjective(allowed, start, {
      lasso: weights,
      tolerance: 0.025 * (4 + layout.n) * this.fitter.dispersion,
      target: this.fitter.getTargetDeviance(),
      maxSteps,
    });
  }

  /** Resamples the parameters of a few nodes and, with probability 1/3, those that map to no edge. */
  private perturbParameters(parameters: Parameters): Parameters {
    const { fitter: fits, random } = this;
    const { n, cells } = fits.layout;
    const nodes = new Set(Array.from({ length: 1 + drawIndex(random, n / 2) }, () => drawIndex(random, n)));
    const resamplesNonEdges = random() < 1 / 3;
    const shouldResample = (cell: number): boolean =>
      cell < 0 ? resamplesNonEdges : nodes.has(cell % n) || nodes.has(Math.floor(cell / n));
    return fits.createStart(random).map((value, index) => (shouldResample(cells[index]) ? value : parameters[index]));
  }

  private *refineOptimum(optimum: LocalOptimum, budget: number): Coroutine<void> {
    const { fitter: fits } = this;
    const { scales } = fits.layout;
    if (optimum.value === Infinity) return;
    const getZScore = ({ parameters }: Pick<LocalOptimum, 'parameters'>, index: number): number =>
      Math.abs(parameters[index]) / scales[index] / Math.sqrt(fits.dispersion);
    const filterSupport = (
      from: Pick<LocalOptimum, 'parameters'>,
      candidates: Support,
      getThreshold: (index: number) => number,
    ): Support =>
      candidates.filter((index) => fits.required.has(index) || getZScore(from, index) > getThreshold(index));
    const nonzeroSupport = filterSupport(optimum, fits.allowed, () => 0);
    const lasso = this.createLassoWeights(
      nonzeroSupport,
      (index) => (TUNING.adaptiveLasso * this.getPenaltyRatio(index)) / (1 + getZScore(optimum, index)),
    );
    const adaptiveFit = yield* fits.minimizeObjective(nonzeroSupport, optimum.parameters, {
      lasso,
      tolerance: 0.2 * fits.dispersion,
      target: fits.getTargetDeviance(),
      maxSteps: 60,
    });
    const selectedSupport = filterSupport(adaptiveFit, nonzeroSupport, () => 0.5);
    let fit = yield* fits.trySupport(selectedSupport, adaptiveFit.parameters, 100);
    // A continuous-time model in which a variable has no decay term has no finite likelihood.
    if (fit.bic === Infinity) {
      const supportWithSelfLoops = fits.allowed.filter(
        (index) => fits.layout.isSelf[index] || selectedSupport.includes(index),
      );
      fit = yield* fits.trySupport(supportWithSelfLoops, adaptiveFit.parameters, 100);
    }
    // A large graph this dense is a wrong matrix root, which no single-edge move corrects.
    const isSparse = fit.cells.length <= Math.max(100, TUNING.maxSparseDegree * fits.layout.n);
    if (isSparse && estimateHessianCost(fits, fit) < budget)
      yield* searchStepwise(fits, fit, 'bic', budget, fits.targetBic);
    else
      yield* fits.trySupport(
        filterSupport(fit, fit.support, (index) => Math.sqrt(fits.layout.penalties[index])),
        fit.parameters,
        100,
      );
  }
}

/**
 * Fits a fixed graph with unknown signs, starting from the best known coefficients, from the estimated `signs` and from
 * random signs.
 */
export function* fitCells(fits: GraphFitter, cells: Cells, random: Random, signs?: number[]): Coroutine<GraphFit> {
  const { evaluator, bestUnconstrained, smooth } = fits;
  const support = sortAscending(fits.getSupport(cells, bestUnconstrained?.support));
  const costLimit = evaluator.totalCost + SIGN_SEARCH_BUDGET;
  let best = yield* fits.fitSupport(
    support,
    fits.createStart(random).map((value, index) => bestUnconstrained?.parameters[index] || value),
  );
  const signedStart = fits.createStart();
  for (const [edge, sign] of signs?.entries() ?? [])
    signedStart[fits.layout.parameterByCell[cells[edge]]] = sign * TYPICAL_EFFECT;
  for (
    let attempt = 0;
    smooth && !smooth.isConvex && (attempt < MIN_SIGN_STARTS || evaluator.totalCost < costLimit);
    attempt++
  ) {
    const fit = yield* fits.trySupport(support, attempt === 0 ? signedStart : fits.createStart(random), 100);
    if (fit.bic < best.bic) best = fit;
  }
  return best;
}
