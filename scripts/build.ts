import { execSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { buildCommand } from './build-command.ts';
import { buildForBundlers } from './build-for-bundlers.ts';
import { buildKernels } from './build-kernels.ts';
import { buildWeb } from './build-web.ts';
import { formatLicenseNotices } from './licenses.ts';

// All scripts are directly in dist/, so '../wasm/' resolves to the same directory from there as from solvers/.
const NODE_BUILD_OPTIONS: BuildOptions = {
  bundle: true,
  // devDependencies are bundled, so that only the parts in use are loaded. So is valibot, which the types import.
  external: ['node:*', ...Object.keys(manifest.dependencies).filter((name) => name !== 'valibot')],
  mainFields: ['module', 'main'],
  format: 'esm',
  target: 'node26',
  platform: 'neutral',
};

await buildKernels();
rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  ...NODE_BUILD_OPTIONS,
  entryPoints: { index: 'src/index.ts', worker: 'src/cli/batch/worker.ts' },
  outdir: 'dist',
  splitting: true,
  metafile: true,
});
const bundles = [metafile, await buildCommand(NODE_BUILD_OPTIONS), await buildForBundlers()];
const inputs = Object.assign({}, ...bundles.map((bundle) => bundle.inputs));
const minisatNotices = existsSync('wasm/minisat.LICENSE') ? [readFileSync('wasm/minisat.LICENSE', 'utf8').trim()] : [];
writeFileSync('dist/licenses.txt', formatLicenseNotices({ ...metafile, inputs }, minisatNotices));
await buildWeb();
execSync('tsc -p tsconfig.types.json', { stdio: 'inherit' });
