import { HEAP_BASE, Kernels } from './kernels.ts';
import type { Matrix } from './matrix.ts';

/** A matrix on a tape, or a view of one. Offsets and strides are in doubles. */
export class TapeMatrix {
  readonly offset: number;
  readonly rows: number;
  readonly columns: number;
  readonly rowStride: number;
  readonly columnStride: number;
  /** The offset from a value to its gradient; 0 for constants, which have no gradient. */
  readonly gradientOffset: number;

  constructor(
    offset: number,
    rows: number,
    columns: number,
    gradientOffset: number,
    rowStride = columns,
    columnStride = 1,
  ) {
    this.offset = offset;
    this.rows = rows;
    this.columns = columns;
    this.gradientOffset = gradientOffset;
    this.rowStride = rowStride;
    this.columnStride = columnStride;
  }

  get transposed(): TapeMatrix {
    return new TapeMatrix(this.offset, this.columns, this.rows, this.gradientOffset, this.columnStride, this.rowStride);
  }

  /** The diagonal as a row vector. */
  get diagonal(): TapeMatrix {
    return new TapeMatrix(this.offset, 1, this.rows, this.gradientOffset, 0, this.rowStride + this.columnStride);
  }

  get gradient(): TapeMatrix {
    return new TapeMatrix(
      this.offset + this.gradientOffset,
      this.rows,
      this.columns,
      0,
      this.rowStride,
      this.columnStride,
    );
  }

  /** A matrix view of the values from `start` on. Requires contiguous storage. */
  reshape(start: number, rows: number, columns: number): TapeMatrix {
    return new TapeMatrix(this.offset + start, rows, columns, this.gradientOffset);
  }

  getBlock(top: number, left: number, rows: number, columns = rows): TapeMatrix {
    const offset = this.offset + top * this.rowStride + left * this.columnStride;
    return new TapeMatrix(offset, rows, columns, this.gradientOffset, this.rowStride, this.columnStride);
  }
}

/** One step of a pass. `true` means that the parameters lie outside the function's domain. */
export type Operation = () => unknown;

/** All tapes share one heap, so an inactive tape holds no memory but its constants. */
const kernels = new Kernels();
let activeTape: Tape | undefined;

/** The overhead of a kernel call, in multiplications. */
const CALL_COST = 250;

/**
 * Reverse-mode automatic differentiation: a matrix function is recorded once and run many times, forward for its value
 * and backward for its gradient. No model needs a handwritten gradient.
 */
export class Tape {
  readonly kernels = kernels.exports;
  /** Approximate number of multiplications in one forward and one backward pass. */
  cost = 0;
  private readonly forwardOperations: Operation[] = [];
  private readonly backwardOperations: Operation[] = [];
  private readonly constants = new Map<TapeMatrix, Matrix>();
  /** The heap ranges that are zeroed at the start of each pass. */
  private readonly clearedRanges: [number, number][] = [];
  private end = HEAP_BASE;
  private scratchLength = 0;

  get heap(): Float64Array {
    return kernels.heap;
  }

  /** Allocates a zero-initialised matrix with a gradient, into which operations accumulate. */
  createVariable(rows: number, columns = rows): TapeMatrix {
    const matrix = this.allocateStorage(2 * rows, columns);
    const last = this.clearedRanges.at(-1);
    if (last?.[1] === matrix.offset) last[1] = this.end;
    else this.clearedRanges.push([matrix.offset, this.end]);
    this.cost += 2 * rows * columns;
    return new TapeMatrix(matrix.offset, rows, columns, rows * columns);
  }

  /** Allocates uninitialised storage, which the caller must clear. */
  allocateStorage(rows: number, columns = rows): TapeMatrix {
    this.end += rows * columns;
    return new TapeMatrix(this.end - rows * columns, rows, columns, 0);
  }

  createConstant(rows: number, columns: number, values: Matrix): TapeMatrix {
    const matrix = this.allocateStorage(rows, columns);
    this.constants.set(matrix, values);
    return matrix;
  }

  replaceConstant(constant: TapeMatrix, values: Matrix): void {
    this.constants.set(constant, values);
    if (activeTape === this) this.heap.set(values, constant.offset);
  }

  /** Adds an operation to each pass. */
  record(forward: Operation[], backward: Operation[]): void {
    this.forwardOperations.push(...forward);
    this.backwardOperations.unshift(...backward);
  }

  /** target += factor · source */
  createAddOperation(target: TapeMatrix, source: TapeMatrix, factor = 1): Operation {
    const { addMatrix } = this.kernels;
    const { rows, columns } = target;
    const [from, fromRow, fromColumn] = [8 * source.offset, 8 * source.rowStride, 8 * source.columnStride];
    const [to, toRow, toColumn] = [8 * target.offset, 8 * target.rowStride, 8 * target.columnStride];
    this.cost += 3 * rows * columns + CALL_COST;
    return () => addMatrix(rows, columns, from, fromRow, fromColumn, to, toRow, toColumn, factor);
  }

  /** target += factor · left · right */
  createMultiplyOperation(target: TapeMatrix, left: TapeMatrix, right: TapeMatrix, factor = 1): Operation {
    if (target.columnStride !== 1)
      return this.createMultiplyOperation(target.transposed, right.transposed, left.transposed, factor);
    const { addMatrix, addProduct, clear } = this.kernels;
    const [rows, depth, columns] = [left.rows, left.columns, right.columns];
    const [a, aRow, aColumn] = [8 * left.offset, 8 * left.rowStride, 8 * left.columnStride];
    const [b, bRow, bColumn] = [8 * right.offset, 8 * right.rowStride, 8 * right.columnStride];
    const [c, cRow] = [8 * target.offset, 8 * target.rowStride];
    this.cost += rows * depth * columns + CALL_COST;
    if (right.columnStride === 1)
      return () => addProduct(rows, depth, columns, a, aRow, aColumn, b, bRow, c, cRow, factor);
    this.scratchLength = Math.max(this.scratchLength, depth * columns);
    return () => {
      const scratchAddress = 8 * this.end;
      clear(depth * columns, scratchAddress);
      addMatrix(depth, columns, b, bRow, bColumn, scratchAddress, 8 * columns, 8, 1);
      addProduct(rows, depth, columns, a, aRow, aColumn, scratchAddress, 8 * columns, c, cRow, factor);
    };
  }

  createClearOperation({ offset, rows, columns }: TapeMatrix): Operation {
    const { clear } = this.kernels;
    return () => clear(rows * columns, 8 * offset);
  }

  /** Runs the forward operations in [`from`, `to`). Returns true if the parameters are within the domain. */
  runForward(from: number, to = this.forwardOperations.length): boolean {
    const { forwardOperations } = this;
    for (let index = from; index < to; index++) if (forwardOperations[index]() === true) return false;
    return true;
  }

  /** The number of forward operations so far. */
  get length(): number {
    return this.forwardOperations.length;
  }

  /** Starts a forward pass. */
  beginPass(input: TapeMatrix, parameters: Float64Array): void {
    if (activeTape !== this) {
      kernels.reserve(this.end + this.scratchLength);
      for (const [{ offset }, values] of this.constants) this.heap.set(values, offset);
      activeTape = this;
    }
    for (const [from, to] of this.clearedRanges) this.kernels.clear(to - from, 8 * from);
    this.heap.set(parameters, input.offset);
  }

  /** After a forward pass: writes the gradient of the scalar `output` with respect to `input`. */
  differentiate(output: TapeMatrix, input: TapeMatrix, gradient: Float64Array): void {
    const { heap, backwardOperations } = this;
    heap[output.offset + output.gradientOffset] = 1;
    for (let index = 0; index < backwardOperations.length; index++) backwardOperations[index]();
    for (let index = 0, from = input.offset + input.gradientOffset; index < gradient.length; index++)
      gradient[index] = heap[from + index];
  }

  /** A copy of a matrix's value in the last pass. */
  readMatrix({ offset, rows, columns, rowStride, columnStride }: TapeMatrix): Matrix {
    const { heap } = this;
    const values = new Float64Array(rows * columns);
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++) values[i * columns + j] = heap[offset + i * rowStride + j * columnStride];
    }
    return values;
  }
}
