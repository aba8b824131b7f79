import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { range, readPlainSeries } from './support.ts';

const generateValues = (low, high, decimals = 0) =>
  range(60).map((index) => +(low + ((high - low) * ((index * index * 7) % 61)) / 60).toFixed(decimals));
async function readFirstColumn(values, options) {
  const [{ columns }] = await readPlainSeries(
    `A,B\n${values.map((cell, index) => `${cell},${Math.sin(index * index)}`).join('\n')}`,
    options,
  );
  return columns[0];
}

test.each([
  [-999, generateValues(-3, 3, 2)],
  [-9999, generateValues(0, 50_000)],
  [999.99, generateValues(-30, 40, 2)],
  [-99.9, generateValues(-8, 8, 1)],
  [Math.fround(-99.99), generateValues(300, 420, 2)],
  [999, generateValues(0, 360)],
  [99, generateValues(1, 7)],
  [-9, generateValues(1, 7)],
  [-32768, generateValues(-500, 500)],
  [9.96921e36, generateValues(-3, 3, 2)],
])('%d is detected as a missing-value sentinel', async (sentinel, values) => {
  const valuesWithSentinels = values.map((cell, index) => (index % 3 === 1 ? sentinel : cell));
  expect(await readFirstColumn(valuesWithSentinels)).toEqual(
    values.map((cell, index) => (index % 3 === 1 ? Number.NaN : cell + 0)),
  );
  expect(await readFirstColumn(valuesWithSentinels, { missing: ['none'] })).toEqual(
    valuesWithSentinels.map((cell) => cell + 0),
  );
});

test('a column may contain several sentinels', async () => {
  const values = generateValues(1, 7);
  expect(await readFirstColumn([-999, 88, 99, ...values])).toEqual([Number.NaN, Number.NaN, Number.NaN, ...values]);
});

test.each([
  [999.9, generateValues(1001, 1030, 1)],
  [99, generateValues(0, 80)],
  [-99, generateValues(-60, 60)],
  [9999, generateValues(2000, 9000)],
  [5000, generateValues(0, 10)],
  [99, generateValues(0, 0)],
])('%d is retained as an extreme value', async (extreme, values) => {
  expect((await readFirstColumn([extreme, ...values]))[0]).toBe(extreme);
});

test('an explicit sentinel is missing even within the range of the data', async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...generateValues(-5, 5, 1)), fc.boolean(), async (sentinel, isString) => {
      const values = generateValues(-5, 5, 1);
      expect(await readFirstColumn(values, { missing: [isString ? sentinel.toFixed(2) : sentinel] })).toEqual(
        values.map((cell) => (cell === sentinel ? Number.NaN : cell + 0)),
      );
    }),
    { numRuns: 20 },
  );
});
