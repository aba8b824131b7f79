import { bisectLeft, median } from 'd3-array';
import type { FillMethod } from '../types.ts';

/** A fill is reported if it covers this share of the rows and this many, and exceeds chance by this factor. */
const MIN_FILLED_SHARE = 0.05;
export const MIN_FILLED_COUNT = 10;
const MIN_CHANCE_RATIO = 10;
/** With fewer measured values, a column is a schedule or a set point. */
const MIN_MEASURED_COUNT = 20;
/** A discrete column returns to its values. They are sought within this many runs, and may recur at most this often. */
const RECURRENCE_WINDOW = 10;
const MAX_RECURRENT_SHARE = 0.25;
/** The local rounding unit is sought among this many distinct values on each side. */
const RESOLUTION_WINDOW = 20;
/** Covers values that were written with 6 significant digits. */
const RELATIVE_TOLERANCE = 1e-5;
/** The second differences up to this multiple of the tolerance give the chance rate of those within it. */
const BACKGROUND_WIDTH = 7;

/** What a sample of a column shows about its values. */
interface Scale {
  /** The smallest difference between two values: the rounding unit, or an upper bound of it. */
  resolution: number;
  /** The same among the values near `value`, since rounding to significant digits coarsens with the magnitude. */
  getLocalResolution(value: number): number;
  /** Values at which a floor or a ceiling makes honest repeats. */
  bounds: number[];
}

/** Tests whether `column[row]` was filled in. */
export type FillTest = (column: ArrayLike<number>, row: number) => boolean;

function measureScale(values: Float64Array): Scale {
  const levels = values
    .filter(Number.isFinite)
    .sort()
    .filter((value, index, sorted) => index === 0 || value - sorted[index - 1] > 1e-12 * Math.abs(value));
  const findMinGap = (start: number, end: number): number => {
    let gap = Infinity;
    for (let index = Math.max(1, start); index < Math.min(end, levels.length); index++)
      gap = Math.min(gap, levels[index] - levels[index - 1]);
    return gap;
  };
  return {
    resolution: findMinGap(0, levels.length),
    getLocalResolution(value) {
      const index = bisectLeft(levels, value);
      return findMinGap(index - RESOLUTION_WINDOW, index + RESOLUTION_WINDOW);
    },
    bounds: [0, levels[0], levels[levels.length - 1]],
  };
}

const isSignificant = (count: number, chanceCount: number, rowCount: number): boolean =>
  count >= Math.max(MIN_FILLED_COUNT, MIN_FILLED_SHARE * rowCount, MIN_CHANCE_RATIO * chanceCount);

/** Rounding makes about half as many repeats as changes by one unit, and makes the repeated values recur nearby. */
function detectCarriedValues(values: Float64Array, { getLocalResolution, bounds }: Scale): FillTest | undefined {
  const runs: { value: number; repeatCount: number }[] = [];
  let unitChangeCount = 0;
  for (const [row, value] of values.entries()) {
    if (value === values[row - 1]) runs[runs.length - 1].repeatCount++;
    else if (!Number.isNaN(value)) {
      runs.push({ value, repeatCount: 0 });
      if (Math.abs(value - values[row - 1]) < 1.5 * getLocalResolution(value)) unitChangeCount++;
    }
  }
  let [repeatCount, repeatedRunCount, recurrentCount] = [0, 0, 0];
  for (const [index, run] of runs.entries()) {
    if (run.repeatCount === 0 || bounds.includes(run.value)) continue;
    repeatCount += run.repeatCount;
    repeatedRunCount++;
    const neighbors = runs.slice(Math.max(0, index - RECURRENCE_WINDOW), index + RECURRENCE_WINDOW + 1);
    if (neighbors.some((other) => other !== run && other.value === run.value)) recurrentCount++;
  }
  if (
    runs.length < MIN_MEASURED_COUNT ||
    recurrentCount > MAX_RECURRENT_SHARE * repeatedRunCount ||
    !isSignificant(repeatCount, unitChangeCount / 2, values.length)
  )
    return undefined;
  // The minimum of any column is a bound, but only a floor is reached more than once.
  const floors = bounds.filter((bound) => runs.filter(({ value }) => value === bound).length > 1);
  return (column, row) => column[row] === column[row - 1] && !floors.includes(column[row]);
}

/**
 * An interpolated value is the mean of its neighbors, up to rounding. By chance that is about as frequent as a slightly
 * larger second difference, or as a change that is exactly reversed.
 */
function detectInterpolatedValues(values: Float64Array, { resolution, bounds }: Scale): FillTest | undefined {
  const getTolerance = (column: ArrayLike<number>, row: number): number =>
    Math.max(1.5 * resolution, RELATIVE_TOLERANCE * (Math.abs(column[row - 1]) + Math.abs(column[row + 1])));
  /** In units of the tolerance. */
  const getCurvature = (column: ArrayLike<number>, row: number): number =>
    Math.abs(column[row - 1] - 2 * column[row] + column[row + 1]) / getTolerance(column, row);
  const knotCurvatures: number[] = [];
  const slopes = new Set<string>();
  let [linearCount, reversalCount] = [0, 0];
  for (let row = 1; row < values.length - 1; row++) {
    const [curvature, tolerance] = [getCurvature(values, row), getTolerance(values, row)];
    const slope = values[row] - values[row - 1];
    if (curvature > 1) knotCurvatures.push(curvature);
    if (!(Math.abs(slope) > tolerance)) continue;
    if (Math.abs(values[row + 1] - values[row - 1]) <= tolerance) reversalCount++;
    if (!(curvature <= 1)) continue;
    linearCount++;
    slopes.add(slope.toPrecision(2));
  }
  const backgroundCount = knotCurvatures.filter((curvature) => curvature <= BACKGROUND_WIDTH).length;
  const chanceCount = Math.max(reversalCount, backgroundCount / (BACKGROUND_WIDTH - 1));
  // A smooth column is linear up to rounding, and a counter or a ramp has few distinct slopes.
  if (
    knotCurvatures.length < MIN_MEASURED_COUNT ||
    (median(knotCurvatures) as number) < 2 * BACKGROUND_WIDTH ||
    slopes.size < MIN_FILLED_COUNT ||
    !isSignificant(linearCount, chanceCount, values.length)
  )
    return undefined;
  return (column, row) => getCurvature(column, row) <= 1 && !bounds.includes(column[row]);
}

/** The ways in which the column with the sample `values` was filled in. NaN separates the sample's blocks. */
export function detectFills(values: Float64Array): { method: FillMethod; isFilled: FillTest }[] {
  const scale = measureScale(values);
  const tests = [
    ['carried', detectCarriedValues(values, scale)],
    ['interpolated', detectInterpolatedValues(values, scale)],
  ] as const;
  return tests.flatMap(([method, isFilled]) => (isFilled ? [{ method, isFilled }] : []));
}
