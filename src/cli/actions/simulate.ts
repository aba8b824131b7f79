import Papa from 'papaparse';
import { checkSystemGraph } from '../../core/check-graph.ts';
import { InputError } from '../../core/errors.ts';
import { runWithFileContext } from '../../formats/source.ts';
import { simulateRecordings } from '../../series/simulate.ts';
import type { SimulateRecordingsOptions, Simulation } from '../../series/types.ts';
import { getDisplayName, loadGraph, writeOutput } from '../files.ts';
import { checkOutput, isSameFile } from '../output-checks.ts';
import { warn } from '../terminal.ts';

interface SimulateFlags extends SimulateRecordingsOptions {
  transpose?: boolean;
  output?: string;
  saveInterventions?: string;
  json?: boolean;
}

const ROWS_PER_CHUNK = 2000;
/** The noise has a standard deviation of 1, so further digits are not significant. */
const DECIMALS = 4;

const formatRows = (rows: string[][]): string => Papa.unparse(rows, { newline: '\n', escapeFormulae: true });

function formatCell(value: number, detectionLimit?: number): string {
  if (value === detectionLimit) return `<${value}`;
  return Number.isNaN(value) ? '' : value.toFixed(Number.isInteger(value) ? 0 : DECIMALS);
}

function* generateCsvChunks(recordings: Simulation[]): Generator<string> {
  const [{ nodes, name: firstName, targets, censoring }] = recordings;
  const keyHeader = firstName === undefined ? [] : [targets ? 'recording' : 'subject'];
  const limits = nodes.map((node) => (censoring?.nodes.includes(node) ? censoring.limit : undefined));
  let chunk = `${formatRows([[...keyHeader, 'time', ...nodes]])}\n`;
  for (const { name, columns, times } of recordings) {
    const keyCell = name === undefined ? '' : `${formatRows([[name]])},`;
    for (let row = 0; row < columns[0].length; row++) {
      chunk += `${keyCell}${(times?.[row] ?? row) + 1},${columns.map((column, node) => formatCell(column[row], limits[node])).join(',')}\n`;
      if (row % ROWS_PER_CHUNK > 0) continue;
      yield chunk;
      chunk = '';
    }
  }
  yield chunk;
}

/** One object for a single series, and an array of objects for named recordings. */
function* generateJsonChunks(recordings: Simulation[]): Generator<string> {
  const isArray = recordings[0].name !== undefined;
  for (const [recordingIndex, { columns, ...metadata }] of recordings.entries()) {
    if (isArray) yield recordingIndex > 0 ? ',' : '[';
    yield `${JSON.stringify(metadata).slice(0, -1)},"columns":[`;
    for (const [index, column] of columns.entries())
      yield `${index > 0 ? ',' : ''}[${column.join().replaceAll('NaN', 'null')}]`;
    yield ']}';
  }
  yield isArray ? ']\n' : '\n';
}

function formatInterventions(recordings: Simulation[]): string {
  const rows = recordings.flatMap(({ name = '', targets = [] }) => targets.map((target) => [name, target]));
  return `${formatRows([['recording', 'target'], ...rows])}\n`;
}

export async function runSimulate(path: string, flags: SimulateFlags): Promise<void> {
  const { output = '-', json, transpose, saveInterventions, ...options } = flags;
  if (saveInterventions !== undefined) {
    if (!options.knockouts) throw new InputError('--save-interventions requires --knockouts.');
    checkOutput(saveInterventions, [path]);
    if (isSameFile(saveInterventions, output) || (json && saveInterventions === '-'))
      throw new InputError(
        '--save-interventions and the series would be written to the same output. Use distinct paths.',
      );
  }
  const system = await loadGraph(path, { transpose });
  const graph = await runWithFileContext(getDisplayName(path), () => checkSystemGraph(system));
  const recordings = simulateRecordings(graph, options);
  if (saveInterventions !== undefined) await writeOutput(saveInterventions, formatInterventions(recordings));
  const isSaved = output !== '-' && (await writeOutput(output, generateCsvChunks(recordings)));
  if (isSaved && !json) return;
  if (output !== '-' && !json) warn('The series is printed instead.');
  await writeOutput('-', (json ? generateJsonChunks : generateCsvChunks)(recordings));
}
