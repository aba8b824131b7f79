import { indexNodes, toBitMatrix, toEdgeList } from '../../core/graph.ts';
import { MAX_WEIGHT } from '../../core/limits.ts';
import { computeCriticalValue } from '../numeric/distributions.ts';
import { log } from '../numeric/kernels.ts';
import { createZeroMatrix, type Matrix, range, sweepPivot } from '../numeric/matrix.ts';
import { NodeLabeler } from '../preprocessing/node-labeler.ts';
import type { Sample } from '../preprocessing/sample.ts';
import type { Estimator, MeasuredGraph } from '../types.ts';
import { computeDependenceStatistic, computePcStatistics, type PairStatistics, type TransitionMoments } from './pc.ts';

/** The full regression requires at least 2n + MIN_EXTRA_TRANSITIONS transitions. */
const MIN_EXTRA_TRANSITIONS = 2;

/** Tests each coefficient of the full regression, and each covariance of its residuals. */
function computeSvarStatistics({ n, count, products }: TransitionMoments): PairStatistics {
  const size = 2 * n;
  const swept = products.slice();
  for (let pivot = 0; pivot < n; pivot++) sweepPivot(size, swept, pivot);
  const getResidualCovariance = (a: number, b: number): number => swept[(n + a) * size + n + b];
  const [directed, bidirected] = [createZeroMatrix(n), createZeroMatrix(n)];
  for (let a = 0; a < n; a++) {
    for (let b = 0; b < n; b++) {
      const explainedVariance = -(swept[a * size + n + b] ** 2) / swept[a * size + a];
      directed[a * n + b] = computeDependenceStatistic(
        explainedVariance / (explainedVariance + getResidualCovariance(b, b)),
        count,
        n - 1,
      );
      if (b < a)
        bidirected[a * n + b] = bidirected[b * n + a] = computeDependenceStatistic(
          getResidualCovariance(a, b) ** 2 / (getResidualCovariance(a, a) * getResidualCovariance(b, b)),
          count,
          n,
        );
    }
  }
  return { directed, bidirected };
}

/** Estimates the measured graph from the most frequent gap between rows. Its nodes are in the sample's order. */
export function estimateMeasuredGraph(sample: Sample, method: Estimator, alpha: number | undefined): MeasuredGraph {
  const { n, panel, missingShare } = sample;
  const { groups, products } = sample.getMoments(1);
  const samples = groups[0].ends.length;
  // Imputed cells do not count toward the sample size.
  const transitions: TransitionMoments = { n, count: samples * (1 - missingShare) ** 2, products: products[0] };
  const threshold = alpha === undefined ? log(samples) : computeCriticalValue(alpha);
  const canRegress = transitions.count >= 2 * n + MIN_EXTRA_TRANSITIONS;
  const statistics =
    method === 'pc' || !canRegress ? computePcStatistics(transitions, threshold) : computeSvarStatistics(transitions);
  const labeler = new NodeLabeler({ nodes: panel.nodes, names: panel.nodes });
  const isAllowedEdge = (cell: number): boolean => cell % n >= panel.inputs.length || cell % (n + 1) === 0;
  const computeLogOdds = (values: Matrix, cell: number): number => ((values[cell] || 0) - threshold) / 2;
  const computeWeight = (values: Matrix, cell: number): number =>
    Math.min(MAX_WEIGHT, Number(Math.abs(computeLogOdds(values, cell)).toFixed(3)));
  const { directed, bidirected } = statistics;
  const findPresentCells = (values: Matrix): number[] =>
    range(n * n).filter((cell) => computeLogOdds(values, cell) > 0);
  return {
    nodes: panel.nodes,
    directed: labeler.toEdges(findPresentCells(directed).filter(isAllowedEdge)),
    bidirected: labeler.toEdges(findPresentCells(bidirected).filter((cell) => cell % n > cell / n)),
    weights: {
      directed: labeler.buildMatrix((cell) => (isAllowedEdge(cell) ? computeWeight(directed, cell) : MAX_WEIGHT)),
      bidirected: labeler.buildMatrix((cell) => (cell % (n + 1) === 0 ? 0 : computeWeight(bidirected, cell))),
    },
    samples,
    warnings: [],
  };
}

/** Returns `graph` with its nodes in the order of `names`. */
export function reorderNodes(graph: MeasuredGraph, names: string[]): MeasuredGraph {
  const labeler = new NodeLabeler({ nodes: graph.nodes, names });
  const { length: n } = names;
  const permuteWeights = (weights: number[][]): number[][] =>
    labeler.buildMatrix((cell) => weights[Math.floor(cell / n)][cell % n]);
  const index = indexNodes(names);
  return {
    ...graph,
    nodes: names,
    directed: toEdgeList(toBitMatrix(graph.directed, index), names),
    bidirected: toEdgeList(toBitMatrix(graph.bidirected, index, true), names, true),
    weights: { directed: permuteWeights(graph.weights.directed), bidirected: permuteWeights(graph.weights.bidirected) },
  };
}
