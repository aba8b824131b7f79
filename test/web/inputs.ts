import { readFileSync } from 'node:fs';

const readExample = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), 'utf8');

export const EXAMPLE_GRAPH = JSON.parse(readExample('measured.json'));
export const EXAMPLE_SERIES = readExample('series.csv');
/** The header and the first 200 rows. */
export const SHORT_SERIES = EXAMPLE_SERIES.split('\n').slice(0, 201).join('\n');

export function formatCsv({ nodes, columns }) {
  return [nodes, ...Array.from(columns[0], (_, row) => columns.map((column) => column[row]))].join('\n');
}

/** The system graph that generated EXAMPLE_SERIES. */
export const EXAMPLE_SYSTEM = JSON.parse(readExample('system.json'));
