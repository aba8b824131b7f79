import type { BitMatrix } from '../core/bit-matrix.ts';
import type { SolveContext } from './solve-context.ts';

const MAX_INCUMBENTS = 1000;

/** The lowest-cost graphs found so far. They are the result if the run stops before optimality is proven. */
export class Incumbents {
  private readonly graphsByKey = new Map<string, BitMatrix>();

  getGraphs(): Iterable<BitMatrix> {
    return this.graphsByKey.values();
  }

  offer(graph: BitMatrix, { verifier, partialResult }: SolveContext): void {
    const cost = verifier.computeCost(graph);
    if (cost > (partialResult.bestCost ?? Infinity) || !verifier.satisfiesConstraints(graph)) return;
    if (cost !== partialResult.bestCost) this.graphsByKey.clear();
    partialResult.bestCost = cost;
    if (this.graphsByKey.size < MAX_INCUMBENTS) this.graphsByKey.set(graph.data.join(), graph.clone());
  }
}
