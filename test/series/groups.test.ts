import { describe, expect, test } from 'vitest';
import { simulateBold } from '../../bench/series/bold.ts';
import { learnGroup, simulate } from '../../src/index.ts';
import { computeGroupMean, computeQValues, runWelchTest } from '../../src/series/groups/statistics.ts';

test("Welch's test agrees with the closed form at two degrees of freedom", () => {
  // Equal variances and two values each: t = 3/√2, and p = 1 − t/√(2 + t²).
  expect(runWelchTest(computeGroupMean([0, 2]), computeGroupMean([3, 5])).pValue).toBeCloseTo(
    1 - Math.sqrt(4.5 / 6.5),
    10,
  );
});

test('q-values follow the step-up procedure and are monotonic in p', () => {
  const qValues = computeQValues([0.04, 0.01, 0.5, 0.03]);
  for (const [index, value] of [0.16 / 3, 0.04, 0.5, 0.16 / 3].entries()) expect(qValues[index]).toBeCloseTo(value, 12);
});

test('an edge into a 2-cycle has the same coefficient as without the cycle', async () => {
  const parseEdges = (text) => text.split(' ').map((edge) => [...edge]);
  const chain = { nodes: [...'ABC'], directed: parseEdges('AB BC') };
  const series = [1, 2, 3].map((seed) => simulate(chain, { smoothed: true, samples: 600, seed }));
  const estimateMean = async (required, forbidden) => {
    const { edges } = await learnGroup(series, {
      knowledge: { require: parseEdges(required), forbid: parseEdges(forbidden) },
    });
    return edges.find(({ edge }) => `${edge}` === 'A,B').mean;
  };
  const [acyclicMean, cyclicMean] = [
    await estimateMean('AB BC', 'AC BA CA CB'),
    await estimateMean('AB BC CB', 'AC BA CA'),
  ];
  expect(acyclicMean).toBeGreaterThan(0.2);
  expect(cyclicMean).toBeCloseTo(acyclicMean, 6);
});

describe('a study of 16 and 16', () => {
  const getStrength = (subject, edge) => (subject < 16 && edge === 0 ? 0.5 : 1);
  const { truth, series } = simulateBold(2, 32, 250, { regionCount: 5, getWeightFactor: getStrength });
  const createParticipants = (getGroup) => series.map((_, index) => ({ id: `s${index}`, value: getGroup(index) }));
  const getDifferingEdges = ({ edges }) => edges.filter(({ difference }) => difference.found);

  test('detects the doubled edge, though a subject lacks a region', async () => {
    const [from, to] = truth.directed[0];
    const isKept = (_, index) => truth.nodes[index] !== to;
    const incompleteSeries = series.with(3, {
      nodes: truth.nodes.filter(isKept),
      columns: series[3].columns.filter(isKept),
    });
    const result = await learnGroup(incompleteSeries, {
      participants: createParticipants((index) => (index < 16 ? 'control' : 'patient')),
    });
    expect(result.comparison).toEqual({ groups: ['control', 'patient'], sizes: [16, 16], fdr: 0.05 });
    const [{ edge, values, difference }, ...others] = getDifferingEdges(result);
    expect([edge, others]).toEqual([[from, to], []]);
    expect(difference.means[1] / difference.means[0]).toBeGreaterThan(1.5);
    expect(values.flatMap((value, index) => (value === null ? [index] : []))).toEqual([3]);
  });

  test('has no difference between balanced groups, and counts the runs of a subject once', async () => {
    const participants = series.map((_, index) => ({ id: `s${index >> 1}`, value: index & 2 ? 'a' : 'b' }));
    const result = await learnGroup(series, { participants });
    expect(result.subjects.map(({ recordings }) => recordings)).toEqual(Array(16).fill(2));
    expect(getDifferingEdges(result)).toEqual([]);
    const spreads = result.edges.map(({ spread }) => spread);
    expect(`${result.edges[spreads.indexOf(Math.max(...spreads))].edge}`).toBe(`${truth.directed[0]}`);
  });

  test.each([
    [{ participants: createParticipants((index) => 'abc'[index % 3]) }, /"a", "b", "c". Name two/],
    [{ participants: createParticipants((index) => (index < 2 ? 'a' : 'b')) }, /"a" has 2 subject/],
    [{ participants: createParticipants((index) => 'ab'[index % 2]), compare: ['a', 'x'] }, /"x" has 0 subject/],
    [{ participants: [{ id: 'one' }] }, /32 recordings, but 1 participants/],
    [{ fdr: 5 }, /between 0 and 1/],
  ])('rejects an invalid design before learning: %#', (options, message) =>
    expect(learnGroup(series, options)).rejects.toThrow(message),
  );
});
