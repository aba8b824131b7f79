import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { waitUntilIdle } from '../../scripts/browser.ts';
import { generate, simulate, undersample } from '../../src/index.ts';
import { getDrawnEdges, getElements, getTexts, toEdgeKeys } from '../report/svg.ts';
import { enumerateClasses, getSortedKeys } from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import {
  addConstraint,
  applySettings,
  clickButton,
  clickElement,
  createLabelSelector,
  downloadJson,
  downloadText,
  enterSetting,
  FAST_SETTINGS,
  findSeriousViolations,
  getAllTexts,
  getAttribute,
  getChipTexts,
  getProperty,
  getText,
  loadFile,
  loadSeries,
  pressKey,
  runReportCommand,
  SHOULD_SKIP_BROWSER,
  setChecked,
  usePage,
} from './browser.ts';
import { EXAMPLE_GRAPH, EXAMPLE_SERIES, formatCsv, SHORT_SERIES } from './inputs.ts';

const { nodes } = EXAMPLE_GRAPH;

/** Downloads the figure. Asserts that it has exactly the on-screen marks, and that its caption contains the finding. */
async function downloadVerifiedFigure(page) {
  const svg = await downloadText(page, 'Figure');
  const screenMarks = await page.$$eval('.panels.network [data-kind]:not([display="none"])', (marks) =>
    marks.map(({ dataset }) => `${dataset.edge} ${dataset.kind}`),
  );
  const figureMarks = getElements(svg, 'g')
    .filter(({ attributes }) => attributes['data-kind'] && attributes.display !== 'none')
    .map(({ attributes }) => `${attributes['data-edge']} ${attributes['data-kind']}`);
  expect(figureMarks.sort()).toEqual(screenMarks.sort());
  const outlineOffsets = await page.$$eval('.panels.network rect[rx="14"]', (elements) =>
    elements.map((item) => item.getAttribute('x')),
  );
  const outlines = getElements(svg, 'rect').filter(({ attributes }) => attributes.rx === '14');
  expect(outlines.map(({ attributes }) => attributes.x)).toEqual(outlineOffsets);
  const caption = getTexts(svg).join(' ');
  for (const text of await getAllTexts(page, '.finding > :not(.advice)')) expect(caption).toContain(text);
  return { svg, caption };
}

describe.skipIf(SHOULD_SKIP_BROWSER)('the page, its downloads and the command agree', () => {
  const openPage = usePage();

  test('a figure shows the knowledge, and the graph on the slider, as the screen does', async () => {
    const page = await openPage(EXAMPLE_GRAPH);
    await addConstraint(page, 'require', 'B', 'B');
    await addConstraint(page, 'forbid', 'D', 'E');
    const { svg, caption } = await downloadVerifiedFigure(page);
    expect([getDrawnEdges(svg, nodes, 'required'), getDrawnEdges(svg, nodes, 'forbidden')]).toEqual([['B>B'], ['D>E']]);
    expect(getDrawnEdges(svg, nodes, 'certain')).not.toContain('B>B');
    expect(caption).toContain(
      `Edges: ${getDrawnEdges(svg, nodes, 'certain').length} certain, 2 open, 1 required by you.`,
    );
    expect(caption).toContain('Assumed, not tested: require B -> B; forbid D -> E.');

    await pressKey(page, createLabelSelector('Graph of the equivalence class'), 'ArrowRight');
    await page.keyboard.press('ArrowRight');
    const secondFigure = await downloadVerifiedFigure(page);
    const figureEdges = ['certain', 'open', 'required'].flatMap((kind) => getDrawnEdges(secondFigure.svg, nodes, kind));
    const { graphs } = await downloadJson(page);
    expect(figureEdges.sort()).toEqual(toEdgeKeys(graphs[1].directed));
    expect(secondFigure.caption).toContain(`Graph 2 of ${graphs.length}.`);
    expect(getSortedKeys((await runReportCommand(page, { 'h.json': EXAMPLE_GRAPH })).graphs)).toEqual(
      getSortedKeys(graphs),
    );

    await addConstraint(page, 'forbid', 'A', 'C');
    expect((await downloadVerifiedFigure(page)).caption).toContain('The knowledge rules out every graph');
  });

  test('a nearest fit states its rate, its cost and what was ignored; a remedy has a button', async () => {
    const page = await openPage('A -> C\nC -> B\nB -> A\nA <-> B\n', 'h.txt');
    await clickButton(page, 'Allow errors', '#result');
    await waitUntilIdle(page);
    expect(await getProperty(page, '#nearest', 'checked')).toBe(true);
    await enterSetting(page, '#rate', '2..3');
    expect((await downloadVerifiedFigure(page)).caption).toMatch(/so at rate 2\..*The least cost is 1,/);
    await setChecked(page, '#ignore-bidirected', true);
    expect((await downloadVerifiedFigure(page)).caption).toContain('Bidirected edges were ignored.');
  });

  test('a comparison that no backtracking run finishes claims no agreement', async () => {
    // Backtracking needs over half a million search nodes here, so it always exceeds the 0.3 s timeout.
    const page = await openPage(undersample(generate({ nodes: 70, density: 0.1 })));
    await enterSetting(page, '#timeout', '0.3');
    await clickElement(page, '#compare-engines');
    await waitUntilIdle(page);
    const text = await getText(page, '#comparison');
    expect(text).toMatch(/^(No backtracking run|Too few runs) finished/);
    expect(text).not.toContain('engines agree');
  });

  test('an equivalence class above the list limit has its exact count on screen, in the result and from the command', async () => {
    const { measured, graphs } = [...enumerateClasses(4, 2).values()].reduce((a, b) =>
      b.graphs.length > a.graphs.length ? b : a,
    );
    const page = await openPage(measured);
    await addConstraint(page, 'require', 'N0', 'N1');
    const classSize = graphs.filter(({ directed }) => toEdgeKeys(directed).includes('N0>N1')).length;
    expect(await getText(page, 'h1')).toMatch(new RegExp(`^${classSize.toLocaleString('en')} system graphs`));
    const text = await downloadText(page, 'Result');
    expect(text).toMatch(new RegExp(`^{"count":"${classSize}"`));
    const { count, always, shares } = JSON.parse(text);
    expect(await runReportCommand(page, { 'h.json': measured })).toMatchObject({ count, always, shares });
  });

  test('a knowledge file gives the same chips and marks as clicks, and persists after invalid files', async () => {
    const page = await openPage(EXAMPLE_GRAPH);
    const knowledgeText =
      'forbid: [D -> E]\nrequire: [A -> C]\nmaxParents: { D: 2 }\nexogenous: []\npositive: [B -> A]';
    await enterSetting(page, '#rate', '2..3');
    await loadFile(page, 'knowledge', 'lab.yaml', knowledgeText);
    const expectedChips = ['forbid D -> E', 'require A -> C', 'maxParents {D: 2}', 'positive B -> A'];
    expect(await getChipTexts(page)).toEqual(expectedChips);
    expect(await getAttribute(page, createLabelSelector('forbid D -> E'), 'aria-pressed')).toBe('true');
    await loadFile(page, 'knowledge', 'lab.yaml', 'require: [A -> Z]');
    expect(await getText(page, '#error')).toMatch(/lab\.yaml, line 1: Unknown node "Z"/);
    await loadFile(page, 'graph', 'broken.json', '{"nodes":');
    await loadFile(page, 'graph', 'h.json', EXAMPLE_GRAPH);
    await clickButton(page, 'Use the settings and knowledge of h.json');
    for (const isChecked of [true, false]) await setChecked(page, '#hidden-causes', isChecked);
    await waitUntilIdle(page);
    expect([await getChipTexts(page), await getProperty(page, '#rate', 'value')]).toEqual([expectedChips, '2..3']);

    await clickButton(page, 'require A -> C');
    await waitUntilIdle(page);
    const files = { 'h.json': EXAMPLE_GRAPH };
    expect(await getChipTexts(page)).toEqual(expectedChips.toSpliced(1, 1));
    const { graphs } = await downloadJson(page);
    expect([graphs.length, (await runReportCommand(page, files)).graphs]).toEqual([2, graphs]);
  });

  test('knowledge about an excluded column is retained and marked unused; the command gives the same graph', async () => {
    const page = await openPage();
    await loadSeries(page, { 's.csv': SHORT_SERIES }, FAST_SETTINGS);
    await addConstraint(page, 'require', 'E', 'A');
    await addConstraint(page, 'forbid', 'A', 'C');
    await enterSetting(page, '#exclude', 'E');
    expect(await getChipTexts(page)).toEqual(['require E -> A (not in use)', 'forbid A -> C']);
    expect(await getText(page, '.finding')).toMatch(/Not in use.*require E -> A/);
    expect(await downloadText(page, 'Knowledge')).toMatch(/^forbid:.*# Not in use:.*# +- E -> A/s);
    await enterSetting(page, '#exclude', '');
    expect(await getChipTexts(page)).toEqual(['require E -> A', 'forbid A -> C']);
    expect(getDrawnEdges(await downloadText(page, 'Figure'), nodes, 'required')).toEqual(['E>A']);
    const { best, rate } = await downloadJson(page);
    expect(await runReportCommand(page, { 's.csv': SHORT_SERIES })).toMatchObject({
      rate,
      best: { directed: best.directed },
    });
  });

  test('parsing and learning settings apply to the result and its command; a button extends the timeout', async () => {
    const rows = EXAMPLE_SERIES.split('\n').slice(1, 201);
    const formatCells = (row) =>
      row
        .split(',')
        .slice(1, 3)
        .map((cell) => (20 + Number(cell)).toFixed(3).replace('.', ','));
    const text = ['A;B', ...rows.map((row, index) => (index === 9 ? [77, 20] : formatCells(row)).join(';'))].join('\n');
    const page = await openPage();
    await loadSeries(page, { 's.csv': text }, { ...FAST_SETTINGS, timeout: '0.0001' });
    expect(await getText(page, 'h1')).toMatch(/^The time ran out/);
    await clickButton(page, 'Allow more time');
    await waitUntilIdle(page);
    expect(await getProperty(page, '#timeout', 'value')).toBe('1');
    await applySettings(page, { timeout: '', missing: '77', log: 'A', season: '7', bootstrap: '2', decimal: 'comma' });
    const { settings, best, stability } = await downloadJson(page);
    expect(await getText(page, '.finding')).toMatch(/Logarithms were taken of A.*1 cell missing/s);
    expect([settings.season, stability.samples]).toEqual([7, 2]);
    expect(await runReportCommand(page, { 's.csv': text })).toMatchObject({
      settings,
      best: { directed: best.directed },
    });
  });

  test("a user's graph is fitted as by the command, with a removable structural matrix", async () => {
    const files = {
      's.csv': EXAMPLE_SERIES,
      'mine.txt': 'A -> B\nC -> B\nC -> D\nC -> E\nD -> A\nE -> B',
      'tracts.csv': 'A,B,C,D,E\n0,9,1,8,0\n9,0,7,2,6\n1,7,0,5,9\n8,2,5,0,1\n0,6,9,1,0',
    };
    const page = await openPage();
    await loadSeries(page, { 's.csv': EXAMPLE_SERIES }, { rate: '2', model: 'plain', ask: 'fit' });
    expect(await getText(page, '#error')).toContain('Your graph');
    await loadFile(page, 'structure', 'tracts.csv', files['tracts.csv']);
    await loadFile(page, 'own-graph', 'mine.txt', files['mine.txt']);
    const { svg, caption } = await downloadVerifiedFigure(page);
    expect(caption).toMatch(/The data reject your graph\..*A structural matrix was the prior/);
    expect(getDrawnEdges(svg, nodes, 'unsupported')).toEqual(['C>B']);
    const { verdict, behind, missing } = await downloadJson(page);
    expect(await runReportCommand(page, files)).toMatchObject({ verdict, behind: expect.closeTo(behind), missing });
    await clickButton(page, 'Remove tracts.csv');
    await applySettings(page, { timeout: '0.0001' });
    expect(await downloadText(page, 'Report')).toContain(
      'msl fit mine.txt s.csv --rate 2 --model plain --timeout 0.0001<',
    );
  });

  test('regimes, change points and interventions reach the result, as by the command', async () => {
    const [header, ...rows] = SHORT_SERIES.split('\n').map((line) => line.split(',').slice(0, 3).join(','));
    const createFile = (start) =>
      [
        `${header},phase`,
        ...rows.slice(start, start + 100).map((row, index) => `${row},${index < 50 ? 'early' : 'late'}`),
      ].join('\n');
    const files = {
      'control.csv': createFile(0),
      'knockout.csv': createFile(100),
      'design.csv': 'recording,target\nknockout,B',
    };
    const page = await openPage();
    await loadSeries(page, files, { regime: 'phase' });
    const { probabilities } = await downloadJson(page);
    expect(await downloadText(page, 'Report')).toContain(
      'msl learn control.csv knockout.csv --regime phase --interventions design.csv<',
    );
    expect((await runReportCommand(page, files)).probabilities).toEqual(probabilities);
    await loadSeries(
      page,
      { 's.csv': files['control.csv'] },
      { model: 'distributed-lag', exclude: 'phase', break: '51' },
    );
    expect((await downloadJson(page)).changePoints).toMatchObject([{ row: 51 }]);
  });

  test("effects, forecasts and validation are drawn, download as tables, and equal those of the report's commands", async () => {
    const system = { nodes: ['A', 'B'], directed: ['AA', 'AB', 'BB'].map((pair) => [...pair]) };
    const files = { 's.csv': formatCsv(simulate(system, { rate: 1, samples: 200 })) };
    const page = await openPage();
    await loadSeries(page, files, { model: 'distributed-lag', set: 'A=1' });
    expect(await getText(page, '#result')).toMatch(/Long-run effects.*Forecast.*The series.*Residuals/s);
    for (const label of ['Validate', 'Effects', 'Forecast']) {
      await clickButton(page, label);
      await waitUntilIdle(page);
    }
    // The displayed analyses follow their settings.
    await enterSetting(page, '#horizon', '3');
    const downloadRows = async (name) => {
      const response = await fetch(await getProperty(page, `#${name} a[download]`, 'href'));
      return (await response.text())
        .trim()
        .split('\n')
        .map((line) => line.split(','));
    };
    const { mean } = await runReportCommand(page, files, 'forecast-command');
    expect(mean.map(([heldValue]) => heldValue)).toEqual([1, 1, 1]);
    expect((await downloadRows('forecast')).slice(1).map((row) => Number(row[3]))).toEqual(
      [0, 1].flatMap((column) => mean.map((values) => values[column])),
    );
    const cwd = createTempDirectory({ 'model.json': await downloadText(page, 'Fitted model') });
    const { stdout } = runMsl(['effects', 'model.json', '--horizon', '3', '--output', '-'], { cwd });
    expect((await downloadRows('effects')).join('\n')).toBe(stdout.trim());
    const { heldOut } = await runReportCommand(page, files, 'validation-command');
    expect((await downloadRows('validation'))[1]).toContain(String(heldOut.variables[0].model));
    expect([(await page.$$('#effects svg')).length > 0, (await page.$$('#forecast svg')).length]).toEqual([true, 2]);
  });

  test('the groups in a directory are compared as by the command, once the group column is selected', async () => {
    const chain = { nodes: [...'ABC'], directed: ['AB', 'BC'].map((pair) => [...pair]) };
    const ids = [1, 2, 3, 4, 5, 6].map((seed) => `sub-${seed}`);
    const scans = ids.map((id, index) => [
      `${id}.csv`,
      formatCsv(simulate(chain, { smoothed: true, samples: 200, seed: index + 1 })),
    ]);
    const table = [
      'participant_id,age,arm',
      ...ids.map((id, index) => `${id},${20 + index},${index < 3 ? 'drug' : 'sham'}`),
    ];
    const studyDirectory = createTempDirectory({ ...Object.fromEntries(scans), 'participants.csv': table.join('\n') });
    const page = await openPage();
    await (await page.$('#series-directory')).uploadFile(studyDirectory);
    await page.waitForSelector('#loaded::-p-text(sub-1.csv)');
    await applySettings(page, { model: 'smoothed', ask: 'group' });
    await addConstraint(page, 'forbid', 'A', 'C');
    await clickButton(page, 'Column of groups: arm', '#error');
    await waitUntilIdle(page);
    expect((await downloadVerifiedFigure(page)).caption).toMatch(/Between drug \(3\) and sham \(3\), none of \d edges/);
    const { edges } = await downloadJson(page);
    const formatMeans = (edgeResults) =>
      edgeResults.map(({ difference }) => difference.means.map((mean) => mean.toFixed(4)));
    expect(formatMeans((await runReportCommand(page, dirname(studyDirectory))).edges)).toEqual(formatMeans(edges));
    expect(await downloadText(page, 'Each subject’s coefficients')).toContain(
      `sub-4,sham,${edges[0].edge},${edges[0].values[3]}`,
    );
    expect(await findSeriousViolations(page)).toEqual([]);
  });
});
