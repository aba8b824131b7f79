// Describes commands by their commander declarations, for the bridge and for the generated Python and R functions.

import { type Argument, Command, type Option } from 'commander';
import { addAnswerCommands } from '../cli/commands/answers.ts';
import { addClassCommands } from '../cli/commands/class.ts';
import { addGroupCommand } from '../cli/commands/group.ts';
import { addSeriesCommands } from '../cli/commands/series.ts';
import { parseFraction, parseNumber } from '../cli/options.ts';

/** `input` is a file to read or its content; `path` is a file to write. */
export type OptionKind = 'boolean' | 'number' | 'text' | 'mapping' | 'edge' | 'input' | 'path';

export interface OptionSchema {
  /** In snake case, as Python and R spell it. */
  name: string;
  kind: OptionKind;
  description: string;
  isRepeatable: boolean;
  choices?: string[];
  /** A boolean option may have either flag, or both. */
  flag?: string;
  negatedFlag?: string;
}

export interface CommandSchema {
  name: string;
  description: string;
  /** The names of the positional arguments, each of which is one or more input files. */
  argumentNames: string[];
  options: OptionSchema[];
  hasFigure: boolean;
}

/** These control where the command prints or stores its result, which the bindings return instead. */
const EXCLUDED_FLAGS = ['--json', '--output', '--each', '--shard'];

function getOptionKind({ flags, required, optional, parseArg }: Option): OptionKind {
  if (!required && !optional) return 'boolean';
  if (parseArg === parseNumber || parseArg === parseFraction) return 'number';
  if (flags.includes('=')) return 'mapping';
  if (flags.includes('<edge>')) return 'edge';
  if (/<file\.\w+>/.test(flags)) return 'path';
  return flags.includes('<file') ? 'input' : 'text';
}

/** `variants` are the declarations of one option: `--name`, `--no-name` or both. */
function describeOption(name: string, variants: Option[]): OptionSchema {
  const [positive, negative] = [false, true].map((isNegated) => variants.find(({ negate }) => negate === isNegated));
  const option = positive ?? variants[0];
  return {
    name: name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    kind: getOptionKind(option),
    description: [positive?.description, negative && `if false, ${negative.description}`].filter(Boolean).join('; '),
    // By convention, a parser that accumulates repeated values is named `collect…`.
    isRepeatable: option.variadic || (option.parseArg?.name.startsWith('collect') ?? false),
    choices: option.argChoices,
    flag: positive?.long,
    negatedFlag: negative?.long,
  };
}

export function describeCommand(name: string): CommandSchema {
  const program = new Command();
  for (const addCommands of [addClassCommands, addSeriesCommands, addGroupCommand, addAnswerCommands])
    addCommands(program);
  const command = program.commands.find((candidate) => candidate.name() === name) as Command;
  const options = command.options.filter(({ long = '', hidden }) => !hidden && !EXCLUDED_FLAGS.includes(long));
  return {
    name,
    description: command.description(),
    argumentNames: command.registeredArguments.map((argument: Argument) => argument.name()),
    options: [...Map.groupBy(options, (option) => option.attributeName())].map((entry) => describeOption(...entry)),
    hasFigure: command.options.some(
      ({ long, flags, description }) => long === '--output' && `${flags} ${description}`.includes('.svg'),
    ),
  };
}
