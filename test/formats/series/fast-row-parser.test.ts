import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeValue, range, readPlainSeries } from './support.ts';

const decimalArbitrary = fc
  .tuple(fc.double({ min: -1e6, max: 1e6, noNaN: true }), fc.nat(17))
  .map(([x, digits]) => x.toFixed(digits));
const edgeCaseArbitrary = fc.constantFrom(
  '',
  'NA',
  '1e-3',
  '+2',
  '.5',
  '5.',
  '-',
  '-0',
  ' 7',
  '7 ',
  '"3"',
  '"',
  '""',
  '1.2.3',
  '12%',
  '#',
  'Total',
  'é',
  '\n',
  '\r',
);
const cellArbitrary = fc.oneof(
  { weight: 12, arbitrary: decimalArbitrary },
  { weight: 1, arbitrary: edgeCaseArbitrary },
);

test('after the first batch, the fast path matches the general parser', async () => {
  const tailArbitrary = fc.array(fc.array(cellArbitrary, { minLength: 2, maxLength: 2 }), {
    minLength: 1,
    maxLength: 8,
  });
  const dialectArbitrary = fc.tuple(
    fc.constantFrom(',', ';', '\t', ' ', '  \t'),
    fc.constantFrom('\n', '\r\n'),
    fc.boolean(),
  );
  await fc.assert(
    fc.asyncProperty(tailArbitrary, dialectArbitrary, async (tail, [delimiter, lineEnding, hasRowNames]) => {
      const rows = [
        ['A', 'B'],
        ...range(260).map((index) => [computeValue(index, 0), computeValue(index, 1)]),
        ...tail,
      ];
      const lines = rows.map((row, index) => (hasRowNames ? [`"r${index}"`, ...row] : row).join(delimiter));
      const text = delimiter === ';' ? lines.join(lineEnding).replaceAll('.', ',') : lines.join(lineEnding);
      // A missing-value token disables the fast path.
      const readOutcome = (missing) => readPlainSeries(text, { missing }).catch(({ message }) => message);
      expect(await readOutcome(['none'])).toEqual(await readOutcome(['none', 'absent']));
    }),
    { numRuns: Number(process.env.TEST_RUNS ?? 100) },
  );
});
