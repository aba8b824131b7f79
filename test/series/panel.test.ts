import { describe, expect, test } from 'vitest';
import { formatGroupResult } from '../../src/cli/group-text.ts';
import { createSeededRandom } from '../../src/core/random.ts';
import { formatCoefficientsCsv } from '../../src/formats/study/design.ts';
import { learnGroup, learnReport, simulateRecordings } from '../../src/index.ts';
import { poolEstimates } from '../../src/series/groups/pooling.ts';
import { sampleNormal } from '../../src/series/numeric/distributions.ts';
import { range } from '../../src/series/numeric/matrix.ts';

const FAST_OPTIONS = { model: 'plain', rate: 1, detrend: false, season: 'none' } as const;
const findLink = (links, name) => links.find(({ edge }) => edge.join('') === name);

test('pooling precise estimates gives their sample mean and deviation, and does not shrink them', () => {
  const estimates = range(400).map((index) => ({ value: index % 2 ? 0.7 : 0.3, variance: 1e-8 }));
  const { mean, spread, shrinkEstimate } = poolEstimates(estimates);
  expect(mean.value).toBeCloseTo(0.5, 6);
  expect(Math.sqrt(mean.variance)).toBeCloseTo(0.2 / 20, 3);
  expect(spread).toBeCloseTo(0.2, 2);
  expect(shrinkEstimate(estimates[0]).value).toBeCloseTo(0.3, 5);
  expect(shrinkEstimate({ value: 1.5, variance: 0.04 }).value).toBeCloseTo(1, 1);
});

describe('300 subjects of 15 rows', async () => {
  // A has the self-loop 0.4. A -> B is 0.4 in one group and 0 in the other. The innovations of A and C, and the means of
  // B and C, have the correlation 0.6.
  const random = createSeededRandom(1);
  const drawNormal = () => sampleNormal(random);
  const series = range(300).map((subject) => {
    const [meanA, meanB] = [drawNormal(), drawNormal()];
    const means = [meanA, meanB, 0.6 * meanB + 0.8 * drawNormal()];
    let state = [0, 0, 0];
    const rows = range(35).map(() => {
      const innovation = drawNormal();
      state = [
        0.4 * state[0] + innovation,
        0.4 * (subject % 2) * state[0] + drawNormal(),
        0.6 * innovation + 0.8 * drawNormal(),
      ];
      return state;
    });
    return { nodes: [...'ABC'], columns: means.map((mean, node) => rows.slice(20).map((row) => mean + row[node])) };
  });
  const participants = range(300).map((index) => ({ id: `<s${index}>`, value: index % 2 ? 'patient' : 'control' }));
  const result = await learnGroup(series, { ...FAST_OPTIONS, participants });
  const { temporal, contemporaneous, between } = result.networks;

  test('have a self-loop without the centering bias of −0.1', () => {
    expect(Math.abs(findLink(temporal, 'AA').mean - 0.4)).toBeLessThan(0.035);
  });

  test('have separate contemporaneous and between-subject networks', () => {
    for (const [links, expectedName] of [
      [contemporaneous, 'AC'],
      [between, 'BC'],
    ])
      for (const { edge, mean } of links)
        expect(Math.abs(mean - (edge.join('') === expectedName ? 0.6 : 0))).toBeLessThan(0.12);
  });

  test('differ between the groups in one edge', () => {
    const differingLinks = [...temporal, ...contemporaneous].filter(({ difference }) => difference.found);
    expect(differingLinks.map(({ edge }) => edge)).toEqual([['A', 'B']]);
    const { difference, scale } = findLink(temporal, 'AB');
    expect(Math.abs(difference.value * scale - 0.4)).toBeLessThan(0.1);
  });

  test('are shown in the terminal, the report and the table of coefficients', async () => {
    expect(formatGroupResult(result)).toMatch(
      /Temporal network.*A -> B.*Contemporaneous.*A -- C.*Between-subject.*B -- C/s,
    );
    const report = await learnReport(result);
    expect(report).toMatch(/Temporal network.*Contemporaneous network.*Between-subject network/s);
    expect(report).not.toContain('<s0>');
    const { value, lower, upper } = result.edges[0].shrunken[0];
    expect((await formatCoefficientsCsv(result)).split('\n')[1]).toContain(`,1,${value},${lower},${upper}`);
  });
});

test("intervals cover the subjects' coefficients, and a subject that lacks a variable has none", async () => {
  const graph = { nodes: [...'ABC'], directed: ['AA', 'AB', 'BC'].map((edge) => [...edge]) };
  const panel = simulateRecordings(graph, { rate: 1, subjects: 150, samples: 50, spread: 0.15 });
  const incompletePanel = panel.with(0, { nodes: ['A', 'B'], columns: panel[0].columns.slice(0, 2) });
  const { temporal } = (await learnGroup(incompletePanel, FAST_OPTIONS)).networks;
  const coverage = graph.directed.flatMap((edge, index) => {
    const { shrunken, scale } = findLink(temporal, edge.join(''));
    expect(shrunken[0]).toBeNull();
    return range(149, 1).map((subject) => {
      const expected = panel[subject].coefficients[index].value / scale;
      return shrunken[subject].lower < expected && expected < shrunken[subject].upper;
    });
  });
  expect(coverage.filter(Boolean).length / coverage.length).toBeCloseTo(0.9, 1);
});
