import { InputError } from '../core/errors.ts';
import { type Edge, formatEdge } from '../core/graph.ts';
import { compileKnowledge } from '../core/knowledge/compile.ts';
import type { Knowledge } from '../core/knowledge/types.ts';
import {
  formatStatements,
  getAssumedEdges,
  isListSection,
  mergeSections,
  VERBS,
  type Verb,
} from '../present/assumptions.ts';
import { getEdgeKey } from '../present/format.ts';

/** One knowledge statement, from a click or a file. The page shows each as a chip. */
export interface Statement {
  knowledge: Knowledge;
  text: string;
  /** Set if the statement requires or forbids exactly one edge. */
  edgeConstraint?: { verb: Verb; edge: Edge };
}

function createEdgeStatement(verb: Verb, edge: Edge, source?: Knowledge['source']): Statement {
  return { knowledge: { [verb]: [edge], source }, text: `${verb} ${formatEdge(edge)}`, edgeConstraint: { verb, edge } };
}

/** Maps the line number of the key path `from` to the key path `to`. */
function remapSource(source: Knowledge['source'], from: string, to: string): Knowledge['source'] {
  if (!source) return undefined;
  const lines: Record<string, number> = { [to]: source.lines[from] ?? source.lines[from.split('.')[0]] };
  return { file: source.file, lines };
}

/** Splits `fileKnowledge` into statements. */
export function splitStatements(fileKnowledge: Knowledge, nodes: string[]): Statement[] {
  const { source, ...sections } = fileKnowledge;
  const parts = Object.entries(sections).flatMap(([key, value]): Knowledge[] => {
    if (!isListSection(key, value)) return [{ [key]: value, source: remapSource(source, key, key) }];
    return [value]
      .flat(1)
      .map((item, index) => ({ [key]: [item], source: remapSource(source, `${key}.${index}`, key) }));
  });
  return parts.flatMap((knowledge): Statement[] => {
    const verb = VERBS.find((name) => name in knowledge);
    const edges = verb && isApplicable(knowledge, nodes) ? getAssumedEdges(knowledge, nodes)[verb] : [];
    if (verb && edges.length === 1) return [createEdgeStatement(verb, edges[0], knowledge.source)];
    return formatStatements(knowledge).map((text) => ({ knowledge, text }));
  });
}

/** The statements as the sections of one knowledge file. */
export function joinStatements(statements: Statement[]): Knowledge {
  const parts = statements.map(({ edgeConstraint, knowledge }) =>
    edgeConstraint ? { [edgeConstraint.verb]: [formatEdge(edgeConstraint.edge)] } : knowledge,
  );
  return Object.fromEntries(mergeSections(parts));
}

/** Adds the statements of the file `name`, without duplicates. */
export function mergeFileStatements(
  currentStatements: Statement[],
  addedStatements: Statement[],
  name: string,
): Statement[] {
  const texts = new Set(addedStatements.map(({ text }) => text));
  const retainedStatements = currentStatements.filter(({ text }) => !texts.has(text));
  // A non-list section can occur only once in a file, so a duplicate could not be saved.
  const getNonListKey = ({ knowledge }: Statement): string | undefined =>
    Object.entries(knowledge).find(([key, value]) => key !== 'source' && !isListSection(key, value))?.[0];
  const existingKeys = new Set(retainedStatements.map(getNonListKey));
  const duplicateKey = addedStatements.map(getNonListKey).find((key) => key !== undefined && existingKeys.has(key));
  if (duplicateKey)
    throw new InputError(
      `${name}: The section "${duplicateKey}" is already defined in your knowledge. Withdraw that statement first.`,
    );
  return [...retainedStatements, ...addedStatements];
}

/** True if `nodes` contains every variable that `knowledge` names. */
export function isApplicable(knowledge: Knowledge, nodes: string[]): boolean {
  try {
    compileKnowledge(knowledge, nodes, []);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Sets the statement on `edge`, or removes it if `verb` is undefined. A matching wildcard is expanded to its other edges. */
export function setEdgeStatement(
  currentStatements: Statement[],
  nodes: string[],
  edge: Edge,
  verb?: Verb,
): Statement[] {
  const isDifferentEdge = (candidate: Edge): boolean => getEdgeKey(candidate) !== getEdgeKey(edge);
  const remainingStatements = currentStatements.flatMap((statement) => {
    if (!isApplicable(statement.knowledge, nodes)) return statement;
    const coveredEdges = getAssumedEdges(statement.knowledge, nodes);
    const matchingVerb = VERBS.find((name) => !coveredEdges[name].every(isDifferentEdge));
    return matchingVerb
      ? coveredEdges[matchingVerb]
          .filter(isDifferentEdge)
          .map((candidate) => createEdgeStatement(matchingVerb, candidate))
      : statement;
  });
  return verb ? [...remainingStatements, createEdgeStatement(verb, edge)] : remainingStatements;
}

const MAX_EDGE_FLAGS = 12;

/**
 * The flags and the standard input that give `statements` to the command. No file is named, because the statements
 * can differ from every file that the user has.
 */
export function buildKnowledgeArguments(statements: Statement[]): { flags: string[]; input?: string } {
  const constraints = statements.flatMap(({ edgeConstraint }) => edgeConstraint ?? []);
  return constraints.length === statements.length && constraints.length <= MAX_EDGE_FLAGS
    ? { flags: constraints.flatMap(({ verb, edge }) => [`--${verb}`, formatEdge(edge)]) }
    : { flags: ['--knowledge', '-'], input: JSON.stringify(joinStatements(statements)) };
}
