import { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds } from '../../src/core/problem.ts';
import type { Cube } from '../propagation/cubes.ts';
import { computeMinWidths } from '../propagation/degrees.ts';
import type { PropagationProblem } from '../propagation/propagator.ts';
import bytes from './kernels.wasm.ts';

/** See kernels.as.ts. An edge is `from << 6 | to`, and a Boolean result is 0 or 1. */
interface Kernels {
  memory: WebAssembly.Memory;
  configureLayout(size: number, rate: number): number;
  takeEffort(): number;
  saveState(index: number): void;
  restoreState(index: number): void;
  assignEdge(edge: number, isPresent: boolean): number;
  propagateAll(): number;
  countUnassignedEdges(): number;
  findUnassignedEdge(): number;
  selectEdge(maxCandidateCount: number): number;
}

/** The results of `selectEdge` that are not edges. */
export const SATISFIED = -1;
export const CONFLICT = -2;

// The layout of assembly/lines.as.ts, in 32-bit words.
const FORK_BLOCK = 1;
const CHILDREN_BLOCK = 2;
const WORDS_PER_LINE = 8;
const POSSIBLE = 0;
const CERTAIN = 2;
const UNSATISFIED = 4;
const WIDTH_LIMITS = 7;

const kernelModule = new WebAssembly.Module(bytes);

export function toCubeLiteral(edge: number, isPresent: boolean): Cube[number] {
  return [edge >> 6, edge & 63, isPresent];
}

/** A partial assignment in the memory of the kernels. Snapshot 0 holds the root. */
export class LookaheadState {
  readonly kernels = new WebAssembly.Instance(kernelModule).exports as unknown as Kernels;
  readonly size: number;
  private readonly stateIndex: number;
  private readonly edgeBounds: EdgeBounds;
  private words = new Int32Array(0);

  private constructor(size: number, rate: number) {
    this.size = size;
    this.stateIndex = this.kernels.configureLayout(size, rate) / 4;
    this.edgeBounds = { certain: new BitMatrix(size), possible: new BitMatrix(size) };
  }

  /** Undefined if propagation refutes `problem`. */
  static *create(problem: PropagationProblem): Coroutine<LookaheadState | undefined> {
    const { bounds, measurement, rate } = problem;
    const state = new LookaheadState(bounds.possible.size, rate);
    state.writeProblem(problem, yield* computeMinWidths(bounds, measurement, rate));
    let isConsistent = state.kernels.propagateAll() === 1;
    bounds.certain.forEach((from, to) => {
      isConsistent &&= state.kernels.assignEdge((from << 6) | to, true) === 1;
    });
    state.kernels.saveState(0);
    return isConsistent ? state : undefined;
  }

  /** Backtracks to the root and assigns the literals of `cube`. Returns false on a conflict. */
  assumeCube(cube: Cube): boolean {
    this.kernels.restoreState(0);
    return cube.every(([from, to, isPresent]) => this.kernels.assignEdge((from << 6) | to, isPresent));
  }

  /** The result is valid until the next call. */
  readEdgeBounds(): EdgeBounds {
    const { certain, possible } = this.edgeBounds;
    const words = this.getWords();
    for (let node = 0, index = 0; node < this.size; node++) {
      const line = this.getLineIndex(CHILDREN_BLOCK, node);
      for (let word = 0; word < certain.wordsPerRow; word++, index++) {
        possible.data[index] = words[line + POSSIBLE + word];
        certain.data[index] = words[line + CERTAIN + word];
      }
    }
    return this.edgeBounds;
  }

  /** Growing the memory detaches its buffer. */
  private getWords(): Int32Array {
    if (this.words.length === 0) this.words = new Int32Array(this.kernels.memory.buffer);
    return this.words;
  }

  private getLineIndex(block: number, node: number): number {
    return this.stateIndex + (block * this.size + node) * WORDS_PER_LINE;
  }

  private writeProblem({ bounds, measurement, rate }: PropagationProblem, minWidths: Int32Array): void {
    const { size } = this;
    const { directed, bidirected } = measurement;
    const words = this.getWords();
    const writeBlock = (block: number, field: number, { data, wordsPerRow }: BitMatrix): void => {
      for (let node = 0; node < size; node++)
        for (let word = 0; word < wordsPerRow; word++)
          words[this.getLineIndex(block, node) + field + word] = data[node * wordsPerRow + word];
    };
    const writeWalks = (length: number, field: number, matrix: BitMatrix): void => {
      writeBlock(2 * length, field, matrix);
      writeBlock(2 * length + 1, field, matrix.transpose());
    };
    const siblings = bidirected.allowed.clone();
    for (let node = 0; node < size; node++) siblings.add(node, node);
    writeBlock(FORK_BLOCK, POSSIBLE, siblings);
    writeBlock(FORK_BLOCK, UNSATISFIED, bidirected.required);
    writeWalks(1, POSSIBLE, bounds.possible);
    for (let length = 2; length < rate; length++) writeWalks(length, POSSIBLE, BitMatrix.createFull(size));
    writeWalks(rate, POSSIBLE, directed.allowed);
    writeWalks(rate, UNSATISFIED, directed.required);
    for (let index = 0; index < 2 * size * (rate - 1); index++) {
      const maxWidth = index < 2 * size ? Math.max(0, bounds.maxDegrees[index]) : size;
      words[this.getLineIndex(CHILDREN_BLOCK, index) + WIDTH_LIMITS] = minWidths[index] | (maxWidth << 8);
    }
  }
}
