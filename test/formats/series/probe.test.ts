import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readSeries } from '../../../src/formats/series/read.ts';
import { buildRecording, computeValue, padTwoDigits, range, readPlainSeries } from './support.ts';
import { writeNpz, writeParquet } from './writers.ts';

// The last row is invalid, so only a check of the first rows reports the variable count.
const header = `${range(30).map((index) => `v${index}`)}\n`;
const block = range(41)
  .map((row) => `${range(30).map((column) => computeValue(row, column))}\n`)
  .join('');
const text = Buffer.from(`${header}${block.repeat(500)}${'1,'.repeat(40)}1\n`);

test.each([
  ['text', () => text],
  ['gzip', () => gzipSync(text, { level: 1 })],
  ['zip', () => zipSync({ 'README.txt': Buffer.from('a'), 'a.csv': text }, { level: 1 })],
])('too many variables are detected in the first rows of %s', async (_, createBytes) => {
  await expect(readSeries(createBytes(), 'f', { maxVariables: 29 })).rejects.toThrow(/30 variables; the limit is 29/);
});

test.each([
  ['npz', (table) => writeNpz(table, false)],
  ['Parquet', (table) => writeParquet(table, [])],
])('the first rows of %s are checked, without counting the time or a constant', async (_, writeTable) => {
  const createColumn = (name, getValue) => ({ name, type: 'f8', values: range(900).map(getValue) });
  const bytes = writeTable([
    createColumn('time', (row) => row),
    createColumn('constant', () => 3),
    ...range(3).map((index) => createColumn(`v${index}`, (row) => computeValue(row, index))),
    createColumn('late', (row) => (row < 300 ? Number.NaN : computeValue(row, 3))),
  ]);
  await expect(readSeries(bytes, 'f', { maxVariables: 2 })).rejects.toThrow(/3 variables/);
  expect(await readSeries(bytes, 'f', { maxVariables: 4 })).toEqual(await readSeries(bytes, 'f'));
});

/** The Berlin time of each hour of 27 October 2024, when 02:00 is repeated. */
const formatBerlinHour = (row) => `2024-10-27 ${padTwoDigits(row < 3 ? row : row - 1)}:00:00`;

test.each([
  ['a repeated local hour', formatBerlinHour],
  ['zone abbreviations', (row) => `${formatBerlinHour(row)} ${row < 3 ? 'CEST' : 'CET'}`],
])('a long table with %s is evenly spaced', async (_, formatTime) => {
  const lines = range(20).flatMap((row) =>
    [...'AB'].map((name, index) => `${formatTime(row)},${name},${computeValue(row, index)}`),
  );
  expect(await readPlainSeries(`time,variable,value\n${lines.join('\n')}`)).toEqual([buildRecording(range(20))]);
});
