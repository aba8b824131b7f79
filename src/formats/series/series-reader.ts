import { InputError, quote } from '../../core/errors.ts';
import { MAX_SERIES_BYTES } from '../../series/limits.ts';
import { checkSize } from '../source.ts';
import type { FileContents } from './alignment.ts';
import { replaceCensoredValues } from './censoring.ts';
import { excludeDeadColumns, findDeadReason } from './dead-columns.ts';
import { Inventory } from './inventory.ts';
import { reshapeSheet } from './layouts/reshape.ts';
import { replaceSentinels } from './missing.ts';
import { openSheet } from './open.ts';
import { LAYOUTS, type ReadSeriesOptions, type Recording, ROLES, type Role, type SeriesPreview } from './options.ts';
import { MIN_PROBED_BYTES, PREFIX_BYTES, type Probe } from './probe.ts';
import { buildRecordings, validateColumns } from './recordings.ts';
import { RoleAssignment } from './roles/role-assignment.ts';
import { decodeTimestamps } from './roles/timestamps.ts';
import { type Column, formatCell, isEmpty, type Sheet, splitNamePatterns } from './sheet.ts';

const PREVIEW_ROWS = 8;
const LF = 10;

function checkChoice(value: string | undefined, choices: readonly string[], optionName: string): void {
  if (value === undefined || choices.includes(value)) return;
  throw new InputError(`There is no ${optionName} ${quote(value)}, only ${choices.join(', ')}.`);
}

function checkVariableCount(count: number, { maxVariables = Infinity }: ReadSeriesOptions): void {
  if (count > maxVariables)
    throw new InputError(
      `There are ${count} variables; the limit is ${maxVariables}. Select a subset with --columns, or use --transpose if the variables are in rows.`,
    );
}

/** True for the names that pandas and R generate, which identify a column only by its index. */
const hasGeneratedNames = (names: string[]): boolean =>
  names.every((name, index) => name === `${index}` || name === `V${index + 1}`);

/** The pipeline from one file's bytes to recordings: format, layout, roles, missing values, row order. */
export class SeriesReader {
  private readonly sheet: Sheet;
  private readonly options: ReadSeriesOptions;
  private readonly inventory: Inventory;
  private readonly assignment: RoleAssignment;

  private constructor(sheet: Sheet, options: ReadSeriesOptions, inventory: Inventory) {
    this.sheet = sheet;
    this.options = options;
    this.inventory = inventory;
    this.assignment = new RoleAssignment(sheet, options, inventory);
  }

  static async open(
    input: Uint8Array | string,
    name: string | undefined,
    options: ReadSeriesOptions,
  ): Promise<SeriesReader> {
    checkSize(input.length, MAX_SERIES_BYTES);
    checkChoice(options.layout, LAYOUTS, 'layout');
    for (const role of Object.values(options.roles ?? {})) checkChoice(role, ROLES, 'role');
    const probe = SeriesReader.createProbe(options);
    if (typeof input !== 'string' && input.length >= MIN_PROBED_BYTES) await probe?.checkText(input);
    const inventory = new Inventory();
    return SeriesReader.fromSheet(await openSheet(input, { ...options, probe }, inventory), name, options, inventory);
  }

  private static fromSheet(
    rawSheet: Sheet,
    name: string | undefined,
    options: ReadSeriesOptions,
    inventory: Inventory,
  ): SeriesReader {
    const columns = rawSheet.columns.filter((column) => column.name || !isEmpty(column));
    if (rawSheet.length === 0 || columns.length === 0) throw new InputError('There is a header, but no rows of data.');
    const { inputs = [], roles = {} } = options;
    // An unnamed column is named by its one-based index, both in the options and in the result.
    const serializedOptions = JSON.stringify({ ...options, onNote: undefined });
    for (const [index, column] of columns.entries()) {
      if (!column.name && new RegExp(`\\bcolumn${index + 1}\\b`).test(serializedOptions))
        column.name = `column${index + 1}`;
    }
    const inputNames = new Set(splitNamePatterns(inputs, columns));
    const isForcedVariable = (column: Column): boolean =>
      column.role === 'variable' || inputNames.has(column.name) || ['variable', 'input'].includes(roles[column.name]);
    const sheet = reshapeSheet(decodeTimestamps({ ...rawSheet, columns }, isForcedVariable), name, options, inventory);
    return new SeriesReader({ ...sheet, sheetNames: rawSheet.sheetNames }, options, inventory);
  }

  private static createProbe(options: ReadSeriesOptions): Probe | undefined {
    const { maxVariables } = options;
    if (!maxVariables || options.transpose) return undefined;
    const prefixOptions = { ...options, maxVariables: undefined, onNote: undefined };
    const checkSheet = (sheet: Sheet): void => {
      let variableCount = 0;
      try {
        variableCount = SeriesReader.fromSheet(sheet, undefined, prefixOptions, new Inventory()).readRecordings()[0]
          .nodes.length;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
      checkVariableCount(variableCount, options);
    };
    const checkText = async (bytes: Uint8Array): Promise<void> => {
      const end = bytes.lastIndexOf(LF, PREFIX_BYTES);
      const lineLength = end - bytes.lastIndexOf(LF, end - 1);
      if (end < 0 || lineLength < 2 * maxVariables || bytes.subarray(0, end).includes(0)) return;
      const sheet = await openSheet(bytes.subarray(0, end), prefixOptions, new Inventory()).catch(() => undefined);
      if (sheet) checkSheet(sheet);
    };
    return { checkSheet, checkText };
  }

  createPreview(): Pick<SeriesPreview, 'columns' | 'rows' | 'sheets'> {
    const { columns, length, sheetNames: choices } = this.sheet;
    return {
      columns: columns.map((column) => ({
        name: column.name,
        role: this.getPreviewRole(column),
        cells: Array.from({ length: Math.min(length, PREVIEW_ROWS) }, (_, row) => formatCell(column, row)),
      })),
      rows: length,
      ...(choices && { sheets: choices }),
    };
  }

  /** Modifies the sheet in place, so only one of this method and `readContents` may be called, and only once. */
  readRecordings(): Recording[] {
    return this.read((recordings, deadColumns) =>
      excludeDeadColumns(recordings, deadColumns, this.options, this.inventory),
    );
  }

  /** Reads one of several files, whose dead columns `alignFiles` handles. */
  readContents(name: string): FileContents {
    const { columns, isHeaderless } = this.sheet;
    const names = columns.filter((column) => column.role !== 'recording').map((column) => column.name);
    // The first column may be the index.
    const unnamedColumnCount = isHeaderless
      ? names.length
      : [names, names.slice(1)].find((candidates) => candidates.length > 1 && hasGeneratedNames(candidates))?.length;
    return this.read((recordings, deadColumns) => ({
      name,
      recordings: recordings.map((recording) => ({ ...recording, name })),
      deadColumns,
      unnamedColumnCount,
    }));
  }

  private getPreviewRole(column: Column): Role {
    const { assignment } = this;
    const role = assignment.roles.get(column) ?? 'bookkeeping';
    const isDead = column.kind === 'number' && !assignment.isForcedVariable(column) && findDeadReason(column.values);
    return role === 'variable' && isDead ? 'bookkeeping' : role;
  }

  /** Passes the recordings and the reason for each dead column to `finish`, and then reports the notes. */
  private read<Result>(finish: (recordings: Recording[], deadColumns: Map<string, string>) => Result): Result {
    const { sheet, assignment, options, inventory } = this;
    const valueNotes: string[] = [];
    try {
      const variables = validateColumns(sheet, assignment);
      replaceSentinels(variables, sheet.locateRow, options, (message) => valueNotes.push(message));
      replaceCensoredValues(variables, (message) => valueNotes.push(message));
      const deadColumns = new Map<string, string>();
      for (const [index, { name, values }] of variables.entries()) {
        const reason = assignment.isForcedVariable(assignment.variableColumns[index])
          ? undefined
          : findDeadReason(values);
        if (reason) deadColumns.set(name, reason);
      }
      const liveVariables = variables.filter(({ name }) => !deadColumns.has(name));
      checkVariableCount(liveVariables.length, options);
      const rowVariables = liveVariables.length > 0 ? liveVariables : variables;
      return finish(buildRecordings(sheet, assignment, variables, rowVariables, inventory.addNote), deadColumns);
    } finally {
      for (const message of [inventory.formatNote(), ...valueNotes]) if (message) options.onNote?.(message);
    }
  }
}
