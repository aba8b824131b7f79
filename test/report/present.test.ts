import { expect, test } from 'vitest';
import { estimate, readSeries, simulate, solve, solveReport } from '../../src/index.ts';
import { createCompareFinding } from '../../src/present/compare-finding.ts';
import { formatForTerminal, parseRemedies } from '../../src/present/finding.ts';
import { formatNumber } from '../../src/present/format.ts';
import { convertKeyToFlag, SETTINGS } from '../../src/present/settings.ts';
import { runMsl } from '../support/command.ts';
import { CYCLE } from '../support/examples.ts';
import { getHeadline } from './svg.ts';

test.each([
  [[], {}],
  [['--rate', '3'], { rate: 3 }],
  [['--rate', '1..5', '--limit', '1'], { rate: '1..5', limit: 1 }],
  [['--forbid', 'A -> B'], { knowledge: { forbid: ['A -> B'] } }],
  [['--forbid', 'A -> B', '--require', 'A -> B'], { knowledge: { require: ['A -> B'], forbid: ['A -> B'] } }],
  [['--forbid', 'A -> B', '--nearest'], { nearest: true, knowledge: { forbid: ['A -> B'] } }],
])('with %j, the terminal and the report have the same headline', async (flags, options) => {
  const { stdout } = runMsl(['solve', '-', ...flags], { input: JSON.stringify(CYCLE) });
  const html = await solveReport(await solve(CYCLE, options), { measured: CYCLE, options });
  expect(stdout.split('\n')).toContain(getHeadline(html));
});

test('flags in an error message are parsed as remedies, except inside a quoted name', () => {
  const message =
    'The column "a --transpose" is text. Use --exclude "a b", --decimal comma or --time instead, or drop --transpose.';
  const parts = parseRemedies(message);
  expect(parts.filter((part) => typeof part !== 'string')).toEqual([
    { options: { exclude: 'a b' } },
    { options: { decimal: 'comma' } },
    { setting: 'time' },
    { setting: 'transpose' },
  ]);
  expect(formatForTerminal(parts)).toBe(message.replace('"a b"', "'a b'"));
});

test.each([
  [{ a: ['minisat', 'backtrack'] }, /^The engines agree\.$/],
  [{ a: ['minisat', 'cadical'] }, /^No backtracking run finished/],
  [{ a: ['backtrack', 'backtrack-paper'] }, /^No SAT run finished/],
  [{ a: ['minisat', 'backtrack'], b: ['minisat', 'cadical'] }, /both finished 1 of 2 graphs/],
])('when only %j finished, a comparison says what was compared', (completedEngines, expected) => {
  const runs = Object.entries(completedEngines).flatMap(([name, engines]) =>
    ['minisat', 'cadical', 'backtrack', 'backtrack-paper'].map((engine) => ({
      case: name,
      engine,
      ...(engines.includes(engine) ? { status: 'complete', agrees: true } : { status: 'timeout' }),
    })),
  );
  const finding = createCompareFinding({
    status: 'complete',
    agreement: 'agreed',
    timeout: 1,
    runs,
    summary: [],
  });
  expect(finding.headline).toMatch(expected);
  for (const engine of Object.values(completedEngines).flat()) expect(finding.sentences[0]).toContain(engine);
});

test('formatNumber matches the English locale', () => {
  for (const value of [0, 7, 999, 1000, 25_220, 1_234_567.125, 0.000001, -123, -1234.5])
    expect(formatNumber(value)).toBe(value.toLocaleString('en', { maximumFractionDigits: 6 }));
});

test("the command accepts every setting's flag", () => {
  const help = ['learn', 'solve', 'group', 'effects', 'forecast'].map((name) => runMsl([name, '--help']).stdout).join();
  expect(
    Object.keys(SETTINGS).filter(
      (key) => ![key, `no-${key}`].some((name) => help.includes(`${convertKeyToFlag(name)} `)),
    ),
  ).toEqual([]);
});

test.each([
  [(row) => new Date(Date.UTC(2020, 0, 1 + row)).toJSON().slice(0, 10), {}, 'A on 2020-02-20 (900)'],
  [(row) => new Date(Date.UTC(2020, 0, 1, row)).toJSON(), {}, 'A on 2020-01-03 at 02:00 (900)'],
  [(row) => row + 1, { difference: true }, 'A in row 51 (a change of 897)'],
])(
  'an outlier is reported with its date, and as a change in differenced data: %#',
  async (formatTime, options, expected) => {
    const { columns } = simulate({ nodes: ['A', 'B'], directed: [['A', 'B']] }, { rate: 1, samples: 300 });
    const valuesOfA = Array.from(columns[0], (value, row) => (row === 49 ? 3 : row === 50 ? 900 : value));
    const getLevelShift = (row) => (options.difference && row > 50 ? 900 : 0);
    // Newest first, so that the row index in the file differs from the time index.
    const rows = valuesOfA
      .map((value, row) => [formatTime(row), value + getLevelShift(row), columns[1][row]])
      .reverse();
    const series = await readSeries(['time,A,B', ...rows].join('\n'));
    expect(estimate(series, options).warnings.join()).toContain(expected);
  },
);
