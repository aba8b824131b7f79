import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { InputError, quote } from '../../core/errors.ts';
import { checkCount, checkSize, failAtOffset, MAX_NESTING, NESTING_LIMIT_MESSAGE } from '../source.ts';
import { addAttributedEdge } from './attributes.ts';
import { createNameFormatter, type GraphReader, type GraphWriter, getPlainNameError, listLinks } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';

const MAX_BYTES = 16 * 2 ** 20;
const MAX_ELEMENTS = 300_000;

const DOCUMENT_PREFIX = `<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="name" for="node" attr.name="name" attr.type="string"/>
  <key id="type" for="edge" attr.name="type" attr.type="string"/>
`;
const DOCUMENT_SUFFIX = '</graphml>\n';

function parseRoot(text: string): XmlElement {
  checkSize(text.length, MAX_BYTES);
  checkCount(text, /<[^/]/g, MAX_ELEMENTS, 'elements');
  // The parser recurses once per nesting level.
  let depth = 0;
  for (const tag of text.matchAll(/<[^!?/]|<\/|\/>/g)) {
    depth += tag[0].includes('/') ? -1 : 1;
    if (depth > MAX_NESTING) failAtOffset(text, tag.index, NESTING_LIMIT_MESSAGE);
  }
  try {
    return parseXml(text, { includeOffsets: true }).root as XmlElement;
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(NESTING_LIMIT_MESSAGE);
    if (!(error instanceof XmlError)) throw error;
    const reason = error.message.split(' (line ')[0].slice(0, 200);
    throw new InputError(`line ${error.line}, column ${error.column}: This is not valid XML: ${reason}.`);
  }
}

function findChildren(parent: XmlElement, name: string): XmlElement[] {
  return parent.children.filter(
    (child): child is XmlElement => child instanceof XmlElement && child.name.split(':').at(-1) === name,
  );
}

/** Returns a function that maps a node's or edge's `<data>` by attribute name, with defaults applied. */
function createDataReader(root: XmlElement, domain: 'node' | 'edge'): (element: XmlElement) => Map<string, string> {
  const keys = findChildren(root, 'key').filter((key) => [domain, 'all', undefined].includes(key.attributes.for));
  // yEd stores a node's label in its graphics element.
  const getAttributeName = ({ attributes }: XmlElement): string =>
    attributes['attr.name'] ?? (attributes['yfiles.type'] === 'nodegraphics' ? 'label' : attributes.id);
  const attributeNames = new Map(keys.map((key) => [key.attributes.id, getAttributeName(key)]));
  const defaults = keys.flatMap((key) =>
    findChildren(key, 'default').map(({ text }) => [getAttributeName(key), text.trim()] as const),
  );
  if (defaults.length > 100) throw new InputError('The file exceeds the limit of 100 keys with defaults.');
  return (element) => {
    const data = new Map(defaults);
    for (const { attributes, text } of findChildren(element, 'data')) {
      data.set(attributeNames.get(attributes.key) ?? attributes.key, text.trim());
    }
    return data;
  };
}

/** Returns the node names: the `name` data if every node has one, else the `label` data if unique, else the ids. */
function resolveNodeNames(nodes: XmlElement[], root: XmlElement): string[] {
  const data = nodes.map(createDataReader(root, 'node'));
  const [names, labels] = ['name', 'label'].map((key) => data.map((values) => values.get(key) ?? ''));
  if (names.every(Boolean)) return names;
  if (labels.every(Boolean) && new Set(labels).size === labels.length) return labels;
  return nodes.map((node) => node.attributes.id ?? '');
}

/** yEd declares every edge directed, and stores the rendered arrowheads in its graphics element. */
function readYedMark(edge: XmlElement): string | undefined {
  const [arrows] = findChildren(edge, 'data')
    .flatMap(({ children }) => children.filter((child) => child instanceof XmlElement))
    .flatMap((graphics) => findChildren(graphics, 'Arrows'));
  const getEndpointMark = (shape = 'none', arrow = '>'): string =>
    shape === 'none' ? '-' : /circle/.test(shape) ? 'o' : arrow;
  return arrows && `${getEndpointMark(arrows.attributes.source, '<')}-${getEndpointMark(arrows.attributes.target)}`;
}

export const readGraphml: GraphReader = (source, { onNote, selectGraph }) => {
  const text = source.replace(
    /^\s+(<\?xml[^>]*>)/,
    (match, declaration) => declaration + match.slice(0, -declaration.length),
  );
  const root = parseRoot(text);
  if (!root.name.endsWith('graphml')) throw new InputError(`This XML is ${quote(root.name)}. Export it as GraphML.`);
  const graph = selectGraph(findChildren(root, 'graph'));
  const builder: GraphBuilder = new GraphBuilder(onNote);
  const nodes = findChildren(graph, 'node');
  const unsupportedElement = [
    ...findChildren(graph, 'hyperedge'),
    ...nodes.flatMap((node) => findChildren(node, 'graph')),
  ][0];
  if (unsupportedElement)
    failAtOffset(text, unsupportedElement.start, 'Hyperedges and nested graphs cannot be used. Flatten the graph.');
  const names = resolveNodeNames(nodes, root);
  builder.declareNodes(names);
  const nameById = new Map(nodes.map((node, index) => [node.attributes.id, names[index]]));
  if (nameById.size < nodes.length) builder.fail('Two nodes have the same id. Node ids must be unique.');
  const { edgedefault } = graph.attributes;
  if (edgedefault === undefined) onNote('The graph has no edgedefault. Each edge is read as source -> target.');
  const readEdgeData = createDataReader(root, 'edge');
  let line = 1;
  let lineEnd = text.indexOf('\n');
  for (const edge of findChildren(graph, 'edge')) {
    for (; lineEnd >= 0 && lineEnd < edge.start; lineEnd = text.indexOf('\n', lineEnd + 1)) line++;
    builder.location = line;
    const {
      source: sourceId,
      target: targetId,
      directed = String(edgedefault?.toLowerCase() !== 'undirected'),
    } = edge.attributes;
    const [from, to] = [sourceId, targetId].map(
      (id) => nameById.get(id) ?? builder.fail(`No node has the id ${quote(id)}.`),
    );
    const syntaxMark = readYedMark(edge) ?? (/^(true|1)$/i.test(directed) ? '->' : '---');
    addAttributedEdge(builder, { from, to, syntaxMark }, readEdgeData(edge));
  }
  return builder.build();
};

export const graphmlWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes'],
  getNameError: getPlainNameError,
  listDelimiters: { prefix: DOCUMENT_PREFIX, separator: '', suffix: DOCUMENT_SUFFIX },
  formatComment: (text) => `<!-- ${text} -->\n`,
  write(graph, graphNumber) {
    // networkx names nodes by their ids, but an id must be an XML name token, and unique in the file.
    const useNamesAsIds = !graphNumber && graph.nodes.every((name) => /^[\w.-]+$/.test(name));
    const formatId = createNameFormatter(graph.nodes, (name, index) =>
      useNamesAsIds ? name : `${graphNumber ? `g${graphNumber}` : ''}n${index}`,
    );
    const escapeXml = (name: string): string => name.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
    const nodes = graph.nodes.map(
      (name) => `    <node id="${formatId(name)}"><data key="name">${escapeXml(name)}</data></node>\n`,
    );
    const edges = listLinks(graph).map(
      ({ from, to, type }) =>
        `    <edge source="${formatId(from)}" target="${formatId(to)}"><data key="type">${type}</data></edge>\n`,
    );
    const element = `  <graph edgedefault="directed">\n${nodes.join('')}${edges.join('')}  </graph>\n`;
    return graphNumber ? element : DOCUMENT_PREFIX + element + DOCUMENT_SUFFIX;
  },
};
