export function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The index of the lowest set bit of a non-zero word. */
export function findLowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

/** A square Boolean matrix. Row `i` starts at `data[i * wordsPerRow]`; bits at columns ≥ `size` are always zero. */
export class BitMatrix {
  readonly size: number;
  readonly wordsPerRow: number;
  readonly data: Int32Array;

  constructor(size: number) {
    this.size = size;
    this.wordsPerRow = (size + 31) >>> 5;
    this.data = new Int32Array(size * this.wordsPerRow);
  }

  static createFull(size: number): BitMatrix {
    const matrix = new BitMatrix(size);
    matrix.data.fill(-1);
    if (size & 31) for (let row = 1; row <= size; row++) matrix.data[row * matrix.wordsPerRow - 1] = ~(-1 << size);
    return matrix;
  }

  has(row: number, column: number): boolean {
    return (this.data[row * this.wordsPerRow + (column >>> 5)] & (1 << column)) !== 0;
  }

  add(row: number, column: number): void {
    this.data[row * this.wordsPerRow + (column >>> 5)] |= 1 << column;
  }

  delete(row: number, column: number): void {
    this.data[row * this.wordsPerRow + (column >>> 5)] &= ~(1 << column);
  }

  set(row: number, column: number, isPresent: boolean): void {
    if (isPresent) this.add(row, column);
    else this.delete(row, column);
  }

  clone(): BitMatrix {
    const copy = new BitMatrix(this.size);
    copy.data.set(this.data);
    return copy;
  }

  count(): number {
    let total = 0;
    for (let index = 0; index < this.data.length; index++) total += countBits(this.data[index]);
    return total;
  }

  countRow(row: number): number {
    let total = 0;
    for (let word = 0; word < this.wordsPerRow; word++) total += countBits(this.data[row * this.wordsPerRow + word]);
    return total;
  }

  isSubsetOf(other: BitMatrix): boolean {
    for (let index = 0; index < this.data.length; index++) if (this.data[index] & ~other.data[index]) return false;
    return true;
  }

  equals(other: BitMatrix): boolean {
    return this.data.every((word, index) => word === other.data[index]);
  }

  /** Modifies this matrix in place, like `intersectWith` and `subtract`. */
  unionWith(other: BitMatrix): this {
    for (let index = 0; index < this.data.length; index++) this.data[index] |= other.data[index];
    return this;
  }

  intersectWith(other: BitMatrix): this {
    for (let index = 0; index < this.data.length; index++) this.data[index] &= other.data[index];
    return this;
  }

  subtract(other: BitMatrix): this {
    for (let index = 0; index < this.data.length; index++) this.data[index] &= ~other.data[index];
    return this;
  }

  /** Visits the set cells row by row. */
  forEach(visit: (row: number, column: number) => void): void {
    const { size, wordsPerRow, data } = this;
    for (let row = 0, index = 0; row < size; row++) {
      for (let word = 0; word < wordsPerRow; word++, index++) {
        for (let bits = data[index]; bits; bits &= bits - 1) visit(row, (word << 5) | findLowestBit(bits));
      }
    }
  }

  /** The set columns of one row, ascending. */
  getRowColumns(row: number): number[] {
    const columns: number[] = [];
    for (let word = 0; word < this.wordsPerRow; word++) {
      for (let bits = this.data[row * this.wordsPerRow + word]; bits; bits &= bits - 1) {
        columns.push((word << 5) | findLowestBit(bits));
      }
    }
    return columns;
  }

  transpose(): BitMatrix {
    // For a dense matrix, clearing the zero cells of a full matrix is cheaper than copying every set cell.
    const isDense = 2 * this.count() > this.size * this.size;
    const result = isDense ? BitMatrix.createFull(this.size) : new BitMatrix(this.size);
    const cellsToFlip = isDense ? result.clone().subtract(this) : this;
    cellsToFlip.forEach((row, column) => {
      result.set(column, row, !isDense);
    });
    return result;
  }

  /** Computes the Boolean product `this · other`, overwriting `result`. */
  multiply(other: BitMatrix, result = new BitMatrix(this.size)): BitMatrix {
    const { size, wordsPerRow, data } = this;
    const right = other.data;
    const output = result.data;
    for (let start = 0; start < size * wordsPerRow; start += wordsPerRow) {
      for (let target = 0; target < wordsPerRow; target++) output[start + target] = 0;
      for (let word = 0; word < wordsPerRow; word++) {
        for (let bits = data[start + word]; bits; bits &= bits - 1) {
          const middle = ((word << 5) | findLowestBit(bits)) * wordsPerRow;
          for (let target = 0; target < wordsPerRow; target++) output[start + target] |= right[middle + target];
        }
      }
    }
    return result;
  }
}
