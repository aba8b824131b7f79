import { beforeAll, describe, expect, test } from 'vitest';
import { createSeededRandom } from '../../src/core/random.ts';
import { learn, simulate } from '../../src/index.ts';
import { computeFraction, findCoefficient, getProbability, mapCells, simulateLinear, sumValues } from './support.ts';

const WEIGHTS = { AA: 0.7, AB: 0.6, BB: 0.5, BC: -0.6, CC: 0.6 };
const SEED_COUNT = 80;

async function fitAllSeeds({ rate, fittedRate = rate, missing = 0, seedCount = SEED_COUNT }) {
  const results = [];
  for (let seed = 1; seed <= seedCount; seed++) {
    const random = createSeededRandom(1000 + seed);
    const series = mapCells(simulateLinear(WEIGHTS, { rate, seed, rows: 500 }), (value, _, node) =>
      random() < missing ? Number.NaN : value * 10 ** node,
    );
    results.push(await learn(series, { rate: fittedRate, model: 'plain', detrend: false }));
  }
  return results;
}

const getFitPValue = ({ fit }) => fit.checks.find(({ name }) => name === 'goodness of fit').pValue;

describe.each([{ rate: 1 }, { rate: 2 }, { rate: 1, missing: 0.15 }, { rate: 2, missing: 0.15 }])('%j', (scenario) => {
  let fitResults = [];
  beforeAll(async () => {
    fitResults = await fitAllSeeds(scenario);
  }, 120_000);

  test('standard errors cover the true coefficients, in the units of the data', () => {
    const zScores = fitResults.flatMap(({ best, nodes }) =>
      Object.entries(WEIGHTS).map(([edge, weight]) => {
        const { value, valueError } = findCoefficient(best, edge) ?? {};
        return (value - weight * 10 ** (nodes.indexOf(edge[1]) - nodes.indexOf(edge[0]))) / valueError;
      }),
    );
    const finiteScores = zScores.filter(Number.isFinite);
    const deviation = Math.sqrt(sumValues(finiteScores.map((zScore) => zScore * zScore)) / finiteScores.length);
    // Each bound is about three standard errors of 400 draws from the expected value.
    expect(computeFraction(zScores, (zScore) => Math.abs(zScore) < 1.96)).toBeGreaterThan(0.915);
    expect(Math.abs(deviation - 1)).toBeLessThan(0.12);
  });

  test('the goodness-of-fit p-values are uniform', () => {
    const sorted = fitResults.map(getFitPValue).sort((a, b) => a - b);
    const distance = Math.max(...sorted.map((p, rank) => Math.max(p - rank / SEED_COUNT, (rank + 1) / SEED_COUNT - p)));
    // Kolmogorov's bound at the level of 1%.
    expect(distance).toBeLessThan(1.63 / Math.sqrt(SEED_COUNT));
  });
});

test.each([
  { rate: 2, fittedRate: 1 },
  { rate: 3, fittedRate: 1 },
  { rate: 1, fittedRate: 3 },
])('the goodness-of-fit test rejects a wrong rate: %j', async (scenario) => {
  const pValues = (await fitAllSeeds({ ...scenario, seedCount: 10 })).map(getFitPValue);
  expect(Math.max(...pValues)).toBeLessThan(0.001);
});

test('edges are true about as often as their probabilities say', async () => {
  const nodes = [...'ABCD'];
  const pairs = nodes.flatMap((from) => nodes.filter((to) => to !== from).map((to) => [from, to]));
  const outcomes = [];
  for (let seed = 1; seed <= 24; seed++) {
    const random = createSeededRandom(2000 + seed);
    const edges = pairs.filter(() => random() < 0.3);
    const graph = { nodes, directed: [...nodes.map((node) => [node, node]), ...edges] };
    const result = await learn(simulate(graph, { rate: 1 + (seed % 2), samples: 150, seed }), { effort: 0.1 });
    outcomes.push(
      ...pairs.map((pair) => ({ probability: getProbability(result, pair), isTrue: edges.includes(pair) })),
    );
  }
  for (const [low, high] of [
    [0, 0.2],
    [0.2, 0.7],
    [0.7, Infinity],
  ]) {
    const bin = outcomes.filter(({ probability }) => probability >= low && probability < high);
    const mean = sumValues(bin.map(({ probability }) => probability)) / bin.length;
    const standardError = Math.sqrt((mean * (1 - mean)) / bin.length);
    expect(bin.length).toBeGreaterThan(10);
    expect(Math.abs(computeFraction(bin, ({ isTrue }) => isTrue) - mean)).toBeLessThan(3 * standardError);
  }
});
