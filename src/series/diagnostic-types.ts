import type { Edge } from '../core/graph.ts';
import type { ChangePoint, LearnSettings, TransformKind, Variant } from './types.ts';

export interface Cell {
  node: string;
  /** The 1-based row number within the recording. */
  row: number;
  /** The recording's name or number, if there are several. */
  recording?: string;
  value: number;
  /** In milliseconds since 1970, if the rows have dates. */
  date?: number;
  /** With `difference`: the first difference, which is the value that was excluded. */
  change?: number;
}

/** A column that was left out. `reason` is a predicate, such as `is constant`. */
export interface RedundantColumn {
  node: string;
  reason: string;
}

export type FillMethod = 'carried' | 'interpolated';

/** A column in which `count` values were carried forward or interpolated linearly. */
export interface FilledColumn {
  node: string;
  method: FillMethod;
  count: number;
}

/** The options that restrict the search, and the graph that `fitGraph` tests. */
export type Restriction = 'rate' | 'model' | 'method' | 'knowledge' | 'graph';

/** The structured data of a diagnostic. */
export type Symptom =
  | { code: 'logarithms'; nodes: string[] }
  | { code: 'counts'; nodes: string[] }
  | { code: 'transformed'; columns: { node: string; kinds: TransformKind[] }[] }
  | { code: 'indicators'; nodes: string[] }
  | {
      code: 'filled';
      columns: FilledColumn[];
      /** The number of rows that repeat the previous one. */
      copiedRows: number;
      /** The rows of the series that count as one row of the result. */
      spacing: number;
    }
  | { code: 'interventions'; nodes: string[] }
  | { code: 'curves'; edges: Edge[] }
  | {
      code: 'regimes';
      /** The number of change points, and the first of them. */
      count: number;
      changePoints: ChangePoint[];
      /** False if the reported model has one coefficient for all regimes. */
      isModeled: boolean;
    }
  | { code: 'low-pass'; nodes: string[] }
  | { code: 'season'; cycles: { rows: number; name?: string }[] }
  | { code: 'trend'; nodes: string[] }
  | { code: 'outliers'; count: number; cells: Cell[] }
  | { code: 'gaps'; cells: number; share: number }
  | { code: 'redundant'; columns: RedundantColumn[] }
  | { code: 'absent'; nodes: string[] }
  | { code: 'drift'; nodes: string[]; differenced: boolean }
  | { code: 'skewed'; nodes: string[]; logsTried?: boolean }
  | { code: 'few-rows'; transitions: number; variables: number; wanted: number }
  | {
      code: 'memory';
      pValue: number;
      /** `measured` denotes the measured graph, which involves no model selection. */
      restrictions: Restriction[] | 'measured';
      /** The longest lag of the distributed-lag model, if that model is reported. */
      lags?: number;
    }
  | { code: 'delay'; delays: { edge: Edge; rows: number }[]; modelled: boolean }
  | { code: 'misfit'; ratio: number; pValue: number; restrictions: Restriction[] }
  | { code: 'knowledge-cost'; restrictions: Restriction[]; behind: number; missing: Edge[]; extra: Edge[] }
  | { code: 'restarts-disagree'; starts: number; effort: number }
  | { code: 'rate-open'; rates: { rate: number | null; probability: number }[] }
  | { code: 'directions-open' }
  | { code: 'no-mechanism' /** The total weight of the mechanistic models, at most 0.5. */; weight: number }
  | { code: 'fragile'; edges: Edge[]; variants: Variant[] }
  | { code: 'undecided' }
  | { code: 'class-cut' }
  | { code: 'nearest-unproven' };

/** A suggested corrective action. */
export interface Remedy {
  /** An imperative that names no flag and no control, such as `Use the changes from row to row`. */
  text: string;
  /** The settings that apply the remedy, if any. `null` removes a setting. */
  options?: { [Name in keyof LearnSettings]?: LearnSettings[Name] | null };
}

export type Diagnostic = Symptom & {
  /** The finding without its remedy. */
  finding: string;
  cure?: Remedy;
  /** The finding and its remedy. */
  text: string;
  /** Severity: the approximate fraction of the graph affected. 0 marks an informational preprocessing note. */
  harm: number;
};
