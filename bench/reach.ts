import { type Graph, undersample } from 'mesochronal';
import { createNoisyGraph, generateRing } from './families.ts';
import { formatSeconds, MSL, printHeader, printRow, timeProcess, writeTempFile } from './process.ts';

/** A row ends at this many timeouts, since it can then no longer reach eight of ten. */
const MAX_TIMEOUTS = 3;

export interface ReachCase {
  name: string;
  flags: string[];
  createMeasured: (seed: number) => Graph;
}

function createRingCase([nodeCount, densityPercent, rate]: number[]): ReachCase {
  return {
    name: `Ring of ${nodeCount} at ${densityPercent}%, rate ${rate}`,
    flags: ['--rate', String(rate)],
    createMeasured: (seed) => undersample(generateRing(nodeCount, densityPercent, seed), { rate }),
  };
}

export const DENSE_CASES: ReachCase[] = [
  ...[
    [30, 20, 2],
    [50, 14, 2],
    [30, 10, 3],
    [60, 6, 3],
    [200, 2, 3],
    [60, 4, 4],
  ].map(createRingCase),
  {
    name: 'Nearest: ring of 20 at 10% with 8 errors',
    flags: ['--nearest'],
    createMeasured: (seed) => createNoisyGraph(generateRing(20, 10, seed), 8, seed, false),
  },
];

export const LARGE_CASES: ReachCase[] = [
  [80, 10, 2],
  [100, 10, 2],
  [200, 6, 2],
].map(createRingCase);

/** Counts the seeds on which `msl solve` completes the class, or lists it to the limit, within `timeoutSeconds`. */
export function benchmarkReach(cases: ReachCase[], seeds: number[], timeoutSeconds: number): void {
  printHeader('Task', `Finished in ${timeoutSeconds} s`, 'Median', 'Slowest finished', 'Peak MB');
  for (const { name, flags, createMeasured } of cases) {
    const times: number[] = [];
    let peakMegabytes = 0;
    for (const seed of seeds) {
      if (times.filter((seconds) => seconds === Infinity).length === MAX_TIMEOUTS) break;
      const path = writeTempFile('measured.json', JSON.stringify(createMeasured(seed)));
      const command = [...MSL, 'solve', path, ...flags, '--json', '--timeout', String(timeoutSeconds)];
      const { seconds, megabytes, readOutput } = timeProcess(command, 2 * timeoutSeconds + 5);
      times.push(['complete', 'limit'].includes(JSON.parse(readOutput()).status) ? seconds : Infinity);
      peakMegabytes = Math.max(peakMegabytes, megabytes);
    }
    const finishedTimes = times.sort((a, b) => a - b).filter(Number.isFinite);
    const formatTime = (seconds = Infinity): string => (seconds < Infinity ? formatSeconds(seconds) : '');
    printRow(
      name,
      `${finishedTimes.length} of ${times.length}`,
      formatTime(times[times.length >>> 1]),
      formatTime(finishedTimes.at(-1)),
      Math.round(peakMegabytes),
    );
  }
}
