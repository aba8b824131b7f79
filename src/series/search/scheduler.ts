import { quantile, sort } from 'd3-array';
import { InputError } from '../../core/errors.ts';
import { parseRates } from '../../core/rates.ts';
import {
  differsOnlyInCounts,
  getMoveKey,
  getSpecificationKey,
  hasNoComponents,
  type ModelSpecification,
  type SelectionState,
} from '../models/model.ts';
import { buildModel, FAMILIES, getFamily } from '../models/registry.ts';
import { MAX_ROOT_RATE } from '../models/state-space/discrete.ts';
import { range, sumValues } from '../numeric/matrix.ts';
import { computeLag2PValue, SIGNIFICANCE_LEVEL } from '../preprocessing/residuals.ts';
import type { FilledSettings } from '../types.ts';
import { BUDGET_SHARES, SELECTION } from './budgets.ts';
import { Candidate, rankCandidates } from './candidate.ts';
import { CustomSearchCandidate } from './custom-search-candidate.ts';
import type { SearchContext } from './search-context.ts';

const isBaseContender = ({ model: { specification } }: Candidate): boolean =>
  hasNoComponents(specification) && (specification.rate ?? 1) > 1 && (specification.rate ?? 1) <= MAX_ROOT_RATE;

/**
 * Finds the best graph under each mechanistic model that could rank first, under one budget. It repeats three steps:
 * hill climbing over models, fitting the rivals that the SAT solver lists, and successive halving of random restarts.
 */
export class Scheduler {
  private readonly context: SearchContext;
  private readonly settings: FilledSettings;
  /** By how much a model leads the distributed-lag model. */
  private readonly computeLead: (candidate: Candidate) => number;
  /** The leader's score when it last fell substantially, and the cost of the descents by then. */
  private checkpoint = { score: Infinity, cost: 0 };
  /** By specification. It is `undefined` if the model cannot be built. */
  private readonly candidates = new Map<string, Candidate | undefined>();
  /** The cost of each model's random restarts in the brackets. It is budgeted separately, so that it starves no model. */
  private readonly restartCosts = new Map<Candidate, number>();
  /** The last score gain of each model change. It orders the changes, since the budget may end before all are retried. */
  private readonly gains = new Map<string, number>();
  private readonly expanded = new Set<Candidate>();
  /** The leading graphs whose rivals have been fitted. */
  private readonly challenged = new Set<string>();

  constructor(context: SearchContext, settings: FilledSettings, computeLead: Scheduler['computeLead'] = () => 0) {
    this.context = context;
    this.settings = settings;
    this.computeLead = computeLead;
  }

  get ranking(): Candidate[] {
    return rankCandidates([...this.candidates.values()].filter((candidate) => candidate !== undefined));
  }

  /** The share of the budget that has been spent, which measures how far a stopped search had come. */
  get progress(): number {
    const { descents, restarts } = this.getCosts();
    return Math.min(1, (descents + restarts) / this.getBudget(BUDGET_SHARES.descents + BUDGET_SHARES.restarts));
  }

  /** Refits the leading models and graphs of a search on another variant of the data. */
  async inheritModels(sources: Candidate[]): Promise<void> {
    for (const source of sources) {
      const candidate = this.createCandidate(source.model.specification);
      await candidate?.inheritFits(source);
      if (candidate) await this.alignScore(candidate);
    }
  }

  /** Searches one model alone. */
  async searchModel(specification: ModelSpecification): Promise<void> {
    const candidate = await this.fitModel(specification);
    await candidate?.fitNearestGraphs();
    await candidate?.runRandomRestarts(this.getBudget(BUDGET_SHARES.bracket));
  }

  async searchModels(): Promise<void> {
    await this.climbFromLeader();
    while (this.ranking.length > 0 && !this.context.run.stopReason) {
      if (!this.ranking[0].isAdequate) await this.expandContender();
      await this.climbFromLeader();
      await this.fitRivals();
      const [[leader], spent] = [this.ranking, this.getCosts().restarts];
      await this.runBracket(Math.min(this.getBudget(BUDGET_SHARES.bracket), this.getRestartBudget() - spent));
      const hasEnded = this.getCosts().restarts === spent;
      await this.climbFromLeader();
      if (hasEnded && this.ranking[0] === leader) return;
    }
  }

  private getCosts(candidates = [...this.candidates.values()]): { descents: number; restarts: number } {
    const sumCosts = (getCost: (candidate: Candidate) => number): number =>
      sumValues(candidates.map((candidate) => (candidate ? getCost(candidate) : 0)));
    const restarts = sumCosts((candidate) => this.restartCosts.get(candidate) ?? 0);
    return { descents: sumCosts(({ fits }) => fits.evaluator.totalCost) - restarts, restarts };
  }

  private getBudget(share: number): number {
    const [leader] = this.ranking;
    const { budget, sample } = this.context;
    const deficit = leader ? -this.computeLead(leader) / (sample.n * sample.transitionCount) : 0;
    return share * budget * (deficit > 0 ? BUDGET_SHARES.outpredicted / (1 + deficit / SELECTION.halvingDeficit) : 1);
  }

  /**
   * An adequate fit of persistent variables leaves little to find. Without self-loops, a power of a sparse graph is
   * sparse too, so an adequate fit may still hide a sparser matrix root.
   */
  private getRestartBudget(): number {
    const [leader] = this.ranking;
    const { isAdequate, isPersistent } = leader;
    const maxGain = leader.score - Math.min(...this.listContenders().map(({ scoreBound }) => scoreBound));
    // Not even a perfect fit would reach the distributed-lag model.
    if (this.computeLead(leader) + maxGain < 0) return 0;
    // A leader that earns weight although it misfits would make false edges sure.
    if (!isAdequate && this.computeLead(leader) > 0) return this.getBudget(BUDGET_SHARES.restarts);
    const { effort, sample } = this.context;
    const isAutocorrelated = (quantile(sample.persistence, 0.25) as number) > SELECTION.minAutocorrelation;
    const budget = isAdequate
      ? effort * (isPersistent ? SELECTION.persistentRestartBudget : SELECTION.adequateRestartBudget)
      : this.getBudget(isPersistent && isAutocorrelated ? BUDGET_SHARES.bracket : BUDGET_SHARES.restarts);
    // Few variables have few matrix roots.
    return budget * Math.min(1, sample.n / SELECTION.fullRestartVariables) ** 2;
  }

  /** The part of its deficit against the distributed-lag model by which `leader` must be beaten to matter. */
  private getRequiredGain(leader: Candidate): number {
    return Math.max(0, -SELECTION.minDeficitShare * this.computeLead(leader));
  }

  /** The BIC above which a fit of `candidate` is neither averaged nor a substantial gain. */
  private getTargetBic(candidate: Candidate): number {
    const [leader] = this.ranking;
    if (!leader) return Infinity;
    const isAligned = candidate === leader || this.context.sample.missingShare <= SELECTION.negligibleMissingShare;
    const margin = isAligned ? SELECTION.maxAveragedScoreGap : SELECTION.maxAlignmentScoreGap;
    return leader.score - this.getRequiredGain(leader) + margin - candidate.scoreOffset;
  }

  private hasDescentBudget(): boolean {
    if (this.ranking.length === 0) return true;
    const { run, budget } = this.context;
    const [[leader], cost] = [this.ranking, this.getCosts().descents];
    const requiredGain = Math.max(SELECTION.minGain, this.getRequiredGain(leader));
    if (leader.score < this.checkpoint.score - requiredGain) this.checkpoint = { score: leader.score, cost };
    // A leader without self-loops, or one that earns weight although it misfits, may imitate another model.
    const isSettled = leader.isPersistent && (this.computeLead(leader) < 0 || leader.isAdequate);
    const stallBudget = this.getBudget(BUDGET_SHARES.stall) * (isSettled ? 1 : 2);
    return !run.stopReason && cost < Math.min(this.checkpoint.cost + stallBudget, BUDGET_SHARES.descents * budget);
  }

  /** True if a test suggests a richer model. Small problems use a more liberal significance level. */
  private needsRicherModel(candidate: Candidate): boolean {
    const { isSmallProblem, sample } = this.context;
    const { fits, best, model } = candidate;
    const serialPValue = candidate.residuals?.pValue ?? 1;
    if (sample.n > SELECTION.maxMediumVariables)
      return serialPValue < SELECTION.strictExpansionAlpha || !fits.passesFitTest(best, SIGNIFICANCE_LEVEL);
    const hasLowPower =
      sample.transitionCount < SELECTION.minTestableRows || sample.missingShare > SELECTION.negligibleMissingShare;
    const alpha = isSmallProblem ? SELECTION.expansionAlpha : SELECTION.expansionAlpha / 5;
    // One component can mimic another so well that no test fails.
    if (hasLowPower || !hasNoComponents(model.specification)) return true;
    return Math.min(serialPValue, computeLag2PValue(sample) ?? 1, fits.testGoodnessOfFit(best).pValue) < alpha;
  }

  /** True if `specification` cannot reach the best score, or its family trails far and has used its budget share. */
  private isDominated(specification: ModelSpecification, ranking: Candidate[]): boolean {
    const { specificationNames, getDevianceBound } = getFamily(specification);
    const family = ranking.filter(({ model }) => specificationNames.includes(model.specification.name));
    if (family.length === 0) return false;
    const [[{ score, fits, model }], [leader]] = [family, ranking];
    // One additional confounder can close any score gap.
    const isPrunable =
      !differsOnlyInCounts(specification, model.specification) &&
      score > leader.score + SELECTION.pruningScoreGap &&
      this.getCosts(family).descents > this.getBudget(BUDGET_SHARES.pruning);
    const devianceBound = getDevianceBound?.(this.context.sample, specification) ?? -Infinity;
    return isPrunable || devianceBound / fits.dispersion + leader.scoreOffset > leader.score;
  }

  /** The untried specifications that the families propose as neighbors of `origin`, by default the leader. */
  private proposeModels(origin?: Candidate): ModelSpecification[] {
    const { context, settings, ranking } = this;
    const order = origin ? [origin, ...ranking] : ranking;
    const diagnosed = ranking.find(({ model }) => model.computeResiduals);
    const laggedEffects = (diagnosed?.residuals?.laggedEffects ?? []).filter(
      ({ rows }) => rows <= (settings.lags ?? Infinity),
    );
    const state: SelectionState = {
      sample: context.sample,
      ranking: order.map(({ model }) => model.specification),
      isEvaluated: (specification) =>
        this.candidates.has(getSpecificationKey(specification)) || this.isDominated(specification, ranking),
      rates: settings.rate === undefined ? undefined : parseRates(settings.rate),
      requestedName: settings.model === 'auto' ? undefined : settings.model,
      isExploratory: diagnosed !== undefined && (origin !== undefined || this.needsRicherModel(diagnosed)),
      lacksSelfLoops: diagnosed !== undefined && context.isSmallProblem && !diagnosed.isPersistent,
      maxOmittedLag: Math.max(
        0,
        ...laggedEffects.filter(({ statistic }) => 2 * statistic > laggedEffects[0].statistic).map(({ rows }) => rows),
      ),
    };
    const exclusiveFamily = FAMILIES.find((family) => family.isExclusiveMatch?.(state));
    return (exclusiveFamily ? [exclusiveFamily] : FAMILIES)
      .flatMap((family) => family.proposeModels(state))
      .filter((specification) => !state.isEvaluated(specification));
  }

  private createCandidate(specification: ModelSpecification): Candidate | undefined {
    const { context, ranking } = this;
    const model = buildModel(specification, context.sample);
    const candidate =
      model && new (model.customSearch ? CustomSearchCandidate : Candidate)(context, model, context.inflation.imputed);
    this.candidates.set(getSpecificationKey(specification), candidate);
    if (!candidate) return undefined;
    context.run.progress = { stage: `fitting: ${candidate.model.label}` };
    if (ranking.length === 0) candidate.fitInitialGraph();
    candidate.scoreOffset = ranking[0]?.scoreOffset ?? 0;
    candidate.fits.rivalBic = this.getTargetBic(candidate);
    return candidate;
  }

  private async alignScore(candidate: Candidate): Promise<void> {
    const isFarFromBest = candidate.score > (this.ranking[0]?.score ?? Infinity) + SELECTION.maxAlignmentScoreGap;
    if (this.context.sample.missingShare > SELECTION.negligibleMissingShare && !isFarFromBest)
      await candidate.alignToObservedLikelihood();
  }

  /** Descends under a new model. While no fit is adequate, it also tries the SAT solver's graphs and a few random starts. */
  private async fitModel(specification: ModelSpecification, origin?: Candidate): Promise<Candidate | undefined> {
    const key = getSpecificationKey(specification);
    if (this.candidates.has(key)) return this.candidates.get(key);
    const { ranking, context } = this;
    const candidate = this.createCandidate(specification);
    if (!candidate) return undefined;
    const isBaseModel = hasNoComponents(specification) && !candidate.model.customSearch;
    const source = [origin, ...ranking].find((other) => other?.hasSameDynamics(candidate)) ?? ranking[0];
    await candidate.runInitialSearch(isBaseModel ? undefined : source);
    // A model with components can compensate for a missed rate, so its fit is no evidence against a base model.
    const reference = this.ranking.find(({ model }) => !isBaseModel || hasNoComponents(model.specification));
    const isUnsettled = !reference?.isAdequate;
    if (isBaseModel && isUnsettled && (computeLag2PValue(context.sample) ?? 0) > SIGNIFICANCE_LEVEL)
      await candidate.fitNearestGraphs();
    const hasManyRoots = (specification.rate ?? 1) > 1 && (isBaseModel || context.isSmallProblem);
    await candidate.runRandomRestarts(isUnsettled && hasManyRoots ? this.getBudget(BUDGET_SHARES.entry) : 0);
    await this.alignScore(candidate);
    return candidate;
  }

  /** Fits neighbors of `origin`, in the order of what the same changes gained before. */
  private async fitNeighbors(neighbors: ModelSpecification[], origin?: Candidate): Promise<void> {
    const getKey = (specification: ModelSpecification): string =>
      getMoveKey(origin?.model.specification ?? specification, specification);
    for (const specification of sort(
      neighbors,
      (neighbor) => -(this.gains.get(getKey(neighbor)) ?? SELECTION.defaultExpectedGain),
    )) {
      const candidate = this.hasDescentBudget() ? await this.fitModel(specification, origin) : undefined;
      if (!origin || !candidate) continue;
      this.gains.set(getKey(specification), Math.max(0, origin.score - candidate.score));
      // Optimize the confounder count before trying any other change.
      const hasGained = candidate === this.ranking[0] && candidate.score < origin.score - SELECTION.minGain;
      if (hasGained && differsOnlyInCounts(specification, origin.model.specification)) return;
    }
  }

  /** Fits the neighbors of the leader until none is untried. */
  private async climbFromLeader(): Promise<void> {
    for (
      let neighbors = this.proposeModels();
      neighbors.length > 0 && this.hasDescentBudget();
      neighbors = this.proposeModels()
    )
      await this.fitNeighbors(neighbors, this.ranking[0]);
  }

  /**
   * The leader, and the models with several matrix roots that a sparse graph without misfit would rank first. A missed
   * root scores far better than any other optimum, so base models come first whatever their present score.
   */
  private listContenders(): Candidate[] {
    const { ranking } = this;
    const contenders = ranking.filter(
      ({ model, scoreBound }, index) =>
        index === 0 || ((model.specification.rate ?? 1) > 1 && scoreBound < ranking[0].score),
    );
    return sort(
      contenders,
      (candidate) => !isBaseContender(candidate),
      ({ score, scoreBound }) => score + scoreBound,
    );
  }

  /**
   * Fits the neighbors of a model other than the leader, whose components may compensate for a missed optimum: of a
   * base model while those are cheap, and otherwise of the runner-up.
   */
  private async expandContender(): Promise<void> {
    const [leader, ...others] = this.ranking;
    const bases = this.context.isSmallProblem
      ? sort(others.filter(isBaseContender), ({ model }) => model.specification.rate)
      : [];
    const origin = [...bases, ...others].find((candidate) => !this.expanded.has(candidate));
    if (!origin) return;
    if (this.expanded.size === 0 && leader.fits.testGoodnessOfFit(leader.best).ratio > SELECTION.harmfulMisfit)
      this.checkpoint.cost = this.getCosts().descents;
    this.expanded.add(origin);
    await this.fitNeighbors(this.proposeModels(origin), origin);
  }

  /** Successive halving: each round shares a part of `budget` equally, and keeps the more promising half. */
  private async runBracket(budget: number): Promise<void> {
    const [leader] = this.ranking;
    const open = this.listContenders().filter(({ isExhausted }) => !isExhausted);
    let contenders = [...new Set([leader, ...open])].slice(0, SELECTION.bracketSize);
    const roundCount = Math.max(1, Math.floor(Math.log2(contenders.length)));
    for (let round = 0; round < roundCount && budget > 0; round++) {
      for (const candidate of contenders) {
        const { evaluator } = candidate.fits;
        const previousCost = evaluator.totalCost - (this.restartCosts.get(candidate) ?? 0);
        this.context.run.progress = { stage: `searching: ${candidate.model.label}` };
        // The true matrix root may trail the leader until a component is added, so any gain of the model counts.
        candidate.fits.rivalBic = Infinity;
        await candidate.runRandomRestarts(budget / roundCount / contenders.length);
        this.restartCosts.set(candidate, evaluator.totalCost - previousCost);
      }
      contenders = this.listContenders()
        .filter((candidate) => contenders.includes(candidate))
        .slice(0, Math.ceil(contenders.length / 2));
    }
  }

  /**
   * Fits what could be mistaken for the leading graph: that graph under the other models of its rate, and at each
   * plausible rate the graphs that undersample to the same measured graph.
   */
  private async fitRivals(): Promise<void> {
    const { context, settings } = this;
    const [leader, ...others] = this.ranking;
    const { graphRate, specification } = leader.model;
    const key = `${getSpecificationKey(specification)} ${leader.best.cells}`;
    if (this.challenged.has(key) || this.computeLead(leader) < 0) return;
    this.challenged.add(key);
    if (context.isSmallProblem || !leader.isAdequate)
      for (const other of others
        .filter((candidate) => candidate.hasSameDynamics(leader))
        .slice(0, SELECTION.maxAveragedModels))
        if (this.hasDescentBudget()) await other.runInitialSearch(leader, true);
    if (graphRate === undefined) return;
    const { cells } = leader.best;
    const rates =
      settings.rate === undefined ? range(Math.max(graphRate, MAX_ROOT_RATE), 1) : parseRates(settings.rate);
    for (const rate of rates) {
      const graphs = context.run.stopReason ? [] : await context.satQueries.findRivals(cells, graphRate, rate);
      const candidate = graphs.length > 0 ? await this.fitModel({ ...specification, rate }) : undefined;
      await candidate?.fitGraphs(graphs);
    }
    if (context.isSmallProblem && !leader.isPersistent)
      for (const candidate of this.listContenders().slice(0, SELECTION.bracketSize / 2))
        await candidate.fitNearestGraphs();
  }
}

export function createUnfittableError({ model, rate }: FilledSettings): InputError {
  if (model !== 'auto' && rate !== undefined)
    return new InputError(`The model "${model}" cannot be fitted at the rate ${rate}. Remove --rate or --model.`);
  if (model !== 'auto')
    return new InputError(`The model "${model}" requires more evenly spaced consecutive rows. Remove --model.`);
  return new InputError(`The gaps between rows are not multiples of the system step at rate ${rate}. Remove --rate.`);
}
