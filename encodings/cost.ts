// The polynomial watchdog of Bailleux, Boufkhad and Roussel: one totalizer for each binary digit of the weights,
// each passing half its sum to the next. It is exact for any weights, and with equal weights it is one totalizer.
import { type Circuit, FALSE, type Literal, TRUE } from '../src/core/circuit.ts';
import { addUnary, encodeUnaryCount, getAtLeastLiteral, type UnaryNumber } from './cardinality.ts';

export interface CostTerm {
  /** True if `cost` is added to the sum. */
  literal: Literal;
  cost: number;
}

export function computeGcd(a: number, b: number): number {
  return b === 0 ? a : computeGcd(b, a % b);
}

/** Uses division instead of shifts, because `value` can exceed 32 bits. */
function getBit(value: number, bitIndex: number): number {
  return Math.floor(value / 2 ** bitIndex) % 2;
}

/** The size of the largest subset of `costs` whose sum is at most `capacity`. */
export function countWithinCapacity(costs: number[], capacity: number): number {
  let sum = 0;
  for (const [index, cost] of Float64Array.from(costs).sort().entries()) {
    sum += cost;
    if (sum > capacity) return index;
  }
  return costs.length;
}

/** A weighted sum, which can be compared with any bound up to `ceiling`. */
export class CostSum {
  private readonly circuit: Circuit;
  private readonly fixedCost: number;
  private readonly costUnit: number;
  /** For each bit index: the unary count of the true terms whose cost has that bit set. */
  private readonly countsByBit: UnaryNumber[] = [];
  /** True if one term, or the terms of one bit index, already exceed the ceiling. */
  private readonly overflow: Literal;

  constructor(circuit: Circuit, terms: CostTerm[], maxCost: number) {
    this.circuit = circuit;
    this.fixedCost = terms.reduce((sum, { literal, cost }) => (literal === TRUE ? sum + cost : sum), 0);
    const capacity = maxCost - this.fixedCost;
    const undecidedTerms = terms.filter(({ literal, cost }) => Math.abs(literal) !== TRUE && cost > 0);
    const overflowLiterals = undecidedTerms.filter(({ cost }) => cost > capacity).map(({ literal }) => literal);
    const feasibleTerms = undecidedTerms.filter(({ cost }) => cost <= capacity);
    this.costUnit = feasibleTerms.reduce((unit, { cost }) => computeGcd(cost, unit), 0) || 1;
    const maxUnits = feasibleTerms.reduce((max, { cost }) => Math.max(max, cost / this.costUnit), 0);
    for (let bitIndex = 0; 2 ** bitIndex <= maxUnits; bitIndex++) {
      const bucket = feasibleTerms.filter(({ cost }) => getBit(cost / this.costUnit, bitIndex));
      const maxCount = countWithinCapacity(
        bucket.map(({ cost }) => cost),
        capacity,
      );
      const count = encodeUnaryCount(
        circuit,
        bucket.map(({ literal }) => literal),
        maxCount + 1,
      );
      overflowLiterals.push(getAtLeastLiteral(count, maxCount + 1));
      this.countsByBit.push(count.slice(0, maxCount));
    }
    this.overflow = circuit.or(overflowLiterals);
  }

  encodeAtMost(bound: number): Literal {
    if (bound < this.fixedCost) return FALSE;
    const { circuit, countsByBit } = this;
    const minExcessUnits = Math.floor((bound - this.fixedCost) / this.costUnit) + 1;
    // Adding `offset` (the watchdog's tare) rounds the threshold up to a multiple of the top bit, so only that bit is
    // compared.
    const topBitValue = 2 ** Math.max(0, countsByBit.length - 1);
    const threshold = Math.ceil(minExcessUnits / topBitValue);
    const offset = threshold * topBitValue - minExcessUnits;
    let sum: UnaryNumber = [];
    for (const [bitIndex, count] of countsByBit.entries()) {
      const carry = sum.filter((_, index) => index % 2 === 1);
      sum = addUnary(
        circuit,
        getBit(offset, bitIndex) ? [TRUE, ...count] : count,
        carry,
        (threshold * topBitValue) / 2 ** bitIndex,
      );
    }
    return circuit.andPair(-this.overflow, -getAtLeastLiteral(sum, threshold));
  }
}
