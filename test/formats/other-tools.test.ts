import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkGraph } from '../../src/core/check-graph.ts';
import { parseDot } from '../../src/formats/graph/dot-parser.ts';
import { InputError } from '../../src/index.ts';
import { getInputErrorMessage } from '../support/input-error.ts';
import { createMutationArbitrary, readGraphText } from './support.ts';

const readFixture = (file) => readFileSync(`test/fixtures/graphs/${file}`);
const createTigramiteCsv = (...rows) => `Variable i,Variable j,Time lag of i,Link type i --- j\n${rows.join('\n')}\n`;
const createYedGraphml = (
  source,
  target,
) => `<graphml xmlns:y="y"><graph edgedefault="directed"><node id="A"/><node id="B"/>
<edge source="A" target="B"><data key="d"><y:PolyLineEdge><y:Arrows source="${source}" target="${target}"/></y:PolyLineEdge></data></edge>
</graph></graphml>`;

test.each([
  ['dot-type-ignored.dot', 'A -> B, A -> C, B <-> C', /^$/],
  ['dot-igraph-names.dot', 'A -> B, B -> C, C -> D, D -> D', /^$/],
  ['dot-subgraph-semicolon.dot', 'A -> B', /^$/],
  ['dot-strict.dot', 'B -> A', /strict/],
  ['causal-learn-codes-4-5.csv', 'A -> B, A <-> B, B -> C, C -> D', /causal-learn/],
  ['tetrad.amat.cpdag', 'A -> B, B -> C, D -> C', /row is the target/],
  ['lingam-row-is-target.csv', 'X2 -> X1, X3 -> X2, X4 -> X3', /as in X2 -> X1\. LiNGAM.*--transpose/],
  ['tetrad-null-edge.txt', 'A -> B', /no edge: B \.\.\. C/],
  ['tigramite-plus-mark.csv', 'A -> B, A <-> B, A <-> C, B -> C', /confounded.*A \+-> B/],
  ['networkx-weighted.edgelist', 'A -> B, A -> D, B -> C, C -> C, D -> E', /"weight"/],
])('%s', async (file, edges, notes) => {
  for (const options of [{ file }, {}]) {
    expect(await readGraphText(readFixture(file), options)).toMatchObject({
      edges: edges.split(', '),
      notes: expect.stringMatching(notes),
    });
  }
});

test('a format that looks like an edge list is detected by its extension', async () => {
  await expect(readGraphText('1 pp 2\n2 pp 3\n1 pp 3', { file: 'n.sif' })).rejects.toThrow('SIF');
  expect((await readGraphText('A B\nB C', { file: 'n.sif', from: 'csv' })).edges).toEqual(['A -> B', 'B -> C']);
});

test('a CPDAG is detected by its file name, and --transpose does not transpose it twice', async () => {
  const [text, file] = ['"A" "B"\n"A" 0 0\n"B" 1 0\n', 'pc.amat.cpdag.txt'];
  expect((await readGraphText(text, { file })).edges).toEqual(['A -> B']);
  expect((await readGraphText(text, { file, transpose: true })).edges).toEqual(['A -> B']);
  expect((await readGraphText(text, { file, from: 'matrix' })).edges).toEqual(['B -> A']);
  await expect(readGraphText(text.replace('0 0', '0 1'), { file })).rejects.toThrow(
    'line 2: The edge A --- B is undirected',
  );
});

test.each([
  ['digraph { a, b -> "c" + "d" [color=red][dir=back] }', 'cd -> a, cd -> b', /^$/],
  ['digraph { A -> subgraph s { B -> C } }', 'A -> B, A -> C, B -> C', /^$/],
  ['digraph { edge [lag=0] A -> B; B -> A [lag=1, dir=back] }', 'A -> B, A <-> B', /Contemporaneous links/],
  ['digraph { A -> B [type="<--"]; B -> C [type="<--", dir=back] }', 'B -> A, C -> B', /^$/],
  ['digraph { B -> A [unknown=true, dir=back] }', 'A -> B ?', /^$/],
  ['graph { A -- B [type=bidirected]; B -- C [dir=forward] }', 'A <-> B, B -> C', /^$/],
  ['digraph { A -> B [weight=0, arrowhead=tee] }', 'A -> B', /"tee".*\n.*"weight"/],
  ['digraph { A -> B [arrowtail=normal] }', 'A -> B', /Without dir=both/],
  ['digraph { node [label="\\N"]; 0 [label=A]; 0 -> 1 }', 'A -> 1', /^$/],
  ['digraph { 0 [name=A, label=x]; 1 [name=B, label=y]; 0 -> 1 }', 'A -> B', /^$/],
  ['digraph g { "A:1" -> "A"; "B" -> "A:1" [dir=both, arrowtail=normal, arrowhead=none] }', 'A -> A, A -> B', /^$/],
  [',A,B\nA,0,5\nB,4,0', 'A <-> B, B -> A', /causal-learn/],
  [createTigramiteCsv('A,A,1,+->', 'A,B,0,<-+'), 'A -> A, A <-> B', /confounded self-loop/],
  ['A +-> B; C <-+ B; CD4+->A', 'A -> B, A <-> B, B -> C, B <-> C, CD4+ -> A', /confounded/],
  ['A, B, {}', 'A -> B', /DiGraph/],
  ['A -> x->B', 'A -> x, x -> B', /^$/],
  [
    "a b,c,{'type': 'bidirected', 'at': {'lag': 5}}\nc,d,{'lag': np.int64(1), 'note': \"it's: }\", 'type': '-->'}",
    'a b <-> c, c -> d',
    /not used: "at", "note"\.$/,
  ],
  ['Graph Nodes:\nA;[S]\n\nGraph Edges:\n1. A --> S', 'A -> S', /selection/],
  ['source,target,type,weight\nA,B,<-,NA\nB,C,,0', 'B -> A ?', /0 is read as no edge: B -> C/],
  ['source,target\nA_lag1,A_lag0', 'A_lag1 -> A_lag0', /lagged copy of another node.*"A_lag1"/],
  [createYedGraphml('standard', 'none'), 'B -> A', /^$/],
  [createYedGraphml('standard', 'standard'), 'A <-> B', /^$/],
])('reads %j', async (text, edges, notes) => {
  expect(await readGraphText(text)).toMatchObject({ edges: edges.split(', '), notes: expect.stringMatching(notes) });
});

test.each([
  ['digraph {\n IL-6 -> B }', 'line 2, column 2: Cannot read the DOT at "IL-6'],
  ['digraph { 5HT -> B }', 'Put unusual names in quotes'],
  ['strict digraph { A -> B [key=0]\n A -> B [key=1] }', 'line 2: This is a second edge'],
  ['digraph { A -- B }', 'A digraph has -> edges'],
  ['digraph { A -> B [dir=Back] }', 'line 1: dir="Back" is not a valid Graphviz direction'],
  ['digraph {\n A -> B [lag=2] }', 'line 2: The edge A -> B has lag 2'],
  ['digraph { A -> B [dir=both, type=directed] }', 'given both as "<->" and as "->"'],
  [',A,B\nA,0,4\nB,4,0', 'line 1: The codes 4 may be edge types'],
  [',A,B,C\nA,0,4,-1\nB,4,0,0\nC,1,0,0', 'The edge A --- B is undirected'],
  [createTigramiteCsv('A,B,1,<-+'), 'arrowhead at the lagged node'],
  [createTigramiteCsv('A,B,1,-?>'), 'leaves its direction undetermined'],
  [createTigramiteCsv('A,B,1,-!>'), 'has the type "-!>"'],
  ['source,target,type\nA,B,reversed', 'line 2: The edge from "A" to "B" has the type "reversed"'],
  ['source,target,type\nA,B,~~', 'has the type "~~"'],
  ['source,target,delay\nA,B,3', 'has lag 3'],
  ['#run.py\n# GMT Sat\n# \nA 1\nB {}\nB 0', 'Adjacency lists'],
  ['graph TD\nA -->|x| C', 'line 2: Cannot read "|x| C"'],
  ['A o->B', 'leaves its direction undetermined'],
  ['A *-> B', 'leaves its direction undetermined'],
  ['A ---> B', 'Cannot read "A -" as one node'],
  ['dag { A @-> B }', 'leaves its direction undetermined'],
  ["A B {}\nleft V1 B {'weight': 1}", 'line 2: Expected an edge'],
  ['0 1 2\n1 2\n2 3\n3 0', 'line 1: Is "2" a value or a second target?'],
  [createYedGraphml('none', 'none'), 'line 2: The edge A --- B is undirected'],
])('rejects %j', async (text, message) => {
  expect(await getInputErrorMessage(() => readGraphText(text))).toContain(message);
});

test.each(readdirSync('test/fixtures/graphs'))('a mutated %s gives a graph or an InputError', (file) =>
  fc.assert(
    fc.asyncProperty(createMutationArbitrary(String(readFixture(file))), (text) =>
      readGraphText(text, { file }).then(
        ({ graph }) => void checkGraph(graph),
        (error) => void expect(error).toBeInstanceOf(InputError),
      ),
    ),
    { numRuns: Number(process.env.TEST_RUNS ?? 200) },
  ),
);

const idArbitrary = fc.constantFrom('A', 'B', '"A"', 'C:p:n', '"" + "B"', '<C>', '1.50', 'é', '"x \\\ny"');
const attributeListsArbitrary = fc
  .array(fc.constantFrom('[dir=back]', '[dir=both; lag=1,]', '[lag=0 dir=none]', '[]'), { maxLength: 2 })
  .map((attributeLists) => attributeLists.join(''));
const { body: bodyArbitrary } = fc.letrec((tie) => ({
  end: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: fc.array(idArbitrary, { minLength: 1, maxLength: 2 }).map(String) },
    fc.tuple(fc.constantFrom('', 'subgraph', 'SubGraph s', 'subgraph t'), tie('body')).map((parts) => parts.join(' ')),
  ),
  statement: fc.oneof(
    attributeListsArbitrary.map((list) => `edge [] ${list}`),
    fc.constantFrom('rank=same', 'node [shape=box]', 'A -> B [key=k, lag=2]', 'A -> B [key=k, dir=back]'),
    {
      weight: 4,
      arbitrary: fc
        .tuple(fc.array(tie('end'), { minLength: 1, maxLength: 3 }), attributeListsArbitrary)
        .map(([endpoints, list]) => `${endpoints.join(' -> ')} ${endpoints.length > 1 ? list : ''}`),
    },
  ),
  body: fc
    .array(fc.tuple(tie('statement'), fc.constantFrom(';', '\n', '/* ; */', '// }\n')), { maxLength: 4 })
    .map((parts) => `{ ${parts.flat().join(' ')} }`),
}));

const hasGraphviz = spawnSync('gvpr', ['-V']).status === 0 || process.env.REQUIRE_TOOLS;

test.runIf(hasGraphviz)('random DOT has the nodes, edges and attributes that Graphviz finds', async () => {
  const texts = (await fc.sample(bodyArbitrary, { numRuns: 500 })).map((text, index) =>
    index % 2 ? `digraph ${text}` : `strict digraph ${text.replaceAll('key=k,', '')}`,
  );
  const program = `BEG_G { print("#") } N { print($.name) } E { print(tail.name, "|", head.name, "|", aget($, "dir"), "|", aget($, "lag")) }`;
  const { stdout } = spawnSync('gvpr', ['-q', program], {
    input: texts.join('\n'),
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  const expectedGraphs = stdout.split('#\n').slice(1);
  const actualGraphs = parseDot(texts.join('\n'));
  expect([actualGraphs.length, expectedGraphs.length]).toEqual([500, 500]);
  for (const [index, { nodes, edges }] of actualGraphs.entries()) {
    const lines = edges.map(({ from, to, attributes }) =>
      [from, to, attributes.get('dir'), attributes.get('lag')].join('|'),
    );
    expect([...nodes.keys(), ...lines].sort(), texts[index]).toEqual(
      expectedGraphs[index].split('\n').slice(0, -1).sort(),
    );
  }
});
