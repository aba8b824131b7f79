import { Command } from 'commander';
import { type Graph, type SystemGraph, score, solve, undersample } from 'mesochronal';
import { addEdgeErrors } from './edge-errors.ts';
import { generateRing } from './families.ts';
import { formatSeconds, printHeader, printRow } from './process.ts';

/** Nodes, density in percent and rate. */
const CASES = {
  first: ['100,10,2', '200,6,2', '30,20,2', '100,12,2'],
  nearest: ['100,3,2', '200,2,2', '40,5,3', '32,5,4'],
};

const program = new Command('node bench/factorization.ts')
  .description('Runs the factorization search on generated rings, and prints Markdown tables.')
  .argument('<task>', 'first or nearest')
  .argument('[cases...]', 'each as NODES,PERCENT,RATE')
  .option('--seed <n>', 'the first seed', Number, 101)
  .option('--seeds <n>', 'the number of seeds', Number, 10)
  .option('--limit <seconds>', 'the CPU timeout of the task first', Number, 60)
  .parse();
const { seed: firstSeed, seeds: seedCount, limit: timeoutSeconds } = program.opts();
const [task, ...caseArguments] = program.args as [keyof typeof CASES, ...string[]];
if (!(task in CASES)) program.error(`Expected the task first or nearest; received "${task}".`);

/** Returns a function that gives the CPU seconds since this call. */
function startCpuTimer(): () => number {
  const start = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1e6;
  };
}

interface Outcome {
  /** CPU seconds until the target was reached; undefined if it was not. */
  secondsToTarget?: number;
  seconds: number;
  f1: number;
}

function computeF1([bestGraph]: SystemGraph[], system: Graph): number {
  return bestGraph ? score({ nodes: system.nodes, directed: bestGraph.directed }, system).f1 : 0;
}

async function benchmarkFirst(system: Graph, rate: number): Promise<Outcome> {
  const measured = undersample(system, { rate });
  const getElapsedSeconds = startCpuTimer();
  const controller = new AbortController();
  const onProgress = (): void => {
    if (getElapsedSeconds() > timeoutSeconds) controller.abort();
  };
  const { graphs } = await solve(measured, { rate, first: true, signal: controller.signal, onProgress });
  const seconds = getElapsedSeconds();
  return { secondsToTarget: graphs.length > 0 ? seconds : undefined, seconds, f1: computeF1(graphs, system) };
}

/** The target is the cost of the true system graph, which equals the error count. */
async function benchmarkNearest(system: Graph, rate: number, seed: number): Promise<Outcome> {
  const { measured, errorCount } = addEdgeErrors(undersample(system, { rate }), 0.1, 0.01, seed);
  const getElapsedSeconds = startCpuTimer();
  let secondsToTarget: number | undefined;
  const { graphs, cost = Infinity } = await solve(measured, {
    rate,
    nearest: true,
    onProgress({ stage }) {
      if (Number(stage.split(' to ')[1]) <= errorCount) secondsToTarget ??= getElapsedSeconds();
    },
  });
  const seconds = getElapsedSeconds();
  return {
    secondsToTarget: cost <= errorCount ? (secondsToTarget ?? seconds) : undefined,
    seconds,
    f1: computeF1(graphs, system),
  };
}

const computeMedian = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >>> 1];

printHeader('Nodes', 'Density', 'Rate', 'Met', 'Median time to meet', 'Slowest', 'Median call', 'Mean F1');
for (const caseText of caseArguments.length > 0 ? caseArguments : CASES[task]) {
  const [nodeCount, densityPercent, rate = 2] = caseText.split(',').map(Number);
  const outcomes: Outcome[] = [];
  for (let seed = firstSeed; seed < firstSeed + seedCount; seed++)
    outcomes.push(
      await { first: benchmarkFirst, nearest: benchmarkNearest }[task](
        generateRing(nodeCount, densityPercent, seed),
        rate,
        seed,
      ),
    );
  const times = outcomes.flatMap(({ secondsToTarget }) => secondsToTarget ?? []);
  printRow(
    nodeCount,
    `${densityPercent}%`,
    rate,
    `${times.length}/${seedCount}`,
    ...(times.length > 0 ? [computeMedian(times), Math.max(...times)].map((time) => formatSeconds(time)) : ['', '']),
    formatSeconds(computeMedian(outcomes.map(({ seconds }) => seconds))),
    (outcomes.reduce((sum, { f1 }) => sum + f1, 0) / seedCount).toFixed(2),
  );
}
