// Timestamps whose meaning depends on the other rows: the order of day and month, two-digit years, week numbers, and local times.

import { computeWeekStart, DAY_MS } from './dates.ts';
import { computeRange, computeUniformFraction, estimateMedian, getSortedDistinct } from './roles/column-statistics.ts';

const HOUR_MS = 3_600_000;
const WEEK_MS = 7 * DAY_MS;
/** The last year that a two-digit year denotes in POSIX. */
const MAX_YEAR = 2068;
/** One zone for each widely used daylight saving rule. */
const TIME_ZONES = [
  ...['Europe/London', 'Europe/Berlin', 'Europe/Helsinki', 'America/New_York', 'America/Mexico_City'],
  ...['America/Sao_Paulo', 'America/Santiago', 'Asia/Jerusalem', 'Australia/Sydney', 'Pacific/Auckland'],
];
/** If more of the intervals than this are irregular, a skipped hour is more probably a gap than a clock change. */
const MAX_IRREGULAR_FRACTION = 0.02;

const countUnparsed = (times: Float64Array): number => times.filter(Number.isNaN).length;
/** Counts the steps against the prevailing direction of `times`. */
const countReversals = (times: Float64Array): number =>
  Math.min(...[1, -1].map((sign) => times.filter((time, index) => sign * (time - times[index - 1]) < 0).length));

/** Selects day-first or month-first parsing of 01/02/2024 by validity, then uniformity, then monotonicity. */
function selectDayMonthOrder(dayFirstValues: Float64Array, monthFirstValues: Float64Array): Float64Array {
  if (countUnparsed(dayFirstValues) !== countUnparsed(monthFirstValues))
    return countUnparsed(monthFirstValues) < countUnparsed(dayFirstValues) ? monthFirstValues : dayFirstValues;
  const computePenalties = (times: Float64Array): number[] => [
    -computeUniformFraction(getSortedDistinct(times)),
    countReversals(times),
    // 01/01 to 01/12 are twelve months, unless each has several rows, in which case they are consecutive days.
    Number(getSortedDistinct(times).length < times.length || times.some((time) => new Date(time).getUTCDate() > 1)),
    computeRange(times)[1] - computeRange(times)[0],
  ];
  const [dayFirstPenalties, monthFirstPenalties] = [
    computePenalties(dayFirstValues),
    computePenalties(monthFirstValues),
  ];
  const index = dayFirstPenalties.findIndex((penalty, criterion) => penalty !== monthFirstPenalties[criterion]);
  return monthFirstPenalties[index] < dayFirstPenalties[index] ? monthFirstValues : dayFirstValues;
}

/** Selects one reading of dates such as 01/02/24. The year comes first only if that is more valid or far more ordered. */
export function resolveDateOrder(
  dayFirstValues: Float64Array,
  monthFirstValues: Float64Array,
  yearFirstValues?: Float64Array,
): Float64Array {
  const values = selectDayMonthOrder(dayFirstValues, monthFirstValues);
  if (!yearFirstValues) return values;
  const excess =
    countUnparsed(yearFirstValues) - countUnparsed(values) ||
    2 * countReversals(yearFirstValues) - countReversals(values);
  return excess < 0 ? yearFirstValues : values;
}

/**
 * Assigns centuries to `years`, of which only the last two digits are known. Unless they are already in order, they
 * start after the longest run of unused years; if all 100 occur, each is the nearest to the previous row's.
 */
export function resolveCenturies(years: Float64Array): Float64Array {
  if (countReversals(years) === 0) return years;
  const usedYears = [...new Set(years.map((year) => year % 100))].filter(Number.isFinite).sort((a, b) => a - b);
  const gaps = usedYears.map((year, index) => (year - (usedYears.at(index - 1) as number) + 100) % 100);
  const firstYear = usedYears[gaps.indexOf(Math.max(...gaps))];
  let [previousYear, lastYear] = [Number.NaN, 0];
  const resolvedYears = years.map((year) => {
    const center = usedYears.length < 100 ? firstYear + 49.5 : previousYear || year;
    const resolvedYear = year + 100 * Math.round((center - year) / 100);
    previousYear = resolvedYear || previousYear;
    if (resolvedYear > lastYear) lastYear = resolvedYear;
    return resolvedYear;
  });
  return resolvedYears.map((year) => year + 100 * Math.floor((MAX_YEAR - lastYear) / 100));
}

/** Applies `resolveCenturies` to `dates`, in epoch milliseconds. */
export function resolveDateCenturies(dates: Float64Array): Float64Array {
  const [first, last] = computeRange(dates);
  if (last - first < 50 * 365 * DAY_MS) return dates;
  const years = resolveCenturies(dates.map((date) => new Date(date).getUTCFullYear()));
  return dates.map((date, row) => new Date(date).setUTCFullYear(years[row]));
}

/**
 * A calendar year beside an ISO week gives sequences such as 2019-52, 2019-01, 2020-02. Returns `codes` with each such
 * week moved to the year of its neighbors.
 */
function correctWeekYears(codes: Float64Array): Float64Array {
  const runs = codes.filter((code, row) => code !== codes[row - 1]);
  const correctedRuns = runs.map((code, index) => {
    const neighbors = [runs[index - 1], runs[index + 1]].filter(Number.isFinite);
    const isBetween = (...expectedCodes: number[]): boolean =>
      neighbors.length > 0 && neighbors[0] !== neighbors[1] && neighbors.every((next) => expectedCodes.includes(next));
    const week = code % 100;
    if (week === 1 && isBetween(code + 51, code + 101)) return code + 100;
    return week >= 52 && isBetween(code - 101, code - week + 1) ? code - 100 : code;
  });
  let runIndex = -1;
  return codes.map((code, row) => correctedRuns[code === codes[row - 1] ? runIndex : ++runIndex]);
}

/**
 * Converts codes of the form yyyyww to epoch milliseconds. ISO 8601, MMWR, Stata and strftime disagree on which years
 * have a week 0 or 53, so those are taken from the data, and from ISO 8601 only where the end of a year is missing.
 */
export function decodeWeekCodes(rawCodes: Float64Array): Float64Array {
  const codes = correctWeekYears(rawCodes);
  const usedCodes = new Set(codes);
  const years = [...new Set(Array.from(usedCodes, (code) => Math.floor(code / 100)))].filter(Number.isFinite);
  const firstYear = Math.min(...years);
  const yearStarts = new Map([[firstYear, computeWeekStart(firstYear, 1)]]);
  for (let year = firstYear, lastYear = Math.max(...years); year < lastYear; year++) {
    const lastWeek = [53, 52, 51].find((week) => usedCodes.has(100 * year + week)) ?? 0;
    const weekCount = lastWeek + Number(usedCodes.has(100 * (year + 1)));
    const duration = weekCount >= 52 ? weekCount * WEEK_MS : computeWeekStart(year + 1, 1) - computeWeekStart(year, 1);
    yearStarts.set(year + 1, (yearStarts.get(year) as number) + duration);
  }
  return codes.map((code) => (yearStarts.get(Math.floor(code / 100)) ?? Number.NaN) + ((code % 100) - 1) * WEEK_MS);
}

interface ClockChange {
  /** The local time just before the change, as if it were UTC. */
  localTime: number;
  shiftMs: number;
}

const clockChangesByYear = new Map<number, ClockChange[]>();

function listClockChanges(year: number): ClockChange[] {
  return TIME_ZONES.flatMap((timeZone) => {
    const changes: ClockChange[] = [];
    let time = Temporal.ZonedDateTime.from({ year, month: 1, day: 1, timeZone });
    for (
      let next = time.getTimeZoneTransition('next');
      next?.year === year;
      next = time.getTimeZoneTransition('next')
    ) {
      const offsetMs = time.offsetNanoseconds / 1e6;
      changes.push({ localTime: next.epochMilliseconds + offsetMs, shiftMs: next.offsetNanoseconds / 1e6 - offsetMs });
      time = next;
    }
    return changes;
  });
}

/** Returns the shift, in milliseconds, of a clock change that explains the interval from `start` to `end`, or 0. */
function findClockShift(start: number, end: number, step: number): number {
  const tolerance = Math.min(step, HOUR_MS) / 4;
  const shiftMs = end - start > step ? HOUR_MS : -HOUR_MS;
  const isOneStep = Math.abs(end - start - shiftMs - step) < tolerance;
  const year = new Date(start).getUTCFullYear();
  if (!(year >= 1900 && year < 2200) || !(isOneStep || (end < start && start - end < HOUR_MS))) return 0;
  const isExplained = clockChangesByYear
    .getOrInsertComputed(year, listClockChanges)
    .some(
      ({ localTime, shiftMs: actualShiftMs }) =>
        actualShiftMs === shiftMs && start < localTime + tolerance && end - shiftMs > localTime - tolerance,
    );
  return isExplained ? shiftMs : 0;
}

/**
 * Removes daylight saving shifts from the local `times` of each group of rows. Returns the corrected times, and the
 * first row after each clock change.
 */
export function removeClockChanges(
  times: Float64Array,
  groups: Uint32Array[],
): { values: Float64Array; changeRows: number[] } {
  let values = times;
  const changeRows: number[] = [];
  for (const group of groups) {
    const rows = times[group[0]] > times[group[group.length - 1]] ? group.toReversed() : group;
    const intervals = new Float64Array(rows.length);
    for (let index = 1; index < rows.length; index++) intervals[index] = times[rows[index]] - times[rows[index - 1]];
    const step = estimateMedian(intervals.subarray(1));
    if (!(step > 0 && step < 4 * HOUR_MS)) continue;
    const shifts = new Map<number, number>();
    let irregularCount = 0;
    for (let index = 1; index < rows.length; index++) {
      if (Math.abs(intervals[index] - step) <= step / 4) continue;
      const shiftMs = findClockShift(times[rows[index - 1]], times[rows[index]], step);
      if (shiftMs) shifts.set(index, shiftMs);
      else irregularCount++;
    }
    if (shifts.size === 0) continue;
    const isConfirmed = irregularCount <= MAX_IRREGULAR_FRACTION * rows.length;
    const hasRepeatedHour = shifts.entries().some(([index]) => intervals[index] <= 0);
    const isShuffled = intervals.filter((interval) => interval < 0).length > shifts.size + 0.1 * rows.length;
    if (!(isConfirmed || hasRepeatedHour) || isShuffled) continue;
    if (values === times) values = times.slice();
    for (let index = 1, totalShiftMs = 0; index < rows.length; index++) {
      if (shifts.has(index)) changeRows.push(rows[index]);
      totalShiftMs += shifts.get(index) ?? 0;
      values[rows[index]] -= totalShiftMs;
    }
  }
  return { values, changeRows };
}
