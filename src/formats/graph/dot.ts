import { quote } from '../../core/errors.ts';
import { formatEdge } from '../../core/graph.ts';
import { checkSize } from '../source.ts';
import { addAttributedEdge } from './attributes.ts';
import { type Attributes, type DotGraph, parseDot } from './dot-parser.ts';
import type { GraphReader } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';
import { declareSlices } from './time-slices.ts';

const MAX_BYTES = 4 * 2 ** 20;
/** Attributes that only affect rendering, or that this reader handles itself. */
const IGNORED_ATTRIBUTE_PATTERN =
  /^(dir|arrow\w+|style|unknown|key|id|class|pos|\w*lp|\w*color\w*|\w*font\w+|penwidth|constraint|(min)?len|(head|tail)(port|clip)|same(head|tail)|l(head|tail)|_\w*draw_)$/;
const PLAIN_ARROW = /^(none)*(o?[lr]?(normal|vee)|(half)?open|empty)?$/;

/** Returns the edge's mark in Tetrad notation, as Graphviz would render it. */
function computeRenderedMark(attributes: Attributes, isDirected: boolean, builder: GraphBuilder): string {
  const dirAttribute = attributes.get('dir') ?? '';
  const isValidDir = ['forward', 'back', 'both', 'none'].includes(dirAttribute);
  if (dirAttribute && !isValidDir)
    builder.fail(`dir=${quote(dirAttribute)} is not a valid Graphviz direction. Use forward, back or both.`);
  const direction = isValidDir ? dirAttribute : isDirected ? 'forward' : 'none';
  const getEndpointMark = (side: string, key: string, arrow: string): string => {
    const shape = attributes.get(key) ?? '';
    if (/^(none)+$/.test(shape)) return '-';
    if (direction !== side && direction !== 'both') {
      if (shape && !isValidDir)
        builder.addNote('Without dir=both, Graphviz draws no such end', `${key}=${quote(shape)}`);
      return '-';
    }
    if (shape === 'odot') return 'o';
    if (!PLAIN_ARROW.test(shape)) builder.addNote('Ends of any other shape are read as arrowheads', quote(shape));
    return arrow;
  };
  return `${getEndpointMark('back', 'arrowtail', '<')}-${getEndpointMark('forward', 'arrowhead', '>')}`;
}

/** igraph and causal-learn number the nodes, and put the names in `name` or `label`. */
function resolveNodeNames({ nodes }: DotGraph): Map<string, string> {
  const hasNumericIds = [...nodes.keys()].every((id) => /^n?\d+$/.test(id));
  for (const key of hasNumericIds ? ['name', 'label'] : []) {
    const names = new Map([...nodes].map(([id, attributes]) => [id, attributes.get(key)?.replaceAll('\\N', id) || id]));
    if ([...names].some(([id, name]) => name !== id) && new Set(names.values()).size === nodes.size) return names;
  }
  return new Map([...nodes.keys()].map((id) => [id, id]));
}

export const readDot: GraphReader = (text, { onNote, selectGraph }) => {
  checkSize(text.length, MAX_BYTES);
  const graph = selectGraph(parseDot(text));
  const names = resolveNodeNames(graph);
  const getNodeName = (id: string): string => names.get(id) as string;
  const builder = new GraphBuilder(onNote);
  const hasLiteralNames = graph.nodes.values().some((attributes) => attributes.get('lagged') === 'false');
  if (hasLiteralNames) builder.declareNodes(names.values());
  const addEdge = hasLiteralNames ? undefined : declareSlices(builder, [...names.values()]);
  for (const { from, to } of graph.duplicateEdges) {
    builder.addNote(
      'As in Graphviz, repeats of a strict or keyed edge are one edge',
      formatEdge([getNodeName(from), getNodeName(to)]),
    );
  }
  for (const { attributes, line, ...endpoints } of graph.edges) {
    builder.location = line;
    const [from, to] = [getNodeName(endpoints.from), getNodeName(endpoints.to)];
    if (attributes.get('style')?.includes('invis')) {
      builder.addNote('Invisible edges are omitted', formatEdge([from, to]));
      continue;
    }
    const syntaxMark = computeRenderedMark(attributes, graph.isDirected, builder);
    if (syntaxMark === '<->' && !attributes.has('arrowtail') && !/dashed|dotted/.test(attributes.get('style') ?? '')) {
      builder.addNote(
        'Edges with dir=both are read as bidirected, not as two directed edges',
        formatEdge([from, to], '<->'),
      );
    }
    const dataAttributes = [...attributes].filter(([key]) => !IGNORED_ATTRIBUTE_PATTERN.test(key));
    addAttributedEdge(
      builder,
      { from, to, syntaxMark, isUnknown: attributes.get('unknown') === 'true' },
      dataAttributes,
      addEdge,
    );
  }
  return builder.build();
};
