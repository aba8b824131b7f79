// With P(k) for "a walk of k steps", a graph sampled at rate u gives
//   directed = P(u)   and   bidirected = ⋁ over k < u of P(k)ᵀ·P(k), off the diagonal.
// The definitions are those of Plis, Danks and Yang, "Mesochronal structure learning", 2015, section 2. Hyttinen et al.,
// "Causal discovery from subsampled time series data by constraint optimization", 2016, first gave them to a solver.
// Here P(k) = P(a)·P(k − a) is stated for every a, which avoids most solver conflicts.
// See docs/internals.md.
import { type Circuit, type Literal, TRUE } from '../src/core/circuit.ts';
import type { Coroutine } from '../src/core/coroutine.ts';
import { COST_SCALE } from '../src/core/limits.ts';
import { type Measurement, RELATION_KINDS, type RelationKind } from '../src/core/problem.ts';
import type { LiteralMatrix } from './literal-matrix.ts';
import { defineProduct, equateProduct, type MatrixProduct, requireProduct } from './product.ts';

/** A measured pair that a graph may contradict. */
export interface Mismatch {
  kind: RelationKind;
  from: number;
  to: number;
  /** True when the graph contradicts it. */
  literal: Literal;
  cost: number;
}

/** Encodes the walks and common causes of a matrix of edge literals. Each matrix is defined on first use. */
export class WalkEncoder {
  private readonly circuit: Circuit;
  private readonly size: number;
  /** P(k) is at index k − 1. */
  private readonly powers: LiteralMatrix[];
  private readonly commonCausesByRate = new Map<number, LiteralMatrix>();

  constructor(circuit: Circuit, edges: LiteralMatrix) {
    this.circuit = circuit;
    this.size = edges.rows.length;
    this.powers = [edges];
  }

  /** Requires that the graph, undersampled at `rate`, matches `measurement`. */
  *requireMatch(measurement: Measurement, rate: number): Coroutine {
    const { circuit } = this;
    if (rate <= this.powers.length) {
      for (const { literal } of yield* this.encodeMismatches(measurement, rate)) circuit.require([-literal]);
      return;
    }
    yield* this.extendPowers(rate - 1);
    for (let prefixLength = 1; prefixLength < rate; prefixLength++)
      yield* requireProduct(
        circuit,
        this.createWalkProduct(rate, prefixLength),
        measurement.directed,
        prefixLength > 1,
      );
    yield* requireProduct(circuit, this.createCommonCauseProduct(rate), measurement.bidirected, false);
  }

  /** The measured pairs that the graph could contradict at this rate. */
  *encodeMismatches(measurement: Measurement, rate: number): Coroutine<Mismatch[]> {
    const mismatches: Mismatch[] = [];
    for (const kind of RELATION_KINDS) {
      const { required, allowed, costs } = measurement[kind];
      const implied = yield* this.encodeImplied(kind, rate);
      const addMismatch = (from: number, to: number, literal: Literal): void => {
        if (literal !== -TRUE)
          mismatches.push({ kind, from, to, literal, cost: costs ? costs[from * this.size + to] : COST_SCALE });
      };
      for (const [from, cells] of implied.rows.entries()) {
        for (let offset = 0; offset < cells.length; offset += 2)
          if (!allowed.has(from, cells[offset])) addMismatch(from, cells[offset], cells[offset + 1]);
        for (const to of required.getRowColumns(from))
          if (kind === 'directed' || from < to) addMismatch(from, to, -implied.get(from, to));
      }
    }
    return mismatches;
  }

  private *encodeImplied(kind: RelationKind, rate: number): Coroutine<LiteralMatrix> {
    yield* this.extendPowers(rate);
    if (kind === 'directed') return this.powers[rate - 1];
    const commonCauses =
      this.commonCausesByRate.get(rate) ??
      (yield* defineProduct(this.circuit, this.createCommonCauseProduct(rate), this.size));
    this.commonCausesByRate.set(rate, commonCauses);
    return commonCauses;
  }

  private *extendPowers(maxLength: number): Coroutine {
    for (let length = this.powers.length + 1; length <= maxLength; length++) {
      const power = yield* defineProduct(this.circuit, this.createWalkProduct(length, 1), this.size);
      for (let prefixLength = 2; prefixLength < length; prefixLength++)
        yield* equateProduct(this.circuit, this.createWalkProduct(length, prefixLength), power);
      this.powers.push(power);
    }
  }

  private createWalkProduct(length: number, prefixLength: number): MatrixProduct {
    return { terms: [[this.powers[prefixLength - 1], this.powers[length - prefixLength - 1]]], isSymmetric: false };
  }

  private createCommonCauseProduct(rate: number): MatrixProduct {
    return { terms: this.powers.slice(0, rate - 1).map((power) => [power.transpose(), power]), isSymmetric: true };
  }
}
