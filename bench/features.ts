import { convert, solve, solveReport, undersample } from 'mesochronal';
import { createNoisyGraph, generateRing } from './families.ts';
import {
  formatSeconds,
  MSL,
  measureMedianRun,
  type ProcessTiming,
  printHeader,
  printRow,
  timeCall,
  timeProcess,
  writeTempFile,
} from './process.ts';

const TIMEOUT_SECONDS = 120;
const JOBS_TIMEOUT_SECONDS = 40;
const MIN_SEARCH_SECONDS = 10;

interface Feature {
  name: string;
  /** Writes the input file. Returns the command's arguments and the equivalent library call. */
  prepareInput: () => [string[], () => Promise<unknown>];
}

const writeJsonFile = (name: string, value: unknown): string => writeTempFile(name, JSON.stringify(value));

function createGraphFeatures(nodeCount: number, seed: number): Feature[] {
  const measured = undersample(generateRing(nodeCount, 300 / nodeCount, seed));
  const writeMeasuredFile = (): string => writeJsonFile('measured.json', measured);
  return [
    ...(['dot', 'graphml'] as const).map(
      (to): Feature => ({
        name: `convert: ${nodeCount} nodes, ${to} to csv`,
        prepareInput() {
          const text = timeProcess([...MSL, 'convert', writeMeasuredFile(), '--to', to], TIMEOUT_SECONDS).readOutput();
          return [
            ['convert', writeTempFile(`measured.${to}`, text), '--to', 'csv'],
            () => convert(text, { to: 'csv' }),
          ];
        },
      }),
    ),
    {
      name: `solve with a report: ${nodeCount} nodes`,
      prepareInput: () => [
        ['solve', writeMeasuredFile(), '--report', writeTempFile('report.html')],
        async () => solveReport(await solve(measured), { measured, options: {} }),
      ],
    },
  ];
}

function createNearestFeature(nodeCount: number, seed: number): Feature {
  const measured = createNoisyGraph(generateRing(nodeCount, 200 / nodeCount, seed), 8, seed, false);
  return {
    name: `nearest on its default budget: ${nodeCount} nodes, 8 errors`,
    prepareInput: () => [
      ['solve', '--nearest', writeJsonFile('noisy.json', measured)],
      () => solve(measured, { nearest: true }),
    ],
  };
}

/** Times the graph tasks that clingo lacks, at a typical node count and at ten times that. */
export async function benchmarkFeatures(seed: number): Promise<void> {
  printHeader('Task', 'Library', 'Command', 'Peak MB');
  for (const [name, command] of [
    ['bare Node', [process.execPath, '-e', '0']],
    ['--help', [...MSL, '--help']],
  ] as const) {
    const { seconds, megabytes } = await measureMedianRun(() => timeProcess([...command], TIMEOUT_SECONDS));
    printRow(name, '', formatSeconds(seconds), Math.round(megabytes));
  }
  const features = [
    ...[35, 350].flatMap((nodeCount) => createGraphFeatures(nodeCount, seed)),
    ...[10, 100].map((nodeCount) => createNearestFeature(nodeCount, seed)),
  ];
  for (const { name, prepareInput } of features) {
    const [args, callLibrary] = prepareInput();
    const { seconds, megabytes, status } = await measureMedianRun(() =>
      timeProcess([...MSL, ...args], TIMEOUT_SECONDS),
    );
    if (status !== 0 && status !== 3)
      throw new Error(`msl exited with status ${status} on "${name}"; expected 0 or 3.`);
    printRow(name, formatSeconds((await timeCall(callLibrary)).seconds), formatSeconds(seconds), Math.round(megabytes));
  }
}

function writeRingFile(nodeCount: number, densityPercent: number, seed: number, rate = 2): string {
  return writeJsonFile(`ring${seed}.json`, undersample(generateRing(nodeCount, densityPercent, seed), { rate }));
}

/** Compares `--jobs 1` with `--jobs 2`, on a batch and on a ring that is too dense for a certificate. */
function timeJobs(args: string[], jobCount: number): ProcessTiming {
  return timeProcess([...MSL, 'solve', ...args, '--jobs', String(jobCount)], JOBS_TIMEOUT_SECONDS);
}

function printJobGain(name: string, oneThreadRun: ProcessTiming, twoThreadRun: ProcessTiming): void {
  const speedup =
    oneThreadRun.hasTimedOut || twoThreadRun.hasTimedOut
      ? 'cut'
      : `${(oneThreadRun.seconds / twoThreadRun.seconds).toFixed(2)}×`;
  printHeader('Task', '--jobs 1', '--jobs 2', 'Gain');
  printRow(name, formatSeconds(oneThreadRun.seconds), formatSeconds(twoThreadRun.seconds), speedup);
}

export function benchmarkBatchJobs(seed: number): void {
  const args = ['--each', ...Array.from({ length: 100 }, (_, index) => writeRingFile(68, 10, seed + index))];
  printJobGain('`--each` on 100 rings of 68 nodes at 10%', timeJobs(args, 1), timeJobs(args, 2));
}

/** Uses the first ring from `firstSeed` that takes one thread over `MIN_SEARCH_SECONDS`, and less than the timeout. */
export function benchmarkSearchJobs(firstSeed: number): void {
  for (let seed = firstSeed; ; seed++) {
    const args = [writeRingFile(22, 25, seed)];
    const oneThreadRun = timeJobs(args, 1);
    if (oneThreadRun.seconds <= MIN_SEARCH_SECONDS || oneThreadRun.hasTimedOut) continue;
    printJobGain(`A ring of 22 nodes at 25%, seed ${seed}`, oneThreadRun, timeJobs(args, 2));
    return;
  }
}
