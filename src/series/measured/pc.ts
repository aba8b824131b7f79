import { createZeroMatrix, getSubmatrix, type Matrix, range, sweepPivot } from '../numeric/matrix.ts';

/** The mean products of consecutive rows, and their effective sample size. */
export interface TransitionMoments {
  n: number;
  count: number;
  products: Matrix;
}

/** A χ² for each pair. */
export interface PairStatistics {
  directed: Matrix;
  bidirected: Matrix;
}

/**
 * Conditioning sets are drawn from the strongest MAX_CONDITIONING_CANDIDATES other parents, up to
 * MAX_CONDITIONING_SIZE.
 */
const MAX_CONDITIONING_CANDIDATES = 8;
const MAX_CONDITIONING_SIZE = 3;

/** The likelihood-ratio statistic for a squared partial correlation; χ² with one degree of freedom if it is zero. */
export function computeDependenceStatistic(
  squaredCorrelation: number,
  count: number,
  conditioningCount: number,
): number {
  return -(count - conditioningCount - 1.5) * Math.log1p(-Math.min(squaredCorrelation, 1 - 1e-15));
}

function testIndependence(
  { n, count, products }: TransitionMoments,
  a: number,
  b: number,
  conditioningSet: number[],
): number {
  const order = conditioningSet.length + 2;
  const selectedMoments = getSubmatrix(2 * n, products, [a, b, ...conditioningSet]);
  for (let pivot = 2; pivot < order; pivot++) sweepPivot(order, selectedMoments, pivot);
  return computeDependenceStatistic(
    selectedMoments[1] ** 2 / (selectedMoments[0] * selectedMoments[order + 1]),
    count,
    conditioningSet.length,
  );
}

function* generateSubsets(items: number[], size: number): Generator<number[]> {
  if (size === 0) yield [];
  else
    for (const [index, item] of items.entries())
      for (const tail of generateSubsets(items.slice(index + 1), size - 1)) yield [item, ...tail];
}

/**
 * Lowers `minStatistics` to each pair's minimum statistic, and returns the parents that no test separates from
 * `target`.
 */
function findParents(moments: TransitionMoments, target: number, threshold: number, minStatistics: Matrix): number[] {
  const { n } = moments;
  const getStatistic = (parent: number): number => minStatistics[parent * n + target];
  let parents = range(n);
  // Parents are removed only between depths, for independence of the column order. The last depth conditions on all.
  for (let depth = 0; depth <= MAX_CONDITIONING_SIZE + 1; depth++) {
    for (const parent of parents) {
      const otherParents = parents.filter((otherParent) => otherParent !== parent);
      for (const conditioningSet of depth > MAX_CONDITIONING_SIZE
        ? [otherParents.slice(0, moments.count / 4)]
        : generateSubsets(otherParents.slice(0, MAX_CONDITIONING_CANDIDATES), depth)) {
        minStatistics[parent * n + target] = Math.min(
          getStatistic(parent),
          testIndependence(moments, parent, n + target, conditioningSet),
        );
        if (getStatistic(parent) <= threshold) break;
      }
    }
    parents = parents
      .filter((parent) => getStatistic(parent) > threshold)
      .sort((a, b) => getStatistic(b) - getStatistic(a));
  }
  return parents;
}

/**
 * The PC algorithm, with every edge oriented by time order. Two variables of one row are tested given the parents of
 * both. Returns each pair's minimum statistic.
 */
export function computePcStatistics(moments: TransitionMoments, threshold: number): PairStatistics {
  const { n } = moments;
  const directed = createZeroMatrix(n).fill(Infinity);
  const parents = range(n).map((target) => findParents(moments, target, threshold, directed));
  const bidirected = createZeroMatrix(n);
  for (let a = 0; a < n; a++) {
    for (let b = 0; b < a; b++) {
      const conditioningSet = [...new Set([...parents[a], ...parents[b]])];
      bidirected[a * n + b] = bidirected[b * n + a] = testIndependence(moments, n + a, n + b, conditioningSet);
    }
  }
  return { directed, bidirected };
}
