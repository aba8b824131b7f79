import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import type { Browser, Page } from 'puppeteer-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import {
  CHROMIUM,
  launchChromium,
  type PageServer,
  selectFile,
  selectFiles,
  servePage,
  waitUntilIdle,
} from '../../scripts/browser.ts';
import { getTexts } from '../report/svg.ts';
import { createTempDirectory, MSL_PATH } from '../support/command.ts';

const DESKTOP_VIEWPORT = { width: 1440, height: 900 };
export const PHONE_VIEWPORT = { width: 375, height: 667 };
export const SHOULD_SKIP_BROWSER = !CHROMIUM && process.env.REQUIRE_TOOLS !== '1';

/**
 * Returns a function that opens `url` in a new browser context. The page's `errors` collects each console error,
 * uncaught exception, dialog, HTTP error status and request outside `url`, and the calling test fails on any.
 */
export function useBrowser() {
  let browser: Browser;
  const errors = [];
  beforeAll(async () => {
    browser = await launchChromium();
  }, 60_000);
  afterAll(() => browser?.close());
  afterEach(() => expect(errors.splice(0)).toEqual([]));
  return async (url) => {
    const page = await (await browser.createBrowserContext()).newPage();
    const isAllowed = (requestUrl) =>
      requestUrl.startsWith('data:') || requestUrl.replace(/^blob:/, '').startsWith(url);
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('dialog', (dialog) => errors.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on('request', (request) => isAllowed(request.url()) || errors.push(request.url()));
    page.on('response', (response) => response.status() < 400 || errors.push(`${response.status()} ${response.url()}`));
    await page.goto(url);
    return Object.assign(page, { errors });
  };
}

/** Restores the state of a first visit. Unlike a new page, this keeps the worker and its compiled code. */
async function resetPage(page) {
  await page.setViewport(DESKTOP_VIEWPORT);
  await page.evaluate(() => {
    for (const details of document.querySelectorAll('details')) details.open = false;
    for (const input of document.querySelectorAll('.switches input')) input.checked = false;
    document.getElementById('clear-storage').click();
    document.activeElement.blur();
    scrollTo(0, 0);
  });
}

/** Serves the page. Returns a function that gives it in its initial state, with `content`, if any, as a measured graph. */
export function usePage() {
  const openUrl = useBrowser();
  let server: PageServer;
  let page: Page;
  beforeAll(async () => {
    server = await servePage();
  });
  afterAll(() => server.stop());
  return async (content?, fileName = 'h.json') => {
    if (page && !page.isClosed()) await resetPage(page);
    else page = await openUrl(server.url);
    // Without a GPU, the progress bar's animation takes CPU time from the worker.
    await page.$eval('#progress', ({ style }) => style.setProperty('visibility', 'hidden'));
    await waitUntilIdle(page);
    if (content) await loadFile(page, 'graph', fileName, content);
    return page;
  };
}

/** Changes the controls with the ids in `values`, without waiting for the result of each. */
export async function applySettings(page, values) {
  await page.evaluate((entries) => {
    for (const [id, value] of entries)
      Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event('change', { bubbles: true }));
  }, Object.entries(values));
  await waitUntilIdle(page);
}

/** Fixing the model makes `learn` several times as fast. */
export const FAST_SETTINGS = { rate: '1', model: 'plain' };

/** Loads `files` as time series. `settings` apply while they are read, so that no run has the default settings. */
export async function loadSeries(page, files, settings = FAST_SETTINGS) {
  await Promise.all([selectFiles(page, 'series', files), applySettings(page, settings)]);
}

export async function loadFile(page, inputName, fileName, content) {
  await selectFile(page, inputName, fileName, content);
  await waitUntilIdle(page);
}

export const createLabelSelector = (label) => `[aria-label=${JSON.stringify(label)}]`;

/** Waits for the first match of `selector`, and returns its DOM property `propertyName`. */
export async function getProperty(page, selector, propertyName) {
  const element = await page.waitForSelector(selector);
  return element.evaluate((node, key) => node[key], propertyName);
}

export async function getAttribute(page, selector, attributeName) {
  const element = await page.waitForSelector(selector);
  return element.evaluate((node, key) => node.getAttribute(key), attributeName);
}

export const getText = (page, selector) => getProperty(page, selector, 'innerText');

export const getAllTexts = (page, selector) =>
  page.$$eval(selector, (elements) => elements.map(({ textContent }) => textContent));

export const isVisible = async (page, selector) => (await page.$(selector)).isVisible();

/** Clicks the first match of `selector`, once it is visible, enabled and stationary. */
export const clickElement = (page, selector) => page.locator(selector).click();

/** Clicks the first visible, enabled button in `scopeSelector` whose label equals the string or matches the RegExp. */
export async function clickButton(page, label, scopeSelector = 'body') {
  const button = await page.waitForFunction(
    (selector, pattern) =>
      [...document.querySelectorAll(selector)].find(
        (node) =>
          node.checkVisibility() && !node.disabled && new RegExp(pattern).test(node.ariaLabel ?? node.textContent),
      ),
    {},
    `${scopeSelector} button`,
    label instanceof RegExp ? label.source : `^${RegExp.escape(label)}$`,
  );
  await button.asLocator().click();
}

export async function setChecked(page, selector, isChecked) {
  if ((await getProperty(page, selector, 'checked')) !== isChecked) await clickElement(page, selector);
  expect(await getProperty(page, selector, 'checked')).toBe(isChecked);
}

/** Waits for an option whose value or label is `valueOrLabel`, and selects it. */
export async function selectOption(page, selector, valueOrLabel) {
  const optionValue = await page.waitForFunction(
    (optionSelector, text) =>
      [...document.querySelectorAll(optionSelector)].find(({ value, label }) => value === text || label === text)
        ?.value,
    {},
    `${selector} option`,
    valueOrLabel,
  );
  await page.select(selector, await optionValue.jsonValue());
}

export async function pressKey(page, selector, key) {
  await (await page.waitForSelector(selector)).press(key);
}

/** Replaces the text of an input and submits it with Enter. Opens the enclosing `<details>` first. */
export async function enterSetting(page, selector, text) {
  await page.$eval(selector, (input) => {
    input.closest('details')?.setAttribute('open', '');
    input.focus();
    input.select();
  });
  await (text ? page.keyboard.sendCharacter(text) : page.keyboard.press('Delete'));
  await page.keyboard.press('Enter');
  await waitUntilIdle(page);
}

/** Clicks the button labelled `buttonLabel`, and returns the bytes of the file that it downloads. */
export async function downloadBytes(page, buttonLabel) {
  await waitUntilIdle(page);
  const downloadPath = createTempDirectory();
  const session = await page.browser().target().createCDPSession();
  await session.send('Browser.setDownloadBehavior', {
    behavior: 'allowAndName',
    browserContextId: page.browserContext().id,
    downloadPath,
    eventsEnabled: true,
  });
  const completion = Promise.withResolvers();
  session.on('Browser.downloadProgress', ({ guid, state }) => state === 'inProgress' || completion.resolve(guid));
  await clickButton(page, buttonLabel);
  const fileName = await completion.promise;
  await session.detach();
  return readFileSync(join(downloadPath, fileName));
}

export const downloadText = async (page, buttonLabel) => String(await downloadBytes(page, buttonLabel));

export async function downloadJson(page) {
  await waitUntilIdle(page);
  expect(await getProperty(page, '#error', 'textContent')).toBe('');
  return JSON.parse(await downloadText(page, 'Result'));
}

/** Returns the edges that the system graph's panel displays, as `A>B`. */
export async function getVisibleEdges(page, nodes, view = 'network') {
  const indexPairs = await page.$eval(
    '.scene',
    (scene, figureSelector) => {
      const figure = [...scene.querySelectorAll(figureSelector)].at(-1);
      const marks = figure.querySelectorAll('[data-edge]:not([display="none"])');
      return Array.from(marks, ({ dataset }) => dataset.edge.split(','));
    },
    `.panels.${view} figure`,
  );
  return indexPairs.map(([from, to]) => `${nodes[from]}>${nodes[to]}`).sort();
}

/** Returns axe-core's accessibility violations of impact `serious` or `critical`. */
export async function findSeriousViolations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
}

export const getChipTexts = async (page) =>
  (await getAllTexts(page, '#choices button')).map((text) => text.slice(0, -2));

export async function addConstraint(page, verb, from, to) {
  await selectOption(page, '#from', from);
  await selectOption(page, '#to', to);
  await clickElement(page, `#${verb}`);
  await waitUntilIdle(page);
}

/** Runs the report's commands in the element `id`, and returns the JSON of the last. `files` is a working directory, or the files of a temporary one. */
export async function runReportCommand(page, files, id = 'command') {
  const report = await downloadText(page, 'Report');
  const [command] = getTexts(`<g><text>${new RegExp(`<pre id="${id}">(.*?)</pre>`, 's').exec(report)[1]}</text></g>`);
  const script = `msl() { "${process.execPath}" "${MSL_PATH}" "$@"; }; ${command.replaceAll('\n', ' >/dev/null && ')} --json`;
  const cwd = typeof files === 'string' ? files : createTempDirectory(files);
  return JSON.parse(execFileSync('sh', ['-c', script], { cwd, encoding: 'utf8', stdio: 'pipe' }));
}
