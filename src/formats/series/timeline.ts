import { decodeWeekCodes, resolveCenturies } from './calendars.ts';
import { computeDayStart, computeWeekStart, DAY_MS } from './dates.ts';
import { forwardFill } from './partition.ts';
import {
  computeDifferenceStatistics,
  computeRange,
  computeRepeatFraction,
  hasOnlyIntegers,
  isMostlyMonotonic,
} from './roles/column-statistics.ts';
import {
  getAbbreviatedComponent,
  getDateComponent,
  isBeepName,
  isIndexName,
  isTimeName,
  parseUnitMs,
} from './roles/name-patterns.ts';
import type { Column } from './sheet.ts';
import { UNIT_MS, type Unit } from './time-grid.ts';

/** The timestamp of each row. */
export interface Timeline {
  /** The source columns. */
  columns: Column[];
  values: Float64Array;
  /** The unit of `values` in milliseconds, if the file specifies it. */
  unitMs?: number;
  /** True if `values` are epoch milliseconds. */
  isDate?: boolean;
  /** Each row's segment, such as a diary day. `values` order rows within a segment; the gap between two is unknown. */
  segmentIds?: Float64Array;
}

type DateComponents = Partial<Record<Unit, Column>>;

/** Times that repeat in more than this fraction of the rows are too coarse to order them. */
const MAX_REPEAT_FRACTION = 0.2;
const PERIODS: Partial<Record<Unit, number>> = { quarter: 4, month: 12, week: 52, hour: 24, minute: 60, second: 60 };

/** One day in days, hours, minutes, seconds and milliseconds. */
const DAY_LENGTHS = [1, 24, 1440, 86_400, DAY_MS];

const filterDefined = (...columns: (Column | undefined)[]): Column[] =>
  columns.filter((column) => column !== undefined);

/** Adds `period` wherever `values` wrap around, as a time of day does at midnight. */
function unwrapPeriodic(
  values: Float64Array,
  groups: Uint32Array[],
  period: number,
  minDecrease = period / 2,
): Float64Array {
  let directionScore = 0;
  for (const rows of groups) {
    for (let index = 1; index < rows.length; index++) {
      const change = values[rows[index]] - values[rows[index - 1]];
      directionScore += Math.sign(change) * Math.sign(Math.max(minDecrease, period / 2) - Math.abs(change)) || 0;
    }
  }
  const sign = directionScore < 0 ? -1 : 1;
  const result = values.slice();
  for (const rows of groups) {
    let [wrapCount, previous] = [0, Number.NaN];
    for (const row of rows) {
      if (sign * (previous - values[row]) >= minDecrease) wrapCount += sign;
      if (!Number.isNaN(values[row])) previous = values[row];
      result[row] += wrapCount * period;
    }
  }
  return result;
}

/** Returns the year of each row, with the century of two-digit years inferred. */
function readYears({ values }: Column): Float64Array {
  const [low, high] = computeRange(values);
  const years = forwardFill(values);
  const hasTwoDigits = low >= 0 && high < 100 && hasOnlyIntegers(values);
  return hasTwoDigits ? resolveCenturies(years.map((year) => year + (year < 69 ? 2000 : 1900))) : years;
}

function buildDateTimeline(
  { year, quarter, month, week, day }: DateComponents,
  groups: Uint32Array[],
): Timeline | undefined {
  const createTimeline = (columns: Column[], getTime: (row: number) => number): Timeline => ({
    columns,
    values: columns[0].values.map((_, row) => getTime(row)),
    unitMs: 1,
    isDate: true,
  });
  if (week && day && computeRange(day.values)[1] <= 7) {
    const getMonday = (row: number): number =>
      year ? computeWeekStart(year.values[row], week.values[row]) : week.values[row] * UNIT_MS.week;
    return createTimeline(filterDefined(year, week, day), (row) => getMonday(row) + day.values[row] * DAY_MS);
  }
  if (month && (year || day) && computeRange(month.values)[1] <= 12) {
    // Without a year column, assume a leap year only if 29 February occurs.
    const isLeapYear = month.values.some((value, row) => value === 2 && day?.values[row] === 29);
    const months = unwrapPeriodic(month.values, groups, 12);
    const years = year ? readYears(year) : months.map((value) => Math.ceil(value / 12) + (isLeapYear ? 2003 : 2000));
    const dayOfMonth = day && computeRange(day.values)[1] <= 31 ? day : undefined;
    if (dayOfMonth || !day)
      return createTimeline(filterDefined(year, month, dayOfMonth), (row) =>
        computeDayStart(years[row], month.values[row], dayOfMonth?.values[row] ?? 1),
      );
  }
  if (year && hasOnlyIntegers(year.values)) {
    const years = readYears(year);
    if (day && computeRange(day.values)[1] <= 367)
      return createTimeline([year, day], (row) => computeDayStart(years[row], 1, 1) + (day.values[row] - 1) * DAY_MS);
    if (week && computeRange(week.values)[1] <= 53) {
      const mondays = decodeWeekCodes(years.map((value, row) => 100 * value + week.values[row]));
      return createTimeline([year, week], (row) => mondays[row]);
    }
    if (quarter && computeRange(quarter.values)[1] <= 4)
      return createTimeline([year, quarter], (row) => computeDayStart(years[row], 3 * quarter.values[row] - 2, 1));
  }
  if (day) return { columns: [day], values: unwrapPeriodic(day.values, groups, 365, 364), unitMs: DAY_MS };
}

function buildTimeOfDayTimeline(clockColumn: Column | undefined, components: DateComponents): Timeline | undefined {
  if (clockColumn) return { columns: [clockColumn], values: clockColumn.values, unitMs: 1 };
  const units = (['hour', 'minute', 'second'] as const).filter((unit) => components[unit]);
  const columns = filterDefined(...units.map((unit) => components[unit]));
  if (columns.length === 0) return;
  const values = columns[0].values.map((_, row) =>
    units.reduce((sum, unit, index) => sum + columns[index].values[row] * UNIT_MS[unit], 0),
  );
  return { columns, values, unitMs: 1 };
}

/** Builds a timeline from one numeric column. A month or time of day is unwrapped if that makes its steps uniform. */
function buildNumericTimeline(column: Column, groups: Uint32Array[]): Timeline {
  const component = getDateComponent(column);
  const statistics = computeDifferenceStatistics(column.values, groups);
  const { medianStep } = statistics;
  const [low, high] = computeRange(column.values);
  // A time that starts at its minimum and returns to it marks a new recording, not midnight.
  const canWrapAtMidnight = !column.role && medianStep > 0 && isMostlyMonotonic(statistics) && column.values[0] > low;
  const periods = component ? [PERIODS[component] ?? 0] : canWrapAtMidnight ? DAY_LENGTHS : [];
  const period = periods.find(
    (candidate) =>
      Math.abs(high - low + Math.abs(medianStep) - candidate) < Math.abs(medianStep) / 2 && high <= candidate,
  );
  // Years such as 98, 99, 0, 1 wrap around too.
  const wrapPeriod = component === 'year' && low === 0 && high === 99 && column.values[0] > low ? 100 : period;
  const values = wrapPeriod ? unwrapPeriodic(column.values, groups, wrapPeriod) : column.values;
  const isYears =
    isTimeName(column) && low > 1700 && high < 2200 && [4, 12].includes(Math.round(1 / Math.abs(medianStep)));
  const unitMs =
    column.unitMs ?? (component ? UNIT_MS[component] : (parseUnitMs(column) ?? (isYears ? UNIT_MS.year : undefined)));
  return { columns: [column], values, unitMs };
}

const getNamePriority = (column: Column): number => (isTimeName(column) ? 0 : isIndexName(column) ? 2 : 1);

/** Builds one timeline from the fewest of `timeColumns` that order the rows. */
export function buildTimeline(timeColumns: Column[], groups: Uint32Array[]): Timeline | undefined {
  const getRepeatFraction = ({ values }: { values: Float64Array }): number => computeRepeatFraction(values, groups);
  const hasDistinctTimes = (timeline: Timeline): boolean => getRepeatFraction(timeline) < MAX_REPEAT_FRACTION;
  const selectFinestColumn = (kind: Column['kind']): Column | undefined => {
    const computeDefectRate = (column: Column): number =>
      getRepeatFraction(column) + column.values.filter(Number.isNaN).length / column.values.length;
    const candidates = timeColumns
      .filter((column) => column.kind === kind)
      .sort((a, b) => getNamePriority(a) - getNamePriority(b));
    return candidates.reduce<Column | undefined>(
      (best, candidate) =>
        best && computeDefectRate(best) < computeDefectRate(candidate) + MAX_REPEAT_FRACTION ? best : candidate,
      undefined,
    );
  };
  const numericColumns = timeColumns.filter(({ kind }) => kind === 'number');
  const components: DateComponents = {};
  for (const column of numericColumns) {
    const component = getDateComponent(column) ?? getAbbreviatedComponent(column, (unit) => unit in components);
    if (component) components[component] ??= column;
  }
  const date = selectFinestColumn('date');
  const parsedDates: Timeline | undefined = date && { columns: [date], values: date.values, unitMs: 1, isDate: true };
  const assembledDates = buildDateTimeline(components, groups);
  const days =
    parsedDates && (!assembledDates || getRepeatFraction(parsedDates) <= getRepeatFraction(assembledDates))
      ? parsedDates
      : assembledDates;
  const nestTimelines = (coarseTimeline: Timeline, fineTimeline?: Timeline): Timeline => ({
    ...(fineTimeline ?? { values: coarseTimeline.values.map((_, row) => row) }),
    columns: [...coarseTimeline.columns, ...(fineTimeline?.columns ?? [])],
    segmentIds: forwardFill(coarseTimeline.values),
  });

  const beepColumn = numericColumns.find(isBeepName);
  const diaryDays = [assembledDates, parsedDates].find((timeline) => timeline && !hasDistinctTimes(timeline));
  if (beepColumn && diaryDays) return nestTimelines(diaryDays, buildNumericTimeline(beepColumn, groups));
  if (days && getRepeatFraction(days) === 0) return days;
  const hours = buildTimeOfDayTimeline(selectFinestColumn('clock'), components);
  if (days && hours && days.values.every((time) => !((time * (days.unitMs ?? 1)) % DAY_MS))) {
    const values = forwardFill(days.values).map((time, row) => time * (days.unitMs ?? 1) + hours.values[row]);
    const combined: Timeline = { columns: [...days.columns, ...hours.columns], values, unitMs: 1, isDate: true };
    if (hasDistinctTimes(combined)) return combined;
  }
  if (days && hasDistinctTimes(days)) return days;
  const isClock = hours && (hours.columns[0].kind === 'clock' || hours.columns.length > 1);
  // Within a subject, a time of day decreases only on a new day. Without subjects, or from zero, a decrease may start a
  // new recording.
  const isDiary = isClock && groups.length > 1 && computeRange(hours.values)[0] > 3 * UNIT_MS.hour;
  // An elapsed time outside one day does not wrap around.
  const unwrapHours = ({ values }: Timeline): Float64Array =>
    values.some((value) => value < 0 || value > DAY_MS)
      ? values
      : unwrapPeriodic(values, groups, DAY_MS, isDiary ? UNIT_MS.hour : DAY_MS / 2);
  const alternatives = [
    ...(isClock ? [{ ...hours, values: unwrapHours(hours) }] : []),
    ...numericColumns
      .filter((column) => !days?.columns.includes(column))
      .sort((a, b) => getNamePriority(a) - getNamePriority(b))
      .map((column) => buildNumericTimeline(column, groups)),
  ];
  const fineTimeline = alternatives.find(hasDistinctTimes);
  const coarseTimeline = days ?? alternatives.find((timeline) => !hasDistinctTimes(timeline));
  const hasDayUnit = coarseTimeline !== undefined && coarseTimeline.unitMs === DAY_MS;
  if (!fineTimeline) return coarseTimeline && hasDayUnit ? nestTimelines(coarseTimeline) : coarseTimeline;
  const hasResets = computeDifferenceStatistics(fineTimeline.values, groups).forwardFraction < 1;
  if (coarseTimeline && (hasResets || (hasDayUnit && !fineTimeline.unitMs)))
    return nestTimelines(coarseTimeline, fineTimeline);
  if (!beepColumn || fineTimeline.columns[0] !== beepColumn) return fineTimeline;
  // Without a day column, each reset of the beep number starts a new day.
  const segmentIds = new Float64Array(beepColumn.values.length);
  for (const rows of groups) {
    for (let index = 1; index < rows.length; index++)
      segmentIds[rows[index]] =
        segmentIds[rows[index - 1]] + Number(beepColumn.values[rows[index]] <= beepColumn.values[rows[index - 1]]);
  }
  return { ...fineTimeline, segmentIds };
}
