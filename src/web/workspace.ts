import { InputError } from '../core/errors.ts';
import type { Edge } from '../core/graph.ts';
import type { Verb } from '../present/assumptions.ts';
import type { AnalysisName } from './analyses.ts';
import { getElement } from './controls.ts';
import { patchContent, scrollToResult } from './display.ts';
import { downloadResult, saveFile } from './downloads.ts';
import { readExample } from './examples.ts';
import { type AttachmentRole, addFiles, filterByRole, getRoleCommands, type ProjectFile } from './file-roles.ts';
import { mergeFileStatements, setEdgeStatement } from './knowledge.ts';
import { Pipeline } from './pipeline.ts';
import { countChoices, createProject, findInapplicableStatements, type Project } from './project.ts';
import { reuseChoices, setAttachments } from './project-edits.ts';
import { PROJECT_EXTENSION, readProjectFile, writeProjectFile } from './project-file.ts';
import { createId, ProjectStore, type StoredProject } from './project-store.ts';
import { showEarlierProjects, showExample, showProject } from './project-view.ts';
import type { InputData, NamedFile } from './query.ts';

/** The project on the screen. */
interface Session {
  /** The key of the project in the store. Undefined for the initial example, which is stored only once it is edited. */
  id?: string;
  project: Project;
  exampleIndex?: number;
  /** An earlier project whose choices are offered for these data, until they have their own. */
  template?: Project;
}

const createExampleSession = (exampleIndex: number): Session => ({
  project: createProject(readExample(exampleIndex)),
  exampleIndex,
});

/** Runs asynchronous jobs one at a time, in order. */
class JobQueue {
  private lastJob: Promise<unknown> = Promise.resolve();

  run<Result>(job: () => Result | Promise<Result>): Promise<Result> {
    const result = this.lastJob.then(job);
    this.lastJob = result.catch(() => {});
    return result;
  }
}

/** Holds the current project. Every change goes through `changeSession`, which displays, stores and recomputes it. */
export class Workspace {
  readonly pipeline = new Pipeline();
  private readonly store = new ProjectStore();
  private readonly changeQueue = new JobQueue();
  private readonly storeQueue = new JobQueue();
  private session = createExampleSession(0);
  /** The other projects in the store. */
  private earlierProjects: StoredProject[] = [];
  /** Attachments that were given apart from any data, and that no result has used. They pass to the next data. */
  private readonly unclaimedFiles = new WeakSet<Blob>();

  /** Opens the stored project `id`. By default that is this tab's project, or else the newest, or else an example. */
  restoreProject(id?: string): Promise<void> {
    showProject(this.session.project);
    return this.changeSession(async (session) => {
      const stored = await this.accessStore(async () => {
        const projects = await this.store.listProjects();
        return projects.find((entry) => entry.id === (id ?? this.store.getTabProjectId())) ?? projects[0];
      });
      return stored ? { id: stored.id, project: stored.project } : session;
    });
  }

  clearStorage(): Promise<void> {
    return this.changeSession(async () => {
      await this.accessStore(() => this.store.clearProjects(), 'This browser holds none of your work.');
      return createExampleSession(0);
    });
  }

  openExample(index: number): Promise<void> {
    return this.changeSession(() => ({ ...createExampleSession(index), id: createId() }));
  }

  async openProjectFile(file: NamedFile): Promise<void> {
    await this.changeSession(async () => ({ id: createId(), project: await readProjectFile(file) }));
    scrollToResult();
  }

  /** Starts a project from `namedFiles`. If they contain no data, attaches them to the current one. */
  async openFiles(kind: InputData['kind'], namedFiles: NamedFile[]): Promise<void> {
    const projectFile = namedFiles.find(({ path }) => path.endsWith(PROJECT_EXTENSION));
    if (projectFile) return this.openProjectFile(projectFile);
    await this.changeSession(async (session) => {
      const { project, template } = session;
      const files = await (await import('./detect-roles.ts')).detectFileRoles(kind, namedFiles);
      if (filterByRole(files, 'data').length === 0) {
        this.markUnclaimed(files);
        return {
          ...session,
          id: session.id ?? createId(),
          project: { ...project, files: addFiles(project.files, files) },
        };
      }
      const unclaimedFiles = project.files.filter(
        ({ file, role }) => role !== 'unused' && this.unclaimedFiles.has(file),
      );
      for (const { file } of unclaimedFiles) this.unclaimedFiles.delete(file);
      const seriesCommand = project.command === 'solve' ? 'learn' : project.command;
      return {
        id: createId(),
        project: createProject({
          command: kind === 'graph' ? 'solve' : seriesCommand,
          files: addFiles(unclaimedFiles, files),
        }),
        template: session.id && countChoices(project) > unclaimedFiles.length ? project : template,
      };
    });
    scrollToResult();
  }

  /** Applies `edit` to the current project. */
  editProject(edit: (project: Project) => Project | Promise<Project>): Promise<void> {
    return this.changeSession(async ({ id = createId(), project, exampleIndex }) => ({
      id,
      project: await edit(project),
      exampleIndex,
    }));
  }

  reuseTemplate(): Promise<void> {
    return this.editProject((project) => reuseChoices(project, this.session.template ?? project));
  }

  /** Replaces the files of `role`. */
  attachFiles(role: AttachmentRole, namedFiles: NamedFile[]): Promise<void> {
    const files = namedFiles.map((file) => ({ ...file, role }));
    this.markUnclaimed(files);
    return this.editProject((project) => setAttachments(project, role, files));
  }

  openKnowledge(file: NamedFile): Promise<void> {
    return this.editProject(async (project) => {
      const nodes = await this.pipeline.waitForNodes();
      if (!nodes) throw new InputError('Load a series or a graph first, and then the knowledge about it.');
      const addedStatements = await (await import('./knowledge-files.ts')).readStatements(file, nodes);
      const statements = mergeFileStatements(project.statements, addedStatements, file.path);
      return { ...project, statements, isKnowledgeSetAside: false };
    });
  }

  /** Sets the statement on the edge between `nodeIndexes`, or removes it if `verb` is undefined. */
  async setEdgeConstraint(nodeIndexes: string[], verb?: Verb): Promise<void> {
    const { nodes } = this.pipeline;
    if (!nodes) return;
    const edge = nodeIndexes.map((nodeIndex) => nodes[Number(nodeIndex)]) as Edge;
    await this.editProject((project) => ({
      ...project,
      statements: setEdgeStatement(project.statements, nodes, edge, verb),
      isKnowledgeSetAside: false,
    }));
  }

  /** Removes all statements if `index` is undefined. */
  removeStatement(index?: number): Promise<void> {
    const removed = index === undefined ? undefined : this.session.project.statements[index];
    return this.editProject((project) => ({
      ...project,
      statements: removed ? project.statements.filter((statement) => statement !== removed) : [],
    }));
  }

  rerunCancelledTask(): Promise<void> {
    this.pipeline.resetIncompleteStage();
    return this.changeSession((session) => session);
  }

  async runAnalysis(name: AnalysisName): Promise<void> {
    await this.waitForChanges();
    await this.pipeline.requestAnalysis(name);
  }

  async downloadArtifact(artifact: string): Promise<void> {
    await this.waitForChanges();
    const { project } = this.session;
    const { displayed, analyses, nodes } = this.pipeline;
    const [dataFile] = filterByRole(project.files, 'data');
    if (artifact === 'example') saveFile(dataFile.path, dataFile.file);
    else if (artifact === 'project')
      saveFile(dataFile.path.replace(/[./].*/s, '') + PROJECT_EXTENSION, await writeProjectFile(project));
    else if (artifact === 'knowledge') {
      const { writeStatements } = await import('./knowledge-files.ts');
      saveFile('knowledge.yaml', await writeStatements(project.statements, findInapplicableStatements(project, nodes)));
    } else if (displayed) await downloadResult(artifact, displayed, [...analyses.values()]);
  }

  private waitForChanges(): Promise<void> {
    return this.changeQueue.run(() => {});
  }

  private markUnclaimed(files: ProjectFile[]): void {
    for (const { file } of files) this.unclaimedFiles.add(file);
  }

  /** Applies `change` after all earlier ones, and waits for the result. If `change` throws, nothing changes. */
  private async changeSession(change: (session: Session) => Session | Promise<Session>): Promise<void> {
    const { project, updating, saving } = await this.changeQueue.run(async () => {
      const previousSession = this.session;
      const session = await change(previousSession);
      this.session = session;
      if (session.project.files[0].file !== previousSession.project.files[0].file) patchContent('table', '');
      showExample(session.exampleIndex);
      showProject(session.project, previousSession.project);
      showEarlierProjects(this.earlierProjects, session.template);
      return {
        project: session.project,
        updating: this.pipeline.update(session.project),
        saving: this.saveSession(session, previousSession),
      };
    });
    const [displayed] = await Promise.all([updating, saving]);
    for (const { file, role } of displayed ? project.files : [])
      if (getRoleCommands(role).includes(project.command)) this.unclaimedFiles.delete(file);
  }

  private async saveSession({ id, project }: Session, previousSession: Session): Promise<void> {
    if (id)
      await this.accessStore(
        () => this.store.saveProject(id, project),
        'This browser keeps your files, knowledge and settings.',
      );
    if (id && id === previousSession.id) return;
    const projects = (await this.accessStore(() => this.store.listProjects())) ?? [];
    this.earlierProjects = projects.filter((entry) => entry.id !== this.session.id);
    showEarlierProjects(this.earlierProjects, this.session.template);
  }

  /** Runs `job` after all earlier ones. The page works without the store, so a failure is only reported. */
  private async accessStore<Result>(job: () => Promise<Result>, successNote?: string): Promise<Result | undefined> {
    try {
      const result = await this.storeQueue.run(job);
      if (successNote) Object.assign(getElement('storage'), { textContent: successNote, className: 'note' });
      return result;
    } catch (error) {
      const textContent = `This browser cannot keep your work, so save the project. ${error}`;
      Object.assign(getElement('storage'), { textContent, className: 'caution' });
      return undefined;
    }
  }
}
