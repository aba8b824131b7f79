import type { Coroutine } from '../../src/core/coroutine.ts';
import type { Measurement } from '../../src/core/problem.ts';
import { tuning } from '../tuning.ts';
import type { Bounds } from './bounds.ts';
import { CliqueCover, MAX_VERTICES } from './clique-cover.ts';

/**
 * The minimum number of nodes in each line, by `(length − 1) · 2n + neighborhood`.
 *
 * The successors of one middle node are a clique of bidirected edges. So a node has at least as many middle nodes as
 * the clique cover number of its measured children. At rate 2 its parent count is likewise bounded by a cover of its
 * bidirected neighbors and its measured parents, where each of the latter points to all the former in its clique.
 */
export function* computeMinWidths(
  { minDegrees }: Bounds,
  { directed, bidirected }: Measurement,
  rate: number,
): Coroutine<Int32Array> {
  const { size } = directed.required;
  const widths = new Int32Array(2 * size * rate);
  const cover = new CliqueCover();
  const siblings = bidirected.allowed;
  const measuredParents = directed.required.transpose();
  const siblingCounts = Array.from({ length: size }, (_, node) => siblings.countRow(node));
  const childCounts = Array.from({ length: size }, (_, node) => directed.allowed.countRow(node));
  const selectSparsestNodes = (nodes: number[], degrees: number[], maxCount: number): number[] =>
    nodes.sort((a, b) => degrees[a] - degrees[b]).slice(0, maxCount);
  for (let node = 0; node < size && rate > 1; node++) {
    const targets = selectSparsestNodes(directed.required.getRowColumns(node), siblingCounts, MAX_VERTICES);
    const minMiddleCount = cover.computeLowerBound(targets.length, (a, b) => siblings.has(targets[a], targets[b]));
    for (let length = 1; length < rate; length++) widths[2 * size * (length - 1) + node] = minMiddleCount;
    if (rate === 2) {
      const requiredSiblings = selectSparsestNodes(
        bidirected.required.getRowColumns(node),
        siblingCounts,
        MAX_VERTICES,
      );
      const vertices = [
        ...requiredSiblings,
        ...selectSparsestNodes(
          measuredParents.getRowColumns(node),
          childCounts,
          MAX_VERTICES - requiredSiblings.length,
        ),
      ];
      const isAdjacent = (a: number, b: number): boolean =>
        b >= requiredSiblings.length ||
        (a < requiredSiblings.length ? siblings : directed.allowed).has(vertices[a], vertices[b]);
      widths[size + node] = cover.computeLowerBound(vertices.length, isAdjacent);
    }
    for (; cover.effort > tuning.effortPerPause; cover.effort -= tuning.effortPerPause) yield;
  }
  for (const [neighborhood, minDegree] of minDegrees.entries())
    widths[neighborhood] = Math.max(widths[neighborhood], minDegree);
  return widths;
}
