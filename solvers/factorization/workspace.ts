import { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import { drawIndex, type Random } from '../../src/core/random.ts';
import bytes from './kernels.wasm.ts';

/** The address of a matrix in a workspace. */
export type Matrix = number;

/** See kernels.as.ts. */
interface Kernels {
  memory: WebAssembly.Memory;
  configureLayout(paddedSize: number, scratch: number): void;
  seedRandom(...lanes: number[]): void;
  addProduct(out: Matrix, a: Matrix, b: Matrix): number;
  transpose(out: Matrix, a: Matrix): void;
  blendMatrices(out: Matrix, outScale: number, a: Matrix, inputScale: number): void;
  computeDotProduct(a: Matrix, b: Matrix): number;
  computeDerivatives(
    counts: Matrix,
    evidence: Matrix,
    gain: number,
    falseNegativeRate: number,
    falsePositiveRate: number,
  ): void;
  applyGradientStep(
    values: Matrix,
    gradient: Matrix,
    lowerBounds: Matrix,
    upperBounds: Matrix,
    learningRate: number,
    noise: number,
    floor: number,
    retention: number,
    shrink: number,
  ): void;
  centerMatrix(a: Matrix, mask: Matrix, size: number): void;
  exponentiateRows(scores: Matrix, mask: Matrix): void;
  applySinkhornStep(a: Matrix): void;
}

const PAGE_BYTES = 65536;
/** The compiler reserves the lower addresses. */
const SCRATCH_ADDRESS = 2048;

/** In multiplications. */
const EFFORT_PER_PAUSE = 10_000_000;
/** Overhead of a product's passes over whole matrices, in multiplications per cell. */
const EFFORT_PER_CELL = 14;

const kernelModule = new WebAssembly.Module(bytes);

/** Square single-precision matrices of one size, padded with zeros, and the vector kernels that work on them. */
export class Workspace {
  readonly size: number;
  /** The length of a padded row. */
  readonly paddedSize: number;
  readonly kernels: Kernels;
  readonly zeros: Matrix;
  readonly ones: Matrix;
  private effort = 0;
  private floats = new Float32Array();
  private readonly transposeBuffer: Matrix;
  private nextAddress: number;

  constructor(size: number, random: Random) {
    this.size = size;
    this.paddedSize = 8 * Math.ceil(size / 8);
    this.kernels = new WebAssembly.Instance(kernelModule).exports as unknown as Kernels;
    this.kernels.configureLayout(this.paddedSize, SCRATCH_ADDRESS);
    this.kernels.seedRandom(...Array.from({ length: 4 }, () => drawIndex(random, 2 ** 32)));
    this.nextAddress = SCRATCH_ADDRESS + 8 * this.paddedSize * (this.paddedSize + 1);
    this.transposeBuffer = this.allocateMatrix();
    this.zeros = this.allocateMatrix();
    this.ones = this.fill(this.allocateMatrix(), () => 1);
  }

  /** Frees the matrices that `work` allocates, once it has completed. */
  *runInScope<Item, Result>(coroutine: Generator<Item, Result, undefined>): Generator<Item, Result, undefined> {
    const mark = this.nextAddress;
    const result = yield* coroutine;
    this.nextAddress = mark;
    return result;
  }

  /** Allocates a zero matrix. Invalidates the views that `getCells` returned earlier. */
  allocateMatrix(): Matrix {
    const { memory } = this.kernels;
    const address = this.nextAddress;
    this.nextAddress += 4 * this.paddedSize ** 2;
    if (this.nextAddress > memory.buffer.byteLength) {
      memory.grow(Math.ceil((this.nextAddress - memory.buffer.byteLength) / PAGE_BYTES));
      this.floats = new Float32Array(memory.buffer);
    }
    return this.clear(address);
  }

  /** A view indexed by `row * paddedSize + column`. */
  getCells(matrix: Matrix): Float32Array {
    return this.floats.subarray(matrix / 4, matrix / 4 + this.paddedSize ** 2);
  }

  fill(matrix: Matrix, getCellValue: (row: number, column: number) => number): Matrix {
    const { size, paddedSize } = this;
    const cells = this.getCells(matrix);
    for (let row = 0; row < size; row++)
      for (let column = 0; column < size; column++) cells[row * paddedSize + column] = getCellValue(row, column);
    return matrix;
  }

  fromGraph(graph: BitMatrix): Matrix {
    return this.fill(this.allocateMatrix(), (from, to) => Number(graph.has(from, to)));
  }

  toGraph(matrix: Matrix, threshold: number): BitMatrix {
    const { size, paddedSize } = this;
    const cells = this.getCells(matrix);
    const graph = new BitMatrix(size);
    for (let from = 0; from < size; from++)
      for (let to = 0; to < size; to++) if (cells[from * paddedSize + to] > threshold) graph.add(from, to);
    return graph;
  }

  /** Yields once per `EFFORT_PER_PAUSE` of effort accumulated since the last call. */
  *yieldIfDue(): Coroutine {
    for (; this.effort > EFFORT_PER_PAUSE; this.effort -= EFFORT_PER_PAUSE) yield;
  }

  clear(matrix: Matrix): Matrix {
    this.floats.fill(0, matrix / 4, matrix / 4 + this.paddedSize ** 2);
    return matrix;
  }

  copy(out: Matrix, matrix: Matrix): Matrix {
    this.floats.copyWithin(out / 4, matrix / 4, matrix / 4 + this.paddedSize ** 2);
    return out;
  }

  /** out += a · b. The time grows with the number of nonzero cells of `a`. */
  addProduct(out: Matrix, a: Matrix, b: Matrix): Matrix {
    this.effort += this.paddedSize * (this.kernels.addProduct(out, a, b) + EFFORT_PER_CELL * this.paddedSize);
    return out;
  }

  multiplyMatrices(out: Matrix, a: Matrix, b: Matrix): Matrix {
    return this.addProduct(this.clear(out), a, b);
  }

  /** out += aᵀ · b. */
  addCrossProduct(out: Matrix, a: Matrix, b: Matrix): Matrix {
    return this.addProduct(out, this.transpose(this.transposeBuffer, a), b);
  }

  scale(matrix: Matrix, factor: number): void {
    this.kernels.blendMatrices(matrix, 0, matrix, factor);
  }

  /** Removes the row and column effects. */
  centerMatrix(matrix: Matrix): Matrix {
    this.kernels.centerMatrix(matrix, this.ones, this.size);
    return matrix;
  }

  transpose(out: Matrix, matrix: Matrix): Matrix {
    this.kernels.transpose(out, matrix);
    return out;
  }
}
