import { FIXED, findBackbone, SEEN_FALSE, SEEN_TRUE } from '../../solvers/backbone.ts';
import { addModelCounts, countModels, type ModelCount } from '../../solvers/count.ts';
import { enumerateIntervals } from '../../solvers/intervals.ts';
import { Netlist } from '../../solvers/netlist.ts';
import { BitMatrix } from '../core/bit-matrix.ts';
import { type Coroutine, runWithBudget } from '../core/coroutine.ts';
import { searchByBacktracking } from './backtracking-search.ts';
import { createFlipSearch } from './flips.ts';
import { loadClass } from './sat-search.ts';
import type { LoadedClass, SolverSession } from './session.ts';
import type { SolveContext } from './solve-context.ts';
import { verifyGraph } from './verify-graph.ts';

/** The backbone and size of an equivalence class. Updated incrementally, since a run can stop at any pause. */
export class BackboneAndCount {
  /** A lower bound, until `isCounted` is true. */
  size = 0n;
  isCounted = false;
  hasFinalBackbone = false;
  /** The fraction of graphs with each non-backbone edge, keyed by `from * n + to`. */
  shares?: Map<number, number>;
  /** The edges present in at least one graph found, and those absent from at least one. */
  readonly seenPresent: BitMatrix;
  readonly seenAbsent: BitMatrix;
  /** The edges whose entries in `seenPresent` and `seenAbsent` are final. */
  readonly decided: BitMatrix;

  constructor(size: number) {
    this.seenPresent = new BitMatrix(size);
    this.seenAbsent = new BitMatrix(size);
    this.decided = new BitMatrix(size);
  }

  /** Counts a graph of the class that has not been seen before. */
  add(graph: BitMatrix): void {
    this.size++;
    this.seenPresent.unionWith(graph);
    this.seenAbsent.unionWith(BitMatrix.createFull(graph.size).subtract(graph));
  }

  markAllDecided(): void {
    this.decided.unionWith(BitMatrix.createFull(this.decided.size));
  }
}

export interface CountRequest {
  includesShares: boolean;
  /** The budget for model counting, which runs after the backbone is computed. */
  maxPauses: number;
}

/**
 * A cost bound couples all edges, so the formula has no independent components, and the solver enumerates intervals of
 * models instead.
 */
function* sumIntervals(
  { oracle, assumptions }: LoadedClass,
  backbone: BackboneAndCount,
  includesShares: boolean,
): Coroutine<ModelCount & { exact: boolean }> {
  let total: ModelCount = { modelCount: 0n };
  for (const interval of enumerateIntervals(oracle, assumptions)) {
    if (!interval) {
      yield;
      continue;
    }
    const shares = includesShares ? Float64Array.from(interval.values) : undefined;
    if (shares) for (const input of interval.freeInputs) shares[input] = 0.5;
    total = addModelCounts(total, { modelCount: 1n << BigInt(interval.freeInputs.length), marginals: shares });
    backbone.size = total.modelCount;
  }
  return { ...total, exact: true };
}

function* computeBackbone(
  context: SolveContext,
  { formula, oracle, assumptions }: LoadedClass,
  backbone: BackboneAndCount,
): Coroutine {
  const { bounds, sources, targets, inputs } = formula;
  const flagsByInput = new Uint8Array(inputs.length);
  if (!(yield* oracle.isSatisfiable(assumptions))) return backbone.markAllDecided();
  backbone.size = 1n;
  backbone.markAllDecided();
  backbone.seenPresent.unionWith(bounds.certain);
  backbone.seenAbsent.unionWith(backbone.decided).subtract(bounds.possible);
  try {
    yield* findBackbone(oracle, assumptions, flagsByInput, createFlipSearch(context, formula));
  } finally {
    for (const [index, flags] of flagsByInput.entries()) {
      backbone.seenPresent.set(sources[index], targets[index], (flags & SEEN_TRUE) !== 0);
      backbone.seenAbsent.set(sources[index], targets[index], (flags & SEEN_FALSE) !== 0);
      backbone.decided.set(sources[index], targets[index], (flags & FIXED) !== 0);
    }
  }
}

export function* summarizeBySat(
  context: SolveContext,
  session: SolverSession,
  backbone: BackboneAndCount,
  request: CountRequest,
): Coroutine {
  const loadedClass = yield* loadClass(context, session);
  context.run.progress = { stage: 'settling edges' };
  if (loadedClass) yield* computeBackbone(context, loadedClass, backbone);
  else backbone.markAllDecided();
  backbone.hasFinalBackbone = true;
  backbone.isCounted = backbone.size === 0n;
  if (!loadedClass || backbone.isCounted || request.maxPauses === 0) return;
  context.run.progress = { stage: 'counting' };
  const { circuit, inputs, sources, targets } = loadedClass.formula;
  const countCoroutine =
    loadedClass.assumptions.length > 0
      ? sumIntervals(loadedClass, backbone, request.includesShares)
      : countModels(new Netlist(circuit, inputs, []), request.includesShares);
  const modelCount =
    request.maxPauses < Infinity ? yield* runWithBudget(countCoroutine, request.maxPauses) : yield* countCoroutine;
  if (!modelCount) return;
  if (modelCount.modelCount > backbone.size) backbone.size = modelCount.modelCount;
  backbone.isCounted = modelCount.exact;
  const { marginals: shares } = modelCount;
  if (modelCount.exact && shares)
    backbone.shares = new Map(
      inputs.map((_, index) => [sources[index] * backbone.decided.size + targets[index], shares[index]]),
    );
}

/** Backtracking computes the backbone and the count by enumerating the class. */
export function* summarizeByBacktracking(context: SolveContext, backbone: BackboneAndCount): Coroutine {
  const size = context.problem.nodes.length;
  const occurrences = new Map<number, number>();
  for (const graph of searchByBacktracking(context, {})) {
    if (!graph) {
      yield;
      continue;
    }
    verifyGraph(graph, context);
    backbone.add(graph);
    graph.forEach((from, to) => {
      occurrences.set(from * size + to, (occurrences.get(from * size + to) ?? 0) + 1);
    });
    if (backbone.size % 200n === 0n) yield;
  }
  backbone.markAllDecided();
  backbone.isCounted = true;
  backbone.shares = new Map(
    [...occurrences].map(([edgeCode, graphCount]) => [edgeCode, graphCount / Number(backbone.size)]),
  );
}
