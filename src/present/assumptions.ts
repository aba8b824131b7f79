import type { ProblemOptions } from '../core/create-problem.ts';
import { type Edge, formatEdge, formatName } from '../core/graph.ts';
import { KnowledgeEntry } from '../core/knowledge/entry.ts';
import { NodeResolver } from '../core/knowledge/node-resolver.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import { formatNumber } from './format.ts';

/** A figure's caption is the only record of its assumptions, so their list is cut only beyond this many characters. */
const MAX_ASSUMPTIONS_LENGTH = 10_000;

export const VERBS = ['require', 'forbid'] as const;
export type Verb = (typeof VERBS)[number];

/** The edges that the knowledge requires and forbids unconditionally. */
export type AssumedEdges = Record<Verb, Edge[]>;

/** Expands wildcards. `knowledge` must already be validated against `nodes`. */
export function getAssumedEdges(knowledge: Knowledge | Knowledge[] = [], nodes: string[]): AssumedEdges {
  const scope = new NodeResolver(nodes);
  const collectEdges = (verb: Verb): Edge[] => {
    const cells = new Set<number>();
    for (const knowledgeSource of [knowledge].flat()) {
      for (const item of new KnowledgeEntry(knowledgeSource[verb], undefined).getItems()) {
        const { from, to } = scope.resolvePairs(item);
        for (const source of from) for (const target of to) cells.add(source * nodes.length + target);
      }
      if (knowledgeSource.selfLoops === (verb === 'require' ? 'all' : 'none'))
        for (const node of scope.allNodes) cells.add(node * nodes.length + node);
    }
    return [...cells].map((cell) => [nodes[Math.floor(cell / nodes.length)], nodes[cell % nodes.length]]);
  };
  return { require: collectEdges('require'), forbid: collectEdges('forbid') };
}

/** Formats `value` in the flow style of a knowledge file. */
function formatValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatValue).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const entries = Object.entries(value).map(([key, entryValue]) => `${key}: ${formatValue(entryValue)}`);
  return `{${entries.join(', ')}}`;
}

const NON_LIST_SECTIONS = ['tiers', 'selfLoops'];

/** True if the section is a list of independent statements. A string counts as a list of one item. */
export function isListSection(key: string, value: unknown): boolean {
  return (Array.isArray(value) || typeof value === 'string') && !NON_LIST_SECTIONS.includes(key);
}

/** The sections of all `knowledge` objects, with the lists of the same key concatenated. */
export function mergeSections(knowledge: Knowledge | Knowledge[] = []): [key: string, value: unknown][] {
  const lists = new Map<string, unknown[]>();
  const nonListSections: [string, unknown][] = [];
  for (const [key, value] of [knowledge].flat().flatMap((knowledgeSource) => Object.entries(knowledgeSource))) {
    if (key === 'source' || value === undefined || value === null || value === false) continue;
    if (!isListSection(key, value)) nonListSections.push([key, value]);
    else for (const item of [value].flat()) lists.getOrInsert(key, []).push(item);
  }
  return [...lists, ...nonListSections];
}

/** One string per statement of `knowledge`. */
export function formatStatements(knowledge?: Knowledge | Knowledge[]): string[] {
  return mergeSections(knowledge).flatMap(([key, value]) => {
    if (Array.isArray(value) && value.length === 0) return [];
    if (!isListSection(key, value)) return value === true ? key : `${key} ${formatValue(value)}`;
    const isPair = (item: unknown): item is Edge => Array.isArray(item) && key !== 'clauses';
    return (value as unknown[]).map(
      (item) => `${key} ${isPair(item) ? formatEdge(item.map(String) as Edge) : formatValue(item)}`,
    );
  });
}

function formatAssumptionList(items: string[]): string {
  const separator = '; ';
  let length = 0;
  const omittedIndex = items.findIndex((item) => {
    length += item.length + separator.length;
    return length > MAX_ASSUMPTIONS_LENGTH;
  });
  if (omittedIndex < 0) return items.join(separator);
  const omittedText = `${formatNumber(items.length - omittedIndex)} more, too long to list`;
  return [...items.slice(0, omittedIndex), omittedText].join(separator);
}

/** `intervened` holds the intervened nodes of each measured graph, and `inputs` the names of those graphs, if known. */
function describeInterventions(intervened: string[][] | undefined, inputs: string[]): string[] {
  if (!intervened?.some((nodes) => nodes.length > 0)) return [];
  const statements = intervened.flatMap((nodes, index) => {
    const inputSuffix = intervened.length > 1 ? ` in ${inputs[index] ?? `measured graph ${index + 1}`}` : '';
    return nodes.length > 0 ? nodes.map(formatName).join(', ') + inputSuffix : [];
  });
  return [`Assumed to be set from outside, with no incoming edge in effect: ${formatAssumptionList(statements)}.`];
}

export function describeKnowledge(knowledge?: Knowledge | Knowledge[]): string[] {
  const statements = formatStatements(knowledge);
  return statements.length > 0 ? [`Assumed, not tested: ${formatAssumptionList(statements)}.`] : [];
}

/** The assumptions of a problem on measured graphs. `intervened` and `inputs` are as for `describeInterventions`. */
export function describeProblem(
  { knowledge, ignoreBidirected, hiddenCauses }: ProblemOptions,
  intervened?: string[][],
  inputs: string[] = [],
): string[] {
  const assumptions = [...describeKnowledge(knowledge), ...describeInterventions(intervened, inputs)];
  if (ignoreBidirected) assumptions.push('Bidirected edges were ignored.');
  else if (hiddenCauses) assumptions.push('A bidirected edge may come from a latent confounder.');
  return assumptions;
}
