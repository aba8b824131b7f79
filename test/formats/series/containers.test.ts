import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { InputError, readSeries } from '../../../src/index.ts';
import { computeValue, formatDay, range } from './support.ts';
import {
  toRows,
  writeHdf5,
  writeJsonRecords,
  writeMatFile,
  writeNpz,
  writeParquet,
  writeText,
  writeWorkbook,
} from './writers.ts';

const VARIABLES = ['flow', 'nitrate', 'algae'];
const TIME_COUNT = 16;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const numRuns = Number(process.env.TEST_RUNS ?? 16);

const CONTAINERS = {
  csv: (table) => writeText(toRows(table), ',', ''),
  'csv with decimal commas, in UTF-16': (table) =>
    Buffer.from(`\uFEFF${writeText(toRows(table), ';', '#N/A', ',')}`, 'utf16le'),
  'gzipped tsv': (table) => gzipSync(writeText(toRows(table), '\t', 'NA')),
  'zipped text': (table) => zipSync({ 'data.txt': Buffer.from(writeText(toRows(table), ' ', 'NaN')) }),
  json: (table) => `[${writeJsonRecords(table)}]`,
  'json lines': (table) => writeJsonRecords(table).join('\n'),
  xlsx: (table) => writeWorkbook(toRows(table)),
  npz: (table) => writeNpz(table, false),
  'big-endian npz': (table) => writeNpz(table, true),
  mat: writeMatFile,
  hdf5: (table) => writeHdf5(table, false),
  netcdf: (table) => writeHdf5(table, true),
  parquet: (table) => writeParquet(table, []),
  'parquet with an index': (table) =>
    writeParquet(
      table,
      table.map(({ name }) => name).filter((name) => /^(?:date|year|subject)$/.test(name)),
    ),
};

const specificationArbitrary = fc.record({
  layout: fc.constantFrom('plain', 'long', 'wide', 'months'),
  subjectCount: fc.integer({ min: 1, max: 3 }),
  subjectType: fc.constantFrom('text', 'i8'),
  timeName: fc.constantFrom('date', 'year'),
  valueTypes: fc.array(fc.constantFrom('f4', 'f8'), { minLength: 3, maxLength: 3 }),
  missingCells: fc.uniqueArray(fc.nat(3 * TIME_COUNT - 1), { maxLength: 8, selector: (cell) => cell % TIME_COUNT }),
  deadValue: fc.constantFrom(undefined, 7, Number.NaN),
  rowOrder: fc.constantFrom('ascending', 'descending', 'shuffled'),
  seed: fc.noBias(fc.nat()),
});

function shuffle(items, seed) {
  const keys = new Map(items.map((item, index) => [item, (1e6 * Math.sin((seed % 1000) + index * index)) % 1]));
  return items.toSorted((a, b) => keys.get(a) - keys.get(b));
}

/** Returns the table that `specification` describes, and its values by subject and variable. */
function buildCase(specification) {
  const { layout, subjectCount, subjectType, timeName, valueTypes, missingCells, deadValue, rowOrder, seed } =
    specification;
  const [variables, timeCount] = layout === 'months' ? [['table'], 72] : [VARIABLES, TIME_COUNT];
  const subjects = range(subjectCount).map((index) =>
    subjectType === 'text' ? `s${index}` : 2n ** 60n + BigInt(index),
  );
  const getValue = (subject, variable, time) =>
    time > 0 && missingCells.includes(variable * TIME_COUNT + time) && time < TIME_COUNT && layout !== 'months'
      ? Number.NaN
      : computeValue(time, variable, subject);
  const getTime = (time) => (timeName === 'date' ? formatDay(time) : 1990 + time);
  const createColumn = (name, type, getCell) => ({ name, type, getCell });
  const timeColumn = createColumn(timeName, timeName === 'date' ? 'text' : 'i8', ({ time }) => getTime(time));
  const nameColumn = createColumn('variable', 'text', ({ variable }) => variables[variable]);
  const createValueColumn = (name, index, fixedIndices) =>
    createColumn(name, valueTypes[index % 3], (row) => {
      const { subject, variable, time } = { ...row, ...fixedIndices(row) };
      return getValue(subject, variable, time);
    });
  const {
    rowVariableCount,
    rowTimeCount,
    keyColumns,
    orderedColumns = [],
  } = {
    plain: {
      rowVariableCount: 1,
      rowTimeCount: timeCount,
      keyColumns: [
        timeColumn,
        ...variables.map((name, variable) => createValueColumn(name, variable, () => ({ variable }))),
      ],
    },
    long: {
      rowVariableCount: 3,
      rowTimeCount: timeCount,
      keyColumns: [timeColumn, nameColumn, createValueColumn('value', 0, () => ({}))],
    },
    wide: {
      rowVariableCount: 3,
      rowTimeCount: 1,
      keyColumns: [nameColumn],
      orderedColumns: range(timeCount).map((time) => createValueColumn(String(getTime(time)), time, () => ({ time }))),
    },
    months: {
      rowVariableCount: 1,
      rowTimeCount: timeCount / 12,
      keyColumns: [createColumn('year', 'i8', ({ time }) => 1990 + time)],
      orderedColumns: MONTHS.map((name, month) =>
        createValueColumn(name, month, ({ time }) => ({ time: 12 * time + month })),
      ),
    },
  }[layout];
  if (subjectCount > 1) keyColumns.push(createColumn('subject', subjectType, ({ subject }) => subjects[subject]));
  if (deadValue !== undefined) keyColumns.push(createColumn('battery', 'f8', () => deadValue));
  const ascendingRows = range(subjectCount).flatMap((subject) =>
    range(rowVariableCount).flatMap((variable) => range(rowTimeCount).map((time) => ({ subject, variable, time }))),
  );
  const rows = {
    ascending: ascendingRows,
    descending: ascendingRows.toReversed(),
    shuffled: shuffle(ascendingRows, seed),
  }[rowOrder];
  return {
    table: [...shuffle(keyColumns, seed), ...orderedColumns].map(({ name, type, getCell }) => ({
      name,
      type,
      values: rows.map(getCell),
    })),
    expected: Object.fromEntries(
      subjects.map((id, subject) => [
        subjectCount > 1 ? id : undefined,
        Object.fromEntries(
          variables.map((name, variable) => [name, range(timeCount).map((time) => getValue(subject, variable, time))]),
        ),
      ]),
    ),
  };
}

test.each(Object.keys(CONTAINERS))('a table in any layout is read back from %s, or rejected', async (container) => {
  let rejectedCount = 0;
  await fc.assert(
    fc.asyncProperty(specificationArbitrary, async (specification) => {
      const { table, expected } = buildCase(specification);
      const notes = [];
      const input = await CONTAINERS[container](table);
      const outcome = await readSeries(input, 'table', { onNote: (note) => notes.push(note) }).catch((error) => error);
      if (outcome instanceof Error) {
        expect(outcome).toBeInstanceOf(InputError);
        rejectedCount++;
        return;
      }
      const actual = outcome.map(({ keys, nodes, columns }) => [
        keys?.subject,
        Object.fromEntries(nodes.map((name, index) => [name, [...columns[index]]])),
      ]);
      expect(Object.fromEntries(actual)).toEqual(expected);
      expect(outcome.map(({ times }) => times)).toEqual(Object.keys(expected).map(() => undefined));
      expect(notes.join().includes('"battery"')).toBe(specification.deadValue !== undefined);
    }),
    { numRuns },
  );
  expect(rejectedCount).toBeLessThanOrEqual(numRuns / 4);
});
