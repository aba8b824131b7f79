import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createTempDirectory, MSL_PATH } from './support/command.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const readPage = (page) => readFileSync(join(ROOT, page), 'utf8');
const readCodeBlocks = (page) =>
  [...readPage(page).matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
const isRunnable = ({ language, code }) =>
  language === 'console' ||
  (language === 'sh' && code.startsWith('msl ')) ||
  (language === 'js' && code.startsWith('import '));

/**
 * Creates a directory with the examples, the package and `msl` on PATH. Returns a function that runs a program in it.
 */
function createWorkspace() {
  const cwd = createTempDirectory();
  cpSync(join(ROOT, 'examples'), join(cwd, 'examples'), { recursive: true });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/mesochronal'));
  symlinkSync(MSL_PATH, join(cwd, 'node_modules/msl'));
  const env = { ...process.env, PATH: join(cwd, 'node_modules') + delimiter + process.env.PATH };
  return (program, ...args) => {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
    expect(status, `${args.at(-1)}\n${stderr}`).toBe(0);
    return stdout;
  };
}

test.for(PAGES.filter((page) => readCodeBlocks(page).some(isRunnable)))(
  'the examples of %s run, and print what they show',
  (page) => {
    const runProgram = createWorkspace();
    for (const { language, code } of readCodeBlocks(page).filter(isRunnable)) {
      if (language === 'js') runProgram(process.execPath, '--input-type=module', '-e', code);
      if (language === 'sh') runProgram('bash', '-eo', 'pipefail', '-c', code);
      for (const session of language === 'console' ? code.split(/^\$ /m).slice(1) : []) {
        const [command, ...expectedLines] = session.split('\n');
        const actualOutput = runProgram('bash', '-eo', 'pipefail', '-c', command);
        for (const part of expectedLines.join('\n').split(/^ *\.\.\.\n/m)) expect(actualOutput).toContain(part);
      }
    }
  },
);

test.for(PAGES)('the links of %s resolve to files', (page) => {
  const targets = [...readPage(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
