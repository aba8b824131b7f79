import { MAX_NODES } from '../../core/limits.ts';
import { failAtLine, MAX_NESTING, NESTING_LIMIT_MESSAGE } from '../source.ts';
import { DotTokenizer } from './dot-tokenizer.ts';

/** Allocation budget per file, in units proportional to memory: an explicit edge costs 12, a copied attribute 1. */
const MAX_ALLOCATION_UNITS = 3_000_000;

export type Attributes = ReadonlyMap<string, string>;

export interface DotEdge {
  from: string;
  to: string;
  attributes: Attributes;
  line: number;
}

/** A graph with Graphviz semantics: defaults applied, subgraphs flattened and duplicate edges merged. */
export interface DotGraph {
  isDirected: boolean;
  nodes: Map<string, Attributes>;
  edges: DotEdge[];
  /** Later statements of edges that were merged because of `strict` or an equal `key`. */
  duplicateEdges: DotEdge[];
}

interface Subgraph {
  parent?: Subgraph;
  depth: number;
  members: Set<string>;
  subgraphsByName: Map<string, Subgraph>;
  /** The defaults set in this subgraph. They persist if it is reopened. */
  localDefaults: Defaults;
}

type Defaults = Record<'node' | 'edge', Attributes>;

const EMPTY_ATTRIBUTES: Attributes = new Map();

function createSubgraph(parent?: Subgraph): Subgraph {
  const depth = parent ? parent.depth + 1 : 0;
  return {
    parent,
    depth,
    members: new Set(),
    subgraphsByName: new Map(),
    localDefaults: { node: EMPTY_ATTRIBUTES, edge: EMPTY_ATTRIBUTES },
  };
}

class GraphParser {
  private readonly tokens: DotTokenizer;
  private readonly chargeAllocation: (unitCount: number) => void;
  private readonly graph: DotGraph;
  private readonly isStrict: boolean;
  private readonly edgesByIdentity = new Map<string, DotEdge>();

  constructor(tokens: DotTokenizer, chargeAllocation: (unitCount: number) => void) {
    this.tokens = tokens;
    this.chargeAllocation = chargeAllocation;
    this.isStrict = tokens.accept('strict');
    const isDirected = tokens.accept('digraph');
    if (!isDirected) tokens.expect('graph', 'digraph');
    if (tokens.kind === 'id') tokens.readId();
    this.graph = { isDirected, nodes: new Map(), edges: [], duplicateEdges: [] };
  }

  parse(): DotGraph {
    const root = createSubgraph();
    this.parseBody(root, root.localDefaults);
    return this.graph;
  }

  private mergeAttributes(baseAttributes: Attributes, overrides: Attributes): Attributes {
    if (baseAttributes.size === 0 || overrides.size === 0) return overrides.size === 0 ? baseAttributes : overrides;
    this.chargeAllocation(baseAttributes.size + overrides.size);
    return new Map([...baseAttributes, ...overrides]);
  }

  private parseAttributes(): Attributes {
    const { tokens } = this;
    if (tokens.kind !== '[') return EMPTY_ATTRIBUTES;
    const attributes = new Map<string, string>();
    while (tokens.accept('[')) {
      while (!tokens.accept(']')) {
        const key = tokens.readId();
        tokens.expect('=');
        attributes.set(key, tokens.readId());
        if (!tokens.accept(',')) tokens.accept(';');
      }
    }
    return attributes;
  }

  private parseBody(scope: Subgraph, inheritedDefaults: Defaults): void {
    const { tokens } = this;
    if (scope.depth > MAX_NESTING) tokens.fail(NESTING_LIMIT_MESSAGE);
    const defaults = {
      node: this.mergeAttributes(inheritedDefaults.node, scope.localDefaults.node),
      edge: this.mergeAttributes(inheritedDefaults.edge, scope.localDefaults.edge),
    };
    tokens.expect('{');
    while (!tokens.accept('}')) {
      const { kind } = tokens;
      if (kind === 'node' || kind === 'edge' || kind === 'graph') {
        tokens.accept(kind);
        if (tokens.kind !== '[') tokens.fail(`Expected [ after ${kind}. To use it as a node name, quote it.`);
        const attributes = this.parseAttributes();
        if (kind === 'graph') continue;
        defaults[kind] = this.mergeAttributes(defaults[kind], attributes);
        scope.localDefaults[kind] = this.mergeAttributes(scope.localDefaults[kind], attributes);
      } else if (!tokens.accept(';')) this.parseStatement(scope, defaults);
    }
  }

  private parseStatement(scope: Subgraph, defaults: Defaults): void {
    const { tokens, graph } = this;
    const { line } = tokens;
    const firstId = tokens.kind === 'id' ? tokens.readId() : undefined;
    if (firstId !== undefined && tokens.accept('=')) {
      tokens.readId();
      return;
    }
    const endpoints = [this.parseEndpoint(scope, defaults, firstId)];
    while (tokens.accept(graph.isDirected ? '->' : '--')) endpoints.push(this.parseEndpoint(scope, defaults));
    if (tokens.kind === '->' || tokens.kind === '--') tokens.fail('A digraph has -> edges, and a graph has -- edges.');
    const explicitAttributes = this.parseAttributes();
    if (endpoints.length === 1 && firstId !== undefined) {
      for (const id of endpoints[0])
        graph.nodes.set(id, this.mergeAttributes(graph.nodes.get(id) ?? EMPTY_ATTRIBUTES, explicitAttributes));
    }
    const attributes =
      endpoints.length > 1 ? this.mergeAttributes(defaults.edge, explicitAttributes) : EMPTY_ATTRIBUTES;
    for (const [index, targets] of endpoints.slice(1).entries()) {
      for (const from of endpoints[index]) {
        this.chargeAllocation(1);
        for (const to of targets) this.addEdge({ from, to, attributes, line }, explicitAttributes);
      }
    }
  }

  /** Parses one endpoint of an edge, a subgraph or a list such as `A, B:port`, and returns its nodes. */
  private parseEndpoint(scope: Subgraph, defaults: Defaults, firstId?: string): Iterable<string> {
    const { tokens } = this;
    if (firstId === undefined && (tokens.accept('subgraph') || tokens.kind === '{')) {
      const name = tokens.kind === 'id' ? tokens.readId() : undefined;
      const subgraph =
        name === undefined
          ? createSubgraph(scope)
          : scope.subgraphsByName.getOrInsertComputed(name, () => createSubgraph(scope));
      this.chargeAllocation(10);
      this.parseBody(subgraph, defaults);
      return subgraph.members;
    }
    this.chargeAllocation(4);
    const ids: string[] = [];
    do {
      const id = (ids.length === 0 ? firstId : undefined) ?? tokens.readId();
      while (tokens.accept(':')) tokens.readId();
      this.addNode(id, scope, defaults.node);
      ids.push(id);
    } while (tokens.accept(','));
    return ids;
  }

  private addNode(id: string, scope: Subgraph, defaults: Attributes): void {
    const { nodes } = this.graph;
    if (!nodes.has(id)) nodes.set(id, defaults);
    // Each node may also appear as a lagged copy.
    if (nodes.size > 2 * MAX_NODES) this.tokens.fail(`The graph exceeds the limit of ${MAX_NODES} nodes.`);
    for (let ancestor = scope; ancestor.parent && !ancestor.members.has(id); ancestor = ancestor.parent) {
      this.chargeAllocation(1);
      ancestor.members.add(id);
    }
  }

  private addEdge(edge: DotEdge, explicitAttributes: Attributes): void {
    const { graph } = this;
    const key = explicitAttributes.get('key');
    this.chargeAllocation(3 + edge.attributes.size / 4);
    if (this.isStrict || key !== undefined) {
      const endpoints = graph.isDirected ? [edge.from, edge.to] : [edge.from, edge.to].sort();
      const identity = JSON.stringify([endpoints, this.isStrict || key]);
      const existingEdge = this.edgesByIdentity.get(identity);
      if (existingEdge) {
        graph.duplicateEdges.push(edge);
        // Graphviz drops or keeps such an edge depending on its enclosing subgraph.
        if (key !== undefined && key !== existingEdge.attributes.get('key')) {
          failAtLine(edge.line, 'This is a second edge between its two nodes. Remove it, or remove "strict".');
        }
        existingEdge.attributes = this.mergeAttributes(existingEdge.attributes, explicitAttributes);
        return;
      }
      this.chargeAllocation(6);
      this.edgesByIdentity.set(identity, edge);
    }
    graph.edges.push(edge);
  }
}

/** Parses every graph of a DOT file. The parsers on npm reject or misparse commonly used parts of the language. */
export function parseDot(text: string): DotGraph[] {
  const tokens = new DotTokenizer(text);
  const graphs: DotGraph[] = [];
  let unitCount = 0;
  const chargeAllocation = (additionalUnits: number): void => {
    unitCount += additionalUnits;
    if (unitCount > MAX_ALLOCATION_UNITS)
      tokens.fail(`The file expands to more than the limit of ${MAX_ALLOCATION_UNITS} parts.`);
  };
  while (tokens.kind !== 'end') {
    chargeAllocation(10);
    graphs.push(new GraphParser(tokens, chargeAllocation).parse());
    tokens.accept(';');
  }
  return graphs;
}
