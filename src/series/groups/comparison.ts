import { computeGroupMean, computeQValues, type GroupMean, runWelchTest } from './statistics.ts';
import { MIN_GROUP_SIZE } from './subjects.ts';
import type { GroupEdge } from './types.ts';

/** For each edge, the mean of the unpooled values of the subjects at `indices`. */
export const averageValues = (edges: GroupEdge[], indices: number[]): GroupMean[] =>
  edges.map(({ values }) => computeGroupMean(indices.flatMap((index) => values[index] ?? [])));

/** For each edge of a multilevel fit to one group, its mean. */
export const getFittedMeans = (edges: GroupEdge[]): GroupMean[] =>
  edges.map(({ mean = 0, error = 0, shrunken = [] }) => ({
    value: mean,
    variance: error * error,
    count: shrunken.filter(Boolean).length,
  }));

/** Sets the `difference` of `edges`, which are one family of tests, from their means in two groups. */
export function compareEdges(edges: GroupEdge[], [firstMeans, secondMeans]: GroupMean[][], fdr: number): void {
  const tests = edges.flatMap((edge, index) => {
    const [first, second] = [firstMeans[index], secondMeans[index]];
    return Math.min(first.count, second.count) < MIN_GROUP_SIZE ? [] : [{ edge, test: runWelchTest(first, second) }];
  });
  const qValues = computeQValues(tests.map(({ test }) => test.pValue));
  for (const [index, { edge, test }] of tests.entries())
    edge.difference = { ...test, qValue: qValues[index], found: qValues[index] <= fdr };
}
