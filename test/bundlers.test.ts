import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createServer, preview } from 'vite';
import { describe, expect, onTestFinished, test } from 'vitest';
import webpack from 'webpack';
import * as library from '../src/index.ts';
import { createTempDirectory } from './support/command.ts';
import { SAT_SOLVERS } from './support/solvers.ts';
import { SHOULD_SKIP_BROWSER, useBrowser } from './web/browser.ts';

const SERIES_FILES = ['midnight.xlsx', 'named.npz', 'named-v73.mat', 'zstd.parquet'];
const INPUTS = {
  solvers: ['auto', ...SAT_SOLVERS],
  files: SERIES_FILES.map((file) => [file, [...readFileSync(`test/fixtures/series/formats/${file}`)]]),
};

/** Exercises every module that loads lazily or contains a wasm binary. Runs both in Node and in the page. */
async function exerciseLibrary(msl, { solvers, files }) {
  const system = await msl.readGraph(new TextEncoder().encode('source,target\nA,B\nB,C\nC,A\nA,A'));
  const measured = await msl.readGraph(await msl.writeGraph(msl.undersample(system), 'graphml'));
  const knowledge = await msl.readKnowledge('require: [A -> B]');
  const results = [];
  for (const solver of solvers) results.push(await msl.solve(measured, { solver, knowledge, narrow: false }));
  const series = [];
  for (const [file, bytes] of files) series.push(await msl.readSeries(Uint8Array.from(bytes), file));
  const { nodes, columns } = msl.simulate(system, { samples: 300 });
  const largeGraph = msl.undersample(msl.generate({ nodes: 90, density: 0.1 }));
  return {
    classes: results.map(({ solver, graphs }) => [solver, graphs]),
    first: (await msl.solve(largeGraph, { first: true })).graphs,
    series: series.map((parsedSeries) => [parsedSeries].flat()[0].nodes),
    learned: (await msl.learn({ nodes, columns }, { rate: 2, model: 'plain' })).best.directed,
    report: (await msl.solveReport(results[0], { measured: [measured], options: {} })).includes('<svg'),
  };
}

/** Creates a consumer project with only package.json and dist/browser installed: no wasm file and no dependency. */
function createProject(scriptPath) {
  const root = createTempDirectory({
    'index.html': `<link rel="icon" href="data:,"><script type="module" src="${scriptPath}"></script>`,
  });
  const mainSource = `import * as msl from 'mesochronal';\nwindow.run = (inputs) => (${exerciseLibrary})(msl, inputs);`;
  writeFileSync(join(root, 'main.js'), mainSource);
  const packageDirectory = join(root, 'node_modules/mesochronal');
  mkdirSync(packageDirectory, { recursive: true });
  for (const path of ['package.json', 'dist/browser']) cpSync(path, join(packageDirectory, path), { recursive: true });
  return root;
}

describe.skipIf(SHOULD_SKIP_BROWSER)('the library returns the same results as in Node, with no configuration', () => {
  const openUrl = useBrowser();
  let expected: Promise<unknown>;
  const expectSameResults = async (server) => {
    onTestFinished(() => server.close());
    const page = await openUrl(server.resolvedUrls.local[0]);
    await page.waitForFunction('window.run');
    expected ??= exerciseLibrary(library, INPUTS);
    expect(await page.evaluate((inputs) => window.run(inputs), INPUTS)).toEqual(await expected);
  };
  const address = { host: '127.0.0.1', port: 0 };

  test("under Vite's dev server", async () => {
    const server = await createServer({
      root: createProject('/main.js'),
      configFile: false,
      logLevel: 'warn',
      server: address,
    });
    await expectSameResults(await server.listen());
  });

  test('under webpack 5', async () => {
    const root = createProject('/dist/main.js');
    const stats = await promisify(webpack)({
      context: root,
      entry: './main.js',
      mode: 'development',
      devtool: false,
      output: { path: join(root, 'dist'), publicPath: '/dist/' },
    });
    expect(stats.toString('errors-warnings')).not.toMatch(/ERROR|WARNING/);
    await expectSameResults(
      await preview({ root, configFile: false, logLevel: 'error', build: { outDir: '.' }, preview: address }),
    );
  });
});
