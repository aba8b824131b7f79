import { expect, test, vi } from 'vitest';
import { enumerateByBacktracking } from '../solvers/backtrack/backtrack.ts';
import { enumerateModels } from '../solvers/enumerate.ts';
import { CheckError, generate, solve, undersample } from '../src/index.ts';

vi.mock('../solvers/backtrack/backtrack.ts', { spy: true });
vi.mock('../solvers/enumerate.ts', { spy: true });

const measured = undersample(generate({ nodes: 3, density: 1 }));

/** Makes the next search of an engine pass its first result through `corruptItem`. */
function injectFaultOnce(engine, corruptItem) {
  engine.mockImplementationOnce(function* (...args) {
    let isFirst = true;
    for (const item of engine(...args)) {
      if (item && isFirst) yield* corruptItem(item);
      else yield item;
      isFirst &&= !item;
    }
  });
}

test('correct engines agree, and the cross-check can be disabled', async () => {
  expect((await solve(measured)).crossCheck).toBe('agreed');
  expect((await solve(measured, { solver: 'backtrack' })).crossCheck).toBe('agreed');
  expect((await solve(measured, { check: false })).crossCheck).toBe('skipped');
});

test("the default cross-check finishes on the paper's largest rings", async () => {
  for (let seed = 1; seed <= 20; seed++)
    expect((await solve(undersample(generate({ nodes: 35, density: 0.1, seed })))).crossCheck).toBe('agreed');
});

test('the default cross-check is skipped when it exceeds its budget', async () => {
  expect(await solve(undersample(generate({ nodes: 60, density: 0.1, seed: 3 })))).toMatchObject({
    status: 'complete',
    crossCheck: 'skipped',
  });
});

test('a graph that the SAT search omits is reported', async () => {
  injectFaultOnce(enumerateModels, () => []);
  await expect(solve(measured)).rejects.toThrow(/only backtracking found X\d -> X\d/);
});

test('a graph that backtracking omits is reported', async () => {
  injectFaultOnce(enumerateByBacktracking, () => []);
  await expect(solve(measured)).rejects.toThrow(/only SAT found X\d -> X\d/);
});

test('a graph that is listed twice throws CheckError', async () => {
  injectFaultOnce(enumerateModels, (model) => [model, model]);
  await expect(solve(measured)).rejects.toThrow(CheckError);
});

test('a wrong graph fails verification even without the cross-check', async () => {
  injectFaultOnce(enumerateModels, (model) => [new Uint8Array(model.length)]);
  await expect(solve(measured, { check: false })).rejects.toThrow(/fails verification/);
});
