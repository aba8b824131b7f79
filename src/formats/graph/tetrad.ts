import { quote } from '../../core/errors.ts';
import type { Edge } from '../../core/graph.ts';
import { iterateLines, type Line } from '../source.ts';
import { type GraphReader, type GraphWriter, getPlainNameError } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';
import { declareSlices, getLaggedNameError } from './time-slices.ts';

const EDGE_PATTERN = /^(?:\d+\.\s+)?(\S+)\s+([-<o*]-[->o*]|\.\.\.)\s+(\S+)/;
/** A latent node is listed as `(L)`, and a selection node as `[S]`. */
const BRACKETED_NAME = /^\((.+)\)$|^\[(.+)\]$/;
/** Attributes and triples follow the edges, each under a heading. */
const TRAILING_SECTION_HEADING = /^[a-z][^:]*:$|^graph (node )?attributes/i;

function splitGraphs(text: string): Line[][] {
  const graphs: Line[][] = [];
  for (const line of iterateLines(text)) {
    const heading = /^graph nodes:/i.exec(line.text);
    if (heading) graphs.push([]);
    graphs.at(-1)?.push(heading ? { ...line, text: line.text.slice(heading[0].length) } : line);
  }
  return graphs;
}

export const readTetrad: GraphReader = (text, { onNote, selectGraph }) => {
  const builder: GraphBuilder = new GraphBuilder(onNote);
  const lines = selectGraph(splitGraphs(text));
  const heading = lines.findIndex((line) => /^graph edges:$/i.test(line.text));
  builder.location = lines[0].line;
  if (heading < 0) builder.fail('No line "Graph Edges:" follows the nodes. The file may be truncated.');
  const rawNames = lines.slice(0, heading).flatMap((line) => line.text.split(/[;,\s]+/).filter(Boolean));
  const names = rawNames.map((name) => name.replace(BRACKETED_NAME, '$1$2'));
  for (const [index, name] of rawNames.entries())
    if (name !== names[index]) builder.addNote('Latent and selection nodes are read as measured', name);
  const addEdge = declareSlices(builder, names);
  const edgeLines = lines.slice(heading + 1);
  let isPastEdges = false;
  for (const { line, text: content } of edgeLines) {
    builder.location = line;
    const edge = EDGE_PATTERN.exec(content);
    if (edge) addEdge(edge[1], edge[2], edge[3]);
    else if (TRAILING_SECTION_HEADING.test(content)) isPastEdges = true;
    else if (!isPastEdges || /^\d+\.\s+\S+\s+[-<>ox.+*]+\s/.test(content))
      builder.fail(`Expected an edge such as "1. A --> B", but found ${quote(content)}.`);
  }
  return builder.build();
};

function getTetradNameError(name: string): string | undefined {
  return /[\s;,]/.test(name) || BRACKETED_NAME.test(name)
    ? 'contains a space, a comma, a semicolon or enclosing brackets'
    : getPlainNameError(name);
}

function formatTetradGraph(nodes: string[], directed: Edge[], bidirected: Edge[] = []): string {
  const edges = [...directed.map((edge) => edge.join(' --> ')), ...bidirected.map((edge) => edge.join(' <-> '))];
  return `Graph Nodes:\n${nodes.join(';')}\n\nGraph Edges:\n${edges.map((edge, index) => `${index + 1}. ${edge}\n`).join('')}`;
}

export const tetradWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes', 'unknown pairs'],
  getNameError: (name, nodes) => getTetradNameError(name) ?? getLaggedNameError(name, nodes),
  write: ({ nodes, directed, bidirected }) => formatTetradGraph(nodes, directed, bidirected),
};

export const laggedTetradWriter: GraphWriter = {
  unsupportedFeatures: tetradWriter.unsupportedFeatures,
  getNameError: (name) => (/:\d+$/.test(name) ? 'ends in a lag suffix' : getTetradNameError(name)),
  write({ nodes, directed, bidirected }) {
    const laggedEdges = directed.map(([from, to]): Edge => [`${from}:1`, to]);
    return formatTetradGraph([...nodes, ...nodes.map((name) => `${name}:1`)], laggedEdges, bidirected);
  },
};
