import { type Command, Option } from 'commander';
import { CURVE_KINDS, OBSERVATION_KINDS } from '../../series/simulation/types.ts';
import {
  collectValues,
  createJsonOption,
  createSeedOption,
  createTransposeOption,
  parseFraction,
  parseNumber,
} from '../options.ts';

export function addSimulateCommand(program: Command): void {
  program
    .command('simulate')
    .description('simulate a time series, as CSV, from a system graph')
    .argument('<graph>', 'the system graph; - is standard input')
    .option('--samples <n>', 'rows to write (default: 1000)', parseNumber)
    .option('--rate <n>', 'system steps between samples (default: 2)', parseNumber)
    .option('--noise <sd>', "measurement noise; the system's own is 1 (default: 0)", parseNumber)
    .option('--continuous', 'run in continuous time')
    .option('--products', 'interaction terms: the first two parents of a node act through their product')
    .option('--averaged', 'each row is the mean of its steps')
    .option('--smoothed', 'effects are contemporaneous, and observed after smoothing, as in fMRI')
    .option('--colored', 'the noise of each variable is autocorrelated')
    .option('--instant', 'every second edge is contemporaneous')
    .option('--shocks', "an edge carries its source's last innovation, not its value")
    .option('--delay <rows>', 'every second edge acts at this lag, in rows', parseNumber)
    .option('--hidden <n>', 'number of persistent latent confounders', parseNumber)
    .option('--momentary <n>', 'number of transient latent confounders', parseNumber)
    .option('--common <n>', 'number of disturbances shared by several measurements', parseNumber)
    .option('--season <rows>', 'add a seasonal cycle with this period', parseNumber)
    .option('--trend', 'add a linear trend')
    .option('--wander', 'add baseline drift')
    .option('--missing <share>', 'fraction of values that are missing', parseFraction)
    .option('--outliers <share>', 'fraction of values that are outliers', parseFraction)
    .option('--uneven <share>', 'fraction of rows to drop', parseFraction)
    .option('--quarterly <n>', 'the first n variables are observed in every third row', parseNumber)
    .option('--break <row>', 'from this row, every second edge has the opposite sign', parseNumber)
    .addOption(new Option('--curve <shape>', 'every second edge is nonlinear').choices(CURVE_KINDS))
    .option('--step <names>', 'these nodes are inputs that step from 0 to 1', collectValues)
    .option(
      '--observe <names=kind>',
      `record these nodes as one of ${OBSERVATION_KINDS.join(', ')}; may be repeated`,
      collectValues,
    )
    .option('--subjects <n>', 'a panel: each subject has its own coefficients and means', parseNumber)
    .option('--spread <sd>', 'between-subject standard deviation of each coefficient (default: 0.1)', parseNumber)
    .option(
      '--knockouts <names>',
      'a control recording, and one with each of these nodes set from outside',
      collectValues,
    )
    .option('--save-interventions <file.csv>', 'write the table of the knockouts, for learn --interventions')
    .addOption(createSeedOption())
    .addOption(createTransposeOption())
    .option('-o, --output <file.csv>', 'write to a file')
    .addOption(createJsonOption())
    .action(async (path, flags) => (await import('../actions/simulate.ts')).runSimulate(path, flags));
}
