import type { Edge } from '../core/graph.ts';
import type { Answer, EdgeShare, EdgesResult, SolveOptions, SolveResult } from '../recover/types.ts';
import { getEdgeKey } from './format.ts';

export type ClassResult = SolveResult | EdgesResult;

/** Edge statistics over an entire equivalence class. */
export type ClassStatistics = Pick<EdgesResult, 'always' | 'sometimes' | 'undecided' | 'count' | 'shares'>;

/** Each edge of `graphs`, with the fraction of the graphs that contain it. */
export function computeEdgeShares(graphs: { directed: Edge[] }[]): EdgeShare[] {
  const countsBySource = new Map<string, Map<string, number>>();
  for (const { directed } of graphs) {
    for (const [from, to] of directed) {
      const countsByTarget = countsBySource.getOrInsertComputed(from, () => new Map());
      countsByTarget.set(to, (countsByTarget.get(to) ?? 0) + 1);
    }
  }
  return [...countsBySource].flatMap(([from, countsByTarget]) =>
    [...countsByTarget].map(
      ([to, occurrenceCount]): EdgeShare => ({ edge: [from, to], share: occurrenceCount / graphs.length }),
    ),
  );
}

/** `graphs` must be the entire equivalence class. */
export function computeClassStatistics(graphs: { directed: Edge[] }[]): ClassStatistics {
  const shares = computeEdgeShares(graphs);
  return {
    always: shares.filter(({ share }) => share === 1).map(({ edge }) => edge),
    sometimes: shares.filter(({ share }) => share < 1).map(({ edge }) => edge),
    undecided: [],
    count: String(graphs.length),
    shares,
  };
}

export function isClassEmpty({ status, conflict, count }: Answer & { count?: number | string }): boolean {
  return status === 'complete' && (conflict !== undefined || String(count) === '0');
}

/** True if a fit was found but is not proven optimal. */
export function isUnproven({ cost, optimal }: Answer): boolean {
  return cost !== undefined && optimal === false;
}

/** Returns undefined for a fit not proven optimal, and for a truncated or minimal list without `edges`. */
export function getClassStatistics(
  result: ClassResult,
  options: SolveOptions,
  edges?: EdgesResult,
): ClassStatistics | undefined {
  if (isClassEmpty(result) || result.optimal === false) return undefined;
  if (!('graphs' in result)) return result;
  if (result.status === 'complete' && !options.minimal) return computeClassStatistics(result.graphs);
  return edges?.optimal === false ? undefined : edges;
}

/** The open edges, sorted by the distance of their share from 0.5, ascending. */
export function rankOpenEdges({ sometimes, shares = [] }: ClassStatistics): { edge: Edge; share?: number }[] {
  const sharesByEdge = new Map(shares.map(({ edge, share }) => [getEdgeKey(edge), share]));
  const computeImbalance = ({ share = 0 }: { share?: number }): number => Math.abs(share - 0.5);
  return sometimes
    .map((edge) => ({ edge, share: sharesByEdge.get(getEdgeKey(edge)) }))
    .sort((a, b) => computeImbalance(a) - computeImbalance(b));
}
