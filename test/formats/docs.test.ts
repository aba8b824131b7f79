import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readGraph, readKnowledge, solve } from '../../src/index.ts';

function readCodeBlocks(page, language) {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8');
  return Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\\n([^\`]*)`, 'gm')), (match) => match[1]);
}

test('the sample graphs are read', async () => {
  for (const sample of [...readCodeBlocks('formats', 'json'), ...readCodeBlocks('formats', 'text')]) {
    expect((await readGraph(sample)).unknown.directed).toHaveLength(1);
  }
});

test('the sample knowledge files constrain the equivalence class', async () => {
  const nodes = [...'ABCD'];
  const pairs = nodes.flatMap((from) => nodes.map((to) => [from, to]));
  const unconstrainedGraph = { nodes, directed: [], unknown: { directed: pairs } };
  for (const [sample, edge] of [
    [readCodeBlocks('knowledge', 'yaml')[0], ['A', 'B']],
    [readCodeBlocks('knowledge', 'text')[0], ['A', 'C']],
  ]) {
    const { graphs } = await solve(unconstrainedGraph, {
      knowledge: await readKnowledge(sample),
      ignoreBidirected: true,
      limit: 20,
    });
    expect(graphs).toHaveLength(20);
    for (const { directed } of graphs) expect(directed).toContainEqual(edge);
  }
});
