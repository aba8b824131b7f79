import type { BitMatrix } from '../../src/core/bit-matrix.ts';
import type { Coroutine } from '../../src/core/coroutine.ts';
import { evaluateRule } from '../../src/core/knowledge/evaluate.ts';
import { flattenConjunction, type Rule } from '../../src/core/knowledge/rule.ts';
import type { CandidateGraph } from './candidate.ts';

type EdgeCountRule = Extract<Rule, { kind: 'edges' }>;

/** Approximate step count of evaluating `rule`. */
function estimateRuleSteps(rule: Rule, size: number): number {
  if (rule.kind === 'edges') return 10 + 2 * rule.from.length * rule.to.length;
  if (rule.kind === 'not') return estimateRuleSteps(rule.rule, size);
  if (rule.kind === 'count') return rule.of.reduce((sum, subrule) => sum + estimateRuleSteps(subrule, size), 10);
  return size * (100 + (size >>> 4));
}

/** Rules, with the total step count of evaluating them. */
export class RuleSet {
  stepCount = 0;
  private readonly rules: Rule[] = [];

  addRule(rule: Rule, size: number): void {
    this.rules.push(rule);
    this.stepCount += estimateRuleSteps(rule, size);
  }

  isSatisfiedBy(graph: BitMatrix): boolean {
    for (const rule of this.rules) if (!evaluateRule(rule, graph)) return false;
    return true;
  }
}

/** Hard knowledge, partitioned by the stage of the search at which it applies. */
export class PartitionedKnowledge {
  /** Violations of these rules persist as edges are added, so they prune the search. */
  readonly pruningRules = new RuleSet();
  /** These rules can be evaluated only on a complete graph. */
  readonly leafRules = new RuleSet();
  private readonly required: EdgeCountRule[] = [];
  private readonly forbidden: EdgeCountRule[] = [];
  private readonly size: number;

  constructor(size: number) {
    this.size = size;
  }

  addRule(conjunction: Rule): void {
    for (const rule of flattenConjunction(conjunction)) {
      if (rule.kind === 'edges') this.addEdgeCountRule(rule);
      else if (rule.kind === 'not' && rule.rule.kind === 'path') this.pruningRules.addRule(rule, this.size);
      else this.leafRules.addRule(rule, this.size);
    }
  }

  /** Applies the forbidden and required edges to `candidate`. Returns false on a conflict. */
  *applyToCandidate(candidate: CandidateGraph): Coroutine<boolean> {
    const { stepCounter, wordsPerRow } = candidate;
    for (const { from, to } of this.forbidden) {
      const allowedMask = new Int32Array(wordsPerRow).fill(-1);
      for (const node of to) allowedMask[node >>> 5] &= ~(1 << node);
      for (const node of from) {
        candidate.restrictChildren(node, allowedMask, 0);
        if (stepCounter.shouldPause(10)) yield;
      }
    }
    for (const { from, to } of this.required) {
      for (const source of from) {
        for (const node of to) {
          if (!candidate.addEdge(source, node)) return false;
          if (stepCounter.shouldPause(0)) yield;
        }
      }
    }
    return true;
  }

  private addEdgeCountRule(rule: EdgeCountRule): void {
    const edgeCount = rule.from.length * rule.to.length;
    const { min, max } = rule;
    if (min <= 0 && max === 0) this.forbidden.push(rule);
    else if (min === edgeCount && max >= edgeCount) this.required.push(rule);
    else {
      if (max < edgeCount) this.pruningRules.addRule({ ...rule, min: 0 }, this.size);
      if (min > 0) this.leafRules.addRule(rule, this.size);
    }
  }
}
