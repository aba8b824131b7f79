import { createNameFormatter, type GraphWriter, getPlainNameError, type LinkType, listLinks } from './format.ts';
import { isLaggedNode } from './time-slices.ts';

const ATTRIBUTES: Record<LinkType, string> = {
  directed: '',
  bidirected: ' [dir=both, style=dashed]',
  'unknown directed': ' [style=dotted, unknown=true]',
  'unknown bidirected': ' [dir=both, style=dotted, unknown=true]',
};

export const dotWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes'],
  getNameError: getPlainNameError,
  listDelimiters: { prefix: '', separator: '', suffix: '' },
  formatComment: (text) => `// ${text}\n`,
  write(graph, graphNumber) {
    // A doubled backslash can neither escape the closing quote nor start a Graphviz escape sequence such as \N.
    const formatId = createNameFormatter(graph.nodes, (name) => `"${name.replace(/["\\]/g, '\\$&')}"`);
    // Graphviz renders `&lt;` as `<` unless a label escapes the ampersand.
    const formatLabel = (name: string): string =>
      name.includes('&') ? ` [label=${formatId(name).replaceAll('&', '&amp;')}]` : '';
    // Without this attribute, `A:1` beside `A` is read as its lagged copy.
    const nameSet = new Set(graph.nodes);
    const formatLagFlag = (name: string): string => (isLaggedNode(name, nameSet) ? ' [lagged=false]' : '');
    const nodes = graph.nodes.map((name) => `  ${formatId(name)}${formatLabel(name)}${formatLagFlag(name)};\n`);
    const edges = listLinks(graph).map(
      ({ from, to, type }) => `  ${formatId(from)} -> ${formatId(to)}${ATTRIBUTES[type]};\n`,
    );
    return `digraph G${graphNumber ?? ''} {\n${nodes.join('')}${edges.join('')}}\n`;
  },
};
