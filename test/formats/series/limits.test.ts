import { deflateSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { runMsl } from '../../support/command.ts';
import { readFixture, readPlainSeries } from './support.ts';

const MB = 2 ** 20;

/** Returns a copy whose size field at `offset` is overwritten with `size`. */
function patchSize(bytes, offset, size) {
  const copy = Buffer.from(bytes);
  copy.writeUInt32LE(size, offset);
  return copy;
}

function createZipWithSize(files, size) {
  const zip = Buffer.from(zipSync(files, { level: 0 }));
  return patchSize(zip, zip.indexOf('PK\x01\x02', 0, 'latin1') + 24, size);
}

function createOversizedMat() {
  const compressed = deflateSync(patchSize(Buffer.from([14, ...new Array(MB).fill(0)]), 4, 500 * MB));
  return Buffer.concat([
    readFixture('formats/cube-v7.mat').subarray(0, 128),
    patchSize(Buffer.of(15, 0, 0, 0, 0, 0, 0, 0), 4, compressed.length),
    compressed,
  ]);
}

const text = Buffer.from('1,2\n'.repeat(2 * MB));
const member = gzipSync(text);

test.each([
  [
    'gzip, by its declared size',
    () => patchSize(Buffer.concat(new Array(60).fill(member)), 60 * member.length - 4, 480 * MB),
    /limit of 400 MB/,
  ],
  ['gzip, of many small members', () => Buffer.concat(new Array(60).fill(member)), /limit of 400 MB/],
  ['text', () => Buffer.alloc(52_000_000, `${'1,'.repeat(19)}2\n`), /limit of 25000000 values/],
  ['zip', () => createZipWithSize({ 'a.csv': text.subarray(0, 99) }, 500 * MB), /limit of 400 MB/],
  ['npz', () => createZipWithSize({ 'a.npy': readFixture('formats/cube.npy') }, 300 * MB), /limit of 191 MB/],
  ['xlsx', () => createZipWithSize({ 'xl/workbook.xml': text.subarray(0, 99) }, 70 * MB), /limit of 64 MB/],
  ['xlsx with one distant cell', () => readFixture('formats/far-cell.xlsx'), /limit of 8000000 cells/],
  ['mat', createOversizedMat, /limit of 191 MB/],
  ['HDF5', () => readFixture('formats/huge.h5'), /limit of 25000000 values/],
  ['HDF5 with a link cycle', () => readFixture('formats/circle.h5'), /limit of 2000 groups/],
  ['Parquet', () => readFixture('formats/huge.parquet'), /limit of 25000000 values/],
])('an input over its limit is rejected: %s', async (_, createBytes, expectedMessage) => {
  await expect(readPlainSeries(createBytes())).rejects.toThrow(expectedMessage);
});

test.each(['far-cell.xlsx', 'huge.parquet'])('%s is rejected within a small heap', (name) => {
  const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' };
  expect(runMsl(['estimate', `test/fixtures/series/formats/${name}`], { env }).status).toBe(2);
});
