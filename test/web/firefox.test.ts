import { expect, test } from 'vitest';
import { FIREFOX, launchFirefox, servePage } from '../../scripts/browser.ts';
import { learn, readSeries } from '../../src/index.ts';
import { toEdgeKeys } from '../report/svg.ts';
import { applySettings } from './browser.ts';
import { EXAMPLE_SERIES } from './inputs.ts';

test.skipIf(!FIREFOX && process.env.REQUIRE_TOOLS !== '1')(
  'in Firefox the page solves, applies knowledge, restores a series, and learns the same edges as the library',
  async () => {
    await using server = await servePage();
    await using browser = await launchFirefox();
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    const waitForHeadline = async () => {
      const heading = await page.waitForSelector('#result[aria-busy="false"]:not(.outdated) h1');
      return heading.evaluate(({ textContent }) => textContent);
    };
    await page.goto(server.url);
    expect(await waitForHeadline()).toMatch(/^10 system graphs/);
    await page.click('[aria-label="require B -> E"]');
    expect(await waitForHeadline()).toMatch(/^7 system graphs/);
    await page.click('#choices button');
    expect(await waitForHeadline()).toMatch(/^10 system graphs/);

    await (await page.$('#series-file')).uploadFile('examples/series.csv');
    await applySettings(page, { rate: '2', model: 'plain' });
    await page.reload();
    await page.waitForFunction(() => document.getElementById('loaded').textContent.includes('series.csv'));
    await waitForHeadline();
    const { nodes, best } = await learn(await readSeries(EXAMPLE_SERIES), { rate: 2, model: 'plain' });
    const indexPairs = await page.$$eval('.network .clickable [data-edge]', (elements) =>
      elements.map(({ dataset }) => dataset.edge),
    );
    const drawnEdgeNames = indexPairs.map((pair) => pair.split(',').map((index) => nodes[index]));
    expect(toEdgeKeys(drawnEdgeNames)).toEqual(expect.arrayContaining(toEdgeKeys(best.directed)));
    expect(errors).toEqual([]);
  },
  120_000,
);
