import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import {
  InputError,
  readConfounds,
  readEvents,
  readParticipants,
  readRegions,
  readSeries,
} from '../../../src/index.ts';
import { computeValue, range, readFixture, readPlainSeries } from './support.ts';

const numRuns = Number(process.env.TEST_RUNS ?? 30);
const byteArbitrary = fc.oneof(fc.constantFrom(0, 1, 127, 128, 255, ...Buffer.from('\n,"9-:')), fc.nat(255));
const mutationArbitrary = fc.record({
  edits: fc.array(fc.tuple(fc.nat(2 ** 20), byteArbitrary), { minLength: 1, maxLength: 4 }),
  truncation: fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: fc.nat(2 ** 20) }),
});

function applyMutation(bytes, { edits, truncation }) {
  const copy = Uint8Array.from(bytes);
  // fast-check is biased toward small integers, which would mutate only the start of a file.
  const toOffset = (randomInteger) => (randomInteger * 7919) % bytes.length;
  for (const [index, newByte] of edits) copy[toOffset(index)] = newByte;
  return truncation === undefined ? copy : copy.subarray(0, toOffset(truncation));
}

function expectValidRecordings(recordings) {
  expect(recordings.length).toBeGreaterThan(0);
  for (const { nodes, columns, times } of recordings) {
    expect(nodes.length).toBeGreaterThan(0);
    expect(new Set(nodes).size).toBe(nodes.length);
    expect(columns.map(({ length }) => length)).toEqual(nodes.map(() => (times ?? columns[0]).length));
    expect(columns.some((column) => column.some((cell) => !Number.isNaN(cell)))).toBe(true);
    expect(times?.every((time, index) => index === 0 || time > times[index - 1]) ?? true).toBe(true);
  }
}

/** Returns the recordings, or undefined after an InputError that names the file. Any other outcome fails the test. */
async function readValidOrReject(bytes) {
  const outcome = await readSeries(bytes, 'f').catch((error) => error);
  if (outcome instanceof InputError) return void expect(outcome.message).toMatch(/^f[,:] .{20,}/);
  if (outcome instanceof Error) throw outcome;
  expectValidRecordings(outcome);
  return outcome;
}

const flattenValues = (recordings) => recordings.flatMap(({ columns }) => columns.flatMap((column) => [...column]));

/** Asserts that `actual` equals `original` except in one cell, which changed from `oldValue` to `newValue`. */
function expectSingleChange(original, actual, oldValue, newValue) {
  const omitValues = ({ nodes, times, columns }) => ({ nodes, times, lengths: columns.map(({ length }) => length) });
  expect(actual.map(omitValues)).toEqual(original.map(omitValues));
  const actualValues = flattenValues(actual);
  const changes = flattenValues(original)
    .map((cell, index) => [cell, actualValues[index]])
    .filter(([before, after]) => !Object.is(before, after));
  expect(changes).toEqual([[oldValue, newValue]]);
}

const TEXT_FIXTURES = [
  'day-beep.csv',
  'hhmm.csv',
  'long.csv',
  'wide-eurostat.tsv',
  'year-by-month.csv',
  'usgs.txt',
].map((name) => `cases/${name}`);

test.each([
  ...TEXT_FIXTURES,
  ...['cube.npy', 'named.npz', 'characters-v6.mat', 'cells-v7.mat', 'cells-v73.mat', 'cube.h5'].map(
    (name) => `formats/${name}`,
  ),
  ...['none', 'long', 'types', 'zstd', 'brotli'].map((name) => `formats/${name}.parquet`),
])('%s with random byte edits yields valid recordings or an InputError', async (path) => {
  const bytes = readFixture(path);
  const original = await readPlainSeries(bytes);
  expectValidRecordings(original);
  await fc.assert(
    fc.asyncProperty(
      mutationArbitrary,
      async (mutation) => void (await readValidOrReject(applyMutation(bytes, mutation))),
    ),
    { numRuns, endOnFailure: true },
  );
  expect(await readPlainSeries(bytes)).toEqual(original);
  // A binary file declares its extent, so truncation must be detected.
  if (!TEXT_FIXTURES.includes(path))
    await expect(readPlainSeries(bytes.subarray(0, bytes.length >> 1))).rejects.toThrow(InputError);
});

test.each(TEXT_FIXTURES)('%s with one number edited differs in exactly that value', async (path) => {
  const text = String(readFixture(path));
  const original = await readPlainSeries(text);
  const matches = [...text.matchAll(/-?\d+\.\d+/g)];
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...matches), fc.integer({ min: 1, max: 9 }), async (match, digit) => {
      const end = match.index + match[0].length;
      const actual = await readPlainSeries(`${text.slice(0, end)}${digit}${text.slice(end)}`);
      expectSingleChange(original, actual, Number(match[0]), Number(`${match[0]}${digit}`));
    }),
    { numRuns },
  );
});

test('an .npy file with one element overwritten differs in exactly that value', async () => {
  const bytes = readFixture('formats/cube.npy');
  const original = await readPlainSeries(bytes);
  // The file ends with 2 × 12 × 3 doubles in row-major order.
  for (const index of range(72)) {
    const copy = Buffer.from(bytes);
    copy.writeDoubleLE(0.125, bytes.length - 8 * (72 - index));
    const oldValue = computeValue(Math.floor(index / 3) % 12, index % 3, Math.floor(index / 36));
    expectSingleChange(original, await readPlainSeries(copy), oldValue, 0.125);
  }
});

test('a workbook with a mutated part yields valid recordings or an InputError', async () => {
  const files = unzipSync(readFixture('formats/midnight.xlsx'));
  expect(await readValidOrReject(zipSync(files))).toHaveLength(1);
  const partArbitrary = fc.constantFrom(...Object.keys(files).filter((name) => /^xl\/(?!theme)/.test(name)));
  await fc.assert(
    fc.asyncProperty(partArbitrary, mutationArbitrary, async (part, mutation) => {
      await readValidOrReject(zipSync({ ...files, [part]: applyMutation(files[part], mutation) }, { level: 0 }));
    }),
    { numRuns },
  );
});

test('a mutated gzip file is rejected or yields the original data', async () => {
  const text = readFixture('cases/clean.csv');
  const [bytes, expectedSeries] = [gzipSync(text), await readPlainSeries(text)];
  expect(await readPlainSeries(bytes)).toEqual(expectedSeries);
  await fc.assert(
    fc.asyncProperty(mutationArbitrary, async (mutation) => {
      const outcome = await readPlainSeries(applyMutation(bytes, mutation)).catch((error) => error);
      if (!(outcome instanceof InputError)) expect(outcome).toEqual(expectedSeries);
    }),
    { numRuns },
  );
});

test.each([
  [
    'a global heap object of size zero',
    'cube.h5',
    (bytes) => bytes.fill(0, bytes.indexOf('GCOL') + 16, bytes.indexOf('GCOL') + 48),
  ],
  ['a run of a billion values', 'none.parquet', (bytes) => bytes.fill(0xfe, 321, 325).fill(7, 325, 326)],
])('%s is rejected before the library parses it', async (_, name, corruptBytes) => {
  await expect(readPlainSeries(corruptBytes(readFixture(`formats/${name}`)))).rejects.toThrow(/corrupt/);
});

test.each([
  {
    tableName: 'events',
    text: 'onset\tduration\ttrial_type\n1.5\t2\tgo\n8\t0\tstop\n',
    readTable: readEvents,
    expected: [
      { onset: 1.5, duration: 2, type: 'go', amplitude: 1 },
      { onset: 8, duration: 0, type: 'stop', amplitude: 1 },
    ],
    isValid: (events) =>
      events.length > 0 && events.every(({ onset, duration, type }) => Number.isFinite(onset) && duration >= 0 && type),
  },
  {
    tableName: 'confounds',
    text: 'trans_x\tcsf\tmotion_outlier00\nn/a\t1.5\t0\n0.2\t2.5\t1\n0.1\t2\t0\n',
    readTable: readConfounds,
    expected: {
      names: ['trans_x', 'csf'],
      columns: [Float64Array.of(0.2, 0.2, 0.1), Float64Array.of(1.5, 2.5, 2)],
      censored: [false, true, false],
    },
    isValid: ({ names, columns, censored }) =>
      names.length === columns.length &&
      columns.every((column) => column.length === censored.length && column.every(Number.isFinite)),
  },
  {
    tableName: 'participants',
    text: 'participant_id\tgroup\nsub-1\ta\nsub-2\tb\n',
    readTable: (bytes) => readParticipants(bytes, 'f', [{ name: 'sub-2' }], 'group'),
    expected: [{ id: 'sub-2', value: 'b' }],
    isValid: (participants) => participants.length === 1 && participants[0].id.endsWith('2'),
  },
  {
    tableName: 'regions',
    text: 'index\tname\tnetwork\n1\tV1\tVisual\n2\tM1\tMotor\n',
    readTable: (bytes) => readRegions(bytes, 'f', ['X1', 'X2']),
    expected: [
      { node: 'X1', label: 'V1', network: 'Visual' },
      { node: 'X2', label: 'M1', network: 'Motor' },
    ],
    isValid: (regions) => regions.map(({ node }) => node).join() === 'X1,X2' && regions.every(({ label }) => label),
  },
])(
  'a mutated $tableName table yields a valid result or an InputError',
  async ({ text, readTable, expected, isValid }) => {
    expect(await readTable(Buffer.from(text))).toEqual(expected);
    await fc.assert(
      fc.asyncProperty(mutationArbitrary, async (mutation) => {
        const outcome = await readTable(applyMutation(Buffer.from(text), mutation)).catch((error) => error);
        if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InputError);
        else expect(outcome).toSatisfy(isValid);
      }),
      { numRuns },
    );
  },
);
