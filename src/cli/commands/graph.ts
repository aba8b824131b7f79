import { type Command, Option } from 'commander';
import { GRAPH_FORMATS } from '../../formats/graph/catalog.ts';
import {
  collectValues,
  createJsonOption,
  createSeedOption,
  createTransposeOption,
  parseFraction,
  parseNumber,
} from '../options.ts';

const importActions = (): Promise<typeof import('../actions/graph.ts')> => import('../actions/graph.ts');

function addOutputOptions(command: Command): Command {
  return command
    .addOption(new Option('--to <format>', 'the format to write (default: text)').choices(GRAPH_FORMATS))
    .option('-o, --output <file>', 'write to a file, in the format of its extension or of --to; .svg is a figure')
    .option('--lossy', 'omit the edges that the format cannot represent, instead of failing')
    .addOption(createJsonOption());
}

export function addGraphCommands(program: Command): void {
  addOutputOptions(
    program
      .command('generate')
      .description('generate a random system graph: a ring with extra edges')
      .requiredOption('-n, --nodes <n>', 'the number of nodes', parseNumber)
      .option(
        '--density <share>',
        'the fraction of the n² possible edges, as 0.1 or 10% (default: 1.5 edges a node)',
        parseFraction,
      )
      .addOption(createSeedOption()),
  ).action(async (flags) => (await importActions()).runGenerate(flags));

  addOutputOptions(
    program
      .command('undersample')
      .description('show the measured graph that a system graph gives')
      .argument('<graph>', 'the system graph; - is standard input')
      .option('--rate <n>', 'system steps between samples (default: 2)', parseNumber)
      .option(
        '--intervened <node>',
        'a node that is set from outside, so no edge into it acts; repeatable',
        collectValues,
      )
      .addOption(createTransposeOption()),
  ).action(async (path, flags) => (await importActions()).runUndersample(path, flags));

  addOutputOptions(
    program
      .command('convert')
      .description('convert a graph file to another format')
      .argument('<file>', 'a graph in any format; - is standard input')
      .addOption(new Option('--from <format>', 'the format to read (default: detected)').choices(GRAPH_FORMATS))
      .option('--pick <n>', '1-based index of the graph to read from a file of several', parseNumber)
      .addOption(createTransposeOption()),
  ).action(async (path, flags) => (await importActions()).runConvert(path, flags));
}
