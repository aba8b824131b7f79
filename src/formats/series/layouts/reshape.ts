import { InputError } from '../../../core/errors.ts';
import type { Inventory } from '../inventory.ts';
import type { ReadSeriesOptions } from '../options.ts';
import type { Sheet } from '../sheet.ts';
import { pivotLongTable } from './long.ts';
import { meltMonthTable, meltWideTable } from './wide.ts';

const LAYOUT_REQUIREMENTS = {
  long: 'a column of names beside one of values. Name them with --names and --values',
  wide: 'a header of years or dates after a column of names. For other variables in rows, use --transpose',
  months: 'a column of years and twelve of months',
};

/** Reshapes to one column per variable. Wide and year-by-month tables are melted to long format first. */
export function reshapeSheet(
  sheet: Sheet,
  fileName: string | undefined,
  options: ReadSeriesOptions,
  inventory: Inventory,
): Sheet {
  const { layout } = options;
  if (layout === 'plain') return sheet;
  const isLayoutAllowed = (candidate: typeof layout): boolean => layout === undefined || layout === candidate;
  const longTable =
    (isLayoutAllowed('months') ? meltMonthTable(sheet, fileName, layout === 'months', inventory) : undefined) ??
    (isLayoutAllowed('wide') ? meltWideTable(sheet, inventory) : undefined);
  const result = longTable
    ? (pivotLongTable(longTable, options, inventory) ?? longTable.sheet)
    : isLayoutAllowed('long')
      ? pivotLongTable({ sheet }, options, inventory)
      : undefined;
  if (!result && layout) throw new InputError(`The layout ${layout} needs ${LAYOUT_REQUIREMENTS[layout]}.`);
  return result ?? sheet;
}
