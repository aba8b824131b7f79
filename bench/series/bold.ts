import type { Graph, Series } from 'mesochronal';
import { indexNodes } from '../../src/core/graph.ts';
import { createSeededRandom, drawIndex, type Random } from '../../src/core/random.ts';
import { sampleNormal } from '../../src/series/numeric/distributions.ts';
import { computeSpectralRadius, createZeroMatrix, range } from '../../src/series/numeric/matrix.ts';

/** In seconds. */
const TIME_STEP = 0.025;
const NEURAL_LAG = 0.05;
const REPETITION_TIME = 1.2;
const MEAN_BURST_DURATION = 2.5;
const DELAY_STANDARD_DEVIATION = 0.5;
const BURN_IN_TIME = 30;
const MAX_REJECTION_SAMPLING_REGIONS = 10;

/** The balloon model of one region's blood flow, volume and deoxyhaemoglobin, which saturates. */
class BalloonModel {
  private signal = 0;
  private flow = 1;
  private volume = 1;
  private deoxyhemoglobin = 1;

  /** Advances by one time step, and returns the BOLD signal in percent. */
  advanceStep(activity: number): number {
    const { signal, flow, volume, deoxyhemoglobin } = this;
    const outflow = volume ** (1 / 0.32);
    this.signal += TIME_STEP * (activity - 0.65 * signal - 0.41 * (flow - 1));
    this.flow = Math.max(0.1, flow + TIME_STEP * signal);
    this.volume += (TIME_STEP * (flow - outflow)) / 0.98;
    this.deoxyhemoglobin +=
      (TIME_STEP * ((flow * (1 - 0.66 ** (1 / flow))) / 0.34 - (outflow * deoxyhemoglobin) / volume)) / 0.98;
    return 2 * (2.38 * (1 - deoxyhemoglobin) + 2 * (1 - deoxyhemoglobin / volume) + 0.48 * (1 - volume));
  }
}

/** A random tree with extra edges, some of which create cycles. */
function generateNetwork(n: number, random: Random): Graph {
  const nodes = range(n).map((node) => `R${node + 1}`);
  const pairs = range(n - 1, 1).map((node) => [Math.max(0, node - 1 - drawIndex(random, 3)), node]);
  for (const edgeCount = n + drawIndex(random, n / 2); pairs.length < edgeCount;) {
    const [from, to] =
      random() < 0.5 ? pairs[drawIndex(random, n - 1)].toReversed() : [drawIndex(random, n), drawIndex(random, n)];
    if (from !== to && !pairs.some((pair) => pair[0] === from && pair[1] === to)) pairs.push([from, to]);
  }
  return { nodes, directed: pairs.map(([from, to]) => [nodes[from], nodes[to]]) };
}

/** Parameters shared by all subjects: edge signs, and each region's input strength and mean interval between bursts. */
interface SharedParameters {
  signs: number[];
  inputStrengths: number[];
  burstIntervals: number[];
}

function simulateRecording(
  { nodes, directed }: Graph,
  { signs, inputStrengths, burstIntervals }: SharedParameters,
  rowCount: number,
  random: Random,
): Series {
  const n = nodes.length;
  const nodeIndices = indexNodes(nodes);
  const weightIndices = directed.map(
    ([from, to]) => (nodeIndices.get(from) as number) * n + (nodeIndices.get(to) as number),
  );
  const weights = createZeroMatrix(n);
  do
    for (const [edgeIndex, weightIndex] of weightIndices.entries())
      weights[weightIndex] = signs[edgeIndex] * (0.3 + 0.2 * (random() + random()));
  while (n <= MAX_REJECTION_SAMPLING_REGIONS && computeSpectralRadius(n, weights) > 0.95);
  // With many regions, rejection sampling finds no stable matrix, so each region's total input weight is capped at 0.9.
  if (n > MAX_REJECTION_SAMPLING_REGIONS) {
    const totalInputWeights = new Float64Array(n);
    for (const weightIndex of weightIndices) totalInputWeights[weightIndex % n] += Math.abs(weights[weightIndex]);
    for (const weightIndex of weightIndices)
      weights[weightIndex] /= Math.max(1, totalInputWeights[weightIndex % n] / 0.9);
  }
  const balloonModels = nodes.map(() => new BalloonModel());
  const delays = nodes.map(() =>
    Math.round((BURN_IN_TIME + DELAY_STANDARD_DEVIATION * sampleNormal(random)) / TIME_STEP),
  );
  const columns = nodes.map(() => new Float64Array(rowCount));
  const [isBursting, activity, input] = [new Uint8Array(n), new Float64Array(n), new Float64Array(n)];
  const period = Math.round(REPETITION_TIME / TIME_STEP);
  for (let step = 0; step < Math.max(...delays) + rowCount * period; step++) {
    for (let node = 0; node < n; node++) {
      if (random() < TIME_STEP / (isBursting[node] ? MEAN_BURST_DURATION : burstIntervals[node])) isBursting[node] ^= 1;
      input[node] = inputStrengths[node] * isBursting[node];
    }
    for (const weightIndex of weightIndices)
      input[weightIndex % n] += weights[weightIndex] * activity[Math.floor(weightIndex / n)];
    for (let node = 0; node < n; node++) {
      activity[node] += (TIME_STEP / NEURAL_LAG) * (input[node] - activity[node]);
      const bold = balloonModels[node].advanceStep(activity[node]);
      const row = (step - delays[node]) / period;
      if (Number.isInteger(row) && row >= 0 && row < rowCount) columns[node][row] = bold;
    }
  }
  const power = columns.reduce((sum, column) => sum + computeVariance(column), 0) / n;
  for (const column of columns)
    for (const row of column.keys()) column[row] += Math.sqrt(power / 5) * sampleNormal(random);
  return { nodes, columns };
}

function computeVariance(column: Float64Array): number {
  const mean = column.reduce((sum, value) => sum + value) / column.length;
  return column.reduce((sum, value) => sum + (value - mean) ** 2, 0) / column.length;
}

export interface BoldOptions {
  /** Default: 5 to 10. */
  regionCount?: number;
  /** The multiplier of the weight of the true edge with index `edge` in `subject`. */
  getWeightFactor?(subject: number, edge: number): number;
}

/**
 * fMRI-like recordings of a random network: fast neural dynamics driven by bursts, each region's own
 * haemodynamic delay, and noise with a fifth of the signal's power. One edge in eight inhibits, and weights vary by subject.
 */
export function simulateBold(
  seed: number,
  subjectCount = 10,
  rowCount = 500,
  { regionCount, getWeightFactor }: BoldOptions = {},
): { truth: Graph; series: Series[] } {
  const random = createSeededRandom(seed);
  const truth = generateNetwork(regionCount ?? 5 + drawIndex(random, 6), random);
  const signs = truth.directed.map(() => (random() < 1 / 8 ? -1 : 1));
  const meanInputStrength = 0.15 + 0.45 * random();
  const inputStrengths = truth.nodes.map(() => meanInputStrength * (0.7 + 0.6 * random()));
  const burstIntervals = truth.nodes.map(() => 4 + 14 * random());
  const series = range(subjectCount).map((subject) => {
    const subjectSigns = signs.map((sign, edge) => sign * (getWeightFactor?.(subject, edge) ?? 1));
    return simulateRecording(truth, { signs: subjectSigns, inputStrengths, burstIntervals }, rowCount, random);
  });
  return { truth, series };
}
