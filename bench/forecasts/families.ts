import { basename, dirname } from 'node:path';
import { mean, sum } from 'd3-array';
import { type HeldOutCheck, learn, type SavedModel, validateModel } from 'mesochronal';
import { runSynchronously } from '../../src/core/coroutine.ts';
import { FOLDS, type Fold, scoreHeldOut } from '../../src/series/effects/validation/held-out.ts';
import { sliceSeries } from '../../src/series/effects/validation/resampling.ts';
import { printHeader, printRow } from '../process.ts';
import { readRecordings } from './files.ts';

const ERROR_TITLES = ["Error over a VAR's", "Over an autoregression's", 'Coverage'];
const COUNT_TITLES = [
  'Edges',
  'In both halves',
  'Kept by 1 row in 2',
  'Added',
  'Kept by 1 in 4',
  'Added',
  'In surrogates',
];

/** `errors` are averaged over files, and `counts` are summed. */
interface Figures {
  errors: number[];
  counts: number[];
}

const listErrors = ({ errors, coverage }: HeldOutCheck): number[] => [
  errors.model / errors.vectorAutoregression,
  errors.model / errors.autoregression,
  coverage,
];

/** The held-out check of `validate`, without its other checks. */
async function checkHeldOut(path: string): Promise<Figures> {
  const [series, folds] = [await readRecordings([path]), [] as Fold[]];
  for (const { from, to } of FOLDS) {
    const { model } = await learn(
      series.map((recording) => sliceSeries(recording, 0, from)),
      { saveModel: true },
    );
    folds.push({ from, to, model: model as SavedModel });
  }
  return { errors: listErrors(runSynchronously(scoreHeldOut(series, series[0].nodes, folds))), counts: [] };
}

/** A skipped check gives no figures. */
async function checkAll(path: string): Promise<Figures> {
  const { heldOut, replication, thinning, surrogates } = await validateModel(await readRecordings([path]));
  const errors = 'errors' in heldOut ? listErrors(heldOut) : [];
  if (!('edges' in replication && 'edges' in thinning && 'edgeCounts' in surrogates)) return { errors, counts: [] };
  const counts = [
    thinning.edges.length,
    replication.edges.filter(({ isFound }) => isFound.every(Boolean)).length,
    ...thinning.factors.flatMap(({ addedCount }, index) => [
      thinning.edges.filter(({ isFound }) => isFound[index]).length,
      addedCount,
    ]),
    mean(surrogates.edgeCounts) as number,
  ];
  return { errors, counts };
}

/** Prints a row for each directory of `paths`, and one in which each directory has equal weight. */
export async function benchmarkFamilies(paths: string[], isHeldOutOnly: boolean): Promise<void> {
  const countTitles = isHeldOutOnly ? [] : COUNT_TITLES;
  const printCombined = (label: string, rows: Figures[]): Figures => {
    const errors = ERROR_TITLES.map((_, column) => mean(rows, (row) => row.errors[column]) ?? Number.NaN);
    const counts = countTitles.map((_, column) => sum(rows, (row) => row.counts[column]));
    printRow(label, ...errors.map((value) => value.toFixed(3)), ...counts);
    return { errors, counts };
  };
  printHeader('Family', ...ERROR_TITLES, ...countTitles);
  const families: Figures[] = [];
  for (const [directory, files] of Map.groupBy(paths, dirname)) {
    const rows: Figures[] = [];
    for (const path of files) rows.push(await (isHeldOutOnly ? checkHeldOut : checkAll)(path));
    families.push(printCombined(basename(directory), rows));
  }
  printCombined('All', families);
}
