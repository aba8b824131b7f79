import * as fc from 'fast-check';
import { readGraph } from '../../src/index.ts';

/** Formats the graph's edges and unknown pairs as sorted lines, with symmetric pairs in canonical order. */
export function formatEdgeLines({ directed, bidirected = [], unknown = {} }) {
  const formatDirected = (edges = [], suffix = '') => edges.map(([from, to]) => `${from} -> ${to}${suffix}`);
  const formatBidirected = (edges = [], suffix = '') =>
    edges.map((edge) => `${edge.toSorted().join(' <-> ')}${suffix}`);
  return [
    ...formatDirected(directed),
    ...formatBidirected(bidirected),
    ...formatDirected(unknown.directed, ' ?'),
    ...formatBidirected(unknown.bidirected, ' ?'),
  ].sort();
}

/** Parses `text` as file bytes, and collects the notes. */
export async function readGraphText(text, options = {}) {
  const notes = [];
  const graph = await readGraph(Buffer.from(text), { file: 'g', onNote: (note) => notes.push(note), ...options });
  return { graph, nodes: graph.nodes, edges: formatEdgeLines(graph), notes: notes.join('\n') };
}

const EDGE_CASE_NAMES = [
  ...[
    '__proto__',
    'constructor',
    '=1+1',
    "'=x",
    '-1',
    '+A',
    '@x',
    '#1',
    '*',
    '?',
    '0',
    '1',
    '01',
    '1.10',
    'NA',
    'true',
  ],
  ...[
    '<b>',
    '</data>',
    '&lt;',
    'a"b',
    '"q"',
    "it's",
    'a\\',
    '\\N',
    '\\"',
    'a,b',
    'a;b',
    'a|b',
    'left V1',
    ' x',
    'a\nb',
    'a\tb',
  ],
  ...[
    'A -> B',
    'A<->B',
    'o',
    'x',
    'o-o',
    '-->',
    'source',
    'target',
    'node',
    'nodes:',
    'graph',
    'subgraph',
    'edge',
    'directed',
  ],
  ...['A', 'A:1', '(L)', 'Graph Nodes:', '1.', '海马', 'Ψ', 'שלום', '😀', 'é', 'sep=;', '//', '{', '}', '[x]'],
];

export const edgeCaseNamesArbitrary = fc.uniqueArray(
  fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...EDGE_CASE_NAMES) },
    fc.string({ minLength: 1, maxLength: 5 }),
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 3 }).filter((name) => !name.includes('\ufffd')),
  ),
  { minLength: 1, maxLength: 5 },
);

/** An arbitrary for graphs in which each pair is absent, an edge or (if `unknown`) not measured. */
export function createGraphArbitrary(names, { bidirected = true, unknown = true } = {}) {
  return names.chain((nodes) => {
    const pairs = nodes.flatMap((from) => nodes.map((to) => [from, to]));
    const unorderedPairs = bidirected ? nodes.flatMap((a, index) => nodes.slice(index + 1).map((b) => [a, b])) : [];
    const createStatesArbitrary = ({ length }) =>
      fc.array(fc.constantFrom(0, 0, 1, unknown ? 2 : 1), { minLength: length, maxLength: length });
    return fc
      .tuple(createStatesArbitrary(pairs), createStatesArbitrary(unorderedPairs))
      .map(([directedStates, bidirectedStates]) => {
        const selectPairs = (state) => ({
          directed: pairs.filter((_, index) => directedStates[index] === state),
          bidirected: unorderedPairs.filter((_, index) => bidirectedStates[index] === state),
        });
        return { nodes, ...selectPairs(1), unknown: selectPairs(2) };
      });
  });
}

const INSERTED_TOKENS = [...'{}[]<>"\',;:\n\t -*&#\\01', '->', '<->', '\0', 'null', '__proto__', '1e999', '*a', '&a '];

/** An arbitrary for `text` after one to three deletions, duplications, insertions or truncations. */
export function createMutationArbitrary(text) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.constantFrom('cut', 'repeat', 'end', ...INSERTED_TOKENS));
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) =>
    edits.reduce((currentText, [offset, length, action]) => {
      if (action === 'end') return currentText.slice(0, offset);
      if (action === 'cut') return currentText.slice(0, offset) + currentText.slice(offset + length);
      return (
        currentText.slice(0, offset) +
        (action === 'repeat' ? currentText.slice(offset, offset + length) : action) +
        currentText.slice(offset + (length % 2))
      );
    }, text),
  );
}
