import { type Alias, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, type Node, parseDocument } from 'yaml';
import { quote } from '../../core/errors.ts';
import { failAtLine, failAtOffset, MAX_NESTING, NESTING_LIMIT_MESSAGE } from '../source.ts';
import type { LocatedKnowledge } from './located-knowledge.ts';

const MAX_TOKENS = 100_000;
/** Counted with aliases expanded; a long scalar counts one more per 64 characters. */
const MAX_VALUES = 200_000;
const UNQUOTED_ASTERISK_MESSAGE = 'YAML needs quotes around text that starts with *, as in "* -> D".';

/** The parser is slow to fail on deep nesting or many errors, so the limits are first checked with its lexer. */
function checkTokens(text: string): void {
  let bracketDepth = 0;
  let blockDepthOnLine = 0;
  let tokenCount = 0;
  let line = 1;
  for (const token of new Lexer().lex(text)) {
    if (token === '[' || token === '{') bracketDepth++;
    else if (token === ']' || token === '}') bracketDepth--;
    else if (token === '-' || token === '?') blockDepthOnLine++;
    else if (token.includes('\n')) {
      line += token.split('\n').length - 1;
      blockDepthOnLine = 0;
    }
    if (bracketDepth < 0) failAtLine(line, `Unmatched ${token}.`);
    if (bracketDepth + blockDepthOnLine > MAX_NESTING) failAtLine(line, NESTING_LIMIT_MESSAGE);
    // The lexer's internal markers are control characters.
    if (token > ' ' && token.trim() && ++tokenCount > MAX_TOKENS)
      failAtLine(line, `The file exceeds the limit of ${MAX_TOKENS} tokens.`);
  }
}

function parseYamlDocument(text: string, lineCounter: LineCounter): Node | null {
  checkTokens(text);
  // `readYaml` detects duplicate keys: the parser's check takes quadratic time.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const parseError = document.errors[0] ?? document.warnings[0];
  if (!parseError) return document.contents;
  const [offset] = parseError.pos;
  const lineText = text.slice(offset - lineCounter.linePos(offset).col + 1).split('\n', 1)[0];
  if (/(^|[-[{,:])\s?\*/.test(lineText)) failAtOffset(text, offset, UNQUOTED_ASTERISK_MESSAGE);
  if (parseError.code === 'RESOURCE_EXHAUSTION') failAtOffset(text, offset, NESTING_LIMIT_MESSAGE);
  if (parseError.code === 'MULTIPLE_DOCS')
    failAtOffset(text, offset, 'A second document starts here. Remove the --- line.');
  return failAtOffset(text, offset, `This is not valid YAML or JSON: ${parseError.message.slice(0, 200)}.`);
}

/** Parses YAML to plain data, with the line number of each value. Also reads JSON, which is a subset of YAML. */
export function readYaml(text: string): LocatedKnowledge {
  const lineCounter = new LineCounter();
  const lines: Record<string, number> = Object.create(null);
  const anchors = new Map<string, Node>();
  const aliasTargets = new Map<Alias, Node | undefined>();
  const getLine = (node: Node): number => lineCounter.linePos(node.range?.[0] ?? 0).line;
  let valueCount = 0;

  /** An alias refers to the last preceding anchor of its name, so each alias is resolved on its first visit. */
  function resolveAlias(node: Node): Node {
    if (!isAlias(node)) {
      if (node.anchor && (anchors.get(node.anchor)?.range?.[0] ?? -1) < (node.range?.[0] ?? 0))
        anchors.set(node.anchor, node);
      return node;
    }
    return (
      aliasTargets.getOrInsert(node, anchors.get(node.source)) ?? failAtLine(getLine(node), UNQUOTED_ASTERISK_MESSAGE)
    );
  }

  /** If `isName`, scalars such as `01` and `true` keep their source text. */
  function convertNode(sourceNode: Node | null, path: string, depth: number, isName: boolean): unknown {
    if (!sourceNode) return null;
    if (depth > MAX_NESTING) failAtLine(getLine(sourceNode), NESTING_LIMIT_MESSAGE);
    const node = resolveAlias(sourceNode);
    valueCount += 1 + (isScalar(node) ? (node.source?.length ?? 0) >> 6 : 0);
    if (valueCount > MAX_VALUES)
      failAtLine(getLine(sourceNode), `The file expands to more than the limit of ${MAX_VALUES} values.`);
    if (isScalar(node)) return isName && node.source ? node.source : node.value;
    const convertChild = (key: string | number, startNode: Node, value: unknown): unknown => {
      // Truncation bounds the memory of paths with huge keys; a valid path is never this long.
      const childPath = `${path}${key}`.slice(0, 1000);
      lines[childPath] = getLine(startNode);
      return convertNode(
        value as Node | null,
        `${childPath}.`,
        depth + 1,
        isSeq(node) || key === 'from' || key === 'to',
      );
    };
    if (isSeq(node)) return node.items.map((item, index) => convertChild(index, item as Node, item));
    const entries = new Map<string, unknown>();
    for (const pair of isMap(node) ? node.items : []) {
      const startNode = (pair.key ?? node) as Node;
      const key = convertNode(startNode, path, depth + 1, true);
      if (typeof key !== 'string') failAtLine(getLine(startNode), 'A key must be a word or a name.');
      if (entries.has(key)) failAtLine(getLine(startNode), `The key ${quote(key)} is repeated. Merge the two entries.`);
      entries.set(key, convertChild(key, startNode, pair.value));
    }
    return Object.fromEntries(entries);
  }

  const root = parseYamlDocument(text, lineCounter);
  const knowledge = convertNode(root, '', 0, false) ?? {};
  if (typeof knowledge !== 'object' || Array.isArray(knowledge)) {
    failAtLine(
      getLine(root as Node),
      'Knowledge is a set of keys, each with a colon and a space, such as "require: [A -> B]". A comment starts with #.',
    );
  }
  if (Object.hasOwn(knowledge, 'source')) failAtLine(lines.source, 'Unknown key "source". Write a comment after a #.');
  return { knowledge, lines };
}
