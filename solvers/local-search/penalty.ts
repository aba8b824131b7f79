import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import { evaluateRule } from '../../src/core/knowledge/evaluate.ts';
import { flattenConjunction, type Rule } from '../../src/core/knowledge/rule.ts';
import type { EdgeBounds, Problem } from '../../src/core/problem.ts';
import { computeRuleDistance } from './distance.ts';

/** A rule with the ends of the edges that can change its truth. */
interface PenaltyTerm {
  rule: Rule;
  /** The cost of a preference. Undefined for a hard constraint. */
  cost?: number;
  sources: Set<number>;
  targets: Set<number>;
  /** Approximate step count of one evaluation. */
  effort: number;
  /** For the current and the proposed graph: 1 for a violated preference, or the distance for a hard constraint. */
  violation: number;
  proposedViolation: number;
}

function getLeafRules(rule: Rule): Rule[] {
  return rule.kind === 'not' ? getLeafRules(rule.rule) : rule.kind === 'count' ? rule.of.flatMap(getLeafRules) : [rule];
}

function createTerm(rule: Rule, nodes: number[], cost?: number): PenaltyTerm {
  const term: PenaltyTerm = {
    rule,
    cost,
    sources: new Set(),
    targets: new Set(),
    effort: 0,
    violation: 0,
    proposedViolation: 0,
  };
  for (const leaf of getLeafRules(rule)) {
    const { from, to } = leaf.kind === 'edges' ? leaf : { from: nodes, to: nodes };
    for (const node of from) term.sources.add(node);
    for (const node of to) term.targets.add(node);
    term.effort += leaf.kind === 'edges' ? 10 + (from.length * to.length) / 2 : 50 * nodes.length;
  }
  return term;
}

/** Whether `rule` has the same value on all graphs within the bounds. The test is fast and has false negatives. */
function isDecidedByBounds(rule: Rule, { certain, possible }: EdgeBounds): boolean {
  return getLeafRules(rule).every(
    (leaf) =>
      leaf.kind === 'edges' &&
      leaf.from.every((from) => leaf.to.every((to) => certain.has(from, to) === possible.has(from, to))),
  );
}

/** The penalty for the knowledge that a graph violates. A flip re-evaluates only the rules that the edge can affect. */
export class Penalty {
  total = 0;
  /** Penalty per unit of distance from a hard constraint. Call `reset` after a change. */
  hardWeight: number;
  private readonly graph: BitMatrix;
  private readonly effortCounter: { effort: number };
  private readonly terms: PenaltyTerm[];
  private readonly termsBySource: PenaltyTerm[][];

  /** Reads `graph`, which the caller mutates, and adds its step count to `effortCounter`. */
  constructor(
    problem: Problem,
    bounds: EdgeBounds,
    graph: BitMatrix,
    hardWeight: number,
    effortCounter: { effort: number },
  ) {
    this.graph = graph;
    this.hardWeight = hardWeight;
    this.effortCounter = effortCounter;
    const nodes = [...problem.nodes.keys()];
    const hardRules = problem.constraints
      .flatMap(({ rule }) => flattenConjunction(rule))
      .filter((rule) => !isDecidedByBounds(rule, bounds));
    this.terms = [
      ...problem.preferences.map(({ rule, cost }) => createTerm(rule, nodes, cost)),
      ...hardRules.map((rule) => createTerm(rule, nodes)),
    ];
    this.termsBySource = nodes.map(() => []);
    for (const term of this.terms) for (const source of term.sources) this.termsBySource[source].push(term);
  }

  get violatesHardConstraint(): boolean {
    return this.terms.some(({ cost, violation }) => cost === undefined && violation > 0);
  }

  reset(): void {
    this.total = 0;
    for (const term of this.terms) {
      term.violation = this.computeViolation(term);
      this.total += term.violation * (term.cost ?? this.hardWeight);
    }
  }

  /** Returns the total after the caller has flipped this edge. Then call `acceptFlip`, or revert the flip. */
  evaluateFlip(from: number, to: number): number {
    let { total } = this;
    for (const term of this.termsBySource[from]) {
      term.proposedViolation = term.targets.has(to) ? this.computeViolation(term) : term.violation;
      total += (term.proposedViolation - term.violation) * (term.cost ?? this.hardWeight);
    }
    this.effortCounter.effort += 2 * this.termsBySource[from].length;
    return total;
  }

  acceptFlip(from: number, total: number): void {
    for (const term of this.termsBySource[from]) term.violation = term.proposedViolation;
    this.total = total;
  }

  private computeViolation({ rule, cost, effort }: PenaltyTerm): number {
    this.effortCounter.effort += effort;
    return cost === undefined ? computeRuleDistance(rule, this.graph) : Number(!evaluateRule(rule, this.graph));
  }
}
