import { checkGraph } from '../core/check-graph.ts';
import { InputError, quote } from '../core/errors.ts';
import { formatEdge, type Graph } from '../core/graph.ts';
import { checkFormat, type GraphFormat } from './graph/catalog.ts';
import { findIsolatedNodes, type GraphFeature, type GraphWriter, listLinks } from './graph/format.ts';
import { formatPartialMarker } from './graph/partial-list.ts';
import { type ReadGraphOptions, readGraph } from './read-graph.ts';
import type { NoteHandler } from './source.ts';

export interface WriteGraphOptions {
  /** Omit the edges, pairs and nodes that the format cannot represent, instead of throwing. */
  lossy?: boolean;
  /** Receives a note for each omitted feature. */
  onNote?: NoteHandler;
}

export interface ConvertOptions extends ReadGraphOptions, WriteGraphOptions {
  /** Default `text`. */
  to?: GraphFormat;
}

const WRITER_LOADERS: Record<GraphFormat, () => Promise<GraphWriter>> = {
  json: async () => (await import('./graph/json.ts')).jsonWriter,
  text: async () => (await import('./graph/text-format.ts')).textWriter,
  csv: async () => (await import('./graph/table-writers.ts')).csvWriter,
  tsv: async () => (await import('./graph/table-writers.ts')).tsvWriter,
  matrix: async () => (await import('./graph/table-writers.ts')).matrixWriter,
  dot: async () => (await import('./graph/dot-writer.ts')).dotWriter,
  graphml: async () => (await import('./graph/graphml.ts')).graphmlWriter,
  networkx: async () => (await import('./graph/networkx.ts')).networkxWriter,
  tetrad: async () => (await import('./graph/tetrad.ts')).tetradWriter,
  'tetrad-lagged': async () => (await import('./graph/tetrad.ts')).laggedTetradWriter,
  tigramite: async () => (await import('./graph/table-writers.ts')).tigramiteWriter,
  gunfolds: async () => (await import('./graph/gunfolds.ts')).gunfoldsWriter,
};

/** Each function returns the first instance of its feature in a graph, for the message. */
const EXAMPLE_FINDERS: Record<Exclude<GraphFeature, 'weights'>, (graph: Graph) => string | undefined> = {
  'bidirected edges'(graph) {
    const edge = graph.bidirected?.[0] ?? graph.unknown?.bidirected?.[0];
    return edge && formatEdge(edge, '<->');
  },
  'unknown pairs': ({ unknown }) => (unknown?.directed?.[0] ?? unknown?.bidirected?.[0])?.map(quote).join(' and '),
  'intervened nodes': ({ intervened }) => intervened?.map(quote)[0],
  'isolated nodes': (graph) => findIsolatedNodes(graph.nodes, listLinks(graph)).slice(0, 1).map(quote)[0],
};

/** Output is buffered to about this length, to amortize the overhead of each write. */
const CHUNK_LENGTH = 2 ** 18;

function checkNames(nodes: string[], format: GraphFormat, { getNameError }: GraphWriter): void {
  const nodeSet = new Set(nodes);
  for (const name of nodes) {
    const nameError = getNameError?.(name, nodeSet);
    if (nameError)
      throw new InputError(
        `The format ${format} cannot represent the name ${quote(name)}, which ${nameError}. Rename it, or write json or text.`,
      );
  }
}

/** Omitting weights preserves the equivalence class. Any other omission changes it, and requires `lossy`. */
function checkUnsupportedFeatures(
  graph: Graph,
  format: GraphFormat,
  { unsupportedFeatures }: GraphWriter,
  { lossy, onNote }: WriteGraphOptions,
): void {
  for (const feature of unsupportedFeatures) {
    if (feature === 'weights') {
      if (graph.weights) onNote?.(`The weights are omitted: the format ${format} cannot represent them, but json can.`);
      continue;
    }
    const example = EXAMPLE_FINDERS[feature](graph);
    if (example === undefined) continue;
    const message = `The format ${format} cannot represent ${feature}, such as ${example}.`;
    const alternatives = graph.intervened?.length ? 'json or text' : 'json, text or csv';
    if (!lossy) throw new InputError(`${message} Write ${alternatives}, or omit them with --lossy.`);
    onNote?.(`${message} They are omitted.`);
  }
}

/** Serializes `graph` in `format`. */
export async function writeGraph(graph: Graph, format: GraphFormat, options: WriteGraphOptions = {}): Promise<string> {
  const writer = await WRITER_LOADERS[checkFormat(format)]();
  checkNames(checkGraph(graph).nodes, format, writer);
  checkUnsupportedFeatures(graph, format, writer, options);
  return writer.write(graph);
}

/** Serializes graphs on the same nodes as one file, in chunks, so that memory use is independent of their number. */
export function writeGraphs(
  graphs: Iterable<Graph> | AsyncIterable<Graph>,
  format: GraphFormat,
  options: WriteGraphOptions = {},
): AsyncGenerator<string> {
  return writeClassList(graphs, format, () => 'complete', options);
}

/** As `writeGraphs`, but marks the list as partial unless `getStatus`, called after the last graph, gives `complete`. */
export async function* writeClassList(
  graphs: Iterable<Graph> | AsyncIterable<Graph>,
  format: GraphFormat,
  getStatus: () => string,
  options: WriteGraphOptions = {},
): AsyncGenerator<string> {
  const writer = await WRITER_LOADERS[checkFormat(format)]();
  if (!writer.listDelimiters) {
    throw new InputError(
      `The format ${format} allows one graph per file. Write a list as json, text, csv, tsv, dot, graphml, networkx or gunfolds.`,
    );
  }
  const { prefix, separator, suffix } = writer.listDelimiters;
  let chunk = prefix;
  let graphCount = 0;
  let nodes: string[] | undefined;
  // The text of the latest graph is withheld, since in JSON the last graph carries the marker.
  let latest: { graph: Graph; text: string } | undefined;
  for await (const graph of graphs) {
    checkGraph(graph);
    if (!nodes) checkNames(graph.nodes, format, writer);
    nodes ??= graph.nodes;
    if (graph.nodes !== nodes && JSON.stringify(graph.nodes) !== JSON.stringify(nodes)) {
      throw new InputError(
        `Graph ${graphCount + 1} has different nodes from the first. All graphs of a list must have the same nodes.`,
      );
    }
    checkUnsupportedFeatures(graph, format, writer, options);
    if (latest) chunk += latest.text + separator;
    latest = { graph, text: writer.write(graph, ++graphCount) };
    if (chunk.length >= CHUNK_LENGTH) {
      yield chunk;
      chunk = '';
    }
  }
  const status = getStatus();
  const marker = formatPartialMarker(status, graphCount);
  const comment = status === 'complete' ? '' : writer.formatComment?.(marker);
  if (comment !== undefined) yield chunk + (latest?.text ?? '') + suffix + comment;
  else if (latest) yield chunk + writer.write({ ...latest.graph, warnings: [marker] }, graphCount) + suffix;
  // An empty JSON list would claim that the class is empty.
  else yield `${JSON.stringify({ status, graphs: [], warnings: [marker] })}\n`;
}

/** Converts the content of a graph file to the format `options.to`. */
export async function convert(input: string | Uint8Array, options: ConvertOptions = {}): Promise<string> {
  return writeGraph(await readGraph(input, options), options.to ?? 'text', options);
}
