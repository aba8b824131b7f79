// Fits the calibration map of src/series/posterior/calibration.ts, and scores it with each family left out in turn.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Command } from 'commander';
import { mean } from 'd3-array';
import { type Edge, readSeries, type Series } from 'mesochronal';
import { createContext, startJob } from '../src/series/learn.ts';
import type { LagPosterior } from '../src/series/models/distributed-lag/sampler.ts';
import { addScaled, createZeroMatrix, range, solvePositiveDefinite } from '../src/series/numeric/matrix.ts';
import {
  type CalibrationFeatures,
  computeLogistic,
  getFeatures,
  getProbabilityFloor,
} from '../src/series/posterior/calibration.ts';
import { inferPosterior } from '../src/series/posterior/inference.ts';
import { printHeader, printRow } from './process.ts';

const TRUTH_SUFFIX = /\.(truth|partial)\.json$/;
/** Benchmarks hold few unrelated series, so surrogates teach the map what those look like. */
const SURROGATE_WEIGHT = 0.25;
const RIDGE = 0.01;
const ITERATIONS = 30;

/** The true edges; or, if only some pairs are labelled, those that are expected and those that are impossible. */
type Truth = Edge[] | { expected: Edge[]; impossible: Edge[] };

interface Pair {
  features: CalibrationFeatures;
  floor: number;
  isTrue: boolean;
}

interface Family {
  name: string;
  /** The labelled pairs of each file, and the pairs of its surrogate. */
  files: Pair[][];
  surrogates: Pair[][];
}

async function labelPairs(series: Series[], truth: Truth): Promise<Pair[]> {
  const job = await startJob(series, {});
  const search = { context: await createContext(job, []), weight: 0, completion: 1 };
  const posterior = (await inferPosterior(search, job.cycles, job.settings, {})).lagPosterior as LagPosterior;
  const { n, panel } = job.sample;
  const [expected, impossible] = Array.isArray(truth) ? [truth] : [truth.expected, truth.impossible];
  return range(n * n).flatMap((cell) => {
    const [from, to] = job.labeler.toEdge(cell);
    const isListed = (edges: Edge[]): boolean => edges.some((edge) => edge[0] === from && edge[1] === to);
    const isLabeled = from !== to && (!impossible || isListed([...expected, ...impossible]));
    // The direction of an edge at an input is given.
    if (!isLabeled || Math.min(cell % n, Math.floor(cell / n)) < panel.inputs.length) return [];
    return [{ features: getFeatures(posterior, cell), floor: getProbabilityFloor(n), isTrue: isListed(expected) }];
  });
}

/** Rotates each column by a different offset, which keeps its own dynamics and breaks every edge. */
function shiftColumns(series: Series): Series {
  const columns = series.columns.map((column, node, { length: n }) =>
    Float64Array.from(column, (_, row) => column[(row + Math.floor((node * column.length) / n)) % column.length]),
  );
  return { ...series, columns };
}

async function loadFamily(directory: string): Promise<Family> {
  const family: Family = { name: basename(directory), files: [], surrogates: [] };
  for (const name of readdirSync(directory).filter((file) => TRUTH_SUFFIX.test(file))) {
    const path = join(directory, name.replace(TRUTH_SUFFIX, '.csv'));
    const series = await readSeries(readFileSync(path), path);
    family.files.push(await labelPairs(series, JSON.parse(readFileSync(join(directory, name), 'utf8'))));
    family.surrogates.push(await labelPairs(series.map(shiftColumns), []));
  }
  return family;
}

function predictPair(
  { features, floor }: Pair,
  weights: CalibrationFeatures,
): { probability: number; gradient: Float64Array } {
  const [link, direction] = [
    computeLogistic(features.link, weights.link),
    computeLogistic(features.direction, weights.direction),
  ];
  const excess = (1 - floor) * link * direction;
  const slopes = [
    ...features.link.map((value) => value * (1 - link)),
    ...features.direction.map((value) => value * (1 - direction)),
  ];
  return { probability: floor + excess, gradient: Float64Array.from(slopes, (slope) => excess * slope) };
}

/** Maximizes the likelihood under a ridge by Fisher scoring. Families have equal weight, as have the files of one. */
function fitWeights(families: Family[]): CalibrationFeatures {
  const { link, direction } = families[0].files[0][0].features;
  const size = link.length + direction.length;
  const values = new Float64Array(size);
  const getWeights = (): CalibrationFeatures => ({
    link: [...values.subarray(0, link.length)],
    direction: [...values.subarray(link.length)],
  });
  const observations = families.flatMap(({ files, surrogates }) =>
    [...files, ...surrogates].flatMap((pairs, index) =>
      pairs.map((pair) => ({
        pair,
        weight: (index < files.length ? 1 : SURROGATE_WEIGHT) / files.length / pairs.length,
      })),
    ),
  );
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    const weights = getWeights();
    const step = values.map((value) => -RIDGE * value);
    const information = createZeroMatrix(size).map((_, cell) => (cell % (size + 1) === 0 ? RIDGE : 0));
    for (const { pair, weight } of observations) {
      const { probability, gradient } = predictPair(pair, weights);
      const precision = weight / (probability * (1 - probability));
      addScaled(step, precision * (Number(pair.isTrue) - probability), gradient);
      for (const [row, slope] of gradient.entries())
        addScaled(information.subarray(row * size), precision * slope, gradient);
    }
    solvePositiveDefinite(size, information, step);
    addScaled(values, 0.5, step);
  }
  return getWeights();
}

/** Log loss and AUROC; then the counts of true sure edges, sure edges, dismissed true edges and true edges. */
function scoreFile(pairs: Pair[], weights: CalibrationFeatures): number[] {
  const [positives, negatives] = [true, false].map((isTrue) =>
    pairs.filter((pair) => pair.isTrue === isTrue).map((pair) => predictPair(pair, weights).probability),
  );
  const countSure = (probabilities: number[]): number =>
    probabilities.filter((probability) => probability >= 0.9).length;
  return [
    mean(
      [...positives, ...negatives.map((probability) => 1 - probability)],
      (likelihood) => -Math.log(likelihood),
    ) as number,
    mean(positives.flatMap((a) => negatives.map((b) => (Math.sign(a - b) + 1) / 2))) as number,
    countSure(positives),
    countSure([...positives, ...negatives]),
    positives.filter((probability) => probability < 0.02).length,
    positives.length,
  ];
}

/** Averages the two scores and adds the counts. */
function printScores(name: string, rows: number[][]): number[] {
  const summary = rows[0].map(
    (_, column) => (mean(rows, (row) => row[column]) as number) * (column < 2 ? 1 : rows.length),
  );
  printRow(name, ...summary.map((value, column) => value?.toFixed(column < 2 ? 3 : 0)));
  return summary;
}

const { args: directories } = new Command('npm run bench:calibrate --')
  .argument('<directories...>', 'two or more families; each holds NAME.csv with NAME.truth.json or NAME.partial.json')
  .parse();
const families: Family[] = [];
for (const directory of directories) families.push(await loadFamily(directory));
printHeader('Family, left out of the fit', 'Log loss', 'AUROC', 'Sure and true', 'Sure', 'Dismissed', 'True');
const summaries = families.map((family) => {
  const weights = fitWeights(families.filter((other) => other !== family));
  return printScores(
    family.name,
    family.files.map((pairs) => scoreFile(pairs, weights)),
  );
});
printScores('All', summaries);
console.log(
  JSON.stringify(fitWeights(families), (_, value) => (typeof value === 'number' ? Number(value.toFixed(2)) : value)),
);
