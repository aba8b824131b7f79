import type { Coroutine } from '../../../core/coroutine.ts';
import type { Random } from '../../../core/random.ts';
import { exp, log } from '../../numeric/kernels.ts';
import { range, sumValues } from '../../numeric/matrix.ts';
import { type Cells, isSelfLoop, reverseCell, type SearchConstraints } from '../constraints.ts';
import type { LaggedMoments } from './moments.ts';
import { Regression, TermScorer } from './regression.ts';
import { createTermTable, type Term, type TermTable } from './terms.ts';

/** The power of the likelihood in the first sweep. It rises to 1 over the first half of the sweeps. */
const INITIAL_POWER = 0.03;
const MODE_POWER_GROWTH = 3;
const UPDATES_PER_PAUSE = 200;

/** The exponents of the two factors of the posterior in one sweep. */
type Powers = { likelihood: number; prior: number };

export interface SamplerInput {
  moments: LaggedMoments;
  /** The number of independent rows for which the moments stand. */
  rowCount: number;
  /** The first variables are inputs, and have no parents. */
  inputCount: number;
  constraints: Pick<SearchConstraints, keyof SearchConstraints>;
  /** A graph that satisfies the constraints. */
  start: Cells;
}

/** For each cell: the probability of the edge, that of an edge either way, and the mean strength (see `TermScorer`). */
export interface LagPosterior {
  edges: Float64Array;
  links: Float64Array;
  strengths: Float64Array;
}

/** The index of each cell's term, with minus twice the log of the prior times the marginal likelihood. */
export interface LagStructure {
  states: Uint8Array;
  score: number;
}

/** The conditional distribution of one cell's term: normalized within the lagged terms and within the contemporaneous ones. */
class TermDistribution {
  readonly weights: Float64Array;
  /** The log of the total weight of each of those two groups, and the probability of an edge within each. */
  readonly logTotals = new Float64Array(2);
  readonly edgeShares = new Float64Array(2);

  constructor(termCount: number) {
    this.weights = new Float64Array(termCount);
  }

  /** From log weights in `weights`. */
  normalize(terms: Term[]): void {
    const { weights } = this;
    for (let group = 0; group < 2; group++) {
      let max = -Infinity;
      let total = 0;
      let edgeTotal = 0;
      for (let k = 0; k < terms.length; k++) if (+terms[k].isContemporaneous === group) max = Math.max(max, weights[k]);
      for (let k = 0; k < terms.length; k++) {
        if (+terms[k].isContemporaneous !== group) continue;
        weights[k] = weights[k] > max - 40 ? exp(weights[k] - max) : 0;
        total += weights[k];
        if (terms[k].lagCount > 0) edgeTotal += weights[k];
      }
      for (let k = 0; k < terms.length; k++) if (+terms[k].isContemporaneous === group) weights[k] /= total || 1;
      this.logTotals[group] = max + log(total);
      this.edgeShares[group] = edgeTotal / (total || 1);
    }
  }

  drawTerm(terms: Term[], isContemporaneous: boolean, uniform: number): number {
    let drawn = 0;
    let remainder = uniform;
    for (let k = 0; k < terms.length && remainder >= 0; k++) {
      if (terms[k].isContemporaneous !== isContemporaneous || this.weights[k] === 0) continue;
      drawn = k;
      remainder -= this.weights[k];
    }
    return drawn;
  }
}

/**
 * A Gibbs sampler over the terms of all pairs. It updates both directions of a pair at once, so that a contemporaneous
 * edge can reverse in one step. Rules that span several edges enter by a Metropolis correction.
 */
export class LagSampler {
  readonly table: TermTable;
  private readonly input: SamplerInput;
  private readonly random: Random;
  private readonly n: number;
  private readonly states: Uint8Array;
  private readonly scorer: TermScorer;
  /** The scores of each cell's terms, which hold until another parent of its target changes. */
  private readonly cache: { logFactors: Float64Array; strengths: Float64Array };
  private readonly isCached: Uint8Array;
  private readonly regressions: (Regression | undefined)[] = [];
  /** For each variable, the targets of its contemporaneous terms. */
  private readonly children: number[][];
  private readonly visited: Uint8Array;
  private readonly distributions: TermDistribution[];
  private readonly sums: LagPosterior;
  private knowledgePenalty: number;
  private updateCount = 0;

  constructor(input: SamplerInput, random: Random) {
    const { moments, inputCount, constraints, start } = input;
    const { n, shape } = moments;
    const createMatrix = (depth = 1): Float64Array => new Float64Array(n * n * depth);
    this.input = input;
    this.random = random;
    this.n = n;
    this.table = createTermTable(n, shape);
    const termCount = this.table.cross.length;
    this.states = new Uint8Array(n * n);
    const selfLoops = range(n - inputCount, inputCount).map((node) => node * (n + 1));
    const persistent = [...new Set([...start, ...selfLoops.filter((cell) => !constraints.forbidden[cell])])];
    for (const cell of constraints.computePenalty(persistent) < Infinity ? persistent : start) this.states[cell] = 2;
    this.scorer = new TermScorer(moments);
    this.cache = { logFactors: createMatrix(termCount), strengths: createMatrix(termCount) };
    this.isCached = new Uint8Array(n * n);
    this.children = range(n).map(() => []);
    this.visited = new Uint8Array(n);
    this.distributions = [new TermDistribution(termCount), new TermDistribution(termCount)];
    this.sums = { edges: createMatrix(), links: createMatrix(), strengths: createMatrix() };
    this.knowledgePenalty = constraints.computePenalty(this.listEdges());
  }

  getTerms(cell: number): Term[] {
    return isSelfLoop(this.n, cell) ? this.table.self : this.table.cross;
  }

  listEdges(states = this.states): Cells {
    return range(states.length).filter((cell) => this.getTerms(cell)[states[cell]].lagCount > 0);
  }

  /** The regression of `target` under `states`, without the source `omitted`. */
  fitRegression(target: number, states = this.states, omitted = -1): Regression {
    const { n, input } = this;
    const terms: (Term | undefined)[] = [];
    for (let source = 0, cell = target; source < n; source++, cell += n)
      terms.push(source === omitted || states[cell] === 0 ? undefined : this.getTerms(cell)[states[cell]]);
    return new Regression(input.moments, input.rowCount, target, terms);
  }

  /** Anneals over the first half of `sweepCount` sweeps, and averages the conditional distributions of the second. */
  *samplePosterior(sweepCount: number): Coroutine<LagPosterior> {
    const burnIn = Math.floor(sweepCount / 2);
    yield* this.anneal(burnIn);
    for (let sweep = burnIn; sweep < sweepCount; sweep++)
      yield* this.runSweep({ likelihood: 1, prior: 1 }, 1 / (sweepCount - burnIn));
    return this.sums;
  }

  /** Anneals over the first half of `sweepCount` sweeps, and climbs to a mode of the posterior in the second. */
  *findMode(sweepCount: number): Coroutine<LagStructure> {
    yield* this.anneal(sweepCount / 2);
    for (let sweep = 0; sweep < sweepCount / 2; sweep++) {
      const power = MODE_POWER_GROWTH ** sweep;
      yield* this.runSweep({ likelihood: power, prior: power }, 0);
    }
    return this.scoreStructure();
  }

  private *anneal(sweepCount: number): Coroutine<void> {
    for (let sweep = 0; sweep < sweepCount; sweep++)
      yield* this.runSweep({ likelihood: exp(log(INITIAL_POWER) * (1 - sweep / sweepCount)), prior: 1 }, 0);
  }

  /** Updates every pair once, in a random order. Adds `share` of each conditional distribution to the sums. */
  private *runSweep(powers: Powers, share: number): Coroutine<void> {
    const { n, random } = this;
    const keys = range(n).map(() => random());
    const order = range(n).sort((a, b) => keys[a] - keys[b]);
    // A variable without its own past would be explained by that of the others.
    const selfPowers = { ...powers, likelihood: Math.max(1, powers.likelihood) };
    for (let a = 0; a < n; a++) {
      for (let b = 0; b <= a; b++) {
        this.updatePair(order[a], order[b], a === b ? selfPowers : powers, share);
        if (++this.updateCount % UPDATES_PER_PAUSE === 0) yield;
      }
    }
  }

  private getRegression(target: number): Regression {
    this.regressions[target] ??= this.fitRegression(target);
    return this.regressions[target];
  }

  private scoreStructure(): LagStructure {
    const { n, states, input } = this;
    const targets = range(n - input.inputCount, input.inputCount);
    let logPosterior = sumValues(targets.map((target) => this.getRegression(target).logMarginalLikelihood));
    for (let cell = 0; cell < n * n; cell++) {
      const term = this.getTerms(cell)[states[cell]];
      if (cell % n >= input.inputCount) logPosterior += term.logPrior - this.getEdgePenalty(cell, term) / 2;
    }
    return { states: states.slice(), score: -2 * logPosterior };
  }

  private getEdgePenalty(cell: number, { lagCount }: Term): number {
    return lagCount > 0 ? (this.input.constraints.structuralPenalties?.[cell] ?? 0) : 0;
  }

  /** Whether contemporaneous terms lead from `source` to `target` through another variable. */
  private hasIndirectPath(source: number, target: number): boolean {
    const { children, visited } = this;
    if (children[source].length === 0) return false;
    const stack = children[source].filter((child) => child !== target);
    visited.fill(0);
    for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
      if (node === target) return true;
      if (!visited[node]) for (const child of children[node]) stack.push(child);
      visited[node] = 1;
    }
    return false;
  }

  private computeDistribution(source: number, target: number, powers: Powers, distribution: TermDistribution): void {
    const { n, states, cache, isCached } = this;
    const { constraints, inputCount } = this.input;
    const { weights } = distribution;
    const cell = source * n + target;
    const [terms, offset] = [this.getTerms(cell), cell * weights.length];
    if (target >= inputCount && !isCached[cell]) {
      const regression = states[cell] ? this.fitRegression(target, states, source) : this.getRegression(target);
      this.scorer.scoreTerms(regression, source, terms, constraints.signs[cell] ?? 0, cache, offset);
      isCached[cell] = 1;
    }
    const closesCycle = source !== target && this.hasIndirectPath(target, source);
    const isRequired = constraints.required.has(cell);
    for (let k = 0; k < terms.length; k++) {
      const { lagCount, hasInnovation, isContemporaneous, logPrior } = terms[k];
      // An input has no parents, and so shares no confounder.
      const isExcluded =
        (target < inputCount ? k > 0 : lagCount > 0 ? constraints.forbidden[cell] : isRequired) ||
        (isContemporaneous && (closesCycle || (source < inputCount && hasInnovation)));
      weights[k] = isExcluded
        ? -Infinity
        : powers.likelihood * cache.logFactors[offset + k] +
          powers.prior * (logPrior - this.getEdgePenalty(cell, terms[k]) / 2);
    }
    distribution.normalize(terms);
  }

  /** Draws both directions of a pair, of which one at most is contemporaneous. Adds `share` of their distribution to the sums. */
  private updatePair(i: number, j: number, powers: Powers, share: number): void {
    const { n, random, states, sums } = this;
    const [forward, backward] = this.distributions;
    const [cell, reverse] = [i * n + j, j * n + i];
    const terms = this.getTerms(cell);
    this.computeDistribution(i, j, powers, forward);
    if (i !== j) this.computeDistribution(j, i, powers, backward);
    const forwardOdds = forward.logTotals[1] - forward.logTotals[0];
    const backwardOdds = i === j ? -Infinity : backward.logTotals[1] - backward.logTotals[0];
    const max = Math.max(0, forwardOdds, backwardOdds);
    const total = exp(-max) + exp(forwardOdds - max) + exp(backwardOdds - max);
    const [forwardShare, backwardShare] = [exp(forwardOdds - max) / total, exp(backwardOdds - max) / total];
    const uniform = random();
    const forwardState = forward.drawTerm(terms, uniform < forwardShare, random());
    const backwardState = i === j ? forwardState : backward.drawTerm(terms, uniform >= 1 - backwardShare, random());
    if (this.acceptProposal(cell, forwardState, backwardState)) {
      this.setState(cell, forwardState);
      this.setState(reverse, backwardState);
    }
    if (share === 0) return;
    // The conditional distributions ignore the rules that span several edges, so under those the draws are counted.
    if (this.input.constraints.hasComplexRules || i === j) {
      const [isForward, isBackward] = [cell, reverse].map((own) => terms[states[own]].lagCount > 0);
      const isExact = !this.input.constraints.hasComplexRules;
      for (const [own, isEdge] of new Map([
        [cell, isForward],
        [reverse, isBackward],
      ])) {
        sums.edges[own] += share * (isExact ? forward.edgeShares[0] : Number(isEdge));
        sums.links[own] += share * (isExact ? forward.edgeShares[0] : Number(isForward || isBackward));
        if (isEdge) sums.strengths[own] += share * this.cache.strengths[own * forward.weights.length + states[own]];
      }
      return;
    }
    this.accumulateEdge(cell, forward, forwardShare, share);
    this.accumulateEdge(reverse, backward, backwardShare, share);
    const [noForward, noBackward] = [1 - forward.edgeShares[0], 1 - backward.edgeShares[0]];
    const unlinked =
      (1 - forwardShare - backwardShare) * noForward * noBackward +
      forwardShare * (1 - forward.edgeShares[1]) * noBackward +
      backwardShare * noForward * (1 - backward.edgeShares[1]);
    sums.links[reverse] = sums.links[cell] += share * (1 - unlinked);
  }

  private accumulateEdge(
    cell: number,
    { weights }: TermDistribution,
    contemporaneousShare: number,
    share: number,
  ): void {
    const { cross } = this.table;
    for (let k = 1; k < cross.length; k++) {
      if (cross[k].lagCount === 0) continue;
      const weight =
        share * weights[k] * (cross[k].isContemporaneous ? contemporaneousShare : 1 - contemporaneousShare);
      this.sums.edges[cell] += weight;
      this.sums.strengths[cell] += weight * this.cache.strengths[cell * weights.length + k];
    }
  }

  private acceptProposal(cell: number, forwardState: number, backwardState: number): boolean {
    const { constraints } = this.input;
    const reverse = reverseCell(this.n, cell);
    if (!constraints.hasComplexRules || (forwardState === this.states[cell] && backwardState === this.states[reverse]))
      return true;
    const proposal = this.states.slice();
    [proposal[cell], proposal[reverse]] = [forwardState, backwardState];
    const penalty = constraints.computePenalty(this.listEdges(proposal));
    if (!(this.random() < exp((this.knowledgePenalty - penalty) / 2))) return false;
    this.knowledgePenalty = penalty;
    return true;
  }

  private setState(cell: number, state: number): void {
    const { n, states, children, isCached } = this;
    if (states[cell] === state) return;
    const [source, target] = [Math.floor(cell / n), cell % n];
    states[cell] = state;
    children[source] = children[source].filter((child) => child !== target);
    if (this.getTerms(cell)[state].isContemporaneous) children[source].push(target);
    this.regressions[target] = undefined;
    for (let other = target; other < n * n; other += n) if (other !== cell) isCached[other] = 0;
  }
}
