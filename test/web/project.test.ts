import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { selectFile, selectFiles, waitUntilIdle } from '../../scripts/browser.ts';
import { generate, undersample } from '../../src/index.ts';
import { getElements, getTexts } from '../report/svg.ts';
import { getSortedKeys } from '../support/brute-force.ts';
import {
  addConstraint,
  applySettings,
  clickButton,
  clickElement,
  createLabelSelector,
  downloadBytes,
  downloadJson,
  downloadText,
  enterSetting,
  FAST_SETTINGS,
  getAllTexts,
  getChipTexts,
  getProperty,
  getText,
  loadFile,
  loadSeries,
  PHONE_VIEWPORT,
  runReportCommand,
  SHOULD_SKIP_BROWSER,
  selectOption,
  setChecked,
  usePage,
} from './browser.ts';
import { EXAMPLE_GRAPH, SHORT_SERIES } from './inputs.ts';

const STORED_PROJECT = readFileSync(new URL('../fixtures/project-1.mslproj', import.meta.url));
const LABELS = 'name,network\nA,front\nB,front\nC,back\nD,back\nE,back';

async function setColumnRole(page, column, role) {
  await page.$eval('#preview', (details) => details.setAttribute('open', ''));
  await selectOption(page, createLabelSelector(`Role of ${column}`), role);
  await waitUntilIdle(page);
}

async function reloadPage(page) {
  await page.reload();
  await waitUntilIdle(page);
}

/** The result without its timings, and the displayed knowledge. */
async function getAnswer(page) {
  const { nodes, best, probabilities, settings } = await downloadJson(page);
  return {
    nodes,
    best,
    probabilities,
    settings,
    finding: await getText(page, '.finding'),
    chips: await getChipTexts(page),
  };
}

/** Two subjects of 100 rows. */
function createSubjectFiles() {
  const [header, ...rows] = SHORT_SERIES.split('\n');
  return Object.fromEntries(
    [0, 1].map((index) => [`sub-${index}.csv`, [header, ...rows.slice(100 * index, 100 * index + 100)].join('\n')]),
  );
}

describe.skipIf(SHOULD_SKIP_BROWSER)('the project of the page', () => {
  const openPage = usePage();

  test('survives a reload, is cleared by one click, and reopens from its file to the same answer', async () => {
    const page = await openPage();
    await loadSeries(
      page,
      { 's.csv': SHORT_SERIES, 'networks.csv': LABELS },
      { ...FAST_SETTINGS, transform: 'A, B=rank', lags: '2' },
    );
    await setColumnRole(page, 'E', 'bookkeeping');
    await loadFile(page, 'knowledge', 'lab.yaml', 'require: [A -> B]\nmaxParents: 3');
    const expected = await getAnswer(page);
    expect(expected).toMatchObject({ nodes: [...'ABCD'], settings: { transform: ['A, B=rank'], lags: 2 } });
    const projectBytes = await downloadBytes(page, 'Save project');
    await reloadPage(page);
    expect(await getAnswer(page)).toEqual(expected);

    await clickButton(page, 'Clear what this browser holds');
    await waitUntilIdle(page);
    const storedRecordCount = await page.evaluate(async () => {
      const awaitRequest = (request) =>
        new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
      const database = await awaitRequest(indexedDB.open('mesochronal'));
      return awaitRequest(database.transaction('projects').objectStore('projects').count());
    });
    expect([storedRecordCount, await getChipTexts(page)]).toEqual([0, []]);
    await loadFile(page, 'project', 's.mslproj', projectBytes);
    expect(await getAnswer(page)).toEqual(expected);
    expect(await getProperty(page, '.matrix', 'textContent')).toContain('front');
  });

  test('each tab restores its own project', async () => {
    const page = await openPage(EXAMPLE_GRAPH, 'first.json');
    const otherPage = await page.browserContext().newPage();
    await otherPage.goto(page.url());
    await loadFile(otherPage, 'graph', 'second.txt', 'A -> B\nB -> A');
    await otherPage.close();
    await reloadPage(page);
    expect(await getText(page, '#loaded')).toMatch(/^first\.json/);
  });

  test('a file of version 1 opens; a damaged or newer one is rejected and changes nothing', async () => {
    const page = await openPage();
    await loadFile(page, 'project', 'p.mslproj', STORED_PROJECT);
    const getState = async () => [
      await getText(page, 'h1'),
      await getChipTexts(page),
      await getProperty(page, '#rate', 'value'),
    ];
    const expected = await getState();
    expect(expected).toEqual([expect.stringMatching(/^7 system graphs/), ['require B -> E', 'maxParents 5'], '2']);
    const editText = (pattern, replacement) =>
      gzipSync(String(gunzipSync(STORED_PROJECT)).replace(pattern, replacement));
    const invalidFiles = [
      [STORED_PROJECT.subarray(0, -20), /corrupt or truncated/],
      [STORED_PROJECT.map((byte, index) => (index === 200 ? byte ^ 1 : byte)), /corrupt or truncated/],
      [editText('"version":1', '"version":2'), /format version 2.*Update mesochronal/],
      [editText('"rate"', '"pace"'), /unknown value at "settings\.pace".*newer release/],
      [editText(/.{9}$/s, ''), /damaged: expected \d+ bytes/],
      [SHORT_SERIES, /not a project file/],
    ];
    for (const [content, message] of invalidFiles) {
      await loadFile(page, 'project', 'bad.mslproj', content);
      expect(await getText(page, '#error')).toMatch(new RegExp(`^bad\\.mslproj: .*${message.source}`));
      expect(await getState()).toEqual(expected);
    }
  });

  test('another file of the same name inherits nothing, and the earlier work stays available', async () => {
    const page = await openPage();
    await loadSeries(page, { 's.csv': SHORT_SERIES }, { timeout: '0.0001', exclude: 'D' });
    await setColumnRole(page, 'E', 'bookkeeping');
    await addConstraint(page, 'forbid', 'A', 'B');
    await loadSeries(page, { 's.csv': SHORT_SERIES.replace(/\n.*$/, '') }, { timeout: '0.0001' });
    expect([(await downloadJson(page)).nodes, await getChipTexts(page)]).toEqual([[...'ABCDE'], []]);
    await selectOption(page, '#earlier-projects', (await getAllTexts(page, '#earlier-projects option:enabled'))[0]);
    expect([(await downloadJson(page)).nodes, await getChipTexts(page)]).toEqual([[...'ABC'], ['forbid A -> B']]);
  });

  test('the last role given to a column holds, an input is stated, and the preview fits a phone', async () => {
    const page = await openPage();
    const header = 'time,A,B,C,D,E';
    await loadSeries(
      page,
      { 's.csv': SHORT_SERIES.replace(header, 'time,A,B,C,Daily_mean_air_temperature,E') },
      { timeout: '0.0001' },
    );
    await setColumnRole(page, 'E', 'input');
    expect(await getText(page, '.assumptions')).toContain('Taken as inputs, which the system does not drive: E.');
    await setColumnRole(page, 'C', 'bookkeeping');
    await setColumnRole(page, 'C', 'variable');
    await enterSetting(page, '#exclude', 'C, E');
    expect(await getText(page, '#loaded')).toMatch(/^s\.csv: 3 variables/);
    await setColumnRole(page, 'C', 'variable');
    expect([await getText(page, '#loaded'), await getProperty(page, '#exclude', 'value')]).toEqual([
      expect.stringMatching(/^s\.csv: 4 variables/),
      'E',
    ]);

    await page.setViewport(PHONE_VIEWPORT);
    const measureAll = (selector) =>
      page.$$eval(selector, (elements) => elements.map((element) => element.getBoundingClientRect().toJSON()));
    for (const { width, right } of await measureAll('#preview select'))
      expect([width > 140, right < PHONE_VIEWPORT.width]).toEqual([true, true]);
    // No value is broken across lines.
    for (const { height } of await measureAll('#preview code')) expect(height).toBeLessThan(25);
  });

  test("a figure's caption and a comparison state every assumption, and the report has the comparison", async () => {
    const page = await openPage(EXAMPLE_GRAPH);
    const edges = [...'ABCDE'].flatMap((from) => [...'ABC'].map((to) => `${from} -> ${to}`));
    const rule = `rules: [{any: [${edges.join(', ')}]}]`;
    await loadFile(page, 'knowledge', 'lab.yaml', `positive: [${edges.join(', ')}]\n${rule}`);
    const statements = [...edges.map((edge) => `positive ${edge}`), `rules {any: [${edges.join(', ')}]}`].join('; ');
    expect(getTexts(await downloadText(page, 'Figure')).join(' ')).toContain(statements);

    // The click blurs the input, which starts a run.
    await page.type('#rate', '2..3');
    await clickElement(page, '#compare-engines');
    await waitUntilIdle(page);
    expect(await getText(page, 'h1')).toMatch(/system graphs/);
    expect(await getProperty(page, '#comparison', 'textContent')).toMatch(
      new RegExp(`Each time is from one run.*${RegExp.escape(statements)}`, 's'),
    );
    expect(await downloadText(page, 'Report')).toMatch(/<h2>The engines agree.*Assumed, not tested.*backtrack-naive/s);
  });

  test('knowledge that is not in use reopens from its download, and a file of the same name adds to it', async () => {
    const page = await openPage(EXAMPLE_GRAPH);
    await loadFile(page, 'knowledge', 'lab.yaml', 'require: [B -> E]');
    await loadFile(page, 'knowledge', 'lab.yaml', 'maxParents: 3\nforbid: [A -> B]');
    const chips = ['require B -> E', 'maxParents 3', 'forbid A -> B'];
    expect(await getChipTexts(page)).toEqual(chips);
    await setChecked(page, '#set-aside', true);
    const setAsideText = await downloadText(page, 'Knowledge');
    expect(setAsideText).not.toContain('#');

    await loadFile(page, 'graph', 'h.txt', 'C -> D\nD -> C');
    await clickButton(page, 'Use the settings and knowledge of h.json');
    const inapplicableText = await downloadText(page, 'Knowledge');
    expect(inapplicableText).toMatch(/^maxParents: 3\n# Not in use:/);
    for (const text of [setAsideText, inapplicableText]) {
      await loadFile(page, 'graph', 'h.json', EXAMPLE_GRAPH);
      await loadFile(page, 'knowledge', 'knowledge.yaml', text);
      expect((await getChipTexts(page)).sort()).toEqual(chips.toSorted());
    }
  });

  test("after the knowledge is edited, the report's command gives the page's answer and its picture the page's layout", async () => {
    const measured = undersample(generate({ nodes: 14, seed: 3 }));
    const [from, to] = measured.nodes;
    const files = {
      'h.json': measured,
      'knowledge.yaml': `maxParents: 9\nrequire: [${from} -> ${from}]\nforbid: ["* -> ${to}"]`,
    };
    const page = await openPage(measured);
    // The class is empty under this knowledge, so the layout follows the measured graph.
    await loadFile(page, 'knowledge', 'knowledge.yaml', files['knowledge.yaml']);
    await enterSetting(page, '#rate', '2');
    for (const label of [/^Withdraw: forbid/, /^Withdraw: require/]) {
      await clickButton(page, label);
      await waitUntilIdle(page);
    }
    const { graphs } = await downloadJson(page);
    expect(graphs.length).toBeGreaterThan(0);
    expect(getSortedKeys((await runReportCommand(page, files)).graphs)).toEqual(getSortedKeys(graphs));
    const [reportSvg] = /<div class="panels network">.*?(<svg.*?<\/svg>)/s
      .exec(await downloadText(page, 'Report'))
      .slice(1);
    const screenOffsets = await page.$$eval('.network figure:first-child .picture rect[rx="14"]', (outlines) =>
      outlines.map((outline) => outline.getAttribute('x')),
    );
    const reportOutlines = getElements(reportSvg, 'rect').filter(({ attributes }) => attributes.rx === '14');
    expect([screenOffsets.length, reportOutlines.map(({ attributes }) => attributes.x)]).toEqual([14, screenOffsets]);
  });

  test('a table of participants is kept if it comes before or with the subjects, and not for later data', async () => {
    const table = 'subject,age,arm\nsub-0,31,drug\nsub-1,45,sham';
    const subjects = createSubjectFiles();
    const page = await openPage();
    const expectTable = async (files) => {
      await loadSeries(page, files, { ask: 'group' });
      expect(await getText(page, '#loaded')).toMatch(
        /^sub-0\.csv and 1 more: 5 variables.*Table of participants: people\.csv/,
      );
      expect(await getText(page, '#error')).toContain('Column of groups: arm');
    };
    await expectTable({ 'people.csv': table, ...subjects });
    for (const inputName of ['series', 'participants']) {
      await loadSeries(page, { 's.csv': SHORT_SERIES }, { ask: 'learn', timeout: '0.0001' });
      expect(await getText(page, '#loaded')).not.toContain('people.csv');
      await selectFile(page, inputName, 'people.csv', table);
      await expectTable(subjects);
    }
  });

  test('labels and notes among the subjects get their roles, an unreadable file can be left out, and confounds have a box', async () => {
    const subjects = createSubjectFiles();
    const confounds = Object.fromEntries(
      [0, 1].map((index) => [
        `sub-${index}_motion.tsv`,
        [
          'trans_x\ttrans_y',
          ...Array.from({ length: 100 }, (_, row) => `${Math.sin(row * row)}\t${Math.cos(row ** 3)}`),
        ].join('\n'),
      ]),
    );
    const files = {
      'atlas.csv': LABELS,
      'aal_labels.txt': '1 Precentral_L 2001\n2 Precentral_R 2002',
      'notes.txt': 'Scanned in May\nby the lab',
      ...subjects,
    };
    const page = await openPage();
    await loadSeries(page, { ...files, 'broken.npy': new Uint8Array([0x93, 0, 1]) });
    await selectFiles(page, 'confounds', confounds);
    await waitUntilIdle(page);
    await clickButton(page, 'Leave out this file', '#error');
    const { best } = await downloadJson(page);
    expect(await getText(page, '#loaded')).toMatch(
      /Confounds: sub-0_motion.*Table of networks: atlas\.csv\. Left out: aal_labels\.txt, notes\.txt, broken\.npy/,
    );
    expect(await getProperty(page, '.matrix', 'textContent')).toContain('front');
    const [firstCoefficient] = (await runReportCommand(page, { ...files, ...confounds })).best.coefficients;
    expect(firstCoefficient.value).toBeCloseTo(best.coefficients[0].value, 6);
  });

  test('a table of interventions applies to measured graphs, as by the command', async () => {
    const system = generate({ nodes: 4, seed: 2 });
    const [target] = system.nodes;
    const { intervened: _, ...experiment } = undersample(system, { intervened: [target] });
    const files = {
      'control.json': undersample(system),
      'knockout.json': experiment,
      'design.csv': `recording,target\nknockout,${target}`,
    };
    const page = await openPage();
    await selectFiles(page, 'graph', files);
    await applySettings(page, { rate: '2' });
    const { graphs } = await downloadJson(page);
    expect(await getText(page, '.assumptions')).toContain(`${target} in measured graph 2`);
    expect(getSortedKeys(graphs)).toContain(getSortedKeys([system])[0]);
    expect(getSortedKeys((await runReportCommand(page, files)).graphs)).toEqual(getSortedKeys(graphs));
  });
});
