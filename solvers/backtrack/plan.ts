import type { Coroutine } from '../../src/core/coroutine.ts';
import type { CandidateGraph } from './candidate.ts';
import { ConstraintQueue } from './constraint-queue.ts';
import type { EdgeConstraint } from './edge-constraints.ts';
import type { Optimisations } from './optimisations.ts';
import { groupIntoLevels, isPairConsistent, type SearchLevel } from './pairs.ts';
import { linkConstraints, pruneDomains } from './precompute.ts';

function getDomainNodes({ domain }: EdgeConstraint, size: number): number[] {
  const nodes = Array.from({ length: size }, (_, node) => node);
  return domain ? nodes.filter((node) => domain[node >>> 5] & (1 << node)) : nodes;
}

/** The paper's len(m): the choices for a level's first virtual nodes that are left before the search starts. */
export function* computeBranchingFactor(
  [first, second]: SearchLevel,
  { size, usesLemmas, stepCounter }: CandidateGraph,
): Coroutine<number> {
  if (second?.link) return second.link.choices.size;
  if (stepCounter.shouldPause(10 * size)) yield;
  const nodes = getDomainNodes(first, size);
  if (!second) return nodes.length;
  const secondNodes = getDomainNodes(second, size);
  let branchingFactor = 0;
  for (const node of nodes) {
    for (const secondNode of secondNodes)
      if (isPairConsistent(first, node, second, secondNode, usesLemmas)) branchingFactor++;
    if (stepCounter.shouldPause(8 * secondNodes.length)) yield;
  }
  return branchingFactor;
}

/** Section 3.4: ascending branching factor. Bidirected edges stay last, since most are satisfied by then. */
function* sortByBranchingFactor(levels: SearchLevel[], candidate: CandidateGraph): Coroutine<SearchLevel[]> {
  const rankedLevels: { level: SearchLevel; branchingFactor: number }[] = [];
  for (const level of levels) {
    const branchingFactor = yield* computeBranchingFactor(level, candidate);
    rankedLevels.push({
      level,
      branchingFactor:
        level[0].isBidirected && branchingFactor > 0 ? candidate.size ** 2 + branchingFactor : branchingFactor,
    });
  }
  return rankedLevels.sort((a, b) => a.branchingFactor - b.branchingFactor).map(({ level }) => level);
}

/** The levels of the search tree, in the paper's fixed order. */
export function* planLevels(
  candidate: CandidateGraph,
  constraints: EdgeConstraint[],
  optimizations: Optimisations,
): Coroutine<SearchLevel[]> {
  let levels = yield* groupIntoLevels(constraints, optimizations, candidate.stepCounter);
  const constraintQueue = new ConstraintQueue(candidate, constraints);
  if (optimizations.precompute) {
    yield* pruneDomains(candidate, constraints);
    for (const [first, second] of levels) if (second) yield* linkConstraints(first, second, candidate, constraintQueue);
  }
  if (optimizations.ordering) levels = yield* sortByBranchingFactor(levels, candidate);
  for (let index = 1; optimizations.precompute && index < levels.length; index++) {
    yield* linkConstraints(levels[index - 1].at(-1) as EdgeConstraint, levels[index][0], candidate, constraintQueue);
  }
  return levels;
}
