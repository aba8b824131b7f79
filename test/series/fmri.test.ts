import { describe, expect, test } from 'vitest';
import { simulateBold } from '../../bench/series/bold.ts';
import { runSynchronously } from '../../src/core/coroutine.ts';
import { generate, learn, readStructure, score, simulate } from '../../src/index.ts';
import { alignPhases } from '../../src/series/models/bold/alignment.ts';
import { computeFmriLogOdds } from '../../src/series/models/bold/fmri-evidence.ts';
import { FourierSeries } from '../../src/series/models/bold/fourier-series.ts';
import { MatchedFilter } from '../../src/series/models/bold/matched-filter.ts';
import { Regression } from '../../src/series/models/bold/regressions.ts';
import { smoothedFamily } from '../../src/series/models/bold/smoothed.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';

const computeF1 = ({ nodes, best }, truth) => score({ nodes, directed: best.directed }, truth).f1;
const getLinks = (edges) => new Set(edges.map((edge) => edge.toSorted().join()));
const createPanel = (series) => prepareSample(series, { season: 'none', screen: false }).sample.panel;
const getProbability = ({ nodes, probabilities }, from, to) => probabilities[nodes.indexOf(from)][nodes.indexOf(to)];
const createGraph = (nodes, edges) => ({ nodes: [...nodes], directed: edges.split(' ').map((edge) => [...edge]) });

describe('a subject of 24 regions', () => {
  const { truth, series } = simulateBold(7, 1, 600, { regionCount: 24 });
  const [scan] = series;

  test('is classified as fMRI, and its sure edges are true', async () => {
    const result = await learn(scan);
    expect(result.fit.evidence.map(({ model }) => model)).toEqual(['smoothed']);
    expect(result.rate).toBeNull();
    expect(computeF1(result, truth)).toBeGreaterThan(0.75);
    const trueEdges = result.sure.filter((edge) => truth.directed.some((trueEdge) => `${trueEdge}` === `${edge}`));
    expect(trueEdges.length).toBeGreaterThan(Math.max(5, 0.9 * result.sure.length));
  });

  test('satisfies the knowledge and the inputs', async () => {
    const [reversedEdge, forbiddenEdge] = truth.directed;
    const knowledge = {
      require: [reversedEdge.toReversed()],
      forbid: [reversedEdge, forbiddenEdge, forbiddenEdge.toReversed()],
    };
    const input = truth.directed[8][1];
    const result = await learn(scan, { knowledge, inputs: [input] });
    expect(getProbability(result, reversedEdge[1], reversedEdge[0])).toBe(1);
    for (const [from, to] of [...knowledge.forbid, ...result.nodes.map((node) => [node, input])])
      expect(getProbability(result, from, to)).toBe(0);
  });

  test('returns a graph when aborted immediately', async () => {
    const result = await learn(scan, { signal: AbortSignal.abort() });
    expect([result.status, result.sure]).toEqual(['interrupted', []]);
  });
});

test('more regions than volumes give mostly true links', async () => {
  const { truth, series } = simulateBold(3, 1, 100, { regionCount: 110 });
  const foundLinks = [...getLinks((await learn(series, { model: 'smoothed', effort: 0.3 })).best.directed)];
  expect(foundLinks.length).toBeGreaterThan(25);
  expect(foundLinks.filter((link) => getLinks(truth.directed).has(link)).length).toBeGreaterThan(
    0.65 * foundLinks.length,
  );
});

test('a clearly negative skew overrides the prior on its sign', async () => {
  const chain = { nodes: Array.from({ length: 22 }, (_, index) => `X${index}`), directed: [] };
  chain.directed = chain.nodes.slice(1).map((node, index) => [chain.nodes[index], node]);
  const { nodes, columns } = simulate(chain, { smoothed: true, samples: 1500 });
  const negated = { nodes, columns: columns.map((column) => column.map((value) => -value)) };
  expect(computeF1(await learn(negated, { model: 'smoothed' }), chain)).toBeGreaterThan(0.8);
});

test.each([{}, { rate: 4 }, { continuous: true, averaged: true }, { rate: 1, common: 2 }, { noise: 1 }])(
  'lagged effects are not classified as fMRI: %j',
  (options) => {
    const system = createGraph('ABCDEF', 'AA BB CC DD EE FF AB BC CD DE AE EF');
    expect(computeFmriLogOdds(createPanel(simulate(system, options)))).toBeLessThan(0);
  },
);

test('a first-order ring with positive links is not classified as fMRI', () => {
  const series = simulate(generate({ nodes: 8, density: 0.25, seed: 2014 }), { rate: 1, seed: 1002014 });
  expect(smoothedFamily.isExclusiveMatch({ sample: prepareSample(series, {}).sample })).toBe(false);
});

test.each([1, 2, 3])('a short scan of many weakly linked regions is classified as fMRI: seed %i', (seed) => {
  const { series } = simulateBold(seed, 1, 200, { regionCount: 50 });
  expect(smoothedFamily.isExclusiveMatch({ sample: prepareSample(series, {}).sample })).toBe(true);
});

test('the passband of a filter is not a season, but a cycle within it is', () => {
  const detectCycles = (series) =>
    prepareSample(series, {}).findings.find(({ code }) => code === 'season')?.cycles ?? [];
  const simulateBandPassed = (seed, cycle) => {
    const [{ nodes, columns }] = simulateBold(seed, 1, 500).series;
    const fourierSeries = new FourierSeries(createPanel({ nodes, columns }));
    const filtered = fourierSeries.filterBlock(fourierSeries.blocks[0], (frequency) =>
      Number(frequency > 0.014 && frequency < 0.12),
    );
    const addCycle = (value, row) => value + cycle * Math.sin((2 * Math.PI * row) / 25);
    return { nodes, columns: filtered.map((column) => column.slice(50, 350).map(addCycle)) };
  };
  expect([1, 2, 3, 4, 5, 6, 7, 8].flatMap((seed) => detectCycles(simulateBandPassed(seed, 0)))).toEqual([]);
  expect(detectCycles(simulateBandPassed(1, 2))).toEqual([{ rows: 25 }]);
});

test('alignment finds a delay of one row', () => {
  const [column] = simulate(createGraph('A', 'AA'), { smoothed: true, samples: 801 }).columns;
  const [noise] = simulate(createGraph('A', 'AA'), { smoothed: true, samples: 800, seed: 2 }).columns;
  const columns = [column.slice(1), column.slice(0, -1).map((value, row) => value + 0.5 * noise[row])];
  const panel = createPanel({ nodes: ['early', 'late'], columns });
  const fourierSeries = new FourierSeries(panel);
  runSynchronously(alignPhases(new MatchedFilter(fourierSeries)));
  const [early, late] = ['early', 'late'].map((name) => fourierSeries.blocks[0].lags[panel.nodes.indexOf(name)]);
  expect(late - early).toBeCloseTo(1, 1);
});

test('a regression gives the textbook partial correlation and coefficients', () => {
  const [ab, ac, bc] = [0.5, 0.4, 0.6];
  const values = Float64Array.of(1, ab, ac, ab, 1, bc, ac, bc, 1);
  const regression = new Regression({ n: 3, values, noiseShares: [0, 0, 0], standardDeviations: [1, 1, 1] }, 2, [1]);
  expect(regression.computePartialCorrelation(0)).toBeCloseTo(
    (ac - ab * bc) / Math.sqrt((1 - ab * ab) * (1 - bc * bc)),
    10,
  );
  const [b, a] = regression.toggleParent(0).computeCoefficients();
  expect(a.value).toBeCloseTo((ac - ab * bc) / (1 - ab * ab), 10);
  expect(a.variance).toBeCloseTo((1 - a.value * ac - b.value * bc) / (1 - ab * ab), 10);
});

describe('a structural matrix', () => {
  const createMatrix = ({ nodes }, links) =>
    nodes.map((a) => nodes.map((b) => Number(links.has([a, b].sort().join()))));

  test('improves a short scan, and a wrong one is overridden by a long scan', async () => {
    const shortScan = simulateBold(11, 1, 120, { regionCount: 24 });
    const computeLinkF1 = async ({ series, truth }, weights) => {
      const { best } = await learn(series, { model: 'smoothed', effort: 0.3, structure: weights && { weights } });
      const [foundLinks, expectedLinks] = [best.directed, truth.directed].map(getLinks);
      return (
        (2 * [...foundLinks].filter((link) => expectedLinks.has(link)).length) / (foundLinks.size + expectedLinks.size)
      );
    };
    const trueMatrix = createMatrix(shortScan.truth, getLinks(shortScan.truth.directed));
    expect(await computeLinkF1(shortScan, trueMatrix)).toBeGreaterThan((await computeLinkF1(shortScan)) + 0.05);
    const longScan = simulateBold(11, 1, 1200, { regionCount: 24 });
    const invertedMatrix = trueMatrix.map((row) => row.map((value) => 1 - value));
    expect(await computeLinkF1(longScan, invertedMatrix)).toBeGreaterThan(0.85);
  });

  const weights = [
    [0, 2.5, 0],
    [2.5, 0, 7],
    [0, 7, 0],
  ];
  test.each([
    ['0 2.5 0\n2.5 0 7\n0 7 0\n', undefined],
    ['# streamlines\n0,2.5,0\r\n2.5,0,7\r\n\r\n0,7,0', undefined],
    ['0,1,2\n0,2.5,0\n2.5,0,7\n0,7,0\n', undefined],
    [',0,1,2\n0,0,2.5,0\n1,2.5,0,7\n2,0,7,0\n', undefined],
    ['Counts\nA,B,C\nNaN,2.5,0\n2.5,NaN,7\n0,7,NaN\n', ['A', 'B', 'C']],
    [';A;B;C\nA;0;2,5;0\nB;2,5;0;7\nC;0;7;0\n', ['A', 'B', 'C']],
    ['"A" "B" "C"\n"A" 0 2.5 0\n"B" 2.5 0 7\n"C" 0 7 0\n', ['A', 'B', 'C']],
    ['Counts,,\n,,\n0,2.5,0\n2.5,0,7\n0,7,0\n', undefined],
    ['A,B,C\n-,-,-\n0,2.5,0\n2.5,0,7\n0,7,0\n', ['A', 'B', 'C']],
    ['```\n,a,b,c\nA,0,2.5,0\nB,2.5,0,7\nC,0,7,0\n```\n', ['A', 'B', 'C']],
    [',2.5,0\n2.5,,7\n0,7,\n', undefined],
    ['A\t0\t2.5\t0\nB\t2.5\t0\t7\nC\t0\t7\t0\n', ['A', 'B', 'C']],
  ])('is read from %j', async (text, nodes) => {
    expect(await readStructure(text)).toEqual({ nodes, weights });
  });

  test.each([
    ['0,1,2,3\n1,0,2,3\n', /must be square/],
    ['0,1,2\n1,0\n2,3,0\n', /line 2.*2 cells/i],
    ['0,1,2\n1,0,x\n2,3,0\n', /line 2.*not a number/i],
    ['A,B,C\n#DIV/0!,1,2\n1,0,3\n2,3,0\n', /line 2.*not a number/i],
    ['0,0.9\n0.9,0\n0.7,0.1\n', /3 rows of 2/],
    ['0;1.290;70\n1.290;0;6\n70;6;0\n', /"1.290" may have decimals or thousands/],
    [',A,B\nB,0,1\nA,1,0\n', /its column is "A"/],
  ])('is rejected as %j', (text, message) => expect(readStructure(text)).rejects.toThrow(message));

  test('may be a lower triangle', async () => {
    expect((await readStructure('0\n2 0\n5 7 0\n')).weights.flat()).toEqual([0, 0, 0, 2, 0, 0, 5, 7, 0]);
  });

  test('must match the series', async () => {
    const { series } = simulateBold(1, 1, 100);
    await expect(learn(series, { structure: { weights } })).rejects.toThrow(/must have \d+ rows/);
    await expect(learn(series, { structure: { nodes: ['A', 'B', 'C'], weights } })).rejects.toThrow(
      /not in the struct/,
    );
  });
});

test.each([1, 2, 3, 4])('a noisy group, whose links appear in few bands, is classified as fMRI: seed %i', (seed) => {
  const { sample } = prepareSample(simulateBold(seed, 10, 500).series, {});
  expect(computeFmriLogOdds(sample.panel)).toBeGreaterThan(4);
});
