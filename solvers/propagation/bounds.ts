import { BitMatrix } from '../../src/core/bit-matrix.ts';
import { filterObservational } from '../../src/core/intervention.ts';
import type { Constraint, Rule } from '../../src/core/knowledge/rule.ts';
import type { EdgeBounds, Measurement, Relation } from '../../src/core/problem.ts';

export interface Bounds extends EdgeBounds {
  /** By neighborhood: the minimum and maximum out-degree of each node, then its in-degree. */
  minDegrees: Int32Array;
  maxDegrees: Int32Array;
}

export function createTrivialBounds(size: number): Bounds {
  return {
    certain: new BitMatrix(size),
    possible: BitMatrix.createFull(size),
    minDegrees: new Int32Array(2 * size),
    maxDegrees: new Int32Array(2 * size).fill(size),
  };
}

export function countUnassignedEdges({ certain, possible }: EdgeBounds): number {
  return possible.count() - certain.count();
}

/** Bounds on the union of both sets of graphs. Mutates `bounds`. */
export function widenBounds(bounds: EdgeBounds | undefined, otherBounds: EdgeBounds): EdgeBounds {
  if (!bounds) return otherBounds;
  bounds.certain.intersectWith(otherBounds.certain);
  bounds.possible.unionWith(otherBounds.possible);
  return bounds;
}

/** Bounds on the intersection of both sets of graphs. */
export function tightenBounds(bounds: Bounds, otherBounds: EdgeBounds): Bounds {
  const { certain, possible } = bounds;
  return {
    ...bounds,
    certain: certain.clone().unionWith(otherBounds.certain),
    possible: possible.clone().intersectWith(otherBounds.possible),
  };
}

/** The index of the neighborhood that equals `from` × `to`, or -1. */
function findNeighborhood(from: number[], to: number[], size: number): number {
  return from.length === 1 && to.length === size
    ? from[0]
    : to.length === 1 && from.length === size
      ? size + to[0]
      : -1;
}

function applyCount(bounds: Bounds, from: number[], to: number[], min: number, max: number): void {
  const { size } = bounds.possible;
  if (max === 0) for (const a of from) for (const b of to) bounds.possible.delete(a, b);
  if (min >= from.length * to.length) for (const a of from) for (const b of to) bounds.certain.add(a, b);
  const neighborhood = findNeighborhood(from, to, size);
  if (neighborhood < 0) return;
  bounds.minDegrees[neighborhood] = Math.max(bounds.minDegrees[neighborhood], Math.min(min, size + 1));
  bounds.maxDegrees[neighborhood] = Math.min(bounds.maxDegrees[neighborhood], max);
}

/**
 * A strong component of several nodes contains walks of every length, so an edge into or out of it appears at every
 * rate as a measured edge into or out of that component.
 */
function applyComponents(bounds: Bounds, blocks: number[][], measuredRelations: Relation[]): void {
  const { size } = bounds.possible;
  for (const block of blocks.filter(({ length }) => length > 1)) {
    for (const node of block) for (const neighborhood of [node, size + node]) bounds.minDegrees[neighborhood] ||= 1;
    for (const { allowed } of measuredRelations) {
      for (let otherNode = 0; otherNode < size; otherNode++) {
        if (!block.some((node) => allowed.has(otherNode, node)))
          for (const node of block) bounds.possible.delete(otherNode, node);
        if (!block.some((node) => allowed.has(node, otherNode)))
          for (const node of block) bounds.possible.delete(node, otherNode);
      }
    }
  }
}

/** Applies the edge and degree bounds implied by `rule` having the value `expectedTruth`. The CNF encodes the rest. */
function applyRule(bounds: Bounds, rule: Rule, expectedTruth: boolean, measuredRelations: Relation[]): void {
  if (rule.kind === 'not') applyRule(bounds, rule.rule, !expectedTruth, measuredRelations);
  else if (rule.kind === 'path') {
    if (!expectedTruth && rule.within >= 1) bounds.possible.delete(rule.from, rule.to);
  } else if (rule.kind === 'components') {
    if (expectedTruth) applyComponents(bounds, rule.blocks, measuredRelations);
  } else {
    const itemCount = rule.kind === 'edges' ? rule.from.length * rule.to.length : rule.of.length;
    let { min, max } = rule;
    if (!expectedTruth) {
      if (min > 0 && max < itemCount) return;
      [min, max] = min > 0 ? [0, min - 1] : [max + 1, itemCount];
    }
    if (rule.kind === 'edges') applyCount(bounds, rule.from, rule.to, min, max);
    else if (max === 0 || min >= itemCount)
      for (const subrule of rule.of) applyRule(bounds, subrule, max !== 0, measuredRelations);
  }
}

/** `measurements` are those that graphs must match exactly. */
export function computeKnowledgeBounds(size: number, constraints: Constraint[], measurements: Measurement[]): Bounds {
  // An intervention can split a component, so `applyComponents` does not hold under one.
  const measuredRelations = filterObservational(measurements).map(({ directed }) => directed);
  const bounds = createTrivialBounds(size);
  for (const { rule } of constraints) applyRule(bounds, rule, true, measuredRelations);
  return bounds;
}
