import { statSync } from 'node:fs';
import { formatCsv } from '../../src/formats/model-files.ts';
import { formatSeconds, MSL, printHeader, printRow, timeProcess, writeTempFile } from '../process.ts';
import { generateRingWithSelfLoops, simulatePersistent } from '../series/systems.ts';
import { getWeightSeed } from '../series/trial.ts';

const TIMEOUT_SECONDS = 900;
const ROW_COUNT = 1000;

/** Times each command in a process of its own, on a persistent ring at rate 2. */
export function benchmarkSpeed(seed: number, nodeCounts: number[]): void {
  printHeader('Variables', 'Model', '`learn`', '`--save-model`', 'MB', '`effects`', '`forecast`', '`validate`');
  for (const nodeCount of nodeCounts) {
    const { nodes, columns } = simulatePersistent(
      generateRingWithSelfLoops(nodeCount, seed),
      ROW_COUNT,
      getWeightSeed(seed),
    );
    const rows = Array.from(columns[0], (_, row) => columns.map((column) => column[row]));
    const [seriesPath, modelPath] = [writeTempFile('series.csv', formatCsv(nodes, rows)), writeTempFile('model.json')];
    for (const model of ['auto', 'distributed-lag']) {
      const timeCommand = (...words: string[]): string =>
        formatSeconds(timeProcess([...MSL, ...words, '--json'], TIMEOUT_SECONDS).seconds);
      const learning = [seriesPath, '--model', model];
      printRow(
        nodeCount,
        model,
        timeCommand('learn', ...learning),
        timeCommand('learn', ...learning, '--save-model', modelPath),
        (statSync(modelPath).size / 1e6).toFixed(1),
        timeCommand('effects', modelPath),
        timeCommand('forecast', modelPath, seriesPath),
        timeCommand('validate', ...learning),
      );
    }
  }
}
