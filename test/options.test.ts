import { expect, test } from 'vitest';
import { cnf, compare, count, edges, generate, merge, solve, streamClass, undersample } from '../src/index.ts';
import { getInputErrorMessage } from './support/input-error.ts';

const system = generate({ nodes: 6, density: 0.3, seed: 2 });
const measured = undersample(system);
const dense = undersample(generate({ nodes: 6, density: 1 }));

test.each([
  [() => solve(measured, { rates: 3 }), 'There is no option "rates". Did you mean "rate"?'],
  [() => streamClass(measured, { timout: 3 }), 'Did you mean "timeout"?'],
  [() => count(measured, { Nearest: true }), 'Did you mean "nearest"?'],
  [() => count(measured, { minimal: true }), 'cannot be counted'],
  [() => edges(measured, { shares: 'no' }), 'The option "shares" must be true or false, not "no".'],
  [() => cnf(measured, { narow: false }), 'Did you mean "narrow"?'],
  [() => compare(measured, { engine: ['minisat'] }), 'Did you mean "engines"?'],
  [() => compare({ nodes: 5, trails: 2 }), 'Did you mean "trials"?'],
  [() => undersample(system, 3), 'The options must be an object, not 3.'],
  [() => generate({ node: 5 }), 'Did you mean "nodes"?'],
  [() => generate({}), 'The option "nodes" is missing.'],
  [() => merge([], { off: 2 }), 'Did you mean "of"?'],
  [() => solve(measured, { solver: 'cadicl' }), 'Did you mean "cadical"?'],
  [() => solve(measured, { optimisations: { fork: false } }), 'no option "optimisations.fork". Did you mean "forks"?'],
  [() => solve(measured, { limit: 1.5 }), 'must be an integer of 0 or more, not 1.5.'],
  [() => solve(measured, { effort: 0 }), 'The option "effort" must be a positive number'],
  [() => solve(measured, { timeout: '5' }), 'a positive number of seconds, not "5".'],
  [() => solve(measured, { rate: '5..2' }), 'Write 2..5.'],
])('an invalid option is rejected: %#', async (call, message) => {
  expect(await getInputErrorMessage(call)).toContain(message);
});

test.each([solve, count, edges])('stored settings reproduce the result: %#', async (runQuery) => {
  const knowledge = { maxParents: 3, source: { file: 'private.yaml', lines: {} } };
  for (const options of [{}, { rate: { min: 2, max: 3 }, knowledge, limit: 2 }, { within: 1, timeout: Infinity }]) {
    const result = await runQuery(measured, { ...options, onProgress() {} });
    const settingsJson = JSON.stringify(result.settings);
    expect(settingsJson).not.toContain('private');
    expect(await runQuery(measured, JSON.parse(settingsJson))).toEqual(result);
  }
});

test('a budget stops a listing at the same graph each time, with or without a timeout', async () => {
  const result = await solve(dense, { limit: 0, effort: 0.002 });
  expect(result.status).toBe('budget');
  expect(result.count).toBeGreaterThan(0);
  const resultWithTimeout = await solve(dense, { limit: 0, effort: 0.002, timeout: 1000 });
  expect([resultWithTimeout.status, resultWithTimeout.graphs]).toEqual(['budget', result.graphs]);
  expect((await solve(dense, { limit: 0, effort: 0.002, nearest: true, timeout: 1000 })).status).toBe('budget');
  expect(await count(dense, { effort: 0.002 })).toMatchObject({ status: 'budget', exact: false });
});

test('an abort keeps only the first graphs of a long list, in order', async () => {
  const controller = new AbortController();
  const onProgress = ({ found: foundCount }) => foundCount > 6000 && controller.abort();
  const { status, count: size, graphs } = await solve(dense, { limit: 0, signal: controller.signal, onProgress });
  expect([status, size, graphs.length]).toEqual(['interrupted', 5000, 5000]);
  const sizes = graphs.map(({ directed }) => directed.length);
  expect(sizes).toEqual(sizes.toSorted((a, b) => a - b));
});
