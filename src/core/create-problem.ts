import { BitMatrix } from './bit-matrix.ts';
import { checkGraph } from './check-graph.ts';
import { InputError, quote } from './errors.ts';
import { type Graph, indexNodes, toBitMatrix } from './graph.ts';
import { computeRemovedEdges, getInterventionKey } from './intervention.ts';
import { compileKnowledge } from './knowledge/compile.ts';
import type { Knowledge } from './knowledge/types.ts';
import { COST_SCALE, checkInteger, MAX_MEASUREMENTS, toCostUnits } from './limits.ts';
import { type Measurement, type Problem, RELATION_KINDS, type Relation, type RelationKind } from './problem.ts';
import { parseRates, type RateSpec } from './rates.ts';

export interface ProblemOptions {
  /** For all measured graphs, or a list with one entry for each. Default 2. */
  rate?: RateSpec | RateSpec[];
  knowledge?: Knowledge | Knowledge[];
  /** Match directed edges only. */
  ignoreBidirected?: boolean;
  /**
   * A measured bidirected edge may be due to a latent confounder, so a graph need not imply it. It may imply no other.
   */
  hiddenCauses?: boolean;
}

interface CostOptions {
  nearest?: boolean;
  within?: number;
}

export function isNearestRequested({ nearest, within }: CostOptions): boolean {
  return Boolean(nearest) || within !== undefined;
}

function createRelation(graph: Graph, kind: RelationKind, nodeIndices: Map<string, number>): Relation {
  const isSymmetric = kind === 'bidirected';
  const unknown = toBitMatrix(graph.unknown?.[kind] ?? [], nodeIndices, isSymmetric);
  const required = toBitMatrix(graph[kind] ?? [], nodeIndices, isSymmetric).subtract(unknown);
  const allowed = unknown.unionWith(required);
  const weights = graph.weights?.[kind];
  if (!weights) return { required, allowed };
  const problemIndices = graph.nodes.map((name) => nodeIndices.get(name) as number);
  const costs = new Float64Array(nodeIndices.size ** 2);
  for (const [i, row] of weights.entries()) {
    for (const [j, weight] of row.entries())
      costs[problemIndices[i] * nodeIndices.size + problemIndices[j]] = toCostUnits(weight);
  }
  return { required, allowed, costs };
}

function createUnknownBidirected(size: number): Relation {
  const allowed = BitMatrix.createFull(size);
  for (let node = 0; node < size; node++) allowed.delete(node, node);
  return { required: new BitMatrix(size), allowed };
}

function createMeasurement(
  graph: Graph,
  nodeIndices: Map<string, number>,
  rates: number[],
  options: ProblemOptions,
): Measurement {
  const directed = createRelation(graph, 'directed', nodeIndices);
  const removedEdges = computeRemovedEdges(graph.intervened, nodeIndices);
  if (options.ignoreBidirected)
    return { directed, bidirected: createUnknownBidirected(nodeIndices.size), removedEdges, rates };
  const bidirected = createRelation(graph, 'bidirected', nodeIndices);
  if (!options.hiddenCauses) return { directed, bidirected, removedEdges, rates };
  const optionalRelation = { ...bidirected, required: new BitMatrix(nodeIndices.size) };
  return { directed, bidirected: optionalRelation, confoundable: bidirected.required, removedEdges, rates };
}

function checkSameNodes(graphs: Graph[]): void {
  for (const [index, graph] of graphs.entries()) {
    for (const [presentIndex, absentIndex] of index === 0
      ? []
      : [
          [0, index],
          [index, 0],
        ]) {
      const names = new Set(graphs[absentIndex].nodes);
      const missingNode = (presentIndex === 0 ? graphs[0] : graph).nodes.find((name) => !names.has(name));
      if (missingNode === undefined) continue;
      throw new InputError(
        `Measured graph ${presentIndex + 1} has the node ${quote(missingNode)}, but graph ${absentIndex + 1} does not. All measured graphs must have the same nodes.`,
      );
    }
  }
}

function areArraysEqual(a: ArrayLike<number> = [], b: ArrayLike<number> = []): boolean {
  return a.length === b.length && Array.prototype.every.call(a, (value, index) => value === b[index]);
}

function areMeasurementsEqual(a: Measurement, b: Measurement): boolean {
  return (
    areArraysEqual(a.rates, b.rates) &&
    getInterventionKey(a) === getInterventionKey(b) &&
    areArraysEqual(a.confoundable?.data, b.confoundable?.data) &&
    RELATION_KINDS.every(
      (kind) =>
        areArraysEqual(a[kind].required.data, b[kind].required.data) &&
        areArraysEqual(a[kind].allowed.data, b[kind].allowed.data) &&
        areArraysEqual(a[kind].costs, b[kind].costs),
    )
  );
}

/** Identical measured graphs are merged into one measurement, so its mismatch costs are scaled by `multiplicity`. */
function multiplyCosts(measurement: Measurement, multiplicity: number): void {
  for (const kind of RELATION_KINDS) {
    const relation = measurement[kind];
    const costs = relation.costs ?? new Float64Array(relation.allowed.size ** 2).fill(COST_SCALE);
    relation.costs = costs.map((cost) => cost * multiplicity);
  }
}

/** Validates the measured graphs and options, and builds the `Problem`. The first graph determines the node order. */
export function createProblem(measured: Graph | Graph[], options: ProblemOptions & CostOptions = {}): Problem {
  checkInteger([measured].flat().length, 'The number of measured graphs', 1, MAX_MEASUREMENTS);
  const graphs = [measured].flat().map(checkGraph);
  checkSameNodes(graphs);
  const rates = [options.rate ?? 2].flat().map(parseRates);
  if (rates.length !== 1 && rates.length !== graphs.length) {
    throw new InputError(
      `There are ${rates.length} rates for ${graphs.length} measured graph(s). Give one rate or range for all, or one for each.`,
    );
  }
  const { nodes } = graphs[0];
  const nodeIndices = indexNodes(nodes);
  const measurements: Measurement[] = [];
  const inputs = graphs.map((graph, index) => {
    const measurement = createMeasurement(graph, nodeIndices, rates[index] ?? rates[0], options);
    const duplicateIndex = measurements.findIndex((existing) => areMeasurementsEqual(existing, measurement));
    return duplicateIndex >= 0 ? duplicateIndex : measurements.push(measurement) - 1;
  });
  for (const [index, measurement] of measurements.entries()) {
    const multiplicity = inputs.filter((input) => input === index).length;
    if (multiplicity > 1 && isNearestRequested(options)) multiplyCosts(measurement, multiplicity);
  }
  const inputMeasurements = inputs.map((index) => measurements[index]);
  return { nodes, measurements, inputs, ...compileKnowledge(options.knowledge ?? [], nodes, inputMeasurements) };
}
