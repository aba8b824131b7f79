import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { selectFile, waitUntilIdle } from '../../scripts/browser.ts';
import { simulate } from '../../src/index.ts';
import { createTempDirectory } from '../support/command.ts';
import {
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
  getProperty,
  getText,
  loadFile,
  loadSeries,
  PHONE_VIEWPORT,
  SHOULD_SKIP_BROWSER,
  selectOption,
  usePage,
} from './browser.ts';
import { EXAMPLE_SERIES, formatCsv } from './inputs.ts';

/** True if the center of the element is in the viewport and not occluded. */
const isInViewport = (page, selector) =>
  page.$eval(selector, (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

describe.skipIf(SHOULD_SKIP_BROWSER)('usability of the page', () => {
  const openPage = usePage();

  test.each([{ width: 1100, height: 500 }, PHONE_VIEWPORT])(
    'errors and results appear in the viewport at %o',
    async (viewport) => {
      const page = await openPage();
      await page.setViewport(viewport);
      await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      await clickElement(page, '#require');
      await waitUntilIdle(page);
      await expect.poll(async () => (await isInViewport(page, '#headline')) || isInViewport(page, 'h1')).toBe(true);
      expect(await getProperty(page, '#headline', 'textContent')).toBe(await getText(page, 'h1'));
      await enterSetting(page, '#rate', 'fast');
      expect(await isInViewport(page, '#error')).toBe(true);
      await enterSetting(page, '#rate', '2');
      await loadFile(page, 'graph', 'h.txt', 'A -> B\nB -> A');
      expect(await isInViewport(page, 'h1')).toBe(true);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
      expect(await findSeriousViolations(page)).toEqual([]);
    },
  );

  test('a button keeps the focus and its screen position after an update', async () => {
    const page = await openPage();
    const getRowLabels = () => getAllTexts(page, 'tr[id] td:first-child');
    const initialRows = await getRowLabels();
    for (const name of ['forbid D -> E', 'require B -> D', 'require B -> D']) {
      const buttonSelector = createLabelSelector(name);
      const getTop = () => page.$eval(buttonSelector, (element) => element.getBoundingClientRect().y);
      await page.focus(buttonSelector);
      const initialTop = await getTop();
      await page.keyboard.press('Enter');
      await waitUntilIdle(page);
      expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe(name);
      expect(Math.abs((await getTop()) - initialTop)).toBeLessThan(2);
    }
    const finalRows = await getRowLabels();
    expect(finalRows).toEqual(initialRows.filter((row) => finalRows.includes(row)));
  });

  test('where hit areas overlap, the pointer selects the nearest edge', async () => {
    const nodes = [...'ABCDEFG'];
    const directed = nodes.flatMap((from) => nodes.map((to) => [from, to]));
    const page = await openPage();
    await selectFile(page, 'graph', 'h.json', { nodes, directed });
    await applySettings(page, { rate: '1' });
    // Points on an edge's path that another edge's hit area covers.
    const occludedPoints = await page.$$eval('.network .clickable .target', (hitAreas) =>
      hitAreas.flatMap((hitArea) => {
        const { x, y } = hitArea
          .getPointAtLength(hitArea.getTotalLength() * 0.8)
          .matrixTransform(hitArea.getScreenCTM());
        const [edge, topmostEdge] = [hitArea, document.elementFromPoint(x, y)].map(
          (element) => element.parentElement.dataset.edge,
        );
        return edge === topmostEdge ? [] : [{ x, y, edge }];
      }),
    );
    expect(occludedPoints.length).toBeGreaterThan(3);
    let hitCount = 0;
    for (const { x, y, edge } of occludedPoints) {
      await page.mouse.move(x, y);
      hitCount += Number((await getAttribute(page, '.aimed', 'data-edge')) === edge);
    }
    // The remaining points are intersections, where either edge is correct.
    expect(hitCount).toBeGreaterThan(0.7 * occludedPoints.length);
    const hoveredEdge = await getAttribute(page, '.aimed', 'data-edge');
    await page.mouse.down();
    await page.mouse.up();
    await waitUntilIdle(page);
    expect(await getAttribute(page, '.network [data-kind="required"]', 'data-edge')).toBe(hoveredEdge);
  });

  test('a dropped directory of subjects is read without its metadata files, and an example can be saved', async () => {
    const [header, ...rows] = EXAMPLE_SERIES.trim().split('\n');
    const studyDirectory = join(createTempDirectory(), 'study');
    for (const subject of [0, 1]) {
      mkdirSync(join(studyDirectory, `sub-${subject}`), { recursive: true });
      const subjectRows = rows.slice(subject * 100, (subject + 1) * 100);
      writeFileSync(join(studyDirectory, `sub-${subject}`, 'series.csv'), [header, ...subjectRows].join('\n'));
    }
    for (const name of ['README.txt', 'participants.tsv', 'notes.json'])
      writeFileSync(join(studyDirectory, name), 'no series');
    const page = await openPage();
    expect(JSON.parse(await downloadText(page, 'Save the example')).nodes).toEqual([...'ABCDE']);
    const session = await page.createCDPSession();
    const data = { items: [], files: [studyDirectory], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await session.send('Input.dispatchDragEvent', { type, x: 700, y: 300, data });
    await page.waitForSelector('::-p-text(study/sub-0/series.csv)');
    await applySettings(page, FAST_SETTINGS);
    expect(await downloadText(page, 'Report')).toContain(
      'msl learn study/sub-0/series.csv study/sub-1/series.csv --rate',
    );
    expect(await getText(page, '.finding')).toContain(' 2 recordings');
    expect(await findSeriousViolations(page)).toEqual([]);
  });

  test("an input error's remedy has a button, and a column's role can be changed", async () => {
    const [header, ...rows] = EXAMPLE_SERIES.trim().split('\n').slice(0, 300);
    const text = [
      `${header},F`,
      ...rows.map((row, index) => `${row},${index === 7 ? 'oops' : Math.sin(index * index)}`),
    ].join('\n');
    const page = await openPage();
    await loadSeries(page, { 's.csv': text });
    expect(await getText(page, '#error')).not.toContain('--');
    await clickButton(page, 'Leave out: F', '#error');
    await waitUntilIdle(page);
    await selectOption(page, createLabelSelector('Role of E'), 'bookkeeping');
    expect((await downloadJson(page)).nodes).toEqual([...'ABCD']);
    expect(await downloadText(page, 'Report')).toContain('msl learn s.csv --exclude F --role E=bookkeeping --rate');
    expect(await getProperty(page, createLabelSelector('Role of time'), 'value')).toBe('time');
    expect(await findSeriousViolations(page)).toEqual([]);
  });

  test("a warning's remedy disables knowledge without deleting it, and labels order the matrix", async () => {
    const system = { nodes: ['A', 'B'], directed: ['AA', 'AB', 'BB'].map((pair) => [...pair]) };
    const page = await openPage();
    await loadSeries(page, { 's.csv': formatCsv(simulate(system, { rate: 1, samples: 400 })) });
    await clickElement(page, '#forbid');
    await clickButton(page, /^Learn without.*the knowledge/, '.caution');
    await waitUntilIdle(page);
    expect(await getText(page, '#choices')).toContain('forbid A -> B (not in use)');
    await loadFile(page, 'labels', 'l.csv', 'name,network\nA,front\nB,back');
    expect(await getProperty(page, '.matrix', 'textContent')).toContain('front');
    expect(await downloadText(page, 'Report')).toMatch(
      /msl learn s\.csv( --rate 1)?( --model plain)? --labels l\.csv</,
    );
  });
});
