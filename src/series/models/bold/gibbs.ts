import type { Coroutine } from '../../../core/coroutine.ts';
import type { Random } from '../../../core/random.ts';
import { exp, log } from '../../numeric/kernels.ts';
import { createZeroMatrix, type Matrix } from '../../numeric/matrix.ts';
import type { GraphFitter } from '../../search/graph-fitter.ts';
import type { Cells } from '../constraints.ts';
import { sortAscending } from '../layout.ts';
import type { Correlations } from './matched-filter.ts';
import { fitRegressions, type Regression } from './regressions.ts';

/** The sweeps of one chain: annealing, then sampling. Every FULL_SWEEP_INTERVAL-th sweep visits all pairs. */
const ANNEALING_SWEEPS = 12;
const SAMPLING_SWEEPS = 24;
const FULL_SWEEP_INTERVAL = 12;
/** The initial weight on the likelihood, so that the strongest links enter first. */
const INITIAL_INVERSE_TEMPERATURE = 0.15;
/** A pair with a larger score gap is skipped until the next full sweep. */
const INACTIVE_SCORE_GAP = 12;
/** Regressions would count the links of a shorter loop twice. */
const MIN_CYCLE_LENGTH = 5;
/** Most links between regions are excitatory: twice the log of the prior odds of 6 to 1. */
const INHIBITION_PENALTY = 3.6;
const UPDATES_PER_YIELD = 2000;

/** A Gibbs sampler over graphs: each pair in turn gets no edge, or an edge in one direction. */
export class GibbsSampler {
  private readonly fits: GraphFitter;
  private readonly correlations: Correlations;
  private readonly effectiveRows: number;
  private readonly initialGraph: Cells;
  private readonly random: Random;
  /** For each cell, its penalty from the knowledge and the prior at its last update. */
  readonly totalPenalties: Matrix;
  /** The final graph of the last chain. It satisfies the knowledge. */
  lastGraph: Cells;
  private readonly n: number;
  private readonly sums: Matrix;
  private readonly visits: Matrix;
  private readonly penalties: Matrix;
  private regressions: Regression[] = [];
  private inverseTemperature = 1;

  /** `effectiveRows` is the effective sample size of `correlations`. */
  constructor(
    fits: GraphFitter,
    correlations: Correlations,
    effectiveRows: number,
    initialGraph: Cells,
    random: Random,
  ) {
    this.fits = fits;
    this.correlations = correlations;
    this.effectiveRows = effectiveRows;
    this.initialGraph = initialGraph;
    this.random = random;
    const { n, cells } = fits.layout;
    this.n = n;
    this.lastGraph = initialGraph;
    [this.sums, this.visits, this.penalties] = [
      createZeroMatrix(n),
      createZeroMatrix(n),
      createZeroMatrix(n).fill(Infinity),
    ];
    for (const index of fits.allowed) this.penalties[cells[index]] = fits.getPenalty(index, 0);
    this.totalPenalties = this.penalties.slice();
  }

  /** For each cell, the posterior probability of its edge. */
  getProbabilities(): Matrix {
    const probabilities = this.sums.map((sum, cell) => sum / this.visits[cell] || 0);
    for (const cell of this.initialGraph) if (this.visits[cell] === 0) probabilities[cell] = 1;
    return probabilities;
  }

  /**
   * Runs one chain from `initialGraph`. Strong links make a chain mix slowly, so several are needed to find other
   * modes.
   */
  *runChain(): Coroutine<void> {
    const { n, random, correlations } = this;
    const { required } = this.fits.constraints;
    this.regressions = fitRegressions(correlations, this.initialGraph);
    const pairs: number[] = [];
    for (let a = 0; a < n; a++)
      for (let b = 0; b < a; b++) if (!required.has(a * n + b) && !required.has(b * n + a)) pairs.push(a * n + b);
    const sortKeys = createZeroMatrix(n).map((_, cell) => Math.abs(correlations.values[cell]) * (0.9 + 0.2 * random()));
    pairs.sort((a, b) => sortKeys[b] - sortKeys[a]);
    const [sums, visits] = [createZeroMatrix(n), createZeroMatrix(n)];
    let activePairs = pairs;
    for (let sweep = 0, updateCount = 0; sweep < ANNEALING_SWEEPS + SAMPLING_SWEEPS; sweep++) {
      this.inverseTemperature = Math.min(1, INITIAL_INVERSE_TEMPERATURE + sweep / (0.7 * ANNEALING_SWEEPS));
      const isFullSweep = sweep % FULL_SWEEP_INTERVAL === 0 || sweep === ANNEALING_SWEEPS / 2;
      const nextActivePairs: number[] = [];
      for (const cell of isFullSweep ? pairs : activePairs) {
        const [a, b] = [Math.floor(cell / n), cell % n];
        const [forward, backward, scoreGap] = this.samplePair(a, b);
        if (scoreGap < INACTIVE_SCORE_GAP) nextActivePairs.push(cell);
        if (sweep >= ANNEALING_SWEEPS) {
          sums[cell] += forward;
          sums[b * n + a] += backward;
          visits[b * n + a] = ++visits[cell];
        }
        if (++updateCount % UPDATES_PER_YIELD === 0) yield;
      }
      if (isFullSweep) activePairs = nextActivePairs;
    }
    for (let cell = 0; cell < n * n; cell++) {
      if (visits[cell] === 0) continue;
      this.sums[cell] += sums[cell] / visits[cell];
      this.visits[cell]++;
    }
    this.lastGraph = this.getCells();
    yield;
  }

  private getCells(): Cells {
    const edges = this.regressions.flatMap(({ parents, target }) => parents.map((parent) => parent * this.n + target));
    return sortAscending([...edges, ...this.initialGraph.filter((cell) => cell % (this.n + 1) === 0)]);
  }

  /** True if a path of at most `maxLength` edges leads from `from` to `to`. */
  private hasPath(from: number, to: number, maxLength: number): boolean {
    for (const parent of this.regressions[to].parents)
      if (parent === from || (maxLength > 1 && this.hasPath(from, parent, maxLength - 1))) return true;
    return false;
  }

  /** The score change from adding the edge. */
  private computeEdgeCost(from: number, to: number): number {
    const cell = from * this.n + to;
    const partialCorrelation = this.regressions[to].computePartialCorrelation(from);
    const sign = this.fits.constraints.signs[cell];
    if (sign * partialCorrelation < 0) return Infinity;
    const penalty = this.penalties[cell] + (partialCorrelation < 0 && sign === 0 ? INHIBITION_PENALTY : 0);
    return penalty + this.inverseTemperature * this.effectiveRows * log(1 - partialCorrelation * partialCorrelation);
  }

  /**
   * Resamples the pair. Returns the probability of each direction, and the score gap of the better one to having no
   * edge.
   */
  private samplePair(a: number, b: number): [number, number, number] {
    const { n, regressions, fits, totalPenalties, penalties } = this;
    const [regressionA, regressionB] = [regressions[a], regressions[b]];
    const [hadForward, hadBackward] = [regressionB.parents.includes(a), regressionA.parents.includes(b)];
    if (hadForward) regressions[b] = regressionB.toggleParent(a);
    if (hadBackward) regressions[a] = regressionA.toggleParent(b);
    let [noEdgeCost, forward, backward] = [0, this.computeEdgeCost(a, b), this.computeEdgeCost(b, a)];
    if (
      fits.constraints.hasComplexRules &&
      (hadForward || hadBackward || n <= 30 || Math.min(forward, backward) < 2 * INACTIVE_SCORE_GAP)
    ) {
      const cells = this.getCells();
      const [forwardPenalty, backwardPenalty] = [a * n + b, b * n + a].map((cell) =>
        fits.constraints.computePenalty(sortAscending([...cells, cell])),
      );
      [noEdgeCost, forward, backward] = [
        fits.constraints.computePenalty(cells),
        forward + forwardPenalty,
        backward + backwardPenalty,
      ];
      [totalPenalties[a * n + b], totalPenalties[b * n + a]] = [
        penalties[a * n + b] + forwardPenalty,
        penalties[b * n + a] + backwardPenalty,
      ];
    }
    const scoreGap = Math.min(forward, backward) - noEdgeCost;
    if (scoreGap < INACTIVE_SCORE_GAP && !hadForward && this.hasPath(b, a, MIN_CYCLE_LENGTH - 2)) forward = Infinity;
    if (scoreGap < INACTIVE_SCORE_GAP && !hadBackward && this.hasPath(a, b, MIN_CYCLE_LENGTH - 2)) backward = Infinity;
    const minCost = Math.min(noEdgeCost, forward, backward);
    if (minCost === Infinity) {
      // The knowledge requires both directions.
      [regressions[a], regressions[b]] = [regressionA, regressionB];
      return [Number(hadForward), Number(hadBackward), -Infinity];
    }
    const [forwardOdds, backwardOdds] = [exp((minCost - forward) / 2), exp((minCost - backward) / 2)];
    const total = exp((minCost - noEdgeCost) / 2) + forwardOdds + backwardOdds;
    const draw = scoreGap < INACTIVE_SCORE_GAP ? this.random() * total : total;
    if (draw < forwardOdds) regressions[b] = hadForward ? regressionB : regressions[b].toggleParent(a);
    else if (draw < forwardOdds + backwardOdds)
      regressions[a] = hadBackward ? regressionA : regressions[a].toggleParent(b);
    return [forwardOdds / total, backwardOdds / total, hadForward || hadBackward ? -Infinity : scoreGap];
  }
}
