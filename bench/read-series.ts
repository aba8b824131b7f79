// CPU time of `readSeries` at two row counts: node bench/read-series.ts
import { gzipSync } from 'node:zlib';
import { readSeries } from 'mesochronal';

const COLUMN_NAMES = [...'ABCDEFGHIJ'];

const generateCells = (row: number): string[] =>
  COLUMN_NAMES.map((_, columnIndex) => Math.sin(row * row + columnIndex).toFixed(4));
const formatTimestamp = (row: number): string => new Date(3_600_000 * row).toISOString().slice(0, 16);
const createTable = (header: string, rowCount: number, formatLine: (row: number) => string): Buffer =>
  Buffer.from([header, ...Array.from({ length: rowCount }, (_, row) => formatLine(row))].join('\n'));
const createPlainTable = (rowCount: number): Buffer =>
  createTable(COLUMN_NAMES.join(), rowCount, (row) => generateCells(row).join());

const FILE_GENERATORS: Record<string, (rowCount: number) => Buffer> = {
  plain: createPlainTable,
  gzip: (rowCount) => gzipSync(createPlainTable(rowCount)),
  dated: (rowCount) =>
    createTable(`date,${COLUMN_NAMES}`, rowCount, (row) => `${formatTimestamp(row)},${generateCells(row)}`),
  diary: (rowCount) =>
    createTable(
      `id,day,beep,${COLUMN_NAMES}`,
      rowCount,
      (row) => `${Math.floor(row / 100)},${Math.floor(row / 10) % 10},${row % 10},${generateCells(row)}`,
    ),
  long: (rowCount) =>
    createTable('date,variable,value', rowCount, (row) =>
      generateCells(row)
        .map((cell, columnIndex) => `${formatTimestamp(row)},${COLUMN_NAMES[columnIndex]},${cell}`)
        .join('\n'),
    ),
};

for (const [name, generateFile] of Object.entries(FILE_GENERATORS)) {
  await readSeries(generateFile(2000));
  for (const rowCount of [20_000, 200_000]) {
    const bytes = generateFile(rowCount);
    const start = process.cpuUsage();
    await readSeries(bytes);
    const { user, system } = process.cpuUsage(start);
    console.log(
      `${name}\t${rowCount} times of ${COLUMN_NAMES.length} variables\t${Math.round((user + system) / 1000)} ms`,
    );
  }
}
