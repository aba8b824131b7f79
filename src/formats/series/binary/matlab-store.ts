import type { ArrayStore } from './stored-arrays.ts';

/** Maximum nesting depth of cell arrays and structs. */
export const MAX_DEPTH = 6;
/** A longer character array is not treated as a list of variable names. */
export const MAX_TEXT_LENGTH = 2 ** 20;
export const DEEP_ITEMS = `items nested more than ${MAX_DEPTH} deep`;
export const LONG_TEXTS = 'character arrays over 1 MB';

export const createMatlabStore = (): ArrayStore => ({
  arrays: [],
  unsupportedItems: [],
  recordingAxis: 'last',
  remedy: 'Save plain matrices, with datenum(t) for times, or export a table with writetable(T, "data.csv").',
});

/** Adds the rows of a character matrix. The strings of a cell array share a name, so they form one list. */
export function addText({ arrays }: ArrayStore, name: string, rowCount: number, codes: ArrayLike<number>): void {
  const characters = Array.from(codes, (code) => String.fromCharCode(code));
  const stringCount = characters.length > 0 ? Math.min(rowCount, characters.length) : 1;
  let list = arrays.findLast((array) => array.isText && array.name === name);
  if (!list) {
    const values: string[] = [];
    list = { name, shape: [0], isColumnMajor: true, isText: true, readValues: () => values };
    arrays.push(list);
  }
  const strings = list.readValues() as string[];
  list.shape[0] += stringCount;
  for (let row = 0; row < stringCount; row++) {
    let text = '';
    for (let index = row; index < characters.length; index += stringCount) text += characters[index];
    strings.push(text.trim());
  }
}
