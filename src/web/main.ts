import { InputError } from '../core/errors.ts';
import type { Role } from '../formats/series/options.ts';
import { VERBS, type Verb } from '../present/assumptions.ts';
import { installSteppers } from '../report/stepper.ts';
import type { AnalysisName } from './analyses.ts';
import { buildControls, getControlId, getElement, revealControl } from './controls.ts';
import { findTables, readDroppedDirectories } from './directories.ts';
import { scrollToResult, showMessage } from './display.ts';
import { EXAMPLES } from './examples.ts';
import { ATTACHMENT_ROLES, type AttachmentRole, type FileRole } from './file-roles.ts';
import { getClickedEdge, highlightHoveredEdge } from './hit-testing.ts';
import type { Project } from './project.ts';
import { applyRemedy, setColumnRole, setFileRole, setSetting } from './project-edits.ts';
import type { Command, NamedFile } from './query.ts';
import { CONTROLS } from './settings.ts';
import { Workspace } from './workspace.ts';

const workspace = new Workspace();
let pendingActionCount = 0;

/** Marks the result as busy until `action` settles, and displays its error. */
async function trackAction(action: Promise<void>): Promise<void> {
  pendingActionCount++;
  getElement('result').ariaBusy = 'true';
  try {
    await action;
  } catch (error) {
    if (!(error instanceof InputError)) console.error(error);
    showMessage('error', error instanceof InputError ? error.message : `Internal error: ${error}`);
  }
  getElement('result').ariaBusy = String(--pendingActionCount > 0);
}

const editProject = (edit: (project: Project) => Project): Promise<void> => trackAction(workspace.editProject(edit));

/** Calls `handleChange` with the state of the changed control at the time of the event. */
function bindChange(
  id: string,
  handleChange: (control: Pick<HTMLInputElement, 'value' | 'checked' | 'type' | 'dataset'>) => Promise<void>,
): void {
  getElement(id).onchange = ({ target }) => {
    const { value, checked, type, dataset } = target as HTMLInputElement;
    void trackAction(handleChange({ value, checked, type, dataset }));
  };
}

function bindFileInput(id: string, openFiles: (files: NamedFile[]) => Promise<void>): void {
  const input = getElement(id);
  input.onchange = () => {
    const files = [...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    // Otherwise selecting the same file again, after editing it, would fire no change event.
    input.value = '';
    if (files.length > 0) void trackAction(openFiles(files));
  };
}

async function openDirectory(files: NamedFile[]): Promise<void> {
  const tables = findTables(files);
  if (tables.length === 0)
    throw new InputError('The directory contains no time series file, such as .csv, .tsv or .npy.');
  await workspace.openFiles('series', tables);
}

function handleEdgeClick(event: MouseEvent): void {
  const clickedElement = (event.target as Element).closest<HTMLElement>('[data-choice]') ?? getClickedEdge(event);
  if (!clickedElement) return;
  const { choice, kind, edge = '' } = clickedElement.dataset;
  const isRemoval = clickedElement.ariaPressed === 'true' || kind === 'required' || kind === 'forbidden';
  const verb = (choice as Verb | undefined) ?? (getElement('click-requires').checked ? 'require' : 'forbid');
  void trackAction(workspace.setEdgeConstraint(edge.split(','), isRemoval ? undefined : verb));
}

/** Delegated click handler for the buttons inside results and messages. */
function handleButtonClick({ target }: MouseEvent): void {
  const { cure, setting, download, analysis, reuse, unusedFile, detach, withdraw } = (target as HTMLElement).dataset;
  if (cure) void editProject((project) => applyRemedy(project, JSON.parse(cure)));
  if (unusedFile) void editProject((project) => setFileRole(project, Number(unusedFile), 'unused'));
  if (setting) revealControl(setting).focus();
  if (download) void trackAction(workspace.downloadArtifact(download));
  if (analysis) void trackAction(workspace.runAnalysis(analysis as AnalysisName));
  if (reuse !== undefined) void trackAction(workspace.reuseTemplate());
  if (detach) {
    getElement(getControlId(detach)).focus();
    void trackAction(workspace.attachFiles(detach as AttachmentRole, []));
  }
  if (withdraw === undefined) return;
  getElement('choices').focus();
  void trackAction(workspace.removeStatement(withdraw === 'all' ? undefined : Number(withdraw)));
}

/** Prevents the browser from navigating to a file that is dropped outside the file inputs. */
function handleDrop(event: DragEvent): void {
  const directoryFiles = event.type === 'drop' ? readDroppedDirectories(event) : undefined;
  if (!directoryFiles && (event.target as Element).matches('[type="file"]')) return;
  event.preventDefault();
  const rejectDirectory = (error: Error): never => {
    throw new InputError(`Cannot read the directory: ${error.message}`);
  };
  if (directoryFiles) void trackAction(directoryFiles.then(openDirectory, rejectDirectory));
  else if (event.type === 'drop')
    showMessage('error', 'Drop the file on a box, such as “Time series” or “Open project”, to say what it is.');
}

buildControls();
getElement('example').append(...EXAMPLES.map(({ title }, index) => new Option(title, String(index))));
bindChange('example', ({ value }) => workspace.openExample(Number(value)));
bindChange('earlier-projects', ({ value }) => workspace.restoreProject(value));
bindFileInput('series-file', (files) => workspace.openFiles('series', files));
bindFileInput('series-directory', openDirectory);
bindFileInput('graph-file', (files) => workspace.openFiles('graph', files));
bindFileInput('project-file', ([file]) => workspace.openProjectFile(file));
bindFileInput('knowledge-file', ([file]) => workspace.openKnowledge(file));
for (const role of ATTACHMENT_ROLES) bindFileInput(getControlId(role), (files) => workspace.attachFiles(role, files));
for (const { key } of CONTROLS)
  bindChange(getControlId(key), ({ type, checked, value }) =>
    workspace.editProject((project) => setSetting(project, key, type === 'checkbox' ? checked : value)),
  );
bindChange('ask', ({ value }) => workspace.editProject((project) => ({ ...project, command: value as Command })));
bindChange('set-aside', ({ checked }) =>
  workspace.editProject((project) => ({ ...project, isKnowledgeSetAside: checked })),
);
bindChange('table', ({ dataset, value }) =>
  workspace.editProject((project) => setColumnRole(project, dataset.column as string, value as Role)),
);
bindChange('files', ({ dataset, value }) =>
  workspace.editProject((project) => setFileRole(project, Number(dataset.file), value as FileRole)),
);
getElement('preview').ontoggle = () => trackAction(workspace.pipeline.updatePreview());
getElement('again').onclick = () => trackAction(workspace.rerunCancelledTask());
getElement('clear-storage').onclick = () => trackAction(workspace.clearStorage());
getElement('cancel').onclick = () => workspace.pipeline.cancelTask();
getElement('headline').onclick = scrollToResult;
getElement('result').onclick = handleEdgeClick;
getElement('result').onpointermove = highlightHoveredEdge;
getElement('result').onpointerdown = highlightHoveredEdge;
for (const verb of VERBS)
  getElement(verb).onclick = () =>
    trackAction(workspace.setEdgeConstraint([getElement('from').value, getElement('to').value], verb));
addEventListener('click', handleButtonClick);
addEventListener('keydown', ({ key }) => key === 'Escape' && workspace.pipeline.cancelTask());
addEventListener('dragover', handleDrop);
addEventListener('drop', handleDrop);
installSteppers();
void trackAction(workspace.restoreProject());
