import bytes from './kernels.wasm.ts';

/** See kernels.as.ts. */
export interface KernelExports {
  memory: WebAssembly.Memory;
  addProduct(...sizesAndMatrices: number[]): void;
  addMatrix(...sizesAndMatrices: number[]): void;
  clear(length: number, a: number): void;
  dot(length: number, a: number, b: number): number;
  cholesky(n: number, a: number, ridges: number): number;
  solveTriangular(...sizesAndMatrices: number[]): void;
  solve(n: number, factor: number, columns: number, b: number): void;
  exp(x: number): number;
  log(x: number): number;
  cos(x: number): number;
  sin(x: number): number;
}

const PAGE_BYTES = 2 ** 16;
/** The first free heap index, in doubles. The kernels' static tables lie below it. */
export const HEAP_BASE = PAGE_BYTES / 8;

const wasmModule = new WebAssembly.Module(bytes);

/** A WebAssembly instance of the kernels, with its own memory. */
export class Kernels {
  readonly exports = new WebAssembly.Instance(wasmModule).exports as unknown as KernelExports;
  heap = new Float64Array(this.exports.memory.buffer);

  /** Grows the heap to at least `length` doubles. Growth detaches earlier views of it. */
  reserve(length: number): Float64Array {
    if (length > this.heap.length) {
      this.exports.memory.grow(Math.ceil((8 * (length - this.heap.length)) / PAGE_BYTES));
      this.heap = new Float64Array(this.exports.memory.buffer);
    }
    return this.heap;
  }
}

/** For computations that keep no state in the heap between calls. */
export const scratch = new Kernels();

/** Bit-identical in every engine. */
export const { exp, log, cos, sin } = scratch.exports;
