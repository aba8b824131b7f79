import { ARROW_PATTERN, maskQuoted } from '../../core/edge-text.ts';
import { InputError } from '../../core/errors.ts';
import { checkCount, iterateLines } from '../source.ts';
import { type GraphFormat, getExtension, MAX_ENTRIES } from './catalog.ts';
import { findEndpointColumns } from './edge-columns.ts';
import type { GraphReader } from './format.ts';

const SAMPLE_LINES = 100;
const SAMPLE_LENGTH = 2 ** 19;
const UNSUPPORTED_EXTENSIONS = ['.adjlist', '.sif', '.tgf', '.lgl'];

const createTableReaderLoader = (kind?: 'matrix' | 'edge list') => async (): Promise<GraphReader> =>
  (await import('./tables.ts')).createTableReader(kind);

const READER_LOADERS: Record<GraphFormat | 'dagitty' | 'edgelist' | 'printed' | 'table', () => Promise<GraphReader>> = {
  json: async () => (await import('./json.ts')).readJson,
  networkx: () => READER_LOADERS.json(),
  text: async () => (await import('./text-format.ts')).readTextGraph,
  dagitty: async () => (await import('./text-format.ts')).readDagitty,
  edgelist: async () => (await import('./networkx-edgelist.ts')).readNetworkxEdgeList,
  printed: async () => async (text, context) => (await READER_LOADERS.table())(text.replace(/[[\]]/g, ' '), context),
  table: createTableReaderLoader(),
  csv: createTableReaderLoader('edge list'),
  tsv: createTableReaderLoader('edge list'),
  tigramite: createTableReaderLoader('edge list'),
  matrix: createTableReaderLoader('matrix'),
  dot: async () => (await import('./dot.ts')).readDot,
  graphml: async () => (await import('./graphml.ts')).readGraphml,
  tetrad: async () => (await import('./tetrad.ts')).readTetrad,
  'tetrad-lagged': () => READER_LOADERS.tetrad(),
  gunfolds: async () => (await import('./gunfolds.ts')).readGunfolds,
};

/** Patterns for the start of a file after comments are removed. The first match wins. */
const PREFIX_PATTERNS: [RegExp, keyof typeof READER_LOADERS][] = [
  [/^(\w+\s*=\s*)?(\[\s*)?\{\s*(\d|np\.|"\d+"|'[^']*'\s*:\s*\{)/, 'gunfolds'],
  // A NumPy array as printed by `print`.
  [/^\[\[ *[-\w.+]+ +[-\w]/, 'printed'],
  [/^\{|^\[\s*([[{\]]|$)/, 'json'],
  [/^<([?!]|(\w+:)?graphml|\w+\s+xmlns)/, 'graphml'],
  [/^(strict\s+)?(di)?graph(\s+("[^"]*"|[^\s{:]+))?\s*\{/i, 'dot'],
  [/^(dag|mag|pdag|pag)\s*\{/i, 'dagitty'],
  [/^[^{\n]+[\s,;|]\{('[^\n]*)?\}(\n|$)/, 'edgelist'],
];

/** True if `line` has an arrow between two names, and not in a separate cell. */
function isEdgeStatement(line: string): boolean {
  const masked = maskQuoted(line);
  if (/\s(o-[o>]|<-o|---?)\s/.test(masked.replaceAll('\t', ','))) return true;
  const [arrow] = masked.matchAll(ARROW_PATTERN);
  return (
    arrow !== undefined &&
    !/[,;|][ox]?$/.test(masked.slice(0, arrow.index).trimEnd()) &&
    arrow.index + arrow[0].length < masked.length
  );
}

function detectFormat(text: string, file: string): keyof typeof READER_LOADERS {
  const lines: string[] = [];
  for (const line of iterateLines(text.slice(0, SAMPLE_LENGTH))) {
    if (!/^(#|\/\/)/.test(line.text) && lines.push(line.text) === SAMPLE_LINES) break;
  }
  if (lines.length === 0) throw new InputError('The file is empty. Expected a graph.');
  const sample = lines.join('\n').replace(/^(\/\*[\s\S]*?\*\/\s*)+/, '');
  const prefixMatch = PREFIX_PATTERNS.find(([pattern]) => pattern.test(sample));
  if (prefixMatch) return prefixMatch[1];
  if (/^[ \t]*graph nodes:/im.test(text)) return 'tetrad';
  if (/^\/knowledge$|^(require|forbid|tiers|selfLoops):/m.test(sample)) {
    throw new InputError('This is a knowledge file, not a graph. Pass it with --knowledge.');
  }
  if (/^graph\s*\[|^\*vertices\s/im.test(sample)) {
    throw new InputError('GML and Pajek files are not read. Export the graph as GraphML, as networkx and igraph can.');
  }
  for (const line of lines) {
    if (/^(nodes|intervened)\s*:/i.test(line)) return 'text';
    if (line.startsWith(',') || findEndpointColumns(line.split(/[\t,;|]/))) break;
    if (isEdgeStatement(line)) return 'text';
  }
  const extension = getExtension(file);
  // networkx writes a timestamp comment in its adjacency lists.
  if (UNSUPPORTED_EXTENSIONS.includes(extension) || /^#[^\n]*\n# GMT /.test(text)) {
    throw new InputError(
      'Adjacency lists, SIF, TGF and LGL files look like edge lists, but are not read. Export the graph as GraphML. If this is an edge list, run: msl convert FILE --from csv',
    );
  }
  // If the content is unrecognizable, use the extension's reader, so that its parse error is reported.
  return extension === '.json' || extension === '.dot' || extension === '.graphml'
    ? (extension.slice(1) as GraphFormat)
    : 'table';
}

export function loadReader(text: string, file = '', format?: GraphFormat): Promise<GraphReader> {
  const kind = format ?? detectFormat(text, file);
  if (kind !== 'json') checkCount(text, /\n/g, MAX_ENTRIES, 'lines');
  return READER_LOADERS[kind]();
}
