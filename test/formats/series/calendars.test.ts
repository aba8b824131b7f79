import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  buildCsv,
  buildRecording,
  collectNotes,
  padTwoDigits,
  parseSuggestedOptions,
  range,
  readPlainSeries,
} from './support.ts';

const ROW_COUNT = 130;
const EXPECTED = [buildRecording(range(ROW_COUNT))];
const numRuns = Number(process.env.TEST_RUNS ?? 25);

/** Asserts that the rows are read in order and one step apart, whether the file is oldest or newest first. */
async function expectUniformOrder(header, formatPrefix, isReversed) {
  const [headerLine, ...lines] = buildCsv(header, ROW_COUNT, formatPrefix).trimEnd().split('\n');
  expect(await readPlainSeries([headerLine, ...(isReversed ? lines.reverse() : lines)].join('\n'))).toEqual(EXPECTED);
}

test('two-digit years continue across any century boundary', async () => {
  const formats = [
    ['date', (year, month) => `${month}/01/${year}`],
    ['date', (year, month) => `15.${month}.${year}`],
    ['date', (year, month) => `${year}-${month}-01`],
    ['yr,month', (year, month) => `${year},${month}`],
  ];
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...formats),
      fc.constantFrom(12, 60, 65, 95),
      fc.boolean(),
      ([header, format], firstYear, isReversed) =>
        expectUniformOrder(
          header,
          (index) => format(padTwoDigits((firstYear + Math.floor(index / 12)) % 100), padTwoDigits((index % 12) + 1)),
          isReversed,
        ),
    ),
    { numRuns },
  );
});

test('two-digit years may span more than a century', () =>
  expectUniformOrder('date', (index) => `31/12/${padTwoDigits((90 + index) % 100)}`));

test('week numbers are uniform in every convention', async () => {
  const conventions = {
    iso: (date) => [date.yearOfWeek, date.weekOfYear],
    calendarYearWithIsoWeek: (date) => [date.year, date.weekOfYear],
    mmwr: (date) =>
      ((wednesday) => [wednesday.year, Math.ceil(wednesday.dayOfYear / 7)])(
        date.add({ days: 3 - (date.dayOfWeek % 7) }),
      ),
    strftime: (date) => [date.year, Math.floor((date.dayOfYear + 7 - date.dayOfWeek) / 7)],
  };
  const formats = [
    ['year,week', (year, week) => `${year},${week}`],
    ['epiweek', (year, week) => 100 * year + week],
    ['when', (year, week) => `${year}-W${padTwoDigits(week)}`],
  ];
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(conventions)),
      fc.constantFrom(...formats),
      fc.nat(8000),
      fc.boolean(),
      (convention, [header, format], dayOffset, isReversed) => {
        const start = Temporal.PlainDate.from('2000-01-01').add({ days: dayOffset });
        return expectUniformOrder(
          header,
          (index) => format(...conventions[convention](start.add({ weeks: index }))),
          isReversed,
        );
      },
    ),
    { numRuns: 3 * numRuns },
  );
});

test('local times are uniform across a clock change', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom('Europe/Paris', 'Europe/Lisbon', 'America/Denver', 'Australia/Melbourne'),
      fc.record({ year: fc.integer({ min: 1996, max: 2025 }), month: fc.constantFrom(1, 7) }),
      fc.constantFrom(1, 10, 30, 60, 120),
      fc.integer({ min: 1, max: ROW_COUNT - 1 }),
      fc.boolean(),
      (timeZone, yearMonth, minutes, changeIndex, isReversed) => {
        const change = Temporal.ZonedDateTime.from({ ...yearMonth, day: 1, timeZone }).getTimeZoneTransition('next');
        const formatTime = (index) => change.add({ minutes: minutes * (index - changeIndex) }).toPlainDateTime();
        return expectUniformOrder('time', formatTime, isReversed);
      },
    ),
    { numRuns },
  );
});

test.each([
  ['on an ordinary night', '2024-05-12', 'time', ''],
  ['under a UTC name', '2024-03-31', 'time_utc', ''],
  ['with an offset', '2024-03-31', 'time', 'Z'],
])('a skipped hour %s is a gap', async (_, day, header, suffix) => {
  const hours = range(ROW_COUNT).map((index) => index + Number(index > 1));
  const text = buildCsv(
    header,
    ROW_COUNT,
    (index) => Temporal.PlainDateTime.from(day).add({ hours: hours[index] }).toString() + suffix,
  );
  expect(await readPlainSeries(text)).toEqual([buildRecording(range(ROW_COUNT), hours)]);
  expect((await collectNotes(text))[0]).not.toContain('daylight');
});

test.each([
  ['elapsed', (index) => `${index} days`],
  ['elapsed', (index) => `${(index >> 2) - 3} days +${padTwoDigits(6 * (index % 4))}:00:00`],
  ['time', (index) => `${padTwoDigits(1 + Math.floor(index / 24))}MAR2024:${padTwoDigits(index % 24)}:00:00`],
])('durations and SAS timestamps are uniform: %s %#', (header, formatPrefix) =>
  expectUniformOrder(header, formatPrefix, true),
);

test.each(['date', 'k'])('unknown timestamps under %s are rejected, and the suggested option works', async (header) => {
  const text = buildCsv(header, ROW_COUNT, (index) => `${1990 + Math.floor(index / 12)}年${(index % 12) + 1}月`);
  const [options] = await parseSuggestedOptions(text, /may be the time, but "1990年1月" at line 2/);
  expect(await readPlainSeries(text, options)).toEqual(EXPECTED);
});
