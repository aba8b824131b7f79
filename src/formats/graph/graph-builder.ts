import { InputError, quote } from '../../core/errors.ts';
import { type Edge, formatName, type Graph } from '../../core/graph.ts';
import { MAX_NODES } from '../../core/limits.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import type { NoteHandler } from '../source.ts';
import { LINK_TYPES, type LinkType } from './format.ts';
import { CONFOUNDED_MARKS, isLink, NO_EDGE, normalizeMark, UNDETERMINED_MARK } from './marks.ts';

const MAX_NAME_LENGTH = 1000;
/** Common suffixes of lagged variable names: `A:1`, `A(t-1)`, `A_lag1`, `Alag`. */
const LAG_SUFFIX = /(:\d+|[ _.]?[([{]?t ?- ?\d+[)\]}]?|[ _.]?lag_?\d*)$/i;

/** Returns a key that is equal for names that differ only in case, character width or a trailing period. */
export function normalizeName(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\.$/, '');
}

function describeEdge(from: string, mark: string, to: string): string {
  return `${formatName(from)} ${mark} ${formatName(to)}`.slice(0, 200);
}

/** Builds a graph during parsing. Interprets other tools' edge marks, and rejects unsupported edges by name. */
export class GraphBuilder {
  private readonly onNote: NoteHandler;
  /** The reader's position, for error messages: a line number, or a path such as `edges[3]`. */
  location?: number | string;
  /** Names of edge attributes that were ignored. */
  readonly ignoredAttributes = new Set<string>();
  private readonly nodes: string[] = [];
  private readonly indexByName = new Map<string, number>();
  private readonly edges = LINK_TYPES.map((): Edge[] => []);
  private readonly edgeKeys = new Set<number>();
  private readonly notes = new Map<string, { example: string; count: number }>();
  /** The location at which each intervened node was named. */
  private readonly intervenedLocations = new Map<string, GraphBuilder['location']>();
  private hasDeclaredNodes = false;

  constructor(onNote: NoteHandler) {
    this.onNote = onNote;
  }

  fail(message: string): never {
    const location = typeof this.location === 'number' ? `line ${this.location}` : this.location;
    throw new InputError(location ? `${location}: ${message}` : message);
  }

  /** Records `message` once, with its first `example` and an occurrence count. */
  addNote(message: string, example: string): void {
    this.notes.getOrInsert(message, { example, count: 0 }).count++;
  }

  private findNode(name: string): number | undefined {
    // Accented letters have composed (NFC) and decomposed (NFD) encodings, and editors mix them.
    return (
      this.indexByName.get(name) ??
      this.indexByName.get(name.normalize('NFC')) ??
      this.indexByName.get(name.normalize('NFD'))
    );
  }

  private rejectUnknownNode(name: string): never {
    this.fail(`${quote(name)} is not among the nodes.${formatSuggestion(name, this.nodes)}`);
  }

  addNode(name: string): number {
    const existingIndex = this.findNode(name);
    if (existingIndex !== undefined) return existingIndex;
    if (name === '') this.fail('A node has no name.');
    if (this.hasDeclaredNodes) this.rejectUnknownNode(name);
    if (name.length > MAX_NAME_LENGTH)
      this.fail(`The name ${quote(name)} exceeds the limit of ${MAX_NAME_LENGTH} characters.`);
    if (this.indexByName.size === MAX_NODES)
      this.fail(`The graph exceeds the limit of ${MAX_NODES} nodes. Solve a subgraph.`);
    this.indexByName.set(name, this.nodes.length);
    return this.nodes.push(name) - 1;
  }

  /** Declares the complete node list. Any other name is then rejected as a misspelling. */
  declareNodes(names: Iterable<string>): void {
    if (this.hasDeclaredNodes || this.indexByName.size > 0)
      this.fail('The nodes must be listed once, before the edges.');
    for (const name of names) {
      if (this.indexByName.has(name)) this.fail(`The node ${quote(name)} is listed twice. Node names must be unique.`);
      this.addNode(name);
    }
    this.hasDeclaredNodes = true;
  }

  /** Marks a node as set from outside. `build` resolves `name`, so the node may be added later. */
  markIntervened(name: string): void {
    this.intervenedLocations.getOrInsert(name, this.location);
  }

  addLink(from: string, to: string, type: LinkType): void {
    const [sourceIndex, targetIndex] = [this.addNode(from), this.addNode(to)];
    const isSymmetric = type.endsWith('bidirected');
    if (isSymmetric && sourceIndex === targetIndex) {
      this.fail(`${describeEdge(from, '<->', to)} joins a node to itself. Write a self-loop as a directed edge.`);
    }
    const typeIndex = LINK_TYPES.indexOf(type);
    const pairIndex =
      isSymmetric && sourceIndex > targetIndex
        ? targetIndex * MAX_NODES + sourceIndex
        : sourceIndex * MAX_NODES + targetIndex;
    const key = pairIndex * LINK_TYPES.length + typeIndex;
    if (!this.edgeKeys.has(key)) this.edges[typeIndex].push([this.nodes[sourceIndex], this.nodes[targetIndex]]);
    this.edgeKeys.add(key);
  }

  /** Adds an edge whose `type` is an arrow, a mark such as `o->`, or a word such as `bidirected`. */
  addEdge(from: string, type: string, to: string): void {
    const mark = normalizeMark(type);
    if (mark === '->') this.addLink(from, to, 'directed');
    else if (mark === '<-') this.addLink(to, from, 'directed');
    else if (mark === '<->') this.addLink(from, to, 'bidirected');
    else if (LINK_TYPES.includes(mark as LinkType)) this.addLink(from, to, mark as LinkType);
    else if (mark === NO_EDGE) this.addNote('Pairs marked ... have no edge', describeEdge(from, mark, to));
    else if (CONFOUNDED_MARKS.has(mark)) {
      this.addEdge(from, CONFOUNDED_MARKS.get(mark) as string, to);
      if (from !== to) this.addLink(from, to, 'bidirected');
      const message =
        from === to
          ? 'A confounded self-loop is read as a plain one'
          : 'A confounded edge is read as directed and bidirected';
      this.addNote(message, describeEdge(from, mark, to));
    } else if (UNDETERMINED_MARK.test(mark)) {
      const reason = /[ox?@*]/.test(mark) ? 'has a mark that leaves its direction undetermined' : 'is undirected';
      this.fail(
        `The edge ${describeEdge(from, mark, to)} ${reason}. Make it directed or bidirected, or list the pair as unknown (docs/formats.md).`,
      );
    } else {
      this.fail(
        `The edge from ${quote(from)} to ${quote(to)} has the type ${quote(type)}. Use directed or bidirected.`,
      );
    }
  }

  /** Adds an edge of a time-series graph, where `from` precedes `to` by `lag` steps. */
  addLaggedEdge(from: string, type: string, to: string, lag: number): void {
    const mark = normalizeMark(type);
    const edgeText = describeEdge(from, mark, to);
    if (mark === NO_EDGE) this.addEdge(from, mark, to);
    else if (lag === 0 && isLink(mark)) {
      if (mark !== '<->') this.addNote('Contemporaneous links are read as bidirected edges', edgeText);
      this.addLink(from, to, 'bidirected');
    } else if (lag > 1) {
      this.fail(
        `The edge ${edgeText} has lag ${lag}, and a first-order model has lags 0 and 1 only. Estimate again with a maximum lag of 1, or delete such edges.`,
      );
    } else if (lag === 1 && /^<-[>+]?$|bidirected$/.test(mark)) {
      this.fail(
        `The edge ${edgeText} has lag 1 and an arrowhead at the lagged node. Only directed edges span a step: change or delete it.`,
      );
    } else this.addEdge(from, type, to);
  }

  /** The intervened nodes, in node order. A name that is not a node is rejected as a misspelling. */
  private resolveIntervened(): string[] {
    const indices = new Set<number>();
    for (const [name, location] of this.intervenedLocations) {
      this.location = location;
      indices.add(this.findNode(name) ?? this.rejectUnknownNode(name));
    }
    return this.nodes.filter((_, index) => indices.has(index));
  }

  build(): Graph {
    const intervened = this.resolveIntervened();
    this.location = undefined;
    if (this.indexByName.size === 0) this.fail('The graph has no nodes.');
    const { nodes } = this;
    if (!this.hasDeclaredNodes) this.noteSimilarNames(nodes);
    for (const name of nodes) {
      const stem = name.replace(LAG_SUFFIX, '');
      if (
        stem !== name &&
        [stem, `${stem}_lag0`, `${stem}(t)`, `${stem}_t`].some(
          (unlaggedName) => unlaggedName !== name && this.indexByName.has(unlaggedName),
        )
      ) {
        this.addNote('Names that look like a lagged copy of another node are kept as separate nodes', quote(name));
      }
    }
    for (const [message, { example, count }] of this.notes) {
      this.onNote(`${message}: ${example}${count > 1 ? ` and ${count - 1} more` : ''}.`);
    }
    if (this.ignoredAttributes.size > 0) {
      this.onNote(
        `These attributes of the edges are not used: ${[...this.ignoredAttributes].slice(0, 10).map(quote).join(', ')}.`,
      );
    }
    const [directed, bidirected, ...unknownPairs] = this.edges;
    const unknown = unknownPairs.some((pairs) => pairs.length > 0) && {
      unknown: { directed: unknownPairs[0], bidirected: unknownPairs[1] },
    };
    return { nodes, directed, bidirected, ...unknown, ...(intervened.length > 0 && { intervened }) };
  }

  private noteSimilarNames(nodes: string[]): void {
    const namesByNormalizedName = new Map<string, string>();
    for (const name of nodes) {
      const similarName = namesByNormalizedName.get(normalizeName(name));
      if (similarName)
        this.addNote(
          'Names that are nearly the same are kept as separate nodes',
          `${quote(similarName)} beside ${quote(name)}`,
        );
      namesByNormalizedName.set(normalizeName(name), name);
    }
  }
}
