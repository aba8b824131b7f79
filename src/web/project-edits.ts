// Each function returns a changed copy of a project.
import { createWildcardMatcher } from '../core/knowledge/node-resolver.ts';
import type { Role } from '../formats/series/options.ts';
import type { SettingsPatch } from '../present/settings.ts';
import { addFiles, type FileRole, filterByRole, isAttachmentRole, type ProjectFile } from './file-roles.ts';
import type { Project } from './project.ts';
import { CONTROLS, getSetting, parseSettingValue } from './settings.ts';

/** The settings that give a role to the columns that they name. */
const ROLE_SETTINGS = ['exclude', 'inputs', 'time', 'subject', 'regime'];

const toList = (value: SettingsPatch[string]): string[] => [value ?? []].flat().map(String);

/** Removes the columns that `isSelected` from the overridden roles and from every setting in ROLE_SETTINGS. */
function clearRoles(project: Project, isSelected: (column: string) => boolean): Project {
  const settings = Object.entries(project.settings).flatMap(([key, value]) => {
    if (!ROLE_SETTINGS.includes(key)) return [[key, value]];
    const names = toList(value).filter((name) => name === 'none' || !isSelected(name));
    return names.length > 0 ? [[key, Array.isArray(value) ? names : value]] : [];
  });
  const roles = Object.entries(project.roles).filter(([column]) => !isSelected(column));
  return { ...project, settings: Object.fromEntries(settings), roles: Object.fromEntries(roles) };
}

/** Sets one setting from a control's text or a remedy's value. The last role given to a column replaces any other. */
export function setSetting(project: Project, key: string, input: SettingsPatch[string]): Project {
  const control = CONTROLS.find((candidate) => candidate.key === key);
  if (!control) return project;
  const value = parseSettingValue(control, input);
  const previousNames = toList(project.settings[key]);
  const matchers = toList(value)
    .filter((name) => !previousNames.includes(name))
    .map(createWildcardMatcher);
  let clearedProject = project;
  if (ROLE_SETTINGS.includes(key))
    clearedProject = clearRoles(project, (column) => matchers.some((isMatch) => isMatch(column)));
  // `columns` selects among all columns, so it replaces every override that includes or excludes one.
  else if (key === 'columns' && value)
    clearedProject = clearRoles(project, (column) => ['variable', 'bookkeeping'].includes(project.roles[column]));
  const { [key]: _, ...settings } = clearedProject.settings;
  return { ...clearedProject, settings: value === undefined ? settings : { ...settings, [key]: value } };
}

export function setColumnRole(project: Project, column: string, role: Role): Project {
  const clearedProject = clearRoles(project, (name) => name === column);
  // The result states its inputs as an assumption only if the setting names them.
  if (role === 'input')
    return setSetting(clearedProject, 'inputs', [...toList(clearedProject.settings.inputs), column]);
  return { ...clearedProject, roles: { ...clearedProject.roles, [column]: role } };
}

/** Replaces the files of `role`. */
export function setAttachments(project: Project, role: FileRole, files: ProjectFile[]): Project {
  const otherFiles = project.files.filter((file) => file.role !== role);
  const nextProject = { ...project, files: addFiles(otherFiles, files) };
  return role === 'participants' && files.length === 0
    ? applyRemedy(nextProject, { by: null, compare: null })
    : nextProject;
}

export function setFileRole(project: Project, index: number, role: FileRole): Project {
  const changedFile = { ...project.files[index], role };
  const retainedFiles = new Set(addFiles(project.files.toSpliced(index, 1), [changedFile]));
  const files = project.files
    .with(index, changedFile)
    .map((file): ProjectFile => (retainedFiles.has(file) ? file : { ...file, role: 'unused' }));
  return { ...project, files };
}

function applyRemedyOption(project: Project, [key, value]: [string, SettingsPatch[string]]): Project {
  if (key === 'knowledge') return { ...project, isKnowledgeSetAside: value === null };
  if (isAttachmentRole(key)) return value === null ? setAttachments(project, key, []) : project;
  if (key === 'role') {
    const [, column, role] = /^(.*)=(\w+)$/s.exec(String(value)) ?? [];
    return role ? setColumnRole(project, column, role as Role) : project;
  }
  const isAppended = getSetting(key).isAppendable && value !== null;
  return setSetting(project, key, isAppended ? [...new Set([project.settings[key], value].flatMap(toList))] : value);
}

export function applyRemedy(project: Project, patch: SettingsPatch): Project {
  return Object.entries(patch).reduce(applyRemedyOption, project);
}

/** The data of `project`, with the choices of `template`. An attachment of `project` takes precedence. */
export function reuseChoices(project: Project, template: Project): Project {
  const attachments = template.files.filter(
    ({ role }) => isAttachmentRole(role) && filterByRole(project.files, role).length === 0,
  );
  const isSameKind = (project.command === 'solve') === (template.command === 'solve');
  return {
    ...template,
    command: isSameKind ? template.command : project.command,
    files: [...project.files, ...attachments],
  };
}
