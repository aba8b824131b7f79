import type { Series } from '../../series/types.ts';
import type { NoteHandler } from '../source.ts';

/** The role of a column. `bookkeeping` is excluded; an `input` is included among the variables. */
export const ROLES = ['variable', 'input', 'time', 'recording', 'bookkeeping'] as const;
export type Role = (typeof ROLES)[number];

/** One variable per column; one value per row; one variable per row, under a date header; or one year per row. */
export const LAYOUTS = ['plain', 'long', 'wide', 'months'] as const;
export type Layout = (typeof LAYOUTS)[number];

export interface ReadSeriesOptions {
  /** The variables, in this order. `*` in a name matches anything. Default: all that have no other role. */
  columns?: string[];
  exclude?: string[];
  /** Input columns, included regardless of their contents and of `columns`. */
  inputs?: string[];
  /** The time column, or `none` to use the file's row order. Default: detected. */
  time?: string;
  /** The column that identifies recordings, or `none`. Default: detected. */
  subject?: string;
  /** The column that labels the regime of each row. */
  regime?: string;
  /** Roles by exact column name, which override all other options. Unknown names are ignored. */
  roles?: Record<string, Role>;
  /** Numbers or strings that denote a missing value. `none` disables the detection of sentinels such as -999. */
  missing?: (number | string)[];
  /** Default: detected. */
  layout?: Layout;
  /** In a long table, the column of variable names and the column of values. */
  names?: string;
  values?: string;
  /** The variables are in rows. */
  transpose?: boolean;
  /** The axes of an array, such as `recording,time,variable`. */
  axes?: string;
  /** The decimal mark. Default: detected. */
  decimal?: 'point' | 'comma';
  /** The sheet of a workbook, or the array or file in an archive. Default: the first sheet that contains numbers. */
  sheet?: string;
  /** Rejects a file with more variables than this, where possible from its first rows. */
  maxVariables?: number;
  /** Receives notes on how the file was interpreted and which cells were treated as missing. */
  onNote?: NoteHandler;
}

export interface Recording extends Series {
  /** This recording's values in the key columns, such as `{ subject: 's01' }`. */
  keys?: Record<string, string>;

  /** The numbers of leading and trailing rows that were dropped because all their values were missing. */
  trimmed?: [number, number];
}

export interface SeriesFile {
  name: string;
  /** Called on demand, so that only one file is in memory at a time. */
  bytes(): Promise<Uint8Array>;
}

export interface ReadAllOptions extends ReadSeriesOptions {
  /** BIDS events files: one for all scans, or one for each. */
  events?: SeriesFile[];
  /** A table with the columns `recording` and `target`: in that recording, the target was set from outside. */
  interventions?: SeriesFile;
  /** The repetition time, in seconds. */
  tr?: number;
  /** fMRIPrep's tables of confounds, one for each scan. */
  confounds?: SeriesFile[];
  /** The confounds to regress out; `*` matches anything. Default: motion, white matter, CSF and drift. */
  regressors?: string[];
}

export interface SeriesPreview {
  /** The columns after reshaping a long or wide table. `cells` are the first parsed values. */
  columns: { name: string; role: Role; cells: string[] }[];
  rows: number;
  /** 0 if `problem` is set. */
  recordings: number;
  /** The sheets or arrays that `sheet` may name. */
  sheets?: string[];
  notes: string[];
  /** The message of the error that `readSeries` would throw. */
  problem?: string;
}
