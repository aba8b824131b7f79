import {
  convertKeyToFlag,
  flagToKey,
  patchToFlags,
  quoteShellArguments,
  SETTINGS,
  type SettingsPatch,
} from './settings.ts';

/** A change of settings, rendered as flags in the terminal and as a button on the page. */
export interface SettingsRemedy {
  options: SettingsPatch;
  /** The description of the change. If absent, the enclosing sentence describes it. */
  text?: string;
}

/** A reference to a setting whose value the user must choose. */
export interface SettingReference {
  setting: string;
}

/** Advice for the command line only. The page performs these steps automatically. */
export interface CommandAdvice {
  command: string;
}

export type Sentence = string | (string | SettingsRemedy | SettingReference | CommandAdvice)[];

/** The summary of a result, shared by the terminal, the report, the figure and the page. */
export interface Finding {
  headline: string;
  sentences: Sentence[];
  /** Sentences rendered as a bulleted list. */
  points?: string[];
  /** Warnings that qualify the headline. */
  cautions: Sentence[];
  /** Untested assumptions of the result. */
  assumptions: string[];
  /** Suggested next steps. Figures omit them. */
  advice: Sentence[];
}

/** The command-line flags that apply a remedy. */
export function formatRemedyFlags({ options }: SettingsRemedy): string {
  const resetKeys = Object.keys(options).filter((key) => patchToFlags({ [key]: options[key] }).length === 0);
  const flags = resetKeys.map((key) =>
    key === 'knowledge' ? '--knowledge, --require, --forbid' : convertKeyToFlag(key),
  );
  return [quoteShellArguments(patchToFlags(options)), flags.length > 0 && `drop ${flags.join(', ')}`]
    .filter(Boolean)
    .join('; ');
}

function formatTerminalPart(part: Exclude<Sentence, string>[number]): string {
  if (typeof part === 'string') return part;
  if ('command' in part) return part.command;
  if ('setting' in part) return convertKeyToFlag(part.setting);
  return part.text ? `${part.text.replace(/\.$/, '')} (${formatRemedyFlags(part)}).` : formatRemedyFlags(part);
}

export function formatForTerminal(sentence: Sentence): string {
  return [sentence].flat().map(formatTerminalPart).join('');
}

/** The leading text of `sentence` without its remedies, for a caption. */
export function stripRemedies(sentence: Sentence): string {
  const [statement] = [sentence].flat();
  return typeof statement === 'string' ? statement.trim() : '';
}

/** Matches a flag and its optional value. The first alternative consumes quoted names, so flags in them are skipped. */
const FLAG_PATTERN =
  /"(?:[^"\\]|\\.)*"|(?<![\w-])(--[a-z][a-z-]*)(?: ("(?:[^"\\]|\\.)*"|-?\d+(?:\.\.?\d+)?\b|[a-z]+(?:,[a-z]+)*\b))?/g;

function parseFlagValue(key: string, token = ''): string | undefined {
  if (!token.startsWith('"'))
    return /[\d,]/.test(token) || SETTINGS[key]?.keywords?.includes(token) ? token : undefined;
  try {
    return JSON.parse(token);
  } catch {
    return undefined;
  }
}

/** Parses the flags in an error message or a note into remedies and setting references. */
export function parseRemedies(message: string): Sentence {
  const parts: Exclude<Sentence, string> = [];
  let start = 0;
  for (const { 0: matchedText, 1: flag, 2: token, index } of message.matchAll(FLAG_PATTERN)) {
    const key = flag && flagToKey(flag);
    if (!key || !Object.hasOwn(SETTINGS, key)) continue;
    const precedingText = message.slice(start, index);
    const isNegated = /\b(drop|without) $/i.test(precedingText);
    const isSwitch = SETTINGS[key]?.kind === 'switch';
    const value = isSwitch ? true : parseFlagValue(key, token);
    parts.push(precedingText, value === undefined || isNegated ? { setting: key } : { options: { [key]: value } });
    start = index + (isSwitch || value === undefined || isNegated ? flag : matchedText).length;
  }
  return [...parts, message.slice(start)];
}
