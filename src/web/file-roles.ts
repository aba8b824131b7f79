import { COMMANDS, type Command, type NamedFile, SERIES_COMMANDS } from './query.ts';

/** The ids of the elements that hold controls. `reading` configures the parsing of files, and `analysis` what follows the result. */
export type ContainerId = 'reading' | 'question' | 'more' | 'analysis';

interface Attachment {
  label: string;
  hint: string;
  containerId: ContainerId;
  commands: readonly Command[];
  /** True if the data depend on it, and not only the result. */
  isSource?: boolean;
  isMultiple?: boolean;
}

const attachments = {
  graph: { label: 'Your graph', hint: 'lines such as A -> B', containerId: 'question', commands: ['fit'] },
  participants: {
    label: 'Table of participants',
    hint: 'to compare two groups',
    containerId: 'question',
    commands: ['group'],
  },
  events: {
    label: 'Events',
    hint: 'BIDS events.tsv, one for all scans or for each',
    containerId: 'reading',
    commands: SERIES_COMMANDS,
    isSource: true,
    isMultiple: true,
  },
  confounds: {
    label: 'Confounds',
    hint: 'fMRIPrep’s tables, one for each scan',
    containerId: 'reading',
    commands: SERIES_COMMANDS,
    isSource: true,
    isMultiple: true,
  },
  interventions: {
    label: 'Table of interventions',
    hint: 'with the columns recording and target',
    containerId: 'more',
    commands: COMMANDS,
    isSource: true,
  },
  structure: {
    label: 'Structural matrix',
    hint: 'a prior on which pairs are linked',
    containerId: 'more',
    commands: SERIES_COMMANDS,
  },
  labels: { label: 'Table of networks', hint: 'to order the matrix', containerId: 'more', commands: SERIES_COMMANDS },
  future: {
    label: 'Future inputs',
    hint: 'their values in the coming rows',
    containerId: 'analysis',
    commands: ['learn'],
  },
} satisfies Record<string, Attachment>;

export type AttachmentRole = keyof typeof attachments;
/** The auxiliary files of the data, by option name. `graph` is the hypothesis that `fit` tests. */
export const ATTACHMENTS: Record<AttachmentRole, Attachment> = attachments;
export const ATTACHMENT_ROLES = Object.keys(attachments) as AttachmentRole[];

export type FileRole = 'data' | AttachmentRole | 'unused';
export const FILE_ROLES: FileRole[] = ['data', ...ATTACHMENT_ROLES, 'unused'];

export interface ProjectFile extends NamedFile {
  role: FileRole;
}

export const isAttachmentRole = (role: string): role is AttachmentRole => Object.hasOwn(ATTACHMENTS, role);

export function getRoleLabel(role: FileRole): string {
  if (isAttachmentRole(role)) return ATTACHMENTS[role].label;
  return role === 'data' ? 'Data' : 'Left out';
}

/** The commands that use a file of `role`. */
export function getRoleCommands(role: FileRole): readonly Command[] {
  if (isAttachmentRole(role)) return ATTACHMENTS[role].commands;
  return role === 'data' ? COMMANDS : [];
}

export const filterByRole = (files: ProjectFile[], role: FileRole): ProjectFile[] =>
  files.filter((file) => file.role === role);

/** Appends `addedFiles`. If a role takes one file, its last file keeps it and the others become `unused`. */
export function addFiles(files: ProjectFile[], addedFiles: ProjectFile[]): ProjectFile[] {
  const allFiles = [...files, ...addedFiles];
  const lastFiles = new Map(allFiles.map((file) => [file.role, file]));
  return allFiles.map((file) =>
    isAttachmentRole(file.role) && !ATTACHMENTS[file.role].isMultiple && lastFiles.get(file.role) !== file
      ? { ...file, role: 'unused' }
      : file,
  );
}
