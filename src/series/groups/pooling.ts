// The normal random-effects model of one quantity: estimateᵢ ~ N(θᵢ, varianceᵢ) and θᵢ ~ N(mean, spread²). The prior on
// the mean is flat. That on the spread has a Cauchy tail and a density proportional to the spread near zero: a prior
// with mass at zero makes the intervals of short recordings too narrow. The spread is integrated out on a grid.

import { exp, log } from '../numeric/kernels.ts';
import { range, sumValues } from '../numeric/matrix.ts';

export interface Estimate {
  value: number;
  variance: number;
}

interface GridPoint {
  spread: number;
  /** The posterior of the mean, given `spread`. */
  mean: Estimate;
  logDensity: number;
}

export interface PooledEstimate {
  mean: Estimate;
  /** The posterior median of the spread, and its posterior mean square. */
  spread: number;
  spreadSquared: number;
  /** The posterior mean and variance of θᵢ. */
  shrinkEstimate(estimate: Estimate): Estimate;
}

/** These suit standardized coefficients and Fisher's z. */
const SPREAD_PRIOR_SCALE = 0.25;
const MAX_SPREAD = 2;
const GRID_SIZE = 16;
const MAX_GRID_REFINEMENTS = 4;
/** The grid is narrowed to the points within this log density of the mode. */
const LOG_DENSITY_RANGE = 7;

function evaluateSpread(estimates: Estimate[], spread: number): GridPoint {
  let [precision, weightedSum, weightedSquares, logPrecisions] = [0, 0, 0, 0];
  for (const { value, variance } of estimates) {
    const weight = 1 / (variance + spread * spread);
    precision += weight;
    weightedSum += weight * value;
    weightedSquares += weight * value * value;
    logPrecisions += log(weight);
  }
  const value = weightedSum / precision;
  const logLikelihood = (logPrecisions - log(precision) - weightedSquares + value * weightedSum) / 2;
  const logDensity = logLikelihood + log(spread) - 1.5 * log(1 + (spread / SPREAD_PRIOR_SCALE) ** 2);
  return { spread, mean: { value, variance: 1 / precision }, logDensity };
}

/** Midpoints of equal cells over the support of the spread's posterior, with their probabilities. */
function buildGrid(estimates: Estimate[]): { points: GridPoint[]; weights: number[] } {
  for (let [start, end, refinement] = [0, MAX_SPREAD, 0]; ; refinement++) {
    const step = (end - start) / GRID_SIZE;
    const points = range(GRID_SIZE).map((index) => evaluateSpread(estimates, start + (index + 0.5) * step));
    const maxLogDensity = Math.max(...points.map(({ logDensity }) => logDensity));
    const support = points.filter(({ logDensity }) => logDensity >= maxLogDensity - LOG_DENSITY_RANGE);
    if (2 * support.length >= GRID_SIZE || refinement === MAX_GRID_REFINEMENTS) {
      const densities = points.map(({ logDensity }) => exp(logDensity - maxLogDensity));
      const total = sumValues(densities);
      return { points, weights: densities.map((density) => density / total) };
    }
    [start, end] = [Math.max(0, support[0].spread - step), support[support.length - 1].spread + step];
  }
}

/** `extraMeanVariance` is the uncertainty of the mean that other parameters of a joint model add. */
export function poolEstimates(estimates: Estimate[], extraMeanVariance = 0): PooledEstimate {
  const { points, weights } = buildGrid(estimates);
  const marginalize = (getConditional: (point: GridPoint) => Estimate): Estimate => {
    let [mean, meanSquare] = [0, 0];
    for (const [index, point] of points.entries()) {
      const { value, variance } = getConditional(point);
      mean += weights[index] * value;
      meanSquare += weights[index] * (value * value + variance);
    }
    return { value: mean, variance: Math.max(0, meanSquare - mean * mean) };
  };
  let cumulativeWeight = 0;
  const medianIndex = weights.findIndex((weight) => {
    cumulativeWeight += weight;
    return cumulativeWeight >= 0.5;
  });
  const step = points[1].spread - points[0].spread;
  return {
    mean: marginalize(({ mean }) => ({ value: mean.value, variance: mean.variance + extraMeanVariance })),
    spread: points[medianIndex].spread + step * (0.5 - (cumulativeWeight - 0.5) / weights[medianIndex]),
    spreadSquared: sumValues(points.map(({ spread }, index) => weights[index] * spread * spread)),
    shrinkEstimate: ({ value, variance }) =>
      marginalize(({ spread, mean }) => {
        const shrinkage = variance / (variance + spread * spread);
        return {
          value: value + shrinkage * (mean.value - value),
          variance: shrinkage * spread * spread + shrinkage * shrinkage * (mean.variance + extraMeanVariance),
        };
      }),
  };
}
