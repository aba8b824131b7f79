import { BitMatrix, findLowestBit } from '../../src/core/bit-matrix.ts';
import { filterObservational, getInterventionKey } from '../../src/core/intervention.ts';
import { COST_SCALE } from '../../src/core/limits.ts';
import type { Measurement, Relation } from '../../src/core/problem.ts';

/** One measurement at one rate. */
interface RateCostTable {
  measurement: number;
  rate: number;
  /** By pair: the cost change if the graph implies it. Negative for a measured edge. */
  directed: Float64Array;
  bidirected: Float64Array;
  /** By pair, lower node first: the number of its common causes. */
  commonCauseCounts: Int32Array;
  cost: number;
}

/** By `from * n + to`: the cost change if a graph implies the pair. */
export function computePairCosts({ required, allowed, costs }: Relation): Float64Array {
  const { size } = required;
  return new Float64Array(size * size).map((_, pairIndex) => {
    const from = Math.floor(pairIndex / size);
    const sign = required.has(from, pairIndex % size) ? -1 : allowed.has(from, pairIndex % size) ? 0 : 1;
    return sign * (costs ? costs[pairIndex] : COST_SCALE);
  });
}

/** With unit weights, cost 0 implies an exact match. A weight of 0 would break that implication. */
export function removeWeights(measurements: Measurement[]): Measurement[] {
  return measurements.map(({ directed, bidirected, removedEdges, rates }) => ({
    directed: { ...directed, costs: undefined },
    bidirected: { ...bidirected, costs: undefined },
    removedEdges,
    rates,
  }));
}

function computeEmptyGraphCost(pairCosts: Float64Array): number {
  return pairCosts.reduce((sum, pairCost) => sum - Math.min(0, pairCost), 0);
}

/** A graph and the cost of the measured pairs that it contradicts. Witness counts make `flipEdge` incremental. */
export class MismatchTracker {
  /** Approximate step count. */
  effort = 0;
  private readonly size: number;
  private readonly costTables: RateCostTable[];
  /** By length: the walk matrix, and for each pair the number of first steps that begin such a walk. */
  private readonly walks: BitMatrix[];
  private readonly witnessCounts: Int32Array[];
  private readonly parents: BitMatrix;
  /** For each set of intervened nodes: a tracker of the intervened graph, with the measurements of that graph. */
  private readonly interventions: { removedEdges: BitMatrix; tracker: MismatchTracker }[] = [];

  /** The initial graph has no edges. */
  constructor(size: number, measurements: Measurement[]) {
    this.size = size;
    for (const group of Map.groupBy(measurements, getInterventionKey).values()) {
      const [{ removedEdges }] = group;
      if (!removedEdges) continue;
      const groupMeasurements = group.map((measurement) => ({ ...measurement, removedEdges: undefined }));
      this.interventions.push({ removedEdges, tracker: new MismatchTracker(size, groupMeasurements) });
    }
    this.costTables = filterObservational(measurements).flatMap((measuredGraph, measurement) => {
      const directed = computePairCosts(measuredGraph.directed);
      const bidirected = computePairCosts(measuredGraph.bidirected);
      const cost = computeEmptyGraphCost(directed) + computeEmptyGraphCost(bidirected) / 2;
      return measuredGraph.rates.map(
        (rate): RateCostTable => ({
          measurement,
          rate,
          directed,
          bidirected,
          commonCauseCounts: new Int32Array(size * size),
          cost,
        }),
      );
    });
    const lengthCount = Math.max(1, ...this.costTables.map(({ rate }) => rate)) + 1;
    this.walks = Array.from({ length: lengthCount }, (_, length) => new BitMatrix(length > 0 ? size : 0));
    this.witnessCounts = Array.from(
      { length: lengthCount },
      (_, length) => new Int32Array(length > 1 ? size * size : 0),
    );
    this.parents = new BitMatrix(size);
  }

  get graph(): BitMatrix {
    return this.walks[1];
  }

  /** The sum over the measurements of the minimum cost over their rates. */
  getCost(): number {
    const { costTables, interventions } = this;
    let total = 0;
    for (let index = 0; index < interventions.length; index++) total += interventions[index].tracker.getCost();
    let minCost = Infinity;
    for (let index = 0; index < costTables.length; index++) {
      minCost = Math.min(minCost, costTables[index].cost);
      if (index + 1 < costTables.length && costTables[index + 1].measurement === costTables[index].measurement)
        continue;
      total += minCost;
      minCost = Infinity;
    }
    return total;
  }

  moveTo(target: BitMatrix): void {
    const extraEdges = this.graph.clone().subtract(target);
    target
      .clone()
      .subtract(this.graph)
      .unionWith(extraEdges)
      .forEach((from, to) => {
        this.flipEdge(from, to);
      });
  }

  flipEdge(from: number, to: number): void {
    const delta = this.graph.has(from, to) ? -1 : 1;
    this.parents.set(to, from, delta > 0);
    // Longest first, so that each length reads the shorter walks before they are updated.
    for (let length = this.walks.length - 1; length > 1; length--) {
      const { data, wordsPerRow } = this.walks[length - 1];
      for (let word = 0; word < wordsPerRow; word++) {
        for (let remainingBits = data[to * wordsPerRow + word]; remainingBits; remainingBits &= remainingBits - 1)
          this.updateWitnessCount(length, from, (word << 5) | findLowestBit(remainingBits), delta);
      }
    }
    this.toggleWalk(1, from, to, delta);
    if (this.interventions.length > 0) this.flipIntervenedEdge(from, to);
  }

  private flipIntervenedEdge(from: number, to: number): void {
    for (const { removedEdges, tracker } of this.interventions) {
      if (removedEdges.has(from, to)) continue;
      tracker.flipEdge(from, to);
      this.effort += tracker.effort;
      tracker.effort = 0;
    }
  }

  private updateWitnessCount(length: number, from: number, to: number, delta: number): void {
    const witnessCounts = this.witnessCounts[length];
    const previousCount = witnessCounts[from * this.size + to];
    witnessCounts[from * this.size + to] = previousCount + delta;
    this.effort++;
    if (previousCount === 0 || previousCount + delta === 0) this.toggleWalk(length, from, to, delta);
  }

  private toggleWalk(length: number, from: number, to: number, delta: number): void {
    const { size, costTables } = this;
    const walks = this.walks[length];
    const { data, wordsPerRow } = walks;
    walks.delete(from, to);
    for (let index = 0; index < costTables.length; index++) {
      const costTable = costTables[index];
      if (costTable.rate === length) costTable.cost += delta * costTable.directed[from * size + to];
      for (let word = 0; word < wordsPerRow && costTable.rate > length; word++) {
        for (let remainingBits = data[from * wordsPerRow + word]; remainingBits; remainingBits &= remainingBits - 1) {
          const sibling = (word << 5) | findLowestBit(remainingBits);
          const pair = sibling < to ? sibling * size + to : to * size + sibling;
          const previousCount = costTable.commonCauseCounts[pair];
          costTable.commonCauseCounts[pair] = previousCount + delta;
          if (previousCount === 0 || previousCount + delta === 0) costTable.cost += delta * costTable.bidirected[pair];
          this.effort++;
        }
      }
    }
    if (delta > 0) walks.add(from, to);
    this.effort += 2 * wordsPerRow;
    for (let word = 0; word < wordsPerRow && length + 1 < this.walks.length; word++) {
      for (
        let remainingBits = this.parents.data[from * wordsPerRow + word];
        remainingBits;
        remainingBits &= remainingBits - 1
      )
        this.updateWitnessCount(length + 1, (word << 5) | findLowestBit(remainingBits), to, delta);
    }
  }
}
