import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { writeClassList } from '../src/formats/write-graph.ts';
import { readGraph } from '../src/index.ts';
import { createTempDirectory, runMsl, runMslWithSignal } from './support/command.ts';
import { createSuperClique } from './support/examples.ts';

const DENSE_PATH = resolve('test/fixtures/series/inventory/dense.json');
const readText = (cwd, name) => readFileSync(join(cwd, name), 'utf8');
const GRAPHS = ['A', 'B'].map((target) => ({ nodes: ['A', 'B'], directed: [['A', target]] }));
const writeList = async (graphs, format, status) =>
  (await Array.fromAsync(writeClassList(graphs, format, () => status))).join('');

test.each(['json', 'text', 'csv', 'tsv', 'dot', 'graphml', 'networkx', 'gunfolds'])(
  'a partial list in %s is marked, and its graphs are still read',
  async (format) => {
    for (const status of ['complete', 'timeout']) {
      const text = await writeList(GRAPHS, format, status);
      const notes = [];
      const { directed } = await readGraph(text, { pick: 2, onNote: (note) => notes.push(note) });
      const isPartial = status !== 'complete';
      expect([directed, text.includes('Status: timeout. Graphs listed: 2')]).toEqual([[['A', 'B']], isPartial]);
      expect(notes.some((note) => note.includes('only a part'))).toBe(isPartial);
    }
    expect(await writeList([], format, 'timeout')).toContain('Status: timeout. Graphs listed: 0');
  },
);

test.each(['SIGTERM', 'SIGHUP'])('%s stores a marked list, which does not replace a complete one', (signal) => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(3) });
  runMsl(['solve', 'h.json', '-o', 'class.json'], { cwd });
  const completeText = readText(cwd, 'class.json');
  expect([JSON.parse(completeText).length, completeText.includes('Partial')]).toEqual([67, false]);
  const runStopped = (path) => runMslWithSignal(signal, ['solve', DENSE_PATH, '--limit', '0', '-o', path], { cwd });
  expect(runStopped('class.json')).toMatchObject({ status: 3, stderr: expect.stringContaining('class.partial.json') });
  expect(runStopped('class.partial.json')).toMatchObject({ status: 3, stderr: '' });
  expect(readdirSync(cwd).sort()).toEqual(['class.json', 'class.partial.json', 'h.json']);
  expect(readText(cwd, 'class.json')).toBe(completeText);
  expect(readText(cwd, 'class.partial.json')).toContain('Status: interrupted');
});

test('a list cut by --limit is marked, and replaces the older file', () => {
  const cwd = createTempDirectory({ 'class.txt': 'old' });
  expect(runMsl(['solve', DENSE_PATH, '--limit', '3', '-o', 'class.txt'], { cwd }).status).toBe(0);
  expect(readText(cwd, 'class.txt')).toMatch(/^graph 1:.*Status: limit\. Graphs listed: 3\n$/s);
});

test.runIf(existsSync('/dev/full'))('on a full disk, simulate prints its series', () => {
  const args = ['simulate', 'examples/system.json', '--seed', '1'];
  expect(runMsl([...args, '-o', '/dev/full'])).toEqual({
    status: 2,
    stdout: runMsl(args).stdout,
    stderr: expect.stringContaining('no space left'),
  });
});
