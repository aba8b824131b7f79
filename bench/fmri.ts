// Accuracy and CPU time on simulated fMRI: node bench/fmri.ts PART [RUNS] [FIRST SEED]
import { type Edge, type Graph, type LearnResult, learn, learnGroup, score } from 'mesochronal';
import { range, sumValues } from '../src/series/numeric/matrix.ts';
import { simulateBold } from './series/bold.ts';

const getUndirectedLinks = (trueEdges: Edge[]): Set<string> => new Set(trueEdges.map((edge) => edge.toSorted().join()));

function scoreResult({ nodes, best, sure }: LearnResult, truth: Graph): Record<string, number> {
  const [learnedLinks, expectedLinks, trueEdges] = [
    getUndirectedLinks(best.directed),
    getUndirectedLinks(truth.directed),
    new Set(truth.directed.map(String)),
  ];
  return {
    'F1 on links':
      (2 * [...learnedLinks].filter((link) => expectedLinks.has(link)).length) /
      (learnedLinks.size + expectedLinks.size),
    'F1 on edges': score({ nodes, directed: best.directed }, truth).f1,
    'sure edges': sure.length,
    'true ones': sure.filter((edge) => trueEdges.has(String(edge))).length,
  };
}

const createScanBenchmark = (subjectCount: number, rowCount: number, regionCount?: number) => async (seed: number) => {
  const { series, truth } = simulateBold(seed, subjectCount, rowCount, { regionCount });
  const startUsage = process.cpuUsage();
  const result = await learn(series);
  const { user, system } = process.cpuUsage(startUsage);
  return {
    ...scoreResult(result, truth),
    smoothed: Number(result.fit.model === 'smoothed'),
    seconds: (user + system) / 1e6,
  };
};

/** Two groups of 20 subjects. In the first, the weight of one edge is multiplied by `weightFactor`. */
const createGroupBenchmark = (weightFactor: number) => async (seed: number) => {
  const getWeightFactor = (subject: number, edge: number): number => (subject < 20 && edge === 1 ? weightFactor : 1);
  const { series, truth } = simulateBold(seed, 40, 300, { getWeightFactor });
  const participants = series.map((_, index) => ({ id: `${index}`, value: index < 20 ? 'first' : 'second' }));
  const discoveries = (await learnGroup(series, { participants })).edges.filter(({ difference }) => difference?.found);
  const [changedLink] = getUndirectedLinks([truth.directed[1]]);
  const truePositiveCount = discoveries.filter(({ edge }) => getUndirectedLinks([edge]).has(changedLink)).length;
  return {
    'any discovery': Number(discoveries.length > 0),
    'the link found': Number(truePositiveCount > 0),
    others: discoveries.length - truePositiveCount,
  };
};

const BENCHMARKS: Record<string, (seed: number) => Promise<Record<string, number>>> = {
  one: createScanBenchmark(1, 500),
  ten: createScanBenchmark(10, 500),
  short: createScanBenchmark(1, 176, 116),
  atlas: createScanBenchmark(1, 1200, 400),
  doubled: createGroupBenchmark(0.5),
  equal: createGroupBenchmark(1),
};

const [benchmarkName, runCount = '1', firstSeed = '2000'] = process.argv.slice(2);
if (!BENCHMARKS[benchmarkName])
  throw new Error(`Expected PART to be one of ${Object.keys(BENCHMARKS).join(', ')}; received "${benchmarkName}".`);
const results: Record<string, number>[] = [];
for (const seed of range(Number(runCount), Number(firstSeed))) results.push(await BENCHMARKS[benchmarkName](seed));
const means = Object.keys(results[0]).map(
  (key) => `${key} ${(sumValues(results.map((metrics) => metrics[key])) / results.length).toFixed(3)}`,
);
console.log(
  `${benchmarkName}, mean of ${runCount}: ${means.join(', ')}; peak ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`,
);
