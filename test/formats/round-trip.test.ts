import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkGraph } from '../../src/core/check-graph.ts';
import { convert, GRAPH_FORMATS, InputError, readGraph, writeGraph, writeGraphs } from '../../src/index.ts';
import {
  createGraphArbitrary,
  createMutationArbitrary,
  edgeCaseNamesArbitrary,
  formatEdgeLines,
  readGraphText,
} from './support.ts';

const RUN_COUNT = Number(process.env.TEST_RUNS ?? 300);
const FORMATS_WITHOUT_UNKNOWN_PAIRS = ['tetrad', 'tetrad-lagged', 'tigramite', 'gunfolds'];
const FORMATS_WITH_ANY_NAME = ['json', 'text', 'networkx', 'gunfolds'];
const LIST_FORMATS = ['json', 'text', 'csv', 'tsv', 'dot', 'graphml', 'networkx', 'gunfolds'];
const SAMPLE = {
  nodes: ['A', 'B', 'C'],
  directed: [
    ['A', 'B'],
    ['B', 'C'],
    ['C', 'C'],
  ],
  bidirected: [['A', 'C']],
};

/** True if `format` may reject `name`, as specified in docs/formats.md. */
function mayRejectName(format, name) {
  if (FORMATS_WITH_ANY_NAME.includes(format)) return false;
  if (/^\s|\s$|\p{Cc}/u.test(name)) return true;
  if (format.startsWith('tetrad') && /[\s,;]|^\(.+\)$|^\[.+\]$/.test(name)) return true;
  return (format.startsWith('tetrad') || format === 'matrix') && /:\d+$/.test(name);
}

async function joinChunks(chunks) {
  return (await Array.fromAsync(chunks)).join('');
}

describe.each(GRAPH_FORMATS)('%s', (format) => {
  test('round-trips edge-case names, with the format detected from the content', async () => {
    const graphs = createGraphArbitrary(edgeCaseNamesArbitrary, {
      bidirected: format !== 'matrix',
      unknown: !FORMATS_WITHOUT_UNKNOWN_PAIRS.includes(format),
    });
    const property = fc.asyncProperty(graphs, async (graph) => {
      const linkedNodes = new Set([...graph.directed, ...graph.bidirected].flat());
      fc.pre(format !== 'tigramite' || linkedNodes.size === graph.nodes.length);
      const text = await writeGraph(graph, format).catch((error) => {
        expect(error.message).toContain('cannot represent the name');
        expect(graph.nodes.some((name) => mayRejectName(format, name))).toBe(true);
      });
      fc.pre(text !== undefined);
      const { nodes, edges } = await readGraphText(text);
      expect(edges).toEqual(formatEdgeLines(graph));
      const preservesOrder = !['csv', 'tsv', 'tigramite'].includes(format);
      expect(preservesOrder ? nodes : nodes.toSorted()).toEqual(preservesOrder ? graph.nodes : graph.nodes.toSorted());
    });
    await fc.assert(property, { numRuns: RUN_COUNT });
  });

  test('gives a valid graph or an InputError for a mutated file', async () => {
    const text = await writeGraph(SAMPLE, format, { lossy: true });
    const property = fc.asyncProperty(
      createMutationArbitrary(text),
      fc.constantFrom(undefined, format),
      async (mutatedText, from) => {
        const outcome = await readGraph(mutatedText, { file: 'g', from }).catch((error) => error);
        if (!(outcome instanceof Error)) checkGraph(outcome);
        else if (outcome instanceof InputError) expect(outcome.message).toMatch(/^g[,:] /);
        else throw outcome;
      },
    );
    await fc.assert(property, { numRuns: 2 * RUN_COUNT });
  });

  test('reads the same graph with a byte-order mark, CRLF and UTF-16', async () => {
    const text = await writeGraph(SAMPLE, format, { lossy: true });
    const { edges } = await readGraphText(text);
    const windowsText = `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`;
    for (const encoding of ['utf8', 'utf16le'])
      expect((await readGraphText(Buffer.from(windowsText, encoding))).edges).toEqual(edges);
  });

  if (format !== 'json')
    test('reports that weights are omitted', async () => {
      const notes = [];
      const weighted = { nodes: ['A'], directed: [['A', 'A']], weights: { directed: [[2]] } };
      await writeGraph(weighted, format, { onNote: (note) => notes.push(note) });
      expect(notes).toEqual([expect.stringContaining('weights are omitted')]);
    });

  test('writes a list from which each graph can be selected, or rejects lists', async () => {
    const graphs = [
      [],
      [['A', 'B']],
      [
        ['B', 'A'],
        ['C', 'C'],
      ],
    ].map((directed) => ({ nodes: SAMPLE.nodes, directed }));
    const textPromise = joinChunks(writeGraphs(graphs, format));
    if (!LIST_FORMATS.includes(format)) return expect(textPromise).rejects.toThrow('allows one graph per file');
    const text = await textPromise;
    await expect(readGraphText(text)).rejects.toThrow('contains 3 graphs');
    for (const [index, graph] of graphs.entries()) {
      const { nodes, edges } = await readGraphText(text, { pick: index + 1 });
      expect([nodes.toSorted(), edges]).toEqual([graph.nodes, formatEdgeLines(graph)]);
    }
    await expect(readGraphText(text, { pick: 4 })).rejects.toThrow('from 1 to 3');
    expect((await readGraphText(await joinChunks(writeGraphs([graphs[1]], format)))).edges).toEqual(['A -> B']);
  });
});

test.each([
  ['matrix', SAMPLE, 'bidirected edges, such as A <-> C'],
  ['gunfolds', { ...SAMPLE, unknown: { directed: [['B', 'A']] } }, 'unknown pairs, such as "B" and "A"'],
  ['tigramite', { ...SAMPLE, nodes: [...SAMPLE.nodes, 'D'] }, 'isolated nodes, such as "D"'],
])(
  '%s rejects an omission that would change the equivalence class, unless lossy is set',
  async (format, graph, expectedMessage) => {
    await expect(writeGraph(graph, format)).rejects.toThrow(expectedMessage);
    const notes = [];
    const text = await writeGraph(graph, format, { lossy: true, onNote: (note) => notes.push(note) });
    expect(notes).toEqual([expect.stringContaining(expectedMessage)]);
    expect((await readGraphText(text)).graph.directed).toEqual(SAMPLE.directed);
  },
);

test('no cell of a CSV file starts a formula', async () => {
  const nodes = ['=cmd()', '+1', '-1', '@A'];
  for (const format of ['csv', 'tsv', 'matrix']) {
    expect(await writeGraph({ nodes, directed: [] }, format)).not.toMatch(/(^|[,\t])"?[=+\-@]/m);
  }
});

test('convert maps text to text, and suggests the closest format name', async () => {
  expect(await convert('{1: {2: 3}, 2: {1: 2}}')).toBe('nodes: 1, 2\n1 -> 2\n1 <-> 2\n');
  await expect(convert('A -> B', { to: 'grapml' })).rejects.toThrow('Did you mean "graphml"?');
});
