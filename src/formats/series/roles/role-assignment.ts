import { quote } from '../../../core/errors.ts';
import { getLogPatterns } from '../../../core/log-patterns.ts';
import { removeClockChanges } from '../calendars.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions, Role } from '../options.ts';
import { reportDuplicateRows, sortRowsByTime } from '../order.ts';
import { createPartition, groupRows } from '../partition.ts';
import {
  type Column,
  formatTruncatedList,
  isEmpty,
  type Sheet,
  selectByName,
  selectOptionalColumns,
  splitNamePatterns,
} from '../sheet.ts';
import { buildTimeline, type Timeline } from '../timeline.ts';
import { detectBlocks, isBookkeeping } from './bookkeeping.ts';
import { computeRunLengths, isCyclicCounter } from './column-statistics.ts';
import { hasRecordingName, hasTimeLikeName, isRemarkName } from './name-patterns.ts';
import { findRecordingKeys, partitionByRecording } from './subjects.ts';
import { classifyTimeColumns, hasDistinctRows, isPossiblyUniform } from './time-columns.ts';

/** Text with fewer distinct values is a category, unless the table is as short. */
const MIN_TIME_LABELS = 20;
/** A year beside another number, or a time of day. */
const TIMESTAMP_FRAGMENT_PATTERN = /(?<!\d)(?:19|20)\d\d\D+\d|\d\D+(?:19|20)\d\d(?!\d)|\d:\d\d/;

/** Assigns a role to every column. Options take precedence; otherwise a column's name and values must agree. */
export class RoleAssignment {
  private readonly sheet: Sheet;
  private readonly options: ReadSeriesOptions;
  private readonly inventory: Inventory;
  readonly roles = new Map<Column, Role>();
  /** The variables and inputs, in the requested order. */
  readonly variableColumns: Column[];
  /** Columns excluded by inference rather than by an option. */
  private readonly autoExcludedColumns: Column[];
  /** Row indices grouped by the recording key columns. */
  readonly groups: Uint32Array[];
  readonly timeline?: Timeline;
  readonly regimeColumns: Column[];
  /** The row indices of each recording, in time order. A group is split wherever its time resets. */
  readonly recordings: Uint32Array[];
  /** The error message if the file is ambiguous, with the options that resolve it. */
  ambiguity?: string;
  /** The number of rows excluded because they repeat a time. */
  duplicateCount = 0;

  private readonly requestedColumns: Set<Column>;
  private readonly explicitNames: Set<string>;

  constructor(sheet: Sheet, options: ReadSeriesOptions, inventory: Inventory) {
    this.inventory = inventory;
    this.sheet = sheet;
    this.options = options;
    const { columns } = sheet;
    const selectedColumns = options.columns && selectByName(columns, options.columns, '--columns');
    this.requestedColumns = new Set(selectedColumns ?? columns);
    for (const column of selectByName(columns, options.exclude ?? [], '--exclude'))
      this.requestedColumns.delete(column);
    this.explicitNames = new Set(splitNamePatterns(options.columns ?? [], columns));

    this.regimeColumns = selectOptionalColumns(columns, options.regime, '--regime') ?? [];
    this.applyExplicitRoles();
    if (options.subject === undefined) this.assignRecordingKeys();
    this.groups = groupRows(partitionByRecording(sheet, this.getColumnsByRole('recording')));
    this.timeline = this.correctLocalTimes(buildTimeline(this.findTimeColumns(), this.groups));
    this.assignRole(this.timeline?.columns, 'time');
    this.recordings = this.sortRecordings();
    const recordings = createPartition(this.recordings, sheet.length);
    for (const column of columns.filter((candidate) => !this.roles.has(candidate))) {
      const isVariable =
        this.requestedColumns.has(column) && (this.isExplicitlyRequested(column) || !isBookkeeping(column, recordings));
      this.roles.set(column, isVariable ? 'variable' : 'bookkeeping');
    }
    const variableSet = new Set([...this.getColumnsByRole('variable'), ...this.getColumnsByRole('input')]);
    this.variableColumns = [...new Set([...(selectedColumns ?? []), ...columns])].filter((column) =>
      variableSet.has(column),
    );
    this.autoExcludedColumns = this.getColumnsByRole('bookkeeping').filter(
      (candidate) =>
        this.requestedColumns.has(candidate) &&
        !options.roles?.[candidate.name] &&
        !this.regimeColumns.includes(candidate),
    );
    if (options.time === undefined) this.checkUnparsedTimes();
    if (this.variableColumns.length === 1 && !options.layout) this.checkPooledSeries();
    for (const column of columns) column.name = this.getName(column);
    inventory.exclude('non-variable columns', this.autoExcludedColumns);
  }

  getColumnsByRole(role: Role): Column[] {
    return this.sheet.columns.filter((column) => this.roles.get(column) === role);
  }

  /** Formats the `--subject` option that adds `column` to the recording keys. */
  formatSubjectOption(column: Column): string {
    return `--subject ${this.formatOptionValue(...this.getColumnsByRole('recording'), column)}`;
  }

  /** An unnamed column is named by its one-based index. */
  private getName(column: Column): string {
    return column.name || `column${this.sheet.columns.indexOf(column) + 1}`;
  }

  /** Formats column names as a quoted option value. */
  private formatOptionValue(...columns: Column[]): string {
    return JSON.stringify(columns.map((column) => this.getName(column)).join(','));
  }

  private assignRole(columns: Column[] | undefined, role: Role): void {
    for (const column of columns ?? []) this.roles.set(column, role);
  }

  /** True if an option names `column` as a variable or an input. */
  isForcedVariable(column: Column): boolean {
    return (
      this.roles.get(column) === 'input' ||
      this.options.roles?.[column.name] === 'variable' ||
      this.isExplicitlyRequested(column)
    );
  }

  private isExplicitlyRequested(column: Column): boolean {
    return this.requestedColumns.has(column) && this.explicitNames.has(column.name);
  }

  private getUnassignedColumns(): Column[] {
    return this.sheet.columns.filter(
      (candidate) => !this.roles.has(candidate) && candidate.role !== 'variable' && !isEmpty(candidate),
    );
  }

  private reportAmbiguity(column: Column, text: string): void {
    this.ambiguity ??= `The column ${quote(this.getName(column))} ${text}.`;
  }

  private applyExplicitRoles(): void {
    const { columns } = this.sheet;
    const { subject, time, inputs = [], roles = {} } = this.options;
    this.assignRole(
      selectOptionalColumns(columns, subject, '--subject') ?? columns.filter(({ role }) => role === 'recording'),
      'recording',
    );
    this.assignRole(selectOptionalColumns(columns, time, '--time'), 'time');
    const inputPatterns = getLogPatterns(
      inputs,
      columns.map(({ name }) => name),
    );
    this.assignRole(selectByName(columns, inputPatterns, '--inputs'), 'input');
    this.assignRole(this.regimeColumns, 'bookkeeping');
    for (const column of columns) if (Object.hasOwn(roles, column.name)) this.roles.set(column, roles[column.name]);
    const labelColumn = this.getColumnsByRole('time').find(({ kind }) => kind === 'label');
    if (labelColumn) this.reportAmbiguity(labelColumn, 'contains text, not times. Use the row order with --time none');
  }

  private assignRecordingKeys(): void {
    const { keys, ambiguous } = findRecordingKeys(
      this.sheet,
      this.getUnassignedColumns(),
      this.getColumnsByRole('recording'),
    );
    this.assignRole(keys, 'recording');
    if (!ambiguous || this.options.time === 'none') return;
    this.reportAmbiguity(
      ambiguous,
      `distinguishes rows with equal times. If it names recordings of the same variables, use ${this.formatSubjectOption(ambiguous)}; if it names variables, --names ${this.formatOptionValue(ambiguous)}`,
    );
  }

  /** Marks all time and counter columns as bookkeeping, and returns the candidates for the timeline. */
  private findTimeColumns(): Column[] {
    const explicitColumns = this.getColumnsByRole('time');
    const isExplicit = this.options.time !== undefined || explicitColumns.length > 0;
    const { confirmed, counters, ambiguous } = classifyTimeColumns(
      this.getUnassignedColumns(),
      this.groups,
      this.sheet.columns[0],
    );
    const timeColumns = [
      ...confirmed.filter(
        (candidate) => !isExplicit || candidate.kind !== 'number' || !this.isExplicitlyRequested(candidate),
      ),
      ...counters.filter((candidate) => !this.isExplicitlyRequested(candidate)),
    ];
    this.assignRole(timeColumns, 'bookkeeping');
    for (const column of ambiguous.filter(
      (candidate) => !isExplicit && this.requestedColumns.has(candidate) && !this.isExplicitlyRequested(candidate),
    )) {
      this.reportAmbiguity(
        column,
        `is named like a time, but is not monotonic. If it is a variable, use --time ${timeColumns.length > 0 ? this.formatOptionValue(...timeColumns) : 'none'}; to sort the rows by it, --time ${this.formatOptionValue(column)}`,
      );
    }
    this.findCounters(timeColumns, isExplicit || (timeColumns.length > 0 && hasDistinctRows(timeColumns, this.groups)));
    return isExplicit ? explicitColumns : timeColumns;
  }

  /**
   * Detects counters by their values alone. They are redundant if `isTimed`, and otherwise may define the structure.
   */
  private findCounters(timeColumns: Column[], isTimed: boolean): void {
    const { groups } = this;
    const numericColumns = this.getUnassignedColumns().filter(
      (candidate) => candidate.kind === 'number' && !this.isExplicitlyRequested(candidate),
    );
    const increasingColumns = numericColumns.filter(({ values }) => isPossiblyUniform(values, groups));
    for (const column of numericColumns) {
      const blocks = this.options.subject === 'none' ? undefined : detectBlocks(column, increasingColumns, groups);
      if (blocks && !isTimed && this.requestedColumns.has(column)) {
        const diaryHint = blocks.counter
          ? ` If they are days, use --time ${this.formatOptionValue(column, blocks.counter)}.`
          : '';
        this.reportAmbiguity(
          column,
          `numbers blocks of rows.${diaryHint} If they are recordings, use ${this.formatSubjectOption(column)}; if it is a variable, --role ${JSON.stringify(`${this.getName(column)}=variable`)}; if it is neither, --exclude ${this.formatOptionValue(column)}`,
        );
      } else if (blocks?.isRegular || (hasRecordingName(column) && computeRunLengths(column.values, groups)))
        this.roles.set(column, 'bookkeeping');
    }
    for (const column of increasingColumns.filter(({ values }) => isCyclicCounter(values, groups))) {
      this.roles.set(column, 'bookkeeping');
      if (isTimed || !this.requestedColumns.has(column)) continue;
      this.reportAmbiguity(
        column,
        `increments and resets. If it counts time, use --time ${this.formatOptionValue(...timeColumns, column)}; if it numbers interleaved recordings, ${this.formatSubjectOption(column)}; to use the row order, --time none`,
      );
    }
  }

  /** Detects a single numeric column that may pool several series, named by a column of few recurring labels. */
  private checkPooledSeries(): void {
    const labelColumn = this.autoExcludedColumns.find(
      (candidate) =>
        candidate.labels &&
        candidate.labels.length > 1 &&
        3 * candidate.labels.length < candidate.values.length &&
        !isRemarkName(candidate) &&
        !candidate.values.includes(Number.NaN),
    );
    if (!labelColumn || labelColumn.values.every((value, row) => row === 0 || value >= labelColumn.values[row - 1]))
      return;
    this.reportAmbiguity(
      labelColumn,
      `may name the series in ${quote(this.variableColumns[0].name)}. If it does, use --names ${this.formatOptionValue(labelColumn)}; if not, --exclude ${this.formatOptionValue(labelColumn)}`,
    );
  }

  /** Without another time, text that may be the time would leave the order and the gaps of the rows unknown. */
  private checkUnparsedTimes(): void {
    const timeColumns = this.timeline?.columns ?? [];
    if (timeColumns.some((column) => column.kind !== 'number' || hasTimeLikeName(column))) return;
    for (const column of this.autoExcludedColumns) {
      const { invalidCell, labels = [], values } = column;
      if (!invalidCell || labels.length < Math.min(values.length / 2, MIN_TIME_LABELS) || isRemarkName(column))
        continue;
      if ((hasTimeLikeName(column) ? /\d/ : TIMESTAMP_FRAGMENT_PATTERN).test(invalidCell.cell))
        this.reportAmbiguity(
          column,
          `may be the time, but ${quote(invalidCell.cell)} at ${invalidCell.location} is in no known format. Write times as in 2024-03-01 12:00, or use the row order with --time none`,
        );
    }
  }

  private correctLocalTimes(timeline: Timeline | undefined): Timeline | undefined {
    if (!timeline?.isDate || timeline.columns.some(({ isUtc, name }) => isUtc || /utc|gmt/i.test(name)))
      return timeline;
    const { values, changeRows } = removeClockChanges(timeline.values, this.groups);
    if (changeRows.length > 0)
      this.inventory.addNote(
        `The times are read as local, with a daylight saving change before ${formatTruncatedList(changeRows.map(this.sheet.locateRow))}.`,
      );
    return { ...timeline, values };
  }

  private sortRecordings(): Uint32Array[] {
    const { sheet, groups, timeline, inventory } = this;
    if (!timeline) return groups;
    const duplicates: [number, number][] = [];
    const recordings = groups.flatMap((rows) => sortRowsByTime(sheet, rows, timeline, duplicates));
    const message = reportDuplicateRows(sheet, duplicates, inventory.addNote);
    this.ambiguity ??= message;
    this.duplicateCount = duplicates.length;
    return message ? groups : recordings;
  }
}
