import { decodeWeekCodes, resolveDateCenturies } from '../calendars.ts';
import { computeDayStart, DAY_MS } from '../dates.ts';
import type { Column, Sheet } from '../sheet.ts';
import { inferTimeGrid, type Unit } from '../time-grid.ts';
import { computeRange, getSortedDistinct, hasOnlyIntegers } from './column-statistics.ts';
import { getDateComponent, hasTimeLikeName, normalizeName, parseUnitMs } from './name-patterns.ts';

/** Returns milliseconds, or NaN if `value` is invalid in this format. */
type TimestampDecoder = (value: number) => number;

const extractDigits = (value: number, lowestPower: number, digitCount: number): number =>
  Math.floor(value / 10 ** lowestPower) % 10 ** digitCount;
const restrictToPlausibleYears = (year: number, time: number): number =>
  year >= 1700 && year <= 2200 ? time : Number.NaN;
const computeMonthStart = (year: number, month: number): number =>
  restrictToPlausibleYears(year, computeDayStart(year, month, 1));

const decodeHhmmss: TimestampDecoder = (value) =>
  value >= 0 && value <= 240_000 && extractDigits(value, 2, 2) < 60 && extractDigits(value, 0, 2) < 60
    ? 1000 * (3600 * extractDigits(value, 4, 2) + 60 * extractDigits(value, 2, 2) + extractDigits(value, 0, 2))
    : Number.NaN;
const decodeHhmm: TimestampDecoder = (value) => decodeHhmmss(100 * value);
const decodeYymmdd: TimestampDecoder = (value) =>
  computeDayStart(Math.floor(value / 1e4), extractDigits(value, 2, 2), extractDigits(value, 0, 2));
const decodeYyyymmdd: TimestampDecoder = (value) =>
  restrictToPlausibleYears(Math.floor(value / 1e4), decodeYymmdd(value));
const createDateTimeDecoder =
  (digitCount: number): TimestampDecoder =>
  (value) =>
    decodeYyyymmdd(Math.floor(value / 10 ** digitCount)) +
    decodeHhmmss(extractDigits(value, 0, digitCount) * 10 ** (6 - digitCount));
const decodeYyyymm: TimestampDecoder = (value) => computeMonthStart(Math.floor(value / 100), value % 100);
const decodeYyyyq: TimestampDecoder = (value) => computeMonthStart(Math.floor(value / 10), 3 * (value % 10) - 2);
/** Only validates: `decodeWeekCodes` needs the whole column. */
const decodeYyyyww: TimestampDecoder = (value) =>
  value % 100 <= 53 ? restrictToPlausibleYears(Math.floor(value / 100), value) : Number.NaN;
const decodeYyyyddd: TimestampDecoder = (value) =>
  value % 1000 <= 366 ? computeMonthStart(Math.floor(value / 1000), 1) + ((value % 1000) - 1) * DAY_MS : Number.NaN;
/** 1974.3 for a third quarter, or 1974.11 for November. */
const createDecimalDecoder =
  (scale: number, decoder: TimestampDecoder): TimestampDecoder =>
  (value) =>
    Math.abs(value * scale - Math.round(value * scale)) < 1e-6 ? decoder(Math.round(value * scale)) : Number.NaN;
const createEpochDecoder =
  (low: number, high: number, unitMs: number, unixEpochValue = 0): TimestampDecoder =>
  (value) =>
    value >= low && value <= high ? (value - unixEpochValue) * unitMs : Number.NaN;

/** A measured variable is unlikely to be a valid timestamp of eight or more digits in every row. */
const LONG_DECODERS = [decodeYyyymmdd, createDateTimeDecoder(2), createDateTimeDecoder(4), createDateTimeDecoder(6)];
const UNIX_DECODERS = [1000, 1, 1e-3, 1e-6].map((unitMs) => createEpochDecoder(3e11 / unitMs, 4e12 / unitMs, unitMs));
const decodeExcelDays = createEpochDecoder(10_000, 70_000, DAY_MS, 25_569);
const decodeMatlabDays = createEpochDecoder(650_000, 780_000, DAY_MS, 719_529);
type ComponentRange = [component: Unit, low: number, high: number];
const [YEAR, MONTH, DAY, DAY_OF_YEAR, ...TIME_OF_DAY]: ComponentRange[] = [
  ['year', 1700, 2200],
  ['month', 1, 12],
  ['day', 1, 31],
  ['day', 1, 366],
  // Data loggers also write the hour as hhmm.
  ['hour', 0, 2400],
  ['minute', 0, 59],
  ['second', 0, 60],
];
const DAY_PARTS = ['morning', 'am', 'noon', 'midday', 'afternoon', 'pm', 'evening', 'night'];

/** Decodes `values` with the first of `decoders` that accepts every cell. */
function decodeColumn(values: Float64Array, decoders: TimestampDecoder[]): Float64Array | undefined {
  const decoder = decoders.find((decode) =>
    values.every((value) => Number.isNaN(value) || !Number.isNaN(decode(value))),
  );
  if (decoder === decodeYyyyww) return decodeWeekCodes(values);
  return decoder === decodeYymmdd ? resolveDateCenturies(values.map(decoder)) : decoder && values.map(decoder);
}

function decodeNumericDates(column: Column, isFirstColumn: boolean): Float64Array | undefined {
  const { values } = column;
  const name = normalizeName(column);
  const isNamedAsTime = hasTimeLikeName(column);
  const minValue = isNamedAsTime ? 100 : 170_000;
  if (values.some((value) => value < minValue)) return;
  const [low, high] = computeRange(values);
  if (!(low < high)) return;
  const isInteger = hasOnlyIntegers(values);
  const longDates = isInteger ? decodeColumn(values, LONG_DECODERS) : undefined;
  if (longDates || !(isNamedAsTime || isFirstColumn)) return longDates;
  const shortDecoders = isInteger
    ? [...(/week/.test(name) ? [decodeYyyyww] : []), decodeYyyymm, decodeYyyyq, decodeYyyyddd]
    : [createDecimalDecoder(10, decodeYyyyq), createDecimalDecoder(100, decodeYyyymm)];
  if (isInteger && /date|yymmdd/.test(name)) shortDecoders.push(decodeYymmdd);
  if (isInteger && isNamedAsTime) shortDecoders.push(decodeYyyyww);
  const distinctValues = getSortedDistinct(values);
  // 2001, 2002, 2003 stay plain numbers: an encoded date is recognized by its jump at each new year.
  const countUnitSteps = (times: Float64Array): number => {
    const { countSteps } = inferTimeGrid([times], times !== distinctValues);
    return times.filter((time, index) => index > 0 && countSteps(time - times[index - 1]) === 1).length;
  };
  const timestamps = decodeColumn(distinctValues, shortDecoders)?.sort();
  if (timestamps && countUnitSteps(timestamps) >= countUnitSteps(distinctValues) + Number(!isNamedAsTime))
    return decodeColumn(values, shortDecoders);
  if (!isNamedAsTime || getDateComponent(column)) return;
  return decodeColumn(values, [
    ...(parseUnitMs(column) ? [] : UNIX_DECODERS),
    ...(/date/.test(name) ? [decodeExcelDays, decodeMatlabDays] : []),
  ]);
}

/**
 * Decodes 2350, 0, 10 as times of day if that is more uniform, or if many distinct minutes occur and none exceeds 59.
 */
function decodeNumericTimesOfDay(column: Column, hasDays: boolean, isFirstColumn: boolean): Float64Array | undefined {
  const { values } = column;
  const name = normalizeName(column);
  const hasClockName =
    column.dateComponent === 'hour' ||
    /^(?:time|clock|hour|hr|hhmm(?:ss)?|hourmin|hrmn|timeofday|utc|gmt)(?:utc|local)?$/.test(name);
  if (!hasClockName && !isFirstColumn) return;
  if (parseUnitMs(column) && !getDateComponent(column) && name !== 'hr') return;
  const timesOfDay =
    hasOnlyIntegers(values) && computeRange(values)[1] >= 100
      ? decodeColumn(values, [decodeHhmm, decodeHhmmss])
      : undefined;
  if (!timesOfDay || name.startsWith('hhmm')) return timesOfDay;
  const countDistinctIntervals = (times: Float64Array, period: number): number =>
    new Set(
      times
        .subarray(1, 5000)
        .map((time, index) => (time < times[index] ? time - times[index] + period : time - times[index])),
    ).size;
  const uniformityGain = countDistinctIntervals(values, 0) - countDistinctIntervals(timesOfDay, DAY_MS);
  if (!hasClockName)
    return uniformityGain > 0 && countDistinctIntervals(timesOfDay, DAY_MS) === 1 ? timesOfDay : undefined;
  const hasManyMinutes = new Set(values.subarray(0, 5000).map((value) => value % 100)).size >= 15;
  return uniformityGain > 0 ||
    hasManyMinutes ||
    (uniformityGain === 0 && hasDays && computeRange(timesOfDay)[1] > DAY_MS / 2)
    ? timesOfDay
    : undefined;
}

/**
 * Counts the leading columns that lie in `ranges` and keep the rows in order, up to the first that makes most rows
 * distinct. `isComplete` is true if one does.
 */
function matchComponents(columns: Column[], ranges: ComponentRange[]): { count: number; isComplete: boolean } {
  const directions = new Int8Array(columns[0].values.length - 1);
  for (const [count, [, low, high]] of ranges.entries()) {
    const values = columns[count]?.kind === 'number' ? columns[count].values : undefined;
    if (!values?.every((value) => Number.isInteger(value) && value >= low && value <= high))
      return { count, isComplete: false };
    const counts = [0, 0, 0];
    for (let row = 0; row < directions.length; row++) {
      directions[row] ||= Math.sign(values[row + 1] - values[row]);
      counts[directions[row] + 1]++;
    }
    const [decreaseCount, repeatCount, increaseCount] = counts;
    if (Math.min(decreaseCount, increaseCount) > 0.1 * directions.length) return { count, isComplete: false };
    if (repeatCount < 0.2 * directions.length) return { count: count + 1, isComplete: true };
  }
  return { count: ranges.length, isComplete: false };
}

/** Without a header, marks the leading columns that form a date and a time of day. */
function markDateComponents(columns: Column[]): Column[] {
  const [year, dayOfYear, month, day] = columns.map(({ values }) => values);
  const hasBothDays = day?.every(
    (value, row) =>
      computeDayStart(year[row], month[row], value) ===
      computeDayStart(year[row], 1, 1) + (dayOfYear[row] - 1) * DAY_MS,
  );
  const dateLayouts = hasBothDays
    ? [[YEAR, DAY_OF_YEAR, MONTH, DAY]]
    : [
        [YEAR, MONTH, DAY],
        [YEAR, DAY_OF_YEAR],
      ];
  const matches = dateLayouts
    .map((dateRanges) => [...dateRanges, ...TIME_OF_DAY])
    .map((ranges) => ({ ranges, ...matchComponents(columns, ranges) }));
  const { ranges, count } = matches.find(({ isComplete }) => isComplete) ?? matches[0];
  const markedCount = hasBothDays ? Math.max(count, 4) : count;
  return columns.map((column, index) =>
    markedCount > 1 && index < markedCount ? { ...column, dateComponent: ranges[index][0] } : column,
  );
}

/** Decodes dates and times of day stored as numbers or words. */
export function decodeTimestamps(sheet: Sheet, isForcedVariable: (column: Column) => boolean): Sheet {
  const isHeaderless = sheet.isHeaderless && !isForcedVariable(sheet.columns[0]);
  const decodedColumns = (isHeaderless ? markDateComponents(sheet.columns) : sheet.columns).map(
    (column, index): Column => {
      const { kind, values, labels } = column;
      if (isForcedVariable(column) || column.unitMs) return column;
      if (labels && labels.length > 1 && labels.every((label) => DAY_PARTS.includes(label.toLowerCase()))) {
        const order = labels.map((label) => DAY_PARTS.indexOf(label.toLowerCase()));
        const ranks = order.map((dayPartIndex) => order.filter((otherIndex) => otherIndex < dayPartIndex).length);
        return { name: column.name, kind: 'number', values: values.map((value) => ranks[value]), role: 'time' };
      }
      const dates = kind === 'number' ? decodeNumericDates(column, index === 0) : undefined;
      if (!dates) return column;
      // Unix times are UTC. Digit strings such as 202403011200 are local.
      const isUtc = UNIX_DECODERS.some((decode) => decode(values[0]) === dates[0]);
      return { ...column, kind: 'date', values: dates, isUtc };
    },
  );
  const hasDays = decodedColumns.some((column) => column.kind === 'date' || getDateComponent(column) === 'day');
  const columns = decodedColumns.map((column, index): Column => {
    const timesOfDay =
      column.kind === 'number' && !isForcedVariable(column) && !column.unitMs
        ? decodeNumericTimesOfDay(column, hasDays, index === 0)
        : undefined;
    return timesOfDay ? { ...column, kind: 'clock', values: timesOfDay } : column;
  });
  return { ...sheet, columns };
}
