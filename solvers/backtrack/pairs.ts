import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeConstraint } from './edge-constraints.ts';
import type { Optimisations } from './optimisations.ts';
import type { StepCounter } from './step-counter.ts';

/** One measured edge, or the two of a fork or a chain, which are identified one right after the other. */
export type SearchLevel = EdgeConstraint[];

/** Section 3.3: takes all forks, without replacement, then the chains that remain, then single edges. */
export function* groupIntoLevels(
  constraints: EdgeConstraint[],
  { forks: usesForks, chains: usesChains }: Optimisations,
  stepCounter: StepCounter,
): Coroutine<SearchLevel[]> {
  const levels: SearchLevel[] = [];
  const isUnpaired = (constraint: EdgeConstraint): boolean =>
    !constraint.pairedConstraint && !constraint.isBidirected && constraint.target.rate > 1;
  const pairConstraints = (first: EdgeConstraint, second: EdgeConstraint): void => {
    first.pairedConstraint = second;
    second.pairedConstraint = first;
    levels.push([first, second]);
  };
  for (let index = 1; usesForks && index < constraints.length; index++) {
    const first = constraints[index - 1];
    const second = constraints[index];
    if (isUnpaired(first) && isUnpaired(second) && first.from === second.from && first.target === second.target) {
      pairConstraints(first, second);
    }
    if (stepCounter.shouldPause(10)) yield;
  }
  const constraintsBySource = new Map<number, EdgeConstraint[]>();
  for (const constraint of usesChains ? constraints : []) {
    if (isUnpaired(constraint)) constraintsBySource.getOrInsertComputed(constraint.from, () => []).push(constraint);
    if (stepCounter.shouldPause(5)) yield;
  }
  for (const first of usesChains ? constraints : []) {
    const successors = (isUnpaired(first) && constraintsBySource.get(first.to)) || [];
    const second = successors.find((next) => next !== first && isUnpaired(next) && next.target === first.target);
    if (second) pairConstraints(first, second);
    if (stepCounter.shouldPause(5 + successors.length)) yield;
  }
  for (const constraint of constraints) {
    if (!constraint.pairedConstraint) levels.push([constraint]);
    if (stepCounter.shouldPause(5)) yield;
  }
  return levels;
}

/** The half of Lemma 3.5 that is about the first edge: rules 3, 6 (corrected) and 7. Its mirror is 4, 5 and 8. */
function isForkHalfConsistent(
  { from, to, target }: EdgeConstraint,
  node: number,
  otherConstraint: EdgeConstraint,
  otherNode: number,
): boolean {
  if (node === otherConstraint.to && !target.children.has(otherNode, to)) return false;
  if (node !== from) return true;
  return target.siblings.has(to, otherNode);
}

function isForkConsistent(
  constraint: EdgeConstraint,
  node: number,
  otherConstraint: EdgeConstraint,
  otherNode: number,
  shouldApplyLemmas: boolean,
): boolean {
  const { siblings } = constraint.target;
  // The paper has the first case, which is also rule 9 of Lemma 3.5. The second holds too.
  if (!(node === otherNode ? siblings.has(constraint.to, otherConstraint.to) : siblings.has(node, otherNode)))
    return false;
  return (
    !shouldApplyLemmas ||
    (isForkHalfConsistent(constraint, node, otherConstraint, otherNode) &&
      isForkHalfConsistent(otherConstraint, otherNode, constraint, node))
  );
}

function isChainConsistent(
  first: EdgeConstraint,
  node: number,
  second: EdgeConstraint,
  nextNode: number,
  shouldApplyLemmas: boolean,
): boolean {
  const { children } = first.target;
  if (!children.has(node, nextNode)) return false;
  // Lemma 3.6, rule 3.
  return (
    !shouldApplyLemmas || node !== nextNode || (children.has(first.to, first.to) && children.has(first.from, second.to))
  );
}

/** Whether the first virtual nodes of a fork or chain can be `node` and `otherNode`, regardless of other edges. */
export function isPairConsistent(
  constraint: EdgeConstraint,
  node: number,
  otherConstraint: EdgeConstraint,
  otherNode: number,
  usesLemmas: boolean,
): boolean {
  const shouldApplyLemmas = usesLemmas && constraint.target.rate === 2;
  if (constraint.from === otherConstraint.from)
    return isForkConsistent(constraint, node, otherConstraint, otherNode, shouldApplyLemmas);
  return constraint.to === otherConstraint.from
    ? isChainConsistent(constraint, node, otherConstraint, otherNode, shouldApplyLemmas)
    : isChainConsistent(otherConstraint, otherNode, constraint, node, shouldApplyLemmas);
}
