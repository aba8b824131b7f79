import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../../src/core/errors.ts';
import { gunzip } from '../../../src/formats/series/binary/inflate.ts';
import { range, readFixture, readPlainSeries } from './support.ts';

const text = readFixture('cases/clean.csv');
const members = [text.subarray(0, 300), text.subarray(300, 600), text.subarray(600, 900)].map((part) => gzipSync(part));
const memberEnds = members.map((_, index) => Buffer.concat(members.slice(0, index + 1)).length);
const archive = Buffer.concat(members);

test('a file that pandas wrote in append mode is read in full', async () => {
  const bytes = readFixture('formats/pandas-append.csv.gz');
  expect(await readPlainSeries(bytes)).toEqual(await readPlainSeries(gunzipSync(bytes)));
});

test('members of any size and compression level are concatenated', async () => {
  const member = fc.record({ size: fc.oneof(fc.nat(3), fc.nat(100_000)), level: fc.constantFrom(0, 1, 9) });
  await fc.assert(
    fc.asyncProperty(fc.array(member, { minLength: 1, maxLength: 5 }), async (specifications) => {
      const parts = specifications.map(({ size }) => Buffer.alloc(size).map((_, i) => 40 * Math.sin(i * i + size)));
      const bytes = Buffer.concat(parts.map((part, index) => gzipSync(part, { level: specifications[index].level })));
      expect(Buffer.concat(parts).equals(await gunzip(bytes))).toBe(true);
    }),
    { numRuns: Number(process.env.TEST_RUNS ?? 30) },
  );
});

test('a trailer or header may straddle the boundary of a 16 KiB input chunk', async () => {
  for (const size of range(60).map((offset) => 2 ** 14 - 50 + offset)) {
    const bytes = Buffer.concat([gzipSync(Buffer.alloc(size, 'a'), { level: 0 }), archive]);
    expect(gunzipSync(bytes).equals(await gunzip(bytes)), `first member of ${size} bytes`).toBe(true);
  }
});

test('a wrong CRC-32 or length is rejected in every member', async () => {
  for (const offset of memberEnds.flatMap((end) => [end - 8, end - 4])) {
    await expect(gunzip(Uint8Array.from(archive).with(offset, archive[offset] ^ 1))).rejects.toThrow(InputError);
  }
});

test('truncation is rejected at every offset within a member', async () => {
  for (const length of range(archive.length).filter((offset) => !memberEnds.includes(offset))) {
    await expect(gunzip(archive.subarray(0, length)), `${length} bytes`).rejects.toThrow(InputError);
  }
});

test('trailing data that is not a member is rejected', async () => {
  for (const suffix of ['x', '1,2,3\n'.repeat(10)]) {
    await expect(gunzip(Buffer.concat([archive, Buffer.from(suffix)]))).rejects.toThrow(InputError);
  }
});
