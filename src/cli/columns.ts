import type { Column } from '../present/learned-edges.ts';

/**
 * Formats `rows` as indented, aligned lines. The first `textColumnCount` columns are left-aligned, the rest
 * right-aligned.
 */
export function alignColumns(rows: string[][], textColumnCount = 1): string[] {
  const widths = rows[0].map((_, index) => rows.reduce((width, row) => Math.max(width, row[index].length), 0));
  const padCell = (cell: string, index: number): string =>
    index < textColumnCount ? cell.padEnd(widths[index]) : cell.padStart(widths[index]);
  return rows.map((row) => `  ${row.map(padCell).join('  ')}`.trimEnd());
}

/** Formats a header line and `rows`. Returns no lines if `rows` is empty. */
export function formatTable<Row>(columns: Column<Row>[], rows: Row[], textColumnCount?: number): string[] {
  const cells = rows.map((row) => columns.map(({ formatCell }) => formatCell(row)));
  return rows.length > 0 ? alignColumns([columns.map(({ heading }) => heading), ...cells], textColumnCount) : [];
}

export function lowercaseHeadings<Row>(columns: Column<Row>[]): Column<Row>[] {
  return columns.map(({ heading, formatCell }) => ({
    heading: heading.replace(/^./, (initial) => initial.toLowerCase()),
    formatCell,
  }));
}

/** Terminates each string in `parts` with a newline. `false` and `undefined` are skipped, for conditional lines. */
export function joinLines(...parts: (string | false | undefined)[]): string {
  return parts.map((part) => (typeof part === 'string' ? `${part}\n` : '')).join('');
}

/** Joins `blocks` of lines with a blank line between them. Empty blocks are skipped. */
export function joinParagraphs(blocks: string[][]): string {
  return blocks.flatMap((block) => (block.length > 0 ? `${block.join('\n')}\n` : [])).join('\n');
}
