import { InputError, quote } from '../../core/errors.ts';
import { excludeDeadColumns } from './dead-columns.ts';
import type { Inventory } from './inventory.ts';
import type { ReadAllOptions, Recording } from './options.ts';
import { formatTruncatedList } from './sheet.ts';

/** The contents of one file, with its dead columns still included. */
export interface FileContents {
  name: string;
  recordings: Recording[];
  /** The reason for each column that is dead in this file. */
  deadColumns: Map<string, string>;
  /** The column count, if the columns are identified only by their index. */
  unnamedColumnCount?: number;
}

const formatFileNames = (files: FileContents[]): string => formatTruncatedList(files.map(({ name }) => name));

function checkWidths(files: FileContents[]): void {
  const width = Math.max(...files.map(({ unnamedColumnCount = 0 }) => unnamedColumnCount));
  const narrowFiles = files.filter(({ unnamedColumnCount = width }) => unnamedColumnCount < width);
  if (narrowFiles.length === 0) return;
  const widths = narrowFiles.map(({ name, unnamedColumnCount }) => `${name} has ${unnamedColumnCount}`);
  throw new InputError(
    `The files have no column names and differ in width, so their columns cannot be matched: ${formatTruncatedList(widths)}, but the widest has ${width}. Give each file a header, or write NaN in each absent column.`,
  );
}

/** Rejects two spellings of a name in different files, which would become two variables. */
function checkSpellings(filesByColumn: Map<string, FileContents[]>): void {
  const spellings = Map.groupBy(filesByColumn, ([name]) => name.normalize('NFKC').toLowerCase());
  for (const [[firstName, firstFiles], ...otherSpellings] of spellings.values()) {
    for (const [name, files] of otherSpellings) {
      if (files.some((file) => firstFiles.includes(file))) continue;
      throw new InputError(
        `${files[0].name} has the column ${quote(name)}, and ${firstFiles[0].name} has ${quote(firstName)}. They differ only in case or Unicode form: use one spelling in all files.`,
      );
    }
  }
}

/** Checks that the columns of `files` correspond, and excludes those that are dead in every file. */
export function alignFiles(files: FileContents[], options: ReadAllOptions, inventory: Inventory): Recording[] {
  checkWidths(files);
  const filesByColumn = new Map<string, FileContents[]>();
  for (const file of files) for (const name of file.recordings[0].nodes) filesByColumn.getOrInsert(name, []).push(file);
  checkSpellings(filesByColumn);
  const deadColumns = new Map<string, string>();
  for (const [name, columnFiles] of filesByColumn) {
    const reasons = columnFiles.map((file) => file.deadColumns.get(name));
    if (reasons.every((reason) => reason !== undefined)) deadColumns.set(name, reasons[0]);
  }
  const lackingFiles = Map.groupBy(files, (file) => {
    const nodes = new Set(file.recordings[0].nodes.filter((name) => file.deadColumns.get(name) !== 'empty'));
    return formatTruncatedList(
      [...filesByColumn.keys()].filter((name) => !nodes.has(name) && !deadColumns.has(name)).map(quote),
    );
  });
  for (const [names, group] of lackingFiles)
    if (names) inventory.addNote(`There are no values of ${names} in ${formatFileNames(group)}.`);
  return excludeDeadColumns(
    files.flatMap(({ recordings }) => recordings),
    deadColumns,
    options,
    inventory,
  );
}
