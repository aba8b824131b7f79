// At rate 2, every graph of the equivalence class covers the measured pairs with n stars, one per node. Given one such
// reference graph, weight the pairs so that each reference star has weight 1, no star exceeds 1, and only a star that
// contains all weighted pairs of a reference star reaches 1. The weights sum to n, so every cover by n stars consists
// of the reference stars, up to their unweighted pairs and their labels. The weights solve the dual of the set cover
// LP. They are fitted to cutting planes, and verified by one exhaustive search in integer arithmetic.
import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds, Measurement } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import { DualWeights, UNIT_WEIGHT } from './dual-weights.ts';
import { ExactLabeler } from './exact-labeler.ts';
import { type Star, StarSeparator } from './star-separator.ts';

/** Returns true if no star violates its dual constraint. Violating and nearly violating stars become cuts. */
function* separateCuts(separator: StarSeparator, dual: DualWeights, size: number): Coroutine<boolean> {
  let isProven = true;
  for (let firstIndex = 0; firstIndex < size; firstIndex++) {
    let violationCount = 0;
    yield* separator.searchStars(firstIndex, (UNIT_WEIGHT * tuning.cutThresholdPercent) / 100, (star, weight) => {
      if (!dual.addCut(star, separator.weights) || weight < UNIT_WEIGHT) return true;
      isProven = false;
      return ++violationCount < tuning.maxCutsPerNode;
    });
  }
  return isProven;
}

function* computeCores(graph: BitMatrix, measurement: Measurement): Coroutine<Star[] | undefined> {
  const reversed = graph.transpose();
  const referenceStars = Array.from({ length: graph.size }, (_, node) => ({
    parents: reversed.getRowColumns(node),
    children: graph.getRowColumns(node),
  }));
  const dual = new DualWeights(referenceStars, measurement);
  const separator = new StarSeparator(measurement);
  for (let round = 0; round < tuning.maxCertificateRounds && dual.writeWeights(separator.weights); round++) {
    if (yield* separateCuts(separator, dual, graph.size)) return dual.getCores(separator.weights);
    yield* dual.fitWeights();
  }
  return undefined;
}

/**
 * Bounds on all graphs that match `measurement` at rate 2, derived from one matching `graph`. Undefined if no dual
 * weights are found, for example when other stars can cover the pairs of one of its stars.
 */
export function* certifyBounds(graph: BitMatrix, measurement: Measurement): Coroutine<EdgeBounds | undefined> {
  const cores = yield* computeCores(graph, measurement);
  if (!cores) return undefined;
  const labeler = new ExactLabeler(cores, measurement);
  return (yield* labeler.searchLabelings()) ? labeler.bounds : undefined;
}
