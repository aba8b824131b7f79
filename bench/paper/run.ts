// The experiments of the paper: npm run bench:paper -- [figure…] [--trials 100] [--seed 1] [--out docs/figures]
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { checkInteger } from '../../src/core/limits.ts';
import { type ClassSizePlan, plotClassSizes } from './classes.ts';
import {
  createDensitySettings,
  type Figure,
  type GraphSetting,
  getCpuSeconds,
  type RunSettings,
} from './experiment.ts';
import { EXACT_METHODS, NEAREST_METHODS, plotRecoveryErrors } from './recovery.ts';
import { plotEnumerationTimes, plotSearchSpace, type TimePlan } from './times.ts';

const SPARSE_DENSITIES = [15, 20, 25, 30];
const SIX_NODE_SETTINGS = createDensitySettings(6, [20, 25, 30, 35, 40, 45, 50, 55, 60]);
const createSizeSettings = (nodeCounts: number[]): GraphSetting[] =>
  nodeCounts.map((nodeCount) => ({ nodeCount, densityPercent: 10, label: String(nodeCount) }));
const LARGE_SETTINGS = createSizeSettings([15, 20, 25, 30, 35]);

type PlotFunction = (runSettings: RunSettings) => Promise<Figure>;

const createSizePlot =
  (name: string, subtitle: string, settings: GraphSetting[], overrides: Partial<ClassSizePlan> = {}): PlotFunction =>
  (runSettings) =>
    plotClassSizes({ name, title: `Class sizes: ${subtitle}`, settings, ...overrides }, runSettings);
const createTimePlot =
  (name: string, subtitle: string, settings: GraphSetting[], overrides: Partial<TimePlan> = {}): PlotFunction =>
  (runSettings) =>
    plotEnumerationTimes({ name, title: `Time to list a class: ${subtitle}`, settings, ...overrides }, runSettings);

/** Keyed by figure number in the paper. */
const FIGURES: Record<string, PlotFunction[]> = {
  4: [
    (runSettings) =>
      plotSearchSpace(
        'search-space',
        [...createDensitySettings(8, SPARSE_DENSITIES), ...createDensitySettings(10, SPARSE_DENSITIES)],
        runSettings,
      ),
    createTimePlot('times-8', '8 nodes', createDensitySettings(8, SPARSE_DENSITIES)),
  ],
  5: [createSizePlot('classes-6', '6 nodes', SIX_NODE_SETTINGS)],
  6: [createSizePlot('classes-8', '8 nodes', createDensitySettings(8, [...SPARSE_DENSITIES, 35]))],
  7: [
    createSizePlot('classes-10', '10 nodes', createDensitySettings(10, SPARSE_DENSITIES)),
    createTimePlot('times-10', '10 nodes', createDensitySettings(10, SPARSE_DENSITIES)),
  ],
  9: [
    createSizePlot('classes-large', '10% density', LARGE_SETTINGS, { axisLabel: 'Nodes' }),
    createTimePlot('times-large', '10% density', LARGE_SETTINGS, { axisLabel: 'Nodes' }),
    createTimePlot('times-beyond', '10% density, beyond the paper', createSizeSettings([40, 45, 50, 55]), {
      axisLabel: 'Nodes',
      engines: ['minisat', 'backtrack'],
    }),
  ],
  10: [createSizePlot('rate-3', '6 nodes at rate 3', SIX_NODE_SETTINGS.slice(0, 5), { samplingRate: 3 })],
  11: [
    createSizePlot('rate-3-as-2', '6 nodes at rate 3, solved at rate 2', SIX_NODE_SETTINGS.slice(0, 7), {
      samplingRate: 3,
      solvingRate: 2,
    }),
  ],
  12: [
    (runSettings) =>
      plotRecoveryErrors(
        {
          name: 'errors-exact',
          title: 'Errors from time series: exact matches, with no graph scored as no edges',
          settings: createDensitySettings(8, SPARSE_DENSITIES),
          methods: EXACT_METHODS,
        },
        runSettings,
      ),
  ],
  13: [
    (runSettings) =>
      plotRecoveryErrors(
        {
          name: 'errors-nearest',
          title: 'Errors from time series: nearest graphs',
          settings: createDensitySettings(8, SPARSE_DENSITIES),
          methods: NEAREST_METHODS,
        },
        runSettings,
      ),
  ],
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    out: { type: 'string', default: 'docs/figures' },
  },
});
const settings = {
  trialCount: checkInteger(Number(values.trials), '--trials', 1, 10_000),
  seed: checkInteger(Number(values.seed), '--seed', 0, 1_000_000),
};
const figureNumbers = positionals.length > 0 ? positionals : Object.keys(FIGURES);
if (!figureNumbers.every((figureNumber) => Object.hasOwn(FIGURES, figureNumber))) {
  throw new Error(
    `Expected figure numbers among ${Object.keys(FIGURES).join(', ')}; received ${figureNumbers.join(', ')}.`,
  );
}
mkdirSync(values.out, { recursive: true });
for (const figureNumber of figureNumbers) {
  for (const plotFigure of FIGURES[figureNumber]) {
    const start = getCpuSeconds();
    const { name, svg, table } = await plotFigure(settings);
    writeFileSync(join(values.out, `${name}.svg`), svg);
    const rows = table
      .toSpliced(
        1,
        0,
        table[0].map(() => '---'),
      )
      .map((row) => `| ${row.join(' | ')} |`);
    console.log(
      `Figure ${figureNumber}: ${name}.svg, ${(getCpuSeconds() - start).toFixed(0)} CPU seconds\n\n${rows.join('\n')}\n`,
    );
  }
}
