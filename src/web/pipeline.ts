import { formatCount, formatList } from '../present/format.ts';
import type { Layout } from '../report/layout.ts';
import { markup } from '../report/markup.ts';
import {
  ANALYSES,
  type AnalysisName,
  type AnalysisParameters,
  type DisplayedAnalysis,
  getAnalysisParameters,
} from './analyses.ts';
import { getElement } from './controls.ts';
import { patchContent, showMessage, showNodeOptions, showProgress, showResult, showStatus } from './display.ts';
import { FILE_ROLES, filterByRole, getRoleLabel } from './file-roles.ts';
import { formatProjectName, getInputSource, getQueryParameters, type Project } from './project.ts';
import { showKnowledge } from './project-view.ts';
import type { TaskInput, TaskName, TaskOutput } from './protocol.ts';
import { type DisplayedResult, getDataNodes, type InputSource, type QueryParameters } from './query.ts';
import { TaskRunner } from './task-runner.ts';

type LoadedData = TaskOutput<'read'> & { source: InputSource; nodes: string[] };

const blobIds = new WeakMap<Blob, number>();
let blobCount = 0;

/** A string that is equal for equal values. Blobs are compared by identity. */
function serializeInputs(inputs: unknown): string {
  return JSON.stringify(inputs, (_, value) => {
    if (!(value instanceof Blob)) return value;
    if (!blobIds.has(value)) blobIds.set(value, blobCount++);
    return blobIds.get(value);
  });
}

/** Caches the last output of a computation by its inputs. */
class Stage<Output> {
  private key?: string;
  output?: Promise<Output | undefined>;

  compute(inputs: unknown, computeOutput: () => Promise<Output | undefined>): Promise<Output | undefined> {
    const key = serializeInputs(inputs);
    if (!this.output || key !== this.key) {
      this.key = key;
      this.output = computeOutput();
    }
    return this.output;
  }

  reset(): void {
    this.output = undefined;
  }
}

function describeData(project: Project, { nodes, notes }: LoadedData): string {
  const name = formatProjectName(project);
  const otherFiles = FILE_ROLES.flatMap((role) => {
    const paths = filterByRole(project.files, role).map(({ path }) => path);
    return role === 'data' || paths.length === 0 ? [] : `${getRoleLabel(role)}: ${formatList(paths)}.`;
  });
  const ownNotes = notes.map((note) => note.replace(`${name}: `, ''));
  return [`${name}: ${formatCount(nodes.length, 'variable')}.`, ...ownNotes, ...otherFiles].join(' ');
}

/**
 * Computes and displays what follows from a project: its data, then the result, then the requested analyses. A stage
 * runs only if its inputs have changed, and then discards the outputs of the later stages.
 */
export class Pipeline {
  private readonly runner = new TaskRunner();
  /** The preview has a separate worker, so that opening it cancels no task. */
  private readonly previewRunner = new TaskRunner();
  private readonly readStage = new Stage<LoadedData>();
  private readonly resultStage = new Stage<DisplayedResult>();
  /** One for each analysis that was requested for the current result. */
  private readonly analysisStages = new Map<AnalysisName, Stage<DisplayedAnalysis>>();
  private project?: Project;
  private latestTask?: { isCancelled: boolean };
  /** The last result, whose layout a change of the knowledge alone keeps. */
  private lastLayout?: { key: string; layout?: Layout };
  /** The variables, once the data are read. */
  nodes?: string[];
  displayed?: DisplayedResult;
  readonly analyses = new Map<AnalysisName, DisplayedAnalysis>();

  /** Resolves to undefined on an error, if cancelled, or if a later call supersedes this one. */
  async update(project: Project): Promise<DisplayedResult | undefined> {
    this.project = project;
    const source = getInputSource(project);
    const reading = this.readStage.compute(source, () => this.readData(source));
    if (!this.nodes) showKnowledge(project, getQueryParameters(project).unusedStatements);
    const loaded = await reading;
    if (!loaded || project !== this.project) return undefined;
    const parameters = getQueryParameters(project, loaded.nodes);
    showMessage('loaded', describeData(project, loaded));
    showKnowledge(project, parameters.unusedStatements);
    const displayed = await this.resultStage.compute(parameters, () => this.computeResult(loaded, parameters));
    if (!displayed || project !== this.project) return undefined;
    for (const [name, stage] of this.analysisStages) {
      const analysisParameters = getAnalysisParameters(project, name);
      await stage.compute(analysisParameters, () => this.computeAnalysis(displayed, analysisParameters));
      if (project !== this.project) return undefined;
    }
    return displayed;
  }

  /** Discards the output of the stage that was cancelled. */
  resetIncompleteStage(): void {
    (this.nodes ? this.resultStage : this.readStage).reset();
  }

  async waitForNodes(): Promise<string[] | undefined> {
    return (await this.readStage.output)?.nodes;
  }

  /** Waits for the result, and then runs the analysis `name` on it. */
  async requestAnalysis(name: AnalysisName): Promise<void> {
    const { project } = this;
    if (!project || !(await this.update(project))) return;
    this.analysisStages.set(name, new Stage());
    await this.update(project);
    if (this.analyses.has(name)) getElement(name).scrollIntoView();
  }

  /** Re-reads the table if the preview is expanded. */
  async updatePreview(): Promise<void> {
    const source = this.project && getInputSource(this.project);
    if (source?.kind !== 'series' || !getElement<HTMLDetailsElement>('preview').open) return;
    // The `read` task already reports the error for a file without a table.
    const html = await this.previewRunner.run('preview', source).catch(() => '');
    if (html !== undefined) patchContent('table', html);
  }

  async cancelTask(): Promise<void> {
    if (this.latestTask) this.latestTask.isCancelled = true;
    await this.runner.cancel();
  }

  private async readData(source: InputSource): Promise<LoadedData | undefined> {
    this.nodes = this.lastLayout = undefined;
    this.resultStage.reset();
    this.setDisplayed();
    showMessage('loaded');
    showNodeOptions([]);
    showResult('');
    const previewing = this.updatePreview();
    const output = await this.runTask('read', source, 'Reading');
    if (!output) {
      // A read error can often be fixed by changing a column's role.
      if (!getElement('error').hidden) getElement<HTMLDetailsElement>('preview').open = true;
      await previewing;
      return undefined;
    }
    this.nodes = getDataNodes(output.data);
    showNodeOptions(this.nodes);
    return { ...output, source, nodes: this.nodes };
  }

  private async computeResult(
    { data, source, notes }: LoadedData,
    parameters: QueryParameters,
  ): Promise<DisplayedResult | undefined> {
    this.setDisplayed();
    const layoutKey = serializeInputs([parameters.command, parameters.settings, parameters.files]);
    const query = {
      ...parameters,
      data,
      layout: layoutKey === this.lastLayout?.key ? this.lastLayout.layout : undefined,
    };
    const output = await this.runTask('runQuery', query, data.kind === 'graph' ? 'Solving' : 'Learning');
    if (!output) return undefined;
    const { html, layout, ...outcome } = output;
    this.lastLayout = { key: layoutKey, layout };
    this.setDisplayed({ query: { ...query, layout }, outcome, source, notes });
    showResult(html);
    return this.displayed;
  }

  private async computeAnalysis(
    { query, outcome }: DisplayedResult,
    parameters: AnalysisParameters,
  ): Promise<DisplayedAnalysis | undefined> {
    const { name } = parameters;
    this.removeAnalysis(name);
    const html = await this.runTask('runAnalysis', { ...parameters, query, outcome }, ANALYSES[name].statusLabel);
    if (html === undefined) return undefined;
    this.analyses.set(name, { ...parameters, html, isCancelled: this.latestTask?.isCancelled === true });
    getElement(name).innerHTML = html;
    return this.analyses.get(name);
  }

  private removeAnalysis(name: AnalysisName): void {
    this.analyses.delete(name);
    getElement(name).replaceChildren();
  }

  /** Without `displayed`, marks the result on the screen as outdated and disables its downloads. */
  private setDisplayed(displayed?: DisplayedResult): void {
    this.displayed = displayed;
    for (const button of document.querySelectorAll<HTMLButtonElement>('[data-requires-result]'))
      button.disabled = !displayed;
    if (displayed) return;
    getElement('result').classList.add('outdated');
    getElement('headline').hidden = true;
    for (const name of this.analyses.keys()) this.removeAnalysis(name);
    this.analysisStages.clear();
  }

  /** If `message` is about one of several files, adds a button that leaves that file out. */
  private showTaskError(message: string): void {
    const files = this.project?.files ?? [];
    const index = files.findIndex(
      ({ path, role }) => role !== 'unused' && [':', ','].some((mark) => message.startsWith(path + mark)),
    );
    const canLeaveOut = filterByRole(files.toSpliced(index, 1), 'data').length > 0 && index >= 0;
    showMessage(
      'error',
      message,
      canLeaveOut &&
        markup` <button type="button" class="cure" data-unused-file="${index}">Leave out this file</button>`,
    );
  }

  /** Runs a task and updates the status bar. Returns undefined on failure, if cancelled without a result, or if superseded. */
  private async runTask<Name extends TaskName>(
    task: Name,
    input: TaskInput<Name>,
    statusLabel: string,
  ): Promise<TaskOutput<Name> | undefined> {
    const taskState = { isCancelled: false };
    this.latestTask = taskState;
    const startTime = performance.now();
    showMessage('error');
    showStatus(`${statusLabel}…`, 'busy');
    const output = await this.runner
      .run(task, input, { onProgress: showProgress, onInterim: showResult })
      .catch((error: Error) => void this.showTaskError(error.message));
    if (this.latestTask !== taskState) return undefined;
    // The result on the screen belongs to an earlier query.
    if (task === 'runQuery' && !output) showResult('');
    const seconds = ((performance.now() - startTime) / 1000).toFixed(2);
    const statusText = taskState.isCancelled ? `Cancelled after ${seconds} s.` : output ? `Done in ${seconds} s.` : '';
    showStatus(statusText, taskState.isCancelled && task !== 'runAnalysis' ? 'retryable' : 'done');
    return output;
  }
}
