import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import { findReachableNodes, findStrongComponents } from '../../src/core/components.ts';
import { evaluateRule } from '../../src/core/knowledge/evaluate.ts';
import type { Rule } from '../../src/core/knowledge/rule.ts';

/** The sum of the `count` smallest `distances`. */
function sumSmallest(distances: number[], count: number): number {
  if (count <= 0) return 0;
  const smallestDistances = count < distances.length ? distances.sort((a, b) => a - b).slice(0, count) : distances;
  return smallestDistances.reduce((sum, value) => sum + value, 0);
}

/** Distance of a count from being inside [min, max] if `expectedTruth` is true, or else outside it. */
function computeRangeDistance(
  { min, max }: { min: number; max: number },
  itemCount: number,
  expectedTruth: boolean,
  getDistanceToMin: (minCount: number) => number,
  getDistanceToMax: (maxCount: number) => number,
): number {
  if (expectedTruth) return min > max || min > itemCount ? 1 : getDistanceToMin(min) + getDistanceToMax(max);
  const distances = [
    ...(min > 0 ? [getDistanceToMax(min - 1)] : []),
    ...(max < itemCount ? [getDistanceToMin(max + 1)] : []),
  ];
  return distances.length > 0 ? Math.min(...distances) : 1;
}

/** Estimated number of edge flips for `rule` to evaluate to `expectedTruth`. It is 0 if and only if it already does. */
export function computeRuleDistance(rule: Rule, graph: BitMatrix, expectedTruth = true): number {
  switch (rule.kind) {
    case 'not':
      return computeRuleDistance(rule.rule, graph, !expectedTruth);
    case 'edges': {
      let presentCount = 0;
      for (const from of rule.from) for (const to of rule.to) presentCount += Number(graph.has(from, to));
      const itemCount = rule.from.length * rule.to.length;
      return computeRangeDistance(
        rule,
        itemCount,
        expectedTruth,
        (minCount) => Math.max(0, minCount - presentCount),
        (maxCount) => Math.max(0, presentCount - maxCount),
      );
    }
    case 'count': {
      const getDistanceToCount = (truth: boolean, count: number): number =>
        count > 0
          ? sumSmallest(
              rule.of.map((subrule) => computeRuleDistance(subrule, graph, truth)),
              count,
            )
          : 0;
      const itemCount = rule.of.length;
      return computeRangeDistance(
        rule,
        itemCount,
        expectedTruth,
        (minCount) => getDistanceToCount(true, minCount),
        (maxCount) => getDistanceToCount(false, itemCount - maxCount),
      );
    }
    case 'path': {
      if (expectedTruth) return Number(!evaluateRule(rule, graph));
      // Upper bound: remove the last edge of every walk.
      const predecessors = rule.within > 0 ? findReachableNodes(graph, rule.from, rule.within - 1).add(rule.from) : [];
      return [...predecessors].filter((node) => graph.has(node, rule.to)).length;
    }
    case 'components':
      if (evaluateRule(rule, graph) === expectedTruth) return 0;
      return 1 + (expectedTruth ? Math.abs(findStrongComponents(graph).length - rule.blocks.length) : 0);
  }
}
