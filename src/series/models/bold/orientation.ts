import type { Coroutine } from '../../../core/coroutine.ts';
import { exp, log } from '../../numeric/kernels.ts';
import { type Matrix, range, sumValues } from '../../numeric/matrix.ts';
import { type Cells, reverseCell } from '../constraints.ts';
import type { EdgePosterior } from '../custom-search.ts';
import type { Asymmetry, AsymmetryEstimator } from './asymmetry.ts';

/**
 * The grid of input skewness magnitudes, and the prior on the sign. Activity is bursty, so negative skewness is rare.
 */
const SKEW_MAGNITUDES = [0.15, 0.3, 0.5, 0.75, 1, 1.5, 2.5];
const SKEW_SIGN_PRIOR = { none: 0.12, positive: 0.84, negative: 0.04 };
/**
 * The distribution of a series' marginal skewness under positive input skewness. Sensor saturation makes it weak
 * evidence.
 */
const MARGINAL_SKEW = { mean: 0.25, standardDeviation: 0.35 };
/** The standard deviation of one link's skewness, relative to the common skewness. */
const RELATIVE_SKEW_DEVIATION = 0.4;
/** The fraction of links whose asymmetry has another cause. */
const CONTAMINATION_SHARE = 0.06;
/** Candidate weights on the directions that the correlations favor, which noise and latent confounders can bias. */
const ORIENTATION_WEIGHTS = [0, 0.45, 0.85];
/** Links with a lower probability are not oriented. */
const MIN_LINK_PROBABILITY = 0.01;

/** One hypothesis on the inputs' skewness. */
interface SkewHypothesis {
  skew: number;
  logPrior: number;
}

/** The log Bayes factors of an asymmetry under `skew` against zero skewness, for a forward and for a backward edge. */
function computeLogBayesFactors(skew: number, { correlation, values, variances }: Asymmetry): [number, number] {
  const signIndex = Number(skew < 0);
  const [value, nullVariance] = [values[signIndex], variances[signIndex]];
  const expected = Math.abs(skew) * correlation * (1 - correlation);
  const variance = nullVariance + (RELATIVE_SKEW_DEVIATION * expected) ** 2;
  const computeLogDensity = (mean: number, densityVariance: number): number =>
    -((value - mean) ** 2) / densityVariance / 2 - log(densityVariance) / 2;
  const contaminationLogDensity = log(CONTAMINATION_SHARE) + computeLogDensity(0, variance + expected * expected);
  const nullLogDensity = computeLogDensity(0, nullVariance);
  return [expected, -expected].map(
    (mean) =>
      computeLogSumExp([log(1 - CONTAMINATION_SHARE) + computeLogDensity(mean, variance), contaminationLogDensity]) -
      nullLogDensity,
  ) as [number, number];
}

function computeLogSumExp(values: number[]): number {
  const maxValue = Math.max(...values);
  return maxValue === -Infinity ? maxValue : maxValue + log(sumValues(values.map((value) => exp(value - maxValue))));
}

function computeSoftmax(logWeights: number[]): number[] {
  const total = computeLogSumExp(logWeights);
  return logWeights.map((value) => exp(value - total));
}

/** Orients links by the skewness that they transmit. Its magnitude and sign are estimated from all links jointly. */
export class EdgeOrienter {
  private readonly n: number;
  private readonly asymmetryEstimator: AsymmetryEstimator;
  /** True if the links favor nonzero skewness. */
  isSkewed = false;
  private readonly hypotheses: SkewHypothesis[];
  /** The probability that the skewness is positive, given that it is nonzero. */
  readonly positiveProbability: number;

  constructor(n: number, asymmetryEstimator: AsymmetryEstimator) {
    this.n = n;
    this.asymmetryEstimator = asymmetryEstimator;
    const logOddsShift = (MARGINAL_SKEW.mean * asymmetryEstimator.meanSkewness) / MARGINAL_SKEW.standardDeviation ** 2;
    const [positive, negative] = computeSoftmax([
      log(SKEW_SIGN_PRIOR.positive) + logOddsShift,
      log(SKEW_SIGN_PRIOR.negative) - logOddsShift,
    ]);
    this.positiveProbability = positive;
    const createHypotheses = (sign: number, share: number): SkewHypothesis[] =>
      SKEW_MAGNITUDES.map((size) => ({
        skew: sign * size,
        logPrior: log(((1 - SKEW_SIGN_PRIOR.none) * share) / SKEW_MAGNITUDES.length),
      }));
    this.hypotheses = [
      { skew: 0, logPrior: log(SKEW_SIGN_PRIOR.none) },
      ...createHypotheses(1, positive),
      ...createHypotheses(-1, negative),
    ];
  }

  /** For each hypothesis and each of `cells`, the log Bayes factors of the forward and the backward direction. */
  private *computeLinkLogOdds(cells: Cells): Coroutine<[number, number][][]> {
    const asymmetries = yield* this.asymmetryEstimator.estimateAsymmetries(cells);
    return this.hypotheses.map(({ skew }) => asymmetries.map((asymmetry) => computeLogBayesFactors(skew, asymmetry)));
  }

  /** The deviance of the directions of `cells` relative to uniformly random directions. */
  *computeDeviance(cells: Cells): Coroutine<number> {
    const { n, hypotheses } = this;
    const presentCells = new Set(cells);
    const logOdds = yield* this.computeLinkLogOdds(
      cells.filter((cell) => !presentCells.has(reverseCell(n, cell)) && this.asymmetryEstimator.isEndogenousPair(cell)),
    );
    const computeLogEvidence = (getLogOdds: (pair: [number, number]) => number): number =>
      computeLogSumExp(hypotheses.map(({ logPrior }, index) => logPrior + sumValues(logOdds[index].map(getLogOdds))));
    return (
      2 * (computeLogEvidence((pair) => computeLogSumExp(pair) - Math.LN2) - computeLogEvidence(([forward]) => forward))
    );
  }

  /**
   * Divides each link's probability between its directions. `penalties` includes each edge's penalty from the
   * knowledge.
   */
  *orientLinks(probabilities: Matrix, penalties: Matrix, required: Set<number>): Coroutine<EdgePosterior> {
    const { n, hypotheses, asymmetryEstimator } = this;
    const links = probabilities.map((probability, cell) =>
      Math.min(1, probability + probabilities[reverseCell(n, cell)]),
    );
    const edges = probabilities.slice();
    const cells = range(n * n).filter((cell) => {
      const oppositeCell = reverseCell(n, cell);
      return (
        cell < oppositeCell &&
        links[cell] > MIN_LINK_PROBABILITY &&
        asymmetryEstimator.isEndogenousPair(cell) &&
        probabilities[cell] + probabilities[oppositeCell] < 1.5
      );
    });
    const logOdds = yield* this.computeLinkLogOdds(cells);
    const computeLogPrior = (cell: number, orientationWeight: number): number[] => {
      const oppositeCell = reverseCell(n, cell);
      if (required.has(cell) || required.has(oppositeCell))
        return [cell, oppositeCell].map((edgeCell) => log(Number(required.has(edgeCell))));
      const share = 0.5 + orientationWeight * (probabilities[cell] / links[cell] - 0.5);
      const logWeights = [log(share) - penalties[cell] / 2, log(1 - share) - penalties[oppositeCell] / 2];
      return computeLogSumExp(logWeights) > -Infinity
        ? computeSoftmax(logWeights).map(log)
        : [log(share), log(1 - share)];
    };
    const [logEvidence, forwardProbabilities]: [number[], number[][]] = [[], []];
    for (const orientationWeight of ORIENTATION_WEIGHTS) {
      const priors = cells.map((cell) => computeLogPrior(cell, orientationWeight));
      for (const [hypothesisIndex, { logPrior }] of hypotheses.entries()) {
        const logJoints = priors.map(([forward, backward], index) => [
          forward + logOdds[hypothesisIndex][index][0],
          backward + logOdds[hypothesisIndex][index][1],
        ]);
        const totals = logJoints.map(computeLogSumExp);
        logEvidence.push(logPrior + sumValues(totals.map((total, index) => (links[cells[index]] > 0.5 ? total : 0))));
        forwardProbabilities.push(logJoints.map(([forward], index) => exp(forward - totals[index])));
        yield;
      }
    }
    // The links identify the magnitude of the skewness but not its sign: negating it and reversing every edge fits
    // equally well.
    const getSkewSign = (index: number): number => Math.sign(hypotheses[index % hypotheses.length].skew);
    const [positive, negative] = [1, -1].map((sign) =>
      computeLogSumExp(logEvidence.filter((_, index) => getSkewSign(index) === sign)),
    );
    const skewLogEvidence = computeLogSumExp([positive, negative]);
    const shifts = [
      skewLogEvidence + log(1 - this.positiveProbability) - negative,
      0,
      skewLogEvidence + log(this.positiveProbability) - positive,
    ];
    const weights = computeSoftmax(logEvidence.map((value, index) => value + shifts[getSkewSign(index) + 1]));
    this.isSkewed = sumValues(weights.filter((_, index) => index % hypotheses.length > 0)) > 1 - SKEW_SIGN_PRIOR.none;
    for (const [index, cell] of cells.entries()) {
      const forward = Math.min(
        1,
        sumValues(weights.map((weight, hypothesisIndex) => weight * forwardProbabilities[hypothesisIndex][index])),
      );
      edges[cell] = links[cell] * forward;
      edges[reverseCell(n, cell)] = links[cell] * (1 - forward);
    }
    return { edges, links };
  }
}
