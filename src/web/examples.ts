import type { SettingsPatch } from '../present/settings.ts';
import type { Project } from './project.ts';
import type { Command } from './query.ts';

interface Example {
  title: string;
  /** In `examples/`. */
  file: string;
  command: Command;
  settings?: SettingsPatch;
}

export const EXAMPLES: Example[] = [
  { title: '5 nodes, many answers', file: 'measured.json', command: 'solve' },
  { title: 'A time series of 5 variables', file: 'series.csv', command: 'learn' },
  { title: 'A cycle that seems reversed', file: 'cycle.txt', command: 'solve' },
  { title: '8 nodes, measured with errors', file: 'with-errors.txt', command: 'solve', settings: { nearest: true } },
  { title: '12 nodes at rate 3', file: 'rate-3.txt', command: 'solve', settings: { rate: ['3'] } },
  { title: '35 nodes, 123 edges', file: 'large.txt', command: 'solve' },
];

/** Set by the build: the text of each example. */
declare const EXAMPLE_TEXTS: Record<string, string>;

export function readExample(index: number): Pick<Project, 'command' | 'files' | 'settings'> {
  const { file: path, command, settings = {} } = EXAMPLES[index];
  return { command, settings, files: [{ path, role: 'data', file: new Blob([EXAMPLE_TEXTS[path]]) }] };
}
