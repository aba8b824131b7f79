import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, MSL_PATH, runMsl, runMslWithSignal } from './support/command.ts';
import { createMeasuredRing, createSuperClique } from './support/examples.ts';

const SERIES_PATH = resolve('test/fixtures/format-1/subject.csv');
const readText = (cwd, name) => readFileSync(join(cwd, name), 'utf8');
const parseLastNumber = (csv) => Number(/(\d+)\n$/.exec(csv.slice(-20))[1]);

test.each([
  [['solve', 'h.json', '--report', 'r.html', '--limit', '0', '--timeout', '60'], 'r.html', '</html>'],
  [['solve', 'h.json', '--json', '--output', 'r.csv'], 'r.csv', ',1000\n'],
  [['learn', SERIES_PATH, '--rate', '2', '--output', 'r.txt'], 'r.txt', 'A -> B'],
])('with both pipes closed, %j finishes its file', async (args, file, content) => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(4), [file]: 'old' });
  const child = spawn(process.execPath, [MSL_PATH, ...args], { cwd });
  child.stdout.destroy();
  child.stderr.destroy();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(readText(cwd, file)).toContain(content);
});

test.each(['SIGINT', 'SIGTERM'])('%s stores a shard marked as interrupted, and leaves no temporary file', (signal) => {
  const cwd = createTempDirectory({ 'h.json': createMeasuredRing(28, 0.22, 1) });
  const { status } = runMslWithSignal(signal, ['solve', 'h.json', '--shard', '1/2', '-o', '1.json'], { cwd });
  expect([status, readdirSync(cwd).sort()]).toEqual([3, ['1.json', 'h.json']]);
  expect(JSON.parse(readText(cwd, '1.json')).status).toBe('interrupted');
});

test('SIGTERM truncates a long list, and its count equals the number of graphs in the file', async () => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(24) });
  const child = spawn(process.execPath, [MSL_PATH, 'solve', 'h.json', '--limit', '0', '--json', '-o', 'big.csv'], {
    cwd,
  });
  const chunks = [];
  child.stdout.on('data', (chunk) => chunks.push(chunk) === 3 && child.kill('SIGTERM'));
  expect(await once(child, 'close')).toEqual([3, null]);
  const { status, count, graphs } = JSON.parse(Buffer.concat(chunks));
  expect([status, graphs.length, parseLastNumber(readText(cwd, 'big.csv'))]).toEqual(['interrupted', count, count]);
  // One batch of this equivalence class has more than 100,000 graphs.
  expect(count).toBeLessThan(50_000);
  expect(readdirSync(cwd).sort()).toEqual(['big.csv', 'h.json']);
});

test('a stalled reader does not block the exit on SIGTERM', async () => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(8) });
  const child = spawn(process.execPath, [MSL_PATH, 'solve', 'h.json', '--limit', '20000'], { cwd });
  await once(child.stdout, 'readable');
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([3, null]);
});

test('a signal during a plain write keeps the old file', () => {
  const cwd = createTempDirectory({ 'g.txt': 'A -> B', 's.csv': 'old' });
  const { status } = runMslWithSignal('SIGTERM', ['simulate', 'g.txt', '--samples', '200000', '-o', 's.csv'], { cwd });
  expect([status, readdirSync(cwd).sort(), readText(cwd, 's.csv')]).toEqual([143, ['g.txt', 's.csv'], 'old']);
});

test.each([
  ['solve none.json --output x.json --report ./x.json', 'Two outputs would go to'],
  ['solve none.json --output link.json --report old.json', 'Two outputs would go to'],
  ['compare none.json -o x.csv -o x.csv', 'Two outputs would go to'],
  ['edges none.json --json --report -', 'both write to standard output'],
  ['solve none.json --output x.xyz', 'Cannot infer a format'],
  ['learn none.csv --output c.xyz', 'Cannot infer a format'],
  ['estimate none.csv --output c.xyz', 'Cannot infer a format'],
  ['learn none.csv --report absent/r.html', 'Cannot write absent/r.html'],
  ['count none.json --output absent/', 'it is a directory'],
  ['solve none.json -k old.json --report link.json', 'is also an input'],
  ['solve --each none.json --output old.json', 'Cannot write to the directory'],
])('%s is rejected before any input is read', (command, message) => {
  const cwd = createTempDirectory({ 'old.json': '' });
  symlinkSync('old.json', join(cwd, 'link.json'));
  expect(runMsl(command.split(' '), { cwd })).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test.runIf(existsSync('/dev/full')).each([
  ['solve h.json -o full.csv', /^Graph 1:.*Graph 67:.*67 system graphs/s],
  ['solve big.json --limit 3000 -o full.csv', /^Graph 1:.*Graph 3000:.*cut off/s],
  ['solve h.json -o full.csv --json', /^\{"graphs":\[.*"count":67.*\}\n$/s],
  ['solve h.json --shard 1/1 -o full.csv', /^\{.*"count":67.*\}\n$/s],
  ['count h.json -o full.csv', /^67 system graphs/],
  ['edges h.json --report full.csv', /67 system graphs/],
  ['convert h.json -o full.csv', /^source,target,type\n/],
  ['cnf h.json -o full.csv', /^p cnf/m],
])('on a full disk, %s prints its result', (command, result) => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(3), 'big.json': createSuperClique(4) });
  symlinkSync('/dev/full', join(cwd, 'full.csv'));
  expect(runMsl(command.split(' '), { cwd })).toEqual({
    status: 2,
    stdout: expect.stringMatching(result),
    stderr: expect.stringContaining('Cannot write full.csv: no space left'),
  });
});

test('no control character reaches the terminal, and the escaped output round-trips', () => {
  const nodes = ['\x1b[31mA', '\x9b32mB\x7f'];
  const cwd = createTempDirectory({ 'h.json': { nodes, directed: nodes.map((node) => [node, node]) } });
  const runCommand = (...args) => runMsl(args, { cwd });
  const runs = [
    runCommand('solve', 'h.json'),
    runCommand('solve', 'h.json', '--forbid', 'B->B'),
    runCommand('solve', '\x1b'),
    runCommand('\x9b'),
  ];
  for (const { stdout, stderr } of runs) {
    expect(stdout + stderr).toMatch(/\\u00(9b|1b)/);
    expect(stdout + stderr).not.toMatch(/[^\n -~]/);
  }
  const graphText = runCommand('convert', 'h.json').stdout;
  expect(JSON.parse(runMsl(['convert', '-', '--json'], { input: graphText }).stdout).nodes).toEqual(nodes);
});

test('a wildcard in a file argument is expanded, unless a file has that name', () => {
  const cwd = createTempDirectory({ 'k1.yaml': 'forbid: [A -> A]', 'odd*.txt': 'A -> A', 'odd2.txt': 'B -> B' });
  for (const directory of ['s (2)', 's (1)']) {
    mkdirSync(join(cwd, directory));
    for (const name of ['g.txt', '.g.txt']) writeFileSync(join(cwd, directory, name), 'A -> A; B -> B');
  }
  const { results } = JSON.parse(runMsl(['solve', '--each', 's*/*.txt', '-k', 'k*.yaml', '--json'], { cwd }).stdout);
  expect(results).toMatchObject([
    { file: 's (1)/g.txt', count: 1 },
    { file: 's (2)/g.txt', count: 1 },
  ]);
  expect(runMsl(['convert', 'odd*.txt'], { cwd }).stdout).toBe('nodes: A\nA -> A\n');
  expect(runMsl(['convert', 's*/g.txt'], { cwd }).stderr).toContain('matches 2 files');
  expect(runMsl(['convert', 'x*'], { cwd }).stderr).toContain('Cannot read x*');
});

test('wildcard expansion keeps the prefix, follows symbolic links and treats ?, [ and ( as literal', () => {
  const cwd = createTempDirectory();
  for (const directory of ['s', 's-1']) {
    mkdirSync(join(cwd, directory));
    for (const name of ['[1](?).txt', '1(x).txt']) writeFileSync(join(cwd, directory, name), 'A -> A');
  }
  symlinkSync('s', join(cwd, 't'));
  const { results } = JSON.parse(runMsl(['solve', '--each', './*/[1]*(?).txt', '--json'], { cwd }).stdout);
  expect(results.map(({ file }) => file)).toEqual(['./s/[1](?).txt', './s-1/[1](?).txt', './t/[1](?).txt']);
});

test('merge finds a changed input from any directory, also in a copied project and for an older result', () => {
  const rootDirectory = createTempDirectory({ 'h.json': 'A -> A' });
  const cwd = join(rootDirectory, 'st');
  mkdirSync(join(cwd, 'out'), { recursive: true });
  writeFileSync(join(cwd, 'h.json'), 'A -> A; B -> B');
  runMsl(['solve', 'h.json', '--shard', '1/1', '-o', 'out/1.json'], { cwd });
  writeFileSync(join(rootDirectory, 'piped.json'), runMsl(['solve', 'h.json', '--shard', '1/1'], { cwd }).stdout);
  const storedResult = JSON.parse(readText(cwd, 'out/1.json'));
  writeFileSync(
    join(cwd, 'old.json'),
    JSON.stringify({ ...storedResult, shard: { ...storedResult.shard, ranIn: undefined, storedIn: undefined } }),
  );
  const runMerge = (...paths) => paths.map((path) => runMsl(['merge', path], { cwd: rootDirectory }));
  const freshResult = { status: 0, stderr: '' };
  const staleResult = { status: 2, stderr: expect.stringContaining('h.json has changed') };
  cpSync(cwd, join(rootDirectory, 'copy'), { recursive: true });
  writeFileSync(join(rootDirectory, 'copy/h.json'), 'B -> B');
  expect(runMerge('st/out', 'st/old.json', 'piped.json', 'copy/out')).toMatchObject([
    freshResult,
    freshResult,
    freshResult,
    staleResult,
  ]);
  writeFileSync(join(cwd, 'h.json'), 'B -> B');
  expect(runMerge('st/out', 'st/old.json', 'piped.json')).toMatchObject([staleResult, staleResult, staleResult]);
  rmSync(join(cwd, 'h.json'));
  expect(runMerge('st/out')).toMatchObject([{ status: 0, stderr: expect.stringContaining('not checked') }]);
});

test('the Slurm example reruns a part of its array, and fails if the array size is unknown', () => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(3) });
  symlinkSync(MSL_PATH, join(cwd, 'msl'));
  const submitTasks = (...tasks) =>
    tasks.map((task) => {
      const slurmEnv = {
        SLURM_ARRAY_TASK_ID: task,
        SLURM_ARRAY_TASK_COUNT: tasks.length,
        SLURM_ARRAY_TASK_MAX: tasks.at(-1),
      };
      const env = { ...process.env, ...slurmEnv, PATH: cwd + delimiter + process.env.PATH };
      return spawnSync('bash', [resolve('examples/slurm-array.sh'), 'solve', 'h.json'], { cwd, env }).status;
    });
  expect(submitTasks(2, 4)).toEqual([2, 2]);
  expect(submitTasks(1, 2, 3, 4)).toEqual([0, 0, 0, 0]);
  for (const task of [1, 2, 4]) rmSync(join(cwd, `results/shard-${task}.json`));
  expect([...submitTasks(2, 4), ...submitTasks(1)]).toEqual([0, 0, 0]);
  expect(JSON.parse(runMsl(['merge', 'results', '--json'], { cwd }).stdout)).toMatchObject({
    status: 'complete',
    count: 67,
  });
});
