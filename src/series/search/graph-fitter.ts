import type { Coroutine } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import { type Cells, isSelfLoop, type SearchConstraints } from '../models/constraints.ts';
import { type ParameterLayout, type Parameters, type Support, sortAscending } from '../models/layout.ts';
import type { Objective, SmoothObjective } from '../models/objective.ts';
import { computeChiSquareTail, sampleNormal } from '../numeric/distributions.ts';
import { log } from '../numeric/kernels.ts';
import { type Matrix, sumValues } from '../numeric/matrix.ts';
import { type MinimizeOptions, minimize } from '../numeric/minimize.ts';
import { SELECTION } from './budgets.ts';
import { Evaluator } from './evaluator.ts';
import { TUNING } from './tuning.ts';

export interface GraphFit {
  support: Support;
  cells: Cells;
  parameters: Parameters;
  deviance: number;
  /** BIC with a prior. Lower is better. */
  bic: number;
  /** `bic`, plus the penalty for the prior knowledge that the graph violates. */
  score: number;
}

export interface GoodnessOfFit {
  pValue: number;
  /** The χ² over its degrees of freedom. */
  ratio: number;
  degreesOfFreedom: number;
}

/** Fits graphs under one objective and keeps the best, so that a result exists whenever the search is interrupted. */
export class GraphFitter {
  readonly objective: Objective;
  readonly layout: ParameterLayout;
  readonly constraints: SearchConstraints;
  readonly evaluator: Evaluator;
  /** The objective, if it has a gradient. */
  readonly smooth?: SmoothObjective;
  /** The quasi-likelihood dispersion, by which the deviance is divided. */
  readonly dispersion: number;
  /**
   * The factor of `dispersion` that is due to the sample and not to misfit, and so also applies to the goodness-of-fit
   * test.
   */
  readonly inflation: number;
  /** The optional parameters that the constraints allow, and those that they require. */
  readonly allowed: Support;
  readonly required: Set<number>;
  /** The sign constraint of each parameter, or 0 for none. */
  readonly signs: Int8Array;
  /** The best fit by `bic`, ignoring the constraints. */
  bestUnconstrained?: GraphFit;
  /** The best fit by `score`. It satisfies the hard constraints. */
  best?: GraphFit;
  /** The BIC above which other models make a fit irrelevant. */
  rivalBic = Infinity;
  /** The cells of required self-loops for which the model has no parameter. */
  private readonly implicitSelfLoops: Cells;
  private readonly fixedPenalty: number;
  private readonly maxSelfLoopCount: number;
  private readonly feasibleFits = new Map<string, GraphFit>();
  private readonly goodnessCache = new WeakMap<GraphFit, GoodnessOfFit>();

  constructor(objective: Objective, rules: SearchConstraints, inflation = 1, dispersion = inflation) {
    const { layout } = objective;
    const { cells, secondCells, parameterByCell, n } = layout;
    this.objective = objective;
    this.layout = layout;
    this.constraints = rules;
    this.dispersion = dispersion;
    this.inflation = inflation;
    this.evaluator = new Evaluator(objective);
    const isAllowed = (cell: number): boolean => cell < 0 || !rules.forbidden[cell];
    // An interaction term has no definite sign.
    const hasCompatibleSigns = (index: number): boolean =>
      secondCells[index] < 0 || !(rules.signs[cells[index]] || rules.signs[secondCells[index]]);
    this.allowed = layout.optional.filter(
      (index) => isAllowed(cells[index]) && isAllowed(secondCells[index]) && hasCompatibleSigns(index),
    );
    this.required = new Set(this.getSupport([...rules.required]));
    this.implicitSelfLoops = [...rules.required].filter((cell) => isSelfLoop(n, cell) && parameterByCell[cell] < 0);
    this.signs = Int8Array.from(cells, (cell) => rules.signs[cell] ?? 0);
    this.fixedPenalty = objective.penalty + sumValues(layout.free.map((index) => layout.penalties[index]));
    this.maxSelfLoopCount = this.allowed.filter(
      (index) => layout.isSelf[index] && parameterByCell[cells[index]] === index,
    ).length;
    if ('computeDeviance' in objective) this.smooth = objective;
  }

  /** The parameters that map to `cells`, and those of `otherSupport` that map to no edge. */
  getSupport(cells: Cells, otherSupport: Support = []): Support {
    const { layout } = this;
    const edgeParameters = cells
      .map((cell) => layout.parameterByCell[cell])
      .filter((index) => layout.isSelf[index] || layout.penalties[index] > 0);
    return sortAscending([...edgeParameters, ...otherSupport.filter((index) => layout.cells[index] < 0)]);
  }

  /** True if a constrained search must evaluate the constraints for each move. */
  get needsConstraintCheck(): boolean {
    return this.constraints.hasComplexRules || this.required.size < this.constraints.required.size;
  }

  getCells(support: Support): Cells {
    const cells = this.layout.getGraph(support);
    return this.implicitSelfLoops.length > 0 ? sortAscending([...cells, ...this.implicitSelfLoops]) : cells;
  }

  /** The default start, derived from the autocorrelations; with `random`, a random start. */
  createStart(random?: Random): Parameters {
    const { starts, priorMeans, startDeviations } = this.layout;
    return starts.map((start, index) =>
      random && startDeviations[index] > 0 ? priorMeans[index] + startDeviations[index] * sampleNormal(random) : start,
    );
  }

  /**
   * The penalty for including a parameter, given `selfLoopCount` other self-loops. The prior favours self-loops on most
   * variables or on few.
   */
  getPenalty(index: number, selfLoopCount: number): number {
    const { penalties, isSelf, cells } = this.layout;
    const structuralPenalty = this.constraints.structuralPenalties?.[cells[index]] ?? 0;
    return penalties[index] + structuralPenalty + (isSelf[index] ? this.computeSelfLoopPenalty(selfLoopCount) : 0);
  }

  /** A uniform prior on the number of self-loops, biased toward all. */
  private computeSelfLoopPenalty(otherCount: number): number {
    const fraction = Math.min(1, otherCount / this.maxSelfLoopCount);
    return (
      2 * log(Math.max(1, this.maxSelfLoopCount - otherCount) / (otherCount + 1)) -
      TUNING.selfLoopBonus * fraction * fraction
    );
  }

  countSelfLoops(support: Support): number {
    return sumValues(support.map((index) => this.layout.isSelf[index]));
  }

  /** True if over half of the variables that may have a self-loop have one. */
  isPersistent({ support }: GraphFit): boolean {
    return 2 * this.countSelfLoops(support) >= this.maxSelfLoopCount + Math.min(1, this.maxSelfLoopCount);
  }

  /** The likelihood-ratio test against the unrestricted model. */
  testGoodnessOfFit(fit: GraphFit): GoodnessOfFit {
    return this.goodnessCache.getOrInsertComputed(fit, (): GoodnessOfFit => {
      const { statistic: rawStatistic, parameterCount } = this.objective.computeMisfit?.(fit.parameters) ?? {
        statistic: 0,
        parameterCount: 0,
      };
      const statistic = rawStatistic / this.inflation;
      const degreesOfFreedom = Math.max(0, parameterCount - fit.support.length - this.layout.free.length);
      const pValue = computeChiSquareTail(statistic, degreesOfFreedom);
      return {
        pValue,
        ratio: degreesOfFreedom > 0 ? Math.max(0, statistic) / degreesOfFreedom : 1,
        degreesOfFreedom,
      };
    });
  }

  /**
   * True if `fit` is sparse and fits well, so that restarts are unlikely to improve it. A dense graph fits any data,
   * and may mask a sparse one.
   */
  isAdequate(fit: GraphFit | undefined): boolean {
    if (!fit) return false;
    const { n, free } = this.layout;
    const isSparse = fit.support.length + Math.min(n, free.length) <= TUNING.maxMomentFraction * (1.5 * n * n + n / 2);
    return (
      isSparse && fit.support.length <= TUNING.maxSparseDegree * n && this.passesFitTest(fit, TUNING.minAdequatePValue)
    );
  }

  /**
   * True if `fit` passes the goodness-of-fit test at `level`. A large graph always lacks a few weak edges, so an excess
   * χ² of `TUNING.excessChiSquarePerPair` · n² is tolerated.
   */
  passesFitTest(fit: GraphFit, level: number): boolean {
    const { pValue, ratio, degreesOfFreedom } = this.testGoodnessOfFit(fit);
    const { n } = this.layout;
    return pValue > level || (ratio - 1) * degreesOfFreedom < TUNING.excessChiSquarePerPair * n * n;
  }

  /** The BIC above which a fit affects no result, so that it need not converge. */
  get targetBic(): number {
    return Math.min(this.rivalBic, (this.best?.score ?? Infinity) + SELECTION.maxAveragedScoreGap);
  }

  /** The deviance at which a fit that includes `support` would reach `targetBic`. */
  getTargetDeviance(support: Support = []): number {
    return (this.targetBic - this.sumPenalties(support)) * this.dispersion;
  }

  /** Minimises over the free parameters and then `support`, from `start`, with the other optional ones at zero. */
  *minimizeObjective(
    support: Support,
    start: Parameters,
    options: Partial<MinimizeOptions>,
  ): Coroutine<{ parameters: Parameters; value: number }> {
    const { layout, evaluator, signs, smooth } = this;
    const parameters = start.slice();
    for (const index of layout.optional) parameters[index] = 0;
    for (const index of support) parameters[index] = start[index];
    const runMinimization = (): Coroutine<number> =>
      minimize(evaluator, parameters, [...layout.free, ...support], {
        signs,
        feasiblePoint: layout.starts,
        ...options,
      });
    const value = yield* runMinimization();
    return {
      parameters,
      value: value < Infinity && smooth?.enforceStability?.(parameters) ? yield* runMinimization() : value,
    };
  }

  *fitSupport(
    support: Support,
    start: Parameters,
    options: Pick<MinimizeOptions, 'inverseHessian' | 'maxSteps' | 'target'> = {},
  ): Coroutine<GraphFit> {
    const { parameters, value } = yield* this.minimizeObjective(support, start, options);
    const deviance = value < Infinity ? value + (this.smooth?.computeExtraDeviance?.(parameters) ?? 0) : value;
    return this.recordFit(support, parameters, deviance);
  }

  /** `fitSupport`, which is abandoned if its progress is too slow to reach `targetBic`. */
  trySupport(support: Support, start: Parameters, maxSteps: number, inverseHessian?: Matrix): Coroutine<GraphFit> {
    return this.fitSupport(support, start, { maxSteps, inverseHessian, target: this.getTargetDeviance(support) });
  }

  private sumPenalties(support: Support): number {
    let [penalty, selfLoopCount] = [this.fixedPenalty, 0];
    for (const index of support) {
      penalty += this.getPenalty(index, selfLoopCount);
      selfLoopCount += this.layout.isSelf[index];
    }
    return penalty;
  }

  /** Records a fit whose deviance is known. */
  recordFit(
    support: Support,
    parameters: Parameters,
    deviance: number,
    penalty = this.sumPenalties(support),
  ): GraphFit {
    const bic = deviance / this.dispersion + penalty;
    const cells = this.getCells(support);
    const fit = { support, cells, parameters, deviance, bic, score: bic + this.constraints.computePenalty(cells) };
    if (bic < (this.bestUnconstrained?.bic ?? Infinity)) this.bestUnconstrained = fit;
    if (fit.score < (this.best?.score ?? Infinity)) this.best = fit;
    if (fit.score < (this.best?.score ?? Infinity) + TUNING.cacheMargin) {
      const key = support.join();
      if (fit.score < (this.feasibleFits.get(key)?.score ?? Infinity)) this.feasibleFits.set(key, fit);
    }
    return fit;
  }

  /** Discards all recorded fits, whose deviances are stale. */
  clearFits(): void {
    this.bestUnconstrained = this.best = undefined;
    this.feasibleFits.clear();
  }

  /** The fits that satisfy the constraints and score within `margin` of the best, best first. */
  getFitsWithin(margin: number): GraphFit[] {
    const bound = (this.best?.score ?? -Infinity) + margin;
    return [...this.feasibleFits.values()].filter(({ score }) => score <= bound).sort((a, b) => a.score - b.score);
  }
}
