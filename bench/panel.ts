// Calibration and CPU time of `learnGroup` on simulated panels: node bench/panel.ts PART [RUNS] [FIRST SEED]
import { type GroupResult, learnGroup, type Simulation, simulateRecordings } from 'mesochronal';
import { range, sumValues } from '../src/series/numeric/matrix.ts';

const GRAPH = {
  nodes: [...'ABCDE'],
  directed: 'AA BB CC DD EE AB BC CD AE'.split(' ').map(([from, to]): [string, string] => [from, to]),
};
/** Subjects, rows of each, and the between-subject standard deviation of the coefficients. */
const DESIGNS = [
  [100, 15, 0.1],
  [60, 40, 0.1],
  [15, 60, 0.15],
  [40, 100, 0.05],
];

const computeMean = (values: number[]): number => sumValues(values) / values.length;

const simulatePanel = ([subjects, samples, spread]: number[], seed: number): Simulation[] =>
  simulateRecordings(GRAPH, { rate: 1, subjects, samples, spread, seed });

/** Compares the temporal network with the coefficients that generated each subject. The other networks are empty. */
function scoreNetworks({ networks }: GroupResult, panel: Simulation[]): Record<string, number[]> {
  const { temporal = [], contemporaneous = [], between = [] } = networks ?? {};
  const links = temporal.map((link) => {
    const index = panel[0].coefficients.findIndex(({ edge }) => `${edge}` === `${link.edge}`);
    const expectedValues = panel.map(({ coefficients }) => (coefficients[index]?.value ?? 0) / (link.scale ?? 1));
    return { ...link, isPresent: index >= 0, expectedValues };
  });
  const [presentLinks, absentLinks] = [true, false].map((isPresent) =>
    links.filter((link) => link.isPresent === isPresent),
  );
  const listCoverage = (selectedLinks: typeof links): number[] =>
    selectedLinks.flatMap(({ shrunken = [], expectedValues }) =>
      shrunken.map((interval, subject) =>
        Number(
          interval !== null && interval.lower <= expectedValues[subject] && expectedValues[subject] <= interval.upper,
        ),
      ),
    );
  const isSignificant = ({ pValue = 1 }: { pValue?: number }): number => Number(pValue < 0.05);
  return {
    'coverage of edges': listCoverage(presentLinks),
    'of absent edges': listCoverage(absentLinks),
    'self-loop bias': presentLinks
      .filter(({ edge }) => edge[0] === edge[1])
      .map(({ mean = 0, expectedValues }) => mean - computeMean(expectedValues)),
    'false temporal': absentLinks.map(isSignificant),
    'false contemporaneous': contemporaneous.map(isSignificant),
    'false between': between.map(isSignificant),
  };
}

const [part, runCount = '1', firstSeed = '7000'] = process.argv.slice(2);
const seeds = range(Number(runCount), Number(firstSeed));
if (part === 'coverage') {
  for (const design of DESIGNS) {
    const scores: Record<string, number[]>[] = [];
    for (const seed of seeds) {
      const panel = simulatePanel(design, seed);
      // The networks do not depend on the model of the graph, so a fast one is named.
      scores.push(scoreNetworks(await learnGroup(panel, { model: 'plain', rate: 1 }), panel));
    }
    const columns = [];
    for (const key of Object.keys(scores[0]))
      columns.push(`${key} ${computeMean(scores.flatMap((score) => score[key])).toFixed(3)}`);
    console.log(`${design[0]} subjects of ${design[1]} rows, spread ${design[2]}: ${columns.join(', ')}`);
  }
} else if (part === 'scaling') {
  for (const subjects of [130, 1300]) {
    const startUsage = process.cpuUsage();
    for (const seed of seeds) await learnGroup(simulatePanel([subjects, 60, 0.1], seed));
    const { user, system } = process.cpuUsage(startUsage);
    console.log(`${subjects} subjects of 60 rows: ${((user + system) / 1e6 / seeds.length).toFixed(1)} s`);
  }
} else throw new Error(`Expected PART to be coverage or scaling; received "${part}".`);
