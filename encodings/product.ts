// The encoding shared by walks and common causes: cell (i, j) of a sum of Boolean products is
//   ⋁ over the terms (L, R) and the middle nodes m of  L[i][m] ∧ R[m][j].
// Each conjunction is a witness: one way to identify a virtual node of Plis, Danks and Yang 2015, section 3.
import { type Circuit, FALSE, type Literal, TRUE } from '../src/core/circuit.ts';
import type { Coroutine } from '../src/core/coroutine.ts';
import type { Relation } from '../src/core/problem.ts';
import { LiteralMatrix } from './literal-matrix.ts';

const WITNESSES_PER_PAUSE = 20_000;

export interface MatrixProduct {
  terms: [LiteralMatrix, LiteralMatrix][];
  /** If true, only the cells above the diagonal are encoded. */
  isSymmetric: boolean;
}

/** A flat list with two consecutive literals for each witness of a cell. */
type Witnesses = Literal[];

/** Visits, in row order, the cells that have witnesses and those that `getExpectedColumns` returns. */
function* forEachCell(
  { terms, isSymmetric }: MatrixProduct,
  size: number,
  getExpectedColumns: (row: number) => number[],
  visit: (row: number, column: number, witnesses: Witnesses) => void,
): Coroutine {
  const cells: Witnesses[] = Array.from({ length: size }, () => []);
  let witnessCount = 0;
  for (let row = 0; row < size; row++) {
    const firstColumn = isSymmetric ? row + 1 : 0;
    const columns: number[] = [];
    for (const [left, right] of terms) {
      const leftCells = left.rows[row];
      for (let offset = 0; offset < leftCells.length; offset += 2) {
        const rightCells = right.rows[leftCells[offset]];
        witnessCount += rightCells.length / 2;
        for (
          let rightOffset = rightCells.length - 2;
          rightOffset >= 0 && rightCells[rightOffset] >= firstColumn;
          rightOffset -= 2
        ) {
          if (cells[rightCells[rightOffset]].push(leftCells[offset + 1], rightCells[rightOffset + 1]) === 2)
            columns.push(rightCells[rightOffset]);
        }
      }
    }
    for (const column of getExpectedColumns(row))
      if (column >= firstColumn && cells[column].length === 0) columns.push(column);
    for (const column of columns.sort((a, b) => a - b)) {
      visit(row, column, cells[column]);
      cells[column].length = 0;
    }
    for (; witnessCount > WITNESSES_PER_PAUSE; witnessCount -= WITNESSES_PER_PAUSE) yield;
  }
}

function encodeWitnesses(circuit: Circuit, witnesses: Witnesses): Literal[] {
  for (let offset = 0; offset < witnesses.length; offset += 2)
    if (witnesses[offset] === TRUE && witnesses[offset + 1] === TRUE) return [TRUE];
  const gates: Literal[] = [];
  for (let offset = 0; offset < witnesses.length; offset += 2)
    gates.push(circuit.andPair(witnesses[offset], witnesses[offset + 1]));
  return gates;
}

/** Defines a gate for each cell of `product`. */
export function* defineProduct(circuit: Circuit, product: MatrixProduct, size: number): Coroutine<LiteralMatrix> {
  const result = new LiteralMatrix(size);
  yield* forEachCell(
    product,
    size,
    () => [],
    (row, column, witnesses) => result.add(row, column, circuit.or(encodeWitnesses(circuit, witnesses))),
  );
  return result;
}

/** Adds lemmas stating that `product` equals `matrix`, which was defined by another factorization. */
export function* equateProduct(circuit: Circuit, product: MatrixProduct, matrix: LiteralMatrix): Coroutine {
  const getStoredColumns = (row: number): number[] => matrix.rows[row].filter((_, offset) => offset % 2 === 0);
  yield* forEachCell(product, matrix.rows.length, getStoredColumns, (row, column, witnesses) => {
    const cell = matrix.get(row, column);
    if (cell !== TRUE)
      for (let offset = 0; offset < witnesses.length; offset += 2)
        circuit.require([cell, -witnesses[offset], -witnesses[offset + 1]], true);
    if (cell !== FALSE) circuit.require([-cell, ...encodeWitnesses(circuit, witnesses)], true);
  });
}

/** Requires a witness for each measured pair, and forbids each witness of an absent pair: the conflict rule. */
export function* requireProduct(
  circuit: Circuit,
  product: MatrixProduct,
  { required, allowed }: Relation,
  isLemma: boolean,
): Coroutine {
  yield* forEachCell(
    product,
    required.size,
    (row) => required.getRowColumns(row),
    (row, column, witnesses) => {
      if (required.has(row, column)) circuit.require(encodeWitnesses(circuit, witnesses), isLemma);
      else if (!allowed.has(row, column))
        for (let offset = 0; offset < witnesses.length; offset += 2)
          circuit.forbidBoth(witnesses[offset], witnesses[offset + 1], isLemma);
    },
  );
}
