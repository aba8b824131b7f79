import { expect, test } from 'vitest';
import { formatFitResult, formatLearnResult } from '../../src/cli/learn-text.ts';
import { learnFigure, learnReport } from '../../src/index.ts';
import { createDiagnostics } from '../../src/present/diagnostics.ts';
import { formatEstimate } from '../../src/present/learned-edges.ts';
import { parseEdges } from '../support/examples.ts';
import { LEARN_RESULT } from './fixtures.ts';
import { getDrawnEdges, getElements, getHeadline, getTexts, toEdgeKeys } from './svg.ts';

const { nodes } = LEARN_RESULT;

test('the text, the figure and the report share the headline and the edge categories', async () => {
  const expectedHeadline =
    'Among 4 variables, 1 edge is sure (besides 1 self-loop), 1 link has an open direction, and 2 edges are only possible.';
  const [text, svg, html] = [
    formatLearnResult(LEARN_RESULT),
    await learnFigure(LEARN_RESULT),
    await learnReport(LEARN_RESULT),
  ];
  expect([text.split('\n')[0], getHeadline(html)]).toEqual([expectedHeadline, expectedHeadline]);
  expect(getTexts(svg).join(' ')).toContain(expectedHeadline);
  expect(text).toMatch(
    /Sure\n +A -> A.*\n +A -> B.*\nLinked, direction open\n +B -- C +-> 55%, <- 45%.*\nPossible.*\n +C -> D +70%.*\nPossible.*\n +D -> A +30%/,
  );
  for (const output of [svg, html]) {
    const getEdgesOfKind = (kind) => getDrawnEdges(output, [...nodes, 'latent'], kind);
    expect(['sure', 'undirected', 'likely', 'possible', 'confounding', 'certain'].map(getEdgesOfKind)).toEqual([
      ['A>A', 'A>B'],
      ['B>C'],
      ['C>D'],
      ['D>A'],
      ['latent>A', 'latent>D'],
      [],
    ]);
  }
});

test('an undirected link has no arrowhead, and marks both of its cells', async () => {
  const getMarkPath = async (kind, view) =>
    getElements(await learnFigure(LEARN_RESULT, { view }), 'g')
      .find(({ attributes }) => attributes['data-kind'] === kind)
      .children.at(-1).attributes.d;
  expect(await getMarkPath('undirected', 'network')).toBe('');
  expect(await getMarkPath('undirected', 'matrix')).toMatch(/^M25 15m.*M15 25m/);
});

test('± appears only between a value and its standard error', async () => {
  expect(formatLearnResult(LEARN_RESULT)).toMatch(/A -> B +>99% +0\.500 ± 0\.020 +5,000 ± 200/);
  const signAmbiguousCoefficients = LEARN_RESULT.best.coefficients.map((coefficient) => ({
    ...coefficient,
    signGroup: 1,
  }));
  const result = { ...LEARN_RESULT, best: { ...LEARN_RESULT.best, coefficients: signAmbiguousCoefficients } };
  expect(getTexts(await learnFigure(result))).toContain('|0.50|');
  expect(await learnReport(result)).not.toMatch(/±\d|∓/);
  expect([formatEstimate(1.23456, 0.5), formatEstimate(2e-9, 1e-10), formatEstimate(0.5)]).toEqual([
    '1.23 ± 0.50',
    '2.00e-9 ± 1.0e-10',
    '0.5 ± ?',
  ]);
  expect(formatEstimate(-0.0001, 0.011)).toBe('0.000 ± 0.011');
});

test('a remedy is rendered as a flag, and preprocessing appears in the caption but not as a warning', async () => {
  const text = formatLearnResult(LEARN_RESULT);
  expect(text.match(/^Warning.*/gm)).toEqual(['Warning: <A> drifts. Use the changes (--difference).']);
  expect(await learnReport(LEARN_RESULT)).toMatch(
    /&#60;A&#62; drifts\. Use the changes \(<code>--difference<\/code>\).*<svg/s,
  );
  expect(getTexts(await learnFigure(LEARN_RESULT)).join(' ')).toMatch(/<A> drifts\..*A season was removed\./);
});

test('a required edge is not counted as sure, and the headline then names the probable links', async () => {
  const result = { ...LEARN_RESULT, settings: { ...LEARN_RESULT.settings, knowledge: [{ require: ['A -> B'] }] } };
  const html = await learnReport(result);
  expect(getHeadline(html)).toBe(
    'Among 4 variables, beyond what you required, no edge is sure (besides 1 self-loop), but 1 edge is more likely than not, and 1 pair is probably linked, in an open direction.',
  );
  expect([getDrawnEdges(html, nodes, 'sure'), getDrawnEdges(html, nodes, 'required')]).toEqual([['A>A'], ['A>B']]);
});

test('a timed-out run suggests a longer timeout, and reports neither next steps nor an equivalence class', () => {
  const text = formatLearnResult({
    ...LEARN_RESULT,
    status: 'timeout',
    settings: { ...LEARN_RESULT.settings, timeout: 2 },
  });
  expect(text).toMatch(/^The time ran out\..*--timeout 20/s);
  expect(text).not.toMatch(/Equivalence class|What to do next/);
});

test('the equivalence class has certain edges only if the list is complete', async () => {
  const { best } = LEARN_RESULT;
  const graphs = [best, { directed: best.directed.slice(1) }];
  const getCertainEdges = async (status) =>
    getDrawnEdges(await learnReport({ ...LEARN_RESULT, graphs, status }), nodes, 'certain');
  expect(await getCertainEdges('complete')).toEqual(toEdgeKeys(best.directed.slice(1)));
  expect(await getCertainEdges('limit')).toEqual([]);
});

test('an impulse response is plotted inside its 90% band', async () => {
  const html = await learnReport(LEARN_RESULT);
  const [band, line] = ['polygon', 'polyline'].map((tag) =>
    new RegExp(`<${tag} points="(.*?)"`)
      .exec(html)[1]
      .split(' ')
      .map((point) => Number(point.split(',')[1])),
  );
  // SVG y coordinates increase downward.
  expect([band[1] > line[1], line[1] > band[4], line[0] > line[1]]).toEqual([true, true, true]);
});

test('a group comparison is the headline; differing edges get a ring and keep their category', async () => {
  const createDifference = (found, qValue) => ({
    means: [0.1, 0.6],
    value: 0.5,
    error: 0.1,
    pValue: qValue,
    qValue,
    found,
  });
  const result = {
    status: 'complete',
    learned: LEARN_RESULT,
    subjects: [...'abcdef'].map((id) => ({ id })),
    edges: [
      { edge: ['B', 'C'], values: [], difference: createDifference(false, 0.4) },
      { edge: ['C', 'D'], values: [], difference: createDifference(true, 0.01) },
    ],
    comparison: { groups: ['Control', '<ill>'], sizes: [3, 3], fdr: 0.05 },
  };
  const [svg, html] = [await learnFigure(result), await learnReport(result)];
  expect([getDrawnEdges(svg, nodes, 'differing'), getDrawnEdges(svg, nodes, 'likely')]).toEqual([['C>D'], ['C>D']]);
  expect(getTexts(svg).join(' ')).toContain('Between Control (3) and <ill> (3), 1 of 2 edges differs');
  expect(html.replace(/<[^>]*>/g, '')).toMatch(/C -&#62; Ddiffers0\.50 ± 0\.10.*B -- Cnot significant/s);
  expect(html).not.toContain('<ill>');
});

test('a hypothesis test distinguishes undirected links from directed edges', async () => {
  const createHypothesisResult = (hypothesisEdges, missing, unsupported) => ({
    status: 'complete',
    verdict: 'rejected',
    behind: 30,
    graph: {
      directed: parseEdges(hypothesisEdges),
      coefficients: parseEdges(hypothesisEdges).map((edge) => ({ edge, standardized: 1, value: 1 })),
    },
    fit: LEARN_RESULT.fit,
    missing: parseEdges(missing),
    unsupported: parseEdges(unsupported),
    learned: LEARN_RESULT,
  });
  const getDifferenceLines = (result) => formatFitResult(result).match(/(Not in|In) your graph.*/g);
  expect(getDifferenceLines(createHypothesisResult('AC', 'AB BC CD', 'AC'))).toEqual([
    'Not in your graph, but sure: A -> B.',
    'Not in your graph, but linked in a direction that is open: B -- C.',
    'Not in your graph, but more likely than not: C -> D.',
    'In your graph, but not in the best: A -> C.',
  ]);
  const reversedResult = createHypothesisResult('BA CB CD', 'AB BC', 'BA CB');
  expect(getDifferenceLines(reversedResult)).toEqual([
    'In your graph, but the other way round in the best: B -> A.',
    'In your graph, but the data leave the direction open: C -> B.',
  ]);
  expect(getDrawnEdges(await learnFigure(reversedResult), nodes, 'unsupported')).toEqual(['B>A']);

  expect(formatFitResult({ ...reversedResult, status: 'timeout', verdict: null, behind: null })).toMatch(
    /^The time ran out before your graph could be judged\.\n(?!.*behind)/s,
  );

  const bootstrapDiagnostic = { finding: 'A misfit.', cure: { text: 'Resample', options: { bootstrap: 20 } }, harm: 1 };
  const learned = { ...LEARN_RESULT, diagnostics: [bootstrapDiagnostic] };
  expect(formatLearnResult(learned)).toContain('--bootstrap 20');
  expect(formatFitResult({ ...reversedResult, learned })).toContain('Warning: A misfit.\n');
});

test('a failed check is named, and a tied score is shown as "as good"', () => {
  const checks = [
    { name: 'stationarity', passed: false, text: 'It drifts.' },
    { name: 'sample size', passed: true, text: 'Enough.' },
  ];
  const rivals = [0.01, 1.26].map((behind) => ({ behind, added: [['A', 'C']], removed: [] }));
  const text = formatLearnResult({ ...LEARN_RESULT, rivals, fit: { ...LEARN_RESULT.fit, checks } });
  expect(text).toMatch(/as good +adds A -> C\n +1\.3 behind +adds/);
  expect(text).toMatch(/Checks: stationarity failed\n +stationarity +FAILED +It drifts\.\n +sample size +passed/);
});

test('the primer defines each term that the report uses once, and no unused term', async () => {
  const getPrimerTerms = async (result) =>
    Array.from((await learnReport(result)).matchAll(/<dt>(.*?)<\/dt>/g), ([, term]) => term).sort();
  const baseTerms = [
    'Equivalence class, certain and open edges',
    'Impulse response',
    'Latent confounder',
    'Matrix root',
    'Posterior probability',
    'What an arrow claims',
    'Why the measured graph differs',
  ];
  expect(await getPrimerTerms(LEARN_RESULT)).toEqual(baseTerms);

  const overrides = [{ delay: 0 }, { delay: 3 }, { times: 'A' }];
  const coefficients = LEARN_RESULT.best.coefficients.map((coefficient, index) => ({
    ...coefficient,
    ...overrides[index],
  }));
  const diagnostics = createDiagnostics(
    [
      { code: 'outliers', count: 1, cells: [{ node: 'A', row: 5, value: 900 }] },
      { code: 'misfit', ratio: 4, pValue: 0, restrictions: [] },
    ],
    nodes.length,
  );
  const evidence = [0, 8].map((behind) => ({ label: 'linear', rate: 2, probability: 0.5, edges: 4, behind }));
  const result = {
    ...LEARN_RESULT,
    diagnostics,
    best: { ...LEARN_RESULT.best, coefficients },
    fit: { ...LEARN_RESULT.fit, evidence },
  };
  const addedTerms = ['Contemporaneous', 'Interaction term', 'Lag', 'Outlier', 'Penalty', 'Residuals'];
  expect(await getPrimerTerms(result)).toEqual([...baseTerms, ...addedTerms].sort());
});
