import { findLowestBit } from '../src/core/bit-matrix.ts';
import type { Literal } from '../src/core/circuit.ts';
import { enumerateIntervals } from './intervals.ts';
import type { Oracle } from './oracle.ts';
import { tuning } from './tuning.ts';

/** Yields the values of the oracle's inputs, or `undefined` to pause. The array is valid until the generator resumes. */
type ModelGenerator = Generator<Uint8Array | undefined, void, undefined>;

/** Yields each model under `assumptions` once. The blocking clauses remain in `oracle.circuit`. */
export function* enumerateModels(oracle: Oracle, assumptions: readonly Literal[]): ModelGenerator {
  for (let modelCount = 0; modelCount < tuning.maxBlockedModels; modelCount++) {
    if (!(yield* oracle.isSatisfiable(assumptions))) return;
    oracle.circuit.require(oracle.getModelLiterals().map((literal) => -literal));
    yield oracle.model;
  }
  for (const interval of enumerateIntervals(oracle, assumptions)) {
    yield interval?.values;
    if (!interval) continue;
    // A Gray code: step s flips the free input at the lowest set bit of s.
    for (let step = 1, stepCount = 2 ** interval.freeInputs.length; step < stepCount; step++) {
      const bit = step | 0 ? findLowestBit(step) : 32 + findLowestBit(step / 2 ** 32);
      interval.values[interval.freeInputs[bit]] ^= 1;
      yield interval.values;
    }
  }
}

/** Yields once each model whose set of true inputs is subset-minimal. */
export function* enumerateMinimalModels(oracle: Oracle, assumptions: readonly Literal[]): ModelGenerator {
  while (yield* oracle.isSatisfiable(assumptions)) {
    let negativeLiterals: Literal[];
    do {
      const literals = oracle.getModelLiterals();
      // Block the model and its supersets, then solve for a proper subset.
      oracle.circuit.require(literals.filter((literal) => literal > 0).map((literal) => -literal));
      negativeLiterals = literals.filter((literal) => literal < 0);
      oracle.setPreferredPhases(oracle.inputs.map((input) => -input));
    } while (yield* oracle.isSatisfiable([...assumptions, ...negativeLiterals]));
    yield oracle.model;
  }
}
