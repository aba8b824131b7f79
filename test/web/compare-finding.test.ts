import { expect, test } from 'vitest';
import { createCompareFinding } from '../../src/present/compare-finding.ts';

test.each([
  [[1, 1.5, 9], 'Too close to rank, in the lead: minisat, cadical on h (1 s to 1.5 s).'],
  [[0.001, 0.004, 0.012], 'Too close to rank, in the lead: minisat, cadical, backtrack on h (1 ms to 12 ms).'],
  [[0.5, 0.1, 0.3], 'Fastest: cadical on h (100 ms).'],
])('an engine is named fastest only if its lead exceeds timing noise: %j', (times, expected) => {
  const summary = ['minisat', 'cadical', 'backtrack'].map((engine, index) => ({
    group: 'h',
    engine,
    runs: 1,
    complete: 1,
    medianSeconds: times[index],
  }));
  const { sentences } = createCompareFinding({
    status: 'complete',
    agreement: 'unchecked',
    timeout: 10,
    runs: [],
    summary,
  });
  expect(sentences).toEqual([expected, 'Each time is from one run.']);
});
