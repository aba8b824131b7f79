import { quote } from '../../core/errors.ts';
import { indexNodes } from '../../core/graph.ts';
import { checkCount, failAtOffset, quoteTextAt } from '../source.ts';
import { MAX_ENTRIES } from './catalog.ts';
import { BRACKETED_LIST, formatHashComment, type GraphReader, type GraphWriter } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';

const DIRECTED = 1;
const BIDIRECTED = 2;

/** A Python comment that preserves the node names, which gunfolds replaces with numbers. */
const NAMES_COMMENT = /(?:^|\n)# nodes: ([^\n]*)/;
const WHITESPACE_OR_COMMENT = /\s+|#[^\n]*/y;
/** NumPy 2 prints its integers as `np.int64(1)`. */
const ATOM = /(?:np\.u?int\d+\()(\d+)\)|(\d+)|'([^'\n]+)'|"([^"\n]+)"/y;

type AdjacencyDict = [source: string, targets: [target: string, code: string][]][];

/** Parses the subset of Python literals that gunfolds prints. Nothing is evaluated. */
class PythonLiteralParser {
  private readonly text: string;
  private offset = 0;

  constructor(text: string) {
    this.text = text;
  }

  accept(pattern: RegExp): RegExpExecArray | null {
    WHITESPACE_OR_COMMENT.lastIndex = this.offset;
    while (WHITESPACE_OR_COMMENT.test(this.text)) this.offset = WHITESPACE_OR_COMMENT.lastIndex;
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  expect(pattern: RegExp, expected: string): RegExpExecArray {
    const match = this.accept(pattern);
    if (match) return match;
    const actual = quoteTextAt(this.text, this.offset);
    return failAtOffset(this.text, this.offset, `Expected ${expected}, as in {1: {2: 1}, 2: {}}, but found ${actual}.`);
  }

  parseAtom(): string {
    return this.expect(ATOM, 'a number').slice(1).find(Boolean) as string;
  }

  parseItems<Item>(closingPattern: RegExp, parseItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(closingPattern)) {
      items.push(parseItem());
      if (this.accept(/,/y)) continue;
      this.expect(closingPattern, 'a comma or a closing bracket');
      break;
    }
    return items;
  }

  parseDict<Value>(parseValue: () => Value): [string, Value][] {
    this.expect(/\{/y, '{');
    return this.parseItems(/\}/y, () => {
      const key = this.parseAtom();
      this.expect(/:/y, 'a colon');
      return [key, parseValue()];
    });
  }
}

function parseGraphs(text: string): AdjacencyDict[] {
  checkCount(text, /[:{]/g, MAX_ENTRIES, 'entries');
  const parser = new PythonLiteralParser(text);
  const parseGraph = (): AdjacencyDict => parser.parseDict(() => parser.parseDict(() => parser.parseAtom()));
  parser.accept(/\w+\s*=/y);
  const graphs = parser.accept(/\[/y) ? parser.parseItems(/\]/y, parseGraph) : [parseGraph()];
  parser.expect(/$/y, 'the end of the file');
  return graphs;
}

function parseNamesComment(text: string): string[] | undefined {
  try {
    const names = JSON.parse(NAMES_COMMENT.exec(text)?.[1] ?? '');
    return names.every((name: unknown) => typeof name === 'string') ? names : undefined;
  } catch {
    return undefined;
  }
}

export const readGunfolds: GraphReader = (text, { onNote, selectGraph }) => {
  const dict = selectGraph(parseGraphs(text));
  const names = parseNamesComment(text);
  const builder = new GraphBuilder(onNote);
  const getNodeName = (key: string): string =>
    names ? (names[Number(key) - 1] ?? builder.fail(`The "# nodes:" comment has no name for ${quote(key)}.`)) : key;
  for (const [source] of dict) builder.addNode(getNodeName(source));
  for (const [source, targets] of dict) {
    builder.location = `node ${source}`;
    for (const [target, code] of targets) {
      if (!/^[123]$/.test(code)) {
        builder.fail(`The code for ${target} is ${quote(code)}. Use 1 (directed), 2 (bidirected) or 3 (both).`);
      }
      if (Number(code) & DIRECTED) builder.addLink(getNodeName(source), getNodeName(target), 'directed');
      if (Number(code) & BIDIRECTED) builder.addLink(getNodeName(source), getNodeName(target), 'bidirected');
    }
  }
  return builder.build();
};

export const gunfoldsWriter: GraphWriter = {
  unsupportedFeatures: ['weights', 'intervened nodes', 'unknown pairs'],
  listDelimiters: BRACKETED_LIST,
  formatComment: formatHashComment,
  write({ nodes, directed, bidirected = [] }, graphNumber) {
    const index = indexNodes(nodes);
    const codes = nodes.map(() => new Map<number, number>());
    const setCode = (from: string, to: string, code: number): void => {
      const row = codes[index.get(from) as number];
      const target = (index.get(to) as number) + 1;
      row.set(target, (row.get(target) ?? 0) | code);
    };
    for (const [from, to] of directed) setCode(from, to, DIRECTED);
    for (const [a, b] of bidirected) {
      setCode(a, b, BIDIRECTED);
      setCode(b, a, BIDIRECTED);
    }
    const rows = codes.map(
      (row, index) => `${index + 1}: {${Array.from(row, (entry) => entry.join(': ')).join(', ')}}`,
    );
    const names = (graphNumber ?? 1) === 1 ? `# nodes: ${JSON.stringify(nodes)}\n` : '';
    return `${names}{${rows.join(', ')}}${graphNumber ? '' : '\n'}`;
  },
};
