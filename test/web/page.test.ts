import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { selectFile, waitUntilIdle } from '../../scripts/browser.ts';
import { generate, undersample } from '../../src/index.ts';
import { readFixture } from '../formats/series/support.ts';
import { getTexts, SPECIAL_CHARACTER_NAMES, toEdgeKeys } from '../report/svg.ts';
import { enumerateClasses, getSortedKeys } from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import {
  clickButton,
  clickElement,
  createLabelSelector,
  downloadJson,
  downloadText,
  enterSetting,
  getAllTexts,
  getAttribute,
  getProperty,
  getText,
  getVisibleEdges,
  loadFile,
  loadSeries,
  pressKey,
  runReportCommand,
  SHOULD_SKIP_BROWSER,
  selectOption,
  setChecked,
  usePage,
} from './browser.ts';
import { EXAMPLE_SYSTEM, SHORT_SERIES } from './inputs.ts';

const classes = [...enumerateClasses(3, 2).values()];
const { measured, graphs } = classes.find(
  (equivalenceClass) => equivalenceClass.graphs.length >= 6 && equivalenceClass.graphs.length < 20,
);
const filterGraphsByEdge = (edge, isPresent = true) =>
  graphs.filter(({ directed }) => toEdgeKeys(directed).includes(edge) === isPresent);

describe.skipIf(SHOULD_SKIP_BROWSER)('the web page', () => {
  const openPage = usePage();
  const downloadClassKeys = async (page) => getSortedKeys((await downloadJson(page)).graphs);

  test('every example produces a result, and the series gives the graph that generated it', async () => {
    const page = await openPage();
    // A remedy for other data must not reach the examples.
    await loadSeries(page, { 's.csv': SHORT_SERIES }, { timeout: '0.0001' });
    await clickButton(page, 'Allow more time');
    for (const label of await getAllTexts(page, '#example option:enabled')) {
      await selectOption(page, '#example', label);
      await waitUntilIdle(page);
      expect(await getText(page, 'h1')).toMatch(/^\d+ system graphs? (give|best fit)|edges/);
      expect(await getProperty(page, '#timeout', 'value')).toBe('');
      if (!label.includes('time series')) continue;
      const expectedEdges = toEdgeKeys(EXAMPLE_SYSTEM.directed);
      expect(await getVisibleEdges(page, EXAMPLE_SYSTEM.nodes)).toEqual(expect.arrayContaining(expectedEdges));
      expect(await getText(page, '#result')).toMatch(
        /undersampled at rate 2.*Does the model fit.*Evidence for the rate/s,
      );
      expect(toEdgeKeys((await downloadJson(page)).best.directed)).toEqual(expectedEdges);
    }
  });

  test('every solver returns the equivalence class, and the engines agree', async () => {
    const page = await openPage(measured);
    await clickElement(page, 'summary::-p-text(More settings)');
    for (const solver of await getAllTexts(page, '#solver option:not([value])')) {
      await selectOption(page, '#solver', solver);
      const result = await downloadJson(page);
      expect([result.solver, getSortedKeys(result.graphs)]).toEqual([solver, getSortedKeys(graphs)]);
    }
    await clickElement(page, '#compare-engines');
    await waitUntilIdle(page);
    expect(await getText(page, '#comparison')).toMatch(/The engines agree.*cadical.*backtrack/s);
  });

  test('a figure that is reused across results keeps its original markup', async () => {
    const page = await openPage(measured);
    const getFigureMarkup = () =>
      page.$$eval('#result figure', (elements) => elements.map(({ innerHTML }) => innerHTML));
    const initialMarkup = await getFigureMarkup();
    const clickAndExpectFigures = async (selector) => {
      await clickElement(page, selector);
      await waitUntilIdle(page);
      expect(await getFigureMarkup()).not.toContain('');
    };
    await clickAndExpectFigures('#require');
    await clickAndExpectFigures('#ignore-bidirected');
    await clickAndExpectFigures('#forbid');
    await clickAndExpectFigures('#ignore-bidirected');
    await clickAndExpectFigures('#choices button');
    expect((await getFigureMarkup())[0]).toBe(initialMarkup[0]);
  });

  test('a click requires an edge, a second withdraws it, and the keyboard forbids it', async () => {
    const page = await openPage(measured);
    await setChecked(page, '[type="radio"][value="matrix"]', true);
    const pair = await getAttribute(page, '.matrix [data-kind="open"]', 'data-edge');
    const edge = pair
      .split(',')
      .map((index) => measured.nodes[index])
      .join('>');
    const cellSelector = `.matrix .clickable [data-edge="${pair}"]`;
    await clickElement(page, cellSelector);
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(filterGraphsByEdge(edge)));
    await clickElement(page, cellSelector);
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(graphs));

    const buttonSelector = `[data-choice="forbid"][data-edge="${pair}"]`;
    await pressKey(page, createLabelSelector('Next graph'), 'Enter');
    await pressKey(page, buttonSelector, 'Enter');
    await waitUntilIdle(page);
    expect(await getProperty(page, createLabelSelector('Graph of the equivalence class'), 'value')).toBe('0');
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(filterGraphsByEdge(edge, false)));
    await pressKey(page, '#choices button', 'Enter');
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(graphs));
  });

  test('the downloads reproduce the result on the command line, with special characters in node names', async () => {
    const nodes = ['*', SPECIAL_CHARACTER_NAMES[1], 'a -> b'];
    const renameEdges = (edges) => edges.map((edge) => edge.map((name) => nodes[measured.nodes.indexOf(name)]));
    const graph = { nodes, directed: renameEdges(measured.directed), bidirected: renameEdges(measured.bidirected) };
    const page = await openPage(graph);
    await loadFile(page, 'knowledge', 'lab.yaml', 'edges: { max: 6 }');
    await clickElement(page, '[data-choice="require"]');
    const cwd = createTempDirectory({ 'h.json': graph, 'k.yaml': await downloadText(page, 'Knowledge') });
    const expected = getSortedKeys(
      JSON.parse(runMsl(['solve', 'h.json', '-k', 'k.yaml', '--json'], { cwd }).stdout).graphs,
    );
    expect(expected.length).toBeGreaterThan(0);
    expect(expected.length).toBeLessThan(graphs.length);
    expect(await downloadClassKeys(page)).toEqual(expected);
    expect(getTexts(await downloadText(page, 'Figure'))).toContain('a -> b');
    expect(getSortedKeys((await runReportCommand(page, { 'h.json': graph })).graphs)).toEqual(expected);
  });

  test('unsatisfiable knowledge is explained', async () => {
    const page = await openPage({ nodes: ['A', 'B'], directed: [] });
    await selectOption(page, '#to', 'A');
    await clickElement(page, '#require');
    await waitUntilIdle(page);
    expect(await getText(page, '#result')).toMatch(
      /The knowledge rules out.*What cannot hold together.*require A -> A/s,
    );
  });

  test('invalid input shows an error and clears the previous result', async () => {
    const page = await openPage({ nodes: ['A'], directed: [['A', 'Z']] });
    expect(await getText(page, '#error')).toMatch(/^h\.json.*unknown node "Z"/);
    await selectFile(page, 'graph', 'h.json', measured);
    await waitUntilIdle(page);
    await enterSetting(page, '#rate', 'fast');
    expect(await getText(page, '#error')).toContain('The rate must be');
    expect([await getText(page, '#result'), await getProperty(page, '[data-download="result"]', 'disabled')]).toEqual([
      '',
      true,
    ]);
  });

  test('a long solve can be cancelled, reports no result, and the page stays usable', async () => {
    const page = await openPage();
    await waitUntilIdle(page);
    await selectFile(page, 'graph', 'hard.json', undersample(generate({ nodes: 120, density: 0.16 })));
    await page.waitForSelector('::-p-xpath(//*[normalize-space()="Measured"])');
    await clickElement(page, '#cancel');
    await waitUntilIdle(page);
    expect(await getText(page, '#status')).toMatch(/^Cancelled/);
    expect(await getText(page, '#result')).not.toMatch(/system graphs? gives? the measured graph at/);
    const report = await downloadText(page, 'Report');
    expect(report).toMatch(/To complete this run.*no command reproduces this partial result.*msl solve hard\.json</s);
    expect(report).not.toContain('To reproduce this');
    await selectFile(page, 'graph', 'h.json', measured);
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(graphs));
  });

  test('a worker that does not respond to Cancel is replaced', async () => {
    const page = await openPage(measured);
    await page.workers()[0].evaluate(() => {
      addEventListener('message', () => {
        for (;;);
      });
    });
    await clickElement(page, '#compare-engines');
    await page.keyboard.press('Escape');
    await waitUntilIdle(page);
    await clickElement(page, 'summary::-p-text(More settings)');
    await selectOption(page, '#solver', 'backtrack');
    expect(await downloadClassKeys(page)).toEqual(getSortedKeys(graphs));
  });

  test('every binary series format is parsed', async () => {
    const page = await openPage();
    const names = ['named.npz', 'named-v7.mat', 'named-v73.mat', 'snappy.parquet', 'zstd.parquet', 'midnight.xlsx'];
    const results = [];
    for (const name of names) {
      await loadSeries(page, { [`${name}.gz`]: gzipSync(readFixture(`formats/${name}`)) });
      expect(await getText(page, '#loaded')).toContain(name);
      const { nodes, best } = await downloadJson(page);
      results.push([nodes, best.directed]);
    }
    expect(results).toEqual(names.map(() => [['A', 'B', 'C'], results[0][1]]));
  });

  test('neither the page nor its worker can send anything to another server', async () => {
    let requestCount = 0;
    const externalServer = createServer((_, response) => response.end(String(++requestCount))).listen(0, '127.0.0.1');
    onTestFinished(() => externalServer.close());
    await once(externalServer, 'listening');
    const page = await openPage();
    const sendRequest = (url) =>
      fetch(url, { mode: 'no-cors' }).then(
        () => 'sent',
        () => 'refused',
      );
    for (const scope of [page, page.workers()[0]]) {
      expect(await scope.evaluate(sendRequest, `http://127.0.0.1:${externalServer.address().port}/`)).toBe('refused');
    }
    expect(requestCount).toBe(0);
    await page.close();
    expect(page.errors.splice(0).join()).toContain('Content Security Policy');
  });
});
