import { ARROW_PATTERN, ARROWS, maskQuoted, parseName, splitOutsideQuotes } from '../../core/edge-text.ts';
import { InputError, quote } from '../../core/errors.ts';
import { formatName } from '../../core/graph.ts';
import { checkCount, iterateLines } from '../source.ts';
import { MAX_ENTRIES } from './catalog.ts';
import { createNameFormatter, formatHashComment, type GraphReader, type GraphWriter, listLinks } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';

// These marks require adjacent whitespace, since names such as `Foo`, `CD4+` and `o-o` would otherwise match.
const OTHER_MARKS = String.raw`(?<=\s)(?:[ox@*]-[->ox@*]|--[ox@*]|---?)(?=\s)|[ox@*+](?<=[^->\s]\s+.)--?>|<--?[ox@*+](?=\s+[^-<\s])`;
const MARKS = new RegExp(`${OTHER_MARKS}|${ARROW_PATTERN.source}`, 'g');
const GRAPH_HEADING = /^graph \d+:$/gim;
const NODES_LABEL = /^nodes\s*:/i;
const INTERVENED_LABEL = /^intervened\s*:/i;
/** Syntax that follows a name in other notations: attributes, a weight, a lag, or part of an arrow. */
const INVALID_UNQUOTED_NAME = /["[\]{}<>=:?\t]|\s[-+*|~.]+$|^[-+*~.]+\s|^\||\s[-+(]?\d*\.\d+\)?$/;

function checkEntries(text: string): void {
  checkCount(text, /[,;←→↔]|<?--?>|<-/g, MAX_ENTRIES, 'nodes and edges');
}

function parseNodeName(text: string, builder: GraphBuilder): string {
  if (!text.startsWith('"') && INVALID_UNQUOTED_NAME.test(text)) {
    builder.fail(`Cannot read ${quote(text)} as one node. Put an unusual name in quotes, and a comment after a #.`);
  }
  try {
    return parseName(text);
  } catch (error) {
    return builder.fail((error as InputError).message);
  }
}

function splitFields(text: string, separator: RegExp): string[] {
  return splitOutsideQuotes(text, separator).filter((part, index) => index % 2 === 0 && part !== '');
}

/** Parses the names that follow `label` in `statement`. */
function parseNodeList(statement: string, label: RegExp, builder: GraphBuilder): string[] {
  const list = statement.replace(label, '').trim();
  const names = splitFields(list, /[,;]/g);
  return (names.length === 1 ? splitFields(list, /[\s,;]+/g) : names).map((name) => parseNodeName(name, builder));
}

/** Reads `A -> B`, a chain `A -> B <- C`, or `A -> B ?` for a pair that was not measured. */
function readChain(statement: string, builder: GraphBuilder): void {
  const isUnknown = statement.endsWith('?');
  const parts = splitOutsideQuotes(isUnknown ? statement.slice(0, -1) : statement, MARKS);
  const hasInnerWhitespace = (part: string, index: number): boolean =>
    index > 0 && index < parts.length - 1 && /\s/.test(maskQuoted(part));
  if (parts.length === 1 || parts.includes('') || parts.some(hasInnerWhitespace)) {
    builder.fail(`Expected an edge such as A -> B or A <-> B, but found ${quote(statement)}.`);
  }
  for (let index = 1; index < parts.length; index += 2) {
    const [from, to] = [parseNodeName(parts[index - 1], builder), parseNodeName(parts[index + 1], builder)];
    const arrow = ARROWS.get(parts[index]);
    if (!isUnknown || !arrow) builder.addEdge(from, parts[index], to);
    else if (arrow === '<-') builder.addLink(to, from, 'unknown directed');
    else builder.addLink(from, to, arrow === '->' ? 'unknown directed' : 'unknown bidirected');
  }
}

function readStatements(text: string, firstLine: number, builder: GraphBuilder): void {
  let hasGraphStarted = false;
  for (const { line, text: rawLine } of iterateLines(text)) {
    builder.location = firstLine + line - 1;
    const commentIndex = maskQuoted(rawLine).search(/(^|\s)(#|\/\/)/);
    const content = (commentIndex < 0 ? rawLine : rawLine.slice(0, commentIndex))
      .replace(/^(\d+[.)]|[-*•])\s+(?![-<→←↔])/, '')
      .trim();
    const masked = maskQuoted(content);
    if (/^(edges\s*:)?$/i.test(content)) continue;
    if (NODES_LABEL.test(content)) builder.declareNodes(parseNodeList(content, NODES_LABEL, builder));
    else if (INTERVENED_LABEL.test(content))
      for (const name of parseNodeList(content, INTERVENED_LABEL, builder)) builder.markIntervened(name);
    else if (masked.search(MARKS) >= 0)
      for (const statement of splitFields(content, /[,;]/g)) readChain(statement, builder);
    else if (!/[\s,:]/.test(masked)) {
      for (const name of splitFields(content, /;/g)) builder.addNode(parseNodeName(name, builder));
      builder.addNote('A name alone on its line is read as a node', quote(content));
    } else if (hasGraphStarted) readChain(content, builder);
    else {
      builder.addNote('Lines above the graph are skipped', quote(content));
      continue;
    }
    hasGraphStarted = true;
  }
}

export const readTextGraph: GraphReader = (text, { onNote, selectGraph }) => {
  checkEntries(text);
  const headingOffsets = Array.from(text.matchAll(GRAPH_HEADING), (heading) => heading.index);
  if (headingOffsets.length > 0 && text.slice(0, headingOffsets[0]).search(MARKS) >= 0) {
    throw new InputError('There are edges above the first "graph N:" heading. Give them a heading too.');
  }
  const [start, end] = selectGraph(
    headingOffsets.length > 0 ? headingOffsets.map((offset, k) => [offset, headingOffsets[k + 1]]) : [[0, text.length]],
  );
  const builder = new GraphBuilder(onNote);
  readStatements(text.slice(start, end).replace(GRAPH_HEADING, ''), text.slice(0, start).split('\n').length, builder);
  return builder.build();
};

/** dagitty's `dag { A -> B; A <-> C }` is the text format in a wrapper, with layout attributes. */
export const readDagitty: GraphReader = (text, { onNote }) => {
  checkEntries(text);
  const builder = new GraphBuilder(onNote);
  const body = text
    .replace(/^[^{]*\{/, (head) => head.replace(/[^\n]/g, ''))
    .trimEnd()
    .replace(/\}$/, '');
  for (const { line, text: content } of iterateLines(body)) {
    builder.location = line;
    if (/\[[^[\]]*\b(latent|unobserved)\b/.test(content))
      builder.addNote('Latent nodes are read as measured', quote(content));
    for (const statement of splitFields(content.replace(/\[[^[\]]*\]|\bbb="[^"]*"/g, ''), /;/g)) {
      const tokens = splitOutsideQuotes(statement, MARKS);
      if (tokens.some((token) => /\s/.test(maskQuoted(token))))
        builder.fail('Put each node or edge on a separate line.');
      if (tokens.length === 1) builder.addNode(parseNodeName(statement, builder));
      else readChain(statement, builder);
    }
  }
  return builder.build();
};

export const textWriter: GraphWriter = {
  unsupportedFeatures: ['weights'],
  listDelimiters: { prefix: '', separator: '\n', suffix: '' },
  formatComment: formatHashComment,
  write(graph, graphNumber) {
    const formatNode = createNameFormatter(graph.nodes, formatName);
    const lines = listLinks(graph).map(({ from, to, type }) => {
      const arrow = type.endsWith('bidirected') ? '<->' : '->';
      return `${formatNode(from)} ${arrow} ${formatNode(to)}${type.startsWith('unknown') ? ' ?' : ''}\n`;
    });
    if (graph.intervened?.length) lines.unshift(`intervened: ${graph.intervened.map(formatNode).join(', ')}\n`);
    return `${graphNumber ? `graph ${graphNumber}:\n` : ''}nodes: ${graph.nodes.map(formatNode).join(', ')}\n${lines.join('')}`;
  },
};
