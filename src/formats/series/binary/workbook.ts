import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { strFromU8, strToU8, type Unzipped, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { InputError, quote } from '../../../core/errors.ts';
import { DAY_MS, formatDate, formatTimeOfDay } from '../dates.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import { formatTruncatedList, type Sheet } from '../sheet.ts';
import { parseSheet } from '../text/columns.ts';
import { wrapParseErrors } from './inflate.ts';

type CellGrid = unknown[][];

/** read-excel-file allocates the bounding rectangle of all cells, however sparse it is. */
const MAX_CELLS = 8_000_000;
const MAX_ROWS = 2 ** 20;
/** Day 0 of Excel's 1900 and 1904 date systems. A time of day is stored as a timestamp on that day. */
const EPOCHS = [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)];
/** A duration such as `[h]:mm` may exceed a day, up to the three hour digits that `parseTimestamp` accepts. */
const MAX_DURATION_MS = 999 * 3_600_000;

function findXmlElements(xml: Uint8Array, name: string): Record<string, string>[] {
  const collectMatches = (element: XmlElement): XmlElement[] =>
    element.name.split(':').at(-1) === name
      ? [element]
      : element.children.filter((child) => child instanceof XmlElement).flatMap(collectMatches);
  const { root } = parseXml(strFromU8(xml));
  return root ? collectMatches(root).map(({ attributes }) => attributes) : [];
}

/** Lists the worksheets, excluding chart sheets. */
function listWorksheets(files: Unzipped): { name: string; path: string; isHidden: boolean }[] {
  const relationships = findXmlElements(files['xl/_rels/workbook.xml.rels'], 'Relationship').filter(({ Type }) =>
    Type.endsWith('/worksheet'),
  );
  const paths = new Map(
    relationships.map(({ Id, Target }) => [Id, Target.startsWith('/') ? Target.slice(1) : `xl/${Target}`]),
  );
  return findXmlElements(files['xl/workbook.xml'], 'sheet').flatMap((sheet) => {
    const path = paths.get(Object.entries(sheet).find(([key]) => key.endsWith(':id'))?.[1] ?? '');
    return path ? [{ name: sheet.name, path, isHidden: (sheet.state ?? 'visible') !== 'visible' }] : [];
  });
}

function checkCellCount(xml: string): void {
  let [rowCount, columnCount] = [0, 1];
  // A self-closing cell element has a style but no value.
  for (const [, letters, digits, selfClosingSlash] of xml.matchAll(/\sr=["']([A-Z]*)(\d+)["'][^<>]{0,200}?(\/?)>/g)) {
    rowCount = Math.max(rowCount, letters && selfClosingSlash ? 0 : Number(digits));
    if (letters && !selfClosingSlash)
      columnCount = Math.max(
        columnCount,
        [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0),
      );
  }
  if (rowCount > MAX_ROWS || rowCount * columnCount > MAX_CELLS) {
    throw new InputError(
      `The sheet spans ${rowCount} rows and ${columnCount} columns, which exceeds the limit of ${MAX_CELLS} cells. Delete stray cells, or save it as CSV.`,
    );
  }
}

/** Passes read-excel-file only the parts extracted within the size limit, and only one worksheet. */
async function readCells(files: Unzipped, { name, path }: { name: string; path: string }): Promise<CellGrid> {
  checkCellCount(strFromU8(files[path]));
  const requiredFiles = Object.entries(files).filter(
    ([filePath]) => filePath === path || !filePath.startsWith('xl/worksheets/'),
  );
  const archive = zipSync(Object.fromEntries(requiredFiles), { level: 0 });
  const options = { sheets: [name] } as Parameters<typeof readWorkbook>[1];
  return (await readWorkbook(archive.buffer as ArrayBuffer, options))[0].data;
}

/** read-excel-file truncates times to milliseconds. Without number formats, it returns the exact serial day. */
function stripNumberFormats(files: Unzipped): Unzipped {
  const styles = strFromU8(files['xl/styles.xml']).replace(/(<(?:\w+:)?xf\s[^<>]*?numFmtId=")\d+/g, '$10');
  return { ...files, 'xl/styles.xml': strToU8(styles) };
}

const hasFractionalSeconds = (cell: unknown): boolean =>
  cell instanceof Date && (cell.getUTCMilliseconds() + 1) % 1000 > 1;

function formatCells(cells: CellGrid, serialDays?: CellGrid): string[][] {
  const computeExactTime = (cell: Date, row: number, index: number): number => {
    if (!serialDays) return 1000 * Math.round(cell.getTime() / 1000);
    const truncationError = Number(serialDays[row][index]) * DAY_MS - cell.getTime();
    return cell.getTime() + Math.round(100 * (truncationError - DAY_MS * Math.round(truncationError / DAY_MS))) / 100;
  };
  const epochs = (cells[0] ?? []).map((_, index) => {
    let [low, high] = [Infinity, -Infinity];
    for (const { [index]: cell } of cells)
      if (cell instanceof Date) [low, high] = [Math.min(low, +cell), Math.max(high, +cell)];
    return EPOCHS.find((epoch) => low >= epoch && low < epoch + DAY_MS && high < epoch + MAX_DURATION_MS);
  });
  return cells.map((rowCells, row) =>
    rowCells.map((cell, index) => {
      if (!(cell instanceof Date)) return String(cell ?? '').trim();
      const epoch = epochs[index];
      return epoch === undefined
        ? formatDate(computeExactTime(cell, row, index))
        : formatTimeOfDay(computeExactTime(cell, row, index) - epoch);
    }),
  );
}

/** Reads `options.sheet`, or else the first visible worksheet that contains a numeric table. */
export async function readWorkbookSheet(
  files: Unzipped,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Promise<Sheet> {
  const { text, sheetNames } = await wrapParseErrors('.xlsx workbook', async () => {
    const sheets = listWorksheets(files);
    const names = sheets.map(({ name }) => name);
    const candidates = sheets.filter(({ name, isHidden }) =>
      options.sheet === undefined ? !isHidden : name === options.sheet,
    );
    if (candidates.length === 0) {
      const description = options.sheet === undefined ? 'visible sheet' : `sheet ${quote(options.sheet)}`;
      throw new InputError(
        `There is no ${description}, only ${formatTruncatedList(names.map(quote)) || 'charts'}. Select one with --sheet.`,
      );
    }
    let [selectedSheet, cells, maxNumericRowCount] = [candidates[0], [] as CellGrid, -1];
    for (const sheet of candidates) {
      const sheetCells = await readCells(files, sheet);
      // A cover sheet may contain a few numbers, such as a version.
      const numericRowCount = sheetCells.filter((row) => row.some((cell) => typeof cell === 'number')).length;
      if (numericRowCount > maxNumericRowCount)
        [selectedSheet, cells, maxNumericRowCount] = [sheet, sheetCells, numericRowCount];
      if (numericRowCount >= 5) break;
    }
    if (sheets.length > 1 && options.sheet === undefined) {
      inventory.addNote(`Only the sheet ${quote(selectedSheet.name)} is read; --sheet selects another.`);
      inventory.exclude(
        'other sheets',
        sheets.filter((sheet) => sheet !== selectedSheet),
      );
    }
    const hasSubsecondTimes = cells.some((row) => row.some(hasFractionalSeconds));
    return {
      text: formatCells(
        cells,
        hasSubsecondTimes ? await readCells(stripNumberFormats(files), selectedSheet) : undefined,
      ),
      sheetNames: names,
    };
  });
  const rows = text.map((cells, index) => ({ line: index + 1, cells: cells.some(Boolean) ? cells : [] }));
  return {
    ...parseSheet({ batches: [rows], capacity: rows.length, delimiter: '\t' }, options, inventory.addNote),
    sheetNames,
  };
}
