import type { Command } from 'commander';
import { collectValues, createJsonOption, createReportOption, parseFraction } from '../options.ts';
import { addModelOptions, addSearchOptions, createLabelsOption } from './series.ts';

export function addGroupCommand(program: Command): void {
  addSearchOptions(
    addModelOptions(
      program.command('group').description("one graph for many subjects, each one's coefficients, and tests"),
    ),
  )
    .option('--participants <file>', 'a table of the subjects, such as participants.tsv')
    .option('--by <column>', 'its group column: test which edges differ between two groups')
    .option('--compare <names>', 'those two groups, the reference first (default: the only two)', collectValues)
    .option('--fdr <share>', 'the false discovery rate (default: 0.05)', parseFraction)
    .option(
      '-o, --output <file>',
      "write each subject's coefficients (.csv) or the figure (.svg); may be repeated",
      collectValues,
    )
    .addOption(createReportOption())
    .addOption(createLabelsOption())
    .addOption(createJsonOption())
    .action(async (paths, flags) => (await import('../actions/group.ts')).runGroup(paths, flags));
}
