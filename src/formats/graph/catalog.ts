import { InputError, quote } from '../../core/errors.ts';
import { formatSuggestion } from '../../core/suggest.ts';

export const GRAPH_FORMATS = [
  'json',
  'text',
  'csv',
  'tsv',
  'matrix',
  'dot',
  'graphml',
  'networkx',
  'tetrad',
  'tetrad-lagged',
  'tigramite',
  'gunfolds',
] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

export const MAX_GRAPH_BYTES = 32 * 2 ** 20;
/** Limit on lines or entries: enough for a million edges and their nodes. */
export const MAX_ENTRIES = 1_100_000;

const FORMAT_BY_EXTENSION = new Map<string, GraphFormat>([
  ['.json', 'json'],
  ['.txt', 'text'],
  ['.csv', 'csv'],
  ['.tsv', 'tsv'],
  ['.dot', 'dot'],
  ['.gv', 'dot'],
  ['.graphml', 'graphml'],
]);

export function getExtension(file: string): string {
  return /\.[^./\\]*$/.exec(file)?.[0].toLowerCase() ?? '';
}

/** Returns the output format for the extension of `path`; `-` (standard output) uses `text`. */
export function inferFormatFromPath(path: string): GraphFormat {
  const format = path === '-' ? 'text' : FORMAT_BY_EXTENSION.get(getExtension(path));
  if (format) return format;
  const extensions = [...FORMAT_BY_EXTENSION.keys()].join(', ');
  throw new InputError(`Cannot infer a format from the path ${quote(path)}. Use one of the extensions ${extensions}.`);
}

export function checkFormat(format: GraphFormat): GraphFormat {
  if (GRAPH_FORMATS.includes(format)) return format;
  throw new InputError(`Unknown format ${quote(format)}.${formatSuggestion(String(format), GRAPH_FORMATS)}`);
}
