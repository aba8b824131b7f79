import type { BitMatrix } from '../src/core/bit-matrix.ts';
import { FALSE, type Literal } from '../src/core/circuit.ts';

/** A sparse square matrix of literals. Cells that are not stored are false. */
export class LiteralMatrix {
  /** Each row lists a column, its literal, the next column, and so on, by ascending column. */
  readonly rows: number[][];
  private cachedTranspose?: LiteralMatrix;

  constructor(size: number) {
    this.rows = Array.from({ length: size }, () => []);
  }

  /** Within a row, cells must be added by ascending column. */
  add(row: number, column: number, literal: Literal): void {
    if (literal !== FALSE) this.rows[row].push(column, literal);
  }

  get(row: number, column: number): Literal {
    const cells = this.rows[row];
    let low = 0;
    let high = cells.length / 2;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (cells[2 * middle] < column) low = middle + 1;
      else high = middle;
    }
    return cells[2 * low] === column ? cells[2 * low + 1] : FALSE;
  }

  /** A copy in which the cells of `mask` are false. */
  omitCells(mask: BitMatrix): LiteralMatrix {
    const copy = new LiteralMatrix(this.rows.length);
    for (const [row, cells] of this.rows.entries()) {
      for (let offset = 0; offset < cells.length; offset += 2)
        if (!mask.has(row, cells[offset])) copy.add(row, cells[offset], cells[offset + 1]);
    }
    return copy;
  }

  /** The result is cached, so no cell may be added after the first call. */
  transpose(): LiteralMatrix {
    if (this.cachedTranspose) return this.cachedTranspose;
    const transpose = new LiteralMatrix(this.rows.length);
    for (const [row, cells] of this.rows.entries()) {
      for (let offset = 0; offset < cells.length; offset += 2) transpose.add(cells[offset], row, cells[offset + 1]);
    }
    this.cachedTranspose = transpose;
    return transpose;
  }
}
