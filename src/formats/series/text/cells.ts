import { quote } from '../../../core/errors.ts';
import { failAtLine } from '../../source.ts';
import type { Row } from '../../table.ts';
import type { Bound } from '../sheet.ts';

export type DecimalMark = '.' | ',';

const MISSING_PATTERN = /^(?:|na|n\/a|n\.a\.|<na>|-?nan|nat|null|none|missing|#n\/a|#nv|[?:\-–—…]|\*+|--|\.{1,3})$/i;
const CENSORING_PATTERN = /^(?:[<>]=?|[≤≥])\s*/;
/** Spaces and apostrophes as thousands separators, and percent and currency signs. */
const IGNORED_CHARACTERS = /(?<=\d)[\s'’](?=\d{3}(?!\d))|\s*[%$€£¥]\s*/g;
const DIGIT_GROUPING_PATTERNS = {
  '.': /^[-+]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?$/,
  ',': /^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?$/,
};

/** `#DIV/0!`, `#NAME?` and their translations, such as `#WERT!`. */
export const isSpreadsheetError = (cell: string): boolean => /^#[¡¿]?[\p{Lu}/0]+[!?]$/u.test(cell);
export const isMissing = (cell: string): boolean => MISSING_PATTERN.test(cell) || isSpreadsheetError(cell);

/** NaN unless the cell is a finite number. */
export function parseNumber(cell: string, decimalMark: DecimalMark): number {
  if (cell === '') return Number.NaN;
  const directValue = decimalMark === '.' ? Number(cell) : Number.NaN;
  if (Number.isFinite(directValue)) return directValue;
  let text = cell
    .replace('−', '-')
    .replace(/^\((.+)\)$/, '-$1')
    .replace(IGNORED_CHARACTERS, '');
  const groupSeparator = decimalMark === '.' ? ',' : '.';
  if (text.includes(groupSeparator))
    text = DIGIT_GROUPING_PATTERNS[decimalMark].test(text) ? text.replaceAll(groupSeparator, '') : '';
  const value = text === '' ? Number.NaN : Number(text.replace(',', '.'));
  return Number.isFinite(value) ? value : Number.NaN;
}

export const isNumber = (cell: string): boolean =>
  !Number.isNaN(parseNumber(cell, '.')) || !Number.isNaN(parseNumber(cell, ','));
export const isCensored = (cell: string): boolean =>
  CENSORING_PATTERN.test(cell) && isNumber(cell.replace(CENSORING_PATTERN, ''));
export const isText = (cell: string): boolean => !isNumber(cell) && !isMissing(cell) && !isCensored(cell);

/** The bound in a cell such as `<0.5`; undefined for any other cell. */
export function parseBound(cell: string, decimalMark: DecimalMark): Bound | undefined {
  if (!CENSORING_PATTERN.test(cell)) return undefined;
  const limit = parseNumber(cell.replace(CENSORING_PATTERN, ''), decimalMark);
  return Number.isNaN(limit) ? undefined : { limit, side: '<≤'.includes(cell[0]) ? -1 : 1 };
}

export const isMajority = <Item>(items: Item[], predicate: (item: Item) => boolean): boolean =>
  2 * items.filter(predicate).length > items.length;

/** Returns the decimal mark under which more cells parse. On a tie, as with `1,234`, `delimiter` decides. */
export function detectDecimalMark(rows: Row[], delimiter: string): DecimalMark {
  if (!rows.some(({ cells }) => cells.some((cell) => cell.includes(',')))) return '.';
  let commaScore = 0;
  let ambiguousCell: { line: number; cell: string } | undefined;
  for (const { line, cells } of rows) {
    for (const cell of cells) {
      if (!cell.includes(',') && !cell.includes('.')) continue;
      const [pointValue, commaValue] = [parseNumber(cell, '.'), parseNumber(cell, ',')];
      commaScore += Number(Number.isNaN(pointValue)) - Number(Number.isNaN(commaValue));
      if (cell.includes(',') && !Number.isNaN(pointValue + commaValue)) ambiguousCell ??= { line, cell };
    }
  }
  if (commaScore !== 0 || !ambiguousCell) return commaScore > 0 ? ',' : '.';
  if (delimiter === ';') return ',';
  return failAtLine(
    ambiguousCell.line,
    `The comma in ${quote(ambiguousCell.cell)} may mark decimals or thousands. Specify which with --decimal comma or --decimal point.`,
  );
}
