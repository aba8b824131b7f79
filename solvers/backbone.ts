import type { Literal } from '../src/core/circuit.ts';
import type { Coroutine } from '../src/core/coroutine.ts';
import type { Oracle } from './oracle.ts';

/** Bit flags in `inputFlags`: the values that an input has had in some model. */
export const SEEN_FALSE = 1;
export const SEEN_TRUE = 2;
const SEEN_BOTH = SEEN_FALSE | SEEN_TRUE;
/** The unseen value is proven unsatisfiable. */
export const FIXED = 4;

/**
 * Calls `onFlippable` for those `inputs` that have the opposite value in a model near `model`. Cheaper than SAT calls.
 */
export type FlipSearch = (model: Uint8Array, inputs: number[], onFlippable: (input: number) => void) => Coroutine;

/**
 * Finds the inputs that have the same value in all models, and adds those values as unit clauses. `inputFlags` is
 * updated incrementally, so it is valid after an interruption. Returns false if there is no model.
 */
export function* findBackbone(
  oracle: Oracle,
  assumptions: readonly Literal[],
  inputFlags: Uint8Array,
  searchFlips?: FlipSearch,
): Coroutine<boolean> {
  const { circuit, inputs, model } = oracle;
  if (!(yield* oracle.isSatisfiable(assumptions))) return false;
  const getUnseenLiteral = (index: number): Literal => (inputFlags[index] & SEEN_TRUE ? -inputs[index] : inputs[index]);
  let candidates = inputs.map((_, index) => index);
  for (;;) {
    for (const index of candidates) inputFlags[index] |= model[index] ? SEEN_TRUE : SEEN_FALSE;
    if (searchFlips)
      yield* searchFlips(
        model,
        candidates.filter((index) => inputFlags[index] !== SEEN_BOTH),
        (index) => {
          inputFlags[index] = SEEN_BOTH;
        },
      );
    candidates = candidates.filter((index) => inputFlags[index] !== SEEN_BOTH);
    // A model that flips many candidates eliminates them all in one call.
    oracle.setPreferredPhases(candidates.map(getUnseenLiteral));
    for (;;) {
      const index = candidates.at(-1);
      if (index === undefined) return true;
      if (yield* oracle.isSatisfiable([...assumptions, getUnseenLiteral(index)])) break;
      circuit.require([-getUnseenLiteral(index)]);
      inputFlags[index] |= FIXED;
      candidates.pop();
    }
  }
}
