import type { Graph } from '../../core/graph.ts';
import type { NoteHandler } from '../source.ts';

export interface ReadContext {
  file?: string;
  /** Returns whether the column is the source. Only the matrix reader calls it. */
  shouldTranspose(): boolean;
  /** True if the caller specified the format, which disables the detection of tool conventions. */
  isFormatExplicit: boolean;
  onNote: NoteHandler;
  /** True if the caller selected one of the file's graphs. */
  hasSelection: boolean;
  /** Selects one of the file's graphs. */
  selectGraph<Item>(graphs: Item[]): Item;
}

export type GraphReader = (text: string, context: ReadContext) => Graph | Promise<Graph>;

export type GraphFeature = 'weights' | 'unknown pairs' | 'bidirected edges' | 'isolated nodes' | 'intervened nodes';

export interface GraphWriter {
  /** Features that the format cannot represent. */
  unsupportedFeatures: GraphFeature[];
  /** Returns the reason why the format cannot represent `name`, or undefined if it can. */
  getNameError?(name: string, nodes: ReadonlySet<string>): string | undefined;
  /** Serializes a complete file or, given the 1-based `graphNumber`, one element of a list. */
  write(graph: Graph & { warnings?: string[] }, graphNumber?: number): string;
  /** Prefix, separator and suffix of a list of graphs. Absent if the format allows one graph per file. */
  listDelimiters?: { prefix: string; separator: string; suffix: string };
  /** Formats a comment line. Absent in JSON, where the last graph of a list has `warnings` instead. */
  formatComment?(text: string): string;
}

export const formatHashComment = (text: string): string => `# ${text}\n`;

export const BRACKETED_LIST: GraphWriter['listDelimiters'] = { prefix: '[\n', separator: ',\n', suffix: '\n]\n' };

/** An edge, or a pair that was not measured. */
export const LINK_TYPES = ['directed', 'bidirected', 'unknown directed', 'unknown bidirected'] as const;
export type LinkType = (typeof LINK_TYPES)[number];

export interface Link {
  from: string;
  to: string;
  type: LinkType;
}

export function listLinks({ directed, bidirected, unknown }: Graph): Link[] {
  const links: Link[] = [];
  for (const [index, edges = []] of [directed, bidirected, unknown?.directed, unknown?.bidirected].entries()) {
    for (const edge of edges) links.push({ from: edge[0], to: edge[1], type: LINK_TYPES[index] });
  }
  return links;
}

export function findIsolatedNodes(nodes: string[], links: Link[]): string[] {
  const isolated = new Set(nodes);
  for (const { from, to } of links) {
    if (isolated.size === 0) break;
    isolated.delete(from);
    isolated.delete(to);
  }
  return [...isolated];
}

/** Validates `name` for formats whose parsers trim names or split at line breaks. */
export function getPlainNameError(name: string): string | undefined {
  if (name !== name.trim()) return 'starts or ends with a space';
  return /[\p{Cc}\p{Cs}\u2028\u2029\ufffd-\uffff]/u.test(name) ? 'contains a control character' : undefined;
}

/** Formats each name once, since a name recurs in many edges. */
export function createNameFormatter(
  nodes: string[],
  formatName: (name: string, index: number) => string,
): (name: string) => string {
  const formattedNames = new Map(nodes.map((name, index) => [name, formatName(name, index)]));
  return (name) => formattedNames.get(name) as string;
}
