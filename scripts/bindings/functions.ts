// The functions that both packages export, derived from the command's declarations.

import manifest from '../../package.json' with { type: 'json' };
import { RESULT_SCHEMAS } from '../../src/bridge/results.ts';
import { describeCommand, type OptionKind } from '../../src/bridge/schema.ts';

export interface Parameter {
  /** The name in the request to the bridge. */
  key: string;
  name: string;
  kind: OptionKind | 'progress';
  description: string;
  isRepeatable?: boolean;
  choices?: string[];
  /** If undefined, the command's default applies. */
  defaultValue?: boolean;
}

export interface BoundFunction {
  command: string;
  description: string;
  requiredParameters: Parameter[];
  optionalParameters: Parameter[];
  /** The data frames of the result. */
  tables: { name: string; description: string }[];
}

export const MIN_NODE_VERSION = Number(/\d+/.exec(manifest.engines.node));

const GRAPH_TYPES = 'a graph object, a data frame of edges, a list of pairs, text such as "A -> B" or a path';
const ARGUMENT_DESCRIPTIONS: Record<string, string> = {
  series: 'a data frame, a matrix or a path; or several, one for each recording, optionally by name',
  graph: `the system graph: ${GRAPH_TYPES}`,
  measured: `the measured graph: ${GRAPH_TYPES}; or a list of measured graphs of one system`,
  model: 'a learned result, or the path of a saved model',
};

const SAVE_MODEL_DESCRIPTION =
  'also write the model to this file; if false, the result has no model either, which is faster';

const toSentence = (text: string): string => `${text[0].toUpperCase()}${text.slice(1)}.`;

function describeFunction(command: string): BoundFunction {
  const { description, argumentNames, options, hasFigure } = describeCommand(command);
  const optionalParameters: Omit<Parameter, 'key'>[] = options.map((option) => ({
    ...option,
    description: (option.name === 'save_model' ? SAVE_MODEL_DESCRIPTION : option.description).replace(
      /; (?:repeatable|may be repeated)/,
      '',
    ),
  }));
  // The figure of a truncated list needs a second search, over the whole equivalence class.
  if (hasFigure)
    optionalParameters.push({
      name: 'figure',
      kind: 'boolean',
      description: 'draw the figure',
      defaultValue: command !== 'solve',
    });
  optionalParameters.push({
    name: 'progress',
    kind: 'progress',
    description: 'whether to print progress (default: if interactive); or a function that receives each progress event',
  });
  return {
    command,
    description: toSentence(description),
    requiredParameters: argumentNames.map((key) => ({
      key,
      name: key === 'series' ? 'frame' : key,
      kind: 'input',
      description: ARGUMENT_DESCRIPTIONS[key],
    })),
    optionalParameters: optionalParameters.map((parameter) => ({ ...parameter, key: parameter.name })),
    tables: Object.entries(RESULT_SCHEMAS[command].tables).map(([name, table]) => ({
      name,
      description: `${toSentence(table.description)} Columns: ${Object.keys(table.columns).join(', ')}.`,
    })),
  };
}

export const listFunctions = (): BoundFunction[] => Object.keys(RESULT_SCHEMAS).map(describeFunction);
