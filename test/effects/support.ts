import { expect } from 'vitest';

/** A saved model of one draw, in the data's units, whose baseline is exactly known. */
export function createModel(nodes, draw, { shape = {}, variables = {}, means = nodes.map(() => 0) } = {}) {
  const system = {
    variables: nodes.map((name) => ({ name, deviation: 1, median: 0, persistence: 0, ...variables[name] })),
    isDetrended: false,
    cycles: [],
    baseline: { span: 1e15, coefficients: means.map((mean) => [mean]) },
    transitionCount: 1000,
    groups: [{ label: 'given', stateCount: nodes.length, stepsPerRow: 1, ...shape, draws: [draw] }],
  };
  return { format: 'mesochronal-model', version: 1, nodes, system };
}

export const createUnitNoise = (count) => Array.from({ length: count }, (_, node) => [node, node, 1]);

export const findPair = (entries, source, target) =>
  entries.find((entry) => entry.source === source && entry.target === target);

/** Compares nested arrays of numbers, within `tolerance` plus a relative 1e-5. */
export function expectClose(actual, expected, tolerance = 1e-6) {
  const [actualValues, expectedValues] = [actual, expected].map((values) => [values].flat(Infinity));
  expect(actualValues).toHaveLength(expectedValues.length);
  for (const [index, value] of expectedValues.entries())
    expect(Math.abs(actualValues[index] - value), `${actualValues[index]} for ${value}`).toBeLessThan(
      tolerance + 1e-5 * Math.abs(value),
    );
}
