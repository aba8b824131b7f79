import { LAYOUTS } from '../formats/series/options.ts';
import {
  SETTINGS,
  type Setting,
  type SettingsPatch,
  type SettingValue,
  UNSUPPORTED_SETTINGS,
} from '../present/settings.ts';
import type { ContainerId } from './file-roles.ts';
import { COMMANDS, type Command, PAGE_SOLVERS, SERIES_COMMANDS } from './query.ts';

/** Set by the build, so that the page need not load the models to name them. */
declare const MODELS: string[];
/** `instant` is an alias of `distributed-lag`. */
const MODEL_CHOICES = MODELS.filter((name) => name !== 'instant');

const SCOPES = { graph: ['solve'], series: SERIES_COMMANDS, learn: ['learn'], group: ['group'] } satisfies Record<
  string,
  readonly Command[]
>;

/** The form control of a setting. Its label comes from SETTINGS. */
export interface Control {
  key: string;
  containerId: ContainerId;
  /** Default: every command that supports the setting. */
  scope?: keyof typeof SCOPES;
  /** The text shown while the control is empty. */
  placeholder?: string;
  choices?: readonly string[];
  help?: string;
}

export const CONTROLS: Control[] = [
  { key: 'exclude', containerId: 'reading', scope: 'series', placeholder: 'name, name' },
  { key: 'columns', containerId: 'reading', scope: 'series', placeholder: 'all' },
  { key: 'time', containerId: 'reading', scope: 'series', placeholder: 'recognised' },
  { key: 'subject', containerId: 'reading', scope: 'series', placeholder: 'recognised' },
  { key: 'regime', containerId: 'reading', scope: 'series', placeholder: 'none' },
  { key: 'inputs', containerId: 'reading', scope: 'series', placeholder: '0/1 steps; or names, none' },
  { key: 'missing', containerId: 'reading', scope: 'series', placeholder: 'such as -999' },
  { key: 'layout', containerId: 'reading', scope: 'series', placeholder: 'recognised', choices: LAYOUTS },
  { key: 'names', containerId: 'reading', scope: 'series', placeholder: 'of a long table' },
  { key: 'values', containerId: 'reading', scope: 'series', placeholder: 'of a long table' },
  { key: 'axes', containerId: 'reading', scope: 'series', placeholder: 'recognised' },
  { key: 'sheet', containerId: 'reading', scope: 'series', placeholder: 'the first' },
  { key: 'decimal', containerId: 'reading', scope: 'series', placeholder: 'recognised', choices: ['point', 'comma'] },
  { key: 'tr', containerId: 'reading', scope: 'series', placeholder: 'for events' },
  { key: 'regressors', containerId: 'reading', scope: 'series', placeholder: 'the usual' },
  { key: 'transpose', containerId: 'reading' },
  { key: 'rate', containerId: 'question', help: 'System steps for each sample: 2, or a range such as 2..4.' },
  { key: 'by', containerId: 'question', scope: 'group', placeholder: 'no comparison' },
  { key: 'compare', containerId: 'question', scope: 'group', placeholder: 'the only two' },
  { key: 'fdr', containerId: 'question', scope: 'group', placeholder: '0.05' },
  { key: 'nearest', containerId: 'question', scope: 'graph' },
  { key: 'hiddenCauses', containerId: 'question', scope: 'graph' },
  { key: 'ignoreBidirected', containerId: 'question', scope: 'graph' },
  { key: 'model', containerId: 'question', scope: 'series', placeholder: 'by the evidence', choices: MODEL_CHOICES },
  { key: 'log', containerId: 'more', scope: 'series', placeholder: 'found; or names, *, none' },
  { key: 'transform', containerId: 'more', scope: 'series', placeholder: 'such as a, b=log1p' },
  { key: 'lags', containerId: 'more', scope: 'series', placeholder: 'by the rows' },
  { key: 'break', containerId: 'more', scope: 'series', placeholder: 'found; or times, none' },
  { key: 'season', containerId: 'more', scope: 'series', placeholder: 'found; or none' },
  { key: 'detrend', containerId: 'more', scope: 'series', placeholder: 'if found' },
  { key: 'screen', containerId: 'more', scope: 'series', placeholder: 'yes', choices: ['no'] },
  { key: 'method', containerId: 'more', scope: 'series', placeholder: 'likelihood', choices: ['paper'] },
  { key: 'difference', containerId: 'more', scope: 'series' },
  { key: 'bootstrap', containerId: 'more', scope: 'series', placeholder: 'none' },
  { key: 'effort', containerId: 'more', placeholder: 'usual' },
  { key: 'timeout', containerId: 'more', placeholder: 'no limit' },
  { key: 'seed', containerId: 'more', placeholder: '1' },
  { key: 'solver', containerId: 'more', placeholder: 'automatic', choices: PAGE_SOLVERS },
  { key: 'horizon', containerId: 'analysis', scope: 'learn', placeholder: '10' },
  { key: 'source', containerId: 'analysis', scope: 'learn', placeholder: 'all' },
  { key: 'target', containerId: 'analysis', scope: 'learn', placeholder: 'all' },
  { key: 'interval', containerId: 'analysis', scope: 'learn', placeholder: 'one system step' },
  { key: 'set', containerId: 'analysis', scope: 'learn', placeholder: 'such as a=2.5' },
  { key: 'recording', containerId: 'analysis', scope: 'learn', placeholder: 'the last' },
];

export const getSetting = (key: string): Setting => SETTINGS[key] as Setting;

export function getSupportedCommands({ key, scope }: Control): Command[] {
  const unsupportedSettings: Partial<Record<Command, string[]>> = UNSUPPORTED_SETTINGS;
  const commands: readonly Command[] = scope ? SCOPES[scope] : COMMANDS;
  return commands.filter((command) => !unsupportedSettings[command]?.includes(key));
}

/** The settings that `command` supports, among those whose controls are in `containerIds`. */
export function selectSettings(settings: SettingsPatch, command: Command, containerIds: ContainerId[]): SettingsPatch {
  const controls = CONTROLS.filter(
    (control) => containerIds.includes(control.containerId) && getSupportedCommands(control).includes(command),
  );
  return Object.fromEntries(controls.flatMap(({ key }) => (key in settings ? [[key, settings[key]]] : [])));
}

/** Splits at commas. In a list of NAMES=VALUE items, the commas within NAMES do not split. */
function splitList(text: string): string[] {
  const items = text.includes('=') ? text.split(/(?<==[^,=]*),/) : text.split(',');
  return items.flatMap((item) => item.trim() || []);
}

/**
 * Converts the text of a control or the value of a remedy to the option's type. Returns undefined for the default.
 * Invalid text is returned unchanged, so that the library's error message can quote it.
 */
export function parseSettingValue({ key, choices }: Control, value: SettingsPatch[string]): SettingValue | undefined {
  const { kind } = getSetting(key);
  if (kind === 'switch') return value === true || undefined;
  const text = formatSettingValue(value).trim();
  if (text === '' || (choices && !choices.includes(text))) return undefined;
  if (kind === 'either') return text === 'yes';
  if (kind === 'list') return Array.isArray(value) ? value.map(String) : splitList(text);
  return kind === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** The text of a control that holds `value`. */
export function formatSettingValue(value: SettingsPatch[string]): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return [value ?? []].flat().join(', ');
}
