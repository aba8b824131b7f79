import { createTrivialPartition, refineByColumns } from '../partition.ts';
import type { Column } from '../sheet.ts';
import type { Unit } from '../time-grid.ts';
import {
  computeDifferenceStatistics,
  computeRange,
  computeRepeatFraction,
  hasOnlyIntegers,
  isLinearUpToRounding,
  isMostlyMonotonic,
  isUniformWhenSorted,
} from './column-statistics.ts';
import {
  getAbbreviatedComponent,
  getDateComponent,
  isBeepName,
  isCounterName,
  isIndexName,
  isPossibleTimeName,
  isTimeName,
} from './name-patterns.ts';

const COMPONENT_RANGES: Record<Unit, [number, number]> = {
  year: [1000, 2500],
  quarter: [1, 4],
  month: [1, 12],
  week: [0, 53],
  day: [0, 366],
  hour: [0, 24],
  minute: [0, 59],
  second: [0, 60],
};
const PARENT_COMPONENT: Partial<Record<Unit, Unit>> = { month: 'year', day: 'month', hour: 'day', minute: 'hour' };

function isInRange({ values }: Column, component: Unit): boolean {
  const [low, high] = computeRange(values);
  return low >= COMPONENT_RANGES[component][0] && high <= COMPONENT_RANGES[component][1] && hasOnlyIntegers(values);
}

/** Returns the columns whose name or kind indicates a time. */
export function findNamedTimeColumns(columns: Column[]): Column[] {
  const components = new Set(columns.map(getDateComponent));
  if (columns.some(({ kind }) => kind === 'date')) components.add('day');
  return columns.filter((column, index) => {
    if (column.kind !== 'number') return column.kind !== 'label';
    if (column.role === 'time' || isTimeName(column) || getDateComponent(column)) return true;
    if (isBeepName(column)) return hasOnlyIntegers(column.values);
    // `YR MO DY HR`: an abbreviation counts only after the next larger component, and if its values are consistent.
    const abbreviatedComponent = getAbbreviatedComponent(column, (component) => components.has(component));
    if (
      !abbreviatedComponent ||
      !components.has(PARENT_COMPONENT[abbreviatedComponent]) ||
      !isInRange(column, abbreviatedComponent)
    )
      return false;
    const rows = [new Uint32Array(column.values.length).map((_, row) => row)];
    const statistics = computeDifferenceStatistics(column.values, rows);
    if (
      statistics.zeroFraction < 1 &&
      !isMostlyMonotonic(statistics) &&
      !isMostlyMonotonic(computeDifferenceStatistics(column.values, rows, columns[index - 1]?.values))
    )
      return false;
    components.add(abbreviatedComponent);
    return true;
  });
}

export interface TimeColumns {
  /** Name and values agree. */
  confirmed: Column[];
  /** Detected only by their uniform steps. */
  counters: Column[];
  /** Named like times, but fluctuating like variables. */
  ambiguous: Column[];
}

/** Finds the time columns and row counters. `firstColumn` is the table's first column. */
export function classifyTimeColumns(columns: Column[], groups: Uint32Array[], firstColumn: Column): TimeColumns {
  const namedColumns = findNamedTimeColumns(columns);
  const rowCount = firstColumn.values.length;
  const isOrdered = (column: Column): boolean => {
    const { values } = column;
    if (isMostlyMonotonic(computeDifferenceStatistics(values, groups))) return true;
    const coarserColumns = namedColumns.filter(
      (otherColumn) => otherColumn !== column && computeRepeatFraction(otherColumn.values, groups) > 0.3,
    );
    return (
      coarserColumns.length > 0 &&
      isMostlyMonotonic(
        computeDifferenceStatistics(
          values,
          groups,
          refineByColumns(createTrivialPartition(rowCount), coarserColumns).classes,
        ),
      )
    );
  };
  const confirmed = namedColumns.filter((column) => {
    if (
      column.kind !== 'number' ||
      column.role === 'time' ||
      computeDifferenceStatistics(column.values, groups).zeroFraction === 1
    )
      return true;
    const component = getDateComponent(column) ?? getAbbreviatedComponent(column);
    const isDateComponent =
      component && isInRange(column, component) && (namedColumns.length > 1 || component === 'year');
    return isDateComponent || isOrdered(column) || isUniformWhenSorted(column.values, groups);
  });
  const ambiguous = namedColumns.filter((column) => !confirmed.includes(column) && !isBeepName(column));
  const hasSufficientColumns = (): boolean => confirmed.length > 0 && hasDistinctRows(confirmed, groups);
  const counters: Column[] = [];
  for (const column of columns) {
    if (column.kind !== 'number' || namedColumns.includes(column)) continue;
    const { values } = column;
    const isIndex = isIndexName(column) && (column === firstColumn || column.name !== '');
    const hasTimeLikeName = isPossibleTimeName(column);
    if (!isIndex && !hasTimeLikeName && !isPossiblyUniform(values, groups)) continue;
    const statistics = computeDifferenceStatistics(values, groups);
    const isUniform =
      statistics.differenceCount >= 3 &&
      statistics.uniformFraction > (isIndex || hasTimeLikeName || isCounterName(column) ? 0.7 : 0.9);
    if (
      isIndex &&
      (isUniform || (hasOnlyIntegers(values) && statistics.zeroFraction === 0 && (!column.name || isOrdered(column))))
    )
      confirmed.push(column);
    else if (
      (hasTimeLikeName || column.name === '' || column.isIndex) &&
      !hasSufficientColumns() &&
      (isOrdered(column) ||
        (hasTimeLikeName && statistics.differenceCount >= 10 && isUniformWhenSorted(values, groups))) &&
      statistics.zeroFraction < 0.5
    )
      confirmed.push(column);
    else if (isUniform) (hasTimeLikeName ? confirmed : counters).push(column);
    else if (column === firstColumn && !hasSufficientColumns() && isLinearUpToRounding(values, groups))
      counters.push(column);
  }
  return { confirmed, counters, ambiguous };
}

/** A cheap test on the first 60 rows, which lets nearly every variable skip the full test. */
export function isPossiblyUniform(values: Float64Array, [rows]: Uint32Array[]): boolean {
  const { differenceCount, forwardFraction } = computeDifferenceStatistics(values, [rows.subarray(0, 60)]);
  return differenceCount < 30 || forwardFraction > 0.6;
}

/** True if `timeColumns`, ignoring index columns, change between at least 80% of consecutive rows. */
export function hasDistinctRows(timeColumns: Column[], groups: Uint32Array[]): boolean {
  const nonIndexColumns = timeColumns.filter((column) => !isIndexName(column));
  let [rowCount, repeatCount] = [0, 0];
  for (const group of groups) {
    for (let index = 1; index < group.length && rowCount < 5000; index++, rowCount++) {
      if (nonIndexColumns.every(({ values }) => values[group[index]] === values[group[index - 1]])) repeatCount++;
    }
  }
  return repeatCount <= 0.2 * rowCount;
}
