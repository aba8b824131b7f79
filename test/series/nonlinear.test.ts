import { beforeAll, describe, expect, test } from 'vitest';
import { learn, simulate } from '../../src/index.ts';
import { prepareSample } from '../../src/series/preprocessing/prepare.ts';
import { createGraph, createNormalSampler, findCoefficient, formatEdges, removeSelfLoops } from './support.ts';

/** Simulates a system whose `computeNextState` receives its last two states and a noise generator. */
function simulateMap(nodes, rowCount, start, computeNextState) {
  const drawNormal = createNormalSampler(1);
  const states = [start, start];
  while (states.length < rowCount + 100) states.push(computeNextState(states.at(-1), states.at(-2), drawNormal));
  return { nodes: [...nodes], columns: start.map((_, node) => states.slice(100).map((state) => state[node])) };
}

describe('a chain of chaotic Hénon maps', () => {
  const drawNormal = createNormalSampler(2);
  const { nodes, columns } = simulateMap('ABCD', 1000, [0.1, 0.05, 0.02, 0.08], (current, previous) =>
    current.map(
      (value, node) => 1.4 - (node > 0 ? 0.3 * current[node - 1] + 0.7 * value : value) ** 2 + 0.3 * previous[node],
    ),
  );
  const noisy = columns.map((column) => column.map((value) => value + 0.02 * drawNormal()));
  let result: Awaited<ReturnType<typeof learn>>;
  beforeAll(async () => {
    result = await learn({ nodes, columns: noisy });
  }, 120_000);

  test('has only the edges of the chain as sure ones', () => {
    const { sure, fit, rate } = result;
    expect([fit.model, rate, formatEdges(removeSelfLoops(sure))]).toEqual(['products', 1, 'AB BC CD']);
  });

  // Known defect: the map is not quadratic in the variant "ranks", where the false edge B -> D has probability 1.
  test.fails('has no other edge in the best graph', () => {
    expect(formatEdges(removeSelfLoops(result.best.directed))).toBe('AB BC CD');
  });
});

test.each([{}, { rate: 1 }])('a quadratic effect at lag 2 has the true coefficient: %j', async (options) => {
  const series = simulateMap('ABC', 1000, [0, 0, 0], ([a, b, c], [laggedA], drawNormal) => [
    0.4 * a + drawNormal(),
    0.4 * b + 0.5 * laggedA ** 2 + drawNormal(),
    0.4 * c + 0.3 * b + drawNormal(),
  ]);
  const { best, sure, fit } = await learn(series, options);
  const { value, valueError, times, delay } = findCoefficient(best, 'AB');
  expect([formatEdges(removeSelfLoops(sure)), times, delay, fit.adequate]).toEqual(['AB BC', 'A', 2, true]);
  expect(Math.abs(value - 0.5)).toBeLessThan(3 * valueError);
});

test('a pure interaction of two causes is found among 14 variables', async () => {
  const names = [...'ABCDEFGHIJKLMN'];
  const graph = createGraph(names, `${names.map((name) => name + name).join(' ')} AC BC DE`);
  const { best } = await learn(simulate(graph, { rate: 1, products: true }));
  expect([formatEdges(removeSelfLoops(best.directed)), findCoefficient(best, 'AC').times]).toEqual(['AC BC DE', 'B']);
});

test('coupled oscillators are smooth and in phase, but are not classified as fMRI', async () => {
  const neighbors = [[1], [0, 2], [1], []];
  const { columns } = simulateMap('ABCDabcd', 10_000, Array(8).fill(0), (state, _, drawNormal) => {
    const velocities = neighbors.map((adjacentNodes, node) => {
      const netForce = adjacentNodes.reduce(
        (force, neighbor) => force + 0.7 * (state[neighbor] - state[node]),
        -state[node],
      );
      return state[4 + node] + 0.05 * (netForce - 0.3 * state[4 + node]) + 0.2 * drawNormal();
    });
    return [...velocities.map((velocity, node) => state[node] + 0.05 * velocity), ...velocities];
  });
  const positions = columns.slice(0, 4).map((column) => column.filter((_, step) => step % 10 === 0));
  const { best, fit } = await learn({ nodes: [...'ABCD'], columns: positions });
  expect(fit.model).not.toBe('smoothed');
  expect(formatEdges(removeSelfLoops(best.directed))).toBe('AB BA BC CB');
});

test('an endogenous population cycle is not a season, and an exogenous cycle is', () => {
  const logisticSeries = simulateMap('AB', 600, [0.3, 0.5], ([a, b], _, drawNormal) => [
    a * (3.55 - 3.55 * a) + 0.003 * drawNormal(),
    0.5 * b + a + 0.3 * drawNormal(),
  ]);
  let time = 0;
  const detectCycles = (series) =>
    prepareSample(series, {}).findings.find(({ code }) => code === 'season')?.cycles ?? [];
  expect(detectCycles(logisticSeries)).toEqual([]);
  const forcedSeries = simulateMap('AB', 600, [0, 0], ([a, b], _, drawNormal) => [
    0.5 * a + drawNormal() + Math.sin((2 * Math.PI * time++) / 9),
    0.5 * b + 0.1 * a * a + drawNormal(),
  ]);
  expect(detectCycles(forcedSeries)).toEqual([{ rows: 9 }]);
});
