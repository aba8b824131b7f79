// Compares a small solve with `node -e 0`. Runs are interleaved, so machine load affects both equally.
import { spawnSync } from 'node:child_process';
import { median } from 'd3-array';

const ROUND_COUNT = 41;
const COMMANDS = [
  ['-e', '0'],
  ['dist/msl.js', 'solve', 'examples/measured.json'],
];
// Node reads these certificates at every start, which would bias the ratio towards 1.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

function measureMilliseconds(args: string[]): number {
  const start = performance.now();
  if (spawnSync(process.execPath, args, { env }).status !== 0) throw new Error(`node ${args.join(' ')} failed.`);
  return performance.now() - start;
}

const rounds = Array.from({ length: ROUND_COUNT }, () => COMMANDS.map(measureMilliseconds));
const [baselineMs, solveMs] = COMMANDS.map(
  (_, commandIndex) => median(rounds, (round) => round[commandIndex]) as number,
);
console.log(
  `Bare Node ${baselineMs.toFixed(0)} ms, a small solve ${solveMs.toFixed(0)} ms: ${(solveMs / baselineMs).toFixed(2)} times.`,
);
