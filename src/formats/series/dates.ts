export const DAY_MS = 86_400_000;

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH_NAME = new RegExp(
  `(?<![a-z])(${MONTHS.join('|')})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])`,
);
const TIME_OF_DAY_PATTERN =
  /(?:^|[t\s,_]+)(\d{1,3}):(\d\d?)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$/;
/** UTC offsets of common zone abbreviations. Where one has several meanings, the others have no daylight saving time. */
const ZONE_OFFSETS = new Map(
  Object.entries({
    '+00:00': 'wet',
    '+01:00': 'west bst cet',
    '+02:00': 'cest eet',
    '+03:00': 'eest msk',
    '+09:00': 'jst kst',
    '+10:00': 'aest',
    '+11:00': 'aedt',
    '+12:00': 'nzst',
    '+13:00': 'nzdt',
    '-04:00': 'edt',
    '-05:00': 'est cdt',
    '-06:00': 'cst mdt',
    '-07:00': 'mst pdt',
    '-08:00': 'pst',
  }).flatMap(([offset, names]) => names.split(' ').map((name) => [name, offset])),
);
const ZONE_NAME_PATTERN = /(?<=:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?([a-z]{3,4})$/i;
/** The most common format, which has a fast path. */
const ISO_PATTERN = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?$/;
const ZERO_CHAR_CODE = 48;
const MAX_LENGTH = 64;
const PERIOD_PATTERN = /^(?:(\d{4})[-\s:]?([qmsh])(\d\d?)|(q)([1-4])[-\s/]?(\d{4}))$/;
const WEEK_PATTERN = /^(\d{4})[-\s:_/]?w(\d\d?)(?:-([1-7]))?$/i;
/** A duration as pandas and Python print it: `1 days`, `1 day, 2:00:00` or `-1 days +02:00:00`. */
const DAY_COUNT_PATTERN = /^(-?\d+) days?(?:,? \+?(\d\d?:.*))?$/;
const IGNORED_TOKENS = /(?<![a-z])(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)/g;

/** Returns 1–12, or 0 if `text` contains no month name. */
export function parseMonth(text: string): number {
  return MONTHS.indexOf(MONTH_NAME.exec(text.toLowerCase())?.[1] ?? '') + 1;
}

/** Returns 1–4, or NaN if `text` is not a quarter. */
export const parseQuarter = (text: string): number => Number(/^(?:q|qtr ?)([1-4])$/i.exec(text)?.[1]);

/**
 * Returns epoch milliseconds, or NaN for an invalid date. Two-digit years follow POSIX. Runs once per cell, where
 * Temporal is too slow.
 */
export function computeDayStart(year: number, month: number, day: number): number {
  const time = Date.UTC(year < 69 ? year + 2000 : year, month - 1, day);
  return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || new Date(time).getUTCDate() === day)
    ? time
    : Number.NaN;
}

/** The Monday of ISO week 1, keyed by the 4 January that the week contains. Temporal is too slow to call for each row. */
const firstMondayCache = new Map<number, number>();

function computeWeekMonday(epochMs: number): number {
  if (Number.isNaN(epochMs)) return Number.NaN;
  const date = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO('UTC');
  return date.subtract({ days: date.dayOfWeek - 1 }).epochMilliseconds;
}

/** The start of an ISO 8601 week, in epoch milliseconds. `week` may exceed the number of weeks in `year`. */
export function computeWeekStart(year: number, week: number): number {
  return firstMondayCache.getOrInsertComputed(Date.UTC(year, 0, 4), computeWeekMonday) + 7 * (week - 1) * DAY_MS;
}

/** Parses `2024-W09` or `2024w9` to 202409, or returns NaN. */
export function parseWeekCode(cell: string): number {
  const [, year, week, weekday] = WEEK_PATTERN.exec(cell) ?? [];
  return Number(week) <= 53 && !weekday ? 100 * Number(year) + Number(week) : Number.NaN;
}

function parseDate(text: string, isMonthFirst: boolean): number {
  const [, weekYear, week, weekday = '1'] = WEEK_PATTERN.exec(text) ?? [];
  if (week) return computeWeekStart(+weekYear, +week) + (+weekday - 1) * DAY_MS;
  const period = PERIOD_PATTERN.exec(text)?.slice(1).filter(Boolean);
  if (period) {
    const [year, unit, count] = period[0] === 'q' ? [period[2], 'q', period[1]] : period;
    const monthsPerPeriod = unit === 'm' ? 1 : unit === 'q' ? 3 : 6;
    return computeDayStart(+year, monthsPerPeriod * (+count - 1) + 1, 1);
  }
  const month = parseMonth(text);
  const numericText = text
    .replace(MONTH_NAME, ' ')
    .replace(IGNORED_TOKENS, '')
    .replace(/^(\d{4})(\d\d)(\d\d)?$/, '$1 $2 $3');
  if (!/^[\d\s,./-]+$/.test(numericText)) return Number.NaN;
  const parts = numericText.match(/\d+/g) ?? [];
  const [a, b, c] = parts.map(Number);
  const isYearFirst = parts[0]?.length === 4;
  if (month > 0 && parts.length === 1) return computeDayStart(a, month, 1);
  if (month > 0 && parts.length === 2) return isYearFirst ? computeDayStart(a, month, b) : computeDayStart(b, month, a);
  if (parts.length === 2)
    return isYearFirst ? computeDayStart(a, b, 1) : parts[1].length === 4 ? computeDayStart(b, a, 1) : Number.NaN;
  if (parts.length !== 3) return Number.NaN;
  return isYearFirst ? computeDayStart(a, b, c) : isMonthFirst ? computeDayStart(c, a, b) : computeDayStart(c, b, a);
}

const replaceZoneName = (cell: string): string =>
  cell.replace(ZONE_NAME_PATTERN, (match, name) => ZONE_OFFSETS.get(name.toLowerCase()) ?? match);

/** Normalizes `20240301T1200`, SAS's `01MAR2024:12:00`, the stopwatch format `02:03.5`, and reduces an interval of dates to its start and a duration to its time of day. */
function normalizeTimestamp(cell: string): string {
  return replaceZoneName(cell)
    .toLowerCase()
    .replace(
      /^(\d{8})[t_ :-](\d\d)(\d\d)(\d\d(?:\.\d+)?)?(?=z?$)/,
      (_, day, hours, minutes, seconds = '00') => `${day} ${hours}:${minutes}:${seconds}`,
    )
    .replace(/^\d\d?:\d\d[.,]\d+$/, '0:$&')
    .replace(/(?<=^\d\d\W?[a-z]{3}\W?\d{4}):/, ' ')
    .replace(/^(\d{4}-\d\d-\d\d)\/\d{4}-\d\d-\d\d$/, '$1')
    .replace(DAY_COUNT_PATTERN, (_, __, time = '0:00') => time);
}

export const isTimeOfDay = (cell: string): boolean =>
  cell.length <= MAX_LENGTH && TIME_OF_DAY_PATTERN.exec(normalizeTimestamp(cell))?.index === 0;

/** Parses a date, a time of day or both to milliseconds, or NaN. `isMonthFirst` reads 01/02/2024 as January 2. */
export function parseTimestamp(cell: string, isMonthFirst: boolean): number {
  if (cell.length > MAX_LENGTH) return Number.NaN;
  if (ISO_PATTERN.test(cell)) {
    const parseTwoDigits = (offset: number): number =>
      10 * cell.charCodeAt(offset) + cell.charCodeAt(offset + 1) - 11 * ZERO_CHAR_CODE || 0;
    const seconds = cell.length > 20 ? Number.parseFloat(cell.slice(17)) : parseTwoDigits(17);
    return (
      computeDayStart(100 * parseTwoDigits(0) + parseTwoDigits(2), parseTwoDigits(5), parseTwoDigits(8)) +
      1000 * (3600 * parseTwoDigits(11) + 60 * parseTwoDigits(14) + seconds)
    );
  }
  const text = normalizeTimestamp(cell);
  const timeMatch = TIME_OF_DAY_PATTERN.exec(text);
  if (!timeMatch) return parseDate(text, isMonthFirst);
  const [, hour, minute, second = '0', meridiem, zoneSign, zoneHours = '0', zoneMinutes = '0'] = timeMatch;
  const hours = meridiem ? (+hour % 12) + (meridiem === 'pm' ? 12 : 0) : +hour;
  const zoneOffsetMinutes = (zoneSign === '-' ? -1 : 1) * (60 * +zoneHours + +zoneMinutes);
  const day =
    timeMatch.index === 0
      ? DAY_MS * Number(DAY_COUNT_PATTERN.exec(cell)?.[1] ?? 0)
      : parseDate(text.slice(0, timeMatch.index), isMonthFirst);
  return day + 1000 * (60 * (60 * hours + +minute - zoneOffsetMinutes) + +second.replace(',', '.'));
}

export const hasTimeZone = (cell: string): boolean =>
  /:\d\d[\d.,\s]*(?:[ap]m ?)?(?:z|utc|gmt|[-+]\d\d:?\d*)$/i.test(replaceZoneName(cell));

/** Parses `24-03-01` with the year first. Two-digit years follow POSIX. */
export const parseYearFirst = (cell: string): number =>
  /^\d\d([-/])\d\d\1\d\d(?!\d)/.test(cell) ? parseTimestamp(`${cell < '69' ? 20 : 19}${cell}`, false) : Number.NaN;

export const isDate = (cell: string): boolean =>
  !Number.isNaN(parseTimestamp(cell, false)) ||
  !Number.isNaN(parseTimestamp(cell, true)) ||
  !Number.isNaN(parseYearFirst(cell));

/** Formats as hh:mm, followed by the seconds to the microsecond unless they are zero. */
export function formatTimeOfDay(ms: number): string {
  const micros = Math.round(1000 * ms);
  const [minutes, remainingSeconds] = [Math.floor(micros / 6e7), (micros % 6e7) / 1e6];
  const padTwoDigits = (value: number): string => String(value).padStart(2, '0');
  const seconds =
    remainingSeconds === 0
      ? ''
      : `:${remainingSeconds
          .toFixed(6)
          .padStart(9, '0')
          .replace(/\.?0*$/, '')}`;
  return `${padTwoDigits(Math.floor(minutes / 60))}:${padTwoDigits(minutes % 60)}${seconds}`;
}

export function formatDate(ms: number): string {
  const midnight = Math.floor(ms / DAY_MS) * DAY_MS;
  const day = new Date(midnight).toJSON()?.slice(0, 10) ?? '';
  return ms === midnight ? day : `${day} ${formatTimeOfDay(ms - midnight)}`;
}
