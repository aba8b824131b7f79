import { isSelfLoop, reverseCell, type SearchConstraints } from '../models/constraints.ts';
import type { EdgePosterior } from '../models/custom-search.ts';
import type { LagPosterior } from '../models/distributed-lag/sampler.ts';
import { exp, log } from '../numeric/kernels.ts';
import { createZeroMatrix, sumValues } from '../numeric/matrix.ts';

/** The weights of `CalibrationFeatures`, as `npm run bench:calibrate` prints them. */
export const CALIBRATION: CalibrationFeatures = { link: [-1.36, 1.04, 1.04], direction: [4.13] };

/** What is known of one ordered pair. */
export interface CalibrationFeatures {
  /** A constant, and the prior and the posterior log odds of a link. */
  link: number[];
  /** The asymmetry of the two directions' strengths, from −1 to 1. */
  direction: number[];
}

/** Probabilities and strengths below these are Monte Carlo noise. */
const PROBABILITY_RESOLUTION = 0.005;
const STRENGTH_RESOLUTION = 0.002;
/** In real data a weak reverse effect is mostly an artifact, so a 2-cycle needs this probability. */
const MIN_CYCLE_PROBABILITY = 0.9;
const PRIOR_PARENTS = 1.2;
const MAX_LINK_PRIOR = 0.9;
const MAX_FLOOR = 0.03;

const computeLogit = (probability: number): number =>
  log((probability + PROBABILITY_RESOLUTION) / (1 - probability + PROBABILITY_RESOLUTION));

export const computeLogistic = (features: number[], weights: number[]): number =>
  1 / (1 + exp(-sumValues(features.map((feature, index) => feature * weights[index]))));

/** The probability of an edge among `n` variables before any data. */
export const getPriorProbability = (n: number): number => Math.min(MAX_LINK_PRIOR / 2, PRIOR_PARENTS / (n - 1));

/** The least probability of an edge, since a real effect may leave no trace that the model can see. */
export const getProbabilityFloor = (n: number): number => Math.min(MAX_FLOOR, getPriorProbability(n) / 2);

export function getFeatures({ links, strengths }: LagPosterior, cell: number): CalibrationFeatures {
  const n = Math.sqrt(links.length);
  const [forward, backward] = [strengths[cell], strengths[reverseCell(n, cell)]];
  return {
    link: [1, computeLogit(2 * getPriorProbability(n)), computeLogit(links[cell])],
    direction: [(forward - backward) / (forward + backward + STRENGTH_RESOLUTION)],
  };
}

/** The uncalibrated links, each shared between its directions by their strengths. */
export function orientLinks(posterior: LagPosterior, { required }: Pick<SearchConstraints, 'required'>): EdgePosterior {
  const { edges, links } = posterior;
  const n = Math.sqrt(links.length);
  const getProbability = (probability: number, cell: number): number => {
    const isCycle = probability + edges[reverseCell(n, cell)] - links[cell] > MIN_CYCLE_PROBABILITY;
    if (isSelfLoop(n, cell) || isCycle || required.has(cell) || probability === 0) return probability;
    return links[cell] * computeLogistic(getFeatures(posterior, cell).direction, CALIBRATION.direction);
  };
  return { edges: edges.map(getProbability), links };
}

/**
 * Maps the distributed-lag posterior to the frequencies with which such edges were true in real systems:
 *
 *     probability = floor + (1 − floor) · P(link) · P(direction | link)
 *
 * Self-loops, and edges that the knowledge or an input fixes, keep their probability.
 */
export function calibratePosterior(
  posterior: LagPosterior,
  { required, forbidden }: Pick<SearchConstraints, 'required' | 'forbidden'>,
  inputCount: number,
): EdgePosterior {
  const n = Math.sqrt(posterior.edges.length);
  const floor = getProbabilityFloor(n);
  const isExcluded = (cell: number): boolean => forbidden[cell] === 1 || cell % n < inputCount;
  const edges = createZeroMatrix(n).map((_, cell) => {
    if (isSelfLoop(n, cell) || isExcluded(cell) || required.has(cell)) return posterior.edges[cell];
    const { link, direction } = getFeatures(posterior, cell);
    const directionShare = isExcluded(reverseCell(n, cell)) ? 1 : computeLogistic(direction, CALIBRATION.direction);
    return floor + (1 - floor) * computeLogistic(link, CALIBRATION.link) * directionShare;
  });
  const links = edges.map((probability, cell) =>
    isSelfLoop(n, cell) ? probability : Math.min(1, probability + edges[reverseCell(n, cell)]),
  );
  return { edges, links };
}
