import { BitMatrix, findLowestBit } from '../../src/core/bit-matrix.ts';
import type { StepCounter } from './step-counter.ts';
import type { Target } from './target.ts';
import { WalkTracer } from './walks.ts';

// The trail holds pairs: one of these tags and an edge, or an index into `allowedBits` and its previous word.
const EDGE_ADDED = -1;
const EDGE_WATCHED = -2;

/** The system graph under construction. Edges are only added, never with a conflict; `undo` restores any trail mark. */
export class CandidateGraph {
  readonly size: number;
  readonly wordsPerRow: number;
  readonly walks: WalkTracer;
  readonly graph: BitMatrix;
  readonly stepCounter: StepCounter;
  readonly usesLemmas: boolean;
  /** Two bit rows per node: its allowed children, and from `parentsOffset` on its allowed parents. */
  readonly allowedBits: Int32Array;
  readonly parentsOffset: number;
  /** The targets without an intervention. The lemmas apply to these only. */
  private readonly targets: Target[];
  /** For each other target, the walks of the candidate without that target's `removedEdges`. */
  private readonly intervenedWalks = new Map<Target, WalkTracer>();
  /** True if `intervenedWalks` is not empty. The search reads it for every edge. */
  private readonly hasInterventions: boolean;
  /** The targets with which an allowed edge can still conflict. */
  private readonly uncheckedTargets: Target[];
  /** By edge: the nogoods that contain it. A nogood is an edge set whose supergraphs earlier branches have searched. */
  private readonly nogoodsByEdge = new Map<number, number[][]>();
  private readonly trail: number[] = [];

  constructor(size: number, targets: Target[], usesLemmas: boolean, stepCounter: StepCounter) {
    this.size = size;
    this.targets = targets.filter(({ removedEdges }) => !removedEdges);
    for (const target of targets)
      if (target.removedEdges) this.intervenedWalks.set(target, new WalkTracer(size, target.rate, stepCounter));
    this.hasInterventions = this.intervenedWalks.size > 0;
    this.usesLemmas = usesLemmas;
    this.stepCounter = stepCounter;
    this.uncheckedTargets = this.targets.filter(({ rate }) => !usesLemmas || rate !== 2);
    this.walks = new WalkTracer(size, Math.max(1, ...this.targets.map(({ rate }) => rate)), stepCounter);
    this.graph = this.walks.graph;
    this.wordsPerRow = this.graph.wordsPerRow;
    this.parentsOffset = size * this.wordsPerRow;
    const { data } = BitMatrix.createFull(size);
    this.allowedBits = new Int32Array(2 * data.length);
    this.allowedBits.set(data);
    this.allowedBits.set(data, data.length);
    // The lemmas compare an edge with other edges, so they miss a self-loop's conflict with itself.
    for (const { children } of usesLemmas ? this.targets : []) {
      for (let node = 0; node < size; node++) if (!children.has(node, node)) this.forbidEdge(node, node);
    }
  }

  /** The walks that `target` observes. */
  getWalks(target: Target): WalkTracer {
    return this.hasInterventions ? (this.intervenedWalks.get(target) ?? this.walks) : this.walks;
  }

  getTrailMark(): number {
    return this.trail.length;
  }

  undo(mark: number): void {
    const { trail, size } = this;
    while (trail.length > mark) {
      const value = trail.pop() as number;
      const tag = trail.pop() as number;
      if (tag >= 0) this.allowedBits[tag] = value;
      else if (tag === EDGE_WATCHED) this.removeLastNogood(value);
      else {
        const from = (value / size) | 0;
        this.walks.deleteEdge(from, value % size);
        if (this.hasInterventions)
          for (const walks of this.intervenedWalks.values()) walks.deleteEdge(from, value % size);
      }
    }
  }

  isAllowed(from: number, to: number): boolean {
    const { allowedBits, wordsPerRow } = this;
    return (
      (allowedBits[from * wordsPerRow + (to >>> 5)] & (1 << to)) !== 0 &&
      (allowedBits[this.parentsOffset + to * wordsPerRow + (from >>> 5)] & (1 << from)) !== 0
    );
  }

  forbidEdge(from: number, to: number): void {
    this.maskWord(from * this.wordsPerRow + (to >>> 5), ~(1 << to));
  }

  /** Intersects the allowed children of `node` with the bit row at offset `row` of `data`. */
  restrictChildren(node: number, data: Int32Array, row: number): void {
    this.restrictRow(node * this.wordsPerRow, data, row);
  }

  /** Adds an edge. Returns false on a conflict, after which the caller must call `undo`. */
  addEdge(from: number, to: number): boolean {
    this.stepCounter.stepCount += 4;
    if (this.graph.has(from, to)) return true;
    if (!this.isAllowed(from, to)) return false;
    const edge = from * this.size + to;
    this.walks.addEdge(from, to);
    this.trail.push(EDGE_ADDED, edge);
    this.stepCounter.stepCount += 20;
    if (!this.propagateNogoods(edge)) return false;
    this.walks.traceEdge(from, to);
    for (const target of this.uncheckedTargets) if (this.walks.hasConflict(target)) return false;
    if (this.usesLemmas) for (const target of this.targets) this.applyLemma(from, to, target);
    return !this.hasInterventions || this.addIntervenedEdge(from, to);
  }

  /** Adds an edge to each intervened graph that retains it. Returns false on a conflict. */
  private addIntervenedEdge(from: number, to: number): boolean {
    for (const [target, walks] of this.intervenedWalks) {
      if (target.removedEdges?.has(from, to)) continue;
      walks.addEdge(from, to);
      walks.traceEdge(from, to);
      if (walks.hasConflict(target)) return false;
    }
    return true;
  }

  /** Excludes the graphs that contain all `edges` (as `from * size + to`). The candidate must contain none of them. */
  addNogood(edges: number[]): void {
    this.stepCounter.stepCount += 20 * edges.length;
    if (edges.length === 1) {
      this.forbidEdge((edges[0] / this.size) | 0, edges[0] % this.size);
      return;
    }
    for (const edge of edges) {
      this.nogoodsByEdge.getOrInsertComputed(edge, () => []).push(edges);
      this.trail.push(EDGE_WATCHED, edge);
    }
  }

  private removeLastNogood(edge: number): void {
    const nogoods = this.nogoodsByEdge.get(edge) as number[][];
    nogoods.pop();
    if (nogoods.length === 0) this.nogoodsByEdge.delete(edge);
  }

  /** Forbids the last missing edge of each nogood that contains `edge`. Returns false if a nogood is complete. */
  private propagateNogoods(edge: number): boolean {
    const nogoods = this.nogoodsByEdge.get(edge);
    if (!nogoods) return true;
    const { size, graph } = this;
    for (const edges of nogoods) {
      let missingCount = 0;
      let lastMissingEdge = 0;
      for (const nogoodEdge of edges) {
        if (graph.has((nogoodEdge / size) | 0, nogoodEdge % size)) continue;
        missingCount++;
        lastMissingEdge = nogoodEdge;
      }
      this.stepCounter.stepCount += 4 * edges.length;
      if (missingCount === 0) return false;
      if (missingCount === 1) this.forbidEdge((lastMissingEdge / size) | 0, lastMissingEdge % size);
    }
    return true;
  }

  /**
   * Lemma 3.4, maintained incrementally as bit rows. Two children of a node are siblings (rules 1 and 2). A walk of
   * length `rate - 1` can be extended forward (3 and 4) or backward (5 and 6) only to a measured edge.
   */
  private applyLemma(from: number, to: number, { rate, children, parents, siblings }: Target): void {
    if (rate === 1) return;
    const { wordsPerRow, walks } = this;
    const { sets } = walks;
    this.restrictChildren(from, siblings.data, to * wordsPerRow);
    for (let prefixLength = 0; prefixLength < rate - 1; prefixLength++) {
      const starts = walks.getPredecessorOffset(prefixLength);
      const ends = walks.getSuccessorOffset(rate - 2 - prefixLength);
      for (let startWord = 0; startWord < wordsPerRow; startWord++) {
        for (let startBits = sets[starts + startWord]; startBits; startBits &= startBits - 1) {
          const start = (startWord << 5) | findLowestBit(startBits);
          for (let endWord = 0; endWord < wordsPerRow; endWord++) {
            for (let endBits = sets[ends + endWord]; endBits; endBits &= endBits - 1) {
              const end = (endWord << 5) | findLowestBit(endBits);
              this.restrictChildren(end, children.data, start * wordsPerRow);
              this.restrictRow(this.parentsOffset + start * wordsPerRow, parents.data, end * wordsPerRow);
            }
          }
        }
      }
    }
  }

  private restrictRow(index: number, data: Int32Array, row: number): void {
    for (let word = 0; word < this.wordsPerRow; word++) this.maskWord(index + word, data[row + word]);
    this.stepCounter.stepCount += 6 * this.wordsPerRow;
  }

  private maskWord(index: number, bits: number): void {
    const word = this.allowedBits[index];
    if ((word & bits) === word) return;
    this.trail.push(index, word);
    this.allowedBits[index] = word & bits;
  }
}
