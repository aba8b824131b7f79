// Serves the built page and launches a browser, for the tests and the benchmark. Puppeteer drives stock Chromium and
// Firefox ESR; Playwright sends WebDriver BiDi commands that Firefox ESR lacks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Browser, launch, type Page } from 'puppeteer-core';

export const MSL = fileURLToPath(new URL('../dist/msl.js', import.meta.url));
const IDLE_TIMEOUT_MS = 120_000;

function findExecutable(...names: string[]): string | undefined {
  const directories = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(existsSync);
}

export const CHROMIUM = process.env.CHROMIUM ?? findExecutable('chromium', 'chromium-browser', 'google-chrome');
export const FIREFOX = process.env.FIREFOX ?? findExecutable('firefox-esr', 'firefox');

export function launchChromium(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('Chromium is not on PATH. Install it, or set CHROMIUM to its path.');
  const disabledFeatures = ['background-networking', 'component-update', 'sync', 'quic', 'gpu'];
  const args = disabledFeatures.map((feature) => `--disable-${feature}`);
  // Chromium does not start as root with its sandbox enabled.
  if (process.getuid?.() === 0) args.push('--no-sandbox');
  return launch({ executablePath: CHROMIUM, args, defaultViewport: { width: 1440, height: 900 } });
}

export function launchFirefox(): Promise<Browser> {
  if (!FIREFOX) throw new Error('Firefox is not on PATH. Install it, or set FIREFOX to its path.');
  return launch({ browser: 'firefox', executablePath: FIREFOX, defaultViewport: { width: 1440, height: 1400 } });
}

export interface PageServer extends AsyncDisposable {
  url: string;
  /** Sends SIGINT, and resolves to the exit code. */
  stop(): Promise<number | null>;
}

/** Runs `msl ui`. */
export async function servePage(): Promise<PageServer> {
  const server = spawn(process.execPath, [MSL, 'ui'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exitEvent = once(server, 'exit');
  const [firstOutput] = await Promise.race([once(server.stdout, 'data'), exitEvent]);
  const url = /http:\S+/.exec(String(firstOutput))?.[0];
  if (!url) throw new Error(`Expected a URL from msl ui; received "${firstOutput}".`);
  const stop = async (): Promise<number | null> => {
    server.kill('SIGINT');
    return (await exitEvent)[0];
  };
  return { url, stop, [Symbol.asyncDispose]: async () => void (await stop()) };
}

/** Waits until the page has no pending job. */
export async function waitUntilIdle(page: Page): Promise<void> {
  await page.waitForFunction(() => document.getElementById('result')?.ariaBusy === 'false', {
    polling: 10,
    timeout: IDLE_TIMEOUT_MS,
  });
}

/** Selects in-memory files, by name, in the input `#${inputName}-file`. Content other than text or bytes is serialized as JSON. */
export function selectFiles(page: Page, inputName: string, files: Record<string, string | object>): Promise<void> {
  const encodedFiles = Object.entries(files).map(([fileName, content]) => {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    return [fileName, Buffer.from(isRaw ? content : JSON.stringify(content)).toString('base64')];
  });
  return page.evaluate(
    (id, entries) => {
      const input = document.getElementById(id) as HTMLInputElement;
      const transfer = new DataTransfer();
      for (const [fileName, base64] of entries) transfer.items.add(new File([Uint8Array.fromBase64(base64)], fileName));
      input.files = transfer.files;
      for (const type of ['input', 'change']) input.dispatchEvent(new Event(type, { bubbles: true }));
    },
    `${inputName}-file`,
    encodedFiles,
  );
}

export function selectFile(page: Page, inputName: string, fileName: string, content: string | object): Promise<void> {
  return selectFiles(page, inputName, { [fileName]: content });
}
