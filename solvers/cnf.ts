import type { Circuit, Literal } from '../src/core/circuit.ts';
import { IntList } from '../src/core/int-list.ts';

/** Approximate literal count of one `takeClauses` result. A run can pause between chunks. */
const CHUNK_LITERAL_COUNT = 100_000;

/**
 * Translates a growing circuit to CNF incrementally: a gate gets a variable when a clause first uses it, and is defined
 * only in the polarity that the clause needs. Plaisted and Greenbaum, "A structure-preserving clause form translation",
 * 1986.
 */
export class Cnf {
  variableCount = 0;
  clauseCount = 0;
  private readonly circuit: Circuit;
  /** By circuit variable: its CNF variable, or 0 if it has none. */
  private readonly cnfVariables = new IntList();
  /** By variable of the circuit: bit 1 if its positive literal is defined or queued, bit 2 for the negative. */
  private readonly polarityMasks = new IntList();
  private readonly undefinedLiterals = new IntList();
  private readonly outputBuffer = new IntList();
  private readonly readOffsets = [0, 0];

  constructor(circuit: Circuit) {
    this.circuit = circuit;
  }

  /** A CNF literal that implies the circuit's literal. For an input, they are equivalent. */
  translateLiteral(literal: Literal): Literal {
    const variable = Math.abs(literal);
    while (this.cnfVariables.length <= variable) {
      this.cnfVariables.push(0);
      this.polarityMasks.push(0);
    }
    const polarityBit = literal > 0 ? 1 : 2;
    if (!(this.polarityMasks.data[variable] & polarityBit)) {
      this.polarityMasks.data[variable] |= polarityBit;
      this.undefinedLiterals.push(literal);
    }
    this.cnfVariables.data[variable] ||= ++this.variableCount;
    return literal > 0 ? this.cnfVariables.data[variable] : -this.cnfVariables.data[variable];
  }

  /** Returns the next 0-terminated clauses, valid until the next call. Empty once the whole circuit is translated. */
  takeClauses(): Int32Array {
    const { outputBuffer, undefinedLiterals, readOffsets } = this;
    outputBuffer.length = 0;
    for (const [listIndex, list] of [this.circuit.requirements, this.circuit.lemmas].entries()) {
      let index = readOffsets[listIndex];
      for (; index < list.length && outputBuffer.length < CHUNK_LITERAL_COUNT; index++) {
        for (; list.data[index] !== 0; index++) outputBuffer.push(this.translateLiteral(list.data[index]));
        this.endClause();
      }
      readOffsets[listIndex] = index;
    }
    while (undefinedLiterals.length > 0 && outputBuffer.length < CHUNK_LITERAL_COUNT)
      this.defineLiteral(undefinedLiterals.data[--undefinedLiterals.length]);
    return outputBuffer.getView();
  }

  private defineLiteral(literal: Literal): void {
    const ends = this.circuit.ends.data;
    const operands = this.circuit.operands.data;
    const gate = Math.abs(literal);
    if (ends[gate] === ends[gate - 1]) return;
    const guardLiteral = -this.translateLiteral(literal);
    if (literal < 0) {
      this.outputBuffer.push(guardLiteral);
      this.pushNegatedOperands(gate);
      this.endClause();
      return;
    }
    for (let index = ends[gate - 1]; index < ends[gate]; index++) {
      const operand = operands[index];
      this.outputBuffer.push(guardLiteral);
      // Inline a binary NAND, which needs no auxiliary variable. Products and counters consist of these.
      if (operand < 0 && ends[-operand] - ends[-operand - 1] === 2) this.pushNegatedOperands(-operand);
      else this.outputBuffer.push(this.translateLiteral(operand));
      this.endClause();
    }
  }

  private pushNegatedOperands(gate: number): void {
    const { ends, operands } = this.circuit;
    for (let index = ends.data[gate - 1]; index < ends.data[gate]; index++)
      this.outputBuffer.push(this.translateLiteral(-operands.data[index]));
  }

  private endClause(): void {
    this.outputBuffer.push(0);
    this.clauseCount++;
  }
}
