import { BitMatrix } from '../core/bit-matrix.ts';
import { CheckError } from '../core/errors.ts';
import { type Edge, formatEdge, toEdgeList } from '../core/graph.ts';
import { COST_SCALE } from '../core/limits.ts';
import { RELATION_KINDS } from '../core/problem.ts';
import { computeImpliedEdges } from '../core/undersample.ts';
import type { SolveContext } from './solve-context.ts';
import type { Overruled, SystemGraph } from './types.ts';

/** The reported properties of a graph, other than its edges. */
export type GraphDetails = Omit<SystemGraph, 'directed'>;

export function formatGraph(graph: BitMatrix, nodes: string[]): string {
  return (
    toEdgeList(graph, nodes)
      .map((edge) => formatEdge(edge))
      .join(', ') || 'no edges'
  );
}

function findOverruledPairs(graph: BitMatrix, { problem }: SolveContext, input: number, rate: number): Overruled[] {
  const { nodes, measurements, inputs } = problem;
  const index = inputs[input];
  const multiplicity = inputs.filter((measurementIndex) => measurementIndex === index).length;
  const implied = computeImpliedEdges(graph, rate, measurements[index].removedEdges);
  const overruledPairs: Overruled[] = [];
  for (const kind of RELATION_KINDS) {
    const { required, allowed, costs } = measurements[index][kind];
    const mismatches = required.clone().subtract(implied[kind]).unionWith(implied[kind].subtract(allowed));
    mismatches.forEach((from, to) => {
      if (kind === 'bidirected' && from > to) return;
      overruledPairs.push({
        kind,
        edge: [nodes[from], nodes[to]],
        measured: required.has(from, to) ? 'present' : 'absent',
        cost: costs ? costs[from * nodes.length + to] / multiplicity / COST_SCALE : 1,
        ...(inputs.length > 1 && { input }),
      });
    });
  }
  return overruledPairs;
}

/** `rates` holds the matching rates of each measurement. */
function findConfoundedPairs(
  graph: BitMatrix,
  { problem: { nodes, measurements } }: SolveContext,
  rates: number[][],
): Edge[] {
  const pairs = new BitMatrix(nodes.length);
  for (const [index, { confoundable, removedEdges }] of measurements.entries()) {
    const implied = computeImpliedEdges(graph, rates[index][0], removedEdges).bidirected;
    if (confoundable) pairs.unionWith(confoundable.clone().subtract(implied));
  }
  return toEdgeList(pairs, nodes, true);
}

function createDetails(graph: BitMatrix, context: SolveContext, rates: number[][]): GraphDetails {
  const details: GraphDetails = { rates: context.mapToInputs(rates) };
  if (context.options.hiddenCauses) details.confounded = findConfoundedPairs(graph, context, rates);
  return details;
}

function computeNearestDetails(graph: BitMatrix, context: SolveContext): GraphDetails | undefined {
  const { verifier, problem, partialResult, costMargin } = context;
  const cost = verifier.computeCost(graph);
  if (cost < partialResult.lowerBound || cost > (partialResult.bestCost ?? 0) + costMargin) return undefined;
  const rates = problem.measurements.map((measurement) => {
    const mismatchCosts = verifier.computeMismatchCosts(graph, measurement);
    return measurement.rates.filter((_, index) => mismatchCosts[index] === Math.min(...mismatchCosts));
  });
  const overruled = problem.inputs.flatMap((index, input) =>
    findOverruledPairs(graph, context, input, rates[index][0]),
  );
  return { ...createDetails(graph, context, rates), cost: cost / COST_SCALE, overruled };
}

function computeExactDetails(graph: BitMatrix, context: SolveContext): GraphDetails | undefined {
  const { verifier, problem } = context;
  const rates = problem.measurements.map((measurement) => verifier.findMatchingRates(graph, measurement));
  if (rates.some(({ length }) => length === 0)) return undefined;
  const details = createDetails(graph, context, rates);
  if (problem.preferences.length > 0) details.cost = verifier.computePenalty(graph) / COST_SCALE;
  return details;
}

/** Undersamples `graph` and evaluates the knowledge on it. Every reported graph passes this check. */
export function verifyGraph(graph: BitMatrix, context: SolveContext): GraphDetails {
  const details =
    context.verifier.satisfiesConstraints(graph) &&
    (context.isNearest ? computeNearestDetails : computeExactDetails)(graph, context);
  if (details) return details;
  throw new CheckError(
    `A graph that was found fails verification: ${formatGraph(graph, context.problem.nodes)}. This is a bug; please report it.`,
  );
}
