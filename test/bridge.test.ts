import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { listFunctions } from '../scripts/bindings/functions.ts';
import { buildCommandLine } from '../src/bridge/command-line.ts';
import { describeCommand } from '../src/bridge/schema.ts';

test('every bound command is declared, and its parameters have distinct names and descriptions', () => {
  for (const { requiredParameters, optionalParameters } of listFunctions()) {
    const parameters = [...requiredParameters, ...optionalParameters];
    expect(new Set(parameters.map(({ name }) => name)).size).toBe(parameters.length);
    expect(parameters.filter(({ description }) => !description)).toEqual([]);
  }
});

test('each kind of option becomes its flags', async () => {
  const values = {
    series: 'a.csv',
    columns: ['-a', 'b,c'],
    time: ['day', 'beep'],
    role: { x: 'input' },
    detrend: false,
    screen: true,
    difference: false,
    forbid: [['*', 'b c'], 'A -> B'],
    require: ['A', 'B'],
    seed: 0,
    rate: null,
    report: 'out.html',
  };
  const { flags, paths } = await buildCommandLine(describeCommand('learn'), values, '/data');
  expect(paths).toEqual([resolve('/data/a.csv')]);
  expect(flags.toSorted()).toEqual([
    '--columns=-a',
    '--columns=b,c',
    '--forbid=* -> "b c"',
    '--forbid=A -> B',
    '--no-detrend',
    `--report=${resolve('/data/out.html')}`,
    '--require=A -> B',
    '--role=x=input',
    '--seed=0',
    '--time=day,beep',
  ]);
});
