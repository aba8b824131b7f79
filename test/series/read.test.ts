import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { InputError, readSeries } from '../../src/index.ts';

const A = [1.5, -2.25, 0.5, 4.75, -1.5, 3.25];
const B = [1200.5, 7.25, -3.5, 0.125, 9.5, 2.75];
const EXPECTED_SERIES = [{ nodes: ['a', 'b'], columns: [A, B] }];
const GAP = Number.NaN;

const formatLines = (formatRow) => `${A.map((a, index) => formatRow(a, B[index], index)).join('\n')}\n`;
const body = formatLines((a, b) => `${a},${b}`);
const csv = `a,b\n${body}`;
const formatTimedCsv = (name, getTime) => `${name},a,b\n${formatLines((a, b, index) => `${getTime(index)},${a},${b}`)}`;

async function readColumns(input, options = {}) {
  const series = await readSeries(input, 'f.csv', options);
  return series.map(({ nodes, columns }) => ({ nodes, columns: columns.map((column) => [...column]) }));
}

describe('the same series is read from', () => {
  test.each(
    Object.entries({
      tabs: csv.replaceAll(',', '\t'),
      'runs of spaces': csv.replaceAll(',', '   '),
      'decimal commas': csv.replaceAll(',', ';').replaceAll('.', ','),
      'quoted decimal commas': `a,b\n${formatLines((a, b) => `"${a}","${b}"`).replaceAll('.', ',')}`,
      thousands: csv.replace('1200.5', '"1,200.5"'),
      'a byte-order mark and quotes': `\uFEFF"a","b"\n${body}`,
      'UTF-16': Buffer.from(`\uFEFF${csv}`, 'utf16le'),
      'bare CR': csv.replaceAll('\n', '\r'),
      'blank lines': csv.replaceAll('\n', '\r\n\r\n'),
      'a title': `Study 7\nExported on Monday,\n\n${csv}`,
      'comments and a footer': `# made by hand\n${csv}\nSource: our lab\n`,
      "NumPy's header": `# a b\n${body.replaceAll(',', ' ')}`,
      'a row of units': `a,b\nmV,mV\n${body}`,
      'a row of groups': `left,left\n${csv}`,
      'remarks and an empty column': `a,b,remarks,c\n${body.replace('7.25', '7.25,checked,').replaceAll(/(?<=\d)\n/g, ',,\n')}`,
      'trailing empty columns': csv.replaceAll('\n', ',,\n'),
      'an unnamed index': formatTimedCsv('', (index) => index),
      rownames: formatTimedCsv('rownames', (index) => index + 1),
      "R's missing corner": `a b\n${formatLines((a, b, index) => `"${index + 1}" ${a} ${b}`)}`,
      'a counter of any name': formatTimedCsv('k', (index) => 10 + 2 * index),
      seconds: formatTimedCsv('Time (s)', (index) => (0.72 * index).toFixed(1)),
      quarters: formatTimedCsv('period', (index) => `${1974 + (index >> 2)}Q${(index % 4) + 1}`),
      'year and month': formatTimedCsv('Year,Month', (index) =>
        index < 3 ? `1962,${10 + index}` : `1963,${index - 2}`,
      ),
      'ISO dates': formatTimedCsv('when', (index) => `2024-0${index + 1}-01`),
      'US dates': formatTimedCsv('when', (index) => (index < 3 ? `1/${29 + index}/2024` : `2/${index - 2}/2024`)),
      'ambiguous dates': formatTimedCsv('when', (index) => `01.${((9 + index) % 12) + 1}.${index < 3 ? 2023 : 2024}`),
      'named months': formatTimedCsv('when', (index) => `"March ${index + 1}, 2024"`),
      'a clock past midnight': formatTimedCsv('when', (index) => `${(21 + index) % 24}:00`),
      'newest first': `date,a,b\n${formatLines((a, b, index) => `2024-05-1${index},${a},${b}`)
        .split('\n')
        .reverse()
        .join('\n')}`,
    }),
  )('%s', async (_, input) => {
    expect(await readColumns(input)).toEqual(EXPECTED_SERIES);
  });

  test('variables in rows under a size line', async () => {
    expect(await readColumns(`2 6\na ${A.join(' ')}\nb ${B.join(' ')}\n`, { transpose: true })).toEqual(
      EXPECTED_SERIES,
    );
  });

  test('a workbook with a title and dates', async () => {
    expect(await readColumns(readFileSync('test/fixtures/series.xlsx'))).toEqual(EXPECTED_SERIES);
    await expect(readColumns(readFileSync('test/fixtures/series.xlsx'), { sheet: 'x' })).rejects.toThrow(
      /only "Notes", "Data"/,
    );
  });

  function encodeNpy(descr, fortranOrder, shape, values) {
    const header = `{'descr': '${descr}', 'fortran_order': ${fortranOrder}, 'shape': (${shape}), }`.padEnd(117);
    return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, 'latin1'), Buffer.from(values.buffer)]);
  }

  test('NumPy arrays in either order', async () => {
    const [byRow, byColumn] = [Float64Array.from(A.flatMap((a, index) => [a, B[index]])), Float32Array.of(...A, ...B)];
    const expected = [{ nodes: ['X1', 'X2'], columns: [A, B] }];
    expect(await readColumns(encodeNpy('<f8', 'False', '6, 2', byRow))).toEqual(expected);
    expect(await readColumns(encodeNpy('<f4', 'True', '6, 2', byColumn))).toEqual(expected);
    expect(await readColumns(encodeNpy('<f4', 'False', '2, 6', byColumn), { transpose: true })).toEqual(expected);
    const bigEndian = Buffer.from(byRow.slice().buffer).swap64();
    expect(await readColumns(encodeNpy('>f8', 'False', '6, 2', bigEndian))).toEqual(expected);
    await expect(readColumns(encodeNpy('<f8', 'False', '7, 2', byRow))).rejects.toThrow(InputError);
  });
});

test('names are generated, or read from a numeric header', async () => {
  expect(await readColumns(body)).toEqual([{ nodes: ['X1', 'X2'], columns: [A, B] }]);
  expect(await readColumns(`0,1\n${body}`)).toEqual([{ nodes: ['0', '1'], columns: [A, B] }]);
});

test('a variable with a time-like name is kept', async () => {
  expect((await readColumns(`T,volume\n${body}`))[0].nodes).toEqual(['T', 'volume']);
});

test.each(['NA', 'n/a', '*', '', 'NaN'])('%j is a missing value', async (marker) => {
  expect((await readColumns(csv.replace('1.5,', `${marker},`)))[0].columns).toEqual([A.with(0, GAP), B]);
});

test('a skipped time is a longer step, and a row of empty cells a discontinuity', async () => {
  const columnsWithGap = [A.toSpliced(3, 0, GAP), B.toSpliced(3, 0, GAP)];
  const [{ times }] = await readSeries(formatTimedCsv('time', (index) => (index < 3 ? index : index + 1)));
  expect([...times]).toEqual([0, 1, 2, 4, 5, 6]);
  expect((await readColumns(csv.replace('4.75', ',\n4.75')))[0].columns).toEqual(columnsWithGap);
});

test('subjects, restarted clocks and repeated headers make recordings', async () => {
  const twoRecordings = [...EXPECTED_SERIES, ...EXPECTED_SERIES];
  const timedCsv = formatTimedCsv('time', (index) => index);
  expect(
    await readColumns(
      `Subject,time,a,b\n${formatLines((a, b, index) => `s1,${index},${a},${b}\ns2,${index},${a},${b}`)}`,
    ),
  ).toEqual(twoRecordings);
  expect(
    await readColumns(`who,a,b\n${formatLines((a, b) => `x,${a},${b}`)}${formatLines((a, b) => `y,${a},${b}`)}`, {
      subject: 'who',
    }),
  ).toEqual(twoRecordings);
  expect(await readColumns(timedCsv + timedCsv.replace('time,a,b\n', ''))).toEqual(twoRecordings);
  expect(await readColumns(csv + csv)).toEqual(twoRecordings);
});

test('columns are chosen by name or pattern, and times are reported', async () => {
  const text = `time,a,north,b\n${formatLines((a, b, index) => `${index},${a},${index < 3 ? 'x' : 'y'},${b}`)}`;
  const notes = [];
  expect(await readColumns(text, { exclude: ['no*'], onNote: (note) => notes.push(note) })).toEqual(EXPECTED_SERIES);
  expect(notes).toEqual(['Time is "time", in steps of 1.']);
  expect(await readColumns(text, { columns: ['b,a'] })).toEqual([{ nodes: ['b', 'a'], columns: [B, A] }]);
  await expect(readColumns(text, { columns: ['nort'] })).rejects.toThrow(/Did you mean "north"/);
  await expect(readColumns(text)).rejects.toThrow(/line 2, column "north".*--exclude.*--subject/);
});

test('a long file is read across batches, with correct line numbers', async () => {
  const rows = Array.from({ length: 40_000 }, (_, index) => `${Math.sin(index)};${Math.cos(index * index)}`);
  const [{ columns }] = await readColumns(`a;b\r\n${rows.join('\r\n')}`);
  expect(columns[0]).toEqual(rows.map((_, index) => Math.sin(index)));
  await expect(readColumns(`a;b\r\n${rows.with(30_000, '1;x').join('\r\n')}`)).rejects.toThrow(
    'line 30002, column "b"',
  );
  await expect(readColumns(`a;b\n${rows.with(30_000, '1;"x"y').join('\n')}`)).rejects.toThrow('line 30002: A quote');
});

test.each([
  ['', /no rows of numbers/],
  [csv.replace('0.5,', 'inf,'), /line 4, column "a": "inf"/],
  [csv.replace('1.5,', 'oops,'), /line 2, column "a": "oops"/],
  [csv.replace('3.25,', 'oops,'), /line 7, column "a": "oops"/],
  [csv.replace('4.75', '4,75'), /line 5: This row has 3 cells/],
  [`a,a\n${body}`, /Two columns are named "a"/],
  [formatTimedCsv('time', (index) => Math.min(index, 4)), /line 7: This row has the same time as line 6/],
  [
    formatTimedCsv('date', (index) => (index === 2 ? 'soon' : `2024-01-0${index + 1}`)),
    /line 4, column "date": "soon" is not a time/,
  ],
  ['a\tb\n1,234\t5\n2,500\t7\n987\t3\n', /decimals or thousands.*--decimal/],
  ['PK\x03\x04 broken', /not a readable .xlsx/],
])('rejects with the location and the cause %#', async (input, message) => {
  await expect(readColumns(input)).rejects.toThrow(message);
  await expect(readColumns(input)).rejects.toThrow(InputError);
});
