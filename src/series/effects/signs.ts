import type { BitMatrix } from '../../core/bit-matrix.ts';
import { ParitySystem } from '../numeric/parity-system.ts';

/**
 * For each edge, in row-major order: a bit for each independent sign flip that includes it and is unidentifiable at
 * `rate`. A flip is unidentifiable if every walk of `rate` steps keeps its sign, and all shorter walks of one length
 * from one node flip together.
 */
export function computeFlipMasks(graph: BitMatrix, rate: number): bigint[] {
  const edges: { from: number; to: number; mask: bigint }[] = [];
  graph.forEach((from, to) => {
    edges.push({ from, to, mask: 1n << BigInt(edges.length) });
  });
  const parities = new ParitySystem();
  for (let source = 0; source < graph.size; source++) {
    let [reachedNodes, walkMask] = [new Set([source]), 0n];
    for (let length = 1; length <= rate; length++) {
      const steps = edges.filter(({ from }) => reachedNodes.has(from));
      if (steps.length === 0) break;
      for (const { mask } of steps) parities.add(mask ^ steps[0].mask);
      [reachedNodes, walkMask] = [new Set(steps.map(({ to }) => to)), walkMask ^ steps[0].mask];
      if (length === rate) parities.add(walkMask);
    }
  }
  return edges.map(({ mask }) => parities.reduce(mask));
}

/**
 * For each edge, in row-major order: `undefined` if its sign is identifiable at `rate`, or else the 1-based number of
 * the group of edges whose signs flip jointly.
 */
export function computeSignGroups(graph: BitMatrix, rate: number): (number | undefined)[] {
  const groups: bigint[] = [];
  return computeFlipMasks(graph, rate).map((mask) =>
    mask === 0n ? undefined : groups.indexOf(mask) + 1 || groups.push(mask),
  );
}
