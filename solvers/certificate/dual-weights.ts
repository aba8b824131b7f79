import type { Coroutine } from '../../src/core/coroutine.ts';
import type { Measurement } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import { getStarCells, type Star } from './star-separator.ts';

/** Total weight of the pairs of each reference star. The sum over all stars fits 32 bits. */
export const UNIT_WEIGHT = 2 ** 20;
/** Smaller fractions are set to 0, so that pairs which either of two stars can cover reach zero weight. */
const MIN_WEIGHT_FRACTION = 3e-4;
/** Initial target ratio of each cut. The margin below 1 also keeps similar stars feasible, and shrinks with each fit. */
const INITIAL_TARGET_RATIO = 0.78;
const RELAXATION = 0.03;
/** Between full sweeps, only cuts whose ratio exceeds `ACTIVE_CUT_THRESHOLD · targetRatio` are applied. */
const SWEEP_COUNT = 30;
const FULL_SWEEP_INTERVAL = 10;
const ACTIVE_CUT_THRESHOLD = 0.9;
/** Range of the fraction that one update removes from a pair's weight. */
const MIN_STEP = 0.02;
const MAX_STEP = 0.1;
const NO_OWNER = -1;
const MULTIPLE_OWNERS = -2;

/** A violating star: the cells that it shares with its nearest reference star, and its other weighted cells. */
interface Cut {
  nearestStar: number;
  sharedCells: Int32Array;
  externalCells: Int32Array;
}

/**
 * Weights on the measured pairs that exactly one reference star covers, summing to `UNIT_WEIGHT` per reference star.
 * They are fitted by multiplicative updates until the cuts are satisfied.
 */
export class DualWeights {
  private readonly size: number;
  /** By cell: the only reference star that covers it. */
  private readonly owners: Int32Array;
  /** By cell. The normalized weight is `rawWeights[cell] / totals[owners[cell]]`. */
  private readonly rawWeights: Float64Array;
  private readonly totals: Float64Array;
  /** By reference star: its cells with nonzero weight. */
  private readonly supports: number[][];
  private readonly cuts: Cut[] = [];
  private targetRatio = INITIAL_TARGET_RATIO;
  private effort = 0;

  constructor(stars: Star[], { directed, bidirected }: Measurement) {
    const size = stars.length;
    this.size = size;
    this.owners = new Int32Array(2 * size * size).fill(NO_OWNER);
    this.rawWeights = new Float64Array(2 * size * size);
    this.totals = new Float64Array(size);
    const cells = stars.map((star) => getStarCells(star, size));
    for (const [owner, starCells] of cells.entries())
      for (const cell of starCells) this.owners[cell] = this.owners[cell] === NO_OWNER ? owner : MULTIPLE_OWNERS;
    const computeDegrees = (relation: typeof directed): number[] =>
      stars.map((_, node) => 1 + relation.allowed.countRow(node));
    const [children, siblings] = [computeDegrees(directed), computeDegrees(bidirected)];
    this.supports = cells.map((starCells) =>
      starCells.filter((cell) => {
        const [child, otherNode, isDirected] = this.decodeCell(cell);
        if (this.owners[cell] < 0 || !(isDirected ? directed : bidirected).required.has(otherNode, child)) return false;
        // Few stars can contain a pair of low-degree nodes, so such pairs start with more weight.
        const degreeProduct = siblings[child] * (isDirected ? children : siblings)[otherNode];
        this.rawWeights[cell] = 1 / degreeProduct ** 6;
        return true;
      }),
    );
  }

  /** Writes integer weights by cell. Returns false if a reference star has an empty support. */
  writeWeights(weights: Int32Array): boolean {
    const { rawWeights, size } = this;
    this.normalizeWeights();
    weights.fill(0);
    for (const support of this.supports) {
      if (support.length === 0) return false;
      let remainingWeight = UNIT_WEIGHT;
      for (const [index, cell] of support.entries()) {
        weights[cell] = index === support.length - 1 ? remainingWeight : Math.floor(rawWeights[cell] * UNIT_WEIGHT);
        remainingWeight -= weights[cell];
        const [child, otherNode, isDirected] = this.decodeCell(cell);
        if (!isDirected) weights[(size + otherNode) * size + child] = weights[cell];
      }
    }
    return true;
  }

  /** For each reference star, the nodes of its pairs with nonzero weight. */
  getCores(weights: Int32Array): Star[] {
    return this.supports.map((support) => {
      const [parents, children] = [new Set<number>(), new Set<number>()];
      for (const cell of support.filter((supportCell) => weights[supportCell] > 0)) {
        const [child, otherNode, isDirected] = this.decodeCell(cell);
        children.add(child);
        (isDirected ? parents : children).add(otherNode);
      }
      return { parents: [...parents], children: [...children] };
    });
  }

  /** Records `star` for the next fit. Returns false if it is feasible by a margin or has no external weight. */
  addCut(star: Star, weights: Int32Array): boolean {
    const { owners } = this;
    const cells = getStarCells(star, this.size).filter((cell) => weights[cell] > 0);
    const weightByOwner = new Int32Array(this.size);
    let nearestStar = 0;
    for (const cell of cells) {
      weightByOwner[owners[cell]] += weights[cell];
      if (weightByOwner[owners[cell]] > weightByOwner[nearestStar]) nearestStar = owners[cell];
    }
    const externalCells = cells.filter((cell) => owners[cell] !== nearestStar);
    const externalWeight = externalCells.reduce((sum, cell) => sum + weights[cell], 0);
    if (externalWeight <= ((1 + this.targetRatio) / 2) * (UNIT_WEIGHT - weightByOwner[nearestStar])) return false;
    // A pair that can be added to a complete other reference star must have weight 0.
    if (weightByOwner[nearestStar] === UNIT_WEIGHT) for (const cell of externalCells) this.rawWeights[cell] = 0;
    else {
      const sharedCells = Int32Array.from(cells.filter((cell) => owners[cell] === nearestStar));
      this.cuts.push({ nearestStar, sharedCells, externalCells: Int32Array.from(externalCells) });
    }
    return true;
  }

  /** Reduces the weights of the cuts toward `targetRatio`. */
  *fitWeights(): Coroutine {
    let activeCuts: Cut[] = [];
    for (let sweep = 0; sweep < SWEEP_COUNT; sweep++) {
      this.normalizeWeights();
      const cuts = sweep % FULL_SWEEP_INTERVAL === 0 ? this.cuts : activeCuts;
      activeCuts = [];
      for (const cut of cuts) {
        if (this.applyCut(cut) > ACTIVE_CUT_THRESHOLD * this.targetRatio) activeCuts.push(cut);
        for (; this.effort > tuning.effortPerPause; this.effort -= tuning.effortPerPause) yield;
      }
    }
    this.targetRatio += RELAXATION * (1 - this.targetRatio);
  }

  /** Updates weights for one cut. Returns external weight / uncovered weight of `nearestStar`; below 1 is feasible. */
  private applyCut({ nearestStar, sharedCells, externalCells }: Cut): number {
    const { rawWeights, totals, owners } = this;
    let externalWeight = 0;
    let sharedWeight = 0;
    for (let index = 0; index < externalCells.length; index++)
      externalWeight += rawWeights[externalCells[index]] / totals[owners[externalCells[index]]];
    for (let index = 0; index < sharedCells.length; index++) sharedWeight += rawWeights[sharedCells[index]];
    this.effort += 10 + 2 * externalCells.length + sharedCells.length;
    const ratio = externalWeight / Math.max(1e-9, 1 - sharedWeight / totals[nearestStar]);
    if (ratio <= this.targetRatio) return ratio;
    const step = Math.min(MAX_STEP, MIN_STEP + 2 * MAX_STEP * (ratio - this.targetRatio));
    this.shrinkWeights(externalCells, step);
    // With equal steps, the weight of a pair that either of two stars can cover would oscillate.
    this.shrinkWeights(sharedCells, step / 2);
    return ratio;
  }

  private shrinkWeights(cells: Int32Array, step: number): void {
    const { rawWeights, totals, owners } = this;
    for (let index = 0; index < cells.length; index++) {
      const decrement = rawWeights[cells[index]] * step;
      rawWeights[cells[index]] -= decrement;
      totals[owners[cells[index]]] -= decrement;
    }
    this.effort += 3 * cells.length;
  }

  private normalizeWeights(): void {
    const { rawWeights, supports } = this;
    const sumWeights = (cells: number[]): number => cells.reduce((total, cell) => total + rawWeights[cell], 0);
    for (const [owner, support] of supports.entries()) {
      const minWeight = MIN_WEIGHT_FRACTION * sumWeights(support);
      for (const cell of support) if (rawWeights[cell] < minWeight) rawWeights[cell] = 0;
      supports[owner] = support.filter((cell) => rawWeights[cell] > 0);
      const total = sumWeights(supports[owner]);
      for (const cell of supports[owner]) rawWeights[cell] /= total;
      this.effort += 10 * support.length;
    }
    this.totals.fill(1);
  }

  private decodeCell(cell: number): [child: number, other: number, isDirected: boolean] {
    const { size } = this;
    return [Math.floor(cell / size) % size, cell % size, cell < size * size];
  }
}
