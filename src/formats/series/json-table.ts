import { isRecord } from '../../core/check-graph.ts';
import { InputError } from '../../core/errors.ts';
import { parseJson } from '../json.ts';
import { checkSize, failAtLine, iterateLines } from '../source.ts';
import { decodeText } from '../text.ts';
import { isDate } from './dates.ts';
import type { Inventory } from './inventory.ts';
import type { ReadSeriesOptions } from './options.ts';
import { checkTableSize, formatRowLocation, type Sheet } from './sheet.ts';
import { isNumber } from './text/cells.ts';
import { createColumn } from './text/column-reader.ts';

type Fields = [name: string, cells: unknown[]][];

const MAX_BYTES = 128 * 2 ** 20;
/** Matches a string, or captures what `JSON.parse` rejects or rounds: Python's NaN, and integers of 16 digits or more. */
const STRING_OR_INEXACT_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|(?<![\d.eE+-])-?\d{16,}(?![\d.eE]))/g;

/** Parses one JSON document, or JSON Lines as an array. */
async function parseDocuments(rawText: string): Promise<unknown> {
  const text = /NaN|[^\d.]\d{16}/.test(rawText)
    ? rawText.replace(STRING_OR_INEXACT_TOKEN, (match, token) => (token ? `"${token}"` : match))
    : rawText;
  if (!/^\s*\{.*\}[ \t]*[\r\n]+\s*\{/.test(text)) return Promise.try(JSON.parse, text).catch(() => parseJson(text));
  return Array.from(iterateLines(text), ({ line, text: document }) => {
    try {
      return JSON.parse(document);
    } catch {
      return failAtLine(line, 'This is not valid JSON. In JSON Lines, each line is one complete object.');
    }
  });
}

/** Returns one field per key of `records`. A nested object gives names such as `a.b`. */
function collectFields(records: unknown[], prefix = ''): Fields {
  const cellsByKey = new Map<string, unknown[]>();
  for (const [row, record] of records.entries()) {
    for (const [key, value] of Object.entries(record ?? {})) {
      if (!cellsByKey.has(key)) checkTableSize(records.length, cellsByKey.size + 1);
      cellsByKey.getOrInsertComputed(key, () => new Array(records.length))[row] = value;
    }
  }
  return [...cellsByKey].flatMap(([key, cells]): Fields => {
    const isNested = prefix === '' && cells.some(isRecord) && cells.every((cell) => cell === null || isRecord(cell));
    return isNested ? collectFields(cells, `${key}.`) : [[prefix + key, cells]];
  });
}

const isArrayOf = (value: unknown, isItem: (item: unknown) => boolean): value is unknown[] =>
  Array.isArray(value) && value.length > 0 && value.every(isItem);

const hasIndexKeys = (record: object): boolean => Object.keys(record).every((key) => isNumber(key) || isDate(key));

/** Converts a list of records, or any orientation of pandas' `to_json` that has column names. */
function extractFields(data: unknown, inventory: Inventory): Fields {
  if (isArrayOf(data, isRecord)) return collectFields(data);
  if (!isRecord(data)) return [];
  const entries = Object.entries(data);
  const excludeOtherKeys = (...usedKeys: string[]): void =>
    inventory.exclude(
      'keys outside the table',
      entries.filter(([key]) => !usedKeys.includes(key)).map(([name]) => ({ name })),
    );
  const { columns: names, index, data: rows } = data;
  if (Array.isArray(names) && isArrayOf(rows, (row) => Array.isArray(row) && row.length === names.length)) {
    excludeOtherKeys('columns', 'index', 'data');
    checkTableSize(rows.length, names.length);
    const fields = collectFields(rows).map(([key, cells]): Fields[0] => [String(names[Number(key)]), cells]);
    return Array.isArray(index) ? [['', index], ...fields] : fields;
  }
  const tables = entries.filter(([, value]) => isArrayOf(value, isRecord));
  if (tables.length === 1) {
    excludeOtherKeys(tables[0][0]);
    return collectFields(tables[0][1] as unknown[]);
  }
  const values = Object.values(data);
  if (isArrayOf(values, isRecord)) {
    if (!hasIndexKeys(values[0] as object)) return [['', Object.keys(data)], ...collectFields(values)];
    const keys = [...new Set(values.flatMap((column) => Object.keys(column as object)))];
    checkTableSize(keys.length, entries.length);
    const readCells = (column: unknown): unknown[] => keys.map((key) => (column as Record<string, unknown>)[key]);
    return [['', keys], ...entries.map(([name, column]): Fields[0] => [name, readCells(column)])];
  }
  const lists = entries.filter(([, value]) => Array.isArray(value)) as Fields;
  excludeOtherKeys(...lists.map(([name]) => name));
  return lists;
}

export async function readJsonSheet(
  bytes: Uint8Array,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Promise<Sheet> {
  checkSize(bytes.length, MAX_BYTES);
  if (options.transpose) throw new InputError('The keys of JSON records are its variables. Remove --transpose.');
  const fields = extractFields(await parseDocuments(decodeText(bytes)), inventory);
  const length = fields[0]?.[1].length;
  const isNested = ([, cells]: Fields[0]): boolean => cells.some((cell) => typeof cell === 'object' && cell !== null);
  const { flat: flatFields = [], nested: nestedFields = [] } = Object.groupBy(fields, (field) =>
    isNested(field) ? 'nested' : 'flat',
  );
  if (flatFields.length === 0 || fields.some(([, cells]) => cells.length !== length)) {
    throw new InputError(
      'This JSON has no rows of numbers under names. Expected one object per time point, such as [{"A": 1.5, "B": 2}, …], or lists of equal length, such as {"A": […], "B": […]}.',
    );
  }
  checkTableSize(length, fields.length);
  inventory.exclude(
    'nested columns',
    nestedFields.map(([name]) => ({ name })),
  );
  const columns = flatFields.map(([name, cells]) => createColumn(name, cells, options));
  return { columns, length, locateRow: formatRowLocation };
}
