import { checkGraph, isRecord } from '../../core/check-graph.ts';
import type { Graph } from '../../core/graph.ts';
import { parseJson } from '../json.ts';
import { BRACKETED_LIST, type GraphReader, type GraphWriter, type ReadContext } from './format.ts';
import { PARTIAL_LIST_NOTE } from './partial-list.ts';

async function extractGraph(data: unknown, context: ReadContext): Promise<Graph> {
  if (!isRecord(data)) return checkGraph(data);
  const { nodes } = data;
  if (typeof data.directed === 'boolean' || (Array.isArray(nodes) && isRecord(nodes[0]))) {
    return (await import('./networkx.ts')).readNetworkx(data, context.onNote);
  }
  if (Array.isArray(data.rates) && Array.isArray(data.directed)) {
    // One element of the `graphs` of a result. Its other keys describe how it fits the measured graph.
    if (nodes === undefined) context.onNote('This graph of a result has no "nodes", so any isolated node is missing.');
    return checkGraph({ nodes: nodes ?? [...new Set(data.directed.flat())], directed: data.directed });
  }
  if (!Array.isArray(data.graphs)) return checkGraph(data);
  // The result of `solve` or `learn`.
  const useBestGraph = isRecord(data.best) && !context.hasSelection;
  const hasUndirectedLinks = Array.isArray(data.undirected) && data.undirected.length > 0;
  if (useBestGraph)
    context.onNote(
      `Reading the best graph of this result${hasUndirectedLinks ? ', with each undirected link in its more probable direction' : ''}.`,
    );
  else if (data.status !== 'complete') context.onNote(PARTIAL_LIST_NOTE);
  const selectedGraph = useBestGraph ? data.best : context.selectGraph(data.graphs);
  return checkGraph({ nodes, directed: isRecord(selectedGraph) ? selectedGraph.directed : undefined });
}

/** Reads native or networkx JSON (one graph or a list), a `solve` or `learn` result, or a matrix as a list of rows. */
export const readJson: GraphReader = async (text, context) => {
  const data = await parseJson(text);
  if (!Array.isArray(data)) return extractGraph(data, context);
  if (data.length === 0 || !data.every(Array.isArray)) return extractGraph(context.selectGraph(data), context);
  return (await import('./tables.ts')).readJsonRows(data, context);
};

export const jsonWriter: GraphWriter = {
  unsupportedFeatures: [],
  listDelimiters: BRACKETED_LIST,
  write: (graph, graphNumber) => `${JSON.stringify(graph)}${graphNumber ? '' : '\n'}`,
};
