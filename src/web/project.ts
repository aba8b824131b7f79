import type { Role } from '../formats/series/options.ts';
import type { SettingsPatch } from '../present/settings.ts';
import { ATTACHMENTS, filterByRole, getRoleCommands, isAttachmentRole, type ProjectFile } from './file-roles.ts';
import { isApplicable, type Statement } from './knowledge.ts';
import type { Command, InputSource, QueryParameters } from './query.ts';
import { selectSettings } from './settings.ts';

/**
 * One data set with all that the user chose for it. This immutable value is the page's only state: the controls
 * display it, the result is computed from it, and other data start a new one.
 */
export interface Project {
  command: Command;
  /** At least one has the role `data`. */
  files: ProjectFile[];
  /** Only the settings that differ from their defaults. */
  settings: SettingsPatch;
  /** The column roles that the user has overridden. */
  roles: Record<string, Role>;
  statements: Statement[];
  isKnowledgeSetAside: boolean;
}

export function createProject(fields: Pick<Project, 'command' | 'files'> & Partial<Project>): Project {
  return { settings: {}, roles: {}, statements: [], isKnowledgeSetAside: false, ...fields };
}

export function formatProjectName({ files }: Project): string {
  const [firstFile, ...otherFiles] = filterByRole(files, 'data');
  return otherFiles.length > 0 ? `${firstFile.path} and ${otherFiles.length} more` : firstFile.path;
}

/** The number of settings, column roles, statements and attachments. */
export function countChoices({ settings, roles, statements, files }: Project): number {
  const attachments = files.filter(({ role }) => isAttachmentRole(role));
  return Object.keys(settings).length + Object.keys(roles).length + statements.length + attachments.length;
}

function getActiveFiles({ files, command }: Project, isSource: boolean): ProjectFile[] {
  return files.filter(
    ({ role }) =>
      getRoleCommands(role).includes(command) &&
      (!isAttachmentRole(role) || ATTACHMENTS[role].isSource === true) === isSource,
  );
}

export function getInputSource(project: Project): InputSource {
  const { command, settings, roles } = project;
  return {
    kind: command === 'solve' ? 'graph' : 'series',
    files: getActiveFiles(project, true),
    readOptions: selectSettings(settings, command, ['reading']),
    roles,
  };
}

/** The statements that name a variable which is not in `nodes`. Empty if `nodes` is unknown. */
export function findInapplicableStatements({ statements }: Project, nodes?: string[]): Statement[] {
  return nodes ? statements.filter(({ knowledge }) => !isApplicable(knowledge, nodes)) : [];
}

export function getQueryParameters(project: Project, nodes?: string[]): QueryParameters {
  const { command, settings, statements } = project;
  const unusedStatements = project.isKnowledgeSetAside ? statements : findInapplicableStatements(project, nodes);
  // `inputs` is an option of both the reader and the learner.
  const inputs = command === 'solve' ? undefined : settings.inputs;
  return {
    command,
    settings: { ...selectSettings(settings, command, ['question', 'more']), ...(inputs && { inputs }) },
    files: getActiveFiles(project, false).filter(({ role }) => role !== 'future'),
    usedStatements: [...new Set(statements).difference(new Set(unusedStatements))],
    unusedStatements,
  };
}
