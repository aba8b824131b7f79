import { clear, createStore, delMany, get, getMany, keys, set, setMany } from 'idb-keyval';
import { InputError } from '../core/errors.ts';
import { countChoices, type Project } from './project.ts';
import { checkProjectSize, createManifest, parseManifest, restoreProject } from './project-file.ts';

/** Besides these counts of the newest projects, and of the newest that have choices, all are deleted. */
const MAX_RECENT_PROJECTS = 2;
const MAX_EDITED_PROJECTS = 8;
/** The key in `sessionStorage` of this tab's project id, so that each tab restores its own project. */
const TAB_PROJECT_KEY = 'mesochronal-project';

export interface StoredProject {
  id: string;
  savedAt: number;
  project: Project;
}

/** `crypto.randomUUID` is unavailable on a host without HTTPS. */
export const createId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

type StoreKey = [id: string, part: 'manifest' | 'blobs'];
const getStoreKeys = (id: string): StoreKey[] => [
  [id, 'manifest'],
  [id, 'blobs'],
];

/** The projects in IndexedDB. A project's files have their own record, so that a change of settings does not copy them. */
export class ProjectStore {
  private readonly store = createStore('mesochronal', 'projects');
  /** The token of each list of files that this tab read or wrote. The stored one differs if another tab replaced them. */
  private readonly tokens = new WeakMap<Project['files'], string>();

  getTabProjectId(): string | null {
    return sessionStorage.getItem(TAB_PROJECT_KEY);
  }

  /** Newest first. Skips, and so never deletes, a project that a newer release wrote. */
  async listProjects(): Promise<StoredProject[]> {
    const ids = new Set((await keys<StoreKey>(this.store)).map(([id]) => id));
    const projects: StoredProject[] = [];
    for (const id of ids) {
      const [record, storedBlobs] = await getMany(getStoreKeys(id), this.store);
      try {
        const project = restoreProject(parseManifest(record?.manifest), storedBlobs);
        this.tokens.set(project.files, record.token);
        projects.push({ id, savedAt: record.savedAt, project });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    }
    return projects.sort((a, b) => b.savedAt - a.savedAt);
  }

  async saveProject(id: string, project: Project): Promise<void> {
    checkProjectSize(project.files.reduce((sum, { file }) => sum + file.size, 0));
    sessionStorage.setItem(TAB_PROJECT_KEY, id);
    const [manifestKey, blobsKey] = getStoreKeys(id);
    const record = { manifest: createManifest(project), savedAt: Date.now() };
    const knownToken = this.tokens.get(project.files);
    if (knownToken && knownToken === (await get(manifestKey, this.store))?.token)
      return set(manifestKey, { ...record, token: knownToken }, this.store);
    const token = createId();
    await setMany(
      [
        [manifestKey, { ...record, token }],
        [blobsKey, project.files.map(({ file }) => file)],
      ],
      this.store,
    );
    this.tokens.set(project.files, token);
    await this.deleteExpiredProjects();
  }

  private async deleteExpiredProjects(): Promise<void> {
    const projects = await this.listProjects();
    const retainedProjects = new Set([
      ...projects.slice(0, MAX_RECENT_PROJECTS),
      ...projects.filter((entry) => countChoices(entry.project) > 0).slice(0, MAX_EDITED_PROJECTS),
    ]);
    const expiredKeys = projects.flatMap((entry) => (retainedProjects.has(entry) ? [] : getStoreKeys(entry.id)));
    await delMany(expiredKeys, this.store);
  }

  async clearProjects(): Promise<void> {
    sessionStorage.removeItem(TAB_PROJECT_KEY);
    await clear(this.store);
  }
}
