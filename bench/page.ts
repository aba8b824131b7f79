// Times the web page in Chromium. Usage: npm run build && node bench/page.ts [learn]
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'puppeteer-core';
import { launchChromium, MSL, selectFile, servePage, waitUntilIdle } from '../scripts/browser.ts';
import { type Graph, generate, simulate, undersample } from '../src/index.ts';

const SEEDS = [1, 2, 3];
const CLICK_COUNT = 10;
/** Jobs that exceed this timeout are cancelled and reported as over it. */
const TIMEOUT_MS = 10_000;

const generateMeasuredGraph = (nodeCount: number, density: number, seed: number): Graph =>
  undersample(generate({ nodes: nodeCount, density, seed }));

/** Disjoint dense components of five nodes. The equivalence class is the product of theirs. */
function generateAmbiguousGraph(nodeCount: number, seed: number): Graph {
  const components = Array.from({ length: nodeCount / 5 }, (_, component) => {
    const suffixName = (name: string): string => `${name}_${component}`;
    const { nodes, directed, bidirected = [] } = generateMeasuredGraph(5, 0.5, seed * 100 + component);
    const renameEdges = (edges: Graph['directed']): Graph['directed'] =>
      edges.map(([from, to]) => [suffixName(from), suffixName(to)]);
    return { nodes: nodes.map(suffixName), directed: renameEdges(directed), bidirected: renameEdges(bidirected) };
  });
  return {
    nodes: components.flatMap((component) => component.nodes),
    directed: components.flatMap((component) => component.directed),
    bidirected: components.flatMap((component) => component.bidirected),
  };
}

function generateSeriesText(nodeCount: number, sampleCount: number, seed: number): string {
  const series = simulate(generate({ nodes: nodeCount, seed }), { samples: sampleCount, seed });
  const rows = Array.from({ length: sampleCount }, (_, row) => series.columns.map((column) => column[row].toFixed(5)));
  return [series.nodes, ...rows].join('\n');
}

interface Timing {
  /** Milliseconds until the first frame that shows a result. */
  firstResultMs: number;
  /** Milliseconds until idle, including the conflict of an empty equivalence class and the count of a large one. */
  idleMs: number;
  longestFrameMs: number;
}

/** Times `performAction` with the page's clock, from the next click or change event. */
async function timeAction(page: Page, performAction: () => Promise<unknown>, timeoutMs = TIMEOUT_MS): Promise<Timing> {
  const timingHandle = await page.evaluateHandle((deadlineMs) => {
    const timing = new Promise<number>((resolve) => {
      for (const type of ['click', 'change'])
        addEventListener(type, (event) => resolve(event.timeStamp), { capture: true, once: true });
    }).then(async (start) => {
      const times = { firstResultMs: Infinity, idleMs: Infinity, longestFrameMs: 0 };
      // The previous result stays on the screen while the roles of new files are detected.
      let wasOutdated = false;
      for (let elapsed = 0; elapsed < deadlineMs && times.idleMs === Infinity;) {
        const state = await new Promise<{ hasResult: boolean; isBusy: boolean }>((resolve) =>
          requestAnimationFrame(() => {
            const hasResult = document.querySelector('#result:not(.outdated) h1') !== null;
            // A timer set in this callback fires once the frame is painted.
            setTimeout(resolve, 0, { hasResult, isBusy: document.getElementById('result')?.ariaBusy === 'true' });
          }),
        );
        const now = performance.now() - start;
        times.longestFrameMs = Math.max(times.longestFrameMs, now - elapsed);
        elapsed = now;
        wasOutdated ||= !state.hasResult;
        if (state.hasResult && (wasOutdated || !state.isBusy)) times.firstResultMs = Math.min(times.firstResultMs, now);
        if (!state.isBusy) times.idleMs = now;
      }
      return times;
    });
    return { timing };
  }, timeoutMs);
  await performAction();
  const times = await timingHandle.evaluate(({ timing }) => timing);
  await page.keyboard.press('Escape');
  await waitUntilIdle(page);
  const errorText = await page.$eval('p#error', ({ hidden, textContent }) => (hidden ? '' : textContent));
  if (errorText) throw new Error(errorText);
  return times;
}

function printTimings(job: string, runs: Timing[]): void {
  const formatMilliseconds = (ms = Infinity): string => (ms < Infinity ? String(Math.round(ms)) : `over ${TIMEOUT_MS}`);
  const cells = (['firstResultMs', 'idleMs', 'longestFrameMs'] as const).map((key) => {
    const times = runs.map((run) => run[key]).sort((a, b) => a - b);
    return `${formatMilliseconds(times[times.length >> 1])} (${formatMilliseconds(times.at(-1))})`;
  });
  console.log(`| ${[job, runs.length, ...cells].join(' | ')} |`);
}

async function timeFiles(
  page: Page,
  job: string,
  input: 'graph' | 'series',
  generateContent: (seed: number) => string | Graph,
): Promise<void> {
  const runs = [];
  for (const seed of SEEDS) {
    const content = generateContent(seed);
    runs.push(
      await timeAction(page, () => selectFile(page, input, input === 'graph' ? 'graph.json' : 'series.csv', content)),
    );
  }
  printTimings(job, runs);
}

async function timeClicks(page: Page, verb: 'requires' | 'forbids'): Promise<void> {
  const runs = [];
  await page.click(`label::-p-text(${verb} it)`);
  for (const seed of SEEDS) {
    await selectFile(page, 'graph', 'graph.json', generateMeasuredGraph(35, 0.1, seed));
    await waitUntilIdle(page);
    for (let clickIndex = 0; clickIndex < CLICK_COUNT; clickIndex++) {
      const cell = (await page.$$('.matrix .clickable [data-kind="certain"] .target'))[clickIndex * 7];
      runs.push(await timeAction(page, () => cell.click()));
      await page.click('#choices button');
      await waitUntilIdle(page);
    }
  }
  printTimings(`A click ${verb} a certain edge; 35 nodes at 10%`, runs);
}

async function timeLongSolve(page: Page): Promise<void> {
  const graph = generateMeasuredGraph(120, 0.16, 1);
  const run = await timeAction(page, async () => {
    await selectFile(page, 'graph', 'graph.json', graph);
    await sleep(5000);
    await page.click('#cancel');
  });
  printTimings('A long solve, cancelled after 5 s; 120 nodes at 16%', [run]);
}

/** Times `learn` on the same file in the page and then through the command. */
async function timeLargeLearning(page: Page): Promise<void> {
  const input = generateSeriesText(100, 1000, 1);
  const pageTiming = await timeAction(page, () => selectFile(page, 'series', 'series.csv', input), 10 * TIMEOUT_MS);
  printTimings('Learn; 100 variables, 1,000 rows', [pageTiming]);
  const start = performance.now();
  execFileSync(process.execPath, [MSL, 'learn', '-'], { input });
  const commandMs = performance.now() - start;
  console.log(
    `\nThe command took ${Math.round(commandMs)}, and the page ${(pageTiming.idleMs / commandMs).toFixed(2)} times that.`,
  );
}

async function timeInteractiveJobs(page: Page): Promise<void> {
  await timeClicks(page, 'requires');
  await timeClicks(page, 'forbids');
  await timeFiles(page, 'Solve; 35 nodes at 10%', 'graph', (seed) => generateMeasuredGraph(35, 0.1, seed));
  await timeFiles(page, 'Solve; 350 nodes at 1%', 'graph', (seed) => generateMeasuredGraph(350, 0.01, seed));
  await timeFiles(page, 'Edges and count of a large class; 10 nodes', 'graph', (seed) =>
    generateAmbiguousGraph(10, seed),
  );
  await timeFiles(page, 'Edges and count of a large class; 100 nodes', 'graph', (seed) =>
    generateAmbiguousGraph(100, seed),
  );
  await timeFiles(page, 'Learn; 8 variables, 1,000 rows', 'series', (seed) => generateSeriesText(8, 1000, seed));
  await timeFiles(page, 'Learn; 8 variables, 10,000 rows', 'series', (seed) => generateSeriesText(8, 10_000, seed));
  await timeLongSolve(page);
}

await using server = await servePage();
await using browser = await launchChromium();
const page = await browser.newPage();
await page.goto(server.url);
await waitUntilIdle(page);
console.log(`${await browser.version()}. Milliseconds: median (slowest).\n`);
console.log('| Job | Runs | Finding shown | All done | Longest frame |\n|---|---|---|---|---|');
if (process.argv[2] !== 'learn') await timeInteractiveJobs(page);
await timeLargeLearning(page);
