// The totalizer: a tree of unary sums, truncated at the largest value that is compared.
//   (a + b ≥ k) = ⋁ over i of (a ≥ i) ∧ (b ≥ k − i)
// Bailleux and Boufkhad, "Efficient CNF encoding of Boolean cardinality constraints", CP 2003.
import { type Circuit, FALSE, type Literal, TRUE } from '../src/core/circuit.ts';

/** A number in unary: the literal at index k is true if the number exceeds k. */
export type UnaryNumber = Literal[];

export function getAtLeastLiteral(unary: UnaryNumber, min: number): Literal {
  return min <= 0 ? TRUE : (unary[min - 1] ?? FALSE);
}

/** Encodes min(a + b, cap). */
export function addUnary(circuit: Circuit, a: UnaryNumber, b: UnaryNumber, cap: number): UnaryNumber {
  return Array.from({ length: Math.min(cap, a.length + b.length) }, (_, index) => {
    const disjuncts: Literal[] = [];
    for (let leftValue = Math.max(0, index + 1 - b.length); leftValue <= Math.min(a.length, index + 1); leftValue++) {
      disjuncts.push(circuit.andPair(getAtLeastLiteral(a, leftValue), getAtLeastLiteral(b, index + 1 - leftValue)));
    }
    return circuit.or(disjuncts);
  });
}

/** Encodes min(number of true literals, cap). */
export function encodeUnaryCount(circuit: Circuit, literals: readonly Literal[], cap: number): UnaryNumber {
  if (literals.length <= 1 || cap === 0) return literals.slice(0, cap);
  if (cap === 1) return [circuit.or(literals)];
  const midpoint = literals.length >>> 1;
  return addUnary(
    circuit,
    encodeUnaryCount(circuit, literals.slice(0, midpoint), cap),
    encodeUnaryCount(circuit, literals.slice(midpoint), cap),
    cap,
  );
}

/** A literal that is true if the number of true `literals` is in [min, max]. */
export function encodeCountInRange(circuit: Circuit, literals: readonly Literal[], min: number, max: number): Literal {
  const undecidedLiterals = literals.filter((literal) => Math.abs(literal) !== TRUE);
  const trueCount = literals.filter((literal) => literal === TRUE).length;
  const minRemaining = Math.max(0, min - trueCount);
  const maxRemaining = Math.min(undecidedLiterals.length, max - trueCount);
  if (minRemaining > maxRemaining) return FALSE;
  // Counting the false literals takes a lower cap when nearly all must be true.
  if (minRemaining > undecidedLiterals.length - maxRemaining && minRemaining > undecidedLiterals.length / 2) {
    return encodeCountInRange(
      circuit,
      undecidedLiterals.map((literal) => -literal),
      undecidedLiterals.length - maxRemaining,
      undecidedLiterals.length - minRemaining,
    );
  }
  const unaryCount = encodeUnaryCount(
    circuit,
    undecidedLiterals,
    maxRemaining < undecidedLiterals.length ? maxRemaining + 1 : minRemaining,
  );
  return circuit.andPair(getAtLeastLiteral(unaryCount, minRemaining), -getAtLeastLiteral(unaryCount, maxRemaining + 1));
}
