import type { Command } from 'commander';
import { parseNumber } from '../options.ts';

export function addUiCommand(program: Command): void {
  program
    .command('ui')
    .description('serve the web page on the loopback interface only')
    .option('--port <n>', 'the port to listen on (default: any free port)', parseNumber)
    .action(async (flags) => (await import('../actions/ui.ts')).runUi(flags));
}
