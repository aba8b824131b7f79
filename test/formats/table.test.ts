import { expect, test } from 'vitest';
import { readTable } from '../../src/formats/table.ts';

test.each([
  [
    '1,5;2,5\r3,5;4,5',
    ';',
    [
      ['1,5', '2,5'],
      ['3,5', '4,5'],
    ],
  ],
  [
    '  "a b"   c\n  1\t 2\n3 4',
    ' ',
    [
      ['a b', 'c'],
      ['1', '2'],
      ['3', '4'],
    ],
  ],
  [
    'a, "b c",,\n1, 2,,',
    ',',
    [
      ['a', 'b c'],
      ['1', '2'],
    ],
  ],
  [
    'x,"a;b"\ny,"c;d"',
    ',',
    [
      ['x', 'a;b'],
      ['y', 'c;d'],
    ],
  ],
  ['sep=|\na,b|c', '|', [['a,b', 'c']]],
])('splits %j', (text, delimiter, cells) => {
  const table = readTable(text);
  expect([table.delimiter, table.rows.map((row) => row.cells)]).toEqual([delimiter, cells]);
});

test('line numbers account for empty rows and quoted line breaks', () => {
  expect(readTable('a,"b\nc"\n\n,\n1,2').rows.map((row) => row.line)).toEqual([1, 5]);
});

test('rejects an unclosed quote, and too many cells', () => {
  expect(() => readTable('a,b\n1,"2\n3,4')).toThrow('line 2: A quote is not closed');
  expect(() => readTable('a,b\n1,2', 3)).toThrow('limit of 3 cells');
});
