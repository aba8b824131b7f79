import { quote } from '../../core/errors.ts';
import { iterateLines } from '../source.ts';
import { addAttributedEdge } from './attributes.ts';
import type { GraphReader } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';

const STRING_LITERAL = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const TOKEN = new RegExp(String.raw`${STRING_LITERAL}|[{}[\](),:]|[^\s{}[\](),:'"]+`, 'g');
const MAX_LINE_LENGTH = 100_000;

/** Parses the entries of a Python dict as strings. Nothing is evaluated. */
function parseDictEntries(dict: string): [string, string][] {
  // NumPy 2 prints its numbers as `np.float64(0.5)`.
  const tokens = dict.replace(/\bnp\.\w+\(([^()]*)\)/g, '$1').match(TOKEN) ?? [];
  const stripQuotes = (token = ''): string => token.replace(/^(['"])(.*)\1$/, '$2');
  const entries: [string, string][] = [];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if ('{[('.includes(token)) depth++;
    else if ('}])'.includes(token)) depth--;
    else if (token === ':' && depth === 1)
      entries.push([stripQuotes(tokens[index - 1]), stripQuotes(tokens[index + 1])]);
  }
  return entries;
}

/**
 * Reads the output of networkx's `write_edgelist`: `A B {'weight': 0.5}`. Each line is an edge, regardless of weight.
 */
export const readNetworkxEdgeList: GraphReader = (text, { onNote }) => {
  const builder: GraphBuilder = new GraphBuilder(onNote);
  for (const { line, text: content } of iterateLines(text)) {
    if (content.startsWith('#')) continue;
    builder.location = line;
    if (content.length > MAX_LINE_LENGTH) builder.fail(`The line exceeds the limit of ${MAX_LINE_LENGTH} characters.`);
    const braceIndex = content.indexOf('{');
    const names = content.slice(0, Math.max(0, braceIndex));
    // The delimiter also precedes the dict.
    const delimiter = /[,;|]\s?$|\s$/.exec(names)?.[0];
    const endpoints = delimiter
      ? names
          .slice(0, -delimiter.length)
          .split(delimiter)
          .map((name) => name.trim())
      : [];
    if (endpoints.length !== 2 || !content.endsWith('}')) {
      builder.fail(
        `Expected an edge such as A B {'weight': 1}, but found ${quote(content)}. If names contain spaces, write the file with delimiter=",".`,
      );
    }
    addAttributedEdge(builder, { from: endpoints[0], to: endpoints[1] }, parseDictEntries(content.slice(braceIndex)));
  }
  onNote('The first node of each line is read as the source, as in a DiGraph.');
  return builder.build();
};
