import type { SettingsPatch } from '../present/settings.ts';
import { type AttachmentRole, filterByRole, type ProjectFile } from './file-roles.ts';
import type { Project } from './project.ts';
import type { Outcome, Query } from './query.ts';

/** The analyses that run on request, after the result: the status text, and the settings and file that each takes. */
export const ANALYSES = {
  comparison: { statusLabel: 'Comparing', keys: [] },
  effects: { statusLabel: 'Computing effects', keys: ['horizon', 'interval', 'source', 'target'] },
  forecast: { statusLabel: 'Forecasting', keys: ['horizon', 'set', 'recording', 'future'] },
  validation: { statusLabel: 'Validating', keys: [] },
} satisfies Record<string, { statusLabel: string; keys: string[] }>;

export type AnalysisName = keyof typeof ANALYSES;

/** All that an analysis depends on, besides the result. */
export interface AnalysisParameters {
  name: AnalysisName;
  settings: SettingsPatch;
  files: ProjectFile[];
}

export interface AnalysisRequest extends AnalysisParameters {
  query: Query;
  outcome: Outcome;
}

export interface DisplayedAnalysis extends AnalysisParameters {
  /** The sections that the page and its report show. */
  html: string;
  isCancelled: boolean;
}

export function getAnalysisParameters({ settings, files }: Project, name: AnalysisName): AnalysisParameters {
  const keys: string[] = ANALYSES[name].keys;
  return {
    name,
    settings: Object.fromEntries(keys.map((key) => [key, settings[key]])),
    files: keys.flatMap((key) => filterByRole(files, key as AttachmentRole)),
  };
}
