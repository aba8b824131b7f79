import { type Edge, formatEdge, formatName, indexNodes } from '../core/graph.ts';
import { formatCount, formatList } from '../present/format.ts';
import type { EdgeScore, MeasuredGraph, ScoreResult } from '../series/types.ts';
import { alignColumns, joinParagraphs } from './columns.ts';

/**
 * Uses the text graph format, so that the output can be piped. Weights appear only as comments; --json has them as
 * data.
 */
export function formatMeasuredGraph({ nodes, directed, bidirected, weights, samples }: MeasuredGraph): string {
  const index = indexNodes(nodes);
  const formatEdgeLine = (edge: Edge, kind: 'directed' | 'bidirected'): string => {
    const weight = weights[kind][index.get(edge[0]) as number][index.get(edge[1]) as number];
    return `${formatEdge(edge, kind === 'directed' ? '->' : '<->').padEnd(20)} # ${weight.toFixed(1)}`;
  };
  return joinParagraphs([
    [
      `# The measured graph, from ${formatCount(samples, 'transition')}. After each edge, its log odds; --json weighs absent pairs too.`,
      `nodes: ${nodes.map(formatName).join(', ')}`,
    ],
    [
      ...directed.map((edge) => formatEdgeLine(edge, 'directed')),
      ...bidirected.map((edge) => formatEdgeLine(edge, 'bidirected')),
    ],
  ]);
}

function formatScoreLines(
  { omission, commission, precision, recall, f1, missing, extra }: EdgeScore,
  arrow: '->' | '<->',
): string[] {
  const formatEdges = (edges: Edge[]): string => formatList(edges.map((edge) => formatEdge(edge, arrow))) || 'none';
  const metrics = Object.entries({ F1: f1, precision, recall, omission, commission });
  return [
    ...alignColumns(metrics.map(([name, value]) => [name, value.toFixed(3)])),
    `  missing: ${formatEdges(missing)}`,
    `  extra: ${formatEdges(extra)}`,
  ];
}

export function formatScoreResult(result: ScoreResult): string {
  return joinParagraphs([
    ['Directed edges', ...formatScoreLines(result, '->')],
    result.bidirected ? ['Bidirected edges', ...formatScoreLines(result.bidirected, '<->')] : [],
  ]);
}
