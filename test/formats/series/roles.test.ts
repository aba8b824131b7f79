import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { previewSeries, readSeries } from '../../../src/formats/series/read.ts';
import {
  buildCsv,
  buildRecording,
  collectNotes,
  computeValue,
  createBlocks,
  formatDay,
  padTwoDigits,
  parseSuggestedOptions,
  range,
  readPlainSeries,
} from './support.ts';

const ROW_COUNT = 48;
const SINGLE_RECORDING = [buildRecording(range(ROW_COUNT))];
const formatDayOfHour = (index) => `${formatDay(Math.floor(index / 24))}`;
const getYearMonth = (index) => [2000 + Math.floor(index / 12), (index % 12) + 1];
const removeHyphens = (text) => text.replaceAll('-', '');
const computeNoise = (index) => Math.abs(computeValue(index, 2)) + ((index * index) % 7) / 100;

describe('the step and unit of a uniformly sampled recording are inferred', () => {
  test.each([
    ['when', (index) => removeHyphens(formatDay(index)), '1 day'],
    ['k', (index) => `${removeHyphens(formatDayOfHour(index))}${padTwoDigits(index % 24)}`, '1 hour'],
    [
      'TIMESTAMP_START',
      (index) => `${removeHyphens(formatDayOfHour(index >> 1))}${padTwoDigits(index >> 1)}${index % 2 ? 30 : '00'}`,
      '30 minute',
    ],
    ['stamp', (index) => `20240101${padTwoDigits(Math.floor(index / 6))}${index % 6}000`, '10 minute'],
    ['when', (index) => `${removeHyphens(formatDayOfHour(index))}T${padTwoDigits(index % 24)}0000Z`, '1 hour'],
    ['ym', (index) => getYearMonth(index)[0] * 100 + getYearMonth(index)[1], '1 month'],
    ['k', (index) => getYearMonth(index)[0] * 100 + getYearMonth(index)[1], '1 month'],
    ['date', (index) => removeHyphens(formatDay(index + 340)).slice(2), '1 day'],
    ['period', (index) => `${1990 + (index >> 2)}.${(index % 4) + 1}`, '1 quarter'],
    ['period', (index) => `${1990 + (index >> 1)}-S${(index % 2) + 1}`, '2 quarter'],
    ['time', (index) => (1990 + index / 12).toFixed(3), '1 month'],
    ['timestamp', (index) => 1_700_000_000 + 60 * index, '1 minute'],
    ['timestamp', (index) => 1_700_000_000_000 + 20 * index, '0.02 second'],
    ['date', (index) => Date.UTC(2000, index, 1) / 864e5 + 25_569, '1 month'],
    ['date', (index) => new Date(Date.UTC(2000, index + 1, 0)).toISOString().slice(0, 10), '1 month'],
    ['date', (index) => formatDay(28 * index), '4 week'],
    ['time_ms', (index) => Math.round(index * 2.5), '0.00251064 second'],
    ['Time (min)', (index) => 5 * index + ((index * index) % 5) / 10 - (index === ROW_COUNT - 1 ? 0.4 : 0), '5 minute'],
    ['time', (index) => 100 * ((20 + (index >> 1)) % 24) + 30 * (index % 2), '30 minute'],
    ['clock', (index) => `${(6 * index) % 24}:00`, '6 hour'],
    [
      'elapsed',
      (index) => `${padTwoDigits(index >> 3)}:${((index % 8) * 7.5).toFixed(1).padStart(4, '0')}`,
      '7.5 second',
    ],
    ['year,doy,hour', (index) => `${index < 24 ? '2023,365' : '2024,1'},${index % 24}`, '1 hour'],
    ['YEAR,MO,DY,HR', (index) => `2024,${index < 24 ? '2,29' : '3,1'},${index % 24}`, '1 hour'],
    ['date,hour', (index) => `${formatDayOfHour(index)},${100 * (index % 24)}`, '1 hour'],
    [
      'year,month',
      (index) => `${index % 12 ? '' : getYearMonth(index)[0]},M${padTwoDigits(getYearMonth(index)[1])}`,
      '1 month',
    ],
    ['year,quarter', (index) => `${1990 + (index >> 2)},Q${(index % 4) + 1}`, '1 quarter'],
    [
      'month,day',
      (index) =>
        formatDay(index + 340)
          .slice(5)
          .replace('-', ','),
      '1 day',
    ],
    ['month', (index) => getYearMonth(index + 5)[1], '1 month'],
    ['week,day', (index) => `${1 + Math.floor(index / 7)},${1 + (index % 7)}`, '1 day'],
    ['date,weekday,k', (index) => `${formatDay(index)},${index % 7},${1 + (index % 5)}`, '1 day'],
    [
      'date,bedtime',
      (index) => `${formatDay(index)},${20 + (index % 4)}:${padTwoDigits((index * index) % 60)}`,
      '1 day',
    ],
    ['time', (index) => 50 * index, '50 undefined'],
    ['time', (index) => (22 + index / 4) % 24, '0.25 undefined'],
    ['time_s', (index) => (86_000 + 20 * index) % 86_400, '20 second'],
    ['k', (index) => 100 * ((20 + (index >> 1)) % 24) + 30 * (index % 2), '30 minute'],
    ['YY,MM,DD,hh,mm', (index) => `2024,3,1,${index >> 1},${30 * (index % 2)}`, '30 minute'],
    ['year,week', (index) => (index < 20 ? `2014,${34 + index}` : `2015,${index - 19}`), '1 week'],
    ['date,hour', (index) => `03/0${1 + (index >> 3)}/2024,${3 * (index % 8)}`, '3 hour'],
    ['created_at', (index) => 1_700_000_000 + 60 * index, '1 minute'],
  ])('%s %#', async (header, formatPrefix, step) => {
    const text = buildCsv(header, ROW_COUNT, formatPrefix);
    expect(await readPlainSeries(text)).toEqual(SINGLE_RECORDING);
    const [{ clock }] = await readSeries(text);
    expect(`${clock.step} ${clock.unit}`).toBe(step);
  });
});

test('the calendar suggests cycles', async () => {
  const readCycles = async (formatPrefix) =>
    (await readSeries(buildCsv('when', ROW_COUNT, formatPrefix)))[0].clock.cycles;
  expect(await readCycles(formatDay)).toEqual([
    { name: 'week', steps: 7 },
    { name: 'year', steps: 365.25 },
  ]);
  expect(await readCycles((index) => formatDay(7 * index))).toEqual([{ name: 'year', steps: 52.1786 }]);
  expect(await readCycles((index) => `${formatDayOfHour(index)} ${index % 24}:00`)).toEqual([
    { name: 'day', steps: 24 },
  ]);
});

test('integer step lengths are recovered, under jitter and in any unit', async () => {
  const steps = fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 20, maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(
      steps,
      fc.constantFrom(1, 0.72, 250),
      fc.constantFrom(0, 0.02),
      async (randomSteps, unit, jitter) => {
        const times = [0];
        for (const step of [1, 2, 3, 1, 1, 4, 1, 3, ...randomSteps]) times.push(times.at(-1) + step);
        const text = buildCsv('t', times.length, (index) =>
          (7 + unit * (times[index] + jitter * Math.sin(index * index))).toFixed(4),
        );
        expect(await readPlainSeries(text)).toEqual([buildRecording(range(times.length), times)]);
      },
    ),
  );
});

test('times on no grid are fractions of the median step', async () => {
  const seconds = range(ROW_COUNT).map((index) => index + 0.45 * Math.sin(index * index) + (index > 20 ? 0.37 : 0));
  const [{ times, clock }] = await readSeries(buildCsv('time', ROW_COUNT, (index) => seconds[index]));
  for (const index of range(ROW_COUNT)) expect(times[index] * clock.step).toBeCloseTo(seconds[index], 3);
});

test('a row of missing values is a step, and working days skip the weekend', async () => {
  const text = buildCsv('when', 10, (index) => formatDay(index + 2 * Math.floor(index / 5)));
  expect(await readPlainSeries(text)).toEqual([buildRecording(range(10), [0, 1, 2, 3, 4, 7, 8, 9, 10, 11])]);
  expect(await readPlainSeries('A,B\n1.5,2\n3,1\nNA,NA\n2,7\n5,3\n')).toMatchObject([{ times: [0, 1, 3, 4] }]);
});

describe('no transition spans a night', () => {
  const expectedDiary = [buildRecording(createBlocks(8, 6).flatMap((rows, index) => (index ? [null, ...rows] : rows)))];
  const getDayIndex = (index) => Math.floor(index / 6);
  test.each([
    ['day,beep', (index) => `${getDayIndex(index) + 1},${(index % 6) + 1}`],
    ['date,prompt', (index) => `${formatDay(getDayIndex(index))},${(index % 6) + 1}`],
    ['dayno,time', (index) => `${getDayIndex(index) + 1},${9 + 2.5 * (index % 6)}`],
    ['day,obs', (index) => `${getDayIndex(index) + 1},${index + 1}`],
    ['study_day', (index) => getDayIndex(index) + 1],
    ['beep', (index) => (index % 6) + 1],
    [
      'date,part',
      (index) =>
        `${formatDay(getDayIndex(index))},${['morning', 'noon', 'midday', 'afternoon', 'evening', 'night'][index % 6]}`,
    ],
  ])('%s', async (header, formatPrefix) => {
    expect(await readPlainSeries(buildCsv(header, ROW_COUNT, formatPrefix))).toEqual(expectedDiary);
  });
});

describe('recordings are identified', () => {
  const consecutiveRecordings = createBlocks(4, 12).map((rows) => buildRecording(rows));
  const getRecordingIndex = (index) => Math.floor(index / 12);
  test.each([
    ['country,year', (index) => `${'ABCD'[getRecordingIndex(index)]}land,${1990 + (index % 12)}`],
    ['tank,year', (index) => `${[17, 4, 90, 33][getRecordingIndex(index)]},${1990 + (index % 12)}`],
    [
      'station_id,lat,age',
      (index) =>
        `${getRecordingIndex(index) + 7},${50.5 + getRecordingIndex(index)},${20 + 3 * getRecordingIndex(index)}`,
    ],
    [
      'arm,tank,time',
      (index) => `${'ab'[getRecordingIndex(index) >> 1]},${'pq'[getRecordingIndex(index) % 2]},${index % 12}`,
    ],
    ['who,age,time', (index) => `${getRecordingIndex(index) >> 1},${20 + getRecordingIndex(index)},${index % 12}`],
    ['subject,trial', (index) => `s${getRecordingIndex(index)},${index % 12}`],
    ['subject,run', (index) => `s${getRecordingIndex(index) >> 1},${getRecordingIndex(index) % 2}`],
    ['subject,time', (index) => `${index % 12 ? '' : `s${getRecordingIndex(index)}`},${index % 12}`],
    ['time', (index) => (index % 12) + getRecordingIndex(index) * getRecordingIndex(index) * 0.031],
    ['clock', (index) => `${9 + (index % 12)}:${padTwoDigits(getRecordingIndex(index) * getRecordingIndex(index))}`],
  ])('by %s', async (header, formatPrefix) => {
    expect(await readPlainSeries(buildCsv(header, ROW_COUNT, formatPrefix))).toEqual(consecutiveRecordings);
  });

  const interleavedRecordings = range(4).map((firstRow) =>
    buildRecording(range(12).map((index) => 4 * index + firstRow)),
  );
  test('when their rows are interleaved', async () => {
    const text = buildCsv('year,country', ROW_COUNT, (index) => `${1990 + (index >> 2)},${'ABCD'[index % 4]}land`);
    expect(await readPlainSeries(text)).toEqual(interleavedRecordings);
    expect((await readSeries(text))[1].keys).toEqual({ country: 'Bland' });
  });

  test('by a suggested option that preserves the subject key', async () => {
    const text = buildCsv(
      'subject,task',
      ROW_COUNT,
      (index) => `${getRecordingIndex(index) >> 1},${['rest', 'read'][getRecordingIndex(index) % 2]}`,
    );
    const [, suggestedOptions] = await parseSuggestedOptions(text, /column "task": "rest" is not a number/);
    expect(await readPlainSeries(text, suggestedOptions)).toEqual(consecutiveRecordings);
  });

  test('but days and beeps of unknown names are a diary, by the suggested option', async () => {
    const text = buildCsv('tag,messung', ROW_COUNT, (index) => `${1 + (index >> 2)},${[1, 2, 4, 5][index % 4]}`);
    const [suggestedOptions] = await parseSuggestedOptions(text, /"tag" numbers blocks of rows. If they are days/);
    const [{ columns, times }] = await readPlainSeries(text, suggestedOptions);
    expect([columns[0].slice(0, 6), times.slice(0, 4)]).toEqual([
      buildRecording([0, 1, 2, 3, null, 4]).columns[0],
      [0, 1, 3, 4],
    ]);
  });

  test('by the suggested option for an unknown name', async () => {
    const numericKeyCsv = buildCsv('tank', ROW_COUNT, (index) => getRecordingIndex(index) + 1);
    const [subject, variable, excludeOptions] = await parseSuggestedOptions(
      numericKeyCsv,
      /"tank" numbers blocks of rows/,
    );
    expect(await readPlainSeries(numericKeyCsv, subject)).toEqual(consecutiveRecordings);
    expect((await readPlainSeries(numericKeyCsv, variable)).map(({ nodes }) => nodes)).toEqual([['tank', 'A', 'B']]);
    expect(await readPlainSeries(numericKeyCsv, excludeOptions)).toEqual(SINGLE_RECORDING);

    const labelKeyCsv = buildCsv('year,tank', ROW_COUNT, (index) => `${1990 + (index >> 2)},${'pqrs'[index % 4]}`);
    const [byTank, asNames] = await parseSuggestedOptions(labelKeyCsv, /"tank" distinguishes rows with equal times/);
    expect(await readPlainSeries(labelKeyCsv, byTank)).toEqual(interleavedRecordings);
    const [values] = await parseSuggestedOptions(labelKeyCsv, /values may be in "A", "B"/, asNames);
    expect(await readPlainSeries(labelKeyCsv, { ...asNames, ...values })).toEqual([
      { nodes: [...'pqrs'], columns: interleavedRecordings.map(({ columns }) => columns[0]) },
    ]);

    const counterCsv = buildCsv('day,k', ROW_COUNT, (index) => `${index >> 2},${index % 4}`);
    const [time, subjectOptions, none] = await parseSuggestedOptions(counterCsv, /"k" increments and resets/);
    expect(await readPlainSeries(counterCsv, time)).toEqual([
      buildRecording(createBlocks(12, 4).flatMap((rows, index) => (index ? [null, ...rows] : rows))),
    ]);
    expect(await readPlainSeries(counterCsv, subjectOptions)).toEqual(interleavedRecordings);
    expect(await readPlainSeries(counterCsv, none)).toEqual(SINGLE_RECORDING);
  });
});

describe('a measured variable is retained', () => {
  const expectRetained = async (header, formatPrefix, options) => {
    const series = await readPlainSeries(buildCsv(header, ROW_COUNT, formatPrefix), options);
    expect(series.map(({ nodes, times }) => [nodes, times])).toEqual([
      [[header.split(',').at(-1), 'A', 'B'], undefined],
    ]);
  };
  test.each([
    ['hours', computeNoise],
    ['date,hours', (index) => `${formatDay(index)},${(100 + index + computeNoise(index) / 9).toFixed(2)}`],
    ['population', (index) => (100 * 1.0005 ** index).toFixed(3) * (1 + 1e-6 * Math.sin(index * index))],
    ['x', (index) => (index + computeNoise(index) / 20).toFixed(2)],
    ['T', (index) => (80 * 0.97 ** index).toFixed(2)],
    ['reaction_time', computeNoise],
    ['date,HR', (index) => `${formatDay(index)},${60 + ((index * index) % 11)}`],
    ['year,month,days', (index) => `${getYearMonth(index)},${(index * index) % 11}`],
    ['run', (index) => (index * index) % 5],
    ['treated', (index) => Number(index > 20)],
    ['stimulus', (index) => (index >> 2) % 2],
    ['gdp', (index) => 200_000 + 37 * index + ((index * index) % 11)],
    ['date,cases', (index) => `${formatDay(index)},${Math.floor(Math.sqrt(index + 9))}`],
  ])('%s', (header, formatPrefix) => expectRetained(header, formatPrefix));

  test('by the suggested option, alongside a true time column', async () => {
    const formatPrefix = (index) => `${formatDay(index)},${computeNoise(index)}`;
    const [suggestedOptions] = await parseSuggestedOptions(
      buildCsv('date,time', ROW_COUNT, formatPrefix),
      /"time" is named like a time/,
    );
    await expectRetained('date,time', formatPrefix, suggestedOptions);
  });

  test('if an option selects it', async () => {
    await expectRetained('dose', (index) => 2 * index, { columns: ['dose,A,B'] });
    await expectRetained('time', (index) => index, { roles: { time: 'variable' } });
    await expectRetained('run', (index) => index >> 3, { inputs: ['run'] });
  });
});

test('an input is kept although --columns omits it, and yes and no are numbers', async () => {
  const text = buildCsv('task', ROW_COUNT, (index) => (index % 8 < 4 ? 'yes' : 'no'));
  expect(await readPlainSeries(text, { columns: ['B'], inputs: ['task'] })).toEqual([
    {
      nodes: ['B', 'task'],
      columns: [SINGLE_RECORDING[0].columns[1], range(ROW_COUNT).map((index) => Number(index % 8 < 4))],
    },
  ]);
});

test('shuffled rows are sorted', async () => {
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(range(ROW_COUNT), { minLength: ROW_COUNT }), async (order) => {
      for (const [header, formatPrefix] of [
        ['time', (index) => 0.5 * index],
        ['when', formatDay],
        ['year,month', getYearMonth],
      ]) {
        const [names, ...lines] = buildCsv(header, ROW_COUNT, formatPrefix).split('\n');
        expect(await readPlainSeries([names, ...order.map((index) => lines[index])].join('\n'))).toEqual(
          SINGLE_RECORDING,
        );
      }
    }),
    { numRuns: 30 },
  );
});

test('an unknown missing-value token is handled by the suggested options', async () => {
  const text = buildCsv('when', ROW_COUNT, formatDay).replace(`,${computeValue(3, 0)},`, ',Ice,');
  const [missing, exclude] = await parseSuggestedOptions(text, /line \d+, column "A": "Ice" is not a number/);
  expect((await readPlainSeries(text, missing))[0].columns[0].filter(Number.isNaN)).toHaveLength(1);
  expect((await readPlainSeries(text, exclude))[0].nodes).toEqual(['B']);
});

test('one note describes how the file was read, and a plain file has none', async () => {
  expect(
    await collectNotes(buildCsv('id,sex,when', ROW_COUNT, (index) => `${index >> 4},m,${formatDay(index % 16)}`)),
  ).toEqual([
    'Time is "when", in steps of 1 day. There are 3 recordings, identified by "id". Excluded as non-variable columns: "sex".',
  ]);
  expect(await collectNotes(buildCsv('C', ROW_COUNT, computeNoise))).toEqual([]);
});

test('a preview returns the roles even if reading fails, and the roles option resolves the error', async () => {
  const text = buildCsv('tank,remarks', ROW_COUNT, (index) => `${(index >> 3) + 1},${index === 1 ? 'leak' : ''}`);
  const failedPreview = await previewSeries(text);
  expect(failedPreview).toMatchObject({ rows: ROW_COUNT, recordings: 0, problem: expect.stringContaining('"tank"') });
  expect(failedPreview.columns[1]).toEqual({
    name: 'remarks',
    role: 'bookkeeping',
    cells: ['', 'leak', '', '', '', '', '', ''],
  });
  const resolvedPreview = await previewSeries(text, 'f', { roles: { tank: 'recording', B: 'input', absent: 'time' } });
  expect(resolvedPreview.columns.map(({ role }) => role)).toEqual(['recording', 'bookkeeping', 'variable', 'input']);
  expect([resolvedPreview.recordings, resolvedPreview.problem]).toEqual([6, undefined]);
});

test('separate date and time columns yield the date of each row', async () => {
  const [{ dates }] = await readSeries(
    buildCsv('date,time', ROW_COUNT, (index) => `${formatDayOfHour(index)},${index % 24}:00`),
  );
  expect([...dates]).toEqual(range(ROW_COUNT).map((index) => Date.UTC(2024, 0, 1, index)));
});
