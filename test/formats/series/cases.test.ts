import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { estimate, readSeries } from '../../../src/index.ts';
import { runMsl } from '../../support/command.ts';
import { collectNotes, parseSuggestedOptions, range, readFixture, readPlainSeries } from './support.ts';

const readCase = (name) => readFixture(`cases/${name}`);
const [reference] = await readPlainSeries(readCase('clean.csv'));
const example = readFileSync('examples/series.csv', 'utf8').replace(/^[^,\n]*,/gm, '');

test.each([
  ['site-column.csv', 'site-column.clean.csv'],
  ['hhmm.csv', 'clean.csv'],
  ['long.csv', 'long.clean.csv'],
  ['wide-worldbank.csv', 'clean.csv'],
  ['xlsx-date-and-time.xlsx', 'xlsx-date-and-time.clean.csv'],
  ['xlsx-500hz.xlsx', 'xlsx-date-and-time.clean.csv'],
  ['xlsx-chartsheet.xlsx', 'xlsx-date-and-time.clean.csv'],
  ['xlsx-hidden.xlsx', 'xlsx-date-and-time.clean.csv'],
])('%s is read as %s', async (name, referenceName) => {
  const roundValues = (recordings) =>
    recordings.map((recording) => ({
      ...recording,
      columns: recording.columns.map((column) => column.map((cell) => +cell.toFixed(3) + 0)),
    }));
  expect(roundValues(await readPlainSeries(readCase(name)))).toEqual(
    roundValues(await readPlainSeries(readCase(referenceName))),
  );
});

test('a diary has the transitions of its reference file, and none across a night', async () => {
  const readTransitions = async (name) =>
    (await readPlainSeries(readCase(name))).map(({ columns: [a], times }) =>
      range(a.length - 1)
        .filter((index) => times[index + 1] - times[index] === 1 && !Number.isNaN(a[index] + a[index + 1]))
        .map((index) => [a[index], a[index + 1]]),
    );
  expect(await readTransitions('day-beep.csv')).toEqual(await readTransitions('day-beep.clean.csv'));
  expect((await readPlainSeries(readCase('day-beep.csv')))[0].nodes).toEqual(['A', 'B', 'C']);
});

test('a row of codes is skipped, also with --time none', async () => {
  for (const options of [{}, { time: 'none' }]) {
    const [{ columns }] = await readPlainSeries(readCase('transform-row.csv'), options);
    expect(columns.map((column) => column.map((cell) => +(cell - 100).toFixed(2) + 0))).toEqual(
      reference.columns.map((column) => column.map((cell) => cell + 0)),
    );
  }
  expect(await collectNotes(readCase('transform-row.csv'))).toEqual([
    expect.stringMatching(/Line 2, "Transform:", contains codes/),
  ]);
});

test('two columns may share a name if neither is used', async () => {
  expect(await readPlainSeries(readCase('unused-duplicate.csv'), { columns: ['A,B,C'] })).toEqual([reference]);
});

test('names come from a commented header, and never from prose', async () => {
  expect(await readPlainSeries(readCase('numbered-header.1D'))).toEqual([
    { ...reference, nodes: ['2001', '2002', '2003'] },
  ]);
  expect(await readPlainSeries(readCase('comment-as-header.txt'))).toEqual([
    { ...reference, nodes: ['X1', 'X2', 'X3'] },
  ]);
});

test("a gauge's number and flags are excluded, with a note", async () => {
  expect((await readPlainSeries(readCase('usgs.txt'))).map(({ nodes }) => nodes)).toEqual([['1_00060', '2_00010']]);
  expect(await collectNotes(readCase('usgs.txt'))).toEqual([expect.stringMatching(/Excluded.*"site_no"/)]);
});

test.each([{}, { transpose: true }])("Eurostat's flags are dropped and its colon is missing: %j", async (options) => {
  const expected = { ...reference, columns: reference.columns.with(1, reference.columns[1].with(0, Number.NaN)) };
  expect(await readPlainSeries(readCase('wide-eurostat.tsv'), options)).toEqual([expected]);
});

test('years by months are one monthly series', async () => {
  const lines = String(readCase('year-by-month.csv')).trim().split('\n').slice(1);
  const [{ nodes, columns, clock }] = await readSeries(readCase('year-by-month.csv'), 'data/nino.csv');
  expect([nodes, [...columns[0]]]).toEqual([['nino'], lines.flatMap((line) => line.split(',').slice(1).map(Number))]);
  expect(clock).toEqual({ step: 1, unit: 'month', cycles: [{ name: 'year', steps: 12 }] });
});

test('a variable named time is rejected, and the suggested option retains it', async () => {
  const text = example.replace('A,', 'time,');
  const [suggestedOptions] = await parseSuggestedOptions(text, /column "time" is named like a time/);
  expect(await readPlainSeries(text, suggestedOptions)).toEqual([
    { ...(await readPlainSeries(example))[0], nodes: ['time', 'B', 'C', 'D', 'E'] },
  ]);
});

test('times at 500 Hz in a workbook are uniform', async () => {
  const series = await readSeries(readCase('xlsx-500hz.xlsx'));
  expect([series[0].clock.step, (await estimate(series)).samples]).toEqual([0.002, 239]);
});

test('irregular times keep their intervals, and a quarterly column its gaps', async () => {
  const dataLines = String(readCase('irregular.csv')).trim().split('\n').slice(1);
  expect((await readPlainSeries(readCase('irregular.csv')))[0].times).toEqual(
    dataLines.map((line) => Number.parseInt(line, 10)),
  );
  const [{ columns, times }] = await readPlainSeries(readCase('mixed-frequency.csv'));
  expect([times, columns[2].map(Number.isFinite)]).toEqual([undefined, range(60).map((index) => index % 3 === 2)]);
  const [{ clock }] = await readSeries(readCase('mixed-frequency.csv'), 'f', { columns: ['C'] });
  expect([clock.step, clock.unit]).toEqual([1, 'quarter']);
});

test('five cells of -999 are reported, and leave the graph unchanged', () => {
  const rows = example.split('\n').map((line) => line.split(','));
  for (const index of range(5)) rows[101 + 150 * index][index] = '-999';
  const runEstimate = (input, ...flags) => runMsl(['estimate', '-', '--json', ...flags], { input });
  const detectedRun = runEstimate(rows.join('\n'));
  expect(detectedRun.stderr).toMatch(/-999 .* line 102 of "A", line 252 of "B", .* line 702 of "E"/);
  expect(JSON.parse(detectedRun.stdout).directed).toEqual(JSON.parse(runEstimate(example).stdout).directed);
  const explicitRun = runEstimate(
    rows.join('\n').replaceAll('-999', '-7.5'),
    '--missing',
    '-7.5',
    '--role',
    'A=variable',
  );
  expect(JSON.parse(explicitRun.stdout).weights).toEqual(JSON.parse(detectedRun.stdout).weights);
});
