import { InputError, quote } from '../../core/errors.ts';
import { createWildcardMatcher } from '../../core/knowledge/node-resolver.ts';
import { formatSuggestion } from '../../core/suggest.ts';
import { MAX_VALUES } from '../../series/limits.ts';
import { formatDate, formatTimeOfDay } from './dates.ts';
import type { Role } from './options.ts';
import type { Unit } from './time-grid.ts';

/** A censored value lies below `limit` if `side` is −1, and above it if `side` is 1. */
export interface Bound {
  limit: number;
  side: -1 | 1;
}

export interface Column {
  name: string;
  /** Dates and times of day are in milliseconds; a label is stored as its index in `labels`. */
  kind: 'number' | 'date' | 'clock' | 'label';
  values: Float64Array;
  labels?: string[];
  /** The first cell that does not parse as `kind`, or the first label. Reported only if the column is used. */
  invalidCell?: { location: string; cell: string };
  /**
   * The bounds of censored cells, by their placeholder in `values`. That is a double just beyond the limit, so it needs
   * no bookkeeping when rows are moved.
   */
  bounds?: Map<number, Bound>;
  /** Set if the format or layout determines the role. */
  role?: Role;
  /** The date component in an unnamed column. */
  dateComponent?: Unit;
  /** The unit of a numeric time in milliseconds, if the format specifies it. */
  unitMs?: number;
  /** True for dates that are not local times. */
  isUtc?: boolean;
  /** True for a level of a data frame's index, which is never a variable by default. */
  isIndex?: boolean;
}

/** The common representation of all input formats. */
export interface Sheet {
  columns: Column[];
  length: number;
  /** The location of a row in the file, for messages. */
  locateRow(row: number): string;
  /** The location of the header. Undefined if the names are generated or have no location. */
  headerLocation?: string;
  /** True if the file has no column names. */
  isHeaderless?: boolean;
  /** Indices of the rows that follow an empty row, and of those that follow a repeated header. */
  rowsAfterEmpty?: Set<number>;
  rowsAfterHeader?: Set<number>;
  /** True if the row order carries no information, as after reshaping. */
  isUnordered?: boolean;
  /** The valid values of the `sheet` option. */
  sheetNames?: string[];
}

export const MAX_COLUMNS = 20_000;
const MAX_LISTED_NAMES = 6;

export function checkTableSize(rowCount: number, columnCount: number): void {
  if (columnCount > MAX_COLUMNS) throw new InputError(`The table exceeds the limit of ${MAX_COLUMNS} columns.`);
  if (rowCount * columnCount > MAX_VALUES) {
    throw new InputError(`The table exceeds the limit of ${MAX_VALUES} values. Split it, or keep fewer columns.`);
  }
}

/** The location of a row in a format without line numbers. */
export const formatRowLocation = (row: number): string => `row ${row + 1}`;

export const isEmpty = ({ values, invalidCell }: Column): boolean => !invalidCell && values.every(Number.isNaN);

export function formatCell({ kind, values, labels, bounds }: Column, row: number): string {
  const value = values[row];
  if (Number.isNaN(value)) return '';
  const bound = bounds?.get(value);
  if (bound) return `${bound.side < 0 ? '<' : '>'}${bound.limit}`;
  if (kind === 'label') return labels?.[value] ?? '…';
  return kind === 'number' ? String(value) : kind === 'date' ? formatDate(value) : formatTimeOfDay(value);
}

/** Joins `items` for a message, abbreviated after `maxCount`. */
export function formatTruncatedList(items: string[], maxCount = MAX_LISTED_NAMES): string {
  const omittedCount = items.length - maxCount;
  return omittedCount > 1 ? `${items.slice(0, maxCount).join(', ')} and ${omittedCount} more` : items.join(', ');
}

export const formatColumnNames = (columns: Column[]): string =>
  formatTruncatedList(columns.map(({ name }) => quote(name)));

/** Splits each of `patterns` at commas, unless it equals the name of an item. */
export function splitNamePatterns(patterns: string[], items: { name: string }[]): string[] {
  return patterns
    .flatMap((text) =>
      items.some(({ name }) => name === text) ? [text] : text.split(',').map((pattern) => pattern.trim()),
    )
    .filter(Boolean);
}

/** Returns the items that match `patterns`, in pattern order. Throws if a pattern matches none. */
export function selectByName<Item extends { name: string }>(
  items: Item[],
  patterns: string[],
  option: string,
  itemName = 'column',
): Item[] {
  const names = items.map(({ name }) => name);
  const selected = splitNamePatterns(patterns, items).flatMap((pattern) => {
    const isMatch = names.includes(pattern) ? (name: string) => name === pattern : createWildcardMatcher(pattern);
    const matches = items.filter(({ name }) => isMatch(name));
    if (matches.length > 0) return matches;
    const hint =
      formatSuggestion(pattern, names) || ` There are ${formatTruncatedList([...new Set(names)].map(quote))}.`;
    throw new InputError(`${option} names ${quote(pattern)}, but there is no such ${itemName}.${hint}`);
  });
  return [...new Set(selected)];
}

/** For `--time` and `--subject`: undefined if `name` is undefined, and empty if it is `none`. */
export function selectOptionalColumns(
  columns: Column[],
  name: string | undefined,
  option: string,
): Column[] | undefined {
  return name === undefined ? undefined : name === 'none' ? [] : selectByName(columns, [name], option);
}
