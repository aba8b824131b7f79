import { chmodSync, linkSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeOutput } from '../../src/cli/files.ts';
import { getMeasuredKey, undersampleByDefinition } from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';

const GRAPH = { nodes: ['A', 'B', 'lone'], directed: [['A', 'B']], bidirected: [['A', 'B']] };

test('the default text output of one command is parsed losslessly by the next', () => {
  const system = JSON.parse(runMsl(['generate', '--nodes', '10', '--density', '0.2', '--seed', '7', '--json']).stdout);
  expect(system.directed).toHaveLength(20);
  const systemText = runMsl(['generate', '--nodes', '10', '--density', '20%', '--seed', '7']).stdout;
  const measured = runMsl(['undersample', '-', '--rate', '3'], { input: systemText }).stdout;
  const { stdout, stderr } = runMsl(['convert', '-', '--json'], { input: measured });
  expect([getMeasuredKey(JSON.parse(stdout)), stderr]).toEqual([
    getMeasuredKey(undersampleByDefinition(system, 3)),
    '',
  ]);
});

test('the extension or --to selects the format, and notes go to standard error', () => {
  const cwd = createTempDirectory({ 'g.json': GRAPH, 'm.csv': '0,1\n0,0\n' });
  for (const [args, expectedPrefix] of [
    [['-o', 'out.DOT'], 'digraph'],
    [['-o', 'out.svg'], '<svg'],
    [['-o', 'out.txt', '--to', 'tetrad'], 'Graph Nodes:'],
  ]) {
    expect(runMsl(['convert', 'g.json', ...args], { cwd })).toMatchObject({ status: 0, stdout: '' });
    expect(readFileSync(join(cwd, args[1]), 'utf8')).toContain(expectedPrefix);
  }
  const { stdout, stderr } = runMsl(['convert', 'm.csv', '--json', '--transpose'], { cwd });
  expect(JSON.parse(stdout).directed).toEqual([['X2', 'X1']]);
  expect(stderr).toBe('msl: m.csv: Read as a matrix with the column as the source, as in X2 -> X1.\n');
});

test.each([
  [['convert', 'none.json'], 'Cannot read none.json: no such file'],
  [['convert', '.'], 'found a directory'],
  [['convert', 'g.json', '-o', './g.json'], 'is also an input'],
  [['convert', 'g.json', '-o', 'link.json'], 'is also an input'],
  [['convert', 'g.json', '-o', 'none/g.json'], 'Cannot write none/g.json: no such file'],
  [['convert', 'g.json', '-o', 'g.png'], 'Cannot infer a format'],
  [['convert', 'g.json', '-o', 'old.csv', '--to', 'matrix'], '--lossy'],
  [['convert', 'g.json', '--json', '--to', 'dot'], 'both write to standard output'],
  [['undersample', 'g.json'], 'directed edges only'],
  [['generate', '--nodes', '5', '--density', '10'], 'such as 0.1 for 10%'],
])('%j exits with 2 and changes nothing', (args, message) => {
  const cwd = createTempDirectory({ 'g.json': GRAPH, 'old.csv': 'old' });
  linkSync(join(cwd, 'g.json'), join(cwd, 'link.json'));
  const readContents = () => readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), 'utf8')]);
  const initialContents = readContents();
  expect(runMsl(args, { cwd })).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(readContents()).toEqual(initialContents);
});

test('a write that fails midway keeps the old file and leaves no temporary file', async () => {
  const directory = createTempDirectory({ 'out.txt': 'old' });
  function* generateFailingChunks() {
    yield 'new';
    throw new Error('half way');
  }
  await expect(writeOutput(join(directory, 'out.txt'), generateFailingChunks())).rejects.toThrow('half way');
  expect([readdirSync(directory), readFileSync(join(directory, 'out.txt'), 'utf8')]).toEqual([['out.txt'], 'old']);
});

test('a file is replaced through its symbolic link, and keeps its mode', async () => {
  const directory = createTempDirectory({ 'out.txt': 'old' });
  const [file, link] = ['out.txt', 'link.txt'].map((name) => join(directory, name));
  chmodSync(file, 0o600);
  symlinkSync(file, link);
  await writeOutput(link, 'new');
  expect([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777, readFileSync(file, 'utf8')]).toEqual([
    true,
    0o600,
    'new',
  ]);
});

test('knowledge from files and flags is combined, and an empty file causes a warning', () => {
  const cwd = createTempDirectory({ 'h.txt': 'A -> A\nB -> B', 'k.yaml': 'require: [A -> B]', 'empty.yaml': '' });
  const runCount = (...args) => runMsl(['count', 'h.txt', '--json', ...args], { cwd });
  const emptyRun = runCount('-k', 'empty.yaml');
  expect(emptyRun.stderr).toBe('msl: empty.yaml: The file contains no knowledge.\n');
  const runs = [emptyRun, runCount('-k', 'k.yaml'), runCount('-k', 'k.yaml', '--forbid', '*->A')];
  expect(runs.map(({ stdout }) => JSON.parse(stdout).count)).toEqual(['2', '1', '0']);
});
