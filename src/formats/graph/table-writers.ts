import { indexNodes } from '../../core/graph.ts';
import { encodeNameCell } from './cells.ts';
import {
  createNameFormatter,
  findIsolatedNodes,
  formatHashComment,
  type GraphWriter,
  getPlainNameError,
  listLinks,
} from './format.ts';
import { getLaggedNameError } from './time-slices.ts';

function joinRows(rows: string[][], delimiter = ','): string {
  return rows.map((cells) => `${cells.join(delimiter)}\n`).join('');
}

function createEdgeListWriter(delimiter: string): GraphWriter {
  const header = ['source', 'target', 'type'];
  return {
    unsupportedFeatures: ['weights', 'intervened nodes'],
    getNameError: getPlainNameError,
    listDelimiters: { prefix: joinRows([[...header, 'graph']], delimiter), separator: '', suffix: '' },
    formatComment: formatHashComment,
    write(graph, graphNumber) {
      const formatCell = createNameFormatter(graph.nodes, encodeNameCell);
      const links = listLinks(graph);
      const rowSuffix = graphNumber ? `${delimiter}${graphNumber}\n` : '\n';
      let text = graphNumber ? '' : joinRows([header], delimiter);
      for (const { from, to, type } of links)
        text += formatCell(from) + delimiter + formatCell(to) + delimiter + type + rowSuffix;
      for (const name of findIsolatedNodes(graph.nodes, links))
        text += [formatCell(name), '', 'node'].join(delimiter) + rowSuffix;
      return text;
    },
  };
}

export const csvWriter = createEdgeListWriter(',');
export const tsvWriter = createEdgeListWriter('\t');

export const matrixWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes', 'bidirected edges'],
  getNameError: (name, nodes) => getPlainNameError(name) ?? getLaggedNameError(name, nodes),
  write(graph) {
    const index = indexNodes(graph.nodes);
    const names = graph.nodes.map(encodeNameCell);
    const rows = names.map((name) => [name, ...names.map(() => '0')]);
    for (const { from, to, type } of listLinks(graph)) {
      if (type.endsWith('bidirected')) continue;
      rows[index.get(from) as number][(index.get(to) as number) + 1] = type === 'directed' ? '1' : 'NA';
    }
    return joinRows([['', ...names], ...rows]);
  },
};

export const tigramiteWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes', 'unknown pairs', 'isolated nodes'],
  getNameError: getPlainNameError,
  write({ nodes, directed, bidirected = [] }) {
    const formatCell = createNameFormatter(nodes, encodeNameCell);
    return joinRows([
      ['Variable i', 'Variable j', 'Time lag of i', 'Link type i --- j'],
      ...directed.map((edge) => [...edge.map(formatCell), '1', '-->']),
      ...bidirected.map((edge) => [...edge.map(formatCell), '0', 'o-o']),
    ]);
  },
};
