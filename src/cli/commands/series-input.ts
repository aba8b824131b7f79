import { type Command, InvalidArgumentError, Option } from 'commander';
import { LAYOUTS, ROLES, type Role } from '../../formats/series/options.ts';
import { collectValues, parseNumber } from '../options.ts';

function collectRole(text: string, roles: Record<string, Role> = {}): Record<string, Role> {
  const separatorIndex = text.lastIndexOf('=');
  const role = ROLES.find((candidate) => separatorIndex > 0 && candidate === text.slice(separatorIndex + 1));
  if (!role) throw new InvalidArgumentError(`Write NAME=ROLE, where the role is one of ${ROLES.join(', ')}.`);
  return { ...roles, [text.slice(0, separatorIndex)]: role };
}

/** Adds the series file arguments and the options that control their parsing. */
export function addSeriesInputOptions(command: Command): Command {
  return command
    .argument(
      '<series...>',
      'text, JSON, .xlsx, .npy, .npz, .mat, HDF5, NetCDF or Parquet files, gzipped or not; - is standard input',
    )
    .option('--columns <names>', 'the variables, separated by commas; * matches anything', collectValues)
    .option('--exclude <names>', 'columns to exclude, in the same syntax', collectValues)
    .option('--time <column>', 'the column of times, or none (default: detected)')
    .option('--subject <column>', 'the column that identifies each recording, or none (default: detected)')
    .option('--role <name=role>', `a column's role: ${ROLES.join(', ')}`, collectRole)
    .option(
      '--missing <code>',
      'a value that means missing, or none (default: sentinel values such as -999)',
      collectValues,
    )
    .addOption(new Option('--layout <name>', "the table's layout (default: detected)").choices(LAYOUTS))
    .option('--names <column>', 'of a long table, the column that names the variables')
    .option('--values <column>', 'of a long table, the column of values')
    .option('--transpose', 'the variables are in rows')
    .option('--axes <names>', "an array's axes, such as recording,time,variable")
    .addOption(new Option('--decimal <mark>', 'the decimal mark (default: detected)').choices(['point', 'comma']))
    .option('--sheet <name>', 'the sheet of a workbook, or the array of an .npz or .mat file')
    .option('--events <files...>', 'BIDS events files, whose types become inputs; one for all scans, or one each')
    .option('--tr <seconds>', 'the repetition time, for --events', parseNumber)
    .option('--confounds <files...>', "fMRIPrep's confounds, one file for each scan; its outliers are censored")
    .option(
      '--regressors <names>',
      'the confounds to regress out (default: motion, white matter, CSF, drift)',
      collectValues,
    );
}
