import type { Command } from 'commander';
import { InputError } from '../core/errors.ts';
import { inferFormatFromPath } from '../formats/graph/catalog.ts';
import { isFigurePath } from './files.ts';
import { FILE_FLAGS, type FileFlags, getInputPaths } from './options.ts';
import { checkOutput, isSameFile } from './output-checks.ts';
import { keepDefaultSigterm } from './signals.ts';
import { stdoutState } from './terminal.ts';

/** The commands whose `--output` contains graphs, in the format of its extension. */
const GRAPH_OUTPUT_COMMANDS = ['solve', 'learn', 'estimate', 'generate', 'undersample', 'convert'];

interface PreflightFlags extends FileFlags {
  output?: string | string[];
  report?: string;
  saveModel?: string;
  to?: string;
  json?: boolean;
  each?: boolean;
  shard?: unknown;
  solver?: string;
}

/** Every positional argument of every command is a file path or a list of file paths. */
function listInputPaths(command: Command, flags: PreflightFlags): string[] {
  return [...command.processedArgs.flat(), ...getInputPaths(flags)];
}

async function expandFiles(command: Command, flags: PreflightFlags): Promise<void> {
  if (!listInputPaths(command, flags).some((path) => path.includes('*'))) return;
  const { expandGlob } = await import('./wildcards.ts');
  const expandArgument = (argument: string | string[]): string | string[] => {
    if (Array.isArray(argument)) return argument.flatMap(expandGlob);
    const matches = expandGlob(argument);
    if (matches.length > 1)
      throw new InputError(
        `${argument} matches ${matches.length} files, but exactly one is expected. Specify its path.`,
      );
    return matches[0];
  };
  for (const name of FILE_FLAGS) flags[name] &&= expandArgument(flags[name]);
  command.processedArgs = command.processedArgs.map(expandArgument);
}

function checkOutputs(name: string, flags: PreflightFlags, inputs: string[]): void {
  const { output = [], report, saveModel, to, json, each, shard } = flags;
  // With --each, the output is a directory.
  const outputPaths = each ? [] : [output].flat();
  const outputs = [outputPaths, report ?? [], saveModel ?? []].flat();
  for (const [index, path] of outputs.entries()) {
    checkOutput(path, inputs);
    if (outputs.slice(0, index).some((previousPath) => isSameFile(previousPath, path))) {
      throw new InputError(
        `Two outputs would go to ${path === '-' ? 'standard output' : path}. Use a distinct path for each.`,
      );
    }
  }
  if (json && report === '-') throw new InputError('--json and --report - both write to standard output. Remove one.');
  if (saveModel === '-') throw new InputError('--save-model needs a file, not standard output.');
  if (GRAPH_OUTPUT_COMMANDS.includes(name) && !to && !shard)
    for (const path of outputPaths) if (!isFigurePath(path)) inferFormatFromPath(path);
  stdoutState.hasFiles = [output, report ?? [], saveModel ?? []].flat().some((path) => path !== '-');
}

/** Runs before every command, so that an invalid output path fails before any computation. */
export async function runPreflightChecks(command: Command): Promise<void> {
  const flags = command.opts<PreflightFlags>();
  await expandFiles(command, flags);
  checkOutputs(command.name(), flags, listInputPaths(command, flags));
  // Node can interrupt logic-solver's synchronous call on SIGINT, but on no other signal.
  if (flags.solver === 'logic-solver') keepDefaultSigterm();
}
