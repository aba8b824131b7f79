import { formatCommandLine, patchToFlags, type SettingsPatch } from '../present/settings.ts';
import type { AnalysisParameters } from './analyses.ts';
import { ATTACHMENT_ROLES, type FileRole, filterByRole, type ProjectFile } from './file-roles.ts';
import { buildKnowledgeArguments } from './knowledge.ts';
import { type DisplayedResult, isSeriesOutcome, MAX_LISTED_GRAPHS } from './query.ts';

export const MODEL_FILE = 'model.json';
/** The options of `learn` that `validate` and `forecast` do not have. */
const LEARN_ONLY_KEYS = {
  validate: ['method', 'bootstrap', 'labels'],
  forecast: ['inputs', 'regime', 'interventions'],
};

const getPaths = (files: ProjectFile[], role: FileRole): string[] =>
  filterByRole(files, role).map(({ path }) => path.replace(/^-/, './-'));

/** The data files and the options, without `omittedKeys`. */
function buildArguments(files: ProjectFile[], settings: SettingsPatch, omittedKeys: string[] = []): string[] {
  const options = [
    ...Object.entries(settings),
    ...ATTACHMENT_ROLES.map((role) => [role, getPaths(files, role)] as const),
  ];
  return [
    ...getPaths(files, 'graph'),
    ...getPaths(files, 'data'),
    ...patchToFlags(Object.fromEntries(options.filter(([key]) => key !== 'graph' && !omittedKeys.includes(key)))),
  ];
}

const getReadSettings = ({ source }: DisplayedResult): SettingsPatch => ({
  ...source.readOptions,
  role: Object.entries(source.roles).map((pair) => pair.join('=')),
});

/** The arguments and the standard input of the command that reproduces the result from the same files. */
export function buildCommand(
  displayed: DisplayedResult,
  omittedKeys?: string[],
): { command: string[]; input?: string } {
  const { query, outcome, source } = displayed;
  const isTruncated = !isSeriesOutcome(outcome) && outcome.solveResult.status === 'limit' && !outcome.edges;
  const settings = {
    ...getReadSettings(displayed),
    ...query.settings,
    limit: isTruncated ? MAX_LISTED_GRAPHS : undefined,
  };
  const { flags, input } = buildKnowledgeArguments(query.usedStatements);
  const name = 'edges' in outcome && outcome.edges ? 'edges' : query.command;
  return {
    command: [name, ...buildArguments([...source.files, ...query.files], settings, omittedKeys), ...flags],
    input,
  };
}

/** The shell commands that reproduce an analysis of a series. */
export function formatAnalysisCommands(
  displayed: DisplayedResult,
  { name, settings, files }: AnalysisParameters,
): string {
  if (name === 'validation') {
    const { command, input } = buildCommand(displayed, LEARN_ONLY_KEYS.validate);
    return formatCommandLine(command.with(0, 'validate'), input);
  }
  const { command, input } = buildCommand(displayed);
  const analysisArguments =
    name === 'forecast'
      ? buildArguments(
          [...displayed.source.files, ...files],
          { ...getReadSettings(displayed), ...settings },
          LEARN_ONLY_KEYS.forecast,
        )
      : buildArguments(files, settings);
  return [
    formatCommandLine([...command, '--save-model', MODEL_FILE], input),
    formatCommandLine([name, MODEL_FILE, ...analysisArguments]),
  ].join('\n');
}
