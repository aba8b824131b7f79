import { describe, expect, test } from 'vitest';
import { getInputErrorMessage } from '../support/input-error.ts';
import { readGraphText } from './support.ts';

const createTetradText = (nodes, ...edges) =>
  `Graph Nodes:\n${nodes}\n\nGraph Edges:\n${edges.map((edge, index) => `${index + 1}. ${edge}\n`).join('')}`;
const createTigramiteCsv = (...rows) =>
  `Variable i,Variable j,Time lag of i,Link type i --- j,Link value\n${rows.join('\n')}\n`;
const createGraphml = (edgedefault, edges) => `<?xml version="1.0"?>
<graphml><key id="v" for="node" attr.name="name"/><graph edgedefault="${edgedefault}">
<node id="n0"><data key="v">A</data></node><node id="n1"><data key="v">B</data></node>
${edges}</graph></graphml>`;
const toJson = JSON.stringify;

describe('the chain A -> B -> C', () => {
  test.each([
    ['typed, with comments', '# mine\nA->B  # first\n\nB --> C\n'],
    ['typed in one line', 'A → B; C <- B'],
    ['typed as a chain', 'A -> B -> C'],
    ['typed under a title, numbered', 'My small graph\n1. A -> B\n2. B -> C\n'],
    ['typed with tabs', 'A\t->\tB\nB\t->\tC\n'],
    ['dagitty', 'dag {\nbb="0,0,1,1"\nA [exposure,pos="0.1,0.2"]\nA -> B; B -> C\n}\n'],
    ['an edge list', 'from,to\nA,B\nB,C\n'],
    ['an edge list with the target first', 'Target;Source;Weight\nB;A;0,5\nC;B;-1,5\nA;C;0\n'],
    ["R's write.csv", '"","from","to"\n"1","A","B"\n"2","B","C"\n'],
    ["R's write.table", '"from" "to"\n"1" "A" "B"\n"2" "B" "C"\n'],
    ['an edge list under a title', 'Edges of study 2,,\n,,\nsource,target,\nA,B,\n\nB,C,\n'],
    ['an edge list with a commented header', '# source target\nA B\nB C\n'],
    ['an edge list in a fence, with an empty column', '```csv\nsource,,target\nA,,B\nB,,C\n```\n'],
    ['a matrix with its header in lower case', ',a,b,c\nA,0,1,0\nB,0,0,1\nC,0,0,0\n'],
    ["networkx's write_edgelist", 'A B {}\nB C {}\n'],
    ['a Markdown table', '| source | target |\n|---|:-:|\n| A | B |\n| B | C |\n'],
    ['a Markdown matrix', '| | A | B | C |\n|-|-|-|-|\n| A | 0 | 1 | 0 |\n| B | 0 | 0 | 1 |\n| C | 0 | 0 | 0 |\n'],
    ['a bare edge list', 'A B\nB C\n'],
    ['every pair, with 0 for none', 'A\tB\t1\nB\tC\t1\nC\tA\t0\n'],
    ['signs', 'A\tB\t+\nB\tC\t-\n'],
    ['arrows in a column', 'A,-->,B\nB,-->,C\n'],
    ["Tetrad's table", 'Node 1,Interaction,Node 2\nA,-->,B\nC,<--,B\n'],
    ['a labelled matrix', ',A,B,C\nA,0,1,0\nB,0,0,1\nC,0,0,0\n'],
    ['a matrix with rows in another order', 'Nodes;A;B;C\nC;0;0;0\nA;0;1;0\nB;0;0;1\n'],
    ['a matrix without a corner', 'A B C\nA 0 1 0\nB 0 0 1\nC 0 0 0\n'],
    ['a matrix with only a header', 'A,B,C\nFALSE,TRUE,FALSE\nFALSE,FALSE,TRUE\nFALSE,FALSE,FALSE\n'],
    ['a matrix with only row names', 'A,0,1,0\nB,0,0,1\nC,0,0,0\n'],
    ['a matrix with numbered rows', '"","A","B","C"\n"1",0,1,0\n"2",0,0,1\n"3",0,0,0\n'],
    ['a matrix with blanks, under a title', 'My matrix,,,\n,A,B,C\nA,,1,\nB,,,1\nC,,,\n'],
    ["NumPy's savetxt", '# A B C\n0.0e+00 1.0e+00 0.0e+00\n0.0e+00 0.0e+00 1.0e+00\n0.0e+00 0.0e+00 0.0e+00\n'],
    ["causal-learn's matrix", 'A,B,C\n0,-1,0\n1,0,-1\n0,1,0\n'],
    ["pcalg's matrix of marks", ',A,B,C\nA,0,2,0\nB,3,0,2\nC,0,3,0\n'],
    [
      'Tetrad after a log',
      `FGES\nthreads: 4\n\n${createTetradText('A,B,C', 'A --> B dd nl', 'B --> C')}\nGraph Attributes:\nBIC: 1.5\n`,
    ],
    ['Tetrad with lags', createTetradText('A;B;C;A:1;B:1;C:1', 'A:1 --> B', 'C <-- B:1')],
    ['tigramite', createTigramiteCsv('A,B,1,-->,0.3', 'B,C,1,-->,-0.2')],
    [
      'DOT',
      '/* c */\nstrict digraph "g 1" { rankdir=LR; subgraph s { A -> {B} } C -> B [dir=back]; A -> C [style=invis] }',
    ],
    [
      "causal-learn's DOT",
      'digraph { 0 [label=A]; 1 [label=B]; 2 [label=C]; edge [dir=both, arrowtail=none]; 0 -> 1 [arrowhead=normal]; 2 -> 1 [arrowtail=normal, arrowhead=none] }',
    ],
    [
      'node-link JSON',
      toJson({
        directed: true,
        nodes: [...'ABC'].map((id) => ({ id })),
        links: [
          { source: 'A', target: 'B' },
          { source: 1, target: 2 },
        ],
      }),
    ],
    [
      'adjacency JSON',
      toJson({
        directed: true,
        nodes: [...'ABC'].map((id) => ({ id })),
        adjacency: [[{ id: 'B' }], [{ id: 'C' }], []],
      }),
    ],
    [
      'a result with one graph',
      toJson({
        status: 'complete',
        nodes: [...'ABC'],
        graphs: [
          {
            directed: [
              ['A', 'B'],
              ['B', 'C'],
            ],
            rates: [2],
          },
        ],
      }),
    ],
    [
      'the result of learn',
      toJson({
        status: 'complete',
        nodes: [...'ABC'],
        best: {
          directed: [
            ['A', 'B'],
            ['B', 'C'],
          ],
        },
        graphs: [{}, {}],
      }),
    ],
  ])('%s', async (_, text) => {
    const { nodes, edges } = await readGraphText(text);
    expect([nodes.toSorted(), edges]).toEqual([[...'ABC'], ['A -> B', 'B -> C']]);
  });
});

test.each([
  ['nodes: A, B, "c d"\nA -> B ?\nB <-> "c d" ?\nA <-> B', ['A -> B ?', 'A <-> B', 'B <-> c d ?'], /^$/],
  ['left V1 -> IL-6', ['left V1 -> IL-6'], /^$/],
  ['A -> B\na -> B', ['A -> B', 'a -> B'], /nearly the same/],
  ['é -> B\nB -> e\u0301', ['B -> é', 'é -> B'], /^$/],
  ['0,1\n0,0', ['X1 -> X2'], /row as the source.*--transpose/],
  ['[[ 0. 1.]\n [ 0. 0.]]', ['X1 -> X2'], /row as the source/],
  ['[[0, 1], [0, 0]]', ['X1 -> X2'], /row as the source/],
  ['0,1\n0,1\n0,0', ['0 -> 1'], /row as the source/],
  [',1,0,0\n0,0,0,0\n0,0,0,0\n0,0,0,0', ['X1 -> X2'], /row as the source/],
  ['0,1\n1,0', ['X1 -> X2', 'X2 -> X1'], /symmetric/],
  [',A,B\nA,NA,0.4\nB,0,0', ['A -> A ?', 'A -> B'], /unknown pair.*\n.*regardless of magnitude/],
  [',A,B,A:1,B:1\nA,0,0,0,0\nB,0,0,0,0\nA:1,1,1,0,0\nB:1,0,0,0,0', ['A -> A', 'A -> B'], /row as the source/],
  ['1 2\n2 3\n3 1\n3 3', ['1 -> 2', '2 -> 3', '3 -> 1', '3 -> 3'], /no header/],
  ['source,target,colour\nA,B,red', ['A -> B'], /not used: "colour"/],
  [
    createTigramiteCsv('A,B,0,o-o,0.1', 'B,A,0,o-o,0.1', 'A,A,1,-->,0.5'),
    ['A -> A', 'A <-> B'],
    /Contemporaneous links.*A o-o B/,
  ],
  [createTetradText('A;B;A:1;B:1', 'A <-> B', 'A:1 <-> B:1'), ['A <-> B'], /between two lagged nodes/],
  ['digraph { A -> B [dir=both]; 01 -> 1.10 }', ['01 -> 1.10', 'A <-> B'], /dir=both/],
  [createGraphml('undirected', '<edge source="n1" target="n0" directed="true"/>'), ['B -> A'], /^$/],
  ["g = {1: {1: 1, 2: np.int64(3),},\n '2': {1: 2}}", ['1 -> 1', '1 -> 2', '1 <-> 2'], /^$/],
  ['{"1": {"2": 1}, "2": {}}', ['1 -> 2'], /^$/],
])('reads %j and reports its interpretation', async (text, edges, notes) => {
  expect(await readGraphText(text)).toMatchObject({ edges, notes: expect.stringMatching(notes) });
});

test('transposes a matrix, and nothing else', async () => {
  expect(await readGraphText('0,1\n0,0', { transpose: true })).toMatchObject({
    edges: ['X2 -> X1'],
    notes: expect.stringContaining('column as the source'),
  });
  expect(await readGraphText('A -> B', { transpose: true })).toMatchObject({
    edges: ['A -> B'],
    notes: expect.stringContaining('not a matrix'),
  });
});

test('an explicit format resolves ambiguous content', async () => {
  expect((await readGraphText('0,2\n0,0', { from: 'matrix' })).edges).toEqual(['X1 -> X2']);
  expect((await readGraphText('1,2\n2,1', { from: 'csv' })).edges).toEqual(['1 -> 2', '2 -> 1']);
});

test.each([
  ['', 'empty'],
  ['{"nodes": ["A"],\n "directed": [["A" "A"]]}', 'g, line 2, column 20: This is not valid JSON: comma expected'],
  ['{"nodes": ["A"], "directed": [', 'line 1, column 31'],
  ['{"nodes": ["A"], "directed": [["A", "A"]], "directed": []}', 'The key "directed" is repeated'],
  ['{"nodes": ["Ab"], "directed": [["Ab", "ab"]]}', 'g: directed[0] names the unknown node "ab". Did you mean "Ab"?'],
  ['nodes: raf, mek\nraf -> mkk', 'line 2: "mkk" is not among the nodes. Did you mean "mek"?'],
  ['A -> B\nB o-> C', 'line 2: The edge B o-> C has a mark'],
  ['A -- B', 'The edge A -- B is undirected'],
  ['A -> B 0.5', 'Cannot read "B 0.5" as one node'],
  ['A -> B, C', 'but found "C"'],
  ['A -> B\nB => C', 'line 2: Expected an edge'],
  ['A <-> A', 'joins a node to itself'],
  [createTetradText('A;B', 'A --> B', 'A o-o B'), 'line 6: The edge A o-o B'],
  [createTetradText('A;B;A:1;A:2', 'A:2 --> B'), 'The edge A -> B has lag 2'],
  [createTetradText('A;B;A:1', 'B --> A:1'), 'arrowhead at the lagged node'],
  [createTigramiteCsv('A,B,1,-->,1', 'B,A,3,-->,1'), 'line 3: The edge B -> A has lag 3'],
  [createTigramiteCsv('A,B,1,o->,1'), 'The edge A o-> B'],
  ['graph {\nA -- B }', 'line 2: The edge A --- B is undirected'],
  ['digraph { A -> B [dir=both, arrowtail=odot] }', 'The edge A o-> B'],
  ['digraph {\n A -> \n}', 'line 3, column 1'],
  [createGraphml('undirected', '<edge source="n0" target="n1"/>'), 'line 4: The edge A --- B is undirected'],
  [createGraphml('directed', '<edge source="n0" target="n2"/>'), 'No node has the id "n2"'],
  [createGraphml('directed', '<edge>'), 'This is not valid XML'],
  [
    toJson({ directed: false, nodes: [{ id: 0 }, { id: 1 }], edges: [{ source: 0, target: 1 }] }),
    'edges[0]: The edge 0 --- 1 is undirected',
  ],
  ['{1: {2: 4}, 2: {}}', 'node 1: The code for 2 is "4"'],
  ['{1: {2: 1}\n 2: {}}', 'line 2, column 2'],
  ['Source,Target,Type\nA,B,Undirected', 'The edge A --- B is undirected'],
  ['source,target\nA,B,C\nA,B', 'line 2: This row has more cells'],
  ['upstream,downstream\nA,B\nB,C', 'a header or an edge?'],
  ['A,B,C\n0,-1,0\n-1,0,-1\n0,1,0', 'The edge A --- B is undirected'],
  ['gene1,gene2\ngene2,gene3', 'a header or an edge?'],
  ['source,target,weight\nA,B,1\nTotal,,1', 'line 3: This row has no target'],
  [',A,B\nA,0,2\nB,0,0', 'may be edge types or weights'],
  ['0 1\n1 5', 'a matrix or an edge list'],
  ['A B\nB C\nend', 'line 3: Expected a source and a target'],
  ['graph [\n directed 1\n]', 'GML'],
  ['1,0.2,0.1\n0.2,1,0.3\n0.1,0.3,1', 'every pair would be an edge'],
  [',A,B,C\nA,0,1,0\nB,0,O,1\nC,0,0,0', 'line 3: "O" is not a number'],
  [',A,B,C\nA,0,1,0\nB,0,1\nC,0,0,0', 'line 3: This row of the matrix has 2 values, not 3'],
  [',raf,mek\nraf,0,1\nmkk,0,0', 'line 1: The column "mek" has no matching row, and the row "mkk" on line 3'],
  [',A,B,C\nA,0,1,0\nB,0,0,1\nC,0,0,0\nTotal,0,1,1', 'line 5: The row "Total" has no column'],
  [',A,B,C\n,mV,mV,mV\nA,0,1,0\nB,0,0,1\nC,0,0,0', 'line 2: This row has no name'],
  [',A,B,C,Remarks\nA,0,1,0,x\nB,0,0,1,y\nC,0,0,0,z', 'line 1: The column "Remarks" has no row'],
  ['#DIV/0!,1,0,0\n0,0,1,0\n0,0,0,1\n1,0,0,1', 'line 1: "#DIV/0!" is not a number'],
  ['inf,1,0,0\n0,0,1,0\n0,0,0,1\n1,0,0,1', 'line 1: "inf" is not a number'],
  ['0,1,0,\n0,0,1,\n0,0,0,\n1,0,0,', 'line 1: This table of 4 × 3 cells'],
  ['target,type\nA,directed', 'line 1: The header has no column for the source'],
  ['source,target\n', 'line 1: No edges follow'],
  ['x,y\n0.1,0.2\n0.3,0.4\n0.5,0.6\n', 'msl learn'],
  ['require: [A -> B]', '--knowledge'],
  [Buffer.from([0x80, 4, 0x95]), 'pickle'],
  [Buffer.from('A -> Z\xfcrich', 'latin1'), 'line 1, column 7: This character is not in UTF-8'],
])('rejects %j', async (text, message) => {
  expect(await getInputErrorMessage(() => readGraphText(text))).toContain(message);
});

test.each([
  ['nested JSON', `{"nodes": ${'['.repeat(1e5)}`],
  ['nested DOT', `digraph ${'{'.repeat(1e5)}`],
  ['nested XML', `<graphml>${'<a>'.repeat(1e5)}`],
  ['too many nodes', Array.from({ length: 5001 }, (_, index) => `A -> N${index}`).join('\n')],
  ['too many lines', 'A,B\n'.repeat(1_100_001)],
  ['too many bytes', Buffer.alloc(2 ** 25 + 1)],
])('states its limit for %s', async (_, text) => {
  await expect(readGraphText(text)).rejects.toThrow(/limit of \d/);
});
