import { ARROW_PATTERN, ARROWS, parseName, splitOutsideQuotes } from '../edge-text.ts';
import { quote } from '../errors.ts';
import { formatName, indexNodes } from '../graph.ts';
import { formatSuggestion } from '../suggest.ts';
import type { KnowledgeEntry } from './entry.ts';

/** The limit on the expanded size of knowledge: the number of rules plus the number of wildcard comparisons. */
const MAX_EXPANDED_SIZE = 500_000;
/** The number of node list entries that count as one rule, since they use far less memory. */
export const NODES_PER_RULE = 32;

/** The nodes that a name or a wildcard matches. */
export interface NodeSelection {
  nodes: number[];
  text: string;
  isWildcard: boolean;
}

/** Every pair of `from` × `to`. */
export interface PairSelection {
  from: number[];
  to: number[];
  text: string;
  isWildcard: boolean;
}

/**
 * Creates a matcher for `pattern`, in which `*` matches any substring. A regular expression could backtrack
 * catastrophically.
 */
export function createWildcardMatcher(pattern: string): (name: string) => boolean {
  const [prefix, ...infixes] = pattern.split(/\*+/);
  const suffix = infixes.pop();
  return (name) => {
    if (suffix === undefined) return name === pattern;
    let offset = prefix.length;
    for (const infix of infixes) {
      const matchIndex = name.indexOf(infix, offset);
      if (matchIndex < 0) return false;
      offset = matchIndex + infix.length;
    }
    return name.startsWith(prefix) && name.endsWith(suffix) && offset <= name.length - suffix.length;
  };
}

/** Resolves the user's node names to indices, and limits the expanded size of the knowledge. */
export class NodeResolver {
  private readonly names: string[];
  readonly allNodes: number[];
  private readonly nodeIndices: Map<string, number>;
  private readonly wildcardCache = new Map<string, number[]>();
  private expandedSize = 0;

  constructor(names: string[]) {
    this.names = names;
    this.allNodes = names.map((_, node) => node);
    this.nodeIndices = indexNodes(names);
  }

  formatNode(node: number): string {
    return formatName(this.names[node]);
  }

  addExpandedSize(size: number, entry: KnowledgeEntry): void {
    this.expandedSize += size;
    if (this.expandedSize > MAX_EXPANDED_SIZE) {
      entry.fail(`The knowledge expands to more than the limit of ${MAX_EXPANDED_SIZE} parts. Use narrower wildcards.`);
    }
  }

  /** Resolves `reference` to nodes. An exact name takes precedence, and a quoted name is never a wildcard. */
  resolveNodes(entry: KnowledgeEntry, reference: unknown = entry.value): NodeSelection {
    if (typeof reference !== 'string' && typeof reference !== 'number')
      entry.fail(`Expected a node, but found ${entry.displayText}.`);
    const text = String(reference);
    const name = this.nodeIndices.has(text) ? text : entry.runWithLocation(() => parseName(text));
    // An accented letter has two Unicode normalization forms (NFC and NFD), and editors mix them.
    const node =
      this.nodeIndices.get(name) ??
      this.nodeIndices.get(name.normalize('NFC')) ??
      this.nodeIndices.get(name.normalize('NFD'));
    if (node !== undefined) return { nodes: [node], text: formatName(name), isWildcard: false };
    if (name !== text || !text.includes('*'))
      entry.fail(`Unknown node ${quote(name)}.${formatSuggestion(name, this.names)}`);
    return { nodes: this.matchWildcard(text, entry), text: /\p{C}/u.test(text) ? quote(text) : text, isWildcard: true };
  }

  private matchWildcard(pattern: string, entry: KnowledgeEntry): number[] {
    return this.wildcardCache.getOrInsertComputed(pattern, () => {
      this.addExpandedSize(this.allNodes.length, entry);
      const matchesPattern = createWildcardMatcher(pattern);
      const nodes = this.allNodes.filter((node) => matchesPattern(this.names[node]));
      if (nodes.length === 0) entry.fail(`No node matches ${quote(pattern)}.${formatSuggestion(pattern, this.names)}`);
      return nodes;
    });
  }

  createPairs(from: NodeSelection, to: NodeSelection): PairSelection {
    return {
      from: from.nodes,
      to: to.nodes,
      text: `${from.text} -> ${to.text}`,
      isWildcard: from.isWildcard || to.isWildcard,
    };
  }

  /** Parses `'A -> B'` or `['A', 'B']`. */
  resolvePairs(entry: KnowledgeEntry): PairSelection {
    const { value } = entry;
    if (Array.isArray(value) && value.length === 2) {
      return this.createPairs(this.resolveNodes(entry.get(0)), this.resolveNodes(entry.get(1)));
    }
    const parts = typeof value === 'string' ? splitOutsideQuotes(value, ARROW_PATTERN) : [];
    if (parts.length !== 3 || parts.includes(''))
      entry.fail(`Expected one edge such as A -> B, but found ${entry.displayText}.`);
    const arrow = ARROWS.get(parts[1]);
    if (arrow === '<->') {
      entry.fail(
        `${entry.displayText} is bidirected, but knowledge is about the system graph. Give each direction with ->.`,
      );
    }
    // In an edge, quotes are always delimiters: a name that contains quotes is printed with a second pair.
    const [left, right] = [parts[0], parts[2]].map((part) => {
      const name = entry.runWithLocation(() => parseName(part));
      return this.resolveNodes(entry, this.nodeIndices.has(name) ? name : part);
    });
    return arrow === '->' ? this.createPairs(left, right) : this.createPairs(right, left);
  }
}
