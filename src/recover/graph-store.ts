import { BitMatrix, findLowestBit } from '../core/bit-matrix.ts';
import type { Coroutine } from '../core/coroutine.ts';
import { CapacityError } from '../core/errors.ts';
import { IntList } from '../core/int-list.ts';

const MAX_BYTES = 2 ** 30;
/**
 * A gap between edge codes is stored as bytes that sum to it, all but the last with this value. This preserves sort
 * order.
 */
const CONTINUATION_BYTE = 255;
/** The depths of the sort keys that precede a graph's bytes. */
const COST_DEPTH = -2;
const EDGE_COUNT_DEPTH = -1;
/** Whether the keys of a range are already in the `keys` array. */
const KEYS_LOADED = 0;
const KEYS_STALE = 1;
/** The number of bytes that a double represents exactly. */
const BYTES_PER_KEY = 6;
const KEYS_PER_PAUSE = 100_000;

/** Stores graphs at about one byte per edge, and sorts them by cost, then by edge count, then lexicographically. */
export class GraphStore {
  private readonly size: number;
  private bytes = new Uint8Array(1024);
  /** Graph `index` occupies the bytes from `ends[index]` to `ends[index + 1]`. */
  private readonly ends = new IntList();
  private readonly edgeCounts = new IntList();
  private readonly costs: number[] = [];

  constructor(size: number) {
    this.size = size;
    this.ends.push(0);
  }

  get length(): number {
    return this.edgeCounts.length;
  }

  get usedBytes(): number {
    return this.ends.data[this.length] + 8 * this.length + 8 * this.costs.length;
  }

  /** `cost` must be passed for all graphs or for none. */
  add({ data, wordsPerRow, size }: BitMatrix, cost?: number): void {
    let offset = this.ends.data[this.length];
    let edgeCount = 0;
    let previousCode = 0;
    for (let row = 0, wordIndex = 0; row < size; row++) {
      if (offset + size + (size * size) / CONTINUATION_BYTE >= this.bytes.length)
        this.grow(offset + size + (size * size) / CONTINUATION_BYTE);
      for (let word = 0; word < wordsPerRow; word++, wordIndex++) {
        for (let bits = data[wordIndex]; bits; bits &= bits - 1, edgeCount++) {
          const edgeCode = row * size + (word << 5) + findLowestBit(bits);
          let gap = edgeCode - previousCode;
          for (; gap >= CONTINUATION_BYTE; gap -= CONTINUATION_BYTE) this.bytes[offset++] = CONTINUATION_BYTE;
          this.bytes[offset++] = gap;
          previousCode = edgeCode;
        }
      }
    }
    this.ends.push(offset);
    this.edgeCounts.push(edgeCount);
    if (cost !== undefined) this.costs.push(cost);
  }

  read(index: number, graph = new BitMatrix(this.size)): BitMatrix {
    const { bytes, size } = this;
    const { data, wordsPerRow } = graph;
    for (let offset = 0; offset < data.length; offset++) data[offset] = 0;
    const end = this.ends.data[index + 1];
    for (let offset = this.ends.data[index], edgeCode = 0; offset < end; offset++) {
      edgeCode += bytes[offset];
      if (bytes[offset] === CONTINUATION_BYTE) continue;
      const row = (edgeCode / size) | 0;
      const column = edgeCode - row * size;
      data[row * wordsPerRow + (column >>> 5)] |= 1 << column;
    }
    return graph;
  }

  /** Negative if graph `a` of this store comes before graph `b` of the other; 0 if they are the same. */
  compare(a: number, other: GraphStore, b: number): number {
    const difference =
      (this.costs.length > 0 && this.costs[a] - other.costs[b]) || this.edgeCounts.data[a] - other.edgeCounts.data[b];
    if (difference !== 0) return difference;
    const end = this.ends.data[a + 1];
    for (let offset = this.ends.data[a], otherOffset = other.ends.data[b]; offset < end; offset++, otherOffset++) {
      if (this.bytes[offset] !== other.bytes[otherOffset]) return this.bytes[offset] - other.bytes[otherOffset];
    }
    return 0;
  }

  /**
   * The indices of the graphs in canonical order, by multikey quicksort, which reads no common prefix twice. Only the
   * first `getLimit()` are sorted and returned; that limit may decrease at any pause.
   */
  *sortIndices(getLimit = (): number => Infinity): Coroutine<Int32Array> {
    const order = new Int32Array(this.length).map((_, index) => index);
    // The keys are permuted with the indices, so that a partition reads memory sequentially.
    const keys = new Float64Array(this.length);
    const ranges = [0, order.length, this.costs.length > 0 ? COST_DEPTH : EDGE_COUNT_DEPTH, KEYS_STALE];
    for (let keyCount = 0, limit = getLimit(); ranges.length > 0;) {
      const areKeysStale = ranges.pop() === KEYS_STALE;
      const depth = ranges.pop() as number;
      const end = ranges.pop() as number;
      const start = ranges.pop() as number;
      if (end - start < 2 || start >= limit) continue;
      if (areKeysStale)
        for (let index = start; index < end; index++) keys[index] = this.getSortKey(order[index], depth);
      this.partition(order, keys, start, end, depth, ranges);
      for (keyCount += end - start; keyCount > KEYS_PER_PAUSE; keyCount = 0, limit = getLimit()) yield;
    }
    return order.subarray(0, getLimit());
  }

  clear(): void {
    this.ends.length = 1;
    this.edgeCounts.length = 0;
    this.costs.length = 0;
  }

  /**
   * Partitions [start, end) by the keys at `depth`, and pushes the three parts onto the stack `ranges`, the lowest
   * last.
   */
  private partition(
    order: Int32Array,
    keys: Float64Array,
    start: number,
    end: number,
    depth: number,
    ranges: number[],
  ): void {
    const pivotGraph = order[(start + end) >>> 1];
    const pivot = keys[(start + end) >>> 1];
    let equalStart = start;
    let equalEnd = end;
    for (let index = start; index < equalEnd;) {
      const key = keys[index];
      const from = key > pivot ? index : index++;
      if (key === pivot) continue;
      const to = key < pivot ? equalStart++ : --equalEnd;
      const graphIndex = order[from];
      order[from] = order[to];
      order[to] = graphIndex;
      keys[from] = keys[to];
      keys[to] = key;
    }
    const nextDepth = depth + (depth < 0 ? 1 : BYTES_PER_KEY);
    if (end - equalEnd > 1) ranges.push(equalEnd, end, depth, KEYS_LOADED);
    // Graphs with equal edge counts and equal byte prefixes all end at the same depth.
    if (equalEnd - equalStart > 1 && this.ends.data[pivotGraph] + nextDepth < this.ends.data[pivotGraph + 1])
      ranges.push(equalStart, equalEnd, nextDepth, KEYS_STALE);
    if (equalStart - start > 1) ranges.push(start, equalStart, depth, KEYS_LOADED);
  }

  private getSortKey(graphIndex: number, depth: number): number {
    if (depth < 0) return depth === COST_DEPTH ? this.costs[graphIndex] : this.edgeCounts.data[graphIndex];
    const start = this.ends.data[graphIndex] + depth;
    const end = this.ends.data[graphIndex + 1];
    let key = 0;
    for (let offset = start; offset < start + BYTES_PER_KEY; offset++)
      key = 256 * key + (offset < end ? this.bytes[offset] : 0);
    return key;
  }

  private grow(requiredBytes: number): void {
    if (requiredBytes > MAX_BYTES)
      throw new CapacityError('The class is too large to hold in memory. Use `msl count` or `msl edges`.');
    const resized = new Uint8Array(Math.ceil(Math.min(MAX_BYTES + 1, 1.5 * requiredBytes)));
    resized.set(this.bytes);
    this.bytes = resized;
  }
}
