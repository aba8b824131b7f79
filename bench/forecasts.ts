import { Command } from 'commander';
import { parseNumber } from '../src/cli/options.ts';
import { benchmarkCoverage, readCases, simulateCases } from './forecasts/coverage.ts';
import { benchmarkFamilies } from './forecasts/families.ts';
import { benchmarkSpeed } from './forecasts/speed.ts';

const program = new Command('node bench/forecasts.ts');
program
  .command('coverage')
  .description('the share of the 90% intervals that hold the true long-run effects and the later values')
  .argument(
    '[files...]',
    'each NAME.csv with NAME.effects.json, a matrix whose row is the source; default: simulations',
  )
  .option('--runs <n>', 'simulations of each scenario', parseNumber, 3)
  .option('--seed <n>', 'the first seed', parseNumber, 1000)
  .action((paths, { runs, seed }) =>
    benchmarkCoverage(paths.length > 0 ? readCases(paths) : simulateCases(seed, runs)),
  );
program
  .command('families')
  .description('the checks of validate: held-out error over that of a VAR, replication, thinning and surrogates')
  .argument('<files...>', 'series files; those of one directory are a family')
  .option('--held-out', 'only the held-out error, in a third of the time')
  .action((paths, { heldOut = false }) => benchmarkFamilies(paths, heldOut));
program
  .command('speed')
  .description('the time of each command')
  .argument('[variables...]', 'the numbers of variables', ['8', '100'])
  .option('--seed <n>', 'the seed', parseNumber, 1000)
  .action((counts, { seed }) => benchmarkSpeed(seed, counts.map(Number)));
await program.parseAsync();
