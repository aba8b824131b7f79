import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { readSeries } from '../../../src/formats/series/read.ts';
import { getInputErrorMessage } from '../../support/input-error.ts';

export const readFixture = (path) => readFileSync(`test/fixtures/series/${path}`);
export const range = (length) => [...Array(length).keys()];
export const padTwoDigits = (computeValue) => String(computeValue).padStart(2, '0');
export const formatDay = (index) => new Date(Date.UTC(2024, 0, 1 + index)).toISOString().slice(0, 10);

/** As in test/fixtures/series/formats/make.py. */
export const computeValue = (time, variable, recording = 0) =>
  (((7 * time * time + 13 * variable + 29 * recording + 5 * time * variable) % 41) - 20) / 4;

/** Builds a CSV table whose last columns are the variables A and B. `formatPrefix` returns the preceding cells. */
export const buildCsv = (header, rowCount, formatPrefix) =>
  `${header},A,B\n${range(rowCount)
    .map((index) => `${formatPrefix(index)},${computeValue(index, 0)},${computeValue(index, 1)}\n`)
    .join('')}`;

/** The expected recording for these `rows` of such a table; null is a gap. */
export const buildRecording = (rows, times) => ({
  nodes: ['A', 'B'],
  columns: [0, 1].map((variable) => rows.map((index) => (index === null ? Number.NaN : computeValue(index, variable)))),
  times,
});

export const createBlocks = (count, length) =>
  range(count).map((blockIndex) => range(length).map((index) => blockIndex * length + index));

export async function readPlainSeries(input, options = {}) {
  const series = await readSeries(input, 'f.csv', options);
  return series.map(({ nodes, columns, times }) => ({
    nodes,
    columns: columns.map((column) => [...column]),
    times: times && [...times],
  }));
}

export async function collectNotes(input, options = {}) {
  const notes = [];
  await readSeries(input, 'f.csv', { ...options, onNote: (note) => notes.push(note) });
  return notes;
}

/** Asserts that reading fails with `expectedMessage`, and parses the options that the message suggests. */
export async function parseSuggestedOptions(input, expectedMessage, options = {}) {
  const message = await getInputErrorMessage(() => readPlainSeries(input, options));
  expect(message).toMatch(expectedMessage);
  return [...message.matchAll(/--(\w+) ("[^"]*"|none|plain|months|\w+(?:,\w+)+)/g)].map(([, flag, text]) => {
    const optionValue = text.startsWith('"') ? JSON.parse(text) : text;
    if (flag === 'role') return { roles: Object.fromEntries([optionValue.split('=')]) };
    return { [flag]: ['exclude', 'missing'].includes(flag) ? [optionValue] : optionValue };
  });
}
