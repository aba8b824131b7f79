import { runSynchronously } from '../../core/coroutine.ts';
import type { Random } from '../../core/random.ts';
import type { Cells } from '../models/constraints.ts';
import { getSharedConfounders, getSpecificationKey, hasNoComponents, type Model } from '../models/model.ts';
import type { Objective } from '../models/objective.ts';
import { sumValues } from '../numeric/matrix.ts';
import { diagnoseResiduals, type ResidualDiagnostics } from '../preprocessing/residuals.ts';
import { BUDGET_SHARES, SELECTION } from './budgets.ts';
import { type GraphFit, GraphFitter } from './graph-fitter.ts';
import { fitCells, LassoSearch } from './lasso-search.ts';
import type { SearchContext } from './search-context.ts';
import { estimateHessianCost, getNeighborhood, reverseEdges, searchStepwise } from './stepwise.ts';
import { TUNING } from './tuning.ts';

/** This many latent confounders among few variables can mimic any matrix root. */
const EXCESS_CONFOUNDER_COUNT = 3;
const MAX_INHERITED_FITS = 12;

/** One model, and the search for its best graph. */
export class Candidate {
  readonly context: SearchContext;
  readonly model: Model;
  readonly fits: GraphFitter;
  readonly explorer: LassoSearch;
  /** Added to its scores to make them comparable with those of models on another likelihood. */
  scoreOffset = 0;
  /** The key of the other model's graph that was the last warm start. */
  private warmStartKey?: string;
  private hasQueriedSolver = false;
  /** The last unconstrained fit whose violations of the knowledge were repaired. */
  private repairedFit?: GraphFit;
  /** True if its best graph was found under substantially different penalties. */
  private needsRestart = false;
  private cachedDiagnostics?: { fit: GraphFit; residuals: ResidualDiagnostics };
  protected readonly random: Random;

  constructor(
    context: SearchContext,
    model: Model,
    inflation: number,
    dispersion = inflation,
    objective: Objective = model.objective,
  ) {
    this.context = context;
    this.model = model;
    this.random = context.createRandom(getSpecificationKey(model.specification));
    const fits = new GraphFitter(objective, context.satQueries.rules, inflation, dispersion);
    this.fits = fits;
    this.explorer = new LassoSearch(fits, this.random);
  }

  /** Defined only if `score` is finite. */
  get best(): GraphFit {
    return this.fits.best as GraphFit;
  }

  get score(): number {
    return (this.fits.best?.score ?? Infinity) + this.scoreOffset;
  }

  /** The residual diagnostics of its best graph, if the model provides residuals. */
  get residuals(): ResidualDiagnostics | undefined {
    const { model, best, context } = this;
    if (model.computeResiduals && this.cachedDiagnostics?.fit !== best)
      this.cachedDiagnostics = {
        fit: best,
        residuals: diagnoseResiduals(context.sample, model.computeResiduals(best.parameters)),
      };
    return this.cachedDiagnostics?.residuals;
  }

  /** True if its best graph is sparse and fits well, without so many latent confounders that any graph would. */
  get isAdequate(): boolean {
    const { fits, model, best, context } = this;
    const confounderCount = context.isSmallProblem ? getSharedConfounders(model, best.parameters).length : 0;
    return fits.isAdequate(fits.bestUnconstrained) && confounderCount < EXCESS_CONFOUNDER_COUNT;
  }

  /** False if its system has steps, and at most half of the variables have a self-loop. */
  get isPersistent(): boolean {
    const { fits, model, best } = this;
    return model.specification.rate === undefined || fits.isPersistent(best);
  }

  get isExhausted(): boolean {
    return this.explorer.isExhausted(this.context.effort);
  }

  /** The score that it would have if a graph of n edges fitted well. */
  get scoreBound(): number {
    const { fits, best, score } = this;
    const { ratio, degreesOfFreedom } = fits.testGoodnessOfFit(best);
    const savedPenalties = best.support.slice(fits.layout.n).map((index) => fits.layout.penalties[index] - 1);
    return score - (ratio - 1) * degreesOfFreedom - 2 * Math.sqrt(2 * degreesOfFreedom) - sumValues(savedPenalties);
  }

  get parameterCount(): number {
    return this.best.support.length + this.fits.layout.free.length;
  }

  /** Akaike's estimate of the deviance of new rows under its best graph, over the dispersion. */
  get predictiveLoss(): number {
    return this.best.deviance / this.fits.dispersion + this.scoreOffset + 2 * this.parameterCount;
  }

  private get lassoPenalty(): number {
    return hasNoComponents(this.model.specification) ? TUNING.strongLasso : TUNING.weakLasso;
  }

  /** The score that its best graph would have under another dispersion. */
  computeScore(dispersion: number): number {
    const { best, fits, scoreOffset } = this;
    return best.score - best.deviance / fits.dispersion + (best.deviance + scoreOffset * fits.dispersion) / dispersion;
  }

  /** An uninterruptible initial fit, so that a result always exists. */
  fitInitialGraph(): void {
    const { fits } = this;
    const { starts, scales: standardErrors, optional } = fits.layout;
    const start = starts.slice();
    // Zero coefficients are a saddle point at rates above 1.
    for (const index of optional) start[index] ||= standardErrors[index];
    runSynchronously(fits.fitSupport(fits.getSupport(this.context.feasibleGraph), start, { maxSteps: 20 }));
  }

  hasSameDynamics({ model: { specification } }: Candidate): boolean {
    return specification.name === this.model.specification.name && specification.rate === this.model.specification.rate;
  }

  /** Descends from the persistence-based start, with shared parameters warm-started from `source`. */
  async runInitialSearch(source?: Candidate, isRepeat = false): Promise<void> {
    const { fits, explorer, context } = this;
    const sourceFit = source?.fits.bestUnconstrained;
    if (isRepeat && this.warmStartKey === sourceFit?.cells.join()) return;
    this.warmStartKey = sourceFit?.cells.join();
    const warmStart =
      sourceFit && fits.layout.transferValues(source.fits.layout, sourceFit.parameters, fits.createStart());
    // Edges that compensated for a confounder absent from `source` are a poor start, unless they are few.
    const isWarmStartSuitable =
      warmStart &&
      (isRepeat || !this.hasSameDynamics(source) || sourceFit.cells.length <= TUNING.maxTransferDegree * fits.layout.n);
    const usesBothStarts = warmStart && this.hasSameDynamics(source) && context.isSmallProblem && !isRepeat;
    const descendFrom = (start: Float64Array) =>
      context.run.runToCompletion(
        explorer.searchFromStart(
          start,
          BUDGET_SHARES.refinement * context.budget,
          isRepeat ? TUNING.weakLasso / 2 : this.lassoPenalty,
        ),
      );
    for (const start of usesBothStarts
      ? [warmStart, fits.createStart()]
      : [isWarmStartSuitable ? warmStart : fits.createStart()])
      await descendFrom(start);
    // A large score gap to a model with the same dynamics means that this search missed that model's matrix root.
    if (warmStart && !isWarmStartSuitable && !usesBothStarts && this.score > source.score + SELECTION.pruningScoreGap)
      await descendFrom(warmStart);
  }

  /** Refits the leading graphs of `source`, which is the same model on another variant of the data. */
  async inheritFits(source: Candidate): Promise<void> {
    const { fits, context } = this;
    const sourceFits = source.fits
      .getFitsWithin(SELECTION.maxAveragedScoreGap)
      .slice(0, context.isSmallProblem ? MAX_INHERITED_FITS : 1);
    // The interaction terms are screened on the data, and may differ between variants.
    const getTermKey = ({ layout }: GraphFitter): string => `${layout.cells} ${layout.secondCells}`;
    if (getTermKey(fits) !== getTermKey(source.fits)) return this.runInitialSearch();
    for (const { support, parameters } of sourceFits)
      await context.run.runToCompletion(fits.fitSupport(support, parameters, { maxSteps: 100 }));
    await this.resumeSearch();
  }

  /** Spends about `budget` multiplications on random starts, and then repairs any violation of the knowledge. */
  async runRandomRestarts(budget: number): Promise<void> {
    const { context, fits } = this;
    await context.run.runToCompletion(this.explorer.runRandomRestarts(budget, context.effort));
    if (fits.bestUnconstrained && (fits.best?.score ?? Infinity) > fits.bestUnconstrained.bic + 1e-6)
      await this.enforceKnowledge();
  }

  /** Creates a candidate that inherits this one's search state. */
  private createSuccessor(model: Model, dispersion: number, objective: Objective): Candidate {
    const successor = new Candidate(
      this.context,
      model,
      Math.min(dispersion, this.fits.inflation),
      dispersion,
      objective,
    );
    successor.hasQueriedSolver = this.hasQueriedSolver;
    successor.explorer.startCount = this.explorer.startCount;
    successor.explorer.lastImprovingStart = this.explorer.lastImprovingStart;
    return successor;
  }

  /** The same fits, scored under another dispersion. */
  withDispersion(dispersion: number): Candidate {
    const { fits, model, scoreOffset } = this;
    const successor = this.createSuccessor(model, dispersion, fits.objective);
    for (const { support, parameters, deviance } of fits.getFitsWithin(Infinity))
      successor.fits.recordFit(support, parameters, deviance);
    successor.scoreOffset = (scoreOffset * fits.dispersion) / dispersion;
    successor.needsRestart = dispersion > 2 * fits.dispersion;
    return successor;
  }

  /** Resumes the search from the best graph, and also restarts if the penalties changed substantially. */
  async resumeSearch(): Promise<void> {
    const { fits, explorer, context } = this;
    const { run, budget } = context;
    for (const start of this.needsRestart ? [this.best.parameters, fits.createStart()] : [])
      await run.runToCompletion(explorer.searchFromStart(start, BUDGET_SHARES.refinement * budget, this.lassoPenalty));
    if (fits.best) await run.runToCompletion(searchStepwise(fits, fits.best, 'score', BUDGET_SHARES.refit * budget));
  }

  /** Refits the best graph under `objective`, as a new candidate whose search can be resumed. */
  async refitBestGraph(dispersion: number, objective: Objective, model = this.model, steps = 100): Promise<Candidate> {
    const successor = this.createSuccessor(model, dispersion, objective);
    const { fits } = successor;
    const start = fits.layout.transferValues(
      this.fits.layout,
      this.best.parameters,
      fits.createStart(),
    ) as Float64Array;
    await this.context.run.runToCompletion(fits.fitSupport(this.best.support, start, { maxSteps: steps }));
    return successor;
  }

  /**
   * Sets `scoreOffset` to match the observed-data likelihood. Each window length imputes differently, so scores on
   * imputed cells are not comparable. A model without an exact likelihood keeps its offset.
   */
  async alignToObservedLikelihood(): Promise<void> {
    const { model, context, fits } = this;
    const exactObjective = fits.best && model.createExactObjective?.();
    const observedFit =
      exactObjective &&
      (await this.refitBestGraph(context.inflation.observed, exactObjective, model, SELECTION.alignmentSteps));
    if (observedFit && observedFit.score < Infinity) this.scoreOffset = observedFit.score - this.best.score;
  }

  /** Fits each of `graphs`, and searches on from one that is the best so far. */
  async fitGraphs(graphs: Cells[]): Promise<void> {
    const { fits, context, best } = this;
    for (const cells of graphs) if (cells.join() !== fits.best?.cells.join()) await this.fitGraph(cells);
    if (this.best !== best)
      await context.run.runToCompletion(
        searchStepwise(fits, this.best, 'score', BUDGET_SHARES.refinement * context.budget),
      );
  }

  async fitGraph(cells: Cells): Promise<void> {
    await this.context.run.runToCompletion(fitCells(this.fits, cells, this.random, this.model.estimateSigns?.(cells)));
  }

  /** Repairs the violations of the knowledge in the best graph. */
  private async enforceKnowledge(): Promise<void> {
    const { fits, context } = this;
    const { run, satQueries, budget } = context;
    let source = fits.bestUnconstrained;
    if (source === this.repairedFit) return;
    this.repairedFit = source;
    for (let iteration = 0; iteration < SELECTION.maxRepairs && source && !run.stopReason; iteration++) {
      // Score changes are predicted one edge at a time, so repeating the repair from its result may improve it.
      const neighborhood = await run.runToCompletion(getNeighborhood(fits, source));
      if (neighborhood) await this.fitGraphs(await satQueries.findRepairs(fits, source, neighborhood));
      if (!fits.best) this.fitInitialGraph();
      if (fits.best)
        await run.runToCompletion(searchStepwise(fits, fits.best, 'score', BUDGET_SHARES.refinement * budget));
      source = fits.best === source ? undefined : fits.best;
    }
  }

  /**
   * Starts from the SAT solver's graphs nearest to the measured graph, which reach matrix roots that descent misses.
   */
  async fitNearestGraphs(): Promise<void> {
    const { fits, context, model } = this;
    const { run, satQueries, isSmallProblem } = context;
    const { graphRate = 1 } = model;
    if (graphRate === 1 || run.stopReason || this.hasQueriedSolver) return;
    this.hasQueriedSolver = true;
    const guesses = isSmallProblem ? fits.getFitsWithin(10).map(({ cells }) => cells) : [];
    await this.fitGraphs(await satQueries.findNearestGraphs(graphRate, guesses, !isSmallProblem));
  }

  /** Fits the best graph with each edge reversed, which is too large a move to predict. */
  async fitReversedEdges(): Promise<void> {
    const { fits, context, model } = this;
    const { run, budget } = context;
    for (
      let previousBest: GraphFit | undefined, iteration = 0;
      previousBest !== this.best && iteration < 3;
      iteration++
    ) {
      await run.runToCompletion(searchStepwise(fits, this.best, 'score', BUDGET_SHARES.refit * budget));
      previousBest = this.best;
      if (model.hasAmbiguousDirections !== false && estimateHessianCost(fits, this.best) < TUNING.hessianReuseCost)
        await run.runToCompletion(reverseEdges(fits, this.best, BUDGET_SHARES.reversal * budget));
    }
  }
}

/** Sorts by ascending score, without candidates that have no fit or that reduce to a simpler model. */
export function rankCandidates(candidates: Candidate[]): Candidate[] {
  const fitted = candidates.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score);
  return fitted.filter(({ model, best }, index) => index === 0 || !model.hasUnusedComponent?.(best.parameters));
}

/** The candidates of `ranking` whose score is within `margin` of the first. */
export const filterWithinMargin = (ranking: Candidate[], margin: number): Candidate[] =>
  ranking.filter(({ score }) => score < ranking[0].score + margin);
