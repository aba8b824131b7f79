/**
 * Spreadsheets evaluate a cell that starts with = + - or @ as a formula, and many parsers skip a row that starts with
 * #.
 */
const ESCAPE_PATTERN = /^'*[=+\-@#]/;

/** Encodes `name` as a cell. A leading apostrophe prevents formula evaluation; `decodeNameCell` removes it. */
export function encodeNameCell(name: string): string {
  const escapedName = ESCAPE_PATTERN.test(name) ? `'${name}` : name;
  return /^[\p{L}\p{N}_.]+$/u.test(escapedName) ? escapedName : `"${escapedName.replaceAll('"', '""')}"`;
}

export function decodeNameCell(cell = ''): string {
  return cell.startsWith("'") && ESCAPE_PATTERN.test(cell) ? cell.slice(1) : cell;
}

const BOOLEAN_VALUES = new Map([
  ['true', 1],
  ['yes', 1],
  ['false', 0],
  ['no', 0],
]);

/**
 * Parses a number (decimal comma allowed) or a boolean. Returns NaN for a missing-value marker, otherwise undefined.
 */
export function parseCellValue(cell: string): number | undefined {
  if (cell === '0') return 0;
  if (/^[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i.test(cell))
    return Number(cell.replace(',', '.').replace('−', '-'));
  return /^(nan?|#?n\/a|null|\?)$/i.test(cell) ? Number.NaN : BOOLEAN_VALUES.get(cell.toLowerCase());
}

/** Notes shared by the edge list and matrix readers. */
export const NONZERO_VALUE_NOTE = 'Each nonzero value is read as an edge, regardless of magnitude or sign';
export const MISSING_VALUE_NOTE = 'A missing value is read as an unknown pair';
