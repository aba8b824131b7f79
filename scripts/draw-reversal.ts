// Draws the README's first figure. Usage: node scripts/draw-reversal.ts
import { writeFileSync } from 'node:fs';
import type { Edge, Graph } from '../src/core/graph.ts';
import { undersample } from '../src/core/undersample.ts';
import { EDGE_STYLES, type LinkKind } from '../src/report/edge-styles.ts';
import { type Layout, NODE_RADIUS } from '../src/report/layout.ts';
import { type Content, markup } from '../src/report/markup.ts';
import { drawNetwork } from '../src/report/network.ts';
import { createLinks } from '../src/report/scene.ts';
import { GRID_COLOR, MUTED_COLOR, renderSvgDocument, TEXT_COLOR, translateContent } from '../src/report/svg.ts';

const nodes = ['A', 'B', 'C'];
const system: Graph = { nodes, directed: nodes.map((name, index) => [name, nodes[(index + 1) % 3]]) };
const [WIDTH, HEIGHT, COLUMN_WIDTH] = [240, 170, 290];

function createLayout(positions: number[][]): Layout {
  return { width: WIDTH, height: HEIGHT, positions: positions.map(([x, y]) => ({ x, y, halfWidth: NODE_RADIUS })) };
}

function drawCycle(edges: Edge[], kind: LinkKind): Content {
  const corners = [120, 50, 190].map((x, index) => [x, index === 0 ? 24 : 140]);
  return drawNetwork(nodes, createLinks(edges, kind), createLayout([corners[0], corners[2], corners[1]])).content;
}

/** Draws three time steps of the system, with the walk from A to C highlighted. The middle step is unobserved. */
function drawUnrolledGraph(): Content {
  // Zero-width spaces make the names of a node's copies unique.
  const getCopyName = (name: string, step: number): string => name + '\u200b'.repeat(step);
  const steps = [0, 1, 2];
  const links = [0, 1].flatMap((step) =>
    system.directed.flatMap(([from, to]) =>
      createLinks([[getCopyName(from, step), getCopyName(to, step + 1)]], from === nodes[step] ? 'open' : 'directed'),
    ),
  );
  const layout = createLayout(steps.flatMap((step) => nodes.map((_, row) => [20 + 100 * step, 24 + 52 * row])));
  const copyNames = steps.flatMap((step) => nodes.map((name) => getCopyName(name, step)));
  const labels = ['sample', 'unseen', 'sample'].map(
    (label, step) =>
      markup`<text x="${20 + 100 * step}" y="164" text-anchor="middle" fill="${MUTED_COLOR}">${label}</text>`,
  );
  const background = markup`<rect x="94" width="52" height="172" rx="8" fill="${GRID_COLOR}"/>`;
  return [background, drawNetwork(copyNames, links, layout).content, labels];
}

const columns: [title: string, picture: Content, words: string][] = [
  ['The system', drawCycle(system.directed, 'certain'), 'A drives B, B drives C, C drives A.'],
  ['Sampled at every second step', drawUnrolledGraph(), 'A reaches C by way of B, unseen.'],
  [
    'What you measure',
    drawCycle(undersample(system, { rate: 2 }).directed, 'open'),
    'Every arrow points the wrong way.',
  ],
];
const content = columns.map(([title, drawing, caption], index) =>
  translateContent(20 + index * COLUMN_WIDTH, 0, [
    markup`<text x="${WIDTH / 2}" y="26" font-size="15" font-weight="bold" text-anchor="middle">${title}</text>`,
    translateContent(0, 42, drawing),
    markup`<text x="${WIDTH / 2}" y="238" font-size="14" text-anchor="middle" fill="${index === 0 ? TEXT_COLOR : EDGE_STYLES.open.color}">${caption}</text>`,
  ]),
);
const label = 'A cycle from A to B to C, sampled at every second step, is measured as a cycle from A to C to B.';
const { text } = renderSvgDocument({ width: 2 * COLUMN_WIDTH + WIDTH + 40, height: 256, content }, label);
writeFileSync('docs/figures/reversal.svg', `${text.replace(/<title>.*?<\/title>|\u200b/g, '')}\n`);
