import { existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { build } from 'esbuild';
import { buildKernels } from '../build-kernels.ts';
import { formatLicenseNotices } from '../licenses.ts';

/** File contents by relative path, with forward slashes. */
export type FileTree = Record<string, Uint8Array>;

/** These load their own files by relative path, so they are copied instead of bundled. They have no dependencies. */
const COPIED_PACKAGES = ['cadical-wasm', 'tinypool'];
/** The bundled CommonJS packages expect these variables. */
const COMMONJS_BANNER = `const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
const __dirname = import.meta.dirname;`;

/** Reads the files under `directory` that match `patterns`. */
export function readFileTree(directory: string, patterns: string[]): FileTree {
  return Object.fromEntries(
    globSync(patterns, { cwd: directory })
      .filter((path) => statSync(`${directory}/${path}`).isFile())
      .sort()
      .map((path) => [path.replaceAll(sep, '/'), readFileSync(`${directory}/${path}`)]),
  );
}

export const prefixPaths = (prefix: string, files: FileTree): FileTree =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${prefix}/${path}`, content]));

/** Bundles the command behind its bridge, with all that it needs besides Node. The entry point is dist/bridge.js. */
export async function bundleCommand(): Promise<FileTree> {
  await buildKernels();
  const { outputFiles, metafile } = await build({
    entryPoints: { bridge: 'src/bridge/main.ts', worker: 'src/cli/batch/worker.ts' },
    outdir: 'dist',
    write: false,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    mainFields: ['module', 'main'],
    external: COPIED_PACKAGES,
    banner: { js: COMMONJS_BANNER },
    // Identifiers stay, since src/bridge/schema.ts reads the names of parser functions.
    minifyWhitespace: true,
    minifySyntax: true,
    metafile: true,
  });
  const solverNotices = existsSync('wasm/minisat.LICENSE') ? [readFileSync('wasm/minisat.LICENSE', 'utf8').trim()] : [];
  return Object.assign(
    Object.fromEntries(outputFiles.map(({ path, contents }) => [`dist/${path.split(sep).at(-1)}`, contents])),
    {
      'package.json': Buffer.from('{ "type": "module" }\n'),
      'licenses.txt': Buffer.from(formatLicenseNotices(metafile, solverNotices)),
    },
    readFileTree('.', ['wasm/minisat.wasm']),
    ...COPIED_PACKAGES.map((name) =>
      prefixPaths(
        `node_modules/${name}`,
        readFileTree(`node_modules/${name}`, ['package.json', 'LICENSE', 'dist/**/*.{js,wasm}']),
      ),
    ),
  );
}
