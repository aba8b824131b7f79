import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { previewSeries, readSeries } from '../../../src/formats/series/read.ts';
import { computeValue, parseSuggestedOptions, range, readFixture, readPlainSeries } from './support.ts';

const readFormatFixture = (name) => readFixture(`formats/${name}`);
const [NAMED, UNNAMED] = [
  ['A', 'B', 'C'],
  ['X1', 'X2', 'X3'],
];
const buildExpected = (nodes, recordingCount) =>
  range(recordingCount).map((r) => ({
    nodes,
    columns: range(3).map((v) => range(12).map((t) => computeValue(t, v, r))),
  }));

test.each([
  ...['cube.npy', 'cube-fortran.npy', 'cube-v7.mat', 'cube-v73.mat'].map((name) => [name, UNNAMED, 2]),
  ...['cells-v7.mat', 'cells-v73.mat', 'cube.h5', 'long.parquet'].map((name) => [name, NAMED, 2]),
  ...['named.npz', 'vectors.npz', 'named-v7.mat', 'named-v73.mat', 'midnight.xlsx'].map((name) => [name, NAMED, 1]),
  ...['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'].map((codec) => [`${codec}.parquet`, NAMED, 1]),
])('%s yields the written values, gzipped or not', async (name, nodes, recordingCount) => {
  expect(await readPlainSeries(readFormatFixture(name))).toEqual(buildExpected(nodes, recordingCount));
  expect(await readPlainSeries(gzipSync(readFormatFixture(name)))).toEqual(buildExpected(nodes, recordingCount));
});

test('text is read from gzip, of one member or two, and from a zip file', async () => {
  const text = readFixture('cases/clean.csv');
  const reference = await readPlainSeries(text);
  expect(await readPlainSeries(gzipSync(text))).toEqual(reference);
  expect(await readPlainSeries(Buffer.concat([gzipSync(text.subarray(0, 500)), gzipSync(text.subarray(500))]))).toEqual(
    reference,
  );
  expect(await readPlainSeries(zipSync({ 'Metadata_Country.csv': Buffer.from('x'), 'API.csv': text }))).toEqual(
    reference,
  );
  const twoFileZip = zipSync({ 'a.csv': text, 'b.csv': Buffer.from('x') });
  expect(
    await readPlainSeries(twoFileZip, (await parseSuggestedOptions(twoFileZip, /contains "a.csv", "b.csv"/))[0]),
  ).toEqual(reference);
});

test('an uncompressed MAT-file with integers, a character matrix and a complex array', async () => {
  const [{ columns }] = buildExpected(NAMED, 1);
  expect(await readPlainSeries(readFormatFixture('characters-v6.mat'))).toEqual([
    { nodes: NAMED, columns: columns.map((column) => column.map((x) => 4 * x)) },
  ]);
});

test("Parquet's nulls, decimals, times of day and numbers as text", async () => {
  const [{ columns }] = buildExpected(NAMED, 1);
  expect(await readPlainSeries(readFormatFixture('types.parquet'))).toEqual([
    { nodes: NAMED, columns: columns.with(0, columns[0].with(0, Number.NaN)) },
  ]);
  expect((await readSeries(readFormatFixture('snappy.parquet')))[0].clock).toMatchObject({
    step: 0.0005,
    unit: 'second',
  });
});

test('an array whose longest axis is not its time is rejected, and the suggested --axes works', async () => {
  const [suggestedOptions] = await parseSuggestedOptions(
    readFormatFixture('cube-time-first.npy'),
    /\(12 × 3 × 2\) would have more recordings than time points/,
  );
  expect(await readPlainSeries(readFormatFixture('cube-time-first.npy'), suggestedOptions)).toEqual(
    buildExpected(UNNAMED, 2),
  );
  await expect(readPlainSeries(readFormatFixture('cube.npy'), { axes: 'time,variable' })).rejects.toThrow(
    /must name the 3 axes/,
  );
});

test('several arrays are rejected unless --sheet selects one, or all as recordings', async () => {
  const [suggestedOptions] = await parseSuggestedOptions(
    readFormatFixture('subjects.npz'),
    /contains the arrays "sub1" \(12 × 3\), "sub2"/,
  );
  expect(await readPlainSeries(readFormatFixture('subjects.npz'), suggestedOptions)).toEqual(buildExpected(UNNAMED, 1));
  expect(await readPlainSeries(readFormatFixture('subjects.npz'), { sheet: 'sub*' })).toEqual(
    buildExpected(UNNAMED, 2),
  );
  expect((await previewSeries(readFormatFixture('subjects.npz'), 'f', suggestedOptions)).sheets).toEqual([
    'sub1',
    'sub2',
  ]);
});

test.each([
  [readFormatFixture('table.dta'), /Stata file.*export delimited/],
  [readFormatFixture('table-old.dta'), /Stata file.*export delimited/],
  [Buffer.from('$FL2@(#) IBM SPSS STATISTICS\0\0'), /SPSS file.*CSV/],
  [gzipSync('RDX3\nX\n\0\0\0\x03'), /R data file.*write.csv/],
  [readFormatFixture('complex.npy'), /no array of real numbers/],
  [gzipSync(gzipSync(gzipSync('1\n2'))), /more than two levels of compression/],
  [gzipSync(readFixture('cases/clean.csv')).subarray(0, 200), /gzip file: it is corrupt or truncated/],
])('the error identifies an unreadable format %#', async (bytes, expectedMessage) => {
  await expect(readPlainSeries(bytes)).rejects.toThrow(expectedMessage);
});

test('the preview of a workbook lists its worksheets', async () => {
  expect((await previewSeries(readFormatFixture('midnight.xlsx'))).sheets).toEqual(['Sheet', 'data']);
});
