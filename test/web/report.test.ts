import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { learnReport } from '../../src/index.ts';
import { LEARN_RESULT } from '../report/fixtures.ts';
import { SPECIAL_CHARACTER_NAMES, toEdgeKeys } from '../report/svg.ts';
import { enumerateClasses, getSortedKeys } from '../support/brute-force.ts';
import { createTempDirectory, runMsl } from '../support/command.ts';
import {
  clickButton,
  createLabelSelector,
  findSeriousViolations,
  getAllTexts,
  getText,
  getVisibleEdges,
  isVisible,
  pressKey,
  SHOULD_SKIP_BROWSER,
  setChecked,
  useBrowser,
} from './browser.ts';

const { measured, graphs } = [...enumerateClasses(3, 2).values()].find(
  (equivalenceClass) => equivalenceClass.graphs.length >= 4 && equivalenceClass.graphs.length < 10,
);

describe.skipIf(SHOULD_SKIP_BROWSER)('a report in the browser', () => {
  const openUrl = useBrowser();

  async function openReport(graph, ...args) {
    const cwd = createTempDirectory({ 'my graph.json': graph });
    const { stdout } = runMsl(['solve', 'my graph.json', '--json', '--report', 'r.html', ...args], { cwd });
    const page = await openUrl(pathToFileURL(join(cwd, 'r.html')).href);
    return { page, result: JSON.parse(stdout) };
  }

  test('steps through exactly the equivalence class, in both views', async () => {
    const { page } = await openReport(measured);
    const displayedGraphs = [];
    for (const _ of graphs) {
      await clickButton(page, 'Next graph');
      displayedGraphs.push((await getVisibleEdges(page, measured.nodes)).join(' '));
      expect((await getVisibleEdges(page, measured.nodes, 'matrix')).join(' ')).toBe(displayedGraphs.at(-1));
    }
    expect(displayedGraphs.sort()).toEqual(getSortedKeys(graphs));
    expect(await isVisible(page, '.panels.matrix')).toBe(false);
    await setChecked(page, '[type="radio"][value="matrix"]', true);
    expect([await isVisible(page, '.panels.matrix'), await isVisible(page, '.panels.network')]).toEqual([true, false]);
    expect(await getText(page, '#command')).toBe("msl solve 'my graph.json' --json --report r.html");
  });

  test('steps through a truncated list one graph at a time', async () => {
    const { page, result } = await openReport(measured, '--limit', '2');
    await pressKey(page, createLabelSelector('Graph of the equivalence class'), 'End');
    expect(await getVisibleEdges(page, measured.nodes)).toEqual(toEdgeKeys(result.graphs[1].directed));
    expect(await getText(page, '.stepper')).toContain('Graph 2 of the first 2 listed');
  });

  test('escapes node names', async () => {
    const nodes = SPECIAL_CHARACTER_NAMES;
    const { page } = await openReport({
      nodes,
      directed: nodes.map((name, index) => [name, nodes[(index + 2) % nodes.length]]),
    });
    const names = await getAllTexts(await page.$('.network figure'), 'g:not([data-edge]) > title');
    expect(names).toEqual(nodes);
    expect(await page.$$('img, script')).toHaveLength(1);
  });

  test('does not overflow on a phone or on A4, keeps long names distinct, and passes axe-core', async () => {
    const nodes = LEARN_RESULT.nodes.map((name) => `Left_superior_temporal_${name}_gyrus_posterior_division`);
    const renamedResult = JSON.parse(
      JSON.stringify(LEARN_RESULT).replace(/"([A-D])"/g, (_, name) => `"${nodes['ABCD'.indexOf(name)]}"`),
    );
    const cwd = createTempDirectory({ 'r.html': await learnReport(renamedResult) });
    const page = await openUrl(pathToFileURL(join(cwd, 'r.html')).href);
    const displayedNames = await getAllTexts(await page.$('.network figure'), 'g:not([data-edge]) > text');
    expect(new Set(displayedNames.filter((name) => name.includes('…'))).size).toBe(nodes.length);
    // A4 less its margins is 688 pixels wide.
    for (const [media, width] of Object.entries({ print: 688, screen: 375 })) {
      await page.emulateMediaType(media);
      await page.setViewport({ width, height: 800 });
      const rightOffsets = await page.$$eval('td, svg, pre', (elements) =>
        elements.map((element) => element.getBoundingClientRect().right),
      );
      expect(Math.max(...rightOffsets)).toBeLessThanOrEqual(width);
    }
    expect(await findSeriousViolations(page)).toEqual([]);
  });
});
