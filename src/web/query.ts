import { InputError } from '../core/errors.ts';
import type { Graph } from '../core/graph.ts';
import type { Recording, Role } from '../formats/series/options.ts';
import { listVariables } from '../formats/study/design.ts';
import type { Region } from '../formats/study/index.ts';
import type { SeriesResult } from '../present/learn-details.ts';
import type { SettingsPatch } from '../present/settings.ts';
import type { EdgesResult, SolveOptions, SolveResult, SolverChoice } from '../recover/types.ts';
import type { Layout } from '../report/layout.ts';
import type { SavedModel } from '../series/effects/types.ts';
import type { ProjectFile } from './file-roles.ts';
import type { Statement } from './knowledge.ts';

/** Set by the build. Requesting a missing MiniSat binary would log a console error. */
declare const HAS_MINISAT: boolean;
export const PAGE_SOLVERS: SolverChoice[] = HAS_MINISAT
  ? ['minisat', 'cadical', 'backtrack']
  : ['cadical', 'backtrack'];

/** The `limit` passed to `solve`. Statistics of a larger equivalence class come from `edges`. */
export const MAX_LISTED_GRAPHS = 200;

export type InputData = { kind: 'graph'; graphs: Graph[] } | { kind: 'series'; recordings: Recording[] };

/** A file, with its path relative to the dropped directory, if any. */
export interface NamedFile {
  path: string;
  file: Blob;
}

/** All that the parsed data depend on. */
export interface InputSource {
  kind: InputData['kind'];
  files: ProjectFile[];
  /** The options for parsing `files`. */
  readOptions: SettingsPatch;
  /** The column roles that the user has overridden. */
  roles: Record<string, Role>;
}

export const SERIES_COMMANDS = ['learn', 'fit', 'group'] as const;
export const COMMANDS = ['solve', ...SERIES_COMMANDS] as const;
/** The equivalent CLI command: `solve` for graphs, and the user's selection for series. */
export type Command = (typeof COMMANDS)[number];

/** All that the result depends on, besides the data. */
export interface QueryParameters {
  command: Command;
  settings: SettingsPatch;
  /** The attachments that `command` accepts, without those of the `InputSource`. */
  files: ProjectFile[];
  usedStatements: Statement[];
  /** Statements that are set aside, or that name a variable missing from the data. */
  unusedStatements: Statement[];
}

export interface Query extends QueryParameters {
  data: InputData;
  layout?: Layout;
}

export type Outcome =
  | { solveResult: SolveResult; edges?: EdgesResult }
  | { seriesResult: SeriesResult; model?: SavedModel; regions?: Region[]; notes: string[] };

/** The displayed result and its inputs. `query.layout` is the layout of its figure. */
export interface DisplayedResult {
  query: Query;
  outcome: Outcome;
  source: InputSource;
  /** The notes from reading the files. */
  notes: string[];
}

export function isSeriesOutcome(outcome: Outcome): outcome is Extract<Outcome, { notes: string[] }> {
  return 'notes' in outcome;
}

export function requireModel(outcome: Outcome): SavedModel {
  if ('model' in outcome && outcome.model) return outcome.model;
  throw new InputError('Only the question “Learn the graph” gives a fitted model.');
}

export function getDataNodes(data: InputData): string[] {
  return data.kind === 'graph' ? data.graphs[0].nodes : listVariables(data.recordings);
}

// The settings are unvalidated here. The library validates them, with the same messages as on the command line.

export function createClassContext({ data, settings, usedStatements }: Query): {
  measured: Graph[];
  options: SolveOptions;
} {
  const knowledge = usedStatements.map((statement) => statement.knowledge);
  return {
    measured: data.kind === 'graph' ? data.graphs : [],
    options: { ...settings, knowledge, limit: MAX_LISTED_GRAPHS },
  };
}
