import { CapacityError } from './errors.ts';
import { IntList } from './int-list.ts';

/** As in DIMACS: a variable's number, negative for its negation. */
export type Literal = number;

export const TRUE: Literal = 1;
export const FALSE: Literal = -1;

/** MiniSat needs about 60 bytes per literal, and a wasm solver has at most 4 GB. */
const MAX_LITERALS = 40_000_000;

export function createFormulaSizeError(): CapacityError {
  return new CapacityError(
    'The formula exceeds the memory limit of the SAT solvers. Keep narrowing enabled, add knowledge, or solve fewer nodes or rates.',
  );
}

/**
 * The output of the encoders: clauses over inputs and AND gates, with constant folding. Each gate is a function of the
 * inputs, so no graph is counted twice. `Cnf` converts the circuit to clauses.
 */
export class Circuit {
  /** The operands of variable `v` lie from `ends[v - 1]` to `ends[v]`. An input has none. */
  readonly ends = new IntList();
  readonly operands = new IntList();
  /** The required clauses, each terminated by 0. */
  readonly requirements = new IntList();
  /** Redundant clauses: implied by the requirements, and added only to speed up the solver. */
  readonly lemmas = new IntList();

  constructor() {
    this.ends.push(0);
    this.requirements.push(this.addInput());
    this.requirements.push(0);
  }

  get variableCount(): number {
    return this.ends.length - 1;
  }

  addInput(): Literal {
    this.checkSize();
    this.ends.push(this.operands.length);
    return this.variableCount;
  }

  andPair(a: Literal, b: Literal): Literal {
    if (a === FALSE || b === FALSE || a === -b) return FALSE;
    if (a === TRUE || a === b) return b;
    if (b === TRUE) return a;
    this.operands.push(a);
    this.operands.push(b);
    return this.addInput();
  }

  orPair(a: Literal, b: Literal): Literal {
    return -this.andPair(-a, -b);
  }

  and(literals: readonly Literal[]): Literal {
    return this.addGate(literals, 1);
  }

  or(literals: readonly Literal[]): Literal {
    return -this.addGate(literals, -1);
  }

  /** Requires at least one literal of `clause` to be true. With `isLemma`, the clause is stored in `lemmas`. */
  require(clause: readonly Literal[], isLemma = false): void {
    if (clause.includes(TRUE)) return;
    const clauses = isLemma ? this.lemmas : this.requirements;
    for (const literal of clause) if (literal !== FALSE) clauses.push(literal);
    clauses.push(0);
    this.checkSize();
  }

  /** Equivalent to `require([-a, -b])`, without allocating the array. Most clauses have this form. */
  forbidBoth(a: Literal, b: Literal, isLemma = false): void {
    if (a === FALSE || b === FALSE) return;
    const clauses = isLemma ? this.lemmas : this.requirements;
    if (a !== TRUE) clauses.push(-a);
    if (b !== TRUE && b !== a) clauses.push(-b);
    clauses.push(0);
    this.checkSize();
  }

  private addGate(literals: readonly Literal[], sign: number): Literal {
    if (literals.includes(sign * FALSE)) return FALSE;
    const start = this.operands.length;
    for (const literal of literals) if (sign * literal !== TRUE) this.operands.push(sign * literal);
    const operandCount = this.operands.length - start;
    if (operandCount > 1) return this.addInput();
    this.operands.length = start;
    return operandCount === 0 ? TRUE : this.operands.data[start];
  }

  private checkSize(): void {
    if (3 * this.operands.length + this.requirements.length + this.lemmas.length > MAX_LITERALS)
      throw createFormulaSizeError();
  }
}
