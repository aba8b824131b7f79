// Translates a call from Python or R to the command's arguments. Data is written to files in the working directory.

import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ARROW_PATTERN, maskQuoted } from '../core/edge-text.ts';
import { InputError, quote } from '../core/errors.ts';
import { formatName } from '../core/graph.ts';
import type { Frame } from './frames.ts';
import type { CommandSchema, OptionSchema } from './schema.ts';

/** JSON, in which an object with one of the keys of `TaggedValue` stands for what JSON cannot hold. */
export type Value = string | number | boolean | null | Value[] | { [key: string]: Value };

interface TaggedValue {
  $frame?: Frame;
  /** The content of a file. */
  $text?: string;
  /** An earlier result: the JSON that the command printed, and the saved model if there is one. */
  $result?: { json: string; model?: string | null };
}

const GRAPH_ROLES = ['graph', 'measured'];

const isRecord = (value: Value): value is { [key: string]: Value } =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const getTags = (value: Value): TaggedValue => (isRecord(value) ? value : {});
const toArray = (value: Value): Value[] => (Array.isArray(value) ? value : [value]);
const countArrows = (value: Value): number =>
  typeof value === 'string' ? (maskQuoted(value).match(ARROW_PATTERN)?.length ?? 0) : 0;
const isPair = (value: Value): value is Value[] =>
  Array.isArray(value) && value.length === 2 && value.every((item) => typeof item !== 'object');
/** Text with several edges is a whole graph, so a list of such texts is a list of graphs. */
const isEdgeList = (value: Value): boolean =>
  Array.isArray(value) && value.length > 0 && value.every((item) => isPair(item) || countArrows(item) === 1);
const isTagged = (value: Value): boolean =>
  isRecord(value) && ['$frame', '$text', '$result'].some((tag) => tag in value);
const formatPair = (pair: Value[]): string =>
  pair.map((name) => (name === '*' ? name : formatName(String(name)))).join(' -> ');

function formatScalar(value: Value, name: string): string {
  if (typeof value !== 'object' && typeof value !== 'boolean') return String(value);
  throw new InputError(
    `${name} must be text or a number; received ${isTagged(value) ? 'a table or a graph' : quote(value)}.`,
  );
}

/** Returns an unused file name like `name`. Messages and results show it as the name of the data. */
function createFileName(name: string): string {
  const stem = name.replace(/[\\/:*?"<>|\p{Cc}]|^-$/gu, '_').slice(0, 80) || '_';
  let fileName = stem;
  for (let suffix = 2; existsSync(fileName); suffix++) fileName = `${stem}-${suffix}`;
  return fileName;
}

async function formatContent(value: Value, role: string): Promise<string> {
  const { $frame, $text, $result } = getTags(value);
  if ($frame) return (await import('./frames.ts')).formatCsv($frame, GRAPH_ROLES.includes(role));
  if ($result && role === 'model') {
    if (!$result.model)
      throw new InputError(
        'The result has no model. Pass the result of a complete run of learn, in which save_model is not false.',
      );
    return $result.model;
  }
  if (Array.isArray(value)) return value.map((edge) => (isPair(edge) ? formatPair(edge) : edge)).join('\n');
  return $result?.json ?? $text ?? (typeof value === 'string' ? value : JSON.stringify(value));
}

/** Returns the files for `value`, the argument or option `role`. Relative paths start from `directory`. */
async function resolveInputs(value: Value, role: string, directory: string, name = role): Promise<string[]> {
  if (typeof value === 'string') {
    const isContent = (countArrows(value) > 0 || value.includes('\n')) && !existsSync(resolve(directory, value));
    if (!isContent) return [resolve(directory, value)];
  } else if (typeof value !== 'object')
    throw new InputError(`${role} must be a table, a graph or a path; received ${quote(value)}.`);
  let items: [string, Value][] | undefined;
  if (Array.isArray(value) && !isEdgeList(value)) items = value.map((item, index) => [`${name}-${index + 1}`, item]);
  else if (isRecord(value) && Object.values(value).some(isTagged)) items = Object.entries(value);
  if (items) {
    const paths: string[] = [];
    for (const [itemName, item] of items) paths.push(...(await resolveInputs(item, role, directory, itemName)));
    return paths;
  }
  const [fileName, { $frame }] = [createFileName(name), getTags(value)];
  if ($frame?.columns.every(({ isIndex }) => isIndex))
    throw new InputError(`The data frame ${quote(name)} has no columns.`);
  if ($frame && role === 'series') (await import('./frames.ts')).writeParquet($frame, fileName);
  else writeFileSync(fileName, await formatContent(value, role));
  return [fileName];
}

async function formatEdges(value: Value, name: string): Promise<string[]> {
  const { $frame } = getTags(value);
  if ($frame) return (await import('./frames.ts')).readRows($frame).rows.map((row) => formatPair(row.slice(0, 2)));
  return (isPair(value) && !value.some(countArrows) ? [value] : toArray(value)).map((edge) =>
    isPair(edge) ? formatPair(edge) : formatScalar(edge, name),
  );
}

async function formatOptionValues({ name, kind }: OptionSchema, value: Value, directory: string): Promise<string[]> {
  if (kind === 'input') return resolveInputs(value, name, directory);
  if (kind === 'path') return value === false ? [] : [resolve(directory, formatScalar(value, name))];
  if (kind === 'edge') return formatEdges(value, name);
  if (kind === 'mapping' && isRecord(value))
    return Object.entries(value).map(([key, item]) => `${key}=${formatScalar(item, name)}`);
  return toArray(value).map((item) => formatScalar(item, name));
}

async function formatOption(option: OptionSchema, value: Value, directory: string): Promise<string[]> {
  const { name, kind, flag, negatedFlag, isRepeatable } = option;
  if (kind === 'boolean') {
    if (typeof value !== 'boolean') throw new InputError(`${name} must be true or false; received ${quote(value)}.`);
    return [(value ? flag : negatedFlag) ?? []].flat();
  }
  const texts = await formatOptionValues(option, value, directory);
  if (isRepeatable || texts.length === 0) return texts.map((text) => `${flag}=${text}`);
  if (texts.length > 1 && kind !== 'text') throw new InputError(`${name} takes one value; received ${texts.length}.`);
  return [`${flag}=${texts.join(',')}`];
}

/** `values` has the arguments and options of `command` by name. An option that is `null` or absent keeps its default. */
export async function buildCommandLine(
  command: CommandSchema,
  values: Record<string, Value>,
  directory: string,
): Promise<{ flags: string[]; paths: string[] }> {
  const flags: string[] = [];
  const paths: string[] = [];
  for (const name of command.argumentNames) {
    const inputs = values[name] == null ? [] : await resolveInputs(values[name], name, directory);
    if (inputs.length === 0) throw new InputError(`The ${name} argument is empty.`);
    if (inputs.length > 1 && name !== command.argumentNames.at(-1))
      throw new InputError(`${name} takes one value; received ${inputs.length}.`);
    paths.push(...inputs);
  }
  for (const option of command.options)
    if (values[option.name] != null) flags.push(...(await formatOption(option, values[option.name], directory)));
  return { flags, paths };
}
