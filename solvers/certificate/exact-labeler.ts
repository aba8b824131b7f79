import { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import type { EdgeBounds, Measurement } from '../../src/core/problem.ts';
import { widenBounds } from '../propagation/bounds.ts';
import { tuning } from '../tuning.ts';
import type { Star } from './star-separator.ts';

/** By star, then by node: the certain and the possible members of its children, or of its parents. */
type MembershipBounds = EdgeBounds;

/** A star that contains its core can be extended only by nodes compatible with the whole core. */
function computeMembershipBounds(
  cores: Star[],
  { directed, bidirected }: Measurement,
): [children: MembershipBounds, parents: MembershipBounds] {
  const size = cores.length;
  const [children, parents] = [0, 1].map(() => ({ certain: new BitMatrix(size), possible: new BitMatrix(size) }));
  for (const [star, core] of cores.entries()) {
    for (const node of core.children) children.certain.add(star, node);
    for (const node of core.parents) parents.certain.add(star, node);
    for (let node = 0; node < size; node++) {
      const isSiblingOfAll = core.children.every((child) => child === node || bidirected.allowed.has(child, node));
      if (isSiblingOfAll && core.parents.every((parent) => directed.allowed.has(parent, node)))
        children.possible.add(star, node);
      if (core.children.every((child) => directed.allowed.has(node, child))) parents.possible.add(star, node);
    }
  }
  return [children, parents];
}

function transposeBounds({ certain, possible }: EdgeBounds): EdgeBounds {
  return { certain: certain.transpose(), possible: possible.transpose() };
}

/**
 * Enumerates the consistent bijections from nodes to stars: an edge appears in its source's children and its target's
 * parents, so both stars must agree on it. This is an isomorphism search with forward checking.
 */
export class ExactLabeler {
  /** Bounds on the graphs of all labelings so far. Undefined before the first. */
  bounds?: EdgeBounds;
  private labelingCount = 0;
  private readonly size: number;
  private readonly membershipByStar: MembershipBounds[];
  /** The transpose of `membershipByStar`. */
  private readonly membershipByNode: MembershipBounds[];
  private readonly starByNode: Int32Array;
  private effort = 0;

  constructor(cores: Star[], measurement: Measurement) {
    this.size = cores.length;
    this.membershipByStar = computeMembershipBounds(cores, measurement);
    this.membershipByNode = this.membershipByStar.map(transposeBounds);
    this.starByNode = new Int32Array(this.size).fill(-1);
  }

  /** `domains` has each node's candidate stars. Returns false at `tuning.maxLabelings` labelings. */
  *searchLabelings(domains = BitMatrix.createFull(this.size)): Coroutine<boolean> {
    const node = this.findSmallestDomain(domains);
    if (node < 0) return this.addLabeling();
    for (const star of domains.getRowColumns(node)) {
      for (; this.effort > tuning.effortPerPause; this.effort -= tuning.effortPerPause) yield;
      this.starByNode[node] = star;
      const reducedDomains = this.assignStar(domains.clone(), node, star);
      if (reducedDomains && !(yield* this.searchLabelings(reducedDomains))) return false;
    }
    this.starByNode[node] = -1;
    return true;
  }

  private findSmallestDomain(domains: BitMatrix): number {
    let bestNode = -1;
    let minDomainSize = Infinity;
    for (let node = 0; node < this.size; node++) {
      const domainSize = this.starByNode[node] < 0 ? domains.countRow(node) : Infinity;
      if (domainSize < minDomainSize) [bestNode, minDomainSize] = [node, domainSize];
    }
    return bestNode;
  }

  private assignStar(domains: BitMatrix, node: number, star: number): BitMatrix | undefined {
    const { data, wordsPerRow, size } = domains;
    this.effort += 50 + 16 * data.length;
    for (let otherNode = 0; otherNode < size; otherNode++) {
      if (otherNode !== node) domains.delete(otherNode, star);
      for (const [side, { certain, possible }] of this.membershipByStar.entries()) {
        const oppositeMembership = this.membershipByNode[1 - side];
        const [isPresent, isAbsent] = [certain.has(star, otherNode), !possible.has(star, otherNode)];
        for (let word = 0; word < wordsPerRow; word++) {
          if (isPresent)
            data[otherNode * wordsPerRow + word] &= oppositeMembership.possible.data[node * wordsPerRow + word];
          if (isAbsent)
            data[otherNode * wordsPerRow + word] &= ~oppositeMembership.certain.data[node * wordsPerRow + word];
        }
      }
    }
    // A self-loop is on both sides of one star.
    return domains.has(node, star) ? domains : undefined;
  }

  private addLabeling(): boolean {
    const { size, starByNode } = this;
    const reorderByNode = (matrixByStar: BitMatrix): BitMatrix => {
      const matrix = new BitMatrix(size);
      const { wordsPerRow } = matrix;
      for (const [node, star] of starByNode.entries())
        matrix.data.set(matrixByStar.data.subarray(star * wordsPerRow, (star + 1) * wordsPerRow), node * wordsPerRow);
      return matrix;
    };
    const [children, parents] = this.membershipByStar;
    this.bounds = widenBounds(this.bounds, {
      certain: reorderByNode(children.certain).unionWith(reorderByNode(parents.certain).transpose()),
      possible: reorderByNode(children.possible).intersectWith(reorderByNode(parents.possible).transpose()),
    });
    this.effort += 200 * size;
    return ++this.labelingCount < tuning.maxLabelings;
  }
}
