import type { Clock } from '../../series/types.ts';
import { DAY_MS } from './dates.ts';
import { computeRange, estimateMedian } from './roles/column-statistics.ts';

const YEAR_MS = 365.25 * DAY_MS;
/** In descending order. */
export const UNIT_MS = {
  year: YEAR_MS,
  quarter: YEAR_MS / 4,
  month: YEAR_MS / 12,
  week: 7 * DAY_MS,
  day: DAY_MS,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
};
export type Unit = keyof typeof UNIT_MS;

/** An interval within this distance of an integer number of steps is rounded to it. */
const MAX_JITTER = 0.25;
/** The fraction of intervals that must be integer multiples of the step. */
const MIN_ON_GRID_FRACTION = 0.95;
/** The median interval is at most this many steps. Longer multiples are ignored when fitting the step. */
const MAX_MULTIPLE = 8;
/** Times within a band of this many steps around a straight line are uniform up to rounding. */
const UNIFORM_BAND_WIDTH = 0.55;
/** Maximum deviation of a month's first or last business day from a grid of equal-length months. */
const MONTH_TOLERANCE_MS = 6 * DAY_MS;

export interface TimeGrid {
  /** In the unit of the times. */
  step: number;
  /** Converts a time interval to a number of steps. */
  countSteps(interval: number): number;
}

function computeIntervals(runs: Float64Array[]): Float64Array {
  const intervals = new Float64Array(runs.reduce((sum, { length: stepMs }) => sum + Math.max(0, stepMs - 1), 0));
  let count = 0;
  for (const times of runs)
    for (let index = 1; index < times.length; index++) intervals[count++] = times[index] - times[index - 1];
  return intervals;
}

function isUniform(times: Float64Array, step: number): boolean {
  let [low, high] = [0, 0];
  for (let index = 1; index < times.length; index++) {
    const deviation = (times[index] - times[0]) / step - index;
    low = Math.min(low, deviation);
    high = Math.max(high, deviation);
  }
  return high - low < UNIFORM_BAND_WIDTH;
}

function snapToInteger(steps: number): number {
  const nearest = Math.round(steps);
  return nearest > 0 && (Math.abs(steps - nearest) < MAX_JITTER || nearest > MAX_MULTIPLE) ? nearest : steps;
}

/** Refines `initialStep`. Returns undefined unless MIN_ON_GRID_FRACTION of `intervals` are integer multiples of it. */
function fitStep(intervals: Float64Array, initialStep: number, medianInterval: number): number | undefined {
  let [testedCount, onGridCount, totalTime, totalSteps] = [0, 0, 0, 0];
  for (const interval of intervals) {
    if (interval > MAX_MULTIPLE * medianInterval) continue;
    testedCount++;
    const count = Math.round(interval / initialStep);
    if (count === 0 || Math.abs(interval / initialStep - count) >= MAX_JITTER) continue;
    onGridCount++;
    totalTime += interval;
    totalSteps += count;
  }
  return onGridCount >= MIN_ON_GRID_FRACTION * testedCount ? totalTime / totalSteps : undefined;
}

function inferNumericGrid(runs: Float64Array[]): TimeGrid {
  const intervals = computeIntervals(runs);
  if (intervals.length === 0) return { step: 1, countSteps: () => 1 };
  const mean = intervals.reduce((sum, interval) => sum + interval, 0) / intervals.length;
  // Rounding cannot double an interval, so that ratio indicates a skipped row.
  const [shortest, longest] = computeRange(intervals);
  if (longest < 1.9 * shortest && runs.every((times) => isUniform(times, mean)))
    return { step: mean, countSteps: () => 1 };
  const medianInterval = estimateMedian(intervals);
  for (let divisor = 1; divisor <= MAX_MULTIPLE; divisor++) {
    const step = fitStep(intervals, medianInterval / divisor, medianInterval);
    if (step) return { step, countSteps: (interval) => snapToInteger(interval / step) };
  }
  return { step: medianInterval, countSteps: (interval) => interval / medianInterval };
}

/**
 * Infers the base step of `runs` of ascending times: the longest that divides nearly all intervals, or else the median
 * interval. If `isDate`, the times are epoch milliseconds and may advance by calendar months.
 */
export function inferTimeGrid(runs: Float64Array[], isDate: boolean): TimeGrid {
  const countMonths = (interval: number): number => Math.round(interval / UNIT_MS.month);
  const isMonthly = (times: Float64Array): boolean =>
    times.every((time, index) => {
      const elapsed = time - times[0];
      const isIncreasing = index === 0 || countMonths(time - times[index - 1]) > 0;
      return isIncreasing && Math.abs(elapsed - countMonths(elapsed) * UNIT_MS.month) < MONTH_TOLERANCE_MS;
    });
  if (!isDate || !runs.every(isMonthly)) return inferNumericGrid(runs);
  const { step, countSteps } = inferNumericGrid(runs.map((times) => times.map((time) => countMonths(time - times[0]))));
  return { step: step * UNIT_MS.month, countSteps: (interval) => countSteps(countMonths(interval)) };
}

const roundToSixDigits = (value: number): number => Number(value.toPrecision(6));

/** `unitMs` is the unit of `step` in milliseconds, if the file specifies it. */
export function createClock(step: number, unitMs: number | undefined): Clock {
  if (unitMs === undefined) return { step: roundToSixDigits(step) };
  const units = Object.keys(UNIT_MS) as Unit[];
  const convertStep = (unit: Unit): number => (step * unitMs) / UNIT_MS[unit];
  const exactUnit = units.find(
    (unit) => convertStep(unit) > 0.5 && Math.abs(convertStep(unit) - Math.round(convertStep(unit))) < 0.005,
  );
  const unit =
    exactUnit ?? units.find((candidate) => UNIT_MS[candidate] <= DAY_MS && convertStep(candidate) > 1) ?? 'second';
  const count = exactUnit ? Math.round(convertStep(unit)) : roundToSixDigits(convertStep(unit));
  const stepMs = count * UNIT_MS[unit];
  const cycleUnits = stepMs < DAY_MS ? (['day'] as const) : (['week', 'year'] as const);
  const cycles = cycleUnits
    .map((name) => ({ name, steps: roundToSixDigits(UNIT_MS[name] / stepMs) }))
    .filter(({ steps }) => steps >= 2);
  return { step: count, unit, ...(cycles.length > 0 && { cycles }) };
}
