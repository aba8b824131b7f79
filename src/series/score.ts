import { checkGraph } from '../core/check-graph.ts';
import { InputError, quote } from '../core/errors.ts';
import { type Graph, indexNodes, toBitMatrix, toEdgeList } from '../core/graph.ts';
import type { RelationKind } from '../core/problem.ts';
import { formatSuggestion } from '../core/suggest.ts';
import type { EdgeScore, ScoreOptions, ScoreResult } from './types.ts';

/** Returns 0 if `caseCount` is 0. */
const computeErrorRate = (errorCount: number, caseCount: number): number =>
  caseCount === 0 ? 0 : errorCount / caseCount;

function scoreRelation(found: Graph, truth: Graph, kind: RelationKind, includesSelfLoops: boolean): EdgeScore {
  const { nodes } = truth;
  const isSymmetric = kind === 'bidirected';
  const [foundMatrix, trueMatrix] = [found, truth].map((graph) => {
    const edges = (graph[kind] ?? []).filter(([from, to]) => includesSelfLoops || from !== to);
    return toBitMatrix(edges, indexNodes(nodes), isSymmetric);
  });
  const missing = toEdgeList(trueMatrix.clone().subtract(foundMatrix), nodes, isSymmetric);
  const extra = toEdgeList(foundMatrix.clone().subtract(trueMatrix), nodes, isSymmetric);
  const cellCounts = [
    foundMatrix.count(),
    trueMatrix.count(),
    nodes.length * (nodes.length - Number(!includesSelfLoops)),
  ];
  const [foundCount, trueCount, possibleCount] = cellCounts.map((count) => (isSymmetric ? count / 2 : count));
  const omission = computeErrorRate(missing.length, trueCount);
  return {
    omission,
    commission: computeErrorRate(extra.length, possibleCount - trueCount),
    precision: 1 - computeErrorRate(extra.length, foundCount),
    recall: 1 - omission,
    f1: 1 - computeErrorRate(missing.length + extra.length, foundCount + trueCount),
    missing,
    extra,
  };
}

/** The paper's errors of omission and commission, and F1. An edge counts only in its own direction. */
export function score(found: Graph, truth: Graph, { ignoreSelfLoops }: ScoreOptions = {}): ScoreResult {
  const trueNodes = new Set(checkGraph(truth).nodes);
  const unknownNode = checkGraph(found).nodes.find((name) => !trueNodes.has(name));
  if (unknownNode !== undefined) {
    throw new InputError(
      `The found graph has the node ${quote(unknownNode)}, but the true graph does not.${formatSuggestion(unknownNode, truth.nodes)}`,
    );
  }
  const directed = scoreRelation(found, truth, 'directed', !ignoreSelfLoops);
  if (!found.bidirected?.length && !truth.bidirected?.length) return directed;
  return { ...directed, bidirected: scoreRelation(found, truth, 'bidirected', false) };
}
