import { type Command, Option } from 'commander';
import { OPTIMISATIONS } from '../../../solvers/backtrack/optimisations.ts';
import { addBatchDispatch } from '../batch/dispatch.ts';
import {
  addKnowledgeOptions,
  collectValues,
  createEachOption,
  createInterventionsOption,
  createJobsOption,
  createJsonOption,
  createReportOption,
  createSeedOption,
  createShardOption,
  createSolverOption,
  createTimeoutOption,
  createTransposeOption,
  parseNumber,
} from '../options.ts';

function createProblemCommand(program: Command, name: string, description: string): Command {
  const command = program
    .command(name)
    .description(description)
    .argument('<measured...>', 'measured graphs of one system, in any format; - is standard input')
    .option(
      '-r, --rate <rate>',
      'system steps between samples, as 3 or 2..5; one for all graphs or one each, as 2,3 (default: 2)',
      collectValues,
    );
  return addKnowledgeOptions(command)
    .option('--ignore-bidirected', 'match directed edges only')
    .option('--hidden-causes', 'allow that a measured bidirected edge comes from a latent confounder')
    .addOption(createInterventionsOption())
    .addOption(createTransposeOption())
    .option('--no-narrow', 'skip constraint propagation before solving; the equivalence class is the same')
    .addOption(createTimeoutOption())
    .addOption(createJsonOption());
}

function createClassCommand(program: Command, name: string, description: string): Command {
  return createProblemCommand(program, name, description)
    .option('--nearest', 'find the best-fitting graphs, for a measured graph with errors')
    .option('--within <cost>', 'with --nearest: also those that cost up to this much more than the best', parseNumber)
    .option('--effort <n>', 'work budget, the same on every machine; 1 is a few seconds', parseNumber)
    .addOption(createSolverOption())
    .addOption(
      new Option('--without <names...>', 'optimisations of --solver backtrack to disable').choices(OPTIMISATIONS),
    )
    .addOption(createSeedOption())
    .addOption(createJobsOption());
}

export function addClassCommands(program: Command): void {
  createClassCommand(program, 'solve', 'list the equivalence class: every system graph that gives the measured graph')
    .option('--limit <n>', 'list at most this many graphs; 0 lists all (default: 1000)', parseNumber)
    .option('--first', 'stop at the first verified graph, without checking for others')
    .option('--minimal', 'list only the graphs from which no edges can be removed')
    .option('--check', 'cross-check with the other engine, run to completion')
    .option('--no-check', 'do not cross-check')
    .option('-o, --output <file>', 'write the graphs in the format of the extension; .svg is a figure')
    .addOption(createReportOption())
    .addOption(createEachOption())
    .addOption(createShardOption())
    .action(
      addBatchDispatch('solve', async (paths, flags) => (await import('../actions/solve.ts')).runSolve(paths, flags)),
    );

  createClassCommand(program, 'edges', 'show which edges are in all, some or none of the graphs')
    .option('--no-shares', "skip counting each edge's frequency in the equivalence class")
    .option('-o, --output <file.svg>', 'draw the edges as a figure')
    .addOption(createReportOption())
    .action(async (paths, flags) => (await import('../actions/summarize.ts')).runEdges(paths, flags));

  createClassCommand(program, 'count', 'count the graphs of the equivalence class without listing them')
    .addOption(createShardOption())
    .option('-o, --output <file.json>', 'write the result as JSON')
    .action(
      addBatchDispatch('count', async (paths, flags) =>
        (await import('../actions/summarize.ts')).runCount(paths, flags),
      ),
    );

  createProblemCommand(program, 'cnf', 'write the formula as DIMACS')
    .option('-o, --output <file>', 'write to a file')
    .action(async (paths, flags) => (await import('../actions/cnf.ts')).runCnf(paths, flags));

  program
    .command('merge')
    .description('merge the results of --shard or --each')
    .argument('<results...>', 'JSON files, or directories of them')
    .addOption(createJsonOption())
    .action(async (paths, flags) => (await import('../batch/merge.ts')).runMerge(paths, flags));
}
