import { Command } from 'commander';
import { checkAgreement } from './agreement.ts';
import { benchmarkAgainstClingo, type Column } from './clingo-comparison.ts';
import { benchmarkBatchJobs, benchmarkFeatures, benchmarkSearchJobs } from './features.ts';
import { copyOutputTo, printHeading } from './process.ts';
import { benchmarkReach, DENSE_CASES, LARGE_CASES } from './reach.ts';
import {
  createDenseFamilies,
  createGeneratedFamilies,
  createReadmeFamilies,
  type Family,
  loadKnownFamilies,
} from './tasks.ts';

const AGREEMENT_CASES_PER_SEED = 50;

const options = new Command('npm run bench --')
  .description('Times mesochronal beside clingo, and prints Markdown tables.')
  .option('--clingo <path>', 'the clingo executable', 'clingo')
  .option('--cases <directory>', 'cases with known answers, in addition to the generated ones')
  .option(
    '--only <sections>',
    'any of readme, dense, families, agreement, reach, frontier, threads, jobs and features, with commas',
    'dense,agreement,reach,threads',
  )
  .option('--rows <pattern>', 'a regular expression that selects the rows of a section', '')
  .option('--seed <n>', 'the first seed of the generated cases', Number, 101)
  .option('--seeds <n>', 'the number of seeds in a row', Number, 10)
  .option('--limit <seconds>', 'the timeout of a run; doubled for nearest and list', Number, 10)
  .option('--output <file>', 'also write the tables to this Markdown file')
  .option('--verbose', 'a row for each case')
  .parse()
  .opts();

const { clingo, limit, verbose, seed } = options;
const seeds = Array.from({ length: options.seeds }, (_, index) => seed + index);
const selectRows = <Row extends { name: string }>(rows: Row[]): Row[] =>
  rows.filter(({ name }) => new RegExp(options.rows).test(name));
const compareFamilies = (families: Family[], columns?: Column[]): Promise<void> =>
  benchmarkAgainstClingo(selectRows(families), { clingo, limit, verbose }, columns);

/** By name: the heading, and the benchmark that prints its table. */
const SECTIONS: Record<string, [string, () => void | Promise<void>]> = {
  readme: [
    'Summary',
    () => compareFamilies(createReadmeFamilies(seed), ['In-process', 'With the cross-check', 'As a whole process']),
  ],
  dense: [
    'Dense graphs beside clingo',
    () =>
      compareFamilies(createDenseFamilies(seeds), [
        'clingo',
        'Library',
        'In-process',
        'Command',
        'As a whole process',
        'Peak MB, ours / clingo',
      ]),
  ],
  families: [
    'Other families beside clingo',
    () =>
      compareFamilies([...(options.cases ? loadKnownFamilies(options.cases) : []), ...createGeneratedFamilies(seeds)]),
  ],
  agreement: ['Agreement with clingo', () => checkAgreement(clingo, seed, AGREEMENT_CASES_PER_SEED * seeds.length)],
  reach: ['Reach on dense graphs', () => benchmarkReach(selectRows(DENSE_CASES), seeds, limit)],
  frontier: ['Reach on large graphs', () => benchmarkReach(selectRows(LARGE_CASES), seeds, limit)],
  threads: ['Threads on one search', () => benchmarkSearchJobs(seed)],
  jobs: ['Threads on many files', () => benchmarkBatchJobs(seed)],
  features: ['Other features', () => benchmarkFeatures(seed)],
};

const sections = options.only.split(',').map((name: string) => {
  if (!Object.hasOwn(SECTIONS, name))
    throw new Error(`Unknown section "${name}"; expected one of ${Object.keys(SECTIONS).join(', ')}.`);
  return SECTIONS[name];
});
if (options.output) copyOutputTo(options.output);
for (const [heading, runBenchmark] of sections) {
  printHeading(heading);
  await runBenchmark();
}
