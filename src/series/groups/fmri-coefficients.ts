import type { Coroutine } from '../../core/coroutine.ts';
import type { Edge } from '../../core/graph.ts';
import type { MatchedFilter } from '../models/bold/matched-filter.ts';
import { fitRegressions, Regression } from '../models/bold/regressions.ts';
import type { Cells } from '../models/constraints.ts';
import { sumValues } from '../numeric/matrix.ts';
import { type Estimate, poolEstimates } from './pooling.ts';
import { computeMoments, summarizeMean, toInterval } from './statistics.ts';
import type { GroupEdge } from './types.ts';

/**
 * The external parents of the set of nodes that 2-cycles connect to `target`. A node of that set is also a child of
 * `target`: conditioning on it would mask most of the external effect.
 */
function findExternalParents(target: number, parents: number[][]): number[] {
  const cycleNodes = new Set([target]);
  for (const node of cycleNodes)
    for (const parent of parents[node]) if (parents[parent].includes(node)) cycleNodes.add(parent);
  return [...new Set([...cycleNodes].flatMap((node) => parents[node]))].filter((parent) => !cycleNodes.has(parent));
}

/**
 * By cell, the coefficients of a graph in `recordings`, with their sampling variances. They are in the units of the
 * whole panel: in a subject's own standard deviations, a change in one edge would also change the adjacent edges.
 */
function* estimateCoefficients(
  filter: MatchedFilter,
  recordings: number[],
  cells: Cells,
): Coroutine<Map<number, Estimate>> {
  const { n, blocks, scales } = filter.fourier;
  const selectedBlocks = blocks.filter(({ recording }) => recordings.includes(recording));
  const correlations = yield* filter.computeCorrelations(selectedBlocks);
  const effectiveSampleSize =
    filter.efficiency * sumValues(selectedBlocks.map(({ gridIndices: slots }) => slots.length));
  const deviations = correlations.standardDeviations.map((deviation, node) => {
    const nonzeroScales = recordings.map((recording) => scales[recording][node]).filter(Boolean);
    return (deviation * sumValues(nonzeroScales)) / nonzeroScales.length;
  });
  const estimates = new Map<number, Estimate>();
  const regressions = fitRegressions(correlations, cells);
  const graph = regressions.map(({ parents }) => parents);
  const externalRegressions = graph.flatMap((parents, target) =>
    parents.some((parent) => graph[parent].includes(target))
      ? [new Regression(correlations, target, findExternalParents(target, graph))]
      : [],
  );
  // A later regression of the same target overwrites the earlier one.
  for (const regression of [...regressions, ...externalRegressions]) {
    const { target, parents } = regression;
    if (![target, ...parents].every((node) => deviations[node] > 0)) continue;
    for (const [index, { value, variance }] of regression.computeCoefficients().entries()) {
      const scale = deviations[target] / deviations[parents[index]];
      estimates.set(parents[index] * n + target, {
        value: value * scale,
        variance: (variance * scale * scale) / effectiveSampleSize,
      });
    }
  }
  return estimates;
}

/** Each edge's coefficient in each subject. `recordingIndices` lists the panel's recordings by subject. */
export function* estimateFmriEdges(
  filter: MatchedFilter,
  nodes: string[],
  directed: Edge[],
  recordingIndices: number[][],
): Coroutine<GroupEdge[]> {
  const cells = directed.map(([from, to]) => nodes.indexOf(from) * nodes.length + nodes.indexOf(to));
  const subjectFits: Map<number, Estimate>[] = [];
  for (const indices of recordingIndices) subjectFits.push(yield* estimateCoefficients(filter, indices, cells));
  return directed.map((edge, index) => {
    const subjectEstimates = subjectFits.map((fit) => fit.get(cells[index]));
    const values = subjectEstimates.map((estimate) => estimate?.value ?? null);
    const estimates = subjectEstimates.filter((estimate) => estimate !== undefined);
    const count = estimates.length;
    if (count < 2) return { edge, values };
    const { mean, variance } = computeMoments(estimates.map(({ value }) => value));
    const samplingVariance = sumValues(estimates.map((estimate) => estimate.variance)) / count;
    const pooled = poolEstimates(estimates);
    return {
      edge,
      values,
      ...summarizeMean({ value: mean, variance: variance / count }, count - 1),
      spread: Math.sqrt(Math.max(0, variance - samplingVariance)),
      shrunken: subjectEstimates.map((estimate) => (estimate ? toInterval(pooled.shrinkEstimate(estimate)) : null)),
    };
  });
}
