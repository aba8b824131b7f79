import { expect, test } from 'vitest';
import { formatLearnResult } from '../../src/cli/learn-text.ts';
import { learn, learnReport, simulate } from '../../src/index.ts';
import { createDiagnostics } from '../../src/present/diagnostics.ts';
import { parseEdges } from '../support/examples.ts';
import { LEARN_RESULT } from './fixtures.ts';
import { getDrawnEdges } from './svg.ts';

const { nodes, best, probabilities } = LEARN_RESULT;
const stripTags = (html) => html.replace(/<\/t[dh]>/g, '|').replace(/<[^>]*>/g, '');
const createLags = (values) => values.map((value, lag) => ({ lag, value, error: 0.1 }));

/** The calibration has lowered B -- C to 30% and C -> D to 26%, and both are in the best graph. */
const LAG_RESULT = {
  ...LEARN_RESULT,
  rate: null,
  hidden: [],
  undirected: [],
  possible: [['B', 'C'], ...LEARN_RESULT.possible],
  best: {
    ...best,
    coefficients: best.coefficients.with(1, { ...best.coefficients[1], delay: 0, lags: createLags([0.7, -0.69]) }),
  },
  probabilities: probabilities.with(1, [0, 0, 0.2, 0]).with(2, [0, 0.1, 0, 0.26]),
  robustness: [
    { variant: 'given', probabilities },
    { variant: 'ranks', probabilities: probabilities.with(0, [1, 0.12, 0, 0]) },
  ],
  fit: {
    ...LEARN_RESULT.fit,
    model: 'distributed-lag',
    evidence: [
      { model: 'distributed-lag', rate: null, label: 'distributed lags', edges: 4, behind: 0, probability: 1 },
      { model: 'plain', rate: 2, label: 'rate 2', edges: 3, behind: 0, probability: 0 },
    ],
  },
};

test('an edge or link of the best graph with a probability below 0.5 is only possible', async () => {
  const text = formatLearnResult(LAG_RESULT);
  expect(text).toMatch(/Possible, but less likely than not\n +D -> A +30%\n +C -> D +26% +0\.500.*\n +B -> C +20%/);
  expect(text).not.toMatch(/more likely than not|Linked/);
  expect(getDrawnEdges(await learnReport(LAG_RESULT), nodes, 'possible')).toEqual(['B>C', 'C>D', 'D>A']);
});

test('a sum over lags is named as one, and the coefficient at each lag is shown', async () => {
  const text = formatLearnResult(LAG_RESULT);
  expect(text).toMatch(/A -> B .* sum of 2 lags\n/);
  expect(text).toMatch(/edge +lag 0 +lag 1\n +A -> B +0\.70 ± 0\.10 +-0\.69 ± 0\.10\n/);
  expect(text).not.toContain('contemporaneous');
  expect(stripTags(await learnReport(LAG_RESULT))).toContain('A -&#62; B|0.70 ± 0.10|-0.69 ± 0.10|');
});

test('more than six lags continue in a second table', () => {
  const coefficients = best.coefficients.with(1, { ...best.coefficients[1], lags: createLags([0, 1, 2, 3, 4, 5, 6]) });
  expect(formatLearnResult({ ...LAG_RESULT, best: { ...best, coefficients } })).toMatch(
    /lag 5\n +A -> B .* 5\.00 ± 0\.10\n +edge +lag 6\n +A -> B +6\.00 ± 0\.10\n/,
  );
});

test('a mechanistic model without weight is not shown as tied with the distributed-lag model', async () => {
  expect(formatLearnResult(LAG_RESULT)).toMatch(/rate 2 +<1% +3\n/);
  expect(await learnReport(LAG_RESULT)).not.toContain('as good');
});

test('the report shows each edge under each variant, and omits that table for a stored result without it', async () => {
  const html = await learnReport(LAG_RESULT);
  expect(stripTags(html)).toMatch(/Edge\|As given\|Ranks\|.*A -&#62; B\|&#62;99%\|12%\|/s);
  expect(html).toContain('<dt>Variant of the preprocessing</dt>');
  const diagnostics = [{ code: 'within-row', finding: 'Stored finding.', text: 'Stored finding.', harm: 0.3 }];
  const storedHtml = await learnReport({ ...LEARN_RESULT, diagnostics });
  expect(storedHtml).toContain('Stored finding.');
  expect(storedHtml).not.toMatch(/variant of the preprocessing/i);
});

test('the primer explains the calibration that the diagnostic no-mechanism names', async () => {
  const diagnostics = createDiagnostics([{ code: 'no-mechanism', weight: 0 }], nodes.length);
  expect(await learnReport({ ...LAG_RESULT, diagnostics })).toContain('<dt>Calibration</dt>');
});

const LAGGED_SERIES = simulate({ nodes: [...'AB'], directed: parseEdges('AA AB BB') }, { rate: 1, delay: 2 });

test('the distributed-lag model gets no rivals, no advice on the rate, and no claim that one lag is enough', async () => {
  const result = await learn(simulate({ nodes, directed: best.directed }, { rate: 3, samples: 200 }), {
    model: 'distributed-lag',
  });
  expect(result.best.coefficients.some(({ lags }) => lags)).toBe(true);
  expect(formatLearnResult(result)).not.toMatch(/Other graphs|Faster sampling|rate is open|One lag is enough/);
});

test('with lags: 1, an effect at lag 2 fails the first-order check, and the remedy passes it', async () => {
  const options = { model: 'distributed-lag', lags: 1 };
  const isFirstOrderPassed = ({ fit }) => fit.checks.find(({ name }) => name === 'first order').passed;
  const result = await learn(LAGGED_SERIES, options);
  const { cure } = result.diagnostics.find(({ code }) => code === 'memory');
  const remediedResult = await learn(LAGGED_SERIES, { ...options, ...cure.options });
  expect([result, remediedResult].map(isFirstOrderPassed)).toEqual([false, true]);
  expect(remediedResult.best.coefficients.find(({ edge }) => edge.join() === 'A,B').delay).toBe(2);
});
