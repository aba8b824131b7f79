import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readGraph, readSeries } from 'mesochronal';
import { printHeader, printRow } from '../process.ts';
import { runTrial, SUMMARY_HEADERS, summarizeTrials, type TrialResult } from './trial.ts';

/** Scores third-party recordings. Per network, `directory` contains NAME.truth.txt and a subdirectory NAME of series. */
export async function benchmarkNetworks(directory: string): Promise<void> {
  printHeader('Network', ...SUMMARY_HEADERS);
  const trials: TrialResult[] = [];
  for (const file of readdirSync(directory).filter((name) => name.endsWith('.truth.txt'))) {
    const network = file.replace('.truth.txt', '');
    const paths = readdirSync(join(directory, network)).map((name) => join(directory, network, name));
    const series = await Promise.all(paths.map((path) => readSeries(readFileSync(path), path)));
    trials.push(await runTrial(series.flat(), await readGraph(readFileSync(join(directory, file))), {}, true));
    printRow(network, ...summarizeTrials(trials.slice(-1)));
  }
  printRow('All', ...summarizeTrials(trials));
}
