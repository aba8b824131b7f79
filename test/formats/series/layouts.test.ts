import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSeries } from '../../../src/formats/series/read.ts';
import { collectNotes, computeValue, formatDay, parseSuggestedOptions, range, readPlainSeries } from './support.ts';

const ROW_COUNT = 24;
const NAMES = ['A', 'B', 'C'];
const buildExpected = (recordingIndex, nodes = NAMES) => ({
  nodes,
  columns: nodes.map((_, variable) => range(ROW_COUNT).map((time) => computeValue(time, variable, recordingIndex))),
});
const enumerateCells = (recordingCount) =>
  range(recordingCount).flatMap((r) => range(3).flatMap((v) => range(ROW_COUNT).map((t) => [t, v, r])));
const buildLongCsv = (header, formatLine, recordingCount = 1) =>
  [
    header,
    ...enumerateCells(recordingCount).map(([t, v, r]) => formatLine(t, NAMES[v], computeValue(t, v, r), r)),
  ].join('\n');

test.each([
  ['date,ticker,close', (t, name, x) => `${formatDay(t)},${name},${x}`],
  ['country,year,gdp', (t, name, x) => `${name},${1990 + t},${x}`],
  ['variable,value', (_, name, x) => `${name},${x}`],
  ['trial,variable,value', (t, name, x) => `${t},${name},${x}`],
  ['k,name,value', (t, name, x) => `${t},${name},${x}`],
  [
    ',time,variable,value,se',
    (t, name, x) => `${t + ROW_COUNT * NAMES.indexOf(name)},${t},${name},${x},${Math.abs(x) / 7}`,
  ],
  [
    'DATAFLOW,LAST UPDATE,freq,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG',
    (t, name, x) => `X(1.0),01/02/24 23:00:00,Q,${name},${2000 + (t >> 2)}-Q${(t % 4) + 1},${x},${t > 20 ? 'p' : ''}`,
  ],
])('a long table: %s', async (header, formatLine) => {
  expect(await readPlainSeries(buildLongCsv(header, formatLine))).toEqual([buildExpected(0)]);
});

test.each(['subject,time,region,signal_change', 'country,year,indicator,value'])(
  'a long table of several recordings, in any order: %s',
  async (header) => {
    const [names, ...lines] = buildLongCsv(header, (t, name, x, r) => `s${r},${1990 + t},${name},${x}`, 2).split('\n');
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(lines, { minLength: lines.length }), async (shuffled) => {
        const series = await readPlainSeries([names, ...shuffled].join('\n'), { columns: NAMES });
        expect(series).toHaveLength(2);
        expect(series).toEqual(expect.arrayContaining([buildExpected(0), buildExpected(1)]));
      }),
      { numRuns: 20 },
    );
  },
);

test('a long table leaves absent cells missing, retains shared columns, and rejects a duplicate value', async () => {
  const text = buildLongCsv('time,variable,value,light', (t, name, x) => `${t},${name},${x},${(t >> 2) % 2}`);
  const [{ nodes, columns }] = await readPlainSeries(text.replace(/\n0,A,.*/, ''), {
    columns: NAMES,
    inputs: ['light'],
  });
  expect([nodes, columns[0]]).toEqual([[...NAMES, 'light'], buildExpected(0).columns[0].with(0, Number.NaN)]);
  await expect(readPlainSeries(`${text}\n3,B,7,0`)).rejects.toThrow(
    'line 74: "B" already has a value for this time, at line 29',
  );
});

test('series with disjoint times are not pooled', async () => {
  const [{ nodes, columns }] = await readPlainSeries(
    buildLongCsv('time,sensor,value', (t, name, x) => `${3 * t + NAMES.indexOf(name)},${name},${x}`),
  );
  expect([nodes, columns.map((column) => column.filter(Number.isFinite))]).toEqual([NAMES, buildExpected(0).columns]);
  const ambiguousCsv = [
    'time,kind,price',
    ...range(3 * ROW_COUNT).map((index) => [index, NAMES[index % 3], computeValue(Math.floor(index / 3), index % 3)]),
  ].join('\n');
  const [names, exclude] = await parseSuggestedOptions(ambiguousCsv, /"kind" may name the series in "price"/);
  expect(await readPlainSeries(ambiguousCsv, names)).toEqual([{ nodes, columns }]);
  expect((await readPlainSeries(ambiguousCsv, exclude))[0].nodes).toEqual(['price']);
  const text = buildLongCsv(
    'id,date,item,value',
    (t, name, x, r) => `p${r},${formatDay(t + ROW_COUNT * r)},${name},${x}`,
    2,
  );
  expect(await readPlainSeries(text)).toEqual([buildExpected(0), buildExpected(1)]);
});

test('years and months without a header form one timeline', async () => {
  const text = range(ROW_COUNT).map((t) =>
    [1990 + Math.floor(t / 12), (t % 12) + 1, computeValue(t, 0), computeValue(t, 1)].join(' '),
  );
  expect(await readPlainSeries(`${text.join('\n')}\n-99.99\n`)).toEqual([buildExpected(0, ['X3', 'X4'])]);
});

test('one variable of several subjects is not long, nor are several variables of several locations', async () => {
  const univariate = await readPlainSeries(buildLongCsv('subject,time,mood', (t, name, x) => `${name},${t},${x}`));
  expect(univariate).toEqual(buildExpected(0).columns.map((column) => ({ nodes: ['mood'], columns: [column] })));
  const bivariate = await readPlainSeries(
    buildLongCsv('country,year,value,cost', (t, name, x) => `${name},${1990 + t},${x},${x * x}`),
  );
  expect(bivariate.map(({ nodes }) => nodes)).toEqual(range(3).map(() => ['value', 'cost']));
});

const buildWideCsv = (keyHeader, formatPeriod, formatKeys, recordingCount = 1) =>
  [
    [keyHeader, ...range(ROW_COUNT).map(formatPeriod)],
    ...range(recordingCount).flatMap((r) =>
      range(3).map((v) => [formatKeys(NAMES[v], r), ...range(ROW_COUNT).map((t) => computeValue(t, v, r))]),
    ),
  ].join('\n');

test.each([
  ['Series Name,Series Code', (t) => `${1990 + t} [YR${1990 + t}]`, (name) => `${name},X.${name}`],
  ['name', (t) => `X${1990 + t}`, (name) => name],
  [
    'Province,Country,Lat',
    (t) => `${1 + (t > 11)}/${t > 11 ? t - 11 : 20 + t}/20`,
    (name) => `,${name},${name.charCodeAt(0)}.5`,
  ],
  ['region', (t) => `${2000 + Math.floor(t / 12)}M${(t % 12) + 1}`, (name) => name],
])('a wide table: %s', async (keyHeader, formatPeriod, formatKeys) => {
  const text = `${buildWideCsv(keyHeader, formatPeriod, formatKeys)}\n,,\nData from database: made up,,\n`;
  expect(await readPlainSeries(text)).toEqual([buildExpected(0)]);
  expect(await readPlainSeries(text, { transpose: true, columns: ['A,B'] })).toEqual([buildExpected(0, ['A', 'B'])]);
});

test('in a wide table of countries and indicators, the countries are recordings', async () => {
  const text = buildWideCsv(
    'Country Name,Indicator Name',
    (t) => 1990 + t,
    (name, r) => `land${r},${name}`,
    2,
  );
  expect(await readPlainSeries(text)).toEqual([buildExpected(0), buildExpected(1)]);
  expect((await readPlainSeries(text, { names: 'Country Name,Indicator Name' }))[0].nodes).toContain('land1_B');
});

test('the order of the columns does not affect a wide or year-by-month table', async () => {
  const reverseColumns = (text, separator) =>
    text.replace(/.+/g, (line) => line.split(separator).reverse().join(separator));
  expect(
    await readPlainSeries(
      reverseColumns(
        buildWideCsv(
          'name',
          (t) => 1990 + t,
          (name) => name,
        ),
        ',',
      ),
    ),
  ).toEqual([buildExpected(0)]);
  expect(await readPlainSeries(reverseColumns([`Year ${MONTHS}`, ...buildYearRows()].join('\n'), ' '))).toEqual([
    buildExpected(0, ['f']),
  ]);
});

test('countries that each have a different indicator are variables', async () => {
  const text = buildWideCsv(
    'Country,Indicator',
    (t) => 1990 + t,
    (name) => `${name},${name === 'A' ? 'gdp' : 'cpi'}`,
  );
  expect(await readPlainSeries(text)).toEqual([buildExpected(0, ['gdp_A', 'cpi_B', 'cpi_C'])]);
});

test('numeric region names are not parsed as years', async () => {
  const text = [
    'date,2001,2002,2003,2004',
    ...range(ROW_COUNT).map((t) => [formatDay(t), ...range(4).map((v) => computeValue(t, v))]),
  ];
  expect(await readPlainSeries(text.join('\n'))).toEqual([buildExpected(0, ['2001', '2002', '2003', '2004'])]);
});

test('named rows without a header are variables', async () => {
  const text = buildExpected(0).columns.map((column, index) => [NAMES[index], ...column].join(' '));
  expect(await readPlainSeries(text.join('\n'))).toEqual([buildExpected(0)]);
});

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec';
const buildYearRows = (suffix = '') =>
  range(2).map(
    (y) =>
      `${1990 + y} ${range(12)
        .map((m) => computeValue(12 * y + m, 0))
        .join(' ')}${suffix}`,
  );

test('months are one series, without their annual mean or the sentinels for future months', async () => {
  const text = [`Year ${MONTHS} Annual`, ...buildYearRows(' 0.3'), `1992${' -99.99'.repeat(13)}`].join('\n');
  expect(await readPlainSeries(text)).toEqual([buildExpected(0, ['f'])]);
  expect((await collectNotes(text))[0]).toMatch(/Excluded as .*"Annual"/);
  expect((await readPlainSeries(text, { layout: 'plain' }))[0].nodes).toEqual(MONTHS.split(' '));
});

test('years beside twelve unnamed columns are rejected, and both suggested options work', async () => {
  const text = buildYearRows().join('\n');
  const [monthOptions, plainOptions] = await parseSuggestedOptions(text, /twelve without names/);
  expect(await readPlainSeries(text, monthOptions)).toEqual([buildExpected(0, ['f'])]);
  expect((await readPlainSeries(text, plainOptions))[0].nodes).toEqual(
    expect.arrayContaining(range(12).map((index) => `X${index + 2}`)),
  );
});

test('both rows of codes in a quarterly FRED file are skipped', async () => {
  const rows = range(ROW_COUNT).map(
    (t) => `${3 * (t % 4) + 3}/1/${1960 + (t >> 2)},${range(3).map((v) => computeValue(t, v))}`,
  );
  const text = ['sasdate,A,B,C', 'factors,0,1,1', 'transform,5,5,2', ...rows, ',,,'].join('\n');
  expect(await readPlainSeries(text)).toEqual([buildExpected(0)]);
  expect((await readSeries(text))[0].clock.unit).toBe('quarter');
});

test('a layout that the file does not match is rejected', async () => {
  await expect(readPlainSeries('A,B\n1.5,2\n3,1\n', { layout: 'wide' })).rejects.toThrow(
    /layout wide needs a header of years/,
  );
});
