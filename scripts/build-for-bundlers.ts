import { existsSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build, type Metafile, type Plugin } from 'esbuild';

const MINISAT_PATH = 'wasm/minisat.wasm';

/** Inlines the solvers' wasm binaries, and stubs the Node built-in modules that dependencies import. */
const selfContainedPlugin: Plugin = {
  name: 'self-contained',
  setup({ onResolve, onLoad }) {
    const createLoadResult = (contents: string) => ({ contents, resolveDir: '.' });
    onResolve({ filter: /^[\w:/]+$/ }, ({ path }) => (isBuiltin(path) ? { path, namespace: 'node' } : undefined));
    onLoad({ filter: /./, namespace: 'node' }, () => createLoadResult('module.exports = {};'));
    onLoad({ filter: /minisat-binary\.ts$/ }, () =>
      createLoadResult(`${existsSync(MINISAT_PATH) ? `import binary from './${MINISAT_PATH}'` : 'let binary'};
        export const readMinisat = async () => binary;`),
    );
    onResolve({ filter: /^cadical-wasm$/ }, ({ path }) => ({ path, namespace: 'cadical' }));
    onLoad({ filter: /./, namespace: 'cadical' }, ({ path }) =>
      createLoadResult(`import * as cadical from ${JSON.stringify(fileURLToPath(import.meta.resolve(path)))};
        import binary from 'cadical-wasm/cadical.wasm';
        export const { Cadical } = cadical;
        const instantiateWasm = (imports, done) =>
          WebAssembly.instantiate(binary, imports).then(({ instance, module }) => done(instance, module));
        export const createModule = (options) => cadical.createModule({ ...options, instantiateWasm });`),
    );
  },
};

/**
 * Builds the library for the `browser` export condition. Bundlers resolve assets differently, and Vite's dev server
 * relocates modules, so the output is JavaScript only and imports no package. Its chunks still load lazily.
 */
export async function buildForBundlers(): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints: ['src/index.ts'],
    outdir: 'dist/browser',
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2025',
    minifyWhitespace: true,
    loader: { '.wasm': 'binary' },
    define: { 'import.meta.url': 'globalThis.location.href' },
    plugins: [selfContainedPlugin],
    metafile: true,
  });
  return metafile;
}
