import { formatCount } from '../present/format.ts';
import { type Content, markup } from '../report/markup.ts';
import { getElement, revealControl, showSettings } from './controls.ts';
import { patchContent } from './display.ts';
import {
  ATTACHMENT_ROLES,
  FILE_ROLES,
  filterByRole,
  getRoleCommands,
  getRoleLabel,
  type ProjectFile,
} from './file-roles.ts';
import type { Statement } from './knowledge.ts';
import { countChoices, formatProjectName, type Project } from './project.ts';
import type { StoredProject } from './project-store.ts';

const MAX_CHIP_LENGTH = 70;

/** Renders each statement as a button that removes it. */
export function showKnowledge({ statements, isKnowledgeSetAside }: Project, unused: Statement[]): void {
  const unusedStatements = new Set(unused);
  const chips = statements.map((statement, index) => {
    const isUnused = unusedStatements.has(statement);
    const isLong = statement.text.length > MAX_CHIP_LENGTH;
    const text = `${isLong ? `${statement.text.slice(0, MAX_CHIP_LENGTH - 1)}…` : statement.text}${isUnused ? ' (not in use)' : ''}`;
    return markup`<li><button type="button" data-withdraw="${index}"${isUnused && markup` class="unused"`} aria-label="Withdraw: ${text}">${text} ×</button></li>`;
  });
  getElement('choices').innerHTML = markup`${chips}`.text;
  getElement('set-aside').checked = isKnowledgeSetAside;
  (getElement('set-aside').parentElement as HTMLElement).hidden = statements.length === 0;
  getElement('withdraw-all').hidden = statements.length < 2;
}

/** Renders the files of each role as a button that removes them. The box of an attached file is always visible. */
function showAttachments({ files, command }: Project, previousFiles: ProjectFile[] = []): void {
  for (const role of ATTACHMENT_ROLES) {
    const paths = filterByRole(files, role).map(({ path }) => path);
    const container = getElement(`attached-${role}`);
    const isUsed = getRoleCommands(role).includes(command);
    const name = paths.length > 1 ? formatCount(paths.length, 'file') : paths[0];
    if (filterByRole(files, role).some((file) => !previousFiles.includes(file))) revealControl(role);
    container.hidden = !isUsed && paths.length === 0;
    Object.assign(container.querySelector('button') as HTMLElement, {
      hidden: paths.length === 0,
      className: isUsed ? '' : 'unused',
      textContent: `${name}${isUsed ? '' : ' (not used by this question)'} ×`,
      ariaLabel: `Remove ${name}`,
    });
  }
}

function renderFileRow({ path, role }: ProjectFile, index: number, isOnlyData: boolean): Content {
  const options = FILE_ROLES.map(
    (optionRole) =>
      markup`<option value="${optionRole}"${optionRole === role && ' selected'}>${getRoleLabel(optionRole)}</option>`,
  );
  return markup`<tr><th scope="row">${path}</th><td><select data-file="${index}" aria-label="Role of the file ${path}"${isOnlyData && ' disabled'}>${options}</select></td></tr>`;
}

/** Writes `project` to the controls, except for its knowledge. */
export function showProject(project: Project, previousProject?: Project): void {
  const { command, files } = project;
  for (const control of document.querySelectorAll<HTMLElement>('[data-for]'))
    control.hidden = !control.dataset.for?.split(' ').includes(command);
  if (command !== 'solve') getElement('ask').value = command;
  getElement('rate').placeholder = command === 'solve' ? '2' : 'by the evidence';
  showSettings(project.settings, previousProject?.settings);
  showAttachments(project, previousProject?.files);
  if (files === previousProject?.files) return;
  getElement('file-list').hidden = files.length === 1 && files[0].role === 'data';
  const hasOneDataFile = filterByRole(files, 'data').length === 1;
  const rows = files.map((file, index) => renderFileRow(file, index, hasOneDataFile && file.role === 'data'));
  patchContent('files', markup`<div class="table boxed" tabindex="0"><table><tbody>${rows}</tbody></table></div>`.text);
}

/** Selects the example at `index`, or none if it is undefined. */
export function showExample(index?: number): void {
  getElement('example').value = String(index ?? '');
  getElement('save-example').hidden = index === undefined;
}

/** Lists `earlierProjects` to reopen, and offers the choices of `template` for the current data. */
export function showEarlierProjects(earlierProjects: StoredProject[], template?: Project): void {
  const options = earlierProjects.map(({ id, savedAt, project }) => {
    const time = new Date(savedAt).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' });
    return new Option(`${formatProjectName(project)}, ${time}, ${formatCount(countChoices(project), 'choice')}`, id);
  });
  const placeholder = Object.assign(new Option('Return to earlier work', '', true, true), { disabled: true });
  getElement('earlier-projects').replaceChildren(placeholder, ...options);
  getElement('earlier-projects').hidden = options.length === 0;
  getElement('reuse').hidden = !template;
  getElement('reuse').innerHTML = template
    ? markup`New data start from the defaults. <button type="button" class="cure" data-reuse="">Use the settings and knowledge of ${formatProjectName(template)}</button>`
        .text
    : '';
}
