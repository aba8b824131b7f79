import type { Command } from 'commander';
import { ENGINES } from '../../recover/compare-types.ts';
import {
  addKnowledgeOptions,
  collectValues,
  createInterventionsOption,
  createJsonOption,
  createReportOption,
  createSeedOption,
  createTransposeOption,
  parseFraction,
  parseNumber,
} from '../options.ts';

/** Returns an option parser that accumulates comma-separated values across repetitions of the option. */
function createListParser<Value>(parseValue: (text: string) => Value) {
  return (text: string, previousValues: Value[] = []): Value[] => [
    ...previousValues,
    ...text.split(',').map((part) => parseValue(part.trim())),
  ];
}

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('benchmark the SAT solvers against backtracking, and check that they agree')
    .argument('[measured...]', 'measured graphs, one benchmark case each')
    .option(
      '--nodes <list>',
      'generate random graphs of these sizes instead, such as 8,10',
      createListParser(parseNumber),
    )
    .option(
      '--density <list>',
      'their densities, such as 15%,20% (default: 1.5 edges a node)',
      createListParser(parseFraction),
    )
    .option('--trials <n>', 'graphs for each size and density (default: 5)', parseNumber)
    .addOption(createSeedOption())
    .option('-r, --rate <rate>', 'system steps for each sample; for files also a range such as 2..5 (default: 2)')
    .option('--engines <list>', `some of ${ENGINES.join(', ')} (default: all)`, createListParser(String))
    .option('--timeout <seconds>', 'the timeout of each run (default: 5)', parseNumber)
    .option('--ignore-bidirected', 'match directed edges only')
    .option('--hidden-causes', 'allow that a measured bidirected edge comes from a latent confounder');
  addKnowledgeOptions(command)
    .addOption(createInterventionsOption())
    .addOption(createTransposeOption())
    .addOption(createJsonOption())
    .option('--csv', 'print one row for each run')
    .option('-o, --output <file>', 'also write the runs as .csv or .json, or a plot as .svg; repeatable', collectValues)
    .addOption(createReportOption())
    .action(async (paths, flags) => (await import('../actions/compare.ts')).runCompare(paths, flags));
}
