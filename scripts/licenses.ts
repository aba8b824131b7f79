import { readdirSync, readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';

function readLicenseNotice(directory: string): { title: string; text: string } {
  const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
  const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(`${directory}/${file}`, 'utf8').trim());
  return { title: `${name} ${version} (${license ?? 'see below'})`, text: texts.join('\n\n') };
}

/** Formats the licenses of this project and each bundled package, grouped by identical text, then `extraNotices`. */
export function formatLicenseNotices({ inputs }: Metafile, extraNotices: string[] = []): string {
  const packageDirectories = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const titlesByText = new Map<string, string>();
  for (const { title, text } of ['.', ...[...new Set(packageDirectories)].sort()].map(readLicenseNotice)) {
    titlesByText.set(text, `${titlesByText.get(text) ?? ''}${title}\n`);
  }
  const notices = [...titlesByText].map(([text, title]) => `${title}\n${text}`);
  return `${[...notices, ...extraNotices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
