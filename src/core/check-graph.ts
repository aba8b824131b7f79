import { InputError, quote } from './errors.ts';
import type { Graph } from './graph.ts';
import { checkWeight, MAX_NODES } from './limits.ts';
import { formatSuggestion } from './suggest.ts';

const EDGE_KINDS = ['directed', 'bidirected'];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Rejects unknown keys, because the value of a misspelled key would be ignored silently. */
function checkKeys(value: unknown, path: string, keys: string[]): Record<string, unknown> {
  if (!isRecord(value)) throw new InputError(`${path} must be an object with the keys ${keys.join(', ')}.`);
  const unknownKey = Object.keys(value).find((key) => !keys.includes(key));
  if (unknownKey !== undefined)
    throw new InputError(`${path} has the unknown key ${quote(unknownKey)}.${formatSuggestion(unknownKey, keys)}`);
  return value;
}

function checkNodes(nodes: unknown): Set<string> {
  if (!Array.isArray(nodes) || nodes.length === 0) throw new InputError('"nodes" must list at least one name.');
  if (nodes.length > MAX_NODES) {
    throw new InputError(
      `"nodes" lists ${nodes.length} nodes; the limit is ${MAX_NODES}. Solve a subset of the nodes.`,
    );
  }
  const names = new Set<string>();
  for (const [index, name] of nodes.entries()) {
    if (typeof name !== 'string' || name === '') {
      throw new InputError(`nodes[${index}] must be a non-empty string, not ${quote(name)}.`);
    }
    if (names.has(name)) throw new InputError(`nodes[${index}] repeats ${quote(name)}. Node names must be unique.`);
    names.add(name);
  }
  return names;
}

function throwUnknownNode(name: unknown, path: string, names: Set<string>): never {
  throw new InputError(`${path} names the unknown node ${quote(name)}.${formatSuggestion(String(name), [...names])}`);
}

/** Throws unless `intervened` is a list of members of `names`. */
export function checkIntervened(intervened: unknown, names: Set<string>): void {
  if (!Array.isArray(intervened))
    throw new InputError(`"intervened" must be a list of nodes such as ["A"], not ${quote(intervened)}.`);
  for (const [index, name] of intervened.entries())
    if (!names.has(name)) throwUnknownNode(name, `intervened[${index}]`, names);
}

function checkEdges(edges: unknown, path: string, names: Set<string>): void {
  if (!Array.isArray(edges)) throw new InputError(`"${path}" must be a list of pairs such as [["A", "B"]].`);
  const isBidirected = path.endsWith('bidirected');
  for (let index = 0; index < edges.length; index++) {
    const edge = edges[index];
    if (!Array.isArray(edge) || edge.length !== 2) {
      throw new InputError(`${path}[${index}] must be a pair such as ["A", "B"], not ${quote(edge)}.`);
    }
    if (!names.has(edge[0]) || !names.has(edge[1]))
      throwUnknownNode(edge[names.has(edge[0]) ? 1 : 0], `${path}[${index}]`, names);
    if (isBidirected && edge[0] === edge[1]) {
      throw new InputError(`${path}[${index}] joins ${quote(edge[0])} to itself. A bidirected edge needs two nodes.`);
    }
  }
}

function checkWeights(matrix: unknown, path: string, size: number): void {
  const shapeMessage = `must be a ${size} × ${size} matrix, with one row and one column for each node`;
  if (!Array.isArray(matrix) || matrix.length !== size) throw new InputError(`${path} ${shapeMessage}.`);
  for (const [i, row] of matrix.entries()) {
    if (!Array.isArray(row) || row.length !== size)
      throw new InputError(`${path} ${shapeMessage}; row ${i} is not a list of ${size} values.`);
    for (const [j, weight] of row.entries()) {
      checkWeight(weight, `${path}[${i}][${j}]`);
      if (path.endsWith('bidirected') && j < i && weight !== matrix[j][i]) {
        throw new InputError(
          `${path} must be symmetric, but [${i}][${j}] is ${weight} and [${j}][${i}] is ${matrix[j][i]}.`,
        );
      }
    }
  }
}

/**
 * Returns `value` if it is a well-formed graph; otherwise throws an `InputError` with the path of the invalid value.
 */
export function checkGraph(value: unknown): Graph {
  // `estimate` adds `samples` and `warnings`, and its output is a graph.
  const graph = checkKeys(value, 'The graph', [
    'nodes',
    ...EDGE_KINDS,
    'unknown',
    'intervened',
    'weights',
    'samples',
    'warnings',
  ]);
  const names = checkNodes(graph.nodes);
  checkEdges(graph.directed, 'directed', names);
  checkEdges(graph.bidirected ?? [], 'bidirected', names);
  checkIntervened(graph.intervened ?? [], names);
  for (const [kind, edges] of Object.entries(checkKeys(graph.unknown ?? {}, '"unknown"', EDGE_KINDS))) {
    if (edges !== undefined) checkEdges(edges, `unknown.${kind}`, names);
  }
  for (const [kind, matrix] of Object.entries(checkKeys(graph.weights ?? {}, '"weights"', EDGE_KINDS))) {
    if (matrix !== undefined) checkWeights(matrix, `weights.${kind}`, names.size);
  }
  return value as Graph;
}

/** Like `checkGraph`, for a graph at the system's timescale. */
export function checkSystemGraph(value: unknown): Graph {
  const graph = checkGraph(value);
  if (graph.bidirected?.length) {
    throw new InputError(`A system graph has directed edges only, but bidirected[0] is ${quote(graph.bidirected[0])}.`);
  }
  if (graph.intervened?.length) {
    throw new InputError(`A system graph has no intervened nodes, but intervened[0] is ${quote(graph.intervened[0])}.`);
  }
  return graph;
}
