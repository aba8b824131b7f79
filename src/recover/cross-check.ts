import type { BitMatrix } from '../core/bit-matrix.ts';
import type { Coroutine, GraphSearch } from '../core/coroutine.ts';
import { CheckError } from '../core/errors.ts';
import type { Measurement, Problem } from '../core/problem.ts';
import { GraphStore } from './graph-store.ts';
import type { SolveContext } from './solve-context.ts';
import { formatGraph } from './verify-graph.ts';

/** The default cross-check budgets of `solve`: a few milliseconds, or up to about 50 at the paper's sizes. */
const DEFAULT_CHECK_PAUSES = 20;
const PAPER_CHECK_PAUSES = 80;
const MAX_PAPER_NODES = 40;
const GRAPHS_PER_PAUSE = 1000;

/**
 * Beyond the paper's sizes, densities and rate, backtracking seldom finishes, so a larger budget would only slow each
 * run.
 */
export function getDefaultCheckPauses({ nodes, measurements }: Problem, isNearest: boolean): number {
  const isInPaperRange = ({ rates, directed }: Measurement): boolean =>
    rates.every((rate) => rate <= 2) && directed.allowed.count() <= nodes.length ** 2 / 2;
  return !isNearest && nodes.length <= MAX_PAPER_NODES && measurements.every(isInPaperRange)
    ? PAPER_CHECK_PAUSES
    : DEFAULT_CHECK_PAUSES;
}

/** The cost by which the list is sorted, or `undefined` if it is not sorted by cost. */
export function computeSortCost({ verifier, isNearest, problem }: SolveContext, graph: BitMatrix): number | undefined {
  if (isNearest) return verifier.computeCost(graph);
  return problem.preferences.length > 0 ? verifier.computePenalty(graph) : undefined;
}

/**
 * Compares the complete class in `store` with the graphs of `otherSearch`. Returns true if they agree, and false if
 * `otherSearch` did not finish within `maxPauses`; the graphs that it found until then must still be in `store`.
 */
export function* crossCheck(
  context: SolveContext,
  store: GraphStore,
  order: Int32Array,
  otherSearch: GraphSearch,
  maxPauses: number,
): Coroutine<boolean> {
  const { nodes } = context.problem;
  const [primaryEngine, otherEngine] = context.usesBacktracking ? ['backtracking', 'SAT'] : ['SAT', 'backtracking'];
  const throwDisagreement = (sourceStore: GraphStore, index: number, description: string): never => {
    throw new CheckError(
      `The engines disagree: ${description} ${formatGraph(sourceStore.read(index), nodes)}. This is a bug; please report it.`,
    );
  };
  const isMatched = new Uint8Array(order.length);
  const probeStore = new GraphStore(nodes.length);
  let remainingPauses = maxPauses;
  let foundCount = 0;
  for (const graph of otherSearch) {
    if (!graph || ++foundCount % GRAPHS_PER_PAUSE === 0) {
      if (--remainingPauses < 0) return false;
      yield;
    }
    if (!graph) continue;
    probeStore.clear();
    probeStore.add(graph, computeSortCost(context, graph));
    let low = 0;
    for (let high = order.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (store.compare(order[middle], probeStore, 0) < 0) low = middle + 1;
      else high = middle;
    }
    if (low === order.length || store.compare(order[low], probeStore, 0) !== 0)
      throwDisagreement(probeStore, 0, `only ${otherEngine} found`);
    if (isMatched[low]++) throwDisagreement(probeStore, 0, `${otherEngine} found twice`);
  }
  const missedIndex = isMatched.indexOf(0);
  if (missedIndex >= 0) throwDisagreement(store, order[missedIndex], `only ${primaryEngine} found`);
  return true;
}
