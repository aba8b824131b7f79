import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readModel } from '../../src/formats/model-files.ts';
import { computeEffects, forecastSeries } from '../../src/index.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import { getInputErrorMessage } from '../support/input-error.ts';
import { createModel, createUnitNoise, expectClose, findPair } from './support.ts';

const readFixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');
const nodes = ['a', 'b'];
const createValidModel = () =>
  createModel(nodes, { terms: [[1, 0, 1, 2]], noise: createUnitNoise(2) }, { variables: { a: { isInput: true } } });
const SERIES = { nodes, columns: [[1], [0]] };

test('a model of format 1 gives the answers that it gave when it was saved', async () => {
  const { model, series, longRunEffect, forecast } = JSON.parse(readFixture('format-1/model-answers.json'));
  const { source, target, estimate } = longRunEffect;
  expectClose(findPair((await computeEffects(model)).longRunEffects, source, target).estimate, estimate);
  expectClose((await forecastSeries(model, series, { horizon: 2 })).mean, forecast, 0.02);
});

test('the commands save a model, and read it with future inputs', () => {
  const cwd = createTempDirectory({
    'series.csv': readFixture('format-1/subject.csv'),
    'given.json': createValidModel(),
    'short.csv': 'a,b\n1,0\n1,0.5\n1,0.2\n',
    'future.csv': 'a\n3\n3\n',
  });
  const run = (command) => runMsl(command.split(' '), { cwd });
  expect(
    JSON.parse(run('learn series.csv --model distributed-lag --effort 0.05 --save-model model.json --json').stdout),
  ).not.toHaveProperty('model');
  expect(run('effects model.json --output effects.csv').stdout).toContain('long-run effects');
  expect(readFileSync(join(cwd, 'effects.csv'), 'utf8')).toMatch(
    /^kind,source,target,time,estimate,lower,upper,caveat\nlong-run,/,
  );
  expectClose(JSON.parse(run('forecast given.json short.csv --future future.csv --horizon 2 --json').stdout).mean, [
    [3, 2],
    [3, 6],
  ]);
  expect(run('learn series.csv --save-model series.csv')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('would be overwritten'),
  });
});

test.for([
  ['newer', (model) => Object.assign(model, { version: 2 }), /format version 2; this release reads up to 1/],
  ['no model', (model) => delete model.format, /not a saved model/],
  ['without draws', ({ system }) => system.groups[0].draws.pop(), /damaged at system.groups.0.draws/],
  [
    'with null',
    ({ system }) => system.groups[0].draws[0].terms[0].fill(null, 3),
    /damaged at system.groups.0.draws.0.terms/,
  ],
  ['with a wrong index', ({ system }) => system.groups[0].draws[0].terms.push([2, 0, 1, 1]), /out of range/],
  ['with a huge lag', ({ system }) => system.groups[0].draws[0].terms.push([0, 0, 1e9, 1]), /out of range/],
  ['with another name', (model) => Object.assign(model, { nodes: ['a', 'c'] }), /different names/],
])('a file that is %s is refused', async ([, damageModel, expectedMessage]) => {
  const model = createValidModel();
  damageModel(model);
  expect(await getInputErrorMessage(() => readModel(JSON.stringify(model), 'model.json'))).toMatch(expectedMessage);
});

test('a truncated file is refused', async () => {
  const text = JSON.stringify(createValidModel()).slice(0, -20);
  expect(await getInputErrorMessage(() => readModel(text, 'model.json'))).toMatch(
    /^model.json, line 1.*not valid JSON/,
  );
});

test.for([
  [{ nodes: ['a', 'c'], columns: [[1], [2]] }, {}, /no values of the model's "b". Its columns are "a", "c"/],
  [SERIES, { horizon: 1001 }, /"horizon" must be an integer from 1 to 1000, not 1001/],
  [SERIES, { set: { x: 1 } }, /"x", which is no variable/],
  [SERIES, { set: { a: 1 }, horizon: 1, future: SERIES }, /both give "a"/],
  [SERIES, { future: SERIES }, /cover 1 row\(s\), and the horizon is 10/],
  [SERIES, { recording: 'x' }, /no recording "x"/],
])('forecastSeries names the cause: %j %j', async ([series, options, expectedMessage]) => {
  expect(await getInputErrorMessage(() => forecastSeries(createValidModel(), series, options))).toMatch(
    expectedMessage,
  );
});
