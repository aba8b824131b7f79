import { inspect } from 'node:util';
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { CheckError, InputError } from '../core/errors.ts';
import { addAnswerCommands } from './commands/answers.ts';
import { addClassCommands } from './commands/class.ts';
import { addCompareCommand } from './commands/compare.ts';
import { addGraphCommands } from './commands/graph.ts';
import { addGroupCommand } from './commands/group.ts';
import { addSeriesCommands } from './commands/series.ts';
import { addSimulateCommand } from './commands/simulate.ts';
import { addUiCommand } from './commands/ui.ts';
import { printUnsavedContent } from './files.ts';
import { runPreflightChecks } from './preflight.ts';
import { finalizeExitCode, print, printError, warn } from './terminal.ts';

function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  warn(error instanceof InputError || error instanceof CheckError ? error.message : inspect(error));
  return error instanceof InputError ? 2 : 1;
}

const program = new Command('msl')
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride()
  .configureOutput({ writeOut: (text) => void print(text), writeErr: printError })
  .hook('preAction', (_, command) => runPreflightChecks(command));
// These functions only declare commands. Each action is imported lazily, to minimize startup time.
for (const addCommands of [
  addClassCommands,
  addSeriesCommands,
  addGroupCommand,
  addSimulateCommand,
  addAnswerCommands,
  addGraphCommands,
  addCompareCommand,
  addUiCommand,
]) {
  addCommands(program);
  if (program.commands.some((command) => command.name() === process.argv[2])) break;
}

program
  .parseAsync()
  .then(printUnsavedContent)
  .catch((error) => {
    process.exitCode = reportError(error);
  })
  .then(finalizeExitCode);
