import { afterEach, expect, test, vi } from 'vitest';
import { learn, learnReplicates } from '../../src/index.ts';
import { removeSelfLoops, simulateLags, simulateLinear } from './support.ts';

const SERIES = {
  undersampled: simulateLinear({ AA: 0.7, AB: 0.6, BB: 0.5, BC: -0.6, CC: 0.6 }, { rate: 2, rows: 400 }),
  lagged: simulateLags({ AA: [0, 0.6], AB: [0.8, 0, 0.5], BB: [0, 0.3], BC: [0.6, 0, 0, -0.6], CC: [0, 0.5] }),
};

afterEach(() => vi.restoreAllMocks());

/** Aborts at the first progress event that satisfies `shouldAbort`. */
function learnUntil(series, shouldAbort) {
  // Progress is reported by the clock. With this clock it is reported at every pause, on any machine.
  let time = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (time += 100));
  const controller = new AbortController();
  return learn(series, {
    effort: 0.3,
    signal: controller.signal,
    onProgress: ({ stage }) => shouldAbort(stage) && controller.abort(),
  });
}

function expectValidPartialResult({ status, probabilities, best, fit }) {
  expect([status, fit.adequate === true]).toEqual(['interrupted', false]);
  expect(probabilities.flat().filter((probability) => !(probability >= 0 && probability <= 1))).toEqual([]);
  expect(best.coefficients.filter(({ value }) => !Number.isFinite(value))).toEqual([]);
}

test.each([
  ['undersampled', 'starting'],
  ['undersampled', 'fitting: distributed lags'],
  ['undersampled', 'fitting: rate 1'],
  ['undersampled', 'fitting: rate 2'],
  ['undersampled', 'searching'],
  ['undersampled', 'weighing the evidence'],
  ['lagged', 'fitting: distributed lags'],
  ['lagged', 'fitting: rate 2'],
  ['lagged', 'searching'],
  ['lagged', 'sampling replicates'],
])('a run on the %s series that is aborted at the stage "%s" has no sure edge', async (name, prefix) => {
  const result = await learnUntil(SERIES[name], (stage) => stage.startsWith(prefix));
  expectValidPartialResult(result);
  expect(result.sure).toEqual([]);
});

test.each([2, 3])('a run that is aborted in variant %i of 3 has no sure edge', async (variantNumber) => {
  let [startedCount, previousStage] = [0, ''];
  const result = await learnUntil(SERIES.undersampled, (stage) => {
    if (stage !== previousStage && stage.startsWith('fitting: distributed lags')) startedCount++;
    previousStage = stage;
    return startedCount === variantNumber;
  });
  expectValidPartialResult(result);
  expect(result.sure).toEqual([]);
});

test('a run that is aborted between batches of replicates has no sure edge', async () => {
  const controller = new AbortController();
  const mapReplicates = async (batches) => {
    const finished = await Promise.all(batches.slice(0, 3).map((batch) => learnReplicates(batch)));
    controller.abort();
    return batches.map((_, index) => finished[index]);
  };
  const result = await learn(SERIES.lagged, { model: 'distributed-lag', signal: controller.signal, mapReplicates });
  expectValidPartialResult(result);
  expect([result.sure, removeSelfLoops(result.best.directed).length]).toEqual([[], 2]);
});
