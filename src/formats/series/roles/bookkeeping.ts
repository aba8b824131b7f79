import { isConstantPerClass, type Partition } from '../partition.ts';
import { type Column, isEmpty } from '../sheet.ts';
import {
  computeDifferenceStatistics,
  computeRunLengths,
  estimateMedian,
  hasOnlyIntegers,
} from './column-statistics.ts';
import { hasRecordingName, isAttributeName, isRemarkName } from './name-patterns.ts';

/** Shorter blocks are not treated as recordings. */
const MIN_BLOCK_ROWS = 5;

/** True for free text. Labels in a few long blocks may identify recordings, which the user must specify. */
function isFreeTextColumn({ labels, values }: Column): boolean {
  if (!labels) return false;
  if (labels.length >= Math.min(values.length, 100_000)) return true;
  if (labels.some((label) => /^[-+<>]?[\d.,]/.test(label))) return false;
  const nonMissingValues = values.filter((value) => !Number.isNaN(value));
  const changeCount = nonMissingValues.filter((value, index) => value !== nonMissingValues[index - 1]).length;
  return 3 * changeCount > values.length || 10 * nonMissingValues.length < values.length;
}

export function isBookkeeping(column: Column, recordings: Partition): boolean {
  if (column.isIndex || isRemarkName(column) || isFreeTextColumn(column)) return true;
  // Text that first occurs after the sampled rows marks events. Empty and constant columns are compared across files.
  if (column.values.every(Number.isNaN)) return !isEmpty(column) || column.kind !== 'number';
  const isAttribute =
    column.kind === 'label' || recordings.count > 1 || isAttributeName(column) || hasRecordingName(column);
  return (
    isAttribute && !(column.kind === 'number' && column.invalidCell) && isConstantPerClass(recordings, column.values)
  );
}

/** Integers that each label one contiguous block of rows, such as day, site or run numbers. */
export interface BlockStructure {
  /** True if consecutive integers label blocks of equal length. */
  isRegular: boolean;
  /** A column that increments within each block and resets in the next. */
  counter?: Column;
}

function isCounterWithinBlocks({ values }: Column, blockIds: Float64Array, groups: Uint32Array[]): boolean {
  const { differenceCount, forwardFraction, medianStep } = computeDifferenceStatistics(values, groups, blockIds);
  return (
    differenceCount >= 10 &&
    forwardFraction === 1 &&
    medianStep > 0 &&
    computeDifferenceStatistics(values, groups).forwardFraction < 1 &&
    hasOnlyIntegers(values)
  );
}

export function detectBlocks(column: Column, candidates: Column[], groups: Uint32Array[]): BlockStructure | undefined {
  const { values } = column;
  // A step from 0 to 1 is an intervention indicator.
  const lengths =
    hasOnlyIntegers(values) && values.some((value) => value > 1) ? computeRunLengths(values, groups) : undefined;
  if (!lengths || estimateMedian(lengths) < 2) return;
  const counter = candidates.find(
    (candidate) => candidate !== column && isCounterWithinBlocks(candidate, values, groups),
  );
  if (!counter && lengths.some((length) => length < MIN_BLOCK_ROWS)) return;
  const { medianStep, uniformFraction, zeroFraction } = computeDifferenceStatistics(values, groups);
  const hasEqualLengths = lengths.length > 2 && lengths.slice(1, -1).every((length) => length === lengths[0]);
  return { isRegular: hasEqualLengths && medianStep === 1 && uniformFraction + zeroFraction > 1 - 1e-9, counter };
}
