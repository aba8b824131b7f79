import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import {
  previewSeries,
  readAllSeries,
  readEvents,
  readGraph,
  readParticipants,
  readSeries,
  readStructure,
} from '../../../src/index.ts';
import {
  buildCsv,
  buildRecording,
  collectNotes,
  computeValue,
  createBlocks,
  parseSuggestedOptions,
  range,
  readFixture,
  readPlainSeries,
} from './support.ts';

const readInput = (name) => readFixture(`inventory/${name}`);
const readLibraryFile = (name) => readFixture(`libraries/${name}`);
const toFile = (name, content) => ({ name, bytes: async () => Buffer.from(content) });
const listFiles = (directory) =>
  readdirSync(`test/fixtures/series/inventory/${directory}`).map((name) =>
    toFile(name, readInput(`${directory}/${name}`)),
  );

/** Rounds to the three decimals of the reference files, which removes the error of packing and of single precision. */
async function readRoundedSeries(name) {
  return (await readPlainSeries(readInput(name))).map((recording) => ({
    ...recording,
    columns: recording.columns.map((column) => column.map((value) => Math.round(1000 * value) + 0)),
  }));
}

async function readFiles(files, options = {}) {
  const notes = [];
  return { recordings: await readAllSeries(files, { ...options, onNote: (note) => notes.push(note) }), notes };
}

test.each([
  ...[
    ...['parquet-period-date.parquet', 'nc-bare-obs.nc', 'nc-bounds.nc', 'npz-one-big-endian.npz'],
    ...['mat-struct-array.mat', 'gzip-pandas-append.csv.gz', 'date-naive-spring.csv', 'date-2digit.csv'],
    ...['date-epiweek.csv', 'date-stata-w.csv', 'date-year-isoweek.csv', 'date-mmwr.csv', 'date-timedelta-6h.csv'],
  ].map((name) => [name, 'clean.csv']),
  ...[
    ...[
      'parquet-index-sorted-by-value.parquet',
      'records.json',
      'logger-toa5.dat',
      'dead-columns.csv',
      'colon-stamp.csv',
    ],
    ...['day-of-year-parts.dat', 'clock-change.csv', 'date-naive-autumn-jitter.csv', 'answered-twice.csv'],
  ].map((name) => [name, name.replace(/\.\w+$/, '.clean.csv')]),
  ['parquet-range-set-index.parquet', 'parquet-range-desc-year.clean.csv'],
  ['parquet-subject-uuid.parquet', 'parquet-subject.clean.csv'],
  ['nc-packed-int16.nc', 'nc-packed.clean.csv'],
  ['nc-fill-1e15.nc', 'gaps.clean.csv'],
])('%s is read as %s', async (name, referenceName) => {
  expect(await readRoundedSeries(name)).toEqual(await readRoundedSeries(referenceName));
});

test('each variable is unpacked by its own scale_factor', async () => {
  const [[{ columns }], [reference]] = await Promise.all(['nc-scale-factor.nc', 'clean.csv'].map(readRoundedSeries));
  expect([columns[0], columns[2]]).toEqual([reference.columns[0], reference.columns[2]]);
  // B is stored with two decimals.
  expect(Math.max(...columns[1].map((value, row) => Math.abs(value - reference.columns[1][row])))).toBeLessThanOrEqual(
    5,
  );
});

test.each(['npz-datetime64.npz', 'mat-struct-t.mat'])('the times beside the matrix in %s are used', async (name) => {
  const [expected] = await readRoundedSeries('uneven.clean.csv');
  expect(await readRoundedSeries(name)).toEqual([{ ...expected, nodes: ['X1', 'X2', 'X3'] }]);
});

test.each([
  ['nc-bounds.nc', /Excluded as other arrays.*"time_bnds"/],
  ['dead-columns.csv', /Excluded as .*"End Of File"; as constant: "Splits"; as empty: "methane"/],
  ['logger-toa5.dat', /Skipped above the data: line 1 \("TOA5"\), 3 \("TS"\), 4 \("Avg"\).*"RECORD"/],
  ['answered-twice.csv', /first is kept, which excludes line 133\./],
  ['clock-change.csv', /daylight saving change before line 197\./],
])('one note names what is not used of %s', async (name, expectedNote) => {
  expect(await collectNotes(readInput(name))).toEqual([expect.stringMatching(expectedNote)]);
});

test.each(
  [
    ...['mixed-f32', 'subject', 'table-small'].map((name) => [
      readInput(`pandas-${name}.h5`),
      /layout of pandas.*read_hdf\(file, "df"\)/,
    ]),
    [readInput('h5-lzf.h5'), /"x" is compressed with the HDF5 plugin "lzf".*compression="gzip"/],
    [readInput('classic.nc'), /classic NetCDF file.*nccopy/],
    [readLibraryFile('version4.mat'), /MAT-file of version 4.*-v7/],
    [Buffer.from(`${'0'.padEnd(168)}01.03.2412.00.00`.padEnd(256)), /EDF or BDF file.*to_csv/],
    [readLibraryFile('complex.h5'), /"B" may be a column of the series/],
    [readLibraryFile('object-subjects.npz'), /"subject" may be a column of the series, but pickled/],
    [zipSync({ 'a.csv': readInput('clean.csv') }).with(6, 1), /zip file is encrypted/],
    ['{"A": [1, 2], "B": [3]}', /lists of equal length/],
    ['{"A": 1}\n{"A": 2}\n{"A": 3', /line 3: This is not valid JSON/],
  ].map(([input, expectedMessage]) => ({ input, expectedMessage })),
)('a file that is not read is rejected with $expectedMessage', async ({ input, expectedMessage }) => {
  await expect(readPlainSeries(input)).rejects.toThrow(expectedMessage);
});

describe("files written by the formats' own libraries", () => {
  const buildExpected = (nodes, recordingCount) =>
    range(recordingCount).map((r) => ({
      nodes,
      columns: range(3).map((v) => range(12).map((t) => computeValue(t, v, r))),
    }));
  const addPrefix = (prefix) => [...'ABC'].map((name) => prefix + name);
  const [NAMED, UNNAMED] = [addPrefix(''), ['X1', 'X2', 'X3']];

  test.each([
    ...['timedelta.parquet', 'reversed.parquet', 'noleap.nc', 'stations.nc', 'records.npy'].map((name) => [
      name,
      NAMED,
      1,
    ]),
    ...['columns', 'index', 'split', 'table'].map((orient) => [`${orient}.json`, NAMED, 1]),
    ...['multi-index.parquet', 'long-ids.parquet', 'binary-ids.parquet', 'sites.nc', 'ragged.nc'].map((name) => [
      name,
      NAMED,
      2,
    ]),
    ['compound.h5', addPrefix('table/'), 1],
    ['subjects.mat', addPrefix('s.'), 2],
  ])('%s', async (name, nodes, recordingCount) => {
    expect(await readPlainSeries(readLibraryFile(name))).toEqual(buildExpected(nodes, recordingCount));
  });

  test.each([
    ['inventory/parquet-period-date.parquet', '2020-01-01', '1 day'],
    ['libraries/period-M.parquet', '2020-01-01', '1 month'],
    ['libraries/period-Y-JUN.parquet', '2019-07-01', '1 year'],
    ['libraries/period-W-WED.parquet', '2019-12-26', '1 week'],
    ['libraries/period-15min.parquet', '2020-01-01', '15 minute'],
    ['libraries/julian.nc', '2020-01-01', '1 day'],
  ])('%s starts on %s, in steps of %s', async (path, date, step) => {
    const [{ dates, clock }] = await readSeries(readFixture(path));
    expect([dates[0], `${clock.step} ${clock.unit}`]).toEqual([Date.parse(date), step]);
  });

  test('the default fill value, missing_value, valid_max, _Unsigned and ancillary_variables are applied', async () => {
    const [
      {
        columns: [a, b, c],
      },
    ] = buildExpected(NAMED, 1);
    expect(await readPlainSeries(readLibraryFile('attributes.nc'))).toEqual([
      { nodes: NAMED, columns: [a.with(0, Number.NaN), b.fill(Number.NaN, 9), c] },
    ]);
  });

  test('a grid is rejected, and each suggested --axes works', async () => {
    const bytes = readLibraryFile('grid.nc');
    const [asVariables, asRecordings] = await parseSuggestedOptions(bytes, /dimensions "time", "lat", "lon"/);
    const columns = buildExpected(NAMED, 2).flatMap((recording) => recording.columns);
    expect((await readPlainSeries(bytes, asVariables)).map((recording) => recording.columns)).toEqual([columns]);
    expect((await readPlainSeries(bytes, asRecordings)).map((recording) => recording.columns[0])).toEqual(columns);
  });

  test('recordings are keyed by their dimension', async () => {
    expect((await readSeries(readLibraryFile('sites.nc'))).map(({ keys }) => keys)).toEqual([
      { site: '1' },
      { site: '2' },
    ]);
  });

  test('each group is ordered by its own times', async () => {
    expect(await readPlainSeries(readLibraryFile('groups.h5'), { sheet: 's*/x' })).toEqual(buildExpected(UNNAMED, 2));
  });

  test.each([
    ['objects.npz', 'Excluded as pickled Python objects: "columns"; as scalars: "gain".'],
    ['sparse.mat', 'Excluded as sparse matrices: "W".'],
  ])('the other items of %s are named', async (name, expectedNote) => {
    expect(await readPlainSeries(readLibraryFile(name))).toEqual(buildExpected(UNNAMED, 1));
    expect(await collectNotes(readLibraryFile(name))).toEqual([expectedNote]);
  });
});

test.each(
  [
    [readFixture('formats/types.parquet'), /nested columns: "list"/],
    [readFixture('formats/midnight.xlsx'), /other sheets: "Sheet"/],
    [zipSync({ 'README.txt': Buffer.from('x'), 'a.csv': readInput('clean.csv') }), /other files.*"README.txt"/],
    [
      `time,variable,value,unit\n${range(24)
        .map((i) => `${i >> 1},${'AB'[i % 2]},${computeValue(i, 0)},${'gm'[i % 2]}\n`)
        .join('')}`,
      /does not use: "unit"/,
    ],
  ].map(([input, expectedNote]) => ({ input, expectedNote })),
)('an unused part is reported as $expectedNote', async ({ input, expectedNote }) => {
  expect(await collectNotes(input)).toEqual([expect.stringMatching(expectedNote)]);
});

describe('identifiers stay distinct', () => {
  const expected = createBlocks(4, 12).map((rows) => buildRecording(rows));
  const formatLongId = (index) => 2n ** 53n + BigInt(Math.floor(index / 12));
  test.each([
    ['above 2⁵³', formatLongId],
    ['with decimals', (index) => `1.${Math.floor(index / 12) + 1}`],
    ['partly numeric', (index) => ['1', '2', '3', '3b'][Math.floor(index / 12)]],
    ['in two Unicode forms', (index) => `${'abcd'[Math.floor(index / 12)]}é`.normalize(index % 2 ? 'NFC' : 'NFD')],
  ])('%s', async (_, formatId) => {
    expect(await readPlainSeries(buildCsv('subject', 48, formatId))).toEqual(expected);
  });

  test('in JSON Lines, and under an unknown name', async () => {
    const lines = range(48).map((i) => `{"id":${formatLongId(i)},"A":${computeValue(i, 0)},"B":${computeValue(i, 1)}}`);
    expect(await readPlainSeries(gzipSync(lines.join('\n')))).toEqual(expected);
    expect(await readPlainSeries(buildCsv('tank', 48, formatLongId), { subject: 'tank' })).toEqual(expected);
  });
});

test.each(['A,B\ndegC,ppm', 'A,B\nm3/s,NTU\nAvg,Max', 'degC,mbar\nA,B'])(
  'the names are found among the header rows %j',
  async (header) => {
    const text = buildCsv('', 20, () => '')
      .replaceAll(/^,/gm, '')
      .replace('A,B', header);
    expect(await readPlainSeries(text)).toEqual([buildRecording(range(20))]);
  },
);

describe('dead columns', () => {
  const text = buildCsv('K,dividend', 100, (index) => `5,${index % 40 === 7 ? index / 100 : ''}`);
  test('are excluded unless an option names them', async () => {
    expect(await readPlainSeries(text)).toEqual([buildRecording(range(100))]);
    expect(await collectNotes(text)).toEqual(['Excluded as constant: "K"; as rare events: "dividend".']);
    expect((await previewSeries(text)).columns.map(({ role }) => role)).toEqual([
      'bookkeeping',
      'bookkeeping',
      'variable',
      'variable',
    ]);
    expect((await readPlainSeries(text, { inputs: ['K'] }))[0].nodes).toEqual(['K', 'A', 'B']);
  });

  test('are kept in place if they vary in another file', async () => {
    const liveText = buildCsv('K,dividend', 100, (index) => `${computeValue(index, 2)},`);
    const { recordings } = await readFiles([toFile('a', text), toFile('b', liveText)]);
    expect(recordings.map(({ nodes, columns }) => [nodes.join(), columns[0][0]])).toEqual([
      ['K,A,B', 5],
      ['K,A,B', computeValue(0, 2)],
    ]);
  });

  test('do not count toward maxVariables', async () => {
    expect(await readSeries(text, 'f', { maxVariables: 2 })).toHaveLength(1);
    await expect(readSeries(text, 'f', { maxVariables: 1 })).rejects.toThrow('2 variables; the limit is 1');
  });
});

test('too many variables are rejected before the end of a long file is parsed', async () => {
  const formatRow = (row) => `${range(401).map((column) => computeValue(row, column) + column / 1000)}\n`;
  const bytes = Buffer.from(
    `${range(401).map((column) => `v${column}`)}\n${range(50).map(formatRow).join('').repeat(20)}1,"x"y`,
  );
  await expect(readSeries(bytes, 'f', { maxVariables: 400 })).rejects.toThrow('401 variables; the limit is 400');
  await expect(readSeries(bytes, 'f', { maxVariables: 401 })).rejects.toThrow('A quote is not closed');
});

describe("subjects' files", () => {
  test('a region of zeros is missing in those subjects, and is named', async () => {
    const { recordings, notes } = await readFiles(listFiles('region-zero'));
    const expected = await readPlainSeries(readInput('region-zero.clean.csv'));
    for (const index of [1, 4]) expected[index].columns[1].fill(Number.NaN);
    expect(recordings.map(({ nodes, columns }) => ({ nodes, columns: columns.map((column) => [...column]) }))).toEqual(
      expected,
    );
    expect(notes).toEqual([expect.stringContaining('"X2" is 0 throughout sub-02.txt, sub-05.txt')]);
    expect((await readFiles(listFiles('region-zero'), { missing: ['none'] })).recordings[1].columns[1][0]).toBe(0);
  });

  test('in one file too, but a count may be 0 throughout', async () => {
    const text = buildCsv('subject,R,count', 40, (index) =>
      index < 20 ? 's1,0,0' : `s2,${9 + computeValue(index, 2)},${index % 3}`,
    );
    expect((await readPlainSeries(text))[0].columns.slice(0, 2).map(([value]) => value)).toEqual([Number.NaN, 0]);
  });

  test('of unequal width are rejected without a header, and matched by name with one', async () => {
    await expect(readFiles(listFiles('region-dropped'))).rejects.toThrow(
      'sub-02.txt has 4, sub-05.txt has 4, but the widest has 5',
    );
    const wideFile = toFile(
      'a',
      buildCsv('C', 20, (index) => computeValue(index, 2)),
    );
    const { notes } = await readFiles([wideFile, toFile('b', readInput('clean.csv').toString().replace('C', 'D'))]);
    expect(notes).toEqual(['a and 1 more: There are no values of "D" in a. There are no values of "C" in b.']);
    await expect(
      readFiles([
        wideFile,
        toFile(
          'b',
          buildCsv('c', 20, (index) => computeValue(index, 2)),
        ),
      ]),
    ).rejects.toThrow('b has the column "c", and a has "C"');
  });
});

describe('graph files', () => {
  const readEdges = async (name, options) => {
    const { nodes, directed } = await readGraph(readInput(name), options);
    return [
      nodes.toSorted().join(''),
      directed
        .map((edge) => edge.join(''))
        .sort()
        .join(' '),
    ];
  };
  test.each([
    ['causal-learn-self-loop.csv', 'PQR', 'PQ QQ QR'],
    ['dot-lag.dot', 'AB', 'AA AB BA'],
    ['dot-lag-laidout.dot', 'AB', 'AA AB BA'],
    ['solve-one-graph.json', 'ABCDE', 'AC BA BB BD BE CE DA DB ED EE'],
  ])('%s', async (name, nodes, edges) => {
    expect(await readEdges(name)).toEqual([nodes, edges]);
  });

  test('a table that fits two formats is rejected with the options that decide', async () => {
    await expect(readEdges('nx-int3w.edgelist')).rejects.toThrow(/--from csv.*--from matrix/);
    expect(await readEdges('nx-int3w.edgelist', { from: 'csv' })).toEqual(['012', '01 12 20']);
    await expect(readGraph(',P,Q\nP,1,-1\nQ,1,0')).rejects.toThrow(/edge types or weights.*--from matrix/);
  });
});

test('an event of type n/a is named', async () => {
  const events = toFile('events.tsv', 'onset\tduration\ttrial_type\n2\t1\tgo\n8\t1\tn/a\n');
  expect(await readEvents(await events.bytes())).toHaveLength(1);
  const { notes } = await readFiles([toFile('scan', readInput('clean.csv'))], { events: [events], tr: 2 });
  expect(notes).toContainEqual(expect.stringMatching(/^events.tsv: .*n\/a: line 3\./));
});

test.each(['#DIV/0!', '#NAME?', '#¡VALOR!'])(
  '%s is missing in a series, but invalid in a structural matrix',
  async (cell) => {
    const [{ columns }] = await readPlainSeries(`A,B\n1.5,2\n${cell},3\n2.5,${cell}\n4,7\n`);
    expect(columns).toEqual([
      [1.5, Number.NaN, 2.5, 4],
      [2, 3, Number.NaN, 7],
    ]);
    await expect(readStructure(`0,1,2\n1,0,${cell}\n2,5,0`)).rejects.toThrow('line 2');
  },
);

test('spellings of a group that differ in Unicode form, case or a final period are one group', async () => {
  const labels = ['témoin', 'témoin'.normalize('NFD'), 'Témoin.', 'ｔémoin'];
  const table = `participant_id,group\n${labels.map((label, index) => `sub-${index},${label}\n`).join('')}`;
  const participants = await readParticipants(
    table,
    'f',
    range(4).map((index) => ({ name: `sub-${index}` })),
    'group',
  );
  expect(participants.map(({ value }) => value)).toEqual(labels.map(() => 'témoin'));
});
