import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';

/** These packages are large, or load files by relative path. Use named imports: `require` gives no default export. */
const EXTERNAL_PACKAGES = ['cadical-wasm', 'h5wasm', 'hyparquet-compressors', 'logic-solver', 'tinypool'];

/**
 * Replaces commander's default imports of built-in modules, for which esbuild would copy every property at startup.
 * child_process is also deferred: it loads many built-in modules, and only external subcommands use it.
 */
const commanderBuiltinsPlugin: Plugin = {
  name: 'commander built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:(child_process|fs|path|process)$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'builtin' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => {
      const builtin = `process.getBuiltinModule('${path}')`;
      const lazyBuiltin = `new Proxy({}, { get: (_, key) => ${builtin}[key] })`;
      return { contents: `export default ${path === 'node:child_process' ? lazyBuiltin : builtin};` };
    });
  },
};

/** Excludes the other commands and the time series code, which `solve` never imports. */
const solveOnlyPlugin: Plugin = {
  name: 'solve only',
  setup({ onResolve }) {
    onResolve({ filter: /\/(series|actions)\// }, ({ path, kind }) =>
      kind === 'dynamic-import' && !/actions\/(solve|problem)\.ts$/.test(path) ? { path, external: true } : undefined,
    );
  },
};

/** Bundles the command into the single script `outputPath`. Dynamically imported modules still initialize lazily. */
async function buildScript(outputPath: string, commonOptions: BuildOptions, ...plugins: Plugin[]): Promise<Metafile> {
  const { metafile } = await build({
    ...commonOptions,
    entryPoints: ['src/cli/program.ts'],
    outfile: outputPath,
    format: 'cjs',
    platform: 'node',
    external: EXTERNAL_PACKAGES,
    plugins: [commanderBuiltinsPlugin, ...plugins],
    // A script has no `import()`, but Node's `require` takes ES modules too.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
    banner: { js: '(function (require, moduleUrl) { "use strict";' },
    footer: { js: '})' },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'none',
    metafile: true,
  });
  // esbuild does not escape non-ASCII characters in regular expressions, and a one-byte string decodes faster.
  const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(outputPath, readFileSync(outputPath, 'utf8').replace(/[\u0080-\uffff]/g, escapeCharacter));
  return metafile;
}

/** Builds dist/msl.js and the scripts that it runs: see src/cli/main.ts. */
export async function buildCommand(commonOptions: BuildOptions): Promise<Metafile> {
  const metafile = await buildScript('dist/program.cjs', commonOptions);
  // Short identifiers shrink the script by a third, which saves about 3 ms of CPU time per run.
  await buildScript('dist/solve.cjs', { ...commonOptions, minifyIdentifiers: true }, solveOnlyPlugin);
  await build({ ...commonOptions, entryPoints: ['src/cli/main.ts'], outfile: 'dist/msl.js' });
  chmodSync('dist/msl.js', 0o755);
  // The first run of each script writes its bytecode cache.
  for (const command of ['solve', 'edges'])
    execFileSync(process.execPath, ['dist/msl.js', command, 'examples/measured.json']);
  return metafile;
}
