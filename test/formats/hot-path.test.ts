import { expect, test, vi } from 'vitest';
import { readGraph } from '../../src/formats/read-graph.ts';

const { failOnLoad } = vi.hoisted(() => ({
  failOnLoad() {
    throw new Error('loaded');
  },
}));
vi.mock('jsonc-parser', failOnLoad);
vi.mock('../../src/formats/text.ts', failOnLoad);
vi.mock('../../src/formats/graph/detect-format.ts', failOnLoad);
vi.mock('../../src/formats/graph/graph-builder.ts', failOnLoad);

test('native JSON loads no decoder, parser or other format', async () => {
  const graph = { nodes: ['Ä'], directed: [['Ä', 'Ä']] };
  expect(await readGraph(Buffer.from(JSON.stringify(graph, null, 2)))).toEqual(graph);
  await expect(readGraph('A -> B')).rejects.toMatchObject({ cause: { message: 'loaded' } });
});
