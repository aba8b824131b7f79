/** Statistics of the first differences within recordings. Forward is the sign of the majority. */
export interface DifferenceStatistics {
  differenceCount: number;
  /** Fractions of all differences. */
  zeroFraction: number;
  forwardFraction: number;
  /** The fraction equal to `medianStep`. */
  uniformFraction: number;
  /** The fraction that go backward by less than 1.5 steps. A true time column decreases only by a reset. */
  backstepFraction: number;
  /** The median forward difference, with its sign. */
  medianStep: number;
}

/** Enough differences to distinguish a time column from a variable. */
const MAX_SAMPLE_SIZE = 5000;
/** Relative tolerance for times that were once stored in single precision. */
const FLOAT32_TOLERANCE = 2 ** -22;

export const hasOnlyIntegers = (values: Float64Array): boolean =>
  values.every((value) => Number.isInteger(value) || Number.isNaN(value));

/** True if `values` strictly increase along `rows`, and none is NaN. */
export function isAscending(values: Float64Array, rows: Uint32Array): boolean {
  for (let index = 1; index < rows.length; index++) if (!(values[rows[index]] > values[rows[index - 1]])) return false;
  return !Number.isNaN(values[rows[0]]);
}

export function computeRange(values: Float64Array): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (let row = 0; row < values.length; row++) {
    if (values[row] < low) low = values[row];
    if (values[row] > high) high = values[row];
  }
  return [low, high];
}

/** The median of at most 4001 elements, sampled across all of `values`. */
export function estimateMedian(values: ArrayLike<number>): number {
  const count = Math.min(values.length, 4001);
  // Golden-ratio sampling avoids aliasing with any period in `values`.
  const getSampleIndex = (index: number): number =>
    count < values.length ? Math.floor(((index * 0.6180339887498949) % 1) * values.length) : index;
  const sample = Float64Array.from({ length: count }, (_, index) => values[getSampleIndex(index)]).filter(
    Number.isFinite,
  );
  return sample.sort()[(sample.length - 1) >> 1] ?? Number.NaN;
}

/** Ignores differences between rows with different `blockIds`, such as that of the hour across midnight. */
export function computeDifferenceStatistics(
  values: Float64Array,
  groups: Uint32Array[],
  blockIds?: ArrayLike<number>,
): DifferenceStatistics {
  const differences: number[] = [];
  let maxMagnitude = 0;
  for (const rows of groups) {
    for (let index = 1; index < rows.length && differences.length < MAX_SAMPLE_SIZE; index++) {
      const difference = values[rows[index]] - values[rows[index - 1]];
      if (Number.isNaN(difference) || blockIds?.[rows[index]] !== blockIds?.[rows[index - 1]]) continue;
      differences.push(difference);
      maxMagnitude = Math.max(maxMagnitude, Math.abs(values[rows[index]]));
    }
  }
  const computeFraction = (predicate: (difference: number) => boolean): number =>
    differences.filter(predicate).length / (differences.length || 1);
  const sign =
    computeFraction((difference) => difference < 0) > computeFraction((difference) => difference > 0) ? -1 : 1;
  const step = estimateMedian(
    differences.map((difference) => sign * difference).filter((difference) => difference > 0),
  );
  const tolerance = Math.min(maxMagnitude * FLOAT32_TOLERANCE, 0.01 * step);
  return {
    differenceCount: differences.length,
    zeroFraction: computeFraction((difference) => difference === 0),
    forwardFraction: computeFraction((difference) => sign * difference > 0),
    uniformFraction: computeFraction((difference) => Math.abs(sign * difference - step) <= tolerance),
    backstepFraction: computeFraction((difference) => sign * difference < 0 && -sign * difference < 1.5 * step),
    medianStep: sign * step,
  };
}

/** True if the values are monotonic except for resets and a few misordered rows. */
export const isMostlyMonotonic = ({ zeroFraction, forwardFraction, backstepFraction }: DifferenceStatistics): boolean =>
  forwardFraction >= 0.65 * (1 - zeroFraction) && backstepFraction <= 0.02 && zeroFraction < 1 && forwardFraction > 0;

/** The fraction of the intervals between ascending `times` that are within 25% of the median. */
export function computeUniformFraction(times: Float64Array): number {
  const differences = times.subarray(1).map((time, index) => time - times[index]);
  const medianStep = estimateMedian(differences);
  return (
    differences.filter((difference) => Math.abs(difference - medianStep) < 0.25 * medianStep).length /
    differences.length
  );
}

export const getSortedDistinct = (values: Float64Array): Float64Array =>
  values.toSorted().filter((value, index, sorted) => value !== sorted[index - 1] && !Number.isNaN(value));

export function gatherValues(values: Float64Array, rows: ArrayLike<number>): Float64Array {
  const gathered = new Float64Array(rows.length);
  for (let index = 0; index < gathered.length; index++) gathered[index] = values[rows[index]];
  return gathered;
}

/** True if `values`, once sorted, are distinct and mostly uniform in every group. */
export function isUniformWhenSorted(values: Float64Array, groups: Uint32Array[]): boolean {
  return groups.every((rows) => {
    const sorted = gatherValues(values, rows).sort();
    return (
      sorted.every((time, index) => time !== sorted[index - 1]) &&
      (rows.length < 3 || computeUniformFraction(sorted) > 0.7)
    );
  });
}

/** True if `values` are linear in the row index up to rounding. A trending variable deviates more. */
export function isLinearUpToRounding(values: Float64Array, groups: Uint32Array[]): boolean {
  return groups.every((rows) => {
    const firstValue = values[rows[0]];
    const step = (values[rows[rows.length - 1]] - firstValue) / (rows.length - 1);
    return rows.length > 3 && rows.every((row, index) => Math.abs((values[row] - firstValue) / step - index) < 0.025);
  });
}

/** True if `values` are integers that repeatedly increment by one and reset to their minimum. */
export function isCyclicCounter(values: Float64Array, groups: Uint32Array[]): boolean {
  const { uniformFraction, medianStep } = computeDifferenceStatistics(values, groups);
  if (medianStep !== 1 || uniformFraction < 0.6 || !hasOnlyIntegers(values)) return false;
  const [low] = computeRange(values);
  const isCounting = (rows: Uint32Array): boolean =>
    rows.every((row, index) => index === 0 || values[row] === low || values[row] === values[rows[index - 1]] + 1);
  return groups.every(isCounting) && groups.some((rows) => rows.length > 10);
}

/** Returns the lengths of the runs of equal values, if there are several and no value recurs within a group. */
export function computeRunLengths(values: Float64Array, groups: Uint32Array[]): number[] | undefined {
  const lengths: number[] = [];
  for (const rows of groups) {
    const seenValues = new Set<number>();
    let previous: number | undefined;
    for (const row of rows) {
      if (values[row] === previous || (previous !== undefined && Number.isNaN(values[row])))
        lengths[lengths.length - 1]++;
      else if (
        seenValues.has(values[row]) ||
        2 * lengths.length > values.length ||
        (seenValues.size > 50 && seenValues.size === row)
      )
        return;
      else {
        previous = values[row];
        seenValues.add(previous);
        lengths.push(1);
      }
    }
  }
  return lengths.length > groups.length ? lengths : undefined;
}

/** The fraction of rows whose value equals that of the previous row. */
export function computeRepeatFraction(values: Float64Array, groups: Uint32Array[]): number {
  let repeatCount = 0;
  for (const rows of groups) {
    for (let index = 1; index < rows.length; index++)
      if (values[rows[index]] === values[rows[index - 1]]) repeatCount++;
  }
  return repeatCount / values.length;
}
