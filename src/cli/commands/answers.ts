import { type Command, InvalidArgumentError } from 'commander';
import { collectValues, createJsonOption, createReportOption, createSeedOption, parseNumber } from '../options.ts';
import { addModelOptions, addSearchOptions } from './series.ts';
import { addSeriesInputOptions } from './series-input.ts';

const MODEL_DESCRIPTION = 'a file that learn --save-model wrote; - is standard input';

function collectAssignment(text: string, assignments: Record<string, number> = {}): Record<string, number> {
  const separatorIndex = text.lastIndexOf('=');
  const name = text.slice(0, separatorIndex).trim();
  if (separatorIndex < 1) throw new InvalidArgumentError('Write NAME=VALUE, such as rate=2.5.');
  if (Object.hasOwn(assignments, name)) throw new InvalidArgumentError('That variable is set twice.');
  return { ...assignments, [name]: parseNumber(text.slice(separatorIndex + 1)) };
}

const addOutputOptions = (command: Command): Command =>
  command
    .option('-o, --output <file.csv>', 'write the numbers as a table')
    .addOption(createReportOption())
    .addOption(createJsonOption());

const loadActions = () => import('../actions/answers.ts');

/** The commands that put a learned model to use. */
export function addAnswerCommands(program: Command): void {
  const effectsCommand = program
    .command('effects')
    .description('long-run effects, impulse responses and the variance decomposition of a saved model')
    .argument('<model>', MODEL_DESCRIPTION)
    .option('--horizon <rows>', 'the length of the impulse responses (default: 10)', parseNumber)
    .option('--interval <rows>', 'the time between their points (default: one system step)', parseNumber)
    .option('--source <names>', 'only the effects of these variables; * matches anything', collectValues)
    .option('--target <names>', 'only the effects on these variables', collectValues);
  addOutputOptions(effectsCommand).action(async (path, flags) => (await loadActions()).runEffects(path, flags));

  const forecastCommand = program
    .command('forecast')
    .description('forecast the rows after a series, with a saved model')
    .argument('<model>', MODEL_DESCRIPTION)
    .option('--horizon <rows>', 'the number of rows to forecast (default: 10)', parseNumber)
    .option(
      '--set <name=value>',
      'hold a variable at a value from the first step on; may be repeated',
      collectAssignment,
    )
    .option('--future <file>', 'a table with the values of the inputs in the coming rows')
    .option('--recording <name>', 'the recording to continue (default: the last)')
    .addOption(createSeedOption());
  addOutputOptions(addSeriesInputOptions(forecastCommand)).action(async (path, paths, flags) =>
    (await loadActions()).runForecast(path, paths, flags),
  );

  const validateCommand = program
    .command('validate')
    .description('test learn on your own series: held-out error, replication, thinning and surrogates');
  addOutputOptions(addSearchOptions(addModelOptions(validateCommand))).action(async (paths, flags) =>
    (await loadActions()).runValidate(paths, flags),
  );
}
