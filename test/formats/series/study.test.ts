import { Matrix, solve } from 'ml-matrix';
import { expect, test } from 'vitest';
import { readAllSeries, readSeries } from '../../../src/formats/series/read.ts';
import { readConfounds, readEvents, readParticipants, readRegions } from '../../../src/formats/study/index.ts';
import { createTempDirectory, runMsl } from '../../support/command.ts';
import { range } from './support.ts';

const VOLUME_COUNT = 80;
const generateSignal = (seed) => range(VOLUME_COUNT).map((index) => Math.sin(seed + (index + seed) ** 2 * 1.7));
const formatTsv = (columns) =>
  [Object.keys(columns), ...range(VOLUME_COUNT).map((index) => Object.values(columns).map((column) => column[index]))]
    .map((row) => row.join('\t'))
    .join('\n');
const createFile = (name, text) => ({ name, bytes: async () => Buffer.from(text) });
const BOLD = { A: generateSignal(1), B: generateSignal(2) };
const EVENTS =
  'onset\tduration\ttrial_type\tresponse_time\n10.5\t20\tface\tn/a\n60\t0\ttone\t0.4\n90\t12.3\tface\tn/a\n100\t5\tn/a\tn/a\n';
const createSpike = (volume) => range(VOLUME_COUNT).map((index) => Number(index === volume));
const CONFOUNDS = {
  global_signal: generateSignal(3),
  csf: generateSignal(4).map((x) => 16_000 + 50 * x),
  csf_derivative1: generateSignal(5),
  white_matter: generateSignal(6),
  framewise_displacement: generateSignal(7).with(0, 'n/a'),
  a_comp_cor_00: generateSignal(8),
  cosine00: range(VOLUME_COUNT).map((index) => Math.cos((Math.PI * (index + 0.5)) / VOLUME_COUNT)),
  non_steady_state_outlier00: createSpike(0),
  trans_x: generateSignal(9).map((x) => 1e-4 * x),
  trans_x_derivative1_power2: generateSignal(10).with(0, 'n/a'),
  motion_outlier00: createSpike(30),
  motion_outlier01: createSpike(31),
};

test('events become inputs, and match a numerical convolution', async () => {
  const computeFactorial = (n) => (n ? n * computeFactorial(n - 1) : 1);
  const computeHrf = (t) =>
    t > 0 ? 1.2 * Math.exp(-t) * (t ** 5 / computeFactorial(5) - t ** 15 / computeFactorial(15) / 6) : 0;
  const convolveBlock = (t, onset, duration) =>
    range(2000).reduce(
      (sum, index) => sum + (computeHrf(t - onset - ((index + 0.5) * duration) / 2000) * duration) / 2000,
      0,
    );
  const text = formatTsv({ A: BOLD.A.with(0, 'n/a'), B: BOLD.B.with(0, 'n/a') });
  const [{ nodes, inputs, columns }] = await readAllSeries([createFile('bold.tsv', text)], {
    events: [createFile('e.tsv', EVENTS)],
    tr: 2,
  });
  expect([nodes, inputs]).toEqual([
    ['A', 'B', 'face', 'tone'],
    ['face', 'tone'],
  ]);
  for (const row of range(VOLUME_COUNT - 1)) {
    const time = 2 * (row + 1);
    expect(columns[2][row]).toBeCloseTo(convolveBlock(time, 10.5, 20) + convolveBlock(time, 90, 12.3), 4);
    expect(columns[3][row]).toBeCloseTo(computeHrf(time - 60), 8);
  }
});

test.each([
  [EVENTS, {}, /need the repetition time.*--tr/],
  [EVENTS, { tr: 2000 }, /--tr is in seconds/],
  ['onset,duration\n10000,500\n20000,500', { tr: 2 }, /after the scan ends.*in seconds/],
  ['onset,duration\n1,2\nsoon,2', { tr: 2 }, /e.tsv, line 3: "soon" is not a valid onset/],
  ['start,length\n1,2', { tr: 2 }, /no header with "onset"/],
])('invalid events are rejected %#', async (text, options, expectedMessage) => {
  await expect(
    readAllSeries([createFile('b', formatTsv(BOLD))], { events: [createFile('e.tsv', text)], ...options }),
  ).rejects.toThrow(expectedMessage);
});

test('events are rejected if empty rows make the volume indices unknown', async () => {
  const scan = createFile('b', formatTsv({ A: BOLD.A.with(9, '').with(10, ''), B: BOLD.B.with(9, '').with(10, '') }));
  await expect(readAllSeries([scan], { events: [createFile('e', EVENTS)], tr: 2 })).rejects.toThrow(/Write n\/a/);
});

test('events are read from a spreadsheet export', async () => {
  expect(await readEvents('Run 1\r\nOnset;Duration;Trial type\r\n1,5;2,25;go\r\n')).toEqual([
    { onset: 1.5, duration: 2.25, type: 'go', amplitude: 1 },
  ]);
});

test('confounds are regressed out of the uncensored volumes, whose times are preserved', async () => {
  const names = ['csf', 'white_matter', 'cosine00', 'trans_x', 'trans_x_derivative1_power2'];
  expect((await readConfounds(formatTsv(CONFOUNDS))).names).toEqual(names);
  const text = formatTsv({ ...BOLD, B: BOLD.B.with(7, 'n/a') });
  const [{ columns, times }] = await readAllSeries([createFile('b', text)], {
    confounds: [createFile('c', formatTsv(CONFOUNDS))],
  });
  const retainedVolumes = range(VOLUME_COUNT).filter((index) => ![0, 30, 31].includes(index));
  expect(times).toEqual(retainedVolumes.map((index) => index - 1));
  for (const [column, rawValues, rows] of [
    [columns[0], BOLD.A, retainedVolumes],
    [columns[1], BOLD.B, retainedVolumes.filter((index) => index !== 7)],
  ]) {
    const design = new Matrix(rows.map((index) => [1, ...names.map((name) => CONFOUNDS[name][index])]));
    const y = Matrix.columnVector(rows.map((index) => rawValues[index]));
    const expected = Matrix.sub(y, design.mmul(solve(design, y)))
      .add(y.mean())
      .to1DArray();
    expect([...column].filter(Number.isFinite)).toEqual(expected.map((x) => expect.closeTo(x, 8)));
  }
});

test('other regressors may be chosen, and all columns of a plain table are used', async () => {
  expect((await readConfounds(formatTsv(CONFOUNDS), 'c', { regressors: ['global_signal,a_comp*'] })).names).toEqual([
    'global_signal',
    'a_comp_cor_00',
  ]);
  expect((await readConfounds(formatTsv(BOLD).replace(/.*\n/, ''))).names).toEqual(['X1', 'X2']);
  const truncatedFile = createFile('c', formatTsv(CONFOUNDS).replace(/\n.*$/, ''));
  await expect(readAllSeries([createFile('b', formatTsv(BOLD))], { confounds: [truncatedFile] })).rejects.toThrow(
    /80 volumes, but its confounds have 79/,
  );
});

test('scans are matched to files by BIDS names, or else by order', async () => {
  const createEventsFile = (name, type) => createFile(name, `onset,duration,trial_type\n4,10,${type}`);
  const readActiveInputs = async (scans, files) => {
    const recordings = await readAllSeries(
      scans.map((name) => createFile(name, formatTsv(BOLD))),
      { events: files, tr: 2 },
    );
    return recordings.map(({ nodes, columns }) =>
      nodes.filter((_, index) => index > 1 && columns[index].some(Boolean)).join(),
    );
  };
  const scans = ['sub-01_task-a_run-1_bold.tsv', 'sub-10_task-a_run-1_bold.tsv'];
  const eventFiles = [
    createEventsFile('sub-10_task-a_run-01_events.tsv', 'q'),
    createEventsFile('sub-01_task-a_run-01_events.tsv', 'p'),
  ];
  expect(await readActiveInputs(scans, eventFiles)).toEqual(['p', 'q']);
  expect(await readActiveInputs(scans, [createEventsFile('task-a_events.tsv', 'r'), eventFiles[0]])).toEqual([
    'r',
    'q',
  ]);
  expect(await readActiveInputs(['x.tsv', 'y.tsv'], eventFiles)).toEqual(['q', 'p']);
  await expect(readActiveInputs(scans, [eventFiles[0]])).rejects.toThrow(/sub-01.*none matches this scan/);
  const twoScans = ['x', 'y'].map((name) => createFile(name, formatTsv(BOLD)));
  await expect(readAllSeries(twoScans, { confounds: [createFile('c', formatTsv(CONFOUNDS))] })).rejects.toThrow(
    /y: .*none matches this scan/,
  );
});

test('the command takes events and confounds', () => {
  const cwd = createTempDirectory({ 'b.tsv': formatTsv(BOLD), 'e.tsv': EVENTS, 'c.tsv': formatTsv(CONFOUNDS) });
  const { stdout, stderr } = runMsl('estimate b.tsv --events e.tsv --tr 2 --confounds c.tsv --json'.split(' '), {
    cwd,
  });
  expect(stderr).toMatch(/5 confounds are regressed out.*4% of the volumes/s);
  expect(JSON.parse(stdout)).toMatchObject({ nodes: ['A', 'B', 'face', 'tone'], samples: VOLUME_COUNT - 5 });
});

test('participants are found by a column of subjects or by file name', async () => {
  const table = 'participant_id\tage\tgroup\nsub-01\t30\tcontrol\nsub-02\t41\tpatient\nsub-x7\t29\tn/a\n';
  const pooled = await readSeries(
    formatTsv({ subject: range(VOLUME_COUNT).map((index) => (index < 40 ? 2 : 1)), ...BOLD }),
  );
  const recordings = [...pooled, { name: 'data/sub-x7_bold.tsv' }, { name: 'sub02.csv' }];
  expect((await readParticipants(table, 'p', recordings, 'group')).map(({ value }) => value)).toEqual([
    'patient',
    'control',
    undefined,
    'patient',
  ]);
  expect(await readParticipants('ID;Group\n1;Control\n2;control', 'p', [{ name: 'sub-02' }], 'group')).toEqual([
    { id: '2', value: 'Control' },
  ]);
  await expect(readParticipants(table, 'p', [{ name: 'sub-03.tsv' }], 'group')).rejects.toThrow(/no participant "3"/);
  await expect(readParticipants(table, 'p', recordings, 'arm')).rejects.toThrow(/no column "arm"/);
});

test.each([
  ['id,group\n007,a\n7,a', ['sub-7.csv'], /line 3.*"007" and "7" are ambiguous/i],
  ['id,group\n7,a', ['sub-007.csv', 'sub-7.csv'], /"007" and "7" both match/],
])('ids that differ only in leading zeros are not merged: %j', async (table, names, expectedMessage) => {
  const recordings = names.map((name) => ({ name }));
  await expect(readParticipants(table, 'p', recordings, 'group')).rejects.toThrow(expectedMessage);
});

test('regions are found by name, index or order', async () => {
  const table = 'index\tname\tnetwork\n0\tBackground\tn/a\n11\tV1\tVisual\n12\t7Networks_LH_Default_1\tn/a\n';
  const readNetworks = async (nodes) => (await readRegions(table, 'r', nodes)).map(({ network }) => network);
  expect(await readNetworks(['7Networks_LH_Default_1', 'V1', 'face'])).toEqual(['Default', 'Visual', undefined]);
  expect(await readNetworks(['12', '11'])).toEqual(['Default', 'Visual']);
  expect(await readNetworks(['X1', 'X2'])).toEqual(['Visual', 'Default']);
  const mixedCaseRegions = await readRegions('name,network\nV1,Visual\nMT,visual\n', 'r', ['V1', 'MT']);
  expect(mixedCaseRegions.map(({ network }) => network)).toEqual(['Visual', 'Visual']);
  await expect(readNetworks(['X1', 'X2', 'X3'])).rejects.toThrow(/2 regions, but the series has 3/);
  await expect(readNetworks(['a', 'b'])).rejects.toThrow(/"a", are not in the table/);
});
