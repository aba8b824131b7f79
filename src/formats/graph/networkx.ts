import { isRecord } from '../../core/check-graph.ts';
import { quote } from '../../core/errors.ts';
import type { Graph } from '../../core/graph.ts';
import type { NoteHandler } from '../source.ts';
import { addAttributedEdge } from './attributes.ts';
import { BRACKETED_LIST, type GraphWriter, listLinks } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';

function checkRecordList(value: unknown, location: string, builder: GraphBuilder): Record<string, unknown>[] {
  builder.location = location;
  if (!Array.isArray(value) || !value.every(isRecord)) builder.fail('This must be a list of objects.');
  return value;
}

function parseNodeId(id: unknown, builder: GraphBuilder): string {
  if (typeof id === 'string' || typeof id === 'number') return String(id);
  return builder.fail(`A node's id must be a string or a number; received ${quote(id)}. Relabel the nodes.`);
}

/** Reads the output of `node_link_data` and `adjacency_data`. */
export function readNetworkx(data: Record<string, unknown>, onNote: NoteHandler): Graph {
  const builder = new GraphBuilder(onNote);
  const ids = checkRecordList(data.nodes, 'nodes', builder).map((node) => node.id ?? node.name);
  const names = ids.map((id) => parseNodeId(id, builder));
  builder.declareNodes(names);
  // networkx 1 and D3 specify endpoints as indices into the node list.
  const allowsIndexEndpoints = ids.every((id) => typeof id === 'string');
  const resolveEndpoint = (id: unknown): string =>
    parseNodeId(allowsIndexEndpoints && typeof id === 'number' ? (names[id] ?? id) : id, builder);
  const addEdge = (from: string, to: string, attributes: Record<string, unknown>): void => {
    const stringAttributes = Object.entries(attributes).map(([key, value]): [string, string] => [
      key,
      isRecord(value) || Array.isArray(value) ? '' : String(value),
    ]);
    addAttributedEdge(builder, { from, to, syntaxMark: data.directed === false ? '---' : '->' }, stringAttributes);
  };
  if (data.directed === undefined)
    onNote('The file does not specify "directed": true. Each edge is read as source -> target.');
  if (Array.isArray(data.adjacency)) {
    if (data.adjacency.length !== names.length) builder.fail('"adjacency" must contain one list for each node.');
    for (const [index, targets] of data.adjacency.entries()) {
      for (const { id, key: _, ...attributes } of checkRecordList(targets, `adjacency[${index}]`, builder))
        addEdge(names[index], resolveEndpoint(id), attributes);
    }
  } else {
    const edgesKey = 'links' in data ? 'links' : 'edges';
    for (const [index, { source, target, key: _, ...attributes }] of checkRecordList(
      data[edgesKey],
      edgesKey,
      builder,
    ).entries()) {
      builder.location = `${edgesKey}[${index}]`;
      addEdge(resolveEndpoint(source), resolveEndpoint(target), attributes);
    }
  }
  return builder.build();
}

export const networkxWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes'],
  listDelimiters: BRACKETED_LIST,
  write(graph, graphNumber) {
    const edges = listLinks(graph).map(({ from, to, type }) => ({ source: from, target: to, type }));
    // A pair may have a directed and a bidirected edge, of which a plain DiGraph would keep one.
    const multigraph = edges.length > graph.directed.length;
    const data = { directed: true, multigraph, graph: {}, nodes: graph.nodes.map((id) => ({ id })), edges };
    // `node_link_graph` ignores other keys.
    const warnings = graphNumber ? graph.warnings : undefined;
    return `${JSON.stringify({ ...data, warnings })}${graphNumber ? '' : '\n'}`;
  },
};
