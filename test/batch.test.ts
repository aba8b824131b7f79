import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { count, generate, merge, searchCubes, solve } from '../src/index.ts';
import { createTempDirectory, runMsl } from './support/command.ts';
import { CYCLE, createMeasuredRing, createSuperClique } from './support/examples.ts';
import { createProblemArbitrary, mixedKnowledgeArbitrary } from './support/random-problems.ts';

const runJson = (args, cwd) => {
  const { status, stdout, stderr } = runMsl([...args, '--json'], { cwd });
  return {
    exit: status,
    stderr,
    ...JSON.parse(stdout || '{}', (key, value) => (key === 'storedIn' ? undefined : value)),
  };
};
const HARD_GRAPH = createMeasuredRing(20, 0.25, 8);

async function runSharded(run, measured, options, shardCount) {
  const results = [];
  for (let index = 1; index <= shardCount; index++)
    results.push(await run(measured, { ...options, shard: { index, of: shardCount } }));
  return merge(results, { of: shardCount, limit: 0 });
}

test('merged shards equal the single run', () =>
  fc.assert(
    fc.asyncProperty(
      createProblemArbitrary({ recordings: 2, ranges: true, knowledge: mixedKnowledgeArbitrary }),
      fc.integer({ min: 1, max: 4 }),
      fc.constantFrom('auto', 'backtrack'),
      async ({ measured, options }, shardCount, solver) => {
        const settings = { ...options, solver, limit: 0, explain: false };
        const { graphs, impossibleRates, count: expectedCount } = await solve(measured, settings);
        const merged = await runSharded(solve, measured, settings, shardCount);
        expect([merged.status, merged.graphs, merged.impossibleRates]).toEqual(['complete', graphs, impossibleRates]);
        expect((await runSharded(count, measured, settings, shardCount)).count).toBe(String(expectedCount));
      },
    ),
    { numRuns: 60 },
  ));

test.each([
  [10, 0.3, 2],
  [40, 0.13, 2],
  [24, 0.1, 3],
])(
  'merged shards equal the single run on rings of %i nodes at density %f and rate %i',
  async (nodeCount, density, rate) => {
    const measured = createMeasuredRing(nodeCount, density, 3, rate);
    expect((await runSharded(solve, measured, { rate, limit: 0 }, 3)).graphs).toEqual(
      (await solve(measured, { rate, limit: 0 })).graphs,
    );
  },
);

test('a hard search gives the same equivalence class on two threads, and an easy one is not distributed', async () => {
  let taskCount = 0;
  const spread = async (cubeTasks, { onResult }) => {
    taskCount += cubeTasks.length;
    for (const task of cubeTasks) onResult(await searchCubes(structuredClone(task)));
  };
  await solve(createMeasuredRing(35, 0.1, 1), { spread });
  expect(taskCount).toBe(0);
  const { graphs } = await solve(HARD_GRAPH, { spread });
  expect(taskCount).toBeGreaterThan(10);
  expect(graphs.map(({ directed }) => directed)).toContainEqual(
    generate({ nodes: 20, density: 0.25, seed: 8 }).directed,
  );
  expect(runJson(['solve', 'h.json', '--jobs', '2'], createTempDirectory({ 'h.json': HARD_GRAPH }))).toMatchObject({
    status: 'complete',
    graphs,
  });
});

test('merge reports missing, truncated and stale shards, and a rerun replaces them', () => {
  const cwd = createTempDirectory({ 'h.json': createSuperClique(3) });
  const runShard = (index, ...extraArgs) =>
    runMsl(['solve', 'h.json', '--shard', `${index}/3`, '-o', `${index}.json`, ...extraArgs], { cwd });
  const runMerge = () => runJson(['merge', '1.json', '2.json', '3.json'], cwd);
  runShard(1);
  runShard(2);
  expect(runMerge()).toMatchObject({
    exit: 3,
    status: 'interrupted',
    stderr: expect.stringContaining('shard 3/3 is missing'),
  });
  runShard(3);
  writeFileSync(join(cwd, '2.json'), readFileSync(join(cwd, '2.json')).subarray(0, 200));
  expect(runMerge()).toMatchObject({ exit: 3, stderr: expect.stringContaining('2.json is truncated') });
  runShard(2, '--forbid', 'X1->X1');
  expect(runMerge()).toMatchObject({ exit: 3, stderr: expect.stringContaining('is stale') });
  expect([1, 2, 3].map((index) => runShard(index).stderr.includes('finished already'))).toEqual([true, false, true]);
  expect(runMerge()).toMatchObject({ exit: 0, status: 'complete', graphs: runJson(['solve', 'h.json'], cwd).graphs });
  expect(runMsl(['merge', '1.json', '2.json', '3.json'], { cwd }).stdout).toContain(
    '67 system graphs give the measured graph.',
  );
  writeFileSync(join(cwd, 'h.json'), JSON.stringify(createMeasuredRing(3, 0.4, 1)));
  expect(runMerge()).toMatchObject({ exit: 2, stderr: expect.stringContaining('h.json has changed') });
});

test('a batch tabulates the edges, independently of --jobs and --shard, and skips finished files', () => {
  const files = {
    'a.json': createMeasuredRing(68, 0.1, 1),
    'b.json': CYCLE,
    'c.json': CYCLE,
    'd.json': createSuperClique(4),
    'e.json': createMeasuredRing(66, 0.1, 2),
  };
  const cwd = createTempDirectory(files);
  const runEach = (...extraArgs) =>
    runJson(['solve', '--each', ...Object.keys(files), '--limit', '5', ...extraArgs], cwd);
  const baseline = runEach();
  expect(baseline).toMatchObject({ exit: 0, status: 'complete', files: 5 });
  expect(baseline.edges).toContainEqual({ edge: ['A', 'B'], always: 2, sometimes: 0 });
  expect([baseline.results[3].status, baseline.results[3].sometimes.length]).toEqual(['limit', 16]);
  expect(runEach('--jobs', '2').results).toEqual(baseline.results);

  runEach('--shard', '1/2', '-o', 'out');
  expect(runJson(['merge', 'out'], cwd)).toMatchObject({
    exit: 3,
    files: 3,
    stderr: expect.stringContaining('b.json is missing'),
  });
  runEach('--shard', '2/2', '-o', 'out');
  expect(runJson(['merge', 'out'], cwd)).toEqual(baseline);
  rmSync(join(cwd, 'out', readdirSync(join(cwd, 'out'))[1]));
  expect(runEach('-o', 'out')).toMatchObject({
    results: baseline.results,
    stderr: expect.stringContaining('4 of 5 files are finished'),
  });
});

test('an invalid or missing file in a batch is reported, and the others are processed', () => {
  const cwd = createTempDirectory({ 'a.json': createSuperClique(3), 'b.json': '{' });
  expect(runJson(['solve', '--each', 'missing.json', 'a.json', 'b.json'], cwd)).toMatchObject({
    exit: 2,
    status: 'interrupted',
    files: 1,
    problems: [expect.stringContaining('missing.json'), expect.stringContaining('b.json')],
  });
});

test('bootstrap samples and subjects give the same result on two threads', () => {
  const cwd = createTempDirectory({ 'g.json': generate({ nodes: 5 }) });
  for (const seed of ['1', '2']) runMsl(['simulate', 'g.json', '--seed', seed, '-o', `${seed}.csv`], { cwd });
  const runBootstrap = (jobs) =>
    runJson(['learn', '1.csv', '--rate', '2', '--bootstrap', '5', '--jobs', jobs], cwd).stability;
  expect(runBootstrap('2')).toEqual({ ...runBootstrap('1'), samples: 5 });
  const { edges } = runJson(['learn', '--each', '1.csv', '2.csv', '--rate', '2', '--jobs', '2'], cwd);
  expect(edges.filter(({ always }) => always === 2).length).toBeGreaterThan(4);
});

test('results stored in format 1 are read without loss', () => {
  const cwd = fileURLToPath(new URL('fixtures/format-1', import.meta.url));
  const { graphs } = runJson(['solve', '../../../examples/measured.json'], cwd);
  expect(runJson(['merge', 'shard-1.json', 'shard-2.json'], cwd)).toMatchObject({
    status: 'complete',
    count: 10,
    graphs,
  });
  expect(runJson(['merge', 'batch.json'], cwd)).toMatchObject({ status: 'complete', files: 1, edges: { length: 3 } });
  expect(runJson(['merge', 'count.json'], cwd)).toMatchObject({ status: 'complete', count: '10', exact: true });
  const [name] = readdirSync(join(cwd, 'learnt'));
  const storedResult = JSON.parse(readFileSync(join(cwd, 'learnt', name), 'utf8'));
  expect(runJson(['merge', 'learnt'], cwd)).toMatchObject({ status: 'complete', stderr: '', results: [storedResult] });
  expect(runMsl(['merge', 'learnt'], { cwd }).stdout).toMatch(/^subject\.csv: \d edges, rate 2/);
  expect(runMsl(['merge', 'shard-1.json', 'shard-2.json'], { cwd }).stdout).toContain('10 system graphs give');
  expect(runMsl(['merge', 'count.json'], { cwd }).stdout).toContain('10 system graphs give');
});
