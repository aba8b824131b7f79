export type SettingValue = boolean | number | string | readonly (string | number)[];

/** Library option values by key. `null` resets an option to its default. */
export type SettingsPatch = Record<string, SettingValue | null | undefined>;

/** Display metadata of a library option. Its flag is its key in kebab case. */
export interface Setting {
  label: string;
  /**
   * A `switch` is off by default, and an `either` can be turned on or off. A `list` is typed with commas,
   * and its flag is given once for each item.
   */
  kind: 'switch' | 'either' | 'number' | 'text' | 'list';
  /** The keyword values that a message may name after the flag. */
  keywords?: readonly string[];
  /** True if a remedy appends to the list instead of replacing it. */
  isAppendable?: boolean;
}

export const SETTINGS: Record<string, Setting | undefined> = {
  columns: { label: 'Only these', kind: 'list', isAppendable: true },
  exclude: { label: 'Leave out', kind: 'list', isAppendable: true },
  time: { label: 'Time column', kind: 'text', keywords: ['none'] },
  subject: { label: 'Recording column', kind: 'text', keywords: ['none'] },
  role: { label: 'The role of each column', kind: 'list' },
  inputs: { label: 'Inputs', kind: 'list', keywords: ['none'], isAppendable: true },
  missing: { label: 'Missing codes', kind: 'list', keywords: ['none'], isAppendable: true },
  layout: { label: 'Layout', kind: 'text', keywords: ['plain', 'long', 'wide', 'months'] },
  names: { label: 'Column of names', kind: 'text' },
  values: { label: 'Column of values', kind: 'text' },
  axes: { label: 'Axes of an array', kind: 'text' },
  events: { label: 'Events', kind: 'list' },
  confounds: { label: 'Confounds', kind: 'list' },
  tr: { label: 'Seconds a volume', kind: 'number' },
  regressors: { label: 'Confounds to use', kind: 'list' },
  sheet: { label: 'Sheet', kind: 'text' },
  decimal: { label: 'Decimal mark', kind: 'text', keywords: ['point', 'comma'] },
  transpose: { label: 'Swap rows and columns', kind: 'switch' },
  rate: { label: 'Rate', kind: 'list' },
  nearest: { label: 'Allow errors', kind: 'switch' },
  ignoreBidirected: { label: 'Ignore bidirected edges', kind: 'switch' },
  hiddenCauses: { label: 'Allow latent confounders', kind: 'switch' },
  model: { label: 'Model', kind: 'text' },
  method: { label: 'Method', kind: 'text', keywords: ['likelihood', 'paper'] },
  log: { label: 'Logarithms of', kind: 'list', keywords: ['none'], isAppendable: true },
  transform: { label: 'Transforms', kind: 'list', isAppendable: true },
  season: { label: 'Season, in rows', kind: 'number', keywords: ['none'] },
  detrend: { label: 'Remove trends', kind: 'either' },
  screen: { label: 'Set outliers aside', kind: 'either' },
  difference: { label: 'Use row-to-row changes', kind: 'switch' },
  bootstrap: { label: 'Resamples', kind: 'number' },
  effort: { label: 'Effort', kind: 'number' },
  timeout: { label: 'Seconds allowed', kind: 'number' },
  lags: { label: 'Longest lag', kind: 'number' },
  break: { label: 'Change points', kind: 'list', keywords: ['none'] },
  regime: { label: 'Column of regimes', kind: 'text' },
  seed: { label: 'Seed', kind: 'number' },
  solver: { label: 'Solver', kind: 'text', keywords: ['cadical', 'minisat', 'backtrack'] },
  knowledge: { label: 'Knowledge file', kind: 'text' },
  structure: { label: 'Structural matrix', kind: 'text' },
  interventions: { label: 'Table of interventions', kind: 'text' },
  participants: { label: 'Table of participants', kind: 'text' },
  by: { label: 'Column of groups', kind: 'text' },
  compare: { label: 'The two groups', kind: 'list' },
  horizon: { label: 'Rows ahead', kind: 'number' },
  source: { label: 'Effects of', kind: 'list' },
  target: { label: 'Effects on', kind: 'list' },
  interval: { label: 'Rows between points', kind: 'number' },
  set: { label: 'Forecast, holding', kind: 'list' },
  recording: { label: 'Recording to continue', kind: 'text' },
  future: { label: 'Future inputs', kind: 'text' },
  fdr: { label: 'False discovery rate', kind: 'number' },
};

/** The settings of `learn` that `fit` and `group` do not support. */
export const UNSUPPORTED_SETTINGS = {
  fit: ['method', 'bootstrap'],
  group: ['method', 'bootstrap'],
};

export function convertKeyToFlag(key: string): string {
  return `--${key.replace(/[A-Z]/g, (uppercaseLetter) => `-${uppercaseLetter.toLowerCase()}`)}`;
}

export function flagToKey(flag: string): string {
  return flag.slice(2).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** The command-line arguments that set the options of `patch`. */
export function patchToFlags(patch: SettingsPatch): string[] {
  return Object.entries(patch).flatMap(([key, value]) => {
    if (value === false && SETTINGS[key]?.kind === 'either') return convertKeyToFlag(`no-${key}`);
    if (value === undefined || value === null || typeof value === 'boolean') return value ? convertKeyToFlag(key) : [];
    return [value].flat().flatMap((item) => [convertKeyToFlag(key), String(item)]);
  });
}

/** Quotes and joins `args` for a POSIX shell. */
export function quoteShellArguments(args: string[]): string {
  return args
    .map((argument) =>
      /^[\w./,:@%+-][\w./,:@%+=-]*$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`,
    )
    .join(' ');
}

/** The line of a POSIX shell that runs `msl` with `args`, and with `input` as its standard input. */
export function formatCommandLine(args: string[], input?: string): string {
  const pipe = input === undefined ? '' : `${quoteShellArguments(['printf', '%s', input])} | `;
  return pipe + quoteShellArguments(['msl', ...args]);
}

/** Formats `patch` with the labels of the page's controls. */
export function formatControlValues(patch: SettingsPatch): string {
  return Object.entries(patch)
    .map(([key, value]) => {
      const label = SETTINGS[key]?.label ?? key;
      if (value === true) return label;
      return `${label}: ${value === false ? 'off' : [value ?? 'default'].flat().join(', ')}`;
    })
    .join('; ');
}
