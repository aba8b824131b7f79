import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { STYLE } from '../src/report/style.ts';
import { EXAMPLES } from '../src/web/examples.ts';
import { formatLicenseNotices } from './licenses.ts';

const OUTPUT_DIRECTORY = 'dist/web';

/** stdlib detects generator support with `eval`, which the page's Content Security Policy blocks with a console error. */
const GENERATOR_SUPPORT_PLUGIN: Plugin = {
  name: 'with-generators',
  setup(bundler) {
    bundler.onLoad({ filter: /assert-has-generator-support/ }, () => ({ contents: 'module.exports = () => true;' }));
  },
};

/** Stubs the loader of a MiniSat binary that is not built, so that the page makes no request that would return 404. */
const OMIT_MINISAT_PLUGIN: Plugin = {
  name: 'omit-minisat',
  setup(bundler) {
    bundler.onLoad({ filter: /minisat-binary\.ts$/ }, () => ({ contents: 'export async function readMinisat() {}' }));
  },
};

/** Builds the static page and all its assets. */
export async function buildWeb(): Promise<void> {
  const hasMinisat = existsSync('wasm/minisat.wasm');
  // The models import kernels, which `buildKernels` must generate first.
  const { MODELS } = await import('../src/series/models/registry.ts');
  const examples = Object.fromEntries(EXAMPLES.map(({ file }) => [file, readFileSync(`examples/${file}`, 'utf8')]));
  // Scripts go in a subdirectory, so that '../wasm/' resolves to MiniSat as it does from dist/.
  const { metafile } = await build({
    entryPoints: ['src/web/main.ts', 'src/web/worker.ts', 'src/web/page.css'],
    outdir: `${OUTPUT_DIRECTORY}/assets`,
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2025',
    // The page does not offer logic-solver, and never runs the Node-only branches of other dependencies.
    external: ['logic-solver', 'node:*'],
    define: {
      HAS_MINISAT: String(hasMinisat),
      MODELS: JSON.stringify(MODELS),
      EXAMPLE_TEXTS: JSON.stringify(examples),
    },
    plugins: hasMinisat ? [GENERATOR_SUPPORT_PLUGIN] : [GENERATOR_SUPPORT_PLUGIN, OMIT_MINISAT_PLUGIN],
    banner: { css: STYLE },
    metafile: true,
  });
  cpSync('src/web/index.html', `${OUTPUT_DIRECTORY}/index.html`);
  cpSync(fileURLToPath(import.meta.resolve('cadical-wasm/cadical.wasm')), `${OUTPUT_DIRECTORY}/assets/cadical.wasm`);

  const notices = [];
  if (hasMinisat) {
    cpSync('wasm/minisat.wasm', `${OUTPUT_DIRECTORY}/wasm/minisat.wasm`);
    notices.push(readFileSync('wasm/minisat.LICENSE', 'utf8').trim());
  }
  writeFileSync(`${OUTPUT_DIRECTORY}/licenses.txt`, formatLicenseNotices(metafile, notices));
}
